#include "workflow/caveats.h"

#include "workflow/detectors.h"
#include "workflow/operations.h"

/* What the step was to do, or NULL if the job has lost nothing that is not told elsewhere. */
static char *work_of(const FinishedStep *step)
{
    const char *finding = json_get_text(step->input, "finding");
    if (step->node == NODE_TRIAL)
        return g_strdup_printf("a trial of %s", json_get_text(step->input, "fuzzer"));
    if (step->node == NODE_MEASURE && node_side(step->node, step->input) == SIDE_NONE)
        return g_strdup("measuring coverage");
    if (node_side(step->node, step->input) == SIDE_DETECTORS)
        return g_strdup(DETECTORS_WORK);
    if (*finding)
        return g_strdup_printf(
            "%s %s", step->node == NODE_CHECK ? "checking a patch for" : "patching", finding);
    return NULL;
}

void caveats_record(JobState *state, const FinishedStep *step)
{
    g_autofree char *work = work_of(step);
    if (work && step->outcome->kind == OUTCOME_ERROR)
        json_set_text(state->errors, work, step->outcome->message);
    else if (work)
        json_remove(state->errors, work);
}

static bool has_run(const JobState *state, const char *fuzzer)
{
    return state_fuzzer(state, fuzzer)->executions > 0;
}

/* The fuzzer that does all that this one does, or "". */
static const char *lead_of(const JobState *state, const char *fuzzer)
{
    if (operations_cover(state, fuzzer))
        return state->operations.name;
    return json_get_text(json_get(state_facts(state, NODE_SYNTHESIZE), "understudies"), fuzzer);
}

static const char *why_dropped(const JobState *state, const char *fuzzer)
{
    return state_is_operations(state, fuzzer) ? state->operations.dropped : "";
}

static char *why_not_run(const JobState *state, const char *fuzzer)
{
    const Json *build = state_facts(state, NODE_BUILD);
    const Json *turn = state_fuzzer(state, fuzzer)->detail;
    bool is_deferred = state_is_operations(state, fuzzer) && json_get_bool(build, "deferred");
    if (*why_dropped(state, fuzzer))
        return g_strdup(why_dropped(state, fuzzer));
    if (!is_deferred && !json_has_text(json_get(build, "fuzzers"), fuzzer))
        return g_strdup("the build failed");
    if (*json_get_text(turn, "error"))
        return g_strdup(json_get_text(turn, "error"));
    if (json_get_bool(turn, "crash_found"))
        return g_strdup("a crash came before the first input");
    if (has_run(state, lead_of(state, fuzzer)))
        return g_strdup_printf("the time went to %s, which makes the same calls",
                               lead_of(state, fuzzer));
    return g_strdup("the job ended first");
}

/* Of the recipe and of the build, each once. */
static Json *all_fuzzers(const JobState *state)
{
    const Json *build = state_facts(state, NODE_BUILD);
    Json *names = json_get(build, "wanted") ? json_copy(json_get(build, "wanted")) : json_array();
    json_each (name, json_get(build, "fuzzers")) {
        if (!json_has_text(names, json_text(name)))
            json_append(names, json_copy(name));
    }
    if (*state->operations.name && build && !json_has_text(names, state->operations.name))
        json_append(names, json_string(state->operations.name));
    return names;
}

Json *caveats_never_ran(const JobState *state)
{
    Json *rows = json_array();
    g_autoptr(Json) names = all_fuzzers(state);
    json_each (name, names) {
        if (has_run(state, json_text(name)))
            continue;
        g_autofree char *reason = why_not_run(state, json_text(name));
        Json *row = json_append(rows, json_object());
        json_set_text(row, "fuzzer", json_text(name));
        json_set_text(row, "reason", reason);
    }
    return rows;
}

static void G_GNUC_PRINTF(2, 3) warn(Json *warnings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_append(warnings, json_string(sentence));
}

/* One sentence for each reason. */
static void warn_of_never_ran(Json *warnings, const JobState *state, int total)
{
    g_autoptr(Json) rows = caveats_never_ran(state);
    g_autoptr(Json) by_reason = json_object();
    json_each (row, rows)
        json_append(json_ensure_array(by_reason, json_get_text(row, "reason")),
                    json_copy(json_get(row, "fuzzer")));
    json_each (group, by_reason) {
        g_auto(GStrv) names = json_to_strv(group);
        g_autofree char *list = g_strjoinv(", ", names);
        warn(warnings, "%d of %d fuzzer%s never ran (%s): %s", json_length(group), total,
             total == 1 ? "" : "s", list, json_key(group));
    }
}

static void warn_of_early_end(Json *warnings, const JobState *state, const char *fuzzer)
{
    const FuzzerRecord *record = state_fuzzer(state, fuzzer);
    const char *error = json_get_text(record->detail, "error");
    if (*why_dropped(state, fuzzer))
        warn(warnings, "%s was left out: %s", fuzzer, why_dropped(state, fuzzer));
    else if (*record->retired)
        warn(warnings, "%s was retired: %s", fuzzer, *error ? error : record->retired);
}

static bool is_told_already(const JobState *state, const char *error)
{
    return g_str_equal(error, state->failure.message) ||
           g_str_equal(error, state->operations.dropped);
}

Json *caveats_warnings(const JobState *state)
{
    Json *warnings = json_array();
    g_autoptr(Json) names = all_fuzzers(state);
    warn_of_never_ran(warnings, state, json_length(names));
    if (json_get_int(state_facts(state, NODE_BUILD), "rc") != 0)
        warn(warnings, "not every fuzzer built; see fuzz/build_full.log");
    json_each (name, names) {
        if (has_run(state, json_text(name)))
            warn_of_early_end(warnings, state, json_text(name));
    }
    json_each (error, state->errors) {
        if (!is_told_already(state, json_text(error)))
            warn(warnings, "%s failed: %s", json_key(error), json_text(error));
    }
    return warnings;
}
