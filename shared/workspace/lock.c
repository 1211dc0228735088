#include "workspace/lock.h"

#include "base/clock.h"
#include "base/fd.h"
#include "workspace/attempts.h"

#include <fcntl.h>
#include <sys/file.h>

#define RETRY_SEC 0.02

int lock_take(const Folder *job, const char *name, int kind, double patience_sec)
{
    g_autoptr(Folder) kept = folder_make(job, ATTEMPTS_KEPT, NULL);
    int fd =
        kept ? openat(folder_fd(kept), name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644) : -1;
    double deadline = clock_monotonic() + patience_sec;
    while (fd >= 0 && flock(fd, kind | LOCK_NB) < 0) {
        if (errno == EWOULDBLOCK && clock_monotonic() < deadline)
            clock_sleep(RETRY_SEC);
        else
            fd_close(&fd);
    }
    return fd;
}
