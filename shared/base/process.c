#include "base/process.h"

#include "base/clock.h"
#include "base/fd.h"

#include <fcntl.h>
#include <grp.h>
#include <math.h>
#include <pwd.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define NOBODY 65534
#define WAIT_POLL_SEC 0.002

Account process_unprivileged_account(const char *preferred)
{
    struct passwd entry;
    struct passwd *found = NULL;
    char strings[4096];
    getpwnam_r(preferred, &entry, strings, sizeof strings, &found);
    return found && found->pw_uid != 0 ? (Account){found->pw_uid, found->pw_gid}
                                       : (Account){NOBODY, NOBODY};
}

/* Moves every source above the targets first, since a source may be another one's target. */
static bool arrange_descriptors(const int *wanted)
{
    int moved[PROCESS_MAX_DESCRIPTORS];
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int n = 0; n < PROCESS_MAX_DESCRIPTORS; n++) {
        int source = wanted[n] || n > STDERR_FILENO ? wanted[n] : null;
        moved[n] = source ? fcntl(source, F_DUPFD_CLOEXEC, PROCESS_MAX_DESCRIPTORS) : 0;
        if (moved[n] < 0)
            return false;
    }
    if (close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) < 0)
        return false;
    for (int n = 0; n < PROCESS_MAX_DESCRIPTORS; n++) {
        if (moved[n] && dup2(moved[n], n) < 0)
            return false;
    }
    return true;
}

static bool become(const Account *account)
{
    return setgroups(0, NULL) == 0 && setgid(account->gid) == 0 && setuid(account->uid) == 0;
}

/* Returns only on failure, with errno set. */
static void execute(const ProcessSpec *spec, pid_t parent)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    (void)signal(SIGPIPE, SIG_DFL);
    setsid();

    if ((spec->prepare && !spec->prepare(spec->context)) ||
        !arrange_descriptors(spec->descriptors) ||
        (spec->directory && chdir(spec->directory) < 0) ||
        (spec->account && !become(spec->account)))
        return;
    /* Last, because a change of account clears it. The parent may have died before it took hold. */
    if (prctl(PR_SET_PDEATHSIG, spec->orphan_signal ? spec->orphan_signal : SIGKILL) < 0 ||
        getppid() != parent)
        return;
    char *const no_variables[] = {NULL};
    execve(spec->argv[0], (char *const *)spec->argv,
           spec->environment ? (char *const *)spec->environment : no_variables);
}

pid_t process_start(const ProcessSpec *spec, GError **error)
{
    /* The child reports a failure through this pipe. A successful exec closes it unwritten. */
    int ends[2] = {-1, -1};
    bool piped = pipe2(ends, O_CLOEXEC) == 0;
    SCOPED_FD int reader = ends[0];
    SCOPED_FD int writer = piped ? fcntl(ends[1], F_DUPFD_CLOEXEC, PROCESS_MAX_DESCRIPTORS) : -1;
    fd_close(&ends[1]);

    pid_t parent = getpid();
    pid_t pid = writer < 0 ? -1 : fork();
    if (pid == 0) {
        execute(spec, parent);
        int cause = errno;
        _exit(write(writer, &cause, sizeof cause) < 0 ? 126 : 127);
    }
    fd_close(&writer);

    int cause = errno;
    if (pid > 0 && TEMP_FAILURE_RETRY(read(reader, &cause, sizeof cause)) == 0)
        return pid;
    if (pid > 0)
        process_wait(pid, INFINITY, NULL);
    errno = cause;
    fail_errno(error, "cannot start %s", spec->argv[0]);
    return -1;
}

bool process_wait(pid_t pid, double seconds, int *status)
{
    double deadline = clock_monotonic() + seconds;
    int raw = 0;
    while (TEMP_FAILURE_RETRY(waitpid(pid, &raw, isinf(seconds) ? 0 : WNOHANG)) == 0) {
        if (clock_monotonic() >= deadline)
            return false;
        clock_sleep(WAIT_POLL_SEC);
    }
    if (status)
        *status = WIFSIGNALED(raw) ? 128 + WTERMSIG(raw) : WEXITSTATUS(raw);
    return true;
}

int process_end(pid_t pid, int signal, double grace_sec)
{
    int status = 0;
    kill(pid, signal);
    if (!process_wait(pid, grace_sec, &status)) {
        kill(-pid, SIGKILL);
        process_wait(pid, INFINITY, &status);
    }
    return status;
}
