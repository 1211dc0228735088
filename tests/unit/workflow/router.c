#include "base/text.h"
#include "walk.h"

#include <criterion/criterion.h>

#define MINUTE "{'total_sec': 60, 'parallel': 1}"
#define TWO_SLOTS "{'total_sec': 60, 'parallel': 2}"
#define FUZZED "{'executions': 1000, 'cpu_sec': 5, 'new_edges': 10}"
#define CRASHED(signature, hits)                                                                   \
    "{'executions': 9, 'crashes': [{'signature': '" signature "', 'artifact': 'a', 'hits': " #hits \
    "}]}"
#define REPAIR(fingerprint, rebuild)                                                     \
    "{'kind': 'source', 'code': 'link_error', 'rule': 'r', 'fingerprint': '" fingerprint \
    "', 'rebuild': '" rebuild "'}"

static Walk *walk_to(Node last)
{
    Walk *walk = walk_begin(MINUTE);
    for (Node node = NODE_INIT; node < last; node++)
        walk_end(walk, node, OUTCOME_OK, "{}");
    return walk;
}

Test(router, coverage_waits_for_the_last_run)
{
    g_autoptr(Walk) walk = walk_to_fuzzing(TWO_SLOTS, "['a', 'b']");
    cr_assert_str_eq(walk->started, "run run");
    walk->spent_sec = 57;
    cr_assert_str_eq(walk_end(walk, NODE_RUN, OUTCOME_OK, FUZZED), "");
    cr_assert_str_eq(walk_end(walk, NODE_RUN, OUTCOME_OK, FUZZED), "measure");
    cr_assert_str_eq(walk_end(walk, NODE_MEASURE, OUTCOME_OK, "{}"), "summary");
    walk_end(walk, NODE_SUMMARY, OUTCOME_OK, "{'status': 'ok'}");
    cr_assert(walk->ended);
    cr_assert_not(state_has_failed(walk->state));
}

Test(router, a_crash_is_triaged_once_and_its_hits_add_up)
{
    g_autoptr(Walk) walk = walk_to_fuzzing(MINUTE, "['a']");
    cr_assert_str_eq(walk_end(walk, NODE_RUN, OUTCOME_OK, CRASHED("x", 1)), "triage run");
    cr_assert_str_eq(json_get_text(walk_input(walk, NODE_TRIAGE), "fuzzer"), "a");
    cr_assert_str_eq(walk_end(walk, NODE_RUN, OUTCOME_OK, CRASHED("x", 2)), "run");
    walk_end(walk, NODE_TRIAGE, OUTCOME_OK, "{'finding': {'id': 'f'}}");
    walk_end(walk, NODE_RUN, OUTCOME_OK, CRASHED("x", 4));
    cr_assert_str_eq(walk_end(walk, NODE_RUN, OUTCOME_OK, CRASHED("y", 8)), "triage run");
    walk_end(walk, NODE_TRIAGE, OUTCOME_OK, "{'finding': {'id': 'f'}}");

    const Json *findings = walk->state->findings;
    cr_assert_eq(json_length(findings), 1);
    cr_assert_eq(json_get_int(json_first(findings), "hits"), 15);
}

Test(router, a_repair_rebuilds_without_planning_again)
{
    g_autoptr(Walk) walk = walk_to(NODE_BUILD);
    cr_assert_str_eq(walk_end(walk, NODE_BUILD, OUTCOME_BUILD_FAILED, "{}"), "fix_build");
    cr_assert_str_eq(walk_end(walk, NODE_FIX_BUILD, OUTCOME_OK, REPAIR("1", "prepare")), "prepare");
    cr_assert_str_eq(walk_end(walk, NODE_PREPARE, OUTCOME_OK, "{}"), "build");
    walk_end(walk, NODE_BUILD, OUTCOME_BUILD_FAILED, "{}");
    cr_assert_str_eq(walk_end(walk, NODE_FIX_BUILD, OUTCOME_OK, REPAIR("2", "build")), "build");
}

