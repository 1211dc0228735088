/* Writes a sequence as a plan: which values the input gives, and each call's checks and releases.
 */
#include "planner/plain/harness.h"

#include "apimodel/name.h"
#include "calls/emit.h"
#include "calls/output.h"
#include "calls/plain.h"
#include "planner/operations/replay.h"

#include <string.h>

#define SCRATCH_BYTES 4096
#define SCRATCH_ELEMENTS 256

typedef struct {
    const Api *api;
    GString *text;
    GPtrArray *deferred; /* lines that end what has been begun, the latest last */
    const Sequence *sequence;
    const ApiParameter *bulk; /* gets the document */
    int fields;
    int files;
    guint choice_bytes; /* that are taken */
} Layout;

static G_GNUC_PRINTF(2, 3) void say(const Layout *layout, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_append(layout->text, CALLS_TRACE_PREFIX);
    g_string_append_vprintf(layout->text, format, arguments);
    g_string_append_c(layout->text, '\n');
    va_end(arguments);
}

/* It takes the line over. */
static void defer(const Layout *layout, char *line)
{
    g_ptr_array_add(layout->deferred, line);
}

static void unwind(const Layout *layout, guint mark)
{
    while (layout->deferred->len > mark) {
        g_autofree char *line =
            g_ptr_array_steal_index(layout->deferred, layout->deferred->len - 1);
        say(layout, "%s", line);
    }
}

/* ---- Values ---- */

/* Most of the input goes to the reader: to its sized bytes if it has some, else its first string.
 */
static const ApiParameter *bulk_of(const Sequence *sequence)
{
    const ApiParameter *bulk = NULL;
    int best_rank = -1;
    for (guint i = 0; i < sequence->links->len; i++) {
        const Operation *operation = sequence_at(sequence, i)->operation;
        for (int j = 0; operation->function && j < api_arity(operation->function); j++) {
            const ApiParameter *parameter = api_parameter(operation->function, j);
            int rank = 8 * (operation == sequence->reader) + 4 * !parameter->type.extent +
                       2 * !name_has(parameter->name, WORDS_KEY) +
                       (parameter->partner != API_NO_PARTNER);
            if (api_is_input(parameter) && operation->slots[j].give == GIVE_BY_ROLE &&
                rank > best_rank) {
                bulk = parameter;
                best_rank = rank;
            }
        }
    }
    return bulk;
}

/* The most that a buffer's length can say, whether or not it is signed; 0 if any input fits. */
static int length_limit(const ApiFunction *function, const ApiParameter *buffer)
{
    const ApiParameter *length =
        buffer->partner == API_NO_PARTNER ? NULL : api_parameter(function, buffer->partner);
    if (!length || length->role != ROLE_LENGTH)
        return 0;
    return length->type.size == 1 ? G_MAXINT8 : length->type.size == 2 ? G_MAXINT16 : 0;
}

static char *choose(Layout *layout, ChoiceKind kind, guint limit)
{
    guint width = kind == CHOICE_MASK ? (g_bit_storage(limit) + 7) / 8 : limit > 256 ? 2 : 1;
    layout->choice_bytes += width;
    return g_strdup_printf("%u:%u:%u:%u", kind, layout->choice_bytes - width, width, limit);
}

static char *open_bytes(Layout *layout, const ApiFunction *function, const ApiParameter *buffer)
{
    bool is_bulk = buffer == layout->bulk;
    bool asserts_size = buffer->partner != API_NO_PARTNER &&
                        api_parameter(function, buffer->partner)->uses & USE_ASSERTED;
    /* A maker that serves two arguments has the document once. */
    layout->bulk = is_bulk ? NULL : layout->bulk;
    return g_strdup_printf(
        "bytes part=%d most=%d%s%s%s", is_bulk ? 0 : ++layout->fields,
        length_limit(function, buffer), is_bulk ? " document" : "",
        asserts_size ? " not-empty" : "",
        buffer->role == ROLE_STRING && !api_is_text_class(&buffer->type) ? " terminated" : "");
}

/* An input without choices gets the most room, and one with them tries every smaller size. */
static char *open_room(Layout *layout, const ApiFunction *function, const ApiParameter *buffer)
{
    if (buffer->partner == API_NO_PARTNER)
        return g_strdup_printf("room=%d", buffer->type.extent);
    int limit = length_limit(function, buffer);
    int most =
        MIN(buffer->type.size > 1 ? SCRATCH_ELEMENTS : SCRATCH_BYTES, limit ? limit : G_MAXINT);
    g_autofree char *choice = choose(layout, CHOICE_DOWN, (guint)most);
    return g_strconcat("room choice=", choice, NULL);
}

