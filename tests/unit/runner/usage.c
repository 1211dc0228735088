#include "runner/triage/ruling.h"

#include "samples.h"

#include <string.h>

#define BOX \
    "{'name': 'box', 'role': 'object', 'type': {'kind': 'record', 'base': 'box', 'pointers': 1"
#define OF_BOX BOX "}}"
#define OF_CONST_BOX BOX ", 'is_const': true}}"
#define LENGTH "{'name': 'len', 'role': 'number', 'type': {'kind': 'integer'}}"
#define TEXT "{'name': 'text', 'role': 'string', 'type': {'kind': 'char', 'pointers': 1}}"
#define MAKES_BOX "'result': {'kind': 'record', 'base': 'box', 'pointers': 1}"
#define NO_RESULT "'result': {'kind': 'void'}"

static const char model[] = /* clang-format off */
    "{'records': [{'name': 'box'}, {'name': 'ns::Pair'}, {'name': 'ns::Span'}], 'functions': ["
    "{'name': 'box_parse', 'examples': 3, " MAKES_BOX ", 'parameters': [" TEXT "]},"
    "{'name': 'box_open', 'examples': 3, " MAKES_BOX ", 'parameters': [" TEXT "]},"
    "{'name': 'box_label', 'comment': 'Its label, or NULL.', 'parameters': [" OF_CONST_BOX "]},"
    "{'name': 'box_lid', 'comment': 'It must have one.', 'parameters': [" OF_CONST_BOX "]},"
    "{'name': 'box_size', 'examples': 1, 'parameters': [" OF_CONST_BOX "]},"
    "{'name': 'box_get_buffer', 'examples': 1, 'result': {'kind': 'void', 'pointers': 1},"
    " 'parameters': [" OF_BOX "," LENGTH "]},"
    "{'name': 'box_ParseBuffer', 'examples': 1, 'parameters': [" OF_BOX "," LENGTH "]},"
    "{'name': 'box_truncate', 'examples': 1, 'parameters': [" OF_BOX "," LENGTH "]},"
    "{'name': 'box_echo', 'examples': 1, 'comment': 'This can be called within a\\n handler.'},"
    "{'name': 'box_skip', 'comment': 'Only valid inside the item callback.'},"
    "{'name': 'box_stop', 'comment': 'It may also be called from a callback.'},"
    "{'name': 'box_clear', 'comment': 'It must not be called from within a handler.'},"
    "{'name': 'box_grow', 'comment': 'For internal use.'},"
    "{'name': 'box_push', 'examples': 1, " NO_RESULT ", 'parameters': [" OF_BOX "]},"
    "{'name': 'box_pop', 'examples': 1, " NO_RESULT ", 'parameters': [" OF_BOX "]},"
    "{'name': 'ns::Pair::Set'}, {'name': 'ns::Span::Set'}]}"; /* clang-format on */

static bool manual_has_span(const char *word, const void *context G_GNUC_UNUSED)
{
    return g_str_equal(word, "Span");
}

/* The verdict on a crash of the candidate that takes these calls, after a trial with this blame. */
static const char *verdict_on(const char *sample, const char *names, const char *blame)
{
    g_autofree char *text = g_strdelimit(g_strdup(model), "'", '"');
    g_autoptr(Json) document = json_parse(text, -1, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(Api) api = api_from_json(document, &error);
    cr_assert_not_null(api, "%s", error->message);

    g_auto(GStrv) words = g_strsplit(names, " ", 0);
    g_autoptr(GPtrArray) calls = g_ptr_array_new_with_free_func(g_free);
    for (char **word = words; *word; word++) {
        for (guint i = 0; i < api->functions->len; i++) {
            Call call = {*word, *word, api->functions->pdata[i], 1};
            if (g_str_equal(call.function->name, *word))
                g_ptr_array_add(calls, g_memdup2(&call, sizeof call));
        }
    }
    cr_assert_eq(calls->len, g_strv_length(words), "%s", names);
    g_autoptr(Report) report = sample_report(sample);
    Usage usage = {api, manual_has_span};
    g_auto(Ruling) ruling =
        ruling_on(&(Evidence){report, REPLAY_CRASHED, calls, &usage, true, true, blame, "Why."});
    return ruling.verdict;
}

Test(usage, a_crash_that_takes_a_call_which_the_library_does_not_offer_is_no_bug)
{
    static const char *const cases[][2] = {
        {"box_parse box_size", VERDICT_BUG},
        {"box_parse box_ParseBuffer", VERDICT_HARNESS},
        {"box_parse box_get_buffer", VERDICT_BUG},
        {"box_parse box_truncate", VERDICT_BUG},
        {"box_parse box_echo", VERDICT_HARNESS},
        {"box_parse box_skip box_size", VERDICT_HARNESS},
        {"box_parse box_stop", VERDICT_BUG},
        {"box_parse box_clear", VERDICT_BUG},
        {"box_parse box_grow", VERDICT_HARNESS},
        {"box_parse box_push box_pop", VERDICT_BUG},
        {"box_parse box_push box_pop box_pop", VERDICT_HARNESS},
        {"ns::Pair::Set", VERDICT_HARNESS},
        {"ns::Span::Set", VERDICT_BUG},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        cr_expect_str_eq(verdict_on("heap-write", cases[i][0], BLAME_LIBRARY), cases[i][1], "%s",
                         cases[i][0]);
}

Test(usage, a_trials_rule_does_not_excuse_a_look_at_an_accepted_document)
{
    static const char *const cases[][2] = {
        {"box_parse box_label", VERDICT_BUG},
        {"box_open box_label", VERDICT_HARNESS},
        {"box_parse box_lid", VERDICT_HARNESS},
        {"box_parse box_size", VERDICT_HARNESS},
        {"box_parse box_push box_label", VERDICT_BUG},
        {"box_parse box_lid box_label", VERDICT_HARNESS},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        cr_expect_str_eq(verdict_on("null-load", cases[i][0], BLAME_HARNESS), cases[i][1], "%s",
                         cases[i][0]);
}
