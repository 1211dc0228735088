#include "planner/summary/reached.h"

#include "apimodel/name.h"
#include "base/markdown.h"
#include "constraints/constraints.h"
#include "planner/summary/unreached.h"

#include <string.h>

#define HEADING "## Reached"
/* Coverage puts a function at its opening brace, and the index at its name. */
#define MAX_HEAD_LINES 12

static GString *without_sections(const char *page)
{
    g_autoptr(GRegex) section =
        g_regex_new("^(" HEADING "|" UNREACHED_HEADING ")[ \\t\\r]*$.*?(?=^## |\\z)",
                    G_REGEX_MULTILINE | G_REGEX_DOTALL | G_REGEX_RAW, 0, NULL);
    g_autofree char *rest = g_regex_replace_literal(section, page, -1, 0, "", 0, NULL);
    return g_string_new(g_strchomp(rest));
}

/* How many lines below the target's definition, which is its last evidence, the function starts. */
static int lines_below(const Json *target, const Json *function)
{
    const char *place = "";
    json_each (item, json_get(target, "evidence"))
        place = json_text(item);
    const char *file = json_get_text(function, "file");
    size_t length = strlen(file);
    if (strncmp(place, file, length) != 0 || place[length] != ':')
        return -1;
    gint64 line = CLAMP(g_ascii_strtoll(place + length + 1, NULL, 10), 0, G_MAXINT);
    return (int)MAX(json_get_int(function, "line") - line, -1);
}

/* Less is better, and G_MAXINT is no match. Names alone cannot tell overloads apart. */
static int mismatch(const Json *target, const Json *function)
{
    const char *api = json_get_text(target, "api");
    const char *name = json_get_text(function, "name");
    int below = lines_below(target, function);
    if (below >= 0 && below <= MAX_HEAD_LINES &&
        g_str_equal(name_unqualified(api), name_unqualified(name)))
        return below;
    if (g_str_equal(api, name))
        return MAX_HEAD_LINES + 1;
    return below == 0 || below == 1 ? MAX_HEAD_LINES + 2 + below : G_MAXINT;
}

static const Json *definition_of(const Json *target, const Json *functions)
{
    const Json *best = NULL;
    int least = G_MAXINT;
    json_each (function, functions) {
        int distance = mismatch(target, function);
        best = distance < least ? function : best;
        least = MIN(distance, least);
    }
    return best;
}

static void add_hindrance(GString *row, const Json *target, const Json *constraints)
{
    json_each (constraint, constraints) {
        bool is_off = constraint_has_rule(constraint, "off");
        if (!g_str_equal(json_get_text(constraint, "operation"),
                         json_get_text(target, "operation")) ||
            !(is_off || constraint_has_rule(constraint, "paused")))
            continue;
        g_string_append(row, is_off ? "Off. " : "Paused. ");
        markdown_text(row, json_get_text(constraint, "because"));
        return;
    }
}

static void add_row(GString *rows, const Json *target, const Json *function,
                    const Json *constraints)
{
    g_string_append(rows, "| ");
    markdown_code(rows, json_get_text(target, "api"));
    g_string_append(rows, " | ");
    markdown_code(rows, json_get_text(target, "build_target"));
    if (function)
        g_string_append_printf(
            rows, " | %s | %d of %d | ", json_get_number(function, "calls") > 0 ? "yes" : "no",
            json_get_int(function, "covered"), json_get_int(function, "branches"));
    else
        g_string_append(rows, " | not measured | | ");
    add_hindrance(rows, target, constraints);
    g_string_append(rows, " |\n");
}

char *reached_page(const char *page, const Json *targets, const Json *functions,
                   const Json *constraints, const Json *unreached)
{
    g_autoptr(GString) missed = g_string_new(NULL);
    g_autoptr(GString) reached = g_string_new(NULL);
    int total = 0;
    int count = 0;
    json_each (target, targets) {
        /* An existing harness names no function of the library. */
        if (json_get(target, "source"))
            continue;
        const Json *function = definition_of(target, functions);
        bool is_reached = json_get_number(function, "calls") > 0;
        add_row(is_reached ? reached : missed, target, function, constraints);
        total++;
        count += is_reached;
    }

    GString *text = without_sections(page);
    g_string_append_c(text, '\n');
    if (total > 0)
        g_string_append_printf(
            text,
            "\n" HEADING "\n\nThe corpus reaches %d of %d targets. The branches are those of the "
            "target's own body.\n\n"
            "| Target | Fuzzer | Reached | Branches | Note |\n| --- | --- | --- | --: | --- "
            "|\n%s%s",
            count, total, missed->str, reached->str);
    unreached_add_section(text, unreached);
    return g_string_free(text, false);
}
