#include "recorder/print.h"

#include "calls/calls.h"
#include "recorder/documents.h"

typedef struct {
    const Slice *slice;
    GString *text;
    GPtrArray *stored;
    GHashTable *objects, *files; /* the id of each */
    guint position;              /* of the step in hand */
} Printer;

static guint id_in(GHashTable *ids, const void *thing)
{
    if (!g_hash_table_contains(ids, thing))
        g_hash_table_insert(ids, (void *)thing, GUINT_TO_POINTER(g_hash_table_size(ids) + 1));
    return GPOINTER_TO_UINT(g_hash_table_lookup(ids, thing));
}

/* Starts a line, after ending the one before. */
G_GNUC_PRINTF(2, 3) static void line(const Printer *printer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_string_append_printf(printer->text, "%s" CALLS_TRACE_PREFIX "%s",
                           printer->text->len ? "\n" : "", g_strdelimit(words, "\r\n", ' '));
}

static const char *label_at(const Action *action, guint at)
{
    if (action->arguments[at].field)
        return action->arguments[at].field;
    return at == AT_RESULT     ? LABEL_RESULT
           : at == AT_RECEIVER ? LABEL_RECEIVER
                               : call_label(action->function, (int)(at - AT_PARAMETERS));
}

static bool has_action(const Slice *slice, const Action *action)
{
    for (guint i = 0; i < slice->count; i++) {
        if (slice->steps[i].action == action)
            return true;
    }
    return false;
}

static void print_bytes(const Printer *printer, const Argument *argument)
{
    gsize size = 0;
    const guint8 *bytes = g_bytes_get_data(argument->bytes, &size);
    g_string_append(printer->text, " hex=");
    for (gsize i = 0; i < MIN(size, MAX_PRINTED_BYTES); i++) {
        g_string_append_c(printer->text, "0123456789abcdef"[bytes[i] >> 4]);
        g_string_append_c(printer->text, "0123456789abcdef"[bytes[i] & 15]);
    }
    bool is_document = argument == printer->slice->document;
    g_string_append(printer->text, argument->is_terminated ? " terminated" : "");
    g_string_append(printer->text, is_document ? " document" : "");
    if (size > MAX_PRINTED_BYTES || (is_document && size)) {
        g_autofree char *name = documents_name(argument->bytes);
        g_string_append_printf(printer->text, " stored=%s", name);
        g_ptr_array_add(printer->stored, g_bytes_ref(argument->bytes));
    }
}

/* Calls are counted as `calls` lines are. */
static void print_source(const Printer *printer, gint64 size)
{
    int source = -1, calls = 0;
    for (guint i = 0; i < printer->position; i++) {
        const Action *earlier = printer->slice->steps[i].action;
        source = action_returned_size(earlier, size) ? calls : source;
        calls += earlier->kind == ACTION_CALL || earlier->kind == ACTION_MAKE;
    }
    if (source >= 0)
        g_string_append_printf(printer->text, " from=%d", source);
}

static void print_value(const Printer *printer, const char *operation, const Action *action,
                        guint at)
{
    static const char *const words[] = {
        [PASSED_NULL] = "null",  [PASSED_OBJECT] = "object=",      [PASSED_NUMBER] = "number=",
        [PASSED_REAL] = "real=", [PASSED_BYTES] = "bytes",         [PASSED_ROOM] = "room=",
        [PASSED_FILE] = "file=", [PASSED_CALLBACK] = "callback=0", [PASSED_FOREIGN] = "foreign"};
    const Argument *argument = &action->arguments[at];
    GString *text = printer->text;
    char real[G_ASCII_DTOSTR_BUF_SIZE];
    if (!words[argument->form])
        return;
    line(printer, "value %s %s %s", operation, label_at(action, at), words[argument->form]);
    if (argument->form == PASSED_OBJECT)
        g_string_append_printf(text, "%u", id_in(printer->objects, argument->object));
    else if (argument->form == PASSED_FILE)
        g_string_append_printf(text, "%u",
                               id_in(printer->files, GSIZE_TO_POINTER(argument->number)));
    else if (argument->form == PASSED_NUMBER || argument->form == PASSED_ROOM)
        g_string_append_printf(text, "%" G_GINT64_FORMAT, argument->number);
    else if (argument->form == PASSED_REAL)
        g_string_append(text, g_ascii_dtostr(real, sizeof real, argument->real));
    if (action_takes_size(action, at))
        print_source(printer, argument->number);
    if (argument->function)
        g_string_append_printf(text, " function=%s", argument->function->name);
    if (argument->answers == ANSWERS_ZERO || argument->answers == ANSWERS_ONE)
        g_string_append(text, argument->answers == ANSWERS_ONE ? " answers-one" : " answers-zero");
    if (argument->bytes)
        print_bytes(printer, argument);
}

