/*
 * A function's body, reduced to how values move through it.
 *
 * A value stands for a variable, or for an expression that loads or computes something. The order
 * of statements is ignored, so every statement about a value means "on some path". Scanning records
 * what one body shows; flow.h then carries that along flows, calls and fields.
 */
#pragma once

#include "apimodel/api.h"
#include "constant.h"
#include "pools.h"
#include "status.h"

#include <clang-c/Index.h>

/* Uses that matter to the analyser only. They continue ApiUse. */
enum {
    USE_ZERO_SOUGHT = 1 << 26, /* of a pointer: one of its bytes is compared with zero */
    USE_TRUSTED = 1 << 27,     /* followed with no test for null before */
    USE_RETURNED = 1 << 28,
    USE_HANDED_OUT = 1 << 29, /* stored through a parameter: *out = value */
    USE_AGAINST_ZERO = 1 << 30,
    USES_OF_ANALYSER = ~(USE_ZERO_SOUGHT - 1),
};

typedef struct {
    unsigned uses;        /* ApiUse */
    unsigned mask;        /* the bits that are tested with & */
    unsigned origins;     /* ApiOrigin */
    guint32 aliases;      /* a bit for each parameter that it may equal or point into */
    bool is_tested_first; /* for null, before the body follows it */
    bool ends_loop;       /* when it is zero */
    bool is_walker;       /* a loop moves it along the links of a structure */
    bool is_filled;       /* a function that a field points to writes there, and reads nothing */
    const char *record;   /* the first struct that it is taken to point to, or NULL */
} Value;

/* A walker that is freed after its loop is some other node than the one from which it started. */
static inline unsigned value_uses_here(const Value *value, unsigned uses, bool is_in_loop)
{
    return value && value->is_walker && !is_in_loop ? uses & ~(unsigned)USE_FREED : uses;
}

typedef enum {
    FLOW_COPY,     /* `to` may equal `from` */
    FLOW_INTERIOR, /* `to` is the address of a member of `from` */
    FLOW_CONTENT,  /* `to` holds a copy of the text of `from` */
    FLOW_HAND_OUT, /* `from` is stored where the parameter `to` points */
    FLOW_MEMBER,   /* `to` is a pointer that a member of `from` holds */
    FLOW_BYTE,     /* `to` is one of the bytes at `from` */
} FlowKind;

typedef struct {
    FlowKind kind;
    Value *from;
    Value *to;
} Flow;

/* All objects of a type share one value for each field. */
typedef struct {
    const char *field; /* its cursor_key */
    Value *value;
    bool is_store;
} FieldAccess;

typedef struct {
    const Value *value;
    Constant constant;
    bool is_bound; /* the comparison is < or a relative */
} Comparison;

/* A function is stored in a field. Both are given by their cursor_key. */
typedef struct {
    const char *field;
    const char *function;
} Hook;

typedef struct Body Body;

typedef struct {
    const char *callee;   /* its cursor_key */
    GPtrArray *arguments; /* Value or NULL; empty where the function is only named */
    Value *result;
    bool is_certain; /* no run of the caller goes around it */
    bool is_in_loop;
    Body *target; /* set by linking; NULL if the callee has no body */
    bool is_made; /* and the function is not only named */
} Call;

typedef struct {
    const char *text; /* with C's escapes */
    bool is_compared;
} Literal;

/* All its text is interned. */
struct Body {
    const char *key;
    const char *name;
    const char *file;
    int line;
    int complexity;
    unsigned effects; /* ApiEffect */
    Status status;
    Pool pool;
    GPtrArray *parameters;                 /* Value */
    const char *names[API_MAX_PARAMETERS]; /* of the parameters */
    guint32 filled; /* a bit for each of them of which filling_sets_most holds */
    Value *result;
    unsigned handed_out[API_MAX_PARAMETERS]; /* ApiOrigin of what is stored through each */

    GPtrArray *values;     /* owns every Value */
    GArray *flows;         /* Flow */
    GArray *accesses;      /* FieldAccess */
    GPtrArray *calls;      /* Call */
    GPtrArray *hook_calls; /* Call, whose callee is a field */
    GArray *hooks;         /* Hook */
    GArray *literals;      /* Literal */
    GArray *comparisons;   /* Comparison */
    GArray *passed;        /* ConstantArgument */
    GPtrArray *overridden; /* the cursor_key of each virtual method that it stands in for */
    GPtrArray *premises;   /* Premise (entry.h) */
    int position;          /* among the model's routines; set by linking */
};

/* Scans a function's definition, or the initialiser of a global for its literals and callees. */
Body *body_scan(CXCursor definition);
void body_free(Body *body);

/* Makes a virtual method pass its arguments on to one that overrides it, and return its result. */
void body_dispatch(Body *method, const Body *overrider);
