#include "runner/triage/hearing.h"

#include "base/clock.h"
#include "constraints/constraints.h"
#include "runner/crash/history.h"
#include "runner/crash/identity.h"
#include "runner/language.h"
#include "runner/triage/excerpt.h"
#include "runner/triage/sequence.h"
#include "runner/triage/shrink.h"
#include "runner/triage/usage.h"
#include "workflow/crashes.h"

#include <math.h>

/* Of the step's time, shrinking leaves this much for the replay, which matters more. */
#define REPLAY_RESERVE_SEC 6.0
/* In a job with a count, shrinking is to end because no cut is left. */
#define COUNTED_PATIENCE 30
#define SHRINK_HISTORY_SEC 20.0

void hearing_clear(Hearing *hearing)
{
    g_clear_pointer(&hearing->fuzzer, fuzzer_close);
    g_clear_pointer(&hearing->calls, g_ptr_array_unref);
    g_clear_pointer(&hearing->api, api_free);
    g_clear_pointer(&hearing->report, report_free);
    if (hearing->input)
        g_string_free(g_steal_pointer(&hearing->input), true);
}

static void take_report(const Step *step, Hearing *hearing, Report *report, const char *output)
{
    g_clear_pointer(&hearing->report, report_free);
    g_clear_pointer(&hearing->calls, g_ptr_array_unref);
    hearing->report = report;
    hearing->calls = runtime_of(step)->traced_calls(step, hearing->fuzzer, hearing->api, output);
    hearing->is_traced = hearing->calls && hearing->calls->len > 0;
    if (hearing->is_traced)
        return;
    g_clear_pointer(&hearing->calls, g_ptr_array_unref);
    hearing->calls = calls_from_stacks(report, hearing->api);
}

/* What the fuzzer or the trial saved when it met the crash. */
static bool read_artifact(const Step *step, Hearing *hearing, GError **error)
{
    const char *artifact = json_get_text(step->input, "artifact");
    g_autofree char *log = g_strconcat(artifact, FUZZER_LOG_SUFFIX, NULL);
    hearing->input = folder_read(step->job, artifact, FUZZER_MAX_ARTIFACT_BYTES, error);
    g_autoptr(GString) output =
        hearing->input ? folder_read_tail(step->job, log, SANDBOX_MAX_OUTPUT_BYTES, error) : NULL;
    if (!output)
        return false;
    hearing->found_size = hearing->input->len;
    Report *report = runtime_of(step)->parse(output->str, hearing->fuzzer->harness);
    if (report)
        take_report(step, hearing, report, output->str);
    return report ||
           fail(error, FAULT_INVALID, "%s holds no crash report; start the job again", log);
}

static bool turn_back_rules(const Step *step, Fuzzer *fuzzer, bool is_repaired, GError **error)
{
    g_autoptr(Json) constraints = constraints_load(step, error);
    const char *signature = json_get_text(step->input, "signature");
    g_autoptr(Json) earlier = constraints_in_force_at(constraints, signature, is_repaired);
    g_free(fuzzer->rules);
    fuzzer->rules = constraints_text(earlier);
    return constraints != NULL;
}

/* Each try would take seconds. */
static bool is_slow(const Report *report)
{
    return report->info->family == FAMILY_HANG || g_str_equal(report->kind, KIND_OUT_OF_MEMORY);
}

static double time_to_shrink(const Step *step, const Report *report)
{
    const Runtime *runtime = runtime_of(step);
    double spare = stop_seconds_left(step->stop) - REPLAY_RESERVE_SEC * runtime->patience;
    return is_slow(report)
               ? 0
               : fmin(spare, runtime->shrink_sec * (step->spec.fuzz_runs ? COUNTED_PATIENCE : 1));
}

static bool is_same_crash(const Report *one, const Report *other)
{
    g_autofree char *signature = identity_signature(one);
    g_autofree char *other_signature = identity_signature(other);
    /* A shorter input may recur through fewer functions. */
    return g_str_equal(signature, other_signature) ||
           (one->info->family == FAMILY_RECURSION && other->info->family == FAMILY_RECURSION);
}

static bool replay_smallest(const Step *step, Hearing *hearing, Replay *replay, GError **error)
{
    double seconds = time_to_shrink(step, hearing->report);
    g_autoptr(GString) small =
        seconds > 0
            ? runtime_of(step)->shrink(step, hearing->fuzzer, hearing->input, seconds, error)
            : NULL;
    if (seconds > 0 && !small)
        return false;
    if (small && small->len < hearing->input->len) {
        if (!replay_input(step, hearing->fuzzer, small, replay, error))
            return false;
        if (replay->report && is_same_crash(replay->report, hearing->report)) {
            g_string_free(hearing->input, true);
            hearing->input = g_steal_pointer(&small);
            return true;
        }
    }
    return replay_input(step, hearing->fuzzer, hearing->input, replay, error);
}

