#include "crash/trip.h"

#include "crash/identity.h"

#include <criterion/criterion.h>

#define IN_HARNESS "harness_check /work/fuzz/fuzz_round_trips.c:300:9"

static Report *report_of(const char *verdict, int line, const char *aborting)
{
    g_autofree char *output =
        g_strdup_printf("Running: input\n\nround trip: fails %s\n"
                        "round trip: by box_print /work/src/box.c:%d\n"
                        "round trip: by box_parse /work/src/read.c:7\n"
                        "round trip: document \"a\"\n"
                        "==7== ERROR: libFuzzer: deadly signal\n"
                        "    #0 0x51 in %s\n\nSUMMARY: libFuzzer: deadly signal\n",
                        verdict, line, aborting);
    return report_parse(output, "fuzz_round_trips.c");
}

static char *id_of(const char *verdict, int line)
{
    g_autoptr(Report) report = report_of(verdict, line, IN_HARNESS);
    return identity_finding(report);
}

Test(trip, names_the_function_that_writes)
{
    g_autoptr(Report) report = report_of("refused sure", 40, IN_HARNESS);
    const Frame *top = stack_innermost(report->stack, OWNER_LIBRARY);
    cr_assert_str_eq(report->kind, KIND_ROUND_TRIP);
    cr_assert_str_eq(report->assertion, "box_parse refuses what box_print has written");
    cr_assert_str_eq(top->function, "box_print");
    cr_assert_str_eq(top->file, "box.c");
    cr_assert_eq(top->line, 40);
    cr_assert_null(trip_assumption(report));
}

Test(trip, has_one_id_for_each_way_of_failing)
{
    g_autofree char *refused = id_of("refused sure", 40), *moved = id_of("refused large", 55);
    g_autofree char *differs = id_of("differs sure", 40), *respaced = id_of("respaced sure", 40);
    cr_assert_str_eq(refused, moved);
    cr_assert_str_neq(refused, differs);
    cr_assert_str_neq(differs, respaced);
}

Test(trip, rests_on_an_assumption_where_the_harness_has_a_doubt)
{
    const char *verdicts[] = {"refused large", "differs binary", "differs lenient",
                              "respaced sure"};
    for (size_t i = 0; i < G_N_ELEMENTS(verdicts); i++) {
        g_autoptr(Report) report = report_of(verdicts[i], 40, IN_HARNESS);
        cr_assert_not_null(trip_assumption(report), "%s", verdicts[i]);
    }
}

Test(trip, leaves_a_crash_of_the_library_as_it_is)
{
    g_autoptr(Report) report = report_of("refused sure", 40, "box_fail /work/src/box.c:9:5");
    cr_assert_str_eq(report->kind, "deadly-signal");
}
