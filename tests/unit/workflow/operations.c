#include "base/text.h"
#include "walk.h"
#include "workflow/budget.h"

#include <criterion/criterion.h>

#define WALL "{'total_sec': 600, 'parallel': 2}"
#define ONE_SLOT "{'total_sec': 600, 'parallel': 1}"
#define CPU "{'fuzz_sec': 60, 'parallel': 1}"

#define WRITTEN "{'candidate': 'big', 'scouts': ['a', 'b'], 'format': 2}"
#define PLAIN "{'fuzzers': ['a', 'b'], 'deferred': true}"
#define ALL "{'fuzzers': ['a', 'b', 'big']}"
#define FAULTY "{'fuzzers': ['a', 'b'], 'candidate_errors': [{'line': 7}]}"
#define ALONE "{'fuzzers': ['big']}"
#define GROWING "{'executions': 9, 'cpu_sec': 2, 'new_edges': 90, 'detail': {'final_cov': 1000}}"
#define FLAT "{'executions': 9, 'cpu_sec': 2, 'new_edges': 4, 'detail': {'final_cov': 1000}}"
#define CRASHED "{'executions': 9, 'crashes': [{'signature': 'x', 'artifact': 'f'}]}"
#define CURED(cured) "{'crashes': [{'signature': 'x', 'artifact': 'f', 'cured': " #cured "}]}"
#define STANDING \
    "{'crashes': [{'signature': 'x', 'artifact': 'f', 'cured': false, 'standing': true}]}"
#define REPAIRED "{'finding': {'id': 'f', 'verdict': 'harness_error', 'repaired': true}}"
#define BUG "{'finding': {'id': 'f', 'verdict': 'bug'}}"

static Walk *walk_to_build(const char *spec)
{
    Walk *walk = walk_begin(spec);
    for (Node node = NODE_INIT; node < NODE_BUILD; node++)
        walk_end(walk, node, OUTCOME_OK, node == NODE_SYNTHESIZE ? WRITTEN : "{}");
    return walk;
}

static Walk *walk_to_acceptance(const char *spec)
{
    Walk *walk = walk_to_build(spec);
    PLAY(walk, {NODE_BUILD, OUTCOME_OK, ALONE, "trial"}, {NODE_TRIAL, OUTCOME_OK, "{}", "big:"});
    return walk;
}

Test(operations, plain_harnesses_run_in_short_turns_until_it_is_accepted)
{
    g_autoptr(Walk) walk = walk_to_build(WALL);
    PLAY(walk, {NODE_BUILD, OUTCOME_OK, PLAIN, "build a:5"}, {NODE_RUN, OUTCOME_OK, GROWING, "b:5"},
         {NODE_BUILD, OUTCOME_OK, ALL, "trial"});
    cr_assert_eq(json_get_number(walk_input(walk, NODE_TRIAL), "fuzz_seconds"), 3);
    cr_assert_str_eq(json_get_text(walk_input(walk, NODE_TRIAL), "proposals"), "folder");
    PLAY(walk, {NODE_TRIAL, OUTCOME_OK, "{}", "big:"}, {NODE_RUN, OUTCOME_OK, GROWING, "a:"},
         {NODE_RUN, OUTCOME_OK, GROWING, "big:"});
}

Test(operations, under_a_cpu_budget_one_plain_harness_has_one_turn)
{
    g_autoptr(Walk) walk = walk_to_build(CPU);
    PLAY(walk, {NODE_BUILD, OUTCOME_OK, PLAIN, "build a:2"}, {NODE_RUN, OUTCOME_OK, GROWING, ""},
         {NODE_BUILD, OUTCOME_OK, ALL, "trial"},
         {NODE_TRIAL, OUTCOME_OK, "{'cpu_sec': 3}", "big:27.5"},
         {NODE_RUN, OUTCOME_OK, "{'executions': 1, 'cpu_sec': 52}", "big:3"},
         {NODE_RUN, OUTCOME_OK, CRASHED, "trial"});
    cr_assert_eq(json_get_number(walk_input(walk, NODE_TRIAL), "fuzz_seconds"), 0);
}

Test(operations, a_plain_harness_comes_back_if_it_stalls_with_fewer_edges)
{
    g_autoptr(Walk) walk = walk_to_build(CPU);
    PLAY(walk, {NODE_BUILD, OUTCOME_OK, PLAIN, "build a:2"}, {NODE_RUN, OUTCOME_OK, GROWING, ""},
         {NODE_BUILD, OUTCOME_OK, ALL, "trial"}, {NODE_TRIAL, OUTCOME_OK, "{}", "big:"},
         {NODE_RUN, OUTCOME_OK, "{'executions': 9, 'cpu_sec': 9, 'detail': {'final_cov': 5}}",
          "measure a:"});
}

