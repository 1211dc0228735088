/* The build node: compiles the recipe's harnesses and links them with the prepared library. */
#include "builder/nodes.h"

#include "base/text.h"
#include "builder/build/cache.h"
#include "builder/build/keys.h"
#include "builder/build/workshop.h"
#include "workspace/tree.h"

#define OUT_MOUNT "/work/out"
#define PUBLIC_OUT "fuzz/out"

/*
 * Each fuzzer gets a parcel: a folder with its program, its dictionary and the shared libraries
 * beside them. It comes from the cache or from build.py.
 */
typedef struct {
    const Step *step;
    Workshop *workshop;
    const Folder *out;  /* where build.py writes */
    const Cache *cache; /* NULL if there is none */
    Json *keys;         /* by the fuzzer's name */
} Build;

static Folder *open_parcel(const Build *build, const char *fuzzer, GError **error)
{
    g_autofree char *path = g_build_filename("tmp/parcels", fuzzer, NULL);
    return folder_make(build->step->own, path, error);
}

/* Leaves in `remaining`, a copy of the recipe, only the fuzzers that the cache lacks. */
static bool restore_parcels(Build *build, const Json *recipe, Json *remaining, GError **error)
{
    const char *library = json_get_text(step_facts(build->step, NODE_PREPARE), "cache_key");
    if (!build->cache || !*library)
        return true;
    const Folder *fuzz = workshop_fuzz(build->workshop);
    g_autofree char *common = key_of_harnesses(library, recipe, fuzz, error);
    if (!common)
        return false;

    Json *lacking = json_set(remaining, "fuzzers", json_array());
    json_each (fuzzer, recipe_fuzzers(recipe)) {
        const char *name = json_get_text(fuzzer, "name");
        g_autofree char *key = key_of_fuzzer(common, fuzzer, fuzz);
        g_autoptr(Folder) parcel = open_parcel(build, name, error);
        if (!parcel)
            return false;
        json_set_text(build->keys, name, key);
        if (!cache_restore(build->cache, key, parcel))
            json_append(lacking, json_copy(fuzzer));
    }
    return true;
}

/* Only plain files are taken: the folder was the sandbox's to write. */
static bool pack_parcel(const Build *build, const char *fuzzer, char *const *files, GError **error)
{
    g_autoptr(Folder) parcel = open_parcel(build, fuzzer, error);
    g_autofree char *dictionary = g_strconcat(fuzzer, ".dict", NULL);
    if (!parcel)
        return false;
    for (; *files; files++) {
        bool belongs = g_strv_contains(STRINGS(fuzzer, dictionary), *files) ||
                       g_regex_match_simple("\\Alib.*\\.so[.\\d]*\\z", *files, G_REGEX_RAW, 0);
        if (belongs && folder_has_file(build->out, *files) &&
            !tree_copy(build->out, *files, parcel, *files, error))
            return false;
    }
    const char *key = json_get_text(build->keys, fuzzer);
    if (*key)
        cache_store(build->cache, key, parcel);
    return true;
}

static bool make_parcels(const Build *build, const Json *remaining, Outcome *outcome,
                         GError **error)
{
    if (!workshop_build(build->workshop, remaining, "fuzzers", STRINGS("OUT=" OUT_MOUNT), outcome,
                        error))
        return false;
    g_auto(GStrv) files = folder_list(build->out, ".", error);
    json_each (fuzzer, files ? recipe_fuzzers(remaining) : NULL) {
        const char *name = json_get_text(fuzzer, "name");
        if (folder_has_file(build->out, name) && !pack_parcel(build, name, files, error))
            return false;
    }
    return files != NULL;
}

static bool publish_parcels(const Build *build, const Json *recipe, Json *built, GError **error)
{
    json_each (fuzzer, recipe_fuzzers(recipe)) {
        const char *name = json_get_text(fuzzer, "name");
        g_autoptr(Folder) parcel = open_parcel(build, name, error);
        if (!parcel)
            return false;
        if (!folder_has_file(parcel, name))
            continue;
        g_autoptr(Folder) out = folder_make(build->step->public, PUBLIC_OUT, error);
        if (!out || !tree_merge(parcel, out, error))
            return false;
        json_append(built, json_string(name));
    }
    return true;
}

static bool build_fuzzers(Build *build, const Json *recipe, Outcome *outcome, GError **error)
{
    Json *built = json_ensure_array(outcome->facts, "fuzzers");
    g_autoptr(Json) remaining = json_copy(recipe);
    if (!restore_parcels(build, recipe, remaining, error))
        return false;
    int lacking = json_length(recipe_fuzzers(remaining));
    int cached = json_length(recipe_fuzzers(recipe)) - lacking;
    json_set_number(outcome->facts, "rc", 0);
    if (((lacking > 0 || cached == 0) && !make_parcels(build, remaining, outcome, error)) ||
        !publish_parcels(build, recipe, built, error))
        return false;

    if (outcome->kind != OUTCOME_OK)
        return true;
    int count = json_length(built);
    g_autofree char *saved = g_strdup_printf(", %d from the cache", cached);
    return outcome_set(outcome, count > 0 ? OUTCOME_OK : OUTCOME_BUILD_FAILED,
                       "built %d fuzzer%s%s", count, count == 1 ? "" : "s", cached ? saved : "");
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

    WorkshopSpec spec = {{{work, RECIPE_WORK_MOUNT}, {out, OUT_MOUNT, .writable = true}}};
    g_autoptr(Workshop) workshop = workshop_open(step, &spec, error);
    g_autoptr(Cache) cache = cache_open(step->config);
    g_autoptr(Json) keys = json_object();
    return workshop &&
           build_fuzzers(&(Build){step, workshop, out, cache, keys}, recipe, outcome, error);
}