static char *open_number(Layout *layout, const ApiParameter *parameter)
{
    g_autofree char *choice = NULL;
    if (parameter->role == ROLE_CHOICE && parameter->type.kind == KIND_ENUM) {
        g_autoptr(GPtrArray) constants =
            emit_enumerators(api_enum(layout->api, parameter->type.base));
        if (constants->len < 2)
            return g_strdup_printf("number=%d ordinary",
                                   constants->len ? ((ApiConstant *)constants->pdata[0])->value
                                                  : 0);
        choice = choose(layout, CHOICE_ENUMERATOR, constants->len);
    } else if (parameter->role == ROLE_FLAGS) {
        choice = choose(layout, CHOICE_MASK, parameter->mask);
    } else if (parameter->role == ROLE_CHOICE) {
        choice = choose(layout, CHOICE_BELOW, 2);
    } else if (parameter->uses & USE_DIVISOR) {
        choice = choose(layout, CHOICE_ABOVE, G_MAXINT8);
    } else {
        choice = choose(layout, CHOICE_BELOW, parameter->type.size == 1 ? G_MAXINT8 + 1 : 256);
    }
    return g_strconcat("number choice=", choice, NULL);
}

/* What a leg passes, whatever its input. NULL for a value that is as in any other plan. */
static char *ordinary_value(Layout *layout, const ApiParameter *parameter)
{
    const ApiEnum *enumeration = api_enum(layout->api, parameter->type.base);
    switch (parameter->role) {
    case ROLE_OUTPUT:
        return g_strdup_printf("room=%d", MAX(parameter->type.extent, OUTPUT_ROOM));
    case ROLE_FLAGS:
    case ROLE_CHOICE:
        return g_strdup_printf("number=%d ordinary",
                               parameter->role == ROLE_CHOICE && enumeration &&
                                       enumeration->constants->len
                                   ? ((ApiConstant *)enumeration->constants->pdata[0])->value
                                   : 0);
    case ROLE_NUMBER:
        return g_strdup("number=0 usual=0 ordinary");
    case ROLE_STREAM:
        return strstr(parameter->type.base, "std::")
                   ? NULL
                   : g_strdup_printf("file=%d hex=", ++layout->files);
    default:
        return NULL;
    }
}

/* NULL where the role alone tells the printer what to pass. */
static char *value_by_role(Layout *layout, const ApiFunction *function,
                           const ApiParameter *parameter)
{
    char *ordinary = layout->sequence->is_leg ? ordinary_value(layout, parameter) : NULL;
    if (ordinary)
        return ordinary;
    switch (parameter->role) {
    case ROLE_BYTES:
    case ROLE_STRING:
        return open_bytes(layout, function, parameter);
    case ROLE_OUTPUT:
    case ROLE_ARRAY:
        return open_room(layout, function, parameter);
    case ROLE_FLAGS:
    case ROLE_CHOICE:
    case ROLE_NUMBER:
        return open_number(layout, parameter);
    case ROLE_INDEX:
        return g_strdup("number=0 ordinary");
    case ROLE_CALLBACK:
        return g_strdup("callback=0 ordinary");
    default:
        return NULL;
    }
}

static char *with_hex(const char *words, GBytes *bytes)
{
    GString *text = g_string_new(words);
    size_t size = 0;
    const guint8 *data = bytes ? g_bytes_get_data(bytes, &size) : NULL;
    g_string_append(text, " hex=");
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(text, "%02x", data[i]);
    return g_string_free(text, false);
}

/* The document, room and flags are open. All else is as the program had it. */
static char *value_as_recorded(Layout *layout, const ApiFunction *function,
                               const ApiParameter *parameter, const Value *value)
{
    bool is_document = value->marks & MARK_DOCUMENT;
    if (value->form == VALUE_NULL && parameter->role != ROLE_RESULT)
        return g_strdup("null ordinary");
    if (is_document && api_is_input(parameter))
        layout->bulk = parameter;
    else if (api_is_input(parameter))
        return with_hex(parameter->role == ROLE_STRING ? "bytes ordinary terminated"
                                                       : "bytes ordinary",
                        value->bytes);
    else if (is_document && parameter->role == ROLE_CALLBACK)
        return g_strdup("callback=0 ordinary part=0 document");
    else if (value->form == VALUE_FILE && parameter->role != ROLE_CONTEXT)
        return g_strdup_printf("file=%d %s", ++layout->files,
                               is_document ? "part=0 document" : "hex=");
    else if (value->form == VALUE_NUMBER && parameter->role != ROLE_FLAGS &&
             parameter->role != ROLE_LENGTH)
        return g_strdup_printf("number=%" G_GINT64_FORMAT " ordinary", value->number);
    return value_by_role(layout, function, parameter);
}

/* ---- Calls ---- */

