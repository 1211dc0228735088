#include "constraints/constraints.h"

#include "apimodel/api.h"
#include "base/text.h"

#include <string.h>

#define BUILT_IN_HEAD "static const char *built_in_rules(void)"
#define NAMES_A_CRASH "(?: \\(|crash: )[a-z]+(?:-[a-z]+)* in \\S"
#define MAX_QUOTED_CHARACTERS 60

static const char *const keys[] = {"operation", "argument", "rule", "value",
                                   "source",    "because",  NULL};

static const char *const rules_of_arguments[] = {
    "lent",     "present",   "changed", "kept",  "taken", "taken-on-success", "child",
    "apart",    "fed",       "fresh",   "spent", "owned", "spent-on-failure", "borrowed",
    "null",     "unsigned",  "small",   "zero",  "after", "never-after",      "finished-by",
    "nullable", "not-empty", NULL,
};

/* It is for the judge alone, and takes an argument or none. */
#define RULE_OF_BOTH "allowed"

static const char *const rules_of_operations[] = {"off", "paused", "favoured", "changes", NULL};

static bool is_identifier(const Json *value)
{
    return g_regex_match_simple("\\A[A-Za-z_][A-Za-z0-9_]*\\z", json_text(value), G_REGEX_RAW, 0);
}

static bool is_range(const Json *row)
{
    gint64 least = 0, most = 0;
    return constraint_range(row, &least, &most);
}

static bool is_role(const Json *row)
{
    ApiRole role = api_role_named(json_get_text(row, "value"));
    return role != ROLE_UNKNOWN && role != ROLE_LENGTH && role != ROLE_END;
}

static bool is_mask(const Json *row)
{
    return g_regex_match_simple("\\A(?:[1-9]\\d{0,8}|0[xX][[:xdigit:]]{1,8})\\z",
                                json_get_text(row, "value"), G_REGEX_RAW, 0);
}

static bool is_name(const Json *row)
{
    return g_regex_match_simple("\\A[A-Za-z_][\\w:]{0,99}\\z", json_get_text(row, "value"),
                                G_REGEX_RAW, 0);
}

/* Each of these takes an argument too. */
static const struct {
    const char *rule;
    bool (*is_sound)(const Json *row);
    const char *wanted;
} rules_with_values[] = {
    {"role", is_role,
     "one of bytes, string, path, format, output, array, count, result, object, flags, choice, "
     "index, number, callback, context, stream, descriptor"},
    {"length-of", is_name, "the name of the buffer"},
    {"range", is_range, "the least and the greatest number, as in 1..9"},
    {"flags", is_mask, "a mask, as in 0x1F"},
    {"made-by", is_name, "the name of an operation"},
    {"released-by", is_name, "the name of a function"},
};

static bool check_rule(const Json *row, GError **error)
{
    const char *rule = json_get_text(row, "rule");
    bool has_argument = json_get(row, "argument") != NULL;
    g_autoptr(GString) others = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(rules_with_values); i++) {
        g_string_append_printf(others, "%s, ", rules_with_values[i].rule);
        if (constraint_has_rule(row, rules_with_values[i].rule))
            return (has_argument && rules_with_values[i].is_sound(row)) ||
                   fail(error, FAULT_INVALID,
                        "the rule %s needs an \"argument\", and as \"value\" a text: %s", rule,
                        rules_with_values[i].wanted);
    }
    bool needs_argument = text_index(rules_of_arguments, rule) >= 0;
    bool takes_none = text_index(rules_of_operations, rule) >= 0;
    if (!needs_argument && !takes_none && !constraint_has_rule(row, RULE_OF_BOTH)) {
        g_autofree char *some = g_strjoinv(", ", (char **)rules_of_arguments);
        g_autofree char *more = g_strjoinv(", ", (char **)rules_of_operations);
        return fail(error, FAULT_INVALID, "\"rule\" must be one of %s, %s%s, " RULE_OF_BOTH, some,
                    others->str, more);
    }
    if (needs_argument && !has_argument)
        return fail(error, FAULT_INVALID, "the rule %s needs an \"argument\"", rule);
    if (takes_none && has_argument)
        return fail(error, FAULT_INVALID, "the rule %s takes no \"argument\"", rule);
    return !json_get(row, "value") ||
           fail(error, FAULT_INVALID, "the rule %s takes no \"value\"", rule);
}

