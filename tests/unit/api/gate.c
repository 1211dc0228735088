#include "api/gate.h"

#include <criterion/criterion.h>
#include <glib.h>

Test(gate, callers_are_judged_by_the_token_or_else_by_where_they_come_from)
{
    static const struct {
        const char *token;
        Caller caller;
        GateVerdict verdict;
    } cases[] = {
        {"t", {"Bearer t", "any.invalid", "https://other.invalid"}, GATE_OPEN},
        {"t", {"bearer  t"}, GATE_OPEN},
        {"t", {"Bearer T", "localhost"}, GATE_NO_TOKEN},
        {"t", {"Basic t", "localhost"}, GATE_NO_TOKEN},
        {"t", {NULL, "localhost"}, GATE_NO_TOKEN},
        {"", {NULL, "LOCALHOST:8000", "http://localhost:8000"}, GATE_OPEN},
        {"", {NULL, "[::1]:8000"}, GATE_OPEN},
        {"", {NULL, NULL}, GATE_FOREIGN_HOST},
        {"", {NULL, "localhost.page.invalid"}, GATE_FOREIGN_HOST},
        {"", {NULL, "127.0.0.1:8000,0.0.0.0:80"}, GATE_FOREIGN_HOST},
        {"", {NULL, "localhost:8000", "http://localhost:3000"}, GATE_FOREIGN_ORIGIN},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        cr_assert_eq(gate_judge(cases[i].token, cases[i].caller), cases[i].verdict, "case %zu", i);
}
