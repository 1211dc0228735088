/*
 * Crashes that a fuzzer reports and survives, which are taken while it runs.
 *
 * Jazzer prints a report of each, and ends it with libFuzzer's line about the saved input. A native
 * fuzzer prints one for each place, and then only counts; sherpa_build/runtime/survival.c has its
 * lines. The signatures of the places are kept, so that later launches need not report them again.
 */
#include "runner/run/turn.h"

#include "crash/history.h"
#include "runner/language.h"

#include <string.h>
#include <unistd.h>

#define SAVED "; Test unit written to " SCRATCH_ARTIFACTS_MOUNT "/"
#define REPORTED STATUS_MARK "reported "
#define JUMPED STATUS_MARK "jumped at "
#define MET STATUS_MARK "met "
#define RESTART STATUS_MARK "restart"
#define STOP_AT RESTART ", and stop at "
#define SURVIVES_VARIABLE "HARNESS_SURVIVES"
#define PLACES_VARIABLE "HARNESS_PLACES"
#define MAX_REPORT_BYTES (256 << 10)
/* Bounds the job's state. Places past this number are reported again in every turn. */
#define MAX_PLACES 500
/* In place of a signature. */
#define ENDS_PROCESS ""

GStrv turn_ask_to_survive(const Turn *turn, GStrv environment)
{
    if (turn->fuzzer->traits->keep_going)
        return environment;
    g_autoptr(GString) known = g_string_new(NULL);
    json_each (place, turn->places) {
        bool ends_process = g_str_equal(json_text(place), ENDS_PROCESS);
        if (ends_process || !turn_is_new_crash(turn, json_text(place)))
            g_string_append_printf(known, "%s%s,", ends_process ? "!" : "", json_key(place));
    }
    json_each (place, turn->suspects)
        g_string_append_printf(known, "!%s,", json_text(place));
    g_autofree char *source = g_build_filename(RECIPE_FUZZ_MOUNT, turn->fuzzer->harness, NULL);
    environment = g_environ_setenv(environment, SURVIVES_VARIABLE, source, true);
    return g_environ_setenv(environment, PLACES_VARIABLE, known->str, true);
}

const char *turn_last_output(const Turn *turn)
{
    const char *output = turn->result.output->str;
    const char *survived = g_strrstr(output, "\n" REPORTED);
    return survived ? survived + 1 + strcspn(survived + 1, "\n") : output;
}

static char *place_at(const char *text)
{
    return g_strndup(text, MIN(strspn(text, "0123456789abcdef"), PLACE_DIGITS));
}

static void note_place(Turn *turn, const char *place, const char *signature)
{
    if (*place && (json_length(turn->places) < MAX_PLACES || json_get(turn->places, place)))
        json_set_text(turn->places, place, signature);
    else if (g_str_equal(signature, ENDS_PROCESS))
        json_append(turn->suspects, json_string(place));
}

/* What a jump spoils shows soon, so the place that was the last to have its first is to blame. */
void turn_distrust_launch(Turn *turn)
{
    json_append(turn->suspects, json_string(turn->launch.latest_jump));
    turn->launch.restarts = true;
}

/* Takes the report that has just ended. `*signature` stays NULL if it comes to nothing. */
static bool take_report(Turn *turn, const char *history, char **signature, GError **error)
{
    const char *text = turn->recent->str;
    const char *saved = g_strrstr(text, SAVED);
    saved = saved ? saved + strlen(SAVED) : "";
    g_autofree char *name = g_strndup(saved, strcspn(saved, "\n"));
    g_autoptr(GString) input = scratch_take_named(turn->scratch, name);
    g_autoptr(Report) report =
        input ? turn->fuzzer->traits->parse(text, turn->fuzzer->harness) : NULL;
    bool taken = !report || turn_take_crash(turn, (Incident){report, text, input, name, history},
                                            signature, error);
    g_string_truncate(turn->recent, 0);
    return taken;
}

static bool take_place(Turn *turn, const char *text, GError **error)
{
    g_autofree char *place = place_at(text);
    g_autofree char *history = g_strconcat(HISTORY_FILE "-", place, NULL);
    g_autofree char *signature = NULL;
    if (!take_report(turn, history, &signature, error))
        return false;
    unlinkat(folder_fd(scratch_artifacts(turn->scratch)), history, 0);
    /* This process will pass over the place, although a real crash may yet come there. */
    if (signature)
        note_place(turn, place, signature);
    else
        json_append(turn->suspects, json_string(place));
    turn->launch.restarts |= !signature;
    return true;
}

static bool follow_runtime(Turn *turn, const char *line, GError **error)
{
    if (g_str_has_prefix(line, REPORTED))
        return take_place(turn, line + strlen(REPORTED), error);
    if (g_str_has_prefix(line, MET)) {
        g_autofree char *place = place_at(line + strlen(MET));
        const char *signature = json_get_text(turn->places, place);
        guint64 hits = g_ascii_strtoull(line + strlen(MET) + strlen(place), NULL, 10);
        if (*signature && hits > 0 && !turn_is_new_crash(turn, signature))
            turn_count_hits(turn, signature, (double)MIN(hits, G_MAXUINT32));
    }
    if (g_str_has_prefix(line, STOP_AT)) {
        g_autofree char *place = place_at(line + strlen(STOP_AT));
        note_place(turn, place, ENDS_PROCESS);
    }
    if (g_str_has_prefix(line, JUMPED)) {
        g_autofree char *place = place_at(line + strlen(JUMPED));
        g_strlcpy(turn->launch.latest_jump, place, sizeof turn->launch.latest_jump);
    }
    turn->launch.restarts |= g_str_has_prefix(line, RESTART);
    return true;
}

bool turn_follow_report(Turn *turn, const char *line, GError **error)
{
    const char *opening = turn->fuzzer->traits->report_opening;
    GString *recent = turn->recent;
    if (!opening && g_str_has_prefix(line, STATUS_MARK))
        return follow_runtime(turn, line, error);
    if (opening && g_str_has_prefix(line, opening))
        g_string_truncate(recent, 0);
    else if (opening && recent->len == 0)
        return true;

    if (!opening && recent->len >= 2 * MAX_REPORT_BYTES)
        g_string_erase(recent, 0, MAX_REPORT_BYTES);
    bool ends = opening && strstr(line, SAVED);
    if (!opening || ends || recent->len < MAX_REPORT_BYTES)
        g_string_append_c(g_string_append(recent, line), '\n');
    g_autofree char *signature = NULL;
    return !ends || take_report(turn, NULL, &signature, error);
}
