#include "llm/model.h"

#include "base/clock.h"
#include "llm/endpoint.h"
#include "llm/prompts.h"
#include "llm/protocol.h"
#include "llm/redact.h"

#include <curl/curl.h>
#include <math.h>
#include <string.h>

#define CONNECT_TIMEOUT_SEC 15L
#define MAX_REPLY_BYTES (64 << 20) /* a stream wraps each token in an event */
#define MAX_QUOTED_CHARACTERS 300
#define FIRST_PAUSE_SEC 0.5
/* A server that is overloaded needs longer than a connection that broke. */
#define FIRST_PAUSE_OF_STATUS_SEC 5.0
#define MAX_PAUSE_SEC 60.0
/* For a server that does not count. */
#define BYTES_PER_TOKEN 4

struct Model {
    ModelSettings settings;
    GStringChunk *strings;
    Manner manner;
    CURL *curl;
};

typedef struct curl_slist Headers;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Headers, curl_slist_free_all)

/* One request and what came of it. */
typedef struct {
    Model *model;
    const Stop *stop;
    double deadline;
    double heard_at;
    GString *body;
    bool may_retry;
    double asked_pause_sec; /* negative if the server named none */
    double first_pause_sec;
    bool is_adapted;
} Exchange;

ModelSettings model_settings_from(const Config *config)
{
    bool is_minimax = !*config->model_url && *config->minimax_key;
    return (ModelSettings){
        .url = is_minimax ? config->minimax_url : config->model_url,
        .name = is_minimax && !*config->model ? config->minimax_model : config->model,
        .key = is_minimax ? config->minimax_key : config->model_key,
        .api = config->model_api,
        .limit_field = config->model_limit_field,
        .plain_hosts = config->model_plain_hosts,
        .max_output_tokens = config->model_output_tokens,
        .retries = config->model_retries,
        .silence_sec = config->model_silence_sec,
    };
}

static bool check_settings(const ModelSettings *settings, const char *url, GError **error)
{
    if (!*settings->name)
        return fail(error, FAULT_INVALID, "the model has no name");
    if (!protocol_for(settings->api, url))
        return fail(error, FAULT_INVALID, "the API is none of openai, responses and anthropic");
    if (!g_regex_match_simple("^[!-~]*\\z", settings->key, G_REGEX_RAW, 0))
        return fail(error, FAULT_INVALID,
                    "the key has a space, a line break or a letter that is "
                    "not ASCII");
    return endpoint_admit(url, settings->plain_hosts, error);
}

Model *model_new(const ModelSettings *settings, GError **error)
{
    g_autofree char *url = endpoint_normalise(settings->url, error);
    if (!url || !check_settings(settings, url, error))
        return NULL;
    Model *model = g_new(Model, 1);
    *model = (Model){*settings, g_string_chunk_new(256), .curl = curl_easy_init()};
    ModelSettings *own = &model->settings;
    own->url = url;
    const char **texts[] = {&own->url, &own->name,        &own->key,
                            &own->api, &own->limit_field, &own->plain_hosts};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = g_string_chunk_insert(model->strings, *texts[i]);
    model->manner = manner_for(own);
    return model;
}

void model_free(Model *model)
{
    curl_easy_cleanup(model->curl);
    g_string_chunk_free(model->strings);
    g_free(model);
}

void reply_clear(Reply *reply)
{
    g_clear_pointer(&reply->text, g_free);
    json_free(g_steal_pointer(&reply->calls));
}

static size_t collect(const char *bytes, size_t size, size_t count, void *context)
{
    Exchange *exchange = context;
    exchange->heard_at = clock_monotonic();
    g_string_append_len(exchange->body, bytes, (gssize)(size * count));
    return exchange->body->len <= MAX_REPLY_BYTES ? size * count : 0;
}

static bool may_wait(const Exchange *exchange, GError **error)
{
    double silence_sec = exchange->model->settings.silence_sec;
    if (!stop_check(exchange->stop, error))
        return false;
    if (clock_monotonic() >= exchange->deadline)
        return fail(error, FAULT_OUT_OF_TIME, "the model did not answer in the time that it had");
    return clock_monotonic() - exchange->heard_at < silence_sec ||
           fail(error, FAULT_UNAVAILABLE, "the model was silent for %g s", silence_sec);
}

static int on_progress(void *context, curl_off_t to_receive G_GNUC_UNUSED,
                       curl_off_t received G_GNUC_UNUSED, curl_off_t to_send G_GNUC_UNUSED,
                       curl_off_t sent G_GNUC_UNUSED)
{
    return !may_wait(context, NULL);
}

static CURLcode post(Exchange *exchange, const char *request)
{
    const Model *model = exchange->model;
    g_autofree char *address = protocol_address(model->manner.protocol, model->settings.url);
    g_auto(GStrv) lines = model->manner.protocol->headers(&model->settings);
    g_autoptr(Headers) headers = NULL;
    for (char **line = lines; *line; line++)
        headers = curl_slist_append(headers, *line);

    CURL *curl = model->curl;
    curl_easy_reset(curl); /* it keeps its connection */
    curl_easy_setopt(curl, CURLOPT_URL, address);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "sherpa/" SHERPA_VERSION);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L); /* or a timeout waits for a look-up to end */
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT_SEC);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, exchange);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, exchange);
    if (endpoint_is_loopback(model->settings.url))
        curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
    return curl_easy_perform(curl);
}

