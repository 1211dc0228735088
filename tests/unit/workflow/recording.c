#include "walk.h"
#include "workflow/budget.h"

#include <criterion/criterion.h>

#define WALL "{'total_sec': 600, 'parallel': 1}"
#define CPU "{'fuzz_sec': 60, 'parallel': 1}"

#define PROGRAMS "{'programs': 3}"
#define SLICES "{'slices': 5}"
#define WRITTEN "{'candidate': 'big', 'scouts': ['a'], 'format': 2}"
#define REWRITTEN "{'candidate': 'big', 'scouts': ['a', 'r'], 'format': 2}"
#define BUILT "{'fuzzers': ['a', 'big']}"
#define REBUILT "{'fuzzers': ['a', 'r', 'big']}"
#define TURN(cpu_sec, edges) \
    "{'executions': 2000, 'cpu_sec': " #cpu_sec ", 'new_edges': " #edges "}"

static Walk *walk_to_plan(const char *spec)
{
    Walk *walk = walk_begin(spec);
    PLAY(walk, {NODE_INIT, OUTCOME_OK, "{}", "prepare"},
         {NODE_PREPARE, OUTCOME_OK, PROGRAMS, "observe plan"});
    return walk;
}

static Walk *walk_to_turn(const char *spec)
{
    Walk *walk = walk_to_plan(spec);
    PLAY(walk, {NODE_PLAN, OUTCOME_OK, "{}", "synthesize"},
         {NODE_SYNTHESIZE, OUTCOME_OK, "{}", "build"},
         {NODE_BUILD, OUTCOME_OK, "{'fuzzers': ['a']}", "a:"});
    cr_assert_leq(json_get_number(walk_input(walk, NODE_RUN), "seconds"), 10);
    return walk;
}

Test(recording, new_harnesses_are_written_beside_a_turn_and_get_their_own)
{
    g_autoptr(Walk) walk = walk_to_turn(WALL);
    PLAY(walk, {NODE_OBSERVE, OUTCOME_OK, SLICES, "synthesize"});
    cr_assert(json_get_bool(walk_input(walk, NODE_SYNTHESIZE), "recorded"));
    PLAY(walk, {NODE_SYNTHESIZE, OUTCOME_OK, "{}", "build"},
         {NODE_BUILD, OUTCOME_OK, "{'fuzzers': ['a', 'r']}", ""},
         {NODE_RUN, OUTCOME_OK, TURN(10, 9), "r:"});
}

Test(recording, a_crash_is_judged_only_when_it_is_over)
{
    g_autoptr(Walk) walk = walk_to_turn(WALL);
    PLAY(walk,
         {NODE_RUN, OUTCOME_OK,
          "{'executions': 9, 'crashes': [{'signature': 'x', 'artifact': 'y'}]}", "a:"},
         {NODE_OBSERVE, OUTCOME_OK, "{}", "triage"});
}

Test(recording, one_that_is_there_in_time_needs_one_synthesize)
{
    g_autoptr(Walk) walk = walk_to_plan(WALL);
    PLAY(walk, {NODE_OBSERVE, OUTCOME_OK, SLICES, ""}, {NODE_PLAN, OUTCOME_OK, "{}", "synthesize"},
         {NODE_SYNTHESIZE, OUTCOME_OK, "{}", "build"},
         {NODE_BUILD, OUTCOME_OK, "{'fuzzers': ['a']}", "a:"});

    g_autoptr(Walk) late = walk_to_plan(WALL);
    PLAY(late, {NODE_PLAN, OUTCOME_OK, "{}", "synthesize"}, {NODE_OBSERVE, OUTCOME_OK, SLICES, ""},
         {NODE_SYNTHESIZE, OUTCOME_OK, "{}", "build"},
         {NODE_BUILD, OUTCOME_OK, "{'fuzzers': ['a']}", "synthesize a:"});
}

Test(recording, nothing_is_recorded_for_existing_harnesses_or_twice)
{
    g_autoptr(Walk) existing = walk_begin("{'harnesses': 'existing', 'parallel': 2}");
    PLAY(existing, {NODE_INIT, OUTCOME_OK, "{}", "prepare"},
         {NODE_PREPARE, OUTCOME_OK, PROGRAMS, "plan"});

    g_autoptr(Walk) walk = walk_to_plan(WALL);
    PLAY(walk, {NODE_PLAN, OUTCOME_OK, "{}", "synthesize"},
         {NODE_SYNTHESIZE, OUTCOME_OK, "{}", "build"},
         {NODE_BUILD, OUTCOME_BUILD_FAILED, "{}", "fix_build"},
         {NODE_OBSERVE, OUTCOME_OK, "{}", ""},
         {NODE_FIX_BUILD, OUTCOME_OK, "{'rebuild': 'prepare'}", "prepare"},
         {NODE_PREPARE, OUTCOME_OK, PROGRAMS, "build"});
}

