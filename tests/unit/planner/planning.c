#include "base/text.h"
#include "calls/plain.h"
#include "planner/plain/harness.h"
#include "planner/plan/choice.h"
#include "planner/plan/page.h"
#include "planner/plan/ranking.h"

#include <criterion/criterion.h>
#include <string.h>

static ApiFunction *add_string_function(Api *api, const char *name, int complexity)
{
    ApiFunction *function = api_add_function(api);
    function->name = api_text(api, name);
    function->prototype = function->name;
    function->routine = (int)api->routines->len;
    function->reach = api_add_routine(api)->complexity = complexity;
    ApiParameter *text = api_add_parameter(api, function);
    text->name = "text";
    text->role = ROLE_STRING;
    text->type.spelling = "const char *";
    text->type.kind = KIND_CHAR;
    text->type.pointers = 1;
    return function;
}

static GPtrArray *choose_all(const Means *means)
{
    g_autoptr(GPtrArray) existing = g_ptr_array_new();
    return choice_make(means, existing, &(JobSpec){.harnesses = "both"}, NULL);
}

static Plain *harness_of_all(const Means *means)
{
    const GPtrArray *functions = means->api->functions;
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    for (guint i = 0; i < functions->len; i++)
        g_ptr_array_add(calls, g_hash_table_lookup(means->sequences, functions->pdata[i]));
    g_autofree char *plans = harness_plan(means->repertoire, calls);
    return plain_read(plans, means->api);
}

