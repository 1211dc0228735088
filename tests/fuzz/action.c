/* What a model says: as the text of an action, and as each API's answer around that text. */
#include "support/fuzz.h"

#include "agent/action.h"
#include "base/text.h"
#include "llm/protocol.h"

#define ALL_ACTIONS (ACTION_BIT(ACTION_COUNT) - 1)

/* NULL if the reply is refused. */
static Json *action_of(const char *reply, unsigned offered)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) all = action_read(reply, offered, &error);
    if (!fuzz_accepted(all, &error))
        return NULL;
    const Json *read = json_first(all);
    g_assert_true(offered & ACTION_BIT(action_kind(read)));
    g_autofree char *summary = action_summary(read);
    g_assert_cmpstr(summary, !=, "");
    Json *action = action_check(read, &error);
    return fuzz_accepted(action, &error) ? action : NULL;
}

/* The canonical form is its own canonical form, in a fence too, and only if its kind is offered. */
static void check_reply(const char *reply)
{
    g_autoptr(Json) action = action_of(reply, ALL_ACTIONS);
    if (!action)
        return;
    g_autofree char *text = json_print_pretty(action);
    g_autofree char *fenced = g_strconcat("```json\r\n", text, "```\n", NULL);
    g_autoptr(Json) again = action_of(fenced, ALL_ACTIONS);
    if (strlen(fenced) <= ACTION_MAX_BYTES)
        fuzz_assert_same(action, again);
    g_assert_null(action_of(reply, ALL_ACTIONS & ~ACTION_BIT(action_kind(action))));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    check_reply(text);
    g_assert_false(protocol_should_retry(400, NULL, text));

    for (const char *const *api = STRINGS("openai", "responses", "anthropic"); *api; api++) {
        g_auto(Answer) answer = answer_read(text, protocol_for(*api, "")->read);
        g_auto(Reply) reply = answer_reply(&answer);
        g_assert_true(g_utf8_validate(answer_complaint(&answer), -1, NULL));
        g_assert_true(g_utf8_validate(reply.text, -1, NULL));
        check_reply(reply.text);
    }
    return 0;
}
