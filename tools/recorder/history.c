/*
 * An object is known by its address and the serial number of the block there. A struct that the
 * client copies is also known by what it held after the last call.
 */
#include "recorder/history.h"

#include "apimodel/name.h"

#include <string.h>

#define MAX_ANCESTORS 16
#define SIZER_DISTANCE 32 /* actions */

typedef struct {
    Place place;
    GByteArray *delivered;
} Giver;

typedef struct {
    guint64 number;
    guint32 offset;
} File;

/* An input that may go on in the next call of its function on its object. */
typedef struct {
    Argument *first;
    GByteArray *whole; /* NULL while there is one piece */
    guint64 next;      /* where the last piece ended */
    guint64 refill;    /* where it started, if it filled its buffer */
    guint32 block;
} Feed;

typedef struct {
    const Api *api;
    const Log *log;
    History *history;
    /* Each of these is by a hash of what it is named for. */
    GHashTable *by_address, *by_content, *by_block; /* Object */
    GHashTable *givers; /* Giver, by a callback's address and that of an object or 0 */
    GHashTable *files;  /* File */
    GHashTable *feeds;  /* Feed */
    GPtrArray *all_givers;
    guint64 file_count;
    size_t fed_bytes;

    /* Of the call in hand. */
    const Entry *entry;
    const Seen *before, *after;
    Probes probes;
    Action *action;
} Reader;

static void *key(guint64 first, guint64 second, const char *type)
{
    return GSIZE_TO_POINTER(hash_mix(hash_mix(hash_mix(0, first), second), g_str_hash(type)));
}

const ApiParameter *action_parameter(const Action *action, guint at)
{
    return at < AT_PARAMETERS ? NULL : api_parameter(action->function, (int)(at - AT_PARAMETERS));
}

static bool only_looks(const ApiFunction *function)
{
    bool changes = function->form != FORM_FUNCTION && !function->is_const;
    for (int i = 0; i < api_arity(function); i++) {
        const ApiParameter *parameter = api_parameter(function, i);
        changes |=
            parameter->type.kind == KIND_RECORD && !parameter->type.is_const &&
            parameter->role != ROLE_RESULT &&
            (parameter->uses & (USE_WRITTEN | USE_FREED | USE_KEPT) || function->routine < 0);
    }
    return !changes;
}

bool action_only_looks(const Action *action)
{
    if (action->kind != ACTION_CALL || action->callbacks || action->is_thrown)
        return false;
    for (guint at = 0; at < action->count; at++) {
        const Argument *argument = &action->arguments[at];
        if (argument->is_freed || argument->form == PASSED_FILE ||
            argument->form == PASSED_CALLBACK || (argument->product && argument->product->last_use))
            return false;
    }
    return only_looks(action->function);
}

bool action_returned_size(const Action *action, gint64 size)
{
    return action->kind == ACTION_CALL && action->function->result.kind == KIND_INTEGER &&
           !action->function->result.pointers && action->arguments[AT_RESULT].number == size;
}

bool action_takes_size(const Action *action, guint at)
{
    const Argument *argument = &action->arguments[at];
    const ApiParameter *parameter = action_parameter(action, at);
    return parameter && argument->number > 1 &&
           (argument->form == PASSED_ROOM ||
            (argument->form == PASSED_NUMBER && parameter->type.kind == KIND_INTEGER));
}

static Action *action_new(ActionKind kind, guint count)
{
    Action *action = g_malloc0(sizeof(Action) + count * sizeof(Argument));
    action->kind = kind;
    action->count = count;
    return action;
}

static void action_free(void *data)
{
    Action *action = data;
    for (guint at = 0; at < action->count; at++) {
        g_bytes_unref(action->arguments[at].bytes);
        g_bytes_unref(action->arguments[at].whole);
    }
    g_clear_pointer(&action->callbacks, g_array_unref);
    g_free(action);
}

