#include "walk.h"

#include <criterion/criterion.h>

#define CRASHED "{'executions': 9, 'crashes': [{'signature': 'x', 'artifact': 'a', 'copy': ''}]}"
#define BUG "{'finding': {'id': 'f', 'verdict': 'bug', 'severity': 'high'}}"
#define AWAITS_CHECK "{'awaits': {'check': {'name': 'refuzz', 'finding': 'f'}}}"
#define FIX(rounds) "{'fix_on_crash': true, 'max_fix_rounds': " #rounds "}"

static Walk *walk_to_finding(const char *policy)
{
    Walk *walk = walk_begin("{'total_sec': 60, 'parallel': 1}");
    for (Node node = NODE_INIT; node < NODE_BUILD; node++)
        walk_end(walk, node, OUTCOME_OK, node == NODE_PLAN ? policy : "{}");
    walk_end(walk, NODE_BUILD, OUTCOME_OK, "{'fuzzers': ['a']}");
    walk_end(walk, NODE_RUN, OUTCOME_OK, CRASHED);
    cr_assert_not_null(json_get(walk_input(walk, NODE_TRIAGE), "copy"));
    walk_end(walk, NODE_TRIAGE, OUTCOME_OK, BUG);
    return walk;
}

Test(patches, the_policy_decides_how_many_rounds_a_finding_gets)
{
    static const struct {
        const char *policy;
        int rounds;
    } cases[] = {{"{'max_fix_rounds': 1}", 0}, {FIX(0), 0}, {FIX(1), 1}, {FIX(3), 3}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Walk) walk = walk_to_finding(cases[i].policy);
        int rounds = 0;
        for (; g_str_equal(walk->started, "fix_crash") && rounds < 9; rounds++)
            walk_end(walk, NODE_FIX_CRASH, OUTCOME_OK, "{'may_retry': true}");
        cr_assert_eq(rounds, cases[i].rounds, "%s", cases[i].policy);
    }
}

Test(patches, a_check_returns_to_the_asker_whose_patch_is_then_fuzzed)
{
    g_autoptr(Walk) walk = walk_to_finding(FIX(3));
    cr_assert_str_eq(walk_end(walk, NODE_FIX_CRASH, OUTCOME_OK, AWAITS_CHECK), "check");
    cr_assert_str_eq(walk_end(walk, NODE_CHECK, OUTCOME_OK, "{}"), "fix_crash");
    cr_assert_str_eq(json_get_text(walk_input(walk, NODE_FIX_CRASH), "checked"), "folder");
    const char *delivered = "{'patch': {'path': 'p'}, 'patched': {'folder': 'c'}}";
    cr_assert_str_eq(walk_end(walk, NODE_FIX_CRASH, OUTCOME_OK, delivered), "");
    cr_assert_not_null(json_get(json_first(walk->state->findings), "patch"));
    cr_assert_str_eq(walk->state->patched.folder, "c");
}

Test(patches, neither_a_failed_check_nor_a_failed_round_fails_the_job)
{
    g_autoptr(Walk) walk = walk_to_finding(FIX(3));
    walk_end(walk, NODE_FIX_CRASH, OUTCOME_OK, AWAITS_CHECK);
    cr_assert_str_eq(walk_fail(walk, NODE_CHECK, FAULT_OUT_OF_TIME), "fix_crash");
    cr_assert_not_null(json_get(walk_input(walk, NODE_FIX_CRASH), "check_error"));
    cr_assert_str_eq(walk_fail(walk, NODE_FIX_CRASH, FAULT_SOURCE), "");
    cr_assert_not(state_has_failed(walk->state));
}

Test(patches, a_resume_goes_on_with_the_work_and_asks_again)
{
    const char *const waits[] = {AWAITS_CHECK, "{'awaits': {'approval': {'digest': 'd'}}}"};
    for (size_t i = 0; i < G_N_ELEMENTS(waits); i++) {
        g_autoptr(Walk) walk = walk_to_finding(FIX(1));
        walk_end(walk, NODE_FIX_CRASH, OUTCOME_OK, waits[i]);
        cr_assert_str_eq(walk_resume(walk), "run fix_crash");
        cr_assert_str_eq(json_get_text(walk_input(walk, NODE_FIX_CRASH), "work"), "folder");
        cr_assert_null(json_get(walk_input(walk, NODE_FIX_CRASH), "approval"));
    }
}
