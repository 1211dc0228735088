#include "workflow/detectors.h"

#include "base/text.h"
#include "workflow/budget.h"
#include "workflow/crashes.h"
#include "workflow/operations.h"

#include <math.h>

/* Of the CPU time of the fuzzers and the detectors together. */
#define SHARE 0.2
#define MIN_SEC 0.9
/* The last turn begins so long before fuzzing ends, for its crashes to be judged and patched. */
#define LEAD_SHARE 0.4
#define LONGEST_LEAD_SEC 300.0
/* A turn is not worth starting with less time before the last one. */
#define SHORTEST_WAIT_SEC 3.0
/* Earlier turns come whenever the fuzzers' CPU time has grown by this factor. */
#define FIRST_EARLY_CPU_SEC 60.0
#define EARLY_GROWTH 3
/* In a job with a count, their work ends because none is left. */
#define COUNTED_SEC 300.0
#define ALL ((1U << DETECTOR_COUNT) - 1)

static const char *const names[DETECTOR_COUNT + 1] = {
    [DETECTOR_ALLOCATIONS] = "allocation",
    [DETECTOR_UNINITIALISED] = "uninitialized",
    [DETECTOR_POOLS] = "pools",
    [DETECTOR_ROUND_TRIPS] = "round-trip",
};

const char *detector_name(Detector detector)
{
    return names[detector];
}

bool detectors_parse(const char *text, DetectorChoice *choice, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_auto(GStrv) words = g_strsplit_set(lower, ", ", 0);
    int count = 0;
    bool has_none = false, is_known = true;
    *choice = (DetectorChoice){0};
    for (char **word = words; *word; word++) {
        int named = text_index(names, *word);
        count += **word != '\0';
        has_none |= g_str_equal(*word, "none");
        choice->wanted |= g_str_equal(*word, "auto") ? ALL : 0;
        choice->forced |= g_str_equal(*word, "all") ? ALL : named >= 0 ? 1U << named : 0;
        is_known &= named >= 0 || g_strv_contains(STRINGS("", "auto", "all", "none"), *word);
    }
    choice->wanted |= count ? choice->forced : ALL;
    return (is_known && !(has_none && choice->wanted)) ||
           fail(error, FAULT_INVALID,
                "detect must be auto, all, none, or some of allocation, uninitialized, pools and "
                "round-trip with commas between them");
}

/* Of those that the library's language has. */
static DetectorChoice choice_of(const JobSpec *spec, const JobState *state)
{
    DetectorChoice choice = {0};
    if (!detectors_parse(spec->detect, &choice, NULL))
        return (DetectorChoice){0};
    for (Detector detector = 0; detector < DETECTOR_COUNT; detector++) {
        if (!json_has_text(json_get(state_facts(state, NODE_PREPARE), "detectors"),
                           names[detector]))
            choice.wanted &= ~(1U << detector);
    }
    return (DetectorChoice){choice.wanted, choice.forced & choice.wanted};
}

static bool is_open(const Situation *job)
{
    return situation_open(job, NODE_RUN, "") != NULL;
}

static bool is_owed(const Situation *job)
{
    return choice_of(&job->spec, job->state).wanted && !job->state->detection.is_over &&
           !is_open(job);
}

static double allowance_sec(const Situation *job)
{
    const JobState *state = job->state;
    double of_fuzzers = state->timing.fuzz_cpu_sec - state->detection.fuzz_cpu_sec;
    double allowance = of_fuzzers * SHARE / (1 - SHARE) - state->detection.cpu_sec;
    return choice_of(&job->spec, state).forced ? fmax(allowance, 2 * MIN_SEC) : allowance;
}

double detectors_held_back_sec(const Situation *job)
{
    double share = job->spec.fuzz_sec * SHARE;
    return is_owed(job) && share > MIN_SEC ? fmax(share - job->state->detection.cpu_sec, 0) : 0;
}

static double until_last_turn(const Situation *job)
{
    return budget_left_for_fuzzing(job) - fmin(job->spec.total_sec * LEAD_SHARE, LONGEST_LEAD_SEC);
}

double detectors_wait_sec(const Situation *job)
{
    return is_owed(job) && until_last_turn(job) >= SHORTEST_WAIT_SEC ? until_last_turn(job)
                                                                     : INFINITY;
}

static bool is_last_due(const Situation *job, bool fuzzers_are_done)
{
    return fuzzers_are_done || (!job->spec.fuzz_runs && until_last_turn(job) < SHORTEST_WAIT_SEC);
}

static bool is_early_due(const Situation *job)
{
    double cpu_sec = job->state->timing.fuzz_cpu_sec;
    bool is_last_near =
        job->spent_sec > until_last_turn(job) || job->state->charged_cpu_sec > budget_cpu_left(job);
    return !job->spec.fuzz_runs && !is_last_near &&
           cpu_sec >= fmax(FIRST_EARLY_CPU_SEC, EARLY_GROWTH * job->state->detection.at_cpu_sec);
}

