/* Anthropic's Messages API. */
#include "base/text.h"
#include "llm/protocol.h"

static GStrv headers(const ModelSettings *settings)
{
    /* MiniMax, and gateways like it, serve this API under /anthropic and take a bearer token. */
    bool is_gateway = g_regex_match_simple("^[^/]*//[^/]*/(.*/)?anthropic\\b", settings->url, 0, 0);
    return protocol_headers(is_gateway ? "Authorization: Bearer " : "x-api-key: ", settings->key,
                            "anthropic-version: 2023-06-01");
}

/* The server keeps all up to the mark, which the next question begins with. */
static void mark_for_cache(Json *message)
{
    Json *block = json_object();
    json_set_text(block, "type", "text");
    json_set_text(block, "text", json_get_text(message, "content"));
    json_set_text(json_ensure_object(block, "cache_control"), "type", "ephemeral");
    json_append(json_set(message, "content", json_array()), block);
}

static Json *request_for(const ModelSettings *settings, const Manner *manner,
                         const Question *question)
{
    Json *request = json_object();
    json_set_text(request, "model", settings->name);
    json_set_number(request, "max_tokens", manner->limit);
    json_set_text(request, "system", question->system);
    json_each (message, question->messages) {
        Json *copy = json_append(json_ensure_array(request, "messages"), json_copy(message));
        if (manner->caches && !message->next)
            mark_for_cache(copy);
    }
    json_each (tool, manner->has_tools ? question->tools : NULL) {
        Json *offer = json_append(json_ensure_array(request, "tools"), json_copy(tool));
        json_set(offer, "input_schema", json_copy(json_get(tool, "parameters")));
        json_remove(offer, "parameters");
    }
    if (manner->streams)
        json_set_bool(request, "stream", true);
    return request;
}

/* A block, the start of one, or more of it. */
static void read_block(Answer *answer, const Json *block, int index)
{
    const char *type = json_get_text(block, "type");
    g_autofree char *key = g_strdup_printf("%d", index);
    const Json *input = json_get(block, "input");
    g_autofree char *whole = json_first(input) ? json_print(input) : NULL;
    if (g_strv_contains(STRINGS("text", "text_delta"), type))
        g_string_append(answer->text, json_get_text(block, "text"));
    else if (g_strv_contains(STRINGS("tool_use", "input_json_delta"), type))
        answer_add_call(answer, key, json_get_text(block, "name"),
                        whole ? whole : json_get_text(block, "partial_json"));
}

static void read_end(Answer *answer, const Json *message)
{
    const char *reason = json_get_text(message, "stop_reason");
    const Json *details = json_get(message, "stop_details");
    const char *category = json_get_text(details, "category");
    if (g_strv_contains(STRINGS("max_tokens", "model_context_window_exceeded"), reason))
        answer->end = REPLY_CUT_OFF;
    if (!g_str_equal(reason, "refusal"))
        return;
    answer->end = REPLY_REFUSED;
    g_string_assign(answer->refusal, json_get_text(details, "explanation"));
    if (*category)
        g_string_append_printf(answer->refusal, " (its category is %s)", category);
}

static void read_usage(Answer *answer, const Json *usage)
{
    answer_count(answer, usage, "input_tokens", "output_tokens");
    double all = json_get_number(usage, "input_tokens") +
                 json_get_number(usage, "cache_read_input_tokens") +
                 json_get_number(usage, "cache_creation_input_tokens");
    answer->input_tokens = (int)CLAMP(all, answer->input_tokens, G_MAXINT);
}

static void read_part(Answer *answer, const Json *part)
{
    int index = 0;
    json_each (block, json_get(part, "content"))
        read_block(answer, block, index++);
    read_block(answer, json_get(part, "content_block"), json_get_int(part, "index"));
    read_block(answer, json_get(part, "delta"), json_get_int(part, "index"));
    read_end(answer, answer->is_stream ? json_get(part, "delta") : part);
    read_usage(answer, json_get(json_get(part, "message"), "usage"));
    read_usage(answer, json_get(part, "usage"));
    answer->is_whole |= answer->is_stream ? g_str_equal(json_get_text(part, "type"), "message_stop")
                                          : json_is_array(json_get(part, "content")) ||
                                                *json_get_text(part, "stop_reason");
}

const Protocol protocol_anthropic = {"anthropic", "/messages", headers, request_for, read_part};
