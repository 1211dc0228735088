#include "runner/judge/judge.h"

#include "../calls/box.h"
#include "runner/triage/calls.h"
#include "samples.h"

#include <string.h>

#define GETTING(index) CALLING("box_get", "rr", "harness: value box_get index " index "\n")
#define PEEKING(offset) CALLING("box_peek", "rr", "harness: value box_peek offset " offset "\n")
#define SUMMING CALLING("box_sum", "r", "")
#define RELEASING "harness: releases 0 box_free\n"
#define WORKS {20, 20, 0}

typedef struct {
    const char *sample, *trace;
    Control control;
    const char *verdict;
    const char *assumption; /* a part of it */
} Case;

typedef struct {
    const char *rows;               /* of constraints.json, with single quotes */
    const char *recorded;           /* the text of a recording */
    void (*adapt)(Api *, Report *); /* may be NULL */
} Setting;

static Verdict verdict_in(const Case *given, Setting setting, Evidence evidence)
{
    g_autoptr(Api) api = box_api();
    g_autoptr(Report) report = sample_report(given->sample);
    if (setting.adapt)
        setting.adapt(api, report);
    g_autofree char *text = g_strdelimit(g_strdup(setting.rows ? setting.rows : "[]"), "'", '"');
    g_autoptr(Json) rows = json_parse(text, -1, NULL);
    cr_assert_not_null(rows, "%s", text);
    g_autoptr(Recording) recording =
        setting.recorded ? recording_read(setting.recorded, api) : NULL;
    evidence.constraints = rows;
    evidence.recording = recording;
    g_autoptr(Calls) calls = calls_read(given->trace, api);
    evidence.report = report;
    evidence.calls = calls;
    evidence.control = given->control;
    evidence.is_generated = true;
    return judge(&evidence);
}

static Verdict verdict_on(const Case *given, Evidence evidence)
{
    return verdict_in(given, (Setting){0}, evidence);
}

static void expect_in(Case given, Setting setting, int line)
{
    g_auto(Verdict) verdict = verdict_in(&given, setting, (Evidence){0});
    cr_expect_str_eq(verdict.name, given.verdict, "line %d: %s", line, verdict.reason);
    cr_expect(!given.assumption || strstr(verdict.reason, given.assumption), "line %d: %s", line,
              verdict.reason);
    bool is_firm = !g_str_equal(given.verdict, VERDICT_POSSIBLE);
    cr_expect_eq(verdict.needs_recording, setting.recorded && is_firm, "line %d", line);
}
#define EXPECT(setting, ...) expect_in((Case){__VA_ARGS__}, setting, __LINE__)
#define AS_IT_IS ((Setting){0})
#define ADAPTED(function) ((Setting){.adapt = (function)})
#define STATED(row) ((Setting){"[{" row "}]"})
#define RECORDED(text) ((Setting){.recorded = (text)})

Test(judge, a_crash_is_a_bug_only_if_it_rests_on_no_guess)
{
    static const Case cases[] = {
        {"heap-write", PARSING("number=0 ordinary"), {0}, VERDICT_BUG},
        {"heap-write", PARSING("number=4"), {0}, VERDICT_BUG},
        {"use-after-free", PARSING("number=0 ordinary"), {0}, VERDICT_BUG},
        {"heap-write", PARSED GETTING("number=-1"), WORKS, VERDICT_BUG},
        {"heap-write", PARSED PEEKING("number=0 ordinary"), WORKS, VERDICT_BUG},
        {"heap-write", PARSED PEEKING("number=9"), WORKS, VERDICT_POSSIBLE,
         "any value for 'offset'"},
        {"hang", PARSED GETTING("number=900"), WORKS, VERDICT_POSSIBLE, "any value for 'index'"},
        {"signed-overflow", PARSED SUMMING, WORKS, VERDICT_BUG},
        {"signed-overflow", PARSED SUMMING, {0, 0, 12}, VERDICT_POSSIBLE, "box_sum may be called"},
        {"signed-overflow", PARSED SUMMING, {9, 9, 8}, VERDICT_POSSIBLE, "box_sum may be called"},
        {"null-load", PARSED SUMMING, WORKS, VERDICT_POSSIBLE, "box_sum may be called"},
        {"heap-write", PARSED SUMMING "harness: returns box_sum 1 failed\n" GETTING("number=1"),
         WORKS, VERDICT_POSSIBLE, "after box_sum has failed"},
        {"leak", PARSED RELEASING "harness: ends\n", WORKS, VERDICT_BUG},
        {"leak", PARSED "harness: ends\n", WORKS, VERDICT_POSSIBLE, "not the caller's to release"},
        {"exit", PARSING("number=0 ordinary"), WORKS, VERDICT_BUG},
        {"exit", PARSING("number=0 ordinary"), {1, 1, 12}, VERDICT_POSSIBLE, "must not end"},
        {"harness-overflow", PARSED SUMMING, WORKS, VERDICT_HARNESS},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Verdict) verdict = verdict_on(&cases[i], (Evidence){0});
        cr_expect_str_eq(verdict.name, cases[i].verdict, "case %zu: %s", i, verdict.reason);
        cr_expect(!cases[i].assumption || strstr(verdict.reason, cases[i].assumption),
                  "case %zu: %s", i, verdict.reason);
    }
}

