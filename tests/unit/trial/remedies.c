#include "remedies.h"

#include <criterion/criterion.h>
#include <string.h>

static const char calls[] = "harness: has box_parse box_put box_open\n"
                            "harness: argument box_parse data bytes\n"
                            "harness: calls box_parse 0 document\n"
                            "harness: returns box_parse 0 document\n"
                            "harness: argument box_put box object changed\n"
                            "harness: argument box_put item object\n"
                            "harness: argument box_put index number checked\n"
                            "harness: argument box_put count number\n"
                            "harness: argument box_put mode number declared\n"
                            "harness: calls box_put 1\n";

static Report *sample(const char *name)
{
    g_autofree char *path = g_strdup_printf(UNIT_TEST_DIR "/../runner/samples/%s.txt", name);
    g_autofree char *text = NULL;
    cr_assert(g_file_get_contents(path, &text, NULL, NULL), "cannot read %s", path);
    return report_parse(text, "fuzz_box.cc");
}

Test(remedies, the_suspect_is_the_operation_that_was_first_called_last)
{
    g_autoptr(Report) report = sample("null-load");
    g_autofree char *twice = g_strconcat(calls, "harness: calls box_parse 0\n", NULL);
    g_autoptr(Calls) read = remedies_read_calls(twice);
    cr_expect_eq(read->calls->len, 2);
    cr_expect_str_eq(remedies_suspect(report, read)->operation, "box_put");
    cr_expect(remedies_has_argument(read, "box_put", "object", MARK_CHANGED));
    cr_expect_not(remedies_has_argument(read, "box_parse", "object", 0));
    cr_expect(calls_output_has_return(calls, "box_parse") &&
              !calls_output_has_return(calls, "box_put"));
}

Test(remedies, a_rule_is_offered_only_for_crashes_that_breaking_it_could_cause)
{
    static const struct {
        const char *sample, *argument, *rule, *expected;
    } cases[] = {
        {"double-free", "item", "taken", "lasts"},
        {"heap-write", "item", "taken", "not offered"},
        {"assertion", "box_open", "after", "lasts"},
        {"heap-write", "box_open", "after", "not offered"},
        {"heap-write", "count", "small", "lasts"},
        {"heap-write", "index", "small", "only pauses"},
        {"heap-write", "mode", "zero", "only pauses"},
        {"signed-overflow", "mode", "zero", "only pauses"},
        {"assertion", "mode", "zero", "lasts"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Report) report = sample(cases[i].sample);
        g_autoptr(Calls) read = remedies_read_calls(calls);
        g_autoptr(GArray) remedies = remedies_for(report, read, true);
        const char *found = "not offered";
        for (guint j = 0; j < remedies->len; j++) {
            const Remedy *remedy = &g_array_index(remedies, Remedy, j);
            if (!strcmp(remedy->argument, cases[i].argument) &&
                !strcmp(remedy->rule, cases[i].rule))
                found = remedy->is_lasting ? "lasts" : "only pauses";
        }
        cr_expect_str_eq(found, cases[i].expected, "case %zu: %s", i, found);
    }
}

Test(remedies, a_call_that_no_rule_helps_is_paused_if_it_may_work_and_else_turned_off)
{
    static const struct {
        const char *sample;
        bool has_completed, may_work;
    } cases[] = {
        {"heap-write", false, true}, {"signed-overflow", false, true},   {"null-load", true, true},
        {"null-load", false, false}, {"harness-overflow", false, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Report) report = sample(cases[i].sample);
        g_autoptr(Calls) read = remedies_read_calls(calls);
        Remedy last = remedies_last_resort(report, read, 2, cases[i].has_completed);
        cr_expect_str_eq(last.rule, cases[i].may_work ? "paused" : "off", "case %zu", i);
        cr_expect_str_eq(last.operation, "box_put", "case %zu", i);
    }
}

static bool offers_order(const char *text, const char *partner)
{
    g_autoptr(Report) report = sample("null-load");
    g_autoptr(Calls) read = remedies_read_calls(text);
    g_autoptr(GArray) remedies = remedies_for(report, read, true);
    for (guint i = 0; i < remedies->len; i++) {
        const Remedy *remedy = &g_array_index(remedies, Remedy, i);
        if (!strcmp(remedy->argument, partner) && !strcmp(remedy->rule, "after"))
            return true;
    }
    return false;
}

Test(remedies, an_accessor_that_works_needs_at_most_a_beginning_before_it)
{
    g_autoptr(GString) text = g_string_new(calls);
    g_string_replace(text, " box_open", " box_open box_append", 0);
    cr_expect(offers_order(text->str, "box_append"));
    g_string_replace(text, " changed", "", 0);
    cr_expect(offers_order(text->str, "box_open"));
    cr_expect_not(offers_order(text->str, "box_append"));
}

Test(remedies, a_maker_is_not_paused_for_a_crash_on_its_object)
{
    g_autoptr(Report) report = sample("heap-write");
    g_autoptr(Calls) read = remedies_read_calls("harness: argument box_new mode number declared\n"
                                                "harness: calls box_new 1 step\n"
                                                "harness: argument box_new result result owned\n"
                                                "harness: returns box_new 1 step\n"
                                                "harness: argument box_read box object changed\n"
                                                "harness: calls box_read 0 step\n");
    cr_expect_null(remedies_last_resort(report, read, 2, true).operation);
    g_autoptr(GArray) remedies = remedies_for(report, read, true);
    cr_assert_gt(remedies->len, 0);
    for (guint i = 0; i < remedies->len; i++)
        cr_expect(g_array_index(remedies, Remedy, i).must_go_on);
}
