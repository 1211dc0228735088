#include "planner/summary/document.h"

#include "base/text.h"
#include "planner/plan/policy.h"
#include "planner/summary/findings.h"
#include "workflow/conclusion.h"
#include "workflow/detectors.h"

#include <math.h>

#define SCHEMA_VERSION 1

static void set_path(Json *object, const char *key, const char *root, const char *path)
{
    g_autofree char *absolute = path && *path ? g_build_filename(root, path, NULL) : g_strdup("");
    json_set_text(object, key, absolute);
}

static void set_seconds(Json *object, const char *key, double seconds)
{
    json_set_number(object, key, round(seconds * 1000) / 1000);
}

/* The state has the fuzzer's last turn. What it did in earlier ones is added here. */
static Json *run_detail(const FuzzerRecord *fuzzer, const char *root)
{
    Json *row = json_copy(fuzzer->detail);
    double executions = fuzzer->executions;
    double wall_sec = conclusion_fuzzer_sec(fuzzer);
    json_set_number(row, "final_iteration", executions);
    json_set_number(row, "final_execs_per_sec", wall_sec > 0 ? round(executions / wall_sec) : 0);
    json_set_number(row, "turns", fuzzer->turns);
    set_seconds(row, "cpu_sec", fuzzer->cpu_sec);
    set_seconds(row, "wall_sec", wall_sec);
    json_set_text(row, "retired", fuzzer->retired);

    Json *artifacts = json_set(row, "new_artifacts", json_array());
    json_each (artifact, fuzzer->artifacts) {
        g_autofree char *name = g_path_get_basename(json_text(artifact));
        g_autofree char *path = g_build_filename(root, "fuzz/out/artifacts", name, NULL);
        json_append(artifacts, json_string(path));
        if (!json_get_bool(row, "crash_found"))
            json_set_text(row, "crash_evidence",
                          g_str_has_prefix(name, "timeout-") ? "timeout_artifact" : "artifact");
        json_set_bool(row, "crash_found", true);
    }
    json_set_text(row, "first_artifact", json_text(json_first(artifacts)));
    return row;
}

static Json *run_details(const SummaryInput *input)
{
    Json *rows = json_array();
    for (const FuzzerRecord *fuzzer = input->state->fuzzers; fuzzer; fuzzer = fuzzer->next) {
        if (fuzzer->detail)
            json_append(rows, run_detail(fuzzer, input->root));
    }
    return rows;
}

static char *bugs_message(const Json *findings, const Conclusion *conclusion)
{
    int bugs = conclusion->bugs;
    if (bugs == 0)
        return g_strdup_printf("no bug was found in %.0f executions", conclusion->executions);
    const Json *gravest = json_first(findings);
    g_autofree char *location = finding_location(gravest);
    g_autofree char *lead =
        bugs == 1 ? g_strdup("found a bug") : g_strdup_printf("found %d bugs, the gravest", bugs);
    return g_strdup_printf("%s: %s in %s (%s)", lead, json_get_text(gravest, "kind"),
                           json_get_text(gravest, "function"), location);
}

static char *result_message(const Json *findings, const Conclusion *conclusion)
{
    if (conclusion->bugs == 0 && *conclusion->failure.message)
        return g_strdup(conclusion->failure.message);
    g_autofree char *of_bugs = bugs_message(findings, conclusion);
    int possible = findings_count(findings, VERDICT_POSSIBLE);
    if (possible == 0)
        return g_steal_pointer(&of_bugs);
    return g_strdup_printf("%s; %d possible %s on an assumption", of_bugs, possible,
                           possible == 1 ? "bug rests" : "bugs rest");
}

static void add_result(Json *summary, const SummaryInput *input, const Json *findings,
                       const Conclusion *conclusion)
{
    g_autofree char *message = result_message(findings, conclusion);
    json_set_text(summary, "status", conclusion->status);
    json_set_text(summary, "message", message);
    json_set_text(summary, "last_step", input->state->last_step);
    json_set_number(summary, "step_count", input->step_count);
    json_set_text(summary, "last_error", conclusion->failure.message);
    json_set_number(summary, "timestamp", input->timestamp);
    conclusion_describe(conclusion, summary);
}

