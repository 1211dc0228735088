#include "workflow/variant.h"

#include <glib.h>
#include <string.h>

static const char *const suffixes[VARIANT_COUNT] = {[VARIANT_USUAL] = ""};

Variant variant_of(const char *fuzzer)
{
    Variant variant = VARIANT_COUNT - 1;
    while (!g_str_has_suffix(fuzzer, suffixes[variant]))
        variant--;
    return variant;
}

char *variant_harness(const char *fuzzer)
{
    return g_strndup(fuzzer, strlen(fuzzer) - strlen(suffixes[variant_of(fuzzer)]));
}
