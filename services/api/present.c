#include "api/present.h"

#include "base/text.h"
#include "store/jobs.h"
#include "workflow/conclusion.h"

Json *present_counts(const Json *statuses)
{
    Json *counts = json_object();
    for (const char *const *name = STRINGS("total", "queued", "running", "success", "error"); *name;
         name++)
        json_set_number(counts, *name, 0);
    json_each (status, statuses) {
        double count = json_get_number(statuses, json_key(status));
        json_add_number(counts, "total", count);
        json_add_number(counts, status_name(status_class(status_named(json_key(status)))), count);
    }
    return counts;
}

JobStatus present_task_status(const Json *counts)
{
    if (json_get_int(counts, "queued") + json_get_int(counts, "running") > 0)
        return STATUS_RUNNING;
    return json_get_int(counts, "error") > 0 ? STATUS_ERROR : STATUS_SUCCESS;
}

static void copy_members(Json *to, const Json *from, const char *const *keys)
{
    for (; *keys; keys++)
        json_set(to, *keys, json_copy(json_get(from, *keys)));
}

static void add_times(Json *job, const Json *row)
{
    for (const char *const *key = STRINGS("created_at", "updated_at", "started_at", "finished_at");
         *key; key++) {
        g_autofree char *twin = g_strconcat(*key, "_iso", NULL);
        g_autofree char *iso =
            json_get(row, *key) ? text_from_unix_time(json_get_number(row, *key)) : NULL;
        json_set(job, *key, json_copy(json_get(row, *key)));
        json_set_text(job, twin, iso);
    }
}

static Json *child_result(const Json *row, const JobState *state)
{
    const JobFailure *failure = &state->failure;
    const char *summed_up = json_get_text(state_facts(state, NODE_SUMMARY), "message");
    Json *result = json_object();
    json_set_text(result, "message",
                  json_get(row, "error") ? json_get_text(row, "error") : summed_up);
    json_set_text(result, "build_error_kind", failure->build_error_kind);
    json_set_text(result, "build_error_code", failure->build_error_code);
    json_set_text(result, "run_error_kind", failure->run_error_kind);
    json_set_text(result, "run_terminal_reason",
                  *failure->run_error_kind ? failure->run_error_kind : state->fuzzing_over);
    json_set_text(result, "fix_build_terminal_reason", state->repairs.terminal_reason);
    json_set_number(result, "fix_build_noop_streak", state->repairs.noop_streak);
    json_set(result, "fix_build_rule_hits", json_copy(state->repairs.rule_hits));
    g_auto(Conclusion) conclusion = conclusion_of(state, NULL);
    json_set_bool(result, "crash_found", conclusion.bugs > 0);
    return result;
}

static void add_workflow(Json *job, const Json *row, const JobState *state, const Config *config)
{
    g_autofree char *root = jobs_folder(config, json_get_text(row, "folder"));
    json_set_text(job, "workflow_active_step", json_get_text(row, "active_step"));
    json_set_text(job, "workflow_last_step", json_get_text(row, "latest_step"));
    json_set_text(job, "workflow_last_completed_step", state->last_step);
    json_set_text(job, "workflow_repo_root", root);
    json_set_text(job, "resume_repo_root", json_get_int(row, "resume_attempts") > 0 ? root : "");
    copy_members(job, row, STRINGS("resume_from_step", "last_resume_reason"));

    Json *details = json_set(job, "run_details", json_array());
    for (const FuzzerRecord *fuzzer = state->fuzzers; fuzzer; fuzzer = fuzzer->next) {
        if (fuzzer->detail)
            json_append(details, json_copy(fuzzer->detail));
    }
    json_set(job, "run_batch_plan", json_copy(state->rounds));
}

Json *present_child(const Json *row, const Config *config)
{
    const char *id = json_get_text(row, "id");
    JobStatus status = status_named(json_get_text(row, "status"));
    g_autoptr(JobState) state = state_read(json_get(row, "state"));
    g_autofree char *log_name = g_strconcat(id, ".log", NULL);
    g_autofree char *log_file =
        *config->job_log_dir ? g_build_filename(config->job_log_dir, log_name, NULL) : NULL;

    Json *job = json_object();
    json_set_text(job, "job_id", id);
    json_set_text(job, "kind", "fuzz");
    json_set_text(job, "parent_id", json_get_text(row, "task_id"));
    json_set_text(job, "project_id", json_get_text(row, "project"));
    json_set_text(job, "repo", json_get_text(json_get(row, "request"), "code_url"));
    copy_members(job, row,
                 STRINGS("status", "error", "request", "resume_attempts", "resume_error_code",
                         "cancel_requested"));
    add_times(job, row);
    json_set(job, "result", status_is_final(status) ? child_result(row, state) : NULL);
    json_set_bool(job, "recoverable", status == STATUS_RECOVERABLE);
    add_workflow(job, row, state, config);
    json_set_text(job, "log", json_get_text(row, "log"));
    json_set_text(job, "log_file", log_file);
    return job;
}

/* Of the jobs that have been measured; NULL if none has. */
static Json *branches_of(const Json *overview)
{
    Json *sum = NULL;
    json_each (count, json_get(overview, "branches")) {
        if (!json_is_object(count))
            continue;
        sum = sum ? sum : json_object();
        json_add_number(sum, "covered", json_get_number(count, "covered"));
        json_add_number(sum, "total", json_get_number(count, "total"));
    }
    return sum;
}

Json *present_list_item(const Json *overview)
{
    Json *counts = present_counts(json_get(overview, "statuses"));
    JobStatus status = present_task_status(counts);
    int total = json_get_int(counts, "total");
    const Json *active = json_get(overview, "active_child");
    g_autofree char *result =
        g_strdup_printf("%d of %d jobs succeeded", json_get_int(counts, "success"), total);

    Json *item = json_object();
    json_set_text(item, "job_id", json_get_text(overview, "id"));
    json_set_text(item, "status", status_name(status));
    json_set_text(item, "repo", json_get_text(overview, "first_repo"));
    add_times(item, overview);
    json_set_text(item, "error",
                  status == STATUS_ERROR ? json_get_text(overview, "first_error") : NULL);
    json_set_text(item, "result", status == STATUS_RUNNING ? NULL : result);
    json_set(item, "children_status", counts);
    json_set_number(item, "child_count", total);
    json_set_number(item, "bug_count", json_get_number(overview, "bugs"));
    json_set_number(item, "possible_count", json_get_number(overview, "possible"));
    json_set(item, "branches", branches_of(overview));
    json_set(item, "active_child_id", json_copy(json_get(active, "id")));
    json_set(item, "active_child_status", json_copy(json_get(active, "status")));
    return item;
}

Json *present_task(const Json *overview, Json *children)
{
    g_autoptr(GString) log = g_string_new(NULL);
    json_each (child, children)
        g_string_append_printf(log, "job %s (%s) is %s\n", json_get_text(child, "job_id"),
                               json_get_text(child, "repo"), json_get_text(child, "status"));

    Json *task = present_list_item(overview);
    json_set_text(task, "kind", "task");
    copy_members(task, overview,
                 STRINGS("request", "resume_attempts", "resume_error_code", "cancel_requested"));
    json_set_bool(task, "recoverable",
                  json_get(json_get(overview, "statuses"), status_name(STATUS_RECOVERABLE)) !=
                      NULL);
    json_set_text(task, "log", log->str);
    json_set_text(task, "log_file", NULL);
    json_set(task, "children", children);
    return task;
}
