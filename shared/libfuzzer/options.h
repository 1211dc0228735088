/*
 * A harness's .options file: the INI file in which OSS-Fuzz and ClusterFuzz find how to run it.
 *
 * The file is untrusted, so only the keys of a table are taken, each a number within bounds. The
 * result is an object of sections, {"libfuzzer": {"max_len": 64}}. Readers accept NULL.
 */
#pragma once

#include "step/step.h"

#define HARNESS_OPTIONS_SUFFIX ".options"
#define HARNESS_OPTIONS_MAX_BYTES (64 << 10)

/*
 * Adds to `ignored`, which may be NULL, a description of each line that is not taken. The key
 * `dict` is taken only if `dictionary` is not NULL, and its value goes there.
 */
Json *harness_options_parse(const char *text, char **dictionary, GPtrArray *ignored);

/* As a file that OSS-Fuzz reads. */
char *harness_options_print(const Json *options);

/* Those of the job's fuzz/<fuzzer>.options; an empty object if there is no such file. */
MUST_CHECK Json *harness_options_load(const Step *step, const char *fuzzer, GPtrArray *ignored,
                                      GError **error);

/* Logs one warning for all that was ignored in a file, if anything was. */
void harness_options_warn(const Step *step, const char *path, const GPtrArray *ignored);

/* A key of [libfuzzer]. */
int harness_options_get(const Json *options, const char *key, int otherwise);

/* False if either [libfuzzer] or [asan] turns the check off. */
bool harness_options_detect_leaks(const Json *options);

/* What to append to the variable of "asan" or "ubsan": ":key=value" for each, or "". */
char *harness_options_for_sanitizer(const Json *options, const char *sanitizer);
