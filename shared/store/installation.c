#include "store/installation.h"

Json *installation_settings(Store *store, GError **error)
{
    g_autoptr(Json) rows = store_rows(store, error, "SELECT name, value FROM settings");
    Json *settings = rows ? json_object() : NULL;
    json_each (row, rows)
        json_set(settings, json_get_text(row, "name"), json_copy(json_get(row, "value")));
    return settings;
}

bool installation_save_settings(Store *store, const Json *changes, GError **error)
{
    g_autoptr(Json) rows =
        store_rows(store, error,
                   "WITH given AS (SELECT key, value, json_typeof(value) = 'null' AS reset "
                   "               FROM json_each(%p)), "
                   "  forgotten AS (DELETE FROM settings USING given WHERE name = key AND reset) "
                   "INSERT INTO settings SELECT key, value FROM given WHERE NOT reset "
                   "ON CONFLICT (name) DO UPDATE SET value = excluded.value",
                   changes);
    return rows != NULL;
}

void installation_list_worker(Store *store, const char *name, const Json *nodes)
{
    const Config *config = store_config(store);
    json_free(store_rows(store, NULL,
                         "INSERT INTO workers VALUES (%s, %p, %d, unix_now() + %d) "
                         "ON CONFLICT (name) DO UPDATE SET nodes = excluded.nodes, "
                         "  slots = excluded.slots, expires = excluded.expires "
                         "RETURNING " DB_UNHURRIED,
                         name, nodes, config->slots, config->lease_sec));
}

Json *installation_workers(Store *store, GError **error)
{
    return store_rows(store, error,
                      "SELECT name, nodes, slots FROM workers WHERE expires > unix_now() "
                      "ORDER BY name");
}
