#include "sandbox/bwrap/memory.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    pid_t pid;
    pid_t parent;
} Process;

/* NULL if the process has gone. */
static char *read_proc(pid_t pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return g_steal_pointer(&text);
}

static GArray *list_processes(void)
{
    GArray *processes = g_array_new(false, false, sizeof(Process));
    g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
    for (const char *name; proc && (name = g_dir_read_name(proc));) {
        Process process = {.pid = (pid_t)strtol(name, NULL, 10)};
        g_autofree char *stat = process.pid > 0 ? read_proc(process.pid, "stat") : NULL;
        /* "pid (name) S parent ...", where the name may hold anything. */
        const char *name_end = stat ? strrchr(stat, ')') : NULL;
        if (!name_end)
            continue;
        process.parent = (pid_t)strtol(name_end + strlen(") S"), NULL, 10);
        g_array_append_val(processes, process);
    }
    return processes;
}

static gint64 field_bytes(const char *status, const char *label)
{
    const char *found = strstr(status, label);
    return found ? strtoll(found + strlen(label), NULL, 10) * 1024 : 0;
}

gint64 memory_of_family(pid_t ancestor)
{
    g_autoptr(GArray) others = list_processes();
    g_autoptr(GArray) family = g_array_new(false, false, sizeof(pid_t));
    g_array_append_val(family, ancestor);

    gint64 bytes = 0;
    for (guint member = 0; member < family->len; member++) {
        pid_t pid = g_array_index(family, pid_t, member);
        g_autofree char *status = read_proc(pid, "status");
        if (status)
            bytes += field_bytes(status, "\nRssAnon:") + field_bytes(status, "\nRssShmem:");
        for (guint i = others->len; i-- > 0;) {
            if (g_array_index(others, Process, i).parent != pid)
                continue;
            g_array_append_val(family, g_array_index(others, Process, i).pid);
            g_array_remove_index_fast(others, i);
        }
    }
    return bytes;
}
