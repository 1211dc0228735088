/* Concludes what a caller should pass for each parameter. */
#pragma once

#include "apimodel/api.h"

#define LENGTH_WORDS "*len *length *size *sz *bytes n nb cb *count *cnt num *cap capacity max l"
#define NOT_LENGTH_WORDS "flag* opt* mode type index idx offset pos depth level width height indent"
#define FLAG_WORDS "*flags flag flg opts options"
#define COUNT_WORDS "n nmemb nitems count cnt num"

/* A reference to a pointer is a place to set, and no buffer. */
static inline bool roles_is_buffer(const ApiType *type)
{
    return api_is_memory(type) && !type->is_reference;
}

/* Sets the role and partner of each, from types and uses first, then names and the comment. */
void roles_assign(const Api *api, ApiFunction *function);