Test(router, the_same_repair_of_the_same_failure_ends_the_job)
{
    g_autoptr(Walk) walk = walk_to(NODE_PREPARE);
    walk_end(walk, NODE_PREPARE, OUTCOME_BUILD_FAILED, "{}");
    walk_end(walk, NODE_FIX_BUILD, OUTCOME_OK, REPAIR("1", "prepare"));
    walk_end(walk, NODE_PREPARE, OUTCOME_BUILD_FAILED, "{}");
    cr_assert_str_eq(walk_end(walk, NODE_FIX_BUILD, OUTCOME_OK, REPAIR("1", "prepare")), "summary");
    cr_assert_str_eq(walk->state->failure.build_error_code, "link_error");
}

Test(router, repairs_that_always_differ_are_bounded_too)
{
    g_autoptr(Walk) walk = walk_to(NODE_BUILD);
    int repairs = 0;
    while (g_str_equal(walk->started, "build") && repairs < 100) {
        g_autofree char *facts = g_strdup_printf(REPAIR("%d", "build"), repairs++);
        walk_end(walk, NODE_BUILD, OUTCOME_BUILD_FAILED, "{}");
        walk_end(walk, NODE_FIX_BUILD, OUTCOME_OK, facts);
    }
    cr_assert_eq(repairs, 9);
}

Test(router, the_fuzzers_that_built_run_unless_the_machine_is_at_fault)
{
    for (int infra = 0; infra < 2; infra++) {
        g_autoptr(Walk) walk = walk_to(NODE_BUILD);
        walk_end(walk, NODE_BUILD, OUTCOME_BUILD_FAILED, "{'fuzzers': ['a']}");
        walk_end(walk, NODE_FIX_BUILD, OUTCOME_UNREPAIRED, infra ? "{'kind': 'infra'}" : "{}");
        cr_assert_str_eq(walk->started, infra ? "summary" : "run");
    }
}

Test(router, no_repair_is_tried_for_a_fault_of_the_machine)
{
    g_autoptr(Walk) walk = walk_to(NODE_PREPARE);
    cr_assert_str_eq(walk_fail(walk, NODE_PREPARE, FAULT_DOCKER_DAEMON), "summary");
    cr_assert_str_eq(walk->state->failure.build_error_kind, "infra");
    cr_assert_str_eq(walk->state->failure.build_error_code, "docker_daemon_unavailable");
    walk_end(walk, NODE_SUMMARY, OUTCOME_OK, "{}");
    cr_assert_str_eq(walk_resume(walk), "prepare");
    cr_assert_not(state_has_failed(walk->state));
}

Test(router, a_repair_is_asked_for_only_when_every_fuzzer_fails)
{
    g_autoptr(Walk) walk = walk_to_fuzzing(TWO_SLOTS, "['a', 'b']");
    const char *failed = "{'detail': {'run_error_kind': 'nonzero_exit_without_crash'}}";
    cr_assert_str_eq(walk_end(walk, NODE_RUN, OUTCOME_FUZZER_FAILED, failed), "run");
    cr_assert_str_eq(walk_end(walk, NODE_RUN, OUTCOME_FUZZER_FAILED, failed), "");
    cr_assert_str_eq(walk_end(walk, NODE_RUN, OUTCOME_FUZZER_FAILED, failed), "fix_build");
    cr_assert_str_eq(walk_end(walk, NODE_FIX_BUILD, OUTCOME_UNREPAIRED, "{}"), "summary");
    cr_assert_str_eq(walk->state->failure.run_error_kind, "nonzero_exit_without_crash");
}

Test(router, a_job_with_no_time_left_to_fuzz_has_failed_and_can_resume)
{
    g_autoptr(Walk) walk = walk_to(NODE_BUILD);
    walk->spent_sec = 59.5;
    cr_assert_str_eq(walk_end(walk, NODE_BUILD, OUTCOME_OK, "{'fuzzers': ['a']}"), "summary");
    cr_assert_str_eq(walk->state->failure.run_error_kind, "workflow_time_budget_exceeded");
    walk_end(walk, NODE_SUMMARY, OUTCOME_OK, "{}");
    cr_assert_str_eq(walk_resume(walk), "run");
}

