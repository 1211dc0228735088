/* The triage node: replays one crash, judges it and writes its finding. */
#include "runner/nodes.h"

#include "constraints/constraints.h"
#include "runner/crash/identity.h"
#include "runner/triage/finding.h"
#include "runner/triage/replay.h"
#include "sandbox/sandbox.h"
#include "workflow/crashes.h"
#include "workspace/tree.h"

/* What the fuzzer printed when it first met the crash. */
static Report *original_report(const Step *step, const Fuzzer *fuzzer, GError **error)
{
    const char *artifact = json_get_text(step->input, "artifact");
    g_autofree char *path = g_strconcat(artifact, FUZZER_LOG_SUFFIX, NULL);
    g_autoptr(GString) output = folder_read_tail(step->job, path, SANDBOX_MAX_OUTPUT_BYTES, error);
    if (!output)
        return NULL;
    Report *report = report_parse(output->str, fuzzer->harness);
    if (!report)
        fail(error, FAULT_INVALID, "%s holds no crash report; start the job again", path);
    return report;
}

/* An earlier finding with this id stands, unless this crash proves the bug that it only hinted. */
static const Json *standing_row(const Step *step, const Finding *finding)
{
    json_each (row, json_get(step->state, "findings")) {
        if (!g_str_equal(json_get_text(row, "id"), finding->id))
            continue;
        if (json_get_bool(row, "repaired") && !finding->repaired)
            return NULL;
        bool was_bug = g_str_equal(json_get_text(row, "verdict"), VERDICT_BUG);
        return was_bug || !g_str_equal(finding->verdict.name, VERDICT_BUG) ? row : NULL;
    }
    return NULL;
}

static bool record(const Step *step, const Finding *finding, Outcome *outcome, GError **error)
{
    const char *signature = json_get_text(step->input, "signature");
    const Json *crash = json_get(json_get(step->state, "crashes"), signature);
    int hits = MAX(json_get_int(crash, "hits"), 1);

    const Json *standing = standing_row(step, finding);
    if (standing) {
        json_set_number(json_set(outcome->facts, "finding", json_copy(standing)), "hits", hits);
        return outcome_set(outcome, OUTCOME_OK, "another way to reach %s", finding->id);
    }
    if (!finding_publish(finding, step, error))
        return false;
    json_set(outcome->facts, "finding", finding_row(finding, hits));
    const Frame *frame = finding_frame(finding);
    return outcome_set(outcome, OUTCOME_OK, "%s: %s%s%s, see findings/%s",
                       finding->repaired ? "repaired in the harness" : finding->verdict.name,
                       finding->report->kind, frame ? " in " : "", frame ? frame->function : "",
                       finding->id);
}

static char *rules_before_pauses(const Step *step, GError **error)
{
    g_autoptr(Json) constraints = constraints_load(step, error);
    g_autoptr(Json) others = json_array();
    json_each (row, constraints) {
        if (!constraint_has_rule(row, "paused"))
            json_append(others, json_copy(row));
    }
    return constraints ? constraints_text(others) : NULL;
}

/* A trial pauses an operation that keeps meeting a bug, so the latest rules may hide this crash. */
static bool replay_crash(const Step *step, Fuzzer *fuzzer, const GString *input, Replay *replay,
                         GError **error)
{
    if (fuzzer->program && !json_get_bool(step->input, "hurried") &&
        !replay_input(step, fuzzer, input, replay, error))
        return false;
    if (replay->end == REPLAY_CRASHED || !fuzzer->rules)
        return true;
    g_autofree char *latest = fuzzer->rules;
    fuzzer->rules = rules_before_pauses(step, error);
    return fuzzer->rules && (replay->end != REPLAY_SURVIVED || g_str_equal(fuzzer->rules, latest) ||
                             replay_input(step, fuzzer, input, replay, error));
}

/* A turn cannot know whose fault the candidate's crashes are, so it leaves them unpublished. */
static bool publish_input(const Step *step, const char *artifact, GError **error)
{
    g_autofree char *name = g_path_get_basename(artifact);
    g_autofree char *path = g_build_filename(FUZZER_ARTIFACTS, name, NULL);
    return tree_copy(step->job, artifact, step->public, path, error);
}

bool triage_node(const Step *step, Outcome *outcome, GError **error)
{
    const char *artifact = json_get_text(step->input, "artifact");
    const char *blame = json_get_text(step->input, "blame");
    bool repaired = g_str_equal(blame, BLAME_HARNESS);
    g_autoptr(Fuzzer) fuzzer = fuzzer_describe(step, error);
    g_autoptr(GString) input =
        fuzzer ? folder_read(step->job, artifact, FUZZER_MAX_ARTIFACT_BYTES, error) : NULL;
    g_auto(Replay) replay = {.end = REPLAY_LEFT_OUT};
    if (!input || (!repaired && !(replay_crash(step, fuzzer, input, &replay, error) &&
                                  publish_input(step, artifact, error))))
        return false;

    g_autoptr(Report) report =
        replay.report ? g_steal_pointer(&replay.report) : original_report(step, fuzzer, error);
    if (!report)
        return false;
    /* With bare addresses every bug would pass for the harness's. */
    if (report_lacks_symbols(report))
        return fail(error, FAULT_SANDBOX,
                    "%s crashed, but its stack has no names because the sandbox has no "
                    "llvm-symbolizer",
                    fuzzer->name);

    g_autofree char *id = identity_finding(report);
    Finding finding = {id,         fuzzer->name,
                       input,      report,
                       replay.end, verdict_of(report, replay.end),
                       repaired,   repaired ? NULL : fuzzer->rules};
    if (repaired)
        finding.verdict = (Verdict){VERDICT_HARNESS, json_get_text(step->input, "reason")};
    return record(step, &finding, outcome, error);
}
