/*
 * The bubblewrap back end. Each command is one run of bwrap, which makes a tree of three:
 *
 *     bwrap, the monitor      our child; it dies with this thread, or by its alarm
 *       bwrap, the init       process 1 of the sandbox; it dies with the monitor
 *         the command         and all that it starts, which die with the init
 *
 * Started by root, bubblewrap's "unprivileged" user would still be root on the host, so the child
 * first becomes nobody. Nobody cannot reach a folder under root's home, so before that the child
 * takes a mount namespace of its own and attaches the folders where anyone can.
 */
#include "base/fd.h"
#include "base/text.h"
#include "sandbox/bwrap/memory.h"
#include "sandbox/bwrap/options.h"
#include "sandbox/pace.h"

#include <fcntl.h>
#include <linux/keyctl.h>
#include <math.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/syscall.h>

#define STAGE "/tmp"
#define READ_BYTES (64 << 10)
#define MAX_REPORT_BYTES 1024
#define DEATH_TIMEOUT_MS 10000

static const char *const staged_paths[SANDBOX_MAX_MOUNTS] = {
    STAGE "/0", STAGE "/1", STAGE "/2", STAGE "/3", STAGE "/4", STAGE "/5", STAGE "/6", STAGE "/7",
};

typedef struct {
    const SandboxSpec *spec;
    char *program;
    bool as_root;

    /* Of the current command. */
    Capture *capture;
    int lifetime_sec;
    pid_t monitor; /* 0 once it is reaped */
    int monitor_pidfd;
    int init_pidfd;
    int output;
    int reports; /* bubblewrap's own, a JSON object a line */
    double next_memory_poll;
} Bubblewrap;

static char *find_program(void)
{
    char *found = g_find_program_in_path("bwrap");
    return found ? found : g_find_program_in_path("/usr/bin/bwrap");
}

bool bwrap_is_installed(void)
{
    g_autofree char *program = find_program();
    return program != NULL;
}

static bool kernel_setting_is(const char *name, char value)
{
    g_autofree char *path = g_build_filename("/proc/sys", name, NULL);
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) && *text == value;
}

static const char *remedy_for(const char *complaint)
{
    if (strstr(complaint, "Unknown option"))
        return "install bubblewrap 0.8 or later";
    if (!strstr(complaint, "namespace") && !strstr(complaint, "not permitted") &&
        !strstr(complaint, "Permission denied"))
        return "check that util-linux is installed and that the job's folder is still there";
    if (kernel_setting_is("kernel/apparmor_restrict_unprivileged_userns", '1'))
        return "AppArmor restricts user namespaces here, so run `sudo apt-get install "
               "apparmor-profiles && sudo install -m 644 "
               "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && sudo "
               "apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`";
    if (kernel_setting_is("kernel/unprivileged_userns_clone", '0'))
        return "allow user namespaces with `sudo sysctl kernel.unprivileged_userns_clone=1`";
    if (kernel_setting_is("user/max_user_namespaces", '0'))
        return "allow user namespaces with `sudo sysctl user.max_user_namespaces=16384`";
    return "it needs to make namespaces, which a chroot or an unprivileged container forbids, so "
           "run Sherpa outside it or use --sandbox docker";
}

static bool fail_to_start(const char *complaint, GError **error)
{
    g_autofree char *cause = g_strdelimit(text_printable(complaint, -1, 300), "\n", ' ');
    return fail(error, FAULT_SANDBOX, "bubblewrap cannot start a sandbox (%s); %s",
                g_strstrip(cause), remedy_for(complaint));
}

static void *bwrap_open(const SandboxSpec *spec, GError **error)
{
    char *program = find_program();
    if (!program) {
        fail(error, FAULT_SANDBOX,
             "bubblewrap is not installed; run `sudo apt-get install bubblewrap`");
        return NULL;
    }
    Bubblewrap *bwrap = g_new(Bubblewrap, 1);
    *bwrap = (Bubblewrap){
        .spec = spec,
        .program = program,
        .as_root = geteuid() == 0,
        .monitor_pidfd = -1,
        .init_pidfd = -1,
        .output = -1,
        .reports = -1,
    };
    return bwrap;
}

