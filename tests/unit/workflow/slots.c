/* One fuzzer on several slots. */
#include "walk.h"
#include "workflow/budget.h"

#include <criterion/criterion.h>

#define WALL(slots) "{'total_sec': 600, 'parallel': " #slots "}"
#define TURN(edges) "{'executions': 2000, 'cpu_sec': 30, 'new_edges': " #edges "}"
#define CRASHED(signature) \
    "{'executions': 9, 'crashes': [{'signature': '" signature "', 'artifact': 'f', 'hits': 1}]}"
#define CURED "{'crashes': [{'signature': 'x', 'artifact': 'f', 'cured': true}]}"
#define FAILED "{'executions': 9, 'detail': {'run_error_kind': 'run_idle_timeout'}}"

static int slots_of(const Walk *walk, const char *fuzzer)
{
    return situation_count(&(Situation){.open = walk->open}, NODE_RUN, fuzzer);
}

static Walk *walk_to_acceptance(const char *spec, const char *fuzzers)
{
    Walk *walk = walk_begin(spec);
    g_autofree char *facts =
        g_strdup_printf("{'candidate': 'big', 'format': 2, 'fuzzers': %s}", fuzzers);
    for (Node node = NODE_INIT; node <= NODE_BUILD; node++)
        walk_end(walk, node, OUTCOME_OK, facts);
    walk_end(walk, NODE_TRIAL, OUTCOME_OK, "{}");
    return walk;
}

Test(slots, each_fuzzer_has_a_first_turn_and_the_growing_one_then_gets_the_slots)
{
    g_autoptr(Walk) walk = walk_to_fuzzing(WALL(4), "['a', 'b']");
    cr_assert(slots_of(walk, "a") == 2 && slots_of(walk, "b") == 2);
    PLAY(walk, {NODE_RUN, OUTCOME_OK, TURN(900), "a:"}, {NODE_RUN, OUTCOME_OK, TURN(0), "a:"},
         {NODE_RUN, OUTCOME_OK, TURN(900), "a:"}, {NODE_RUN, OUTCOME_OK, TURN(0), "a:"});
    const FuzzerRecord *record = state_fuzzer(walk->state, "a");
    cr_assert(record->turns == 2 && record->executions == 4000 && record->cpu_sec == 60);
}

Test(slots, the_operations_harness_has_half_of_them)
{
    g_autoptr(Walk) walk = walk_to_acceptance(WALL(8), "['a', 'b', 'big']");
    for (int turn = 0; turn < 7; turn++)
        walk_end(walk, NODE_RUN, OUTCOME_OK, TURN(900));
    cr_assert(slots_of(walk, "big") == 4 && slots_of(walk, NULL) == 8);
}

Test(slots, a_cpu_budget_is_a_total_and_is_not_cut_into_crumbs)
{
    static const struct {
        int cpu_sec;
        int slots;
    } cases[] = {{8, 1}, {45, 4}, {3000, 16}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *spec =
            g_strdup_printf("{'fuzz_sec': %d, 'parallel': 16}", cases[i].cpu_sec);
        g_autoptr(Walk) walk = walk_to_fuzzing(spec, "['a']");
        cr_expect_eq(slots_of(walk, "a"), cases[i].slots);
        while (slots_of(walk, "a")) {
            g_autofree char *facts =
                g_strdup_printf("{'executions': 9, 'cpu_sec': %f}",
                                json_get_number(walk_input(walk, NODE_RUN), "cpu_seconds"));
            walk_end(walk, NODE_RUN, OUTCOME_OK, facts);
        }
        double unused = cases[i].cpu_sec - walk->state->timing.fuzz_cpu_sec;
        cr_expect(unused > -0.001 && unused < 1, "%f", unused);
    }
}

Test(slots, a_counted_job_has_one)
{
    g_autoptr(Walk) walk = walk_to_fuzzing("{'fuzz_runs': 2000, 'parallel': 8}", "['a', 'b']");
    cr_assert_str_eq(walk->started, "run");
}

Test(slots, a_crash_that_two_turns_meet_is_judged_once)
{
    g_autoptr(Walk) walk = walk_to_fuzzing(WALL(2), "['a']");
    PLAY(walk, {NODE_RUN, OUTCOME_OK, CRASHED("x"), "triage a:"},
         {NODE_RUN, OUTCOME_OK, CRASHED("x"), "a:"},
         {NODE_TRIAGE, OUTCOME_OK, "{'finding': {'id': 'f'}}", ""});
    cr_assert_eq(json_get_int(json_first(walk->state->findings), "hits"), 2);
}

Test(slots, a_trial_takes_one_and_its_crash_is_tried_once_however_many_turns_meet_it)
{
    g_autoptr(Walk) walk = walk_to_acceptance(WALL(3), "['big']");
    PLAY(walk, {NODE_RUN, OUTCOME_OK, CRASHED("x"), "trial"},
         {NODE_RUN, OUTCOME_OK, CRASHED("x"), "big:"},
         {NODE_TRIAL, OUTCOME_OK, CURED, "triage big:"},
         /* These two began under the constraints from before. */
         {NODE_RUN, OUTCOME_OK, CRASHED("x"), "big:"},
         {NODE_RUN, OUTCOME_OK, CRASHED("x"), "big:"});
    cr_assert_eq(state_trials(walk->state, "x")->trials, 1);
    cr_assert_eq(state_crash(walk->state, "x")->hits, 4);
    PLAY(walk, {NODE_RUN, OUTCOME_OK, CRASHED("x"), "trial"});
}

Test(slots, a_crash_that_comes_during_a_trial_gets_the_next)
{
    g_autoptr(Walk) walk = walk_to_acceptance(WALL(2), "['big']");
    PLAY(walk, {NODE_RUN, OUTCOME_OK, CRASHED("x"), "trial"},
         {NODE_RUN, OUTCOME_OK, CRASHED("y"), "big:"},
         {NODE_TRIAL, OUTCOME_OK, CURED, "trial triage"});
    const Json *given = json_get(walk_input(walk, NODE_TRIAL), "crashes");
    cr_assert_eq(json_length(given), 1);
    cr_assert_str_eq(json_get_text(json_first(given), "signature"), "y");
}

Test(slots, turns_that_fail_together_ask_for_one_repair)
{
    g_autoptr(Walk) walk = walk_to_fuzzing(WALL(2), "['a']");
    PLAY(walk, {NODE_RUN, OUTCOME_FUZZER_FAILED, FAILED, ""},
         {NODE_RUN, OUTCOME_FUZZER_FAILED, FAILED, "fix_build"});
}

Test(slots, a_turn_that_gets_its_runner_too_late_takes_no_time)
{
    g_autoptr(Walk) walk = walk_to_fuzzing(WALL(2), "['a']");
    walk_end(walk, NODE_RUN, OUTCOME_OK, TURN(9));
    g_autoptr(Json) input = json_copy(walk_input(walk, NODE_RUN));
    Situation job = {spec_view(walk->spec), walk->state, .spent_sec = 598};
    cr_assert_eq(budget_admit(&job, NODE_RUN, input), 0);
}
