#include "llm/endpoint.h"
#include "llm/protocol.h"

#define OLD_FIELD "max_tokens"
#define NEW_FIELD "max_completion_tokens"
/* Reasoning counts against the limit. */
#define FIRST_LIMIT 32000
#define LARGEST_LIMIT 128000
#define SMALLEST_LIMIT 1000
#define FIELD_IS_SWAPPED 1U

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

Manner manner_for(const ModelSettings *settings)
{
    g_autofree char *host = endpoint_host(settings->url);
    /* OpenAI's reasoning models refuse the old name, and other servers may know no other. */
    const char *usual = matches("\\b(openai|azure)\\.com$", host) ? NEW_FIELD : OLD_FIELD;
    bool is_named = !g_str_equal(settings->limit_field, "auto");
    int given = settings->max_output_tokens;
    return (Manner){
        .protocol = protocol_for(settings->api, settings->url),
        .limit_field = is_named ? settings->limit_field : usual,
        .limit = given ? given : FIRST_LIMIT,
        .ceiling = given ? given : LARGEST_LIMIT,
        .streams = true,
        .counts = true,
        .has_tools = true,
        .caches = true,
        .changes = is_named ? FIELD_IS_SWAPPED : 0,
    };
}

static bool give_up(bool *option, const char *pattern, const char *complaint)
{
    bool applies = *option && matches(pattern, complaint);
    *option = *option && !applies;
    return applies;
}

static bool swap_field(Manner *manner, const char *complaint)
{
    if (manner->protocol != &protocol_openai || manner->changes & FIELD_IS_SWAPPED ||
        !matches(manner->limit_field, complaint) ||
        !matches("unsupported|not (supported|permitted)|unknown|unrecogni", complaint))
        return false;
    manner->changes |= FIELD_IS_SWAPPED;
    manner->limit_field = g_str_equal(manner->limit_field, OLD_FIELD) ? NEW_FIELD : OLD_FIELD;
    return true;
}

static bool lower_limit(Manner *manner, const char *complaint)
{
    if (manner->limit < 2 * SMALLEST_LIMIT ||
        !matches("max_(\\w+_)?tokens|context (length|limit|size|window)", complaint))
        return false;
    manner->ceiling = manner->limit /= 2;
    return true;
}

bool manner_adapt(Manner *manner, const ModelSettings *settings, long status, const char *complaint)
{
    /* llama.cpp refuses tools with a 500. */
    if (status != 400 && status != 404 && status != 422 && status != 500)
        return false;
    if (manner->protocol == &protocol_openai && g_str_equal(settings->api, "auto") &&
        matches("v1/responses|Responses API", complaint)) {
        manner->protocol = &protocol_responses;
        return true;
    }
    return give_up(&manner->has_tools, "\\btool", complaint) ||
           give_up(&manner->counts, "stream_options", complaint) ||
           give_up(&manner->streams, "\\bstream(ing)?\\b", complaint) ||
           give_up(&manner->caches, "cache_control", complaint) || swap_field(manner, complaint) ||
           lower_limit(manner, complaint);
}