static bool is_worth_a_turn(const Situation *job)
{
    return job->state->timing.first_execution_sec > 0 &&
           (job->spec.fuzz_runs || allowance_sec(job) >= MIN_SEC) &&
           budget_left_for_fuzzing(job) >= 2 * BUDGET_MIN_TURN_SEC;
}

void detectors_review(const Situation *job, bool fuzzers_are_done)
{
    if (fuzzers_are_done && is_owed(job) && !is_worth_a_turn(job))
        job->state->detection.is_over = true;
}

bool detectors_can_start(const Situation *job, bool fuzzers_are_done)
{
    bool are_final = !state_awaits_recording(job->state) && !operations_are_pending(job->state) &&
                     !situation_open(job, NODE_BUILD, NULL);
    return is_owed(job) && are_final && is_worth_a_turn(job) &&
           situation_count(job, NODE_RUN, NULL) < MAX(job->spec.parallel, 1) &&
           (is_last_due(job, fuzzers_are_done) || is_early_due(job));
}

Json *detectors_start(const Situation *job, bool fuzzers_are_done)
{
    DetectorChoice choice = choice_of(&job->spec, job->state);
    bool is_last = is_last_due(job, fuzzers_are_done);
    double seconds = job->spec.fuzz_runs ? COUNTED_SEC : allowance_sec(job) / (is_last ? 1 : 2);
    seconds = floor(fmin(seconds, budget_left_for_fuzzing(job) / 2) * 100) / 100;
    Json *input = json_object();
    Json *wanted = json_set(input, INPUT_DETECTORS, json_array());
    Json *forced = json_set(input, "forced", json_array());
    for (Detector detector = 0; detector < DETECTOR_COUNT; detector++) {
        if (choice.wanted >> detector & 1)
            json_append(wanted, json_string(names[detector]));
        if (choice.forced >> detector & 1)
            json_append(forced, json_string(names[detector]));
    }
    json_set_bool(input, "is_last", is_last);
    json_set_number(input, "seconds", seconds);
    if (job->spec.fuzz_sec > 0)
        json_set_number(input, "cpu_seconds", seconds);
    return input;
}

void detectors_record(JobState *state, const FinishedStep *step)
{
    Detection *detection = &state->detection;
    const Json *facts = step->outcome->facts;
    double cpu_sec = json_get_number(facts, "cpu_sec");
    detection->fuzz_cpu_sec += cpu_sec;
    detection->cpu_sec += cpu_sec + json_get_number(facts, "build_sec");
    state->timing.fuzz_cpu_sec += cpu_sec;
    state->charged_cpu_sec += cpu_sec;
    if (step->outcome->kind == OUTCOME_CANCELLED)
        return;
    detection->at_cpu_sec = state->timing.fuzz_cpu_sec;
    detection->is_over |= json_get_bool(step->input, "is_last");
    if (step->outcome->kind != OUTCOME_OK)
        return;
    detection->folder = state_text(state, step->folder);
    detection->build = state_text(state, json_get_text(facts, "build"));
    state->unmeasured = true;
    json_each (row, json_get(facts, "accounts")) {
        if (json_get_bool(row, "ran") ||
            !json_get_bool(json_get(detection->accounts, json_key(row)), "ran"))
            json_set(detection->accounts, json_key(row), json_copy(row));
    }
    json_each (crash, json_get(facts, "crashes"))
        crashes_record(state, json_get_text(crash, "fuzzer"), crash);
}

static const char *why_no_turn(const JobSpec *spec, const JobState *state, Detector detector)
{
    DetectorChoice asked = {0};
    if (!detectors_parse(spec->detect, &asked, NULL) || !(asked.wanted >> detector & 1))
        return "it is turned off";
    if (state->timing.first_execution_sec == 0)
        return "nothing was fuzzed";
    if (!(choice_of(spec, state).wanted >> detector & 1))
        return "it is not for this language";
    return json_get(state->errors, DETECTORS_WORK) ? "its turn failed" : "the job was too short";
}

Json *detectors_describe(const JobSpec *spec, const JobState *state)
{
    Json *rows = json_array();
    for (Detector detector = 0; detector < DETECTOR_COUNT; detector++) {
        const Json *told = json_get(state->detection.accounts, names[detector]);
        Json *row = json_append(rows, json_object());
        json_set_text(row, "name", names[detector]);
        json_set_bool(row, "ran", json_get_bool(told, "ran"));
        json_set_text(row, "account",
                      told ? json_get_text(told, "account") : why_no_turn(spec, state, detector));
    }
    return rows;
}
