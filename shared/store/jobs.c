#include "store/jobs.h"

#include "base/clock.h"
#include "store/journal.h"
#include "store/locked_job.h"
#include "store/projects.h"
#include "workflow/checkpoint.h"
#include "workflow/renewal.h"
#include "workspace/attempts.h"

/* A transaction holds up its task's workers, and each job in it takes a place in the lock table. */
#define BATCH_SEC 1.0
#define BATCH_JOBS 250

void new_job_free(NewJob *job)
{
    g_free(job->id);
    g_free(job->folder);
    g_free(job->credentials);
    json_free(job->request);
    json_free(job->spec);
    g_free(job);
}

char *jobs_folder(const Config *config, const char *stored)
{
    g_autofree char *root = g_canonicalize_filename(config->output_dir, NULL);
    return g_canonicalize_filename(stored, root);
}

static bool begin_job(LockedJob *job, GError **error)
{
    g_auto(Decision) decision = {0};
    Situation situation = job_situation(job);
    router_begin(&situation, &decision);
    if (job->status == STATUS_RESUMING)
        json_set_text(job->row, "resume_from_step",
                      json_get_text(json_first(decision.next), "node"));
    return job_apply(job, NULL, &decision, error) && job_save(job, error);
}

static bool store_job(Db *db, const NewTask *task, int position, GError **error)
{
    const NewJob *new = task->jobs->pdata[position];
    g_autoptr(JobState) fresh = state_new();
    g_autoptr(Json) state = state_write(fresh);
    g_auto(LockedJob) job = {0};
    g_autoptr(Json) spec = json_copy(new->spec);
    return projects_enrol(db, new->request, spec, error) &&
           db_run(db, error,
                  "INSERT INTO jobs (id, task_id, position, folder, request, spec, state, "
                  "  spent_sec, project) VALUES (%s, %s, %d, %s, %p, %p, %p, %f, project_of(%p))",
                  new->id, task->id, position, new->folder, new->request, spec, state,
                  new->spent_sec, spec) &&
           (!new->credentials || db_run(db, error, "INSERT INTO credentials VALUES (%s, %s)",
                                        new->id, new->credentials)) &&
           job_lock(db, new->id, &job, error) && begin_job(&job, error);
}

bool jobs_submit(Db *db, const NewTask *task, GError **error)
{
    g_autoptr(Json) data = json_object();
    Json *ids = json_set(data, "job_ids", json_array());
    for (guint i = 0; i < task->jobs->len; i++)
        json_append(ids, json_string(((const NewJob *)task->jobs->pdata[i])->id));
    if (!db_run(db, error, "INSERT INTO tasks (id, key, request) VALUES (%s, %s, %p)", task->id,
                task->key, task->request) ||
        !journal_event(db, task->id, "task.accepted", data, error))
        return false;
    for (guint i = 0; i < task->jobs->len; i++) {
        if (!store_job(db, task, (int)i, error))
            return false;
    }
    return true;
}

static bool is_summing_up(const LockedJob *job)
{
    return g_str_equal(json_get_text(json_first(job->open), "node"), node_name(NODE_SUMMARY));
}

typedef bool JobAction(LockedJob *job, void *context, GError **error);

/*
 * Acts on the `job_id` of each row. Neighbours of one task share a transaction: one each would wait
 * for the disk, and for the task's workers, every time.
 */
static bool act_on_each(Store *store, const Json *rows, JobAction *action, void *context,
                        GError **error)
{
    for (const Json *row = json_first(rows); row;) {
        g_auto(Session) session = {0};
        Db *db = store_begin(store, &session, error);
        if (!db)
            return false;
        const char *task_id = json_get_text(row, "task_id");
        double deadline = clock_monotonic() + BATCH_SEC;
        int room = BATCH_JOBS;
        do {
            g_auto(LockedJob) job = {0};
            if (!job_lock(db, json_get_text(row, "job_id"), &job, error) ||
                !action(&job, context, error))
                return false;
            row = row->next;
        } while (row && g_str_equal(json_get_text(row, "task_id"), task_id) && --room > 0 &&
                 clock_monotonic() < deadline);
        if (!db_commit(db, error))
            return false;
    }
    return rows != NULL;
}

