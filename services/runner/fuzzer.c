#include "runner/fuzzer.h"

static const char *harness_of(const Json *recipe, const char *name)
{
    json_each (row, recipe_fuzzers(recipe)) {
        if (g_str_equal(json_get_text(row, "name"), name))
            return json_get_text(row, "source");
    }
    return "";
}

Fuzzer *fuzzer_open(const Step *step, GError **error)
{
    const char *name = json_get_text(step->input, "fuzzer");
    g_autoptr(Json) recipe = recipe_load(step, error);
    g_autoptr(Folder) out =
        recipe ? step_recorded(step, NODE_BUILD, "public/fuzz/out", error) : NULL;
    if (!out)
        return NULL;
    if (!folder_has_file(out, name)) {
        fail(error, FAULT_NOT_FOUND, "the fuzzer %s is missing from %s; start the job again", name,
             folder_path(out));
        return NULL;
    }

    Fuzzer *fuzzer = g_new0(Fuzzer, 1);
    fuzzer->name = name;
    fuzzer->program = g_build_filename(FUZZER_OUT_MOUNT, name, NULL);
    fuzzer->harness = g_strdup(harness_of(recipe, name));
    g_autofree char *dictionary = g_strconcat(name, ".dict", NULL);
    if (folder_has_file(out, dictionary))
        fuzzer->dictionary = g_build_filename(FUZZER_OUT_MOUNT, dictionary, NULL);
    fuzzer->out = g_steal_pointer(&out);
    return fuzzer;
}

void fuzzer_close(Fuzzer *fuzzer)
{
    if (!fuzzer)
        return;
    folder_close(fuzzer->out);
    g_free(fuzzer->program);
    g_free(fuzzer->dictionary);
    g_free(fuzzer->harness);
    g_free(fuzzer);
}
