/*
 * All that a harness can do with a library, as data: the types of object that it can come by, and
 * the operations on them.
 *
 * An operation is a best guess, which trials then correct. Its traits are the guess:
 * embedded/engine_state.in says what each means to the harness. Plain harnesses are sequences of
 * the same operations (plain/sequence.h).
 */
#pragma once

#include "calls/calls.h"
#include "calls/stub.h"
#include "contract/catalog.h"

#define REPERTOIRE_MAX_MAKERS 4

typedef enum {
    TRAIT_CHANGED = 1 << 0,
    TRAIT_KEPT = 1 << 1,
    TRAIT_TAKEN = 1 << 2,
    TRAIT_TAKEN_ON_SUCCESS = 1 << 3,
    TRAIT_CHILD = 1 << 4,
    TRAIT_FEEDS = 1 << 5,
    TRAIT_FED = 1 << 6,
    TRAIT_SPENT_ON_FAILURE = 1 << 7,
    TRAIT_OWNED = 1 << 8,
    TRAIT_READ_ONLY = 1 << 9,
    TRAIT_OPTIONAL = 1 << 10,
    TRAIT_EXTRA = 1 << 11,
    TRAIT_CHECKED = 1 << 12,
    TRAIT_WIDE = 1 << 13,
    TRAIT_SMALL = 1 << 14,
    TRAIT_ZERO = 1 << 15,
    TRAIT_DOCUMENT = 1 << 16,
    TRAIT_TERMINATED = 1 << 17,
    TRAIT_SETTING = 1 << 18,
    TRAIT_APART = 1 << 19,
    TRAIT_SPENT = 1 << 20,
    TRAIT_DECLARED = 1 << 21,
} Trait;

typedef struct Operation Operation;

/* The public fields through which a stream is given bytes, or room for them. */
typedef struct {
    const ApiField *pointer;
    const ApiField *length;
} Window;

typedef struct ObjectType {
    const ApiRecord *record;
    /* Where several constructors share a struct, each function that undoes one has a type of its
     * own. */
    const ApiFunction *cleanup;
    struct ObjectType *parent;
    GPtrArray *variants; /* ObjectType: those types */
    Window input, output;

    int depth;       /* the calls that it takes to come by one; 0 if there is no way */
    bool is_wanted;  /* an operation takes it */
    Release release; /* of one that the caller owns */
    const Operation *makers[REPERTOIRE_MAX_MAKERS];
    const Operation *loader;  /* reads the document into one */
    const Operation *feeder;  /* connects one to its input or output */
    const Operation *closer;  /* frees what that has left in one, which is then spent */
    const Operation *enabler; /* turns on most of what one can read */
    bool is_source;           /* the harness makes it of callbacks, which deliver the document */
    bool is_cursor;           /* it is a struct of the caller's that points into the document */
} ObjectType;

typedef enum {
    GIVE_NOTHING, /* there is no such argument, or its default is used */
    GIVE_NULL,    /* or zero */
    GIVE_BY_ROLE,
    GIVE_OBJECT, /* one from the harness's table */
    GIVE_BLANK,  /* a fresh struct or container for the call to fill */
    GIVE_PAST,   /* the end of the one element that the argument before it points to */
} Give;

typedef struct {
    Give give;
    unsigned traits;
    ObjectType *type;             /* of an object that is given, or that the call leaves here */
    Release release;              /* of what the call leaves here */
    const ApiFunction *counter;   /* of an index: gives the number of elements */
    const ApiFunction *sizer;     /* of room with no length: gives the size that it needs */
    const ApiParameter *converts; /* of room with no size: the length of the input for it */
    bool has_spans;              /* of an array: its elements point to bytes, as an iovec or argv */
    const ApiFunction *delegate; /* of a callback: is passed if the context is an object */
    bool points_elsewhere;       /* of a struct that is filled: into the call's other arguments */
} Slot;

typedef enum {
    DEED_CALL,
    DEED_BUILD,   /* makes an object that has no function to make it, and sets its fields */
    DEED_FIELD,   /* follows a public field to another object */
    DEED_WALK,    /* iterates from begin() to end() */
    DEED_WIDEN,   /* turns the document into UTF-16 */
    DEED_RELEASE, /* ends an object early */
} Deed;

struct Operation {
    char *name;        /* an identifier; constraints use it */
    char *former_name; /* in version 0.1, which numbered a large library's overloads by rank */
    Deed deed;
    const ApiFunction *function; /* of DEED_CALL */
    const ApiField *field;       /* of DEED_FIELD */
    bool sets_fields;            /* of DEED_BUILD */
    Slot slots[POSITION_RESULT + 1];
    int subject;     /* the position of its first object, or -1 */
    int context;     /* that of the object which its delegates get, or -1 */
    int reach_after; /* of the best operation on the cursor that it leaves in the document */
    const ApiFunction *guarded_as; /* its subject must meet this one's guards too; or NULL */
    bool enables;                  /* it gives its subject code to run when that reads */
    bool leads;                    /* in a large API, it is the shortest way to much code */
    unsigned traits;
    bool needs_sandbox;     /* it may come to delete files or start programs */
    int depth;              /* as for a type */
    const Operation *after; /* what callers always do first with its subject; or NULL */
};

typedef struct {
    const Api *api;
    const Catalog *catalog;
    GPtrArray *operations; /* the first is the one that best takes a document */
    GPtrArray *types;      /* ObjectType; those that operations take, and their kin */
    ApiSuccess convention; /* what most of the library's statuses mean */

    struct RepertoireStore *store;
} Repertoire;

/* It borrows the model and the catalog. It has no operation if none could be given input. */
Repertoire *repertoire_new(const Api *api, const Catalog *catalog);
void repertoire_free(Repertoire *repertoire);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Repertoire, repertoire_free)

/* Keeps only a set of operations, and those that make what they need. */
void repertoire_narrow(Repertoire *repertoire, GHashTable *wanted);

/* NULL if the function has none. */
const Operation *repertoire_find(const Repertoire *repertoire, const ApiFunction *function);

/* The same, or one for a function that is fuzzed only on request. That joins no list. */
const Operation *repertoire_request(Repertoire *repertoire, const ApiFunction *function);

/* The name of the operation that had this one in version 0.1; the same text if none had. */
const char *repertoire_renamed(const Repertoire *repertoire, const char *former_name);

/* Why a function has no operation: a clause that starts with "it". NULL if it has one. */
const char *repertoire_excuse(const Repertoire *repertoire, const ApiFunction *function);

/* For g_ptr_array_sort: makers, on which others depend, and then by reach. */
int operation_most_needed_first(const void *one, const void *other);

/* Whether the engine has its code, whatever the library. */
bool operation_is_built_in(const Operation *operation);

/* The name by which rules and traces know what it has at a position. */
const char *operation_label(const Operation *operation, int position);

/* What the line "is" of a trace says after its name. */
char *operation_identity(const Operation *operation);

/* The complexity of the code that it can reach. */
int operation_reach(const Operation *operation);

/* Whether bytes from the fuzzer go to it, by any way. */
bool operation_takes_input(const Operation *operation);

/* The type of its first object, or NULL. */
ObjectType *operation_subject(const Operation *operation);

/* Whether that object must first be connected to its input or output. */
bool operation_is_fed(const Operation *operation);

/* Whether it leaves an object that can be passed as this type. */
bool operation_gives(const Operation *operation, const ObjectType *type);

bool object_type_is(const ObjectType *type, const ObjectType *wanted);