bool constraints_check_row(const Json *row, GError **error)
{
    if (!json_is_object(row))
        return fail(error, FAULT_INVALID,
                    "it must be an object with an \"operation\" and a \"rule\"");
    json_each (member, row) {
        if (g_strv_contains(keys, json_key(member)))
            continue;
        g_autofree char *key = text_printable(json_key(member), -1, MAX_QUOTED_CHARACTERS);
        return fail(
            error, FAULT_INVALID,
            "\"%s\" is no key; there are operation, argument, rule, value, source and because",
            key);
    }
    if (!is_identifier(json_get(row, "operation")))
        return fail(error, FAULT_INVALID, "\"operation\" must be an identifier");
    if (json_get(row, "argument") && !is_identifier(json_get(row, "argument")))
        return fail(error, FAULT_INVALID, "\"argument\" must be an identifier");
    if (json_get(row, "because") && !json_is_string(json_get(row, "because")))
        return fail(error, FAULT_INVALID, "\"because\" must be text");
    if (json_get(row, "source") &&
        text_index(STRINGS("user", CONSTRAINT_TRIAL, CONSTRAINT_OBSERVED),
                   json_get_text(row, "source")) < 0)
        return fail(error, FAULT_INVALID, "\"source\" must be user, trial or observed");
    return check_rule(row, error);
}

bool constraints_check(const Json *rows, GError **error)
{
    if (!json_is_array(rows) || json_length(rows) > CONSTRAINTS_MAX_ROWS)
        return fail(error, FAULT_INVALID, "fuzz/%s must be an array of at most %d rows",
                    CONSTRAINTS_FILE, CONSTRAINTS_MAX_ROWS);
    int number = 0;
    json_each (row, rows) {
        number++;
        if (!constraints_check_row(row, error)) {
            g_prefix_error(error, "fuzz/%s, row %d: ", CONSTRAINTS_FILE, number);
            return false;
        }
    }
    return true;
}

/* Whatever the repository says of an argument, or of a whole operation, outranks a trial. */
static bool is_settled_by(const Json *preferred, const Json *row)
{
    json_each (own, preferred) {
        const char *argument = json_get_text(own, "argument");
        if (g_str_equal(json_get_text(own, "operation"), json_get_text(row, "operation")) &&
            (!*argument || g_str_equal(argument, json_get_text(row, "argument"))))
            return true;
    }
    return false;
}

static Json *first_rows(const Step *step)
{
    const Json *preferred = json_get(step_preferences(step), "constraints");
    Json *rows = preferred ? json_copy(preferred) : json_array();
    g_autoptr(Folder) fetched = step_recorded(step, NODE_INIT, ".", NULL);
    g_autoptr(Json) learned =
        fetched ? folder_read_json(fetched, CONSTRAINTS_LEARNED_IN_CORPUS, NULL) : NULL;
    json_each (row, learned) {
        if (!is_settled_by(preferred, row))
            constraints_add(rows, row);
    }
    return rows;
}

Json *constraints_load(const Step *step, GError **error)
{
    g_autofree char *path = step_source_path(step, CONSTRAINTS_FILE);
    if (!path)
        return first_rows(step);
    g_autoptr(Json) rows = folder_read_json(step->job, path, error);
    return rows && constraints_check(rows, error) ? g_steal_pointer(&rows) : NULL;
}

bool constraint_has_rule(const Json *row, const char *rule)
{
    return g_ascii_strcasecmp(json_get_text(row, "rule"), rule) == 0;
}

bool constraint_names_crash(const Json *row)
{
    return g_regex_match_simple(NAMES_A_CRASH, json_get_text(row, "because"), G_REGEX_RAW, 0);
}

bool constraint_is_from(const Json *row, const char *source)
{
    const char *own = json_get_text(row, "source");
    if (!*own && constraint_names_crash(row))
        own = CONSTRAINT_TRIAL;
    return g_ascii_strcasecmp(own, source) == 0;
}

bool constraint_range(const Json *row, gint64 *least, gint64 *most)
{
    g_auto(GStrv) ends = g_strsplit(json_get_text(row, "value"), "..", 2);
    return g_strv_length(ends) == 2 &&
           g_ascii_string_to_signed(g_strstrip(ends[0]), 10, G_MININT64, G_MAXINT64, least, NULL) &&
           g_ascii_string_to_signed(g_strstrip(ends[1]), 10, *least, G_MAXINT64, most, NULL);
}