/* If the list crashes as the fuzzer did, or there is no time to tell, it becomes the input. */
static bool try_list(const Step *step, Hearing *hearing, GString **list, Replay *replay,
                     GError **error)
{
    g_auto(Replay) tried = {0};
    if (!replay_input(step, hearing->fuzzer, *list, &tried, error))
        return false;
    bool is_better = tried.report ? is_same_crash(tried.report, hearing->report)
                                  : tried.end == REPLAY_CUT_SHORT && !replay->report;
    if (!is_better)
        return true;
    replay_clear(replay);
    *replay = tried;
    tried = (Replay){0};
    g_string_free(hearing->input, true);
    hearing->input = g_steal_pointer(list);
    return true;
}

static bool is_of_thread(const Report *report)
{
    return report->info->family != FAMILY_RECURSION &&
           !stack_innermost(report->stack, OWNER_HARNESS);
}

static bool needs_history(const Report *report, const Replay *alone)
{
    if (alone->report)
        return is_of_thread(report) && !is_same_crash(alone->report, report);
    return alone->end == REPLAY_SURVIVED && !is_slow(report);
}

/* For a crash that its last input does not cause alone: what the process had run until then. */
static bool replay_history(const Step *step, Hearing *hearing, Replay *replay, GError **error)
{
    g_autofree char *path =
        g_strconcat(json_get_text(step->input, "artifact"), HISTORY_SUFFIX, NULL);
    g_autoptr(GString) saved = folder_read(step->job, path, HISTORY_MAX_BYTES, NULL);
    g_autoptr(GArray) history = saved ? sequence_parse(saved) : NULL;
    if (!history)
        return true;
    g_autoptr(GString) whole = sequence_text(history);
    double began = clock_monotonic();
    if (!try_list(step, hearing, &whole, replay, error))
        return false;
    /* The last input only happened to be running, and may have a crash of its own. */
    if (whole && is_of_thread(hearing->report) && history->len > 1) {
        g_string_free(whole, true);
        whole = sequence_text(g_array_set_size(history, history->len - 1));
        if (!try_list(step, hearing, &whole, replay, error))
            return false;
    }
    if (whole)
        return true;
    hearing->found_size = saved->len;
    /* The shorter list has to be replayed as well. */
    double spare = stop_seconds_left(step->stop) - (clock_monotonic() - began) - 1;
    if (!replay->report || spare <= 0)
        return true;
    g_autoptr(GString) small =
        shrink_sequence(step, hearing->fuzzer, history, fmin(spare, SHRINK_HISTORY_SEC), error);
    return small && (g_string_equal(small, hearing->input) ||
                     try_list(step, hearing, &small, replay, error));
}

bool hearing_hold(const Step *step, Hearing *hearing, GError **error)
{
    g_autoptr(Json) stored_api = step_source_json(step, API_FILE, NULL);
    hearing->api = stored_api ? api_from_json(stored_api, NULL) : NULL;
    hearing->fuzzer = fuzzer_describe(step, error);
    if (!hearing->fuzzer || !read_artifact(step, hearing, error))
        return false;
    if (runtime_of(step)->replay_flag)
        hearing->fuzzer->replay_flag = runtime_of(step)->replay_flag(hearing->report);
    bool is_repaired = g_str_equal(json_get_text(step->input, "blame"), BLAME_HARNESS);
    bool was_tried = *json_get_text(step->input, "blame");
    if (was_tried && hearing->fuzzer->rules &&
        !turn_back_rules(step, hearing->fuzzer, is_repaired, error))
        return false;

    /* A trial leaves dozens of the candidate's own faults, and has replayed each of them. */
    bool is_worth_it = !is_repaired || usage_conviction(hearing->report, hearing->calls);
    g_auto(Replay) replay = {.end = REPLAY_LEFT_OUT};
    if (is_worth_it && hearing->fuzzer->program && !replay_smallest(step, hearing, &replay, error))
        return false;
    if (needs_history(hearing->report, &replay) && !replay_history(step, hearing, &replay, error))
        return false;
    hearing->listed = sequence_count_in(hearing->input);
    hearing->replay = replay.end;
    if (replay.report)
        take_report(step, hearing, g_steal_pointer(&replay.report), replay.output);

    /* With bare addresses every bug would pass for the harness's. */
    if (report_lacks_symbols(hearing->report))
        return fail(error, FAULT_SANDBOX,
                    "%s crashed, but its stack has no names because the sandbox has no "
                    "llvm-symbolizer",
                    hearing->fuzzer->name);
    excerpt_attach(hearing->report, excerpt_read_job_source, step);
    return true;
}
