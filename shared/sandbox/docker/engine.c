#include "sandbox/docker/engine.h"

#include "base/clock.h"
#include "base/text.h"

#include <curl/curl.h>
#include <math.h>
#include <string.h>

/* The version that the requests were written for, which is Docker 20.10's. */
#define PREFERRED_VERSION "1.41"
#define GREETING_TIMEOUT_SEC 10
#define ANSWER_TIMEOUT_SEC 60
#define POLL_SEC 0.1
#define MAX_ANSWER_BYTES (8 << 20)

struct Engine {
    char *address;
    const char *socket_path; /* within `address`; NULL over TCP */
    char *base_url;
};

struct EngineCall {
    const Engine *engine;
    EngineRequest request;
    CURLM *multi;
    CURL *easy;
    struct curl_slist *headers;
    GString *answer; /* unless it goes to on_data */
    bool finished;
};

static const struct {
    const char *pattern;
    Fault fault;
} symptoms[] = {
    {"no space left|cannot allocate memory|disk quota|enough free space", FAULT_RESOURCE_EXHAUSTED},
    {"no such host|server misbehaving|failure (in name resolution|resolving)|could not resolve|"
     "lookup \\S+ on ",
     FAULT_REGISTRY_DNS},
    {"TLS handshake timeout", FAULT_REGISTRY_TLS},
    {"buildkit|buildx", FAULT_BUILDKIT},
    {"pull access denied|manifest unknown|toomanyrequests|dial tcp|failed to "
     "fetch|Client\\.Timeout",
     FAULT_REGISTRY},
};

