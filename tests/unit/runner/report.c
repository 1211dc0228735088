#include "samples.h"

#include <string.h>

Test(report, gives_the_kind_its_gravity_and_the_top_library_frame)
{
    static const struct {
        const char *sample, *kind, *severity, *cwe, *function;
        int line;
    } cases[] = {
        {"heap-write", "heap-buffer-overflow", "high", "CWE-787", "copy_name", 11},
        {"global-read", "global-buffer-overflow", "medium", "CWE-125", "box_parse", 31},
        {"use-after-free", "heap-use-after-free", "high", "CWE-416", "box_parse", 28},
        {"double-free", "double-free", "high", "CWE-415", "box_parse", 0},
        {"null-load", "null-dereference", "low", "CWE-476", "box_parse", 32},
        {"wild-address", "invalid-address", "high", "CWE-119", "box_parse", 34},
        {"leak", "memory-leak", "low", "CWE-401", "box_name", 18},
        {"signed-overflow", "signed-integer-overflow", "medium", "CWE-190", "box_parse", 36},
        {"hang", "timeout", "low", "CWE-834", "box_parse", 40},
        {"huge-allocation", "excessive-allocation", "low", "CWE-789", "box_parse", 0},
        {"impossible-allocation", "excessive-allocation", "low", "CWE-789", "box_parse", 0},
        {"memory-limit", "out-of-memory", "low", "CWE-400", "box_parse", 43},
        {"assertion", "assertion-failure", "low", "CWE-617", "box_parse", 44},
        {"exit", "unexpected-exit", "low", "CWE-705", "box_parse", 45},
        {"exception", "uncaught-exception", "low", "CWE-248", "shelf::Shelf::at", 4},
        {"template", "heap-buffer-overflow", "medium", "CWE-125", "shelf::Shelf::operator[]", 5},
        {"imitation", "heap-buffer-overflow", "high", "CWE-787", "copy_name", 11},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *sample = cases[i].sample;
        g_autoptr(Report) report = sample_report(sample);
        const Frame *top = stack_innermost(report->stack, OWNER_LIBRARY);
        cr_expect_str_eq(report->kind, cases[i].kind, "%s is %s", sample, report->kind);
        cr_expect_str_eq(report->info->severity, cases[i].severity, "%s", sample);
        cr_expect_str_eq(report->info->cwe, cases[i].cwe, "%s", sample);
        cr_assert_not_null(top, "%s", sample);
        cr_expect_str_eq(top->function, cases[i].function, "%s", sample);
        cr_expect_eq(top->line, cases[i].line, "%s is at line %d", sample, top->line);
        cr_expect_not(report_lacks_symbols(report), "%s", sample);
    }
}

Test(report, keeps_the_three_stacks_apart)
{
    g_autoptr(Report) report = sample_report("use-after-free");
    cr_expect_str_eq(stack_innermost(report->freed, OWNER_LIBRARY)->function, "box_free");
    cr_expect_str_eq(stack_innermost(report->allocated, OWNER_LIBRARY)->function, "box_name");
    cr_expect_str_eq(stack_outermost(report->allocated, OWNER_LIBRARY)->function, "box_parse");
}

Test(report, text_runs_from_the_failed_assertion_to_the_summary)
{
    g_autoptr(Report) report = sample_report("assertion");
    cr_expect_str_eq(report->assertion, "size < 3 && \"a short box\"");
    cr_expect(g_str_has_prefix(report->text, "fuzz_box: /work/src/box.c:44"), "%s", report->text);
    cr_expect_not_null(strstr(report->text, "SUMMARY: "));
    cr_expect_null(strstr(report->text, "stat::"));
}

Test(report, an_echoed_input_is_not_a_report)
{
    g_autoptr(Report) report = sample_edited("heap-write", "\nhxxxx\n", "\na: runtime error: b\n");
    cr_expect_str_eq(report->kind, "heap-buffer-overflow");
}

Test(report, a_fuzzer_that_ended_well_has_none)
{
    g_autoptr(GString) text = sample_text("session");
    cr_expect_null(report_parse(text->str, SAMPLE_HARNESS));
    cr_expect_null(report_parse("", SAMPLE_HARNESS));
    cr_expect(report_check_sanitizer(text->str, NULL));
}

Test(report, a_report_that_was_cut_anywhere_is_still_read)
{
    g_autoptr(GString) text = sample_edited_text("use-after-free", "box_free", "box\xff\x1b[31m");
    size_t kind_known = (size_t)(strstr(text->str, " on address") - text->str);
    for (; text->len >= kind_known; g_string_truncate(text, text->len - 37)) {
        g_autoptr(Report) report = report_parse(text->str, SAMPLE_HARNESS);
        cr_assert_not_null(report);
        cr_assert(g_str_has_prefix("heap-use-after-free", report->kind), "%s", report->kind);
        cr_assert(g_utf8_validate(report->text, -1, NULL) && !strchr(report->text, '\x1b'));
    }
}

Test(report, trouble_of_the_machine_is_recognised)
{
    g_autoptr(Report) bare = sample_report("no-symbols");
    cr_expect(report_lacks_symbols(bare));

    g_autoptr(GString) text = sample_text("no-shadow");
    g_autoptr(GError) error = NULL;
    cr_assert_not(report_check_sanitizer(text->str, &error));
    cr_expect(fault_is_infrastructure(fault_of(error)));
}
