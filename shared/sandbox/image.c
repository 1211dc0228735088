/* Pulls and builds both answer 200 at once, and report a failure later in a stream of JSON. */
#include "sandbox/image.h"

#include "base/text.h"
#include "sandbox/docker/container.h"
#include "sandbox/for_step.h"
#include "sandbox/proxy.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

#define PRECHECK_TIMEOUT_SEC 15
#define MAX_MESSAGE_BYTES (1 << 20)
#define RECENT_BYTES 4096
#define TAR_OVERHEAD_BYTES (32 << 10)

extern const char embedded_runtime_cpp_Dockerfile[], embedded_runtime_java_Dockerfile[];
extern const char embedded_resolves_sh[];

typedef struct {
    const Step *step;
    GString *pending; /* the start of a message */
    GString *recent;  /* the end of the build's output, which holds the cause of a failure */
    char *failure;
} Transcript;

typedef struct {
    const char *name;
    const char *dockerfile;
    bool may_build;
    bool must_build;
} Runtime;

static Runtime runtime_for(const Config *config, const JobSpec *spec, Language language)
{
    const Runtime runtimes[LANGUAGE_COUNT] = {
        [LANGUAGE_NATIVE] = {config->runtime_image, embedded_runtime_cpp_Dockerfile,
                             spec->build_images, spec->force_build},
        [LANGUAGE_JAVA] = {config->java_image, embedded_runtime_java_Dockerfile,
                           spec->build_java_image, spec->force_java_build},
    };
    return runtimes[language];
}

const char *image_for(const Config *config, Language language)
{
    return runtime_for(config, &(JobSpec){0}, language).name;
}

static bool find_with(Engine *engine, const char *name, GError **error)
{
    g_autofree char *escaped = g_uri_escape_string(name, "/:@", false);
    g_autoptr(Json) image = engine_ask(engine, "GET", NULL, error, "/images/%s/json", escaped);
    return image != NULL;
}

bool image_find(const Config *config, const char *name, GError **error)
{
    g_autoptr(Engine) engine = engine_connect(config->docker_host, error);
    return engine && find_with(engine, name, error);
}

bool image_check_awaited(const Config *config, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (!config->docker_wait || image_find(config, config->runtime_image, &cause))
        return true;
    if (fault_is(cause, FAULT_NOT_FOUND))
        return fail(error, FAULT_UNAVAILABLE, "the Docker daemon does not have the image %s yet",
                    config->runtime_image);
    return fail_with(error, &cause);
}

static void note_message(Transcript *transcript, const Json *message)
{
    const char *output = json_get_text(message, "stream");
    if (g_str_has_prefix(output, "Step "))
        step_log(transcript->step, LEVEL_INFO, CATEGORY_DOCKER, "%.100s", output);
    GString *recent = g_string_append(transcript->recent, output);
    if (recent->len > RECENT_BYTES)
        g_string_erase(recent, 0, (gssize)(recent->len - RECENT_BYTES));

    const char *failure = json_get_text(json_get(message, "errorDetail"), "message");
    if (*failure && !transcript->failure)
        transcript->failure = text_printable(failure, -1, 500);
}

static bool receive_messages(const char *bytes, size_t size, void *context)
{
    Transcript *transcript = context;
    GString *pending = g_string_append_len(transcript->pending, bytes, (gssize)size);
    for (const char *end; (end = memchr(pending->str, '\n', pending->len));) {
        g_autoptr(Json) message = json_parse(pending->str, end - pending->str, NULL);
        note_message(transcript, message);
        g_string_erase(pending, 0, end + 1 - pending->str);
    }
    return pending->len <= MAX_MESSAGE_BYTES;
}

/* The last error that apt printed says more than the daemon's "returned a non-zero code". */
static bool fail_as_told(const Transcript *transcript, GError **error)
{
    const char *output = transcript->recent->str;
    const char *line = g_strrstr(output, "E: ");
    g_autofree char *cause = line ? text_printable(line, (gssize)strcspn(line, "\n"), 300)
                                  : g_strdup(transcript->failure);
    Fault fault = engine_classify(output, engine_classify(transcript->failure, FAULT_REGISTRY));
    return fail(error, fault, "%s", cause);
}

static bool follow(Engine *engine, const Step *step, const char *path, GBytes *archive,
                   GError **error)
{
    g_autoptr(GString) pending = g_string_new(NULL);
    g_autoptr(GString) recent = g_string_new(NULL);
    Transcript transcript = {step, pending, recent};
    EngineRequest request = {"POST", path, NULL, archive, receive_messages, &transcript};
    g_autoptr(EngineCall) call = engine_call_start(engine, &request);
    g_autoptr(GError) cause = NULL;
    bool ended = engine_call_await_end(call, step->stop, &cause);
    g_autofree char *failure = transcript.failure;
    if (failure)
        return fail_as_told(&transcript, error);
    if (fault_is(cause, FAULT_NOT_FOUND))
        return fail(error, FAULT_REGISTRY, "%s", cause->message);
    return ended || fail_with(error, &cause);
}

/* The name to pull an image by. One that names its own registry is left alone. */
static char *mirrored(const char *name, const char *mirror)
{
    if (!*mirror || g_regex_match_simple("^([^/]*[.:][^/]*|localhost)/", name, G_REGEX_RAW, 0))
        return g_strdup(name);
    const char *scheme_end = strstr(mirror, "://");
    return g_build_path("/", scheme_end ? scheme_end + strlen("://") : mirror,
                        strchr(name, '/') ? "" : "library", name, NULL);
}

