#include "store/history.h"

Json *history_steps(Store *store, const char *job_id, int limit, GError **error)
{
    g_autoptr(Json) rows = store_rows(
        store, error,
        "SELECT (SELECT coalesce(json_agg(n), '[]') FROM ("
        "    SELECT node, count(*) FILTER (WHERE status = 'done') "
        "        + CASE node WHEN 'run' THEN j.thinned_turns ELSE 0 END AS done, "
        "      count(*) FILTER (WHERE status IN ('pending', 'ready')) AS waiting, "
        "      count(*) FILTER (WHERE status = 'running') AS running, "
        "      (array_agg(outcome ORDER BY finished_at DESC) "
        "         FILTER (WHERE status = 'done'))[1] AS outcome, "
        "      coalesce(sum(coalesce(finished_at, unix_now()) - started_at) "
        "         FILTER (WHERE status IN ('running', 'done')), 0) "
        "        + CASE node WHEN 'run' THEN j.thinned_sec ELSE 0 END AS seconds "
        "    FROM steps WHERE job_id = j.id GROUP BY node ORDER BY min(number)) n) AS nodes, "
        "  (SELECT coalesce(json_agg(s ORDER BY number), '[]') FROM ("
        "    SELECT number, node, status, outcome, coalesce(message, '') AS message, "
        "      coalesce(input ->> 'fuzzer', '') AS fuzzer, created_at, "
        "      CASE WHEN status IN ('running', 'done') "
        "        THEN coalesce(finished_at, unix_now()) - started_at END AS seconds, "
        "      coalesce(d.to_nodes, '[]') AS next, coalesce(d.reason, '') AS reason "
        "    FROM steps LEFT JOIN decisions d ON d.job_id = j.id AND d.step = number "
        "    WHERE steps.job_id = j.id ORDER BY number DESC LIMIT %d) s) AS steps, "
        "  (SELECT coalesce(json_agg(d ORDER BY at), '[]') FROM ("
        "    SELECT at, to_nodes AS next, reason FROM decisions "
        "    WHERE job_id = j.id AND step IS NULL ORDER BY id DESC LIMIT %d) d) AS decisions "
        "FROM (SELECT %s::text AS id) wanted LEFT JOIN jobs j USING (id)",
        limit, limit, job_id);
    return json_copy(json_first(rows));
}

Json *history_samples(Store *store, const char *job_id, int limit, GError **error)
{
    return store_rows(store, error,
                      "SELECT at, fuzzer, progress -> 'edges' AS edges, progress -> 'edges_total' "
                      "AS edges_total, "
                      "  progress -> 'execs_per_sec' AS execs_per_sec "
                      "FROM (SELECT DISTINCT ON (fuzzer, share) * FROM ("
                      "    SELECT *, ntile(%d) OVER (PARTITION BY fuzzer ORDER BY at) AS share "
                      "    FROM (SELECT at, progress, progress ->> 'fuzzer' AS fuzzer FROM samples "
                      "          WHERE job_id = %s) named WHERE fuzzer IS NOT NULL) shared "
                      "  ORDER BY fuzzer, share, at DESC) chosen ORDER BY at",
                      limit, job_id);
}
