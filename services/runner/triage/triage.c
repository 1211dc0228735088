/* The triage node: replays one crash, judges it and writes its finding. */
#include "runner/nodes.h"

#include "runner/crash/identity.h"
#include "runner/triage/finding.h"
#include "runner/triage/replay.h"
#include "sandbox/sandbox.h"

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
    return outcome_set(outcome, OUTCOME_OK, "%s: %s%s%s, see findings/%s", finding->verdict.name,
                       finding->report->kind, frame ? " in " : "", frame ? frame->function : "",
                       finding->id);
}

bool triage_node(const Step *step, Outcome *outcome, GError **error)
{
    const char *artifact = json_get_text(step->input, "artifact");
    g_autoptr(Fuzzer) fuzzer = fuzzer_open(step, error);
    g_autoptr(GString) input =
        fuzzer ? folder_read(step->job, artifact, FUZZER_MAX_ARTIFACT_BYTES, error) : NULL;
    g_auto(Replay) replay = {0};
    if (!input || !replay_input(step, fuzzer, input, &replay, error))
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
    Finding finding = {id, fuzzer->name, input, report, replay.end, verdict_of(report, replay.end)};
    return record(step, &finding, outcome, error);
}
