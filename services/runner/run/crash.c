/*
 * What a turn does with a crash, whether the fuzzer has died of it or gone on.
 *
 * A new one is saved for triage, and one of the operations harness for a trial, as long as that may
 * learn from it. Any other is only counted. A process that has left an input by a jump may have
 * spoiled the library's state, so a fresh one must confirm each of its new crashes.
 */
#include "runner/run/turn.h"

#include "crash/history.h"
#include "crash/identity.h"
#include "runner/language.h"
#include "runner/triage/replay.h"
#include "workflow/crashes.h"
#include "workflow/operations.h"

#include <string.h>

#define CALLED_BY " < "
#define FIRST_CALLERS 6
#define CALLERS_FOR_FINDING 2

static Json *row_of(const Turn *turn, const char *signature)
{
    json_each (row, turn->crashes) {
        if (g_str_equal(json_get_text(row, "signature"), signature))
            return row;
    }
    return NULL;
}

static bool is_harness_fault(const Turn *turn, const char *signature)
{
    return crashes_are_fault_of(turn->step->state, signature, turn->fuzzer->name);
}

static bool wants_trial(const Turn *turn, const char *signature)
{
    return operations_want_trial(turn->step->state, turn->fuzzer->name, signature);
}

/*
 * A fault in a small function has a signature for each of its callers, and a fuzzer that survives
 * meets dozens within a second. So only a few are judged, and more as they prove to differ.
 */
static bool is_one_of_many(const Turn *turn, const char *signature)
{
    const JobState *state = turn->step->state;
    const char *callers = strstr(signature, CALLED_BY);
    if (!callers || *state_crash(state, signature)->name || row_of(turn, signature))
        return false;
    g_autofree char *head = g_strndup(signature, (size_t)(callers - signature) + strlen(CALLED_BY));
    g_autoptr(GHashTable) findings = g_hash_table_new(g_str_hash, g_str_equal);
    guint count = 0;
    for (const CrashRecord *crash = state->crashes; crash; crash = crash->next) {
        bool is_like = g_str_has_prefix(crash->name, head);
        count += is_like;
        if (is_like && *crash->finding)
            g_hash_table_add(findings, (char *)crash->finding);
    }
    json_each (row, turn->crashes) {
        const char *other = json_get_text(row, "signature");
        count += g_str_has_prefix(other, head) && !*state_crash(state, other)->name;
    }
    return count >= FIRST_CALLERS + CALLERS_FOR_FINDING * g_hash_table_size(findings);
}

bool turn_is_new_crash(const Turn *turn, const char *signature)
{
    return !row_of(turn, signature) && !is_one_of_many(turn, signature) &&
           (wants_trial(turn, signature) || (!is_harness_fault(turn, signature) &&
                                             !crashes_are_settled(turn->step->state, signature)));
}

Json *turn_count_hits(Turn *turn, const char *signature, double hits)
{
    Json *row = row_of(turn, signature);
    if (!row && is_one_of_many(turn, signature))
        return NULL;
    if (!row) {
        row = json_append(turn->crashes, json_object());
        json_set_text(row, "signature", signature);
        json_set_text(row, "artifact", "");
    }
    json_add_number(row, "hits", hits);
    if (g_str_equal(turn->evidence, "none") && !wants_trial(turn, signature) &&
        !is_harness_fault(turn, signature))
        turn->evidence = "artifact";
    return row;
}

static char *signature_of(const Turn *turn, const Report *report)
{
    g_autofree char *signature = identity_signature(report);
    bool is_enough = wants_trial(turn, signature) || is_harness_fault(turn, signature);
    return is_enough ? g_steal_pointer(&signature) : identity_fine_signature(report);
}

static const char *kind_of_evidence(const Incident *crash)
{
    if (!crash->input)
        return "sanitizer_log";
    return g_str_equal(crash->report->kind, KIND_TIMEOUT) ? "timeout_artifact" : "artifact";
}

