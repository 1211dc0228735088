#include "planner/operations/faults.h"

#include "apimodel/name.h"
#include "base/text.h"
#include "constraints/constraints.h"

#include <string.h>

#define PREFIX "call_"
#define MAX_MESSAGE_CHARACTERS 200

/* For each line, the name of the static function or table that it belongs to, or NULL. */
static GPtrArray *owners_of(char *const *lines)
{
    g_autoptr(GRegex) start =
        g_regex_new("^static [^(=]*?(\\w+)(\\(|\\[\\])", G_REGEX_RAW, 0, NULL);
    GPtrArray *owners = g_ptr_array_new();
    const char *owner = NULL;
    for (; *lines; lines++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(start, *lines, 0, &match)) {
            g_autofree char *name = g_match_info_fetch(match, 1);
            owner = g_intern_string(name);
        }
        g_ptr_array_add(owners, (char *)owner);
        owner = **lines ? owner : NULL;
    }
    return owners;
}

static int turn_off(const char *owner, const Json *fault, Json *constraints)
{
    if (!owner || !g_str_has_prefix(owner, PREFIX) || g_str_equal(owner, PREFIX "release"))
        return 0;
    g_autofree char *message =
        text_printable(json_get_text(fault, "message"), -1, MAX_MESSAGE_CHARACTERS);
    g_autofree char *because = g_strconcat("it does not build: ", message, NULL);
    g_autoptr(Json) row = json_object();
    json_set_text(row, "operation", owner + strlen(PREFIX));
    json_set_text(row, "rule", "off");
    json_set_text(row, "because", because);
    return constraints_add(constraints, row);
}

static int turn_off_users(char *const *lines, const GPtrArray *owners, const char *name,
                          const Json *fault, Json *constraints)
{
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern = g_strconcat("^ .*\\b", escaped, "\\b", NULL);
    g_autoptr(GRegex) mention = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    int count = 0;
    for (guint i = 0; mention && *name && i < owners->len; i++) {
        if (g_regex_match(mention, lines[i], 0, NULL))
            count += turn_off(owners->pdata[i], fault, constraints);
    }
    return count;
}

int faults_turn_off(const char *source, const Json *errors, Json *constraints)
{
    g_auto(GStrv) lines = g_strsplit(source, "\n", -1);
    g_autoptr(GPtrArray) owners = owners_of(lines);
    int count = 0;
    json_each (fault, errors) {
        guint line = (guint)json_get_int(fault, "line");
        const char *owner = line >= 1 && line <= owners->len ? owners->pdata[line - 1] : NULL;
        const char *symbol = json_get_text(fault, "symbol");
        g_autofree char *function = g_strndup(symbol, strcspn(symbol, "("));
        if (owner && g_str_has_prefix(owner, PREFIX))
            count += turn_off(owner, fault, constraints);
        else if (*symbol == '<')
            count += turn_off_users(lines, owners, symbol, fault, constraints);
        else if (!owner || !g_str_has_prefix(owner, "harness_"))
            count += turn_off_users(lines, owners, owner ? owner : name_unqualified(function),
                                    fault, constraints);
    }
    return count;
}
