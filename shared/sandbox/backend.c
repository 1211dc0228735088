/* The rules that both back ends apply alike. */
#include "sandbox/backend.h"

#include <math.h>
#include <unistd.h>

#define LIFETIME_GRACE_SEC 3

Account backend_account(void)
{
    return geteuid() == 0 ? process_unprivileged_account("nobody")
                          : (Account){geteuid(), getegid()};
}

gint64 backend_max_file_bytes(const Config *config)
{
    return (config->sandbox_disk_mb + 1) * MEBIBYTE;
}

int backend_lifetime(double seconds)
{
    return seconds < G_MAXINT / 2 ? (int)ceil(seconds) + LIFETIME_GRACE_SEC : 0;
}

bool backend_fail_memory(const Config *config, GError **error)
{
    return fail(error, FAULT_RESOURCE_EXHAUSTED,
                "the sandbox used more than %d MiB of memory (SHERPA_SANDBOX_MEMORY_MB) and was "
                "stopped",
                config->sandbox_memory_mb);
}
