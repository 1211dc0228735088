#include "runner/triage/evidence.h"

#include "apimodel/name.h"
#include "base/clock.h"
#include "base/text.h"
#include "calls/plain.h"
#include "calls/trips.h"
#include "constraints/constraints.h"
#include "contract/contract.h"
#include "crash/excerpt.h"
#include "crash/failure.h"
#include "crash/history.h"
#include "crash/identity.h"
#include "crash/trip.h"
#include "runner/language.h"
#include "runner/triage/calls.h"
#include "runner/triage/controls.h"
#include "runner/triage/lines.h"
#include "runner/triage/sequence.h"
#include "runner/triage/shrink.h"
#include "runner/triage/trips.h"

#include <math.h>
#include <string.h>

/* Of the step's time, experiments leave this much for the replay, which matters more. */
#define REPLAY_RESERVE_SEC 1.5
#define SLOW_REPLAY_RESERVE_SEC 6.0
/* Of the rest. Controls and the program come after it. */
#define SHRINKING_SHARE 0.5
#define SHRINK_HISTORY_SEC 20.0
/* In a job with a count, shrinking is to end because no cut is left. */
#define COUNTED_PATIENCE 30
#define MAX_OPENING_LINES 40
#define UNSHOWN \
    "The library allows the calls of the operations harness, whose values are not known."

void crash_clear(Crash *crash)
{
    g_clear_pointer(&crash->fuzzer, fuzzer_close);
    g_clear_pointer(&crash->calls, calls_free);
    g_clear_pointer(&crash->recording, recording_free);
    g_clear_pointer(&crash->api, api_free);
    g_clear_pointer(&crash->constraints, json_free);
    g_clear_pointer(&crash->report, report_free);
    g_clear_pointer(&crash->plans, g_free);
    g_clear_pointer(&crash->trips, json_free);
    g_clear_pointer(&crash->opening, g_free);
    g_clear_pointer(&crash->remarks.misuse, g_free);
    g_clear_pointer(&crash->remarks.guess, g_free);
    control_clear(&crash->control);
    if (crash->input)
        g_string_free(g_steal_pointer(&crash->input), true);
}

Evidence evidence_of(const Crash *crash)
{
    return (Evidence){crash->report,
                      crash->replay,
                      crash->calls,
                      crash->is_generated,
                      crash->is_cut_short,
                      crash->control,
                      crash->constraints,
                      crash->opening,
                      crash->remarks,
                      .is_list = crash->listed > 0,
                      .is_of_model = crash->is_of_model,
                      .recording = crash->recording};
}

/* The lines of a function from its name up to a frame's, or NULL if they are many. */
static char *opening_of(const Step *step, const Frame *frame)
{
    g_autofree char *source = frame ? excerpt_read_job_source(frame->file, step) : NULL;
    g_autofree char *text = source ? text_decode(source) : NULL;
    g_auto(GStrv) lines = text ? text_lines(text) : NULL;
    if (!lines || frame->line < 1 || frame->line > (int)g_strv_length(lines))
        return NULL;
    g_autoptr(GString) opening = g_string_new(NULL);
    for (int i = frame->line - 1; i >= MAX(frame->line - MAX_OPENING_LINES, 0); i--) {
        g_string_prepend(g_string_prepend_c(opening, '\n'), lines[i]);
        if (i < frame->line - 1 && strstr(lines[i], name_unqualified(frame->function)))
            return g_strdup(opening->str);
    }
    return NULL;
}

static void take_report(const Step *step, Crash *crash, Report *report, const char *output)
{
    g_clear_pointer(&crash->report, report_free);
    g_clear_pointer(&crash->calls, calls_free);
    g_clear_pointer(&crash->opening, g_free);
    crash->report = report;
    GString given = {crash->input->str, failure_read(crash->input).input_size};
    crash->calls = crash->plans && !crash->listed
                       ? calls_of_plans(crash->api, crash->plans, &given, report)
                       : traits_of(step)->traced_calls(crash->api, output, report);
    if (!crash->calls)
        crash->calls = trip_has_failed(report) ? trips_calls(crash->api, report, crash->input)
                                               : calls_of_stacks(crash->api, report);
    if (g_str_equal(report->kind, KIND_ASSERTION))
        crash->opening = opening_of(step, stack_innermost(report->stack, OWNER_LIBRARY));
}

