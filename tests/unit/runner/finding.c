#include "runner/triage/finding.h"

#include "crash/excerpt.h"
#include "samples.h"

#include <string.h>

/* Of a harness that a person wrote. It is valid until the next. */
static Finding finding_of(Report *report, ReplayEnd replay)
{
    static GString input = {"h\0<b>\x1b", 6};
    static Fuzzer fuzzer = {"fuzz_box"};
    static Crash crash;
    static Verdict verdict;
    crash = (Crash){&fuzzer, .input = &input, .replay = replay, .report = report,
                    .calls = crash.calls ? crash.calls : calls_new(NULL)};
    Evidence evidence = evidence_of(&crash);
    verdict_clear(&verdict);
    verdict = judge(&evidence);
    return (Finding){"kind-0123abcd", &crash, verdict.name, verdict.reason};
}

Test(finding, the_verdict_follows_from_whose_code_was_at_fault)
{
    static const struct {
        const char *sample;
        ReplayEnd replay;
        const char *verdict;
    } cases[] = {
        {"heap-write", REPLAY_CRASHED, VERDICT_BUG},
        {"use-after-free", REPLAY_CRASHED, VERDICT_BUG},
        {"leak", REPLAY_CRASHED, VERDICT_BUG},
        {"recursion", REPLAY_CRASHED, VERDICT_BUG},
        {"callback-read", REPLAY_CRASHED, VERDICT_BUG},
        {"hang", REPLAY_CUT_SHORT, VERDICT_BUG},
        {"harness-overflow", REPLAY_CRASHED, VERDICT_HARNESS},
        {"harness-free", REPLAY_CRASHED, VERDICT_HARNESS},
        {"callback-abort", REPLAY_CRASHED, VERDICT_HARNESS},
        {"heap-write", REPLAY_SURVIVED, VERDICT_UNREPRODUCIBLE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Report) report = sample_report(cases[i].sample);
        Finding finding = finding_of(report, cases[i].replay);
        cr_expect_str_eq(finding.verdict, cases[i].verdict, "%s", cases[i].sample);

        g_autofree char *analysis = finding_analysis_page(&finding);
        cr_expect_eq(strstr(analysis, "HARNESS ERROR") != NULL,
                     g_str_equal(cases[i].verdict, VERDICT_HARNESS), "%s", cases[i].sample);
    }
}

Test(finding, a_file_name_cannot_spell_the_verdict)
{
    g_autoptr(Report) report = sample_edited("heap-write", "box.c:", "HARNESS ERROR.c:");
    Finding finding = finding_of(report, REPLAY_CRASHED);
    g_autofree char *analysis = finding_analysis_page(&finding);
    cr_expect_not_null(strstr(analysis, "HARNESS-ERROR.c"), "%s", analysis);
    cr_expect_null(strstr(analysis, "HARNESS ERROR"));
}

/* Each line holds its own number, a fence and a terminal escape. The harness cannot be read. */
static char *read_numbered_source(const char *file, const void *context G_GNUC_UNUSED)
{
    if (!g_str_equal(file, "box.c"))
        return NULL;
    GString *source = g_string_new(NULL);
    for (int line = 1; line <= 12; line++)
        g_string_append_printf(source, "code%d ``` \x1b[2J\r\n", line);
    return g_string_free(source, false);
}

Test(finding, the_page_shows_the_stack_with_its_source_as_text)
{
    g_autoptr(Report) report = sample_report("heap-write");
    excerpt_attach(report, read_numbered_source, NULL);
    Finding finding = finding_of(report, REPLAY_CRASHED);
    g_autofree char *page = finding_info_page(&finding);
    static const char *const expected[] = {
        "In `copy_name` at `box.c:11`\n\n````text\n      9  code9 ",
        ">    11  code11 ",
        "called from `box_parse` at `box.c:27`\n\ncalled from `LLVMFuzzerTestOneInput`",
        "## Where the memory was allocated",
        "0000  68 00 3c 62 3e 1b ",
        "ERROR: AddressSanitizer: heap-buffer-overflow",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        cr_expect_not_null(strstr(page, expected[i]), "no %s in\n%s", expected[i], page);
    cr_expect_null(strchr(page, '\x1b'));
}