static void append(const Reader *reader, Action *action)
{
    action->order = reader->history->actions->len;
    g_ptr_array_add(reader->history->actions, action);
    for (guint at = 0; !action->is_lost && at < action->count; at++) {
        Object *object = action->arguments[at].object;
        if (object)
            object->last_use = action->order;
        if (object && action->arguments[at].is_freed)
            object->releaser = action;
    }
}

/* --- Objects --- */

static const ApiType *type_at(const Reader *reader, guint at)
{
    const ApiParameter *parameter = action_parameter(reader->action, at);
    return parameter ? &parameter->type : &reader->action->function->result;
}

static const char *record_at(const Reader *reader, guint at)
{
    if (at == AT_RECEIVER)
        return reader->action->function->receiver;
    return type_at(reader, at)->kind == KIND_RECORD ? type_at(reader, at)->base : "";
}

static Object *find(GHashTable *table, void *wanted)
{
    Object *object = g_hash_table_lookup(table, wanted);
    return object && !object->is_gone ? object : NULL;
}

/* With "" for the type, the latest object of any type. */
static Object *object_at(const Reader *reader, guint64 address, guint32 block, const char *type)
{
    return find(reader->by_address, key(address, block, type));
}

/* The same, but a cast or a base class may have changed the type. */
static Object *object_near(const Reader *reader, guint64 address, guint32 block, const char *type)
{
    Object *object = object_at(reader, address, block, type);
    return object ? object : object_at(reader, address, block, "");
}

/* Another thread sees a local variable in no block. */
static void place(const Reader *reader, Object *object, guint64 address, guint32 block)
{
    g_hash_table_insert(reader->by_address, key(address, block, object->type), object);
    g_hash_table_insert(reader->by_address, key(address, block, ""), object);
    if (*object->type)
        g_hash_table_insert(reader->by_address, key(address, 0, object->type), object);
}

static void note_content(const Reader *reader, Object *object, const Seen *seen)
{
    object->content = seen->hash;
    if (seen->hash && !(seen->flags & (SEEN_ZERO | SEEN_UNSET)))
        g_hash_table_insert(reader->by_content, key(seen->hash, 0, object->type), object);
}

static Object *object_new(const Reader *reader, Action *maker, const char *type, guint64 address,
                          guint32 block)
{
    Object *object = g_new(Object, 1);
    *object = (Object){type, maker, .is_fresh = block > reader->entry->event.first,
                       .is_gone = maker->is_lost};
    g_ptr_array_add(reader->history->objects, object);
    place(reader, object, address, block);
    if (block && !find(reader->by_block, GUINT_TO_POINTER(block)))
        g_hash_table_insert(reader->by_block, GUINT_TO_POINTER(block), object);
    return object;
}

static bool is_freed(const Reader *reader, guint32 block)
{
    const GArray *freed = reader->entry->freed;
    for (guint i = 0; block && freed && i < freed->len; i++) {
        if (g_array_index(freed, guint64, i) == block)
            return true;
    }
    return false;
}

/* --- Arguments --- */

static Argument pass_object(const Reader *reader, Object *object, guint32 block)
{
    bool frees = is_freed(reader, block);
    reader->action->is_lost |= !object || (object->has_gap && !frees);
    return (Argument){object ? PASSED_OBJECT : PASSED_FOREIGN, .object = object, .is_freed = frees};
}

static GBytes *content_of(const Reader *reader, const Seen *seen)
{
    GBytes *content = seen->flags & SEEN_STORED ? log_content(reader->log, seen->hash) : NULL;
    return content ? g_bytes_ref(content) : NULL;
}

/* Whether the call sets the struct up, whatever that held. */
static bool is_filled(const Reader *reader, guint at)
{
    const ApiParameter *parameter = action_parameter(reader->action, at);
    if (!parameter || parameter->type.is_const || reader->probes.probes[at].kind == PROBE_RECORD)
        return false;
    bool is_first = true;
    for (guint other = AT_RECEIVER; other < reader->action->count; other++) {
        bool is_object = other != at && reader->probes.probes[other].kind == PROBE_OBJECT;
        if (is_object && reader->before[other].value == reader->before[at].value)
            return false;
        is_first &= !(is_object && other < at);
    }
    return reader->before[at].flags & SEEN_UNSET ||
           (parameter->uses & USE_CLEARED && !(is_first && parameter->uses & USE_READ));
}

