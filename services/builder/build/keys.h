/*
 * The keys of the build cache: SHA-256 over everything that a result was made from.
 *
 * The service reads the very bytes, before any of them has run. It trusts no name, URL or commit
 * id, so a repository can only ever fill entries that no other repository looks for.
 */
#pragma once

#include "step/step.h"

/* What no recipe changes: the checkout, the sandbox's toolchain, and Sherpa's own scripts and
 * tools. */
MUST_CHECK char *key_of_setting(const Folder *source, const Folder *fuzz, const Folder *tools,
                                const char *toolchain, GError **error);

/* `kind` tells apart the things that are made from one setting and one document. */
char *key_of(const char *kind, const char *setting, const Json *document);

/* What all fuzzers have in common: the library, the recipe, and the headers in the fuzz folder. */
MUST_CHECK char *key_of_harnesses(const char *library_key, const Json *recipe, const Folder *fuzz,
                                  GError **error);

/* One row of the recipe's fuzzers. Other harnesses do not count, unless this one includes them. */
char *key_of_fuzzer(const char *harnesses_key, const Json *fuzzer, const Folder *fuzz);

/* The same for a generated operations harness, whose built-in rules do not count: it is given the
 * latest. */
char *key_of_operations(const char *harnesses_key, const Json *fuzzer, const Folder *fuzz);
