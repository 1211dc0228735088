/* The round trips of a Java library: methods that take or give one String or byte[]. */
#include "planner/trips/trips.h"

#include "base/text.h"
#include "planner/java/sources.h"

#include <string.h>

#define SOURCE "RoundTripsFuzzer.java"
#define MAX_READERS 8
#define MAX_WRITERS 4 /* of one reader's object */
#define MAX_CONVERTERS 100
/* Stands for a leg's input in its plan, which is an expression and a format of Java's. */
#define INPUT "%s"

extern const char embedded_trips_java_in[], embedded_Trips_java[], embedded_Likeness_java[];

static bool is_data(const ApiType *type)
{
    return g_strv_contains(STRINGS("byte[]", "java.lang.String", "String"), type->spelling);
}

/* The type of its one parameter, if that is data which it reads; else NULL. */
static const char *takes_of(const Member *member)
{
    const ApiFunction *function = member->function;
    const ApiParameter *only = api_arity(function) == 1 ? api_parameter(function, 0) : NULL;
    return only && is_data(&only->type) && api_is_input(only) ? only->type.spelling : NULL;
}

/* NULL if its receiver cannot simply be made. */
static char *call_of(const Members *members, const ApiFunction *function, const char *argument)
{
    g_autofree char *callee = sources_callee(members, function);
    return callee ? g_strdup_printf("%s(%s)", callee, argument) : NULL;
}

/* A getter gives only a part. */
static bool is_named_as_printer(const ApiFunction *function)
{
    return !api_is_named(function, WORDS_GETTING_AS) &&
           (api_is_named(function, WORDS_SERIALISING) || api_is_named(function, WORDS_ENCODING) ||
            g_regex_match_simple("\\Ato[A-Z]", name_unqualified(function->name), G_REGEX_RAW, 0));
}

/* The expression in which the function prints what `parsed` gives, or NULL. */
static char *printing_of(const Members *members, const ApiFunction *function, const char *type,
                         const char *parsed)
{
    if (!api_arity(function) && function->form == FORM_METHOD &&
        members_is_a(members, type, function->receiver))
        return g_strdup_printf("%s.%s()", parsed, name_unqualified(function->name));
    const ApiType *taken = api_arity(function) == 1 ? &api_parameter(function, 0)->type : NULL;
    return taken && members_is_a(members, type, taken->spelling)
               ? call_of(members, function, parsed)
               : NULL;
}

static bool add_printers(const Members *members, const ApiFunction *reader, const char *takes,
                         const char *parsed, GPtrArray *legs)
{
    const GPtrArray *usable = members_usable(members);
    guint first = legs->len;
    for (guint i = 0; i < usable->len && legs->len - first < MAX_WRITERS; i++) {
        const ApiFunction *writer = ((const Member *)usable->pdata[i])->function;
        char *plan = g_str_equal(writer->result.spelling, takes) && is_named_as_printer(writer)
                         ? printing_of(members, writer, reader->result.spelling, parsed)
                         : NULL;
        if (plan)
            legs_add(legs, (Leg){reader, writer, takes, takes, .plan = plan});
    }
    return legs->len > first;
}

void trips_find_java(const Means *means, GPtrArray *legs)
{
    const GPtrArray *usable = members_usable(means->members);
    for (guint i = 0, readers = 0, converters = 0; i < usable->len; i++) {
        const Member *member = usable->pdata[i];
        const ApiFunction *function = member->function;
        const char *takes = takes_of(member);
        g_autofree char *call = takes ? call_of(means->members, function, INPUT) : NULL;
        if (call && is_data(&function->result) && converters++ < MAX_CONVERTERS)
            legs_add(legs, (Leg){function, function, takes, function->result.spelling,
                                 .plan = g_steal_pointer(&call)});
        else if (call && member->conduct == CONDUCT_READS && readers < MAX_READERS)
            readers += add_printers(means->members, function, takes, call, legs);
    }
}

/* The lambda, and its source as Trips.java takes it. */
static void append_leg(GString *rows, const Leg *leg)
{
    g_autofree char *cast = g_strdup_printf("(%s) it", leg->takes);
    g_autoptr(GString) code = g_string_new(leg->plan);
    g_string_replace(code, INPUT, cast, 1);
    g_autofree char *format = sources_mark_classes(leg->plan);
    g_string_append_printf(rows, ",\n        new Trips.Leg(\"%s\", it -> %s)", format, code->str);
}

static void append_place(GString *rows, const Api *api, const ApiFunction *function)
{
    g_autofree char *place = trips_place(api, function);
    g_autoptr(GBytes) bytes = g_bytes_new(place, strlen(place));
    sources_append_literal(rows, bytes);
}

const char *trips_write_java(const Synthesis *synthesis, const Trips *trips, GError **error)
{
    g_autoptr(GString) rows = g_string_new(NULL);
    for (guint i = 0; i < trips->pairs->len; i++) {
        const Pair *pair = &g_array_index(trips->pairs, Pair, i);
        g_autofree char *seal = pair_seal(pair);
        g_string_append_printf(rows, "    TRIPS.add(\n        \"%s\",\n        %s.class", seal,
                               pair->there->takes);
        append_place(rows, synthesis->means->api, pair_writer(pair));
        append_place(rows, synthesis->means->api, pair_reader(pair));
        append_leg(rows, pair->there);
        if (!pair_prints(pair))
            append_leg(rows, pair->back);
        g_string_append(rows, ");\n");
    }
    g_autofree char *text = text_expand(
        embedded_trips_java_in,
        STRINGS("binary", trips->is_binary ? "true" : "false", "rows", rows->str), error);
    const Folder *folder = synthesis->step->public;
    return text && folder_write_text(folder, "fuzz/" SOURCE, text, error) &&
                   folder_write_text(folder, "fuzz/harness/Trips.java", embedded_Trips_java,
                                     error) &&
                   folder_write_text(folder, "fuzz/harness/Likeness.java", embedded_Likeness_java,
                                     error)
               ? SOURCE
               : NULL;
}
