/*
 * fuzz/recipe.json: how to build a library and its fuzzers, as data.
 *
 * fuzz/build.py replays it; repair rules and users edit it. docs/building.md describes each key.
 * A recipe is a JSON object that has passed recipe_check, and any key but `language` may be absent.
 *
 * build.py compiles a harness by its extension (.c as C; .cc, .cpp and .cxx as C++) with the
 * library's own macros. A harness includes a header in quotes, by its path from the repository's
 * root or from any of the `include_dirs` that the indexer was given. It defines no
 * *_IMPLEMENTATION macro: that code is already in the library.
 */
#pragma once

#include "step/step.h"

#define RECIPE_FILE "recipe.json"
/* The folder in fuzz/ for existing harnesses that come from outside the repository. */
#define RECIPE_IMPORTED "imported"
#define RECIPE_ROUND_TRIPS "round_trips"
#define RECIPE_PACKAGES_FILE "system_packages.txt"
#define RECIPE_MAX_PACKAGES 64
#define RECIPE_MAX_PACKAGES_BYTES (64 << 10)
#define RECIPE_MAX_FUZZERS 256
#define RECIPE_MAX_NAME_BYTES 100

/* Where a sandbox has the checkout. The library's debug information names its files from here. */
#define RECIPE_SOURCE_MOUNT "/work/src"
/* Where a sandbox has the fuzz folder. The same goes for harnesses. */
#define RECIPE_FUZZ_MOUNT "/work/fuzz"
/* Where a sandbox has the built library, which building and measuring need but fuzzing does not. */
#define RECIPE_WORK_MOUNT "/work/build"
/* What is mounted there, in the prepare step's own folder. */
#define RECIPE_STEP_WORK "work"

/* What a step that ran build.py printed, in that step's own folder. */
#define RECIPE_STEP_LOG "build.log"
/* Starts the line from which that log tells why the build failed. */
#define RECIPE_ERROR_MARK "build.py: error: "

/* The recipe that leaves every choice to build.py. `language` is "c", "c++" or "java". */
Json *recipe_new(const char *language, const char *subdir);

/* Fails with FAULT_INVALID and a message that names the key at fault. */
MUST_CHECK bool recipe_check(const Json *recipe, GError **error);

/* The job's latest recipe, checked. Fails with FAULT_NOT_FOUND before the first prepare step. */
MUST_CHECK Json *recipe_load(const Step *step, GError **error);

/* Makes this the job's latest recipe, with the fuzz/system_packages.txt that follows from it. */
MUST_CHECK bool recipe_publish(const Step *step, const Json *recipe, GError **error);

/* Writes build.py, and the modules that it needs for the language, into a fuzz folder. */
MUST_CHECK bool recipe_write_script(const Folder *fuzz, Language language, GError **error);

/* "c", "c++" or "java". */
const char *recipe_language(const Json *recipe);

/* A copy of the parts that the built library depends on. */
Json *recipe_of_library(const Json *recipe);

/* The names under system.packages, or NULL. */
const Json *recipe_packages(const Json *recipe);

/* Adds to `names` those in the text of a fuzz/system_packages.txt. */
MUST_CHECK bool recipe_read_packages(const char *text, Json *names, GError **error);

/* Whether apt would take the text for the name of a package, and for nothing else. */
bool recipe_is_package(const char *name);

/* The rows {name, source, dictionary, method}, best first. `method` names a Java @FuzzTest. */
const Json *recipe_fuzzers(const Json *recipe);

/* The row of that name, which may also be that of the round trips; or NULL. */
Json *recipe_fuzzer(const Json *recipe, const char *name);

/*
 * Adds a fuzzer after the others, or replaces the one of that name. A name is made of ASCII
 * letters, digits, '_', '-' and '.', and starts with neither of the last two. Paths are relative to
 * fuzz/, so a repository's own harness is "../src/...". `dictionary` may be NULL. Returns the row.
 */
Json *recipe_add_fuzzer(Json *recipe, const char *name, const char *source, const char *dictionary);

/* The same for the harness of round trips, which is none of the fuzzers: only a detector runs it.
 */
void recipe_set_round_trips(Json *recipe, const char *name, const char *source,
                            const char *dictionary);

/* Removes that too. */
void recipe_clear_fuzzers(Json *recipe);

/* Adds a word to a list such as ("library", "drop_flags"). False if it was there already. */
bool recipe_add_word(Json *recipe, const char *section, const char *list, const char *word);