Test(judge, the_line_that_it_offers_settles_the_assumption)
{
    const Case peek = {"heap-write", PARSED PEEKING("number=9"), WORKS};
    g_auto(Verdict) open = verdict_on(&peek, (Evidence){0});
    cr_expect_str_eq(open.assumption.if_true,
                     "{operation: box_peek, argument: offset, rule: allowed}");
    cr_expect_str_eq(open.assumption.if_false,
                     "{operation: box_peek, argument: offset, rule: zero}");

    EXPECT(STATED("'operation': 'box_peek', 'argument': 'offset', 'rule': 'Allowed'"), "heap-write",
           PARSED PEEKING("number=9"), WORKS, VERDICT_BUG);
}

#define RANGE "'operation': 'box_peek', 'argument': 'offset', 'rule': 'range', 'value': '2..9'"
#define PLAN "harness: plans\n"
#define RESULT_IS(rule) "'operation': 'box_parse', 'argument': 'result', 'rule': '" rule "'"

Test(judge, only_a_row_with_a_supporting_source_makes_a_verdict_firm)
{
    EXPECT(STATED(RANGE), "heap-write", PARSED PEEKING("number=9"), WORKS, VERDICT_BUG);
    EXPECT(STATED(RANGE), "heap-write", PLAN PARSED PEEKING("number=10"), WORKS, VERDICT_HARNESS);
    EXPECT(STATED(RANGE ", 'source': 'trial'"), "heap-write", PARSED PEEKING("number=9"), WORKS,
           VERDICT_POSSIBLE);
    EXPECT(STATED(RANGE ", 'source': 'trial'"), "heap-write", PLAN PARSED PEEKING("number=10"),
           WORKS, VERDICT_POSSIBLE);
    EXPECT(STATED(RESULT_IS("owned")), "leak", PARSED "harness: ends\n", WORKS, VERDICT_HARNESS);
    EXPECT(STATED(RESULT_IS("borrowed")), "leak", PARSED "harness: ends\n", WORKS, VERDICT_BUG);
    EXPECT(STATED(RESULT_IS("borrowed") ", 'source': 'trial'"), "leak", PARSED "harness: ends\n",
           WORKS, VERDICT_POSSIBLE);
    EXPECT(AS_IT_IS, "leak", PLAN PARSED, WORKS, VERDICT_POSSIBLE, "not the caller's to release");
}

#define SLICE "harness: records test.c 1\n" PARSED
#define RETURNS(name, how) "harness: returns " name " 1 " how "\n"
#define FAILED_SUM SUMMING RETURNS("box_sum", "thrown")

Test(judge, what_a_recording_shows_to_succeed_is_no_guess)
{
    const char *peeks = SLICE PEEKING("number=9") RETURNS("box_peek", "result=1");
    EXPECT(RECORDED(peeks), "heap-write", PARSED PEEKING("number=9"), WORKS, VERDICT_BUG);
    EXPECT(RECORDED(peeks), "heap-write", PARSED PEEKING("number=8"), WORKS, VERDICT_POSSIBLE);
    EXPECT(RECORDED(SLICE PEEKING("number=9") RETURNS("box_peek", "thrown")), "heap-write",
           PARSED PEEKING("number=9"), WORKS, VERDICT_POSSIBLE);
    EXPECT(RECORDED(peeks), "leak", PARSED "harness: ends\n", WORKS, VERDICT_HARNESS);

    const char *goes_on = SLICE GETTING("number=5") RETURNS("box_get", "result=1")
        FAILED_SUM GETTING("number=5") RETURNS("box_get", "result=1");
    EXPECT(RECORDED(goes_on), "heap-write", PARSED FAILED_SUM GETTING("number=1"), WORKS,
           VERDICT_BUG);
    EXPECT(RECORDED(goes_on), "heap-write", PARSED FAILED_SUM PEEKING("number=0 ordinary"), WORKS,
           VERDICT_POSSIBLE, "has failed");
}

