#include "apimodel/api.h"
#include "apimodel/name.h"

#include <criterion/criterion.h>
#include <string.h>

/* Reads a document that has ' for ". */
static Api *read_model(const char *quoted, GError **error)
{
    g_autofree char *text = g_strdelimit(g_strdup(quoted), "'", '"');
    g_autoptr(Json) document = json_parse(text, -1, NULL);
    cr_assert_not_null(document, "%s", text);
    return api_from_json(document, error);
}

Test(api, survives_being_stored)
{
    g_autoptr(Api) api = api_new();
    api_add_routine(api)->complexity = 4;
    api_add_record(api, "struct tree")->holds_pointers = true;
    api_add_constant(api, api_add_enum(api, "enum mode"))->value = -2;
    ApiFunction *function = api_add_function(api);
    function->name = "parse";
    function->routine = 0;
    ApiParameter *size = api_add_parameter(api, function);
    ApiParameter *data = api_add_parameter(api, function);
    size->role = ROLE_LENGTH;
    size->partner = 1;
    size->mask = G_MAXUINT;
    data->role = ROLE_BYTES;
    data->partner = 0;
    data->uses = USE_READ | USE_UNSEEN;

    g_autoptr(Json) stored = api_to_json(api);
    g_autoptr(Api) again = api_from_json(stored, NULL);
    cr_assert_not_null(again);
    g_autoptr(Json) restored = api_to_json(again);
    cr_assert(cJSON_Compare(stored, restored, true));
    const ApiFunction *read = again->functions->pdata[0];
    cr_assert_eq(read->routine, 0);
    cr_assert_eq(api_parameter(read, 0)->mask, G_MAXUINT);
    cr_assert_eq(api_parameter(read, 1)->partner, 0);
    cr_assert_eq(api_parameter(read, 1)->uses, USE_READ | USE_UNSEEN);
    cr_assert(api_record(again, "struct tree")->holds_pointers);
    cr_assert_not_null(api_enum(again, "enum mode"));
}

Test(api, refuses_what_would_mislead_the_planner)
{
    static const char *const cases[][2] = {
        {"[]", "an object was expected"},
        {"{'functions': {}}", "\"functions\" must be a list"},
        {"{'functions': [{}]}", "has no name"},
        {"{'functions': [{'name': 'f(); g'}]}", "functions[0]: \"name\" must be a name or a type"},
        {"{'functions': [{'name': 'f', 'result': {'spelling': 'int /*'}}]}", "a name or a type"},
        {"{'functions': [{'name': 'f', 'routine': 0}]}", "not listed"},
        {"{'functions': [{'name': 'f', 'include': 1}]}", "not listed"},
        {"{'functions': [{'name': 'f', 'line': 1e99}]}", "32-bit"},
        {"{'functions': [{'name': 'f', 'parameters': [{'role': 'blob'}]}]}", "takes only unknown"},
        {"{'functions': [{'name': 'f', 'parameters': [{'role': 'length'}]}]}", "partner"},
        {"{'functions': [{'name': 'f', 'parameters': [{'partner': 5}]}]}", "partner"},
        {"{'functions': [{'name': 'f', 'parameters': [{'type': {'parts': [{'partner': 1}]}}]}]}",
         "partner"},
        {"{'records': [{'fields': [{'type': {'parts': [{'role': 'end'}]}}]}]}", "partner"},
        {"{'records': [{'name': 'a', 'parent': 'a'}]}", "no end"},
        {"{'functions': [{'name': 'f', 'parameters': [{'texts': ['a\\\\']}]}]}", "between quotes"},
        {"{'routines': [{'calls': [1]}]}", "not listed"},
        {"{'includes': ['a.h\\n#error']}", "#include"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        cr_assert_null(read_model(cases[i][0], &error), "%s", cases[i][0]);
        cr_assert(strstr(error->message, cases[i][1]), "%s", error->message);
    }
}

Test(api, lets_only_operators_have_signs)
{
    cr_assert(api_is_code("a::b::operator=="));
    cr_assert(api_is_code("operator<="));
    cr_assert_not(api_is_code("operator==(f())"));
    cr_assert_not(api_is_code("my_operator=="));
    cr_assert_not(api_is_code("a; operator!="));
    cr_assert_not(api_is_code("a::operator="));
}

Test(api, knows_what_may_stand_between_quotes)
{
    cr_assert(api_is_literal("a\\\"\\\\\\x41-\\377\\0"));
    cr_assert_not(api_is_literal("a\"b"));
    cr_assert_not(api_is_literal("a\nb"));
    cr_assert_not(api_is_literal("\\x414"));
    cr_assert_not(api_is_literal("\\400"));
    cr_assert_not(api_is_literal("?\?/"));
}

Test(api, counts_each_reachable_routine_once)
{
    g_autoptr(Api) api = read_model(
        "{'functions': [{'name': 'f', 'routine': 0}, {'name': 'g', 'routine': 2}], 'routines': ["
        "{'complexity': 1, 'calls': [1]}, {'complexity': 10, 'calls': [0, 1]},"
        "{'complexity': 100, 'calls': [1]}]}",
        NULL);
    bool reached[3] = {false};
    cr_assert_eq(api_reach(api, api->functions->pdata[0], reached), 11);
    cr_assert_eq(api_reach(api, api->functions->pdata[1], reached), 100);
}

Test(api, finds_words_in_names)
{
    cr_assert(name_has("XMLParseFree", WORDS_PARSE));
    cr_assert(name_has("buffer_size2", WORDS_SIZE));
    cr_assert(name_has("buflen", WORDS_LENGTH));
    cr_assert(name_has("allocate", WORDS_ALLOCATING));
    cr_assert_not(name_has("freeze", WORDS_RELEASING));
    cr_assert_not(name_has("", WORDS_RELEASING));
    cr_assert(name_ends("lib_global_init", WORDS_INITIALISING));
    cr_assert_not(name_ends("init_table", WORDS_INITIALISING));
    cr_assert_str_eq(name_unqualified("a::b::parse"), "parse");
    cr_assert_str_eq(name_unqualified("a<b::c>::get<std::string>"), "get<std::string>");
    cr_assert_str_eq(name_unqualified("a::operator>>"), "operator>>");
}

Test(api, makes_identifiers_of_types)
{
    cr_assert_str_eq(name_untagged("struct box"), "box");
    cr_assert_str_eq(name_untagged("structure"), "structure");
    g_autoptr(GString) identifier = g_string_new("new_");
    name_append_plain(identifier, "::shelf::box<int>", 13);
    cr_assert_str_eq(identifier->str, "new_shelf_box");
}
