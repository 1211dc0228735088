#include "api/intake.h"

#include "api/submit.h"
#include "base/text.h"
#include "store/journal.h"

#include <string.h>

/* Whatever it refuses, a refusal must be small enough to publish. */
#define MAX_ECHOED_KEY_BYTES 4096
#define MAX_DETAIL_CHARACTERS 2000

static char *submit(const Record *record, Store *store, GError **error)
{
    if (record->key && memchr(record->key, '\0', record->key_size)) {
        fail(error, FAULT_INVALID, "the key must be UTF-8 text, but it holds a NUL byte");
        return NULL;
    }
    g_autofree char *key = g_strndup(record->key, record->key_size);
    /* A broker that has lost its data counts the same offsets again, but at other times. */
    g_autofree char *name = g_strdup_printf("%d/%" G_GINT64_FORMAT "@%" G_GINT64_FORMAT,
                                            record->partition, record->offset, record->timestamp);
    return submit_task(store, &(Delivery){record->value, record->value_size, key, name}, error);
}

static bool reject(const Record *record, const GError *cause, Store *store, GError **error)
{
    g_autofree char *detail = text_printable(cause->message, -1, MAX_DETAIL_CHARACTERS);
    g_autoptr(Json) refusal = json_object();
    json_set_text(refusal, "error", fault_name(fault_of(cause)));
    json_set_text(refusal, "detail", detail);
    json_set_text(refusal, "topic", record->topic);
    json_set_number(refusal, "partition", record->partition);
    json_set_number(refusal, "offset", (double)record->offset);

    g_autoptr(GBytes) key =
        g_bytes_new_static(record->key, MIN(record->key_size, MAX_ECHOED_KEY_BYTES));
    g_auto(Session) session = {0};
    Db *db = store_borrow(store, &session, error);
    return db && journal_refusal(db, key, refusal, error);
}

static bool take_submission(const Record *record, Store *store, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *id = submit(record, store, &cause);
    if (id)
        return true;
    /* A statement that the database refuses would be refused for ever, and block the partition. */
    if (submit_was_refused(cause) || fault_is(cause, FAULT_DATABASE))
        return reject(record, cause, store, error);
    return fail_with(error, &cause);
}

void intake_start(Bus *bus)
{
    bus_consume(bus, TOPIC_SUBMIT, take_submission, NULL);
}
