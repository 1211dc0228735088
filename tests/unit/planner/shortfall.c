#include "planner/summary/shortfall.h"

#include <criterion/criterion.h>

static char *explain(int covered, int hits, int executions, bool has_unrun)
{
    g_autofree char *summary_text = g_strdup_printf(
        "{\"coverage\": {\"branches\": {\"covered\": %d, \"total\": 100}},"
        " \"run_details\": [{\"cpu_sec\": 1, \"wall_sec\": 10, \"final_iteration\": %d}],"
        " \"findings\": [{\"hits\": 1}, {\"hits\": %d, \"kind\": \"timeout\", \"function\": "
        "\"f\"}]}",
        covered, executions, hits);
    g_autoptr(Json) summary = json_parse(summary_text, -1, NULL);
    if (has_unrun)
        json_set(summary, "unreached",
                 json_parse("[{\"function\": \"large\", \"branches\": 9, \"cause\": \"it is "
                            "excluded\", \"edit\": \"include it\"}]",
                            -1, NULL));
    return shortfall_explain(summary, NULL);
}

Test(shortfall, a_quarter_of_the_branches_or_no_measurement_needs_no_cause)
{
    g_autofree char *enough = explain(25, 99, 1, true);
    g_autofree char *unmeasured = shortfall_explain(NULL, NULL);
    cr_assert_str_empty(enough);
    cr_assert_str_empty(unmeasured);
}

Test(shortfall, each_cause_that_shows_is_named)
{
    g_autofree char *all = explain(24, 20, 500, true);
    cr_assert_str_eq(all, "9 branches lie behind large, which did not run because it is excluded "
                          "(to open it, include it); "
                          "20 inputs got no further than the timeout in f; the pace was only 50 "
                          "inputs a second, so more --time would help");
    g_autofree char *none = explain(24, 19, 3000, false);
    cr_assert(g_str_has_prefix(none, "every large function ran"), "%s", none);
}

Test(shortfall, operations_that_a_rule_stops_are_a_cause)
{
    g_autoptr(Json) summary =
        json_parse("{\"coverage\": {\"branches\": {\"covered\": 1, \"total\": 9}}}", -1, NULL);
    g_autoptr(Json) constraints =
        json_parse("[{\"operation\": \"a\", \"rule\": \"off\"},"
                   " {\"operation\": \"b\", \"rule\": \"paused\", \"because\": \"it leaks\"},"
                   " {\"operation\": \"c\", \"rule\": \"once\"}]",
                   -1, NULL);
    g_autofree char *causes = shortfall_explain(summary, constraints);
    cr_assert_str_eq(causes, "fuzz/constraints.json stops 2 of the harness's operations, such as b "
                             "because it leaks");
}
