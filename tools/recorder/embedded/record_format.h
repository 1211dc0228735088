/*
 * What the instrumenter tells the runtime, and what the runtime tells the slicer. All three run on
 * one machine, so these structs are stored as they are in memory.
 */
#pragma once

#include <stdint.h>

#define LOG_SUFFIX ".log"
#define MAX_LOG_BYTES (32U << 20)
#define MAX_CONTENT_BYTES (1U << 20)

/* A call has a probe for its result, one for its receiver, and one for each parameter. */
enum {
    AT_RESULT,
    AT_RECEIVER,
    AT_PARAMETERS,
    MAX_PROBES = AT_PARAMETERS + 32
};
#define CALLBACK_ARGUMENTS 6

typedef enum {
    PROBE_NONE,
    PROBE_SIGNED,
    PROBE_UNSIGNED,
    PROBE_REAL,
    PROBE_POINTER,    /* to anything, which is followed only if that is a FILE */
    PROBE_OBJECT,     /* points to a record, of `size` bytes if it is complete */
    PROBE_RECORD,     /* by value */
    PROBE_NUMBER_AT,  /* points to one number */
    PROBE_POINTER_AT, /* points to one pointer */
    PROBE_MEMORY,     /* points to elements of `size` bytes */
    PROBE_STRING,     /* std::string and std::span: a pointer, then a size */
    PROBE_VIEW,       /* std::string_view: a size, then a pointer */
    PROBE_VECTOR,     /* std::vector: two pointers */
    PROBE_STREAM,
    PROBE_DESCRIPTOR,
    PROBE_CALLBACK,
    PROBE_WORDS, /* points to `length` strings */
} ProbeKind;

typedef enum {
    PROBE_IS_CONST = 1 << 0,
    PROBE_IS_TEXT = 1 << 1,
    PROBE_IS_PATH = 1 << 2,
    PROBE_IS_OUTPUT = 1 << 3,
    PROBE_IS_INPUT = 1 << 4,
    PROBE_IS_CHOICE = 1 << 5,   /* its value selects code */
    PROBE_IS_INDIRECT = 1 << 6, /* a pointer or reference to the C++ class */
} ProbeFlag;

/* How a callback that reads says how much it has delivered. */
typedef enum {
    DELIVERS_NOTHING,
    DELIVERS_ALL,     /* void read(buffer, size) */
    DELIVERS_RESULT,  /* size_t read(buffer, size) */
    DELIVERS_ITEMS,   /* size_t read(buffer, size, count) */
    DELIVERS_THROUGH, /* read(buffer, size, size_t *delivered) */
    DELIVERS_OWN,     /* size_t read(const void **buffer) */
} Delivers;

/* What it returns when it has delivered. */
typedef enum {
    ANSWERS_UNSEEN,
    ANSWERS_COUNT,
    ANSWERS_ZERO,
    ANSWERS_ONE,
} Answers;

typedef struct {
    uint32_t size;
    uint32_t extent; /* the number of elements that the declaration gives, or 0 */
    uint8_t kind, flags;
    uint8_t length, count;    /* the probes that give the number of elements, or 0 */
    uint8_t delivers, buffer; /* of a callback; `buffer` is the position of that argument */
    uint16_t reader;          /* of a struct that has such a callback, its offset plus 1 */
} Probe;

typedef struct {
    uint32_t function; /* its position in the Api */
    uint32_t count;
    Probe probes[MAX_PROBES];
} Probes;

/* A global variable or a public function, in the table that each module registers. */
typedef struct {
    uint64_t start, size;
    uint64_t is_library;
    uint64_t function; /* its position in the Api plus 1, or 0 */
} Global;

typedef enum {
    SEEN_LIBRARY = 1 << 0,  /* the block is the library's */
    SEEN_UNSET = 1 << 1,    /* nothing has written there */
    SEEN_ZERO = 1 << 2,     /* only zeros are there */
    SEEN_POINTERS = 1 << 3, /* the record holds addresses */
    SEEN_TERMINATED = 1 << 4,
    SEEN_STORED = 1 << 5, /* an EVENT_CONTENT has `hash` */
    SEEN_ROOM = 1 << 6,   /* the parameter has shown itself to be for output */
    SEEN_READABLE = 1 << 7,
    SEEN_STREAM = 1 << 8,
    SEEN_UNSIZED = 1 << 9, /* nothing shows how much of the content counts */
} SeenFlag;

/* What a probe found, before or after a call. */
typedef struct {
    uint64_t value;
    /* What it points to; for memory, a hash of its start; for a file, the inode; for a callback,
     * Global.function; for a struct with a reader, the address of that. */
    uint64_t word;
    uint64_t hash;              /* of the content */
    uint32_t block, word_block; /* the serial numbers of what those point into, or 0 */
    uint32_t size;              /* from there to the block's end; for a file, the offset */
    uint32_t flags;
} Seen;

typedef enum {
    EVENT_PROGRAM = 1, /* its name follows */
    EVENT_CONTENT,     /* `first` is the hash of what follows */
    EVENT_CALL,        /* `first` is the last serial number so far; a Seen for each probe follows */
    EVENT_RETURN,      /* `first` says that it was thrown; a Seen for each probe follows */
    EVENT_FREE,        /* of the block `first`; `second` is a Freer */
    EVENT_OPEN,        /* `first` is the hash of the path, and `second` that of the file or 0 */
    EVENT_CALLBACK,    /* the one at `first` ran */
    /* The callback at `first` gave what follows, for the object at `second`; `function` is its
     * Answers. */
    EVENT_DELIVERY,
    EVENT_GAP, /* a call on the object at `first`, in the block `second`, is not logged */
} EventKind;

typedef enum {
    FREED_BY_LIBRARY,
    FREED_BY_FREE,
    FREED_BY_DELETE
} Freer;

typedef struct {
    uint32_t kind, thread, function;
    uint32_t size; /* of what follows */
    uint64_t first, second;
} Event;

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U + 1;
    return hash ^ hash >> 29;
}
