/* Adds calls of the runtime's hooks to a module of LLVM bitcode. */
#pragma once

#include "recorder/definition.h"

/*
 * The module must come from clang -O0 -g, which gives each parameter a variable whatever the ABI.
 * `side` is that of the functions whose file the API does not know.
 */
MUST_CHECK bool instrument(const Api *api, const char *root, Side side, const char *input,
                           const char *output, GError **error);
