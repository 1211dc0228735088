#include "workflow/baseline.h"

#include "walk.h"

#include <criterion/criterion.h>

#define ROW(verdict) \
    "{'id': 'abort-0123abcd', 'verdict': '" verdict "', 'fingerprints': ['cause-77d01c3e']}"

Test(baseline, a_possible_finding_is_new_once_it_is_a_bug)
{
    static const struct {
        const char *earlier, *later;
        bool is_known;
    } cases[] = {
        {ROW("bug"), ROW("bug"), true},
        {ROW("bug"), ROW("possible"), true},
        {ROW("possible"), ROW("possible"), true},
        {ROW("possible"), ROW("bug"), false},
        {ROW("harness_error"), ROW("possible"), false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Json) earlier = quoted(cases[i].earlier);
        g_autoptr(Json) later = quoted(cases[i].later);
        g_autoptr(Json) baseline = json_array();
        baseline_add(baseline, earlier);
        cr_expect_eq(baseline_has(baseline, later), cases[i].is_known, "case %zu", i);
    }
}
