#include "workflow/variant.h"

#include <glib.h>
#include <string.h>

static const char *const suffixes[VARIANT_COUNT] = {
    [VARIANT_USUAL] = "",
    [VARIANT_MSAN] = VARIANT_WITH "msan",
    [VARIANT_FILLS] = VARIANT_WITH "fills",
    [VARIANT_POOLS] = VARIANT_WITH "pools",
};

const char *variant_name(Variant variant)
{
    return suffixes[variant] + (variant == VARIANT_USUAL ? 0 : strlen(VARIANT_WITH));
}

Variant variant_of(const char *fuzzer)
{
    Variant found = VARIANT_USUAL;
    for (Variant variant = 0; variant < VARIANT_COUNT; variant++) {
        if (g_str_has_suffix(fuzzer, suffixes[variant]))
            found = variant;
    }
    return found;
}

char *variant_harness(const char *fuzzer)
{
    return g_strndup(fuzzer, strlen(fuzzer) - strlen(suffixes[variant_of(fuzzer)]));
}
