/* The text of Jazzer harnesses. Nothing here does I/O. */
#pragma once

#include "planner/java/members.h"

/* One statement that gives a reader the whole input, or NULL if it needs more than that. */
char *sources_plain_call(const Members *members, const Member *reader);

/* A class that makes that call. */
char *sources_plain(const char *name, const Members *members, const Member *reader);

/* A class that lists each Member of `rows` for the engine. `phrases` are GBytes. */
char *sources_operations(const char *name, const GPtrArray *rows, const GPtrArray *phrases,
                         const char *rules);

/* The engine: paths from fuzz/ and their texts, in turn, and then NULL. */
const char *const *sources_engine(void);

/* What precedes a call's arguments, or NULL if its receiver cannot simply be made. */
char *sources_callee(const Members *members, const ApiFunction *function);

/* With each class between backticks, from which harness/Source.java makes imports. */
char *sources_mark_classes(const char *code);

/* Appends a string literal on a line of its own, after a comma unless it is the first. */
void sources_append_literal(GString *text, GBytes *phrase);
