/* find_symbol's answers. Pure. */
#pragma once

#include "apimodel/api.h"

/* The definition, callers and callees of each function with this name, or NULL if there is none. */
char *symbols_describe(const Api *api, const char *name);
