/* Tells apart the kinds of object that a library hands out as void pointers. */
#pragma once

#include "body.h"
#include "declarations.h"

/*
 * A kind is a struct that some function allocates and returns as such a pointer. Each result and
 * parameter that the bodies take for one becomes a record of that kind. `bodies` has a solved Body
 * by cursor_key, and roles are not yet assigned.
 */
void handles_assign(Api *api, const GPtrArray *declared, GHashTable *bodies);