static Giver *giver_new(const Reader *reader, Place place, guint64 callback)
{
    Giver *giver = g_memdup2(&(Giver){place}, sizeof *giver);
    g_ptr_array_add(reader->all_givers, giver);
    g_hash_table_insert(reader->givers, key(callback, 0, ""), giver);
    return giver;
}

/* `source` is the field from which the library reads, or NULL. */
static Object *make(const Reader *reader, const char *type, const Seen *seen,
                    const ApiField *source)
{
    Action *action = action_new(ACTION_MAKE, AT_PARAMETERS);
    GBytes *content = log_content(reader->log, seen->word);
    if (source) {
        action->arguments[AT_RECEIVER] = (Argument){PASSED_CALLBACK, .field = source->name};
        giver_new(reader, (Place){action, AT_RECEIVER}, seen->word);
    }
    action->arguments[AT_RESULT] =
        (Argument){.product = object_new(reader, action, type, seen->value, seen->block),
                   .bytes = content ? g_bytes_ref(content) : NULL};
    append(reader, action);
    return action->arguments[AT_RESULT].product;
}

static Argument pass_record(const Reader *reader, guint at)
{
    const Seen *seen = &reader->before[at];
    const char *type = record_at(reader, at);
    const ApiRecord *record = api_record(reader->api, type);
    const ApiParameter *parameter = action_parameter(reader->action, at);
    bool is_copy = reader->probes.probes[at].kind == PROBE_RECORD;
    if (!is_copy && (seen->flags & SEEN_LIBRARY || !record || !record->is_complete))
        return pass_object(reader, object_near(reader, seen->value, seen->block, type),
                           seen->block);
    if (is_filled(reader, at))
        return (Argument){PASSED_BLANK};

    Object *object = is_copy ? NULL
                     : record && record->is_class
                         ? object_near(reader, seen->value, seen->block, type)
                         : object_at(reader, seen->value, seen->block, type);
    if (seen->hash && (!object || object->content != seen->hash)) {
        Object *copied = find(reader->by_content, key(seen->hash, 0, type));
        bool is_wiped = seen->flags & SEEN_ZERO && object && object->content;
        object = copied ? copied : is_wiped ? NULL : object;
    }
    if (object || !record || (!seen->block && !is_copy))
        return pass_object(reader, object, seen->block);
    if (!record->is_constructible || (parameter && parameter->role == ROLE_ARRAY))
        return parameter ? (Argument){PASSED_FOREIGN} : pass_object(reader, NULL, 0);
    bool is_changed = seen->hash != reader->after[at].hash && !is_copy;
    if (is_changed && parameter && !(parameter->uses & USE_READ))
        return (Argument){PASSED_BLANK};
    /* What the client has built of its own pointers cannot be made again, unless stubs will do. */
    bool is_built = seen->flags & SEEN_POINTERS && !is_changed && !record->is_class;
    guint offset = 0;
    const ApiField *source =
        seen->flags & SEEN_POINTERS && seen->word ? probes_reader(record, &offset) : NULL;
    return pass_object(reader, is_built && !source ? NULL : make(reader, type, seen, source),
                       seen->block);
}

static Argument pass_pointer_at(const Reader *reader, guint at)
{
    const Seen *before = &reader->before[at], *after = &reader->after[at];
    const ApiParameter *parameter = action_parameter(reader->action, at);
    Object *object = object_near(reader, before->word, before->word_block, record_at(reader, at));
    bool is_used = parameter->uses & USE_READ && (!after->word || after->word == before->word);
    if (is_freed(reader, before->word_block) || (object && is_used && *object->type))
        return pass_object(reader, object, before->word_block);
    bool is_input =
        parameter->role != ROLE_RESULT && parameter->uses & USE_READ && before->word_block;
    return (Argument){is_input ? PASSED_FOREIGN : PASSED_BLANK};
}

