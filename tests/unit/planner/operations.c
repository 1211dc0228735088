#include "planner/operations/faults.h"
#include "planner/operations/goals.h"

#include "constraints/constraints.h"

#include <criterion/criterion.h>

static Json *rows_of(const char *text)
{
    g_autofree char *plain = g_strdelimit(g_strdup(text), "'", '"');
    return json_parse(plain, -1, NULL);
}

static const char source[] = /* clang-format off */
    /*  1 */ "static void harness_run(void)\n"
    /*  2 */ "    box_free(NULL);\n"
    /*  3 */ "\n"
    /*  4 */ "static void release_box(void *box)\n"
    /*  5 */ "    box_free(box);\n"
    /*  6 */ "\n"
    /*  7 */ "static const long long values_of_Mode[] = {\n"
    /*  8 */ "    MODE_HIDDEN};\n"
    /*  9 */ "\n"
    /* 10 */ "static void call_box_new(void)\n"
    /* 11 */ "    harness_yield(box_new(), release_box); harness_run();\n"
    /* 12 */ "\n"
    /* 13 */ "static void call_box_copy(void)\n"
    /* 14 */ "    harness_yield(box_copy(values_of_Mode), release_box);\n"
    /* 15 */ "\n"
    /* 16 */ "static void call_box_copy_all(void)\n"
    /* 17 */ "    box_copy_all<int>();\n"
    /* 18 */ "\n"
    /* 19 */ "static void call_release(void)\n"
    /* 20 */ "    release_box(NULL);\n"; /* clang-format on */

Test(operations, a_build_error_turns_off_those_that_have_a_part_in_it)
{
    static const struct {
        const char *errors, *rules;
        int count;
    } cases[] = {
        {"[{'line': 11}]", "box_new - off\n", 1},
        {"[{'line': 13}, {'line': 14}]", "box_copy - off\n", 1},
        {"[{'line': 5}]", "box_new - off\nbox_copy - off\n", 2},
        {"[{'line': 8}]", "box_copy - off\n", 1},
        {"[{'line': 0, 'symbol': 'shelf::box_copy(std::string)'}]", "box_copy - off\n", 1},
        {"[{'line': 0, 'symbol': '<int'}]", "box_copy_all - off\n", 1},
        {"[{'line': 0, 'symbol': 'unknown'}]", "", 0},
        {"[{'line': 2}, {'line': 20}]", "", 0},
        {"[{'line': -1}, {'line': 999}, {}]", "", 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Json) errors = rows_of(cases[i].errors);
        g_autoptr(Json) constraints = json_array();
        int count = faults_turn_off(source, errors, constraints);
        g_autofree char *rules = constraints_text(constraints);
        cr_expect_eq(count, cases[i].count, "%s", cases[i].errors);
        cr_expect_str_eq(rules, cases[i].rules, "%s gives %s", cases[i].errors, rules);
        cr_expect_eq(faults_turn_off(source, errors, constraints), 0, "%s", cases[i].errors);
    }
}

/* Operations a, b and c are at lines 10, 20 and 30. Both a and b call a helper at line 40. */
static char *aims_for(const char *rows)
{
    static const int helper = 3;
    g_autoptr(Api) api = api_new();
    Operation operations[] = {{.name = "a"}, {.name = "b"}, {.name = "c"}, {.name = "release"}};
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (int i = 0; i <= helper; i++) {
        ApiRoutine *routine = api_add_routine(api);
        routine->file = "box.c";
        routine->line = 10 * (i + 1);
        if (i < 2)
            g_array_append_val(routine->calls, helper);
        ApiFunction *function = api_add_function(api);
        function->routine = i;
        operations[i].function = i == helper ? NULL : function;
        g_ptr_array_add(all, &operations[i]);
    }
    g_autoptr(Json) functions = rows_of(rows);
    g_autoptr(GPtrArray) goals =
        goals_choose(&(Repertoire){.api = api, .operations = all}, functions);
    GString *names = g_string_new(NULL);
    for (guint i = 0; i < goals->len; i++)
        g_string_append(names, ((const Operation *)goals->pdata[i])->name);
    return g_string_free(names, false);
}

#define AT(line, branches, covered) \
    "{'file': 'box.c', 'line': " #line ", 'branches': " #branches ", 'covered': " #covered "}"

Test(operations, the_aims_lead_to_the_most_unreached_code)
{
    static const char *const cases[][2] = {
        {"[]", ""},
        {"[" AT(10, 50, 50) "," AT(20, 9, 6) "]", ""},
        {"[" AT(10, 50, 45) "," AT(30, 9, 0) "]", "ca"},
        {"[" AT(20, 1, 0) "," AT(40, 30, 0) "," AT(30, 9, 0) "]", "bc"},
        {"[" AT(32, 9, 0) "," AT(15, 9, 0) "]", "c"},
        {"[" AT(10, 0, 90) "," AT(40, 9, 0) "]", "a"},
        {"[{'file': 'other.c', 'line': 10, 'branches': 9}]", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *names = aims_for(cases[i][0]);
        cr_expect_str_eq(names, cases[i][1], "%s gives %s", cases[i][0], names);
    }
}
