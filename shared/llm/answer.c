#include "llm/answer.h"

#include <string.h>

#define THOUGHT_END "</think>"

void answer_clear(Answer *answer)
{
    g_string_free(answer->text, true);
    g_string_free(answer->refusal, true);
    json_free(answer->calls);
    json_free(answer->failure);
}

static void take(Answer *answer, const char *text, AnswerReader *read)
{
    g_autoptr(Json) part = json_parse(text, -1, NULL);
    if (json_is_object(part))
        read(answer, part);
    bool tells_of_failure = json_get(part, "error") ||
                            (part && !answer->is_stream && !answer->is_whole) ||
                            g_str_equal(json_get_text(part, "type"), "error");
    if (tells_of_failure && !answer->failure)
        answer->failure = g_steal_pointer(&part);
}

Answer answer_read(const char *body, AnswerReader *read)
{
    Answer answer = {g_string_new(NULL), g_string_new(NULL), json_object()};
    answer.is_stream =
        g_regex_match_simple("\\A\\s*(data:|event:|id:|retry:|:)", body, G_REGEX_RAW, 0);
    if (!answer.is_stream) {
        take(&answer, body, read);
        return answer;
    }
    /* These APIs put an event's data on one line. */
    g_auto(GStrv) lines = g_strsplit(body, "\n", 0);
    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, "data:"))
            take(&answer, *line + strlen("data:"), read);
    }
    return answer;
}

void answer_add_call(Answer *answer, const char *key, const char *name, const char *arguments)
{
    Json *call = json_ensure_object(answer->calls, key);
    g_autofree char *longer = g_strconcat(json_get_text(call, "arguments"), arguments, NULL);
    json_set_text(call, "arguments", longer);
    if (*name)
        json_set_text(call, "name", name);
}

void answer_count(Answer *answer, const Json *usage, const char *input, const char *output)
{
    answer->input_tokens = MAX(answer->input_tokens, json_get_int(usage, input));
    answer->output_tokens = MAX(answer->output_tokens, json_get_int(usage, output));
}

const char *answer_complaint(const Answer *answer)
{
    const Json *body = answer->failure;
    const char *const places[] = {
        json_get_text(json_get(body, "error"), "message"),
        json_get_text(body, "error"),
        json_get_text(json_get(body, "base_resp"), "status_msg"),
        json_get_text(body, "message"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        if (*places[i])
            return places[i];
    }
    return "";
}

long answer_failure_status(const Answer *answer)
{
    const Json *cause = json_get(answer->failure, "error");
    int code = json_get_int(cause, "code");
    if (code >= 400 && code < 600)
        return code;
    g_autofree char *told = answer->failure ? json_print(answer->failure) : g_strdup("");
    bool may_pass = g_regex_match_simple("overloaded|rate_limit|(api|server|timeout)_error", told,
                                         G_REGEX_RAW, 0);
    return may_pass ? 503 : 200;
}

/*
 * Some servers put the reasoning into the text, and some templates open it in the prompt. One that
 * was cut off never closes it.
 */
static char *without_reasoning(const char *text)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    const char *end = strstr(trimmed, THOUGHT_END);
    if (end && !strchr("{`", *trimmed))
        return g_strstrip(g_strdup(end + strlen(THOUGHT_END)));
    return g_str_has_prefix(trimmed, "<think>") ? g_strdup("") : g_steal_pointer(&trimmed);
}

Reply answer_reply(const Answer *answer)
{
    bool is_refused = answer->end == REPLY_REFUSED || answer->refusal->len;
    return (Reply){
        .end = is_refused ? REPLY_REFUSED : answer->end,
        .text = without_reasoning((is_refused ? answer->refusal : answer->text)->str),
        .calls = json_copy(answer->calls),
        .input_tokens = answer->input_tokens,
        .output_tokens = answer->output_tokens,
    };
}
