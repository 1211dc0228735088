#include "walk.h"
#include "workflow/budget.h"

#include <criterion/criterion.h>
#include <math.h>

#define FIVE "['a', 'b', 'c', 'd', 'e']"

/* Plays every turn to its end. Only `grower` finds new edges after its first. */
static void play(Walk *walk, const char *grower)
{
    for (int turns = 0; g_str_equal(json_get_text(json_first(walk->open), "node"), "run");
         turns++) {
        cr_assert_lt(turns, 1000);
        const Json *input = walk_input(walk, NODE_RUN);
        const char *name = json_get_text(input, "fuzzer");
        double seconds = json_get_number(input, "seconds");
        bool grows = g_str_equal(name, grower) || !state_fuzzer(walk->state, name)->turns;
        g_autofree char *facts = g_strdup_printf(
            "{'executions': 1, 'cpu_sec': %f, 'new_edges': %d}", seconds, grows ? 100 : 0);
        walk->spent_sec += seconds / json_length(walk->open);
        walk_end(walk, NODE_RUN, OUTCOME_OK, facts);
    }
    cr_assert_str_eq(walk->started, "measure");
}

Test(rounds, every_fuzzer_gets_a_turn_and_the_growing_one_gets_most)
{
    g_autoptr(Walk) walk = walk_to_fuzzing("{'total_sec': 900, 'parallel': 2}", FIVE);
    cr_assert_str_eq(json_get_text(walk_input(walk, NODE_RUN), "fuzzer"), "a");
    play(walk, "d");
    for (const char *name = "abce"; *name; name++) {
        double cpu_sec = state_fuzzer(walk->state, (char[]){*name, 0})->cpu_sec;
        cr_assert(cpu_sec > 0 && 2 * cpu_sec < state_fuzzer(walk->state, "d")->cpu_sec);
    }
}

Test(rounds, no_round_exceeds_the_run_budget_or_its_share_of_the_time_left)
{
    g_autoptr(Walk) walk =
        walk_to_fuzzing("{'total_sec': 100, 'round_sec': 7, 'parallel': 2}", FIVE);
    play(walk, "a");
    cr_assert(json_length(walk->state->rounds) > 10);
    json_each (row, walk->state->rounds) {
        double left = json_get_number(row, "remaining_total_budget_sec");
        double budget = json_get_number(row, "round_budget_sec");
        double hard_timeout = json_get_number(row, "hard_timeout_sec");
        cr_assert(budget <= 7 && budget <= left / json_get_number(row, "rounds_left"));
        cr_assert(budget < hard_timeout && hard_timeout <= left);
    }
}

Test(rounds, a_cpu_budget_is_used_up_and_not_exceeded)
{
    g_autoptr(Walk) walk = walk_to_fuzzing("{'fuzz_sec': 60, 'parallel': 2}", FIVE);
    play(walk, "a");
    double used = walk->state->timing.fuzz_cpu_sec;
    cr_assert(used > 59 && used <= 60, "%f", used);
    cr_assert(state_fuzzer(walk->state, "e")->cpu_sec > 1);
}

Test(rounds, a_job_without_limits_ends_on_a_plateau)
{
    g_autoptr(Walk) walk = walk_to_fuzzing("{'parallel': 2}", FIVE);
    play(walk, "");
    for (const FuzzerRecord *fuzzer = walk->state->fuzzers; fuzzer; fuzzer = fuzzer->next)
        cr_assert(fuzzer->turns == 4 || fuzzer->turns == 5);
}

/* How many turns a lone fuzzer gets, up to 50, if all but its first end like this. */
static int turns_until_retired(const char *spec, OutcomeKind kind, const char *facts)
{
    g_autoptr(Walk) walk = walk_to_fuzzing(spec, "['a']");
    walk_end(walk, NODE_RUN, OUTCOME_OK, "{'executions': 9, 'crashes': [{'signature': 'x'}]}");
    walk_end(walk, NODE_TRIAGE, OUTCOME_OK, "{}");
    int turns = 1;
    while (++turns < 50 && g_str_equal(walk_end(walk, NODE_RUN, kind, facts), "run"))
        continue;
    return turns;
}

Test(rounds, a_job_with_a_limit_keeps_a_fuzzer_that_can_run_at_all)
{
    const char *day = "{'total_sec': 86400, 'parallel': 1}";
    const char *known = "{'executions': 90, 'crashes': [{'signature': 'x', 'hits': 10}]}";
    const char *at_once = "{'executions': 1, 'crashes': [{'signature': 'x', 'hits': 1}]}";
    cr_expect_eq(turns_until_retired(day, OUTCOME_OK, known), 50);
    cr_expect_eq(turns_until_retired("{'fuzz_sec': 60, 'parallel': 1}", OUTCOME_OK, known), 50);
    cr_expect_eq(turns_until_retired("{'parallel': 1}", OUTCOME_OK, known), 4);
    cr_expect_eq(turns_until_retired(day, OUTCOME_OK, at_once), 4);
    cr_expect_eq(turns_until_retired(day, OUTCOME_FUZZER_FAILED, "{}"), 4);
}

Test(rounds, a_day_on_eight_slots_is_used_up_in_few_turns)
{
    g_autoptr(Walk) walk = walk_to_fuzzing("{'total_sec': 86400, 'parallel': 8}", "['a']");
    play(walk, "");
    cr_expect_gt(walk->spent_sec, 86390);
    cr_expect_lt(state_fuzzer(walk->state, "a")->turns, 8 * 60);
}

Test(rounds, a_turn_beside_triage_is_short_but_mostly_no_replay_of_its_corpus)
{
    g_autoptr(Walk) walk = walk_to_fuzzing("{'total_sec': 86400, 'parallel': 1}", "['a']");
    walk->spent_sec = 4000;
    walk_end(walk, NODE_RUN, OUTCOME_OK,
             "{'executions': 8000000, 'cpu_sec': 4000, 'detail': {'corpus_files': 6000},"
             " 'crashes': [{'signature': 'x'}]}");
    cr_expect_float_eq(json_get_number(walk_input(walk, NODE_RUN), "seconds"), 90, 1);
    walk_end(walk, NODE_TRIAGE, OUTCOME_OK, "{}");
    walk_end(walk, NODE_RUN, OUTCOME_OK, "{}");
    cr_expect_float_eq(json_get_number(walk_input(walk, NODE_RUN), "seconds"), 1000, 15);
}

Test(rounds, a_run_that_starts_late_leaves_the_reserve_alone)
{
    g_autoptr(JobState) state = quoted_state(
        "{'charged_cpu_sec': 1, 'latest': {'prepare': {'facts': {'compile_sec': 4}}}}");
    g_autoptr(Json) input = quoted("{'seconds': 30}");
    Situation job = {.spec = {.base = "", .total_sec = 60}, .state = state, .spent_sec = 50};
    cr_assert_eq(budget_admit(&job, NODE_RUN, input), 10);
    cr_assert_eq(json_get_number(input, "seconds"), 3);
    job.spent_sec = 61;
    cr_assert_eq(budget_admit(&job, NODE_BUILD, input), 0);
    cr_assert(budget_admit(&job, NODE_TRIAGE, input) > 0);
    cr_assert(isinf(budget_admit(&job, NODE_SUMMARY, input)));
}
