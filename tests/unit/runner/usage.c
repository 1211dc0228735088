#include "runner/triage/ruling.h"

#include "base/text.h"
#include "samples.h"

#include <string.h>

#define BOX \
    "{'name': 'box', 'role': 'object', 'type': {'kind': 'record', 'base': 'box', 'pointers': 1"
#define OF_BOX BOX "}}"
#define OF_CONST_BOX BOX ", 'is_const': true}}"
#define LENGTH "{'name': 'len', 'role': 'number', 'type': {'kind': 'integer'}}"
#define TEXT "{'name': 'text', 'role': 'string', 'type': {'kind': 'char', 'pointers': 1}}"
#define WRITTEN_TEXT "{'name': 'to', 'role': 'string', 'uses': ['written']}"
#define CONST_TEXT "{'name': 'from', 'role': 'string', 'type': {'pointers': 1, 'is_const': true}}"
#define MAKES_BOX "'result': {'kind': 'record', 'base': 'box', 'pointers': 1}"
#define NO_RESULT "'result': {'kind': 'void'}"

static const char model[] = /* clang-format off */
    "{'records': [{'name': 'box'}, {'name': 'ns::Pair'}, {'name': 'ns::Span'}],"
    "'routines': [{'name': 'box_parse', 'calls': [1]}, {'name': 'Util::Ref'},"
    "{'name': 'box_is_open'}, {'name': 'box_peek', 'file': 'box.c'},"
    "{'name': 'box_poke', 'file': 'box.c', 'calls': [2]}, {'name': 'box_glance', 'calls': [3]},"
    "{'name': 'box_try', 'calls': [2, 3]}], 'functions': ["
    "{'name': 'box_is_open', 'examples': 1},"
    "{'name': 'box_spell', 'examples': 1, 'parameters': [" WRITTEN_TEXT "," CONST_TEXT "]},"
    "{'name': 'box_lower', 'examples': 1, 'parameters': [" WRITTEN_TEXT "]},"
    "{'name': 'box_peek', 'examples': 1, 'routine': 3, 'parameters': [" OF_BOX "]},"
    "{'name': 'box_poke', 'examples': 1, 'routine': 4, 'parameters': [" OF_BOX "]},"
    "{'name': 'box_glance', 'examples': 1, 'routine': 5, 'parameters': [" OF_BOX "]},"
    "{'name': 'box_try', 'examples': 1, 'routine': 6, 'parameters': [" OF_BOX "]},"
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
    "{'name': 'box_grow', 'examples': 1, 'comment': 'For internal use.'},"
    "{'name': 'box_value', 'comment': 'Of the key inside the iteration.'},"
    "{'name': 'box_new', 'examples': 1, 'ownership': 'caller', " MAKES_BOX "},"
    "{'name': 'box_init', 'examples': 1, 'parameters': [" BOX "}, 'uses': ['read']}]},"
    "{'name': 'box_make', 'examples': 1, 'ownership': 'caller', " MAKES_BOX ", 'parameters': ["
    " {'name': 'mode', 'values': ['BOX_ENCODER']}, {'name': 'how', 'values': ['BOX_INSITU']},"
    " {'name': 'style', 'values': ['BOX_STRICT']}]},"
    "{'name': 'Util::Ref', 'routine': 1, 'comment': 'Resolves it.'},"
    "{'name': 'ns::Span::front', 'form': 'method', 'examples': 1},"
    "{'name': 'Util::Trim', 'comment': 'Trims it.'},"
    "{'name': 'ns::Span::Enter', 'form': 'method', 'receiver': 'ns::Span'},"
    "{'name': 'ns::Span::Exit', 'form': 'method', 'receiver': 'ns::Span'},"
    "{'name': 'Visitor::Enter', 'form': 'method', 'receiver': 'Visitor', 'comment': 'Enters.'},"
    "{'name': 'Visitor::Exit', 'form': 'method', 'receiver': 'Visitor', 'comment': 'Leaves.'},"
    "{'name': 'box_prime', 'comment': 'It should be used before the first box_push() call.'},"
    "{'name': 'box_push', 'examples': 1, " NO_RESULT ", 'parameters': [" OF_BOX "]},"
    "{'name': 'box_pop', 'examples': 1, " NO_RESULT ", 'parameters': [" OF_BOX "]},"
    "{'name': 'ns::Pair::Set'}, {'name': 'ns::Span::Set'}]}"; /* clang-format on */

