/*
 * The prepare node: builds the library instrumented, and indexes its API.
 *
 * build.py makes every decision about the build. The library stays in this step's folder, where
 * build links against it and measure finds the commands that compiled it.
 *
 * The cache keeps that folder, and also the recipe that repairs arrived at, so that the next job on
 * the same source goes through neither the build nor its failures.
 */
#include "builder/nodes.h"

#include "base/text.h"
#include "builder/build/cache.h"
#include "builder/build/keys.h"
#include "builder/build/packages.h"
#include "builder/language.h"
#include "preferences/preferences.h"
#include "step/revision.h"
#include "workflow/detectors.h"
#include "workspace/tree.h"

#define BASE_LOG "fuzz/out/base_build.log"
#define MAX_WARNINGS 5
#define MAX_QUOTED_CHARACTERS 400

typedef struct {
    const Step *step;
    Json *recipe;
    Workshop *workshop;
    const Folder *work;
    const Cache *cache;  /* NULL if there is none */
    const char *setting; /* with a cache, the key of all but the recipe */
} Preparation;

static Json *first_recipe(const Step *step)
{
    const char *language = json_get_text(step_facts(step, NODE_INIT), "language");
    Json *recipe = recipe_new(language, step->spec.subdir);
    preferences_shape_recipe(step_preferences(step), recipe);
    return recipe;
}

static bool has_recipe(const Step *step)
{
    g_autofree char *path = step_source_path(step, RECIPE_FILE);
    return path != NULL;
}

/* Whether only rules have shaped the recipe. What a person chose is not for other jobs. */
static bool is_untouched(const Step *step)
{
    if (!has_recipe(step))
        return true;
    const char *writer = json_get_text(step->state->sources, RECIPE_FILE);
    return json_get_bool(step_facts(step, NODE_PREPARE), "untouched") &&
           !json_first(step->state->edited) &&
           g_str_equal(step->state->latest[NODE_FIX_BUILD].folder, writer);
}

static char *key_of_repairs(const Preparation *preparation)
{
    g_autoptr(Json) first = first_recipe(preparation->step);
    json_set_bool(first, "fetches_packages", preparation->step->config->fetch_packages);
    return key_of("repairs", preparation->setting, first);
}

static void recall_repairs(const Preparation *preparation)
{
    g_autofree char *key = key_of_repairs(preparation);
    g_autoptr(Folder) folder = folder_make(preparation->step->own, "tmp/recalled", NULL);
    if (!folder || !cache_restore(preparation->cache, key, folder))
        return;
    g_autoptr(Json) repaired = folder_read_json(folder, RECIPE_FILE, NULL);
    if (recipe_check(repaired, NULL))
        json_update(preparation->recipe, repaired);
}

static void remember_repairs(const Preparation *preparation)
{
    g_autofree char *key = key_of_repairs(preparation);
    g_autoptr(Json) repaired = recipe_of_library(preparation->recipe);
    g_autoptr(Folder) folder = folder_make(preparation->step->own, "tmp/repaired", NULL);
    if (folder && folder_write_json(folder, RECIPE_FILE, repaired, NULL))
        cache_store(preparation->cache, key, folder);
}

static char *key_of_library(const Preparation *preparation, const Json *packages)
{
    g_autoptr(Json) inputs = recipe_of_library(preparation->recipe);
    json_set(inputs, "fetched",
             preparation->step->config->fetch_packages ? json_copy(packages) : NULL);
    if (traits_of(preparation->step)->fetches_for_harnesses)
        json_set_text(inputs, "harnesses", preparation->step->spec.harnesses);
    return key_of("library", preparation->setting, inputs);
}

/* Publishes build.py, unless the job has one already, which its user may have edited. */
static bool publish_script(const Step *step, GError **error)
{
    g_autofree char *path = step_source_path(step, "build.py");
    if (path)
        return true;
    g_autoptr(Folder) fuzz = folder_make(step->public, "fuzz", error);
    return fuzz && recipe_write_script(fuzz, step_language(step), error);
}

