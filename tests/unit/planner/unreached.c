#include "planner/summary/unreached.h"

#include <criterion/criterion.h>

/* `entry` is public and a target, and calls `inner` through a table. */
static Json *account(int entry_calls, const char *constraints_text, const char *summary_text)
{
    g_autoptr(Api) api = api_new();
    static const char *const names[] = {"entry", "table", "inner"};
    for (int i = 0; i < 3; i++) {
        ApiRoutine *routine = api_add_routine(api);
        routine->name = names[i];
        routine->file = "a.c";
        g_array_append_vals(routine->calls, &(int){MIN(i + 1, 2)}, 1);
    }
    ApiFunction *entry = api_add_function(api);
    entry->name = "entry";
    entry->routine = 0;
    g_autofree char *rows =
        g_strdup_printf("[{\"name\": \"entry\", \"file\": \"a.c\", \"calls\": %d, \"branches\": 4},"
                        " {\"name\": \"inner\", \"file\": \"a.c\", \"calls\": 0, \"branches\": 6}]",
                        entry_calls);
    g_autoptr(Json) functions = json_parse(rows, -1, NULL);
    g_autoptr(Json) targets = json_parse(
        "[{\"api\": \"entry\", \"operation\": \"entry\", \"build_target\": \"fuzz_a\"}]", -1, NULL);
    g_autoptr(Json) constraints = json_parse(constraints_text, -1, NULL);
    g_autoptr(Json) summary = json_parse(summary_text, -1, NULL);
    return unreached_list(&(UnreachedInput){api, functions, NULL, targets, constraints, summary});
}

static void expect(Json *given, const char *function, int branches, const char *cause)
{
    g_autoptr(Json) rows = given;
    cr_assert_eq(json_length(rows), 1);
    cr_assert_str_eq(json_get_text(json_first(rows), "function"), function);
    cr_assert_eq(json_get_int(json_first(rows), "branches"), branches);
    cr_assert_str_eq(json_get_text(json_first(rows), "cause"), cause);
}

Test(unreached, a_target_is_stopped_by_its_fuzzer_before_any_constraint)
{
    const char *off = "[{\"operation\": \"entry\", \"rule\": \"off\", \"because\": \"it leaks\"}]";
    expect(account(0, off, "{}"), "entry", 10, "a constraint turns it off: it leaks");
    expect(account(0, off, "{\"never_ran\": [{\"fuzzer\": \"fuzz_a\", \"reason\": \"no time\"}]}"),
           "entry", 10, "fuzz_a never ran: no time");
}

Test(unreached, code_behind_a_caller_that_takes_no_input_needs_no_sample)
{
    expect(account(1, "[]", "{}"), "inner", 6,
           "entry runs, but no order of calls or choice of values makes it call this");
}

Test(unreached, a_crash_that_many_inputs_meet_hides_what_follows_it)
{
    expect(account(1, "[]",
                   "{\"findings\": [{\"function\": \"entry\", \"kind\": \"leak\", \"hits\": 20}]}"),
           "inner", 6, "20 inputs end at the leak in its caller entry");
}
