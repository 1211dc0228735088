#include "crash/symptom.h"

#include "base/text.h"

#include <string.h>

/* Half of the least gap between two blocks. */
#define MAX_NEAR_BYTES 8

Symptom symptom_of(const Report *report)
{
    const char *const *of_lifetime = STRINGS("heap-use-after-free", "double-free", "bad-free",
                                             "alloc-dealloc-mismatch", "new-delete-type-mismatch");
    const char *const *of_pointers = STRINGS(KIND_NULL, "invalid-null-argument", "invalid-address");
    Family family = report->info->family;
    if (g_str_equal(report->kind, KIND_LEAK))
        return SYMPTOM_LEAK;
    if (g_strv_contains(of_lifetime, report->kind))
        return SYMPTOM_LIFETIME;
    if (family == FAMILY_ACCESS && stack_actor(report->stack) == OWNER_HARNESS)
        return SYMPTOM_MISREAD;
    if (family == FAMILY_GIVING_UP || g_strv_contains(of_pointers, report->kind))
        return SYMPTOM_REFUSAL;
    return family == FAMILY_ACCESS      ? SYMPTOM_BOUNDS
           : family == FAMILY_OPERATION ? SYMPTOM_ARITHMETIC
                                        : SYMPTOM_EXCESS;
}

Block symptom_block(const Report *report)
{
    g_autofree char *size = text_capture(report->text, " (\\d+)-byte region \\[0x");
    g_autofree char *start = text_capture(report->text, "-byte region \\[0x([0-9a-f]+),");
    if (!size || !start)
        return (Block){0};
    g_autofree char *distance =
        text_capture(report->text, " is located (\\d+) bytes (?:after|before|to)");
    return (Block){g_ascii_strtoull(start, NULL, 16), g_ascii_strtoull(size, NULL, 10),
                   !distance || g_ascii_strtoull(distance, NULL, 10) <= MAX_NEAR_BYTES};
}

bool symptom_is_write(const Report *report)
{
    return strstr(report->text, "\nWRITE of size ") != NULL;
}
