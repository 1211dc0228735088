/*
 * Crashes that a fuzzer reports and survives, under its runtime's `keep_going`.
 *
 * Each report ends with libFuzzer's line about the saved input, so both can be taken while the
 * fuzzer runs.
 */
#include "runner/run/turn.h"

#include "crash/identity.h"
#include "runner/language.h"

#include <string.h>

#define SAVED "; Test unit written to " SCRATCH_ARTIFACTS_MOUNT "/"
#define MAX_REPORT_BYTES (256 << 10)
/* Triage should start soon, but a launch is dear, and one crash seldom comes alone. */
#define LINGER_SEC 30

static bool take(Turn *turn, const char *name, GError **error)
{
    const char *text = turn->open_report->str;
    g_autoptr(GString) input = scratch_take_named(turn->scratch, name);
    g_autoptr(Report) report =
        input ? turn->fuzzer->traits->parse(text, turn->fuzzer->harness) : NULL;
    if (!report)
        return true;
    g_autofree char *signature = identity_signature(report);
    if (!turn_is_new_crash(turn, signature)) {
        /* The input has joined the corpus, and is met again in every launch. */
        if (turn->launch.status.seeded)
            turn_count_hit(turn, signature);
        return true;
    }
    turn->evidence = "artifact";
    if (turn->ends_at == 0 && !turn->limits.runs)
        turn->ends_at = turn_now(turn) + LINGER_SEC;
    return turn_keep_crash(turn, signature, name, input, turn->open_report, error);
}

bool turn_follow_report(Turn *turn, const char *line, GError **error)
{
    const char *opening = turn->fuzzer->traits->report_opening;
    GString *report = turn->open_report;
    if (opening && g_str_has_prefix(line, opening))
        g_string_truncate(report, 0);
    else if (report->len == 0)
        return true;
    if (report->len < MAX_REPORT_BYTES)
        g_string_append_printf(report, "%s\n", line);

    const char *saved = strstr(line, SAVED);
    bool taken = !saved || take(turn, saved + strlen(SAVED), error);
    if (saved)
        g_string_truncate(report, 0);
    return taken;
}
