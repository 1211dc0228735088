#include "planner/summary/pages.h"

#include "base/markdown.h"
#include "base/text.h"
#include "planner/summary/findings.h"
#include "planner/summary/tally.h"
#include "planner/summary/unreached.h"

static void add_item(GString *page, const char *label, const char *text)
{
    if (!*text)
        return;
    g_string_append_printf(page, "- %s: ", label);
    markdown_code(page, text);
    g_string_append_c(page, '\n');
}

static void add_paragraph(GString *page, const char *lead, const char *text)
{
    g_string_append_printf(page, "\n**%s:** ", lead);
    markdown_text(page, text);
    g_string_append(page, g_str_has_suffix(text, ".") ? "\n" : ".\n");
}

static GString *start_page(const char *title, const Json *summary)
{
    GString *page = g_string_new(NULL);
    g_string_append_printf(page, "# %s\n\n", title);
    add_item(page, "Source", json_get_text(summary, "repo_url"));
    add_item(page, "Commit", json_get_text(summary, "commit"));
    add_item(page, "Status", json_get_text(summary, "status"));

    const char *message = json_get_text(summary, "message");
    const char *last_error = json_get_text(summary, "last_error");
    if (!g_str_equal(message, last_error))
        add_paragraph(page, "Result", message);
    if (*last_error)
        add_paragraph(page, "The job failed", last_error);
    json_each (warning, json_get(summary, "warnings"))
        add_paragraph(page, "Warning", json_text(warning));
    if (*json_get_text(summary, "low_coverage"))
        add_paragraph(page, "Coverage is low", json_get_text(summary, "low_coverage"));
    json_each (unmatched, json_get(summary, "unmatched"))
        add_paragraph(page, "Without effect", json_text(unmatched));
    return page;
}

static void add_name(GString *page, const Json *finding)
{
    g_autofree char *location = finding_location(finding);
    markdown_text(page, json_get_text(finding, "kind"));
    g_string_append(page, " in ");
    markdown_code(page, json_get_text(finding, "function"));
    g_string_append(page, " (");
    markdown_code(page, location);
    g_string_append_c(page, ')');
}

static void add_program_link(GString *page, const Json *finding, const char *after)
{
    if (finding_program_name(finding))
        g_string_append_printf(page, "[%s](%s)%s", finding_program_name(finding),
                               json_get_text(finding, "program"), after);
}

/* That of the gravest finding which has one. The table links to the others. */
static void add_program(GString *page, const Json *summary, const Json *details)
{
    json_each (finding, json_get(summary, "findings")) {
        g_autofree char *text =
            finding_program_text(json_get(details, json_get_text(finding, "id")));
        if (!text || !finding_is_reported(finding))
            continue;
        g_string_append(page, "\n## Program\n\n");
        add_program_link(page, finding, " ");
        g_string_append_printf(page, "has been compiled, and shows the %s ",
                               finding_has_verdict(finding, VERDICT_BUG) ? "bug" : "possible bug");
        add_name(page, finding);
        g_string_append(page, ".\n\n");
        markdown_block(page, text);
        g_string_truncate(page, page->len - 1);
        return;
    }
}

static void add_finding(GString *page, const Json *finding)
{
    g_autofree char *location = finding_location(finding);
    g_string_append_printf(page, "| [%s](%s/crash_info.md) | `%s`%s | %s | %s | ",
                           json_get_text(finding, "id"), json_get_text(finding, "dir"),
                           json_get_text(finding, "verdict"),
                           json_get_bool(finding, "repaired") ? ", repaired"
                           : json_get_bool(finding, "known")  ? ", known"
                                                              : "",
                           json_get_text(finding, "severity"), json_get_text(finding, "cwe"));
    markdown_code(page, json_get_text(finding, "function"));
    g_string_append(page, " | ");
    markdown_code(page, location);
    g_string_append_printf(page, " | %d | ", json_get_int(finding, "hits"));
    add_program_link(page, finding, " ");
    g_string_append(page, "|\n");
}

static void add_findings(GString *page, const Json *summary)
{
    const Json *findings = json_get(summary, "findings");
    if (!json_first(findings))
        return;
    g_string_append(page,
                    "\n## Findings\n\n"
                    "| Finding | Verdict | Severity | CWE | Function | Where | Hits | Program |\n"
                    "| --- | --- | --- | --- | --- | --- | ---: | --- |\n");
    json_each (finding, findings)
        add_finding(page, finding);
    if (findings_gravest(findings))
        g_string_append_printf(
            page, "\nTo see the first one again, run `sherpa reproduce %s` in this folder.\n",
            json_get_text(json_first(findings), "dir"));
}

