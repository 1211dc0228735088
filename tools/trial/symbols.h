/* Names the frames of reports. One symbolizer serves them all, since starting one is what costs. */
#pragma once

#include "base/fault.h"

typedef struct Symbols Symbols;

Symbols *symbols_new(void);
void symbols_free(Symbols *symbols);

/* The output as the sanitizer would have printed it. Frames that cannot be named stay as they are.
 */
char *symbols_resolve(Symbols *symbols, const char *output);