/* Plain memory is worth an id only if the client gives it back. */
static void print_products(const Printer *printer, const char *operation, const Action *action)
{
    for (guint at = 0; at < action->count; at++) {
        const Object *object = action->arguments[at].product;
        if (!object || (!*object->type && !object->last_use))
            continue;
        bool is_owned = action->kind == ACTION_MAKE || action->function->form == FORM_CONSTRUCTOR ||
                        has_action(printer->slice, object->releaser);
        line(printer, "gives %s %s %u 0 %s%s%s", operation, label_at(action, at),
             id_in(printer->objects, object), is_owned ? "owned" : "-", *object->type ? " " : "",
             object->type);
    }
}

static void print_make(const Printer *printer, const Action *action)
{
    const Argument *made = &action->arguments[AT_RESULT];
    line(printer, "is make make - %s", made->product->type);
    if (made->bytes) {
        line(printer, "value make content bytes");
        print_bytes(printer, made);
    }
    print_value(printer, "make", action, AT_RECEIVER);
    line(printer, "calls make 1");
    print_products(printer, "make", action);
    line(printer, "returns make 1 result=1");
}

static void print_call(const Printer *printer, const SliceStep *step)
{
    const Action *action = step->action;
    g_autofree char *operation = call_operation_of(action->function);
    char shape[MAX_PROBES] = {SHAPE_DEFAULT};
    for (guint at = AT_PARAMETERS; at < action->count; at++)
        shape[at - AT_PARAMETERS] =
            action->arguments[at].form == PASSED_BLANK ? SHAPE_BLANK : SHAPE_BY_ROLE;
    line(printer, "is %s call %s %s", operation, shape, action->function->prototype);
    for (guint at = AT_RECEIVER; at < action->count; at++)
        print_value(printer, operation, action, at);
    line(printer, "calls %s 1 step", operation);
    for (guint i = 0; action->callbacks && i < action->callbacks->len; i++) {
        const Place *place = &g_array_index(action->callbacks, Place, i);
        g_autofree char *giver =
            place->action->function ? call_operation_of(place->action->function) : g_strdup("make");
        line(printer, "callback %s.%s", giver, label_at(place->action, place->at));
    }
    print_products(printer, operation, action);
    for (guint at = 0; at < action->count; at++) {
        if (action->arguments[at].is_freed)
            line(printer, "frees %s %s", operation, label_at(action, at));
    }
    line(printer, "returns %s 1 result=%" G_GINT64_FORMAT "%s", operation,
         action->arguments[AT_RESULT].number, action->is_thrown ? " thrown" : "");
    for (guint at = 0; at < action->count; at++) {
        if (action->arguments[at].has_output)
            g_string_append_printf(printer->text, " out.%s=%" G_GINT64_FORMAT, label_at(action, at),
                                   action->arguments[at].output);
    }
    if (step->repeats)
        g_string_append_printf(printer->text, " repeats=%u span=%u", step->repeats, step->span);
}

char *slice_print(const Slice *slice, GPtrArray *stored)
{
    g_autoptr(GHashTable) objects = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
    Printer printer = {slice, g_string_new(NULL), stored, objects, files};
    for (; printer.position < slice->count; printer.position++) {
        const SliceStep *step = &slice->steps[printer.position];
        const Action *action = step->action;
        if (action->kind == ACTION_CALL)
            print_call(&printer, step);
        else if (action->kind == ACTION_MAKE)
            print_make(&printer, action);
        else
            line(&printer, "releases %u %s", id_in(objects, action->arguments[AT_RECEIVER].object),
                 action->kind == ACTION_DELETE ? "delete" : "free");
    }
    return g_string_free(g_string_append_c(printer.text, '\n'), false);
}
