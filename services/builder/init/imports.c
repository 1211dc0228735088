#include "builder/init/imports.h"

#include "base/text.h"
#include "constraints/constraints.h"
#include "recipe/recipe.h"
#include "workflow/findings.h"
#include "workspace/attempts.h"
#include "workspace/corpus.h"
#include "workspace/tree.h"

#include <string.h>

#define HARNESS_FILE "\\.([ch](pp|xx)?|cc|hh|in[cl]|java|(?i:dict|options))\\z"
#define MAX_HARNESS_FILES 5000
#define MAX_INPUTS 200000

typedef struct {
    const Step *step;
    const Folder *from;
    const Folder *to;
    int files;
    int too_large;
} Import;

/* Hidden entries are no input, and an output folder within may be the one that is being written. */
static bool is_passed_over(const Import *import, const char *path, const struct stat *status)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *attempts = g_build_filename(path, ATTEMPTS_ROOT, NULL);
    return *name == '.' || (S_ISDIR(status->st_mode) && folder_has_folder(import->from, attempts));
}

static TreeAction take_harness_file(const char *path, const struct stat *status, void *context,
                                    GError **error)
{
    Import *import = context;
    if (is_passed_over(import, path, status))
        return TREE_SKIP;
    if (!S_ISREG(status->st_mode) || !g_regex_match_simple(HARNESS_FILE, path, G_REGEX_RAW, 0))
        return TREE_CONTINUE;
    if (++import->files > MAX_HARNESS_FILES) {
        fail(error, FAULT_INVALID, "%s holds more than %d sources; give the harnesses' own folder",
             folder_path(import->from), MAX_HARNESS_FILES);
        return TREE_FAIL;
    }
    g_autofree char *copy = g_build_filename("fuzz", RECIPE_IMPORTED, path, NULL);
    return tree_copy_entry(import->from, path, import->to, copy, error) ? TREE_CONTINUE : TREE_FAIL;
}

bool imports_take_harnesses(const Step *step, const Folder *from, int *files, GError **error)
{
    Import import = {step, from, step->public};
    bool walked = tree_walk(from, take_harness_file, &import, error);
    *files = import.files;
    return walked;
}

static bool take_harness_dir(const Step *step, GError **error)
{
    const char *path = step->spec.harness_dir;
    if (g_str_equal(step->spec.harnesses, "generated")) {
        step_log(step, LEVEL_WARN, CATEGORY_JOB, "--harnesses generated leaves out %s", path);
        return true;
    }
    g_autoptr(Folder) folder = folder_open(path, error);
    int files = 0;
    if (!folder || !imports_take_harnesses(step, folder, &files, error))
        return false;
    if (files == 0)
        return fail(error, FAULT_INVALID,
                    "--harness-dir %s holds no C, C++ or Java source, dictionary or .options file",
                    path);
    step_log(step, LEVEL_INFO, CATEGORY_JOB, "took %d files from %s", files, path);
    return true;
}

/* Only the first folder of a path can be a fuzzer's name, so what is below it is flattened. */
static bool add_input(const Import *import, const char *path, GError **error)
{
    const char *slash = strchr(path, '/');
    g_autofree char *group = slash ? g_strndup(path, (gsize)(slash - path)) : g_strdup(".");
    g_autoptr(GString) input = folder_read(import->from, path, CORPUS_MAX_INPUT_BYTES, error);
    g_autoptr(Folder) corpus = input ? folder_make(import->to, group, error) : NULL;
    return corpus && corpus_add(corpus, input->str, input->len, error);
}

static TreeAction take_input(const char *path, const struct stat *status, void *context,
                             GError **error)
{
    Import *import = context;
    if (is_passed_over(import, path, status))
        return TREE_SKIP;
    if (!S_ISREG(status->st_mode) || corpus_is_superseded(import->from, path))
        return TREE_CONTINUE;
    if (status->st_size > CORPUS_MAX_INPUT_BYTES) {
        import->too_large++;
        return TREE_CONTINUE;
    }
    if (++import->files > MAX_INPUTS) {
        fail(error, FAULT_INVALID, "--corpus %s holds more than %d inputs; minimise it first",
             folder_path(import->from), MAX_INPUTS);
        return TREE_FAIL;
    }
    return stop_check(import->step->stop, error) && add_input(import, path, error) ? TREE_CONTINUE
                                                                                   : TREE_FAIL;
}

