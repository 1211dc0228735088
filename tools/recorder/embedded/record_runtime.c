/*
 * The hooks that instrumented code calls. Compile it with -O2, and link it into each program. It
 * takes the place of glibc's malloc, so it cannot be combined with a sanitizer.
 *
 * A thread has at most one open call: the outermost one into the library. What happens until that
 * ends, in callbacks too, belongs to it. It is known by its frame's address, so any code that runs
 * higher on the stack shows that an exception or a longjmp has ended it.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "record_capture.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#define MAX_FUNCTIONS (1 << 16)
#define MAX_ALLOCATIONS (8 << 20)
#define MAX_DELIVERIES (4 << 20)
#define COUNTERS (1 << 20)
#define CALLBACKS 1024

/* A function's calls on one object are a loop, of which fewer rounds are logged as it ages. */
#define YOUNG_CALLS 4096
#define YOUNG_ROUNDS 1024
#define OLD_CALLS 8192
#define OLD_ROUNDS 3
#define SHAPE_CALLS 8         /* of one shape, once the function is past OLD_CALLS */
#define MAX_REFUSED (1 << 18) /* after which a function's calls are not even looked at */

/* NOLINTBEGIN(bugprone-reserved-identifier) */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void __libc_free(void *memory);
/* NOLINTEND(bugprone-reserved-identifier) */

void sherpa_record_globals(const Global *globals, uint64_t total);
void sherpa_record_local(void *frame, void *start, uint64_t size, uint64_t is_first);
uint64_t sherpa_record_enter(void *frame, const Probes *probes, void *const *variables);
void sherpa_record_leave(uint64_t has_opened, const void *result);
void sherpa_record_landed(void *frame);
void sherpa_record_deleting(void);
void sherpa_record_fopen(const char *path, const char *mode);
void sherpa_record_open(const char *path, uint64_t flags);
uint64_t sherpa_record_calling(void *target, const uint64_t *arguments);
void sherpa_record_called(uint64_t may_deliver, const uint64_t *arguments, uint64_t result);

static struct {
    uint32_t logged;
    _Atomic uint32_t refused;
    uint64_t rooms; /* a bit for each probe that has filled blank memory */
} functions[MAX_FUNCTIONS];
static uint16_t counters[COUNTERS];

typedef struct {
    _Atomic uintptr_t address;
    _Atomic uint32_t last_call; /* during which it was logged */
    uint8_t delivers, buffer, answers;
    bool has_written; /* which tells a reader from a writer of the same type */
} Callback;
static Callback callbacks[CALLBACKS];

static struct {
    uint64_t callback, subject;
    size_t size;
    unsigned char bytes[1 << 16];
} delivered;

static _Thread_local struct {
    uintptr_t frame;      /* of the open call, or 0 */
    const Probes *probes; /* NULL if its function is not public */
    uint32_t number;      /* 0 if it is not logged */
    uint32_t previous;    /* function */
    uint64_t subject;
    Seen seen[MAX_PROBES];
    uint64_t buffer_hash, tail_hash; /* before the callback that is running */
    bool is_deleting;
    bool has_lock;
    int saved_errno;
} self;

static atomic_flag is_locked = ATOMIC_FLAG_INIT;

/* False if the runtime itself, or a signal handler that interrupts it, has come here. */
static bool lock(void)
{
    if (!is_on || self.has_lock)
        return false;
    self.has_lock = true;
    self.saved_errno = errno;
    while (atomic_flag_test_and_set_explicit(&is_locked, memory_order_acquire))
        sched_yield();
    return true;
}

static void unlock(void)
{
    atomic_flag_clear_explicit(&is_locked, memory_order_release);
    errno = self.saved_errno;
    self.has_lock = false;
}

static bool lock_log(void)
{
    if (!lock())
        return false;
    if (log_open())
        return true;
    unlock();
    return false;
}

/* --- Calls --- */

static Callback *callback_slot(uintptr_t address)
{
    size_t at = hash_mix(0, address) % CALLBACKS;
    for (int i = 0; i < 8 && callbacks[at].address && callbacks[at].address != address; i++)
        at = (at + 1) % CALLBACKS;
    return &callbacks[at];
}

static void note_callback(uintptr_t address, const Probe *probe)
{
    Callback *callback = callback_slot(address);
    callback->has_written &= callback->address == address;
    callback->answers = callback->has_written ? callback->answers : ANSWERS_UNSEEN;
    callback->delivers = probe->delivers;
    callback->buffer = probe->buffer;
    callback->address = address;
}