static void give_kinds(Api *api, Report *report G_GNUC_UNUSED)
{
    ApiFunction *kind = box_function(api, "box_kind", "Mode", KIND_ENUM, 1);
    box_parameter(api, kind, "box", ROLE_OBJECT, "Box *", KIND_RECORD);
    ((ApiFunction *)api_function(api, "box_sum"))->reach = 90;
}

Test(judge, calls_that_follow_a_slice_need_no_control_unless_the_document_picks_a_kind)
{
    const char *sums = SLICE SUMMING RETURNS("box_sum", "result=3");
    EXPECT(RECORDED(sums), "null-load", PARSED SUMMING, {0}, VERDICT_BUG);
    EXPECT(RECORDED(sums), "null-load", PARSED SUMMING, {30, 30, 4, 4}, VERDICT_POSSIBLE);
    EXPECT(ADAPTED(give_kinds), "null-load", PARSED SUMMING, {30, 30, 4, 0}, VERDICT_BUG);
    EXPECT(ADAPTED(give_kinds), "null-load", PARSED SUMMING, {30, 30, 4, 4}, VERDICT_POSSIBLE);
}

Test(judge, an_ordinary_number_proves_nothing_of_an_object_with_variants)
{
    Control same = {1, 1, .works_on_same = true};
    EXPECT(ADAPTED(give_kinds), "null-load", PARSED SUMMING, same, VERDICT_POSSIBLE, "box_sum");
    EXPECT(ADAPTED(give_kinds), "heap-write", PARSED SUMMING, same, VERDICT_BUG);
}

#define WITH_CALLBACK(how)                                                  \
    CALLING("box_sum", "r", "harness: value box_sum on_error callback=0\n") \
    "harness: callback box_sum.on_error\n" how

Test(judge, a_callback_that_has_run_may_have_been_given_what_leaks)
{
    const char *calls = "harness: value box_parse on_item callback=0\n" PARSING(
        "number=0 ordinary") "harness: callback on_other\n" RETURNS("box_parse",
                                                                    "failed") "harness: ends\n";
    EXPECT(AS_IT_IS, "leak", calls, WORKS, VERDICT_POSSIBLE, "has nothing to release");
}

Test(judge, one_counter_example_cancels_what_was_observed)
{
    const char *returns = SLICE WITH_CALLBACK(RETURNS("box_sum", "result=0"));
    g_autofree char *both =
        g_strconcat(returns, SLICE WITH_CALLBACK(RETURNS("box_sum", "thrown")), NULL);
    EXPECT(RECORDED(returns), "heap-write", PARSED WITH_CALLBACK(""), WORKS, VERDICT_BUG);
    EXPECT(RECORDED(both), "heap-write", PARSED WITH_CALLBACK(""), WORKS, VERDICT_POSSIBLE,
           "The callback 'on_error'");
    EXPECT(RECORDED(returns), "leak", PARSED WITH_CALLBACK(""), WORKS, VERDICT_POSSIBLE,
           "has nothing to release");
}

static void rewrite_in_place(Api *api, Report *report G_GNUC_UNUSED)
{
    ApiFunction *trim = box_function(api, "box_trim", "void", KIND_VOID, 9);
    box_parameter(api, trim, "text", ROLE_STRING, "char *", KIND_CHAR)->uses = USE_WRITTEN;
}

static void read_the_blank(Api *api, Report *report G_GNUC_UNUSED)
{
    api_parameter(api_function(api, "box_sum"), 0)->uses = USE_READ;
}

