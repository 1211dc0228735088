#include "planner/summary/document.h"
#include "planner/summary/pages.h"

#include <criterion/criterion.h>
#include <string.h>

/* Pieces of a state, with ' for ". */
#define FUZZED                                                                           \
    "'fuzzers': {'one': {'executions': 9000, 'cpu_sec': 3, 'detail': {'fuzzer': 'one', " \
    "'final_cov': 12, 'crash_found': false}}}"
#define FINDING(id, verdict, severity)                                                         \
    "{'id': '" id "', 'verdict': '" verdict "', 'severity': '" severity "', 'kind': 'abort', " \
    "'function': 'f', 'file': '<b>|.c', 'line': 7, 'input': 'findings/" id "/input'}"
#define CANCELLED "'failure': {'step': 'run', 'message': 'cancelled by user'}"

static Json *summary_of(const char *members)
{
    g_autofree char *text = g_strdelimit(g_strconcat("{", members, "}", NULL), "'", '"');
    g_autoptr(Json) stored = json_parse(text, -1, NULL);
    cr_assert_not_null(stored, "%s", text);
    g_autoptr(JobState) state = state_read(stored);
    g_autoptr(Json) empty = json_object();
    JobSpec spec = spec_view(empty);
    bool has_findings = json_first(state->findings) != NULL;
    return document_summary(
        &(SummaryInput){&spec, state, empty, "/out", has_findings, has_findings});
}

static void expect_no_null(const Json *value)
{
    json_each (member, value) {
        cr_expect(!json_is_object(value) || json_get(value, json_key(member)), "%s is null",
                  json_key(member));
        expect_no_null(member);
    }
}

Test(summary, a_job_in_which_nothing_ran_has_every_key)
{
    g_autoptr(Json) bare = summary_of("");
    g_autoptr(Json) full = summary_of(FUZZED ", 'findings': [" FINDING("a", "bug", "low") "]");
    expect_no_null(bare);
    json_each (member, full)
        cr_expect_not_null(json_get(bare, json_key(member)), "%s", json_key(member));
    g_autofree char *page = pages_summary(bare, NULL);
    cr_expect_not_null(strstr(page, "nothing was fuzzed"), "%s", page);
}

Test(summary, the_status_is_ok_only_for_a_job_that_fuzzed_and_ended_well)
{
    static const struct {
        const char *state, *status, *message, *last_error;
    } cases[] = {
        {FUZZED, "ok", "no bug was found in 9000 executions", ""},
        {FUZZED ", 'findings': [" FINDING("a", "harness_error", "high") "]", "ok", "no bug", ""},
        {FUZZED ", 'findings': [" FINDING("a", "bug", "low") "]", "crash_found", "found a bug", ""},
        {FUZZED ", " CANCELLED, "error", "cancelled by user", "cancelled by user"},
        {FUZZED ", " CANCELLED ", 'findings': [" FINDING("a", "bug", "low") "]", "crash_found",
         "found a bug", "cancelled by user"},
        {FUZZED ", 'crashes': {'abort in f': {'hits': 1}}", "error", "a crash was", "a crash was"},
        {"'findings': [" FINDING("a", "harness_error", "low") "]", "error",
         "nothing was fuzzed: crashes", "nothing"},
        {"", "error", "nothing was fuzzed", "nothing was fuzzed"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Json) summary = summary_of(cases[i].state);
        const char *last_error = json_get_text(summary, "last_error");
        cr_expect_str_eq(json_get_text(summary, "status"), cases[i].status, "case %zu", i);
        cr_expect(g_str_has_prefix(json_get_text(summary, "message"), cases[i].message), "%zu", i);
        cr_expect(g_str_has_prefix(last_error, cases[i].last_error), "case %zu", i);
        cr_expect_eq(!*last_error, !*cases[i].last_error, "case %zu", i);
    }
}

Test(summary, the_gravest_finding_comes_first_and_names_the_bundle)
{
    g_autoptr(Json) summary =
        summary_of("'findings': [" FINDING("a", "unreproducible", "high") ", " FINDING(
            "b", "bug", "low") ", " FINDING("c", "harness_error", "high") ", " FINDING("d", "bug",
                                                                                       "high") "]");
    g_autoptr(GString) order = g_string_new(NULL);
    json_each (finding, json_get(summary, "findings"))
        g_string_append(order, json_get_text(finding, "id"));
    cr_expect_str_eq(order->str, "dbca");
    cr_expect(json_has_text(json_get(summary, "bundles"), "/out/challenge_bundle"));
    cr_expect_str_eq(json_get_text(summary, "last_crash_artifact"), "/out/findings/d/input");
    cr_expect_not(json_get_bool(summary, "harness_error"));

    g_autofree char *page = pages_summary(summary, NULL);
    cr_expect_null(strstr(page, "<b>"), "%s", page);
}

Test(summary, a_fuzzers_row_covers_all_its_turns)
{
    g_autoptr(Json) summary = summary_of(
        "'fuzzers': {'one': {'executions': 900, 'cpu_sec': 1, 'wall_sec': 3, 'artifacts': "
        "['steps/7/timeout-ab'], 'detail': {'final_iteration': 5}}}");
    const Json *row = json_first(json_get(summary, "run_details"));
    cr_expect_eq(json_get_int(row, "final_iteration"), 900);
    cr_expect_eq(json_get_int(row, "final_execs_per_sec"), 300);
    cr_expect(json_get_bool(row, "crash_found"));
    cr_expect_str_eq(json_get_text(row, "crash_evidence"), "timeout_artifact");
    cr_expect_str_eq(json_get_text(row, "first_artifact"), "/out/fuzz/out/artifacts/timeout-ab");
}