/* Runs in the child. The folders are detached first, because the stage may hide them. */
static bool stage_mounts(const SandboxSpec *spec)
{
    int trees[SANDBOX_MAX_MOUNTS];
    int count = 0;
    each_mount (each, spec) {
        trees[count] = open_tree(folder_fd(each->folder), "",
                                 OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH);
        if (trees[count++] < 0)
            return false;
    }
    if (unshare(CLONE_NEWNS) < 0 || mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 ||
        mount("tmpfs", STAGE, "tmpfs", MS_NOSUID | MS_NODEV, "mode=755,size=64k") < 0)
        return false;
    for (int n = 0; n < count; n++) {
        if (mkdir(staged_paths[n], 0755) < 0 ||
            move_mount(trees[n], "", AT_FDCWD, staged_paths[n], MOVE_MOUNT_F_EMPTY_PATH) < 0)
            return false;
    }
    return true;
}

static bool prepare_child(void *self)
{
    const Bubblewrap *bwrap = self;
    umask(022);
    /* No namespace hides the caller's session keyring. A kernel without keyrings refuses this. */
    (void)syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, NULL);
    /* An alarm survives exec, and nothing in the sandbox can reach the monitor to cancel it. */
    (void)signal(SIGALRM, SIG_DFL);
    alarm((unsigned)bwrap->lifetime_sec);
    return !bwrap->as_root || stage_mounts(bwrap->spec);
}

static int memory_file(const char *bytes, size_t size)
{
    SCOPED_FD int fd = memfd_create("bwrap", MFD_CLOEXEC);
    return fd >= 0 && pwrite(fd, bytes, size, 0) == (ssize_t)size ? g_steal_fd(&fd) : -1;
}

static int options_file(const Bubblewrap *bwrap, const Launch *launch)
{
    const char *paths[SANDBOX_MAX_MOUNTS] = {0};
    each_mount (each, bwrap->spec)
        paths[each - bwrap->spec->mounts] = folder_path(each->folder);
    g_autoptr(GString) options =
        bwrap_options(bwrap->spec, bwrap->as_root ? staged_paths : paths, launch);
    return memory_file(options->str, options->len);
}

/* Returns the end to write to. It is the account's own, so that /dev/stderr can be opened. */
static int open_pipe(int *reader, Account account)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    *reader = ends[0];
    SCOPED_FD int writer = ends[1];
    return fchown(writer, account.uid, account.gid) == 0 ? g_steal_fd(&writer) : -1;
}

static bool spawn_monitor(Bubblewrap *bwrap, const Launch *launch, GError **error)
{
    Account account = backend_account();
    SCOPED_FD int output = open_pipe(&bwrap->output, account);
    SCOPED_FD int reports = open_pipe(&bwrap->reports, account);
    SCOPED_FD int options = options_file(bwrap, launch);
    SCOPED_FD int passwd = memory_file(BWRAP_PASSWD, strlen(BWRAP_PASSWD));
    SCOPED_FD int group = memory_file(BWRAP_GROUP, strlen(BWRAP_GROUP));
    if (output < 0 || reports < 0 || options < 0 || passwd < 0 || group < 0)
        return fail_errno(error, "cannot prepare a sandbox");

    g_auto(GStrv) argv = bwrap_argv(bwrap->program, bwrap->spec->config, launch);
    /* With no environment: the init's can be read in the sandbox, even after --clearenv. */
    ProcessSpec process = {
        .argv = (const char *const *)argv,
        .directory = "/",
        .descriptors = {[STDOUT_FILENO] = output,
                        [STDERR_FILENO] = output,
                        [BWRAP_FD_OPTIONS] = options,
                        [BWRAP_FD_STATUS] = reports,
                        [BWRAP_FD_PASSWD] = passwd,
                        [BWRAP_FD_GROUP] = group},
        .account = bwrap->as_root ? &account : NULL,
        .prepare = prepare_child,
        .context = bwrap,
    };
    g_autoptr(GError) cause = NULL;
    pid_t pid = process_start(&process, &cause);
    if (pid < 0)
        return fail_to_start(cause->message, error);
    bwrap->monitor = pid;
    bwrap->monitor_pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    return bwrap->monitor_pidfd >= 0 || fail_errno(error, "cannot watch a sandbox");
}

