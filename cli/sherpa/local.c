#include "sherpa/local.h"

#include "base/clock.h"
#include "base/text.h"
#include "libfuzzer/flags.h"
#include "llm/model.h"
#include "sandbox/sandbox.h"
#include "sherpa/machine.h"
#include "sherpa/postgres.h"
#include "sherpa/stack.h"
#include "sherpa/watch.h"
#include "store/status.h"
#include "store/views.h"

#include <errno.h>
#include <stdio.h>

#define MAX_SLOTS 1024
/* Each build uses every core by itself. */
#define MAX_BUILDER_SLOTS 4

bool local_choose_slots(Config *config, const char *flag, GError **error)
{
    gint64 slots = config->parallel_fuzzers;
    if (flag && !g_ascii_string_to_signed(flag, 10, 1, MAX_SLOTS, &slots, NULL))
        return fail(error, FAULT_INVALID, "--jobs is \"%s\"; give a whole number from 1 to %d",
                    flag, MAX_SLOTS);
    if (slots == 0)
        slots = machine_slots(machine_read("/"),
                              flags_limits(NULL, 0, config->sandbox_memory_mb, 1).memory_mb);
    config->parallel_fuzzers = (int)MIN(slots, MAX_SLOTS);
    return true;
}

bool local_choose_sandbox(Config *config, const char *flag, GError **error)
{
    if (flag && text_index(STRINGS("auto", "docker", "bwrap"), flag) < 0)
        return fail(error, FAULT_INVALID, "--sandbox is \"%s\"; give docker or bwrap", flag);
    if (flag)
        config_replace(&config->sandbox, g_ascii_strdown(flag, -1));
    config_replace(&config->sandbox, g_strdup(sandbox_backend_name(config)));
    /* Docker's troubles are the job's to report: it may still have to build the image. */
    return g_str_equal(config->sandbox, "docker") || sandbox_probe(config, config->sandbox, error);
}

bool local_check_setup(Config *config, const char *sandbox, GError **error)
{
    if (!model_check_setup(config, error) || !local_choose_sandbox(config, sandbox, error))
        return false;
    ModelSettings model = model_settings_from(config);
    if (*model.url)
        g_printerr("Model     %s at %s will be sent parts of the source\n", model.name, model.url);
    return true;
}

bool local_submit(const LocalRun *run, Store *store, const NewTask *task, GError **error)
{
    for (guint i = 0; i < task->jobs->len; i++)
        ((NewJob *)task->jobs->pdata[i])->spent_sec = clock_monotonic() - run->began_at;
    g_auto(Session) session = {0};
    Db *db = store_begin(store, &session, error);
    return db && jobs_submit(db, task, error) && db_commit(db, error);
}

static bool start_services(const LocalRun *run, Stack *stack, GError **error)
{
    const Config *config = run->config;
    /* One more than the fuzzers need, so that triage never waits for a turn to end. */
    int wanted = config->parallel_fuzzers + 1;
    g_autofree char *slots = g_strdup_printf("%d", MIN(wanted, MAX_SLOTS));
    g_autofree char *builder_slots = g_strdup_printf("%d", MIN(wanted, MAX_BUILDER_SLOTS));
    g_autofree char *credentials = g_strjoin(" ", run->credentials, config->git_credentials, NULL);
    g_autoptr(Json) settings = json_object();
    json_set_text(settings, "SHERPA_OUTPUT_DIR", run->root);
    json_set_text(settings, "SHERPA_SANDBOX", config->sandbox);
    json_set_text(settings, "SHERPA_WORKER_SLOTS", slots);
    json_set_text(json_ensure_object(settings, "builder"), "SHERPA_WORKER_SLOTS", builder_slots);
    json_set_text(settings, "SHERPA_GIT_CREDENTIALS", credentials);
    json_set_text(settings, "SHERPA_ALLOW_LOCAL", "1");
    json_set_text(settings, "SHERPA_ALLOW_NAMED_HOSTS", "1");
    json_set_text(settings, "SHERPA_KAFKA_BROKERS", "");
    json_set_text(settings, "SHERPA_RETENTION_DAYS", "0");
    json_set_text(settings, "SHERPA_LISTEN", "off");
    /* With no API, nobody could approve. */
    json_set_text(settings, "SHERPA_APPROVAL_TIMEOUT_SEC", "0");
    return stack_start_services(stack, settings, error);
}

