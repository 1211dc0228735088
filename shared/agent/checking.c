/* The loop's checks, and the claim of success that only they can back. */
#include "agent/turn.h"

#include "agent/feedback.h"
#include "agent/memory.h"
#include "agent/withhold.h"
#include "llm/redact.h"

#define MAX_SUMMARY_CHARACTERS 2000
#define TRIED_EDITS 6

static const char *const advice[] = {
    [FEEDBACK_BRIEF] = "",
    [FEEDBACK_DETAILED] = " It is the same failure as before, so here is more of it.",
    [FEEDBACK_REDIRECT] = " It is the same failure again: what you tried does not touch its cause. "
                          "Take another approach. One more edit with this result ends the work.",
    [FEEDBACK_STALLED] = "",
};

static bool is_check(const LoopHost *host, const char *name)
{
    json_each (check, host->checks) {
        if (g_str_equal(json_get_text(check, "name"), name))
            return true;
    }
    return false;
}

void turn_run_check(const Turn *turn)
{
    const char *name = json_get_text(turn->action, "name");
    if (is_check(turn->host, name))
        json_set_text(turn_suspend(turn, "check"), "name", name);
    else
        turn_answer(turn, "UNKNOWN_CHECK", NULL, "Only the listed checks can be run.");
}

const char *loop_awaited_check(const Json *state)
{
    return json_get_text(json_get(json_get(state, "pending"), "check"), "name");
}

/* The latest edits, a line each. */
static char *edits_tried(const Turn *turn)
{
    GString *text = g_string_new(NULL);
    int later = json_length(turn->desk.edits);
    json_each (edit, turn->desk.edits) {
        g_autofree char *line = feedback_describe_edit(edit, turn->host->key);
        if (later-- <= TRIED_EDITS)
            g_string_append_printf(text, "%s\n", line);
    }
    return g_string_free(text, false);
}

static void remember(const Turn *turn, bool worked, const char *result)
{
    const Json *latest = NULL;
    json_each (edit, turn->desk.edits)
        latest = edit;
    /* A note quotes the edit, and a later model reads it. */
    if (!latest || guard_judge(turn->host->guard, json_get_text(latest, "path"), false).verdict !=
                       VERDICT_ALLOW)
        return;
    g_autofree char *change = feedback_describe_edit(latest, turn->host->key);
    g_autofree char *text = g_strconcat(change, "; ", result, NULL);
    memory_note(json_ensure_array(turn->state, "notes"), json_get_text(turn->state, "topic"),
                worked, text);
}

static void report_failure(Turn *turn, const Json *result)
{
    const LoopHost *host = turn->host;
    const char *name = json_get_text(result, "name");
    const char *class = json_get(result, "class") ? json_get_text(result, "class") : NULL;
    g_autofree char *shared = withhold_quotes(
        guard_sharing(host->guard), host->desk.roots[0].folder, json_get_text(result, "output"));
    g_autofree char *output = redact(shared, -1, host->key, G_MAXSIZE);
    g_auto(Failure) failure = failure_read(name, output, class, host->failure_pattern);
    FeedbackLevel level = feedback_climb(json_ensure_object(turn->state, "failures"),
                                         failure.fingerprint, json_length(turn->desk.edits));

    Browser browser = turn_browser(turn);
    g_autofree char *evidence = feedback_evidence(&browser, level, &failure, output);
    g_autofree char *tried = level >= FEEDBACK_REDIRECT ? edits_tried(turn) : g_strdup("");
    g_autofree char *data = g_strconcat(*tried ? "What was tried:\n" : "", tried, evidence, NULL);
    turn->feedback = feedback_level_name(level);
    turn_answer(turn, "CHECK_FAILED", data, "[%s] %s failed (%s).%s", turn->feedback, name,
                failure.class, advice[level]);

    g_autofree char *headline =
        g_strdup_printf("%s failed: %s", name, *failure.lines ? *failure.lines : failure.class);
    json_set_text(turn->state, "last_failure", headline);
    remember(turn, false, headline);
    if (level == FEEDBACK_STALLED)
        loop_end(turn->state, "STALLED", "another approach led to the same failure");
}

void loop_take_checks(const LoopHost *host, Json *state, const Json *results)
{
    if (loop_phase(state) != LOOP_AWAITS_CHECK)
        return;
    g_autoptr(Json) pending = json_detach(state, json_get(state, "pending"));
    Turn turn = turn_begin(host, state, json_get(pending, "action"));
    g_autoptr(GString) passed = g_string_new(NULL);
    const Json *failed = NULL;
    json_each (result, results) {
        const char *name = json_get_text(result, "name");
        turn.began -= json_get_number(result, "seconds");
        json_set_bool(json_ensure_object(state, "checks"), name, json_get_bool(result, "passed"));
        if (json_get_bool(result, "passed"))
            g_string_append_printf(passed, " %s", name);
        else if (!failed)
            failed = result;
    }
    if (failed)
        report_failure(&turn, failed);
    else
        turn_answer(&turn, "OK", NULL, "Passed:%s", passed->str);
}

void turn_finish(const Turn *turn)
{
    const LoopHost *host = turn->host;
    bool success = json_get_bool(turn->action, "success");
    g_autoptr(GString) lacking = g_string_new(NULL);
    json_each (check, success ? host->checks : NULL) {
        const char *name = json_get_text(check, "name");
        if (json_get_bool(check, "required") &&
            !json_get_bool(json_get(turn->state, "checks"), name))
            g_string_append_printf(lacking, " %s", name);
    }
    if (lacking->len) {
        turn_answer(turn, "FINISH_REJECTED", NULL,
                    "These checks have not passed since the last edit:%s", lacking->str);
        return;
    }

    g_autofree char *summary =
        redact(json_get_text(turn->action, "summary"), -1, host->key, MAX_SUMMARY_CHARACTERS);
    json_set_text(turn->state, "summary", summary);
    turn_answer(turn, "OK", NULL, "The work is over.");
    if (success)
        remember(turn, true, "the checks passed");
    loop_end(turn->state, success ? "SUCCESS" : "GAVE_UP",
             success ? "every required check has passed" : "the model gave up");
}
