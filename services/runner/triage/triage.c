/* The triage node: looks into one crash, judges it, and files it as a finding or under one. */
#include "runner/nodes.h"

#include "crash/identity.h"
#include "runner/detect/detect.h"
#include "runner/language.h"
#include "runner/triage/calls.h"
#include "runner/triage/lines.h"
#include "runner/triage/repro.h"
#include "suppression/suppression.h"
#include "workflow/baseline.h"
#include "workflow/findings.h"
#include "workspace/tree.h"

#include <string.h>

#define LATE                                                                                       \
    "It comes after the call has returned, so its input is a list of one, after which the fuzzer " \
    "waits for threads and children."

static char *reason_for(const Verdict *verdict, guint64 listed)
{
    if (listed <= 1)
        return g_strjoin(" ", verdict->reason, listed ? LATE : NULL, NULL);
    return g_strdup_printf("%s It takes %" G_GUINT64_FORMAT " inputs in one process, so its input "
                           "is a list of them.",
                           verdict->reason, listed);
}

/* The reason for which a bug is suppressed, or NULL. */
static char *suppression_of(const Step *step, const Finding *finding)
{
    if (!verdict_is_reported(finding->verdict))
        return NULL;
    g_autoptr(Json) row = finding_row(finding);
    g_autoptr(Folder) checkout = step_recorded(step, NODE_INIT, "public/src", NULL);
    g_autoptr(Json) own = checkout ? suppressions_of_repository(checkout, NULL) : NULL;
    const char *line = suppressions_match(step->spec.suppressions, row);
    line = line ? line : suppressions_match(own, row);
    if (!line && suppressions_match(step->spec.decided, row))
        return g_strdup("A user has accepted it for the project, or said that it is no bug.");
    return line ? g_strdup_printf("This suppression accepts it: %s", line) : NULL;
}

static bool file(const Step *step, Finding *finding, Outcome *outcome, GError **error)
{
    g_autoptr(Json) own_row = finding_row(finding);
    const Json *earlier = crashes_find_same(step->state, own_row);
    bool stands = earlier && !crashes_outranks(own_row, earlier);
    finding->id = earlier ? json_get_text(earlier, "id") : finding->id;
    g_autofree char *program = NULL;
    bool is_shown =
        verdict_is_reported(finding->verdict) && finding->crash->replay == REPLAY_CRASHED;
    if (!stands && is_shown && !repro_make(step, finding->crash, &program, error))
        return false;
    finding->program = program;
    bool has_base = *state_base(step->state);
    g_auto(Provenance) provenance = {0};
    g_autofree char *reason = NULL;
    if (has_base && !stands && verdict_is_reported(finding->verdict)) {
        if (!provenance_find(step, finding->crash, program, &provenance, error))
            return false;
        finding->provenance = &provenance;
        finding->reason = reason = g_strjoin(" ", finding->reason, provenance.sentence, NULL);
    }
    Json *row =
        json_set(outcome->facts, "finding", stands ? json_copy(earlier) : finding_row(finding));
    crashes_add_fingerprints(row, stands ? own_row : earlier);
    json_set_bool(row, "known",
                  has_base ? finding_is_reported(row) && !json_get_bool(row, "introduced")
                           : baseline_has(step->spec.baseline, row));
    if (stands)
        return outcome_set(outcome, OUTCOME_OK, "another way to reach %s", finding->id);

    const Frame *frame = finding_frame(finding);
    return finding_publish(finding, step, error) &&
           outcome_set(outcome, OUTCOME_OK, "%s%s: %s%s%s, see findings/%s",
                       json_get_bool(row, "known") ? "known " : "",
                       finding->repaired ? "repaired in the harness" : finding->verdict,
                       finding->crash->report->kind, frame ? " in " : "",
                       frame ? frame->function : "", finding->id);
}

/* A turn cannot know whose fault the operations harness's crashes are, so it leaves them
 * unpublished. */
static bool publish_artifact(const Step *step, GError **error)
{
    const char *artifact = json_get_text(step->input, "artifact");
    g_autofree char *name = g_path_get_basename(artifact);
    g_autofree char *path = g_build_filename(FUZZER_ARTIFACTS, name, NULL);
    return tree_copy(step->job, artifact, step->public, path, error);
}

bool triage_node(const Step *step, Outcome *outcome, GError **error)
{
    g_auto(Crash) crash = {0};
    if (!evidence_gather(step, &crash, error))
        return false;
    if (crash.known) {
        json_set_bool(outcome->facts, "settled", true);
        return publish_artifact(step, error) &&
               file(step, &(Finding){json_get_text(crash.known, "id"), &crash, VERDICT_BUG, ""},
                    outcome, error);
    }
    Evidence evidence = evidence_of(&crash);
    g_auto(Verdict) verdict = judge(&evidence);
    bool was_tried = json_get(step->input, "cured") != NULL;
    bool is_misuse = g_str_equal(verdict.name, VERDICT_HARNESS);
    json_set_bool(outcome->facts, "settled", !verdict.is_of_calls && !(was_tried && is_misuse));

    if (verdict_is_reported(verdict.name) && !lines_recover(step, &crash, error))
        return false;
    g_autofree char *id = identity_finding(crash.report);
    g_autofree char *judged = reason_for(&verdict, crash.listed);
    g_autofree char *helper =
        verdict_is_reported(verdict.name) ? identity_helper(crash.report) : NULL;
    g_autofree char *circumstance =
        detect_circumstance(crash.report, variant_of(crash.fuzzer->name));
    g_autofree char *reason = circumstance ? g_strjoin(" ", circumstance, judged, helper, NULL)
                                           : g_strjoin(" ", judged, helper, NULL);
    Finding finding = {
        .id = id,
        .crash = &crash,
        .verdict = verdict.name,
        .reason = reason,
        .assumption = verdict.assumption,
        .repaired = was_tried && is_misuse,
        .by_recording = verdict.needs_recording,
    };
    g_autofree char *suppression = suppression_of(step, &finding);
    if (suppression)
        finding = (Finding){id, &crash, VERDICT_SUPPRESSED, suppression};
    return (finding.repaired || publish_artifact(step, error)) &&
           file(step, &finding, outcome, error);
}