Test(operations, it_is_written_again_six_times_and_then_dropped)
{
    g_autoptr(Walk) walk = walk_to_build(CPU);
    PLAY(walk, {NODE_BUILD, OUTCOME_OK, PLAIN, "build a:2"}, {NODE_RUN, OUTCOME_OK, GROWING, ""});
    for (int round = 0; round < 6; round++) {
        PLAY(walk, {NODE_BUILD, OUTCOME_BUILD_FAILED, FAULTY, "synthesize"});
        cr_assert_eq(json_length(json_get(walk_input(walk, NODE_SYNTHESIZE), "errors")), 1);
        PLAY(walk, {NODE_SYNTHESIZE, OUTCOME_OK, WRITTEN, "build"});
    }
    PLAY(walk, {NODE_BUILD, OUTCOME_BUILD_FAILED, FAULTY, "b:"});
    cr_assert(*walk->state->operations.dropped);
}

Test(operations, a_lone_one_goes_to_the_fixer_unless_a_line_is_at_fault)
{
    g_autoptr(Walk) walk = walk_to_build(WALL);
    PLAY(walk,
         {NODE_BUILD, OUTCOME_BUILD_FAILED, "{'candidate_errors': [{'line': 7}]}", "synthesize"},
         {NODE_SYNTHESIZE, OUTCOME_OK, WRITTEN, "build"},
         {NODE_BUILD, OUTCOME_BUILD_FAILED, "{'candidate_errors': [{'symbol': 's'}]}", "fix_build"},
         {NODE_FIX_BUILD, OUTCOME_OK, "{}", "build"}, {NODE_BUILD, OUTCOME_OK, ALONE, "trial"},
         {NODE_TRIAL, OUTCOME_ERROR, "{}", "summary"}, {NODE_SUMMARY, OUTCOME_OK, "{}", ""});
    cr_assert(state_has_failed(walk->state));
    cr_assert_str_eq(walk_resume(walk), "trial");
}

Test(operations, its_failure_leaves_the_others_their_programs_and_the_job_its_success)
{
    g_autoptr(Walk) walk = walk_to_build(WALL);
    PLAY(walk, {NODE_BUILD, OUTCOME_OK, PLAIN, "build a:5"},
         {NODE_BUILD, OUTCOME_ERROR, "{}", "b:"}, {NODE_RUN, OUTCOME_OK, GROWING, "", 599},
         {NODE_RUN, OUTCOME_OK, GROWING, "measure"});
    cr_assert_not(state_has_failed(walk->state));

    g_autoptr(Walk) late = walk_to_build(WALL);
    PLAY(late, {NODE_BUILD, OUTCOME_OK, PLAIN, "build a:5"},
         {NODE_RUN, OUTCOME_OK, GROWING, "", 599}, {NODE_BUILD, OUTCOME_OK, ALL, "measure"});
    cr_assert_not(state_has_failed(late->state));
}

Test(operations, a_resume_starts_the_step_that_was_killed)
{
    g_autoptr(Walk) walk = walk_to_build(WALL);
    walk_end(walk, NODE_BUILD, OUTCOME_OK, PLAIN);
    cr_assert_str_eq(walk_resume(walk), "build run");
    walk_end(walk, NODE_BUILD, OUTCOME_BUILD_FAILED, FAULTY);
    cr_assert_str_eq(walk_resume(walk), "synthesize run");

    g_autoptr(Walk) trying = walk_to_acceptance(ONE_SLOT);
    walk_end(trying, NODE_RUN, OUTCOME_OK, CRASHED);
    cr_assert_str_eq(walk_resume(trying), "trial");
    cr_assert_eq(json_length(json_get(walk_input(trying, NODE_TRIAL), "crashes")), 1);
    checkpoint_take_edits(trying->state, "edits", (char *const *)STRINGS("constraints.json"));
    cr_assert_str_eq(walk_resume(trying), "synthesize");
    cr_assert_not(state_keeps(trying->state, "constraints.json"));
}

Test(operations, a_signature_is_tried_three_times_and_may_turn_out_a_bug)
{
    g_autoptr(Walk) walk = walk_to_acceptance(ONE_SLOT);
    PLAY(walk, {NODE_RUN, OUTCOME_OK, CRASHED, "trial"},
         {NODE_TRIAL, OUTCOME_OK, CURED(true), "triage big:"},
         {NODE_TRIAGE, OUTCOME_OK, REPAIRED, ""}, {NODE_RUN, OUTCOME_OK, CRASHED, "trial"},
         {NODE_TRIAL, OUTCOME_OK, CURED(true), "big:"}, {NODE_RUN, OUTCOME_OK, CRASHED, "trial"},
         {NODE_TRIAL, OUTCOME_OK, CURED(false), "triage big:"}, {NODE_TRIAGE, OUTCOME_OK, BUG, ""},
         {NODE_RUN, OUTCOME_OK, CRASHED, "big:"});
    const Json *finding = json_first(walk->state->findings);
    cr_assert_str_eq(json_get_text(finding, "verdict"), "bug");
    cr_assert_not(json_get_bool(finding, "repaired"));
    cr_assert_eq(json_get_int(finding, "hits"), 4);
}

