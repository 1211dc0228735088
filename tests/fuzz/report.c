/* What a fuzzer prints: a sanitizer's report, Jazzer's, and libFuzzer's lines of progress. */
#include "support/fuzz.h"

#include "crash/identity.h"
#include "runner/java/java.h"
#include "runner/run/status.h"

#include <math.h>

#define HARNESS "fuzz_box.cc"

static void assert_printable(const char *text)
{
    g_assert_true(g_utf8_validate(text, -1, NULL));
    g_assert_null(strpbrk(text, "\033\r"));
}

/* Triage opens the files of the library's frames, so those must lie in the checkout or the build.
 */
static void check_stack(const GPtrArray *stack)
{
    for (guint i = 0; i < stack->len; i++) {
        const Frame *frame = stack->pdata[i];
        assert_printable(frame->function);
        assert_printable(frame->file);
        g_assert_cmpint(frame->line, >=, 0);
        if (frame->owner != OWNER_LIBRARY)
            continue;
        g_assert_true(*frame->file != '/' && !strstr(frame->file, "/../"));
        g_assert_cmpint(g_str_has_prefix(frame->file, "../"), ==,
                        g_str_has_prefix(frame->file, "../build/"));
    }
}

/* The signature, the id, which names a folder, and a fingerprint; NULL for no report. */
static char *identity_of(const Report *report)
{
    if (!report)
        return NULL;
    assert_printable(report->text);
    check_stack(report->stack);
    check_stack(report->freed);
    check_stack(report->allocated);
    g_autofree char *bare = report_bare_print(report);
    assert_printable(bare);

    g_autofree char *signature = identity_signature(report);
    assert_printable(signature);
    g_autofree char *id = identity_finding(report);
    g_auto(GStrv) prints = identity_fingerprints(report);
    g_assert_true(g_regex_match_simple("^[A-Za-z][A-Za-z0-9_-]*-[0-9a-f]{8}\\z", id, 0, 0));
    return g_strjoin(" ", signature, id, prints[0], prints[1], NULL);
}

/* What a library has printed earlier makes it no other crash. */
static void check_parser(Report *parse(const char *, const char *), const char *output)
{
    g_autofree char *noisy = g_strconcat("opening box 1\n", output, NULL);
    g_autoptr(Report) report = parse(output, HARNESS);
    g_autoptr(Report) after_noise = parse(noisy, HARNESS);
    g_autofree char *identity = identity_of(report);
    g_autofree char *identity_after_noise = identity_of(after_noise);
    g_assert_cmpstr(identity, ==, identity_after_noise);
}

/* These figures are summed and stored as JSON. */
static void check_status(const char *output)
{
    FuzzerStatus status = {0};
    g_auto(GStrv) lines = g_strsplit(output, "\n", 0);
    for (char **line = lines; *line; line++) {
        status_read_line(&status, *line);
        g_assert_true(status.executions >= 0 && status.edges >= 0 && status.corpus_bytes >= 0);
        g_assert_true(isfinite(status.cpu_sec) && status.cpu_sec >= 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *output = fuzz_text(data, size);
    check_parser(report_parse, output);
    check_parser(java_parse_report, output);
    check_status(output);

    g_autoptr(GError) error = NULL;
    bool works = report_check_sanitizer(output, &error);
    g_assert_cmpint(works, ==, !fault_is(error, FAULT_SANDBOX));
    return 0;
}