bool constraint_is_order(const Json *row)
{
    return text_index(STRINGS("after", "never-after", "finished-by"), json_get_text(row, "rule")) >=
           0;
}

/* The row corrects the harness, so that the crash cannot come. */
static bool cures(const char *because, const char *signature)
{
    g_autofree char *aside = g_strconcat("(", signature, ")", NULL);
    return g_str_has_suffix(because, aside);
}

/* The row only keeps the harness away from the crash. */
static bool avoids(const char *because, const char *signature)
{
    g_autofree char *cause = g_strconcat(": ", signature, NULL);
    return g_str_has_suffix(because, cause);
}

static char *without_lines(const char *text)
{
    g_autoptr(GRegex) line = g_regex_new(":\\d+", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(line, text, -1, 0, "", 0, NULL);
}

/* A row outlasts its job, and the lines of the crash that it names may have moved by then. */
bool constraint_stems_from(const Json *row, const char *signature)
{
    g_autofree char *because = without_lines(json_get_text(row, "because"));
    g_autofree char *crash = without_lines(signature);
    return cures(because, crash) || avoids(because, crash);
}

Json *constraints_in_force_at(const Json *rows, const char *signature, bool was_cured)
{
    const Json *first_own = NULL;
    json_each (row, rows) {
        const char *because = json_get_text(row, "because");
        if (was_cured ? !first_own && cures(because, signature) : avoids(because, signature))
            first_own = row;
    }
    Json *earlier = json_array();
    for (const Json *row = json_first(rows); row != first_own; row = row->next)
        json_append(earlier, json_copy(row));
    return earlier;
}

static bool is_same(const Json *one, const Json *other)
{
    return g_str_equal(json_get_text(one, "operation"), json_get_text(other, "operation")) &&
           g_str_equal(json_get_text(one, "argument"), json_get_text(other, "argument")) &&
           constraint_has_rule(one, json_get_text(other, "rule"));
}

bool constraints_add(Json *rows, const Json *row)
{
    json_each (known, rows) {
        if (is_same(known, row))
            return false;
    }
    if (json_length(rows) >= CONSTRAINTS_MAX_ROWS)
        return false;
    json_set_text(json_append(rows, json_copy(row)), "source", CONSTRAINT_TRIAL);
    return true;
}

static void append_rule(GString *text, const Json *row)
{
    const char *argument = json_get_text(row, "argument");
    g_autofree char *rule = g_ascii_strdown(json_get_text(row, "rule"), -1);
    g_string_append_printf(text, "%s %s %s", json_get_text(row, "operation"),
                           *argument ? argument : "-", rule);
    gint64 least = 0, most = 0;
    if (constraint_range(row, &least, &most))
        g_string_append_printf(text, "=%" G_GINT64_FORMAT "..%" G_GINT64_FORMAT, least, most);
    else if (json_get(row, "value"))
        g_string_append_printf(text, "=%s", json_get_text(row, "value"));
}

char *constraints_text(const Json *rows)
{
    GString *text = g_string_new(NULL);
    json_each (row, rows) {
        append_rule(text, row);
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, false);
}

/* The definition, and not a declaration that comes before it. */
static const char *find_built_in(const char *source)
{
    for (const char *at = source; (at = strstr(at, BUILT_IN_HEAD)); at++) {
        if ((at == source || at[-1] == '\n') && at[strlen(BUILT_IN_HEAD)] != ';')
            return at;
    }
    return NULL;
}

char *constraints_bake(const char *source, const Json *rows)
{
    const char *start = find_built_in(source);
    if (!start)
        return g_strdup(source);
    GString *text = g_string_new_len(source, start - source);
    g_string_append(text, BUILT_IN_HEAD "\n{\n    return ");
    json_each (row, rows) {
        g_string_append(text, row == json_first(rows) ? "\"" : "\n           \"");
        append_rule(text, row);
        g_string_append(text, "\\n\"");
    }
    g_string_append(text, json_first(rows) ? ";\n}\n" : "\"\";\n}\n");
    return g_string_free(text, false);
}