static void add_errors(Json *summary, const JobState *state, const JobFailure *failure)
{
    const Json *last_run = json_get(state_facts(state, NODE_RUN), "detail");
    int library_rc = json_get_int(state_facts(state, NODE_PREPARE), "rc");
    int fuzzers_rc = json_get_int(state_facts(state, NODE_BUILD), "rc");
    json_set_number(summary, "build_attempts", state->build_attempts);
    json_set_number(summary, "build_rc", library_rc ? library_rc : fuzzers_rc);
    json_set_text(summary, "build_error_kind", failure->build_error_kind);
    json_set_text(summary, "build_error_code", failure->build_error_code);
    json_set_number(summary, "run_rc", json_get_int(last_run, "effective_rc"));
    json_set_text(summary, "run_error_kind", failure->run_error_kind);
}

static const char *evidence_for(const Json *finding, const Json *details)
{
    if (!finding)
        return "none";
    if (g_str_equal(json_get_text(finding, "kind"), "timeout"))
        return "timeout_artifact";
    json_each (row, details) {
        if (g_str_equal(json_get_text(row, "fuzzer"), json_get_text(finding, "fuzzer")) &&
            g_str_equal(json_get_text(row, "crash_evidence"), "sanitizer_log"))
            return "sanitizer_log";
    }
    return "artifact";
}

static void add_crash(Json *summary, const SummaryInput *input, const Json *gravest,
                      const Json *details)
{
    const Json *last_run = json_get(state_facts(input->state, NODE_RUN), "detail");
    json_set_bool(summary, "crash_found", finding_has_verdict(gravest, VERDICT_BUG));
    json_set_text(summary, "crash_evidence", evidence_for(gravest, details));
    json_set_text(summary, "last_fuzzer", json_get_text(gravest ? gravest : last_run, "fuzzer"));
    set_path(summary, "last_crash_artifact", input->root, json_get_text(gravest, "input"));
    json_set_bool(summary, "harness_error", finding_has_verdict(gravest, VERDICT_HARNESS));

    bool copied = input->has_root_files;
    set_path(summary, "program_path", input->root, copied ? finding_program_name(gravest) : NULL);
    set_path(summary, "crash_info_path", input->root, copied ? "crash_info.md" : NULL);
    set_path(summary, "crash_analysis_path", input->root, copied ? "crash_analysis.md" : NULL);
    set_path(summary, "reproducer_path", input->root, copied ? "reproduce.py" : NULL);
    g_autofree char *bundle =
        input->has_bundle ? g_build_filename(input->root, finding_bundle(gravest), NULL) : NULL;
    json_set(summary, "bundles", json_from_strv((char *[]){bundle, NULL}));

    const Json *patch = json_get(gravest, "patch");
    const Json *files = json_get(patch, "files");
    set_path(summary, "fix_patch_path", input->root, copied && files ? "fix.patch" : NULL);
    json_set(summary, "fix_patch_files", files ? json_copy(files) : json_array());
    json_set_number(summary, "fix_patch_bytes", json_get_number(patch, "bytes"));
}

static void add_operations(Json *summary, const JobState *state)
{
    Json *harness = json_set(summary, "candidate", json_object());
    json_set_text(harness, "fuzzer", state->operations.name);
    json_set_bool(harness, "accepted", state->operations.accepted);
    json_set_text(harness, "dropped", state->operations.dropped);
}

static Json *plan_policy(const SummaryInput *input)
{
    const Json *plan = state_facts(input->state, NODE_PLAN);
    bool planned = json_get(plan, "max_fix_rounds") != NULL;
    Json *policy = json_object();
    json_set_bool(policy, "fix_on_crash",
                  planned ? json_get_bool(plan, "fix_on_crash") : !input->spec->report_only);
    json_set_number(policy, "max_fix_rounds",
                    planned ? json_get_int(plan, "max_fix_rounds") : POLICY_DEFAULT.max_fix_rounds);
    return policy;
}

