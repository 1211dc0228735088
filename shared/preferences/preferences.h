/*
 * .sherpa.yaml: what a repository's maintainer would otherwise repeat for every job.
 *
 * It is as untrusted as the rest of the repository. So no key names a limit, the sandbox, an image
 * or a path outside the checkout, and build options reach only commands in the sandbox, where the
 * repository's own scripts run anyway.
 */
#pragma once

#include "step/step.h"

/* How messages name its lists. */
#define PREFERENCES_EXCLUSIONS STEP_PREFERENCES_FILE ": exclude.functions"
#define PREFERENCES_CONSTRAINTS STEP_PREFERENCES_FILE ": constraints"
#define PREFERENCES_SUPPRESSIONS STEP_PREFERENCES_FILE ": suppressions"

/* Fails with FAULT_INVALID and a message that names the file, the line and the key. */
MUST_CHECK Json *preferences_parse(const char *name, const GString *text, GError **error);

/* Sets *name and *preferences from the checkout's file. Without one, *preferences stays NULL. */
MUST_CHECK bool preferences_read(const Folder *checkout, const char **name, Json **preferences,
                                 GError **error);

/* Adds the build options, if `preferences` is not NULL, to a new recipe. */
void preferences_shape_recipe(const Json *preferences, Json *recipe);
