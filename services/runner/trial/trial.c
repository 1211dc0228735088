/*
 * The trial node: tries the operations harness, and keeps the constraints that this teaches.
 *
 * sherpa-trial does the experiments, in the sandbox. docs/nodes.md has its request and its result.
 */
#include "runner/nodes.h"

#include "base/clock.h"
#include "base/program.h"
#include "base/text.h"
#include "constraints/constraints.h"
#include "crash/report.h"
#include "libfuzzer/sanitizers.h"
#include "runner/run/scratch.h"
#include "runner/trial/result.h"
#include "sandbox/for_step.h"
#include "workspace/tree.h"

#define TOOL "sherpa-trial"
#define TOOLS_MOUNT "/work/tools"
#define PROPOSALS_MOUNT "/work/proposals"
#define REQUEST_FILE "request.json"
#define RESULT_FILE "result.json"

/* The tool keeps its own limit, but finishes the experiment and the reports that it has begun. */
#define GRACE_SEC 25
#define MAX_SOURCE_BYTES (16 << 20)
#define MAX_QUOTED_BYTES 400

typedef struct {
    const Step *step;
    const Fuzzer *fuzzer;
    Scratch *scratch;
    const Folder *tools;     /* the tool, its request, and the crashes that it is given */
    const Folder *proposals; /* NULL if there are none */
} Trial;