static void add_assumption(GString *page, const Json *group)
{
    g_string_append(page, "\n### ");
    markdown_text(page, json_get_text(group, "assumption"));
    g_string_append(page, "\n\n");
    json_each (finding, json_get(group, "findings")) {
        g_string_append(page, "- ");
        add_program_link(page, finding, ", ");
        g_string_append_printf(page, "[%s](%s/crash_info.md): ", json_get_text(finding, "id"),
                               json_get_text(finding, "dir"));
        add_name(page, finding);
        g_string_append(page, json_get_bool(finding, "known") ? ", known\n" : "\n");
    }
    for (const Settlement *way = findings_settlements(); way->key; way++) {
        json_each (item, json_get(group, way->key)) {
            g_autofree char *line = g_strconcat("- ", json_text(item), NULL);
            g_string_append_printf(page, "\n%s: ", way->condition);
            markdown_code(page, line);
            g_string_append_c(page, '\n');
        }
    }
}

static void add_assumptions(GString *page, const Json *summary)
{
    g_autoptr(Json) groups = findings_by_assumption(json_get(summary, "findings"));
    if (json_first(groups))
        g_string_append(page,
                        "\n## Possible bugs\n\nEach is a bug if the assumption above it holds. "
                        "A line under `constraints` in `.sherpa.yaml` settles that.\n");
    json_each (group, groups)
        add_assumption(page, group);
}

static void add_untriaged(GString *page, const Json *summary)
{
    const Json *crashes = json_get(summary, "untriaged");
    if (json_first(crashes))
        g_string_append(page,
                        "\n## Crashes that wait for triage\n\n"
                        "Each may be a bug. `sherpa resume` judges them.\n\n"
                        "| Crash | Fuzzer | Input | Triage failed |\n| --- | --- | --- | --- |\n");
    json_each (crash, crashes) {
        for (const char *const *key = STRINGS("signature", "fuzzer", "input", "error"); *key;
             key++) {
            g_string_append(page, "| ");
            markdown_text(page, json_get_text(crash, *key));
            g_string_append_c(page, ' ');
        }
        g_string_append(page, "|\n");
    }
}

static void add_patches(GString *page, const Json *summary)
{
    const char *heading = "\n## Patches\n\n";
    json_each (finding, json_get(summary, "findings")) {
        const Json *patch = json_get(finding, "patch");
        if (!json_get(patch, "path"))
            continue;
        g_string_append_printf(page, "%s- [%s](%s/fix_summary.md), by a %s.", heading,
                               json_get_text(finding, "id"), json_get_text(finding, "dir"),
                               json_get_text(patch, "source"));
        json_each (check, json_get(patch, "checks"))
            g_string_append_printf(page, " `%s` %s%s", json_get_text(check, "name"),
                                   json_get_text(check, "result"), check->next ? "," : ".\n");
        heading = "";
    }
}

static void add_coverage(GString *page, const Json *summary)
{
    const Json *coverage = json_get(summary, "coverage");
    g_string_append(page, "\n## Coverage of the library\n\n");
    if (json_get_number(json_get(coverage, "lines"), "total") <= 0) {
        g_string_append(page, "It was not measured.\n");
        return;
    }
    g_string_append(page, "| | Covered | Total | Share |\n| --- | ---: | ---: | ---: |\n");
    json_each (unit, coverage) {
        double covered = json_get_number(unit, "covered");
        double total = json_get_number(unit, "total");
        g_string_append_printf(page, "| %s | %.0f | %.0f | %.1f%% |\n", json_key(unit), covered,
                               total, tally_percent(covered, total));
    }
}

static void add_recording(GString *page, const Json *summary)
{
    const Json *recording = json_get(summary, "recording");
    if (!*json_get_text(recording, "account"))
        return;
    g_string_append(page, "\n## The library's own programs\n\nSherpa ");
    markdown_text(page, json_get_text(recording, "account"));
    g_string_append(page, json_first(json_get(recording, "left_out")) ? ".\n\n" : ".\n");
    json_each (row, json_get(recording, "left_out")) {
        g_string_append(page, "- ");
        markdown_code(page, json_get_text(row, "program"));
        g_string_append(page, ": ");
        markdown_text(page, json_get_text(row, "reason"));
        g_string_append_c(page, '\n');
    }
}

