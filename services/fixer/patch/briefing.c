/* What the rules and the model get to know of a finding. */
#include "fixer/patch/case.h"

#include "agent/browse.h"
#include "agent/diff.h"
#include "base/text.h"
#include "fixer/language.h"
#include "fixer/patch/remedies.h"
#include "llm/prompts.h"

#define MAX_FRAMES 4
#define LINES_BEFORE 30
#define LINES_AFTER 15
#define MAX_EXCERPT_BYTES 4000
#define FRAME_PLACE " .*?\\b((?:src|fuzz)/[^" RAW_SPACE ":]+):(\\d{1,7})"

/* Reports count the checkout's lines, even those of a patched copy. */
static int line_on_desk(const Desk *desk, const char *path, int line)
{
    Desk checkout = {{desk->roots[0], desk->roots[1]}};
    g_autoptr(GString) original = desk_read(&checkout, path, NULL);
    g_autoptr(GString) patched = desk_read(desk, path, NULL);
    return original && patched ? diff_follow_line(original, patched, line) : line;
}

Json *case_remedies(const Case *subject)
{
    const Desk *desk = &subject->consult->host.desk;
    const char *file = json_get_text(subject->finding, "file");
    g_autofree char *path = g_strconcat("src/", file, NULL);
    g_autoptr(GString) source = subject->harness ? NULL : desk_read(desk, path, NULL);
    if (!source)
        return json_array();
    const char *language = json_get_text(step_facts(subject->consult->step, NODE_INIT), "language");
    Json *proposals = remedies_propose(&(Crash){
        .kind = json_get_text(subject->finding, "kind"),
        .report = subject->report,
        .source = source->str,
        .line = line_on_desk(desk, path, json_get_int(subject->finding, "line")),
        .is_cpp = g_str_equal(language, "c++") && !g_str_has_suffix(file, ".c"),
    });
    json_each (proposal, proposals)
        json_set_text(proposal, "path", path);
    return proposals;
}

static void add_frame(GString *text, const Case *subject, const char *path, int line)
{
    const LoopHost *host = &subject->consult->host;
    Browser browser = {&host->desk, host->guard, host->key, MAX_EXCERPT_BYTES, host->stop};
    line = line_on_desk(&host->desk, path, line);
    g_autofree char *excerpt =
        guard_judge(host->guard, path, false).verdict == VERDICT_ALLOW
            ? browse_read(&browser, path, line - LINES_BEFORE, line + LINES_AFTER, NULL)
            : NULL;
    if (excerpt)
        g_string_append_printf(text, "%s:%d. %s\n", path, line, excerpt);
}

static char *code_on_stack(const Case *subject)
{
    g_autofree char *relatives =
        consult_symbol(subject->consult, json_get_text(subject->finding, "function"));
    GString *text = g_string_new(relatives);
    g_autofree char *pattern =
        g_strconcat(traits_of(subject->consult->step)->frame_pattern, FRAME_PLACE, NULL);
    g_autoptr(GRegex) frame = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(frame, subject->report, 0, &match);
    for (int count = 0; count < MAX_FRAMES && g_match_info_matches(match); count++) {
        g_autofree char *path = g_match_info_fetch(match, 1);
        g_autofree char *line = g_match_info_fetch(match, 2);
        add_frame(text, subject, path, (int)g_ascii_strtoll(line, NULL, 10));
        g_match_info_next(match, NULL);
    }
    return g_string_free(text, false);
}

char *case_task(const Case *subject, const Json *refused)
{
    const Consult *consult = subject->consult;
    g_autofree char *frames = code_on_stack(subject);
    g_auto(GStrv) sentences = json_to_strv(refused);
    g_autofree char *lines = g_strjoinv("\n", sentences);
    g_autofree char *finding = consult_data(consult, subject->report);
    g_autofree char *code = consult_data(consult, frames);
    g_autofree char *tried = *lines ? consult_data(consult, lines) : g_strdup("none.");
    return prompts_fill(consult->prompts,
                        subject->harness ? "fix_crash_harness_error" : "fix_crash_upstream_bug",
                        STRINGS("finding", finding, "code", code, "tried", tried, "harness",
                                subject->harness ? subject->harness : ""));
}