Fault engine_classify(const char *message, Fault otherwise)
{
    for (size_t i = 0; i < G_N_ELEMENTS(symptoms); i++) {
        if (g_regex_match_simple(symptoms[i].pattern, message, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            return symptoms[i].fault;
    }
    return otherwise;
}

char *engine_choose_version(const Json *offer)
{
    const char *oldest = json_get_text(offer, "MinAPIVersion");
    const char *newest = json_get_text(offer, "ApiVersion");
    if (strverscmp(oldest, PREFERRED_VERSION) > 0)
        return g_strdup(oldest);
    return g_strdup(*newest && strverscmp(newest, PREFERRED_VERSION) < 0 ? newest
                                                                         : PREFERRED_VERSION);
}

void engine_add_query(GString *path, const char *name, const char *value)
{
    g_string_append_printf(path, "%c%s=", strchr(path->str, '?') ? '&' : '?', name);
    g_string_append_uri_escaped(path, value, NULL, false);
}

/* 0 until the answer begins. */
static long status_of(const EngineCall *call)
{
    long status = 0;
    curl_easy_getinfo(call->easy, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static bool is_accepted(const EngineCall *call)
{
    return status_of(call) / 100 == 2;
}

static size_t receive(char *bytes, size_t one G_GNUC_UNUSED, size_t size, void *context)
{
    EngineCall *call = context;
    if (call->request.on_data && is_accepted(call))
        return call->request.on_data(bytes, size, call->request.context) ? size : 0;
    g_string_append_len(call->answer, bytes, (gssize)size);
    return call->answer->len <= MAX_ANSWER_BYTES ? size : 0;
}

static void set_body(EngineCall *call, const char *type, const void *bytes, size_t size)
{
    call->headers = curl_slist_append(curl_slist_append(NULL, type), "Expect:");
    curl_easy_setopt(call->easy, CURLOPT_HTTPHEADER, call->headers);
    curl_easy_setopt(call->easy, CURLOPT_POSTFIELDSIZE, (long)size);
    curl_easy_setopt(call->easy, CURLOPT_COPYPOSTFIELDS, bytes);
}

EngineCall *engine_call_start(Engine *engine, const EngineRequest *request)
{
    EngineCall *call = g_new(EngineCall, 1);
    *call = (EngineCall){
        .engine = engine,
        .request = *request,
        .easy = curl_easy_init(),
        .answer = g_string_new(NULL),
    };
    call->multi = curl_multi_init();
    if (!call->easy || !call->multi)
        g_error("libcurl cannot start");

    g_autofree char *url = g_strconcat(engine->base_url, request->path, NULL);
    curl_easy_setopt(call->easy, CURLOPT_URL, url);
    curl_easy_setopt(call->easy, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(call->easy, CURLOPT_UNIX_SOCKET_PATH, engine->socket_path);
    curl_easy_setopt(call->easy, CURLOPT_PROXY, "");
    curl_easy_setopt(call->easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(call->easy, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(call->easy, CURLOPT_WRITEDATA, call);
    if (request->json) {
        g_autofree char *text = json_print(request->json);
        set_body(call, "Content-Type: application/json", text, strlen(text));
    } else if (request->archive) {
        set_body(call, "Content-Type: application/x-tar", g_bytes_get_data(request->archive, NULL),
                 g_bytes_get_size(request->archive));
    }
    curl_multi_add_handle(call->multi, call->easy);
    return call;
}

void engine_call_free(EngineCall *call)
{
    if (!call)
        return;
    curl_multi_remove_handle(call->multi, call->easy);
    curl_easy_cleanup(call->easy);
    curl_multi_cleanup(call->multi);
    curl_slist_free_all(call->headers);
    g_string_free(call->answer, true);
    g_free(call);
}

static bool fail_unreachable(const EngineCall *call, CURLcode code, GError **error)
{
    long number = 0;
    curl_easy_getinfo(call->easy, CURLINFO_OS_ERRNO, &number);
    if (number == EACCES)
        return fail(error, FAULT_DOCKER_DAEMON,
                    "this user may not use the Docker daemon at %s; join the group that owns its "
                    "socket, or use --sandbox bwrap",
                    call->engine->address);
    /* A write error is this side's refusal of the answer. */
    Fault fault = code == CURLE_WRITE_ERROR ? FAULT_DOCKER_DAEMON : FAULT_DOCKER_AWAY;
    return fail(error, fault, "cannot talk to the Docker daemon at %s: %s", call->engine->address,
                number ? g_strerror((int)number) : curl_easy_strerror(code));
}

static bool fail_refused(const EngineCall *call, GError **error)
{
    g_autoptr(Json) answer = json_parse(call->answer->str, (gssize)call->answer->len, NULL);
    g_autofree char *message =
        text_printable(answer ? json_get_text(answer, "message") : call->answer->str, -1, 500);
    Fault fault =
        status_of(call) == 404 ? FAULT_NOT_FOUND : engine_classify(message, FAULT_DOCKER_DAEMON);
    return fail(error, fault, "the Docker daemon answered %ld: %s", status_of(call),
                g_strstrip(message));
}

bool engine_call_advance(EngineCall *call, double seconds, GError **error)
{
    int count = 0;
    curl_multi_poll(call->multi, NULL, 0, (int)ceil(seconds * 1000), NULL);
    curl_multi_perform(call->multi, &count);
    const CURLMsg *ending = curl_multi_info_read(call->multi, &count);
    if (!ending)
        return true;
    call->finished = true;
    if (ending->data.result != CURLE_OK)
        return fail_unreachable(call, ending->data.result, error);
    return is_accepted(call) || fail_refused(call, error);
}

bool engine_call_is_finished(const EngineCall *call)
{
    return call->finished;
}

static bool await(EngineCall *call, bool (*condition)(const EngineCall *), int timeout_sec,
                  GError **error)
{
    double deadline = clock_monotonic() + timeout_sec;
    while (engine_call_advance(call, POLL_SEC, error)) {
        if (condition(call))
            return true;
        if (clock_monotonic() > deadline)
            return fail(error, FAULT_DOCKER_AWAY,
                        "the Docker daemon at %s gave no answer in %d seconds",
                        call->engine->address, timeout_sec);
    }
    return false;
}

bool engine_call_await_answer(EngineCall *call, GError **error)
{
    return await(call, is_accepted, ANSWER_TIMEOUT_SEC, error);
}

bool engine_call_await_end(EngineCall *call, const Stop *stop, GError **error)
{
    while (!call->finished) {
        if (!stop_check(stop, error) || !engine_call_advance(call, POLL_SEC, error))
            return false;
    }
    return true;
}

static Json *exchange(Engine *engine, const EngineRequest *request, int timeout_sec, GError **error)
{
    g_autoptr(EngineCall) call = engine_call_start(engine, request);
    if (!await(call, engine_call_is_finished, timeout_sec, error))
        return NULL;
    Json *answer = call->answer->len
                       ? json_parse(call->answer->str, (gssize)call->answer->len, NULL)
                       : json_object();
    if (!answer)
        fail(error, FAULT_DOCKER_DAEMON, "what answers at %s is not a Docker daemon",
             engine->address);
    return answer;
}

Json *engine_ask(Engine *engine, const char *method, const Json *body, GError **error,
                 const char *path_format, ...)
{
    va_list arguments;
    va_start(arguments, path_format);
    g_autofree char *path = g_strdup_vprintf(path_format, arguments);
    va_end(arguments);
    return exchange(engine, &(EngineRequest){method, path, body}, ANSWER_TIMEOUT_SEC, error);
}

Engine *engine_connect(const char *address, GError **error)
{
    g_autoptr(Engine) engine = g_new0(Engine, 1);
    engine->address = g_strdup(address);
    if (g_str_has_prefix(address, "unix://")) {
        engine->socket_path = engine->address + strlen("unix://");
        engine->base_url = g_strdup("http://localhost");
    } else if (g_str_has_prefix(address, "tcp://")) {
        engine->base_url = g_strconcat("http://", address + strlen("tcp://"), NULL);
    } else {
        fail(error, FAULT_DOCKER_DAEMON, "DOCKER_HOST must start with unix:// or tcp://");
        return NULL;
    }

    g_autoptr(GError) cause = NULL;
    g_autoptr(Json) offer =
        exchange(engine, &(EngineRequest){"GET", "/version"}, GREETING_TIMEOUT_SEC, &cause);
    if (!offer) {
        Fault fault = fault_is(cause, FAULT_DOCKER_AWAY) ? FAULT_DOCKER_AWAY : FAULT_DOCKER_DAEMON;
        fail(error, fault, "%s", cause->message);
        return NULL;
    }
    g_autofree char *version = engine_choose_version(offer);
    g_autofree char *unversioned = engine->base_url;
    engine->base_url = g_strconcat(unversioned, "/v", version, NULL);
    return g_steal_pointer(&engine);
}

void engine_close(Engine *engine)
{
    if (!engine)
        return;
    g_free(engine->address);
    g_free(engine->base_url);
    g_free(engine);
}
