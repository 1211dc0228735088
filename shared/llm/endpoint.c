#include "llm/endpoint.h"

#include <arpa/inet.h>
#include <string.h>

#define LOOPBACK_NETWORK 127

char *endpoint_normalise(const char *url, GError **error)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(url));
    g_autoptr(GUri) uri = g_uri_parse(trimmed, G_URI_FLAGS_ENCODED, NULL);
    const char *scheme = uri ? g_uri_get_scheme(uri) : "";
    bool is_secure = g_str_equal(scheme, "https");
    if ((!is_secure && !g_str_equal(scheme, "http")) || !g_uri_get_host(uri) ||
        !*g_uri_get_host(uri) || strpbrk(trimmed, " \t\r\n\\")) {
        fail(error, FAULT_INVALID, "it is not a URL such as https://host/v1");
        return NULL;
    }
    const char *query = g_uri_get_query(uri);
    if (g_uri_get_userinfo(uri) || g_uri_get_fragment(uri) ||
        (query && !g_regex_match_simple("^api-version=[\\w.-]+$", query, G_REGEX_RAW, 0))) {
        fail(error, FAULT_INVALID,
             "the URL may have no user, password or fragment, and no query but api-version");
        return NULL;
    }

    g_autofree char *host = g_ascii_strdown(g_uri_get_host(uri), -1);
    g_autofree char *path = g_strdup(g_uri_get_path(uri));
    for (size_t length = strlen(path); length && path[length - 1] == '/';)
        path[--length] = '\0';
    int port = g_uri_get_port(uri) == (is_secure ? 443 : 80) ? -1 : g_uri_get_port(uri);
    return g_uri_join(G_URI_FLAGS_ENCODED, scheme, NULL, host, port, path, query, NULL);
}

char *endpoint_host(const char *url)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    return g_strdup(uri ? g_uri_get_host(uri) : "");
}

bool endpoint_is_loopback(const char *url)
{
    g_autofree char *host = endpoint_host(url);
    struct in_addr address;
    if (inet_pton(AF_INET, host, &address) == 1)
        return ntohl(address.s_addr) >> 24 == LOOPBACK_NETWORK;
    return g_str_equal(host, "localhost") || g_str_equal(host, "::1");
}

bool endpoint_admit(const char *url, const char *plain_hosts, GError **error)
{
    if (g_str_has_prefix(url, "https:") || endpoint_is_loopback(url))
        return true;
    g_autofree char *host = endpoint_host(url);
    g_auto(GStrv) allowed = g_strsplit(plain_hosts, ",", 0);
    for (char **name = allowed; *name; name++) {
        if (g_ascii_strcasecmp(g_strstrip(*name), host) == 0)
            return true;
    }
    return fail(error, FAULT_INVALID,
                "plain HTTP would show the key and the source to the network; use https, or "
                "allow the host %s",
                host);
}
