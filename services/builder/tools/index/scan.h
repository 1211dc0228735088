/* Private to the scanning of a body, which body.c, expression.c and call.c share. */
#pragma once

#include "body.h"

typedef struct {
    Body *body;
    GHashTable *variables; /* Value by a number that identifies the declaration */
    int depth;
    bool is_asserting; /* inside the condition of an assertion */
    bool is_comparing; /* inside the arguments of a comparison */
} Scan;

/* Records what a statement or expression does. Returns its value, or NULL if none is tracked. */
Value *scan_node(Scan *scan, CXCursor cursor);
Value *scan_children(Scan *scan, CXCursor cursor);

Value *scan_new_value(Scan *scan, unsigned origins);
Value *scan_variable(Scan *scan, guint identity);
/* These three ignore a NULL value. */
void scan_use(Value *value, unsigned uses);
void scan_flow(Scan *scan, FlowKind kind, Value *from, Value *to);
void scan_test(Scan *scan, Value *value);

/* In expression.c. */
Value *scan_reference(Scan *scan, CXCursor reference);
Value *scan_load(Scan *scan, CXCursor expression);
Value *scan_unary(Scan *scan, CXCursor operation);
Value *scan_binary(Scan *scan, CXCursor operation);
void scan_initialisers(Scan *scan, CXCursor list);
void scan_keep_in_field(Scan *scan, CXCursor field, Value *value);

/* In call.c. */
Value *scan_call(Scan *scan, CXCursor call);
Call *scan_mention(Scan *scan, CXCursor function);
