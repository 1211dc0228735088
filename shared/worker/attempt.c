#include "worker/attempt.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/log.h"
#include "store/jobs.h"
#include "store/upkeep.h"
#include "workflow/budget.h"
#include "workspace/attempts.h"
#include "workspace/finds.h"
#include "workspace/publish.h"
#include "workspace/tree.h"

#include <math.h>

#define RETRY_SEC 0.25
/* How long a service that is stopping waits for the database before it leaves a lease to expire. */
#define PARTING_SEC 5.0
/* A sweep follows a step that took this long, and every so many of the others. */
#define SWEEP_SEC 1.0
#define SWEEP_STEPS 16

typedef struct {
    char *path;
    Folder *job;
    Folder *own;
    Folder *public;
    bool are_gone;
} Folders;

static void folders_clear(Folders *folders)
{
    g_free(folders->path);
    g_clear_pointer(&folders->public, folder_close);
    g_clear_pointer(&folders->own, folder_close);
    g_clear_pointer(&folders->job, folder_close);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Folders, folders_clear)

static void revoke_earlier_attempts(const Claim *claim, const Folder *job)
{
    for (int earlier = 1; earlier < claim->id.attempt; earlier++) {
        g_autofree char *path = attempt_path(claim->id.number, node_name(claim->node), earlier);
        attempt_revoke(job, path);
    }
}

/* Only a worker's start makes the folder above it, so if that is missing it has been moved. */
static Folder *create_job_folder(const Config *config, const char *path, GError **error)
{
    if (g_file_test(config->output_dir, G_FILE_TEST_IS_DIR))
        return folder_create(path, error);
    fail(error, FAULT_NOT_FOUND, "the folder %s is gone. Put it back or create it, and resume.",
         config->output_dir);
    return NULL;
}

static bool open_folders(const Attempt *attempt, Folders *folders, GError **error)
{
    const Claim *claim = attempt->claim;
    const Config *config = attempt->service->config;
    g_autofree char *job_path = jobs_folder(config, claim->folder);
    folders->path = attempt_path(claim->id.number, node_name(claim->node), claim->id.attempt);
    /* A new folder in the place of one that was moved would keep that from being put back. */
    bool is_new = claim->state->due[NODE_INIT];
    folders->job =
        is_new ? create_job_folder(config, job_path, error) : folder_open(job_path, NULL);
    folders->are_gone =
        !is_new && (!folders->job || !jobs_have_their_files(claim->state, folders->job));
    if (folders->are_gone)
        return fail(error, FAULT_NOT_FOUND, JOBS_FILES_ARE_GONE);
    if (!folders->job)
        return false;
    revoke_earlier_attempts(claim, folders->job);
    return (folders->own = folder_make(folders->job, folders->path, error)) &&
           (folders->public = folder_make(folders->own, "public", error));
}

static void note(const Attempt *attempt, const char *level, const char *what, const char *detail)
{
    const Claim *claim = attempt->claim;
    g_autoptr(Json) fields = json_object();
    json_set_text(fields, "job_id", claim->id.job_id);
    json_set_number(fields, "step", claim->id.number);
    json_set_text(fields, "node", node_name(claim->node));
    json_set_number(fields, "attempt", claim->id.attempt);
    if (detail)
        json_set_text(fields, "detail", detail);
    log_record(level, fields, "%s", what);
}

static void sink_log(void *context, LogLevel level, LogCategory category, const char *line)
{
    const Attempt *attempt = context;
    if (!steps_log(attempt->service->store, attempt->claim->id, log_level_name(level),
                   log_category_name(category), line, NULL))
        note(attempt, log_level_name(level), "a line did not reach the job's log", line);
}

static void sink_progress(void *context, const Json *progress)
{
    const Attempt *attempt = context;
    /* The next report replaces one that is lost. */
    bool reported G_GNUC_UNUSED =
        steps_report_progress(attempt->service->store, attempt->claim->id, progress, NULL);
}

