#include "walk.h"
#include "workflow/crashes.h"

#include <criterion/criterion.h>

Test(fingerprints, an_id_or_a_fingerprint_is_known_in_any_letter_case, .timeout = 60)
{
    g_autoptr(Json) row = json_parse("{\"id\": \"ab12\", \"fingerprints\": [\"cd34\"]}", -1, NULL);
    g_autoptr(Json) by_id = json_parse("[\"AB12\"]", -1, NULL);
    g_autoptr(Json) by_fingerprint = json_parse("[\"ef56\", \"CD34\"]", -1, NULL);
    g_autoptr(Json) other = json_parse("[\"EF56\"]", -1, NULL);
    cr_expect(crashes_share_fingerprint(row, by_id));
    cr_expect(crashes_share_fingerprint(row, by_fingerprint));
    cr_expect_not(crashes_share_fingerprint(row, other));
}

#define ROW(verdict, id, cause)                                           \
    "{'verdict': '" verdict "', 'id': '" id "', 'fingerprints': ['" cause \
    "'], 'aliases': ['old', 'access-1']}"

Test(fingerprints, another_fault_of_the_function_hides_nothing, .timeout = 60)
{
    static const struct {
        const char *baseline;
        bool is_known;
    } cases[] = {
        {"['new']", true},
        {"['other', 'cause-1']", true},
        {"['other', 'cause-2']", false},
        {"['old', 'cause-2']", false},
        /* As the release wrote them. */
        {"['old']", true},
        {"['old', 'other', 'access-2']", true},
        {"['old', 'access-1']", true},
        {"['other', 'access-1', 'access-2']", true},
        {"['old', 'access-2']", false},
    };
    g_autoptr(Json) row = quoted(ROW("bug", "new", "cause-1"));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Json) baseline = quoted(cases[i].baseline);
        cr_expect_eq(crashes_share_fingerprint(row, baseline), cases[i].is_known, "%s",
                     cases[i].baseline);
    }
}

Test(fingerprints, a_possible_finding_gives_way_to_a_bug_of_its_cause, .timeout = 60)
{
    g_autoptr(JobState) state =
        quoted_state("{'findings': [" ROW("possible", "first", "cause-1") "]}");
    g_autoptr(Json) bug = quoted(ROW("bug", "second", "cause-1"));
    g_autoptr(Json) other = quoted(ROW("bug", "third", "cause-2"));
    g_autoptr(Json) misuse = quoted(ROW("harness_error", "fourth", "cause-1"));
    const Json *possible = crashes_finding(state, "first");
    cr_expect_eq(crashes_find_same(state, bug), possible);
    cr_expect(crashes_outranks(bug, possible) && !crashes_outranks(possible, bug));
    cr_expect_null(crashes_find_same(state, other));
    cr_expect_null(crashes_find_same(state, misuse));
}

Test(fingerprints, a_row_of_an_interrupted_release_takes_in_one_cause, .timeout = 60)
{
    g_autoptr(JobState) state = quoted_state(
        "{'findings': [{'verdict': 'bug', 'id': 'old', 'fingerprints': ['old', 'access-1']}]}");
    g_autoptr(Json) one = quoted(ROW("bug", "first", "cause-1"));
    g_autoptr(Json) other = quoted(ROW("bug", "second", "cause-2"));
    Json *stored = crashes_finding(state, "old");
    cr_assert_eq(crashes_find_same(state, one), stored);
    crashes_add_fingerprints(stored, one);
    cr_expect_eq(crashes_find_same(state, one), stored);
    cr_expect_null(crashes_find_same(state, other));
}
