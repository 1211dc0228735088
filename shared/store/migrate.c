/* The schema's history. A released migration is never edited: add the next one to the list. */
#include "store/store.h"

extern const char embedded_001_initial_sql[];
extern const char embedded_002_repairs_sql[];
extern const char embedded_003_samples_sql[];
extern const char embedded_004_discarded_sql[];
extern const char embedded_005_lookouts_sql[];
extern const char embedded_006_thinned_sql[];
extern const char embedded_007_projects_sql[];

static const char *const migrations[] = {
    embedded_001_initial_sql,   embedded_002_repairs_sql,  embedded_003_samples_sql,
    embedded_004_discarded_sql, embedded_005_lookouts_sql, embedded_006_thinned_sql,
    embedded_007_projects_sql,
};

/* Whoever comes second waits here for as long as the first one's migration takes. */
static const char prologue[] =
    "SET LOCAL statement_timeout = 0;"
    "SELECT pg_advisory_xact_lock(0, hashtext('sherpa migrations'));"
    "CREATE TABLE IF NOT EXISTS migrations ("
    "    version int PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())";

bool store_migrate(Store *store, GError **error)
{
    g_auto(Session) session = {0};
    Db *db = store_begin(store, &session, error);
    if (!db || !db_script(db, prologue, error))
        return false;
    g_autoptr(Json) newest = db_row(db, error, "SELECT max(version) AS version FROM migrations");
    if (!newest)
        return false;

    int applied = json_get_int(newest, "version");
    int known = G_N_ELEMENTS(migrations);
    if (applied > known)
        return fail(error, FAULT_INVALID,
                    "the database has schema %d, but this Sherpa knows only %d; upgrade Sherpa",
                    applied, known);
    for (; applied < known; applied++) {
        if (!db_script(db, migrations[applied], error) ||
            !db_run(db, error, "INSERT INTO migrations VALUES (%d)", applied + 1)) {
            g_prefix_error(error, "cannot apply migration %d: ", applied + 1);
            return false;
        }
    }
    return db_commit(db, error);
}