/* A member of bubblewrap's next report, or -1 if it ended without making one. */
static int read_report(const Bubblewrap *bwrap, const char *key)
{
    char line[MAX_REPORT_BYTES];
    size_t length = 0;
    while (length < sizeof line &&
           TEMP_FAILURE_RETRY(read(bwrap->reports, line + length, 1)) == 1 && line[length] != '\n')
        length++;
    g_autoptr(Json) report = json_parse(line, (gssize)length, NULL);
    return json_get(report, key) ? json_get_int(report, key) : -1;
}

static bool bwrap_start(void *self, const Launch *launch, GError **error)
{
    Bubblewrap *bwrap = self;
    bwrap->capture = launch->capture;
    bwrap->lifetime_sec = launch->lifetime_sec;
    bwrap->next_memory_poll = pace_next(clock_monotonic());
    if (!spawn_monitor(bwrap, launch, error))
        return false;
    int init = read_report(bwrap, "child-pid");
    bwrap->init_pidfd = init > 0 ? (int)syscall(SYS_pidfd_open, init, 0) : -1;
    return true;
}

static bool is_readable(int fd, int timeout_ms)
{
    return fd >= 0 && TEMP_FAILURE_RETRY(poll(&(struct pollfd){fd, POLLIN}, 1, timeout_ms)) > 0;
}

static void read_output(Bubblewrap *bwrap)
{
    char bytes[READ_BYTES];
    ssize_t count = TEMP_FAILURE_RETRY(read(bwrap->output, bytes, sizeof bytes));
    if (count > 0)
        capture_add(bwrap->capture, bytes, (size_t)count);
    else
        fd_close(&bwrap->output);
}

/* The kernel reports the init's end only when every other process of the sandbox is gone. */
static void empty_sandbox(Bubblewrap *bwrap)
{
    if (syscall(SYS_pidfd_send_signal, bwrap->init_pidfd, SIGKILL, NULL, 0) == 0)
        is_readable(bwrap->init_pidfd, DEATH_TIMEOUT_MS);
    fd_close(&bwrap->init_pidfd);
    while (is_readable(bwrap->output, 0))
        read_output(bwrap);
}

static bool collect(Bubblewrap *bwrap, int *status, GError **error)
{
    process_wait(bwrap->monitor, INFINITY, status);
    bwrap->monitor = 0;
    empty_sandbox(bwrap);
    /* Bubblewrap fails with 1, as commands do, but reports an exit only for a command that ran. */
    if (*status == 1 && read_report(bwrap, "exit-code") < 0)
        return fail_to_start(bwrap->capture->text->str, error);
    return true;
}

static bool check_memory(Bubblewrap *bwrap, GError **error)
{
    double now = clock_monotonic();
    if (now < bwrap->next_memory_poll)
        return true;
    gint64 bytes = memory_of_family(bwrap->monitor);
    bwrap->next_memory_poll = pace_next(now);
    return bytes <= bwrap->spec->config->sandbox_memory_mb * MEBIBYTE ||
           backend_fail_memory(bwrap->spec->config, error);
}

static CommandState bwrap_advance(void *self, double seconds, int *status, GError **error)
{
    Bubblewrap *bwrap = self;
    struct pollfd events[] = {{bwrap->output, POLLIN}, {bwrap->monitor_pidfd, POLLIN}};
    poll(events, G_N_ELEMENTS(events), (int)ceil(seconds * 1000));
    if (events[0].revents)
        read_output(bwrap);
    if (events[1].revents)
        return collect(bwrap, status, error) ? COMMAND_EXITED : COMMAND_FAULTED;
    return check_memory(bwrap, error) ? COMMAND_RUNNING : COMMAND_FAULTED;
}

static void bwrap_end(void *self)
{
    Bubblewrap *bwrap = self;
    empty_sandbox(bwrap);
    if (bwrap->monitor)
        process_end(bwrap->monitor, SIGKILL, INFINITY);
    bwrap->monitor = 0;
    fd_close(&bwrap->monitor_pidfd);
    fd_close(&bwrap->output);
    fd_close(&bwrap->reports);
}

static void bwrap_close(void *self)
{
    Bubblewrap *bwrap = self;
    g_free(bwrap->program);
    g_free(bwrap);
}

const Backend bwrap_backend = {
    .name = "bwrap",
    .open = bwrap_open,
    .start = bwrap_start,
    .advance = bwrap_advance,
    .end = bwrap_end,
    .close = bwrap_close,
};
