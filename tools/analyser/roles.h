/* Concludes what a caller should pass for each parameter. */
#pragma once

#include "apimodel/api.h"

/* A reference to a pointer is a place to set, and no buffer. */
static inline bool roles_is_buffer(const ApiType *type)
{
    return api_is_memory(type) && !type->is_reference;
}

/* Sets the role and partner of each, from types and uses first, then names and the comment. */
void roles_assign(const Api *api, ApiFunction *function);

/* Once all have theirs: bytes of no size are a string if most of the others of their type are. */
void roles_follow_convention(const Api *api);
