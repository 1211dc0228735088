/* Guards, jump points and releasers of several parameters, in programs and in plain harnesses. */
#include "box.h"
#include "calls/plain.h"
#include "calls/print.h"

#include <criterion/criterion.h>
#include <string.h>

static Api *jumping_api(void)
{
    Api *api = box_api();
    ((ApiRecord *)api_record(api, "Box"))->jump = "box_jmpbuf($0)";
    g_ptr_array_add(api_function(api, "box_get")->guards, "$1 < box_sum($0)");
    ApiFunction *destroy = box_function(api, "box_destroy", "void", KIND_VOID, 1);
    for (int i = 0; i < 2; i++)
        box_parameter(api, destroy, "box", ROLE_RESULT, "Box **", KIND_RECORD)->type.pointers = 2;
    return api;
}

static char *program_of(const char *trace)
{
    g_autoptr(Api) api = jumping_api();
    g_autoptr(Calls) calls = calls_read(trace, api);
    return calls_print_program(calls, (ProgramStyle){"A crash."});
}

Test(jumps, a_call_that_was_left_by_a_jump_gets_a_jump_point)
{
    g_autofree char *program =
        program_of(PARSED CALLING("box_sum", "r", "") "harness: returns box_sum 1 step jumped\n"
                                                      "harness: releases 0 box_destroy\n");
    cr_expect(strstr(program, "#include <setjmp.h>\n"), "%s", program);
    cr_expect(strstr(program, "    if (setjmp(box_jmpbuf(box)) == 0) {\n"
                              "        box_sum(box);\n"
                              "    }\n"
                              "    box_destroy(&box, NULL);\n"),
              "%s", program);
}

Test(jumps, a_plan_tests_the_guard_and_sets_the_jump_point)
{
    g_autoptr(Api) api = jumping_api();
    g_autoptr(Calls) plan = calls_read(
        "harness: plans\n" PARSED CALLING(
            "box_get", "rr", "harness: value box_get index number=3\n") "harness: end\nharness: "
                                                                        "releases 0 box_free\n",
        api);
    g_autofree char *program = calls_print_program(plan, (ProgramStyle){"A plan."});
    cr_expect(strstr(program, "    if (3 < box_sum(box)) {\n"
                              "        if (setjmp(box_jmpbuf(box)) == 0) {\n"
                              "            box_get(box, 3);\n"
                              "        }\n"
                              "    }\n"
                              "    box_free(box);\n"),
              "%s", program);
}
