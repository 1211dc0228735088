/*
 * The prepare node: builds the library instrumented, and indexes its API.
 *
 * build.py makes every decision about the build. The library stays in this step's folder, where
 * build links against it and measure finds the commands that compiled it.
 */
#include "builder/nodes.h"

#include "base/program.h"
#include "base/text.h"
#include "builder/build/workshop.h"
#include "workspace/tree.h"

#define INDEXER "sherpa-index"
#define TOOLS_MOUNT "/work/tools"
#define MAX_WARNINGS 5
#define MAX_QUOTED_CHARACTERS 400

static Json *current_recipe(const Step *step, GError **error)
{
    g_autofree char *path = step_source_path(step, RECIPE_FILE);
    if (path)
        return recipe_load(step, error);
    return recipe_new(json_get_text(step_facts(step, NODE_INIT), "language"), step->spec.subdir);
}

/* Publishes build.py, unless the job has one already, which its user may have edited. */
static bool publish_script(const Step *step, GError **error)
{
    g_autofree char *path = step_source_path(step, "build.py");
    if (path)
        return true;
    g_autoptr(Folder) fuzz = folder_make(step->public, "fuzz", error);
    return fuzz && recipe_write_script(fuzz, error);
}

/* A copy, because a Docker daemon sees the job's folder but not where Sherpa is installed. */
static Folder *copy_indexer(const Step *step, GError **error)
{
    g_autofree char *path = program_sibling(INDEXER);
    g_autofree char *parent = g_path_get_dirname(path);
    g_autoptr(Folder) programs = folder_open(parent, error);
    g_autoptr(Folder) tools = programs ? folder_make(step->own, "tmp/tools", error) : NULL;
    if (!tools || !tree_copy(programs, INDEXER, tools, INDEXER, error))
        return NULL;
    return g_steal_pointer(&tools);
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

/* Fixes in the recipe what build.py found out, so that every replay takes the same way. */
static bool adopt_library(const Step *step, const Folder *work, Json *recipe, Outcome *outcome,
                          GError **error)
{
    g_autoptr(Json) library = folder_read_json(work, "library/library.json", error);
    if (!library)
        return false;
    const char *system = json_get_text(library, "system");
    json_set_text(json_ensure_object(recipe, "library"), "system", system);
    json_set_text(recipe, "language", recipe_language(library));

    json_set_number(outcome->facts, "compile_sec", json_get_number(library, "compile_sec"));
    json_set(outcome->facts, "made_archives", json_copy(json_get(library, "made_archives")));
    warn_of_failed_sources(step, json_get(library, "failed"));
    int sources = json_length(json_get(library, "units"));
    outcome_set(outcome, OUTCOME_OK, "built %d source file%s (%s)", sources,
                sources == 1 ? "" : "s", system);
    return recipe_publish(step, recipe, error);
}

static bool index_api(const Step *step, Workshop *workshop, const Folder *work, GError **error)
{
    SandboxCommand command = {
        .argv = STRINGS(TOOLS_MOUNT "/" INDEXER, RECIPE_WORK_MOUNT "/library/index.json",
                        RECIPE_WORK_MOUNT "/api.json"),
    };
    g_auto(SandboxResult) result = {0};
    if (!workshop_run(workshop, &command, &result, error))
        return false;
    if (result.status != 0) {
        g_autofree char *said = text_printable(result.output->str, -1, MAX_QUOTED_CHARACTERS);
        return fail(error, FAULT_SOURCE,
                    "cannot index the library's API (status %d): %s. See %s/fuzz/build_full.log",
                    result.status, g_strstrip(said), folder_path(step->job));
    }
    g_autoptr(Json) api = folder_read_json(work, "api.json", error);
    return api && folder_write_json(step->public, "fuzz/api.json", api, error);
}

bool prepare_node(const Step *step, Outcome *outcome, GError **error)
{
    g_autoptr(Json) recipe = current_recipe(step, error);
    if (!recipe || !recipe_publish(step, recipe, error) || !publish_script(step, error))
        return false;
    g_autoptr(Folder) tools = copy_indexer(step, error);
    g_autoptr(Folder) work = tools ? folder_make(step->own, RECIPE_STEP_WORK, error) : NULL;
    if (!work)
        return false;

    WorkshopSpec spec = {
        .recipe = recipe,
        .mounts = {{work, RECIPE_WORK_MOUNT, .writable = true}, {tools, TOOLS_MOUNT}},
    };
    g_autoptr(Workshop) workshop = workshop_open(step, &spec, error);
    if (!workshop || !workshop_build(workshop, "library", NULL, outcome, error))
        return false;
    if (outcome->kind == OUTCOME_BUILD_FAILED)
        return true;
    return adopt_library(step, work, recipe, outcome, error) &&
           index_api(step, workshop, work, error);
}
