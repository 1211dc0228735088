/*
 * A private PostgreSQL in a state folder's db/.
 *
 * The server and its clients reach that folder, where the socket lies too, as /proc/self/fd/N.
 * That path is always short enough for a socket, and it lets a server that may not run as root
 * work beneath root's home. The folder's mode of 0700 is the only authentication.
 */
#pragma once

#include "sherpa/supervisor.h"
#include "store/store.h"
#include "workspace/folder.h"

/* Where a child process gets the data folder, and the lock on the state folder. */
#define POSTGRES_DATA_FD 3
#define POSTGRES_LOCK_FD 4

/* The folder with the server's programs: of this major version, or the newest if it is NULL. */
MUST_CHECK char *postgres_find(const char *version, GError **error);

/*
 * Creates the database if need be, starts the server, and returns the data folder, which must stay
 * open while it runs. The server may not be answering yet. The caller holds `lock_fd`.
 */
MUST_CHECK Folder *postgres_start(const Folder *state, int lock_fd, Supervisor *supervisor,
                                  GError **error);

/* Frees half of a new server's disk, for one that will never make another database. */
void postgres_drop_templates(Store *store);

/* The connection string for a process that has the data folder open as `fd`. */
char *postgres_url(int fd);
