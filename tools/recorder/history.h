/* What one process did with the library, in terms of objects instead of addresses. */
#pragma once

#include "recorder/log.h"

typedef struct Action Action;

typedef struct {
    const char *type; /* the name of its record, or "" for memory */
    Action *maker;
    Action *releaser; /* NULL unless the client released it */
    guint last_use;   /* the order of that action, or 0 */
    bool is_fresh;    /* its maker allocated it */
    bool has_gap;     /* a call that is not logged may have changed it */
    bool is_gone;
    guint64 content; /* the hash of what it held after the last call */
} Object;

typedef enum {
    PASSED_NOTHING, /* there is no such parameter */
    PASSED_BLANK,   /* memory of the client's that the call is the first to fill */
    PASSED_NULL,
    PASSED_OBJECT,
    PASSED_NUMBER,
    PASSED_REAL,
    PASSED_BYTES,
    PASSED_ROOM, /* of `number` bytes */
    PASSED_FILE, /* `number` tells it from the process's other files */
    PASSED_CALLBACK,
    PASSED_FOREIGN,
} Passed;

typedef struct {
    Passed form;
    bool is_terminated;
    bool is_unsized; /* the bytes are all that was there, of which the call may need any number */
    bool is_freed;   /* by the call */
    bool has_output;
    gint64 number, output;
    double real;
    Object *object;
    Object *product;             /* what the call left here */
    GBytes *bytes;               /* may be NULL */
    bool is_piece;               /* of an input that is fed in several calls */
    GBytes *whole;               /* of the first such piece, all of them together */
    const ApiFunction *function; /* of a callback that is public itself */
    Answers answers;             /* of one that delivers */
    const char *field;           /* that holds it, in a struct that is made */
} Argument;

/* Where a callback was given. */
typedef struct {
    Action *action;
    guint at;
} Place;

typedef enum {
    ACTION_CALL,
    ACTION_MAKE,
    ACTION_FREE,
    ACTION_DELETE
} ActionKind;

struct Action {
    ActionKind kind;
    guint order;                 /* its position in the history */
    const ApiFunction *function; /* of a call */
    bool is_thrown;
    bool is_lost;      /* it never ended, or the source of one of its objects is not known */
    Action *sizer;     /* an earlier call whose result it passes on as a size, or NULL */
    GArray *callbacks; /* the Place of each that ran; may be NULL */
    guint count;
    /* As the probes. What is made is the result, and its reader or what is freed the receiver. */
    Argument arguments[];
};

typedef struct {
    GPtrArray *actions;
    GPtrArray *objects;
} History;

History *history_new(const Api *api, const Log *log);
void history_free(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)

/* NULL for the result and the receiver. */
const ApiParameter *action_parameter(const Action *action, guint at);

/* Whether it is a call that leaves its objects as they are. */
bool action_only_looks(const Action *action);

/* Whether the call returned a number that may be a size, and this one. */
bool action_returned_size(const Action *action, gint64 size);

/* Whether the argument is a number or room that may come from such a result. */
bool action_takes_size(const Action *action, guint at);
