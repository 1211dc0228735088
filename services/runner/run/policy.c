#include "runner/run/policy.h"

#include "libfuzzer/flags.h"

#include <math.h>

#define MIN_PLATEAU_SEC 60
#define FINALIZE_TIMEOUT_SEC 10
/* libFuzzer counts whole seconds and stops only once it is past its limit, of at least 1. */
#define SHORTEST_LAUNCH_SEC 2
/* Opening the sandbox must not cost a turn its last whole second. */
#define START_UP_SEC 0.25

#define MIN_STALL_SEC 1.5
#define STALL_SHARE 0.3 /* of a fuzzer's age */
#define INTERVAL_GROWTH 3
#define YOUTH_SEC 600

#define MIN_LINGER_SEC 1
#define MAX_LINGER_SEC 30
#define LINGER_SHARE 0.5 /* of a fuzzer's age */
#define LINGER_STARTS 8

#define AT_ONCE_SEC 1
#define AT_ONCE_RUNS 1000
#define MAX_STALLS 10
#define MAX_LEAKS 3
/* Of a turn, for paused operations. A launch that a seed ends has only read the corpus again. */
#define PAUSED_SHARE 0.3
#define SEEDS_SHARE 0.1

static double limit_or_infinity(double limit)
{
    return limit > 0 ? limit : INFINITY;
}

int policy_launch_seconds(const TurnLimits *limits, double now, double cpu_spent, bool first)
{
    /* A fuzzer has one busy thread, so it cannot use more CPU time than wall time. */
    double left = fmin(limit_or_infinity(limits->seconds) - now,
                       limit_or_infinity(limits->cpu_seconds) - cpu_spent);
    if (!first &&
        (left < SHORTEST_LAUNCH_SEC / 2.0 || now >= limit_or_infinity(limits->hard_timeout)))
        return -1;
    return isinf(left) ? 0 : (int)fmax(floor(left + START_UP_SEC), SHORTEST_LAUNCH_SEC) - 1;
}

bool policy_edges_have_stalled(const Launch *launch, double age)
{
    return launch->ended_at - launch->grew_at >= fmax(MIN_STALL_SEC, STALL_SHARE * age);
}

int policy_edge_seconds(int seconds, double age)
{
    double interval = fmax(INTERVAL_GROWTH * age, SHORTEST_LAUNCH_SEC);
    return seconds == 0 || seconds >= interval + SHORTEST_LAUNCH_SEC ? (int)interval - 1 : seconds;
}

bool policy_has_short_quarantine(const TurnLimits *limits, double age)
{
    return limits->runs || age < YOUTH_SEC;
}

static bool is_on_plateau(const TurnLimits *limits, const Launch *launch, double now)
{
    bool open_ended = limits->seconds <= 0 && limits->cpu_seconds <= 0 && !limits->runs;
    return open_ended && now - launch->grew_at > fmax(MIN_PLATEAU_SEC, launch->grew_at);
}

Cutoff policy_cutoff(const TurnLimits *limits, const Launch *launch, double now)
{
    double silence = now - launch->heard_at;
    /* A working fuzzer prints a line every second, or at every alarm while one input takes long. */
    int stuck_sec = flags_alarm_period_sec(MAX(limits->input_timeout, INPUT_TIMEOUT_SEC)) + 1;
    double idle_sec = limit_or_infinity(limits->idle_timeout);
    bool overdue = now >= limit_or_infinity(limits->hard_timeout);
    if (launch->status.done && silence >= (overdue ? stuck_sec : FINALIZE_TIMEOUT_SEC))
        return CUTOFF_FINALIZE;
    if (silence >= (limits->input_timeout > idle_sec ? fmax(idle_sec, stuck_sec) : idle_sec))
        return CUTOFF_IDLE;
    if (overdue)
        return silence >= stuck_sec ? CUTOFF_STUCK : CUTOFF_TIME;
    if (silence < stuck_sec && is_on_plateau(limits, launch, now))
        return CUTOFF_PLATEAU;
    return CUTOFF_NONE;
}

bool policy_has_lingered(const Launch *launch, double crashed_at, double age, double now)
{
    double start_sec = (launch->status.seeded ? launch->seeded_at : now) - launch->started_at;
    double seconds = fmax(MIN_LINGER_SEC, fmax(LINGER_SHARE * age, LINGER_STARTS * start_sec));
    return now - crashed_at >= fmin(seconds, MAX_LINGER_SEC);
}

const Failure *policy_failure(const Launch *launch)
{
    static const Failure killed[] = {
        [CUTOFF_STUCK] = {"run_timeout", "stopped responding and was killed at its hard timeout",
                          "Look for code that waits for ever or blocks SIGALRM."},
        [CUTOFF_IDLE] = {"run_idle_timeout", "showed no sign of life and was killed",
                         "Look for code that waits for ever, or raise "
                         "SHERPA_RUN_IDLE_TIMEOUT_SEC."},
        [CUTOFF_FINALIZE] = {"run_finalize_timeout", "finished fuzzing but did not exit",
                             "Look for an exit handler or a destructor that waits for ever."},
    };
    static const Failure exited = {"nonzero_exit_without_crash", "failed without a crash report",
                                   "Run it from fuzz/out to see why, and correct its harness."};
    static const Failure left_early = {"run_no_progress", "exited before its time was up",
                                       "Make sure that its harness returns from every input."};
    static const Failure blind = {"run_no_progress", "reached no instrumented code",
                                  "See fuzz/build_full.log for how it was compiled."};

    if (launch->cutoff != CUTOFF_NONE)
        return killed[launch->cutoff].kind ? &killed[launch->cutoff] : NULL;
    if (launch->rc != 0)
        return &exited;
    if (!launch->status.done)
        return &left_early;
    return launch->status.edges == 0 && !*launch->latest_jump ? &blind : NULL;
}

bool policy_relaunch(Setbacks *setbacks, const Launch *launch, KnownCrash crash)
{
    bool lasted = crash.is_counted ? launch->status.executions > AT_ONCE_RUNS
                                   : launch->ended_at - launch->started_at > AT_ONCE_SEC;
    bool gained = crash.was_seed || launch->status.edges > setbacks->best_edges || lasted;
    setbacks->best_edges = MAX(setbacks->best_edges, launch->status.edges);
    if (crash.leak && policy_detect_leaks(setbacks)) {
        setbacks->leaks++;
        return true;
    }
    setbacks->stalls = gained ? 0 : setbacks->stalls + 1;
    return !crash.is_unavoidable && setbacks->stalls < MAX_STALLS;
}

bool policy_detect_leaks(const Setbacks *setbacks)
{
    return setbacks->leaks < MAX_LEAKS;
}

bool policy_restores_pauses(const TurnLimits *limits, const Launch *launch, gint64 executions,
                            bool was_seed)
{
    if (limits->runs)
        return executions >= limits->runs / 2;
    double length =
        fmin(limit_or_infinity(limits->seconds), limit_or_infinity(limits->cpu_seconds));
    return launch->ended_at >=
           fmin(length, MIN_PLATEAU_SEC) * (was_seed ? SEEDS_SHARE : PAUSED_SHARE);
}
