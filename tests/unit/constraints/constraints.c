#include "constraints/constraints.h"

#include "base/text.h"

#include <criterion/criterion.h>
#include <string.h>

#define TWO_ROWS                                                        \
    "[{'operation': 'list_add', 'argument': 'item', 'rule': 'Taken'}, " \
    "{'operation': 'list_dump', 'rule': 'off', 'because': 'It exits.'}]"

static Json *quoted(const char *text)
{
    g_autofree char *plain = g_strdelimit(g_strdup(text), "'", '"');
    Json *value = json_parse(plain, -1, NULL);
    cr_assert_not_null(value, "%s", text);
    return value;
}

Test(constraints, a_refusal_names_the_row_and_its_fault)
{
    static const char *const cases[][2] = {
        {"{}", "must be an array"},
        {"[{'operation': 'f', 'rule': 'off'}, 1]", "row 2: it must be an object"},
        {"[{'rule': 'off'}]", "row 1: \"operation\" must be an identifier"},
        {"[{'operation': 'f\\n', 'rule': 'off'}]", "\"operation\" must be an identifier"},
        {"[{'operation': 'f', 'argument': 'a b', 'rule': 'lent'}]", "\"argument\" must be"},
        {"[{'operation': 'f', 'rule': 'lent'}]", "needs an \"argument\""},
        {"[{'operation': 'f', 'argument': 'a', 'rule': 'OFF'}]", "takes no \"argument\""},
        {"[{'operation': 'f', 'rule': 'on'}]", "must be one of lent, "},
        {"[{'operation': 'f', 'rule': 'off', 'because': 1}]", "\"because\" must be text"},
        {"[{'operation': 'f', 'rule': 'off', 'why': ''}]", "\"why\" is no key"},
        {"[{'operation': 'f', 'rule': 'off', 'source': 'me'}]", "\"source\" must be user"},
        {"[{'operation': 'f', 'rule': 'off', 'value': 'x'}]", "takes no \"value\""},
        {"[{'operation': 'f', 'argument': 'a', 'rule': 'range', 'value': '9..1'}]", "as in 1..9"},
        {"[{'operation': 'f', 'argument': 'a', 'rule': 'role', 'value': 'size'}]", "one of bytes"},
        {"[{'operation': 'f', 'argument': 'a', 'rule': 'made-by', 'value': 'g\\\"'}]",
         "the name of"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Json) rows = quoted(cases[i][0]);
        g_autoptr(GError) error = NULL;
        cr_assert_not(constraints_check(rows, &error), "%s", cases[i][0]);
        cr_assert(strstr(error->message, cases[i][1]), "%s", error->message);
    }
}

Test(constraints, a_rule_is_added_once)
{
    g_autoptr(Json) rows = quoted(TWO_ROWS);
    g_autoptr(Json) known =
        quoted("{'operation': 'list_add', 'argument': 'item', 'rule': 'TAKEN'}");
    g_autoptr(Json) fresh =
        quoted("{'operation': 'list_add', 'argument': 'list', 'rule': 'taken'}");
    cr_assert_not(constraints_add(rows, known));
    cr_assert(constraints_add(rows, fresh));
    cr_assert(constraints_check(rows, NULL));
    cr_expect(!constraint_is_from(json_first(rows), CONSTRAINT_TRIAL) &&
              constraint_is_from(json_first(rows)->next->next, CONSTRAINT_TRIAL));
    g_autofree char *text = constraints_text(rows);
    cr_assert_str_eq(text, "list_add item taken\nlist_dump - off\nlist_add list taken\n");
}

Test(constraints, a_row_with_no_source_is_a_trials_if_its_reason_names_a_crash)
{
    g_autoptr(Json) rows =
        quoted("[{'because': 'it stays (double-free in f:3)'}, {'because': 'the manual says so'}, "
               "{'because': 'it stays (double-free in f:3)', 'source': 'user'}]");
    json_each (row, rows)
        cr_expect_eq(constraint_is_from(row, CONSTRAINT_TRIAL), row == json_first(rows));
}

Test(constraints, a_value_follows_its_rule_as_one_word)
{
    g_autoptr(Json) rows =
        quoted("[{'operation': 'f', 'argument': 'a', 'rule': 'Range', 'value': '-1 .. 9'}]");
    cr_assert(constraints_check(rows, NULL));
    g_autofree char *text = constraints_text(rows);
    cr_assert_str_eq(text, "f a range=-1..9\n");
}

Test(constraints, baking_replaces_the_last_function_only)
{
#define HEAD "static const char *built_in_rules(void)"
    g_autoptr(Json) rows = quoted(TWO_ROWS);
    g_autofree char *baked = constraints_bake(HEAD ";\nint x;\n" HEAD "\n{ old }\n", rows);
    cr_assert_str_eq(baked, HEAD ";\nint x;\n" HEAD "\n{\n    return \"list_add item taken\\n\"\n"
                                 "           \"list_dump - off\\n\";\n}\n");
    g_autofree char *emptied = constraints_bake(baked, NULL);
    cr_assert_str_eq(emptied, HEAD ";\nint x;\n" HEAD "\n{\n    return \"\";\n}\n");
    g_autofree char *plain = constraints_bake(HEAD ";\n", rows);
    cr_assert_str_eq(plain, HEAD ";\n");
}

Test(constraints, a_crash_is_replayed_under_the_rows_that_it_came_under)
{
    g_autoptr(Json) rows = json_array();
    for (const char *const *because = STRINGS(
             "it meets a crash: other", "a cure (first)", "more of it (first)", "a cure (second)",
             "it meets a crash: second", "a cure (third)", "another cure (first)");
         *because; because++)
        json_set_text(json_append(rows, json_object()), "because", *because);

    static const struct {
        const char *signature;
        bool was_cured;
        int rows;
    } cases[] = {{"first", true, 1}, {"second", false, 4}, {"third", false, 7}, {"new", true, 7}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Json) kept =
            constraints_in_force_at(rows, cases[i].signature, cases[i].was_cured);
        cr_expect_eq(json_length(kept), cases[i].rows, "%s", cases[i].signature);
    }
}

Test(constraints, a_stored_row_stems_from_its_crash_at_whatever_line)
{
    g_autoptr(Json) row = json_object();
    for (const char *const *because =
             STRINGS("it meets a crash: bad-free in a < b", "a cure (bad-free in a:3 < b:70)");
         *because; because++) {
        json_set_text(row, "because", *because);
        cr_expect(constraint_stems_from(row, "bad-free in a:12 < b:40"), "%s", *because);
        cr_expect_not(constraint_stems_from(row, "bad-free in a:12 < c:40"), "%s", *because);
    }
}