static void tell_the_size(Api *api, Report *report G_GNUC_UNUSED)
{
    ApiFunction *measure = box_function(api, "box_measure", "int", KIND_INTEGER, 2);
    box_parameter(api, measure, "text", ROLE_STRING, "const char *", KIND_CHAR);
    box_parameter(api, measure, "size", ROLE_RESULT, "size_t *", KIND_INTEGER);
    measure->routine = 1;
    ((ApiFunction *)api_function(api, "box_parse"))->routine = 0;
    g_array_append_val(api_add_routine(api)->calls, measure->routine);
    api_add_routine(api);
}

static void screen_the_object(Api *api G_GNUC_UNUSED, Report *report)
{
    char *lines[] = {"int box_sum(Box *box)",
                     "{",
                     "    if (box->is_leaf)",
                     "        return -1;",
                     "    return box->first->size;",
                     "}",
                     NULL};
    ((Frame *)stack_outermost(report->stack, OWNER_LIBRARY))->body =
        body_read(lines, "box_sum", 5, 0);
}

Test(judge, the_librarys_code_shows_what_a_function_is_meant_for)
{
    EXPECT(ADAPTED(rewrite_in_place), "signed-overflow",
           "harness: value box_trim text bytes=0 hex=5c\nharness: is box_trim call r box_trim\n"
           "harness: calls box_trim 1 step\n",
           WORKS, VERDICT_POSSIBLE, "accepts any text");
    EXPECT(ADAPTED(read_the_blank), "null-load",
           "harness: is box_sum call b box_sum\nharness: calls box_sum 1 step\n", {0, 0, 12},
           VERDICT_POSSIBLE, "only zeroed");
    EXPECT(AS_IT_IS, "huge-allocation", PARSING("number=0 ordinary"), WORKS, VERDICT_BUG);
    EXPECT(ADAPTED(tell_the_size), "huge-allocation", PARSING("number=0 ordinary"), WORKS,
           VERDICT_POSSIBLE, "can ask for the size first");
    EXPECT(ADAPTED(tell_the_size), "impossible-allocation", PARSING("number=0 ordinary"), WORKS,
           VERDICT_BUG);
    EXPECT(AS_IT_IS, "huge-allocation", PARSED GETTING("number=900 usual=2"), WORKS,
           VERDICT_POSSIBLE, "any value for 'index'");
    EXPECT(ADAPTED(screen_the_object), "null-load", PARSED SUMMING, WORKS, VERDICT_BUG);
}

Test(judge, a_call_that_the_trace_does_not_show_is_a_guess)
{
    EXPECT(AS_IT_IS, "null-load", PARSED, WORKS, VERDICT_POSSIBLE, "may be asked about any object");
}

Test(judge, a_leak_may_be_a_reference_that_a_later_call_has_counted)
{
    EXPECT(AS_IT_IS, "leak",
           PARSED SUMMING "harness: gives box_sum result 1 0x5000 - Box\n" RETURNS("box_sum", "")
               RELEASING "harness: ends\n",
           WORKS, VERDICT_POSSIBLE, "What box_sum gives");
}

static void fill_a_struct(Api *api, Report *report G_GNUC_UNUSED)
{
    ((ApiRecord *)api_record(api, "Box"))->holds_pointers = true;
    ApiFunction *parse = (ApiFunction *)api_function(api, "box_parse");
    box_parameter(api, parse, "into", ROLE_OBJECT, "Box *", KIND_RECORD);
}

Test(judge, a_struct_that_a_failing_call_has_filled_may_hold_what_is_lost)
{
    const char *fails = "harness: is box_parse call rrrb box_parse\nharness: calls box_parse 0\n"
                        "harness: returns box_parse 0 failed\nharness: ends\n";
    EXPECT(AS_IT_IS, "leak", fails, WORKS, VERDICT_BUG);
    EXPECT(ADAPTED(fill_a_struct), "leak", fails, WORKS, VERDICT_POSSIBLE, "gives as 'into'");
}

static void overrun_the_text(Api *api G_GNUC_UNUSED, Report *report)
{
    g_free(report->text);
    report->text = g_strdup("0x16 is located 0 bytes after 6-byte region [0x10,0x16)");
    for (guint i = 0; i < report->allocated->len; i++)
        ((Frame *)report->allocated->pdata[i])->owner = OWNER_HARNESS;
}

static void name_the_size(Api *api, Report *report, const char *name)
{
    overrun_the_text(api, report);
    api_parameter(api_function(api, "box_parse"), 1)->name = name;
}

