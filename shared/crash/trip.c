#include "crash/trip.h"

#include "base/text.h"

#include <string.h>

#define PREFIX "round trip: "
#define OPENING PREFIX "fails "
#define FUNCTION PREFIX "by "
#define MAX_LINES 6
#define MAX_LINE_CHARACTERS 1200

/* The first pattern that fits the opening line applies. */
static const struct {
    const char *pattern;
    const char *sentence;
} assumptions[] = {
    {" lenient", "The round trip must hold for any text, although the parser refuses none."},
    {" binary", "The round trip must hold for a document that has control characters or is not "
                "UTF-8."},
    {" large", "The refusal is not at a limit on size or nesting."},
    {" respaced ", "White space and letter case must survive the round trip."},
};

static char *failure_of(const char *opening, const char *writer, const char *reader)
{
    if (strstr(opening, " refused "))
        return g_strdup_printf("%s refuses what %s has written", reader, writer);
    return g_strdup_printf("%s changes on its way through %s and %s",
                           strstr(opening, " respaced ") ? "white space or letter case" : "a value",
                           writer, reader);
}

void trip_amend(Report *report, const char *output)
{
    const char *start = g_strrstr(output, "\n" OPENING);
    if (!start || report->info->family != FAMILY_GIVING_UP ||
        stack_innermost(report->stack, OWNER_LIBRARY))
        return;
    g_auto(GStrv) lines = g_strsplit(start + 1, "\n", MAX_LINES + 1);
    g_autoptr(GPtrArray) stack = stack_new();
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < MAX_LINES && lines[i] && g_str_has_prefix(lines[i], PREFIX); i++) {
        g_autofree char *line = text_printable(lines[i], -1, MAX_LINE_CHARACTERS);
        g_string_append_printf(text, "%s\n", line);
        if (!g_str_has_prefix(line, FUNCTION))
            continue;
        g_autofree char *frame = g_strconcat("#0 0x0 in ", lines[i] + strlen(FUNCTION), NULL);
        g_ptr_array_add(stack, frame_parse(frame, ""));
    }
    if (stack->len != 2 || !lines[0])
        return;
    g_free(report->kind);
    report->kind = g_strdup(KIND_ROUND_TRIP);
    report->info = kind_info(KIND_ROUND_TRIP, false);
    g_free(report->assertion);
    report->assertion = failure_of(lines[0], ((const Frame *)stack->pdata[0])->function,
                                   ((const Frame *)stack->pdata[1])->function);
    g_string_append(text, report->text);
    g_free(report->text);
    report->text = g_string_free(g_steal_pointer(&text), false);
    g_ptr_array_unref(report->stack);
    report->stack = g_steal_pointer(&stack);
}

const char *trip_assumption(const Report *report)
{
    g_autofree char *opening = g_strndup(report->text, strcspn(report->text, "\n"));
    for (size_t i = 0; i < G_N_ELEMENTS(assumptions); i++) {
        if (strstr(opening, assumptions[i].pattern))
            return assumptions[i].sentence;
    }
    return NULL;
}
