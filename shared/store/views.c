#include "store/views.h"

Json *views_progress(Store *store, const char *id, GError **error)
{
    g_auto(Session) session = {0};
    Db *db = store_borrow(store, &session, error);
    if (!db)
        return NULL;
    return db_rows(
        db, error,
        "SELECT id AS job_id, task_id, status, spec ->> 'source' AS repo, folder, error, "
        "  spec -> 'total_sec' AS total_sec, "
        "  spent_sec - earlier_sec + uncharged_sec(id, charged_until, unix_now()) "
        "    AS spent_sec, "
        "  coalesce(state -> 'findings', '[]') AS findings, "
        "  (SELECT coalesce(json_agg(s), '[]') FROM ("
        "     SELECT number, node, status, input, progress FROM steps "
        "     WHERE job_id = j.id AND status IN ('pending', 'ready', 'running') "
        "     ORDER BY number) s) AS steps "
        "FROM jobs j WHERE id = %s OR task_id = %s ORDER BY position",
        id, id);
}

Json *views_log(Store *store, const char *job_id, double after, int limit, GError **error)
{
    g_auto(Session) session = {0};
    Db *db = store_borrow(store, &session, error);
    if (!db)
        return NULL;
    return db_rows(
        db, error,
        "SELECT id, at, level, category, line FROM logs WHERE job_id = %s AND id > %f::bigint "
        "ORDER BY id LIMIT %d",
        job_id, after, limit);
}

bool views_last_log_id(Store *store, const char *job_id, double *id, GError **error)
{
    g_auto(Session) session = {0};
    Db *db = store_borrow(store, &session, error);
    g_autoptr(Json) row =
        db ? db_row(db, error, "SELECT max(id) AS id FROM logs WHERE job_id = %s", job_id) : NULL;
    *id = json_get_number(row, "id");
    return row != NULL;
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
    g_auto(Session) session = {0};
    Db *db = store_borrow(store, &session, error);
    if (!db)
        return NULL;
    return db_rows(db, error,
                   "SELECT node, status, count(*) FROM steps "
                   "WHERE status IN ('pending', 'ready', 'running') GROUP BY node, status");
}