/* If it is of version 0.1, only its table tells which operations its inputs call. */
static bool take_earlier_harness(const Step *step, const Folder *job, GError **error)
{
    for (const char *const *ending = STRINGS(".c", ".cc"); *ending; ending++) {
        g_autofree char *path = g_strconcat("fuzz/" OPERATIONS_FUZZER, *ending, NULL);
        g_autoptr(GString) source = folder_read(job, path, CORPUS_MAX_HARNESS_BYTES, NULL);
        if (source)
            return folder_write_text(step->own, CORPUS_GIVEN_HARNESS, source->str, error);
    }
    return true;
}

/* With its input a known bug is met at once, if it is still there. */
static bool take_findings(const Folder *job, const Folder *to, GError **error)
{
    g_autoptr(Json) summary = folder_read_json(job, "run_summary.json", NULL);
    json_each (finding, json_get(summary, "findings")) {
        g_autoptr(GString) input =
            finding_is_reported(finding)
                ? folder_read(job, json_get_text(finding, "input"), CORPUS_MAX_INPUT_BYTES, NULL)
                : NULL;
        g_autoptr(Folder) corpus =
            input ? folder_make(to, json_get_text(finding, "fuzzer"), error) : NULL;
        if (input && !(corpus && corpus_add(corpus, input->str, input->len, error)))
            return false;
    }
    return true;
}

static bool take_learned(const Step *step, const Folder *given, const char *path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(Json) rows = folder_read_json(given, path, &cause);
    if (rows && constraints_check(rows, &cause)) {
        g_autoptr(Json) of_others =
            folder_read_json(step->own, CONSTRAINTS_LEARNED_IN_CORPUS, NULL);
        json_each (row, of_others)
            constraints_add(rows, row);
        return folder_write_json(step->own, CONSTRAINTS_LEARNED_IN_CORPUS, rows, error);
    }
    if (!fault_is(cause, FAULT_NOT_FOUND))
        step_log(step, LEVEL_WARN, CATEGORY_JOB, "%s of --corpus is left out: %s", path,
                 cause->message);
    return true;
}

static bool take_corpus(const Step *step, const char *path, GError **error)
{
    g_autoptr(Folder) given = folder_open(path, error);
    g_autoptr(Folder) copy = given ? folder_make(step->own, CORPUS_GIVEN, error) : NULL;
    if (!copy)
        return false;
    g_autoptr(Folder) of_earlier_job = folder_enter(given, "fuzz/corpus", NULL);
    Import import = {step, of_earlier_job ? of_earlier_job : given, copy};
    if (!tree_walk(import.from, take_input, &import, error) ||
        !take_learned(step, given,
                      of_earlier_job ? CONSTRAINTS_LEARNED : CONSTRAINTS_LEARNED_IN_CORPUS,
                      error) ||
        (of_earlier_job &&
         !(take_earlier_harness(step, given, error) && take_findings(given, copy, error))))
        return false;
    step_log(step, import.files ? LEVEL_INFO : LEVEL_WARN, CATEGORY_JOB, "took %d inputs from %s",
             import.files, folder_path(import.from));
    if (import.too_large)
        step_log(step, LEVEL_WARN, CATEGORY_JOB, "%d inputs of over %d KiB are left out",
                 import.too_large, CORPUS_MAX_INPUT_BYTES >> 10);
    return true;
}

/* A job that has been deleted meanwhile costs this one only its head start. */
static bool take_earlier_jobs(const Step *step, GError **error)
{
    json_each (folder, step->spec.earlier) {
        g_autofree char *root = g_canonicalize_filename(step->config->output_dir, NULL);
        g_autofree char *path = g_canonicalize_filename(json_text(folder), root);
        g_autofree char *corpus = g_build_filename(path, "fuzz/corpus", NULL);
        g_autoptr(GError) cause = NULL;
        if (g_file_test(corpus, G_FILE_TEST_IS_DIR) && take_corpus(step, path, &cause))
            continue;
        if (!stop_check(step->stop, error))
            return false;
        step_log(step, LEVEL_WARN, CATEGORY_JOB, "the earlier job in %s gives no inputs: %s", path,
                 cause ? cause->message : "it is gone");
    }
    return true;
}

bool imports_take_given(const Step *step, GError **error)
{
    return (!*step->spec.harness_dir || take_harness_dir(step, error)) &&
           (!*step->spec.corpus_dir || take_corpus(step, step->spec.corpus_dir, error)) &&
           take_earlier_jobs(step, error);
}
