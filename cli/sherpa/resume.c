/* sherpa resume */
#include "base/clock.h"
#include "base/text.h"
#include "request/request.h"
#include "sherpa/job_file.h"
#include "sherpa/local.h"
#include "sherpa/remote.h"
#include "sherpa/signals.h"
#include "store/status.h"
#include "store/views.h"
#include "workflow/spec.h"
#include "workspace/tracked.h"

typedef struct {
    NewJob *job;
    const Json *changes;
} Resumption;

static bool submit_at_last(const LocalRun *run, Store *store, GError **error)
{
    const Resumption *resumption = run->context;
    spec_change(resumption->job->spec, resumption->changes, run->config->unlimited_round_sec);
    g_autofree char *task_id = text_random_id();
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    g_ptr_array_add(jobs, resumption->job);
    g_autoptr(Json) request = json_object();
    json_append(json_set(request, "jobs", json_array()), json_copy(resumption->job->request));
    return local_submit(run, store, &(NewTask){task_id, NULL, request, jobs}, error);
}

/* A job that has succeeded keeps its status, which therefore cannot tell of this. */
static bool check_extended(const Json *jobs, const char *reason, GError **error)
{
    bool has_succeeded =
        status_class(status_named(json_get_text(json_first(jobs), "status"))) == STATUS_SUCCESS;
    return !has_succeeded ||
           !(g_str_has_prefix(reason, "missing_") ||
             g_str_equal(reason, "no_resumable_children")) ||
           fail(
               error, FAULT_INVALID,
               "this job cannot have more time, since its working files are gone. Start a new one, "
               "with its output folder as --corpus.");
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
    if (answer == RESUME_COMPLETED)
        g_printerr("This job has finished, so this is its earlier result. To fuzz for longer, "
                   "or with your edits under fuzz/, give --time or --fuzz-time.\n");
    g_autoptr(Json) jobs = views_progress(store, run->id, error);
    return jobs && check_extended(jobs, resume_answer_name(answer), error);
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

static ExitStatus resume_on_server(RemoteRun run, const Json *body, const Config *config,
                                   GError **error)
{
    g_autoptr(Client) client = run.client = client_new(config, run.server, error);
    g_autoptr(Json) before = client ? remote_progress(client, run.id, error) : NULL;
    g_autoptr(Json) reply = before ? remote_control(client, run.id, "resume", body, error) : NULL;
    json_each (job, before)
        run.after = MAX(run.after, json_get_number(job, "last_line"));
    return reply && check_extended(before, json_get_text(reply, "reason"), error)
               ? remote_follow(&run, error)
               : EXIT_USAGE;
}

ExitStatus command_resume(int argc, char **argv, Config *config, GError **error)
{
    static const Syntax syntax = {
        "DIR|ID",
        "Goes on with the job in an output folder, or with a task or job on a server.\n"
        "It gets a fresh budget and keeps its corpus, constraints and findings.\n"
        "With --time or --fuzz-time, a job that has finished fuzzes on too.\n"
        "No finished step is repeated, unless you have edited what it read under fuzz/.",
        1, 1};
    double began_at = clock_monotonic();
    g_autofree char *time = NULL;
    g_autofree char *fuzz_time = NULL;
    g_autofree char *jobs = NULL;
    g_autofree char *sandbox = NULL;
    g_autofree char *server = NULL;
    g_autofree char *verdict = NULL;
    gboolean json = false;
    const GOptionEntry options[] = {
        {"time", 0, 0, G_OPTION_ARG_FILENAME, &time, "Give it this much more time (as before)",
         "T"},
        {"fuzz-time", 0, 0, G_OPTION_ARG_FILENAME, &fuzz_time,
         "Give its fuzzers this much more CPU time (as before)", "T"},
        {"jobs", 0, 0, G_OPTION_ARG_FILENAME, &jobs, "Fuzz on this many cores (as for the run)",
         "N"},
        {"fail-on", 0, 0, G_OPTION_ARG_FILENAME, &verdict, RESULT_FAIL_ON_HELP, "bug|possible"},
        {"sandbox", 0, 0, G_OPTION_ARG_FILENAME, &sandbox, "Use docker or bwrap", "NAME"},
        {"server", 0, 0, G_OPTION_ARG_FILENAME, &server, "The API (SHERPA_SERVER)", "URL"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json,
         "Print run_summary.json, and nothing else, on stdout"},
        {0},
    };
    g_auto(GStrv) operands = command_parse(&syntax, options, argc, argv, error);
    g_autoptr(Json) body = json_object();
    FailOn fail_on = FAIL_ON_BUG;
    if (!operands || !command_read_time("--time", time, body, "time_budget", error) ||
        !command_read_time("--fuzz-time", fuzz_time, body, "fuzz_time", error) ||
        !result_read_fail_on(verdict, &fail_on, error))
        return EXIT_USAGE;
    signals_hold();
    g_autofree char *id = client_read_id(operands[0], server ? error : NULL);
    if (server || (id && !g_file_test(operands[0], G_FILE_TEST_IS_DIR))) {
        if (id &&
            (!(jobs || sandbox) ||
             fail(error, FAULT_INVALID, "--jobs and --sandbox do not apply to a job on a server")))
            return resume_on_server(
                (RemoteRun){.server = server, .id = id, .json = json, .fail_on = fail_on}, body,
                config, error);
        return EXIT_USAGE;
    }

    g_autoptr(Json) changes = request_read_resume(body, error);
    g_autoptr(JobFile) file = changes ? job_file_read(operands[0], error) : NULL;
    if (!file || !local_check_setup(config, sandbox, error) ||
        !ensure_sharing(operands[0], file, error))
        return EXIT_USAGE;

    if (!json_get_bool(file->job->spec, LOCAL_FITS_MACHINE))
        config->parallel_fuzzers = json_get_int(file->job->spec, "parallel");
    if (!local_choose_slots(config, jobs, error))
        return EXIT_USAGE;
    json_set_number(changes, "parallel", config->parallel_fuzzers);
    Resumption resumption = {file->job, changes};
    LocalRun run = {config,   file->root, file->state, file->job->id, "",
                    began_at, json,       fail_on,     queue_again,   &resumption};
    return local_run(&run, error);
}
