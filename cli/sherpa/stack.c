#include "sherpa/stack.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/program.h"
#include "base/text.h"
#include "sherpa/postgres.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/statvfs.h>

/* The children of a command that was killed hold its lock until the last of them is gone. */
#define LOCK_PATIENCE_SEC 3.0
#define DATABASE_PATIENCE_SEC 120.0
#define EXTERNAL_DATABASE_PATIENCE_SEC 5.0
#define POLL_SEC 0.01
/* The database cannot start a new log segment in less, so it could not record the failure. */
#define MIN_FREE_BYTES (2 << 20)
#define FULL_DISK_PATIENCE_SEC 2.0

static const struct {
    const char *prefix;
    const char *services;
} secrets[] = {
    {"SHERPA_MODEL_KEY", "planner fixer"}, {"MINIMAX_API_KEY", "planner fixer"},
    {"SHERPA_GIT_CREDENTIALS", "builder"}, {"SHERPA_PACKAGE_SOURCES", "builder"},
    {"SHERPA_MAVEN_SETTINGS", "builder"},  {"SHERPA_API_TOKEN", "api"},
};

struct Stack {
    Folder *state;
    int lock_fd;
    Supervisor *supervisor;
    Folder *data; /* NULL if the database is not ours */
    Store *store;
    double had_room_at;
    bool is_serving;
    const char *outage; /* what it is waiting out, or NULL */
};

static bool lock_state(Stack *stack, GError **error)
{
    stack->lock_fd = openat(folder_fd(stack->state), "lock", O_RDWR | O_CREAT | O_CLOEXEC, 0644);
    if (stack->lock_fd < 0)
        return fail_errno(error, "cannot write in %s", folder_path(stack->state));
    double deadline = clock_monotonic() + LOCK_PATIENCE_SEC;
    while (flock(stack->lock_fd, LOCK_EX | LOCK_NB) < 0) {
        if (clock_monotonic() > deadline)
            return fail(error, FAULT_INVALID,
                        "another sherpa is working in %s. Wait for it, or stop it with Ctrl-C.",
                        folder_path(stack->state));
        clock_sleep(POLL_SEC);
    }
    return true;
}

static bool await_database(Stack *stack, double patience_sec, GError **error)
{
    double deadline = clock_monotonic() + patience_sec;
    while (stack_tend(stack, error)) {
        g_autoptr(GError) cause = NULL;
        if (store_migrate(stack->store, &cause))
            return true;
        if (!fault_is(cause, FAULT_UNAVAILABLE) || clock_monotonic() > deadline)
            return fail_with(error, &cause);
        clock_sleep(POLL_SEC);
    }
    return false;
}

static bool start_database(Stack *stack, Config *config, GError **error)
{
    if (!(stack->data = postgres_start(stack->state, stack->lock_fd, stack->supervisor, error)))
        return false;
    config_replace(&config->database_url, postgres_url(folder_fd(stack->data)));
    return await_database(stack, DATABASE_PATIENCE_SEC, error);
}

static bool reach_database(Stack *stack, GError **error)
{
    if (await_database(stack, EXTERNAL_DATABASE_PATIENCE_SEC, error))
        return true;
    g_prefix_error(error, "cannot use the database that SHERPA_DATABASE_URL names: ");
    return false;
}

Stack *stack_open(const char *state_path, Config *config, GError **error)
{
    g_autoptr(Stack) stack = g_new0(Stack, 1);
    *stack = (Stack){.lock_fd = -1, .supervisor = supervisor_new()};
    if (!(stack->state = folder_create(state_path, error)) || !lock_state(stack, error))
        return NULL;
    stack->store = store_new(config);
    stack->had_room_at = clock_monotonic();
    bool answers =
        *config->database_url ? reach_database(stack, error) : start_database(stack, config, error);
    return answers ? g_steal_pointer(&stack) : NULL;
}

void stack_close(Stack *stack)
{
    store_free(stack->store);
    supervisor_free(stack->supervisor);
    g_clear_pointer(&stack->data, folder_close);
    g_clear_pointer(&stack->state, folder_close);
    fd_close(&stack->lock_fd);
    g_free(stack);
}

Store *stack_store(const Stack *stack)
{
    return stack->store;
}

