/* The two pages of a finding. */
#include "crash/trip.h"
#include "runner/triage/finding.h"

#include "base/markdown.h"
#include "base/text.h"
#include "runner/triage/repro.h"
#include "runner/triage/sequence.h"

#define CALLER "called from "
#define MAX_FRAMES 8
#define MAX_CALLS 40
#define MAX_PROGRAM_CHARACTERS 8000
#define MAX_ENTRIES 8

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
    g_string_append_printf(page, "# %s", finding->crash->report->kind);
    if (frame) {
        g_string_append(page, " in ");
        markdown_code(page, frame->function);
    }
    g_string_append(page, "\n\n");
}

static void add_overview(GString *page, const Finding *finding)
{
    const KindInfo *info = finding->crash->report->info;
    const Frame *frame = finding_frame(finding);
    g_string_append_printf(page, "%s\n\n- Finding: `%s`\n- Verdict: `%s`\n- Severity: %s (%s)\n",
                           info->meaning, finding->id, finding->verdict, info->severity, info->cwe);
    if (frame) {
        g_string_append(page, "- Where: ");
        add_place(page, frame);
        g_string_append_c(page, '\n');
    }
    g_string_append_printf(page,
                           "- Fuzzer: `%s`\n\nTo see it again, run `sherpa reproduce .` in this "
                           "folder.\n\n",
                           finding->crash->fuzzer->name);
}

static void add_excerpt(GString *page, const Frame *frame)
{
    g_autoptr(GString) excerpt = g_string_new(NULL);
    for (int i = 0; frame->excerpt && frame->excerpt[i]; i++) {
        const char *code = frame->excerpt[i];
        int number = frame->first_line + i;
        g_string_append_printf(excerpt, "%c %5d%s%s\n", number == frame->line ? '>' : ' ', number,
                               *code ? "  " : "", code);
    }
    if (excerpt->len > 0)
        markdown_block(page, excerpt->str);
}

static void add_stack(GString *page, const char *heading, const GPtrArray *stack, const char *link)
{
    if (stack_actor(stack) == OWNER_SYSTEM)
        return;
    g_string_append_printf(page, "## %s\n\n", heading);
    int shown = 0;
    for (guint i = 0; i < stack->len && shown < MAX_FRAMES; i++) {
        const Frame *frame = stack->pdata[i];
        if (frame->owner == OWNER_SYSTEM)
            continue;
        g_string_append(page, shown++ ? link : "In ");
        add_place(page, frame);
        g_string_append(page, frame->owner == OWNER_HARNESS ? ", the harness\n\n" : "\n\n");
        add_excerpt(page, frame);
        /* Where the harness calls the library, the rest is its own machinery. */
        if (frame->owner == OWNER_HARNESS && shown > 1)
            break;
    }
}

static void add_program(GString *page, const Finding *finding)
{
    if (!finding->program)
        return;
    g_string_append_printf(page,
                           "## Program\n\n`%s` has been compiled, and crashes in the same way.\n\n",
                           repro_name(finding->crash->api));
    g_autofree char *shown = text_printable(finding->program, -1, MAX_PROGRAM_CHARACTERS);
    markdown_block(page, shown);
}

static void add_calls(GString *page, const Finding *finding)
{
    g_autoptr(Json) calls = finding_calls(finding);
    int first = MAX(json_length(calls) - MAX_CALLS, 0), number = 0;
    if (!json_first(calls) || finding->program)
        return;
    g_string_append(page, "## Calls\n\n");
    if (first > 0)
        g_string_append(page, "These are the last ones; `finding.json` has them all.\n\n");
    json_each (call, calls) {
        if (++number <= first)
            continue;
        const char *prototype = json_get_text(call, "prototype");
        g_string_append_printf(page, "%d. ", number);
        markdown_code(page, *prototype ? prototype : json_get_text(call, "function"));
        if (json_get_int(call, "times") > 1)
            g_string_append_printf(page, ", %d times", json_get_int(call, "times"));
        g_string_append_c(page, '\n');
    }
    g_string_append_c(page, '\n');
}

static void add_entries(GString *page, const GArray *sequence)
{
    guint first = sequence->len - MIN(sequence->len, MAX_ENTRIES);
    g_string_append_printf(page,
                           "The file `input` is a list, which one process runs in order.%s\n\n",
                           first ? " These are its last entries." : "");
    for (guint i = first; i < sequence->len; i++) {
        const SequenceEntry *entry = &g_array_index(sequence, SequenceEntry, i);
        g_string_append_printf(page, "Entry %u, of %zu byte%s", i + 1, entry->size,
                               entry->size == 1 ? "" : "s");
        if (entry->times > 1)
            g_string_append_printf(page, ", %" G_GUINT64_FORMAT " times", entry->times);
        g_string_append(page, entry->size ? ":\n\n" : ".\n\n");
        g_autofree char *dump = text_dump(entry->bytes, entry->size);
        if (entry->size)
            markdown_block(page, dump);
    }
}

