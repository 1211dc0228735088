#include "planner/java/sources.h"

#include "apimodel/name.h"
#include "base/text.h"
#include "calls/calls.h"

#include <string.h>

/* A method's code may have 64 KiB. */
#define ROWS_A_METHOD 100
#define MAX_MAKING_DEPTH 2

/* clang-format off */
#define EACH_CLASS(X) \
    X(Arguments) X(Call) X(Choices) X(Controls) X(Experiments) X(Faults) X(Operation) X(Plain) \
    X(Pool) X(Program) X(Repertoire) X(Rules) X(Run) X(Script) X(Source) X(Statement) \
    X(Term) X(Values) X(Watchdog)
/* clang-format on */
#define DECLARE(name) extern const char embedded_##name##_java[];
#define ROW(name) "harness/" #name ".java", embedded_##name##_java,

EACH_CLASS(DECLARE)
extern const char embedded_plain_java_in[], embedded_operations_java_in[];

const char *const *sources_engine(void)
{
    static const char *const files[] = {EACH_CLASS(ROW) NULL};
    return files;
}

static const char *method_name(const ApiFunction *function)
{
    return function->form == FORM_CONSTRUCTOR ? "new" : name_unqualified(function->name);
}

static char *object_of(const Members *members, const char *type, int depth);

static char *callee_of(const Members *members, const ApiFunction *function, int depth)
{
    if (function->form != FORM_METHOD)
        return function->form == FORM_CONSTRUCTOR ? g_strconcat("new ", function->receiver, NULL)
                                                  : g_strdup(function->name);
    g_autofree char *object = object_of(members, function->receiver, depth + 1);
    return object ? g_strconcat(object, ".", method_name(function), NULL) : NULL;
}

/* By a constructor, a factory or a builder that needs no arguments. */
static char *object_of(const Members *members, const char *type, int depth)
{
    const GPtrArray *usable = members_usable(members);
    const ApiFunction *best = NULL;
    for (guint i = 0; i < usable->len && depth <= MAX_MAKING_DEPTH; i++) {
        const ApiFunction *function = ((const Member *)usable->pdata[i])->function;
        if (g_str_equal(function->receiver, type) && function->form == FORM_METHOD &&
            name_has(method_name(function), WORDS_JAVA_SETTING_UP))
            return NULL;
        bool makes =
            !api_arity(function) && g_str_equal(function->result.spelling, type) &&
            (function->form != FORM_METHOD || name_has(method_name(function), WORDS_JAVA_BUILD));
        if (makes && (!best || best->form == FORM_METHOD))
            best = function;
    }
    g_autofree char *callee = best ? callee_of(members, best, depth) : NULL;
    return callee ? g_strconcat(callee, "()", NULL) : NULL;
}

char *sources_callee(const Members *members, const ApiFunction *function)
{
    return callee_of(members, function, 0);
}

char *sources_plain_call(const Members *members, const Member *reader)
{
    const ApiFunction *function = reader->function;
    if (reader->conduct != CONDUCT_READS || reader->ways[0] > WAY_FILE)
        return NULL;
    const char *type = api_parameter(function, 0)->type.spelling;
    bool is_array = g_str_equal(type, "byte[]");
    g_autoptr(GString) arguments = g_string_new(NULL);
    g_string_printf(arguments, "Values.%s(%s.class, data)",
                    reader->ways[0] == WAY_FILE ? "file" : "input", type);
    for (int i = 1; i < api_arity(function); i++) {
        if (!is_array || (reader->ways[i] != WAY_INDEX && reader->ways[i] != WAY_LENGTH))
            return NULL;
        g_string_append(arguments, reader->ways[i] == WAY_INDEX ? ", 0" : ", data.length");
    }
    g_autofree char *callee = callee_of(members, function, 0);
    return callee ? g_strdup_printf("%s(%s)", callee, arguments->str) : NULL;
}

static void append_exceptions(GString *text, const char *lead, const ApiFunction *function)
{
    for (guint i = 0; i < function->exceptions->len; i++)
        g_string_append_printf(text, "%s\"%s\"", i ? ", " : lead,
                               (const char *)function->exceptions->pdata[i]);
}

char *sources_mark_classes(const char *code)
{
    g_autoptr(GRegex) class =
        g_regex_new("(?<![\\w.])((?:[a-z]\\w*\\.)+[A-Z]\\w*)", G_REGEX_RAW, 0, NULL);
    return g_regex_replace(class, code, -1, 0, "`\\1`", 0, NULL);
}

