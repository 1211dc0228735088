#include "calls/print.h"

#include "box.h"
#include "calls/plain.h"

#include <criterion/criterion.h>
#include <string.h>

static char *program_of(const char *trace, bool copies_bytes)
{
    g_autoptr(Api) api = box_api();
    g_autoptr(Calls) calls = calls_read(trace, api);
    return calls_print_program(calls, (ProgramStyle){"A crash.", copies_bytes});
}

Test(print, a_trace_becomes_what_a_person_would_write)
{
    g_autofree char *program =
        program_of("other output\n" PARSED CALLING("box_get", "rr",
                                                   "harness: value box_get index number=-1\n"),
                   false);
    cr_expect_str_eq(strstr(program, "int main"), "int main(void)\n"
                                                  "{\n"
                                                  "    const char *text = \"a\\077?, \\0\";\n"
                                                  "    Box *box = box_parse(text, 6, MODE_PLAIN);\n"
                                                  "    box_get(box, -1);\n"
                                                  "    return 0;\n"
                                                  "}\n");
    cr_expect(strstr(program, "#include \"box.h\"\n"), "%s", program);
}

Test(print, a_program_that_runs_to_its_end_releases_what_it_has)
{
    g_autofree char *program =
        program_of(PARSED "harness: releases 0 box_free\nharness: ends\n", true);
    cr_expect(strstr(program, "text = exact_copy(\"a\\077?, \\0\", 6);"), "%s", program);
    cr_expect(strstr(program, "    box_free(box);\n    free((void *)text);\n"), "%s", program);
}

Test(print, no_text_of_a_trace_becomes_code)
{
    static const char *const forged[] = {
        "harness: is evil call - system(\"id\")\nharness: calls evil 1\n",
        "harness: is evil make - Box x; system(\"id\");\nharness: calls evil 1\n",
        PARSED "harness: value evil this object=0\nharness: is evil field - a;system(\"id\")\n"
               "harness: calls evil 1\n",
        CALLING("box_sum", "r", ""), /* on an object that nothing has made */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forged); i++) {
        g_autofree char *program = program_of(forged[i], false);
        cr_expect_null(program, "case %zu: %s", i, program);
    }
}

static const char plan[] = "harness: plans\n"
                           "harness: value box_parse text bytes part=0 document\n"
                           "harness: value box_parse mode number choice=5:0:1:2\n"
                           "harness: is box_parse call rrr box_parse\n"
                           "harness: calls box_parse 1 step\n"
                           "harness: gives box_parse result 1 0 owned Box\n"
                           "harness: if 1\n"
                           "harness: if-choice 1:1:1:2 1\n"
                           "harness: value box_sum box object=1\n"
                           "harness: is box_sum call r box_sum\n"
                           "harness: calls box_sum 1\n"
                           "harness: end\n"
                           "harness: end\n"
                           "harness: releases 1 box_free\n"
                           "harness: end\n"
                           "harness: end\n";

Test(print, a_plan_is_a_harness_while_it_is_open_and_a_program_once_it_is_filled)
{
    g_autoptr(Api) api = box_api();
    for (int sums = 0; sums <= 1; sums++) {
        g_autoptr(Plain) plain = plain_read(plan, api);
        cr_assert_eq(plain->choice_bytes, 2);
        g_autofree char *harness = plain_print(plain, NULL);
        cr_expect(strstr(harness,
                         "        if (harness_choice(choices, 1, 1) % 2 == 1) {\n"
                         "            (void)box_sum(box);\n        }\n        box_free(box);\n"),
                  "%s", harness);

        g_autoptr(GBytes) input = g_bytes_new(sums ? "hi\3\1" : "hi\3\2", 4);
        g_autoptr(Calls) calls = plain_fill(plain, input);
        g_autofree char *program = calls_print_program(calls, (ProgramStyle){""});
        cr_expect(
            strstr(program, "text = \"hi\";\n    Box *box = box_parse(text, 2, MODE_PACKED);"),
            "%s", program);
        cr_expect_eq(strstr(program, "box_sum(box);") != NULL, sums, "%s", program);
    }
}

Test(print, a_lean_program_has_no_idle_call_and_no_foreign_header)
{
    g_autoptr(Api) api = box_api();
    g_ptr_array_insert(api->includes, 0, "other.h");
    ApiFunction *load = box_function(api, "box_load", "int", KIND_INTEGER, 5);
    box_parameter(api, load, "box", ROLE_OBJECT, "Box *", KIND_RECORD);
    box_parameter(api, load, "text", ROLE_STRING, "const char *", KIND_CHAR);
    for (guint i = 0; i < api->functions->len; i++)
        ((ApiFunction *)api->functions->pdata[i])->include = 2;
    g_autoptr(Calls) calls =
        calls_read(PARSED "harness: value box_load box object=0\n"
                          "harness: value box_load text bytes=0 terminated hex=\n"
                          "harness: is box_load call rr box_load\nharness: calls box_load 1\n"
                          "harness: returns box_load 1\n" CALLING("box_sum", "r", ""),
                   api);
    g_autofree char *full = calls_print_program(calls, (ProgramStyle){"A crash."});
    g_autofree char *lean = calls_print_program(calls, (ProgramStyle){"A crash.", .is_lean = true});
    cr_expect(strstr(full, "other.h") && strstr(full, "box_load("), "%s", full);
    cr_expect(!strstr(lean, "other.h") && !strstr(lean, "box_load("), "%s", lean);
    cr_expect(strstr(lean, "box.h") && strstr(lean, "box_sum(box);"), "%s", lean);
}