typedef struct {
    const LocalRun *run;
    Stack *stack;
    Json *log_errors; /* by job id, why its job.log lacks lines */
} Local;

static Json *read_progress(void *context, GError **error)
{
    const Local *local = context;
    if (!stack_tend(local->stack, error))
        return NULL;
    Json *jobs = views_progress(stack_store(local->stack), local->run->id, error);
    json_each (job, jobs) {
        g_autofree char *path = jobs_folder(local->run->config, json_get_text(job, "folder"));
        json_set_text(job, "folder", path);
    }
    return jobs;
}

/* The database stops with the command, so the user gets the log as a file. */
static bool keep_log(const char *folder, const Json *lines)
{
    g_autofree char *path = g_build_filename(folder, "job.log", NULL);
    FILE *file = fopen(path, "ae");
    if (!file)
        return false;
    bool written = true;
    json_each (line, lines) {
        g_autofree char *text = views_log_line(line);
        written &= fputs(text, file) != EOF;
    }
    return fclose(file) == 0 && written;
}

static Json *read_log(void *context, const Json *job, double after, GError **error)
{
    const Local *local = context;
    Json *lines = views_log(stack_store(local->stack), json_get_text(job, "job_id"),
                            (LogQuery){after, WATCH_LOG_PAGE}, error);
    if (json_first(lines) && !keep_log(json_get_text(job, "folder"), lines))
        json_set_text(local->log_errors, json_get_text(job, "job_id"), g_strerror(errno));
    return lines;
}

static bool cancel(void *context, const Json *jobs G_GNUC_UNUSED, GError **error)
{
    const Local *local = context;
    g_autoptr(Json) stopped = jobs_cancel(stack_store(local->stack), local->run->id, error);
    return stopped != NULL;
}

static Json *see_through(const LocalRun *run, Stack *stack, bool *interrupted, GError **error)
{
    g_autoptr(Json) log_errors = json_object();
    Local local = {run, stack, log_errors};
    Watch watch = {read_progress, read_log, cancel, &local};
    if (!views_last_log_id(stack_store(stack), run->id, &watch.after, error) ||
        !run->queue(run, stack_store(stack), error) || !start_services(run, stack, error))
        return NULL;
    postgres_drop_templates(stack_store(stack));
    Json *jobs = watch_jobs(&watch, interrupted, error);
    json_each (job, jobs) {
        const char *why = json_get_text(log_errors, json_get_text(job, "job_id"));
        g_autofree char *warning = g_strconcat("job.log is incomplete: ", why, NULL);
        if (*why)
            json_append(json_ensure_array(job, "warnings"), json_string(warning));
    }
    return jobs;
}

static void attach_summary(Json *job)
{
    g_autoptr(Folder) folder = folder_open(json_get_text(job, "folder"), NULL);
    json_set(job, "summary", folder ? folder_read_json(folder, "run_summary.json", NULL) : NULL);
}

ExitStatus local_run(const LocalRun *run, GError **error)
{
    config_replace(&run->config->output_dir, g_strdup(run->root));
    config_replace(&run->config->database_url, g_strdup("")); /* always a private one */
    g_autoptr(Stack) stack = stack_open(run->state, run->config, error);
    if (!stack)
        return fault_is(*error, FAULT_RESOURCE_EXHAUSTED) ? EXIT_JOB_FAILED : EXIT_USAGE;

    bool interrupted = false;
    g_autoptr(Json) jobs = see_through(run, stack, &interrupted, error);
    g_clear_pointer(&stack, stack_close);
    if (!jobs)
        return fault_is(*error, FAULT_INVALID) ? EXIT_USAGE : EXIT_JOB_FAILED;
    json_each (job, jobs) {
        attach_summary(job);
        g_autofree char *folder = result_path(json_get_text(job, "folder"), NULL, NULL);
        json_set_text(job, "resume_with", folder);
    }
    ExitStatus status = result_print(jobs, run->json, run->fail_on);
    return interrupted ? EXIT_INTERRUPTED : status;
}
