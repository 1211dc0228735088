#include "runner/fuzzer.h"

#include "constraints/constraints.h"
#include "crash/history.h"
#include "runner/language.h"
#include "runner/run/scratch.h"
#include "workflow/variant.h"

Fuzzer *fuzzer_describe(const Step *step, const char *name, GError **error)
{
    g_autoptr(Json) recipe = recipe_load(step, error);
    if (!recipe)
        return NULL;
    g_autoptr(Fuzzer) fuzzer = g_new0(Fuzzer, 1);
    fuzzer->name = name;
    const char *harness = fuzzer->harness_name = variant_harness(name);
    fuzzer->traits = traits_of(step);
    g_autoptr(GPtrArray) ignored = g_ptr_array_new_with_free_func(g_free);
    fuzzer->options = harness_options_load(step, harness, ignored, error);
    if (!fuzzer->options)
        return NULL;
    g_autofree char *path = g_strconcat("fuzz/", harness, HARNESS_OPTIONS_SUFFIX, NULL);
    if (!*state_fuzzer(step->state, harness)->name)
        harness_options_warn(step, path, ignored);
    fuzzer->limits = flags_limits(fuzzer->options, step->spec.max_len,
                                  step->config->sandbox_memory_mb, fuzzer->traits->patience);
    fuzzer->limits.ignores_leaks = variant_of(name) != VARIANT_USUAL;
    fuzzer->harness = g_strdup(json_get_text(recipe_fuzzer(recipe, harness), "source"));
    fuzzer->method = g_strdup(json_get_text(recipe_fuzzer(recipe, harness), "method"));
    if (state_is_operations(step->state, name)) {
        g_autoptr(Json) constraints = constraints_load(step, error);
        if (!constraints)
            return NULL;
        fuzzer->rules = constraints_text(constraints);
    }

    fuzzer->out = step_fuzzer_folder(step, name, NULL);
    g_autofree char *dictionary = g_strconcat(harness, ".dict", NULL);
    if (fuzzer->out && folder_has_file(fuzzer->out, name))
        fuzzer->program = g_build_filename(FUZZER_OUT_MOUNT, name, NULL);
    if (fuzzer->out && folder_has_file(fuzzer->out, dictionary))
        fuzzer->dictionary = g_build_filename(FUZZER_OUT_MOUNT, dictionary, NULL);
    return g_steal_pointer(&fuzzer);
}

Fuzzer *fuzzer_open(const Step *step, GError **error)
{
    g_autoptr(Fuzzer) fuzzer = fuzzer_describe(step, json_get_text(step->input, "fuzzer"), error);
    if (!fuzzer || fuzzer->program)
        return g_steal_pointer(&fuzzer);
    fail(error, FAULT_NOT_FOUND, "the fuzzer %s is missing from %s; start the job again",
         fuzzer->name, folder_path(fuzzer->out ? fuzzer->out : step->job));
    return NULL;
}

GStrv fuzzer_environment(const Fuzzer *fuzzer, Purpose purpose)
{
    GStrv environment = fuzzer->traits->environment(&fuzzer->limits, purpose);
    if (fuzzer->limits.ignores_leaks)
        environment = sanitizers_without_leaks(environment);
    if (purpose != PURPOSE_REPLAY)
        environment = g_environ_setenv(environment, HISTORY_VARIABLE,
                                       SCRATCH_ARTIFACTS_MOUNT "/" HISTORY_FILE, true);
    return fuzzer->rules ? g_environ_setenv(environment, CONSTRAINTS_VARIABLE, fuzzer->rules, true)
                         : environment;
}

void fuzzer_close(Fuzzer *fuzzer)
{
    if (!fuzzer)
        return;
    folder_close(fuzzer->out);
    json_free(fuzzer->options);
    g_free(fuzzer->harness_name);
    g_free(fuzzer->program);
    g_free(fuzzer->dictionary);
    g_free(fuzzer->harness);
    g_free(fuzzer->method);
    g_free(fuzzer->rules);
    g_free(fuzzer);
}
