/*
 * A process's log. Each event is one write, so whatever ends the process keeps what went before.
 * The first failure, or a spent quota, turns recording off for good.
 */
#pragma once

#include "record_format.h"

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

#define MAX_PROGRAM_BYTES (96U << 20) /* in the logs of all processes of one name */
#define MAX_FOLDER_BYTES (512U << 20)
#define MAX_INHERITED_BYTES (256U << 10)
#define DISK_BLOCK 4096
#define TOTALS 512
#define KNOWN_CONTENTS (1 << 16)
#define FIRST_OWN_DESCRIPTOR 700 /* far from those that the program expects to get */

static _Atomic bool is_on;
static char log_folder[PATH_MAX], program_name[256];
static int log_file = -1, parent_log = -1, peek_pipe[2] = {-1, -1};
static size_t log_size;
static _Atomic uint64_t *folder_total, *program_total; /* shared by all processes */
static uint64_t known_contents[KNOWN_CONTENTS];
static uint32_t thread_count;
static _Thread_local uint32_t thread_number;

static size_t least(size_t one, size_t other)
{
    return one < other ? one : other;
}

/* Never 0. */
static uint64_t hash_bytes(const void *bytes, size_t size)
{
    uint64_t hash = hash_mix(0, size);
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, least(size - at, sizeof word));
        hash = hash_mix(hash, word);
    }
    return hash | 1;
}

static int set_aside(int file)
{
    int moved = fcntl(file, F_DUPFD_CLOEXEC, FIRST_OWN_DESCRIPTOR);
    close(file);
    return moved;
}

static bool log_spend(size_t size)
{
    is_on = is_on && folder_total && (*program_total += size) <= MAX_PROGRAM_BYTES &&
            (*folder_total += size) <= MAX_FOLDER_BYTES;
    return is_on;
}

static void log_event(Event event, const void *rest, size_t size)
{
    if (!thread_number)
        thread_number = ++thread_count;
    event.thread = thread_number;
    event.size = (uint32_t)size;
    struct iovec parts[] = {{&event, sizeof event}, {(void *)rest, size}};
    size += sizeof event;
    is_on = log_size + size <= MAX_LOG_BYTES && log_spend(size) &&
            writev(log_file, parts, 2) == (ssize_t)size;
    log_size += size;
}

/* Returns the hash by which events refer to it. */
static uint64_t log_content(const void *bytes, size_t size)
{
    uint64_t hash = hash_bytes(bytes, size), *known = &known_contents[(hash >> 1) % KNOWN_CONTENTS];
    if (*known != hash)
        log_event((Event){.kind = EVENT_CONTENT, .first = hash}, bytes, size);
    *known = hash;
    return hash;
}

static bool map_totals(uint64_t program)
{
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s/totals", log_folder);
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0)
        return false;
    size_t size = TOTALS * sizeof *folder_total;
    void *totals = posix_fallocate(file, 0, (off_t)size)
                       ? MAP_FAILED
                       : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (totals == MAP_FAILED)
        return false;
    folder_total = totals;
    program_total = folder_total + 1 + program % (TOTALS - 1);
    return true;
}

/* A child's log starts as a copy of its parent's, if that is short: it has the same objects. */
static void log_begin(void)
{
    off_t offset = 0;
    if (parent_log >= 0 && log_size <= MAX_INHERITED_BYTES) {
        is_on = log_spend(log_size) &&
                sendfile(log_file, parent_log, &offset, log_size) == (ssize_t)log_size;
        return;
    }
    if (log_size)
        memset(known_contents, 0, sizeof known_contents);
    log_size = 0;
    log_event((Event){.kind = EVENT_PROGRAM}, program_name, strlen(program_name));
}

/* Whether events can be logged. A process that never calls the library leaves no file. */
static bool log_open(void)
{
    if (log_file >= 0 || !is_on)
        return is_on;
    uint64_t program = hash_bytes(program_name, strlen(program_name));
    char path[PATH_MAX + 64];
    snprintf(path, sizeof path, "%s/%016llx-%08d-XXXXXX" LOG_SUFFIX, log_folder,
             (unsigned long long)program, (int)getpid());
    is_on = (folder_total || map_totals(program)) && log_spend(DISK_BLOCK) &&
            !pipe2(peek_pipe, O_NONBLOCK) && (peek_pipe[0] = set_aside(peek_pipe[0])) >= 0 &&
            (peek_pipe[1] = set_aside(peek_pipe[1])) >= 0 &&
            (log_file = set_aside(mkstemps(path, sizeof LOG_SUFFIX - 1))) >= 0;
    if (is_on)
        log_begin();
    return is_on;
}

static void log_leave_to_parent(void)
{
    if (log_file < 0)
        return;
    close(parent_log);
    close(peek_pipe[0]);
    close(peek_pipe[1]);
    parent_log = log_file;
    log_file = -1;
}
