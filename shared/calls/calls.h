/*
 * A sequence of calls into a library, with their values. Nothing in this module does I/O.
 *
 * Its text is the trace that the operations harness prints (trace.c), and in which the library's
 * own programs are recorded (recording.h). A plain harness is planned in the same text, with the
 * values that the input gives left open (plain.h). Calls are printed as a program (print.h), and
 * are what the judge reads.
 *
 * All text belongs to the Calls, and no text or array is NULL.
 */
#pragma once

#include "apimodel/api.h"

#define MAX_OPERATION_BYTES 56
#define LABEL_RECEIVER "this"
#define LABEL_RESULT "result"

/* How the harness treats a value at present. Its word in a trace is in trace.c. */
typedef enum {
    MARK_CHECKED = 1 << 0, /* the library compares it with a bound, or with null */
    MARK_KEPT = 1 << 1,
    MARK_OWNED = 1 << 2,
    MARK_TAKEN = 1 << 3,
    MARK_CHANGED = 1 << 4,
    MARK_DECLARED = 1 << 5, /* an enumerator, a truth value or a set of flags */
    MARK_ORDINARY = 1 << 6, /* what the harness passes when the input has no say */
    MARK_COUNTED = 1 << 7,  /* an index below the object's own count */
    MARK_TERMINATED = 1 << 8,
    MARK_DOCUMENT = 1 << 9,
    MARK_NOT_EMPTY = 1 << 10, /* of open bytes */
    /* What a recorded callback returns when it has delivered, if that is no count. */
    MARK_ANSWERS_ZERO = 1 << 11,
    MARK_ANSWERS_ONE = 1 << 12,
    MARK_FREED = 1 << 13, /* a recorded call freed its block */
} Mark;

typedef enum {
    VALUE_UNTOLD, /* of a result, and in a trace without values */
    VALUE_NULL,
    VALUE_OBJECT,   /* `number` is its id */
    VALUE_BYTES,    /* an exact copy of `bytes` */
    VALUE_ROOM,     /* `number` zeroed elements, which may start with `bytes` */
    VALUE_FILE,     /* `number` is its id; one that is new has `bytes` */
    VALUE_NUMBER,   /* `number` */
    VALUE_REAL,     /* `real` */
    VALUE_CALLBACK, /* a stub that answers by `number`, and may deliver `bytes` */
    VALUE_FOREIGN,  /* in a recording, any other pointer of the program's */
} ValueForm;

typedef enum {
    CHOICE_NONE,
    CHOICE_BELOW,      /* the bytes' number modulo `limit` */
    CHOICE_ABOVE,      /* that plus 1 */
    CHOICE_DOWN,       /* `limit` less that */
    CHOICE_MASK,       /* the bits of `limit` */
    CHOICE_ENUMERATOR, /* of the parameter's type, which has `limit` of them */
} ChoiceKind;

/* Where a plain harness takes an open number from. */
typedef struct {
    ChoiceKind kind;
    guint offset, width; /* among its choice bytes */
    guint limit;
} OpenChoice;

#define NO_USUAL (-1)
#define NO_PART (-1)

/* An argument, or a field of the call's first object. */
typedef struct {
    const char *label;
    const char *kind; /* by which rules know it: object, result, handle, memory, number, ... */
    unsigned marks;
    ValueForm form;
    gint64 number;
    double real;
    GBytes *bytes; /* may be NULL */
    int usual;     /* the position of its name among the parameter's `values`, or NO_USUAL */

    const char *function; /* of the library's, if that is what a callback is; else NULL */
    const char *stored;   /* the name of the recorded document that `bytes` begin; else NULL */

    OpenChoice choice;
    int part;   /* of the input that open bytes are: 0 the document, then the fields; or NO_PART */
    guint most; /* that open bytes may have, or 0 */
} Value;

/* An object or memory that a call has left, as its result or through a parameter. */
typedef struct {
    const char *label;
    const char *type; /* the name of its record, or "" */
    gint64 id;
    guint64 address; /* 0 if unknown */
    bool is_owned;
} Product;

typedef enum {
    ACT_CALL,
    ACT_MAKE,    /* declares an object that has no function to make it */
    ACT_FIELD,   /* follows the public field `detail` */
    ACT_WALK,    /* iterates over its object */
    ACT_RELEASE, /* of `object`, by `function` or else by `detail`: free or delete */
    /* In a plan, these and every call open a block, which ACT_END closes. */
    ACT_IF_OBJECT, /* `object` is not null */
    ACT_IF_CHOICE, /* `choice` is `object` */
    ACT_END,
} Act;

