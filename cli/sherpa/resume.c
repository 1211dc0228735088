/* sherpa resume */
#include "base/clock.h"
#include "base/text.h"
#include "sherpa/job_file.h"
#include "sherpa/local.h"
#include "sherpa/remote.h"
#include "sherpa/signals.h"
#include "workspace/tracked.h"

typedef struct {
    NewJob *job;
    const Json *changes;
} Resumption;

static bool submit_at_last(const LocalRun *run, Store *store, GError **error)
{
    const Resumption *resumption = run->context;
    json_update(resumption->job->spec, resumption->changes);
    g_autofree char *task_id = text_random_id();
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    g_ptr_array_add(jobs, resumption->job);
    g_autoptr(Json) request = json_object();
    json_append(json_set(request, "jobs", json_array()), json_copy(resumption->job->request));
    return local_submit(run, store, &(NewTask){task_id, NULL, request, jobs}, error);
}

static bool queue_again(const LocalRun *run, Store *store, GError **error)
{
    const Resumption *resumption = run->context;
    if (!jobs_suspend_all(store, "the command that ran this job was killed", error))
        return false;
    ResumeOptions options = {resumption->changes, clock_monotonic() - run->began_at};
    ResumeAnswer answer = RESUME_ACCEPTED;
    g_autoptr(GError) cause = NULL;
    if (!jobs_resume(store, run->id, options, &answer, &cause))
        return fault_is(cause, FAULT_NOT_FOUND) ? submit_at_last(run, store, error)
                                                : fail_with(error, &cause);
    /* The job's status tells every other answer. */
    if (answer == RESUME_COMPLETED)
        g_printerr("This job has finished, so this is its earlier result. To fuzz for longer, "
                   "start a new job; to try edits under fuzz/, run fuzz/build.py.\n");
    return true;
}

/* Without a record, the services would withhold the whole source from the model. */
static bool ensure_sharing(const char *path, const JobFile *file, GError **error)
{
    g_autoptr(Folder) job = folder_open(path, error);
    if (!job || folder_has_file(job, SHARING_RECORD))
        return job != NULL;
    g_autoptr(Json) summary = folder_read_json(job, "run_summary.json", NULL);
    g_autoptr(Sharing) sharing = tracked_review(job, json_get_text(file->job->spec, "source"),
                                                json_get_text(summary, "commit"), error);
    return sharing && (sharing->basis != SHARING_LATE || sharing_save(sharing, job, error));
}

static ExitStatus resume_on_server(RemoteRun run, const Config *config, GError **error)
{
    g_autoptr(Client) client = run.client = client_new(config, run.server, error);
    g_autoptr(Json) before = client ? remote_progress(client, run.id, error) : NULL;
    g_autoptr(Json) reply = before ? remote_control(client, run.id, "resume", error) : NULL;
    json_each (job, before)
        run.after = MAX(run.after, json_get_number(job, "last_line"));
    return reply ? remote_follow(&run, error) : EXIT_USAGE;
}

ExitStatus command_resume(int argc, char **argv, Config *config, GError **error)
{
    static const Syntax syntax = {
        "DIR|ID",
        "Goes on with the job in an output folder, or with a task or job on a server.\n"
        "It gets a fresh budget and keeps its corpus.\n"
        "No finished step is repeated, unless you have edited what it read under fuzz/.",
        1, 1};
    double began_at = clock_monotonic();
    g_autofree char *time = NULL;
    g_autofree char *sandbox = NULL;
    g_autofree char *server = NULL;
    g_autofree char *verdict = NULL;
    gboolean json = false;
    const GOptionEntry options[] = {
        {"time", 0, 0, G_OPTION_ARG_FILENAME, &time, "Set the new budget (as before)", "T"},
        {"fail-on", 0, 0, G_OPTION_ARG_FILENAME, &verdict, RESULT_FAIL_ON_HELP, "bug|possible"},
        {"sandbox", 0, 0, G_OPTION_ARG_FILENAME, &sandbox, "Use docker or bwrap", "NAME"},
        {"server", 0, 0, G_OPTION_ARG_FILENAME, &server, "The API (SHERPA_SERVER)", "URL"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json,
         "Print run_summary.json, and nothing else, on stdout"},
        {0},
    };
    g_auto(GStrv) operands = command_parse(&syntax, options, argc, argv, error);
    g_autoptr(Json) changes = json_object();
    FailOn fail_on = FAIL_ON_BUG;
    if (!operands || !command_read_time("--time", time, changes, "total_sec", error) ||
        !result_read_fail_on(verdict, &fail_on, error))
        return EXIT_USAGE;
    signals_hold();
    g_autofree char *id = client_read_id(operands[0], server ? error : NULL);
    if (server || (id && !g_file_test(operands[0], G_FILE_TEST_IS_DIR))) {
        if (id &&
            (!(time || sandbox) ||
             fail(error, FAULT_INVALID, "--time and --sandbox do not apply to a job on a server")))
            return resume_on_server(
                (RemoteRun){.server = server, .id = id, .json = json, .fail_on = fail_on}, config,
                error);
        return EXIT_USAGE;
    }

    g_autoptr(JobFile) file = job_file_read(operands[0], error);
    if (!file || !local_check_setup(config, sandbox, error) ||
        !ensure_sharing(operands[0], file, error))
        return EXIT_USAGE;

    config->parallel_fuzzers = json_get_int(file->job->spec, "parallel");
    Resumption resumption = {file->job, changes};
    LocalRun run = {config,   file->root, file->state, file->job->id, "",
                    began_at, json,       fail_on,     queue_again,   &resumption};
    return local_run(&run, error);
}