static void name_the_size_val(Api *api, Report *report)
{
    name_the_size(api, report, "val");
}

static void name_the_largest_index(Api *api, Report *report)
{
    name_the_size(api, report, "maxCodeValue");
    api_parameter(api_function(api, "box_parse"), 0)->type.kind = KIND_INTEGER;
}

Test(judge, a_size_is_doubted_if_no_input_keeps_within_it_or_its_name_says_otherwise)
{
    const char *parses = PARSING("number=0 ordinary");
    EXPECT(ADAPTED(overrun_the_text), "heap-write", parses, {1, 1, 12}, VERDICT_BUG);
    EXPECT(ADAPTED(overrun_the_text), "heap-write", parses, {0, 0, 12}, VERDICT_POSSIBLE,
           "on every input");
    EXPECT(ADAPTED(name_the_size_val), "heap-write", parses, WORKS, VERDICT_POSSIBLE, "no larger");
    EXPECT(ADAPTED(name_the_largest_index), "heap-write", parses, WORKS, VERDICT_POSSIBLE,
           "no larger");
}

static void name_the_offset_lane(Api *api, Report *report G_GNUC_UNUSED)
{
    api_parameter(api_function(api, "box_peek"), 1)->name = "lane";
}

Test(judge, an_objects_count_vouches_only_for_its_plain_index)
{
    EXPECT(AS_IT_IS, "heap-write", PARSED PEEKING("number=9 counted"), WORKS, VERDICT_BUG);
    EXPECT(ADAPTED(name_the_offset_lane), "heap-write",
           PARSED CALLING("box_peek", "rr", "harness: value box_peek lane number=9 counted\n"),
           WORKS, VERDICT_POSSIBLE, "any value for 'lane'");
}

static void read_bytes_as_a_string(Api *api, Report *report)
{
    overrun_the_text(api, report);
    ApiFunction *scan = box_function(api, "box_scan", "int", KIND_INTEGER, 9);
    box_parameter(api, scan, "text", ROLE_STRING, "const uint8_t *", KIND_BYTE);
}

#define SCANNING(hex)                                             \
    "harness: is box_scan call r box_scan\n"                      \
    "harness: value box_scan text bytes hex=" hex " terminated\n" \
    "harness: calls box_scan 1 step\n"
#define SCANNED(hex) "harness: records test.c 1\n" SCANNING(hex) RETURNS("box_scan", "result=0")

Test(judge, strings_of_several_lengths_show_that_a_terminator_ends_the_buffer)
{
    Setting setting = {NULL, SCANNED("61") SCANNED("6162"), read_bytes_as_a_string};
    EXPECT(setting, "heap-write", SCANNING("6161616161"), WORKS, VERDICT_BUG);
    setting.recorded = SCANNED("6162") SCANNED("6364");
    EXPECT(setting, "heap-write", SCANNING("6161616161"), WORKS, VERDICT_POSSIBLE, "no larger");
}

Test(judge, zero_is_a_guess_for_a_function_of_numbers_alone)
{
    EXPECT(AS_IT_IS, "hang",
           "harness: is box_peek call rr box_peek\n"
           "harness: value box_peek offset number=0 ordinary\nharness: calls box_peek 1 step\n",
           {0}, VERDICT_POSSIBLE, "any value for 'offset'");
}

static void return_nothing(Api *api, Report *report G_GNUC_UNUSED)
{
    box_set_type(&((ApiFunction *)api_function(api, "box_parse"))->result, "void", KIND_VOID);
}

Test(judge, what_a_call_always_leaves_in_an_object_may_be_for_another_to_release)
{
    const char *begins =
        "harness: is box_sum call r box_sum\nharness: calls box_sum 1\n"
        "harness: gives box_sum result 0 0 owned Box\n" RETURNS(
            "box_sum", "") "harness: value box_parse box object=0\n" PARSING("number=4")
            RETURNS("box_parse", "") RELEASING "harness: ends\n";
    EXPECT(ADAPTED(return_nothing), "leak", begins, WORKS, VERDICT_BUG);
    EXPECT(ADAPTED(return_nothing), "leak", begins, {0, 0, 12}, VERDICT_POSSIBLE, "releases all");
    EXPECT(ADAPTED(return_nothing), "leak", begins, {1, 1, .works_on_same = true}, VERDICT_POSSIBLE,
           "releases all");
}