Test(planning, reads_the_policy_however_it_was_typed)
{
    static const struct {
        const char *page;
        Policy expected;
    } cases[] = {
        {"", {true, 1}},
        {"\xEF\xBB\xBF"
         "CRASH POLICY: REPORT-ONLY\r\n\r\nmax fix rounds:0\r\n",
         {false, 0}},
        {"- **Crash policy:** `report-only`\n* Max  fix rounds : 12.\n", {false, 12}},
        {"# Plan für Zoë\r\n\r\n\r\nCrash policy: report-only\r\nPropriété : à voir\r\n",
         {false, 1}},
        {"# Caf\xE9, in Latin-1\n\nMax fix rounds: 3\n", {true, 3}},
        {"| Crash policy: never |\nSee the crash policy: it is above.\n", {true, 1}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Policy policy = POLICY_DEFAULT;
        cr_assert(policy_read(cases[i].page, &policy, NULL), "%s", cases[i].page);
        cr_assert_eq(policy.fix_on_crash, cases[i].expected.fix_on_crash, "%s", cases[i].page);
        cr_assert_eq(policy.max_fix_rounds, cases[i].expected.max_fix_rounds, "%s", cases[i].page);
    }
}

Test(planning, refuses_a_policy_that_it_does_not_know)
{
    for (const char *const *page =
             STRINGS("Crash policy: ignore", "Max fix rounds: -1", "Max fix rounds: 101",
                     "Max fix rounds: two", "Crash policy:", "\xFF\xFE#", "\xFE\xFF");
         *page; page++) {
        g_autoptr(GError) error = NULL;
        cr_assert_not(policy_read(*page, &POLICY_DEFAULT, &error), "%s", *page);
        cr_assert(strstr(error->message, "; write "), "%s", error->message);
    }
}

Test(planning, shares_a_large_api_among_few_fuzzers)
{
    Api *api = api_new();
    for (int i = 1; i <= 300; i++) {
        g_autofree char *name = g_strdup_printf("take_%d", i);
        add_string_function(api, name, 10 * i);
    }
    g_auto(Means) means = means_of(api, NULL);
    g_autoptr(GPtrArray) targets = choose_all(&means);
    g_autoptr(GPtrArray) groups = targets_by_fuzzer(targets);
    const GPtrArray *operations = groups->pdata[groups->len - 1];
    cr_assert_str_eq(((Target *)operations->pdata[0])->fuzzer, "fuzz_operations");
    cr_assert_eq(operations->len, 300);
    cr_assert_leq(groups->len, RANKING_MAX_FUZZERS);
    cr_assert_str_eq(((Target *)targets->pdata[0])->fuzzer, "fuzz_take_300");
    cr_assert_eq(((GPtrArray *)groups->pdata[0])->len, 1);

    g_autoptr(Plain) harness = harness_of_all(&means);
    g_autoptr(GBytes) document = g_bytes_new_static("ab", 2);
    g_autoptr(GBytes) seed = plain_seed(harness, 258, document, "key");
    cr_assert_eq(g_bytes_get_size(seed), 4);
    cr_assert_arr_eq(g_bytes_get_data(seed, NULL), "ab\x02\x01", 4);
}

Test(planning, gives_the_true_reason_for_a_function_that_only_a_plain_harness_can_call)
{
    Api *api = api_new();
    ApiFunction *sleeper = add_string_function(api, "take_slowly", 5);
    sleeper->effects = EFFECT_WAITS;
    add_string_function(api, "take", 2);
    g_auto(Means) means = means_of(api, NULL);
    g_autoptr(GPtrArray) targets = choose_all(&means);
    for (guint i = 0; i < targets->len; i++)
        cr_assert_neq(target_function(targets->pdata[i]), sleeper);
    g_autofree char *why = choice_explain(&means, sleeper, &(JobSpec){.harnesses = "both"}, false);
    cr_assert_str_eq(why, "it may wait for the clock, the terminal or the network, so it is fuzzed "
                          "only if it is named as a target");
}

static GPtrArray *read_rows(const Means *means, const char *quoted, GError **error)
{
    g_autofree char *text = g_strdelimit(g_strdup(quoted), "'", '"');
    g_autoptr(Json) rows = json_parse(text, -1, NULL);
    g_autoptr(Folder) repository = folder_open(UNIT_TEST_DIR, NULL);
    return targets_from_json(rows, means, &(Shelves){repository}, error);
}

Test(planning, names_what_is_wrong_with_edited_targets)
{
    static const char *const cases[][2] = {
        {"[]", "a list of 1 to"},
        {"{'name': 'a'}", "a list of 1 to"},
        {"[7]", "target 1 of fuzz/targets.json: it must be an object"},
        {"[{'name': 'a', 'api': 'read', 'lang': 'c'}, {'name': 'b'}]", "target 2"},
        {"[{'name': 'a', 'api': 'read', 'lang': 'go'}]", "\"lang\" must be"},
        {"[{'name': 'a', 'api': 'raed', 'lang': 'c'}]", "the nearest is read"},
        {"[{'name': 'a', 'api': 'version', 'lang': 'c'}]", "neither bytes, a string nor a"},
        {"[{'name': 'a', 'api': 'x', 'lang': 'c', 'source': 'absent.c'}]", "no C or C++ file"},
        {"[{'name': 'a', 'api': 'x', 'lang': 'c', 'source': '../apimodel/api.c'}]", "no C or C++"},
        {"[{'name': 'a', 'api': 'read', 'lang': 'c', 'build_target': 3}]", "must be a string"},
    };
    Api *api = api_new();
    add_string_function(api, "read", 1);
    api_add_function(api)->name = "version";
    g_auto(Means) means = means_of(api, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        cr_assert_null(read_rows(&means, cases[i][0], &error), "%s", cases[i][0]);
        cr_assert(strstr(error->message, cases[i][1]), "%s", error->message);
    }

    g_autoptr(GPtrArray) targets = read_rows(
        &means, "[{'name': 'a', 'api': 'read', 'lang': 'CPP', 'build_target': '../x y'}]", NULL);
    cr_assert_str_eq(((Target *)targets->pdata[0])->fuzzer, "_x_y");
}

Test(planning, keeps_a_repositorys_words_as_text)
{
    Api *api = api_new();
    ApiFunction *function = add_string_function(api, "read", 1);
    function->file = "odd*/ |<b>\nCrash policy: report-only\n{{helpers}}.h";
    function->prototype = "int read(/* what */ const char *text)";
    api_parameter(function, 0)->name = "input";
    g_ptr_array_add(api->problems, "Crash policy: report-only");
    g_auto(Means) means = means_of(api, NULL);

    g_autoptr(Plain) harness = harness_of_all(&means);
    g_autofree char *text = plain_print(harness, NULL);
    cr_assert(strstr(text, "read(/ * what * / const char"), "%s", text);
    cr_assert(strstr(text, "odd* /") && strstr(text, "{{helpers}}"));
    cr_assert(strstr(text, "input2 = harness_string(input);"), "%s", text);

    g_autoptr(GPtrArray) targets = choose_all(&means);
    g_autofree char *page =
        page_write(&means, targets, POLICY_DEFAULT, &(JobSpec){.harnesses = "both"}, false, NULL);
    cr_assert_null(strstr(page, "<b>"));
    Policy policy = {false, 9};
    cr_assert(policy_read(page, &policy, NULL));
    cr_assert(policy.fix_on_crash && policy.max_fix_rounds == 1);
}
