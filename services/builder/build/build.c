/* The build node: compiles the recipe's harnesses and links them with the prepared library. */
#include "builder/nodes.h"

#include "base/text.h"
#include "builder/build/workshop.h"
#include "workspace/tree.h"

#define OUT_MOUNT "/work/out"

/* Only plain files are taken: the folder was the sandbox's to write. */
static bool publish_file(const Step *step, const Folder *out, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename("fuzz/out", name, NULL);
    return !folder_has_file(out, name) || tree_copy(out, name, step->public, path, error);
}

static bool publish_fuzzers(const Step *step, const Json *recipe, const Folder *out, Json *built,
                            GError **error)
{
    json_each (fuzzer, recipe_fuzzers(recipe)) {
        const char *name = json_get_text(fuzzer, "name");
        if (!folder_has_file(out, name))
            continue;
        g_autofree char *dictionary = g_strconcat(name, ".dict", NULL);
        if (!publish_file(step, out, name, error) || !publish_file(step, out, dictionary, error))
            return false;
        json_append(built, json_string(name));
    }
    return true;
}

bool build_node(const Step *step, Outcome *outcome, GError **error)
{
    g_autoptr(Json) recipe = recipe_load(step, error);
    if (!recipe)
        return false;
    g_autoptr(Folder) work = step_recorded(step, NODE_PREPARE, RECIPE_STEP_WORK, error);
    g_autoptr(Folder) out = work ? folder_make(step->own, "tmp/out", error) : NULL;
    if (!out)
        return false;

    WorkshopSpec spec = {
        .recipe = recipe,
        .mounts = {{work, RECIPE_WORK_MOUNT}, {out, OUT_MOUNT, .writable = true}},
    };
    g_autoptr(Workshop) workshop = workshop_open(step, &spec, error);
    Json *built = json_ensure_array(outcome->facts, "fuzzers");
    if (!workshop ||
        !workshop_build(workshop, "fuzzers", STRINGS("OUT=" OUT_MOUNT), outcome, error) ||
        !publish_fuzzers(step, recipe, out, built, error))
        return false;

    if (outcome->kind != OUTCOME_OK)
        return true;
    int count = json_length(built);
    return outcome_set(outcome, count > 0 ? OUTCOME_OK : OUTCOME_BUILD_FAILED, "built %d fuzzer%s",
                       count, count == 1 ? "" : "s");
}
