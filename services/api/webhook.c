#include "api/webhook.h"

#include "base/log.h"
#include "store/notices.h"

#include <curl/curl.h>
#include <string.h>

#define PAUSE_SEC 1.0
#define TIMEOUT_SEC 10L
/* The pauses between them add up to about a day. */
#define MAX_TRIES 30

static size_t discard(char *bytes G_GNUC_UNUSED, size_t one G_GNUC_UNUSED, size_t size,
                      void *context G_GNUC_UNUSED)
{
    return size;
}

static int is_stopping(void *stop, curl_off_t a G_GNUC_UNUSED, curl_off_t b G_GNUC_UNUSED,
                       curl_off_t c G_GNUC_UNUSED, curl_off_t d G_GNUC_UNUSED)
{
    return stop_requested(stop);
}

/* Chat services show `text`, and take these characters for a link or a mention. */
static char *body_of(const Json *notice)
{
    g_autoptr(Json) body = json_copy(json_get(notice, "body"));
    const Json *finding = json_get(body, "finding");
    bool is_back = g_str_equal(json_get_text(body, "state"), "back_again");
    g_autofree char *text = g_strdup_printf(
        "%s in %s: %s in %s, severity %s.", is_back ? "A fixed bug is back" : "A new bug",
        json_get_text(body, "repo"), json_get_text(finding, "kind"),
        json_get_text(finding, "function"), json_get_text(finding, "severity"));
    json_set_text(body, "text", g_strdelimit(text, "<>@[]", '_'));
    return json_print(body);
}

static struct curl_slist *headers_for(const char *body, const char *secret)
{
    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
    if (!*secret)
        return headers;
    g_autofree char *digest = g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)secret,
                                                        strlen(secret), body, -1);
    g_autofree char *signature = g_strconcat("X-Sherpa-Signature: sha256=", digest, NULL);
    return curl_slist_append(headers, signature);
}

/* The URL is a secret of some services, so no message has it. */
static bool post(Service *service, const Json *notice, GError **error)
{
    g_autofree char *body = body_of(notice);
    struct curl_slist *headers = headers_for(body, service->config->webhook_secret);
    CURL *easy = curl_easy_init();
    curl_easy_setopt(easy, CURLOPT_URL, service->config->webhook_url);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, body);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT, TIMEOUT_SEC);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, is_stopping);
    curl_easy_setopt(easy, CURLOPT_XFERINFODATA, &service->stop);
    CURLcode code = curl_easy_perform(easy);
    long status = 0;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_cleanup(easy);
    curl_slist_free_all(headers);
    if (code != CURLE_OK)
        return fail(error, FAULT_UNAVAILABLE, "SHERPA_WEBHOOK_URL: %s", curl_easy_strerror(code));
    return status / 100 == 2 ||
           fail(error, FAULT_UNAVAILABLE, "SHERPA_WEBHOOK_URL answers %ld", status);
}

static bool deliver_all(Service *service, GError **error)
{
    while (!stop_requested(&service->stop)) {
        g_autoptr(Json) rows = notices_take(service->store, service->config->lease_sec, error);
        const Json *notice = json_first(rows);
        if (!notice)
            return rows != NULL;
        g_autoptr(GError) cause = NULL;
        bool is_told = !*service->config->webhook_url || post(service, notice, &cause);
        bool is_last = json_get_int(notice, "tries") >= MAX_TRIES;
        if (!is_told)
            log_warn("news of a bug %s: %s", is_last ? "is given up" : "will be sent again",
                     cause->message);
        if ((is_told || is_last) && !notices_settle(service->store, notice, error))
            return false;
    }
    return true;
}

void *webhook_run(void *service)
{
    Trouble trouble = {0};
    do {
        g_autoptr(GError) error = NULL;
        log_trouble(&trouble, "the webhook", deliver_all(service, &error) ? NULL : error);
    } while (service_wait(service, PAUSE_SEC));
    return NULL;
}
