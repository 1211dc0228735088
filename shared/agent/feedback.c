#include "agent/feedback.h"

#include "base/text.h"
#include "llm/redact.h"

#include <string.h>

#define BRIEF_LINES 8
#define MAX_PLACES 5
#define QUOTED_PLACES 2
#define LINES_AROUND 6
#define MAX_QUOTED_CHARACTERS 100

const char *feedback_level_name(FeedbackLevel level)
{
    return STRINGS("BRIEF", "DETAILED", "REDIRECT", "STALLED")[level];
}

FeedbackLevel feedback_climb(Json *seen, const char *fingerprint, int edits)
{
    Json *record = json_ensure_object(seen, fingerprint);
    int earlier = json_get_int(record, "count");
    json_add_number(record, "count", 1);
    if (earlier == FEEDBACK_REDIRECT)
        json_set_number(record, "edits", edits);
    if (earlier <= FEEDBACK_REDIRECT)
        return (FeedbackLevel)earlier;
    return edits > json_get_int(record, "edits") ? FEEDBACK_STALLED : FEEDBACK_REDIRECT;
}

/* A tool names a file from wherever it ran, so the longest ending that exists is taken. */
static char *in_workspace(const Browser *browser, const char *named)
{
    g_autofree char *tidy = guard_tidy(named);
    for (const char *rest = tidy; rest; rest = strchr(rest, '/')) {
        rest += *rest == '/';
        if (guard_judge(browser->guard, rest, false).verdict == VERDICT_ALLOW &&
            desk_has_file(browser->desk, rest))
            return g_strdup(rest);
    }
    return NULL;
}

static void append_places(GString *text, const Browser *browser, const char *output, int quotes)
{
    g_autoptr(Json) places = failure_places(output);
    g_autoptr(Json) shown = json_array();
    json_each (place, places) {
        g_autofree char *path = in_workspace(browser, json_get_text(place, "path"));
        int line = json_get_int(place, "line");
        g_autofree char *name = path ? g_strdup_printf("%s:%d", path, line) : NULL;
        if (!name || json_has_text(shown, name) || json_length(shown) == MAX_PLACES)
            continue;
        json_append(shown, json_string(name));
        g_autofree char *source = quotes-- > 0 ? browse_read(browser, path, line - LINES_AROUND,
                                                             line + LINES_AROUND, NULL)
                                               : NULL;
        g_string_append_printf(text, "At %s\n%s", name, source ? source : "");
    }
}

char *feedback_evidence(const Browser *browser, FeedbackLevel level, const Failure *failure,
                        const char *output)
{
    bool is_brief = level == FEEDBACK_BRIEF;
    GString *text = g_string_new(NULL);
    for (int i = 0; failure->lines[i] && (!is_brief || i < BRIEF_LINES); i++)
        g_string_append_printf(text, "%s\n", failure->lines[i]);
    append_places(text, browser, output, is_brief ? 0 : QUOTED_PLACES);
    if (!is_brief) {
        g_autofree char *tail = text_tail(output, strlen(output), browser->max_bytes / 3);
        g_string_append_printf(text, "The end of the output:\n%s", tail);
    }
    return g_string_free(text, false);
}

static char *quote(const Json *edit, const char *member, const char *key)
{
    char *text = redact(json_get_text(edit, member), -1, key, MAX_QUOTED_CHARACTERS);
    return g_strstrip(g_strdelimit(text, "\n", ' '));
}

char *feedback_describe_edit(const Json *edit, const char *key)
{
    if (!json_get(edit, "old"))
        return g_strdup_printf("%s: written anew", json_get_text(edit, "path"));
    g_autofree char *old = quote(edit, "old", key);
    g_autofree char *new = quote(edit, "new", key);
    return g_strdup_printf("%s: `%s` became `%s`", json_get_text(edit, "path"), old, new);
}