static void add_input(GString *page, const Finding *finding)
{
    const GString *input = finding->crash->input;
    g_string_append(page, "## Input\n\n");
    g_autoptr(GArray) sequence = sequence_parse(input);
    if (sequence) {
        add_entries(page, sequence);
        return;
    }
    if (input->len == 0) {
        g_string_append(page, "The input is empty.\n\n");
        return;
    }
    g_string_append_printf(page, "%zu byte%s", input->len, input->len == 1 ? "" : "s");
    if (finding->crash->found_size > input->len)
        g_string_append_printf(page, ", cut down from %zu", finding->crash->found_size);
    g_string_append(page, input->len > TEXT_DUMP_BYTES ? ", starting with:\n\n" : ":\n\n");
    g_autofree char *dump = text_dump(input->str, input->len);
    markdown_block(page, dump);
}

char *finding_info_page(const Finding *finding)
{
    const Report *report = finding->crash->report;
    GString *page = g_string_new(NULL);
    add_title(page, finding);
    add_overview(page, finding);
    add_program(page, finding);
    add_stack(page, "Stack", report->stack, trip_has_failed(report) ? "and in " : CALLER);
    add_stack(page, "Where the memory was freed", report->freed, CALLER);
    add_stack(page, "Where the memory was allocated", report->allocated, CALLER);
    add_stack(page, "Where an allocation was made to fail", report->failed, CALLER);
    add_calls(page, finding);
    add_input(page, finding);
    g_string_append(page, "## Report\n\n");
    markdown_block(page, report->text);
    g_string_truncate(page, page->len - 1);
    return g_string_free(page, false);
}

static const struct {
    const char *verdict;
    const char *label;
    const char *advice;
} verdicts[] = {
    {VERDICT_BUG, "BUG",
     "Check that the harness calls the library as its documentation allows. Then correct the code "
     "in `src/` and run `sherpa reproduce .` in this folder, which rebuilds the fuzzer and exits "
     "with 0 once "
     "the crash is gone."},
    {VERDICT_POSSIBLE, "POSSIBLE",
     "Hold the assumption against the library's documentation. If it is true, this is a bug."},
    {VERDICT_HARNESS, "HARNESS ERROR",
     "This is not counted as a bug of the library. Read the calls in `crash_info.md`: if the "
     "library means to allow them, or gave the harness a bad pointer or length, it is one all the "
     "same. Otherwise correct the harness."},
    {VERDICT_UNREPRODUCIBLE, "UNREPRODUCIBLE",
     "This is not counted as a bug. Read the fuzzer's report in `crash_info.md`, and look for "
     "a race, or a use of the clock, of random numbers or of files."},
    {VERDICT_SUPPRESSED, "SUPPRESSED",
     "Nothing. It is not counted as a bug until its suppression is removed."},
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
    const GPtrArray *stack = finding->crash->report->stack;
    const struct {
        const char *lead;
        const Frame *frame;
    } places[] = {
        {"The library's innermost frame is ", stack_innermost(stack, OWNER_LIBRARY)},
        {"The library was entered through ", stack_outermost(stack, OWNER_LIBRARY)},
        {"The harness was in ", stack_innermost(stack, OWNER_HARNESS)},
    };
    g_string_append_printf(page, "- %s\n", replays[finding->crash->replay]);
    Control control = finding->crash->control;
    if (control.returned + control.crashed > 0)
        g_string_append_printf(
            page, "- On other input, the same calls ran clean %d times and crashed %d times.\n",
            control.returned, control.crashed);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        if (!places[i].frame || (i > 0 && places[i].frame == places[i - 1].frame))
            continue;
        g_string_append_printf(page, "- %s", places[i].lead);
        add_place(page, places[i].frame);
        g_string_append(page, ".\n");
    }
}

static void add_settlement(GString *page, const char *condition, const char *line)
{
    if (!line || !*line)
        return;
    g_string_append_printf(page,
                           "\n\nIf it %s, add to `constraints` in `.sherpa.yaml`: ", condition);
    g_autofree char *item = g_strconcat("- ", line, NULL);
    markdown_code(page, item);
}

char *finding_analysis_page(const Finding *finding)
{
    size_t row = 0;
    while (row < G_N_ELEMENTS(verdicts) && !g_str_equal(verdicts[row].verdict, finding->verdict))
        row++;
    g_assert(row < G_N_ELEMENTS(verdicts));

    g_autoptr(GString) evidence = g_string_new(NULL);
    add_evidence(evidence, finding);
    g_autofree char *harmless = defuse(evidence->str);
    g_autofree char *plain_reason = defuse(finding->reason);
    g_autoptr(GString) reason = g_string_new(NULL);
    markdown_text(reason, plain_reason);
    g_autoptr(GString) advice =
        g_string_new(finding->repaired ? REPAIRED_ADVICE : verdicts[row].advice);
    add_settlement(advice, "holds", finding->assumption.if_true);
    add_settlement(advice, "does not hold", finding->assumption.if_false);
    return g_strdup_printf("# Analysis of `%s`\n\nVerdict: **%s**\n\n%s\n\n## Evidence\n\n%s\n"
                           "## What to do\n\n%s\n",
                           finding->id, verdicts[row].label, reason->str, harmless, advice->str);
}
