#include "sherpa/port.h"

#include "base/clock.h"
#include "base/fd.h"

#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>

/* The children of a command that was just killed take a moment to let go. */
#define RELEASE_PATIENCE_SEC 1.0
#define POLL_SEC 0.05

static struct sockaddr_in loopback(int port)
{
    return (struct sockaddr_in){AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}};
}

/* Returns the port that a server would get, or 0 with errno set. */
static int try_to_bind(int port)
{
    SCOPED_FD int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = loopback(port);
    socklen_t size = sizeof address;
    bool bound = fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
                 bind(fd, (struct sockaddr *)&address, size) == 0 &&
                 getsockname(fd, (struct sockaddr *)&address, &size) == 0;
    return bound ? ntohs(address.sin_port) : 0;
}

bool port_check_free(int port, const char *flag, GError **error)
{
    if (port < 1 || port > G_MAXUINT16)
        return fail(error, FAULT_INVALID, "%s is %d; give a port from 1 to 65535", flag, port);
    double deadline = clock_monotonic() + RELEASE_PATIENCE_SEC;
    while (!try_to_bind(port)) {
        if (errno != EADDRINUSE)
            return fail(error, FAULT_INVALID, "cannot listen on port %d: %s. Give another with %s.",
                        port, g_strerror(errno), flag);
        if (clock_monotonic() > deadline)
            return fail(error, FAULT_INVALID,
                        "port %d is in use. Stop what listens there, or give another with %s.",
                        port, flag);
        clock_sleep(POLL_SEC);
    }
    return true;
}

int port_pick(GError **error)
{
    int port = try_to_bind(0);
    if (!port)
        fail_errno(error, "cannot find a free port on 127.0.0.1");
    return port;
}

bool port_is_ready(int port)
{
    static const char request[] = "GET /readyz HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n";
    SCOPED_FD int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = loopback(port);
    struct timeval patience = {.tv_sec = 1};
    char status[sizeof "HTTP/1.x 200"] = "";
    return fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0 &&
           connect(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
           send(fd, request, strlen(request), MSG_NOSIGNAL) > 0 &&
           recv(fd, status, sizeof status - 1, MSG_WAITALL) > 0 && g_str_has_suffix(status, " 200");
}
