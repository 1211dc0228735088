#include "safefix/check.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/process.h"
#include "base/text.h"
#include "llm/redact.h"
#include "sandbox/capture.h"
#include "workspace/tree.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>

#define COPY_MOUNT "/work/project"
#define POLL_MILLIS 20
#define MAX_KEY_FILE_BYTES 8192

/* All else may be a credential, or the way to one, as the address of the session bus is. */
static const char *const inherited[] = {"PATH",   "HOME", "USER",   "LOGNAME",   "LANG",
                                        "LC_ALL", "TZ",   "TMPDIR", "JAVA_HOME", NULL};

static GStrv environment_of(const Project *project, const Json *check)
{
    /* Python tells a stale .pyc by whole seconds and the size, and two edits can share both. */
    GStrv environment = g_strdupv((char **)STRINGS("PYTHONDONTWRITEBYTECODE=1", "NO_COLOR=1"));
    for (const char *const *name = inherited; *name && !project->sandbox; name++) {
        if (g_getenv(*name))
            environment = g_environ_setenv(environment, *name, g_getenv(*name), true);
    }
    json_each (variable, json_get(check, "env")) {
        if (!strchr(json_key(variable), '='))
            environment =
                g_environ_setenv(environment, json_key(variable), json_text(variable), true);
    }
    return environment;
}

/* Takes what comes within the wait, and tells whether anything did. */
static bool collect(int *reader, int wait_millis, Capture *capture)
{
    char bytes[1 << 16];
    if (poll(&(struct pollfd){*reader, POLLIN}, 1, wait_millis) <= 0)
        return false;
    ssize_t count = read(*reader, bytes, sizeof bytes);
    if (count > 0)
        capture_add(capture, bytes, (size_t)count);
    else
        fd_close(reader); /* poll then only waits */
    return count > 0;
}

static bool run_here(const SandboxCommand *command, const Stop *stop, SandboxResult *result,
                     GError **error)
{
    int ends[2] = {-1, -1};
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno(error, "cannot make a pipe");
    SCOPED_FD int reader = ends[0];
    pid_t pid = process_start(
        &(ProcessSpec){
            command->argv, command->environment, command->directory, {0, ends[1], ends[1]}},
        error);
    fd_close(&ends[1]);
    if (pid < 0)
        return false;

    Capture capture = {command, result->output = g_string_new(NULL)};
    double deadline = clock_monotonic() + command->timeout_sec;
    bool ended = false;
    while (!(ended = process_wait(pid, 0, &result->status)) && clock_monotonic() < deadline &&
           !stop_requested(stop))
        collect(&reader, reader < 0 ? 1 : POLL_MILLIS, &capture);
    kill(-pid, SIGKILL);
    if (!ended)
        process_wait(pid, INFINITY, &result->status);
    /* A daemon of the check's may hold the pipe and write on, so only what it can hold is read. */
    for (int reads = 0; reads < 16 && collect(&reader, 0, &capture);)
        reads++;
    capture_finish(&capture);
    result->end = ended ? SANDBOX_EXITED : SANDBOX_TIMED_OUT;
    return stop_check(stop, error);
}

typedef struct {
    const Project *project;
    const Folder *to;
} Copy;

static TreeAction copy_entry(const char *path, const struct stat *status, void *context,
                             GError **error)
{
    const Copy *copy = context;
    const Folder *from = copy->project->workspace;
    if (g_strv_contains(STRINGS(".git", ".safefix"), path))
        return TREE_SKIP;
    /* The key's own file may lie in the workspace. */
    g_autoptr(GString) bytes =
        S_ISREG(status->st_mode) ? folder_read(from, path, MAX_KEY_FILE_BYTES, NULL) : NULL;
    if (bytes && redact_finds_key(bytes->str, bytes->len, copy->project->key))
        return TREE_CONTINUE;
    return tree_copy_entry(from, path, copy->to, path, error) ? TREE_CONTINUE : TREE_FAIL;
}

static bool run_on_copy(const Project *project, const Folder *scratch,
                        const SandboxCommand *command, const Stop *stop, SandboxResult *result,
                        GError **error)
{
    g_autoptr(Folder) copy = folder_make(scratch, "project", error);
    if (!copy || !tree_walk(project->workspace, copy_entry, &(Copy){project, copy}, error))
        return false;
    g_autofree char *name = text_random_id();
    SandboxSpec spec = {project->sandbox, stop, name,
                        .mounts = {{copy, COPY_MOUNT, .writable = true}}};
    g_autoptr(Sandbox) sandbox = sandbox_open(&spec, error);
    return sandbox && sandbox_run(sandbox, command, result, error);
}

static bool run_in_sandbox(const Project *project, const SandboxCommand *command, const Stop *stop,
                           SandboxResult *result, GError **error)
{
    g_autoptr(Folder) temporary = folder_open(g_get_tmp_dir(), error);
    g_autofree char *path = temporary ? g_dir_make_tmp("safe-fix-XXXXXX", error) : NULL;
    g_autoptr(Folder) scratch = path ? folder_open(path, error) : NULL;
    if (!scratch)
        return false;
    bool ran = run_on_copy(project, scratch, command, stop, result, error);
    g_autofree char *name = g_path_get_basename(path);
    return tree_remove(temporary, name, ran ? error : NULL) && ran;
}

static bool run(const Project *project, const Json *check, double max_sec, const Stop *stop,
                SandboxResult *result, GError **error)
{
    g_auto(GStrv) argv = json_to_strv(json_get(check, "argv"));
    g_auto(GStrv) environment = environment_of(project, check);
    g_autofree char *directory =
        g_build_filename(project->sandbox ? COPY_MOUNT : folder_path(project->workspace),
                         json_get_text(check, "cwd"), NULL);
    char *found = project->sandbox || strchr(*argv, '/') ? NULL : g_find_program_in_path(*argv);
    if (found)
        config_replace(argv, found);
    SandboxCommand command = {(const char *const *)argv, (const char *const *)environment,
                              directory,
                              fmax(fmin(json_get_number(check, "timeout_sec"), max_sec), 1)};
    return project->sandbox ? run_in_sandbox(project, &command, stop, result, error)
                            : run_here(&command, stop, result, error);
}

Json *check_run(const Project *project, const Json *check, double max_sec, const Stop *stop,
                GError **error)
{
    g_auto(SandboxResult) result = {0};
    g_autoptr(GError) cause = NULL;
    double began = clock_monotonic();
    bool ran = run(project, check, max_sec, stop, &result, &cause);
    if (fault_is(cause, FAULT_CANCELLED)) {
        fail_with(error, &cause);
        return NULL;
    }
    g_autofree char *output =
        ran ? text_printable(result.output->str, (gssize)result.output->len, G_MAXSIZE)
            : fault_explain(cause);
    Json *row = json_object();
    json_set_text(row, "name", json_get_text(check, "name"));
    json_set_bool(row, "passed", ran && result.end == SANDBOX_EXITED && result.status == 0);
    json_set_text(row, "output", output);
    json_set_number(row, "seconds", clock_monotonic() - began);
    if (!ran || result.end == SANDBOX_TIMED_OUT)
        json_set_text(row, "class", ran ? "timeout" : "infrastructure");
    return row;
}
