#include "workflow/conclusion.h"

#include "walk.h"
#include "workflow/budget.h"

#include <criterion/criterion.h>
#include <math.h>

#define MINUTE "{'total_sec': 60, 'parallel': 1}"
#define RAN(count) "'fuzzers': {'a': {'executions': " #count ", 'cpu_sec': 0.09, 'wall_sec': 24}}"
#define CRASHING(count, edges)                                                 \
    "'fuzzers': {'a': {'executions': " #count ", 'crashing': true, 'detail': " \
    "{'final_cov': " #edges "}}}"
#define FOUND(row) ", 'findings': [{" row "}]"
#define KNOWN "'verdict': 'bug', 'known': true"
#define TURN(count) "{'executions': " #count ", 'cpu_sec': 9, 'detail': {'final_cov': 9}}"
#define CRASHED(signature)                                                                         \
    "{'executions': 1, 'crashes': [{'signature': '" signature "', 'artifact': 's/" signature "'}]" \
    "}"
#define BUG "{'finding': {'id': 'f', 'verdict': 'bug'}}"

static void expect_json(const Json *value, const char *expected)
{
    g_autoptr(Json) wanted = quoted(expected);
    g_autofree char *text = json_print(value);
    cr_expect(json_equal(value, wanted), "%s", text);
}