static char *value_at(Layout *layout, const Link *link, int position)
{
    const Operation *operation = link->operation;
    const Slot *slot = &operation->slots[position];
    if (slot->give == GIVE_OBJECT)
        return link->objects[position] ? g_strdup_printf("object=%d", link->objects[position])
                                       : g_strdup("null ordinary");
    if (slot->give != GIVE_BY_ROLE)
        return NULL;
    const ApiParameter *parameter = api_parameter(operation->function, position);
    const Value *recorded =
        link->recorded ? call_value(link->recorded, operation_label(operation, position)) : NULL;
    if (slot->delegate && link->objects[operation->context])
        return g_strconcat("callback=0 ordinary function=", slot->delegate->name, NULL);
    if (recorded)
        return value_as_recorded(layout, operation->function, parameter, recorded);
    return slot->traits & TRAIT_EXTRA ? g_strdup("null ordinary")
                                      : value_by_role(layout, operation->function, parameter);
}

/* Whether later calls, or the cleaning up of a struct, depend on the call's success. */
static bool needs_success(const Link *link, const Call *recorded)
{
    const ApiFunction *function = link->operation->function;
    if (!function || function->success == SUCCESS_UNKNOWN || function->result.pointers ||
        link->objects[POSITION_RESULT])
        return false;
    for (int i = 0; i < api_arity(function); i++) {
        if (link->operation->slots[i].give == GIVE_BLANK && link->objects[i])
            return true;
    }
    return recorded != NULL;
}

static char *check_of(const Link *link, bool is_last)
{
    const Call *recorded = is_last && !link->loops ? NULL : link->recorded;
    if (needs_success(link, recorded))
        return g_strdup(" checked");
    return recorded && recorded->function && recorded->has_result &&
                   replay_has_verdict(recorded->function)
               ? g_strdup_printf(" checked result=%" G_GINT64_FORMAT, recorded->result)
               : g_strdup("");
}

/* A status that the library does not explain is taken to be 0 for success. The samples test that.
 */
static char *check_in_leg(const Layout *layout, const Link *link, bool is_last)
{
    const Sequence *leg = layout->sequence;
    const ApiFunction *function = link->operation->function;
    const ApiType *type = function ? &function->result : NULL;
    bool is_output =
        is_last && (leg->output == OUTPUT_RESULT ||
                    output_at(layout->api, function, leg->output).length == OUTPUT_RESULT);
    const char *check = "";
    if (!type || type->pointers || is_output || output_is_size(type))
        check = "";
    else if (type->kind == KIND_RECORD)
        check = api_is_cpp(layout->api) && link->operation == leg->reader &&
                        !link->objects[POSITION_RESULT]
                    ? " checked"
                    : "";
    else if (type->kind == KIND_BOOL || type->kind == KIND_INTEGER || type->kind == KIND_ENUM)
        check = function->success || type->kind == KIND_BOOL ? " checked" : " checked result=0";
    return is_last ? g_strdup_printf("%s output=%d", check, leg->output) : g_strdup(check);
}

static bool is_pointer_at(const Operation *operation, int position)
{
    const ApiFunction *function = operation->function;
    if (!function || operation->slots[position].give == GIVE_BLANK)
        return false;
    if (position == POSITION_RESULT)
        return function->result.pointers;
    const ApiType *type = &api_parameter(function, position)->type;
    return type->pointers > !type->is_reference;
}

/* Whether a later call is given an object with an id from `least` to `most`. */
static bool is_used_after(const Sequence *sequence, guint position, int least, int most)
{
    for (guint i = position + 1; i < sequence->links->len; i++) {
        const Link *link = sequence_at(sequence, i);
        for (int j = 0; j <= POSITION_RECEIVER; j++) {
            if (link->operation->slots[j].give == GIVE_OBJECT && link->objects[j] >= least &&
                link->objects[j] <= most)
                return true;
        }
    }
    return false;
}

/* Tests what the call has left at a position for null, and defers its release. */
static void lay_out_product(const Layout *layout, const Link *link, int position, bool is_needed)
{
    const Slot *slot = &link->operation->slots[position];
    int object = link->objects[position];
    bool is_pointer = is_pointer_at(link->operation, position);
    Release release = slot->traits & TRAIT_OWNED ? slot->release : (Release){0};
    bool is_released = release.function || (is_pointer && release.kind != RELEASE_NOTHING);
    guint mark = layout->deferred->len;
    if (is_pointer && (is_released || is_needed)) {
        say(layout, "if %d", object);
        defer(layout, g_strdup("end"));
    }
    if (is_released)
        defer(layout, g_strdup_printf("releases %d %s", object,
                                      release.function                  ? release.function->name
                                      : release.kind == RELEASE_BY_FREE ? "free"
                                                                        : "delete"));
    if (is_pointer && !is_needed)
        unwind(layout, mark);
}