/* What the fuzzer or the trial saved when it met the crash. */
static bool read_artifact(const Step *step, Crash *crash, GError **error)
{
    const char *artifact = json_get_text(step->input, "artifact");
    g_autofree char *log = g_strconcat(artifact, FUZZER_LOG_SUFFIX, NULL);
    crash->input = folder_read(step->job, artifact, FUZZER_MAX_ARTIFACT_BYTES, error);
    g_autoptr(GString) output =
        crash->input ? folder_read_tail(step->job, log, SANDBOX_MAX_OUTPUT_BYTES, error) : NULL;
    if (!output)
        return false;
    crash->found_size = crash->input->len;
    Report *report = traits_of(step)->parse(output->str, crash->fuzzer->harness);
    if (report)
        take_report(step, crash, report, output->str);
    return report ||
           fail(error, FAULT_INVALID, "%s holds no crash report; start the job again", log);
}

/* A harness that the repository has, or that the user has edited, is a person's. */
static void describe_harness(const Step *step, Crash *crash)
{
    Fuzzer *fuzzer = crash->fuzzer;
    bool is_untouched = !strchr(fuzzer->harness, '/') && !state_keeps(step->state, fuzzer->harness);
    /* Nobody who edits one operation vouches for the others. */
    crash->is_generated = is_untouched || fuzzer->rules;
    crash->is_of_model =
        is_untouched && g_regex_match_simple("^model_\\d", fuzzer->harness, G_REGEX_RAW, 0);
    g_autofree char *path = g_strconcat("../fuzz/", fuzzer->harness_name, PLAIN_SUFFIX, NULL);
    crash->plans = is_untouched && crash->api ? excerpt_read_job_source(path, step) : NULL;
    g_autoptr(Plain) plain = crash->plans ? plain_read(crash->plans, crash->api) : NULL;
    fuzzer->layout = (InputLayout){fuzzer->rules != NULL, plain ? plain->choice_bytes : 0};
}

/* A trial has added rules against the crash, and it came under those before them. */
static void turn_back_rules(const Step *step, const Crash *crash)
{
    const Json *cured = json_get(step->input, "cured");
    if (!cured || !crash->fuzzer->rules)
        return;
    g_autoptr(Json) earlier =
        constraints_in_force_at(crash->constraints, json_get_text(step->input, "signature"),
                                json_get_bool(step->input, "cured"));
    g_free(crash->fuzzer->rules);
    crash->fuzzer->rules = constraints_text(earlier);
}

static double spare_time(const Step *step, const Crash *crash)
{
    const LanguageTraits *traits = traits_of(step);
    bool is_slow = crash->fuzzer->is_slow || traits->start_sec;
    return stop_seconds_left(step->stop) -
           (is_slow ? SLOW_REPLAY_RESERVE_SEC : REPLAY_RESERVE_SEC) * traits->patience;
}

static bool is_same_crash(const Report *one, const Report *other)
{
    g_autofree char *signature = identity_signature(one);
    g_autofree char *other_signature = identity_signature(other);
    /* A shorter input may recur through fewer functions. */
    return g_str_equal(signature, other_signature) ||
           (one->info->family == FAMILY_RECURSION && other->info->family == FAMILY_RECURSION);
}

static bool replay_smallest(const Step *step, Crash *crash, Replay *replay, GError **error)
{
    const LanguageTraits *traits = traits_of(step);
    double seconds = fmin(spare_time(step, crash) * SHRINKING_SHARE,
                          traits->shrink_sec * (step->spec.fuzz_runs ? COUNTED_PATIENCE : 1));
    /* Each try would take seconds, and bytes are all that it has. */
    if (crash->fuzzer->is_slow && !crash->fuzzer->layout.has_steps &&
        !crash->fuzzer->layout.choice_bytes)
        seconds = 0;
    /* A list that an earlier job has left is as short as that could make it, and so is the
     * document of a round trip. */
    if (sequence_count_in(crash->input) || trip_has_failed(crash->report))
        seconds = 0;
    double began = clock_monotonic();
    g_autoptr(GString) small =
        seconds > 0 ? traits->shrink(step, crash->fuzzer, crash->input, seconds, error) : NULL;
    if (seconds > 0 && !small)
        return false;
    crash->is_cut_short = crash->fuzzer->layout.has_steps && !sequence_count_in(crash->input) &&
                          clock_monotonic() >= began + seconds;
    if (small && !g_string_equal(small, crash->input)) {
        if (!replay_input(step, crash->fuzzer, small, replay, error))
            return false;
        if (replay->report && is_same_crash(replay->report, crash->report)) {
            g_string_free(crash->input, true);
            crash->input = g_steal_pointer(&small);
            return true;
        }
    }
    return replay_input(step, crash->fuzzer, crash->input, replay, error);
}

