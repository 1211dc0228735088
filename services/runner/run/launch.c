/*
 * Supervises one fuzzer process.
 *
 * The fuzzer is never signalled, polled or slowed: all that is known of it comes from the lines
 * that it prints anyway.
 */
#include "runner/run/turn.h"

#include "base/clock.h"
#include "runner/language.h"

#include <math.h>

#define PROGRESS_INTERVAL_SEC 0.5
#define BEHIND_SEC 0.05
#define SYNC_INTERVAL_SEC 2
/* Of a turn's age. The job's corpus grows ever more slowly, and takes ever longer to list. */
#define SHARE_INTERVAL_SHARE 0.05
#define OPERATIONS_TIMEOUT_SEC 1

extern const char embedded_launch_sh[];

typedef struct {
    Turn *turn;
    double progress_due;
    double sync_due;
    double share_due;
    GError *error;
    bool is_behind;
} Watch;

double turn_now(const Turn *turn)
{
    return clock_monotonic() - turn->began;
}

int turn_input_timeout_sec(const Turn *turn)
{
    const Fuzzer *fuzzer = turn->fuzzer;
    /* The operations harness's mistakes often hang, and its trial and triage will allow the input
     * more. */
    return state_is_operations(turn->step->state, fuzzer->name)
               ? harness_options_get(fuzzer->options, "timeout", OPERATIONS_TIMEOUT_SEC)
               : fuzzer->limits.timeout_sec;
}

/* NULL on an error. */
static GStrv command_line(const Turn *turn, int seconds, GError **error)
{
    const Fuzzer *fuzzer = turn->fuzzer;
    const LanguageTraits *traits = fuzzer->traits;
    const FuzzerRecord *record = state_fuzzer(turn->step->state, fuzzer->name);
    /* Turns of one fuzzer that run side by side have the same record. */
    int number = turn->limits.runs ? record->turns : turn->step->number;
    int seed = (int)flags_seed(turn->step->spec.fuzz_seed, number);
    Fuzzing fuzzing = {
        .seconds = seconds ? MAX(seconds - traits->start_sec, 1) : 0,
        .runs = turn->limits.runs ? turn->limits.runs - turn->executions : 0,
        .seed = flags_seed(seed, turn->launches),
        .counts_hits = turn->counts_hits,
        .detects_leaks = policy_detect_leaks(&turn->setbacks),
        /* Such a runtime's reports go where the library's messages do. */
        .keeps_stderr = traits->report_opening != NULL,
        .dictionary = fuzzer->dictionary,
    };
    FuzzerLimits limits = fuzzer->limits;
    limits.timeout_sec = turn_input_timeout_sec(turn);

    int listed = 0;
    if (fuzzing.runs && !scratch_list_seeds(turn->scratch, &listed, error))
        return NULL;
    fuzzing.seed_list = listed ? SCRATCH_SEEDS_MOUNT "/" SCRATCH_SEED_LIST : NULL;

    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "/bin/sh", "-c", embedded_launch_sh, "sh", fuzzer->program,
                            traits->keep_going, NULL);
    flags_add_artifacts(words, SCRATCH_ARTIFACTS_MOUNT "/");
    flags_add_fuzzing(words, &limits, &fuzzing);
    g_strv_builder_add_many(words, SCRATCH_FOUND_MOUNT, fuzzing.runs ? NULL : SCRATCH_SEEDS_MOUNT,
                            NULL);
    return g_strv_builder_end(words);
}

static void on_line(const char *line, void *context)
{
    Watch *watch = context;
    Turn *turn = watch->turn;
    double began = turn_now(turn);
    if (watch->error || !turn_follow_report(turn, line, &watch->error))
        return;
    watch->is_behind |= turn_now(turn) - began > BEHIND_SEC;
    Launch *launch = &turn->launch;
    FuzzerStatus before = launch->status;
    status_read_line(&launch->status, line);

    launch->heard_at = turn_now(turn);
    if (launch->status.tallied_cpu_sec != before.tallied_cpu_sec)
        launch->tallied_at = launch->heard_at;
    if (launch->status.executions != before.executions)
        launch->counted_at = launch->heard_at;
    if (launch->status.seeded && !before.seeded)
        launch->seeded_at = launch->heard_at;
    if (launch->status.edges > MAX(before.edges, turn->best.edges))
        launch->grew_at = launch->heard_at;
    if (launch->status.executing && turn->first_execution_at == 0)
        turn->first_execution_at = clock_unix();
}