static const char *header(CURL *curl, const char *name)
{
    struct curl_header *found = NULL;
    return curl_easy_header(curl, name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value
                                                                                  : NULL;
}

static double asked_pause(CURL *curl)
{
    const char *millis = header(curl, "retry-after-ms");
    if (millis)
        return g_ascii_strtod(millis, NULL) / 1000;
    curl_off_t seconds = 0;
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &seconds);
    return header(curl, "retry-after") ? (double)seconds : -1;
}

static const char *meaning_of(long status, const char *url)
{
    g_autofree char *host = endpoint_host(url);
    if (status == 401 && g_str_equal(host, "api.minimaxi.com"))
        return ", so it does not accept the key. A key from outside mainland China needs "
               "MINIMAX_BASE_URL=https://api.minimax.io/anthropic/v1";
    return status == 200                    ? ", but no answer in this API's form"
           : status == 401 || status == 403 ? ", so it does not accept the key"
           : status / 100 == 3              ? ", and no redirect is followed"
                                            : "";
}

static bool fail_refused(Exchange *exchange, long status, const Answer *answer, GError **error)
{
    Model *model = exchange->model;
    const char *complaint = answer_complaint(answer);
    status = status == 200 ? answer_failure_status(answer) : status;
    exchange->is_adapted = manner_adapt(&model->manner, &model->settings, status, complaint);
    exchange->may_retry =
        protocol_should_retry(status, header(model->curl, "x-should-retry"), exchange->body->str);
    exchange->asked_pause_sec = asked_pause(model->curl);
    exchange->first_pause_sec = FIRST_PAUSE_OF_STATUS_SEC;
    g_autofree char *said = redact(complaint, -1, model->settings.key, MAX_QUOTED_CHARACTERS);
    return fail(error, FAULT_UNAVAILABLE, "the model's server gave status %ld%s%s%s", status,
                meaning_of(status, model->settings.url), *said ? ": " : "", said);
}

static bool try_once(Exchange *exchange, const char *request, Reply *reply, GError **error)
{
    Model *model = exchange->model;
    CURLcode result = post(exchange, request);
    if (result == CURLE_ABORTED_BY_CALLBACK && !may_wait(exchange, error))
        return false;
    if (result == CURLE_WRITE_ERROR)
        return fail(error, FAULT_UNAVAILABLE, "the model's answer is longer than %d bytes",
                    MAX_REPLY_BYTES);
    if (result != CURLE_OK) {
        exchange->may_retry = result != CURLE_PEER_FAILED_VERIFICATION;
        return fail(error, FAULT_UNAVAILABLE, "cannot reach the model at %s: %s",
                    model->settings.url, curl_easy_strerror(result));
    }

    long status = 0;
    curl_easy_getinfo(model->curl, CURLINFO_RESPONSE_CODE, &status);
    g_auto(Answer) answer = answer_read(exchange->body->str, model->manner.protocol->read);
    if (status == 200 && answer.is_stream && !answer.is_whole && !answer.failure) {
        exchange->may_retry = true;
        return fail(error, FAULT_UNAVAILABLE, "the model's answer broke off");
    }
    if (status != 200 || !answer.is_whole || answer.failure)
        return fail_refused(exchange, status, &answer, error);
    *reply = answer_reply(&answer);
    if (reply->end == REPLY_CUT_OFF)
        model->manner.limit = MIN(2 * model->manner.limit, model->manner.ceiling);
    if (reply->input_tokens <= 0)
        reply->input_tokens = (int)(strlen(request) / BYTES_PER_TOKEN);
    if (reply->output_tokens <= 0)
        reply->output_tokens = (int)(strlen(reply->text) / BYTES_PER_TOKEN);
    return true;
}

bool model_ask(Model *model, const Question *question, Reply *reply, GError **error)
{
    double deadline = clock_monotonic() + question->seconds;
    for (int tries = 1; stop_check(question->stop, error); tries++) {
        g_autoptr(Json) document =
            model->manner.protocol->request(&model->settings, &model->manner, question);
        g_autofree char *request = json_print(document);
        g_autoptr(GString) body = g_string_new(NULL);
        g_autoptr(GError) cause = NULL;
        Exchange exchange = {model, question->stop, deadline, clock_monotonic(),
                             body,  false,          -1,       FIRST_PAUSE_SEC};
        if (try_once(&exchange, request, reply, &cause))
            return true;
        if (exchange.is_adapted) {
            tries--;
            continue;
        }

        double backoff =
            ldexp(exchange.first_pause_sec, tries - 1) * g_random_double_range(0.75, 1.25);
        double pause =
            fmin(exchange.asked_pause_sec >= 0 ? exchange.asked_pause_sec : backoff, MAX_PAUSE_SEC);
        if (!exchange.may_retry || tries > model->settings.retries ||
            clock_monotonic() + pause >= deadline) {
            if (tries > 1)
                g_prefix_error(&cause, "after %d tries, ", tries);
            return fail_with(error, &cause);
        }
        stop_sleep(question->stop, pause);
    }
    return false;
}

bool model_check_setup(const Config *config, GError **error)
{
    g_autoptr(Json) prompts = prompts_load(config->prompts_file, error);
    ModelSettings settings = model_settings_from(config);
    g_autoptr(Model) model = prompts && *settings.url ? model_new(&settings, error) : NULL;
    if (prompts && (model || !*settings.url))
        return true;
    g_prefix_error(error, "%s: ", prompts ? "the model's settings" : "SHERPA_PROMPTS_FILE");
    return false;
}