static bool run_node(Attempt *attempt, const Folders *folders, Outcome *outcome, GError **error)
{
    Claim *claim = attempt->claim;
    Situation job = {spec_view(claim->spec), claim->state,
                     .spent_sec = claim->spent_sec - claim->earlier_sec,
                     .observe_sec = attempt->service->config->observe_sec};
    double allowed_sec = budget_admit(&job, claim->node, claim->input);
    attempt->stop.deadline = isinf(allowed_sec) ? 0 : clock_monotonic() + allowed_sec;

    g_autofree char *name =
        g_strdup_printf("%s-%d-%d", claim->id.job_id, claim->id.number, claim->id.attempt);
    Step step = {
        .name = name,
        .job_id = claim->id.job_id,
        .number = claim->id.number,
        .attempt = claim->id.attempt,
        .node = claim->node,
        .spec = job.spec,
        .credentials = claim->credentials,
        .input = claim->input,
        .state = claim->state,
        .memory = claim->memory,
        .spent_sec = claim->spent_sec,
        .config = attempt->service->config,
        .stop = &attempt->stop,
        .job = folders->job,
        .own = folders->own,
        .own_path = folders->path,
        .public = folders->public,
        .sink = {sink_log, sink_progress, attempt},
    };
    spec_complete(&step.spec, step_preferences(&step));
    bool lists_corpus = step.node == NODE_TRIAL || step.node == NODE_TRIAGE ||
                        step.node == NODE_CHECK || step.node == NODE_MEASURE ||
                        node_side(step.node, step.input) == SIDE_DETECTORS;
    SCOPED_FD int hold G_GNUC_UNUSED = lists_corpus ? finds_hold(folders->job) : -1;
    return attempt->node(&step, outcome, error);
}

static void set_failure(Outcome *outcome, const GError *error)
{
    g_autofree char *explanation = fault_explain(error);
    outcome->fault = fault_of(error);
    outcome_set(outcome, outcome->fault == FAULT_CANCELLED ? OUTCOME_CANCELLED : OUTCOME_ERROR,
                "%s%s", explanation,
                outcome->fault == FAULT_OUT_OF_TIME ? ". Give the job more time." : "");
}

/*
 * A step that fails without its folder has learnt nothing about the library, so it counts as one
 * that was cancelled. Triage errs, or the job would ask for it again before its summary.
 */
static void excuse_if_moved(const Claim *claim, const Folders *folders, Outcome *outcome)
{
    bool is_away = folders->are_gone || (folders->job && !folder_is_in_place(folders->job));
    if (is_away && outcome->kind != OUTCOME_OK)
        outcome_set(outcome, claim->node == NODE_TRIAGE ? OUTCOME_ERROR : OUTCOME_CANCELLED,
                    JOBS_FILES_ARE_GONE);
}

/* What the user has edited stays as the user left it. */
static bool stage(const Claim *claim, const Folders *folders, GError **error)
{
    g_auto(GStrv) names = attempt_sources(folders->public, "fuzz");
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename("fuzz", *name, NULL);
        if (state_keeps(claim->state, *name) && !tree_remove(folders->public, path, error))
            return false;
    }
    return publish_stage(folders->own, error);
}

typedef struct {
    const Folders *folders;
    GPtrArray *set_aside;
    bool failed;
} Publication;

static bool publish(void *context, GError **error)
{
    Publication *publication = context;
    publication->failed = !publish_staged(publication->folders->own, publication->folders->job,
                                          publication->set_aside, error);
    return !publication->failed;
}

/* Waits out a database that does not answer. The attempt's fence makes trying again safe. */
static bool should_retry(const Attempt *attempt, GError **error, double *parting_deadline)
{
    if (!fault_is(*error, FAULT_UNAVAILABLE))
        return false;
    if (stop_requested(&attempt->service->stop))
        *parting_deadline = fmin(*parting_deadline, clock_monotonic() + PARTING_SEC);
    if (clock_monotonic() > *parting_deadline)
        return false;
    g_clear_error(error);
    clock_sleep(RETRY_SEC);
    return true;
}

static bool record(const Attempt *attempt, const Folders *folders, Outcome *outcome, double seconds,
                   GError **error)
{
    const Claim *claim = attempt->claim;
    g_autoptr(GError) cause = NULL;
    /* The job goes on with the harnesses that it has, which half a new set would spoil. */
    bool is_void =
        outcome->kind == OUTCOME_ERROR && node_side(claim->node, claim->input) == SIDE_RECORDING;
    bool has_files = folders->public && outcome->kind != OUTCOME_CANCELLED && !is_void;
    if (has_files && !stage(claim, folders, &cause)) {
        set_failure(outcome, cause);
        g_clear_error(&cause);
        has_files = false;
    }
    g_auto(GStrv) sources = has_files ? attempt_sources(folders->public, "fuzz") : NULL;
    g_autoptr(GPtrArray) set_aside = g_ptr_array_new_with_free_func(g_free);
    FinishedStep result = {
        claim->node,        .outcome = outcome, .folder = folders->own ? folders->path : "",
        .sources = sources, .seconds = seconds, .set_aside = set_aside};

    Publication publication = {folders, set_aside};
    double parting_deadline = INFINITY;
    while (!steps_finish(attempt->service->store, claim->id, result, has_files ? publish : NULL,
                         &publication, &cause)) {
        if (has_files && publication.failed) {
            set_failure(outcome, cause);
            g_clear_error(&cause);
            has_files = false;
        } else if (!should_retry(attempt, &cause, &parting_deadline)) {
            return fail_with(error, &cause);
        }
    }
    return true;
}

