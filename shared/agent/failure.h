/* Reading the output of a check that failed. Pure. */
#pragma once

#include "base/json.h"

/* Declare it as: g_auto(Failure) failure = failure_read(...); */
typedef struct {
    /* "compile", "link", "test", "sanitizer", "timeout" or "infrastructure". */
    const char *class;
    GStrv lines; /* those that tell what went wrong, in their order */
    /* The same whatever the times, temporary paths, addresses, process ids and line numbers. */
    char *fingerprint;
} Failure;

/*
 * `output` is valid UTF-8. `class` is NULL unless the way that the check ended gives it away.
 * `pattern` matches further telling lines, those of a language's own tools; it may be NULL.
 */
Failure failure_read(const char *check, const char *output, const char *class, const char *pattern);

void failure_clear(Failure *failure);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Failure, failure_clear)

/* Whether it is a line of source that a compiler shows under an error, and so may say anything. */
bool failure_quotes_source(const char *line);

/* Rows {path, line} for each place that the output seems to name, as it spells them. */
Json *failure_places(const char *output);
