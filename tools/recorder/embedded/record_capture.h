/* Carries out probes. Any pointer may be wild, so the kernel reads what is not known to be safe. */
#pragma once

#include "record_blocks.h"
#include "record_writer.h"

#include <stdio_ext.h>
#include <sys/stat.h>

#define PAGE 4096
#define UNSET_BYTE 0xa5 /* fills the start of the client's fresh memory */
#define MAX_UNSET_BYTES 4096
#define MAX_READ_BYTES (512U << 20) /* in a process */
#define START_BYTES 256             /* of memory, which show whether a call wrote to it */
#define MAX_UNSIZED_BYTES (64U << 10)
#define LAST_UTF8_BYTE 0xf4
#define NO_LENGTH SIZE_MAX

static unsigned char scratch[MAX_CONTENT_BYTES + 8];

static void spend_reading(size_t size)
{
    static size_t total;
    if ((total += size) > MAX_READ_BYTES)
        is_on = false;
}

/* Copies as much as is readable, and returns how much that is. */
static size_t peek(void *copy, uintptr_t address, size_t size)
{
    const Block *block = block_find(address);
    spend_reading(size);
    /* A block with a whole page may have had that protected. */
    if (block && block->is_mapped && block->size < PAGE &&
        size <= block->start + block->size - address) {
        memcpy(copy, (const void *)address, size);
        return size;
    }
    size_t done = 0;
    while (done < size) {
        size_t step = least(size - done, PAGE - (address + done) % PAGE);
        if (write(peek_pipe[1], (const void *)(address + done), step) != (ssize_t)step ||
            read(peek_pipe[0], (char *)copy + done, step) != (ssize_t)step)
            break;
        done += step;
    }
    return done;
}

static uint64_t peek_word(uintptr_t address, size_t size)
{
    uint64_t word = 0;
    peek(&word, address, least(size, sizeof word));
    return word;
}

static bool is_all(const unsigned char *bytes, size_t size, int byte)
{
    return size && bytes[0] == byte && !memcmp(bytes, bytes + 1, size - 1);
}

static uint32_t blankness(size_t size)
{
    return is_all(scratch, size, UNSET_BYTE) ? SEEN_UNSET : is_all(scratch, size, 0) * SEEN_ZERO;
}

static Seen see_pointer(uintptr_t address)
{
    Block *block = block_find(address);
    if (!block)
        return (Seen){.value = address};
    block->is_logged = true;
    return (Seen){.value = address,
                  .word = block->function,
                  .block = block->serial,
                  .size = (uint32_t)least(block->start + block->size - address, UINT32_MAX),
                  .flags = block->is_library * SEEN_LIBRARY};
}

static void store(Seen *seen, size_t size)
{
    seen->hash = log_content(scratch, size);
    seen->flags |= SEEN_STORED;
}

/* The content is stored if the client may have set it and another process could use it. */
static void see_record(Seen *seen, size_t size, bool is_before)
{
    size = peek(scratch, seen->value, least(size, MAX_UNSET_BYTES));
    seen->hash = hash_bytes(scratch, size);
    seen->flags |= blankness(size);
    if (!is_before || seen->flags & (SEEN_LIBRARY | SEEN_UNSET | SEEN_ZERO))
        return;
    for (size_t at = 0; at + sizeof(uint32_t) <= size; at += sizeof(uint32_t)) {
        if (is_all(scratch + at, sizeof(uint32_t), UNSET_BYTE))
            memset(scratch + at, 0, sizeof(uint32_t));
    }
    for (size_t at = 0; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, scratch + at, sizeof word);
        /* Executables, libraries and stacks lie at the top of 48 bits. */
        if ((word >> 44 >= 5 && !(word >> 48)) || block_find(word)) {
            seen->flags |= SEEN_POINTERS;
            return;
        }
    }
    seen->word = log_content(scratch, size);
}

/* Reads up to a terminator of `width` bytes. Returns the length, or NO_LENGTH if there is none. */
static size_t peek_string(uintptr_t address, size_t most, size_t width)
{
    for (size_t have = 0, at = 0, got = 1; have < most && got;) {
        got = peek(scratch + have, address + have, least(most - have, START_BYTES + have));
        for (have += got; at + width <= have; at += width) {
            if (is_all(scratch + at, width, 0))
                return at;
        }
    }
    return NO_LENGTH;
}

