#include "store/db.h"

#include "base/bounded.h"
#include "base/text.h"

#include <libpq-fe.h>
#include <math.h>
#include <poll.h>
#include <string.h>

/* libpq's own limit, of 2 s at least, is for each address, and leaves out the look-up of a name. */
#define CONNECT_PATIENCES 4
#define MIN_CONNECT_SEC 2

/* From pg_type, whose header only the server's development package has. */
enum {
    OID_BOOL = 16,
    OID_INT8 = 20,
    OID_INT4 = 23,
    OID_JSON = 114,
    OID_FLOAT8 = 701,
    OID_NUMERIC = 1700,
};

typedef struct {
    const char *name;
    GPtrArray *values;
} Statement;

struct Db {
    PGconn *connection;
    GHashTable *prepared; /* the name of each statement that the server has parsed, by its text */
    GArray *queue;        /* of statements not yet sent */
    bool holding;         /* within a transaction, where db_run only queues */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

static void statement_clear(void *statement)
{
    g_ptr_array_unref(((Statement *)statement)->values);
}

static Fault fault_of_state(const char *state)
{
    /* Connection, rollback (a deadlock), too many connections, shutdown or timeout, lock timeout,
     * a pause in a transaction, and a server that has become a read-only standby. */
    static const char *const passing[] = {"08", "40", "53300", "57", "55P03", "25P03", "25006"};
    if (!state)
        return FAULT_UNAVAILABLE;
    for (size_t i = 0; i < G_N_ELEMENTS(passing); i++) {
        if (g_str_has_prefix(state, passing[i]))
            return FAULT_UNAVAILABLE;
    }
    return g_str_has_prefix(state, "53") ? FAULT_RESOURCE_EXHAUSTED : FAULT_DATABASE;
}

static bool fail_database(const Db *db, const PGresult *result, GError **error)
{
    const char *primary = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *message = primary ? primary : PQerrorMessage(db->connection);
    return fail(error, fault_of_state(PQresultErrorField(result, PG_DIAG_SQLSTATE)),
                "PostgreSQL: %.*s", (int)strcspn(message, "\n"), message);
}

static bool succeeded(const Db *db, const PGresult *result, GError **error)
{
    ExecStatusType status = PQresultStatus(result);
    return status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK ||
           fail_database(db, result, error);
}

static void ignore_notice(void *context G_GNUC_UNUSED, const char *message G_GNUC_UNUSED)
{
}

static void *open_connection(char *const *values)
{
    return PQconnectdbParams(STRINGS("connect_timeout", "tcp_user_timeout", "keepalives_idle",
                                     "keepalives_interval", "fallback_application_name", "dbname",
                                     "client_encoding"),
                             (const char *const *)values, true);
}

Db *db_connect(const char *url, double patience_sec, GError **error)
{
    /* libpq would quote a malformed string, password and all. */
    PQconninfoOption *parsed = PQconninfoParse(url, NULL);
    if (!parsed) {
        fail(error, FAULT_INVALID,
             "SHERPA_DATABASE_URL is malformed; write it as postgresql://user:password@host/name");
        return NULL;
    }
    PQconninfoFree(parsed);

    g_autofree char *seconds = g_strdup_printf("%d", (int)ceil(patience_sec));
    g_autofree char *millis = g_strdup_printf("%d", (int)(patience_sec * 1000));
    double limit_sec = CONNECT_PATIENCES * fmax(ceil(patience_sec), MIN_CONNECT_SEC);
    PGconn *connection =
        bounded_call(open_connection, STRINGS(seconds, millis, seconds, "1", "sherpa", url, "UTF8"),
                     (GDestroyNotify)PQfinish, limit_sec, NULL);
    if (!connection) {
        fail(error, FAULT_UNAVAILABLE,
             "PostgreSQL: no connection after %.0f s; check that its host's name resolves",
             limit_sec);
        return NULL;
    }
    Db *db = g_new0(Db, 1);
    db->connection = connection;
    db->prepared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    db->queue = g_array_new(false, false, sizeof(Statement));
    g_array_set_clear_func(db->queue, statement_clear);
    PQsetNoticeProcessor(db->connection, ignore_notice, NULL);

    /* A frozen process must lose its locks before those who wait for them give up. */
    g_autofree char *limits = g_strdup_printf(
        "SET statement_timeout = %d; SET idle_in_transaction_session_timeout = %s; SET jit = off",
        (int)(patience_sec * 2000), millis);
    if (PQstatus(db->connection) == CONNECTION_OK ? db_script(db, limits, error)
                                                  : fail_database(db, NULL, error))
        return db;
    db_close(db);
    return NULL;
}

void db_close(Db *db)
{
    if (!db)
        return;
    PQfinish(db->connection);
    g_array_unref(db->queue);
    g_hash_table_unref(db->prepared);
    g_free(db);
}

bool db_is_reusable(Db *db)
{
    /* An idle connection has nothing to say, unless the server has closed it. */
    struct pollfd socket = {PQsocket(db->connection), POLLIN};
    return PQtransactionStatus(db->connection) == PQTRANS_IDLE &&
           PQpipelineStatus(db->connection) == PQ_PIPELINE_OFF && poll(&socket, 1, 0) == 0;
}

/* Replaces each conversion with $n, and collects the values as text. */
static char *bind_values(const char *format, va_list arguments, GPtrArray *values)
{
    GString *sql = g_string_new(NULL);
    for (const char *at = format; *at; at++) {
        if (*at != '%') {
            g_string_append_c(sql, *at);
            continue;
        }
        at++;
        char *value = NULL;
        if (*at == 's') {
            const char *text = va_arg(arguments, const char *);
            value = text ? g_utf8_make_valid(text, -1) : NULL;
        } else if (*at == 'd') {
            value = g_strdup_printf("%d", va_arg(arguments, int));
        } else if (*at == 'f') {
            value = g_ascii_dtostr(g_malloc(G_ASCII_DTOSTR_BUF_SIZE), G_ASCII_DTOSTR_BUF_SIZE,
                                   va_arg(arguments, double));
        } else {
            g_assert(*at == 'p');
            const Json *json = va_arg(arguments, const Json *);
            value = json ? json_print(json) : NULL;
        }
        g_ptr_array_add(values, value);
        g_string_append_printf(sql, "$%u", values->len);
    }
    return g_string_free(sql, false);
}

static bool enqueue(Db *db, const char *format, va_list arguments, GError **error)
{
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *sql = bind_values(format, arguments, values);
    if (!g_hash_table_contains(db->prepared, sql)) {
        g_autofree char *name = g_strdup_printf("s%u", g_hash_table_size(db->prepared));
        g_autoptr(PGresult) parsed = PQprepare(db->connection, name, sql, 0, NULL);
        if (!succeeded(db, parsed, error))
            return false;
        g_hash_table_insert(db->prepared, g_strdup(sql), g_steal_pointer(&name));
    }
    Statement statement = {g_hash_table_lookup(db->prepared, sql), g_steal_pointer(&values)};
    g_array_append_val(db->queue, statement);
    return true;
}

static bool send_queue(Db *db)
{
    if (!PQenterPipelineMode(db->connection))
        return false;
    for (guint i = 0; i < db->queue->len; i++) {
        const Statement *statement = &g_array_index(db->queue, Statement, i);
        if (!PQsendQueryPrepared(db->connection, statement->name, (int)statement->values->len,
                                 (const char *const *)statement->values->pdata, NULL, NULL, 0))
            return false;
    }
    return PQpipelineSync(db->connection);
}

/* Returns the result of the last statement of the queue. */
static PGresult *collect(Db *db, bool sent, GError **error)
{
    g_autoptr(PGresult) last = NULL;
    bool ok = sent || fail_database(db, NULL, error);
    for (guint i = 0; sent && i < db->queue->len; i++) {
        PQclear(last);
        last = PQgetResult(db->connection);
        ok = ok && succeeded(db, last, error);
        PQclear(PQgetResult(db->connection)); /* the NULL that ends a statement's results */
    }
    g_array_set_size(db->queue, 0);
    if (!sent)
        return NULL;

    /* A statement outside a transaction is committed only here, which may still fail. */
    g_autoptr(PGresult) end = PQgetResult(db->connection);
    bool ended = PQresultStatus(end) == PGRES_PIPELINE_SYNC && PQexitPipelineMode(db->connection);
    return ok && (ended || fail_database(db, end, error)) ? g_steal_pointer(&last) : NULL;
}

/* Runs the queue in one round trip. */
static PGresult *flush(Db *db, GError **error)
{
    return collect(db, send_queue(db), error);
}

static bool run_queue(Db *db, GError **error)
{
    g_autoptr(PGresult) result = flush(db, error);
    return result != NULL;
}

static Json *read_value(const PGresult *result, int row, int column, GError **error)
{
    const char *text = PQgetvalue(result, row, column);
    if (PQgetisnull(result, row, column))
        return json_null();
    switch (PQftype(result, column)) {
    case OID_BOOL:
        return json_bool(*text == 't');
    case OID_INT4:
    case OID_INT8:
    case OID_FLOAT8:
    case OID_NUMERIC:
        return json_number(g_ascii_strtod(text, NULL));
    case OID_JSON:
        return json_parse(text, -1, error);
    default:
        return json_string(text);
    }
}

static Json *read_row(const PGresult *result, int row, GError **error)
{
    g_autoptr(Json) object = json_object();
    for (int column = 0; column < PQnfields(result); column++) {
        Json *value = read_value(result, row, column, error);
        if (!value)
            return NULL;
        json_set(object, PQfname(result, column), value);
    }
    return g_steal_pointer(&object);
}

bool db_run(Db *db, GError **error, const char *sql, ...)
{
    va_list arguments;
    va_start(arguments, sql);
    bool queued = enqueue(db, sql, arguments, error);
    va_end(arguments);
    return queued && (db->holding || run_queue(db, error));
}

Json *db_rows(Db *db, GError **error, const char *sql, ...)
{
    va_list arguments;
    va_start(arguments, sql);
    Json *rows = db_rows_va(db, error, sql, arguments);
    va_end(arguments);
    return rows;
}

Json *db_rows_va(Db *db, GError **error, const char *sql, va_list arguments)
{
    g_autoptr(PGresult) result = enqueue(db, sql, arguments, error) ? flush(db, error) : NULL;
    g_autoptr(Json) rows = result ? json_array() : NULL;
    for (int i = 0; rows && i < PQntuples(result); i++) {
        Json *row = read_row(result, i, error);
        if (!row)
            return NULL;
        json_append(rows, row);
    }
    return g_steal_pointer(&rows);
}

static Json *first_row(const PGresult *result, GError **error)
{
    if (result && PQntuples(result) > 0)
        return read_row(result, 0, error);
    if (result)
        fail(error, FAULT_NOT_FOUND, "there is no such record");
    return NULL;
}

Json *db_row(Db *db, GError **error, const char *sql, ...)
{
    va_list arguments;
    va_start(arguments, sql);
    g_autoptr(PGresult) result = enqueue(db, sql, arguments, error) ? flush(db, error) : NULL;
    va_end(arguments);
    return first_row(result, error);
}

bool db_send(Db *db, GError **error, const char *sql, ...)
{
    va_list arguments;
    va_start(arguments, sql);
    bool queued = enqueue(db, sql, arguments, error);
    va_end(arguments);
    return queued && (send_queue(db) || fail_database(db, NULL, error));
}

bool db_has_answer(Db *db)
{
    return !PQisBusy(db->connection);
}

Json *db_receive(Db *db, GError **error)
{
    g_autoptr(PGresult) result = collect(db, true, error);
    return first_row(result, error);
}

bool db_script(Db *db, const char *sql, GError **error)
{
    if (db->queue->len > 0 && !run_queue(db, error))
        return false;
    g_autoptr(PGresult) result = PQexec(db->connection, sql);
    return succeeded(db, result, error);
}

bool db_begin(Db *db, GError **error)
{
    db->holding = true;
    return db_run(db, error, "BEGIN");
}

bool db_commit(Db *db, GError **error)
{
    /* PostgreSQL would answer with success, and roll back. */
    g_assert(PQtransactionStatus(db->connection) != PQTRANS_INERROR);
    db->holding = false;
    return db_run(db, error, "COMMIT");
}

void db_roll_back(Db *db)
{
    db->holding = false;
    g_array_set_size(db->queue, 0);
    PGTransactionStatusType status = PQtransactionStatus(db->connection);
    if (status == PQTRANS_INTRANS || status == PQTRANS_INERROR)
        PQclear(PQexec(db->connection, "ROLLBACK"));
}

static void take_notifications(Db *db, GPtrArray *payloads)
{
    for (PGnotify *note; (note = PQnotifies(db->connection)); PQfreemem(note)) {
        if (!g_ptr_array_find_with_equal_func(payloads, note->extra, g_str_equal, NULL))
            g_ptr_array_add(payloads, g_strdup(note->extra));
    }
}

GStrv db_wait(Db *db, int wake_fd, double seconds, GError **error)
{
    g_autoptr(GPtrArray) payloads = g_ptr_array_new_with_free_func(g_free);
    take_notifications(db, payloads); /* a query may have read some already */
    struct pollfd sources[] = {{PQsocket(db->connection), POLLIN}, {wake_fd, POLLIN}};
    poll(sources, G_N_ELEMENTS(sources), payloads->len ? 0 : (int)(seconds * 1000));
    if (!PQconsumeInput(db->connection) || PQstatus(db->connection) != CONNECTION_OK) {
        fail_database(db, NULL, error);
        return NULL;
    }
    take_notifications(db, payloads);
    g_ptr_array_add(payloads, NULL);
    return (GStrv)g_ptr_array_free(g_steal_pointer(&payloads), false);
}
