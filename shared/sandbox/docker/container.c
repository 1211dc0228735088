#include "sandbox/docker/container.h"

#include "base/clock.h"
#include "base/text.h"
#include "sandbox/backend.h"

#define LABEL "sherpa.sandbox"
#define KEEPER_USER "65533:65533"
#define KEEPER_PROCESSES 3
#define ORPHAN_AGE_SEC 300
#define EVENTS_TIMEOUT_SEC 5

struct Container {
    Engine *engine;
    char *id;
    EngineCall *lifeline;
};

static void set_strings(Json *object, const char *key, const char *const *strings)
{
    json_set(object, key, json_from_strv((char *const *)strings));
}

static void add_ulimit(Json *host, const char *name, gint64 value)
{
    Json *limit = json_append(json_ensure_array(host, "Ulimits"), json_object());
    json_set_text(limit, "Name", name);
    json_set_number(limit, "Soft", (double)value);
    json_set_number(limit, "Hard", (double)value);
}

static void add_limits(Json *host, const Config *config)
{
    double memory = (double)(config->sandbox_memory_mb * MEBIBYTE);
    json_set_number(host, "Memory", memory);
    json_set_number(host, "MemorySwap", memory);
    json_set_number(host, "PidsLimit", config->sandbox_processes + KEEPER_PROCESSES);
    add_ulimit(host, "core", 0);
    add_ulimit(host, "fsize", backend_max_file_bytes(config));
    g_autofree char *tmp =
        g_strdup_printf("rw,exec,nosuid,nodev,mode=1777,size=%dm", config->sandbox_tmp_mb);
    json_set_text(json_ensure_object(host, "Tmpfs"), "/tmp", tmp);
}

/* Unlike Binds, Mounts refuses a source that the daemon cannot see. */
static void add_mounts(Json *host, const SandboxSpec *spec)
{
    each_mount (mount, spec) {
        Json *entry = json_append(json_ensure_array(host, "Mounts"), json_object());
        json_set_text(entry, "Type", "bind");
        json_set_text(entry, "Source", folder_path(mount->folder));
        json_set_text(entry, "Target", mount->at);
        json_set_bool(entry, "ReadOnly", !mount->writable);
    }
}

static Json *describe(const SandboxSpec *spec, const char *image)
{
    g_autofree char *lifetime =
        g_strdup_printf("%d", backend_lifetime(stop_seconds_left(spec->stop)));
    Json *container = json_object();
    json_set_text(container, "Image", image);
    json_set_text(container, "User", KEEPER_USER);
    set_strings(container, "Entrypoint", STRINGS("timeout", "--signal=KILL", lifetime, "cat"));
    json_set_text(json_ensure_object(container, "Labels"), LABEL, spec->name);
    set_strings(json_ensure_object(container, "Healthcheck"), "Test", STRINGS("NONE"));
    json_set_bool(container, "OpenStdin", true);
    json_set_bool(container, "StdinOnce", true);

    Json *host = json_ensure_object(container, "HostConfig");
    /* On the host's network an address means what it meant to the policy that admitted it. */
    json_set_text(host, "NetworkMode", spec->network ? "host" : "none");
    json_set_bool(host, "Init", true);
    json_set_bool(host, "AutoRemove", true);
    json_set_bool(host, "ReadonlyRootfs", true);
    set_strings(host, "CapDrop", STRINGS("ALL"));
    set_strings(host, "SecurityOpt", STRINGS("no-new-privileges"));
    json_set_text(json_ensure_object(host, "LogConfig"), "Type", "none");
    add_limits(host, spec->config);
    add_mounts(host, spec);
    return container;
}

static char *create(Engine *engine, const SandboxSpec *spec, GError **error)
{
    const char *image = spec->image ? spec->image : spec->config->runtime_image;
    g_autoptr(Json) description = describe(spec, image);
    g_autoptr(GError) cause = NULL;
    g_autoptr(Json) created = engine_ask(engine, "POST", description, &cause, "/containers/create");
    if (created)
        return g_strdup(json_get_text(created, "Id"));
    if (fault_is(cause, FAULT_NOT_FOUND))
        fail(error, FAULT_REGISTRY, "the Docker daemon lacks the image %s", image);
    else
        fail_with(error, &cause);
    return NULL;
}

Container *container_start(Engine *engine, const SandboxSpec *spec, GError **error)
{
    char *id = create(engine, spec, error);
    if (!id)
        return NULL;
    g_autofree char *attach = g_strdup_printf("/containers/%s/attach?stream=1&stdin=1", id);
    g_autoptr(Container) container = g_new(Container, 1);
    *container =
        (Container){engine, id, engine_call_start(engine, &(EngineRequest){"POST", attach})};
    if (!engine_call_await_answer(container->lifeline, error))
        return NULL;
    g_autoptr(Json) started = engine_ask(engine, "POST", NULL, error, "/containers/%s/start", id);
    return started ? g_steal_pointer(&container) : NULL;
}

const char *container_id(const Container *container)
{
    return container->id;
}

static void add_filters(GString *path, const char *const *names_and_values)
{
    g_autoptr(Json) filters = json_object();
    for (const char *const *pair = names_and_values; *pair; pair += 2)
        set_strings(filters, pair[0], STRINGS(pair[1]));
    g_autofree char *text = json_print(filters);
    engine_add_query(path, "filters", text);
}

static bool note_event(const char *bytes G_GNUC_UNUSED, size_t size, void *seen)
{
    *(bool *)seen |= size > 0;
    return true;
}

/* A daemon keeps its recent events in memory. */
static bool daemon_recalls(const Container *container, const char *event, double since)
{
    g_autoptr(GString) path = g_string_new(NULL);
    g_string_printf(path, "/events?since=%.6f&until=%.6f", since, clock_unix());
    add_filters(path, STRINGS("container", container->id, "event", event));
    bool seen = false;
    EngineRequest request = {"GET", path->str, .on_data = note_event, .context = &seen};
    g_autoptr(EngineCall) call = engine_call_start(container->engine, &request);
    Stop stop = {.deadline = clock_monotonic() + EVENTS_TIMEOUT_SEC};
    return engine_call_await_end(call, &stop, NULL) && seen;
}

/* Older daemons set OOMKilled only once the container has stopped, but all log the event. */
bool container_ran_out_of_memory(const Container *container, double since)
{
    return daemon_recalls(container, "oom", since);
}

bool container_lost_its_daemon(const Container *container)
{
    return !daemon_recalls(container, "start", 1);
}

/* A failure means that it has gone already, or will when its lifeline is cut. */
static void remove_by_id(Engine *engine, const char *id)
{
    json_free(engine_ask(engine, "DELETE", NULL, NULL, "/containers/%s?force=1&v=1", id));
}

void container_remove(Container *container)
{
    if (!container)
        return;
    remove_by_id(container->engine, container->id);
    engine_call_free(container->lifeline);
    g_free(container->id);
    g_free(container);
}

void container_remove_orphans(Engine *engine)
{
    g_autoptr(GString) path = g_string_new("/containers/json?all=1");
    add_filters(path, STRINGS("label", LABEL, "status", "created"));
    g_autoptr(Json) unstarted = engine_ask(engine, "GET", NULL, NULL, "%s", path->str);
    json_each (each, unstarted) {
        if (json_get_number(each, "Created") < clock_unix() - ORPHAN_AGE_SEC)
            remove_by_id(engine, json_get_text(each, "Id"));
    }
}
