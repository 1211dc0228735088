#include "runner/triage/ruling.h"

#include "runner/triage/options.h"
#include "workflow/crashes.h"

#define NO_CONTRACT " A rule for the harness avoids the crash, but the library asks for none."
#define UNCONFIRMED \
    "The job's time ran out before a replay could confirm what the fuzzer had reported."
#define UNTRIED                                                                                 \
    "It takes calls on several objects or in a certain order, and no trial could test whether " \
    "the harness makes them as the library requires."

void ruling_clear(Ruling *ruling)
{
    g_clear_pointer(&ruling->reason, g_free);
}

/* The candidate calls an input a hang after a second, and keeps state that a trial would shed. */
static bool is_unconfirmed(const Evidence *evidence)
{
    return evidence->is_candidate && evidence->replay != REPLAY_CRASHED &&
           (evidence->report->info->family == FAMILY_HANG || !evidence->is_traced);
}

/* No order of plain calls excuses going past a buffer's end, or undefined arithmetic. */
static bool needs_trial(const Evidence *evidence)
{
    const Report *report = evidence->report;
    bool is_of_values = report->info->family == FAMILY_OPERATION ||
                        g_str_has_suffix(report->kind, "buffer-overflow");
    return evidence->is_candidate && !*evidence->blame &&
           !(usage_is_plain(evidence->calls) && (is_of_values || evidence->calls->len == 1));
}

Ruling ruling_on(const Evidence *evidence)
{
    const char *conviction = evidence->is_candidate && evidence->replay == REPLAY_CRASHED
                                 ? usage_conviction(evidence->report, evidence->calls)
                                 : NULL;
    bool is_blamed = g_str_equal(evidence->blame, BLAME_HARNESS);
    if (is_blamed && !conviction)
        return (Ruling){VERDICT_HARNESS, g_strdup(evidence->reason), true};

    Verdict verdict = verdict_of(evidence->report, evidence->replay);
    if (!g_str_equal(verdict.name, VERDICT_BUG))
        return (Ruling){verdict.name, g_strdup(verdict.reason)};
    if (is_unconfirmed(evidence))
        return (Ruling){VERDICT_UNREPRODUCIBLE, g_strdup(UNCONFIRMED)};
    char *objection = evidence->usage ? usage_objection(evidence->usage, evidence->calls) : NULL;
    if (!objection && evidence->usage)
        objection = usage_room_objection(evidence->report, evidence->calls);
    if (!objection && evidence->usage && evidence->option)
        objection = options_objection(evidence->report, evidence->calls, evidence->option);
    if (objection)
        return (Ruling){VERDICT_HARNESS, objection, true};
    if (!conviction && needs_trial(evidence))
        return (Ruling){VERDICT_HARNESS, g_strdup(UNTRIED), true};
    if (is_blamed)
        return (Ruling){VERDICT_BUG, g_strconcat(conviction, NO_CONTRACT, NULL)};
    return (Ruling){VERDICT_BUG, g_strjoin(" ", verdict.reason,
                                           *evidence->blame ? evidence->reason : NULL, NULL)};
}
