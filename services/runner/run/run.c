/*
 * The run node: one fuzzer for one turn.
 *
 * The fuzzer goes on after most crashes (survived.c), and is launched again after a known one that
 * ends it. A new crash soon ends the turn, so that its triage or its trial can start. Operations
 * that are paused for a bug are fuzzed all the same, unless their crashes end too many launches.
 */
#include "runner/detect/detect.h"
#include "runner/nodes.h"

#include "base/clock.h"
#include "constraints/constraints.h"
#include "crash/history.h"
#include "runner/language.h"
#include "runner/run/minimise.h"
#include "sandbox/for_step.h"
#include "workflow/crashes.h"
#include "workspace/corpus.h"

/* Bounds the job's state. Seeds past this number are found and left out again in every turn. */
#define MAX_CRASHING_SEEDS 500

static void turn_clear(Turn *turn)
{
    sandbox_result_clear(&turn->result);
    json_free(turn->crashes);
    json_free(turn->crashing_seeds);
    json_free(turn->places);
    json_free(turn->suspects);
    json_free(turn->artifacts);
    g_free(turn->cautious_rules);
    g_string_free(turn->recent, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Turn, turn_clear)

static bool get_past_known_crash(Turn *turn, const Report *report, const GString *input)
{
    g_autofree char *hash = corpus_name(input->str, input->len);
    KnownCrash crash = {
        .leak = g_str_equal(report->kind, KIND_LEAK),
        .is_unavoidable =
            input->len == 0 || (*turn->launch.latest_jump && turn->launch.status.edges == 0),
        .was_seed = scratch_leave_out(turn->scratch, hash),
        .is_counted = turn->limits.runs > 0,
    };
    if (crash.was_seed && !crash.leak && json_length(turn->crashing_seeds) < MAX_CRASHING_SEEDS)
        json_append(turn->crashing_seeds, json_string(hash));
    return policy_relaunch(&turn->setbacks, &turn->launch, crash);
}

static bool handle_death(Turn *turn, Incident crash, bool *again, GError **error)
{
    const Report *report = crash.report;
    /* Leaks that go unchecked add up, and the input that meets the limit is not to blame. */
    if (!policy_detect_leaks(&turn->setbacks) && g_str_equal(report->kind, KIND_OUT_OF_MEMORY)) {
        *again = true;
        return true;
    }
    g_autofree char *signature = NULL;
    if (!turn_take_crash(turn, crash, &signature, error))
        return false;
    if (!signature || turn->crashed_at > 0)
        return true;
    const GString *input = crash.input ? crash.input : &(GString){""};
    int crashing_seeds = json_length(turn->crashing_seeds);
    *again = get_past_known_crash(turn, report, input);
    bool was_seed = json_length(turn->crashing_seeds) > crashing_seeds;
    if (turn->cautious_rules && (!*again || policy_restores_pauses(&turn->limits, &turn->launch,
                                                                   turn->executions, was_seed))) {
        g_free(turn->fuzzer->rules);
        turn->fuzzer->rules = g_steal_pointer(&turn->cautious_rules);
        turn->setbacks.stalls = 0;
        *again = input->len > 0;
    }
    return true;
}

/* Decides what the last launch came to, and whether the turn goes on. */
static bool judge_launch(Turn *turn, bool *again, GError **error)
{
    const Launch *launch = &turn->launch;
    const char *output = turn_last_output(turn);
    g_autofree char *name = NULL;
    g_autoptr(GString) input = scratch_take_artifact(turn->scratch, &name);
    bool died = launch->cutoff == CUTOFF_NONE && launch->rc != 0;
    if (died && !report_check_sanitizer(output, error))
        return false;

    g_autoptr(Report) report =
        died ? turn->fuzzer->traits->parse(output, turn->fuzzer->harness) : NULL;
    if (report && !launch->status.executing && launch->status.edges_total == 0 &&
        stack_actor(report->stack) == OWNER_SYSTEM)
        return fail(error, FAULT_SANDBOX,
                    "the sanitizer of %s fails as it starts (%s). Try a newer LLVM, or "
                    "`sysctl vm.mmap_rnd_bits=28`",
                    turn->fuzzer->name, report->kind);
    /* Among inputs, libFuzzer saves the one that crashed. With none, the library printed the text.
     */
    if (report && (input || !launch->status.executing || launch->status.done))
        return handle_death(turn, (Incident){report, output, input, name, HISTORY_FILE}, again,
                            error);
    /* The sanitizer itself may give up on what a jump has left. */
    if (*launch->latest_jump && !launch->restarts && policy_failure(launch))
        turn_distrust_launch(turn);
    turn->failure = launch->restarts ? NULL : policy_failure(launch);
    return true;
}

double turn_age(const Turn *turn)
{
    const FuzzerRecord *record = state_fuzzer(turn->step->state, turn->fuzzer->name);
    return record->cpu_sec + turn->cpu_sec;
}

static bool is_paused_for_bug(const JobState *state, const Json *row)
{
    for (const CrashRecord *crash = state->crashes; crash; crash = crash->next) {
        const Json *finding = crashes_finding(state, crash->finding);
        bool may_be_bug =
            !crash->repaired || verdict_is_reported(json_get_text(finding, "verdict"));
        if (constraint_has_rule(row, "paused") && may_be_bug &&
            constraint_stems_from(row, crash->name))
            return true;
    }
    return false;
}

/* A trial pauses an operation that meets a bug, which would hide all else in it for good. */
static bool lift_pauses(Turn *turn, GError **error)
{
    Fuzzer *fuzzer = turn->fuzzer;
    g_autoptr(Json) constraints =
        fuzzer->rules ? constraints_load(turn->step, error) : json_array();
    g_autoptr(Json) kept = json_array();
    json_each (row, constraints) {
        if (!is_paused_for_bug(turn->step->state, row))
            json_append(kept, json_copy(row));
    }
    if (json_length(kept) < json_length(constraints)) {
        turn->cautious_rules = fuzzer->rules;
        fuzzer->rules = constraints_text(kept);
    }
    return constraints != NULL;
}

static bool fuzz(Turn *turn, GError **error)
{
    SandboxSpec spec = sandbox_spec_for(turn->step);
    spec.mounts[0] = (SandboxMount){turn->fuzzer->out, FUZZER_OUT_MOUNT};
    scratch_mounts(turn->scratch, &spec.mounts[1]);
    g_autoptr(Sandbox) sandbox = sandbox_open(&spec, error);
    if (!sandbox || !lift_pauses(turn, error) || !turn_replay_lists(turn, error) ||
        !minimise_corpus(turn, sandbox, error))
        return false;

    for (bool again = true; again && (turn->crashed_at == 0 || !turn->launches);) {
        int seconds = policy_launch_seconds(&turn->limits, turn_now(turn), turn->cpu_sec,
                                            turn->launches == 0);
        if (seconds < 0 || (turn->limits.runs && turn->executions >= turn->limits.runs))
            break;
        bool is_whole = turn->counts_hits || turn->fuzzer->traits->keep_going;
        int part = is_whole ? seconds : policy_edge_seconds(seconds, turn_age(turn));
        again = false;
        if (!turn_launch(turn, sandbox, part, error) || !judge_launch(turn, &again, error))
            return false;
        turn->counts_hits |= policy_edges_have_stalled(&turn->launch, turn_age(turn));
        again |= turn->launch.restarts;
        again |= part != seconds && turn->launch.rc == 0 && turn->launch.cutoff == CUTOFF_NONE &&
                 !turn->failure;
    }
    return true;
}

/*
 * The budget's end is how fuzzing normally stops, unless it never began. A turn that is stopped
 * after a new crash ends too: if it were handed back, only a counted one would meet that again.
 */
static bool is_ordinary_end(const Turn *turn, const GError *error)
{
    if (fault_is(error, FAULT_CANCELLED))
        return turn->crashed_at > 0 && !turn->limits.runs;
    return fault_is(error, FAULT_OUT_OF_TIME) &&
           (turn->first_execution_at > 0 || turn->step->state->timing.first_execution_sec > 0);
}

bool run_node(const Step *step, Outcome *outcome, GError **error)
{
    if (node_side(step->node, step->input) == SIDE_DETECTORS)
        return detect_turn(step, outcome, error);
    g_autoptr(Fuzzer) fuzzer = fuzzer_open(step, error);
    if (!fuzzer)
        return false;
    g_auto(Turn) turn = {
        .step = step,
        .fuzzer = fuzzer,
        .limits = {.seconds = json_get_number(step->input, "seconds"),
                   .cpu_seconds = json_get_number(step->input, "cpu_seconds"),
                   .hard_timeout = json_get_number(step->input, "hard_timeout_sec"),
                   .idle_timeout = step->config->run_idle_timeout_sec,
                   .input_timeout = harness_options_get(fuzzer->options, "timeout", 0),
                   .runs = json_get_int(step->input, "runs")},
        .began = clock_monotonic(),
        .crashes = json_array(),
        .evidence = "none",
        .artifacts = json_array(),
        .suspects = json_array(),
        .recent = g_string_new(NULL),
    };
    const Json *crashing_seeds = json_get(turn_previous_detail(&turn), "crashing_seeds");
    turn.crashing_seeds = crashing_seeds ? json_copy(crashing_seeds) : json_array();
    const Json *places = json_get(turn_previous_detail(&turn), "crash_places");
    turn.places = places ? json_copy(places) : json_object();
    turn.counts_hits =
        turn.limits.runs || json_get_bool(turn_previous_detail(&turn), "counts_hits");

    g_autoptr(GError) cause = NULL;
    g_autoptr(Scratch) scratch = scratch_open(step, fuzzer, crashing_seeds, &cause);
    turn.scratch = scratch;
    if (scratch && !fuzz(&turn, &cause) && is_ordinary_end(&turn, cause))
        g_clear_error(&cause);
    turn_report(&turn, cause, outcome);
    return !cause || fail_with(error, &cause);
}