static void warn_of_failed_sources(const Step *step, const Json *failed)
{
    int warnings = 0;
    json_each (unit, failed) {
        if (warnings++ == MAX_WARNINGS)
            break;
        g_autofree char *name = g_path_get_basename(json_get_text(unit, "file"));
        step_log(step, LEVEL_WARN, CATEGORY_BUILD,
                 "%s does not compile and is left out of the library; see fuzz/build_full.log",
                 name);
    }
}

static void warn_of_passed_errors(const Step *step, const Json *errors)
{
    int warnings = 0;
    json_each (error, errors) {
        if (warnings++ == MAX_WARNINGS)
            break;
        g_autofree char *said = text_printable(json_text(error), -1, MAX_QUOTED_CHARACTERS);
        step_log(step, LEVEL_WARN, CATEGORY_BUILD, "the build went on past this error: %s", said);
    }
}

/* Fixes in the recipe what build.py found out, so that every replay takes the same way. */
static bool adopt_library(const Preparation *preparation, bool is_cached, Outcome *outcome,
                          GError **error)
{
    const Step *step = preparation->step;
    Json *recipe = preparation->recipe;
    g_autoptr(Json) library = folder_read_json(preparation->work, "library/library.json", error);
    if (!library)
        return false;
    const char *system = json_get_text(library, "system");
    json_set_text(json_ensure_object(recipe, "library"), "system", system);
    json_set_text(recipe, "language", recipe_language(library));
    packages_correct(recipe, preparation->work);

    json_set_number(outcome->facts, "compile_sec", json_get_number(library, "compile_sec"));
    json_set(outcome->facts, "made_archives", json_copy(json_get(library, "made_archives")));
    bool generates = !g_str_equal(step->spec.harnesses, "existing");
    json_set_number(outcome->facts, "programs",
                    generates ? json_length(json_get(library, "programs")) : 0);
    Json *detectors = json_set(outcome->facts, "detectors", json_array());
    for (Detector detector = 0; detector < DETECTOR_COUNT; detector++) {
        if (step_language(step) == LANGUAGE_NATIVE || detector == DETECTOR_ROUND_TRIPS)
            json_append(detectors, json_string(detector_name(detector)));
    }
    warn_of_passed_errors(step, json_get(library, "passed_over"));
    warn_of_failed_sources(step, json_get(library, "failed"));
    int sources = json_length(json_get(library, "units"));
    outcome_set(outcome, OUTCOME_OK, "built %d source file%s (%s%s)", sources,
                sources == 1 ? "" : "s", system, is_cached ? ", from the cache" : "");
    const char *kept = traits_of(step)->kept_folder;
    g_autofree char *copy = g_build_filename("fuzz/out", kept, NULL);
    if (kept && !tree_copy(preparation->work, kept, step->public, copy, error))
        return false;
    g_autoptr(Json) api = folder_read_json(preparation->work, "api.json", error);
    return api && folder_write_json(step->public, "fuzz/api.json", api, error) &&
           recipe_publish(step, recipe, error);
}

static bool index_api(const Step *step, Workshop *workshop, GError **error)
{
    SandboxCommand command = {.argv = traits_of(step)->index_command};
    g_auto(SandboxResult) result = {0};
    if (!workshop_run(workshop, &command, &result, error))
        return false;
    if (result.status != 0) {
        g_autofree char *said = text_printable(result.output->str, -1, MAX_QUOTED_CHARACTERS);
        return fail(error, FAULT_SOURCE,
                    "cannot index the library's API (status %d): %s. See %s/fuzz/build_full.log",
                    result.status, g_strstrip(said), folder_path(step->job));
    }
    return true;
}

/* Only a whole success gets a key: a download that failed may work the next time. */
static bool build_library(const Preparation *preparation, const Json *packages, const char *key,
                          Outcome *outcome, GError **error)
{
    const Step *step = preparation->step;
    bool complete = false;
    Workshop *workshop = preparation->workshop;
    Needs needs = {preparation->recipe, packages, preparation->work};
    if (!traits_of(step)->fetch(step, workshop, &needs, &complete, outcome, error) ||
        (outcome->kind == OUTCOME_OK &&
         !workshop_build(workshop, preparation->recipe, "library", NULL, outcome, error)))
        return false;
    if (outcome->kind == OUTCOME_BUILD_FAILED)
        return true;
    if (!index_api(step, workshop, error))
        return false;
    if (key && complete) {
        cache_store(preparation->cache, key, preparation->work);
        json_set_text(outcome->facts, "cache_key", key);
        if (has_recipe(step) && is_untouched(step))
            remember_repairs(preparation);
    }
    return adopt_library(preparation, false, outcome, error);
}

