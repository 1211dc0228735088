#include "sherpa/crew.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/text.h"
#include "sherpa/signals.h"
#include "workspace/folder.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <string.h>

/* A member that dies this many times in a row, each time this young, is not started again. */
#define MAX_EARLY_DEATHS 5
#define EARLY_DEATH_SEC 2.0
#define RESTART_PAUSE_SEC 0.2
#define SIGNAL_POLL_SEC 0.05
#define STOP_GRACE_SEC 15.0
#define QUOTED_LOG_BYTES 2000

typedef struct {
    Recruit recruit; /* it owns its strings */
    Account account;
    pid_t pid; /* 0 while it is dead */
    double changed_at;
    int early_deaths;
} Member;

struct Crew {
    GPtrArray *members;
    bool reports_deaths;
};

static void member_free(void *data)
{
    Member *member = data;
    g_free((char *)member->recruit.name);
    g_free((char *)member->recruit.log_path);
    g_free((char *)member->recruit.process.directory);
    g_strfreev((char **)member->recruit.process.argv);
    g_strfreev((char **)member->recruit.process.environment);
    g_free(member);
}

static Member *member_new(const Recruit *recruit)
{
    Member *member = g_new0(Member, 1);
    member->recruit = *recruit;
    member->recruit.name = g_strdup(recruit->name);
    member->recruit.log_path = g_strdup(recruit->log_path);
    ProcessSpec *process = &member->recruit.process;
    process->directory = g_strdup(process->directory);
    process->argv = (const char *const *)g_strdupv((char **)process->argv);
    process->environment = (const char *const *)g_strdupv((char **)process->environment);
    if (process->account) {
        member->account = *process->account;
        process->account = &member->account;
    }
    return member;
}

static pid_t launch(const Recruit *recruit, GError **error)
{
    SCOPED_FD int log = open(recruit->log_path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644);
    if (log < 0) {
        fail_errno(error, "cannot write %s", recruit->log_path);
        return -1;
    }
    ProcessSpec process = recruit->process;
    process.descriptors[STDOUT_FILENO] = process.descriptors[STDERR_FILENO] = log;
    return process_start(&process, error);
}

static bool fail_with_log(const Recruit *recruit, int status, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(recruit->log_path);
    g_autofree char *name = g_path_get_basename(recruit->log_path);
    g_autoptr(Folder) folder = folder_open(parent, NULL);
    g_autoptr(GString) tail =
        folder ? folder_read_tail(folder, name, QUOTED_LOG_BYTES, NULL) : NULL;
    const char *text = tail ? g_strchomp(tail->str) : "";
    const char *last_line = strrchr(text, '\n') ? strrchr(text, '\n') + 1 : text;
    if (strstr(text, "No space left on device"))
        return fail(error, FAULT_RESOURCE_EXHAUSTED, "the disk that holds %s is full", parent);
    return fail(error, FAULT_SYSTEM, "%s ended with status %d: %s. Its log is %s.", recruit->name,
                status, last_line, recruit->log_path);
}

bool crew_run_once(const Recruit *recruit, GError **error)
{
    int status = 0;
    pid_t pid = launch(recruit, error);
    if (pid < 0)
        return false;
    while (!process_wait(pid, recruit->interruptible ? SIGNAL_POLL_SEC : INFINITY, &status)) {
        if (!signals_sleep(0, error)) {
            process_end(pid, 0, 0);
            return false;
        }
    }
    return status == 0 || fail_with_log(recruit, status, error);
}

Crew *crew_new(void)
{
    Crew *crew = g_new0(Crew, 1);
    crew->members = g_ptr_array_new_with_free_func(member_free);
    return crew;
}

static bool revive(Member *member, GError **error)
{
    pid_t pid = launch(&member->recruit, error);
    member->pid = MAX(pid, 0);
    member->changed_at = clock_monotonic();
    return pid > 0;
}

bool crew_start(Crew *crew, const Recruit *recruit, GError **error)
{
    Member *member = member_new(recruit);
    g_ptr_array_add(crew->members, member);
    return revive(member, error);
}

void crew_report_deaths(Crew *crew)
{
    crew->reports_deaths = true;
}

static bool tend(const Crew *crew, Member *member, GError **error)
{
    double age = clock_monotonic() - member->changed_at;
    int status = 0;
    if (!member->pid)
        return age < RESTART_PAUSE_SEC || revive(member, error);
    if (!process_wait(member->pid, 0, &status))
        return true;
    member->pid = 0;
    member->changed_at = clock_monotonic();
    /* A kill from outside says nothing about whether it can run. */
    bool failed_early = age < MAX(EARLY_DEATH_SEC, member->recruit.startup_sec) && status != 0 &&
                        status != 128 + SIGKILL && status != 128 + SIGTERM;
    member->early_deaths = failed_early ? member->early_deaths + 1 : 0;
    if (member->early_deaths >= MAX_EARLY_DEATHS)
        return fail_with_log(&member->recruit, status, error);
    if (crew->reports_deaths)
        g_printerr("%s ended with status %d, and is started again.\n", member->recruit.name,
                   status);
    return true;
}

bool crew_tend(Crew *crew, GError **error)
{
    for (guint i = 0; i < crew->members->len; i++) {
        if (!tend(crew, crew->members->pdata[i], error))
            return false;
    }
    return true;
}

static void stop_rank(const Crew *crew, int rank)
{
    for (guint i = 0; i < crew->members->len; i++) {
        const Member *member = crew->members->pdata[i];
        if (member->pid && member->recruit.rank == rank)
            kill(member->pid, member->recruit.stop_signal);
    }
    double deadline = clock_monotonic() + STOP_GRACE_SEC;
    for (guint i = 0; i < crew->members->len; i++) {
        const Member *member = crew->members->pdata[i];
        if (member->pid && member->recruit.rank == rank)
            process_end(member->pid, 0, deadline - clock_monotonic());
    }
}

void crew_free(Crew *crew)
{
    int rank = 0;
    for (guint i = 0; i < crew->members->len; i++)
        rank = MAX(rank, ((const Member *)crew->members->pdata[i])->recruit.rank);
    for (; rank >= 0; rank--)
        stop_rank(crew, rank);
    g_ptr_array_unref(crew->members);
    g_free(crew);
}
