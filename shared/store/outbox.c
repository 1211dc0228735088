#include "store/outbox.h"

bool outbox_lead(Db *db, double idle_sec, bool *leading, GError **error)
{
    /* A deletion that a crash undoes only repeats a message, so none waits for the disk. */
    g_autoptr(Json) row = db_row(db, error,
                                 "SELECT pg_try_advisory_lock(0, hashtext('sherpa relay')) AS won, "
                                 "  set_config('idle_session_timeout', %d, false), "
                                 "  set_config('synchronous_commit', 'off', false)",
                                 (int)(idle_sec * 1000));
    *leading = json_get_bool(row, "won");
    return row != NULL;
}

Json *outbox_peek(Db *db, GError **error)
{
    return db_rows(db, error, "SELECT * FROM outbox ORDER BY id LIMIT %d", OUTBOX_BATCH_ROWS);
}

bool outbox_delete(Db *db, const Json *ids, GError **error)
{
    return db_run(db, error,
                  "DELETE FROM outbox "
                  "WHERE id = ANY (ARRAY(SELECT json_array_elements_text(%p)::bigint))",
                  ids);
}
