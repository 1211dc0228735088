/*
 * The build node: compiles the recipe's harnesses and links them with the prepared library.
 *
 * The operations harness is slow to compile. So that the others can start, it is left to a second
 * step, which takes their programs over from the first. A build with the input `recorded` leaves
 * nothing for later, since the others are running already.
 */
#include "builder/nodes.h"

#include "base/text.h"
#include "builder/build/cache.h"
#include "builder/build/errors.h"
#include "builder/build/keys.h"
#include "builder/build/workshop.h"
#include "constraints/constraints.h"
#include "workspace/tree.h"

#define OUT_MOUNT "/work/out"
#define PUBLIC_OUT "fuzz/out"
/* No fuzzer's name starts with a dot. */
#define DIAGNOSTICS_FILE ".diagnostics"
#define MAX_LOG_BYTES (8 << 20)

/*
 * Each fuzzer gets a parcel: a folder with its program, its dictionary and the shared libraries or
 * jars beside them. It comes from the cache or from build.py.
 */
typedef struct {
    const Step *step;
    Workshop *workshop;
    const Folder *out;  /* where build.py writes */
    const Cache *cache; /* NULL if there is none */
    Json *keys;         /* by the fuzzer's name */
} Build;

static bool is_operations(const Build *build, const Json *fuzzer)
{
    return state_is_operations(build->step->state, json_get_text(fuzzer, "name"));
}

static bool is_generated(const Build *build, const Json *fuzzer)
{
    return !state_keeps(build->step->state, json_get_text(fuzzer, "source"));
}

static Json *find_operations(const Build *build, const Json *recipe)
{
    json_each (fuzzer, recipe_fuzzers(recipe)) {
        if (is_operations(build, fuzzer))
            return fuzzer;
    }
    return NULL;
}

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
        g_autofree char *key = is_operations(build, fuzzer) && is_generated(build, fuzzer)
                                   ? key_of_operations(common, fuzzer, fuzz)
                                   : key_of_fuzzer(common, fuzzer, fuzz);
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
    g_autofree char *classes = g_strconcat(fuzzer, ".jar", NULL);
    if (!parcel)
        return false;
    for (; *files; files++) {
        bool belongs =
            g_strv_contains(STRINGS(fuzzer, dictionary, classes), *files) ||
            g_regex_match_simple("\\Alib(.*\\.so[.\\d]*|-.*\\.jar)\\z", *files, G_REGEX_RAW, 0);
        if (belongs && folder_has_file(build->out, *files) &&
            !tree_copy(build->out, *files, parcel, *files, error))
            return false;
    }
    const char *key = json_get_text(build->keys, fuzzer);
    if (*key)
        cache_store(build->cache, key, parcel);
    return true;
}

/* build.py prints only the first errors, but clang can log them all. */
static bool compile_operations(const Build *build, Json *remaining, const Json *operations,
                               Outcome *outcome, GError **error)
{
    recipe_add_word(remaining, "harness", "flags", "-ferror-limit=0");
    if (!workshop_build(build->workshop, remaining, "fuzzers",
                        STRINGS(("OUT=" OUT_MOUNT), "CC_LOG_DIAGNOSTICS=1",
                                ("CC_LOG_DIAGNOSTICS_FILE=" OUT_MOUNT "/" DIAGNOSTICS_FILE)),
                        outcome, error))
        return false;
    if (outcome->kind == OUTCOME_OK || !is_generated(build, operations))
        return true;
    g_autoptr(GString) diagnostics =
        folder_read_tail(build->out, DIAGNOSTICS_FILE, MAX_LOG_BYTES, NULL);
    g_autoptr(GString) output =
        folder_read_tail(build->step->own, RECIPE_STEP_LOG, MAX_LOG_BYTES, error);
    g_autofree char *file = g_path_get_basename(json_get_text(operations, "source"));
    if (output)
        json_set(outcome->facts, FACT_OPERATIONS_ERRORS,
                 errors_in_source(file, diagnostics ? diagnostics->str : "", output->str));
    return output != NULL;
}