static bool leaves(const Link *link, int position)
{
    return link->objects[position] && link->operation->slots[position].give != GIVE_OBJECT;
}

static void lay_out_call(Layout *layout, guint at)
{
    const Link *link = sequence_at(layout->sequence, at);
    const Operation *operation = link->operation;
    for (int place = 0; operation->function && place <= POSITION_RECEIVER; place++) {
        int i = place ? place - 1 : POSITION_RECEIVER;
        g_autofree char *value = value_at(layout, link, i);
        if (value)
            say(layout, "value %s %s %s", operation->name, operation_label(operation, i), value);
    }
    g_autofree char *identity = operation_identity(operation);
    bool is_last = at + 1 == layout->sequence->links->len;
    g_autofree char *check =
        layout->sequence->is_leg ? check_in_leg(layout, link, is_last) : check_of(link, is_last);
    say(layout, "is %s %s", operation->name, identity);
    say(layout, "calls %s 1%s%s%s", operation->name,
        operation == layout->sequence->target ? " step" : "", link->loops ? " loops" : "", check);
    defer(layout, g_strdup("end"));
    for (int i = 0; i <= POSITION_RESULT; i++) {
        const Slot *slot = &operation->slots[i];
        if (leaves(link, i))
            say(layout, "gives %s %s %d 0 %s %s", operation->name, operation_label(operation, i),
                link->objects[i], slot->traits & TRAIT_OWNED ? "owned" : "-",
                slot->type ? slot->type->record->name : "");
    }
    /* What no later call needs is released first, since the others may be null. */
    for (int wanted = 0; wanted <= 1; wanted++) {
        for (int i = 0; i <= POSITION_RESULT; i++) {
            bool is_needed =
                is_used_after(layout->sequence, at, link->objects[i], link->objects[i]) ||
                (link->loops && i == POSITION_RESULT);
            if (leaves(link, i) && is_needed == wanted)
                lay_out_product(layout, link, i, is_needed);
        }
    }
}

/* Gives the position after them. They share their choice bytes, since only one runs. */
static guint lay_out_rivals(Layout *layout, guint first)
{
    guint count = sequence_at(layout->sequence, first)->rivals;
    g_autofree char *choice = count > 1 ? choose(layout, CHOICE_BELOW, count) : NULL;
    guint taken = layout->choice_bytes, most = taken;
    for (guint i = 0; i < count; i++) {
        guint mark = layout->deferred->len;
        if (choice) {
            say(layout, "if-choice %s %u", choice, i);
            defer(layout, g_strdup("end"));
        }
        layout->choice_bytes = taken;
        lay_out_call(layout, first + i);
        most = MAX(most, layout->choice_bytes);
        unwind(layout, mark);
    }
    layout->choice_bytes = most;
    return first + count;
}

/* Lays out a call and, within its block, all that need it. Gives the position after those. */
static guint lay_out(Layout *layout, guint first)
{
    const Sequence *sequence = layout->sequence;
    const Link *link = sequence_at(sequence, first);
    if (link->rivals)
        return lay_out_rivals(layout, first);
    int least = G_MAXINT;
    for (int i = 0; i <= POSITION_RESULT; i++)
        least = leaves(link, i) ? MIN(least, link->objects[i]) : least;
    guint mark = layout->deferred->len, next = first + 1;
    lay_out_call(layout, first);
    while (next < sequence->links->len && (sequence->slice || sequence->is_leg ||
                                           is_used_after(sequence, next - 1, least, G_MAXINT)))
        next = lay_out(layout, next);
    unwind(layout, mark);
    return next;
}

char *harness_plan(const Repertoire *repertoire, const GPtrArray *sequences)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GPtrArray) deferred = g_ptr_array_new();
    const ApiFunction *startup = catalog_startup(repertoire->catalog);
    for (guint i = 0; i < sequences->len; i++) {
        const Sequence *sequence = sequences->pdata[i];
        Layout layout = {repertoire->api,
                         text,
                         deferred,
                         sequence,
                         sequence->slice ? NULL : bulk_of(sequence),
                         .choice_bytes = plain_selector_bytes(sequences->len)};
        say(&layout, "plans");
        if (sequence->slice)
            say(&layout, "records %s %u", sequence->slice->program, sequence->slice->times);
        if (startup)
            say(&layout, "starts %s", startup->name);
        for (guint next = 0; next < sequence->links->len;)
            next = lay_out(&layout, next);
    }
    return g_string_free(text, false);
}

bool harness_can_print(const Repertoire *repertoire, const Sequence *sequence)
{
    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    g_ptr_array_add(alone, (void *)sequence);
    g_autofree char *plans = harness_plan(repertoire, alone);
    g_autoptr(Plain) plain = plain_read(plans, repertoire->api);
    g_autofree char *source = plain_print(plain, NULL);
    return source != NULL;
}
