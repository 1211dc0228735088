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

Test(remedies, a_trace_tells_the_last_call_and_its_first_object)
{
    g_autoptr(Report) report = sample("null-load");
    g_auto(Trace) trace = trace_read(calls, report);
    cr_assert_str_eq(trace.culprit.name, "box_put");
    cr_expect(trace.culprit.changes && !trace.culprit.takes_document);
    cr_expect_eq(g_array_index(trace.arguments, Argument, 1).marks, MARK_FIRST | MARK_CHANGED);
    cr_expect_eq(g_array_index(trace.arguments, Argument, 2).marks, 0);
    cr_expect_null(trace_find(&trace, "box_open"));
    cr_expect(trace_has_return(calls, "box_parse") && !trace_has_return(calls, "box_put"));
}

Test(remedies, a_rule_is_offered_only_for_crashes_that_breaking_it_could_cause)
{
    static const struct {
        const char *sample, *argument, *rule, *expected;
    } cases[] = {
        {"double-free", "item", "taken", "clears the library"},
        {"heap-write", "item", "taken", "not offered"},
        {"assertion", "box_open", "after", "clears the library"},
        {"heap-write", "box_open", "after", "not offered"},
        {"heap-write", "count", "small", "clears the library"},
        {"heap-write", "index", "small", "still a bug"},
        {"heap-write", "mode", "zero", "still a bug"},
        {"signed-overflow", "mode", "zero", "still a bug"},
        {"assertion", "mode", "zero", "clears the library"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Report) report = sample(cases[i].sample);
        g_auto(Trace) trace = trace_read(calls, report);
        g_autoptr(GArray) remedies = remedies_for(report, &trace, true);
        const char *found = "not offered";
        for (guint j = 0; j < remedies->len; j++) {
            const Remedy *remedy = &g_array_index(remedies, Remedy, j);
            if (!strcmp(remedy->argument, cases[i].argument) &&
                !strcmp(remedy->rule, cases[i].rule))
                found = remedy->clears_library ? "clears the library" : "still a bug";
        }
        cr_expect_str_eq(found, cases[i].expected, "case %zu: %s", i, found);
    }
}

Test(remedies, a_crash_that_no_rule_avoids_is_judged_by_its_kind)
{
    static const struct {
        const char *sample;
        bool has_completed, blames_library;
        const char *rule;
    } cases[] = {
        {"heap-write", false, true, "paused"},     {"signed-overflow", true, true, "paused"},
        {"null-load", true, true, "paused"},       {"null-load", false, false, "off"},
        {"harness-overflow", false, false, "off"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Report) report = sample(cases[i].sample);
        g_auto(Trace) trace = trace_read(calls, report);
        Circumstances circumstances = {.steps = 2, .has_completed = cases[i].has_completed};
        Judgement judgement = remedies_judge(report, &trace, circumstances);
        cr_expect_eq(judgement.blames_library, cases[i].blames_library, "case %zu", i);
        cr_expect_str_eq(judgement.rule, cases[i].rule, "case %zu", i);
    }
}

Test(remedies, a_hang_in_a_second_step_is_the_librarys_unless_a_step_edits_or_counts)
{
    g_autoptr(Report) report = sample("hang");
    g_autoptr(GString) reading = g_string_new(calls);
    g_string_replace(reading, " changed", "", 0);
    g_auto(Trace) counts = trace_read(reading->str, report);
    g_string_replace(reading, " number", " object", 0);
    g_auto(Trace) reads = trace_read(reading->str, report);
    g_auto(Trace) edits = trace_read(calls, report);
    Circumstances circumstances = {.steps = 2, .has_completed = true};
    cr_expect(remedies_judge(report, &reads, circumstances).blames_library);
    cr_expect_not(remedies_judge(report, &edits, circumstances).blames_library);
    cr_expect_not(remedies_judge(report, &counts, circumstances).blames_library);
}

static bool offers_order(const char *text, const char *partner)
{
    g_autoptr(Report) report = sample("null-load");
    g_auto(Trace) trace = trace_read(text, report);
    g_autoptr(GArray) remedies = remedies_for(report, &trace, true);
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