/* A crash before the first input, or after the last, leaves none. Any input replays it. */
static const GString *input_of(const Incident *crash)
{
    static const GString none = {""};
    return crash->input ? crash->input : &none;
}

/* Saves the input, those before it and the fuzzer's output. */
static bool keep(Turn *turn, const Incident *crash, const char *signature, GError **error)
{
    const Step *step = turn->step;
    const GString *input = input_of(crash);
    const char *name = crash->input ? crash->name : "crash-without-input";
    g_autofree char *log = g_strconcat(name, FUZZER_LOG_SUFFIX, NULL);
    if (!folder_write(step->own, name, input->str, input->len, 0644, error) ||
        !folder_write_text(step->own, log, crash->output, error) ||
        (crash->history &&
         !history_keep(scratch_artifacts(turn->scratch), crash->history, step->own, name, error)))
        return false;
    g_autofree char *artifact = g_build_filename(step->own_path, name, NULL);
    json_set_text(turn_count_hits(turn, signature, 1), "artifact", artifact);
    if (turn->crashed_at == 0)
        turn->crashed_at = turn_now(turn);
    if (wants_trial(turn, signature))
        return true;

    g_autofree char *published = g_build_filename(FUZZER_ARTIFACTS, name, NULL);
    g_autofree char *path = g_build_filename(folder_path(step->job), published, NULL);
    json_append(turn->artifacts, json_string(path));
    step_log(step, LEVEL_WARN, CATEGORY_JOB, "%s crashed: %s", turn->fuzzer->name, signature);
    return folder_write(step->public, published, input->str, input->len, 0644, error);
}

/* Leaves a report in `replay` if the input crashes a fresh process, alone or after its history. */
static bool confirm(const Turn *turn, const Incident *crash, Replay *replay, GError **error)
{
    Fuzzer fuzzer = *turn->fuzzer;
    fuzzer.limits.replay_timeout_sec = turn_input_timeout_sec(turn);
    if (!replay_input(turn->step, &fuzzer, input_of(crash), replay, error))
        return false;
    /* What has been left or has leaked adds up, and the input that meets the limit is not to blame.
     */
    bool is_of_limit = g_str_equal(crash->report->kind, KIND_TIMEOUT) ||
                       g_str_equal(crash->report->kind, KIND_OUT_OF_MEMORY);
    g_autoptr(GString) history = replay->report || is_of_limit
                                     ? NULL
                                     : folder_read(scratch_artifacts(turn->scratch), crash->history,
                                                   HISTORY_MAX_BYTES, NULL);
    return !history || replay_input(turn->step, turn->fuzzer, history, replay, error);
}

bool turn_take_crash(Turn *turn, Incident crash, char **signature, GError **error)
{
    g_auto(Replay) replay = {0};
    g_autofree char *claimed = signature_of(turn, crash.report);
    if (*turn->launch.latest_jump && turn_is_new_crash(turn, claimed)) {
        if (!confirm(turn, &crash, &replay, error))
            return false;
        /* Where the time has run out, triage will tell. */
        if (!replay.report && replay.end != REPLAY_CUT_SHORT) {
            turn_distrust_launch(turn);
            return true;
        }
        g_autofree char *confirmed =
            signature_of(turn, replay.report ? replay.report : crash.report);
        if (!g_str_equal(confirmed, claimed)) {
            crash.report = replay.report;
            crash.output = replay.output;
        }
    }
    *signature = signature_of(turn, crash.report);
    if (!wants_trial(turn, *signature) && !is_harness_fault(turn, *signature))
        turn->evidence = kind_of_evidence(&crash);
    if (turn_is_new_crash(turn, *signature))
        return keep(turn, &crash, *signature, error);
    /* An input that crashes Jazzer joins the corpus, and is met again in every launch. */
    if (!turn->fuzzer->traits->keep_going || turn->launch.status.seeded)
        turn_count_hits(turn, *signature, 1);
    return true;
}