static void flush_delivered(void)
{
    Event event = {.kind = EVENT_DELIVERY,
                   .function = callback_slot(delivered.callback)->answers,
                   .first = delivered.callback,
                   .second = delivered.subject};
    if (delivered.size)
        log_event(event, delivered.bytes, delivered.size);
    delivered.size = 0;
}

/* How often this has been counted before. */
static unsigned count(uint64_t hash)
{
    uint16_t *counter = &counters[hash % COUNTERS];
    return *counter == UINT16_MAX ? *counter : (*counter)++;
}

static bool is_within_quota(const Probes *probes, const uint64_t *values)
{
    uint32_t function = probes->function, logged = functions[function].logged;
    uint64_t shape = hash_mix(function, (uint64_t)self.previous << 32);
    for (uint32_t i = 0; i < probes->count; i++)
        shape = hash_mix(shape, probes->probes[i].flags & PROBE_IS_CHOICE ? values[i] : !values[i]);
    const Block *block = block_find(self.subject);
    uint32_t serial = block ? block->serial : 0;
    unsigned round = self.subject ? count(hash_mix(hash_mix(function, self.subject), serial)) : 0;
    if (count(shape) < SHAPE_CALLS && logged < 2 * OLD_CALLS)
        return true;
    if (logged < OLD_CALLS)
        return round < (logged < YOUNG_CALLS ? YOUNG_ROUNDS : OLD_ROUNDS);
    if (self.subject && !round && block && block->is_logged)
        log_event((Event){EVENT_GAP, 0, function, 0, self.subject, serial}, NULL, 0);
    return false;
}

static void log_call(const Probes *probes, const uint64_t *values)
{
    static uint32_t calls;
    self.number = ++calls;
    functions[probes->function].logged++;
    for (uint32_t i = 0; i < probes->count; i++)
        self.seen[i] = see(&probes->probes[i], values[i], true);
    for (uint32_t i = AT_PARAMETERS; i < probes->count; i++) {
        const Probe *probe = &probes->probes[i];
        Seen *seen = &self.seen[i];
        if (probe->kind == PROBE_CALLBACK && values[i])
            note_callback(values[i], probe);
        if (probe->kind == PROBE_WORDS && values[i])
            see_words(seen, values[probe->length]);
        if (probe->reader && seen->flags & SEEN_POINTERS) {
            seen->word = peek_word(values[i] + probe->reader - 1, sizeof(void *));
            note_callback(seen->word, probe);
        }
        if (probe->flags & PROBE_IS_OUTPUT || functions[probes->function].rooms >> i & 1)
            seen->flags |= SEEN_ROOM;
        if (probe->kind == PROBE_MEMORY && probe->flags & PROBE_IS_INPUT && values[i] &&
            !(seen->flags & (SEEN_ROOM | SEEN_UNSET)))
            see_input(seen, probe, stated_length(probes, self.seen, probe, values[i]));
    }
    log_event((Event){EVENT_CALL, 0, probes->function, 0, last_serial, 0}, self.seen,
              probes->count * sizeof(Seen));
    for (uint32_t i = AT_PARAMETERS; i < probes->count; i++) {
        if (probes->probes[i].flags & PROBE_IS_PATH && values[i])
            log_path(values[i], true);
    }
}

static void begin_call(const Probes *probes, void *const *variables)
{
    uint64_t values[MAX_PROBES] = {0};
    for (uint32_t i = probes->count; i-- > AT_RECEIVER;) {
        values[i] = value_in(variables[i], &probes->probes[i]);
        self.subject = probes->probes[i].kind == PROBE_OBJECT ? values[i] : self.subject;
    }
    if (is_within_quota(probes, values))
        log_call(probes, values);
    else
        functions[probes->function].refused++;
    self.previous = probes->function;
}

static void log_return(const void *result, bool is_thrown)
{
    const Probes *probes = self.probes;
    self.seen[AT_RESULT].value = value_in(result, &probes->probes[AT_RESULT]);
    for (uint32_t i = 0; i < probes->count; i++) {
        Seen before = self.seen[i], *after = &self.seen[i];
        *after = see(&probes->probes[i], before.value, false);
        if (i >= AT_PARAMETERS && probes->probes[i].kind == PROBE_MEMORY &&
            before.flags & (SEEN_UNSET | SEEN_ZERO) && after->block == before.block &&
            after->word != before.word) {
            functions[probes->function].rooms |= (uint64_t)1 << i;
            after->flags |= SEEN_ROOM;
        }
    }
    log_event((Event){EVENT_RETURN, 0, probes->function, 0, is_thrown, 0}, self.seen,
              probes->count * sizeof(Seen));
}

