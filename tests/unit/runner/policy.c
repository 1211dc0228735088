#include "runner/run/policy.h"

#include <criterion/criterion.h>

Test(policy, a_launch_gets_what_is_left_of_the_wall_and_cpu_time)
{
    static const struct {
        TurnLimits limits;
        double now, cpu_spent;
        bool first;
        int expected; /* libFuzzer runs one second longer than this */
    } cases[] = {
        {{.seconds = 10}, 0.02, 0, true, 9},
        {{.seconds = 10}, 4.5, 4, false, 4},
        {{.seconds = 10}, 9.5, 9, false, -1},
        {{.seconds = 0.5}, 0, 0, true, 1},
        {{.seconds = 30, .cpu_seconds = 8}, 10, 3, false, 4},
        {{.seconds = 0}, 100, 90, false, 0},
        {{.hard_timeout = 60}, 61, 50, false, -1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        cr_expect_eq(policy_launch_seconds(&cases[i].limits, cases[i].now, cases[i].cpu_spent,
                                           cases[i].first),
                     cases[i].expected, "case %zu", i);
}

Test(policy, a_turn_lingers_after_a_new_crash_by_the_fuzzers_age_and_the_cost_of_its_start)
{
    const struct {
        double seeded_at, age, seconds;
    } cases[] = {{0.01, 0, 1}, {0.01, 20, 10}, {0.5, 0, 4}, {0.5, 1000, 30}, {0, 0, 30}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Launch launch = {.status.seeded = cases[i].seeded_at > 0, .seeded_at = cases[i].seeded_at};
        cr_expect_not(policy_has_lingered(&launch, 1, cases[i].age, cases[i].seconds + 0.9));
        cr_expect(policy_has_lingered(&launch, 1, cases[i].age, cases[i].seconds + 1.1));
    }
}

Test(policy, hits_count_once_edges_stall_for_a_share_of_the_fuzzers_age)
{
    cr_expect(policy_edges_have_stalled(&(Launch){.grew_at = 0.2, .ended_at = 2}, 2));
    cr_expect_not(policy_edges_have_stalled(&(Launch){.grew_at = 1.2, .ended_at = 2}, 2));
    cr_expect_not(policy_edges_have_stalled(&(Launch){.grew_at = 10, .ended_at = 30}, 100));

    cr_expect_eq(policy_edge_seconds(29, 0), 1);
    cr_expect_eq(policy_edge_seconds(27, 2), 5);
    cr_expect_eq(policy_edge_seconds(21, 8), 21);
    cr_expect_eq(policy_edge_seconds(2, 0), 2, "no launch would fit in the rest");
    cr_expect_eq(policy_edge_seconds(0, 8), 23, "a turn with no limit is divided too");
}

Test(policy, a_fuzzer_is_killed_only_for_a_reason)
{
    const TurnLimits timed = {.seconds = 100, .hard_timeout = 130, .idle_timeout = 60};
    const TurnLimits open_ended = {.idle_timeout = 60};
    const struct {
        TurnLimits limits;
        Launch launch;
        double now;
        Cutoff expected;
    } cases[] = {
        {timed, {.heard_at = 94}, 95, CUTOFF_NONE},
        {timed, {.heard_at = 10}, 70, CUTOFF_IDLE},
        {timed, {.heard_at = 129}, 130, CUTOFF_TIME},
        {timed, {.heard_at = 95}, 130, CUTOFF_STUCK},
        {timed, {.status.done = true, .heard_at = 100}, 101, CUTOFF_NONE},
        {timed, {.status.done = true, .heard_at = 100}, 111, CUTOFF_FINALIZE},
        {open_ended, {.heard_at = 70, .grew_at = 5}, 70, CUTOFF_PLATEAU},
        {open_ended, {.heard_at = 700, .grew_at = 500}, 700, CUTOFF_NONE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        cr_expect_eq(policy_cutoff(&cases[i].limits, &cases[i].launch, cases[i].now),
                     cases[i].expected, "case %zu", i);
}

Test(policy, each_bad_ending_has_its_error_kind)
{
    static const struct {
        Launch launch;
        const char *kind;
    } cases[] = {
        {{.status = {.done = true, .edges = 5}}, ""},
        {{.cutoff = CUTOFF_TIME, .rc = 137}, ""},
        {{.cutoff = CUTOFF_PLATEAU, .rc = 137}, ""},
        {{.cutoff = CUTOFF_STUCK, .rc = 137}, "run_timeout"},
        {{.cutoff = CUTOFF_IDLE, .rc = 137}, "run_idle_timeout"},
        {{.cutoff = CUTOFF_FINALIZE, .rc = 137}, "run_finalize_timeout"},
        {{.rc = 3}, "nonzero_exit_without_crash"},
        {{.status.edges = 5}, "run_no_progress"},
        {{.status.done = true}, "run_no_progress"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Failure *failure = policy_failure(&cases[i].launch);
        cr_expect_str_eq(failure ? failure->kind : "", cases[i].kind, "case %zu", i);
    }
}

#define ENDLESS 100

static int launches_until_giving_up(Launch launch, KnownCrash crash)
{
    Setbacks setbacks = {0};
    int launches = 1;
    while (launches < ENDLESS && policy_relaunch(&setbacks, &launch, crash))
        launches++;
    return launches;
}

Test(policy, a_shallow_crash_does_not_spin_and_any_other_is_got_past)
{
    Launch brief = {.status.edges = 7, .ended_at = 0.2};
    Launch lasting = {.status.edges = 7, .ended_at = 3};
    cr_expect_eq(launches_until_giving_up(brief, (KnownCrash){.is_unavoidable = true}), 1);
    cr_expect_eq(launches_until_giving_up(brief, (KnownCrash){0}), 11);
    cr_expect_eq(launches_until_giving_up(brief, (KnownCrash){.was_seed = true}), ENDLESS);
    cr_expect_eq(launches_until_giving_up(lasting, (KnownCrash){0}), ENDLESS);
}

Test(policy, a_recurring_leak_turns_the_check_off)
{
    Setbacks setbacks = {0};
    int leaks = 0;
    for (; leaks < ENDLESS && policy_detect_leaks(&setbacks); leaks++)
        cr_assert(policy_relaunch(&setbacks, &(Launch){0}, (KnownCrash){.leak = true}));
    cr_expect_eq(leaks, 3);
}
