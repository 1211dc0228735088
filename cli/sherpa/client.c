#include "sherpa/client.h"

#include "base/clock.h"

#include <curl/curl.h>
#include <string.h>

#define CONNECT_TIMEOUT_SEC 10L
#define SILENCE_TIMEOUT_SEC 60L
#define MAX_REPLY_BYTES (1 << 30)
#define POST_TRIES 3
#define RETRY_SEC 0.5

struct Client {
    CURL *curl;
    char *server;
    const char *token;
};

typedef struct curl_slist Headers;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Headers, curl_slist_free_all)

Client *client_new(const Config *config, const char *server, GError **error)
{
    server = server ? server : config->server;
    if (!g_regex_match_simple("^https?://\\S+\\z", server, G_REGEX_CASELESS, 0)) {
        fail(error, FAULT_INVALID, "\"%s\" is not a server's URL; write it as http://host:8000",
             server);
        return NULL;
    }
    size_t length = strlen(server) - g_str_has_suffix(server, "/");
    return g_memdup2(&(Client){curl_easy_init(), g_strndup(server, length), config->api_token},
                     sizeof(Client));
}

void client_free(Client *client)
{
    curl_easy_cleanup(client->curl);
    g_free(client->server);
    g_free(client);
}

static size_t collect(const char *bytes, size_t size, size_t count, void *context)
{
    GString *reply = g_string_append_len(context, bytes, (gssize)(size * count));
    return reply->len <= MAX_REPLY_BYTES ? size * count : 0;
}

static bool fail_refused(const Client *client, long status, const GString *reply, GError **error)
{
    g_autoptr(Json) body = json_parse(reply->str, (gssize)reply->len, NULL);
    const char *detail = json_get_text(body, "detail");
    Fault fault = status == 404  ? FAULT_NOT_FOUND
                  : status > 501 ? FAULT_UNAVAILABLE
                                 : FAULT_INVALID;
    if (status == 401)
        return fail(error, fault, "%s needs its token; set SHERPA_API_TOKEN to it", client->server);
    if (*detail)
        return fail(error, fault, "%s", detail);
    return fail(error, fault, "%s answered with status %ld; check that it is Sherpa's address",
                client->server, status);
}

/* A GET if `body` is NULL. */
static GString *exchange(Client *client, const char *path, const char *body, const char *key,
                         GError **error)
{
    g_autofree char *url = g_strconcat(client->server, "/api/", path, NULL);
    g_autofree char *authorization = g_strconcat("Authorization: Bearer ", client->token, NULL);
    g_autofree char *idempotency = g_strconcat("Idempotency-Key: ", key, NULL);
    g_autoptr(Headers) headers = curl_slist_append(NULL, "Content-Type: application/json");
    headers = *client->token ? curl_slist_append(headers, authorization) : headers;
    headers = key ? curl_slist_append(headers, idempotency) : headers;
    g_autoptr(GString) reply = g_string_new(NULL);

    CURL *curl = client->curl;
    curl_easy_reset(curl); /* it keeps its connection */
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L); /* or a timeout waits for a look-up to end */
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT_SEC);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, SILENCE_TIMEOUT_SEC);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, reply);
    if (g_regex_match_simple("^http://(localhost|127\\.0\\.0\\.1|\\[::1\\])[:/]", url, 0, 0))
        curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
    if (body)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);

    long status = 0;
    CURLcode result = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    if (result != CURLE_OK)
        fail(error, FAULT_UNAVAILABLE,
             "%s does not answer (%s). Start one with `sherpa up`, or give --server.",
             client->server, curl_easy_strerror(result));
    else if (status == 200 || fail_refused(client, status, reply, error))
        return g_steal_pointer(&reply);
    return NULL;
}

static Json *parse_reply(const Client *client, const GString *reply, GError **error)
{
    Json *value = reply ? json_parse(reply->str, (gssize)reply->len, NULL) : NULL;
    if (reply && !value)
        fail(error, FAULT_INVALID, "%s does not answer in JSON; check that it is Sherpa's address",
             client->server);
    return value;
}

GString *client_fetch(Client *client, const char *path, GError **error)
{
    return exchange(client, path, NULL, NULL, error);
}

Json *client_get(Client *client, GError **error, const char *path, ...)
{
    va_list arguments;
    va_start(arguments, path);
    g_autofree char *expanded = g_strdup_vprintf(path, arguments);
    va_end(arguments);
    g_autoptr(GString) reply = client_fetch(client, expanded, error);
    return parse_reply(client, reply, error);
}

Json *client_post(Client *client, const char *path, const Json *body, const char *key,
                  GError **error)
{
    g_autofree char *text = body ? json_print(body) : g_strdup("");
    for (int tries = key ? POST_TRIES : 1;; clock_sleep(RETRY_SEC)) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(GString) reply = exchange(client, path, text, key, &cause);
        if (reply)
            return parse_reply(client, reply, error);
        if (--tries == 0 || !fault_is(cause, FAULT_UNAVAILABLE)) {
            fail_with(error, &cause);
            return NULL;
        }
    }
}

char *client_read_id(const char *text, GError **error)
{
    if (g_regex_match_simple("^[0-9a-f]{32}\\z", text, G_REGEX_CASELESS, 0))
        return g_ascii_strdown(text, -1);
    fail(error, FAULT_INVALID,
         "\"%s\" is not an id of 32 hexadecimal digits. `sherpa list` shows them.", text);
    return NULL;
}
