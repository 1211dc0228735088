#include "workflow/findings.h"

#include "walk.h"

#include <criterion/criterion.h>

Test(findings, possible_ones_are_grouped_by_their_assumption_with_the_new_first)
{
    g_autoptr(Json) findings = quoted(
        "[{'id': 'a', 'verdict': 'possible', 'assumption': 'old', 'known': true},"
        " {'id': 'b', 'verdict': 'possible', 'assumption': 'x', 'if_true': 't', 'if_false': 'f'},"
        " {'id': 'c', 'verdict': 'bug', 'assumption': ''},"
        " {'id': 'd', 'verdict': 'possible', 'assumption': 'x', 'if_true': 't', 'if_false': 'g'}]");
    g_autoptr(Json) groups = findings_by_assumption(findings);
    json_each (group, groups) {
        g_autoptr(GString) ids = g_string_new(NULL);
        json_each (finding, json_get(group, "findings"))
            g_string_append(ids, json_get_text(finding, "id"));
        json_set_text(group, "findings", ids->str);
    }
    g_autoptr(Json) expected =
        quoted("[{'assumption': 'x', 'if_true': ['t'], 'if_false': ['f', 'g'], 'findings': 'bd'},"
               " {'assumption': 'old', 'if_true': [], 'if_false': [], 'findings': 'a'}]");
    g_autofree char *text = json_print(groups);
    cr_expect(json_equal(groups, expected), "%s", text);
    cr_expect_eq(findings_count(findings, VERDICT_POSSIBLE), 3);
    cr_expect_eq(findings_count_new(findings, VERDICT_POSSIBLE), 2);
}

Test(findings, a_stored_row_gains_the_keys_that_it_lacks_and_keeps_its_own)
{
    g_autoptr(Json) row = quoted("{'program': 'p'}");
    g_autoptr(Json) expected =
        quoted("{'program': 'p', 'assumption': '', 'if_true': '', 'if_false': '',"
               " 'introduced': false, 'introduced_by': '', 'provenance': ''}");
    finding_complete(row);
    cr_expect(json_equal(row, expected));
}

Test(findings, a_possible_one_is_never_patched)
{
    g_autoptr(Walk) walk = walk_begin("{'total_sec': 60, 'parallel': 2}");
    for (Node node = NODE_INIT; node <= NODE_BUILD; node++)
        walk_end(walk, node, OUTCOME_OK,
                 "{'fix_on_crash': true, 'max_fix_rounds': 1, 'fuzzers': ['a']}");
    walk_end(walk, NODE_RUN, OUTCOME_OK, "{'crashes': [{'signature': 'x', 'artifact': 's/x'}]}");
    walk_end(walk, NODE_TRIAGE, OUTCOME_OK, "{'finding': {'id': 'f', 'verdict': 'possible'}}");
    cr_assert_eq(findings_count(walk->state->findings, VERDICT_POSSIBLE), 1);
    json_each (step, walk->open)
        cr_expect_str_neq(json_get_text(step, "node"), "fix_crash");
}
