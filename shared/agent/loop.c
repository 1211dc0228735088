#include "agent/loop.h"

#include "agent/context.h"
#include "agent/memory.h"
#include "agent/turn.h"
#include "base/clock.h"
#include "base/text.h"
#include "llm/prompts.h"
#include "llm/redact.h"

#include <math.h>
#include <string.h>

#define MAX_UNUSABLE_REPLIES 3
#define MAX_REFUSAL_CHARACTERS 400
#define MAX_MEMORY_BYTES 3000

Json *loop_new(const LoopHost *host, const char *task, const Json *memory, const char *topic)
{
    g_autofree char *recalled = memory_recall(memory, topic);
    g_autofree char *notes = context_data(recalled, host->key, MAX_MEMORY_BYTES);
    g_autofree char *clean = redact(task, -1, host->key, G_MAXSIZE);
    g_autofree char *opening =
        g_strconcat(clean, *recalled ? "\n\nFrom earlier runs:\n" : NULL, notes, NULL);
    Json *state = json_object();
    json_set_text(state, "task", opening);
    json_set_text(state, "topic", topic);
    return state;
}

LoopPhase loop_phase(const Json *state)
{
    if (json_get(state, "status"))
        return LOOP_OVER;
    if (loop_awaited_approval(state))
        return LOOP_AWAITS_APPROVAL;
    return json_get(state, "pending") ? LOOP_AWAITS_CHECK : LOOP_READY;
}

void loop_end(Json *state, const char *status, const char *reason)
{
    json_remove(state, "pending");
    json_set_text(state, "status", status);
    json_set_text(state, "reason", reason);
}

bool loop_succeeded(const Json *state)
{
    return g_str_equal(json_get_text(state, "status"), "SUCCESS");
}

Desk loop_desk(const LoopHost *host, const Json *state)
{
    Desk desk = host->desk;
    desk.edits = json_get(state, "edits");
    return desk;
}

const Json *loop_notes(const Json *state)
{
    return json_get(state, "notes");
}

static void reject_reply(const LoopHost *host, Json *state, const char *reply, const char *why)
{
    Turn turn = turn_begin(host, state, NULL);
    turn.said = reply;
    turn_answer(&turn, "INVALID_ACTION", NULL, "%s. Answer with JSON objects, as in the examples.",
                why);
    json_add_number(state, "unusable", 1);
    if (json_get_int(state, "unusable") < MAX_UNUSABLE_REPLIES)
        return;
    g_autofree char *quoted = redact(why, -1, host->key, 200);
    g_autofree char *reason =
        g_strdup_printf("%d replies in a row were no action: %s", MAX_UNUSABLE_REPLIES, quoted);
    loop_end(state, "MODEL_ERROR", reason);
}

static bool holds_key(const Json *action, const char *key)
{
    json_each (member, action) {
        if (redact_finds_key(json_text(member), strlen(json_text(member)), key))
            return true;
    }
    return false;
}

/* Tidies the action's path unless it is denied. */
static Ruling judge(const Turn *turn, Json *action)
{
    const char *path = json_get_text(action, "path");
    if (holds_key(action, turn->host->key))
        return (Ruling){VERDICT_DENY, "the action holds a secret"};
    Ruling ruling = guard_judge(turn->host->guard, path, action_writes(action));
    if (ruling.verdict == VERDICT_DENY || !*path)
        return ruling;
    g_autofree char *tidy = guard_tidy(path);
    if (desk_meets_link(&turn->desk, tidy))
        return (Ruling){VERDICT_DENY, "the path leads through a symbolic link"};
    json_set_text(action, "path", tidy);
    return ruling;
}

static void dispatch(const Turn *turn, Ruling ruling)
{
    if (ruling.verdict == VERDICT_DENY)
        turn_answer(turn, "DENIED", NULL, "%s.", ruling.reason);
    else if (action_writes(turn->action))
        turn_edit(turn, ruling);
    else if (action_kind(turn->action) == ACTION_RUN_CHECK)
        turn_run_check(turn);
    else if (action_kind(turn->action) == ACTION_FINISH)
        turn_finish(turn);
    else
        turn_look(turn);
}

static void perform_next(const LoopHost *host, Json *state)
{
    Json *queue = json_get(state, "queue");
    g_autoptr(Json) read = json_detach(queue, json_first(queue));
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) action = action_check(read, &error);
    json_add_number(state, "steps", 1);
    Turn turn = turn_begin(host, state, action ? action : read);
    if (action)
        dispatch(&turn, judge(&turn, action));
    else
        turn_refuse(&turn, error);
}

void loop_perform(const LoopHost *host, Json *state, const char *reply)
{
    g_assert(loop_phase(state) == LOOP_READY);
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) actions = action_read(reply, host->actions, &error);
    if (!actions) {
        json_add_number(state, "steps", 1);
        reject_reply(host, state, reply, error->message);
        return;
    }
    json_remove(state, "unusable");
    /* The queue is saved, so it ends before an action that holds the key. */
    Json *queue = json_set(state, "queue", json_array());
    json_each (action, actions) {
        g_autofree char *text = json_print(action);
        if (json_first(queue) && redact_finds_key(text, strlen(text), host->key))
            break;
        json_append(queue, json_copy(action));
    }
    perform_next(host, state);
}

