#include "workflow/conclusion.h"

#include "workflow/caveats.h"
#include "workflow/findings.h"
#include "workflow/untriaged.h"

#include <math.h>

#define NO_PROGRESS "run_no_progress"

int conclusion_new_bugs(const Json *findings)
{
    return findings_count_failing(findings);
}

bool conclusion_has_fuzzed(const JobState *state)
{
    bool has_run = state->crashes != NULL;
    for (const FuzzerRecord *fuzzer = state->fuzzers; fuzzer; fuzzer = fuzzer->next)
        has_run |= fuzzer->executions > 0;
    return has_run && state->timing.steps[NODE_RUN] > 0;
}

double conclusion_fuzzer_sec(const FuzzerRecord *fuzzer)
{
    return fmax(fuzzer->wall_sec, fuzzer->cpu_sec);
}

char *conclusion_pace(double executions, double seconds)
{
    return executions >= 2 * seconds
               ? g_strdup_printf("%.0f inputs a second", executions / seconds)
               : g_strdup_printf("one input every %.1f s", seconds / executions);
}

static JobFailure G_GNUC_PRINTF(4, 5)
    failure_of(Conclusion *conclusion, Node step, const char *kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    conclusion->explanation = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return (JobFailure){node_name(step), conclusion->explanation, "", "", kind};
}

/* Whether there were turns, and none of them reported an edge. */
static bool has_no_edges(const JobState *state)
{
    bool had_turn = false;
    for (const FuzzerRecord *fuzzer = state->fuzzers; fuzzer; fuzzer = fuzzer->next) {
        if (json_get_number(fuzzer->detail, "final_cov") > 0)
            return false;
        had_turn |= fuzzer->detail != NULL;
    }
    return had_turn;
}

static const Json *failed_turn(const JobState *state)
{
    for (const FuzzerRecord *fuzzer = state->fuzzers; fuzzer; fuzzer = fuzzer->next) {
        if (*json_get_text(fuzzer->detail, "error"))
            return fuzzer->detail;
    }
    return NULL;
}

/* Whether a fuzzer met a crash in its latest turn. */
static bool is_still_crashing(const JobState *state)
{
    for (const FuzzerRecord *fuzzer = state->fuzzers; fuzzer; fuzzer = fuzzer->next) {
        if (fuzzer->crashing)
            return true;
    }
    return false;
}

static bool was_held_up_by_crashes(const JobState *state, const Conclusion *conclusion)
{
    json_each (finding, state->findings) {
        if (!json_get_bool(finding, "repaired"))
            return conclusion->executions == 0 || is_still_crashing(state);
    }
    return false;
}

/* A known or a possible bug must not fail the job, even by using up the fuzzers' time. */
static double executions_needed(const JobState *state, const Conclusion *conclusion)
{
    int reported = conclusion->bugs + findings_count(state->findings, VERDICT_POSSIBLE);
    return reported > 0 && is_still_crashing(state) ? 1 : CONCLUSION_MIN_EXECUTIONS;
}

static JobFailure too_little_fuzzing(const JobState *state, Conclusion *conclusion)
{
    double executions = conclusion->executions;
    const char *out_of_time = fault_name(FAULT_OUT_OF_TIME);
    const Json *failed = failed_turn(state);
    g_autofree char *extent =
        executions > 0 && executions < executions_needed(state, conclusion)
            ? g_strdup_printf("only %.0f input%s ran, and a result needs %d", executions,
                              executions == 1 ? "" : "s", CONCLUSION_MIN_EXECUTIONS)
            : g_strdup("nothing was fuzzed");
    if (was_held_up_by_crashes(state, conclusion))
        return failure_of(conclusion, NODE_RUN, NO_PROGRESS,
                          "%s: crashes kept stopping the fuzzers. See findings/, then correct the "
                          "library, or the harness in fuzz/ and resume the job.",
                          extent);
    if (failed)
        return failure_of(conclusion, NODE_RUN, json_get_text(failed, "run_error_kind"), "%s: %s",
                          extent, json_get_text(failed, "error"));
    g_autofree char *pace = executions > 0 && conclusion->fuzzing_sec > 0
                                ? conclusion_pace(executions, conclusion->fuzzing_sec)
                                : NULL;
    return failure_of(conclusion, NODE_RUN, out_of_time,
                      "%s%s%s. Resume the job, or give it more time.", extent,
                      pace ? ". The pace was " : "", pace ? pace : "");
}

/* A job that cannot vouch for the library must not look clean. A new bug is a result in itself. */
static JobFailure find_failure(const JobState *state, Conclusion *conclusion)
{
    if (state_has_failed(state))
        return state->failure;
    if (json_first(conclusion->untriaged))
        return failure_of(conclusion, NODE_TRIAGE, "",
                          "a crash was found but not triaged. Resume the job to get its verdict.");
    bool has_fuzzed =
        conclusion->executions >= executions_needed(state, conclusion) && !has_no_edges(state);
    return has_fuzzed || conclusion_new_bugs(state->findings) > 0
               ? state->failure
               : too_little_fuzzing(state, conclusion);
}

static void warn_of_few_executions(const JobState *state, const Conclusion *conclusion)
{
    if (*conclusion->failure.message || conclusion->executions >= CONCLUSION_MIN_EXECUTIONS ||
        conclusion_new_bugs(state->findings) > 0)
        return;
    g_autofree char *warning =
        g_strdup_printf("the %s bugs may hide new ones: only %.0f inputs ran",
                        conclusion->bugs ? "known" : "possible", conclusion->executions);
    json_append(conclusion->warnings, json_string(warning));
}

Conclusion conclusion_of(const JobState *state, const Json *open)
{
    Conclusion conclusion = {
        .bugs = findings_count(state->findings, VERDICT_BUG),
        .untriaged = untriaged_list(state, open),
        .never_ran = caveats_never_ran(state),
        .warnings = caveats_warnings(state),
    };
    for (const FuzzerRecord *fuzzer = state->fuzzers; fuzzer; fuzzer = fuzzer->next) {
        conclusion.executions += fuzzer->executions;
        conclusion.fuzzing_sec += conclusion_fuzzer_sec(fuzzer);
    }
    conclusion.failure = find_failure(state, &conclusion);
    warn_of_few_executions(state, &conclusion);
    conclusion.status = conclusion.bugs > 0           ? "crash_found"
                        : *conclusion.failure.message ? "error"
                                                      : "ok";
    return conclusion;
}

void conclusion_clear(Conclusion *conclusion)
{
    g_clear_pointer(&conclusion->explanation, g_free);
    g_clear_pointer(&conclusion->untriaged, json_free);
    g_clear_pointer(&conclusion->never_ran, json_free);
    g_clear_pointer(&conclusion->warnings, json_free);
}

void conclusion_describe(const Conclusion *conclusion, Json *document)
{
    json_set_number(document, "executions", conclusion->executions);
    json_set(document, "never_ran", json_copy(conclusion->never_ran));
    json_set(document, "warnings", json_copy(conclusion->warnings));
    /* A step's own folder is no place to send a user. */
    json_each (crash, json_set(document, "untriaged", json_copy(conclusion->untriaged)))
        json_remove(crash, "artifact");
}