bool stack_start_kafka(Stack *stack, const KafkaProgram *program, int port, GError **error)
{
    return kafka_start(program, port, stack->state, stack->lock_fd, stack->supervisor, error);
}

static bool may_see(const char *service, const char *variable)
{
    for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++) {
        if (g_str_has_prefix(variable, secrets[i].prefix))
            return strstr(secrets[i].services, service) != NULL;
    }
    return true;
}

static GStrv environment_for(const Stack *stack, const char *service, const Json *settings)
{
    g_autofree char *url = postgres_url(POSTGRES_DATA_FD);
    g_auto(GStrv) all = g_get_environ();
    if (stack->data)
        all = g_environ_setenv(all, "SHERPA_DATABASE_URL", url, true);
    json_each (setting, settings) {
        if (!json_is_object(setting))
            all = g_environ_setenv(all, json_key(setting), json_text(setting), true);
    }
    json_each (setting, json_get(settings, service))
        all = g_environ_setenv(all, json_key(setting), json_text(setting), true);
    if (!g_str_equal(service, "api") &&
        g_strcmp0(g_environ_getenv(all, "SHERPA_LISTEN"), "off") != 0)
        all = g_environ_unsetenv(all, "SHERPA_LISTEN");

    g_autoptr(GStrvBuilder) visible = g_strv_builder_new();
    for (char **variable = all; *variable; variable++) {
        /* libpq's own variables do not describe a private database. */
        if (may_see(service, *variable) && !(stack->data && g_str_has_prefix(*variable, "PG")))
            g_strv_builder_add(visible, *variable);
    }
    return g_strv_builder_end(visible);
}

bool stack_start_services(Stack *stack, const Json *settings, GError **error)
{
    g_autofree char *log_path = g_build_filename(folder_path(stack->state), "services.log", NULL);
    for (const char *const *service = STRINGS("api", "builder", "planner", "runner", "fixer");
         *service; service++) {
        g_autofree char *name = g_strconcat("sherpa-", *service, NULL);
        g_autofree char *program = program_sibling(name);
        g_auto(GStrv) environment = environment_for(stack, *service, settings);
        ChildSpec spec = {
            .name = name,
            .log_path = log_path,
            .process = {STRINGS(program), (const char *const *)environment,
                        .descriptors = {[POSTGRES_DATA_FD] =
                                            stack->data ? folder_fd(stack->data) : 0,
                                        [POSTGRES_LOCK_FD] = stack->lock_fd}},
            .stop_signal = SIGTERM,
            .rank = 1,
        };
        if (!supervisor_start(stack->supervisor, &spec, error))
            return false;
    }
    return true;
}

/* Whatever dies meanwhile would only die again, so it is started once the outage is over. */
static bool is_waiting_out(Stack *stack, bool has_room)
{
    const char *outage = !folder_is_in_place(stack->state) ? "has been moved. Put it back"
                         : !has_room                       ? "is on a full disk. Free some space"
                                                           : NULL;
    if (outage && outage != stack->outage)
        g_printerr("%s %s, and Sherpa goes on.\n", folder_path(stack->state), outage);
    else if (!outage && stack->outage)
        g_printerr("%s can be written again.\n", folder_path(stack->state));
    stack->outage = outage;
    return outage != NULL;
}

bool stack_tend(Stack *stack, GError **error)
{
    struct statvfs disk;
    bool has_room = fstatvfs(folder_fd(stack->state), &disk) < 0 || disk.f_blocks == 0 ||
                    disk.f_bavail * disk.f_frsize >= MIN_FREE_BYTES;
    if (has_room)
        stack->had_room_at = clock_monotonic();
    if (stack->is_serving && is_waiting_out(stack, has_room))
        return true;

    g_autoptr(GError) cause = NULL;
    bool alive = supervisor_tend(stack->supervisor, &cause);
    if (!has_room && (!alive || clock_monotonic() - stack->had_room_at > FULL_DISK_PATIENCE_SEC))
        return fail(error, FAULT_RESOURCE_EXHAUSTED, "the disk that holds %s is full",
                    folder_path(stack->state));
    return alive || fail_with(error, &cause);
}

void stack_report_deaths(Stack *stack)
{
    stack->is_serving = true;
    supervisor_report_deaths(stack->supervisor);
}
