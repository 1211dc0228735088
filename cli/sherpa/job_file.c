#include "sherpa/job_file.h"

#include "base/text.h"
#include "sherpa/overwrite.h"
#include "workspace/attempts.h"

#define JOB_FILE ATTEMPTS_ROOT "/job.json"
#define JOB_FILE_VERSION 1

bool job_file_write(const char *root, const char *state, const NewJob *job, GError **error)
{
    g_autofree char *path = g_canonicalize_filename(job->folder, root);
    g_autoptr(Folder) folder = folder_create(path, error);
    if (!folder) {
        g_prefix_error(error, "choose another --out: ");
        return false;
    }
    g_autoptr(Json) file = json_object();
    json_set_number(file, "schema_version", JOB_FILE_VERSION);
    json_set_text(file, "job_id", job->id);
    json_set_text(file, "folder", job->folder);
    json_set_text(file, "state", state);
    /* With these a resume can store a job whose command was killed before its database ran. */
    json_set(file, "request", json_copy(job->request));
    json_set(file, "spec", json_copy(job->spec));
    const char *const *inputs =
        STRINGS(json_get_text(job->request, "code_url"), json_get_text(job->spec, "harness_dir"),
                json_get_text(job->spec, "corpus_dir"));
    return overwrite_check_job(folder, folder_has_file(folder, JOB_FILE), inputs, error) &&
           folder_write_json(folder, JOB_FILE, file, error);
}

void job_file_free(JobFile *file)
{
    g_free(file->root);
    g_free(file->state);
    new_job_free(file->job);
    g_free(file);
}

Json *job_file_load(const char *job_folder, GError **error)
{
    g_autoptr(Folder) folder = folder_open(job_folder, NULL);
    if (!folder || !folder_has_file(folder, JOB_FILE)) {
        fail(error, FAULT_INVALID,
             "%s is not the output folder of a job. Give the folder that `sherpa run` named.",
             job_folder);
        return NULL;
    }
    g_autoptr(Json) stored = folder_read_json(folder, JOB_FILE, error);
    if (stored && json_get_number(stored, "schema_version") != JOB_FILE_VERSION) {
        fail(error, FAULT_INVALID, "%s was made by a later Sherpa; upgrade this one", job_folder);
        return NULL;
    }
    return g_steal_pointer(&stored);
}

bool job_file_mark_cleaned(const Folder *folder, Json *stored, GError **error)
{
    json_set_bool(stored, "cleaned", true);
    return folder_write_json(folder, JOB_FILE, stored, error);
}

JobFile *job_file_read(const char *job_folder, GError **error)
{
    g_autoptr(Json) stored = job_file_load(job_folder, error);
    if (!stored)
        return NULL;
    if (json_get_bool(stored, "cleaned")) {
        fail(error, FAULT_INVALID,
             "`sherpa clean` has removed what a resume needs. To go on from this job's corpus, "
             "run: sherpa run %s --corpus %s",
             json_get_text(json_get(stored, "request"), "code_url"), job_folder);
        return NULL;
    }
    g_autoptr(JobFile) file = g_new0(JobFile, 1);
    NewJob *job = file->job = g_new0(NewJob, 1);
    job->id = g_strdup(json_get_text(stored, "job_id"));
    job->folder = g_strdup(json_get_text(stored, "folder"));
    job->request = json_copy(json_get(stored, "request"));
    job->spec = json_copy(json_get(stored, "spec"));

    bool stands_alone = g_str_equal(job->folder, ".");
    g_autofree char *absolute = g_canonicalize_filename(job_folder, NULL);
    g_autofree char *name = g_path_get_basename(absolute);
    file->root = stands_alone ? g_strdup(absolute) : g_path_get_dirname(absolute);
    file->state = g_build_filename(file->root, json_get_text(stored, "state"), NULL);
    if (!stands_alone &&
        (!g_str_equal(name, job->folder) || !g_file_test(file->state, G_FILE_TEST_IS_DIR))) {
        fail(error, FAULT_INVALID,
             "this job shares a database with others. To resume it, its folder must be called %s "
             "and lie beside %s.",
             job->folder, json_get_text(stored, "state"));
        return NULL;
    }
    return g_steal_pointer(&file);
}