static bool make_parcels(const Build *build, Json *remaining, Outcome *outcome, GError **error)
{
    const Json *operations = find_operations(build, remaining);
    if (!(operations ? compile_operations(build, remaining, operations, outcome, error)
                     : workshop_build(build->workshop, remaining, "fuzzers",
                                      STRINGS("OUT=" OUT_MOUNT), outcome, error)))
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

/* A program from the cache may have older rules built in. */
static bool publish_rules(const Step *step, const Json *built, GError **error)
{
    const char *name = step->state->operations.name;
    if (!json_has_text(built, name))
        return true;
    g_autoptr(Json) constraints = constraints_load(step, error);
    g_autofree char *rules = constraints_text(constraints);
    g_autofree char *path = g_strconcat(PUBLIC_OUT "/", name, CONSTRAINTS_SUFFIX, NULL);
    return constraints && folder_write_text(step->public, path, rules, error);
}

static bool build_fuzzers(Build *build, const Json *recipe, Outcome *outcome, GError **error)
{
    Json *built = json_ensure_array(outcome->facts, "fuzzers");
    g_autoptr(Json) remaining = json_copy(recipe);
    if (!restore_parcels(build, recipe, remaining, error))
        return false;
    int wanted = json_length(recipe_fuzzers(recipe));
    int cached = wanted - json_length(recipe_fuzzers(remaining));
    Json *operations = find_operations(build, remaining);
    if (operations && wanted > 1 && !json_get_bool(build->step->input, "recorded")) {
        json_free(json_detach(json_get(remaining, "fuzzers"), operations));
        json_set_bool(outcome->facts, "deferred", true);
    }
    json_set_number(outcome->facts, "rc", 0);
    bool compiles = json_first(recipe_fuzzers(remaining)) || cached == 0;
    if ((compiles && !make_parcels(build, remaining, outcome, error)) ||
        !publish_parcels(build, recipe, built, error) || !publish_rules(build->step, built, error))
        return false;

    json_each (row, json_get_bool(build->step->input, "recorded") ? recipe_fuzzers(recipe) : NULL) {
        const char *name = json_get_text(row, "name");
        if (!json_has_text(built, name) && !state_is_operations(build->step->state, name))
            json_set_number(outcome->facts, "others_rc", json_get_int(outcome->facts, "rc"));
    }
    if (outcome->kind != OUTCOME_OK)
        return true;
    int count = json_length(built);
    g_autofree char *saved = g_strdup_printf(", %d from the cache", cached);
    return outcome_set(outcome, count > 0 ? OUTCOME_OK : OUTCOME_BUILD_FAILED,
                       "built %d fuzzer%s%s", count, count == 1 ? "" : "s", cached ? saved : "");
}

static bool keep_programs(const Step *step, GError **error)
{
    g_autoptr(Folder) earlier = step_recorded(step, NODE_BUILD, "public", error);
    return earlier && (!folder_has_folder(earlier, PUBLIC_OUT) ||
                       tree_copy(earlier, PUBLIC_OUT, step->public, PUBLIC_OUT, error));
}

static bool take_over_others(const Step *step, Json *built, GError **error)
{
    json_each (name, json_get(step_facts(step, NODE_BUILD), "fuzzers")) {
        if (!state_is_operations(step->state, json_text(name)))
            json_append(built, json_copy(name));
    }
    return !json_first(built) || keep_programs(step, error);
}

static bool add_operations(Build *build, const Json *recipe, Outcome *outcome, GError **error)
{
    const Step *step = build->step;
    const Json *operations = find_operations(build, recipe);
    g_autoptr(Json) alone = json_copy(recipe);
    recipe_clear_fuzzers(alone);
    if (operations)
        json_append(json_get(alone, "fuzzers"), json_copy(operations));

    Json *built = json_ensure_array(outcome->facts, "fuzzers");
    if (!take_over_others(step, built, error) ||
        ((operations || !json_first(built)) && !build_fuzzers(build, alone, outcome, error)))
        return false;

    /* `rc` speaks for the whole recipe, so another fuzzer's failure is carried along. */
    const Json *earlier = step_facts(step, NODE_BUILD);
    int others_rc = json_get_int(earlier, json_get_bool(earlier, "deferred") ? "rc" : "others_rc");
    json_set_number(outcome->facts, "others_rc", others_rc);
    if (outcome->kind != OUTCOME_OK)
        return true;
    json_set_number(outcome->facts, "rc", others_rc);
    return outcome_set(outcome, OUTCOME_OK, operations ? "added %s" : "%s is no longer wanted",
                       step->state->operations.name);
}

bool build_node(const Step *step, Outcome *outcome, GError **error)
{
    g_autoptr(Json) recipe = recipe_load(step, error);
    if (!recipe)
        return false;
    json_each (fuzzer, recipe_fuzzers(recipe))
        json_append(json_ensure_array(outcome->facts, "wanted"),
                    json_copy(json_get(fuzzer, "name")));
    g_autoptr(Folder) work = step_recorded(step, NODE_PREPARE, RECIPE_STEP_WORK, error);
    g_autoptr(Folder) out = work ? folder_make(step->own, "tmp/out", error) : NULL;
    if (!out)
        return false;

    /* A crash of a turn that still runs needs its program, even if no new one builds. */
    if (json_get_bool(step->input, "recorded") && !keep_programs(step, error))
        return false;

    WorkshopSpec spec = {{{work, RECIPE_WORK_MOUNT}, {out, OUT_MOUNT, .writable = true}}};
    g_autoptr(Workshop) workshop = workshop_open(step, &spec, error);
    g_autoptr(Cache) cache = cache_open(step->config);
    g_autoptr(Json) keys = json_object();
    Build build = {step, workshop, out, cache, keys};
    return workshop && (json_get_bool(step->input, INPUT_ADD_OPERATIONS)
                            ? add_operations(&build, recipe, outcome, error)
                            : build_fuzzers(&build, recipe, outcome, error));
}
