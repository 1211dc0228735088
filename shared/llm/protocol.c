#include "llm/protocol.h"

#include "base/text.h"
#include "llm/endpoint.h"

#include <string.h>

static bool host_matches(const char *pattern, const char *url)
{
    g_autofree char *host = endpoint_host(url);
    return g_regex_match_simple(pattern, host, 0, 0);
}

static GStrv headers_with_key(const char *field, const char *key, const char *other)
{
    g_autoptr(GStrvBuilder) headers = g_strv_builder_new();
    g_autofree char *credential = g_strconcat(field, key, NULL);
    if (*key)
        g_strv_builder_add(headers, credential);
    g_strv_builder_add_many(headers, "Content-Type: application/json", "Expect:", other, NULL);
    return g_strv_builder_end(headers);
}

/* Some servers put the reasoning into the text. One that was cut off never closes it. */
static char *without_reasoning(const char *text)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    if (!g_str_has_prefix(trimmed, "<think>"))
        return g_steal_pointer(&trimmed);
    const char *end = strstr(trimmed, "</think>");
    return g_strstrip(g_strdup(end ? end + strlen("</think>") : ""));
}

static char *join_text_blocks(const Json *content)
{
    g_autoptr(GString) text = g_string_new(json_text(content));
    json_each (block, content) {
        if (g_str_equal(json_get_text(block, "type"), "text"))
            g_string_append(text, json_get_text(block, "text"));
    }
    return without_reasoning(text->str);
}

static GStrv openai_headers(const ModelSettings *settings)
{
    return headers_with_key("Authorization: Bearer ", settings->key, NULL);
}

static Json *openai_request(const ModelSettings *settings, const Question *question)
{
    /* OpenAI's reasoning models refuse the old name, and other servers may know no other. */
    const char *limit = settings->limit_field;
    if (g_str_equal(limit, "auto"))
        limit = host_matches("\\bopenai\\.(azure\\.)?com$", settings->url) ? "max_completion_tokens"
                                                                           : "max_tokens";
    Json *request = json_object();
    json_set_text(request, "model", settings->name);
    json_set_number(request, limit, settings->max_output_tokens);
    Json *messages = json_ensure_array(request, "messages");
    Json *system = json_append(messages, json_object());
    json_set_text(system, "role", "system");
    json_set_text(system, "content", question->system);
    json_each (message, question->messages)
        json_append(messages, json_copy(message));
    return request;
}

static bool openai_read(const Json *body, Reply *reply)
{
    const Json *choice = json_first(json_get(body, "choices"));
    const Json *message = json_get(choice, "message");
    if (!json_is_object(message))
        return false;
    const char *reason = json_get_text(choice, "finish_reason");
    bool refused = *json_get_text(message, "refusal") || g_str_equal(reason, "content_filter");
    *reply = (Reply){
        .end = refused                         ? REPLY_REFUSED
               : g_str_equal(reason, "length") ? REPLY_CUT_OFF
                                               : REPLY_COMPLETE,
        .text = join_text_blocks(json_get(message, "content")),
        .input_tokens = json_get_int(json_get(body, "usage"), "prompt_tokens"),
        .output_tokens = json_get_int(json_get(body, "usage"), "completion_tokens"),
    };
    return true;
}

static GStrv anthropic_headers(const ModelSettings *settings)
{
    /* MiniMax, and gateways like it, serve this API under /anthropic and take a bearer token. */
    bool is_gateway = g_regex_match_simple("^[^/]*//[^/]*/(.*/)?anthropic\\b", settings->url, 0, 0);
    return headers_with_key(is_gateway ? "Authorization: Bearer " : "x-api-key: ", settings->key,
                            "anthropic-version: 2023-06-01");
}

static Json *anthropic_request(const ModelSettings *settings, const Question *question)
{
    Json *request = json_object();
    json_set_text(request, "model", settings->name);
    json_set_number(request, "max_tokens", settings->max_output_tokens);
    json_set_text(request, "system", question->system);
    json_set(request, "messages", json_copy(question->messages));
    return request;
}

static bool anthropic_read(const Json *body, Reply *reply)
{
    const char *reason = json_get_text(body, "stop_reason");
    if (!json_is_array(json_get(body, "content")) && !*reason)
        return false;
    bool is_cut = g_strv_contains(STRINGS("max_tokens", "model_context_window_exceeded"), reason);
    *reply = (Reply){
        .end = g_str_equal(reason, "refusal") ? REPLY_REFUSED
               : is_cut                       ? REPLY_CUT_OFF
                                              : REPLY_COMPLETE,
        .text = join_text_blocks(json_get(body, "content")),
        .input_tokens = json_get_int(json_get(body, "usage"), "input_tokens"),
        .output_tokens = json_get_int(json_get(body, "usage"), "output_tokens"),
    };
    return true;
}

static const Protocol protocols[] = {
    {"openai", "/chat/completions", openai_headers, openai_request, openai_read},
    {"anthropic", "/messages", anthropic_headers, anthropic_request, anthropic_read},
};

const Protocol *protocol_for(const char *api, const char *url)
{
    if (g_str_equal(api, "auto"))
        api =
            strstr(url, "anthropic") || g_str_has_suffix(url, "/messages") ? "anthropic" : "openai";
    for (size_t i = 0; i < G_N_ELEMENTS(protocols); i++) {
        if (g_str_equal(protocols[i].name, api))
            return &protocols[i];
    }
    return NULL;
}

char *protocol_address(const Protocol *protocol, const char *url)
{
    if (g_str_has_suffix(url, protocol->path))
        return g_strdup(url);
    bool has_version = g_regex_match_simple("^[^/]*//[^/]*/(.*/)?v\\d", url, 0, 0);
    return g_strconcat(url, has_version ? "" : "/v1", protocol->path, NULL);
}

const char *protocol_complaint(const Json *body)
{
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

bool protocol_should_retry(long status, const char *hint, const char *body)
{
    if (hint && text_index(STRINGS("true", "false"), hint) >= 0)
        return g_ascii_strcasecmp(hint, "true") == 0;
    /* An empty account is reported with statuses that otherwise mean "later". */
    if (g_regex_match_simple("insufficient[_ ](quota|balance)|spend(ing)? (cap|limit)|\\(1008\\)",
                             body, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return false;
    return status == 408 || status == 409 || status == 429 || status >= 500;
}