static void read_past_a_key(Api *api, Report *report)
{
    overrun_the_text(api, report);
    ApiFunction *find = box_function(api, "box_find", "int", KIND_INTEGER, 9);
    box_parameter(api, find, "box", ROLE_OBJECT, "Box *", KIND_RECORD);
    box_parameter(api, find, "key", ROLE_BYTES, "const char *", KIND_CHAR)->partner = 2;
    box_parameter(api, find, "count", ROLE_LENGTH, "int", KIND_INTEGER)->partner = 1;
}

static void point_to_the_length(Api *api, Report *report)
{
    overrun_the_text(api, report);
    api_parameter(api_function(api, "box_parse"), 1)->type.pointers = 1;
}

Test(judge, the_number_after_a_buffer_may_not_be_its_length)
{
    const char *finds =
        PARSED CALLING("box_find", "rrr", "harness: value box_find key bytes=0 hex=616161616161\n");
    EXPECT(ADAPTED(read_past_a_key), "heap-write", finds, WORKS, VERDICT_BUG);
    EXPECT(ADAPTED(read_past_a_key), "heap-write", finds, {1, 1, 4}, VERDICT_POSSIBLE, "no larger");
    EXPECT(ADAPTED(point_to_the_length), "heap-write", PARSING("number=0 ordinary"), WORKS,
           VERDICT_POSSIBLE, "no larger");
}

static void overrun_the_element(Api *api G_GNUC_UNUSED, Report *report)
{
    g_free(report->text);
    report->text = g_strdup("0x7020 is located 31 bytes after 1-byte region [0x7000,0x7001)");
}

Test(judge, a_field_may_point_to_an_empty_array)
{
    EXPECT(ADAPTED(overrun_the_element), "heap-write",
           "harness: is items field - items\nharness: calls items 2\n"
           "harness: gives items result 0 0x7000 - Box\n" RETURNS("items", "") SUMMING,
           WORKS, VERDICT_POSSIBLE, "The field 'items'");
}

static void jump_to_null(Api *api G_GNUC_UNUSED, Report *report)
{
    g_free(report->text);
    report->text = g_strdup("==2==Hint: pc points to the zero page.");
}

Test(judge, a_call_through_a_null_pointer_may_be_of_a_callback_that_was_never_set)
{
    EXPECT(AS_IT_IS, "null-load", PARSING("number=0 ordinary"), WORKS, VERDICT_BUG);
    EXPECT(ADAPTED(jump_to_null), "null-load", PARSING("number=0 ordinary"), WORKS,
           VERDICT_POSSIBLE, "needs no callback");
}

#define PARSING_INTO CALLING("box_parse", "rrr", "")

Test(judge, memory_that_one_call_frees_and_uses_needs_no_control)
{
    const char *once =
        "harness: is make make - Crate\nharness: calls make 1\n"
        "harness: gives make result 0 0 owned Crate\nharness: returns make 1\n" PARSING_INTO;
    g_autofree char *twice = g_strconcat(once, RETURNS("box_parse", ""), PARSING_INTO, NULL);
    EXPECT(AS_IT_IS, "use-after-free", once, {0, 0, 12}, VERDICT_BUG);
    const char *of_two = PARSED "harness: value box_parse box object=0\n"
                                "harness: calls box_parse 0\n"
                                "harness: gives box_parse result 1 0 owned Box\n"
                                "harness: returns box_parse 0\n"
                                "harness: value box_parse box object=1\n"
                                "harness: calls box_parse 0\n";
    EXPECT(AS_IT_IS, "use-after-free", of_two, WORKS, VERDICT_POSSIBLE, "stays valid");
    EXPECT(AS_IT_IS, "use-after-free", twice, {1, 0, 12}, VERDICT_POSSIBLE);
}

Test(judge, experiments_that_were_cut_short_leave_it_possible)
{
    const Case sum = {"heap-write", PARSED SUMMING};
    g_auto(Verdict) verdict = verdict_on(&sum, (Evidence){.is_cut_short = true});
    cr_expect_str_eq(verdict.name, VERDICT_POSSIBLE);
    cr_expect(strstr(verdict.assumption.sentence, "no time"), "%s", verdict.reason);
}

