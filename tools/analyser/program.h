/* All the library's definitions: gathered from its units, then linked into the model. */
#pragma once

#include "apimodel/api.h"
#include "demands.h"
#include "instances.h"
#include "values.h"

typedef struct Program Program;

Program *program_new(void);
void program_free(Program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)

/* Scans the definitions that no other unit has supplied. Threads may call it at the same time. */
void program_add_unit(Program *program, CXTranslationUnit unit);

/*
 * Scans instances, and those that they call, in place of their templates, whose calls cannot be
 * resolved. A template that a unit has already supplied stays as it is.
 */
void program_add_instances(Program *program, const Instances *instances);

/*
 * Adds the call graph and the literals to the model, and to each function what its body shows and
 * what follows from that. `declared` has a Declared for each of the model's functions.
 */
void program_describe(Program *program, const Library *library, const GPtrArray *declared,
                      Public public, Api *api);

/* Once that is done, hands on the constants that the library passes to each or compares there. */
void program_offer_values(const Program *program, const GPtrArray *declared, Values *values);
