/*
 * The expressions of a model: C in which $0, $1 and so on stand for a call's arguments, and $this
 * for the address of a method's object.
 */
#pragma once

#include "apimodel/api.h"

#define EXPRESSION_THIS API_MAX_PARAMETERS

/* Each argument's text, or NULL where there is none. */
typedef const char *ExpressionArguments[EXPRESSION_THIS + 1];

/* Whether the text is one expression that is safe to write into source code. */
bool expression_is_sound(const char *text);

/* With the arguments in their places; NULL if it needs one that is not there. */
char *expression_expand(const char *text, const char *const *arguments);

/* All of a function's `guards`, as one condition; NULL if none of them can be tested. */
char *expression_guard(const ApiFunction *function, const char *const *arguments);
