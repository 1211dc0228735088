/* The corpus, dictionary and options that a repository keeps with one of its own harnesses. */
#pragma once

#include "planner/mining/samples.h"

/* An array of GBytes. */
GPtrArray *kept_corpus(const Samples *samples, const char *harness);

/* Its path, or NULL. */
const char *kept_dictionary(const Samples *samples, const char *harness);

/*
 * The path of the .options file with the harness's name, or NULL. One beside it comes first, and
 * one beside another source of that name is not the harness's.
 */
const char *kept_options(const Samples *samples, const char *harness);

/* The path of the file that `options` calls `name`: from its own folder, or else anywhere. */
const char *kept_file_named(const Samples *samples, const char *options, const char *name);
