/* The two pages of a finding. */
#include "runner/triage/finding.h"

#include "base/markdown.h"
#include "base/text.h"

#define MAX_FRAMES 8
#define CONTEXT_LINES 2
#define MAX_SOURCE_COLUMNS 160
#define PREVIEW_BYTES 256
#define BYTES_PER_ROW 16

typedef struct {
    GString *text;
    SourceReader *read_source;
    const void *context;
} Page;

static void add_place(GString *page, const Frame *frame)
{
    g_autofree char *place =
        frame->line ? g_strdup_printf("%s:%d", frame->file, frame->line) : g_strdup(frame->file);
    markdown_code(page, frame->function);
    g_string_append(page, " at ");
    markdown_code(page, place);
}

static void add_title(GString *page, const Finding *finding)
{
    const Frame *frame = finding_frame(finding);
    g_string_append_printf(page, "# %s", finding->report->kind);
    if (frame) {
        g_string_append(page, " in ");
        markdown_code(page, frame->function);
    }
    g_string_append(page, "\n\n");
}

static void add_overview(GString *page, const Finding *finding)
{
    const KindInfo *info = finding->report->info;
    const Frame *frame = finding_frame(finding);
    g_string_append_printf(page, "%s\n\n- Finding: `%s`\n- Verdict: `%s`\n- Severity: %s (%s)\n",
                           info->meaning, finding->id, finding->verdict.name, info->severity,
                           info->cwe);
    if (frame) {
        g_string_append(page, "- Where: ");
        add_place(page, frame);
        g_string_append_c(page, '\n');
    }
    g_string_append_printf(page,
                           "- Fuzzer: `%s`\n\nTo see it again, run `python3 reproduce.py` in this "
                           "folder.\n\n",
                           finding->fuzzer);
}

static void add_excerpt(const Page *page, const Frame *frame)
{
    g_autofree char *source = frame->line ? page->read_source(frame->file, page->context) : NULL;
    g_auto(GStrv) lines = source ? text_lines(source) : NULL;
    int count = lines ? (int)g_strv_length(lines) : 0;
    if (!lines || frame->line > count)
        return;
    g_autoptr(GString) excerpt = g_string_new(NULL);
    int last = MIN(frame->line + CONTEXT_LINES, count);
    for (int number = MAX(frame->line - CONTEXT_LINES, 1); number <= last; number++) {
        g_autofree char *code = text_printable(lines[number - 1], -1, MAX_SOURCE_COLUMNS);
        g_string_append_printf(excerpt, "%c %5d%s%s\n", number == frame->line ? '>' : ' ', number,
                               *code ? "  " : "", code);
    }
    markdown_block(page->text, excerpt->str);
}

static void add_stack(const Page *page, const char *heading, const GPtrArray *stack)
{
    if (stack_actor(stack) == OWNER_SYSTEM)
        return;
    g_string_append_printf(page->text, "## %s\n\n", heading);
    int shown = 0;
    for (guint i = 0; i < stack->len && shown < MAX_FRAMES; i++) {
        const Frame *frame = stack->pdata[i];
        if (frame->owner == OWNER_SYSTEM)
            continue;
        g_string_append(page->text, shown++ ? "called from " : "In ");
        add_place(page->text, frame);
        g_string_append(page->text, frame->owner == OWNER_HARNESS ? ", the harness\n\n" : "\n\n");
        add_excerpt(page, frame);
    }
}

static void add_dump_row(GString *dump, const GString *input, size_t start)
{
    g_string_append_printf(dump, "%04zx ", start);
    for (size_t i = start; i < start + BYTES_PER_ROW; i++) {
        if (i < input->len)
            g_string_append_printf(dump, " %02x", (guchar)input->str[i]);
        else
            g_string_append(dump, "   ");
    }
    g_string_append(dump, "  ");
    for (size_t i = start; i < start + BYTES_PER_ROW && i < input->len; i++)
        g_string_append_c(dump, g_ascii_isprint(input->str[i]) ? input->str[i] : '.');
    g_string_append_c(dump, '\n');
}

static void add_input(GString *page, const GString *input)
{
    g_string_append(page, "## Input\n\n");
    if (input->len == 0) {
        g_string_append(page, "The input is empty.\n\n");
        return;
    }
    g_string_append_printf(page, "%zu byte%s%s:\n\n", input->len, input->len == 1 ? "" : "s",
                           input->len > PREVIEW_BYTES ? ", starting with" : "");
    g_autoptr(GString) dump = g_string_new(NULL);
    for (size_t start = 0; start < MIN(input->len, PREVIEW_BYTES); start += BYTES_PER_ROW)
        add_dump_row(dump, input, start);
    markdown_block(page, dump->str);
}

