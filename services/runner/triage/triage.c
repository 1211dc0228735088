/* The triage node: looks into one crash, judges it, and files it as a finding or under one. */
#include "runner/nodes.h"

#include "runner/crash/identity.h"
#include "runner/language.h"
#include "runner/triage/hearing.h"
#include "runner/triage/manual.h"
#include "suppression/suppression.h"
#include "workflow/crashes.h"
#include "workspace/tree.h"

#include <string.h>

#define LATE                                                                                       \
    "It comes after the call has returned, so its input is a list of one, after which the fuzzer " \
    "waits for threads and children."

/* A harness that the repository has, or that the user has edited, is a person's. */
static bool is_generated(const Step *step, const Fuzzer *fuzzer)
{
    return !strchr(fuzzer->harness, '/') &&
           !json_get(json_get(step->state, "edited"), fuzzer->harness);
}

static Ruling judge(const Step *step, const Hearing *hearing)
{
    Usage usage = {hearing->api, manual_mentions, manual_text_from, step};
    /* A trial runs each input alone, so it has no word on a crash that takes a list. */
    const Json *trial = hearing->listed ? NULL : step->input;
    return hearing->fuzzer->runtime->rule(&(Evidence){
        .report = hearing->report,
        .replay = hearing->replay,
        .calls = hearing->calls,
        .api = hearing->api,
        .usage = hearing->api && is_generated(step, hearing->fuzzer) ? &usage : NULL,
        .is_candidate = hearing->fuzzer->rules != NULL,
        .is_traced = hearing->is_traced,
        .blame = json_get_text(trial, "blame"),
        .reason = json_get_text(trial, "reason"),
        .option = json_get_text(trial, "option"),
    });
}

static char *reason_for(const Ruling *ruling, guint64 listed)
{
    if (listed <= 1)
        return g_strjoin(" ", ruling->reason, listed ? LATE : NULL, NULL);
    return g_strdup_printf("%s It takes %" G_GUINT64_FORMAT " inputs in one process, so its input "
                           "is a list of them.",
                           ruling->reason, listed);
}

/* The reason for which a bug is suppressed, or NULL. */
static char *suppression_of(const Step *step, const Finding *finding)
{
    if (!g_str_equal(finding->verdict.name, VERDICT_BUG))
        return NULL;
    g_autoptr(Json) row = finding_row(finding);
    g_autoptr(Folder) checkout = step_recorded(step, NODE_INIT, "public/src", NULL);
    g_autoptr(Json) own = checkout ? suppressions_of_repository(checkout, NULL) : NULL;
    const char *line = suppressions_match(step->spec.suppressions, row);
    line = line ? line : suppressions_match(own, row);
    return line ? g_strdup_printf("It is a bug that this suppression accepts: %s", line) : NULL;
}

static bool file(const Step *step, const Fuzzer *fuzzer, Finding *finding, Outcome *outcome,
                 GError **error)
{
    g_autoptr(Json) own_row = finding_row(finding);
    const Json *earlier = crashes_find_same(step->state, own_row);
    bool stands = earlier && !crashes_outranks(own_row, earlier);
    finding->id = earlier ? json_get_text(earlier, "id") : finding->id;
    Json *row =
        json_set(outcome->facts, "finding", stands ? json_copy(earlier) : finding_row(finding));
    crashes_add_fingerprints(row, stands ? own_row : earlier);
    json_set_bool(row, "known", crashes_share_fingerprint(row, step->spec.baseline));
    if (stands)
        return outcome_set(outcome, OUTCOME_OK, "another way to reach %s", finding->id);

    const Frame *frame = finding_frame(finding);
    return finding_publish(finding, step, fuzzer, error) &&
           outcome_set(outcome, OUTCOME_OK, "%s%s: %s%s%s, see findings/%s",
                       json_get_bool(row, "known") ? "known " : "",
                       finding->repaired ? "repaired in the harness" : finding->verdict.name,
                       finding->report->kind, frame ? " in " : "", frame ? frame->function : "",
                       finding->id);
}

/* A turn cannot know whose fault the candidate's crashes are, so it leaves them unpublished. */
static bool publish_artifact(const Step *step, GError **error)
{
    const char *artifact = json_get_text(step->input, "artifact");
    g_autofree char *name = g_path_get_basename(artifact);
    g_autofree char *path = g_build_filename(FUZZER_ARTIFACTS, name, NULL);
    return tree_copy(step->job, artifact, step->public, path, error);
}

bool triage_node(const Step *step, Outcome *outcome, GError **error)
{
    g_auto(Hearing) hearing = {0};
    if (!hearing_hold(step, &hearing, error))
        return false;
    g_auto(Ruling) ruling = judge(step, &hearing);
    json_set_text(outcome->facts, "blame", ruling.blames_calls ? BLAME_HARNESS : BLAME_LIBRARY);

    g_autofree char *id = identity_finding(hearing.report);
    g_autofree char *reason = reason_for(&ruling, hearing.listed);
    Finding finding = {
        .id = id,
        .fuzzer = hearing.fuzzer->name,
        .input = hearing.input,
        .report = hearing.report,
        .replay = hearing.replay,
        .verdict = {ruling.verdict, reason},
        .calls = hearing.calls,
        .found_size = hearing.found_size,
        .repaired =
            ruling.blames_calls && g_str_equal(json_get_text(step->input, "blame"), BLAME_HARNESS),
        .rules = hearing.fuzzer->rules,
    };
    g_autofree char *suppression = suppression_of(step, &finding);
    if (suppression)
        finding.verdict = (Verdict){VERDICT_SUPPRESSED, suppression};
    return (finding.repaired || publish_artifact(step, error)) &&
           file(step, hearing.fuzzer, &finding, outcome, error);
}
