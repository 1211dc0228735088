#include "store/journal.h"

#include "base/text.h"
#include "store/listener.h"

#define MAX_LINE_CHARACTERS 4000

bool journal_log(Db *db, const char *job_id, const char *level, const char *category,
                 const char *line, GError **error)
{
    g_autofree char *flat = g_strdelimit(text_printable(line, -1, MAX_LINE_CHARACTERS), "\n", ' ');
    return db_run(db, error, "SELECT append_log(%s, %s, %s, %s)", job_id, level, category, flat);
}

bool journal_workflow(Db *db, const char *job_id, int step, const char *last_node,
                      const char *level, const char *text, GError **error)
{
    g_autofree char *line =
        g_strdup_printf("[wf step=%d last=%s next=-] %s", step, *last_node ? last_node : "-", text);
    return journal_log(db, job_id, level, "workflow", line, error);
}

static Json *cloud_event(const char *task_id, const Json *task, const char *type, const Json *data)
{
    double sequence = json_get_number(task, "last_event");
    g_autofree char *id = g_strdup_printf("%s-%.0f", task_id, sequence);
    g_autofree char *full_type = g_strconcat("sherpa.", type, NULL);
    g_autofree char *time = text_from_unix_time(json_get_number(task, "now"));

    Json *event = json_object();
    json_set_text(event, "specversion", "1.0");
    json_set_text(event, "id", id);
    json_set_text(event, "source", "/sherpa");
    json_set_text(event, "type", full_type);
    json_set_text(event, "subject", task_id);
    json_set_text(event, "time", time);
    json_set_text(event, "datacontenttype", "application/json");
    json_set_number(event, "sequence", sequence);
    Json *payload = json_set(event, "data", json_object());
    json_set_text(payload, "task_id", task_id);
    json_set_text(payload, "key", json_get_text(task, "key"));
    json_update(payload, data);
    return event;
}

bool journal_event(Db *db, const char *task_id, const char *type, const Json *data, GError **error)
{
    g_autoptr(Json) task = db_row(db, error,
                                  "UPDATE tasks SET last_event = last_event + 1 WHERE id = %s "
                                  "RETURNING last_event, key, unix_now() AS now",
                                  task_id);
    if (!task)
        return false;
    g_autoptr(Json) event = cloud_event(task_id, task, type, data);
    return db_run(db, error,
                  "WITH kept AS (INSERT INTO events VALUES (%s, %f, %p) RETURNING task_id, event) "
                  "INSERT INTO outbox (topic, key, value) "
                  "SELECT '" TOPIC_EVENTS "', task_id, event::text FROM kept "
                  "RETURNING pg_notify('" CHANNEL_OUTBOX "', ''), "
                  "          pg_notify('" CHANNEL_EVENTS "', key)",
                  task_id, json_get_number(task, "last_event"), event);
}

bool journal_announce(Db *db, const char *job_id, int step, const char *node, GError **error)
{
    g_autoptr(Json) message = json_object();
    json_set_number(message, "schema_version", ANNOUNCEMENT_VERSION);
    json_set_text(message, "job_id", job_id);
    json_set_number(message, "step", step);
    return db_run(db, error,
                  "INSERT INTO outbox (topic, key, value) "
                  "VALUES ('" TOPIC_STEP_PREFIX "' || %s, %s, %p) "
                  "RETURNING pg_notify('" CHANNEL_OUTBOX "', '')",
                  node, job_id, message);
}

bool journal_refusal(Db *db, GBytes *key, const Json *refusal, GError **error)
{
    g_autofree char *encoded = g_base64_encode(g_bytes_get_data(key, NULL), g_bytes_get_size(key));
    return db_run(db, error,
                  "INSERT INTO outbox (topic, key, binary_key, value) "
                  "VALUES ('" TOPIC_REJECTED "', '', %s, %p) "
                  "RETURNING pg_notify('" CHANNEL_OUTBOX "', '')",
                  encoded, refusal);
}
