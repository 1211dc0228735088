/*
 * The Docker back end: one container for a sandbox, and one exec for each command.
 *
 * The API cannot kill an exec, so a command is ended early by removing its container. The next
 * command then gets a new one.
 */
#include "base/clock.h"
#include "base/text.h"
#include "sandbox/backend.h"
#include "sandbox/docker/container.h"
#include "sandbox/docker/frames.h"

#include <string.h>

#define STATUS_TIMEOUT_SEC 10
#define STATUS_POLL_SEC 0.005
/* The statuses that a daemon gives to a command that it could not start. */
#define CANNOT_RUN 126
#define CANNOT_START 128

extern const char embedded_command_sh[];

typedef struct {
    const SandboxSpec *spec;
    Engine *engine;
    Container *container; /* NULL until a command needs one */

    /* Of the current command. */
    char *exec_id;
    EngineCall *output;
    Frames frames;
    Capture *capture;
    double started_at;
    bool exited;
} Docker;

static void *docker_open(const SandboxSpec *spec, GError **error)
{
    Engine *engine = engine_connect(spec->config->docker_host, error);
    if (!engine)
        return NULL;
    Docker *docker = g_new(Docker, 1);
    *docker = (Docker){.spec = spec, .engine = engine};
    return docker;
}

static Json *describe_exec(const Launch *launch)
{
    Account account = backend_account();
    g_autofree char *user = g_strdup_printf("%u:%u", account.uid, account.gid);
    g_autofree char *lifetime = g_strdup_printf("%d", launch->lifetime_sec);
    Json *argv = json_from_strv((char **)STRINGS("sh", "-c", embedded_command_sh, "sh", lifetime));
    for (const char *const *word = launch->argv; *word; word++)
        json_append(argv, json_string(*word));

    Json *exec = json_object();
    json_set(exec, "Cmd", argv);
    json_set(exec, "Env", json_from_strv(launch->environment));
    json_set_text(exec, "User", user);
    json_set_text(exec, "WorkingDir", launch->directory);
    json_set_bool(exec, "AttachStdout", true);
    json_set_bool(exec, "AttachStderr", true);
    return exec;
}

/* A complaint of the daemon's is kept too, as it explains the status that follows. */
static void capture_payload(FrameStream stream G_GNUC_UNUSED, const char *bytes, size_t size,
                            void *capture)
{
    capture_add(capture, bytes, size);
}

static bool receive_frames(const char *bytes, size_t size, void *self)
{
    Docker *docker = self;
    return frames_feed(&docker->frames, bytes, size, capture_payload, docker->capture);
}

/* Fails with `cause`, unless that comes of a daemon that has gone or restarted meanwhile. */
static bool fail_in_container(const Docker *docker, GError **cause, GError **error)
{
    if (container_lost_its_daemon(docker->container))
        return fail(error, FAULT_DOCKER_AWAY, "%s", (*cause)->message);
    return fail_with(error, cause);
}

static bool docker_start(void *self, const Launch *launch, GError **error)
{
    Docker *docker = self;
    if (!docker->container)
        docker->container = container_start(docker->engine, docker->spec, error);
    if (!docker->container)
        return false;

    g_autoptr(Json) description = describe_exec(launch);
    g_autoptr(GError) cause = NULL;
    g_autoptr(Json) exec = engine_ask(docker->engine, "POST", description, &cause,
                                      "/containers/%s/exec", container_id(docker->container));
    if (!exec)
        return fail_in_container(docker, &cause, error);
    docker->exec_id = g_strdup(json_get_text(exec, "Id"));
    docker->capture = launch->capture;
    docker->started_at = clock_unix();

    g_autofree char *path = g_strdup_printf("/exec/%s/start", docker->exec_id);
    g_autoptr(Json) attached = json_object();
    EngineRequest request = {"POST", path, attached, .on_data = receive_frames, .context = docker};
    docker->output = engine_call_start(docker->engine, &request);
    return true;
}

/* Podman forgets the process of every command that has ended, so that alone is no sign. */
static bool is_refusal(int status, const char *output)
{
    return status >= CANNOT_RUN && status <= CANNOT_START && !g_str_has_prefix(output, "timeout: ");
}

/* The output can end a moment before the daemon records the status. */
static bool read_status(const Docker *docker, int *status, GError **error)
{
    for (double end = clock_monotonic() + STATUS_TIMEOUT_SEC; clock_monotonic() < end;) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(Json) exec =
            engine_ask(docker->engine, "GET", NULL, &cause, "/exec/%s/json", docker->exec_id);
        if (!exec)
            return fail(error, FAULT_DOCKER_DAEMON, "the sandbox's container has gone: %s",
                        cause->message);
        if (json_get(exec, "ExitCode") && !json_get_bool(exec, "Running")) {
            *status = json_get_int(exec, "ExitCode");
            if (json_get_int(exec, "Pid") > 0 || !is_refusal(*status, docker->capture->text->str))
                return true;
            g_autofree char *complaint = text_printable(docker->capture->text->str, -1, 500);
            return fail(error, FAULT_SANDBOX, "Docker cannot start a command: %s",
                        g_strstrip(complaint));
        }
        clock_sleep(STATUS_POLL_SEC);
    }
    return fail(error, FAULT_DOCKER_DAEMON, "the Docker daemon lost a command's output");
}

static CommandState docker_advance(void *self, double seconds, int *status, GError **error)
{
    Docker *docker = self;
    g_autoptr(GError) cause = NULL;
    bool is_connected = engine_call_advance(docker->output, seconds, &cause);
    if (is_connected && !engine_call_is_finished(docker->output))
        return COMMAND_RUNNING;
    if (!is_connected || !read_status(docker, status, &cause)) {
        fail_in_container(docker, &cause, error);
        return COMMAND_FAULTED;
    }
    if (*status != 0 && container_ran_out_of_memory(docker->container, docker->started_at)) {
        backend_fail_memory(docker->spec->config, error);
        return COMMAND_FAULTED;
    }
    docker->exited = true;
    return COMMAND_EXITED;
}

static void docker_end(void *self)
{
    Docker *docker = self;
    /* Hang up first: the daemon does not remove a container whose output nobody is reading. */
    engine_call_free(docker->output);
    if (!docker->exited)
        container_remove(g_steal_pointer(&docker->container));
    g_free(docker->exec_id);
    *docker = (Docker){docker->spec, docker->engine, docker->container};
}

static void docker_close(void *self)
{
    Docker *docker = self;
    container_remove(docker->container);
    engine_close(docker->engine);
    g_free(docker);
}

const Backend docker_backend = {
    .name = "docker",
    .open = docker_open,
    .start = docker_start,
    .advance = docker_advance,
    .end = docker_end,
    .close = docker_close,
};