Test(operations, no_crash_is_lost)
{
    static const Move endings[] = {
        {NODE_TRIAL, OUTCOME_ERROR, "{}", "triage big:"},
        {NODE_TRIAL, OUTCOME_OK, "{}", "triage big:"},
        {NODE_TRIAL, OUTCOME_OK, STANDING, "triage big:"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autoptr(Walk) walk = walk_to_acceptance(ONE_SLOT);
        PLAY(walk, {NODE_RUN, OUTCOME_OK, CRASHED, "trial"}, endings[i],
             {NODE_RUN, OUTCOME_OK, CRASHED, i == 2 ? "big:" : "trial"});
    }
    g_autoptr(Walk) late = walk_to_acceptance(ONE_SLOT);
    PLAY(late, {NODE_RUN, OUTCOME_OK, CRASHED, "triage", 599.5});
}

Test(operations, the_crashes_of_a_trial_are_triaged_one_at_a_time)
{
    g_autoptr(Walk) walk = walk_to_build(ONE_SLOT);
    PLAY(walk, {NODE_BUILD, OUTCOME_OK, ALONE, "trial"},
         {NODE_TRIAL, OUTCOME_OK,
          "{'crashes': [{'signature': 'x', 'cured': true}, "
          "{'signature': 'y', 'cured': false}]}",
          "triage big:"});
    cr_assert_str_eq(json_get_text(walk_input(walk, NODE_TRIAGE), "signature"), "y");
    PLAY(walk, {NODE_TRIAGE, OUTCOME_OK, BUG, "triage"}, {NODE_TRIAGE, OUTCOME_OK, REPAIRED, ""});
    cr_assert_str_eq(json_get_text(json_first(walk->state->findings), "verdict"), "bug");
}

Test(operations, a_plateau_brings_new_seeds_twice_and_only_with_time_ahead)
{
    g_autoptr(Walk) walk = walk_to_acceptance(ONE_SLOT);
    for (int time = 0; time < 2; time++) {
        PLAY(walk, {NODE_RUN, OUTCOME_OK, GROWING, "big:"},
             {NODE_RUN, OUTCOME_OK, FLAT, "measure big:"},
             {NODE_MEASURE, OUTCOME_OK, "{}", "synthesize"},
             {NODE_SYNTHESIZE, OUTCOME_OK, "{}", "trial"}, {NODE_RUN, OUTCOME_OK, FLAT, ""},
             {NODE_TRIAL, OUTCOME_OK, "{}", "big:"});
    }
    PLAY(walk, {NODE_RUN, OUTCOME_OK, FLAT, "big:"}, {NODE_RUN, OUTCOME_OK, FLAT, "measure", 599});

    g_autoptr(Walk) late = walk_to_acceptance(ONE_SLOT);
    PLAY(late, {NODE_RUN, OUTCOME_OK, FLAT, "big:", 580});
}

/* The walk itself asserts after every decision that the job neither hangs nor ends too soon. */
Test(operations, every_job_ends_with_its_crashes_triaged_whatever_its_steps_report)
{
    static const char *const facts[NODE_COUNT][4] = {
        [NODE_PREPARE] = {"{'programs': 1}"},
        [NODE_OBSERVE] = {"{'slices': 1}", "{'slices': 1}", "{'documents': 1}"},
        [NODE_SYNTHESIZE] = {WRITTEN, WRITTEN, WRITTEN, "{}"},
        [NODE_BUILD] = {PLAIN, ALL, ALONE, FAULTY},
        [NODE_TRIAL] = {"{}", CURED(true), CURED(false), STANDING},
        [NODE_RUN] = {GROWING, FLAT, FLAT, CRASHED},
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int job = 0; job < 4000; job++) {
        g_autoptr(Walk) walk = (job % 4 < 2 ? walk_to_build : walk_begin)(
            job % 2 ? WALL : "{'fuzz_sec': 60, 'parallel': 3}");
        for (int steps = 0; !walk->ended; steps++) {
            cr_assert_lt(steps, 400);
            const Json *step = json_first(walk->open);
            if (step->next && g_rand_boolean(random))
                step = step->next;
            Node node = NODE_INIT;
            cr_assert(node_parse(json_get_text(step, "node"), &node, NULL));
            int kind = g_rand_int_range(random, -40, OUTCOME_CANCELLED);
            const char *reported = facts[node][g_rand_int_range(random, 0, 4)];
            walk->spent_sec += 15;
            walk_end(walk, node, (OutcomeKind)MAX(kind, OUTCOME_OK), reported ? reported : "{}");
            Situation now = {.open = walk->open};
            cr_assert_not(situation_open(&now, NODE_TRIAL, NULL) &&
                          situation_open(&now, NODE_SYNTHESIZE, NULL));
        }
        cr_assert(state_has_failed(walk->state) || (!json_first(walk->state->untriaged) &&
                                                    !json_first(walk->state->operations.crashes)));
    }
}
