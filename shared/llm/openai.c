/* OpenAI's two APIs: chat completions, which most other servers speak too, and Responses. */
#include "llm/protocol.h"

#include <string.h>

#define OLLAMA_PORT "^[^/]*//[^/]*:11434(/|$)"

static GStrv headers(const ModelSettings *settings)
{
    /* Azure takes a bearer token for a key only in its API that has no version parameter. */
    bool is_dated = strchr(settings->url, '?') != NULL;
    return protocol_headers(is_dated ? "api-key: " : "Authorization: Bearer ", settings->key, NULL);
}

static Json *add_message(Json *messages, const char *role, const char *content)
{
    Json *message = json_append(messages, json_object());
    json_set_text(message, "role", role);
    json_set_text(message, "content", content);
    return message;
}

static void add_conversation(Json *messages, const ModelSettings *settings,
                             const Question *question)
{
    /* Ollama silently drops the oldest messages that do not fit, but never the system's. */
    const Json *task = json_first(question->messages);
    bool moves_task = g_regex_match_simple(OLLAMA_PORT, settings->url, 0, 0);
    g_autofree char *system = g_strconcat(question->system, moves_task ? "\n\n" : NULL,
                                          json_get_text(task, "content"), NULL);
    add_message(messages, "system", system);
    json_each (message, question->messages)
        add_message(messages, json_get_text(message, "role"),
                    moves_task && message == task ? "Begin." : json_get_text(message, "content"));
}

static Json *chat_request(const ModelSettings *settings, const Manner *manner,
                          const Question *question)
{
    Json *request = json_object();
    json_set_text(request, "model", settings->name);
    json_set_number(request, manner->limit_field, manner->limit);
    add_conversation(json_ensure_array(request, "messages"), settings, question);
    json_each (tool, manner->has_tools ? question->tools : NULL) {
        Json *offer = json_append(json_ensure_array(request, "tools"), json_object());
        json_set_text(offer, "type", "function");
        json_set(offer, "function", json_copy(tool));
    }
    if (manner->streams)
        json_set_bool(request, "stream", true);
    if (manner->streams && manner->counts)
        json_set_bool(json_ensure_object(request, "stream_options"), "include_usage", true);
    return request;
}

static void add_call(Answer *answer, int index, const Json *function)
{
    const Json *arguments = json_get(function, "arguments");
    g_autofree char *key = g_strdup_printf("%d", index);
    g_autofree char *text =
        json_is_object(arguments) ? json_print(arguments) : g_strdup(json_text(arguments));
    answer_add_call(answer, key, json_get_text(function, "name"), text);
}

static void chat_read(Answer *answer, const Json *part)
{
    const Json *choice = json_first(json_get(part, "choices"));
    const Json *message = json_get(choice, answer->is_stream ? "delta" : "message");
    g_string_append(answer->text, json_get_text(message, "content"));
    json_each (block, json_get(message, "content")) {
        if (g_str_equal(json_get_text(block, "type"), "text"))
            g_string_append(answer->text, json_get_text(block, "text"));
    }
    g_string_append(answer->refusal, json_get_text(message, "refusal"));
    json_each (call, json_get(message, "tool_calls")) {
        bool goes_on = answer->is_stream && json_get(call, "index");
        add_call(answer, goes_on ? json_get_int(call, "index") : json_length(answer->calls),
                 json_get(call, "function"));
    }
    const char *reason = json_get_text(choice, "finish_reason");
    if (g_str_equal(reason, "length") || g_str_equal(reason, "content_filter"))
        answer->end = g_str_equal(reason, "length") ? REPLY_CUT_OFF : REPLY_REFUSED;
    answer->is_whole |= answer->is_stream ? *reason != '\0' : json_is_object(message);
    if (json_get(choice, "error") && !answer->failure)
        answer->failure = json_copy(choice);
    answer_count(answer, json_get(part, "usage"), "prompt_tokens", "completion_tokens");
}

const Protocol protocol_openai = {"openai", "/chat/completions", headers, chat_request, chat_read};

static Json *responses_request(const ModelSettings *settings, const Manner *manner,
                               const Question *question)
{
    Json *request = json_object();
    json_set_text(request, "model", settings->name);
    json_set_number(request, "max_output_tokens", manner->limit);
    json_set_text(request, "instructions", question->system);
    json_set(request, "input", json_copy(question->messages));
    /* Otherwise the server keeps the source that it is shown. */
    json_set_bool(request, "store", false);
    json_each (tool, manner->has_tools ? question->tools : NULL) {
        Json *offer = json_append(json_ensure_array(request, "tools"), json_copy(tool));
        json_set_text(offer, "type", "function");
        json_set_bool(offer, "strict", false);
    }
    if (manner->streams)
        json_set_bool(request, "stream", true);
    return request;
}

/* A stream's last event has the whole response. */
static void responses_read(Answer *answer, const Json *part)
{
    const Json *response = answer->is_stream ? json_get(part, "response") : part;
    const char *status = json_get_text(response, "status");
    if (g_str_equal(status, "failed") && !answer->failure)
        answer->failure = json_copy(response);
    if (!g_str_equal(status, "completed") && !g_str_equal(status, "incomplete"))
        return;
    json_each (item, json_get(response, "output")) {
        const char *type = json_get_text(item, "type");
        if (g_str_equal(type, "function_call"))
            add_call(answer, json_length(answer->calls), item);
        json_each (block, g_str_equal(type, "message") ? json_get(item, "content") : NULL) {
            g_string_append(answer->text, json_get_text(block, "text"));
            g_string_append(answer->refusal, json_get_text(block, "refusal"));
        }
    }
    const char *reason = json_get_text(json_get(response, "incomplete_details"), "reason");
    if (g_str_equal(status, "incomplete"))
        answer->end = g_str_equal(reason, "content_filter") ? REPLY_REFUSED : REPLY_CUT_OFF;
    answer->is_whole = true;
    answer_count(answer, json_get(response, "usage"), "input_tokens", "output_tokens");
}

const Protocol protocol_responses = {"responses", "/responses", headers, responses_request,
                                     responses_read};
