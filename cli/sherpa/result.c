#include "sherpa/result.h"

#include "base/text.h"
#include "sherpa/progress.h"
#include "store/status.h"
#include "workflow/findings.h"
#include "workflow/router.h"

#include <stdio.h>
#include <string.h>

#define MAX_LISTED_BUGS 10
#define MAX_LISTED_CRASHES 10

static JobStatus status_of(const Json *job)
{
    return status_named(json_get_text(job, "status"));
}

static bool is_summed_up(const Json *job)
{
    return status_is_final(status_of(job)) && !json_get_bool(job, "summary_failed");
}

/* Any other is left over from before the job's resume. */
static const Json *summary_of(const Json *job)
{
    return is_summed_up(job) ? json_get(job, "summary") : NULL;
}

static bool has_succeeded(const Json *job)
{
    return status_class(status_of(job)) == STATUS_SUCCESS;
}

static bool is_stopped(const Json *job)
{
    return status_is_active(status_of(job)) ||
           g_str_equal(json_get_text(job, "error"), ROUTER_CANCELLED);
}

bool result_read_fail_on(const char *text, FailOn *fail_on, GError **error)
{
    int index = text ? text_index(STRINGS(VERDICT_BUG, VERDICT_POSSIBLE), text) : FAIL_ON_BUG;
    *fail_on = index == FAIL_ON_POSSIBLE ? FAIL_ON_POSSIBLE : FAIL_ON_BUG;
    return index >= 0 ||
           fail(error, FAULT_INVALID, "--fail-on is \"%s\"; give bug or possible", text);
}

ExitStatus result_status(const Json *job, FailOn fail_on)
{
    const Json *findings = json_get(job, "findings");
    if (findings_count_failing(findings) > 0 ||
        (fail_on == FAIL_ON_POSSIBLE && findings_count_new(findings, VERDICT_POSSIBLE) > 0))
        return EXIT_BUG;
    return has_succeeded(job) ? EXIT_NO_BUG : EXIT_JOB_FAILED;
}

char *result_path(const char *first, const char *second, const char *third)
{
    g_autofree char *path = g_build_filename(first, second, third, NULL);
    g_autofree char *here = g_get_current_dir();
    const char *shown = path;
    if (g_str_has_prefix(path, here) && path[strlen(here)] == '/' && path[strlen(here) + 1] != '-')
        shown += strlen(here) + 1;
    return g_regex_match_simple("^[\\w./-]+$", shown, 0, 0) ? g_strdup(shown)
                                                            : g_shell_quote(shown);
}

static const char *plural(double count)
{
    return count == 1 ? "" : "s";
}

static void describe_finding(GString *text, const Json *job, const Json *finding,
                             const char *indent)
{
    const char *folder = json_get_text(job, "folder");
    g_autofree char *program = result_path(folder, json_get_text(finding, "program"), NULL);
    g_autofree char *info = result_path(folder, json_get_text(finding, "dir"), "crash_info.md");
    g_string_append_printf(text, "%s%s in %s (%s:%d), severity %s%s\n", indent,
                           json_get_text(finding, "kind"), json_get_text(finding, "function"),
                           json_get_text(finding, "file"), json_get_int(finding, "line"),
                           json_get_text(finding, "severity"), finding_standing(finding));
    if (json_get_bool(finding, "introduced"))
        g_string_append_printf(text, "%s  %s\n", indent, json_get_text(finding, "provenance"));
    if (*json_get_text(finding, "program"))
        g_string_append_printf(text, "%s  %s\n", indent, program);
    g_string_append_printf(text, "%s  %s\n", indent, info);
}

static void describe_bugs(GString *text, const Json *job)
{
    int listed = 0;
    for (int known = 0; known <= 1; known++) {
        json_each (finding, json_get(job, "findings")) {
            if (json_get_bool(finding, "known") == known &&
                finding_has_verdict(finding, VERDICT_BUG) && ++listed <= MAX_LISTED_BUGS)
                describe_finding(text, job, finding, "  ");
        }
    }
    if (listed > MAX_LISTED_BUGS)
        g_string_append_printf(text, "  and %d more\n", listed - MAX_LISTED_BUGS);
}

/* "Found 2 bugs", with what the baseline has set apart. `where` follows the noun. */
static void describe_count(GString *text, const Json *job, const char *verdict, const char *noun,
                           const char *where)
{
    int all = findings_count(json_get(job, "findings"), verdict);
    int new = findings_count_new(json_get(job, "findings"), verdict);
    g_string_append_printf(text, "Found %d %s%s%s%s", new, all > new ? "new " : "", noun,
                           plural(new), where);
    bool has_base = false;
    json_each (finding, json_get(job, "findings"))
        has_base |= *json_get_text(finding, "provenance") != '\0';
    if (all > new)
        g_string_append_printf(text, ", and %d that the %s has", all - new,
                               has_base ? "base" : "baseline");
    g_string_append(text, ".\n");
}