Test(judge, the_second_run_of_a_leak_adds_no_calls)
{
    g_autoptr(Api) api = box_api();
    g_autoptr(Report) leak = sample_report("leak");
    g_autoptr(Calls) calls =
        calls_of_trace(api, PARSED "harness: ends\n" PARSED "harness: ends\n", leak);
    cr_expect(calls->calls->len == 1 && calls->has_ended);
}

Test(judge, a_string_that_the_report_quotes_is_no_call)
{
    g_autoptr(Calls) calls =
        calls_read(PARSED "  '.str.7' is ascii string 'harness: releases %d %s\n'\n", NULL);
    cr_expect(calls->calls->len == 1);
}

Test(judge, only_an_assertion_on_entry_blames_the_harness)
{
    const Case parse = {"assertion", PARSING("number=0 ordinary")};
    g_auto(Verdict) entry = verdict_on(&parse, (Evidence){.opening = "box_parse()\n{\n"});
    cr_expect_str_eq(entry.name, VERDICT_HARNESS);
    g_auto(Verdict) deep =
        verdict_on(&parse, (Evidence){.opening = "box_parse()\n{\nwhile (*text) {\n"});
    cr_expect_str_eq(deep.name, VERDICT_BUG);
    g_auto(Verdict) commented =
        verdict_on(&parse, (Evidence){.opening = "box_parse()\n{\n/* Room for one. */\n"});
    cr_expect_str_eq(commented.name, VERDICT_HARNESS);
}

Test(judge, other_texts_are_no_control_for_calls_that_get_only_the_document)
{
    g_autoptr(GBytes) document = g_bytes_new_static("a??, ", 6);
    g_autoptr(Input) input = input_new(document);
    g_autoptr(Calls) plain = calls_read(PARSED SUMMING, NULL);
    g_autoptr(Calls) keyed = calls_read(
        PARSED CALLING("box_find", "rr", "harness: value box_find key bytes=0 hex=\n"), NULL);
    cr_expect(control_needs_no_texts(input, plain));
    cr_expect_not(control_needs_no_texts(input, keyed));
}

Test(judge, a_control_counts_only_if_its_earlier_calls_went_alike)
{
    g_autoptr(Calls) crash = calls_read(PARSED SUMMING, NULL);
    static const char *const runs[] = {
        PARSED SUMMING "harness: returns box_sum 1\n",
        PARSED SUMMING "harness: returns box_sum 1 failed\n",
        PARSING("number=0") "harness: returns box_parse 0 failed\n",
    };
    g_auto(Control) control = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        g_autoptr(Calls) run = calls_read(runs[i], NULL);
        control_add(&control, crash, run, false);
    }
    control_add(&control, crash, crash, true);
    cr_expect(control.returned == 2 && control.succeeded == 1 && control.crashed == 1);
}

static void feed_the_box(Api *api, Report *report G_GNUC_UNUSED)
{
    ApiFunction *feed = box_function(api, "box_feed", "int", KIND_INTEGER, 90);
    box_parameter(api, feed, "box", ROLE_OBJECT, "Box *", KIND_RECORD);
    box_parameter(api, feed, "text", ROLE_STRING, "const char *", KIND_CHAR);
}

Test(judge, a_reader_that_fails_on_most_input_may_lack_some_set_up)
{
    const char *feeds = PARSED CALLING("box_feed", "rr",
                                       "harness: argument box_feed text bytes document\n"
                                       "harness: value box_feed text bytes=0 hex=61\n");
    EXPECT(ADAPTED(feed_the_box), "null-load", feeds, {90, 1, 2}, VERDICT_BUG);
    EXPECT(ADAPTED(feed_the_box), "null-load", feeds, {3, 1, 12}, VERDICT_POSSIBLE,
           "may be called");
}

/* The sample's stack is many frames of the library's deep. */
static void assert_deep_down(Api *api G_GNUC_UNUSED, Report *report)
{
    g_autoptr(Report) assertion = sample_report("assertion");
    g_free(report->kind);
    report->kind = g_strdup(assertion->kind);
    report->info = assertion->info;
    g_free(report->assertion);
    report->assertion = g_strdup("offset > 0");
}

static void assert_the_offset(Api *api, Report *report)
{
    assert_deep_down(api, report);
    api_parameter(api_function(api, "box_peek"), 1)->uses = USE_ASSERTED;
}