static Argument pass_number_at(const Reader *reader, guint at)
{
    const ApiParameter *parameter = action_parameter(reader->action, at);
    bool is_input = (parameter->type.is_const || parameter->role == ROLE_LENGTH) &&
                    !(reader->before[at].flags & SEEN_UNSET);
    bool is_whole = parameter->type.kind != KIND_REAL;
    return (Argument){!is_input  ? PASSED_BLANK
                      : is_whole ? PASSED_NUMBER
                                 : PASSED_FOREIGN,
                      .number = (gint64)reader->before[at].word,
                      .has_output = is_whole && reader->before[at].word != reader->after[at].word,
                      .output = (gint64)reader->after[at].word};
}

/* The last file that the call opened by this path, or by the path of this file: URL. */
static const Opened *opened_by(const Reader *reader, GBytes *text)
{
    const GArray *opened = reader->entry->opened;
    gsize size = 0, length = 0;
    const char *given = g_bytes_get_data(text, &size);
    bool is_url = size > strlen("file:") && !memcmp(given, "file:", strlen("file:"));
    for (guint i = opened ? opened->len : 0; i--;) {
        const Opened *file = &g_array_index(opened, Opened, i);
        const char *path = g_bytes_get_data(file->path, &length);
        if (length && (length == size || (is_url && length < size)) &&
            !memcmp(given + size - length, path, length))
            return file;
    }
    return NULL;
}

static Argument pass_bytes(Reader *reader, guint at)
{
    const Seen *seen = &reader->before[at];
    g_autoptr(GBytes) bytes = content_of(reader, seen);
    const Opened *file = bytes ? opened_by(reader, bytes) : NULL;
    if (file)
        return (Argument){PASSED_FILE, .number = (gint64)++reader->file_count,
                          .bytes = file->content ? g_bytes_ref(file->content) : NULL};
    if (!bytes)
        return (Argument){PASSED_FOREIGN};
    return (Argument){PASSED_BYTES, .is_terminated = seen->flags & SEEN_TERMINATED,
                      .is_unsized = seen->flags & SEEN_UNSIZED,
                      .is_freed = is_freed(reader, seen->block), .bytes = g_steal_pointer(&bytes)};
}

static Argument pass_pointer(const Reader *reader, guint at)
{
    const Seen *seen = &reader->before[at];
    const ApiParameter *parameter = action_parameter(reader->action, at);
    if (parameter->role == ROLE_END && parameter->partner != API_NO_PARTNER) {
        guint64 start = reader->before[AT_PARAMETERS + parameter->partner].value;
        return (Argument){PASSED_NUMBER, .number = (gint64)(seen->value - start)};
    }
    bool is_library = seen->flags & SEEN_LIBRARY;
    Object *object = is_library ? object_at(reader, seen->value, seen->block, "") : NULL;
    if (object || (is_library && is_freed(reader, seen->block)))
        return pass_object(reader, object, seen->block);
    return (Argument){PASSED_FOREIGN};
}

static Argument pass_memory(Reader *reader, guint at)
{
    const Seen *before = &reader->before[at], *after = &reader->after[at];
    const ApiParameter *parameter = action_parameter(reader->action, at);
    const Object *object = object_at(reader, before->value, before->block, "");
    bool is_input = reader->probes.probes[at].flags & PROBE_IS_INPUT;
    if (before->flags & SEEN_LIBRARY &&
        (is_freed(reader, before->block) || (object && *object->type && !is_input)))
        return pass_pointer(reader, at);
    bool may_write =
        before->word != after->word || (parameter->uses & (USE_WRITTEN | USE_KEPT)) == USE_WRITTEN;
    bool is_cleared =
        before->flags & SEEN_ZERO && parameter->role == ROLE_BYTES && !(parameter->uses & USE_READ);
    bool is_written = (before->flags | after->flags) & SEEN_ROOM || before->flags & SEEN_UNSET ||
                      is_cleared || (!is_input && may_write && !parameter->type.is_const);
    /* The client's own pointer, which a callback writes through. */
    bool is_context = parameter->role == ROLE_UNKNOWN && parameter->type.kind == KIND_VOID &&
                      !(parameter->uses & USE_ADVANCED);
    if (is_written && !is_context)
        return (Argument){PASSED_ROOM, .number = before->size};
    return is_input ? pass_bytes(reader, at) : pass_pointer(reader, at);
}

