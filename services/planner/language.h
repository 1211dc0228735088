/* What the planner does differently for each language. */
#pragma once

#include "planner/plan/targets.h"
#include "planner/trips/trips.h"

struct LanguageTraits {
    const char *title;             /* as a message names it */
    const char *const *labels;     /* what a target's "lang" may be */
    const char *const *extensions; /* of a harness */
    const char *entry_point;
    const char *no_api; /* why no public function may have been found, and the remedy */
    const char *harness_prompt;
    int start_sec; /* what it costs to launch a fuzzer, if that matters */

    /* The fuzzers in a source: "" for the file's one entry point, or the names of its methods. */
    GStrv (*find_fuzzers)(const char *text);

    /* Fills in the language's own part of the means. */
    void (*equip)(Means *means);
    /* Why a function cannot be fuzzed: a clause that starts with "it". NULL if it can. */
    char *(*excuse)(const Means *means, const ApiFunction *function);

    /* Adds at most `room` targets: for the `named` functions, or if that is NULL, the best. */
    void (*choose)(const Means *means, const GPtrArray *named, guint room, GPtrArray *targets);
    /* Adds what a recording brings, and says whether there was any. NULL if none is made. */
    bool (*extend)(const Means *means, GPtrArray *targets);
    /* Why one that has no excuse is not among the best, as such a clause. NULL if it lacks room. */
    const char *(*why_not_best)(const Means *means, const ApiFunction *function);
    /* Adds the target that a row of targets.json asks for, among the overloads in `found`. */
    bool (*admit)(const Means *means, const Json *row, const GPtrArray *found, GPtrArray *targets,
                  GError **error);

    /* A generated fuzzer's part of PLAN.md. Adds the functions that it calls to `called`. */
    void (*describe)(GString *page, const Means *means, const GPtrArray *group, GHashTable *called);
    /* Writes that fuzzer's harness and seeds, and adds it to the recipe. */
    bool (*write)(Synthesis *synthesis, const GPtrArray *group, GError **error);
    /* Adds the legs of the library's round trips to an array of Leg. */
    void (*find_legs)(const Means *means, GPtrArray *legs);
    /* Writes the harness of round trips, and gives its path from fuzz/. */
    const char *(*write_trips)(const Synthesis *synthesis, const Trips *trips, GError **error);
    /* On a plateau, gives the operations harness new programs. NULL for a language that has none.
     */
    bool (*reseed)(Synthesis *synthesis, const GPtrArray *groups, Outcome *outcome, GError **error);
};

extern const LanguageTraits native_traits, java_traits;

static inline const LanguageTraits *traits_of(Language language)
{
    const LanguageTraits *languages[LANGUAGE_COUNT] = {&native_traits, &java_traits};
    return languages[language];
}