/* An object with each of the keys, whose numbers are those of `from` or else 0. */
static Json *numbers(const Json *from, const char *const *keys)
{
    Json *object = json_object();
    for (; *keys; keys++)
        json_set_number(object, *keys, json_get_number(from, *keys));
    return object;
}

static Json *coverage(const JobState *state)
{
    const Json *measured = json_get(state_facts(state, NODE_MEASURE), "coverage");
    Json *object = json_object();
    for (const char *const *unit = STRINGS("branches", "lines", "functions"); *unit; unit++)
        json_set(object, *unit, numbers(json_get(measured, *unit), STRINGS("covered", "total")));
    double by_failures = json_get_number(json_get(measured, "branches"), "by_failed_allocations");
    if (by_failures > 0)
        json_set_number(json_get(object, "branches"), "by_failed_allocations", by_failures);
    return object;
}

static Json *recording(const JobState *state)
{
    const Json *facts = state_facts(state, NODE_OBSERVE);
    const Json *left_out = json_get(facts, "left_out");
    Json *object = json_object();
    json_set_text(object, "account", json_get_text(facts, "account"));
    json_set(object, "left_out", left_out ? json_copy(left_out) : json_array());
    return object;
}

static Json *timing(const SummaryInput *input)
{
    const JobTiming *recorded = &input->state->timing;
    Json *object = json_object();
    set_seconds(object, "first_execution_sec", recorded->first_execution_sec);
    set_seconds(object, "fuzz_cpu_sec", recorded->fuzz_cpu_sec);
    set_seconds(object, "detectors_cpu_sec", input->state->detection.cpu_sec);
    set_seconds(object, "total_sec", input->total_sec);
    Json *steps = json_set(object, "steps", json_object());
    for (Node node = 0; node < NODE_COUNT; node++) {
        if (recorded->steps[node] > 0)
            set_seconds(steps, node_name(node), recorded->steps[node]);
    }
    return object;
}

Json *document_summary(const SummaryInput *input)
{
    const JobState *state = input->state;
    Json *findings = findings_ranked(state);
    Json *details = run_details(input);
    g_auto(Conclusion) conclusion = conclusion_of(state, NULL);

    Json *summary = json_object();
    json_set_number(summary, "schema_version", SCHEMA_VERSION);
    json_set_text(summary, "repo_url", input->spec->source);
    json_set_text(summary, "commit", json_get_text(state_facts(state, NODE_INIT), "commit"));
    json_set_text(summary, "base", state_base(state));
    json_set_text(summary, "repo_root", input->root);
    add_result(summary, input, findings, &conclusion);
    json_set(summary, "findings", findings);
    json_set(summary, "coverage", coverage(state));
    json_set(summary, "recording", recording(state));
    json_set(summary, "detectors", detectors_describe(input->spec, state));
    json_set(summary, "timing", timing(input));
    json_set(summary, "model_usage",
             numbers(state->model_usage, STRINGS("calls", "input_tokens", "output_tokens")));
    add_errors(summary, state, &conclusion.failure);
    add_crash(summary, input, findings_gravest(findings), details);
    add_operations(summary, state);
    json_set(summary, "plan_policy", plan_policy(input));
    json_set(summary, "fuzz_inventory", json_copy(input->inventory));
    json_set(summary, "run_details", details);
    json_set(summary, "run_batch_plan", json_copy(state->rounds));
    return summary;
}

Json *document_effectiveness(const Json *summary)
{
    static const char *const keys[] = {
        "status",      "repo_url",       "run_rc",    "crash_found", "crash_evidence",
        "run_details", "fuzz_inventory", "timestamp", "coverage",
    };
    Json *document = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        json_set(document, keys[i], json_copy(json_get(summary, keys[i])));
    return document;
}
