/* find_symbol's answers. Pure. */
#pragma once

#include "apimodel/api.h"
#include "workspace/sharing.h"

/*
 * The definition, callers and callees of each function with this name, or NULL if there is none.
 * Those in withheld files are left out.
 */
char *symbols_describe(const Api *api, const Sharing *sharing, const char *name);