Test(router, a_cancelled_job_owes_its_triage_to_the_resume)
{
    g_autoptr(Walk) walk = walk_to_fuzzing(MINUTE, "['a']");
    walk_end(walk, NODE_RUN, OUTCOME_OK, CRASHED("x", 1));
    cr_assert_str_eq(walk_cancel(walk), "");
    cr_assert(walk->halted);
    cr_assert_str_eq(walk_end(walk, NODE_TRIAGE, OUTCOME_CANCELLED, "{}"), "");
    cr_assert_str_eq(walk_end(walk, NODE_RUN, OUTCOME_CANCELLED, CRASHED("y", 1)), "summary");
    walk_end(walk, NODE_SUMMARY, OUTCOME_OK, "{'status': 'error'}");
    cr_assert_str_eq(walk->state->failure.message, "cancelled by user");
    cr_assert_str_eq(walk_resume(walk), "triage run");
}

Test(router, a_resume_starts_the_very_step_that_was_killed)
{
    for (Node node = NODE_INIT; node <= NODE_BUILD; node++) {
        g_autoptr(Walk) walk = walk_to(node);
        cr_assert_str_eq(walk_resume(walk), node_name(node));
    }
    g_autoptr(Walk) repairing = walk_to(NODE_BUILD);
    walk_end(repairing, NODE_BUILD, OUTCOME_BUILD_FAILED, "{}");
    cr_assert_str_eq(walk_resume(repairing), "fix_build");
    cr_assert_str_eq(json_get_text(walk_input(repairing, NODE_FIX_BUILD), "failed"), "build");

    g_autoptr(Walk) closing = walk_to_fuzzing(MINUTE, "['a']");
    closing->spent_sec = 57;
    walk_end(closing, NODE_RUN, OUTCOME_OK, FUZZED);
    cr_assert_str_eq(walk_resume(closing), "measure");
    walk_end(closing, NODE_MEASURE, OUTCOME_OK, "{}");
    cr_assert_str_eq(walk_resume(closing), "summary");
}

Test(router, an_edit_undoes_only_the_steps_that_read_the_file)
{
    static const struct {
        const char *name;
        Node first;
    } edits[] = {
        {"recipe.json", NODE_PREPARE}, {"PLAN.md", NODE_PLAN}, {"targets.json", NODE_SYNTHESIZE}};
    for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
        g_autoptr(Walk) walk = walk_to_fuzzing(MINUTE, "['a']");
        checkpoint_take_edits(walk->state, "edits", (char *const *)STRINGS(edits[i].name, "a.c"));
        cr_assert_str_eq(walk_resume(walk), node_name(edits[i].first));
        cr_assert_str_eq(walk_end(walk, edits[i].first, OUTCOME_OK, "{}"), "build");
        cr_assert(state_keeps(walk->state, "a.c"));
    }
}

/* The walk itself asserts after every decision that the job neither hangs nor ends too soon. */
Test(router, every_job_ends_whatever_its_steps_report)
{
    static const char *const facts[] = {"{}", FUZZED, CRASHED("x", 1), REPAIR("1", "prepare"),
                                        "{'fuzzers': ['a', 'b', 'c']}"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int job = 0; job < 2000; job++) {
        g_autoptr(Walk) walk =
            job % 2 ? walk_begin(TWO_SLOTS) : walk_to_fuzzing(TWO_SLOTS, "['a', 'b']");
        for (int steps = 0; !walk->ended; steps++) {
            cr_assert_lt(steps, 200);
            Node node = NODE_INIT;
            cr_assert(node_parse(json_get_text(json_first(walk->open), "node"), &node, NULL));
            int kind = g_rand_int_range(random, -12, OUTCOME_COUNT);
            walk->spent_sec += 1;
            walk_end(walk, node, (OutcomeKind)MAX(kind, OUTCOME_OK),
                     facts[g_rand_int_range(random, 0, G_N_ELEMENTS(facts))]);
        }
    }
}
