#include "runner/triage/finding.h"

#include "crash/excerpt.h"
#include "runner/language.h"
#include "samples.h"
#include "workspace/attempts.h"
#include "workspace/publish.h"
#include "workspace/tree.h"

#include <string.h>
#include <unistd.h>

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

static void file_as(const Folder *job, int number, const Finding *finding)
{
    g_autofree char *path = attempt_path(number, "triage", 1);
    g_autoptr(Folder) own = folder_make(job, path, NULL);
    g_autoptr(Folder) public = folder_make(own, "public", NULL);
    g_autoptr(GPtrArray) moved = g_ptr_array_new_with_free_func(g_free);
    cr_assert(finding_publish(finding, &(Step){.job = job, .public = public}, NULL));
    cr_assert(publish_stage(own, NULL) && publish_staged(own, job, moved, NULL));
}

Test(finding, one_that_is_filed_again_without_a_program_loses_the_earlier_one)
{
    g_autofree char *path = g_dir_make_tmp(NULL, NULL);
    g_autoptr(Folder) job = folder_open(path, NULL);
    g_autoptr(Report) report = sample_report("heap-write");
    Finding finding = finding_of(report, REPLAY_CRASHED);
    static const LanguageTraits runtime = {.environment = sanitizers_environment};
    Crash crash = *finding.crash;
    crash.fuzzer = &(Fuzzer){"fuzz_box", &runtime};
    crash.api = &(Api){.language = "c"};
    finding.crash = &crash;

    finding.program = "int main(void) {}\n";
    file_as(job, 1, &finding);
    cr_expect(folder_has_file(job, "findings/kind-0123abcd/repro.c"));
    finding.program = NULL;
    file_as(job, 2, &finding);
    cr_expect_not(folder_has_file(job, "findings/kind-0123abcd/repro.c"));
    cr_expect(folder_has_file(job, "findings/kind-0123abcd/input"));
    cr_assert(tree_empty(job, NULL) && rmdir(path) == 0);
}

Test(finding, a_models_harness_needs_controls_and_stacks_that_leave_no_doubt)
{
    static const struct {
        const char *sample;
        Control control;
        const char *assumption; /* a part of it; NULL for a bug */
    } cases[] = {
        {"signed-overflow", {.returned = 20}, NULL},
        {"signed-overflow", {.returned = 2}, "does as the library requires"},
        {"signed-overflow", {.returned = 5, .crashed = 12}, "does as the library requires"},
        {"leak", {.returned = 20}, "releases all"},
        {"null-load", {.returned = 20}, "conditions on entry"},
    };
    g_autoptr(Calls) calls = calls_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Report) report = sample_report(cases[i].sample);
        g_auto(Verdict) verdict = judge(&(Evidence){
            report, REPLAY_CRASHED, calls, true, .control = cases[i].control, .is_of_model = true});
        cr_expect_str_eq(verdict.name, cases[i].assumption ? VERDICT_POSSIBLE : VERDICT_BUG);
        cr_expect(!cases[i].assumption || strstr(verdict.reason, cases[i].assumption), "%s",
                  verdict.reason);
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
