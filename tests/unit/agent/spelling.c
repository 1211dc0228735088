#include "agent/guard.h"

#include <criterion/criterion.h>

Test(spelling, a_path_may_spell_only_the_bytes_that_cannot_be_written)
{
    g_autoptr(Guard) guard = guard_new(&(GuardRules){0});
    const char *allowed[] = {"caf\\xE9.c", "a\\x0Ab.c", "café.c"};
    const char *denied[] = {"caf\\xC3\\xA9.c", "a\nb.c", "a\\b.c", "a\\x5Cb.c", "\\x2E\\x2E/a"};
    for (size_t i = 0; i < G_N_ELEMENTS(allowed); i++)
        cr_expect_eq(guard_judge(guard, allowed[i], false).verdict, VERDICT_ALLOW, "%zu", i);
    for (size_t i = 0; i < G_N_ELEMENTS(denied); i++)
        cr_expect_eq(guard_judge(guard, denied[i], false).verdict, VERDICT_DENY, "%zu", i);
}