/* A stream that has been read on since its last call is the same file. */
static Argument pass_stream(Reader *reader, guint at)
{
    const Seen *seen = &reader->before[at];
    void *identity = key(seen->value, hash_mix(seen->word, seen->block), "");
    File *file = g_hash_table_lookup(reader->files, identity);
    bool is_read = seen->flags & SEEN_READABLE || strstr(type_at(reader, at)->base, "istream");
    if (file && (!is_read || seen->size > file->offset))
        return (Argument){PASSED_FILE, .number = (gint64)file->number};
    file = g_memdup2(&(File){++reader->file_count, seen->size}, sizeof *file);
    g_hash_table_insert(reader->files, identity, file);
    GBytes *content = content_of(reader, seen);
    return (Argument){PASSED_FILE, .number = (gint64)file->number,
                      .bytes = content || !is_read ? content : g_bytes_new(NULL, 0)};
}

/* Only a callback of the library's own has a use for a stream as its context. */
static bool is_stream_context(const Reader *reader, guint at)
{
    bool has_own_callback = false;
    for (guint other = AT_PARAMETERS; other < reader->action->count; other++)
        has_own_callback |=
            reader->probes.probes[other].kind == PROBE_CALLBACK && reader->before[other].word;
    return has_own_callback && reader->before[at].flags & SEEN_STREAM;
}

static double real_of(const Probe *probe, guint64 value)
{
    union {
        guint64 bits;
        float narrow;
        double wide;
    } real = {value};
    return probe->size == sizeof real.narrow ? real.narrow : real.wide;
}

static Argument pass(Reader *reader, guint at)
{
    const Probe *probe = &reader->probes.probes[at];
    const Seen *seen = &reader->before[at];
    const GPtrArray *functions = reader->api->functions;
    if (!seen->value && probe->kind > PROBE_REAL && probe->kind != PROBE_DESCRIPTOR)
        return (Argument){PASSED_NULL};
    switch (probe->kind) {
    case PROBE_SIGNED:
    case PROBE_UNSIGNED:
        return (Argument){PASSED_NUMBER, .number = (gint64)seen->value};
    case PROBE_REAL:
        return (Argument){PASSED_REAL, .real = real_of(probe, seen->value)};
    case PROBE_POINTER:
        return is_stream_context(reader, at) ? pass_stream(reader, at) : pass_pointer(reader, at);
    case PROBE_OBJECT:
    case PROBE_RECORD:
        return pass_record(reader, at);
    case PROBE_NUMBER_AT:
        return pass_number_at(reader, at);
    case PROBE_POINTER_AT:
        return pass_pointer_at(reader, at);
    case PROBE_MEMORY:
        return pass_memory(reader, at);
    case PROBE_STRING:
    case PROBE_VIEW:
    case PROBE_VECTOR:
        return action_parameter(reader->action, at)->role == ROLE_RESULT ? (Argument){PASSED_BLANK}
                                                                         : pass_bytes(reader, at);
    case PROBE_WORDS:
        return pass_bytes(reader, at);
    case PROBE_STREAM:
    case PROBE_DESCRIPTOR:
        return pass_stream(reader, at);
    case PROBE_CALLBACK:
        return (Argument){PASSED_CALLBACK, .function = seen->word - 1 < functions->len
                                                           ? functions->pdata[seen->word - 1]
                                                           : NULL};
    default:
        return (Argument){at == AT_RECEIVER ? PASSED_NOTHING : PASSED_FOREIGN};
    }
}

/* --- What a call leaves --- */

/*
 * An object that the client made keeps its id, unless its maker gives the same address again, as
 * one with a pool does. A borrowed object is that of its latest lender.
 */
