#include "store/notices.h"

#include "base/text.h"

#define MAX_PAUSE_SEC 3600

bool notices_add(const LockedJob *job, const Json *finding, const Json *about, GError **error)
{
    g_autofree char *id = text_random_id();
    g_autoptr(Json) body = json_copy(about);
    json_set_text(body, "id", id);
    json_set_text(body, "repo", job_situation(job).spec.source);
    json_set_text(body, "task_id", job->task_id);
    json_set_text(body, "job_id", job->id);
    json_set(body, "finding", json_copy(finding));
    return db_run(job->db, error, "INSERT INTO notices (body) VALUES (%p)", body);
}

Json *notices_take(Store *store, int first_pause_sec, GError **error)
{
    return store_rows(store, error,
                      "UPDATE notices SET tries = tries + 1, "
                      "  due = unix_now() + least(%d * 2 ^ tries, %d) WHERE id = ("
                      "  SELECT id FROM notices WHERE due < (SELECT unix_now()) "
                      "  ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id, body, tries",
                      first_pause_sec, MAX_PAUSE_SEC);
}

bool notices_settle(Store *store, const Json *notice, GError **error)
{
    g_autoptr(Json) rows =
        store_rows(store, error, "DELETE FROM notices WHERE id = %f::float8::bigint",
                   json_get_number(notice, "id"));
    return rows != NULL;
}
