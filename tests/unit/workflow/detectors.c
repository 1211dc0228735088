#include "workflow/detectors.h"
#include "walk.h"

#include <criterion/criterion.h>

#define TURN(cpu_sec) \
    "{'executions': 2000, 'first_execution_at': 1, 'cpu_sec': " #cpu_sec ", 'new_edges': 5}"
#define RAN "{'cpu_sec': 1, 'accounts': {'pools': {'ran': true, 'account': 'it did'}}}"

static Walk *walk_to_turn(const char *spec)
{
    Walk *walk = walk_begin(spec);
    PLAY(walk, {NODE_INIT, OUTCOME_OK, "{}", "prepare"},
         {NODE_PREPARE, OUTCOME_OK, "{'detectors': ['allocation', 'pools']}", "plan"},
         {NODE_PLAN, OUTCOME_OK, "{}", "synthesize"}, {NODE_SYNTHESIZE, OUTCOME_OK, "{}", "build"},
         {NODE_BUILD, OUTCOME_OK, "{'fuzzers': ['a']}", "a:"});
    return walk;
}

static bool is_theirs(const Walk *walk)
{
    return json_get(walk_input(walk, NODE_RUN), INPUT_DETECTORS) != NULL;
}

static double seconds_of(const Walk *walk)
{
    return json_get_number(walk_input(walk, NODE_RUN), "seconds");
}

static char *account_of(const Walk *walk, Detector detector)
{
    JobSpec spec = spec_view(walk->spec);
    g_autoptr(Json) rows = detectors_describe(&spec, walk->state);
    json_each (row, rows) {
        if (g_str_equal(json_get_text(row, "name"), detector_name(detector)))
            return g_strdup(json_get_text(row, "account"));
    }
    return NULL;
}

#define EXPECT_ACCOUNT(walk, detector, text)                   \
    do {                                                       \
        g_autofree char *account = account_of(walk, detector); \
        cr_expect_str_eq(account, text);                       \
    } while (0)

Test(detectors, a_choice_is_read_as_people_type_it)
{
    static const struct {
        const char *text;
        unsigned wanted, forced;
    } rows[] = {{"", 15, 0},     {"Auto", 15, 0},       {"NONE", 0, 0},
                {"all", 15, 15}, {"auto,pools", 15, 4}, {" pools, Uninitialized,", 6, 6}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        DetectorChoice choice = {0};
        cr_assert(detectors_parse(rows[i].text, &choice, NULL), "%s", rows[i].text);
        cr_expect(choice.wanted == rows[i].wanted && choice.forced == rows[i].forced, "%s",
                  rows[i].text);
    }
    cr_expect_not(detectors_parse("pool", &(DetectorChoice){0}, NULL));
    cr_expect_not(detectors_parse("none,pools", &(DetectorChoice){0}, NULL));
}

Test(detectors, they_get_a_fifth_of_a_cpu_budget_and_give_back_the_rest)
{
    g_autoptr(Walk) walk = walk_to_turn("{'fuzz_sec': 20, 'parallel': 1}");
    cr_assert_eq(seconds_of(walk), 16);
    walk_end(walk, NODE_RUN, OUTCOME_OK, TURN(16));
    cr_assert(is_theirs(walk));
    cr_assert_float_eq(seconds_of(walk), 4, 0.02);
    PLAY(walk, {NODE_RUN, OUTCOME_OK, RAN, "a:3"}, {NODE_RUN, OUTCOME_OK, TURN(3), "measure"});
    EXPECT_ACCOUNT(walk, DETECTOR_POOLS, "it did");
    EXPECT_ACCOUNT(walk, DETECTOR_ROUND_TRIPS, "it is not for this language");
}

Test(detectors, their_last_turn_leaves_time_to_judge_its_crashes)
{
    g_autoptr(Walk) walk = walk_to_turn("{'total_sec': 40, 'parallel': 1}");
    cr_assert_leq(seconds_of(walk), 21);
    walk->spent_sec = 21;
    walk_end(walk, NODE_RUN, OUTCOME_OK, TURN(20));
    cr_assert(is_theirs(walk));
    PLAY(walk, {NODE_RUN, OUTCOME_OK,
                "{'crashes': [{'signature': 'x', 'artifact': 'y', 'fuzzer': 'a.with-msan'}]}",
                "triage a:"});
    cr_expect_str_eq(json_get_text(walk_input(walk, NODE_TRIAGE), "fuzzer"), "a.with-msan");
}

Test(detectors, a_turn_that_fails_costs_the_job_nothing_else)
{
    g_autoptr(Walk) walk = walk_to_turn("{'fuzz_sec': 20, 'parallel': 1}");
    walk_end(walk, NODE_RUN, OUTCOME_OK, TURN(16));
    walk_fail(walk, NODE_RUN, FAULT_SANDBOX);
    cr_assert_not(is_theirs(walk));
    cr_assert_not(state_has_failed(walk->state));
    EXPECT_ACCOUNT(walk, DETECTOR_POOLS, "its turn failed");
}

Test(detectors, a_short_job_runs_only_those_that_are_named)
{
    g_autoptr(Walk) walk = walk_to_turn("{'fuzz_sec': 2, 'parallel': 1}");
    PLAY(walk, {NODE_RUN, OUTCOME_OK, TURN(2), "measure"});
    EXPECT_ACCOUNT(walk, DETECTOR_POOLS, "the job was too short");

    g_autoptr(Walk) named = walk_to_turn("{'fuzz_sec': 2, 'parallel': 1, 'detect': 'pools'}");
    walk_end(named, NODE_RUN, OUTCOME_OK, TURN(2));
    cr_assert(is_theirs(named));
    cr_assert_eq(json_length(json_get(walk_input(named, NODE_RUN), INPUT_DETECTORS)), 1);
    EXPECT_ACCOUNT(named, DETECTOR_ALLOCATIONS, "it is turned off");
}