/* Whether bytes before a zero look like a string, rather than like the start of binary data. */
static bool is_string(size_t length, size_t room)
{
    for (size_t i = 0; i < length; i++) {
        if (scratch[i] < '\b' || (scratch[i] > LAST_UTF8_BYTE && length + 1 != room))
            return false;
    }
    return length + 1 == room || length >= 4 || (length && !room);
}

/* In bytes, as the declaration or the other arguments give it. */
static size_t stated_length(const Probes *probes, const Seen *all, const Probe *probe,
                            uint64_t start)
{
    if (!probe->length)
        return probe->extent ? (size_t)probe->extent * probe->size : NO_LENGTH;
    const Seen *length = &all[probe->length];
    uint8_t kind = probes->probes[probe->length].kind;
    uint64_t count = probe->count ? all[probe->count].value : 1;
    uint64_t elements = kind == PROBE_NUMBER_AT ? length->word
                        : kind == PROBE_POINTER ? (length->value - start) / probe->size
                                                : length->value;
    return elements > INT32_MAX || count > INT32_MAX ? NO_LENGTH : elements * count * probe->size;
}

static void see_start(Seen *seen)
{
    size_t size = peek(scratch, seen->value, seen->block ? least(seen->size, START_BYTES) : 1);
    seen->word = hash_bytes(scratch, size);
    seen->flags |= blankness(least(size, 16));
}

static void see_input(Seen *seen, const Probe *probe, size_t length)
{
    size_t room = seen->block ? seen->size : SIZE_MAX;
    if (length == NO_LENGTH || length > room) {
        length = peek_string(seen->value, least(room, MAX_CONTENT_BYTES), probe->size);
        if (length != NO_LENGTH &&
            (probe->flags & PROBE_IS_TEXT || (probe->size == 1 && is_string(length, seen->size)))) {
            seen->flags |= SEEN_TERMINATED;
            store(seen, length);
            return;
        }
        length = seen->block ? least(room, MAX_UNSIZED_BYTES) : START_BYTES;
        seen->flags |= SEEN_UNSIZED;
    }
    length = least(length, MAX_CONTENT_BYTES);
    size_t got = peek(scratch, seen->value, least(length + 1, room));
    if (got > length && !scratch[length] && probe->flags & PROBE_IS_TEXT)
        seen->flags |= SEEN_TERMINATED;
    store(seen, least(got, length));
}

/* They are stored as one string, with spaces between them. */
static void see_words(Seen *seen, uint64_t count)
{
    static char line[MAX_UNSET_BYTES];
    size_t size = 0;
    for (uint64_t i = 0; i < count && size < sizeof line; i++) {
        uintptr_t word = peek_word(seen->value + i * sizeof word, sizeof word);
        size_t length = peek_string(word, sizeof line - size, 1);
        if (length == NO_LENGTH)
            break;
        memcpy(line + size, scratch, length);
        size += length;
        line[size++] = ' ';
    }
    memcpy(scratch, line, size);
    seen->flags |= SEEN_TERMINATED;
    store(seen, size - (size > 0));
}

/* The layouts are libstdc++'s. */
static void see_text_class(Seen *seen, ProbeKind kind)
{
    uint64_t words[2] = {0};
    if (peek(words, seen->value, sizeof words) < sizeof words)
        return;
    uint64_t start = words[kind == PROBE_VIEW];
    uint64_t size = kind == PROBE_VECTOR ? words[1] - start : words[kind != PROBE_VIEW];
    store(seen, peek(scratch, start, least(size, MAX_CONTENT_BYTES)));
}

static void see_file(Seen *seen, int file, off_t offset)
{
    struct stat status;
    int mode = fcntl(file, F_GETFL);
    if (mode < 0 || fstat(file, &status))
        return;
    seen->word = status.st_ino;
    seen->size = (uint32_t)offset;
    bool is_regular = S_ISREG(status.st_mode) && offset >= 0;
    bool has_more = is_regular && offset < status.st_size;
    if ((mode & O_ACCMODE) != O_RDONLY && !((mode & O_ACCMODE) == O_RDWR && has_more))
        return;
    seen->flags |= SEEN_READABLE;
    ssize_t got = is_regular ? pread(file, scratch, MAX_CONTENT_BYTES, offset) : -1;
    if (got >= 0) {
        spend_reading((size_t)got);
        store(seen, (size_t)got);
    }
}

