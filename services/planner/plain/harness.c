/* Lays a tree of calls out in order, with what must follow each: checks, writers and releases. */
#include "planner/plain/harness.h"

#include "apimodel/name.h"
#include "calls/emit.h"
#include "calls/plain.h"

#define SCRATCH_BYTES 4096
#define SCRATCH_ELEMENTS 256

typedef struct {
    const Api *api;
    GString *text;
    GPtrArray *deferred; /* lines that end what has been begun, the latest last */
    const CallTree *target;
    const ApiParameter *bulk; /* gets the document */
    int fields;
    guint choice_bytes; /* that are taken */
    int objects;
} Layout;

/* A call as it is being laid out. */
typedef struct {
    const CallTree *call;
    const char *operation;
    int objects[POSITION_RESULT + 1]; /* their ids, or 0 */
} Site;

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

static const char *label_at(const CallTree *call, int position)
{
    return position == POSITION_RESULT     ? LABEL_RESULT
           : position == POSITION_RECEIVER ? LABEL_RECEIVER
                                           : call_label(call->function, position);
}

/* ---- Values ---- */

/* Most of the input goes to the parser: to its sized bytes if it has some, else its first string.
 */
static void find_bulk(Layout *layout, const CallTree *call, const CallTree *parser, int *best_rank)
{
    for (int i = POSITION_RECEIVER; i >= 0; i--) {
        if (call->arguments[i].supply == SUPPLY_MADE)
            find_bulk(layout, call->arguments[i].maker, parser, best_rank);
    }
    for (int i = 0; i < api_arity(call->function); i++) {
        const ApiParameter *parameter = api_parameter(call->function, i);
        int rank = 8 * (call->function == parser->function) + 4 * !parameter->type.extent +
                   2 * !name_has(parameter->name, WORDS_KEY) +
                   (parameter->partner != API_NO_PARTNER);
        if (api_is_input(parameter) && call->arguments[i].supply == SUPPLY_BY_ROLE &&
            rank > *best_rank) {
            layout->bulk = parameter;
            *best_rank = rank;
        }
    }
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

/* NULL where the role alone tells the printer what to pass. */
static char *value_by_role(Layout *layout, const ApiFunction *function,
                           const ApiParameter *parameter)
{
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

/* ---- Calls ---- */

/* Gives the id of the call's product. `subject` is the object for SUPPLY_SUBJECT. */
static int lay_out(Layout *layout, const CallTree *call, int subject);

static void lay_out_objects(Layout *layout, Site *site, int subject)
{
    const CallTree *call = site->call;
    for (int i = POSITION_RECEIVER; i >= 0; i--) {
        Supply supply = call->arguments[i].supply;
        if (supply == SUPPLY_MADE || supply == SUPPLY_SUBJECT)
            site->objects[i] =
                supply == SUPPLY_MADE ? lay_out(layout, call->arguments[i].maker, 0) : subject;
    }
    if (call->arguments[POSITION_RECEIVER].supply != SUPPLY_BLANK)
        return;
    const char *record = call->function->receiver;
    site->objects[POSITION_RECEIVER] = ++layout->objects;
    say(layout, "is make make - %s", record);
    say(layout, "calls make 1");
    say(layout, "gives make " LABEL_RESULT " %d 0 owned %s", layout->objects, record);
    defer(layout, g_strdup("end"));
}

static void lay_out_arguments(Layout *layout, const Site *site)
{
    static const char shapes[] = {
        [SUPPLY_ABSENT] = SHAPE_DEFAULT, [SUPPLY_BY_ROLE] = SHAPE_BY_ROLE,
        [SUPPLY_NULL] = SHAPE_NULL,      [SUPPLY_BLANK] = SHAPE_BLANK,
        [SUPPLY_MADE] = SHAPE_BY_ROLE,   [SUPPLY_SUBJECT] = SHAPE_BY_ROLE};
    const CallTree *call = site->call;
    const ApiFunction *function = call->function;
    char shape[API_MAX_PARAMETERS + 2] = {SHAPE_DEFAULT};
    if (site->objects[POSITION_RECEIVER])
        say(layout, "value %s " LABEL_RECEIVER " object=%d", site->operation,
            site->objects[POSITION_RECEIVER]);
    for (int i = 0; i < api_arity(function); i++) {
        Supply supply = call->arguments[i].supply;
        shape[i] = shapes[supply];
        g_autofree char *value = site->objects[i] ? g_strdup_printf("object=%d", site->objects[i])
                                 : supply == SUPPLY_BY_ROLE
                                     ? value_by_role(layout, function, api_parameter(function, i))
                                     : NULL;
        if (value)
            say(layout, "value %s %s %s", site->operation, call_label(function, i), value);
    }
    g_autofree char *prototype = g_strdelimit(g_strdup(function->prototype), "\r\n", ' ');
    say(layout, "is %s call %s %s", site->operation, shape, prototype);
}

/* Whether the call leaves a struct that is fit to use and to clean up only if it succeeds. */
static bool depends_on_status(const CallTree *call)
{
    const ApiFunction *function = call->function;
    if (function->success == SUCCESS_UNKNOWN || function->result.pointers ||
        call->arguments[POSITION_RESULT].release)
        return false;
    for (int i = 0; i < api_arity(function); i++) {
        const Argument *argument = &call->arguments[i];
        if (argument->supply == SUPPLY_BLANK && (argument->release || i == call->product))
            return true;
    }
    return false;
}

static void lay_out_products(Layout *layout, Site *site)
{
    const CallTree *call = site->call;
    for (int i = 0; i <= POSITION_RESULT; i++) {
        const Argument *argument = &call->arguments[i];
        bool is_left = i == POSITION_RESULT
                           ? argument->release != RELEASE_NOTHING
                           : argument->supply == SUPPLY_BLANK ||
                                 (argument->supply == SUPPLY_BY_ROLE &&
                                  api_parameter(call->function, i)->role == ROLE_RESULT);
        if (!is_left || site->objects[i])
            continue;
        site->objects[i] = ++layout->objects;
        say(layout, "gives %s %s %d 0 %s %s", site->operation, label_at(call, i), layout->objects,
            argument->release ? "owned" : "-", call_record(call, i));
    }
}

/* Turns the object into text, in one of several ways that the input picks. */
static void lay_out_writers(Layout *layout, const GPtrArray *writers, int object)
{
    g_autofree char *choice = writers->len > 1 ? choose(layout, CHOICE_BELOW, writers->len) : NULL;
    guint first = layout->choice_bytes, most = first;
    for (guint i = 0; i < writers->len; i++) {
        guint mark = layout->deferred->len;
        if (choice) {
            say(layout, "if-choice %s %u", choice, i);
            defer(layout, g_strdup("end"));
        }
        layout->choice_bytes = first;
        lay_out(layout, writers->pdata[i], object);
        most = MAX(most, layout->choice_bytes);
        unwind(layout, mark);
    }
    layout->choice_bytes = most;
}

static bool is_pointer_at(const CallTree *call, int position)
{
    if (position >= POSITION_RECEIVER)
        return position == POSITION_RESULT && call->function->result.pointers;
    const ApiType *type = &api_parameter(call->function, position)->type;
    return type->pointers > !type->is_reference;
}

/* Defers the release of what the call left at a position, and writes it out if that is planned. */
static void lay_out_aftermath(Layout *layout, const Site *site, int position)
{
    const Argument *argument = &site->call->arguments[position];
    int object = site->objects[position];
    guint mark = layout->deferred->len;
    bool may_be_null = argument->release && is_pointer_at(site->call, position);
    if (may_be_null) {
        say(layout, "if %d", object);
        defer(layout, g_strdup("end"));
    }
    if (argument->release)
        defer(layout,
              g_strdup_printf("releases %d %s", object,
                              argument->release == RELEASE_BY_FUNCTION ? argument->releaser->name
                              : argument->release == RELEASE_BY_FREE   ? "free"
                                                                       : "delete"));
    if (argument->writers)
        lay_out_writers(layout, argument->writers, object);
    if (may_be_null && position != site->call->product)
        unwind(layout, mark);
}

static int lay_out(Layout *layout, const CallTree *call, int subject)
{
    g_autofree char *operation = call_operation_of(call->function);
    Site site = {call, operation};
    lay_out_objects(layout, &site, subject);
    lay_out_arguments(layout, &site);
    say(layout, "calls %s 1%s%s", operation, call == layout->target ? " step" : "",
        depends_on_status(call) ? " checked" : "");
    defer(layout, g_strdup("end"));
    lay_out_products(layout, &site);
    for (int i = 0; i <= POSITION_RESULT; i++) {
        if (i != call->product && site.objects[i])
            lay_out_aftermath(layout, &site, i);
    }
    if (call->finisher)
        lay_out(layout, call->finisher, site.objects[call->subject]);
    if (call->product < 0)
        return 0;
    lay_out_aftermath(layout, &site, call->product);
    return site.objects[call->product];
}

char *harness_plan(const Caller *caller, const GPtrArray *calls)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GPtrArray) deferred = g_ptr_array_new();
    const ApiFunction *startup = catalog_startup(caller_catalog(caller));
    for (guint i = 0; i < calls->len; i++) {
        const CallTree *call = calls->pdata[i];
        Layout layout = {caller_api(caller), text, deferred, call,
                         .choice_bytes = plain_selector_bytes(calls->len)};
        int rank = -1;
        find_bulk(&layout, call, call->is_operation ? call->arguments[call->subject].maker : call,
                  &rank);
        say(&layout, "plans");
        if (startup)
            say(&layout, "starts %s", startup->name);
        lay_out(&layout, call, 0);
        unwind(&layout, 0);
    }
    return g_string_free(text, false);
}
