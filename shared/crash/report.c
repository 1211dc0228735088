#include "crash/report.h"

#include "base/text.h"
#include "crash/failure.h"
#include "crash/trip.h"

#include <string.h>

#define MAX_TEXT_CHARACTERS 65536
#define MAX_LINE_CHARACTERS 300
/* How far above a report the C and C++ libraries say why they abort. */
#define PREAMBLE_LINES 6
/* Enough to get past the frames of abort and the sanitizer, and three into the library. */
#define PRINTED_FRAMES 10

#define HARD_LIMIT "==\\d+==AddressSanitizer: hard rss limit exhausted"
#define FIRST_LINE                                                                           \
    "==\\d+== ?(?:ERROR: (?:\\w+Sanitizer|libFuzzer)|WARNING: MemorySanitizer): |: runtime " \
    "error: |" HARD_LIMIT
/* It names a folder. To GLib, \w is also any byte that is a letter in Latin-1. */
#define KIND_NAME "([A-Za-z][A-Za-z0-9_-]{0,60})"
#define ASSERTION "(?|Assertion [`'](.*)' failed|called after throwing an instance of '(.*)')"
#define SANITIZER_TROUBLE                                                                       \
    "^==\\d+==(?:ERROR: )?((?:Shadow memory range interleaves|ReserveShadowMemoryRange failed|" \
    "AddressSanitizer failed to allocate 0x[0-9a-f]{10,} |"                                     \
    "LeakSanitizer has encountered a fatal error|ASan runtime does not come first).*)"

/* Kinds that the summary line does not give. The first pattern that fits the report applies. */
static const struct {
    const char *pattern;
    const char *kind;
} telltales[] = {
    {"ERROR: LeakSanitizer: detected memory leaks", KIND_LEAK},
    {"ERROR: libFuzzer: timeout", KIND_TIMEOUT},
    {"ERROR: libFuzzer: out-of-memory \\(malloc", "excessive-allocation"},
    {"ERROR: AddressSanitizer: out of memory: allocator is trying to allocate 0x[0-9a-f]{9}",
     "excessive-allocation"},
    {"ERROR: libFuzzer: out-of-memory|" HARD_LIMIT, KIND_OUT_OF_MEMORY},
    {"ERROR: libFuzzer: fuzz target exited", "unexpected-exit"},
    {"Hint: address points to the zero page", KIND_NULL},
    {"Assertion [`'].*' failed| in __assert_fail ", KIND_ASSERTION},
    {"terminate called after throwing", "uncaught-exception"},
    {"ERROR: libFuzzer: deadly signal", "deadly-signal"},
};

/* Output is not always UTF-8, hence G_REGEX_RAW. */
static GRegex *compile(const char *pattern)
{
    return g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
}

static bool contains(const char *text, const char *pattern)
{
    g_autoptr(GRegex) regex = compile(pattern);
    return g_regex_match(regex, text, 0, NULL);
}

/* The pattern's first group, made printable, or NULL. */
static char *capture(const char *text, const char *pattern)
{
    g_autofree char *group = text_capture(text, pattern);
    return group ? text_printable(group, -1, MAX_LINE_CHARACTERS) : NULL;
}

/* libFuzzer echoes a short input as text, and the input may spell anything. */
static bool is_echoed_input(char *const *line)
{
    return line[1] && g_str_has_prefix(line[1], "artifact_prefix=");
}

static char **find_first_line(char **lines)
{
    g_autoptr(GRegex) first_line = compile(FIRST_LINE);
    for (guint i = g_strv_length(lines); i > 0; i--) {
        char **line = &lines[i - 1];
        if (g_regex_match(first_line, *line, 0, NULL) && !is_echoed_input(line))
            return line;
    }
    return NULL;
}

/* Where the report's text starts: for an abort, at the message that explains it. */
static char **find_preamble(char **lines, char **first)
{
    if (!contains(*first, "Sanitizer: ABRT|libFuzzer: deadly signal"))
        return first;
    for (char **line = first; line > lines && first - line < PREAMBLE_LINES;) {
        if (contains(*--line, ASSERTION))
            return line;
    }
    return first;
}

static char *join_to_summary(char **lines)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (char **line = lines; *line; line++) {
        if (is_echoed_input(line))
            continue;
        g_string_append_printf(text, "%s\n", *line);
        if (g_str_has_prefix(*line, "SUMMARY: "))
            break;
    }
    return g_string_free(g_steal_pointer(&text), false);
}