static void end_call(const void *result, bool is_thrown)
{
    if ((self.number || delivered.size) && lock_log()) {
        flush_delivered();
        if (self.number)
            log_return(result, is_thrown);
        unlock();
    }
    self.frame = self.subject = self.number = 0;
}

/* Code runs in this frame, after a setjmp or to handle an exception. */
void sherpa_record_landed(void *frame)
{
    if (self.frame && self.frame < (uintptr_t)frame)
        end_call(NULL, true);
}

uint64_t sherpa_record_enter(void *frame, const Probes *probes, void *const *variables)
{
    if (self.frame > (uintptr_t)frame || !is_on)
        return false;
    if (self.frame)
        end_call(NULL, true);
    self.frame = (uintptr_t)frame;
    self.probes = probes;
    if (probes && probes->function < MAX_FUNCTIONS &&
        functions[probes->function].refused < MAX_REFUSED && lock_log()) {
        begin_call(probes, variables);
        unlock();
    }
    return true;
}

void sherpa_record_leave(uint64_t has_opened, const void *result)
{
    if (has_opened)
        end_call(result, false);
}

void sherpa_record_open(const char *path, uint64_t flags)
{
    if (self.number && lock_log()) {
        log_path((uintptr_t)path, (flags & O_ACCMODE) != O_WRONLY && !(flags & O_TRUNC));
        unlock();
    }
}

void sherpa_record_fopen(const char *path, const char *mode)
{
    sherpa_record_open(path, mode && *mode == 'r' ? O_RDONLY : O_WRONLY);
}

/* --- Callbacks --- */

static uint64_t buffer_hash(const Callback *callback, const uint64_t *arguments, size_t from)
{
    size_t size = least(arguments[callback->buffer + 1], START_BYTES);
    size = size > from ? size - from : 0;
    return hash_bytes(scratch, peek(scratch, arguments[callback->buffer] + from, size));
}

static bool may_answer_status(const Callback *callback)
{
    return callback->answers == ANSWERS_UNSEEN &&
           (callback->delivers == DELIVERS_ALL || callback->delivers == DELIVERS_RESULT);
}

/* The library is about to call through a pointer. Returns the Callback if that may read. */
uint64_t sherpa_record_calling(void *target, const uint64_t *arguments)
{
    static _Atomic uint32_t deliveries;
    if (!is_on || !self.frame)
        return 0;
    Callback *callback = callback_slot((uintptr_t)target);
    if (callback->address != (uintptr_t)target)
        return 0;
    bool is_news = self.number && callback->last_call != self.number;
    bool may_deliver = callback->delivers && deliveries < MAX_DELIVERIES;
    if (!(is_news || may_deliver) || !lock_log())
        return 0;
    if (is_news) {
        callback->last_call = self.number;
        log_event((Event){.kind = EVENT_CALLBACK, .first = (uintptr_t)target}, NULL, 0);
    }
    deliveries += may_deliver;
    if (may_deliver && !callback->has_written && callback->delivers != DELIVERS_OWN)
        self.buffer_hash = buffer_hash(callback, arguments, 0);
    if (may_deliver && may_answer_status(callback))
        self.tail_hash = buffer_hash(callback, arguments, 1);
    unlock();
    return may_deliver ? (uintptr_t)callback : 0;
}

static size_t delivered_size(const Callback *callback, const uint64_t *sizes, uint64_t result)
{
    if (callback->answers == ANSWERS_ZERO || callback->answers == ANSWERS_ONE)
        return result == (callback->answers == ANSWERS_ONE) ? sizes[0] : 0;
    switch (callback->delivers) {
    case DELIVERS_ITEMS:
        return result <= sizes[1] ? result * sizes[0] : 0;
    case DELIVERS_THROUGH:
        return least(peek_word(sizes[1], sizeof(uint32_t)), sizes[0]);
    case DELIVERS_RESULT:
        return result <= sizes[0] ? result : 0;
    case DELIVERS_OWN:
        return result <= INT32_MAX ? result : 0;
    default:
        return sizes[0];
    }
}

