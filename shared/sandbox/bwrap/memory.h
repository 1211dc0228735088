/* Memory use without a cgroup. An rlimit is no way out: ASan maps terabytes. */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* The resident bytes of a process and all its descendants, other than those of mapped files. */
gint64 memory_of_family(pid_t ancestor);
