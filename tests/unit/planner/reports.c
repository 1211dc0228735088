#include "planner/summary/document.h"
#include "planner/summary/html.h"
#include "planner/summary/pages.h"
#include "planner/summary/sarif.h"

#include <criterion/criterion.h>
#include <string.h>

/* With ' for ". */
#define ROW(id, verdict, severity, more)                                                       \
    "{'id': '" id "', 'verdict': '" verdict "', 'severity': '" severity "', 'kind': 'abort', " \
    "'cwe': 'CWE-617', 'function': 'f', 'file': 'a.c', 'dir': 'findings/" id "'" more "}"
#define ASSUMES ", 'assumption': 'It takes <null>.', 'if_true': '{yes}', 'if_false': '{no}'"
#define POSSIBLE ROW("p", "possible", "high", ASSUMES ", 'program': 'findings/p/repro.cc'")
#define ALIKE ROW("q", "possible", "low", ASSUMES)
#define BUG ROW("b", "bug", "low", "")
#define MISUSE ROW("h", "harness_error", "high", "")
#define DETAILS "{'p': {'program_text': 'int main() { a[0] = 1 <b> 2; }'}}"

static Json *parsed(const char *quoted)
{
    g_autofree char *text = g_strdelimit(g_strdup(quoted), "'", '"');
    Json *value = json_parse(text, -1, NULL);
    cr_assert_not_null(value, "%s", text);
    return value;
}

static Json *summary_with(const char *findings)
{
    g_autofree char *text =
        g_strdup_printf("{'fuzzers': {'one': {'executions': 9000}}, 'findings': [%s]}", findings);
    g_autoptr(Json) stored = parsed(text);
    g_autoptr(JobState) state = state_read(stored);
    g_autoptr(Json) empty = json_object();
    JobSpec spec = spec_view(empty);
    return document_summary(&(SummaryInput){&spec, state, empty, "/out", true, true});
}

static guint occurrences(const char *page, const char *text)
{
    g_auto(GStrv) parts = g_strsplit(page, text, -1);
    return g_strv_length(parts) - 1;
}

Test(reports, possible_findings_come_after_bugs_and_every_row_has_their_keys)
{
    g_autoptr(Json) summary = summary_with(MISUSE ", " ALIKE ", " POSSIBLE ", " BUG);
    g_autoptr(GString) order = g_string_new(NULL);
    json_each (finding, json_get(summary, "findings")) {
        g_string_append(order, json_get_text(finding, "id"));
        cr_expect(json_get(finding, "assumption") && json_get(finding, "program"));
    }
    cr_expect_str_eq(order->str, "bpqh");
    cr_expect_str_eq(json_get_text(summary, "program_path"), "");
    cr_expect_str_eq(json_get_text(summary, "message"),
                     "found a bug: abort in f (a.c); 2 possible bugs rest on an assumption");
}

Test(reports, a_possible_finding_is_featured_and_is_no_bug)
{
    g_autoptr(Json) summary = summary_with(MISUSE ", " POSSIBLE);
    cr_expect_str_eq(json_get_text(summary, "status"), "ok");
    cr_expect_not(json_get_bool(summary, "crash_found") || json_get_bool(summary, "harness_error"));
    cr_expect_str_eq(json_get_text(summary, "program_path"), "/out/repro.cc");
    cr_expect(json_has_text(json_get(summary, "bundles"), "/out/challenge_bundle"));
}

Test(reports, a_page_has_an_assumption_once_and_keeps_it_and_the_program_as_text)
{
    g_autoptr(Json) summary = summary_with(ALIKE ", " POSSIBLE);
    g_autoptr(Json) details = parsed(DETAILS);
    g_autoptr(GPtrArray) annotations = g_ptr_array_new();
    g_autofree char *html = html_report(summary, details, annotations, NULL);
    g_autofree char *markdown = pages_summary(summary, details);
    const char *pages[] = {html, markdown};
    for (size_t i = 0; i < G_N_ELEMENTS(pages); i++) {
        cr_expect_eq(occurrences(pages[i], "It takes &lt;null"), 1, "%s", pages[i]);
        cr_expect_eq(occurrences(pages[i], "- {yes}"), 1);
        cr_expect_eq(occurrences(pages[i], "- {no}"), 1);
    }
    cr_expect_eq(occurrences(html, "<pre>int main() { a[0] = 1 &lt;b&gt; 2; }</pre>"), 1);
    cr_expect_eq(occurrences(markdown, "```text\nint main() { a[0] = 1 <b> 2; }\n```\n"), 1);
}

Test(reports, in_sarif_a_possible_finding_is_a_note_under_a_rule_with_no_score)
{
    g_autoptr(Json) summary = summary_with(POSSIBLE ", " BUG ", " MISUSE);
    g_autoptr(Json) details = parsed(DETAILS);
    g_autoptr(Json) log = sarif_log(summary, details, false);
    const Json *run = json_first(json_get(log, "runs"));
    const Json *rules = json_get(json_get(json_get(run, "tool"), "driver"), "rules");
    cr_assert_eq(json_length(json_get(run, "results")), 2);
    cr_assert_eq(json_length(rules), 2);
    cr_expect_not_null(json_get(json_get(json_first(rules), "properties"), "security-severity"));
    cr_expect_null(json_get(json_get(json_first(rules)->next, "properties"), "security-severity"));

    const Json *result = json_first(json_get(run, "results"))->next;
    const char *text = json_get_text(json_get(result, "message"), "text");
    cr_expect_str_eq(json_get_text(result, "level"), "note");
    cr_expect_str_eq(json_get_text(result, "ruleId"), "possible/abort/CWE-617");
    cr_expect(g_str_has_prefix(text, "Possible abort in f, finding p. This program shows it:\n\n"
                                     "int main() {{ a\\[0\\] = 1 <b> 2; }}\n\n"
                                     "It is a bug if this holds: It takes <null>.\n"),
              "%s", text);
}