static void report_progress(const Turn *turn)
{
    /* On a plateau libFuzzer counts only at powers of two. Between them its pace is assumed. */
    const Launch *launch = &turn->launch;
    double counted_sec = launch->counted_at - launch->started_at;
    double pace = counted_sec > 0 ? (double)launch->status.executions / counted_sec : 0;
    double executions = (double)turn->executions + pace * (launch->heard_at - launch->started_at);

    g_autoptr(Json) progress = json_object();
    json_set_text(progress, "fuzzer", turn->fuzzer->name);
    json_set_number(progress, "executions", round(executions));
    json_set_number(progress, "execs_per_sec", round(pace));
    json_set_number(progress, "edges", MAX(launch->status.edges, turn->best.edges));
    json_set_number(progress, "edges_total",
                    turn->fuzzer->traits->counts_edges ? launch->status.edges_total : 0);
    step_progress(turn->step, progress);
}

static bool on_tick(void *context)
{
    Watch *watch = context;
    Turn *turn = watch->turn;
    double now = turn_now(turn);
    /* While a crash was replayed, the fuzzer may have reported others. They are read first. */
    if (watch->is_behind && !watch->error) {
        watch->is_behind = false;
        return true;
    }
    turn->launch.cutoff = policy_cutoff(&turn->limits, &turn->launch, now);
    /* A fuzzer that goes on after a crash would otherwise keep its triage waiting. */
    bool has_lingered = turn->crashed_at > 0 &&
                        policy_has_lingered(&turn->launch, turn->crashed_at, turn_age(turn), now);
    if (!turn->limits.runs && (has_lingered || turn->launch.restarts))
        turn->launch.cutoff = CUTOFF_TIME;
    if (turn->launch.cutoff != CUTOFF_NONE || watch->error)
        return false;
    if (now >= watch->progress_due && turn->launch.status.executions > 0) {
        watch->progress_due = now + PROGRESS_INTERVAL_SEC;
        report_progress(turn);
    }
    if (now >= watch->share_due && !turn->limits.runs) {
        watch->share_due = now + fmax(SYNC_INTERVAL_SEC, now * SHARE_INTERVAL_SHARE);
        if (!scratch_take_in(turn->scratch, &watch->error))
            return false;
    }
    /* libFuzzer replaces inputs with shorter ones, so what a sync sees depends on its moment. */
    if (now >= watch->sync_due && !turn->limits.runs) {
        watch->sync_due = now + SYNC_INTERVAL_SEC;
        return scratch_sync(turn->scratch, &watch->error);
    }
    return true;
}

static void add_to_totals(Turn *turn)
{
    const Launch *launch = &turn->launch;
    const FuzzerStatus *status = &launch->status;
    turn->launches++;
    turn->executions += status->executions;
    /* A launch that was killed printed no times, and those of a crash leave out the symbolizer. */
    bool is_timed = status->done && status->cpu_sec > 0;
    double wall_sec = launch->ended_at - launch->started_at;
    double untallied_sec = launch->ended_at - launch->tallied_at;
    turn->cpu_sec +=
        fmin(is_timed ? status->cpu_sec : status->tallied_cpu_sec + untallied_sec, wall_sec);
    if (status->seeded && turn->seed_edges == 0)
        turn->seed_edges = status->seed_edges;
    if (status->edges >= turn->best.edges)
        turn->best = *status;
}

bool turn_launch(Turn *turn, Sandbox *sandbox, int seconds, GError **error)
{
    double now = turn_now(turn);
    g_string_truncate(turn->recent, 0);
    turn->launch = (Launch){
        .started_at = now, .tallied_at = now, .heard_at = now, .grew_at = turn->launch.grew_at};

    Watch watch = {turn, .sync_due = now + SYNC_INTERVAL_SEC, .share_due = now + SYNC_INTERVAL_SEC};
    g_auto(GStrv) argv = command_line(turn, seconds, error);
    if (!argv)
        return false;
    Purpose purpose = policy_detect_leaks(&turn->setbacks) ? PURPOSE_FUZZING : PURPOSE_PAST_LEAKS;
    g_auto(GStrv) environment =
        turn_ask_to_survive(turn, fuzzer_environment(turn->fuzzer, purpose));
    if (policy_has_short_quarantine(&turn->limits, turn_age(turn)))
        environment = sanitizers_with_short_quarantine(environment);
    if (turn->limits.runs)
        environment = g_environ_setenv(environment, REPEATABLE_VARIABLE, "1", true);
    SandboxCommand command = {
        .argv = (const char *const *)argv,
        .environment = (const char *const *)environment,
        .on_line = on_line,
        .on_tick = on_tick,
        .context = &watch,
    };
    g_autoptr(GError) cause = NULL;
    bool ran = sandbox_run(sandbox, &command, &turn->result, &cause);
    turn->launch.ended_at = turn_now(turn);
    turn->launch.rc = turn->result.status;
    add_to_totals(turn);

    if (watch.error || !scratch_sync(turn->scratch, &watch.error))
        return fail_with(error, &watch.error);
    return ran || fail_with(error, &cause);
}
