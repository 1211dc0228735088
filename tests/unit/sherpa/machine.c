#include "sherpa/machine.h"

#include "base/text.h"
#include "workspace/tree.h"

#include <criterion/criterion.h>
#include <sched.h>
#include <unistd.h>

#define MEMINFO "proc/meminfo", "MemTotal:  67108864 kB\nMemAvailable:   33554432 kB\n"

/* `files` has each path and then its text. */
static Machine machine_with(const char *const *files)
{
    g_autofree char *path = g_dir_make_tmp("sherpa-machine-XXXXXX", NULL);
    g_autoptr(Folder) root = folder_open(path, NULL);
    for (; *files; files += 2)
        cr_assert(folder_write_text(root, files[0], files[1], NULL));
    Machine machine = machine_read(path);
    cr_assert(tree_remove(root, "proc", NULL) && tree_remove(root, "sys", NULL));
    cr_assert_eq(rmdir(path), 0);
    return machine;
}

Test(machine, the_affinity_and_the_available_memory_count_where_no_cgroup_has_a_limit)
{
    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
    Machine machine =
        machine_with(STRINGS(MEMINFO, "proc/self/cgroup", "0::/\n", "sys/fs/cgroup/cpu.max",
                             "max 100000\n", "sys/fs/cgroup/memory.max", "max\n"));
    cr_expect_eq(machine.cores, 1);
    cr_expect_eq(machine.memory_mb, 32768);
}

Test(machine, the_tightest_cgroup_above_the_process_counts)
{
    Machine machine = machine_with(STRINGS(
        MEMINFO, "proc/self/cgroup", "0::/a/b:c\n", "sys/fs/cgroup/a/cpu.max", "50000 100000\n",
        "sys/fs/cgroup/a/b:c/cpu.max", "75000 100000\n", "sys/fs/cgroup/a/b:c/memory.max",
        "4294967296\n", "sys/fs/cgroup/other/memory.max", "1\n"));
    cr_expect_eq(machine.cores, 0.5);
    cr_expect_eq(machine.memory_mb, 4096);
}

Test(machine, a_container_on_cgroup_v1_has_its_limits_at_the_top)
{
    Machine machine = machine_with(
        STRINGS(MEMINFO, "proc/self/cgroup", "4:memory:/docker/x\n3:cpu,cpuacct:/docker/x\n",
                "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "25000\n",
                "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n",
                "sys/fs/cgroup/memory/memory.limit_in_bytes", "1073741824\n"));
    cr_expect_eq(machine.cores, 0.25);
    cr_expect_eq(machine.memory_mb, 1024);
}

Test(machine, a_slot_needs_a_core_and_a_fuzzers_memory)
{
    cr_expect_eq(machine_slots((Machine){16, 65536}, 2048), 16);
    cr_expect_eq(machine_slots((Machine){2.5, 65536}, 2048), 3);
    cr_expect_eq(machine_slots((Machine){16, 8192}, 2048), 3);
    cr_expect_eq(machine_slots((Machine){16, 512}, 2048), 1);
}
