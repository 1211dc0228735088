/* File descriptors that close with their scope: SCOPED_FD int fd = -1; */
#pragma once

#include <errno.h>
#include <unistd.h>

#define SCOPED_FD __attribute__((cleanup(fd_close)))

/* Closes *fd unless it is -1, and leaves errno as it was. */
static inline void fd_close(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}
