/* What the planner makes of a recording: inputs of the operations harness, and plain harnesses. */
#include "../calls/box.h"
#include "calls/plain.h"
#include "planner/operations/replay.h"
#include "planner/plain/harness.h"
#include "planner/plan/means.h"

#include <criterion/criterion.h>
#include <string.h>

#define CALL(name, shape, values, outcome)                                         \
    "harness: is " name " call " shape " " name "\n" values "harness: calls " name \
    " 1 step\n" outcome
#define ON_BOX(name, values, result)                                  \
    CALL(name, "rr", "harness: value " name " box object=1\n" values, \
         "harness: returns " name " 1 result=" result "\n")
#define PARSE                                                                                \
    CALL("box_parse", "rrr",                                                                 \
         "harness: value box_parse text bytes hex=6162 document\n"                           \
         "harness: value box_parse size number=2\nharness: value box_parse mode number=4\n", \
         "harness: gives box_parse result 1 0 owned Box\nharness: returns box_parse 1 result=1\n")
#define FREE ON_BOX("box_free", "", "0")

/* It has `Mode box_step(Box *box)` too, which changes the box. */
static Means means_for(const char *recording)
{
    Api *api = box_api();
    ApiFunction *parse = api->functions->pdata[0], *release = api->functions->pdata[4];
    api_parameter(parse, 1)->type.size = sizeof(size_t);
    parse->ownership = OWNERSHIP_CALLER;
    api_parameter(release, 0)->uses = USE_FREED;
    box_parameter(api, box_function(api, "box_step", "Mode", KIND_ENUM, 90), "box", ROLE_OBJECT,
                  "Box *", KIND_RECORD);
    for (guint i = 0; i < api->functions->len; i++) {
        ApiFunction *function = api->functions->pdata[i];
        function->routine = (int)i;
        api_add_routine(api)->complexity = function->reach;
        api_parameter(function, 0)->uses |= i == 5 ? USE_WRITTEN : 0;
    }
    return means_of(api, recording);
}

/* "kind:value", or "" if the step has nothing under the label. */
static const char *row_of(const Input *input, guint step, const char *label)
{
    static char text[32];
    size_t size = 0;
    const Recorded *rows = g_bytes_get_data(input_step(input, step)->recorded, &size);
    *text = '\0';
    for (size_t i = 0; i < size / sizeof *rows; i++) {
        if (rows[i].seal == input_seal(label, rows[i].kind, rows[i].value))
            g_snprintf(text, sizeof text, "%c:%d", " naozdt"[rows[i].kind], (int)rows[i].value);
    }
    return text;
}

Test(recorded, a_slice_becomes_steps_with_its_values_objects_and_guards)
{
    g_auto(Means) means =
        means_for("harness: records test.c 1\n" PARSE ON_BOX("box_sum", "", "77")
                      ON_BOX("box_peek", "harness: value box_peek offset number=77\n", "-1")
                          ON_BOX("box_step", "", "4") FREE);
    g_autoptr(Input) made =
        replay_input(means.repertoire, recording_slices(means.recording)->pdata[0]);
    g_autoptr(GBytes) bytes = input_write(made);
    g_autoptr(Input) input = input_read(bytes, (InputLayout){.has_steps = true});

    cr_assert_eq(input->steps->len, 4, "the engine releases the box itself");
    cr_expect_arr_eq(g_bytes_get_data(input->document, NULL), "ab", 2);
    cr_expect_str_eq(row_of(input, 0, "text"), "d:0");
    cr_expect_str_eq(row_of(input, 0, "mode"), "n:4");
    cr_expect_neq(input_seal("mode", RECORDED_NUMBER, 4), input_seal("mode", RECORDED_NUMBER, 10));
    cr_expect_str_eq(row_of(input, 0, "result"), "o:1");
    cr_expect_str_eq(row_of(input, 0, RECORDED_MUST_SUCCEED), "n:1");
    cr_expect_str_eq(row_of(input, 1, "box"), "o:1");
    cr_expect_str_eq(row_of(input, 1, RECORDED_ANSWER_TAG), "n:1");
    cr_expect_str_eq(row_of(input, 2, "offset"), "a:1", "it follows the sum, whatever that is");
    cr_expect_str_eq(row_of(input, 2, RECORDED_MUST_SUCCEED), "n:0");
    cr_expect_str_eq(row_of(input, 3, RECORDED_MUST_ANSWER), "n:4");
}