/* What stands for a parameter that has no Value: one character of Call.shape. */
#define SHAPE_BY_ROLE 'r'
#define SHAPE_BLANK 'b' /* a zeroed or default-constructed variable */
#define SHAPE_NULL '0'
#define SHAPE_PAST 'e' /* the end of the one element that the argument before it points to */
#define SHAPE_DEFAULT '-'

typedef struct {
    Act act;
    const char *operation;       /* the name by which rules know it */
    const ApiFunction *function; /* may be NULL */
    const char *detail;
    const char *shape;
    GArray *values;       /* Value */
    GArray *products;     /* Product */
    GPtrArray *callbacks; /* the names of the stubs that ran during it */
    gint64 object;
    OpenChoice choice;

    bool is_main; /* the operation that a plain sample file goes to */
    bool is_step; /* of the input, and not made for the sake of one */
    bool takes_document;
    bool needs_success; /* in a plan, for its block to run; or else `result`, if it has that */
    bool loops;         /* in a plan, its block is repeated for as long as it succeeds */
    bool has_output;    /* in a plan, what it leaves at the position `output` is kept (output.h) */
    int output;
    bool has_returned, has_failed, has_thrown;
    bool has_jumped; /* it was left by longjmp */

    /* Of a recorded call. */
    bool has_result;
    gint64 result; /* for a pointer, whether it was not null */
    guint repeats,
        span; /* it ends a loop of so many rounds, over itself and `span` - 1 before it */
} Call;

typedef struct {
    const Api *api;        /* borrowed; may be NULL */
    GPtrArray *calls;      /* Call */
    GPtrArray *operations; /* the names of all that the harness has */
    const char *startup;   /* the function that is called once before all others, or "" */
    const char *program;   /* the source of the one that was recorded, or "" */
    guint times;           /* that it made calls of this shape */
    bool is_plan;
    bool has_values; /* or else only the names of the calls are known */
    bool has_ended;  /* the input ran to its end */
    GStringChunk *texts;
} Calls;

Calls *calls_new(const Api *api);
void calls_free(Calls *calls);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Calls, calls_free)

/* What a trace says in a harness's output, whatever else that has. It is never NULL. */
Calls *calls_read(const char *output, const Api *api);

/* Whether the output says that the operation returned, for any input. */
bool calls_output_has_return(const char *output, const char *operation);

/* With this in its environment the operations harness traces: with "1", each operation once. */
#define CALLS_TRACE_VARIABLE "HARNESS_TRACE"
#define CALLS_TRACE_CALLS "calls" /* every call, and how it treats its arguments */
#define CALLS_TRACE_ALL "all"     /* and their values */
#define CALLS_TRACE_PREFIX "harness: "

bool calls_takes_document(const Calls *calls);

/* A call that is in no sequence yet, and its place at the end of one. */
Call *call_new(Calls *calls, Act act, const char *operation);
Call *calls_add(Calls *calls, Call *call);
void call_free(Call *call);

static inline Call *calls_at(const Calls *calls, guint position)
{
    return calls->calls->pdata[position];
}

static inline Value *call_value_at(const Call *call, guint position)
{
    return &g_array_index(call->values, Value, position);
}

static inline Product *call_product_at(const Call *call, guint position)
{
    return &g_array_index(call->products, Product, position);
}

/* These give NULL if there is no such thing. */
Value *call_value(const Call *call, const char *label);
const Product *call_product(const Call *call, const char *label);
/* The call that left the object. `product` is set if it is not NULL. */
const Call *calls_maker(const Calls *calls, gint64 object, const Product **product);

/* The value with this label, which is added if the call has none. */
Value *call_ensure_value(Calls *calls, Call *call, const char *label);

#define NO_OBJECT (-1)

/* The id of the object that it works on, or NO_OBJECT. */
gint64 call_subject(const Call *call);

/* The function's name, or else the operation's. */
const char *call_name(const Call *call);

/* The name by which rules and traces know a function, unless an overload has taken it. */
char *call_operation_of(const ApiFunction *function);
/* The same for a parameter. */
const char *call_label(const ApiFunction *function, int position);
/* NULL for a label that is no parameter's. */
const ApiParameter *call_parameter(const Call *call, const char *label);

static inline bool call_is_block(const Call *call)
{
    return call->act >= ACT_IF_OBJECT;
}
