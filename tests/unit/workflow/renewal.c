#include "workflow/renewal.h"

#include "base/text.h"
#include "walk.h"

#include <criterion/criterion.h>

#define SPEC "{'total_sec': 600, 'parallel': 1}"
#define RELEASED "{'candidate': 'big', 'scouts': ['a'], 'fuzzers': ['big']}"
#define RENEWED                                      \
    "{'candidate': 'big', 'format': 2, 'migrated': " \
    " {'judged': 'new/judged', 'fresh': 'new/fresh', 'seed': 'new seed'}}"

static Walk *walk_to_turn(const char *facts)
{
    Walk *walk = walk_begin(SPEC);
    for (Node node = NODE_INIT; node <= NODE_BUILD; node++)
        walk_end(walk, node, OUTCOME_OK, facts);
    return walk;
}

Test(renewal, waiting_crashes_are_migrated_and_judged_on_the_new_program)
{
    g_autoptr(Walk) walk = walk_to_turn(RELEASED);
    walk_end(walk, NODE_TRIAL, OUTCOME_OK,
             "{'crashes': [{'signature': 'x', 'artifact': 'judged', 'blame': 'harness', "
             "  'copy': 'patched'}]}");
    walk_end(walk, NODE_RUN, OUTCOME_OK,
             "{'crashes': [{'signature': 'y', 'artifact': 'fresh'}], "
             " 'detail': {'crashing_seeds': ['seed', 'sample']}}");

    cr_assert_str_eq(walk_resume(walk), "synthesize");
    cr_assert_str_eq(walk_end(walk, NODE_SYNTHESIZE, OUTCOME_OK, RENEWED), "build");
    cr_assert_str_eq(walk_end(walk, NODE_BUILD, OUTCOME_OK, "{'fuzzers': ['a'], 'deferred': true}"),
                     "build run");
    cr_assert_str_eq(walk_end(walk, NODE_BUILD, OUTCOME_OK, "{'fuzzers': ['a', 'big']}"),
                     "trial triage");
    g_autoptr(Json) judged = quoted(
        "{'signature': 'x', 'artifact': 'new/judged', 'copy': '', 'fuzzer': 'big', 'cured': true}");
    cr_expect(json_equal(walk_input(walk, NODE_TRIAGE), judged));
    const Json *fresh = json_first(json_get(walk_input(walk, NODE_TRIAL), "crashes"));
    cr_expect_str_eq(json_get_text(fresh, "artifact"), "new/fresh");
    g_autoptr(Json) detail = quoted("{'crashing_seeds': ['new seed', 'sample']}");
    cr_expect(json_equal(state_fuzzer(walk->state, "big")->detail, detail));
    cr_expect_not(renewal_is_needed(walk->state));
}

static bool interrupts(const Walk *walk)
{
    return renewal_interrupts(&(Situation){spec_view(walk->spec), walk->state, walk->open});
}

Test(renewal, only_a_job_that_will_run_old_generated_harnesses_is_interrupted)
{
    g_autoptr(Walk) others = walk_to_turn("{'fuzzers': ['own']}");
    g_autoptr(Walk) todays = walk_to_turn("{'scouts': ['a'], 'fuzzers': ['a'], 'format': 2}");
    g_autoptr(Walk) old = walk_to_turn("{'scouts': ['a'], 'fuzzers': ['a']}");
    cr_expect(!interrupts(others) && !interrupts(todays) && interrupts(old));

    old->spent_sec = 599;
    cr_assert_str_eq(walk_end(old, NODE_RUN, OUTCOME_OK, "{'executions': 9}"), "measure");
    cr_expect_not(interrupts(old));
    cr_assert_str_eq(walk_resume(old), "synthesize");
    cr_expect_not(interrupts(old));
}

static bool has_plans_after(JobState *state, Node node, const char *const *sources)
{
    g_auto(Outcome) outcome = {OUTCOME_OK, json_object()};
    checkpoint_record(&(Situation){.state = state},
                      &(FinishedStep){node, NULL, &outcome, "folder", (char *const *)sources});
    return json_get(state->sources, "a.calls") != NULL;
}

Test(renewal, a_repaired_harness_has_no_plans_until_it_is_written_anew)
{
    g_autoptr(JobState) state = state_new();
    cr_expect(has_plans_after(state, NODE_SYNTHESIZE, STRINGS("a.calls", "a.cc")));
    cr_expect(has_plans_after(state, NODE_FIX_BUILD, STRINGS("a.h", "b.cc")));
    cr_expect_not(has_plans_after(state, NODE_FIX_BUILD, STRINGS("a.cc")));
    cr_expect(has_plans_after(state, NODE_SYNTHESIZE, STRINGS("a.calls", "a.cc")));
}