#define LOOP                                                              \
    "harness: records tools/dump.c 1\n" PARSE ON_BOX("box_step", "", "4") \
        ON_BOX("box_sum", "", "1") ON_BOX("box_step", "", "4")            \
            ON_BOX("box_sum", "", "2 repeats=9 span=2") ON_BOX("box_step", "", "0") FREE

Test(recorded, a_loop_that_a_result_ends_goes_on_as_long_as_that_allows)
{
    g_auto(Means) means = means_for(LOOP);
    g_autoptr(Input) input =
        replay_input(means.repertoire, recording_slices(means.recording)->pdata[0]);
    cr_expect_eq(input_step(input, 4)->head.repeats, INPUT_TO_THE_END);
    cr_expect_eq(input_step(input, 4)->head.span, 1);
}

Test(recorded, a_main_way_becomes_a_short_harness)
{
    g_auto(Means) means = means_for("harness: records short.c 50\n" PARSE FREE LOOP);
    cr_assert_eq(means.usages->len, 1, "the shorter way reaches nothing more");
    g_autofree char *plans = harness_plan(means.repertoire, means.usages);
    g_autoptr(Plain) plain = plain_read(plans, means.api);
    g_autofree char *source = plain_print(plain, NULL);
    cr_expect(strstr(source, "/* As in tools/dump.c. */\n"
                             "static void fuzz_box_step(HarnessBytes input)\n"
                             "{\n"
                             "    const char *text = harness_copy(input);\n"
                             "    Box *box = box_parse(text, input.size, MODE_PACKED);\n"
                             "    if (box) {\n"
                             "        for (int rounds = 0; rounds < 1000; rounds++) {\n"
                             "            if (box_step(box) != MODE_PACKED)\n"
                             "                break;\n"
                             "            (void)box_sum(box);\n"
                             "        }\n"
                             "        box_free(box);\n"
                             "    }\n"
                             "    free((void *)text);\n"
                             "}\n"),
              "%s", source);
}

#define LABEL(value)                                                \
    CALL("box_label", "rr", "harness: value box_label " value "\n", \
         "harness: returns box_label 1\n")

Test(recorded, a_parameter_that_the_source_does_not_explain_is_passed_as_the_programs_do)
{
    static const struct {
        const char *recording;
        ApiRole name, extra;
    } cases[] = {
        {LABEL("name bytes hex=61 terminated") LABEL("name bytes hex=6162 terminated"),
         ROLE_STRING},
        {LABEL("name bytes hex=6162 terminated") LABEL("name bytes hex=6364 terminated"),
         ROLE_BYTES},
        {LABEL("name bytes hex=61 terminated") LABEL("name bytes hex=6162"), ROLE_BYTES},
        {LABEL("extra null"), ROLE_BYTES, ROLE_CONTEXT},
        {LABEL("extra foreign"), ROLE_BYTES, ROLE_CONTEXT},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Api *api = api_new();
        ApiFunction *label = box_function(api, "box_label", "int", KIND_INTEGER, 1);
        box_parameter(api, label, "name", ROLE_BYTES, "const uint8_t *", KIND_BYTE);
        box_parameter(api, label, "extra", ROLE_UNKNOWN, "void *", KIND_VOID);
        g_autofree char *text = g_strconcat("harness: records a.c 1\n", cases[i].recording, NULL);
        g_auto(Means) means = means_of(api, text);
        cr_expect_eq(api_parameter(label, 0)->role, cases[i].name, "case %zu", i);
        cr_expect_eq(api_parameter(label, 1)->role, cases[i].extra, "case %zu", i);
    }
}
