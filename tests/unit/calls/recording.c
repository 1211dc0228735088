#include "calls/recording.h"

#include "box.h"

#include <criterion/criterion.h>

#define RECORDED_PARSE(result)                                           \
    "harness: is box_parse call rrr box_parse\n"                         \
    "harness: value box_parse text bytes hex=6162 document stored=abc\n" \
    "harness: value box_parse mode number=4\n"                           \
    "harness: calls box_parse 1 step\n"                                  \
    "harness: gives box_parse result 1 0 owned Box\n"                    \
    "harness: returns box_parse 1 result=" result "\n"

Test(recording, has_each_slice_with_its_values_and_results)
{
    g_autoptr(Api) api = box_api();
    g_autoptr(Recording) recording = recording_read(
        "harness: records my tests/a.c 12\n" RECORDED_PARSE("1")
            CALLING("box_sum", "r", "") "harness: returns box_sum 1 result=-7 repeats=40 span=1\n"
                                        "harness: records b.c 1\n" RECORDED_PARSE("0"),
        api);
    const GArray *parses = recording_of(recording, api_function(api, "box_parse"));
    cr_assert_eq(parses->len, 2);
    Sighting first = g_array_index(parses, Sighting, 0);
    cr_expect_str_eq(first.slice->program, "my tests/a.c");
    cr_expect_eq(first.slice->times, 12);
    cr_expect_eq(call_value(first.call, "mode")->number, 4);
    cr_expect_str_eq(call_value(first.call, "text")->stored, "abc");
    cr_expect_not(first.call->has_failed);
    cr_expect(g_array_index(parses, Sighting, 1).call->has_failed);
    /* Its object is 0, which nothing has left. */
    cr_expect_eq(recording_of(recording, api_function(api, "box_sum"))->len, 0);
}

Test(recording, leaves_out_what_the_library_does_not_have)
{
    g_autoptr(Api) api = box_api();
    g_autoptr(Recording) recording =
        recording_read("harness: records a.c 1\n"
                       "harness: is evil call r system(\"id\")\nharness: calls evil 1\n"
                       "harness: is make make - Evil\nharness: calls make 1\n"
                       "harness: releases 3 free\n",
                       api);
    cr_expect_eq(recording_slices(recording)->len, 0);
}
