/* Private to the drawing up of a repertoire. */
#pragma once

#include "planner/operations/repertoire.h"

struct RepertoireStore {
    GPtrArray *operations;     /* owns them all, the dropped ones too */
    GPtrArray *types;          /* the same */
    GHashTable *by_record;     /* ObjectType, of no variant */
    GHashTable *by_function;   /* Operation */
    GHashTable *excuses;       /* by function */
    GHashTable *releasers;     /* the set of functions */
    GHashTable *initialised;   /* the set of records that an init call sets up */
    GHashTable *const_methods; /* the set of method names that have a const overload */
};

/* In repertoire.c. The operation is kept only once it is added to the repertoire's list. */
Operation *draft_operation(Repertoire *repertoire, Deed deed);

/* In signature.c. Fails with a clause that starts with "it". */
MUST_CHECK Operation *draft_call(Repertoire *repertoire, const ApiFunction *function,
                                 GError **error);

/* The same, whatever speaks against calling the function. */
MUST_CHECK Operation *draft_signature(Repertoire *repertoire, const ApiFunction *function,
                                      GError **error);

/* In custody.c. Guesses what a call does to the objects that it is given. */
void draft_custody(const Repertoire *repertoire, Operation *operation);
/* Once all are drafted: an object that was made from the subject goes only with that one. */
void draft_parts(const Repertoire *repertoire, Operation *operation);
/* Whether the function sets up the caller's struct at this position, whatever that held. */
bool draft_fills(const Repertoire *repertoire, const ApiFunction *function, int position);

/* In delegation.c. Lets the library's own functions be a call's callbacks, where they can. */
void draft_delegates(Repertoire *repertoire, Operation *operation);

/* In types.c. NULL for a record that is no object: an iterator, a standard container. */
ObjectType *draft_type(Repertoire *repertoire, const char *record);
void draft_variants(Repertoire *repertoire);
/* The variant that a function serves, or the type itself if it serves all. */
ObjectType *draft_variant_for(ObjectType *type, const ApiFunction *function);
void draft_type_free(ObjectType *type);

/* In extras.c. Adds the operations that call no function. */
void draft_extras(Repertoire *repertoire);

/* In ways.c. Marks the operations that take the document, and those that must wait for it. */
void draft_inputs(Repertoire *repertoire);
/* Chooses each type's makers and loader. */
void draft_ways(Repertoire *repertoire);
/* The higher, the better it is at taking a document. */
double draft_merit(const Operation *operation);
