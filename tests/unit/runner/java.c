#include "runner/java/java.h"

#include <criterion/criterion.h>

#define HARNESS "BoxFuzzer.java"
#define IN_JDK(method) "\tat java.base/java." method "(Unknown Source)\n"
#define IN_LIBRARY "\tat org.example.Box$Lid.<init>(/work/src/org/example/Box.java:12)\n"
#define IN_HARNESS "\tat BoxFuzzer.fuzzerTestOneInput(/work/fuzz/" HARNESS ":7)\n"
#define WITH_TEXT "\tat harness.Call.callWithText(/work/fuzz/harness/Call.java:99)\n"
#define DETECTOR "com.code_intelligence.jazzer.api.FuzzerSecurityIssue"

static Report *thrown(const char *exception, const char *frames)
{
    g_autofree char *output =
        g_strconcat("INFO: start\n" JAVA_REPORT_OPENING, exception, "\n", frames, IN_HARNESS, NULL);
    Report *report = java_parse_report(output, HARNESS);
    cr_assert_not_null(report, "%s", output);
    return report;
}

Test(java, an_exception_is_a_bug_unless_it_is_meant_or_needs_a_made_up_query)
{
    static const struct {
        const char *exception, *frames, *kind, *verdict;
    } cases[] = {
        {"java.lang.NullPointerException: Cannot invoke \"a.b()\"", IN_LIBRARY, KIND_NULL,
         VERDICT_BUG},
        {"java.lang.NullPointerException: name is missing", IN_LIBRARY, KIND_NULL, VERDICT_HARNESS},
        {"java.lang.NullPointerException", IN_JDK("util.Objects.requireNonNull") IN_LIBRARY,
         KIND_NULL, VERDICT_HARNESS},
        {"java.lang.StringIndexOutOfBoundsException: begin 2",
         IN_JDK("lang.String.substring") IN_LIBRARY, "index-out-of-bounds", VERDICT_BUG},
        {"java.lang.NegativeArraySizeException: -4", IN_LIBRARY, "negative-array-size",
         VERDICT_BUG},
        {DETECTOR "High: SQL Injection", IN_LIBRARY WITH_TEXT, "query-injection", VERDICT_POSSIBLE},
        {"java.lang.AssertionError", IN_LIBRARY, KIND_ASSERTION, VERDICT_BUG},
        {"org.example.BoxException: not a box", IN_LIBRARY, JAVA_KIND_OTHER, VERDICT_HARNESS},
        {"java.lang.NoClassDefFoundError: a/B", IN_LIBRARY, JAVA_KIND_CLASS, VERDICT_HARNESS},
        {DETECTOR "Critical: OS Command Injection", IN_LIBRARY, "command-injection", VERDICT_BUG},
    };
    g_autoptr(Calls) calls = calls_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Report) report = thrown(cases[i].exception, cases[i].frames);
        Remarks remarks = java_remark(report, NULL);
        g_auto(Verdict) verdict =
            judge(&(Evidence){report, REPLAY_CRASHED, calls, true, .remarks = remarks});
        g_free(remarks.misuse);
        g_free(remarks.guess);
        cr_expect_str_eq(report->kind, cases[i].kind, "case %zu", i);
        cr_expect_str_eq(verdict.name, cases[i].verdict, "case %zu", i);
    }
}

Test(java, a_wrapper_gives_way_to_its_cause)
{
    g_autoptr(Report) report =
        thrown(DETECTOR "Low: Stack overflow (use '-Xss921k' to reproduce)",
               IN_HARNESS "Caused by: java.lang.StackOverflowError\n" IN_LIBRARY);
    cr_expect_str_eq(report->kind, "stack-overflow");
    const Frame *frame = stack_innermost(report->stack, OWNER_LIBRARY);
    cr_assert_not_null(frame);
    cr_expect_str_eq(frame->function, "org.example.Box.Lid.Lid");
    cr_expect_eq(frame->line, 12);
}

Test(java, an_exception_that_the_library_only_prints_is_no_report)
{
    cr_expect_null(java_parse_report("java.lang.NullPointerException\n" IN_LIBRARY, HARNESS));
}

Test(java, the_last_script_is_judged_as_any_trace_is)
{
    const char *output = "harness: script\n"
                         "harness: calls Box_shake 1\n"
                         "harness: prints box.shake();\n"
                         "harness: script\n"
                         "harness: is Box_lid call r org.example.Box.lid(int)\n"
                         "harness: value Box_lid size number=-4\n"
                         "harness: calls Box_lid 1\n"
                         "harness: prints import org.example.Box;\n"
                         "harness: prints Box.lid(-4);\n" JAVA_REPORT_OPENING
                         "java.lang.NegativeArraySizeException: -4\n" IN_LIBRARY IN_HARNESS;
    g_autoptr(Report) report = java_parse_report(output, HARNESS);
    cr_expect_str_eq(report->source, "import org.example.Box;\nBox.lid(-4);");
    g_autoptr(Calls) calls = java_traced_calls(NULL, output, report);
    cr_assert_eq(calls->calls->len, 1);
    g_auto(Verdict) verdict = judge(&(Evidence){report, REPLAY_CRASHED, calls, true});
    cr_expect_str_eq(verdict.name, VERDICT_POSSIBLE);
    cr_expect_str_eq(verdict.assumption.if_true,
                     "{operation: Box_lid, argument: size, rule: allowed}");
}
