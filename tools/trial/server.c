#include "server.h"

#include "base/clock.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define SOCKET_DESCRIPTOR 3
#define START_MS 20000
#define LOOK_MS 50

struct Server {
    GStrv argv;
    GStrv environment;
    int output;
    int socket;
    GPid process; /* 0 while there is none */
};

Server *server_new(char *const *argv, char *const *environment, const char *output)
{
    Server *server = g_new0(Server, 1);
    server->argv = g_strdupv((char **)argv);
    server->environment = g_environ_setenv(g_strdupv((char **)environment), "HARNESS_SERVER",
                                           G_STRINGIFY(SOCKET_DESCRIPTOR), true);
    server->output = open(output, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    return server;
}

static void stop(Server *server)
{
    if (!server->process)
        return;
    close(server->socket);
    kill(server->process, SIGKILL);
    waitpid(server->process, NULL, 0);
    server->process = 0;
}

void server_free(Server *server)
{
    stop(server);
    close(server->output);
    g_strfreev(server->environment);
    g_strfreev(server->argv);
    g_free(server);
}

static bool start(Server *server)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    bool has_started = g_spawn_async_with_pipes_and_fds(
        NULL, (const char *const *)server->argv, (const char *const *)server->environment,
        G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, -1, server->output, server->output, &ends[1],
        &(int){SOCKET_DESCRIPTOR}, 1, &server->process, NULL, NULL, NULL, NULL);
    close(ends[1]);
    server->socket = ends[0];
    if (!has_started)
        close(ends[0]);
    return has_started;
}

static bool send_request(const Server *server, const Replay *replay)
{
    g_autoptr(GString) words = g_string_new(NULL);
    for (const char *const *setting = replay->settings; *setting; setting++)
        g_string_append_c(g_string_append(words, *setting), '\0');
    g_string_append_c(words, '\0');
    for (guint i = 0; i < replay->count; i++)
        g_string_append_c(g_string_append(words, replay->paths[i]), '\0');
    guint32 head[] = {(guint32)words->len, (guint32)replay->timeout_sec, replay->finds_leaks,
                      replay->known_leak, replay->finds_news};
    g_string_prepend_len(words, (const char *)head, sizeof head);
    return send(server->socket, words->str, words->len, MSG_NOSIGNAL) == (ssize_t)words->len;
}

static bool answers_within(const Server *server, int milliseconds)
{
    return poll(&(struct pollfd){server->socket, POLLIN}, 1, milliseconds) > 0;
}

static bool receive(const Server *server, int *number)
{
    return answers_within(server, START_MS) &&
           recv(server->socket, number, sizeof *number, MSG_WAITALL) == sizeof *number;
}

/* The fuzzer's own watch on memory is a thread, which a fork does not have. */
static gint64 resident_mb(int process)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/statm", process);
    g_autofree char *text = NULL;
    const char *pages = g_file_get_contents(path, &text, NULL, NULL) ? strchr(text, ' ') : NULL;
    return pages ? g_ascii_strtoll(pages, NULL, 10) * sysconf(_SC_PAGESIZE) >> 20 : 0;
}

ReplayEnd server_replay(Server *server, const Replay *replay)
{
    int child = 0;
    if (ftruncate(server->output, 0) != 0 || (!server->process && !start(server)) ||
        !send_request(server, replay) || !receive(server, &child) || child <= 0) {
        stop(server);
        return REPLAY_FAILED;
    }
    double deadline = clock_monotonic() + replay->limit_sec;
    bool is_stopped = false;
    while (!is_stopped && !answers_within(server, LOOK_MS))
        is_stopped = clock_monotonic() > deadline || resident_mb(child) > replay->memory_mb;
    if (is_stopped)
        kill(child, SIGKILL);
    int status = EXIT_FAILURE;
    if (!receive(server, &status)) {
        kill(child, SIGKILL);
        stop(server);
    }
    return is_stopped ? REPLAY_STOPPED : status ? REPLAY_FAILED : REPLAY_PASSED;
}
