#include "store/views.h"

#include "store/status.h"
#include "workflow/conclusion.h"
#include "workflow/findings.h"

static void replace_state_by_conclusion(Json *job)
{
    g_autoptr(JobState) state = state_read(json_get(job, "state"));
    g_auto(Conclusion) conclusion = conclusion_of(state, json_get(job, "steps"));
    conclusion_describe(&conclusion, job);
    json_remove(job, "state");
    /* A fuzzer that has yet to run is not left out. */
    if (status_is_active(status_named(json_get_text(job, "status")))) {
        json_set(job, "never_ran", json_array());
        json_set(job, "warnings", json_array());
    }
}

Json *views_progress(Store *store, const char *id, GError **error)
{
    Json *jobs = store_rows(
        store, error,
        "SELECT id AS job_id, task_id, status, spec ->> 'source' AS repo, folder, error, state, "
        "  spec -> 'total_sec' AS total_sec, "
        "  (SELECT coalesce(max(id), 0) FROM logs WHERE job_id = j.id) AS last_line, "
        "  spent_sec - earlier_sec + uncharged_sec(id, charged_until, unix_now()) "
        "    AS spent_sec, "
        "  coalesce(state -> 'findings', '[]') AS findings, "
        "  coalesce(state #>> '{latest,summary,outcome}' = 'error', false) AS summary_failed, "
        "  state #> '{latest,measure,facts,coverage}' AS coverage, "
        "  (SELECT coalesce(json_agg(s), '[]') FROM ("
        "     SELECT number, node, status, input, progress FROM steps "
        "     WHERE job_id = j.id AND status IN ('pending', 'ready', 'running') "
        "     ORDER BY number) s) AS steps "
        "FROM jobs j WHERE id = %s OR task_id = %s ORDER BY position",
        id, id);
    json_each (job, jobs) {
        replace_state_by_conclusion(job);
        json_each (finding, json_get(job, "findings"))
            finding_complete(finding);
    }
    return jobs;
}

Json *views_log(Store *store, const char *id, LogQuery query, GError **error)
{
    return store_rows(store, error,
                      "SELECT l.* FROM jobs j, LATERAL ("
                      "  SELECT id, job_id, at, level, category, line FROM logs "
                      "  WHERE job_id = j.id AND id > %f::float8::bigint "
                      "    AND level = coalesce(%s, level) AND category = coalesce(%s, category) "
                      "  ORDER BY id LIMIT %d) l "
                      "WHERE j.id = %s OR j.task_id = %s ORDER BY l.id LIMIT %d",
                      query.after, query.level, query.category, query.limit, id, id, query.limit);
}

Json *views_growing_logs(Store *store, double since, GError **error)
{
    return store_rows(store, error,
                      "SELECT id AS job_id, (SELECT max(id) FROM logs WHERE job_id = j.id) "
                      "  AS last_line FROM jobs j "
                      "WHERE finished_at IS NULL AND started_at IS NOT NULL OR finished_at >= %f",
                      since);
}

bool views_last_log_id(Store *store, const char *job_id, double *id, GError **error)
{
    g_autoptr(Json) rows =
        store_rows(store, error, "SELECT max(id) AS id FROM logs WHERE job_id = %s", job_id);
    *id = json_get_number(json_first(rows), "id");
    return rows != NULL;
}

char *views_log_line(const Json *line)
{
    const char *level = json_get_text(line, "level");
    const char *text = json_get_text(line, "line");
    return g_str_equal(level, "info") ? g_strconcat(text, "\n", NULL)
                                      : g_strdup_printf("[%s] %s\n", level, text);
}

Json *views_queue(Store *store, GError **error)
{
    return store_rows(store, error,
                      "SELECT node, status, count(*) FROM steps "
                      "WHERE status IN ('pending', 'ready', 'running') GROUP BY node, status");
}

Json *views_events(Store *store, const char *task_id, double after, int limit, GError **error)
{
    return store_rows(store, error,
                      "SELECT event FROM events WHERE task_id = %s "
                      "  AND sequence > %f::float8::bigint ORDER BY sequence LIMIT %d",
                      task_id, after, limit);
}