static bool cancel(LockedJob *job, void *accepted, GError **error)
{
    bool is_repeat = json_get_bool(job->row, "cancel_requested") && status_is_active(job->status);
    if (!is_repeat && (status_is_final(job->status) || is_summing_up(job)))
        return true;
    json_append(accepted, json_string(job->id));
    if (is_repeat)
        return true;

    json_set_bool(job->row, "cancel_requested", true);
    if (job->status == STATUS_RECOVERABLE)
        job->status = STATUS_RUNNING;
    g_auto(Decision) decision = {0};
    Situation situation = job_situation(job);
    router_cancel(&situation, &decision);
    return job_apply(job, NULL, &decision, error) && job_save(job, error) &&
           journal_log(job->db, job->id, "warn", "job", ROUTER_CANCELLED, error);
}

Json *jobs_cancel(Store *store, const char *id, GError **error)
{
    g_autoptr(Json) jobs = store_rows(store, error,
                                      "SELECT id AS job_id, task_id FROM jobs "
                                      "WHERE (id = %s OR task_id = %s) AND finished_at IS NULL "
                                      "ORDER BY position",
                                      id, id);
    g_autoptr(Json) accepted = json_array();
    return act_on_each(store, jobs, cancel, accepted, error) ? g_steal_pointer(&accepted) : NULL;
}

static bool suspend(LockedJob *job, void *why, GError **error)
{
    return !status_is_active(job->status) || (job_suspend(job, why, error) && job_save(job, error));
}

bool jobs_suspend_all(Store *store, const char *why, GError **error)
{
    g_autoptr(Json) jobs = store_rows(
        store, error,
        "SELECT id AS job_id, task_id FROM jobs WHERE finished_at IS NULL ORDER BY task_id");
    return act_on_each(store, jobs, suspend, (char *)why, error);
}

static bool renew(LockedJob *job, void *context G_GNUC_UNUSED, GError **error)
{
    Situation situation = job_situation(job);
    return !status_is_active(job->status) || !renewal_interrupts(&situation) ||
           (job_renew(job, error) && job_save(job, error));
}

bool jobs_renew_all(Store *store, GError **error)
{
    g_autoptr(Json) jobs =
        store_rows(store, error,
                   "SELECT id AS job_id, task_id FROM jobs WHERE finished_at IS NULL "
                   "  AND NOT (state #> '{latest,synthesize,facts}')::jsonb ? 'format' "
                   "ORDER BY task_id");
    return act_on_each(store, jobs, renew, NULL, error);
}

const char *resume_answer_name(ResumeAnswer answer)
{
    static const char *const names[] = {
        [RESUME_ACCEPTED] = "resuming",
        [RESUME_IN_PROGRESS] = "already_in_progress",
        [RESUME_COMPLETED] = "already_completed",
        [RESUME_NO_CONTEXT] = "missing_resume_context",
        [RESUME_NO_WORKSPACE] = "missing_resume_workspace",
    };
    return names[answer];
}

bool jobs_have_their_files(const JobState *state, const Folder *output)
{
    if (state->due[NODE_INIT])
        return true;
    for (Node node = 0; node < NODE_COUNT; node++) {
        const LatestStep *latest = &state->latest[node];
        /* No later step needs these, and they may have been written while the folder was away. */
        bool is_spent =
            node == NODE_SUMMARY || g_str_equal(latest->outcome, outcome_name(OUTCOME_ERROR));
        if (!is_spent && *latest->folder && (!output || !folder_has_folder(output, latest->folder)))
            return false;
    }
    return true;
}

static ResumeAnswer judge_resume(const LockedJob *job, const Folder *output, bool gives_time)
{
    if (status_is_active(job->status))
        return RESUME_IN_PROGRESS;
    if (status_class(job->status) == STATUS_SUCCESS && !gives_time)
        return RESUME_COMPLETED;
    bool has_state = job->state->due[NODE_INIT] || *job->state->last_step;
    if (!has_state || !*job_situation(job).spec.source)
        return RESUME_NO_CONTEXT;
    return jobs_have_their_files(job->state, output) ? RESUME_ACCEPTED : RESUME_NO_WORKSPACE;
}