static Object *hand_out(const Reader *reader, guint at, guint64 address, guint32 block)
{
    const char *type = record_at(reader, at);
    const Object *known = object_at(reader, address, block, type);
    bool is_argument = false;
    for (guint other = 0; known && other < reader->action->count; other++)
        is_argument |= reader->action->arguments[other].object == known;
    bool is_own = known && known->is_fresh && known->maker->function != reader->action->function;
    if (!address || is_own || is_argument || (known && reader->action->is_lost))
        return NULL;
    return object_new(reader, reader->action, type, address, block);
}

static void note_products(const Reader *reader)
{
    Action *action = reader->action;
    for (guint at = 0; at < action->count; at++) {
        const Seen *seen = &reader->after[at];
        Argument *argument = &action->arguments[at];
        ProbeKind kind = reader->probes.probes[at].kind;
        bool is_new = at == AT_RESULT ? !action->is_thrown : argument->form == PASSED_BLANK;
        if (argument->object && (kind == PROBE_OBJECT || kind == PROBE_RECORD)) {
            place(reader, argument->object, seen->value, reader->before[at].block);
            note_content(reader, argument->object,
                         kind == PROBE_OBJECT ? seen : &reader->before[at]);
        } else if (is_new && at == AT_RESULT && (kind == PROBE_OBJECT || kind == PROBE_POINTER)) {
            argument->product = hand_out(reader, at, seen->value, seen->block);
        } else if (is_new && (kind == PROBE_OBJECT || kind == PROBE_RECORD)) {
            argument->product =
                object_new(reader, action, record_at(reader, at), seen->value, seen->block);
        } else if (kind == PROBE_POINTER_AT && (is_new || argument->is_freed) &&
                   (seen->word != reader->before[at].word || seen->word_block)) {
            argument->product = hand_out(reader, at, seen->word, seen->word_block);
        }
        if (argument->product && kind != PROBE_POINTER_AT)
            note_content(reader, argument->product, seen);
    }
}

static void note_callbacks(const Reader *reader)
{
    Action *action = reader->action;
    guint64 subject = 0;
    for (guint at = action->count; at-- > AT_RECEIVER;)
        subject =
            reader->probes.probes[at].kind == PROBE_OBJECT ? reader->before[at].value : subject;
    for (guint at = AT_PARAMETERS; at < action->count; at++) {
        if (action->arguments[at].form != PASSED_CALLBACK)
            continue;
        Giver *giver = giver_new(reader, (Place){action, at}, reader->before[at].value);
        guint64 objects[] = {subject, reader->after[AT_RESULT].value};
        for (size_t i = 0; i < G_N_ELEMENTS(objects); i++)
            g_hash_table_insert(reader->givers, key(reader->before[at].value, objects[i], ""),
                                giver);
    }
    const GArray *ran = reader->entry->callbacks;
    for (guint i = 0; ran && i < MIN(ran->len, MAX_PROBES); i++) {
        guint64 address = g_array_index(ran, guint64, i);
        const Giver *giver = g_hash_table_lookup(reader->givers, key(address, subject, ""));
        giver = giver ? giver : g_hash_table_lookup(reader->givers, key(address, 0, ""));
        if (giver && !action->callbacks)
            action->callbacks = g_array_new(false, false, sizeof(Place));
        if (giver)
            g_array_append_val(action->callbacks, giver->place);
    }
}

static void finish_feed(void *data)
{
    g_autofree Feed *feed = data;
    if (feed->whole)
        feed->first->whole = g_byte_array_free_to_bytes(feed->whole);
}

static void add_piece(Feed *feed, Argument *piece)
{
    gsize size = 0;
    const guint8 *bytes = g_bytes_get_data(piece->bytes, &size);
    g_byte_array_append(feed->whole, bytes, (guint)MIN(size, MAX_CONTENT_BYTES - feed->whole->len));
    piece->is_piece = true;
}