static bool manual_has_span(const char *word, const void *context G_GNUC_UNUSED)
{
    return g_str_equal(word, "Span");
}

static char *asserting_text(const char *file, int line G_GNUC_UNUSED,
                            const void *context G_GNUC_UNUSED)
{
    const char *text = "int f(box *b)\r\n{\r\n  assert(b);\r\n  BOX_ASSERT(box_is_open(b));\r\n";
    return g_strcmp0(file, "box.c") == 0 ? g_strdup(text) : NULL;
}

/* The verdict on a crash of the candidate that takes these calls, after a trial with this blame. */
static const char *verdict_under(const Report *report, const char *names, const char *blame,
                                 const char *option)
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
    Usage usage = {api, manual_has_span, asserting_text};
    g_auto(Ruling) ruling = ruling_on(
        &(Evidence){report, REPLAY_CRASHED, calls, api, &usage, true, true, blame, "Why.", option});
    return ruling.verdict;
}

static const char *verdict_on(const char *sample, const char *names, const char *blame)
{
    g_autoptr(Report) report = sample_report(sample);
    return verdict_under(report, names, blame, NULL);
}

Test(usage, an_option_excuses_a_crash_only_if_it_changes_the_callers_duties)
{
    static const struct {
        Owner allocator;
        const char *calls, *option, *verdict;
    } cases[] = {
        {OWNER_HARNESS, "box_make", "box_make how", VERDICT_HARNESS},
        {OWNER_LIBRARY, "box_make", "box_make how", VERDICT_BUG},
        {OWNER_HARNESS, "box_make", "box_make style", VERDICT_BUG},
        {OWNER_LIBRARY, "box_make box_parse", "box_make mode", VERDICT_HARNESS},
        {OWNER_LIBRARY, "box_make box_size", "box_make mode", VERDICT_BUG},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Report) report = sample_report("heap-write");
        ((Frame *)report->allocated->pdata[1])->owner = cases[i].allocator;
        cr_expect_str_eq(verdict_under(report, cases[i].calls, BLAME_LIBRARY, cases[i].option),
                         cases[i].verdict, "case %zu", i);
    }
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
        {"box_parse box_value", VERDICT_HARNESS},
        {"box_init box_size", VERDICT_HARNESS},
        {"box_new box_init box_size", VERDICT_BUG},
        {"ns::Span::front", VERDICT_HARNESS},
        {"Util::Ref", VERDICT_HARNESS},
        {"Util::Trim", VERDICT_BUG},
        {"ns::Span::Enter ns::Span::Exit", VERDICT_BUG},
        {"ns::Span::Exit", VERDICT_HARNESS},
        {"Visitor::Enter Visitor::Exit", VERDICT_BUG},
        {"Visitor::Exit", VERDICT_HARNESS},
        {"box_parse box_prime box_push", VERDICT_BUG},
        {"box_parse box_push box_prime", VERDICT_HARNESS},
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

Test(usage, a_precondition_is_in_doubt_only_if_no_code_has_tested_it)
{
    g_autoptr(Report) report = sample_report("heap-write");
    for (const char *const *name = STRINGS("box_peek", "box_glance"); *name; name++)
        cr_expect_str_eq(verdict_under(report, *name, BLAME_LIBRARY, NULL), VERDICT_HARNESS);
    for (const char *const *name = STRINGS("box_poke", "box_try"); *name; name++)
        cr_expect_str_eq(verdict_under(report, *name, BLAME_LIBRARY, NULL), VERDICT_BUG);
}

Test(usage, room_of_no_stated_size_is_the_callers_business_unless_the_edit_is_in_place)
{
    static const struct {
        const char *call, *verdict;
    } cases[] = {{"box_spell", VERDICT_HARNESS}, {"box_lower", VERDICT_BUG}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Report) report = sample_report("heap-write");
        ((Frame *)report->allocated->pdata[1])->owner = OWNER_HARNESS;
        Frame *entry = (Frame *)stack_innermost(report->stack, OWNER_HARNESS);
        g_free(entry->function);
        entry->function = g_strconcat("call_", cases[i].call, NULL);
        cr_expect_str_eq(verdict_under(report, cases[i].call, BLAME_LIBRARY, NULL),
                         cases[i].verdict);
    }
}