Test(judge, an_assertion_on_a_number_that_is_handed_on_is_one_on_entry)
{
    const Case peek = {
        "recursion",
        PARSED CALLING("box_peek", "rr", "harness: value box_peek offset number=0 ordinary\n"),
        WORKS};
    const Evidence evidence = {.opening = "seek()\n{\n"};
    g_auto(Verdict) own = verdict_in(&peek, ADAPTED(assert_the_offset), evidence);
    g_auto(Verdict) other = verdict_in(&peek, ADAPTED(assert_deep_down), evidence);
    cr_expect_str_eq(own.name, VERDICT_HARNESS);
    cr_expect_str_neq(other.name, VERDICT_HARNESS);
}

#define USED_FUNCTIONS 20

/* box_get calls box_parse, and the library has many more functions. */
static void parse_for_others(Api *api, Report *report G_GNUC_UNUSED)
{
    ApiFunction *parse = (ApiFunction *)api_function(api, "box_parse");
    parse->routine = 1;
    g_array_append_val(api_add_routine(api)->calls, parse->routine);
    api_add_routine(api);
    for (int i = 0; i < USED_FUNCTIONS; i++) {
        g_autofree char *name = g_strdup_printf("box_%d", i);
        box_function(api, api_text(api, name), "int", KIND_INTEGER, 1);
    }
}

Test(judge, a_function_that_only_the_library_uses_may_be_its_own_helper)
{
    g_autoptr(GString) recorded = g_string_new("harness: records test.c 1\n");
    for (int i = 0; i < USED_FUNCTIONS; i++)
        g_string_append_printf(recorded, "harness: is f call - box_%d\nharness: calls f 1\n", i);
    const Case parse = {"heap-write", PARSING("number=0 ordinary"), WORKS};
    Setting setting = {.recorded = recorded->str, .adapt = parse_for_others};
    g_auto(Verdict) unused = verdict_in(&parse, setting, (Evidence){0});
    cr_expect(strstr(unused.reason, "only the library uses it"), "%s", unused.reason);

    setting.recorded = g_string_append(recorded, PARSED)->str;
    g_auto(Verdict) used = verdict_in(&parse, setting, (Evidence){0});
    cr_expect_str_eq(used.name, VERDICT_BUG);
}

#define PEEKED PEEKING("number=0 ordinary") RETURNS("box_peek", "result=1")

Test(judge, a_call_in_between_needs_an_order_that_the_librarys_programs_have)
{
    const Case sum = {"signed-overflow", PARSED PEEKED SUMMING, WORKS};
    g_auto(Verdict) unseen = verdict_in(&sum, RECORDED(SLICE PEEKED), (Evidence){0});
    cr_expect(strstr(unseen.reason, "box_sum may be called after box_peek"), "%s", unseen.reason);
    Setting seen = RECORDED(SLICE PEEKED SUMMING RETURNS("box_sum", "result=1"));
    g_auto(Verdict) known = verdict_in(&sum, seen, (Evidence){0});
    cr_expect_str_eq(known.name, VERDICT_BUG);
    g_auto(Verdict) unrecorded = verdict_on(&sum, (Evidence){0});
    cr_expect_str_eq(unrecorded.name, VERDICT_BUG);
}

Test(judge, a_null_for_what_the_harness_cannot_make_is_a_guess)
{
    EXPECT(ADAPTED(feed_the_box), "null-load", PARSED CALLING("box_feed", "r0", ""), WORKS,
           VERDICT_POSSIBLE, "accepts a null 'text'");
}

static void delete_wrongly(Api *api G_GNUC_UNUSED, Report *report)
{
    g_free(report->kind);
    report->kind = g_strdup("alloc-dealloc-mismatch");
    g_ptr_array_unref(report->allocated);
    report->allocated = g_ptr_array_ref(report->stack);
}

Test(judge, a_call_that_releases_its_own_block_wrongly_needs_no_source)
{
    EXPECT(ADAPTED(delete_wrongly), "heap-write", PARSED PEEKING("number=9"), WORKS,
           VERDICT_POSSIBLE);
    EXPECT(ADAPTED(delete_wrongly), "heap-write", PARSING("number=77"), {0, 0, 12}, VERDICT_BUG);
}
