/* What the candidate passes for a parameter, or why it leaves the function out. */
#include "planner/operations/write.h"
#include "planner/plan/means.h"

#include <criterion/criterion.h>
#include <string.h>

static ApiFunction *add_function(Api *api, const char *name)
{
    ApiFunction *function = api_add_function(api);
    function->name = function->prototype = name;
    function->result.kind = KIND_VOID;
    return function;
}

static ApiParameter *add_pointer(Api *api, ApiFunction *function, const char *name, ApiRole role,
                                 const char *spelling, ApiKind kind)
{
    ApiParameter *parameter = api_add_parameter(api, function);
    parameter->name = name;
    parameter->role = role;
    parameter->type.spelling = spelling;
    parameter->type.kind = kind;
    parameter->type.pointers = (int)strlen(strchr(spelling, '*'));
    parameter->type.is_const = g_str_has_prefix(spelling, "const ");
    return parameter;
}

static void expect_source(const Means *means, const char *wanted)
{
    g_autoptr(Json) constraints = json_array();
    g_autofree char *source = operations_write(means->repertoire, constraints, NULL);
    cr_expect(strstr(source, wanted), "no %s in %s", wanted, strstr(source, "- The library -"));
}

static const char *excuse_at(const Means *means, guint position)
{
    const char *excuse =
        repertoire_excuse(means->repertoire, means->api->functions->pdata[position]);
    return excuse ? excuse : "";
}

Test(arguments, a_fixed_word_is_terminated_and_fixed_bytes_are_not)
{
    Api *api = api_new();
    ApiFunction *function = add_function(api, "box_label");
    add_pointer(api, function, "word", ROLE_BYTES, "const char *", KIND_CHAR)->type.extent = 8;
    add_pointer(api, function, "key", ROLE_BYTES, "const uint8_t *", KIND_BYTE)->type.extent = 16;
    g_auto(Means) means = means_of(api, NULL);
    expect_source(&means,
                  "char *word = (char *)harness_elements(\"word\", 8, 1);\n    word[7] = 0;\n");
    expect_source(&means, "void *key = harness_elements(\"key\", 16, 1);");
}

Test(arguments, one_object_does_not_stand_for_an_array)
{
    Api *api = api_new();
    ApiRecord *record = api_add_record(api, "Point");
    record->is_complete = record->is_constructible = record->is_class = true;
    for (int extent = 1; extent <= 2; extent++) {
        ApiFunction *function = add_function(api, extent == 1 ? "name_point" : "name_line");
        ApiParameter *points =
            add_pointer(api, function, "points", ROLE_OBJECT, "const Point *", KIND_RECORD);
        points->type.base = "Point";
        points->type.extent = extent;
        add_pointer(api, function, "text", ROLE_STRING, "const char *", KIND_CHAR);
    }
    g_auto(Means) means = means_of(api, NULL);
    cr_expect_str_eq(excuse_at(&means, 0), "");
    cr_expect_str_eq(excuse_at(&means, 1), "it needs an array of objects for 'points'");
}

Test(arguments, the_size_of_a_result_is_not_that_of_the_input)
{
    Api *api = api_new();
    for (int has_result = 0; has_result <= 1; has_result++) {
        ApiFunction *function = add_function(api, has_result ? "box_expand" : "box_feed");
        if (has_result)
            add_pointer(api, function, "out", ROLE_RESULT, "char **", KIND_CHAR);
        add_pointer(api, function, "size", ROLE_LENGTH, "size_t *", KIND_INTEGER)->partner =
            has_result + 1;
        add_pointer(api, function, "in", ROLE_BYTES, "const char *", KIND_CHAR)->partner =
            has_result;
    }
    g_auto(Means) means = means_of(api, NULL);
    cr_expect_str_eq(excuse_at(&means, 0), "");
    cr_expect_str_eq(excuse_at(&means, 1), "it is not told the size of 'in'");
}

Test(arguments, a_usual_text_keeps_the_bytes_of_its_escapes)
{
    Api *api = api_new();
    add_pointer(api, add_function(api, "box_parse"), "text", ROLE_STRING, "const char *",
                KIND_CHAR);
    ApiParameter *key = add_pointer(api, add_function(api, "box_find"), "key", ROLE_STRING,
                                    "const char *", KIND_CHAR);
    g_ptr_array_add(key->texts, "\\xff\\a\\101\\n");
    g_auto(Means) means = means_of(api, NULL);
    expect_source(&means, "usual_key[] = {\"\\377\\007A\\n\", NULL};");
}

Test(arguments, an_operation_that_a_crash_has_turned_off_can_still_replay_it)
{
    Api *api = api_new();
    add_pointer(api, add_function(api, "box_parse"), "text", ROLE_STRING, "const char *",
                KIND_CHAR);
    add_pointer(api, add_function(api, "box_find"), "key", ROLE_STRING, "const char *", KIND_CHAR);
    g_auto(Means) means = means_of(api, NULL);
    g_autoptr(Json) constraints =
        json_parse("[{\"operation\": \"box_parse\", \"rule\": \"off\", \"because\": \"it meets a "
                   "crash: abort in "
                   "box_parse:3\"}, {\"operation\": \"box_find\", \"rule\": \"off\"}]",
                   -1, NULL);
    g_autofree char *source = operations_write(means.repertoire, constraints, NULL);
    cr_expect(strstr(source, "static void call_box_parse("));
    cr_expect_not(strstr(source, "static void call_box_find("));
}
