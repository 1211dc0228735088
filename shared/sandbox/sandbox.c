/* What is the same for both back ends: the choice between them, and watching over a command. */
#include "sandbox/sandbox.h"

#include "base/text.h"
#include "sandbox/backend.h"
#include "sandbox/custody.h"
#include "sandbox/image.h"
#include "sandbox/pace.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/statvfs.h>

#define TICK_SEC 0.1
#define PROBE_TIMEOUT_SEC 30
#define FULL_DISK_BYTES (64 << 10)

struct Sandbox {
    SandboxSpec spec;
    const Backend *backend;
    void *self;
    gint64 initial_bytes; /* in the writable folders before the first command, or -1 */
};

void sandbox_result_clear(SandboxResult *result)
{
    if (result->output)
        g_string_free(result->output, true);
    *result = (SandboxResult){0};
}

static const Backend *backend_named(const char *name)
{
    return g_str_equal(name, docker_backend.name) ? &docker_backend : &bwrap_backend;
}

const char *sandbox_backend_name(const Config *config)
{
    if (!g_str_equal(config->sandbox, "auto"))
        return backend_named(config->sandbox)->name;
    g_autoptr(GError) error = NULL;
    if (image_find(config, config->runtime_image, &error))
        return docker_backend.name;
    /* A daemon that answers can build the image, which beats having no sandbox. */
    bool last_resort = fault_is(error, FAULT_NOT_FOUND) && !bwrap_is_installed();
    return last_resort ? docker_backend.name : bwrap_backend.name;
}

/* Docker would make these as root, and a service that is not root could not remove them. */
static bool make_mount_points(const SandboxSpec *spec, GError **error)
{
    each_mount (mount, spec) {
        const SandboxMount *outer = NULL;
        for (const SandboxMount *earlier = spec->mounts; earlier < mount; earlier++) {
            if (g_str_has_prefix(mount->at, earlier->at) && mount->at[strlen(earlier->at)] == '/')
                outer = earlier;
        }
        if (!outer || !outer->writable)
            continue;
        g_autoptr(Folder) point =
            folder_make(outer->folder, mount->at + strlen(outer->at) + 1, error);
        if (!point)
            return false;
    }
    return true;
}

static Sandbox *open_on(const Backend *backend, const SandboxSpec *spec, GError **error)
{
    g_autofree Sandbox *sandbox = g_new(Sandbox, 1);
    *sandbox = (Sandbox){.spec = *spec, .backend = backend, .initial_bytes = -1};
    sandbox->self = backend->open(&sandbox->spec, error);
    return sandbox->self ? g_steal_pointer(&sandbox) : NULL;
}

Sandbox *sandbox_open(const SandboxSpec *spec, GError **error)
{
    return open_on(backend_named(sandbox_backend_name(spec->config)), spec, error);
}

void sandbox_close(Sandbox *sandbox)
{
    if (!sandbox)
        return;
    sandbox->backend->close(sandbox->self);
    g_free(sandbox);
}

static bool lend_folders(Sandbox *sandbox, GError **error)
{
    gint64 bytes = 0;
    if (!make_mount_points(&sandbox->spec, error) ||
        !custody_pass(&sandbox->spec, CUSTODY_LEND, &bytes, error))
        return false;
    if (sandbox->initial_bytes < 0)
        sandbox->initial_bytes = bytes;
    return true;
}

static bool check_folders(const Sandbox *sandbox, CustodyPass pass, GError **error)
{
    int limit_mb = sandbox->spec.config->sandbox_disk_mb;
    gint64 bytes = 0;
    if (!custody_pass(&sandbox->spec, pass, &bytes, error))
        return false;
    if (bytes - sandbox->initial_bytes > limit_mb * MEBIBYTE)
        return fail(error, FAULT_RESOURCE_EXHAUSTED,
                    "the sandbox wrote more than %d MiB to disk (SHERPA_SANDBOX_DISK_MB) and was "
                    "stopped",
                    limit_mb);
    return true;
}

/* Tools report a full disk in many ways, and some as if their input were at fault. */
static bool check_free_space(const SandboxSpec *spec, GError **error)
{
    each_mount (mount, spec) {
        struct statvfs disk;
        if (mount->writable && fstatvfs(folder_fd(mount->folder), &disk) == 0 &&
            disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < FULL_DISK_BYTES)
            return fail(error, FAULT_RESOURCE_EXHAUSTED,
                        "no space is left on the disk that holds %s", folder_path(mount->folder));
    }
    return true;
}

