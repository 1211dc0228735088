#include "sherpa/supervisor.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/text.h"
#include "sherpa/signals.h"
#include "workspace/folder.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <string.h>

/* A child that dies this many times in a row, each time this young, is not started again. */
#define MAX_EARLY_DEATHS 5
#define EARLY_DEATH_SEC 2.0
#define RESTART_PAUSE_SEC 0.2
#define SIGNAL_POLL_SEC 0.05
#define STOP_GRACE_SEC 15.0
#define QUOTED_LOG_BYTES 2000

typedef struct {
    ChildSpec spec; /* it owns its strings */
    Account account;
    pid_t pid; /* 0 while it is dead */
    double changed_at;
    int early_deaths;
} Child;

struct Supervisor {
    GPtrArray *children;
    bool reports_deaths;
};

static void child_free(void *data)
{
    Child *child = data;
    g_free((char *)child->spec.name);
    g_free((char *)child->spec.log_path);
    g_free((char *)child->spec.process.directory);
    g_strfreev((char **)child->spec.process.argv);
    g_strfreev((char **)child->spec.process.environment);
    g_free(child);
}

static Child *child_new(const ChildSpec *spec)
{
    Child *child = g_new0(Child, 1);
    child->spec = *spec;
    child->spec.name = g_strdup(spec->name);
    child->spec.log_path = g_strdup(spec->log_path);
    ProcessSpec *process = &child->spec.process;
    process->directory = g_strdup(process->directory);
    process->argv = (const char *const *)g_strdupv((char **)process->argv);
    process->environment = (const char *const *)g_strdupv((char **)process->environment);
    if (process->account) {
        child->account = *process->account;
        process->account = &child->account;
    }
    return child;
}

static pid_t launch(const ChildSpec *spec, GError **error)
{
    SCOPED_FD int log = open(spec->log_path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644);
    if (log < 0) {
        fail_errno(error, "cannot write %s", spec->log_path);
        return -1;
    }
    ProcessSpec process = spec->process;
    process.descriptors[STDOUT_FILENO] = process.descriptors[STDERR_FILENO] = log;
    return process_start(&process, error);
}

static bool fail_with_log(const ChildSpec *spec, int status, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(spec->log_path);
    g_autofree char *name = g_path_get_basename(spec->log_path);
    g_autoptr(Folder) folder = folder_open(parent, NULL);
    g_autoptr(GString) tail =
        folder ? folder_read_tail(folder, name, QUOTED_LOG_BYTES, NULL) : NULL;
    const char *text = tail ? g_strchomp(tail->str) : "";
    const char *last_line = strrchr(text, '\n') ? strrchr(text, '\n') + 1 : text;
    if (strstr(text, "No space left on device"))
        return fail(error, FAULT_RESOURCE_EXHAUSTED, "the disk that holds %s is full", parent);
    return fail(error, FAULT_SYSTEM, "%s ended with status %d: %s. Its log is %s.", spec->name,
                status, last_line, spec->log_path);
}

bool supervisor_run_once(const ChildSpec *spec, GError **error)
{
    int status = 0;
    pid_t pid = launch(spec, error);
    if (pid < 0)
        return false;
    while (!process_wait(pid, spec->interruptible ? SIGNAL_POLL_SEC : INFINITY, &status)) {
        if (!signals_sleep(0, error)) {
            process_end(pid, 0, 0);
            return false;
        }
    }
    return status == 0 || fail_with_log(spec, status, error);
}

Supervisor *supervisor_new(void)
{
    Supervisor *supervisor = g_new0(Supervisor, 1);
    supervisor->children = g_ptr_array_new_with_free_func(child_free);
    return supervisor;
}

static bool revive(Child *child, GError **error)
{
    pid_t pid = launch(&child->spec, error);
    child->pid = MAX(pid, 0);
    child->changed_at = clock_monotonic();
    return pid > 0;
}

bool supervisor_start(Supervisor *supervisor, const ChildSpec *spec, GError **error)
{
    Child *child = child_new(spec);
    g_ptr_array_add(supervisor->children, child);
    return revive(child, error);
}

void supervisor_report_deaths(Supervisor *supervisor)
{
    supervisor->reports_deaths = true;
}

static bool tend(const Supervisor *supervisor, Child *child, GError **error)
{
    double age = clock_monotonic() - child->changed_at;
    int status = 0;
    if (!child->pid)
        return age < RESTART_PAUSE_SEC || revive(child, error);
    if (!process_wait(child->pid, 0, &status))
        return true;
    child->pid = 0;
    child->changed_at = clock_monotonic();
    /* A kill from outside says nothing about whether it can run. */
    bool failed_early = age < MAX(EARLY_DEATH_SEC, child->spec.startup_sec) && status != 0 &&
                        status != 128 + SIGKILL && status != 128 + SIGTERM;
    child->early_deaths = failed_early ? child->early_deaths + 1 : 0;
    if (child->early_deaths >= MAX_EARLY_DEATHS)
        return fail_with_log(&child->spec, status, error);
    if (supervisor->reports_deaths)
        g_printerr("%s ended with status %d, and is started again.\n", child->spec.name, status);
    return true;
}

bool supervisor_tend(Supervisor *supervisor, GError **error)
{
    for (guint i = 0; i < supervisor->children->len; i++) {
        if (!tend(supervisor, supervisor->children->pdata[i], error))
            return false;
    }
    return true;
}

static void stop_rank(const Supervisor *supervisor, int rank)
{
    for (guint i = 0; i < supervisor->children->len; i++) {
        const Child *child = supervisor->children->pdata[i];
        if (child->pid && child->spec.rank == rank)
            kill(child->pid, child->spec.stop_signal);
    }
    double deadline = clock_monotonic() + STOP_GRACE_SEC;
    for (guint i = 0; i < supervisor->children->len; i++) {
        const Child *child = supervisor->children->pdata[i];
        if (child->pid && child->spec.rank == rank)
            process_end(child->pid, 0, deadline - clock_monotonic());
    }
}

void supervisor_free(Supervisor *supervisor)
{
    int rank = 0;
    for (guint i = 0; i < supervisor->children->len; i++)
        rank = MAX(rank, ((const Child *)supervisor->children->pdata[i])->spec.rank);
    for (; rank >= 0; rank--)
        stop_rank(supervisor, rank);
    g_ptr_array_unref(supervisor->children);
    g_free(supervisor);
}