static bool pull(Engine *engine, const Step *step, const char *name, GError **error)
{
    g_autofree char *source = mirrored(name, step->config->registry_mirror);
    step_log(step, LEVEL_INFO, CATEGORY_DOCKER, "pulling the image %s", source);
    g_autoptr(GString) path = g_string_new("/images/create");
    engine_add_query(path, "fromImage", source);
    /* With no tag at all, the daemon would pull every one. */
    if (!g_regex_match_simple(":[^/]*$", name, G_REGEX_RAW, 0))
        engine_add_query(path, "tag", "latest");
    if (!follow(engine, step, path->str, NULL, error)) {
        g_prefix_error(error, "cannot pull the image %s: ", source);
        return false;
    }
    if (g_str_equal(source, name))
        return true;
    g_string_printf(path, "/images/%s/tag", source);
    engine_add_query(path, "repo", name);
    g_autoptr(Json) tagged = engine_ask(engine, "POST", NULL, error, "%s", path->str);
    return tagged != NULL;
}

static GBytes *archive_of(const char *dockerfile)
{
    size_t length = strlen(dockerfile);
    size_t capacity = length + TAR_OVERHEAD_BYTES;
    size_t used = 0;
    char *bytes = g_malloc(capacity);
    struct archive *tar = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, "Dockerfile");
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, (la_int64_t)length);
    if (archive_write_set_format_ustar(tar) != ARCHIVE_OK ||
        archive_write_open_memory(tar, bytes, capacity, &used) != ARCHIVE_OK ||
        archive_write_header(tar, entry) != ARCHIVE_OK ||
        archive_write_data(tar, dockerfile, length) < 0 || archive_write_close(tar) != ARCHIVE_OK)
        g_error("cannot archive the Dockerfile: %s", archive_error_string(tar));
    archive_entry_free(entry);
    archive_write_free(tar);
    return g_bytes_new_take(bytes, used);
}

/* The host's own distribution, where it has apt, so that sherpa-index finds its libraries. */
static char *base_image(const Config *config)
{
    g_autofree char *id = g_get_os_info(G_OS_INFO_KEY_ID);
    g_autofree char *version = g_get_os_info(G_OS_INFO_KEY_VERSION_ID);
    if (*config->runtime_base)
        return g_strdup(config->runtime_base);
    if (id && version && text_index(STRINGS("debian", "ubuntu"), id) >= 0)
        return g_strconcat(id, ":", version, NULL);
    return g_strdup("debian:stable");
}

static char *build_arguments(const char *base, GStrv proxies)
{
    g_autoptr(Json) arguments = json_object();
    json_set_text(arguments, "BASE", base);
    const char *llvm = g_strrstr(SHERPA_LLVM_BIN, "llvm");
    const char *digits = llvm ? strpbrk(llvm, G_CSET_DIGITS) : NULL;
    if (digits) {
        g_autofree char *version = g_strndup(digits, strspn(digits, G_CSET_DIGITS));
        json_set_text(arguments, "LLVM", version);
    }
    for (char **entry = proxies; *entry; entry++) {
        g_auto(GStrv) parts = g_strsplit(*entry, "=", 2);
        json_set_text(arguments, parts[0], parts[1]);
    }
    return json_print(arguments);
}

static void precheck_network(const Step *step, const char *base)
{
    SandboxSpec spec = sandbox_spec_for(step);
    spec.image = base;
    spec.network = true;
    SandboxCommand command = {.argv = STRINGS("sh", "-c", embedded_resolves_sh),
                              .timeout_sec = PRECHECK_TIMEOUT_SEC};
    g_auto(SandboxResult) result = {0};
    g_autoptr(Sandbox) sandbox = sandbox_open(&spec, NULL);
    if (sandbox && sandbox_run(sandbox, &command, &result, NULL) && result.status != 0)
        step_log(step, LEVEL_WARN, CATEGORY_DOCKER,
                 "containers cannot resolve the name of their package server, so the image may "
                 "not build; check the Docker daemon's DNS servers");
}

static bool build(Engine *engine, const Step *step, const Runtime *runtime, GError **error)
{
    const char *name = runtime->name;
    g_autofree char *base = base_image(step->config);
    if (!find_with(engine, base, NULL) && !pull(engine, step, base, error))
        return false;
    g_auto(GStrv) proxies = proxy_environment(step);
    if (step->config->network_precheck && !*proxies)
        precheck_network(step, base);

    step_log(step, LEVEL_INFO, CATEGORY_DOCKER,
             "building the image %s on %s; this takes some minutes, once", name, base);
    g_autofree char *arguments = build_arguments(base, proxies);
    g_autoptr(GString) path = g_string_new("/build?forcerm=1&networkmode=host");
    engine_add_query(path, "t", name);
    engine_add_query(path, "buildargs", arguments);
    engine_add_query(path, "nocache", runtime->must_build ? "1" : "0");
    g_autoptr(GBytes) archive = archive_of(runtime->dockerfile);
    if (follow(engine, step, path->str, archive, error))
        return true;
    g_prefix_error(error, "cannot build the image %s: ", name);
    return false;
}

bool image_make_ready(const Step *step, Language language, GError **error)
{
    if (!g_str_equal(sandbox_backend_name(step->config), "docker"))
        return true;
    g_autoptr(Engine) engine = engine_connect(step->config->docker_host, error);
    if (!engine)
        return false;
    container_remove_orphans(engine);

    const JobSpec *spec = &step->spec;
    Runtime runtime = runtime_for(step->config, spec, language);
    if (*spec->image && !g_str_equal(spec->image, runtime.name))
        return find_with(engine, spec->image, NULL) || pull(engine, step, spec->image, error);
    if (!runtime.must_build && find_with(engine, runtime.name, NULL))
        return true;
    return runtime.may_build || runtime.must_build ? build(engine, step, &runtime, error)
                                                   : pull(engine, step, runtime.name, error);
}
