#include "walk.h"

#include <criterion/criterion.h>

/* Every key that a job of version 0.1 can have stored, and those that came after. */
static const char stored[] =
    "{'due': {'plan': true, 'build': true},"
    " 'latest': {'init': {'folder': 's/1', 'outcome': 'ok', 'facts': {'commit': 'c'}},"
    "            'fix_build': {'folder': 's/2', 'outcome': 'error', 'facts': {}}},"
    " 'last_step': 'run', 'sources': {'a.c': 's/3'}, 'edited': {'a.c': true}, 'build_attempts': 2,"
    " 'repairs': {'attempts': 1, 'fingerprints': ['f r'], 'repeated': true, 'rule_hits': ['r'],"
    "             'noop_streak': 3, 'terminal_reason': 't'},"
    " 'unfinished_repair': {'failed': 'build'}, 'unfinished_fix': {'finding': 'f'},"
    " 'candidate': {'name': 'big', 'scouts': ['a'], 'stage': 'aim', 'accepted': true,"
    "               'dropped': 'd', 'repairs': 4, 'aims': 1, 'plateau': true, 'proposals': 's/4',"
    "               'tried_in_round': 1, 'completed': ['op'], 'crashes': [{'signature': 'x'}],"
    "               'tried': {'x': {'trials': 2, 'standing': true}}},"
    " 'recording': 'build',"
    " 'fuzzers': {'z': {'turns': 5, 'cpu_sec': 1.5, 'wall_sec': 2.5, 'executions': 9000000000,"
    "                   'yield': 0.25, 'barren_turns': 1, 'failed_turns': 2, 'blocked': true, "
    "'crashing': true,"
    "                   'rewritten': true, 'retired': 'failed', 'detail': {'final_cov': 3},"
    "                   'artifacts': ['s/5/x']}, 'a': {}},"
    " 'counts': {'z': {'edition': 's/6', 'ends_at': 100}}, 'rounds': [{'round': 1}],"
    " 'fuzzing_over': 'o', 'unmeasured': true,"
    " 'crashes': {'x': {'hits': 6, 'finding': 'f', 'repaired': true, 'culprits': ['z']}},"
    " 'untriaged': [{'signature': 'y', 'error': 'e'}], 'findings': [{'id': 'f', 'line': 0}],"
    " 'fixes': {'f': {'rounds': 1, 'over': true}},"
    " 'patched': {'folder': 's/7', 'findings': ['f'], 'edits': [{'path': 'p'}]},"
    " 'timing': {'first_execution_sec': 4.5, 'fuzz_cpu_sec': 8, 'steps': {'run': 9.5}},"
    " 'charged_cpu_sec': 3, 'approved_sec': 2, 'model_usage': {'calls': 1},"
    " 'model_rests_until': 60, 'errors': {'measuring coverage': 'm'},"
    " 'failure': {'step': 'run', 'message': 'm', 'build_error_kind': 'k', 'build_error_code': 'c',"
    "             'run_error_kind': 'r', 'stopped': true}}";

Test(state, a_stored_one_opens_whole_and_is_written_as_it_was)
{
    g_autoptr(Json) before = quoted(stored);
    g_autoptr(JobState) state = state_read(before);
    cr_expect(state->due[NODE_PLAN] && !state->due[NODE_INIT]);
    cr_expect_str_eq(state->latest[NODE_FIX_BUILD].folder, "s/2");
    cr_expect_eq(state->operations.stage, OPERATIONS_TO_RESEED);
    cr_expect(state_trials(state, "x")->incurable);
    cr_expect_eq(state_fuzzer(state, "z")->executions, 9e9);
    cr_expect_str_eq(state->fuzzers->next->name, "a");

    g_autoptr(Json) after = state_write(state);
    g_autofree char *text = json_print(after);
    cr_expect(json_equal(before, after), "%s", text);
}

Test(state, what_is_missing_or_of_another_type_is_blank)
{
    g_autoptr(JobState) state = quoted_state(
        "{'fuzzers': [1], 'findings': 7, 'failure': null, 'candidate': {'stage': 'other'}}");
    cr_expect_str_empty(state_fuzzer(state, "a")->retired);
    cr_expect_str_empty(state->latest[NODE_RUN].folder);
    cr_expect(json_is_array(state->findings));
    g_autoptr(Json) written = state_write(state);
    cr_expect(json_is_object(written) && !json_first(written));
}
