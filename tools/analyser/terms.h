/* Spells a function's expressions as its caller would, while its arguments are as they came. */
#pragma once

#include "apimodel/expression.h"

#include <clang-c/Index.h>

/* All text is interned, and in the notation of apimodel/expression.h. */
typedef struct {
    GHashTable *variables; /* the text of each that is still known, by its declaration's hash */
    const char *receiver;  /* the same for `this` */
    GPtrArray *files;      /* grows by those that declare what is spelled */
    int depth;
} Terms;

Terms terms_of(CXCursor definition);
void terms_clear(Terms *terms);

const char *terms_text(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* NULL if it has an effect, reads a buffer, or needs what a caller does not have. */
const char *terms_spell(Terms *terms, CXCursor expression);

/* Sets those of a call's arguments that can be spelled. False if none can. */
bool terms_spell_arguments(Terms *terms, CXCursor call, ExpressionArguments arguments);

/* Lets a local variable stand for its initialiser. */
void terms_define(Terms *terms, CXCursor variable, CXCursor initialiser);

/* Forgets the variables that this one node may change, or change something through. */
void terms_forget_changed(Terms *terms, CXCursor node);