static Json *dropped_attempts(const LockedJob *job, GError **error)
{
    g_autoptr(Json) steps = db_rows(job->db, error,
                                    "SELECT number, node, attempt FROM steps "
                                    "WHERE job_id = %s AND status = 'dropped' AND attempt > 0",
                                    job->id);
    Json *folders = steps ? json_array() : NULL;
    json_each (step, steps) {
        g_autofree char *path =
            attempt_path(json_get_int(step, "number"), json_get_text(step, "node"),
                         json_get_int(step, "attempt"));
        json_append(folders, json_string(path));
    }
    return folders;
}

static bool take_edits(LockedJob *job, const Folder *output, GError **error)
{
    g_autoptr(Json) dropped = dropped_attempts(job, error);
    g_autofree char *into = attempt_path(json_get_int(job->row, "last_step"), ATTEMPTS_EDITS,
                                         json_get_int(job->row, "resume_attempts"));
    g_auto(GStrv) edits =
        dropped ? attempt_capture_edits(output, job->state->sources, dropped, into, error) : NULL;
    if (!edits || !*edits)
        return edits != NULL;
    checkpoint_take_edits(job->state, into, edits);
    g_autofree char *names = g_strjoinv(", ", edits);
    g_autofree char *line = g_strconcat("taking your edits under fuzz/: ", names, NULL);
    return journal_log(job->db, job->id, "info", "job", line, error);
}

typedef struct {
    const Config *config;
    ResumeOptions options;
    ResumeAnswer *next_answer;
} Resumption;

static bool restart(LockedJob *job, const Folder *output, const Resumption *resumption,
                    GError **error)
{
    ResumeOptions options = resumption->options;
    job->status = STATUS_RESUMING;
    json_remove(job->row, "error");
    json_remove(job->row, "resume_error_code");
    json_remove(job->row, "cancel_requested");
    json_add_number(job->row, "resume_attempts", 1);
    json_set_number(job->row, "earlier_sec", json_get_number(job->row, "spent_sec"));
    json_add_number(job->row, "spent_sec", options.spent_sec);
    spec_change(json_get(job->row, "spec"), options.changes,
                resumption->config->unlimited_round_sec);
    if (spec_gives_time(options.changes))
        router_extend(job->state);
    return (!output || take_edits(job, output, error)) && begin_job(job, error);
}

static bool resume(LockedJob *job, void *context, GError **error)
{
    Resumption *resumption = context;
    g_autofree char *path = jobs_folder(resumption->config, json_get_text(job->row, "folder"));
    g_autoptr(Folder) output = folder_open(path, NULL);
    ResumeAnswer answer = *resumption->next_answer++ =
        judge_resume(job, output, spec_gives_time(resumption->options.changes));
    /* A job that has succeeded keeps its result, even if it cannot go on. */
    if (answer == RESUME_IN_PROGRESS ||
        (answer != RESUME_ACCEPTED && status_class(job->status) == STATUS_SUCCESS))
        return true;

    const char *reason = resume_answer_name(answer);
    json_set_text(job->row, "last_resume_reason", reason);
    if (answer == RESUME_ACCEPTED)
        return restart(job, output, resumption, error);

    job->status = STATUS_RESUME_FAILED;
    json_set_text(job->row, "resume_error_code", reason);
    json_set_text(job->row, "error",
                  answer == RESUME_NO_CONTEXT
                      ? "the job's checkpoint is missing. Submit the repository again."
                      : JOBS_FILES_ARE_GONE);
    return job_save(job, error);
}

bool jobs_resume_each(Store *store, const Json *jobs, ResumeOptions options, ResumeAnswer *answers,
                      GError **error)
{
    return act_on_each(store, jobs, resume, &(Resumption){store_config(store), options, answers},
                       error);
}

bool jobs_resume(Store *store, const char *id, ResumeOptions options, ResumeAnswer *answer,
                 GError **error)
{
    g_autoptr(Json) jobs = json_array();
    json_set_text(json_append(jobs, json_object()), "job_id", id);
    return jobs_resume_each(store, jobs, options, answer, error);
}
