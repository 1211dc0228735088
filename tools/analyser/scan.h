/* Private to the scanning of a body, which the files named below share with body.c. */
#pragma once

#include "body.h"

/* The kind of loop whose condition is being scanned. */
typedef enum {
    LOOPING_NOT,
    LOOPING_COUNT, /* only a number ends it */
    LOOPING_WALK,  /* a null pointer ends it too */
} Looping;

typedef struct {
    Body *body;
    GHashTable *variables; /* Value by a number that identifies the declaration */
    int depth;
    bool is_asserting;   /* inside the condition of an assertion */
    bool is_comparing;   /* inside the arguments of a comparison */
    bool may_be_skipped; /* inside a branch or a loop */
    bool may_have_left;  /* after a return or a goto */
    bool is_in_loop;
    Looping looping;
} Scan;

/* Records what a statement or expression does. Returns its value, or NULL if none is tracked. */
Value *scan_node(Scan *scan, CXCursor cursor);
Value *scan_children(Scan *scan, CXCursor cursor);

Value *scan_new_value(Scan *scan, unsigned origins);
Value *scan_variable(Scan *scan, guint identity);
/* These ignore a NULL value. */
void scan_use(Value *value, unsigned uses);
void scan_flow(Scan *scan, FlowKind kind, Value *from, Value *to);
void scan_test(Scan *scan, Value *value);
/* A test for equality with a constant, which need not be zero. */
void scan_equality(Scan *scan, Value *value);
void scan_against_zero(const Scan *scan, Value *value);

/* In expression.c. */
Value *scan_reference(Scan *scan, CXCursor reference);
Value *scan_load(Scan *scan, CXCursor expression);
Value *scan_unary(Scan *scan, CXCursor operation);
Value *scan_binary(Scan *scan, CXCursor operation);
void scan_initialisers(Scan *scan, CXCursor list);
void scan_keep_in_field(Scan *scan, CXCursor field, Value *value);

/* In control.c. */
Value *scan_branch(Scan *scan, CXCursor branch);
void scan_loop(Scan *scan, CXCursor loop);
void scan_switch(Scan *scan, CXCursor statement);
/* As scan_node, for code that a run may go around. */
Value *scan_optional(Scan *scan, CXCursor cursor);

/* In comparison.c. */
/* Notes that a value, which may be NULL, is compared with `other`, if that is a constant. */
void scan_comparison(Scan *scan, Value *value, CXCursor other, bool is_bound);
/* Scans a < or a relative, given the side that is asked to be the lesser and then the other. */
void scan_ordering(Scan *scan, CXCursor lesser, Value *a, CXCursor greater, Value *b);

/* In call.c. */
Value *scan_call(Scan *scan, CXCursor call);
Call *scan_mention(Scan *scan, CXCursor function);
