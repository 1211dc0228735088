#include "llm/protocol.h"

#include "base/text.h"

#include <string.h>

GStrv protocol_headers(const char *field, const char *key, const char *other)
{
    g_autoptr(GStrvBuilder) headers = g_strv_builder_new();
    g_autofree char *credential = g_strconcat(field, key, NULL);
    if (*key)
        g_strv_builder_add(headers, credential);
    g_strv_builder_add_many(headers, "Content-Type: application/json", "Expect:", other, NULL);
    return g_strv_builder_end(headers);
}

static const Protocol *const protocols[] = {&protocol_openai, &protocol_responses,
                                            &protocol_anthropic};

const Protocol *protocol_for(const char *api, const char *url)
{
    g_autofree char *base = g_strndup(url, strcspn(url, "?"));
    bool is_open = g_str_equal(api, "auto");
    for (size_t i = 0; i < G_N_ELEMENTS(protocols); i++) {
        if (is_open ? g_str_has_suffix(base, protocols[i]->path)
                    : g_str_equal(protocols[i]->name, api))
            return protocols[i];
    }
    return !is_open ? NULL : strstr(url, "anthropic") ? &protocol_anthropic : &protocol_openai;
}

char *protocol_address(const Protocol *protocol, const char *url)
{
    const char *query = url + strcspn(url, "?");
    g_autofree char *base = g_strndup(url, (size_t)(query - url));
    for (size_t i = 0; i < G_N_ELEMENTS(protocols); i++) {
        if (!g_str_has_suffix(base, protocols[i]->path))
            continue;
        base[strlen(base) - strlen(protocols[i]->path)] = '\0';
        return g_strconcat(base, protocol->path, query, NULL);
    }
    bool has_version = *query || g_regex_match_simple("^[^/]*//[^/]*/(.*/)?v\\d", url, 0, 0);
    return g_strconcat(base, has_version ? "" : "/v1", protocol->path, query, NULL);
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
