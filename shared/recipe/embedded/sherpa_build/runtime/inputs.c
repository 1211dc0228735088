/*
 * Remembers the inputs of a process, and replays such a list.
 *
 * A list is a file that a fuzzer takes as it takes an input. After its first line, each entry is a
 * line with how often to run it and its size, then its bytes and a newline:
 *
 *     #fuzzer-inputs 1
 *     1 4
 *     open
 *     100000 3
 *     add
 *
 * The history has the first inputs, which may have set something up, and the latest. Where some are
 * lost between the two, the older half of the latest is repeated in their place, for a fault that
 * only counts calls.
 */
#include "runtime.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LIST_MARK "#fuzzer-inputs 1\n"
#define MAX_LEN_FLAG "-max_len="
#define PART_BYTES ((size_t)20 << 20)
/* An entry takes no more in the file than here. */
#define ENTRY_BYTES 16
#define MAX_DIGITS 18

typedef struct {
    uint8_t *bytes;
    volatile size_t used;
    size_t count;
} Part;

static struct {
    const char *path;
    Part first, older, latest;
    Part *current; /* NULL if there is no history */
    size_t lost;
    size_t last_bytes; /* that the latest entry takes, or 0 */
    volatile bool is_saved;
} history;

void sherpa_history_start(void)
{
    history.path = getenv("HARNESS_HISTORY");
    if (!history.path)
        return;
    unlink(history.path);
    uint8_t *bytes = mmap(NULL, 3 * PART_BYTES, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (bytes == MAP_FAILED)
        return;
    /* Its page tables would slow every fork down. */
    madvise(bytes, 3 * PART_BYTES, MADV_DONTFORK);
    history.first.bytes = bytes;
    history.older.bytes = bytes + PART_BYTES;
    history.latest.bytes = bytes + 2 * PART_BYTES;
    history.current = &history.first;
}

void sherpa_history_add(const uint8_t *data, size_t size)
{
    history.last_bytes = 0;
    if (!history.current || history.is_saved || size > PART_BYTES - ENTRY_BYTES)
        return;
    if (history.current->used + ENTRY_BYTES + size > PART_BYTES) {
        Part emptied = {.bytes = history.older.bytes};
        history.lost += history.older.count;
        history.older = history.latest;
        history.latest = emptied;
        history.current = &history.latest;
    }
    Part *part = history.current;
    memcpy(part->bytes + part->used, &size, sizeof size);
    memcpy(part->bytes + part->used + ENTRY_BYTES, data, size);
    part->count++;
    __atomic_store_n(&part->used, part->used + ENTRY_BYTES + size, __ATOMIC_RELEASE);
    history.last_bytes = ENTRY_BYTES + size;
}

/* A replay would end at an input that has crashed. */
void sherpa_history_drop_last(void)
{
    if (!history.last_bytes)
        return;
    history.current->used -= history.last_bytes;
    history.current->count--;
    history.last_bytes = 0;
}

void sherpa_history_forget(void)
{
    history.current = NULL;
}

/* A dying process may hold the allocator's lock, so this uses no stream. */
static struct {
    int file;
    size_t used;
    uint8_t bytes[1 << 16];
} output;

static void flush_output(void)
{
    for (size_t done = 0; done < output.used;) {
        ssize_t written = write(output.file, output.bytes + done, output.used - done);
        done = written > 0 ? done + (size_t)written : output.used;
    }
    output.used = 0;
}

static void put_bytes(const void *bytes, size_t size)
{
    for (size_t done = 0, part = 0; done < size; done += part) {
        if (output.used == sizeof output.bytes)
            flush_output();
        size_t room = sizeof output.bytes - output.used;
        part = size - done < room ? size - done : room;
        memcpy(output.bytes + output.used, (const uint8_t *)bytes + done, part);
        output.used += part;
    }
}

static void put_number(size_t number, char end)
{
    char text[MAX_DIGITS + 3];
    char *at = text + sizeof text;
    *--at = end;
    do {
        *--at = (char)('0' + number % 10);
    } while (number /= 10);
    put_bytes(at, (size_t)(text + sizeof text - at));
}

static void put_part(Part part, size_t times)
{
    for (size_t at = 0, size = 0; at < part.used; at += ENTRY_BYTES + size) {
        memcpy(&size, part.bytes + at, sizeof size);
        if (size > part.used - at - ENTRY_BYTES)
            return;
        put_number(times, ' ');
        put_number(size, '\n');
        put_bytes(part.bytes + at + ENTRY_BYTES, size);
        put_bytes("\n", 1);
    }
}

static void write_history(const char *path)
{
    output.file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (output.file < 0)
        return;
    size_t older = history.older.count;
    put_bytes(LIST_MARK, strlen(LIST_MARK));
    put_part(history.first, 1);
    /* Twice over, since the lost inputs may have counted more often than these. */
    put_part(history.older, history.lost && older ? 2 + 2 * history.lost / older : 1);
    put_part(history.latest, 1);
    flush_output();
    close(output.file);
}

void sherpa_history_save(void)
{
    if (history.current && !__atomic_exchange_n(&history.is_saved, true, __ATOMIC_SEQ_CST))
        write_history(history.path);
}

void sherpa_history_save_for(Place place)
{
    static char path[PATH_MAX];
    if (history.current &&
        snprintf(path, sizeof path, "%s-%llx", history.path, (unsigned long long)place) < PATH_MAX)
        write_history(path);
}

static bool is_list_file(const char *path)
{
    char start[sizeof LIST_MARK] = "";
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    bool is_list = pread(file, start, strlen(LIST_MARK), 0) > 0 && strcmp(start, LIST_MARK) == 0;
    close(file);
    return is_list;
}

void sherpa_keep_lists_whole(int argc, char **argv)
{
    for (int flag = 1; flag < argc; flag++) {
        bool is_limit = strncmp(argv[flag], MAX_LEN_FLAG, strlen(MAX_LEN_FLAG)) == 0;
        for (int i = 1; is_limit && i < argc; i++) {
            if (*argv[i] != '-' && is_list_file(argv[i]))
                argv[flag] = MAX_LEN_FLAG "0";
        }
    }
}

static bool take_number(const uint8_t **at, const uint8_t *end, uint8_t last, uint64_t *number)
{
    const uint8_t *start = *at;
    for (*number = 0; *at < end && **at >= '0' && **at <= '9' && *at - start < MAX_DIGITS; ++*at)
        *number = *number * 10 + (uint64_t)(**at - '0');
    bool is_whole = *at > start && *at < end && **at == last;
    *at += is_whole;
    return is_whole;
}

/* Like the engine, it gives the harness a block of just that size. Triage knows this name. */
__attribute__((noinline)) void sherpa_replay_entry(const uint8_t *data, size_t size)
{
    uint8_t *copy = malloc(size);
    sherpa_run(memcpy(copy, data, size), size);
    free(copy);
    sherpa_signals_note_progress();
}

bool sherpa_replay_list(const uint8_t *data, size_t size)
{
    const uint8_t *at = data, *end = data + size;
    /* The sanitizer's memcmp would teach the engine the mark. */
    for (const uint8_t *mark = (const uint8_t *)LIST_MARK; *mark; mark++, at++) {
        if (at == end || *at != *mark)
            return false;
    }
    unsigned long long count = 0;
    for (uint64_t times = 0, length = 0; at < end; at += length + 1) {
        if (!take_number(&at, end, ' ', &times) || !take_number(&at, end, '\n', &length) ||
            length >= (uint64_t)(end - at) || at[length] != '\n') {
            (void)fprintf(stderr, "harness: the list of inputs is damaged at byte %td\n",
                          at - data);
            _exit(2);
        }
        for (count += times; times > 0; times--)
            sherpa_replay_entry(at, (size_t)length);
    }
    sherpa_await_library();
    (void)fprintf(stderr, "harness: ran a list of %llu inputs\n", count);
    return true;
}