static void see_stream(Seen *seen)
{
    const unsigned magic = 0xfbad; /* in the flags of each of glibc's streams */
    FILE *stream = (FILE *)seen->value;
    /* Other memory may start so too, but is hardly followed by a stream's table of methods. */
    uint64_t methods = peek_word(seen->value + sizeof(FILE), sizeof(void *));
    uint64_t usual = peek_word((uintptr_t)stderr + sizeof(FILE), sizeof(void *));
    if (peek_word(seen->value, sizeof(int)) >> 16 != magic ||
        methods - usual + 2 * PAGE > 4 * PAGE || ftrylockfile(stream))
        return;
    seen->flags |= SEEN_STREAM;
    if (fileno(stream) >= 0)
        see_file(seen, fileno(stream), __freadable(stream) ? ftello(stream) : -1);
    else if (!__fwritable(stream))
        seen->flags |= SEEN_READABLE;
    funlockfile(stream);
}

/* Logs what the file at a path holds, or that it is written. */
static void log_path(uintptr_t address, bool is_read)
{
    size_t length = peek_string(address, PATH_MAX, 1);
    struct stat status;
    const char *path = (const char *)scratch;
    if (length == NO_LENGTH || (is_read && (stat(path, &status) || !S_ISREG(status.st_mode))))
        return;
    uint64_t name = log_content(path, length);
    Seen seen = {0};
    int file = is_read ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file >= 0) {
        see_file(&seen, file, 0);
        close(file);
    }
    log_event((Event){.kind = EVENT_OPEN, .first = name, .second = seen.hash}, NULL, 0);
}

/* What the variable holds; for a record or class by value, its address. */
static uint64_t value_in(const void *variable, const Probe *probe)
{
    uint64_t value = 0;
    bool is_class = probe->kind >= PROBE_STRING && probe->kind <= PROBE_VECTOR;
    bool is_number = probe->kind <= PROBE_REAL || probe->kind == PROBE_DESCRIPTOR;
    if (!variable || probe->kind == PROBE_NONE)
        return 0;
    if (probe->kind == PROBE_RECORD || (is_class && !(probe->flags & PROBE_IS_INDIRECT)))
        return (uintptr_t)variable;
    memcpy(&value, variable, is_number ? probe->size : sizeof(void *));
    if (!is_number || probe->kind == PROBE_UNSIGNED || probe->kind == PROBE_REAL)
        return value;
    uint64_t sign = (uint64_t)1 << (probe->size * CHAR_BIT - 1);
    return (value ^ sign) - sign;
}

/* All but the content of memory, whose length may depend on other arguments. */
static Seen see(const Probe *probe, uint64_t value, bool is_before)
{
    Seen seen = {.value = value};
    if (probe->kind == PROBE_DESCRIPTOR && is_before)
        see_file(&seen, (int)value, lseek((int)value, 0, SEEK_CUR));
    if (probe->kind <= PROBE_REAL || probe->kind == PROBE_DESCRIPTOR || !value)
        return seen;
    seen = see_pointer(value);
    if (probe->kind == PROBE_RECORD || (probe->kind == PROBE_OBJECT && probe->size)) {
        see_record(&seen, probe->size, is_before);
    } else if (probe->kind == PROBE_NUMBER_AT) {
        seen.word = 0;
        size_t size = peek(&seen.word, value, probe->size);
        seen.flags |= is_all((unsigned char *)&seen.word, size, UNSET_BYTE) * SEEN_UNSET;
    } else if (probe->kind == PROBE_POINTER_AT) {
        seen.word = peek_word(value, sizeof(void *));
        seen.word_block = see_pointer(seen.word).block;
    } else if (probe->kind == PROBE_MEMORY && !(probe->flags & PROBE_IS_CONST)) {
        see_start(&seen);
    } else if ((probe->kind == PROBE_STREAM || probe->kind == PROBE_POINTER) && is_before) {
        see_stream(&seen);
    } else if (probe->kind >= PROBE_STRING && probe->kind <= PROBE_VECTOR && is_before) {
        see_text_class(&seen, probe->kind);
    }
    return seen;
}
