#include "apimodel/expression.h"

#include <string.h>

#define MAX_EXPRESSION_BYTES 1000
#define THIS "$this"

bool expression_is_sound(const char *text)
{
    int depth = 0;
    for (const char *at = text; *at && depth >= 0; at++) {
        depth += (*at == '(') - (*at == ')');
        bool is_digraph = g_str_has_prefix(at, "<:") || g_str_has_prefix(at, ":>");
        if (is_digraph || (!g_ascii_isalnum(*at) && !strchr("_$:<>=!&|^~+-*.,() ", *at)))
            return false;
    }
    return depth == 0 && strlen(text) <= MAX_EXPRESSION_BYTES;
}

static bool is_operand(const char *text)
{
    return g_regex_match_simple("\\A[\\w$]+((->|\\.)\\w+)*\\z", text, G_REGEX_RAW, 0);
}

char *expression_expand(const char *text, const char *const *arguments)
{
    g_autoptr(GString) expanded = g_string_new(NULL);
    while (*text) {
        if (*text != '$') {
            g_string_append_c(expanded, *text++);
            continue;
        }
        bool is_this = g_str_has_prefix(text, THIS);
        size_t length = is_this ? strlen(THIS) : 1 + strspn(text + 1, "0123456789");
        guint64 position = is_this ? EXPRESSION_THIS : g_ascii_strtoull(text + 1, NULL, 10);
        if (length == 1 || position > EXPRESSION_THIS || !arguments[position])
            return NULL;
        bool is_whole = expanded->len && strchr("( ", expanded->str[expanded->len - 1]) &&
                        text[length] && strchr("),", text[length]) &&
                        (text[-1] == '(' || g_str_has_suffix(expanded->str, ", "));
        g_string_append_printf(expanded,
                               is_whole || is_operand(arguments[position]) ? "%s" : "(%s)",
                               arguments[position]);
        text += length;
    }
    return g_strdup(expanded->str);
}

char *expression_guard(const ApiFunction *function, const char *const *arguments)
{
    g_autoptr(GString) guard = g_string_new(NULL);
    for (guint i = 0; i < function->guards->len; i++) {
        g_autofree char *condition = expression_expand(function->guards->pdata[i], arguments);
        if (condition)
            g_string_append_printf(guard, function->guards->len > 1 ? "%s(%s)" : "%s%s",
                                   guard->len ? " && " : "", condition);
    }
    return guard->len ? g_strdup(guard->str) : NULL;
}