/* If the list crashes as the fuzzer did, or there is no time to tell, it becomes the input. */
static bool try_list(const Step *step, Crash *crash, GString **list, Replay *replay, GError **error)
{
    g_auto(Replay) tried = {0};
    if (!replay_input(step, crash->fuzzer, *list, &tried, error))
        return false;
    bool is_better = tried.report ? is_same_crash(tried.report, crash->report)
                                  : tried.end == REPLAY_CUT_SHORT && !replay->report;
    if (!is_better)
        return true;
    replay_clear(replay);
    *replay = tried;
    tried = (Replay){0};
    g_string_free(crash->input, true);
    crash->input = g_steal_pointer(list);
    return true;
}

static bool is_of_thread(const Report *report)
{
    return report->info->family != FAMILY_RECURSION &&
           !stack_innermost(report->stack, OWNER_HARNESS);
}

static bool needs_history(const Crash *crash, const Replay *alone)
{
    const Report *report = crash->report;
    if (alone->report)
        return is_of_thread(report) && !is_same_crash(alone->report, report);
    return alone->end == REPLAY_SURVIVED && !crash->fuzzer->is_slow;
}

/* For a crash that its last input does not cause alone: what the process had run until then. */
static bool replay_history(const Step *step, Crash *crash, Replay *replay, GError **error)
{
    g_autofree char *path =
        g_strconcat(json_get_text(step->input, "artifact"), HISTORY_SUFFIX, NULL);
    g_autoptr(GString) saved = folder_read(step->job, path, HISTORY_MAX_BYTES, NULL);
    g_autoptr(GArray) history = saved ? sequence_parse(saved) : NULL;
    if (!history)
        return true;
    g_autoptr(GString) whole = sequence_text(history);
    double began = clock_monotonic();
    if (!try_list(step, crash, &whole, replay, error))
        return false;
    /* The last input only happened to be running, and may have a crash of its own. */
    if (whole && is_of_thread(crash->report) && history->len > 1) {
        g_string_free(whole, true);
        whole = sequence_text(g_array_set_size(history, history->len - 1));
        if (!try_list(step, crash, &whole, replay, error))
            return false;
    }
    if (whole)
        return true;
    crash->found_size = saved->len;
    /* The shorter list has to be replayed as well. */
    double spare = stop_seconds_left(step->stop) - (clock_monotonic() - began) - 1;
    if (!replay->report || spare <= 0)
        return true;
    g_autoptr(GString) small =
        shrink_sequence(step, crash->fuzzer, history, fmin(spare, SHRINK_HISTORY_SEC), error);
    return small &&
           (g_string_equal(small, crash->input) || try_list(step, crash, &small, replay, error));
}

static bool needs_no_more(const Crash *crash)
{
    Evidence evidence = evidence_of(crash);
    return judge_needs_no_more(&evidence);
}

static void take_replay(const Step *step, Crash *crash, Replay *replay)
{
    crash->listed = sequence_count_in(crash->input);
    crash->replay = replay->end;
    /* On a busy machine a hang's symbolizer may be cut off. */
    bool loses_names = replay->report && report_lacks_symbols(replay->report) &&
                       !report_lacks_symbols(crash->report);
    if (replay->report && !loses_names)
        take_report(step, crash, g_steal_pointer(&replay->report), replay->output);
}

/* While it fuzzes, the sanitizer's quick walk of an allocation's stack ends in a system library. */
static bool is_cut_off(const Report *report)
{
    return report->info->family == FAMILY_ALLOCATION &&
           !stack_innermost(report->stack, OWNER_LIBRARY) &&
           !stack_innermost(report->stack, OWNER_HARNESS);
}

