#include "sherpa/export/project.h"

#include "recipe/recipe.h"
#include "sherpa/export/harnesses.h"
#include "sherpa/export/licence.h"
#include "workspace/tree.h"

#include <string.h>

extern const char embedded_outline_py[], embedded_rehearse_py[];

static bool write_files(const Integration *integration, const Folder *into, GError **error)
{
    g_autoptr(Json) files = integration_files(integration, error);
    json_each (file, files) {
        const char *text = json_text(file);
        mode_t mode = g_str_has_prefix(text, "#!") ? 0755 : 0644;
        if (!folder_write(into, json_key(file), text, strlen(text), mode, error))
            return false;
    }
    return files != NULL;
}

/* `harnesses` is the folder that harnesses_write has written. With no `way`, build.py builds. */
static bool write_one_way(Project *project, const Folder *harnesses, const Json *way,
                          const Folder *into, GError **error)
{
    project->integration.way = way;
    g_autoptr(Folder) copy =
        tree_empty(into, error) && tree_copy(harnesses, ".", into, INTEGRATION_HARNESSES, error)
            ? folder_enter(into, INTEGRATION_HARNESSES, error)
            : NULL;
    bool written = copy && (way || harnesses_add_build(project->recipe, copy, error)) &&
                   write_files(&project->integration, into, error) &&
                   (!project->holder || licence_apply(into, project->holder, error));
    project->integration.way = NULL;
    return written;
}

/* A build that fails is no error, but the outcome's `failure`. */
static Json *ask(Workbench *bench, const char *script, const Json *question, Json *outcome,
                 GError **error)
{
    g_autoptr(GError) cause = NULL;
    Json *answer = workbench_ask(bench, script, question, &cause);
    json_set_text(outcome, "failure", answer ? "" : cause->message);
    if (!answer && !fault_is(cause, FAULT_INVALID)) {
        fail_with(error, &cause);
        return NULL;
    }
    return answer ? answer : json_array();
}

static bool rehearse(const Project *project, Workbench *bench, Json *outcome, GError **error)
{
    g_autoptr(Json) question = integration_layout(&project->integration);
    json_set_number(question, "seconds", project->seconds);
    Json *runs = ask(bench, embedded_rehearse_py, question, outcome, error);
    return runs && json_set(outcome, "runs", runs);
}

/* Builds the library as the job did, from the files that may be published. */
static Json *outline(Project *project, Workbench *bench, const Folder *harnesses, Json *outcome,
                     GError **error)
{
    g_autoptr(Json) question = json_object();
    if (!selection_copy_source(project->selection, project->job, bench->source, ".", error) ||
        !tree_copy(harnesses, ".", bench->fuzz, ".", error) ||
        !harnesses_add_build(project->recipe, bench->fuzz, error) ||
        !workbench_open(bench, project->job, LANGUAGE_NATIVE, error))
        return NULL;
    Json *found = ask(bench, embedded_outline_py, question, outcome, error);
    json_each (name, json_get(found, "packages")) {
        if (recipe_is_package(json_text(name)))
            recipe_add_word(project->recipe, "system", "packages", json_text(name));
    }
    return found;
}

Json *project_write(Project *project, Workbench *bench, GError **error)
{
    g_autoptr(Json) outcome = json_object();
    g_autoptr(Folder) harnesses = folder_make(bench->scratch, "harnesses", error);
    if (!harnesses || !harnesses_write(project->job, project->summary, project->selection,
                                       project->recipe, harnesses, error))
        return NULL;
    g_autoptr(Json) found =
        project->seconds ? outline(project, bench, harnesses, outcome, error) : json_object();
    json_each (way, json_get(found, "ways")) {
        if (!write_one_way(project, harnesses, way, bench->given, error) ||
            !rehearse(project, bench, outcome, error))
            return NULL;
        if (json_first(json_get(outcome, "runs"))) {
            json_set_bool(outcome, "is_plain", true);
            return g_steal_pointer(&outcome);
        }
    }
    return found && write_one_way(project, harnesses, NULL, bench->given, error) &&
                   (!json_get(found, "ways") || rehearse(project, bench, outcome, error))
               ? g_steal_pointer(&outcome)
               : NULL;
}