static void describe_settlements(GString *text, const Json *group)
{
    for (const Settlement *way = findings_settlements(); way->key; way++) {
        if (json_first(json_get(group, way->key)))
            g_string_append_printf(text, "    %s, add to constraints in .sherpa.yaml:\n",
                                   way->condition);
        json_each (item, json_get(group, way->key))
            g_string_append_printf(text, "      - %s\n", json_text(item));
    }
}

static void describe_possible(GString *text, const Json *job)
{
    g_autoptr(Json) groups = findings_by_assumption(json_get(job, "findings"));
    if (json_first(groups))
        describe_count(text, job, VERDICT_POSSIBLE, "possible bug", "");
    int listed = 0;
    for (const Json *group = json_first(groups); group && listed < MAX_LISTED_BUGS;
         group = group->next) {
        g_string_append_printf(text, "  Assumed: %s\n", json_get_text(group, "assumption"));
        for (const Json *finding = json_first(json_get(group, "findings"));
             finding && listed < MAX_LISTED_BUGS; finding = finding->next, listed++)
            describe_finding(text, job, finding, "    ");
        describe_settlements(text, group);
    }
    int unlisted = findings_count(json_get(job, "findings"), VERDICT_POSSIBLE) - listed;
    if (unlisted > 0)
        g_string_append_printf(text, "  and %d more\n", unlisted);
}

static void describe_others(GString *text, const Json *job)
{
    const Json *findings = json_get(job, "findings");
    int suppressed = findings_count(findings, VERDICT_SUPPRESSED);
    if (suppressed > 0)
        g_string_append_printf(text, "  %d finding%s suppressed.\n", suppressed,
                               suppressed == 1 ? " is" : "s are");
    int others = progress_findings(job) - findings_count(findings, VERDICT_BUG) -
                 findings_count(findings, VERDICT_POSSIBLE) - suppressed;
    if (others > 0)
        g_string_append_printf(text,
                               "  %d other crash%s the harness's fault or did not recur; see the "
                               "report.\n",
                               others, others == 1 ? " was" : "es were");
}

static void describe_untriaged(GString *text, const Json *job)
{
    const Json *crashes = json_get(job, "untriaged");
    int count = json_length(crashes);
    int listed = 0;
    if (count > 0)
        g_string_append_printf(text, "%d %s for triage, and may be %s.\n", count,
                               count == 1 ? "crash waits" : "crashes wait",
                               count == 1 ? "a bug" : "bugs");
    for (const Json *crash = json_first(crashes); crash && listed++ < MAX_LISTED_CRASHES;
         crash = crash->next) {
        const char *input = json_get_text(crash, "input");
        g_autofree char *path = result_path(json_get_text(job, "folder"), input, NULL);
        g_string_append_printf(text, "  %s\n", json_get_text(crash, "signature"));
        if (*input && summary_of(job))
            g_string_append_printf(text, "    %s\n", path);
    }
    if (count > MAX_LISTED_CRASHES)
        g_string_append_printf(text, "  and %d more\n", count - MAX_LISTED_CRASHES);
}

static void describe_effort(GString *text, const Json *job, const Json *summary)
{
    const Json *branches = json_get(json_get(summary, "coverage"), "branches");
    double covered = json_get_number(branches, "covered");
    double total = json_get_number(branches, "total");
    double executions = json_get_number(job, "executions");
    int fuzzers = json_length(json_get(summary, "run_details"));
    g_string_append_printf(text, "\nFuzzed    %d fuzzer%s, %.0f input%s, %.0f CPU seconds\n",
                           fuzzers, plural(fuzzers), executions, plural(executions),
                           json_get_number(json_get(summary, "timing"), "fuzz_cpu_sec"));
    if (total > 0)
        g_string_append_printf(text, "Coverage  %.1f%% of branches (%.0f of %.0f)\n",
                               100 * covered / total, covered, total);
    const Json *usage = json_get(summary, "model_usage");
    int calls = json_get_int(usage, "calls");
    if (calls)
        g_string_append_printf(text, "Model     %d call%s, %.0f tokens in and %.0f out\n", calls,
                               plural(calls), json_get_number(usage, "input_tokens"),
                               json_get_number(usage, "output_tokens"));
    const char *lead = "Detectors ";
    json_each (row, json_get(summary, "detectors")) {
        if (json_get_bool(row, "ran"))
            g_string_append_printf(text, "%s%s", lead, json_get_text(row, "name"));
        lead = json_get_bool(row, "ran") ? ", " : lead;
    }
    g_string_append(text, *lead == ',' ? "\n" : "");
}

