/* What this process may use of the machine. */
#pragma once

typedef struct {
    double cores; /* a cgroup's quota may be a fraction */
    double memory_mb;
} Machine;

/*
 * The least of what the CPU affinity, the available memory and each of the process's cgroups allow.
 * `root` is the folder with `proc` and `sys`.
 */
Machine machine_read(const char *root);

/* How many fuzzers that may each take this much memory fit in it; at least one. */
int machine_slots(Machine machine, int fuzzer_mb);
