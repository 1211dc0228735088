#include "store/upkeep.h"

#include "workflow/state.h"
#include "workspace/sweep.h"

#define WHOLE_STEPS 1024

/* Without the paths of crashes that the state keeps only to report them. */
static char *mentions_in(const Json *row)
{
    g_autoptr(JobState) state = state_read(json_get(row, "state"));
    for (FuzzerRecord *fuzzer = state->fuzzers; fuzzer; fuzzer = fuzzer->next)
        state_replace(&fuzzer->artifacts, json_array());
    for (Node node = 0; node < NODE_COUNT; node++)
        json_remove(state->latest[node].facts, "crashes");
    g_autoptr(Json) all = state_write(state);
    json_set(all, "inputs", json_copy(json_get(row, "inputs")));
    return json_print(all);
}

bool upkeep_sweep(Store *store, const char *job_id, int own_step, const Folder *output,
                  GError **error)
{
    /* One statement, so that it sees one moment. A claim may be under way for a step that is ready.
     */
    g_autoptr(Json) rows = store_rows(
        store, error,
        "SELECT state, last_step, unfinished.*, (SELECT json_agg(number) FROM steps "
        "    WHERE job_id = j.id AND status = 'dropped' AND attempt > 0) AS dropped "
        "FROM jobs j, LATERAL (SELECT json_agg(number) AS open, json_agg(input) AS inputs, "
        "    min(number) FILTER (WHERE status <> 'pending' AND number <> %d) AS oldest_reader "
        "    FROM steps "
        "    WHERE job_id = j.id AND status IN ('pending', 'ready', 'running')) unfinished "
        "WHERE id = %s",
        own_step, job_id);
    const Json *row = json_first(rows);
    if (!row)
        return rows != NULL;
    g_autofree char *mentions = mentions_in(row);
    Survey survey = {mentions, json_get(row, "open"), json_get(row, "dropped"),
                     json_get_int(row, "last_step"), json_get_int(row, "oldest_reader")};
    return sweep_steps(output, &survey, error);
}

bool upkeep_thin(Store *store, const char *job_id, int last_step, GError **error)
{
    int stride = 1 << g_bit_storage((gulong)(last_step / WHOLE_STEPS));
    g_auto(Session) session = {0};
    Db *db = store_borrow(store, &session, error);
    return db &&
           db_run(db, error,
                  "DELETE FROM samples s WHERE job_id = %s AND step <= %d AND at < "
                  "  (SELECT max(at) FROM samples WHERE job_id = s.job_id AND step = s.step)",
                  job_id, last_step - UPKEEP_STEPS) &&
           db_run(db, error,
                  "WITH job AS (SELECT id, task_id FROM jobs WHERE id = %s), "
                  "  gone AS (DELETE FROM steps USING job WHERE job_id = job.id AND number <= %d "
                  "    AND mod(number, %d) <> 0 AND node = 'run' AND outcome = 'ok' AND number IN ("
                  "      SELECT step FROM decisions WHERE job_id = job.id "
                  "        AND to_nodes::jsonb <@ '[\"run\"]') "
                  "    RETURNING number, finished_at - started_at AS seconds), "
                  "  undecided AS (DELETE FROM decisions USING job "
                  "    WHERE job_id = job.id AND step IN (SELECT number FROM gone)), "
                  "  untold AS (DELETE FROM events e USING job WHERE e.task_id = job.task_id "
                  "    AND CASE WHEN strpos(event::text, job.id) > 0 THEN "
                  "      event ->> 'type' = 'sherpa.step.routed' "
                  "      AND event #>> '{data,step}' IN (SELECT number::text FROM gone) END), "
                  "  unlogged AS (DELETE FROM logs USING job WHERE job_id = job.id "
                  "    AND category = 'workflow' AND split_part(line, ' ', 2) IN ("
                  "      SELECT 'step=' || number FROM gone)) "
                  "UPDATE jobs SET thinned_turns = thinned_turns + (SELECT count(*) FROM gone), "
                  "  thinned_sec = thinned_sec + (SELECT coalesce(sum(seconds), 0) FROM gone) "
                  "WHERE id = (SELECT id FROM job)",
                  job_id, last_step - WHOLE_STEPS, stride);
}
