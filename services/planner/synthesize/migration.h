/* Carries what version 0.1 stored for its operations harness over to today's. */
#pragma once

#include "planner/operations/repertoire.h"
#include "step/step.h"

/*
 * Today's name for each place in the table of the source at `path`. NULL if there is no such file,
 * or it is no harness of that version.
 */
GStrv migration_places(const Folder *folder, const char *path, const Repertoire *repertoire);

/* Whether fuzz/<source> is such a harness and the user has edited it. Its inputs stay as they are.
 */
bool migration_is_ruled_out(const Step *step, const char *source, const Repertoire *repertoire);

/*
 * If the step is about to replace such a harness in fuzz/<source>, migrates `constraints`, its
 * corpus, its findings' inputs and its crashes that wait. workflow/renewal.h takes the facts.
 */
MUST_CHECK bool migration_run(const Step *step, const char *source, const Repertoire *repertoire,
                              Json *constraints, Json *facts, GError **error);