static void note_feed(Reader *reader, guint at)
{
    Argument *argument = &reader->action->arguments[at];
    const Seen *seen = &reader->before[at];
    const Object *subject = NULL;
    for (guint other = AT_RECEIVER; !subject && other < reader->action->count; other++)
        subject = reader->action->arguments[other].object;
    if (!subject || argument->form != PASSED_BYTES || !reader->probes.probes[at].length)
        return;
    void *identity = key(GPOINTER_TO_SIZE(subject), reader->probes.function * MAX_PROBES + at, "");
    Feed *feed = g_hash_table_lookup(reader->feeds, identity);
    gsize size = g_bytes_get_size(argument->bytes);
    bool goes_on = feed && feed->block == seen->block &&
                   (seen->value == feed->next ||
                    (seen->value == feed->refill && argument->bytes != feed->first->bytes));
    if (goes_on && reader->fed_bytes < MAX_LOG_BYTES) {
        reader->fed_bytes += size;
        if (!feed->whole) {
            reader->fed_bytes += g_bytes_get_size(feed->first->bytes);
            feed->whole = g_byte_array_new();
            add_piece(feed, feed->first);
        }
        add_piece(feed, argument);
    } else {
        feed = g_memdup2(&(Feed){argument, .block = seen->block}, sizeof *feed);
        g_hash_table_insert(reader->feeds, identity, feed);
    }
    feed->next = size ? seen->value + size : 0;
    feed->refill = size == seen->size ? seen->value : 0;
}

static Action *find_sizer(const Reader *reader)
{
    const GPtrArray *actions = reader->history->actions;
    for (guint at = AT_PARAMETERS; at < reader->action->count; at++) {
        guint reach = action_takes_size(reader->action, at) ? MIN(actions->len, SIZER_DISTANCE) : 0;
        for (guint back = 1; back <= reach; back++) {
            Action *earlier = actions->pdata[actions->len - back];
            if (action_returned_size(earlier, reader->action->arguments[at].number))
                return earlier;
        }
    }
    return NULL;
}

static bool is_or_extends(const Api *api, const char *type, const char *base)
{
    for (int depth = 0; depth < MAX_ANCESTORS && *type; depth++) {
        const ApiRecord *record = api_record(api, type);
        if (g_str_equal(type, base))
            return true;
        type = record ? record->parent : "";
    }
    return false;
}

static bool overrides(const ApiFunction *method, const ApiFunction *base)
{
    bool is_alike = base->form == FORM_METHOD && base->is_const == method->is_const &&
                    api_arity(base) == api_arity(method) &&
                    g_str_equal(name_unqualified(base->name), name_unqualified(method->name));
    for (int i = 0; is_alike && i < api_arity(method); i++)
        is_alike = g_str_equal(api_parameter(base, i)->type.spelling,
                               api_parameter(method, i)->type.spelling);
    return is_alike;
}

/* A virtual call runs a method of the object's true class, but the client named that of its type.
 */
static const ApiFunction *method_named(const Api *api, const Action *action)
{
    const ApiFunction *method = action->function;
    const Object *object = action->arguments[AT_RECEIVER].object;
    if (!object || is_or_extends(api, object->type, method->receiver))
        return method;
    for (guint i = 0; i < api->functions->len; i++) {
        const ApiFunction *base = api->functions->pdata[i];
        if (overrides(method, base) && is_or_extends(api, object->type, base->receiver))
            return base;
    }
    return method;
}