static bool prepare(const Preparation *preparation, Outcome *outcome, GError **error)
{
    const Step *step = preparation->step;
    if (preparation->cache && !has_recipe(step))
        recall_repairs(preparation);
    g_autoptr(Json) packages = packages_wanted(step, preparation->recipe, error);
    if (!packages || !recipe_publish(step, preparation->recipe, error))
        return false;

    g_autofree char *key = preparation->cache ? key_of_library(preparation, packages) : NULL;
    if (!key || !cache_restore(preparation->cache, key, preparation->work))
        return build_library(preparation, packages, key, outcome, error);
    json_set_number(outcome->facts, "rc", 0);
    json_set_text(outcome->facts, "cache_key", key);
    return workshop_log(preparation->workshop, "The library is from the cache.\n", error) &&
           adopt_library(preparation, true, outcome, error);
}

static char *describe_setting(Workshop *workshop, const Folder *tools, GError **error)
{
    g_autofree char *toolchain = workshop_describe_toolchain(workshop, error);
    return toolchain ? key_of_setting(workshop_source(workshop), workshop_fuzz(workshop), tools,
                                      toolchain, error)
                     : NULL;
}

static bool prepare_source(const Step *step, Outcome *outcome, GError **error)
{
    json_set_bool(outcome->facts, "untouched", is_untouched(step));
    g_autoptr(Json) recipe = has_recipe(step) ? recipe_load(step, error) : first_recipe(step);
    g_autoptr(Folder) tools = recipe && publish_script(step, error)
                                  ? workshop_copy_tool(step, traits_of(step)->indexer, error)
                                  : NULL;
    g_autoptr(Folder) work = tools ? folder_make(step->own, RECIPE_STEP_WORK, error) : NULL;
    WorkshopSpec spec = {
        {{work, RECIPE_WORK_MOUNT, .writable = true}, {tools, INDEXER_TOOLS_MOUNT}}};
    g_autoptr(Workshop) workshop = work ? workshop_open(step, &spec, error) : NULL;
    if (!workshop)
        return false;

    g_autoptr(Cache) cache = cache_open(step->config);
    g_autofree char *setting = cache ? describe_setting(workshop, tools, error) : NULL;
    return (!cache || setting) &&
           prepare(&(Preparation){step, recipe, workshop, work, cache, setting}, outcome, error);
}

/* Nothing of it is published but the log of a failure, and no repair is tried. */
static bool prepare_base(const Step *step, Outcome *outcome, GError **error)
{
    g_autoptr(Folder) unpublished = folder_make(step->own, "tmp/public", error);
    g_auto(StepAt) at = {0};
    step_at(&at, step, NULL, "");
    at.step.public = unpublished;
    g_auto(Outcome) built = {OUTCOME_OK, json_object()};
    if (!unpublished || !prepare_source(&at.step, &built, error)) {
        g_prefix_error(error, "cannot build the base: ");
        return false;
    }
    if (built.kind == OUTCOME_OK)
        return outcome_set(outcome, OUTCOME_OK, "at the base, %s", built.message);
    return tree_copy(step->own, RECIPE_STEP_LOG, step->public, BASE_LOG, error) &&
           fail(error, FAULT_SOURCE,
                "the base, %.12s, does not build as the change does, so old crashes cannot be told "
                "from new ones: %s. See " BASE_LOG ". Give a base that builds, or leave it out and "
                "give a baseline",
                state_base(step->state), built.message);
}

bool prepare_node(const Step *step, Outcome *outcome, GError **error)
{
    bool is_base = node_side(step->node, step->input) == SIDE_BASE;
    return (is_base ? prepare_base : prepare_source)(step, outcome, error);
}
