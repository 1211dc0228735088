/* Reads what Jazzer prints of an exception, and the JVM's threads after libFuzzer's own reports. */
#include "crash/java.h"

#include "base/text.h"
#include "crash/trip.h"

#include <string.h>

#define MAX_TEXT_CHARACTERS 16384
#define MAX_SOURCE_CHARACTERS (96 << 10)
#define MAX_HEADLINE_CHARACTERS 300
/* Jazzer's detectors throw classes of this name and a severity. */
#define JAVA_DETECTOR "com.code_intelligence.jazzer.api.FuzzerSecurityIssue"
#define SCRIPT "harness: script\n"
#define PRINTS "\nharness: prints "
#define CAUSE "Caused by: "
#define AFTER_EXCEPTION "\n== libFuzzer crashing input =="
#define MAIN_THREAD "^Thread\\[(#\\d+,)?main,"

/* The first that fits an exception's class and message applies. */
static const struct {
    const char *pattern;
    const char *kind;
} kinds[] = {
    {"^java.lang.NullPointerException", KIND_NULL},
    {"^java.lang.\\w*IndexOutOfBoundsException|^java.nio.Buffer\\w+flowException",
     "index-out-of-bounds"},
    {"^java.lang.NegativeArraySizeException", "negative-array-size"},
    {"^java.lang.ClassCastException", "bad-cast"},
    {"^java.lang.ArithmeticException: / by zero", "integer-divide-by-zero"},
    {"^java.lang.AssertionError", KIND_ASSERTION},
    {"^harness.Watchdog\\$Hang", KIND_TIMEOUT},
    {"^java.lang.StackOverflowError", "stack-overflow"},
    {"^java.lang.OutOfMemoryError", "excessive-allocation"},
    {"^java.lang.(NoClassDefFound|NoSuch\\w+|IllegalAccess|UnsatisfiedLink)Error", JAVA_KIND_CLASS},
    {"^" JAVA_DETECTOR "\\w+: OS Command Injection", "command-injection"},
    {"^" JAVA_DETECTOR
     "\\w+: (Remote Code|Remote JNDI|load arbitrary|Script Engine|.*Expression L)",
     "code-injection"},
    {"^" JAVA_DETECTOR "\\w+: (SQL|LDAP|XPath) Injection", "query-injection"},
    {"^" JAVA_DETECTOR "\\w+: Regular Expression", "regex-injection"},
    {"^" JAVA_DETECTOR "\\w+: File path traversal", "path-traversal"},
    {"^" JAVA_DETECTOR "\\w+: Server Side Request", "request-forgery"},
    {"^" JAVA_DETECTOR, "security-issue"},
};

static const char *kind_of(const char *headline)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (g_regex_match_simple(kinds[i].pattern, headline, G_REGEX_RAW, 0))
            return kinds[i].kind;
    }
    return JAVA_KIND_OTHER;
}

/* The first run of frames from `line` on. A message may take several lines before it. */
static void read_stack(char *const *line, const char *harness, GPtrArray *stack)
{
    for (; *line && !g_str_has_prefix(*line, CAUSE); line++) {
        Frame *frame = frame_parse_java(*line, harness);
        if (frame)
            g_ptr_array_add(stack, frame);
        else if (stack->len > 0)
            return;
    }
}

static Report *report_of(const char *kind, const char *text)
{
    Report *report = g_new0(Report, 1);
    report->kind = g_strdup(kind);
    report->info = kind_info(kind, false);
    report->assertion = g_strdup("");
    report->text = text_printable(text, -1, MAX_TEXT_CHARACTERS);
    report->stack = stack_new();
    report->freed = stack_new();
    report->allocated = stack_new();
    report->failed = stack_new();
    return report;
}

/* These only carry the exception that matters. */
static bool is_wrapper(const char *headline)
{
    return g_regex_match_simple("^java.lang.ExceptionInInitializerError|^" JAVA_DETECTOR
                                "Low: (Stack overflow|Out of memory)",
                                headline, G_REGEX_RAW, 0);
}

static Report *parse_exception(const char *start, const char *harness)
{
    const char *end = strstr(start, AFTER_EXCEPTION);
    g_autofree char *text = end ? g_strndup(start, (size_t)(end + 1 - start)) : g_strdup(start);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    char **first = lines;
    const char *headline = *first + strlen(JAVA_REPORT_OPENING);
    for (char **line = lines; *line && is_wrapper(headline); line++) {
        if (g_str_has_prefix(*line, CAUSE)) {
            first = line;
            headline = *line + strlen(CAUSE);
        }
    }
    Report *report = report_of(kind_of(headline), text);
    report->exception = text_printable(headline, -1, MAX_HEADLINE_CHARACTERS);
    if (g_str_equal(report->kind, JAVA_KIND_OTHER)) {
        g_free(report->assertion);
        report->assertion = g_strndup(report->exception, strcspn(report->exception, ":"));
    }
    read_stack(first + 1, harness, report->stack);
    return report;
}

static Report *parse_libfuzzers(const char *output, const char *harness)
{
    g_autoptr(Report) bare = report_parse(output, harness);
    if (!bare)
        return NULL;
    const char *start = g_strrstr(output, "ERROR: libFuzzer");
    Report *report = report_of(bare->kind, start ? start : bare->text);
    g_auto(GStrv) lines = g_strsplit(start ? start : "", "\n", 0);
    for (char **line = lines; *line && !report->stack->len; line++) {
        if (g_regex_match_simple(MAIN_THREAD, *line, G_REGEX_RAW, 0))
            read_stack(line, harness, report->stack);
    }
    return report;
}

bool java_is_detected(const Report *report)
{
    return report->exception && g_str_has_prefix(report->exception, JAVA_DETECTOR);
}

const char *java_last_script(const char *output)
{
    const char *start = g_strrstr(output, SCRIPT);
    return start ? start : "";
}

static char *source_in(const char *output)
{
    g_auto(GStrv) parts = g_strsplit(java_last_script(output), PRINTS, -1);
    if (g_strv_length(parts) < 2)
        return NULL;
    for (char **part = parts; *part; part++)
        (*part)[strcspn(*part, "\n")] = '\0';
    g_autofree char *lines = g_strjoinv("\n", parts + 1);
    return text_printable(lines, -1, MAX_SOURCE_CHARACTERS);
}

Report *java_parse_report(const char *output, const char *harness)
{
    const char *later = g_strrstr(output, "\n" JAVA_REPORT_OPENING);
    const char *start = later ? later + 1 : output;
    /* Under --keep_going, exceptions come before the report that has ended the process. */
    Report *report =
        strstr(start, "== ERROR: libFuzzer") ? parse_libfuzzers(output, harness) : NULL;
    if (!report && g_str_has_prefix(start, JAVA_REPORT_OPENING))
        report = parse_exception(start, harness);
    if (!report)
        return NULL;
    report->source = source_in(output);
    trip_amend(report, output);
    return report;
}
