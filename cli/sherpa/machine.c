#include "sherpa/machine.h"

#include "base/text.h"

#include <math.h>
#include <sched.h>

#define MIB (1 << 20)
/* For the database, the services and a build. */
#define RESERVED_MB 1024
#define MAX_CPUS 8192

static char *read_text(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

/* A file that is missing, or says "max" or -1, sets no limit and gives NAN, which fmin skips. */
static double read_number(const char *folder, const char *name, const char *pattern)
{
    g_autofree char *text = read_text(folder, name);
    g_autofree char *digits = text_capture(text, pattern);
    return digits ? g_ascii_strtod(digits, NULL) : NAN;
}

static void obey_cgroup(Machine *machine, const char *folder)
{
    const char *first = "\\A(\\d+)";
    double quota =
        read_number(folder, "cpu.max", first) / read_number(folder, "cpu.max", " (\\d+)");
    double quota_v1 = read_number(folder, "cpu.cfs_quota_us", first) /
                      read_number(folder, "cpu.cfs_period_us", first);
    machine->cores = fmin(machine->cores, fmin(quota, quota_v1));
    for (const char *const *name = STRINGS("memory.max", "memory.high", "memory.limit_in_bytes");
         *name; name++)
        machine->memory_mb = fmin(machine->memory_mb, read_number(folder, *name, first) / MIB);
}

Machine machine_read(const char *root)
{
    cpu_set_t allowed[MAX_CPUS / CPU_SETSIZE] = {0};
    sched_getaffinity(0, sizeof allowed, allowed);
    Machine machine = {CPU_COUNT_S(sizeof allowed, allowed),
                       read_number(root, "proc/meminfo", "MemAvailable: *(\\d+) kB") / 1024};

    /* Each line is "id:controllers:path", and a cgroup is bound by all those above it. */
    g_autofree char *listed = read_text(root, "proc/self/cgroup");
    g_auto(GStrv) lines = text_lines(listed);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        if (g_strv_length(fields) < 3)
            continue;
        g_autoptr(GString) folder = g_string_new(root);
        g_string_append_printf(folder, "/sys/fs/cgroup/%s", fields[1]);
        g_auto(GStrv) names = g_strsplit(fields[2], "/", 0);
        for (char **name = names; *name; name++) {
            g_string_append_printf(folder, "/%s", *name);
            obey_cgroup(&machine, folder->str);
        }
    }
    return machine;
}

int machine_slots(Machine machine, int fuzzer_mb)
{
    double in_memory = floor((machine.memory_mb - RESERVED_MB) / fuzzer_mb);
    return (int)fmax(fmin(ceil(machine.cores), in_memory), 1);
}