Test(recording, a_counted_job_waits_for_it)
{
    g_autoptr(Walk) walk = walk_begin("{'fuzz_runs': 2000, 'parallel': 2}");
    PLAY(walk, {NODE_INIT, OUTCOME_OK, "{}", "prepare"},
         {NODE_PREPARE, OUTCOME_OK, PROGRAMS, "observe"});
    cr_assert_str_eq(walk_resume(walk), "observe");
    PLAY(walk, {NODE_OBSERVE, OUTCOME_OK, SLICES, "plan"},
         {NODE_PLAN, OUTCOME_OK, "{}", "synthesize"}, {NODE_SYNTHESIZE, OUTCOME_OK, "{}", "build"},
         {NODE_BUILD, OUTCOME_OK, "{'fuzzers': ['a']}", "a:"},
         {NODE_RUN, OUTCOME_OK, TURN(1, 9), "measure"});
}

Test(recording, most_of_a_cpu_budget_waits_for_it_and_then_goes_to_the_operations)
{
    g_autoptr(Walk) walk = walk_to_plan(CPU);
    PLAY(walk, {NODE_PLAN, OUTCOME_OK, "{}", "synthesize"},
         {NODE_SYNTHESIZE, OUTCOME_OK, WRITTEN, "build"},
         {NODE_BUILD, OUTCOME_OK, BUILT, "trial a:2"}, {NODE_RUN, OUTCOME_OK, TURN(2, 9), ""},
         {NODE_TRIAL, OUTCOME_OK, "{'cpu_sec': 3}", "big:10"},
         {NODE_RUN, OUTCOME_OK, TURN(10, 9), ""}, {NODE_OBSERVE, OUTCOME_OK, SLICES, "synthesize"},
         {NODE_SYNTHESIZE, OUTCOME_OK, REWRITTEN, "build"},
         {NODE_BUILD, OUTCOME_OK, REBUILT, "trial"},
         {NODE_TRIAL, OUTCOME_OK, "{'cpu_sec': 3}", "big:"});
    cr_assert_gt(json_get_number(json_get(json_first(walk->open), "input"), "seconds"), 5);
}

Test(recording, its_failure_costs_the_job_nothing)
{
    for (int failing = 0; failing < 3; failing++) {
        g_autoptr(Walk) walk = walk_to_turn(CPU);
        PLAY(walk, {NODE_RUN, OUTCOME_OK, TURN(15, 9), ""});
        const Node nodes[] = {NODE_OBSERVE, NODE_SYNTHESIZE, NODE_BUILD};
        for (int i = 0; i < failing; i++)
            walk_end(walk, nodes[i], OUTCOME_OK, SLICES);
        cr_assert_str_eq(walk_fail(walk, nodes[failing], FAULT_OUT_OF_TIME), "run");
        PLAY(walk, {NODE_RUN, OUTCOME_OK, TURN(45, 9), "measure"},
             {NODE_MEASURE, OUTCOME_OK, "{}", "summary"}, {NODE_SUMMARY, OUTCOME_OK, "{}", ""});
        cr_assert_not(state_has_failed(walk->state));
    }
}

Test(recording, a_resume_starts_the_step_that_was_killed)
{
    g_autoptr(Walk) walk = walk_to_turn(WALL);
    cr_assert_str_eq(walk_resume(walk), "observe run");
    walk_end(walk, NODE_OBSERVE, OUTCOME_OK, SLICES);
    cr_assert_str_eq(walk_resume(walk), "synthesize run");
    walk_end(walk, NODE_SYNTHESIZE, OUTCOME_OK, "{}");
    cr_assert_str_eq(walk_resume(walk), "build run");
    cr_assert(json_get_bool(walk_input(walk, NODE_BUILD), "recorded"));
}

Test(recording, one_that_comes_too_late_is_left)
{
    g_autoptr(Walk) walk = walk_to_turn(WALL);
    PLAY(walk, {NODE_RUN, OUTCOME_OK, TURN(10, 9), "", 597},
         {NODE_OBSERVE, OUTCOME_OK, SLICES, "measure"});
}

Test(recording, observe_has_the_setting_or_a_third_of_the_time)
{
    g_autoptr(Walk) walk = walk_to_plan(WALL);
    Situation job = {.state = walk->state, .observe_sec = 120};
    cr_expect_eq(budget_admit(&job, NODE_OBSERVE, NULL), 120);
    job.spec.total_sec = 90;
    cr_expect_eq(budget_admit(&job, NODE_OBSERVE, NULL), 30);
}