static bool hand_back(const Attempt *attempt, GError **error)
{
    double parting_deadline = INFINITY;
    while (!steps_hand_back(attempt->service->store, attempt->claim->id, error)) {
        if (!should_retry(attempt, error, &parting_deadline))
            return false;
    }
    return true;
}

static void count(const Attempt *attempt, const Outcome *outcome, double seconds)
{
    g_autofree char *node = g_strdup_printf("node=\"%s\"", node_name(attempt->claim->node));
    g_autofree char *ending =
        g_strdup_printf("%s,outcome=\"%s\"", node, outcome_name(outcome->kind));
    metrics_add(attempt->service->metrics, METRIC_STEPS_FINISHED, ending, 1);
    metrics_observe(attempt->service->metrics, METRIC_STEP_SECONDS, node, seconds);
}

/* Only once this attempt is recorded is it sure that none before it ever will be. */
static bool remove_earlier_attempts(const Claim *claim, const Folders *folders, GError **error)
{
    for (int earlier = 1; folders->job && earlier < claim->id.attempt; earlier++) {
        g_autofree char *path = attempt_path(claim->id.number, node_name(claim->node), earlier);
        if (!tree_remove(folders->job, path, error))
            return false;
    }
    return true;
}

static void sweep(const Attempt *attempt, const Folders *folders)
{
    AttemptId id = attempt->claim->id;
    g_autoptr(GError) error = NULL;
    if (folders->own && !attempt->service->config->keep_steps &&
        !upkeep_sweep(attempt->service->store, id.job_id, id.number, folders->job, &error))
        note(attempt, "warn", "files of earlier steps left behind", error->message);
}

static bool keep_job_small(const Attempt *attempt, const Folders *folders, double seconds,
                           GError **error)
{
    AttemptId id = attempt->claim->id;
    if (attempt->claim->node != NODE_SUMMARY &&
        (seconds >= SWEEP_SEC || id.number % SWEEP_STEPS == 0))
        sweep(attempt, folders);
    return id.number % UPKEEP_STEPS != 0 ||
           upkeep_thin(attempt->service->store, id.job_id, id.number, error);
}

static void tidy(const Attempt *attempt, const Folders *folders)
{
    g_autoptr(GError) error = NULL;
    if (folders->own && !attempt_tidy(folders->own, &error))
        note(attempt, "warn", "working files left behind", error->message);
}

/* Whether the step failed for a reason that another attempt, here or elsewhere, will not meet. */
static bool was_interrupted(const Attempt *attempt, const GError *failure)
{
    const Config *config = attempt->service->config;
    /* The daemon may be back by now, which the check would take for a sign that it never left. */
    return stop_requested(&attempt->stop) ||
           (config->docker_wait && fault_is(failure, FAULT_DOCKER_AWAY)) ||
           (attempt->check && !attempt->check(config, NULL));
}

void attempt_run(Attempt *attempt)
{
    g_auto(Folders) folders = {0};
    g_auto(Outcome) outcome = {OUTCOME_OK, json_object()};
    g_autoptr(GError) failure = NULL;
    double began = clock_monotonic();
    note(attempt, "info", "step started", NULL);
    if (!open_folders(attempt, &folders, &failure) ||
        !run_node(attempt, &folders, &outcome, &failure))
        set_failure(&outcome, failure);
    excuse_if_moved(attempt->claim, &folders, &outcome);
    double seconds = clock_monotonic() - began;
    note(attempt, "info", "step ended", outcome_name(outcome.kind));

    /* If the disk is full, the database may need this room to record that. */
    if (outcome.kind != OUTCOME_OK)
        tidy(attempt, &folders);
    /* Before it is recorded, so that the folder of a job that has ended changes no more. */
    if (attempt->claim->node == NODE_SUMMARY)
        sweep(attempt, &folders);

    g_autoptr(GError) error = NULL;
    if (failure && was_interrupted(attempt, failure) && !attempt->halted) {
        if (hand_back(attempt, &error))
            note(attempt, "info", "step handed back", NULL);
    } else if (record(attempt, &folders, &outcome, seconds, &error)) {
        count(attempt, &outcome, seconds);
        if (!remove_earlier_attempts(attempt->claim, &folders, &error) ||
            !keep_job_small(attempt, &folders, seconds, &error))
            g_prefix_error(&error, "the step is recorded, but ");
    }
    if (error)
        note(attempt, "warn", "step not closed cleanly", error->message);
    tidy(attempt, &folders);
}