static char *read_kind(const char *text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(telltales); i++) {
        if (contains(text, telltales[i].pattern))
            return g_strdup(telltales[i].kind);
    }
    g_autofree char *name = capture(text, "^SUMMARY: \\w+: " KIND_NAME);
    if (!name)
        name = capture(text, "ERROR: \\w+: (?:attempting )?" KIND_NAME);
    return g_strdup(name ? kind_from_tool(name) : "undefined-behavior");
}

/* The frames that follow the first line with `heading` in it. */
static GPtrArray *read_stack(char **lines, const char *heading, const char *harness)
{
    GPtrArray *stack = stack_new();
    char **line = lines;
    while (*line && !strstr(*line, heading))
        line++;
    for (; *line; line++) {
        Frame *frame = frame_parse(*line, harness);
        if (frame)
            g_ptr_array_add(stack, frame);
        else if (stack->len > 0 || strstr(*line, "<empty stack>"))
            break;
    }
    return stack;
}

/* The last line before the report which tells of a failed allocation, or else the end. */
static char **find_failure(char **lines, char **first)
{
    for (char **line = first; line > lines;) {
        if (g_str_has_prefix(*--line, FAILURE_HEADING))
            return line;
    }
    return lines + g_strv_length(lines);
}

Report *report_parse(const char *output, const char *harness)
{
    g_auto(GStrv) lines = g_strsplit(output, "\n", 0);
    char **first = find_first_line(lines);
    if (!first)
        return NULL;
    g_autofree char *text = join_to_summary(find_preamble(lines, first));

    Report *report = g_new0(Report, 1);
    report->kind = read_kind(text);
    report->info = kind_info(report->kind, contains(text, "^WRITE of size"));
    char *assertion = capture(text, ASSERTION);
    report->assertion = assertion ? assertion : g_strdup("");
    report->text = text_printable(text, -1, MAX_TEXT_CHARACTERS);
    /* An indirect leak is only the consequence of a direct one, unless the two form a cycle. */
    report->stack = read_stack(first, strstr(text, "\nDirect leak") ? "Direct leak" : "", harness);
    bool has_returned = g_str_equal(report->kind, "stack-use-after-return");
    report->freed = read_stack(first, has_returned ? " in frame" : "freed by thread", harness);
    bool is_unset = g_str_equal(report->kind, KIND_UNINITIALISED);
    report->allocated =
        read_stack(first, is_unset ? "value was created by" : "allocated by thread", harness);
    report->failed = read_stack(find_failure(lines, first), FAILURE_HEADING, harness);
    trip_amend(report, output);
    return report;
}

void report_free(Report *report)
{
    if (!report)
        return;
    g_free(report->kind);
    g_free(report->assertion);
    g_free(report->exception);
    g_free(report->source);
    g_free(report->text);
    g_ptr_array_unref(report->stack);
    g_ptr_array_unref(report->freed);
    g_ptr_array_unref(report->allocated);
    g_ptr_array_unref(report->failed);
    g_free(report);
}

bool report_lacks_symbols(const Report *report)
{
    for (guint i = 0; i < report->stack->len; i++) {
        const Frame *frame = report->stack->pdata[i];
        if (*frame->function)
            return false;
    }
    /* A smashed stack has a frame or two without a name, whatever the symbolizer. */
    return report->stack->len > 2;
}

bool report_is_cut_short(const Report *report)
{
    return report->info->family == FAMILY_ALLOCATION && report->stack->len > 0 &&
           !stack_innermost(report->stack, OWNER_LIBRARY) &&
           !stack_innermost(report->stack, OWNER_HARNESS);
}

char *report_bare_print(const Report *report)
{
    GString *print = g_string_new(report->kind);
    g_string_append(print, report->assertion);
    g_autoptr(GRegex) offset = compile("^ +#\\d+ 0x\\w+ +\\(.*?(\\+0x[0-9a-f]+)\\)");
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(offset, report->text, 0, &match);
    /* A stack overflows at any frame. */
    guint frames = report->info->family == FAMILY_RECURSION ? 0 : report->stack->len;
    for (guint i = 0; i < MIN(frames, PRINTED_FRAMES) && g_match_info_matches(match); i++) {
        g_autofree char *place = g_match_info_fetch(match, 1);
        g_string_append(print, place);
        g_match_info_next(match, NULL);
    }
    return g_string_free(print, false);
}

bool report_check_sanitizer(const char *output, GError **error)
{
    g_autofree char *trouble = capture(output, SANITIZER_TROUBLE);
    return !trouble ||
           fail(error, FAULT_SANDBOX, "the sanitizer cannot work in the sandbox: %s", trouble);
}