void sherpa_record_called(uint64_t may_deliver, const uint64_t *arguments, uint64_t result)
{
    if (!may_deliver || !lock_log())
        return;
    Callback *callback = (Callback *)may_deliver;
    uintptr_t start = arguments[callback->buffer];
    if (callback->delivers == DELIVERS_OWN)
        start = peek_word(start, sizeof start);
    callback->has_written = callback->has_written || callback->delivers == DELIVERS_OWN ||
                            buffer_hash(callback, arguments, 0) != self.buffer_hash;
    /* A result below 2 is no count of bytes that go beyond the first. */
    if (may_answer_status(callback) && buffer_hash(callback, arguments, 1) != self.tail_hash)
        callback->answers = result > 1 ? ANSWERS_COUNT : result ? ANSWERS_ONE : ANSWERS_ZERO;
    if (delivered.callback != callback->address || delivered.subject != self.subject)
        flush_delivered();
    delivered.callback = callback->address;
    delivered.subject = self.subject;
    size_t size = delivered_size(callback, arguments + callback->buffer + 1, result);
    size = callback->has_written ? least(size, MAX_CONTENT_BYTES) : 0;
    for (size_t got = 1; size && got; size -= got, start += got) {
        got = peek(delivered.bytes + delivered.size, start,
                   least(size, sizeof delivered.bytes - delivered.size));
        if ((delivered.size += got) == sizeof delivered.bytes)
            flush_delivered();
    }
    unlock();
}

/* --- Memory --- */

static void *note_allocation(void *memory, size_t size)
{
    static size_t allocations;
    if (memory && lock()) {
        block_add((Block){(uintptr_t)memory, size, .is_library = self.frame, .is_mapped = true});
        is_on = ++allocations < MAX_ALLOCATIONS;
        unlock();
    }
    return memory;
}

static void note_free(void *memory)
{
    /* A virtual destructor deletes its own object, in a function that is not public. */
    Freer freer = self.is_deleting && !(self.frame && self.probes) ? FREED_BY_DELETE
                  : self.frame                                     ? FREED_BY_LIBRARY
                                                                   : FREED_BY_FREE;
    self.is_deleting = false;
    if (!memory || !lock())
        return;
    const Block *block = block_remove((uintptr_t)memory);
    uint32_t serial = block && block->is_logged ? block->serial : 0;
    if (serial && log_open())
        log_event((Event){.kind = EVENT_FREE, .first = serial, .second = freer}, NULL, 0);
    unlock();
}

void sherpa_record_deleting(void)
{
    self.is_deleting = true;
}

__attribute__((weak)) void *malloc(size_t size)
{
    void *memory = __libc_malloc(size);
    if (memory && is_on && !self.frame)
        memset(memory, UNSET_BYTE, least(size, MAX_UNSET_BYTES));
    return note_allocation(memory, size);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
__attribute__((weak)) void *calloc(size_t elements, size_t size)
{
    return note_allocation(__libc_calloc(elements, size), elements * size);
}

__attribute__((weak)) void *realloc(void *memory, size_t size)
{
    note_free(memory);
    return note_allocation(__libc_realloc(memory, size), size);
}

__attribute__((weak)) void free(void *memory)
{
    note_free(memory);
    __libc_free(memory);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

void sherpa_record_local(void *frame, void *start, uint64_t size, uint64_t is_first)
{
    if (!is_on || self.frame > (uintptr_t)frame)
        return;
    sherpa_record_landed(frame);
    local_add((uintptr_t)frame, (uintptr_t)start, (uint32_t)size, is_first);
    memset(start, UNSET_BYTE, least(size, MAX_UNSET_BYTES));
}

/* --- The process --- */

static _Thread_local bool has_fork_lock;

static void before_fork(void)
{
    has_fork_lock = lock();
}

static void after_fork(void)
{
    if (has_fork_lock)
        unlock();
}

static void start_child(void)
{
    log_leave_to_parent();
    after_fork();
}

/* Each module's constructor calls this, so it also starts the recording. */
void sherpa_record_globals(const Global *globals, uint64_t total)
{
    static bool has_started;
    const char *folder = getenv("SHERPA_RECORD_DIR"), *name = getenv("SHERPA_RECORD_NAME");
    if (!has_started && folder && realpath(folder, log_folder)) {
        snprintf(program_name, sizeof program_name, "%s", name ? name : "");
        is_on = !pthread_atfork(before_fork, after_fork, start_child);
    }
    has_started = true;
    if (!lock())
        return;
    for (const Global *global = globals; global < globals + total; global++)
        block_add((Block){global->start, global->size, .function = (uint32_t)global->function,
                          .is_library = global->is_library});
    unlock();
}