char *finding_info_page(const Finding *finding, SourceReader *read_source, const void *context)
{
    const Report *report = finding->report;
    Page page = {g_string_new(NULL), read_source, context};
    add_title(page.text, finding);
    add_overview(page.text, finding);
    add_stack(&page, "Stack", report->stack);
    add_stack(&page, "Where the memory was freed", report->freed);
    add_stack(&page, "Where the memory was allocated", report->allocated);
    add_input(page.text, finding->input);
    g_string_append(page.text, "## Report\n\n");
    markdown_block(page.text, report->text);
    g_string_truncate(page.text, page.text->len - 1);
    return g_string_free(page.text, false);
}

static const struct {
    const char *verdict;
    const char *label;
    const char *advice;
} verdicts[] = {
    {VERDICT_BUG, "BUG",
     "Check that the harness calls the library as its documentation allows. Then correct the code "
     "in `src/` and run `python3 reproduce.py`, which rebuilds the fuzzer and exits with 0 once "
     "the crash is gone."},
    {VERDICT_HARNESS, "HARNESS ERROR",
     "This is not counted as a bug of the library. If the harness keeps to the library's "
     "documentation, the library may still have given it a bad pointer or length. Otherwise "
     "correct the harness."},
    {VERDICT_UNREPRODUCIBLE, "UNREPRODUCIBLE",
     "This is not counted as a bug. Read the fuzzer's report in `crash_info.md`, and look for "
     "state that the library or the harness keeps from one input to the next."},
};

#define REPAIRED_ADVICE                                                      \
    "Nothing, if the reason above is right: a trial has dealt with it, and " \
    "`fuzz/constraints.json` "                                               \
    "has what it learned. If the library's documentation allows these calls, this is a bug."

/* Clients search the page for the harness's label, so a name in the repository must not spell it.
 */
static char *defuse(const char *text)
{
    g_autoptr(GRegex) label = g_regex_new("(harness)\\s+(error)", G_REGEX_CASELESS, 0, NULL);
    return g_regex_replace(label, text, -1, 0, "\\1-\\2", 0, NULL);
}

static void add_evidence(GString *page, const Finding *finding)
{
    static const char *const replays[] = {
        [REPLAY_CRASHED] = "The input crashed again in a fresh sandbox.",
        [REPLAY_SURVIVED] = "The input was replayed in a fresh sandbox and did not crash.",
        [REPLAY_CUT_SHORT] = "The job's time ran out before a replay ended, so the verdict rests "
                             "on the fuzzer's own report.",
        [REPLAY_LEFT_OUT] = "The input was not replayed again, so the verdict rests on the report "
                            "of the trial or the turn that met it.",
    };
    const GPtrArray *stack = finding->report->stack;
    const struct {
        const char *lead;
        const Frame *frame;
    } places[] = {
        {"The library's innermost frame is ", stack_innermost(stack, OWNER_LIBRARY)},
        {"The library was entered through ", stack_outermost(stack, OWNER_LIBRARY)},
        {"The harness was in ", stack_innermost(stack, OWNER_HARNESS)},
    };
    g_string_append_printf(page, "- %s\n", replays[finding->replay]);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        if (!places[i].frame || (i > 0 && places[i].frame == places[i - 1].frame))
            continue;
        g_string_append_printf(page, "- %s", places[i].lead);
        add_place(page, places[i].frame);
        g_string_append(page, ".\n");
    }
}

char *finding_analysis_page(const Finding *finding)
{
    size_t row = 0;
    while (row < G_N_ELEMENTS(verdicts) &&
           !g_str_equal(verdicts[row].verdict, finding->verdict.name))
        row++;
    g_assert(row < G_N_ELEMENTS(verdicts));

    g_autoptr(GString) evidence = g_string_new(NULL);
    add_evidence(evidence, finding);
    g_autofree char *harmless = defuse(evidence->str);
    g_autoptr(GString) reason = g_string_new(finding->repaired ? "" : finding->verdict.reason);
    if (finding->repaired)
        markdown_text(reason, finding->verdict.reason);
    return g_strdup_printf("# Analysis of `%s`\n\nVerdict: **%s**\n\n%s\n\n## Evidence\n\n%s\n"
                           "## What to do\n\n%s\n",
                           finding->id, verdicts[row].label, reason->str, harmless,
                           finding->repaired ? REPAIRED_ADVICE : verdicts[row].advice);
}