/* The call as Plain.java takes it: with its input and length left open, and its class marked. */
static char *format_of(const char *call)
{
    static const char *const rewrites[][2] = {
        {"Values\\.\\w+\\((?:java\\.lang\\.)?(String|byte\\[\\])\\.class, data\\)", "%1$s"},
        {"Values\\.\\w+\\(([^,]+)\\.class, data\\)", "(\\1) %1$s"},
        {"data\\.length", "%2$d"},
    };
    g_autofree char *text = g_strdup(call);
    for (size_t i = 0; i < G_N_ELEMENTS(rewrites); i++) {
        g_autoptr(GRegex) regex = g_regex_new(rewrites[i][0], G_REGEX_RAW, 0, NULL);
        g_autofree char *earlier = text;
        text = g_regex_replace(regex, earlier, -1, 0, rewrites[i][1], 0, NULL);
    }
    return sources_mark_classes(text);
}

char *sources_plain(const char *name, const Members *members, const Member *reader)
{
    g_autofree char *call = sources_plain_call(members, reader);
    g_autoptr(GString) documented = g_string_new(NULL);
    append_exceptions(documented, ", ", reader->function);
    g_autofree char *operation = call_operation_of(reader->function);
    g_autofree char *format = format_of(call);
    return text_expand(embedded_plain_java_in,
                       STRINGS("name", name, "call", call, "format", format, "operation", operation,
                               "documented", documented->str),
                       NULL);
}

static void append_argument(GString *text, Way way, const ApiParameter *parameter)
{
    const char *const *ways = STRINGS("document", "file", "text", "pattern", "output", "length",
                                      "index", "size", "number", "any");
    g_string_append_printf(text, ", %s(%s.class)", ways[way], parameter->type.spelling);
    gint64 usual = 0;
    if ((way == WAY_SIZE || way == WAY_NUMBER) && parameter->values->len &&
        g_ascii_string_to_signed(parameter->values->pdata[0], 10, G_MININT, G_MAXINT, &usual, NULL))
        g_string_append_printf(text, ".usually(%d)", (int)usual);
}

static void append_row(GString *text, const Member *member)
{
    const char *const *verbs = STRINGS("reads", "readsPart", "uses", "configures", "edits");
    const ApiFunction *function = member->function;
    g_string_append_printf(text, "    %s(%s.class, \"%s\"", verbs[member->conduct],
                           function->receiver, method_name(function));
    for (int i = 0; i < api_arity(function); i++)
        append_argument(text, member->ways[i], api_parameter(function, i));
    append_exceptions(text, ")\n        .documents(", function);
    if (member->guard)
        g_string_append_printf(text, ")\n        .guardedBy(\"%s\"", method_name(member->guard));
    if (member->count)
        g_string_append_printf(text, ")\n        .countedBy(\"%s\"", method_name(member->count));
    g_string_append(text, ");\n");
}

/* javac reads \u escapes before anything else, so ASCII's special characters take octal ones. */
void sources_append_literal(GString *text, GBytes *phrase)
{
    size_t size = 0;
    const char *bytes = g_bytes_get_data(phrase, &size);
    g_autofree char *valid = g_utf8_make_valid(bytes, (gssize)size);
    g_autofree gunichar2 *units = g_utf8_to_utf16(valid, -1, NULL, NULL, NULL);
    g_string_append(text, text->len ? ",\n        \"" : "\n        \"");
    for (const gunichar2 *unit = units; *unit; unit++) {
        if (*unit == '"')
            g_string_append(text, "\\\"");
        else if (*unit < 0x80 && g_ascii_isprint(*unit) && *unit != '\\')
            g_string_append_c(text, (char)*unit);
        else
            g_string_append_printf(text, *unit < 0x80 ? "\\%03o" : "\\u%04x", *unit);
    }
    g_string_append_c(text, '"');
}

char *sources_operations(const char *name, const GPtrArray *rows, const GPtrArray *phrases,
                         const char *rules)
{
    g_autoptr(GString) parts = g_string_new(NULL);
    g_autoptr(GString) methods = g_string_new(NULL);
    for (guint first = 0, number = 1; first < rows->len; first += ROWS_A_METHOD, number++) {
        g_string_append_printf(parts, "    list%u();\n", number);
        g_string_append_printf(methods, "\n  private void list%u() {\n", number);
        for (guint i = first; i < MIN(first + ROWS_A_METHOD, rows->len); i++)
            append_row(methods, rows->pdata[i]);
        g_string_append(methods, "  }\n");
    }
    g_autoptr(GString) literals = g_string_new(NULL);
    for (guint i = 0; i < phrases->len; i++)
        sources_append_literal(literals, phrases->pdata[i]);
    g_autoptr(GString) quoted_rules = g_string_new(NULL);
    g_auto(GStrv) lines = text_lines(rules);
    for (char **line = lines; *line && **line; line++) {
        g_autoptr(GBytes) rule = g_bytes_new(*line, strlen(*line));
        sources_append_literal(quoted_rules, rule);
    }
    return text_expand(embedded_operations_java_in,
                       STRINGS("name", name, "rules", quoted_rules->str, "parts", parts->str,
                               "phrases", literals->str, "rows", methods->str),
                       NULL);
}