static void add_detectors(GString *page, const Json *summary)
{
    g_string_append(page, "\n## Detectors\n\n");
    json_each (row, json_get(summary, "detectors")) {
        g_string_append_printf(page, "- `%s` %s: ", json_get_text(row, "name"),
                               json_get_bool(row, "ran") ? "ran" : "did not run");
        markdown_text(page, json_get_text(row, "account"));
        g_string_append(page, ".\n");
    }
}

typedef struct {
    const char *heading; /* NULL ends the list */
    const char *key;     /* of a number in a row of run_details */
} Column;

static void add_fuzzers(GString *page, const Json *summary, const Column *columns)
{
    const Json *rows = json_get(summary, "run_details");
    if (!json_first(rows))
        return;
    g_autoptr(GString) rule = g_string_new("\n| --- |");
    g_string_append(page, "\n## Fuzzers\n\n| Fuzzer |");
    for (const Column *column = columns; column->heading; column++) {
        g_string_append_printf(page, " %s |", column->heading);
        g_string_append(rule, " ---: |");
    }
    g_string_append(page, rule->str);
    json_each (row, rows) {
        g_string_append_printf(page, "\n| `%s` |", json_get_text(row, "fuzzer"));
        for (const Column *column = columns; column->heading; column++)
            g_string_append_printf(page, " %.0f |", json_get_number(row, column->key));
    }
    g_string_append_c(page, '\n');
}

static void add_timing(GString *page, const Json *summary)
{
    const Json *timing = json_get(summary, "timing");
    const Json *steps = json_get(timing, "steps");
    g_string_append_printf(page, "\n## Time\n\nThe job took %.1f s.",
                           json_get_number(timing, "total_sec"));
    if (json_get_number(timing, "first_execution_sec") > 0)
        g_string_append_printf(page, " Fuzzing began after %.1f s and used %.1f s of CPU time.",
                               json_get_number(timing, "first_execution_sec"),
                               json_get_number(timing, "fuzz_cpu_sec"));
    g_string_append_c(page, '\n');
    if (json_first(steps))
        g_string_append(page, "\n| Step | Seconds |\n| --- | ---: |\n");
    json_each (step, steps)
        g_string_append_printf(page, "| `%s` | %.1f |\n", json_key(step),
                               json_get_number(steps, json_key(step)));
}

char *pages_summary(const Json *summary, const Json *details)
{
    static const Column columns[] = {
        {"Executions", "final_iteration"},
        {"Per second", "final_execs_per_sec"},
        {"Edges", "final_cov"},
        {NULL},
    };
    GString *page = start_page("Fuzzing summary", summary);
    add_program(page, summary, details);
    add_findings(page, summary);
    add_assumptions(page, summary);
    add_untriaged(page, summary);
    add_patches(page, summary);
    add_coverage(page, summary);
    unreached_add_section(page, json_get(summary, "unreached"));
    add_recording(page, summary);
    add_detectors(page, summary);
    add_fuzzers(page, summary, columns);
    add_timing(page, summary);
    return g_string_free(page, false);
}

char *pages_effectiveness(const Json *summary)
{
    static const Column columns[] = {
        {"Turns", "turns"},
        {"CPU seconds", "cpu_sec"},
        {"Executions", "final_iteration"},
        {"Per second", "final_execs_per_sec"},
        {"Edges", "final_cov"},
        {"Features", "final_ft"},
        {"Corpus files", "corpus_files"},
        {"Memory, MB", "final_rss_mb"},
        {NULL},
    };
    const Json *inventory = json_get(summary, "fuzz_inventory");
    GString *page = start_page("Fuzzing effectiveness", summary);
    add_coverage(page, summary);
    add_fuzzers(page, summary, columns);
    g_string_append_printf(
        page, "\n## Files\n\n- Fuzzers: %d\n- Corpus files: %d (%s)\n- Crashing inputs: %d\n",
        json_get_int(inventory, "fuzzer_count"), json_get_int(inventory, "corpus_total_files"),
        json_get_text(inventory, "corpus_total_human"), json_get_int(inventory, "artifact_count"));
    return g_string_free(page, false);
}
