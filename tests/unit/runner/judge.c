#include "runner/judge/judge.h"

#include "../calls/box.h"
#include "runner/triage/calls.h"
#include "samples.h"

#include <string.h>

#define GETTING(index) CALLING("box_get", "rr", "harness: value box_get index " index "\n")
#define PEEKING(offset) CALLING("box_peek", "rr", "harness: value box_peek offset " offset "\n")
#define SUMMING CALLING("box_sum", "r", "")
#define RELEASING "harness: releases 0 box_free\n"
#define WORKS {20, 20, 0}

typedef struct {
    const char *sample, *trace;
    Control control;
    const char *verdict;
    const char *assumption; /* a part of it */
} Case;

static Verdict verdict_on(const Case *given, Evidence evidence)
{
    g_autoptr(Api) api = box_api();
    g_autoptr(Report) report = sample_report(given->sample);
    g_autoptr(Calls) calls = calls_read(given->trace, api);
    evidence.report = report;
    evidence.calls = calls;
    evidence.control = given->control;
    evidence.is_generated = true;
    return judge(&evidence);
}

Test(judge, a_crash_is_a_bug_only_if_it_rests_on_no_guess)
{
    static const Case cases[] = {
        {"heap-write", PARSING("number=0 ordinary"), {0}, VERDICT_BUG},
        {"heap-write", PARSING("number=4"), {0}, VERDICT_BUG},
        {"use-after-free", PARSING("number=0 ordinary"), {0}, VERDICT_BUG},
        {"heap-write", PARSED GETTING("number=-1"), WORKS, VERDICT_BUG},
        {"heap-write", PARSED PEEKING("number=0 ordinary"), WORKS, VERDICT_BUG},
        {"heap-write", PARSED PEEKING("number=9"), WORKS, VERDICT_POSSIBLE,
         "any value for 'offset'"},
        {"hang", PARSED GETTING("number=900"), WORKS, VERDICT_POSSIBLE, "any value for 'index'"},
        {"signed-overflow", PARSED SUMMING, WORKS, VERDICT_BUG},
        {"signed-overflow", PARSED SUMMING, {0, 0, 12}, VERDICT_POSSIBLE, "box_sum may be called"},
        {"signed-overflow", PARSED SUMMING, {9, 9, 8}, VERDICT_POSSIBLE, "box_sum may be called"},
        {"null-load", PARSED SUMMING, WORKS, VERDICT_POSSIBLE, "box_sum may be called"},
        {"heap-write", PARSED SUMMING "harness: returns box_sum 1 failed\n" GETTING("number=1"),
         WORKS, VERDICT_POSSIBLE, "after box_sum has failed"},
        {"leak", PARSED RELEASING "harness: ends\n", WORKS, VERDICT_BUG},
        {"leak", PARSED "harness: ends\n", WORKS, VERDICT_POSSIBLE, "not the caller's to release"},
        {"exit", PARSING("number=0 ordinary"), WORKS, VERDICT_BUG},
        {"exit", PARSING("number=0 ordinary"), {1, 1, 12}, VERDICT_POSSIBLE, "must not end"},
        {"harness-overflow", PARSED SUMMING, WORKS, VERDICT_HARNESS},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Verdict) verdict = verdict_on(&cases[i], (Evidence){0});
        cr_expect_str_eq(verdict.name, cases[i].verdict, "case %zu: %s", i, verdict.reason);
        cr_expect(!cases[i].assumption || strstr(verdict.reason, cases[i].assumption),
                  "case %zu: %s", i, verdict.reason);
    }
}

Test(judge, the_line_that_it_offers_settles_the_assumption)
{
    const Case peek = {"heap-write", PARSED PEEKING("number=9"), WORKS};
    g_auto(Verdict) open = verdict_on(&peek, (Evidence){0});
    cr_expect_str_eq(open.assumption.if_true,
                     "{operation: box_peek, argument: offset, rule: allowed}");
    cr_expect_str_eq(open.assumption.if_false,
                     "{operation: box_peek, argument: offset, rule: zero}");

    g_autoptr(Json) rows = json_parse(
        "[{\"operation\": \"box_peek\", \"argument\": \"offset\", \"rule\": \"Allowed\"}]", -1,
        NULL);
    g_auto(Verdict) settled = verdict_on(&peek, (Evidence){.constraints = rows});
    cr_expect_str_eq(settled.name, VERDICT_BUG);
}

Test(judge, experiments_that_were_cut_short_leave_it_possible)
{
    const Case sum = {"heap-write", PARSED SUMMING};
    g_auto(Verdict) verdict = verdict_on(&sum, (Evidence){.is_cut_short = true});
    cr_expect_str_eq(verdict.name, VERDICT_POSSIBLE);
    cr_expect(strstr(verdict.assumption.sentence, "no time"), "%s", verdict.reason);
}

Test(judge, the_second_run_of_a_leak_adds_no_calls)
{
    g_autoptr(Api) api = box_api();
    g_autoptr(Report) leak = sample_report("leak");
    g_autoptr(Calls) calls =
        calls_of_trace(api, PARSED "harness: ends\n" PARSED "harness: ends\n", leak);
    cr_expect(calls->calls->len == 1 && calls->has_ended);
}

Test(judge, a_string_that_the_report_quotes_is_no_call)
{
    g_autoptr(Calls) calls =
        calls_read(PARSED "  '.str.7' is ascii string 'harness: releases %d %s\n'\n", NULL);
    cr_expect(calls->calls->len == 1);
}

Test(judge, only_an_assertion_on_entry_blames_the_harness)
{
    const Case parse = {"assertion", PARSING("number=0 ordinary")};
    g_auto(Verdict) entry = verdict_on(&parse, (Evidence){.opening = "box_parse()\n{\n"});
    cr_expect_str_eq(entry.name, VERDICT_HARNESS);
    g_auto(Verdict) deep =
        verdict_on(&parse, (Evidence){.opening = "box_parse()\n{\nwhile (*text) {\n"});
    cr_expect_str_eq(deep.name, VERDICT_BUG);
}

Test(judge, a_control_counts_only_if_its_earlier_calls_went_alike)
{
    g_autoptr(Calls) crash = calls_read(PARSED SUMMING, NULL);
    static const char *const runs[] = {
        PARSED SUMMING "harness: returns box_sum 1\n",
        PARSED SUMMING "harness: returns box_sum 1 failed\n",
        PARSING("number=0") "harness: returns box_parse 0 failed\n",
    };
    g_auto(Control) control = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        g_autoptr(Calls) run = calls_read(runs[i], NULL);
        control_add(&control, crash, run, false);
    }
    control_add(&control, crash, crash, true);
    cr_expect(control.returned == 2 && control.succeeded == 1 && control.crashed == 1);
}
