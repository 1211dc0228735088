/*
 * A way to call a function soundly, as data: where each argument comes from, and how everything
 * that the call hands out is released. Objects come from further calls, so a CallTree is a small
 * tree.
 */
#pragma once

#include "contract/catalog.h"

typedef struct CallTree CallTree;

typedef enum {
    SUPPLY_ABSENT,  /* there is no such argument, or its default is used */
    SUPPLY_BY_ROLE, /* input, a choice, scratch space: whatever the parameter's role asks for */
    SUPPLY_NULL,
    SUPPLY_BLANK,   /* a zeroed or default-constructed variable */
    SUPPLY_MADE,    /* the product of `maker` */
    SUPPLY_SUBJECT, /* an object that the surrounding code already has */
} Supply;

typedef struct {
    Supply supply;
    const CallTree *maker;
    ReleaseKind release; /* of what is there after the call */
    const ApiFunction *releaser;
    const GPtrArray *writers; /* CallTree: ways to turn it into text afterwards; or NULL */
} Argument;

struct CallTree {
    const ApiFunction *function;
    Argument arguments[POSITION_RESULT + 1]; /* by position */
    int product;              /* of a maker, the position of what it makes; else -1 */
    const CallTree *finisher; /* is called next, on the first object; or NULL */
    int subject;              /* the position of the first object that is not blank, or -1 */
    bool is_operation;        /* that object is parsed from the input, and this works on it */
    int size;                 /* the calls in the tree */
};

/* Plans the calls to one library, and owns them. */
typedef struct Caller Caller;

/* It borrows the model. */
Caller *caller_new(const Api *api);
void caller_free(Caller *caller);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Caller, caller_free)

const Api *caller_api(const Caller *caller);
const Catalog *caller_catalog(const Caller *caller);

/*
 * Plans a call that gives the fuzzer's input to the function. Fails with FAULT_INVALID if there is
 * no such call, or any doubt that it is sound; the message is a clause that starts with "it".
 */
MUST_CHECK const CallTree *caller_plan(Caller *caller, const ApiFunction *function, GError **error);

/* The model's name of the record at a position of the call. */
const char *call_record(const CallTree *call, int position);