Test(conclusion, a_result_needs_a_bug_or_a_thousand_executions)
{
    static const struct {
        const char *state, *status, *failure;
    } cases[] = {
        {"{" RAN(1000) "}", "ok", ""},
        {"{" RAN(999) "}", "error",
         "only 999 inputs ran, and a result needs 1000. The pace was 42 inputs a second."},
        {"{" RAN(6) "}", "error",
         "only 6 inputs ran, and a result needs 1000. The pace was one input every 4.0 s."},
        {"{" RAN(2) FOUND("'verdict': 'bug'") "}", "crash_found", ""},
        {"{" CRASHING(2, 0) FOUND(KNOWN) "}", "crash_found", "nothing was fuzzed: crashes kept"},
        {"{" RAN(6) FOUND(KNOWN) "}", "crash_found",
         "only 6 inputs ran, and a result needs 1000. The pace was one input every 4.0 s."},
        {"{" CRASHING(6, 9) FOUND("'verdict': 'harness_error'") "}", "error",
         "only 6 inputs ran, and a result needs 1000: crashes kept"},
        {"{" RAN(2) FOUND("'verdict': 'suppressed'") "}", "error", "only 2"},
        {"{" RAN(2) FOUND("'verdict': 'harness_error'") "}", "error", "only 2"},
        {"{" RAN(1000) FOUND(KNOWN) "}", "crash_found", ""},
        {"{'fuzzers': {'a': {'executions': 5000, 'detail': {'final_cov': 0}}}}", "error",
         "nothing was fuzzed"},
        {"{" RAN(1000) ", 'untriaged': [{'signature': 'x'}]}", "error", "a crash was found"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(JobState) state = quoted_state(cases[i].state);
        g_auto(Conclusion) conclusion = conclusion_of(state, NULL);
        const char *failure = conclusion.failure.message;
        cr_expect_str_eq(conclusion.status, cases[i].status, "case %zu", i);
        cr_expect(g_str_has_prefix(failure, cases[i].failure), "case %zu: %s", i, failure);
        cr_expect_eq(!*failure, !*cases[i].failure, "case %zu: %s", i, failure);
    }
}

Test(conclusion, a_known_bug_that_lets_few_inputs_run_is_a_warning)
{
    g_autoptr(JobState) state = quoted_state("{" CRASHING(38, 9) FOUND(KNOWN) "}");
    g_auto(Conclusion) conclusion = conclusion_of(state, NULL);
    cr_expect_str_empty(conclusion.failure.message);
    expect_json(conclusion.warnings, "['the known bugs may hide new ones: only 38 inputs ran']");
}

Test(conclusion, so_is_a_possible_one)
{
    g_autoptr(JobState) state =
        quoted_state("{" CRASHING(38, 9) FOUND("'verdict': 'possible'") "}");
    g_auto(Conclusion) conclusion = conclusion_of(state, NULL);
    cr_expect_str_eq(conclusion.status, "ok");
    expect_json(conclusion.warnings, "['the possible bugs may hide new ones: only 38 inputs ran']");
}

Test(conclusion, a_job_that_fuzzed_too_little_fails_and_a_resume_fuzzes_on)
{
    g_autoptr(Walk) walk = walk_to_fuzzing(MINUTE, "['a']");
    for (int time = 0; time < 2; time++) {
        walk->spent_sec = 58;
        walk_end(walk, NODE_RUN, OUTCOME_OK, TURN(600));
        walk_end(walk, NODE_MEASURE, OUTCOME_OK, "{}");
        walk_end(walk, NODE_SUMMARY, OUTCOME_OK, "{}");
        cr_assert_eq(state_has_failed(walk->state), time == 0);
        if (time == 0)
            cr_assert_str_eq(walk_resume(walk), "run");
    }
}

Test(conclusion, a_resume_gives_a_count_that_was_too_small_again)
{
    g_autoptr(Walk) walk = walk_to_fuzzing("{'fuzz_runs': 600, 'parallel': 2}", "['a']");
    cr_assert_str_eq(walk_end(walk, NODE_RUN, OUTCOME_OK, TURN(600)), "measure");
    walk_end(walk, NODE_MEASURE, OUTCOME_OK, "{}");
    walk_end(walk, NODE_SUMMARY, OUTCOME_OK, "{}");
    cr_assert(state_has_failed(walk->state));
    cr_assert_str_eq(walk_resume(walk), "run");
    cr_assert_eq(json_get_int(walk_input(walk, NODE_RUN), "runs"), 600);
}

Test(conclusion, every_fuzzer_that_did_not_do_its_part_is_named)
{
    g_autoptr(JobState) state =
        quoted_state("{'latest': {'build': {'facts': {'wanted': ['ran', 'broken', 'late', 'later', "
                     "'quits', 'big'], 'fuzzers': ['ran', 'late', 'later', 'quits', 'big']}}},"
                     " 'candidate': {'name': 'big', 'dropped': 'no time'},"
                     " 'fuzzers': {'ran': {'executions': 5000},"
                     "  'quits': {'executions': 2, 'retired': 'failed',"
                     "            'detail': {'final_cov': 3, 'error': 'it exits'}}}}");
    g_auto(Conclusion) conclusion = conclusion_of(state, NULL);
    cr_expect_str_eq(conclusion.status, "ok");
    cr_expect_eq(json_length(conclusion.never_ran), 4);
    expect_json(conclusion.warnings,
                "['1 of 6 fuzzers never ran (broken): the build failed',"
                " '2 of 6 fuzzers never ran (late, later): the job ended first',"
                " '1 of 6 fuzzers never ran (big): no time', 'quits was retired: it exits']");
}

Test(conclusion, a_crash_is_listed_wherever_it_waits)
{
    g_autoptr(JobState) state = quoted_state(
        "{'untriaged': [{'signature': 'queued', 'fuzzer': 'a', 'artifact': 's/1/q'}],"
        " 'crashes': {'queued': {}, 'open': {}, 'judged': {'finding': 'f'}},"
        " 'candidate': {'name': 'big', 'crashes': [{'signature': 'judged', 'artifact': 's/2/j'},"
        "                                          {'signature': 'untried', 'artifact': "
        "'s/2/u'}]}}");
    g_autoptr(Json) open = quoted(
        "[{'node': 'triage', 'input': {'signature': 'open', 'fuzzer': 'b', 'artifact': 's/3/o'}}]");
    g_auto(Conclusion) conclusion = conclusion_of(state, open);
    g_autoptr(Json) document = json_object();
    conclusion_describe(&conclusion, document);
    expect_json(
        json_get(document, "untriaged"),
        "[{'signature': 'open', 'fuzzer': 'b', 'input': 'fuzz/out/artifacts/o', 'error': ''},"
        " {'signature': 'queued', 'fuzzer': 'a', 'input': 'fuzz/out/artifacts/q', 'error': ''},"
        " {'signature': 'untried', 'fuzzer': 'big', 'input': 'fuzz/out/artifacts/u', 'error': "
        "''}]");
}

Test(conclusion, a_failed_triage_does_not_cost_the_other_crashes_their_verdicts)
{
    g_autoptr(Walk) walk = walk_to_fuzzing(MINUTE, "['a']");
    walk_end(walk, NODE_RUN, OUTCOME_OK, CRASHED("x"));
    walk_end(walk, NODE_RUN, OUTCOME_OK, CRASHED("y"));
    cr_assert_str_eq(walk_fail(walk, NODE_TRIAGE, FAULT_INVALID), "");
    cr_assert_str_eq(walk_end(walk, NODE_RUN, OUTCOME_CANCELLED, "{}"), "triage");
    cr_assert_str_eq(json_get_text(walk_input(walk, NODE_TRIAGE), "signature"), "y");
    cr_assert_str_eq(walk_end(walk, NODE_TRIAGE, OUTCOME_OK, BUG), "summary");

    g_auto(Conclusion) conclusion = conclusion_of(walk->state, NULL);
    cr_assert_str_eq(conclusion.status, "crash_found");
    cr_assert_eq(json_length(conclusion.untriaged), 1);
    cr_assert_str_eq(json_get_text(json_first(conclusion.untriaged), "error"),
                     fault_name(FAULT_INVALID));
    walk_end(walk, NODE_SUMMARY, OUTCOME_OK, "{}");
    cr_assert_str_eq(walk_resume(walk), "triage run");
}

Test(conclusion, a_lone_trial_that_fails_has_its_crash_judged)
{
    g_autoptr(Walk) walk = walk_begin(MINUTE);
    for (Node node = NODE_INIT; node <= NODE_BUILD; node++)
        walk_end(walk, node, OUTCOME_OK, "{'candidate': 'big', 'fuzzers': ['big']}");
    cr_assert_str_eq(walk_end(walk, NODE_TRIAL, OUTCOME_ERROR, CRASHED("x")), "triage");
    cr_assert_str_eq(walk_end(walk, NODE_TRIAGE, OUTCOME_OK, BUG), "summary");
}

Test(conclusion, a_failed_measurement_is_a_warning)
{
    g_autoptr(Walk) walk = walk_to_fuzzing(MINUTE, "['a']");
    walk->spent_sec = 58;
    walk_end(walk, NODE_RUN, OUTCOME_OK, TURN(1000));
    walk_fail(walk, NODE_MEASURE, FAULT_OUT_OF_TIME);
    g_auto(Conclusion) conclusion = conclusion_of(walk->state, NULL);
    cr_expect_str_eq(conclusion.status, "ok");
    expect_json(conclusion.warnings,
                "['measuring coverage failed: workflow_time_budget_exceeded']");
}

static double admitted(const Walk *walk, Node node)
{
    g_autoptr(Json) input = json_copy(walk_input(walk, node));
    Situation job = {spec_view(walk->spec), walk->state, walk->open, walk->spent_sec};
    return budget_admit(&job, node, input);
}

Test(conclusion, only_an_approved_patch_outlasts_the_budget)
{
    for (int approved = 0; approved <= 1; approved++) {
        g_autoptr(Walk) walk = walk_begin(MINUTE);
        for (Node node = NODE_INIT; node <= NODE_BUILD; node++)
            walk_end(walk, node, OUTCOME_OK,
                     "{'fix_on_crash': true, 'max_fix_rounds': 1, 'fuzzers': ['a']}");
        walk_end(walk, NODE_RUN, OUTCOME_OK, CRASHED("x"));
        walk_end(walk, NODE_TRIAGE, OUTCOME_OK, BUG);
        walk_end(walk, NODE_FIX_CRASH, OUTCOME_OK, "{'awaits': {'approval': {'digest': 'd'}}}");
        walk->spent_sec = 60;
        walk_end(walk, NODE_RUN, OUTCOME_OK, TURN(1));
        Json *input = json_get(json_first(walk->open), "input");
        json_set_bool(json_ensure_object(input, "decision"), "approved", approved);
        json_set_number(input, "seconds", 40); /* which the walk takes as the step's duration */

        cr_expect_eq(isinf(admitted(walk, NODE_FIX_CRASH)) != 0, approved);
        walk_end(walk, NODE_FIX_CRASH, OUTCOME_OK, "{'awaits': {'check': {'finding': 'f'}}}");
        cr_expect_eq(isinf(admitted(walk, NODE_CHECK)) != 0, approved);
        walk_end(walk, NODE_CHECK, OUTCOME_OK, "{}");
        cr_expect_eq(isinf(admitted(walk, NODE_FIX_CRASH)) != 0, approved);
        walk->spent_sec += 80;
        cr_assert_str_eq(walk_end(walk, NODE_FIX_CRASH, OUTCOME_OK, "{}"), "measure");
        cr_expect_eq(admitted(walk, NODE_MEASURE) > 3, approved);
    }
}