static Folder *copy_tool(const Step *step, GError **error)
{
    g_autofree char *path = program_sibling(TOOL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_autoptr(Folder) programs = folder_open(parent, error);
    g_autoptr(Folder) tools = programs ? folder_make(step->own, "tmp/tools", error) : NULL;
    return tools && tree_copy(programs, TOOL, tools, TOOL, error) ? g_steal_pointer(&tools) : NULL;
}

static Folder *open_proposals(const Step *step)
{
    const char *recorded = json_get_text(step->input, "proposals");
    g_autofree char *path = g_build_filename(recorded, "proposals", NULL);
    return *recorded ? folder_enter(step->job, path, NULL) : NULL;
}

static bool hand_over_crashes(const Trial *trial, Json *paths, GError **error)
{
    json_each (crash, json_get(trial->step->input, "crashes")) {
        const char *artifact = json_get_text(crash, "artifact");
        g_autofree char *name = g_path_get_basename(artifact);
        if (!tree_copy(trial->step->job, artifact, trial->tools, name, error))
            return false;
        g_autofree char *path = g_build_filename(TOOLS_MOUNT, name, NULL);
        json_append(paths, json_string(path));
    }
    return true;
}

static bool write_request(const Trial *trial, GError **error)
{
    const Step *step = trial->step;
    g_autoptr(Json) request = json_object();
    json_set_text(request, "program", trial->fuzzer->program);
    if (trial->fuzzer->dictionary)
        json_set_text(request, "dictionary", trial->fuzzer->dictionary);
    json_set_text(request, "harness", trial->fuzzer->harness);
    if (trial->proposals)
        json_set_text(request, "proposals", PROPOSALS_MOUNT);
    json_set_text(request, "corpus", SCRATCH_SEEDS_MOUNT);
    json_set_text(request, "found", SCRATCH_FOUND_MOUNT);
    json_set_text(request, "out", SCRATCH_ARTIFACTS_MOUNT);
    json_set_number(request, "seconds", json_get_number(step->input, "seconds"));
    json_set_number(request, "fuzz_seconds", json_get_number(step->input, "fuzz_seconds"));
    json_set_number(request, "runs", json_get_number(step->input, "runs"));
    const FuzzerRecord *record = state_fuzzer(step->state, trial->fuzzer->name);
    json_set_number(request, "seed", flags_seed(step->spec.fuzz_seed, record->turns));
    json_set(request, "options", json_copy(trial->fuzzer->options));
    json_set_number(request, "max_len", trial->fuzzer->limits.max_len);
    json_set_number(request, "rss_limit_mb", trial->fuzzer->limits.memory_mb);

    json_set(request, "completed", json_copy(step->state->operations.completed));
    return hand_over_crashes(trial, json_ensure_array(request, "crashes"), error) &&
           folder_write_json(trial->tools, REQUEST_FILE, request, error);
}

static Json *run_tool(const Trial *trial, GError **error)
{
    SandboxSpec spec = sandbox_spec_for(trial->step);
    spec.mounts[0] = (SandboxMount){trial->fuzzer->out, FUZZER_OUT_MOUNT};
    spec.mounts[1] = (SandboxMount){trial->tools, TOOLS_MOUNT};
    scratch_mounts(trial->scratch, &spec.mounts[2]);
    spec.mounts[2 + SCRATCH_MOUNTS] = (SandboxMount){trial->proposals, PROPOSALS_MOUNT};
    g_autoptr(Sandbox) sandbox = sandbox_open(&spec, error);

    g_auto(GStrv) environment = fuzzer_environment(trial->fuzzer, PURPOSE_FUZZING);
    SandboxCommand command = {
        .argv = STRINGS((TOOLS_MOUNT "/" TOOL), (TOOLS_MOUNT "/" REQUEST_FILE),
                        (SCRATCH_ARTIFACTS_MOUNT "/" RESULT_FILE)),
        .environment = (const char *const *)environment,
        .timeout_sec = json_get_number(trial->step->input, "seconds") + GRACE_SEC,
    };
    g_auto(SandboxResult) result = {0};
    if (!sandbox || !sandbox_run(sandbox, &command, &result, error))
        return NULL;
    const GString *output = result.output;
    if (!folder_write(trial->step->own, "trial.log", output->str, output->len, 0644, error))
        return NULL;
    if (result.end == SANDBOX_EXITED && result.status == 0)
        return folder_read_json(scratch_artifacts(trial->scratch), RESULT_FILE, error);

    g_autofree char *said = text_tail(output->str, output->len, MAX_QUOTED_BYTES);
    if (report_check_sanitizer(output->str, error))
        fail(error, FAULT_SOURCE, "the trial of %s %s: %s", trial->fuzzer->name,
             result.end == SANDBOX_EXITED ? "failed" : "did not end in time", g_strstrip(said));
    return NULL;
}

/* Even if unchanged, since this is the one that has passed. The worker leaves out an edited one. */
static bool publish_source(const Trial *trial, const Json *constraints, GError **error)
{
    const Step *step = trial->step;
    g_autofree char *recorded = step_source_path(step, trial->fuzzer->harness);
    if (!recorded)
        return true;
    g_autoptr(GString) source = folder_read(step->job, recorded, MAX_SOURCE_BYTES, error);
    g_autofree char *baked = source ? constraints_bake(source->str, constraints) : NULL;
    g_autofree char *path = g_build_filename("fuzz", trial->fuzzer->harness, NULL);
    return baked && folder_write_text(step->public, path, baked, error);
}

static bool publish(const Trial *trial, const Json *constraints, GError **error)
{
    const Folder *public = trial->step->public;
    g_autofree char *rules = constraints_text(constraints);
    g_autofree char *path = g_strconcat("fuzz/out/", trial->fuzzer->name, CONSTRAINTS_SUFFIX, NULL);
    return folder_write_json(public, "fuzz/" CONSTRAINTS_FILE, constraints, error) &&
           folder_write_text(public, path, rules, error) &&
           publish_source(trial, constraints, error);
}

static bool conduct(const Trial *trial, Outcome *outcome, GError **error)
{
    const Step *step = trial->step;
    double began_at = clock_unix();
    g_autoptr(Json) constraints = constraints_load(step, error);
    g_autoptr(Json) result =
        constraints && write_request(trial, error) ? run_tool(trial, error) : NULL;
    if (!result)
        return false;

    result_take_figures(step, result, began_at, outcome->facts);
    int added = result_take_constraints(step, result, constraints);
    if (!result_take_crashes(step, trial->fuzzer, result, scratch_artifacts(trial->scratch),
                             outcome->facts, error) ||
        !scratch_take_found(trial->scratch, error) || !publish(trial, constraints, error))
        return false;
    int working = json_length(json_get(outcome->facts, "completed"));
    return outcome_set(outcome, OUTCOME_OK, "%s: %d working operation%s, %d new constraint%s",
                       trial->fuzzer->name, working, working == 1 ? "" : "s", added,
                       added == 1 ? "" : "s");
}

bool trial_node(const Step *step, Outcome *outcome, GError **error)
{
    g_autoptr(Fuzzer) fuzzer = fuzzer_open(step, error);
    g_autoptr(Folder) tools = fuzzer ? copy_tool(step, error) : NULL;
    if (!tools)
        return false;
    const FuzzerRecord *record = state_fuzzer(step->state, fuzzer->name);
    const Json *crashing_seeds = json_get(record->detail, "crashing_seeds");
    g_autoptr(Scratch) scratch = scratch_open(step, fuzzer, crashing_seeds, error);
    g_autoptr(Folder) proposals = open_proposals(step);
    return scratch && conduct(&(Trial){step, fuzzer, scratch, tools, proposals}, outcome, error);
}