/* Returns when the command has ended or must be ended. */
static bool watch(const Sandbox *sandbox, const SandboxCommand *command, double timeout_sec,
                  SandboxResult *result, GError **error)
{
    double now = clock_monotonic();
    double deadline = now + timeout_sec;
    double next_tick = now + TICK_SEC;
    double next_measure = pace_next(now);

    for (; stop_check(sandbox->spec.stop, error); now = clock_monotonic()) {
        if (now >= deadline) {
            result->end = SANDBOX_TIMED_OUT;
            return true;
        }
        double wait_sec = fmax(fmin(next_tick, deadline) - now, 0);
        CommandState state =
            sandbox->backend->advance(sandbox->self, wait_sec, &result->status, error);
        if (state != COMMAND_RUNNING)
            return state == COMMAND_EXITED;

        now = clock_monotonic();
        if (now >= next_measure) {
            if (!check_folders(sandbox, CUSTODY_MEASURE, error))
                return false;
            next_measure = pace_next(now);
        }
        if (now >= next_tick) {
            next_tick = now + TICK_SEC;
            if (command->on_tick && !command->on_tick(command->context)) {
                result->end = SANDBOX_DISMISSED;
                return true;
            }
        }
    }
    return false;
}

static GStrv environment_of(const SandboxCommand *command)
{
    /* Only with the last does a generated harness make calls that may delete or start things. */
    GStrv environment =
        g_strdupv((char **)STRINGS("HOME=/tmp", "LANG=C.UTF-8", "HARNESS_CONTAINED=1"));
    for (const char *const *entry = command->environment; entry && *entry; entry++) {
        g_auto(GStrv) parts = g_strsplit(*entry, "=", 2);
        g_assert(parts[0] && parts[1]);
        environment = g_environ_setenv(environment, parts[0], parts[1], true);
    }
    return environment;
}

static bool execute(const Sandbox *sandbox, const SandboxCommand *command, SandboxResult *result,
                    GError **error)
{
    double timeout_sec = command->timeout_sec > 0 ? command->timeout_sec : INFINITY;
    g_auto(GStrv) environment = environment_of(command);
    Capture capture = {command, result->output};
    Launch launch = {
        .argv = command->argv,
        .environment = environment,
        .directory = command->directory ? command->directory : "/tmp",
        .lifetime_sec = backend_lifetime(fmin(timeout_sec, stop_seconds_left(sandbox->spec.stop))),
        .capture = &capture,
    };
    bool done = sandbox->backend->start(sandbox->self, &launch, error) &&
                watch(sandbox, command, timeout_sec, result, error);
    sandbox->backend->end(sandbox->self);
    capture_finish(&capture);
    return done;
}

bool sandbox_run(Sandbox *sandbox, const SandboxCommand *command, SandboxResult *result,
                 GError **error)
{
    sandbox_result_clear(result);
    *result = (SandboxResult){.status = 128 + SIGKILL, .output = g_string_new(NULL)};
    if (!stop_check(sandbox->spec.stop, error) || !lend_folders(sandbox, error))
        return false;
    bool done = execute(sandbox, command, result, error);
    bool within_limit = check_folders(sandbox, CUSTODY_RECLAIM, done ? error : NULL);
    return done && within_limit && (result->status == 0 || check_free_space(&sandbox->spec, error));
}

bool sandbox_probe(const Config *config, const char *backend, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (backend_named(backend) == &docker_backend &&
        !image_find(config, config->runtime_image, &cause))
        return fault_is(cause, FAULT_NOT_FOUND) || fail_with(error, &cause);

    Stop stop = {0};
    SandboxSpec spec = {.config = config, .stop = &stop, .name = "probe"};
    SandboxCommand command = {.argv = STRINGS("true"), .timeout_sec = PROBE_TIMEOUT_SEC};
    g_auto(SandboxResult) result = {0};
    g_autoptr(Sandbox) sandbox = open_on(backend_named(backend), &spec, error);
    if (!sandbox || !sandbox_run(sandbox, &command, &result, error))
        return false;
    if (result.status == 0)
        return true;
    g_autofree char *output = text_printable(result.output->str, -1, 300);
    return fail(error, FAULT_SANDBOX,
                "a %s sandbox starts, but a command in it ends with status %d (%s); check that "
                "it has coreutils and util-linux",
                backend, result.status, g_strstrip(output));
}
