/* The loop's edits, and their approval. Nobody is asked about an edit that would fail anyway. */
#include "agent/turn.h"

#include "agent/diff.h"
#include "base/text.h"
#include "llm/redact.h"

#include <string.h>

#define MAX_REASON_CHARACTERS 500

static char *objection_to(const Turn *turn, const GString *before, const GString *after)
{
    const LoopHost *host = turn->host;
    if (memchr(before->str, '\0', before->len))
        return g_strdup("it is not a text file");
    if (redact_finds_key(after->str, after->len, host->key) &&
        !redact_finds_key(before->str, before->len, host->key))
        return g_strdup("the file would hold a secret");
    if (!host->vet)
        return NULL;
    return host->vet(json_get_text(turn->action, "path"), before, after, host->context);
}

static void ask_for_approval(const Turn *turn, Ruling ruling, const GString *before,
                             const GString *after)
{
    const char *path = json_get_text(turn->action, "path");
    const char *given = json_get_text(turn->action, "reason");
    g_autoptr(GString) diff = g_string_new(NULL);
    diff_append(diff, path, before, after);
    g_autofree char *digest = action_digest(turn->action);
    g_autofree char *decoded = text_decode(diff->str);
    g_autofree char *shown = redact(decoded, -1, turn->host->key, G_MAXSIZE);
    g_autofree char *reason =
        redact(*given ? given : ruling.reason, -1, turn->host->key, MAX_REASON_CHARACTERS);

    Json *request = turn_suspend(turn, "approval");
    json_set_text(request, "digest", digest);
    json_set_text(request, "path", path);
    json_set_text(request, "diff", shown);
    json_set_text(request, "reason", reason);
}

static void commit(const Turn *turn, const GString *after)
{
    g_autoptr(GError) error = NULL;
    if (!desk_commit(&turn->desk, json_get_text(turn->action, "path"), after, &error)) {
        turn_refuse(turn, error);
        return;
    }
    json_append(json_ensure_array(turn->state, "edits"), json_copy(turn->action));
    json_remove(turn->state, "checks");
    json_remove(turn->state, "empty_searches");
    turn_answer(turn, "OK", NULL, "The file is changed.");
}

void turn_edit(const Turn *turn, Ruling ruling)
{
    if (json_length(turn->desk.edits) >= turn->host->budget.edits) {
        turn_answer(turn, "BUDGET_EXHAUSTED", NULL, "No edit is left.");
        loop_end(turn->state, "BUDGET_EXHAUSTED", "the budget of edits is spent");
        return;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) after = desk_preview(&turn->desk, turn->action, &error);
    if (!after) {
        turn_refuse(turn, error);
        return;
    }
    g_autoptr(GString) before = desk_read(&turn->desk, json_get_text(turn->action, "path"), NULL);
    before = before ? before : g_string_new(NULL);
    g_autofree char *objection = objection_to(turn, before, after);
    if (objection)
        turn_answer(turn, "DENIED", NULL, "%s", objection);
    else if (ruling.verdict == VERDICT_REQUIRE_APPROVAL)
        ask_for_approval(turn, ruling, before, after);
    else
        commit(turn, after);
}

const Json *loop_awaited_approval(const Json *state)
{
    return json_get(json_get(state, "pending"), "approval");
}

void loop_take_decision(const LoopHost *host, Json *state, const char *digest, bool approved)
{
    if (loop_phase(state) != LOOP_AWAITS_APPROVAL)
        return;
    /* With the request gone from the state, the same action would have to be approved again. */
    g_autoptr(Json) pending = json_detach(state, json_get(state, "pending"));
    Turn turn = turn_begin(host, state, json_get(pending, "action"));
    g_autofree char *awaited = action_digest(turn.action);
    approved = approved && g_str_equal(digest, awaited);
    turn.approval = approved ? "approved" : "denied";

    Ruling ruling = guard_judge(host->guard, json_get_text(turn.action, "path"), true);
    if (approved && ruling.verdict != VERDICT_DENY)
        turn_edit(&turn, (Ruling){VERDICT_ALLOW});
    else
        turn_answer(&turn, "APPROVAL_DENIED", NULL, "The change was not approved, and not made.");
}
