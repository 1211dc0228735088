/* C and C++: plain harnesses for the main entry points, and the operations harness for the rest. */
#include "planner/native/native.h"

#include "base/text.h"
#include "planner/operations/write.h"

#include <string.h>

/* A driver declares the function or calls it; only a harness gives it a body. */
#define DEFINITION \
    "\\bint\\s+LLVMFuzzerTestOneInput\\s*\\([^;{}]*\\)(\\s|//.*|/\\*.*?\\*/)*(try\\s*)?\\{"

static GStrv find_fuzzers(const char *text)
{
    bool defines = strstr(text, "LLVMFuzzerTestOneInput") &&
                   g_regex_match_simple(DEFINITION, text, G_REGEX_RAW, 0);
    return g_strdupv((char *[]){defines ? "" : NULL, NULL});
}

static void equip(Means *means)
{
    means->catalog = catalog_new(means->api);
    means->repertoire = repertoire_new(means->api, means->catalog);
    means->usages = usage_choose(means->repertoire, means->recording);
    means->sequences = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)sequence_free);
    for (guint i = 0; i < means->api->functions->len; i++) {
        ApiFunction *function = means->api->functions->pdata[i];
        Sequence *sequence = sequence_around(means->repertoire, function);
        if (sequence)
            g_hash_table_insert(means->sequences, function, sequence);
    }
}

static char *excuse(const Means *means, const ApiFunction *function)
{
    const Operation *operation = repertoire_find(means->repertoire, function);
    if (g_hash_table_lookup(means->sequences, function) ||
        (operation && (operation->subject >= 0 || operation_takes_input(operation))))
        return NULL;
    return g_strdup(operation ? "it takes neither bytes, a string nor a file"
                              : repertoire_excuse(means->repertoire, function));
}

/* Beside the operations, only a function that is one of them gets a plain harness. */
static const char *why_not_best(const Means *means, const ApiFunction *function)
{
    return repertoire_excuse(means->repertoire, function);
}

static const ApiFunction *function_of(const Means *means, const Json *row, const GPtrArray *found,
                                      GError **error)
{
    const char *name = json_get_text(row, "operation");
    const ApiFunction *named = NULL;
    for (guint i = 0; i < found->len; i++) {
        const ApiFunction *function = found->pdata[i];
        const Operation *operation = repertoire_find(means->repertoire, function);
        /* A row that version 0.1 wrote. */
        if (operation && g_str_equal(operation->former_name, name) &&
            g_str_equal(function->prototype, json_get_text(row, "proto")))
            return function;
        if (operation && g_str_equal(operation->name, name))
            named = function;
    }
    return named ? named : targets_pick(means, row, found, error);
}

/* The recorded way that the row asks for; else the sequence around the function, if it has one. */
static const Sequence *sequence_of(const Means *means, const Json *row, const ApiFunction *function)
{
    for (guint i = 0; i < means->usages->len; i++) {
        const Sequence *usage = means->usages->pdata[i];
        if (usage->target->function == function &&
            g_str_equal(usage->slice->program, json_get_text(row, "recorded")))
            return usage;
    }
    return g_hash_table_lookup(means->sequences, function);
}

static bool admit(const Means *means, const Json *row, const GPtrArray *found, GPtrArray *targets,
                  GError **error)
{
    const ApiFunction *function = function_of(means, row, found, error);
    if (!function)
        return false;
    const Sequence *call = sequence_of(means, row, function);
    const Operation *operation = repertoire_find(means->repertoire, function);
    bool asks_for_operation =
        json_get(row, "operation") ||
        !g_ascii_strcasecmp(json_get_text(row, "build_target"), OPERATIONS_FUZZER);
    if (operation && (asks_for_operation || !call)) {
        const Target *namesake = targets_find_fuzzer(targets, OPERATIONS_FUZZER);
        if (namesake && !namesake->operation)
            return fail(error, FAULT_INVALID,
                        "it needs the fuzzer " OPERATIONS_FUZZER
                        ", and an earlier target has taken that name");
        targets_add_operation(targets, operation);
        return true;
    }

    g_autofree char *fuzzer = targets_fuzzer_of(targets, row);
    const Target *sharer = targets_find_fuzzer(targets, fuzzer);
    if (sharer && !sharer->call)
        return fail(error, FAULT_INVALID,
                    "a harness with a \"source\" cannot share the \"build_target\" %s", fuzzer);
    targets_add(targets, sharer ? sharer->fuzzer : fuzzer, call, NULL);
    return true;
}

const LanguageTraits native_traits = {
    .title = "C or C++",
    .labels = STRINGS("c", "c++", "cpp", "c-cpp"),
    .extensions = STRINGS(".c", ".cc", ".cpp", ".cxx"),
    .entry_point = "LLVMFuzzerTestOneInput",
    .no_api = "no public header declares a function that the library defines; declare its API in "
              "a header",
    .harness_prompt = "synthesize_with_hint",
    .find_fuzzers = find_fuzzers,
    .equip = equip,
    .excuse = excuse,
    .choose = native_choose,
    .extend = native_extend,
    .why_not_best = why_not_best,
    .admit = admit,
    .describe = native_describe,
    .write = native_write,
    .find_legs = trips_find_native,
    .write_trips = trips_write_native,
    .reseed = native_reseed,
};
