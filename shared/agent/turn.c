#include "agent/turn.h"

#include "agent/context.h"
#include "base/clock.h"
#include "llm/redact.h"

#include <math.h>

#define MAX_SUMMARY_CHARACTERS 120
#define MAX_WORDS_CHARACTERS 600
#define MAX_RESULT_BYTES (16 << 10)
/* A result and a reply each get this share of the context, so that the latest turn always fits. */
#define CONTEXT_SHARE 8

Turn turn_begin(const LoopHost *host, Json *state, const Json *action)
{
    return (Turn){host, state, loop_desk(host, state), action, "", clock_monotonic(), "none"};
}

Browser turn_browser(const Turn *turn)
{
    const LoopHost *host = turn->host;
    return (Browser){&turn->desk, host->guard, host->key,
                     MIN(host->budget.context_bytes / CONTEXT_SHARE, MAX_RESULT_BYTES), host->stop};
}

static Json *audit_entry(const Turn *turn, const char *code)
{
    double seconds = clock_monotonic() - turn->began;
    g_autofree char *raw = turn->action ? action_summary(turn->action) : g_strdup("");
    g_autofree char *summary = redact(raw, -1, turn->host->key, MAX_SUMMARY_CHARACTERS);
    json_add_number(turn->state, "seconds", seconds);

    Json *entry = json_object();
    json_set_number(entry, "step", json_get_int(turn->state, "steps"));
    json_set_text(entry, "action", turn->action ? json_get_text(turn->action, "action") : "none");
    json_set_text(entry, "summary", g_strdelimit(summary, "\n", ' '));
    json_set_text(entry, "code", code);
    json_set_number(entry, "duration_ms", round(seconds * 1000));
    json_set_text(entry, "approval", turn->approval);
    if (turn->feedback)
        json_set_text(entry, "feedback", turn->feedback);
    return entry;
}

void turn_answer(const Turn *turn, const char *code, const char *data, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    const LoopHost *host = turn->host;
    size_t max_bytes = turn_browser(turn).max_bytes;
    Json *entry = audit_entry(turn, code);
    /* The rest of a reply has counted on this action. */
    if (!g_str_equal(code, "OK"))
        json_remove(turn->state, "queue");
    if (host->audit)
        host->audit(entry, host->context);

    g_autofree char *words = redact(raw, -1, host->key, MAX_WORDS_CHARACTERS);
    g_autofree char *wrapped = data ? context_data(data, host->key, max_bytes) : NULL;
    g_autofree char *heard = g_strconcat(code, ": ", words, data ? "\n" : "", wrapped, NULL);
    g_autofree char *printed = turn->action ? json_print(turn->action) : g_strdup(turn->said);
    g_autofree char *said = redact(printed, -1, host->key, max_bytes);
    /* An API refuses a message that is empty. */
    json_set_text(entry, "said", *g_strstrip(said) ? said : "(nothing)");
    json_set_text(entry, "heard", heard);
    context_add_turn(json_ensure_array(turn->state, "history"), entry);
}

void turn_refuse(const Turn *turn, const GError *error)
{
    static const char *const codes[FAULT_COUNT] = {
        [FAULT_INVALID] = "INVALID_ARGUMENTS",
        [FAULT_NOT_FOUND] = "NOT_FOUND",
        [FAULT_CONFLICT] = "PATCH_CONFLICT",
    };
    const char *code = codes[fault_of(error)];
    turn_answer(turn, code ? code : "IO_ERROR", NULL, "%s.", error->message);
}

Json *turn_suspend(const Turn *turn, const char *awaited)
{
    Json *pending = json_set(turn->state, "pending", json_object());
    json_set(pending, "action", json_copy(turn->action));
    return json_ensure_object(pending, awaited);
}