static void describe_warnings(GString *text, const Json *job)
{
    const char *low_coverage = json_get_text(summary_of(job), "low_coverage");
    json_each (warning, json_get(job, "warnings"))
        g_string_append_printf(text, "Warning   %s\n", json_text(warning));
    if (*low_coverage && has_succeeded(job))
        g_string_append_printf(text, "Warning   coverage is low: %s\n", low_coverage);
}

static void describe_headline(GString *text, const Json *job)
{
    g_autofree char *name = progress_name(job);
    g_autofree char *where = g_strconcat(" in ", name, NULL);
    if (findings_count(json_get(job, "findings"), VERDICT_BUG) > 0)
        describe_count(text, job, VERDICT_BUG, "bug", where);
    else if (has_succeeded(job))
        g_string_append_printf(text, "No bug found in %s.\n", name);
    else if (is_stopped(job) && !json_first(json_get(job, "untriaged")))
        g_string_append_printf(text, "No bug found in %s so far.\n", name);
    else
        g_string_append_printf(text, "No result for %s yet.\n", name);
}

char *result_findings(const Json *job)
{
    const Json *summary = summary_of(job);
    if (!json_first(json_get(summary, "run_details")) && !json_first(json_get(job, "findings")) &&
        !json_first(json_get(job, "untriaged")) && !json_first(json_get(job, "warnings")))
        return g_strdup("");

    GString *text = g_string_new("\n");
    describe_headline(text, job);
    describe_bugs(text, job);
    describe_others(text, job);
    describe_possible(text, job);
    describe_untriaged(text, job);
    if (summary)
        describe_effort(text, job, summary);
    describe_warnings(text, job);
    if (!summary)
        return g_string_free(text, false);

    const char *folder = json_get_text(job, "folder");
    g_autofree char *report = result_path(folder, "run_summary.md", NULL);
    g_autofree char *reproducer = result_path(folder, NULL, NULL);
    g_autofree char *plan = result_path(folder, "fuzz", "PLAN.md");
    g_autofree char *page = result_path(folder, "report.html", NULL);
    g_string_append_printf(text, "Report    %s\n          %s\n", report, page);
    if (finding_is_reported(json_first(json_get(summary, "findings"))))
        g_string_append_printf(text, "Next      see it crash: sherpa reproduce %s\n", reproducer);
    else if (has_succeeded(job))
        g_string_append_printf(
            text, "Next      try a longer --time, or see what was left out in %s\n", plan);
    return g_string_free(text, false);
}

char *result_failure(const Json *job)
{
    if (has_succeeded(job))
        return NULL;
    const char *error = json_get_text(job, "error");
    g_autofree char *name = progress_name(job);
    const char *operand = json_get_text(job, "resume_with");
    if (is_stopped(job))
        return g_strdup_printf("%s: stopped. To go on: sherpa resume %s", name, operand);
    if (status_of(job) == STATUS_RECOVERABLE || json_first(json_get(job, "untriaged")))
        return g_strdup_printf("%s: %s\nTo go on: sherpa resume %s", name, error, operand);
    return g_strdup_printf("%s: %s", name, error);
}

static void print_safely(FILE *stream, const char *before, const char *text, const char *after)
{
    g_autofree char *printable = text_printable(text, -1, G_MAXINT);
    (void)fprintf(stream, "%s%s%s", before, printable, after);
    (void)fflush(stream);
}

/* A job that failed has them too: an exclusion that had no effect may be why it did. */
static void print_unmatched(FILE *stream, const Json *job)
{
    json_each (message, json_get(summary_of(job), "unmatched"))
        print_safely(stream, "Warning   ", json_text(message), "\n");
}

ExitStatus result_print(const Json *jobs, bool as_json, FailOn fail_on)
{
    ExitStatus worst = EXIT_NO_BUG;
    g_autoptr(Json) summaries = json_array();
    json_each (job, jobs) {
        g_autofree char *findings = result_findings(job);
        g_autofree char *failure = result_failure(job);
        print_safely(as_json ? stderr : stdout, "", findings, "");
        print_unmatched(as_json ? stderr : stdout, job);
        if (failure)
            print_safely(stderr, "sherpa: ", failure, "\n");
        if (summary_of(job))
            json_append(summaries, json_copy(summary_of(job)));
        ExitStatus status = result_status(job, fail_on);
        if (as_json && is_summed_up(job) && !summary_of(job)) {
            print_safely(stderr, "sherpa: cannot read run_summary.json in ",
                         json_get_text(job, "folder"), "\n");
            status = status == EXIT_BUG ? EXIT_BUG : EXIT_JOB_FAILED;
        }
        if (worst != EXIT_BUG && status != EXIT_NO_BUG)
            worst = status;
    }
    const Json *shown = json_length(jobs) == 1 ? json_first(summaries) : summaries;
    if (as_json && shown) {
        g_autofree char *text = json_print_pretty(shown);
        (void)fputs(text, stdout);
    }
    return worst;
}
