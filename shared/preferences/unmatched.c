#include "preferences/unmatched.h"

#include "base/text.h"

#define MAX_MESSAGE_CHARACTERS 700

bool unmatched_is_full(const Json *rows)
{
    return json_length(rows) > UNMATCHED_MAX_ROWS;
}

static bool has_message(const Json *rows, const char *message)
{
    json_each (row, rows) {
        if (g_str_equal(json_get_text(row, "message"), message))
            return true;
    }
    return false;
}

Json *unmatched_say(Json *rows, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *message =
        g_strdelimit(text_printable(text, -1, MAX_MESSAGE_CHARACTERS), "\n", ' ');
    if (unmatched_is_full(rows) || has_message(rows, message))
        return NULL;
    Json *row = json_append(rows, json_object());
    bool is_last = unmatched_is_full(rows);
    json_set_text(row, "message", is_last ? "there are more; correct these first" : message);
    return is_last ? NULL : row;
}

Json *unmatched_add(Json *rows, const char *where, const char *name, const char *thing,
                    const char *nearest)
{
    return unmatched_say(rows, "%s: \"%s\" matches no %s%s%s", where, name, thing,
                         nearest ? "; the nearest is " : "", nearest ? nearest : "");
}

void unmatched_report(const Step *step, const Json *rows, Json *facts)
{
    const Json *earlier = json_get(step_facts(step, step->node), UNMATCHED_FACT);
    json_each (row, rows) {
        if (!has_message(earlier, json_get_text(row, "message")))
            step_log(step, LEVEL_WARN, CATEGORY_JOB, "%s", json_get_text(row, "message"));
    }
    json_set(facts, UNMATCHED_FACT, json_copy(rows));
}
