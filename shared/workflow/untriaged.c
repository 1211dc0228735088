#include "workflow/untriaged.h"

#include "workflow/crashes.h"
#include "workflow/operations.h"

static void add(Json *rows, const char *signature, const char *fuzzer, const Json *crash)
{
    json_each (row, rows) {
        if (g_str_equal(json_get_text(row, "signature"), signature))
            return;
    }
    const char *artifact = json_get_text(crash, "artifact");
    g_autofree char *name = g_path_get_basename(artifact);
    g_autofree char *input = g_build_filename(UNTRIAGED_INPUTS, name, NULL);
    Json *row = json_append(rows, json_object());
    json_set_text(row, "signature", signature);
    json_set_text(row, "fuzzer", fuzzer);
    json_set_text(row, "artifact", artifact);
    json_set_text(row, "input", *artifact ? input : "");
    json_set_text(row, "error", json_get_text(crash, "error"));
}

static void add_triage_input(Json *rows, const Json *input)
{
    add(rows, json_get_text(input, "signature"), json_get_text(input, "fuzzer"), input);
}

Json *untriaged_list(const JobState *state, const Json *open)
{
    Json *rows = json_array();
    json_each (step, open) {
        if (g_str_equal(json_get_text(step, "node"), node_name(NODE_TRIAGE)))
            add_triage_input(rows, json_get(step, "input"));
    }
    json_each (input, state->untriaged)
        add_triage_input(rows, input);
    json_each (crash, state->operations.crashes) {
        const char *signature = json_get_text(crash, "signature");
        if (!crashes_are_settled(state, signature))
            add(rows, signature, state->operations.name, crash);
    }
    for (const CrashRecord *crash = state->crashes; crash; crash = crash->next) {
        if (!*crash->finding)
            add(rows, crash->name, "", NULL);
    }
    return rows;
}

/* A crash may be a bug, whatever else has gone wrong. Only the user's stop will not wait. */
bool untriaged_can_be_judged(const JobState *state)
{
    return !state->failure.stopped && !state->due[NODE_BUILD] && !state_awaits_base(state) &&
           !g_str_equal(state->failure.build_error_kind, "infra");
}

static bool is_hang(const Json *crash)
{
    return g_str_has_prefix(json_get_text(crash, "signature"), "timeout");
}

static bool is_triaging(const Situation *job, bool hang)
{
    json_each (step, job->open) {
        if (g_str_equal(json_get_text(step, "node"), node_name(NODE_TRIAGE)) &&
            is_hang(json_get(step, "input")) == hang)
            return true;
    }
    return false;
}

/* Its program is on the way, and without that its crash could not be replayed. */
static bool awaits_program(const JobState *state, const Json *crash)
{
    OperationsStage stage = operations_stage(state);
    return state_is_operations(state, json_get_text(crash, "fuzzer")) && !state_has_failed(state) &&
           (stage == OPERATIONS_TO_BUILD || stage == OPERATIONS_TO_REPAIR);
}

/* A recording is evidence, and a verdict must not depend on which of the two steps was quicker. */
static bool awaits_evidence(const Situation *job)
{
    return situation_open(job, NODE_OBSERVE, NULL) && !state_has_failed(job->state);
}

/* Those that may be bugs go first. One whose triage has failed waits for a resume. */
Json *untriaged_next(const Situation *job, bool hang)
{
    const JobState *state = job->state;
    if (!untriaged_can_be_judged(state) || is_triaging(job, hang) || awaits_evidence(job))
        return NULL;
    Json *repaired = NULL;
    json_each (crash, state->untriaged) {
        if (is_hang(crash) != hang || json_get(crash, "error") || awaits_program(state, crash))
            continue;
        if (!json_get_bool(crash, "cured"))
            return crash;
        repaired = repaired ? repaired : crash;
    }
    return repaired;
}

Json *untriaged_take(const Situation *job, bool hang)
{
    return json_detach(job->state->untriaged, untriaged_next(job, hang));
}