static const char *spent_budget(const LoopBudget *budget, const Json *state)
{
    const Json *usage = json_get(state, "usage");
    if (json_get_int(state, "steps") >= budget->steps)
        return "the budget of steps is spent";
    if (json_get_number(usage, "input_tokens") + json_get_number(usage, "output_tokens") >=
        budget->tokens)
        return "the budget of tokens is spent";
    return json_get_number(state, "seconds") >= budget->seconds ? "the budget of time is spent"
                                                                : NULL;
}

static char *system_prompt(const LoopHost *host, const Json *prompts)
{
    g_autoptr(GString) checks = g_string_new(json_first(host->checks) ? "" : "There are none.");
    json_each (check, host->checks)
        g_string_append_printf(checks, "- %s%s: %s\n", json_get_text(check, "name"),
                               json_get_bool(check, "required") ? " (required)" : "",
                               json_get_text(check, "about"));
    g_autofree char *listed = g_strchomp(redact(checks->str, -1, host->key, G_MAXSIZE));
    g_autofree char *actions = action_manual(host->actions);
    return prompts_fill(prompts, "agent_system", STRINGS("actions", actions, "checks", listed));
}

/* A model that calls tools may describe the calls as well. */
static char *actions_in(const Reply *reply)
{
    GString *text = g_string_new(json_first(reply->calls) ? "" : reply->text);
    json_each (call, reply->calls) {
        g_autofree char *action =
            action_of_call(json_get_text(call, "name"), json_get_text(call, "arguments"));
        g_string_append_printf(text, "%s\n", action);
    }
    return g_string_free(text, false);
}

static void take_reply(const LoopHost *host, Json *state, const Reply *reply)
{
    Json *usage = json_ensure_object(state, "usage");
    json_add_number(usage, "calls", 1);
    json_add_number(usage, "input_tokens", reply->input_tokens);
    json_add_number(usage, "output_tokens", reply->output_tokens);
    if (reply->end == REPLY_COMPLETE) {
        g_autofree char *actions = actions_in(reply);
        loop_perform(host, state, actions);
    } else if (reply->end == REPLY_CUT_OFF) {
        json_add_number(state, "steps", 1);
        reject_reply(host, state, reply->text, "the reply was cut off at the limit of its length");
    } else {
        g_autofree char *why = redact(reply->text, -1, host->key, MAX_REFUSAL_CHARACTERS);
        g_autofree char *reason =
            g_strconcat("the model refused to answer", *why ? ": " : "", why, NULL);
        loop_end(state, "MODEL_ERROR", reason);
    }
}

bool loop_ask(const LoopHost *host, Json *state, Model *model, const Json *prompts, GError **error)
{
    const LoopBudget *budget = &host->budget;
    if (json_first(json_get(state, "queue")) && json_get_int(state, "steps") < budget->steps) {
        perform_next(host, state);
        return true;
    }
    const char *spent = spent_budget(budget, state);
    g_autofree char *system = system_prompt(host, prompts);
    if (!spent && strlen(system) > budget->context_bytes / 2)
        spent = "the system prompt takes more than half of the context";
    if (spent) {
        loop_end(state, "BUDGET_EXHAUSTED", spent);
        return true;
    }

    g_autoptr(Json) messages =
        context_messages(json_get_text(state, "task"), json_get(state, "history"),
                         budget->context_bytes - strlen(system));
    g_autoptr(Json) tools = action_tools(host->actions);
    Question question = {system, messages, host->stop,
                         budget->seconds - json_get_number(state, "seconds"), tools};
    g_auto(Reply) reply = {0};
    g_autoptr(GError) cause = NULL;
    double began = clock_monotonic();
    bool answered = model_ask(model, &question, &reply, &cause);
    json_add_number(state, "seconds", clock_monotonic() - began);
    /* A model that has answered before the time ran out is slow, not away. */
    bool is_slow = fault_is(cause, FAULT_OUT_OF_TIME) && json_get(state, "usage");
    json_set_bool(state, "unanswered", !answered && !is_slow);
    if (answered)
        take_reply(host, state, &reply);
    else if (fault_is(cause, FAULT_CANCELLED))
        return fail_with(error, &cause);
    else
        loop_end(state, fault_is(cause, FAULT_OUT_OF_TIME) ? "BUDGET_EXHAUSTED" : "MODEL_ERROR",
                 cause->message);
    return true;
}

Json *loop_result(const LoopHost *host, const Json *state)
{
    Json *result = json_object();
    for (const char *const *key = STRINGS("status", "reason", "summary"); *key; key++)
        json_set_text(result, *key, json_get_text(state, *key));
    json_set_number(result, "steps", json_get_int(state, "steps"));
    json_set_number(result, "edits", json_length(json_get(state, "edits")));
    json_set(result, "changed_files", desk_touched(json_get(state, "edits")));

    Json *checks = json_ensure_object(result, "checks");
    json_each (check, host->checks) {
        const char *name = json_get_text(check, "name");
        const Json *ran = json_get(state, "checks");
        json_set_text(checks, name,
                      !json_get(ran, name)       ? "not_run"
                      : json_get_bool(ran, name) ? "passed"
                                                 : "failed");
    }
    Json *usage = json_ensure_object(result, "usage");
    for (const char *const *key = STRINGS("calls", "input_tokens", "output_tokens"); *key; key++)
        json_set_number(usage, *key, json_get_number(json_get(state, "usage"), *key));
    json_set_number(result, "duration_sec", round(json_get_number(state, "seconds") * 1000) / 1000);
    return result;
}
