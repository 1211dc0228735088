/* Concludes what a callback is given. It has no body, so only types and names can tell. */
#pragma once

#include "apimodel/api.h"

/*
 * Sets the role and partner of each of a type's `parts`. `names` are those of the variable and the
 * aliases that have the type. A pointer that might not be safe to follow stays ROLE_UNKNOWN.
 */
void callbacks_assign(GPtrArray *parts, const char *names);
