#include "recorder/log.h"

#include <string.h>

#define MAX_ENTRIES 150000
#define MAX_CONTENTS 200000
#define MAX_DURING_CALL 4096
#define MAX_PROGRAM_NAME 200

typedef struct {
    const Api *api;
    Log *log;
    GHashTable *open; /* by thread, the position of its call plus 1 */
} Reader;

static void clear_entry(void *data)
{
    Entry *entry = data;
    g_bytes_unref(entry->delivered);
    g_free(entry->before);
    g_free(entry->after);
    g_clear_pointer(&entry->freed, g_array_unref);
    g_clear_pointer(&entry->callbacks, g_array_unref);
    g_clear_pointer(&entry->opened, g_array_unref);
}

static void note(GArray **list, const void *item, guint size)
{
    if (!*list)
        *list = g_array_new(false, false, size);
    if ((*list)->len < MAX_DURING_CALL)
        g_array_append_vals(*list, item, 1);
}

static void read_program(Log *log, const guint8 *name, size_t size)
{
    if (!size || !*name)
        return;
    g_free(log->program);
    log->program = g_strndup((const char *)name, MIN(size, MAX_PROGRAM_NAME));
    g_strcanon(log->program, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "/.+-", '_');
}

static void read_content(Log *log, const Event *event, const guint8 *rest)
{
    if (event->size <= MAX_CONTENT_BYTES && g_hash_table_size(log->contents) < MAX_CONTENTS &&
        !log_content(log, event->first))
        g_hash_table_insert(log->contents, GSIZE_TO_POINTER(event->first),
                            g_bytes_new(rest, event->size));
}

static bool has_all_probes(const Api *api, const Event *event)
{
    return event->function < api->functions->len &&
           event->size ==
               sizeof(Seen) * (AT_PARAMETERS + api_arity(api->functions->pdata[event->function]));
}

/* Returns false if the runtime cannot have written it. */
static bool read_event(Reader *reader, const Event *event, const guint8 *rest)
{
    Log *log = reader->log;
    void *thread = GUINT_TO_POINTER(event->thread);
    guint position = GPOINTER_TO_UINT(g_hash_table_lookup(reader->open, thread));
    Entry *call = position ? &g_array_index(log->entries, Entry, position - 1) : NULL;
    Entry entry = {*event};
    switch (event->kind) {
    case EVENT_PROGRAM:
        read_program(log, rest, event->size);
        return true;
    case EVENT_CONTENT:
        read_content(log, event, rest);
        return true;
    case EVENT_CALL:
        if (!has_all_probes(reader->api, event))
            return false;
        entry.before = g_memdup2(rest, event->size);
        g_hash_table_insert(reader->open, thread, GUINT_TO_POINTER(log->entries->len + 1));
        break;
    case EVENT_RETURN:
        if (call && call->event.function == event->function && call->event.size == event->size) {
            call->after = g_memdup2(rest, event->size);
            call->is_thrown = event->first;
        }
        g_hash_table_remove(reader->open, thread);
        return true;
    case EVENT_OPEN: {
        Opened opened = {log_content(log, event->first), log_content(log, event->second)};
        if (call && opened.path)
            note(&call->opened, &opened, sizeof opened);
        return true;
    }
    case EVENT_CALLBACK:
        if (call)
            note(&call->callbacks, &event->first, sizeof event->first);
        return true;
    case EVENT_FREE:
        if (call)
            note(&call->freed, &event->first, sizeof event->first);
        if (call || event->second == FREED_BY_LIBRARY)
            return true;
        break;
    case EVENT_DELIVERY:
        entry.delivered = g_bytes_new(rest, event->size);
        break;
    case EVENT_GAP:
        if (event->function >= reader->api->functions->len)
            return false;
        break;
    default:
        return false;
    }
    g_array_append_val(log->entries, entry);
    return true;
}

Log *log_read(const Api *api, const guint8 *bytes, size_t size)
{
    Log *log = g_new(Log, 1);
    *log = (Log){g_strdup("-"), g_array_new(false, false, sizeof(Entry)),
                 g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref)};
    g_array_set_clear_func(log->entries, clear_entry);
    g_autoptr(GHashTable) open = g_hash_table_new(NULL, NULL);
    Reader reader = {api, log, open};
    size = MIN(size, MAX_LOG_BYTES);
    Event event;
    for (size_t at = 0; size - at >= sizeof event && log->entries->len < MAX_ENTRIES;
         at += event.size) {
        memcpy(&event, bytes + at, sizeof event);
        at += sizeof event;
        if (event.size > size - at || !read_event(&reader, &event, bytes + at))
            break;
    }
    return log;
}

void log_free(Log *log)
{
    g_free(log->program);
    g_array_unref(log->entries);
    g_hash_table_unref(log->contents);
    g_free(log);
}

GBytes *log_content(const Log *log, guint64 hash)
{
    return g_hash_table_lookup(log->contents, GSIZE_TO_POINTER(hash));
}
