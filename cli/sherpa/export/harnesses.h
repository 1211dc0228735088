/* The part of an output folder that builds its fuzzers, made to stand without that folder. */
#pragma once

#include "sherpa/export/selection.h"

/* The job's recipe, with only those fuzzers that built and were not dropped. */
MUST_CHECK Json *harnesses_choose(const Folder *job, const Json *summary, GError **error);

/* Writes them with their seeds, and changes the recipe to the one that it has written. */
MUST_CHECK bool harnesses_write(const Folder *job, const Json *summary, const Selection *selection,
                                Json *recipe, const Folder *into, GError **error);
