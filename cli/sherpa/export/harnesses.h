/* The part of an output folder that builds its fuzzers, made to stand without that folder. */
#pragma once

#include "sherpa/export/selection.h"

/* The job's recipe, with only those fuzzers that built and were not dropped. */
MUST_CHECK Json *harnesses_choose(const Folder *job, const Json *summary, GError **error);

/* Takes the harness that chains calls out of the recipe, unless it is the only one. */
bool harnesses_keep_short(const Json *summary, Json *recipe);

/* Writes them with their seeds, and gives them in the recipe the names that they have there. */
MUST_CHECK bool harnesses_write(const Folder *job, const Json *summary, const Selection *selection,
                                Json *recipe, const Folder *into, GError **error);

/* Writes the recipe and build.py beside them. */
MUST_CHECK bool harnesses_add_build(Json *recipe, const Folder *into, GError **error);
