/* Lists the functions that the public headers declare and that a harness can link. */
#pragma once

#include "headers.h"

/*
 * Adds them to the model, without roles or anything else that their bodies tell. Returns the
 * cursor_key of each, in the same order.
 */
GPtrArray *declarations_collect(const Library *library, const Headers *headers, Api *api);
