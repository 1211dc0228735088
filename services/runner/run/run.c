/*
 * The run node: one fuzzer for one turn.
 *
 * A crash with a new signature ends the turn, so that its triage starts at once. A known one is
 * counted, and the fuzzer is launched again. A crash of the operations harness ends the turn as
 * long as a trial may learn from it. Operations that are paused for a bug are fuzzed all the same,
 * until their crashes have had their share of the turn. survived.c handles fuzzers that go on after
 * a crash.
 */
#include "runner/nodes.h"

#include "base/clock.h"
#include "constraints/constraints.h"
#include "crash/history.h"
#include "crash/identity.h"
#include "runner/language.h"
#include "runner/run/turn.h"
#include "sandbox/for_step.h"
#include "workflow/crashes.h"
#include "workflow/operations.h"
#include "workspace/corpus.h"

/* Bounds the job's state. Seeds past this number are found and left out again in every turn. */
#define MAX_CRASHING_SEEDS 500

static void turn_clear(Turn *turn)
{
    sandbox_result_clear(&turn->result);
    json_free(turn->crashes);
    json_free(turn->crashing_seeds);
    g_free(turn->artifact);
    g_free(turn->cautious_rules);
    g_string_free(turn->open_report, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Turn, turn_clear)

static Json *row_of(const Turn *turn, const char *signature)
{
    json_each (row, turn->crashes) {
        if (g_str_equal(json_get_text(row, "signature"), signature))
            return row;
    }
    return NULL;
}

bool turn_is_new_crash(const Turn *turn, const char *signature)
{
    const JobState *state = turn->step->state;
    return !row_of(turn, signature) &&
           !crashes_are_fault_of(state, signature, turn->fuzzer->name) &&
           !crashes_are_settled(state, signature);
}

Json *turn_count_hit(Turn *turn, const char *signature)
{
    Json *row = row_of(turn, signature);
    if (!row) {
        row = json_append(turn->crashes, json_object());
        json_set_text(row, "signature", signature);
        json_set_text(row, "artifact", "");
    }
    json_add_number(row, "hits", 1);
    return row;
}

/* Saves the input, those before it and the fuzzer's output, for a trial or for triage. */
static bool save_crash(Turn *turn, const char *signature, const char *name, const GString *input,
                       const GString *output, GError **error)
{
    const Step *step = turn->step;
    g_autofree char *log = g_strconcat(name, FUZZER_LOG_SUFFIX, NULL);
    if (!folder_write(step->own, name, input->str, input->len, 0644, error) ||
        !folder_write(step->own, log, output->str, output->len, 0644, error) ||
        !history_keep(scratch_artifacts(turn->scratch), HISTORY_FILE, step->own, name, error))
        return false;
    g_autofree char *artifact = g_build_filename(step->own_path, name, NULL);
    json_set_text(turn_count_hit(turn, signature), "artifact", artifact);
    return true;
}

bool turn_keep_crash(Turn *turn, const char *signature, const char *name, const GString *input,
                     const GString *output, GError **error)
{
    const Step *step = turn->step;
    g_autofree char *published = g_build_filename(FUZZER_ARTIFACTS, name, NULL);
    if (!folder_write(step->public, published, input->str, input->len, 0644, error) ||
        !save_crash(turn, signature, name, input, output, error))
        return false;
    g_free(turn->artifact);
    turn->artifact = g_build_filename(folder_path(step->job), published, NULL);
    step_log(step, LEVEL_WARN, CATEGORY_JOB, "%s crashed: %s", turn->fuzzer->name, signature);
    return true;
}

static bool get_past_known_crash(Turn *turn, const Report *report, const GString *input)
{
    g_autofree char *hash = corpus_name(input->str, input->len);
    KnownCrash crash = {
        .leak = g_str_equal(report->kind, KIND_LEAK),
        .empty_input = input->len == 0,
        .was_seed = scratch_leave_out(turn->scratch, hash),
        .is_counted = turn->limits.runs > 0,
    };
    if (crash.was_seed && !crash.leak && json_length(turn->crashing_seeds) < MAX_CRASHING_SEEDS)
        json_append(turn->crashing_seeds, json_string(hash));
    return policy_relaunch(&turn->setbacks, &turn->launch, crash);
}

static const char *kind_of_evidence(const Report *report, bool has_input)
{
    if (!has_input)
        return "sanitizer_log";
    return g_str_equal(report->kind, KIND_TIMEOUT) ? "timeout_artifact" : "artifact";
}

typedef struct {
    const Report *report;
    const GString *input; /* NULL if libFuzzer saved none */
    const char *name;     /* that it gave the input */
} Death;

static bool handle_crash(Turn *turn, const Death *crash, bool *again, GError **error)
{
    const Report *report = crash->report;
    /* Leaks that go unchecked add up, and the input that meets the limit is not to blame. */
    if (!policy_detect_leaks(&turn->setbacks) && g_str_equal(report->kind, KIND_OUT_OF_MEMORY)) {
        *again = true;
        return true;
    }
    const char *evidence = kind_of_evidence(report, crash->input != NULL);
    /* A crash before the first input, or after the last, leaves none. Any input replays it. */
    const GString *input = crash->input ? crash->input : &(GString){""};
    const char *name = crash->input ? crash->name : "crash-without-input";

    g_autofree char *signature = identity_signature(report);
    const JobState *state = turn->step->state;
    turn->awaits_trial = operations_want_trial(state, turn->fuzzer->name, signature);
    if (turn->awaits_trial)
        return save_crash(turn, signature, name, input, turn->result.output, error);
    if (!crashes_are_fault_of(state, signature, turn->fuzzer->name)) {
        turn->evidence = evidence;
        g_free(signature);
        signature = identity_fine_signature(report);
    }
    if (turn_is_new_crash(turn, signature))
        return turn_keep_crash(turn, signature, name, input, turn->result.output, error);
    turn_count_hit(turn, signature);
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
    const char *output = turn->result.output->str;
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
    g_autofree char *name = NULL;
    g_autoptr(GString) input = report ? scratch_take_artifact(turn->scratch, &name) : NULL;
    /* Among inputs, libFuzzer saves the one that crashed. With none, the library printed the text.
     */
    if (report && (input || !launch->status.executing || launch->status.done))
        return handle_crash(turn, &(Death){report, input, name}, again, error);
    turn->failure = policy_failure(launch);
    return true;
}

static double age_of(const Turn *turn)
{
    const FuzzerRecord *record = state_fuzzer(turn->step->state, turn->fuzzer->name);
    return record->cpu_sec + turn->cpu_sec;
}

static bool is_paused_for_bug(const JobState *state, const Json *row)
{
    for (const CrashRecord *crash = state->crashes; crash; crash = crash->next) {
        if (constraint_has_rule(row, "paused") && !crash->repaired &&
            constraint_stems_from(row, crash->name))
            return true;
    }
    return false;
}

/* A trial pauses an operation that meets a bug, which would hide every other bug in it for good. */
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
    if (!sandbox || !lift_pauses(turn, error) || !turn_replay_lists(turn, error))
        return false;

    for (bool again = true; again && (!turn->artifact || !turn->launches);) {
        int seconds = policy_launch_seconds(&turn->limits, turn_now(turn), turn->cpu_sec,
                                            turn->launches == 0);
        if (seconds < 0 || (turn->limits.runs && turn->executions >= turn->limits.runs))
            break;
        bool is_whole = turn->counts_hits || turn->fuzzer->traits->keep_going;
        int part = is_whole ? seconds : policy_edge_seconds(seconds, age_of(turn));
        again = false;
        if (!turn_launch(turn, sandbox, part, error) || !judge_launch(turn, &again, error))
            return false;
        turn->counts_hits |= policy_edges_have_stalled(&turn->launch, age_of(turn));
        again |= part != seconds && turn->launch.rc == 0 && turn->launch.cutoff == CUTOFF_NONE &&
                 !turn->failure;
    }
    return true;
}

/* The budget's end is how fuzzing normally stops, unless it never began. */
static bool is_ordinary_end(const Turn *turn, const GError *error)
{
    return fault_is(error, FAULT_OUT_OF_TIME) &&
           (turn->first_execution_at > 0 || turn->step->state->timing.first_execution_sec > 0);
}

bool run_node(const Step *step, Outcome *outcome, GError **error)
{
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
        .open_report = g_string_new(NULL),
    };
    const Json *crashing_seeds = json_get(turn_previous_detail(&turn), "crashing_seeds");
    turn.crashing_seeds = crashing_seeds ? json_copy(crashing_seeds) : json_array();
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