static void read_call(Reader *reader, const Entry *entry)
{
    reader->before = entry->before;
    reader->after = entry->after ? entry->after : entry->before;
    reader->probes = probes_of(reader->api, entry->event.function);
    Action *action = reader->action = action_new(ACTION_CALL, reader->probes.count);
    const ApiFunction *function = reader->api->functions->pdata[entry->event.function];
    action->function = function;
    action->is_thrown = entry->is_thrown;
    action->is_lost = !entry->after;
    bool constructs = function->form == FORM_CONSTRUCTOR;
    for (guint at = constructs ? AT_PARAMETERS : AT_RECEIVER; at < action->count; at++)
        action->arguments[at] = pass(reader, at);

    action->function = method_named(reader->api, action);
    Argument *result = &action->arguments[AT_RESULT];
    ProbeKind kind = reader->probes.probes[AT_RESULT].kind;
    guint64 value = reader->after[AT_RESULT].value;
    result->number = kind == PROBE_SIGNED || kind == PROBE_UNSIGNED ? (gint64)value
                                                                    : kind != PROBE_REAL && value;
    note_products(reader);
    if (constructs && !action->is_thrown) {
        const Seen *made = &reader->before[AT_RECEIVER];
        result->product = object_new(reader, action, function->receiver, made->value, made->block);
        result->number = 1;
    }
    note_callbacks(reader);
    for (guint at = AT_PARAMETERS; at < action->count; at++)
        note_feed(reader, at);
    action->sizer = find_sizer(reader);
    append(reader, action);
    for (guint i = 0; entry->freed && i < entry->freed->len; i++) {
        Object *object =
            find(reader->by_block, GUINT_TO_POINTER(g_array_index(entry->freed, guint64, i)));
        if (object)
            object->is_gone = true;
    }
}

static void read_free(const Reader *reader, const Event *event)
{
    Object *object = find(reader->by_block, GUINT_TO_POINTER(event->first));
    if (!object)
        return;
    object->is_gone = true;
    /* The memory of a struct that a call only filled is the client's own affair. */
    const ApiFunction *maker = object->maker->function;
    if (!maker || (!object->is_fresh && maker->form != FORM_CONSTRUCTOR))
        return;
    Action *action =
        action_new(event->second == FREED_BY_DELETE ? ACTION_DELETE : ACTION_FREE, AT_PARAMETERS);
    action->arguments[AT_RECEIVER] = (Argument){PASSED_OBJECT, .object = object, .is_freed = true};
    append(reader, action);
}

static void read_delivery(const Reader *reader, const Entry *entry)
{
    const Event *event = &entry->event;
    Giver *giver = g_hash_table_lookup(reader->givers, key(event->first, event->second, ""));
    giver = giver ? giver : g_hash_table_lookup(reader->givers, key(event->first, 0, ""));
    if (!giver || !event->size)
        return;
    if (event->function <= ANSWERS_ONE)
        giver->place.action->arguments[giver->place.at].answers = event->function;
    if (!giver->delivered)
        giver->delivered = g_byte_array_new();
    g_byte_array_append(giver->delivered, g_bytes_get_data(entry->delivered, NULL),
                        MIN(event->size, MAX_CONTENT_BYTES - giver->delivered->len));
}

static void read_gap(const Reader *reader, const Event *event)
{
    Object *object = object_at(reader, event->first, (guint32)event->second, "");
    if (object && !only_looks(reader->api->functions->pdata[event->function]))
        object->has_gap = true;
}

static void finish_giver(void *data)
{
    g_autofree Giver *giver = data;
    if (giver->delivered)
        giver->place.action->arguments[giver->place.at].bytes =
            g_byte_array_free_to_bytes(giver->delivered);
}

History *history_new(const Api *api, const Log *log)
{
    History *history = g_new(History, 1);
    *history = (History){g_ptr_array_new_with_free_func(action_free),
                         g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GHashTable) by_address = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_content = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_block = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) givers = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) files = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) feeds = g_hash_table_new_full(NULL, NULL, NULL, finish_feed);
    g_autoptr(GPtrArray) all_givers = g_ptr_array_new_with_free_func(finish_giver);
    Reader reader = {api,      log,    history, by_address, by_content,
                     by_block, givers, files,   feeds,      all_givers};
    for (guint i = 0; i < log->entries->len; i++) {
        const Entry *entry = reader.entry = &g_array_index(log->entries, Entry, i);
        if (entry->event.kind == EVENT_CALL)
            read_call(&reader, entry);
        else if (entry->event.kind == EVENT_FREE)
            read_free(&reader, &entry->event);
        else if (entry->event.kind == EVENT_DELIVERY)
            read_delivery(&reader, entry);
        else
            read_gap(&reader, &entry->event);
    }
    return history;
}

void history_free(History *history)
{
    g_ptr_array_unref(history->actions);
    g_ptr_array_unref(history->objects);
    g_free(history);
}
