#include "checkout/survey.h"

#include "base/text.h"
#include "checkout/local.h"
#include "sandbox/for_step.h"
#include "workspace/tree.h"

#include <string.h>

#define SCRATCH "tmp/survey"
#define MAX_LIST_BYTES (256 << 20)
#define MAX_COMMIT_BYTES 128

/* It keeps Git from reading a name that starts with a colon as a pattern. */
#define LITERAL "./"

extern const char embedded_survey_sh[];

static Survey *survey_new(void)
{
    Survey *survey = g_new(Survey, 1);
    *survey = (Survey){
        .commit = g_strdup(""),
        .tracked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .ignored = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    return survey;
}

static bool lay_out(const Folder *top, const GPtrArray *paths, const Folder *scratch,
                    GError **error)
{
    g_autoptr(Folder) tree = folder_make(scratch, "tree", error);
    g_autoptr(Folder) git = tree ? folder_make(tree, ".git", error) : NULL;
    if (!git || !local_copy_git(top, LOCAL_INDEX, git, error))
        return false;

    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        g_string_append_printf(list, LITERAL "%s%c", path, '\0');
        bool has_rules = g_str_equal(path, ".gitignore") || g_str_has_suffix(path, "/.gitignore");
        if (has_rules && !tree_copy_entry(top, path, tree, path, error))
            return false;
    }
    return folder_write(scratch, "paths", list->str, list->len, 0644, error);
}

static bool read_set(const Folder *scratch, const char *name, GHashTable *set, GError **error)
{
    g_autoptr(GString) list = folder_read(scratch, name, MAX_LIST_BYTES, error);
    if (!list)
        return false;
    for (const char *path = list->str; path < list->str + list->len; path += strlen(path) + 1)
        g_hash_table_add(set,
                         g_strdup(g_str_has_prefix(path, LITERAL) ? path + strlen(LITERAL) : path));
    return true;
}

static bool ask_git(const Step *step, const Folder *scratch, Survey *survey, GError **error)
{
    SandboxSpec spec = sandbox_spec_for(step);
    spec.mounts[0] = (SandboxMount){scratch, "/work", .writable = true};
    SandboxCommand command = {STRINGS("sh", "-c", embedded_survey_sh), .directory = "/work"};
    g_auto(SandboxResult) result = {0};
    g_autoptr(Sandbox) sandbox = sandbox_open(&spec, error);
    if (!sandbox || !sandbox_run(sandbox, &command, &result, error))
        return false;

    g_autoptr(GString) commit = folder_read(scratch, "commit", MAX_COMMIT_BYTES, NULL);
    if (commit) {
        g_free(survey->commit);
        survey->commit = g_strndup(commit->str, strspn(commit->str, "0123456789abcdef"));
    }
    if (result.status == 0)
        return read_set(scratch, "tracked", survey->tracked, error) &&
               read_set(scratch, "ignored", survey->ignored, error);
    step_log(step, LEVEL_WARN, CATEGORY_JOB,
             "Git cannot tell which files are ignored or tracked, so all are copied, and none is "
             "exported or shown to a model: %s",
             result.output->str);
    survey->has_git = true;
    return true;
}

static bool examine(const Step *step, const Folder *top, const GPtrArray *paths, Survey *survey,
                    GError **error)
{
    g_autoptr(Folder) scratch = folder_make(step->own, SCRATCH, error);
    return scratch && lay_out(top, paths, scratch, error) &&
           ask_git(step, scratch, survey, error) && tree_remove(step->own, SCRATCH, error);
}

static bool examine_from_above(const Step *step, const Folder *top, Survey *survey, GError **error)
{
    g_autoptr(Folder) checkout = local_find_checkout(top);
    if (!checkout)
        return true;
    g_autoptr(GPtrArray) no_paths = g_ptr_array_new();
    g_autoptr(Survey) whole = survey_new();
    if (!examine(step, checkout, no_paths, whole, error))
        return false;

    const char *inside = folder_path(top) + strlen(folder_path(checkout));
    g_autofree char *prefix = g_strconcat(inside + (*inside == '/'), "/", NULL);
    g_autoptr(GList) paths = g_hash_table_get_keys(whole->tracked);
    for (const GList *each = paths; each; each = each->next) {
        const char *path = each->data;
        if (g_str_has_prefix(path, prefix))
            g_hash_table_add(survey->tracked, g_strdup(path + strlen(prefix)));
    }
    survey->has_git = whole->has_git || g_hash_table_size(survey->tracked) > 0;
    return true;
}

Survey *survey_take(const Step *step, const Folder *top, const GPtrArray *paths, GError **error)
{
    g_autoptr(Survey) survey = survey_new();
    survey->has_git = local_has_git(top);
    bool taken = survey->has_git ? examine(step, top, paths, survey, error)
                                 : examine_from_above(step, top, survey, error);
    return taken ? g_steal_pointer(&survey) : NULL;
}

void survey_free(Survey *survey)
{
    g_free(survey->commit);
    g_hash_table_unref(survey->tracked);
    g_hash_table_unref(survey->ignored);
    g_free(survey);
}