static bool experiment(const Step *step, Crash *crash, GError **error)
{
    g_auto(Replay) replay = {.end = REPLAY_LEFT_OUT};
    /* A trial leaves dozens of the harness's own faults, and has replayed each of them. */
    bool was_tried = json_get(step->input, "cured") != NULL;
    if (is_cut_off(crash->report) || (was_tried && crash->opening && !needs_no_more(crash))) {
        if (!replay_input(step, crash->fuzzer, crash->input, &replay, error))
            return false;
        take_replay(step, crash, &replay);
    }
    if (was_tried && needs_no_more(crash))
        return true;

    if (!replay_smallest(step, crash, &replay, error) ||
        (needs_history(crash, &replay) && !replay_history(step, crash, &replay, error)))
        return false;
    take_replay(step, crash, &replay);
    crash->is_cut_short |= replay.end == REPLAY_CUT_SHORT;
    bool needs_controls = replay.end == REPLAY_CRASHED &&
                          (crash->calls->has_values || crash->is_of_model) && !crash->listed &&
                          !needs_no_more(crash);
    return !needs_controls || controls_run(step, crash, spare_time(step, crash), error);
}

static Recording *recording_of_job(const Step *step, const Api *api)
{
    g_autofree char *path = step_source_path(step, RECORDING_FILE);
    g_autoptr(GString) text = path ? folder_read(step->job, path, RECORDING_MAX_BYTES, NULL) : NULL;
    return text ? recording_read(text->str, api) : NULL;
}

/* No experiment could make more of a crash whose cause is a bug already. */
static const Json *bug_of_same_cause(const Step *step, const Crash *crash)
{
    if (report_lacks_symbols(crash->report) || lines_are_missing(crash->report) ||
        needs_no_more(crash))
        return NULL;
    excerpt_attach(crash->report, excerpt_read_job_source, step);
    g_autoptr(Json) row = json_object();
    json_set_text(row, "verdict", VERDICT_BUG);
    identity_describe(crash->report, row);
    const Json *same = crashes_find_same(step->state, row);
    return same && !crashes_outranks(row, same) ? same : NULL;
}

/* Names in another crash show a symbolizer, so the machine is not at fault and the job goes on. */
static bool fail_nameless(const Step *step, const Crash *crash, GError **error)
{
    const Fuzzer *fuzzer = crash->fuzzer;
    json_each (finding, step->state->findings) {
        if (*json_get_text(finding, "function"))
            return fail(error, FAULT_INVALID, "no frame of this crash of %s has a name",
                        fuzzer->name);
    }
    return fail(error, FAULT_SANDBOX,
                "%s crashed, but its stack has no names because the sandbox has no "
                "llvm-symbolizer",
                fuzzer->name);
}

bool evidence_gather(const Step *step, Crash *crash, GError **error)
{
    g_autoptr(Json) stored_api = step_source_json(step, API_FILE, NULL);
    crash->api = stored_api ? api_from_json(stored_api, NULL) : NULL;
    crash->replay = REPLAY_LEFT_OUT;
    Fuzzer *fuzzer = crash->fuzzer =
        fuzzer_describe(step, json_get_text(step->input, "fuzzer"), error);
    if (!fuzzer || !(crash->constraints = constraints_load(step, error)))
        return false;
    if (crash->api && !contract_amend(crash->api, crash->constraints, error))
        return false;
    describe_harness(step, crash);
    if (!read_artifact(step, crash, error))
        return false;
    if (trip_has_failed(crash->report))
        crash->trips = step_source_json(step, TRIPS_FILE, NULL);
    const LanguageTraits *traits = traits_of(step);
    fuzzer->replay_flag = traits->replay_flag ? traits->replay_flag(crash->report) : NULL;
    fuzzer->is_slow = crash->report->info->family == FAMILY_HANG ||
                      g_str_equal(crash->report->kind, KIND_OUT_OF_MEMORY);
    turn_back_rules(step, crash);
    if (!fuzzer->is_slow && (crash->known = bug_of_same_cause(step, crash)))
        return true;
    if (fuzzer->program && !experiment(step, crash, error))
        return false;
    if (traits->remark)
        crash->remarks = traits->remark(crash->report, crash->api);
    else if (fuzzer->rules && !crash->calls->has_values && !crash->is_cut_short)
        crash->remarks.guess = g_strdup(UNSHOWN);

    /* With bare addresses every bug would pass for the harness's. */
    if (report_lacks_symbols(crash->report))
        return fail_nameless(step, crash, error);
    if (crash->api && crash->is_generated)
        crash->recording = recording_of_job(step, crash->api);
    if (crash->recording)
        contract_learn(crash->api, crash->recording);
    excerpt_attach(crash->report, excerpt_read_job_source, step);
    return true;
}
