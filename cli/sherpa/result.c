#include "sherpa/result.h"

#include "base/text.h"
#include "sherpa/progress.h"
#include "store/status.h"
#include "workflow/crashes.h"
#include "workflow/router.h"

#include <stdio.h>
#include <string.h>

#define MAX_LISTED_BUGS 10

static JobStatus status_of(const Json *job)
{
    return status_named(json_get_text(job, "status"));
}

/* That of a job that has not ended is left over from before its resume. */
static const Json *summary_of(const Json *job)
{
    return status_is_final(status_of(job)) ? json_get(job, "summary") : NULL;
}

static bool is_bug(const Json *finding)
{
    return g_str_equal(json_get_text(finding, "verdict"), VERDICT_BUG);
}

static int count_bugs(const Json *job)
{
    int bugs = 0;
    json_each (finding, json_get(job, "findings"))
        bugs += is_bug(finding);
    return bugs;
}

/* Those that the baseline has. */
static int count_known_bugs(const Json *job)
{
    int bugs = 0;
    json_each (finding, json_get(job, "findings"))
        bugs += is_bug(finding) && json_get_bool(finding, "known");
    return bugs;
}

ExitStatus result_status(const Json *job)
{
    if (count_bugs(job) > count_known_bugs(job))
        return EXIT_BUG;
    return status_class(status_of(job)) == STATUS_SUCCESS ? EXIT_NO_BUG : EXIT_JOB_FAILED;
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

static void describe_bug(GString *text, const Json *job, const Json *finding)
{
    g_autofree char *info =
        result_path(json_get_text(job, "folder"), json_get_text(finding, "dir"), "crash_info.md");
    g_string_append_printf(text, "  %s in %s (%s:%d), severity %s%s\n    %s\n",
                           json_get_text(finding, "kind"), json_get_text(finding, "function"),
                           json_get_text(finding, "file"), json_get_int(finding, "line"),
                           json_get_text(finding, "severity"),
                           json_get_bool(finding, "known") ? ", in the baseline" : "", info);
}

static void describe_bugs(GString *text, const Json *job)
{
    int listed = 0;
    int suppressed = 0;
    for (int known = 0; known <= 1; known++) {
        json_each (finding, json_get(job, "findings")) {
            if (json_get_bool(finding, "known") != known)
                continue;
            suppressed += g_str_equal(json_get_text(finding, "verdict"), VERDICT_SUPPRESSED);
            if (is_bug(finding) && ++listed <= MAX_LISTED_BUGS)
                describe_bug(text, job, finding);
        }
    }
    if (listed > MAX_LISTED_BUGS)
        g_string_append_printf(text, "  and %d more\n", listed - MAX_LISTED_BUGS);
    if (suppressed > 0)
        g_string_append_printf(text, "  %d finding%s suppressed.\n", suppressed,
                               suppressed == 1 ? " is" : "s are");
    int others = progress_findings(job) - listed - suppressed;
    if (others > 0)
        g_string_append_printf(text,
                               "  %d other crash%s the harness's fault or did not recur; see the "
                               "report.\n",
                               others, others == 1 ? " was" : "es were");
}

static void describe_effort(GString *text, const Json *summary)
{
    const Json *branches = json_get(json_get(summary, "coverage"), "branches");
    double covered = json_get_number(branches, "covered");
    double total = json_get_number(branches, "total");
    int fuzzers = json_length(json_get(summary, "run_details"));
    g_string_append_printf(text, "\nFuzzed    %d fuzzer%s, %.0f CPU seconds\n", fuzzers,
                           plural(fuzzers),
                           json_get_number(json_get(summary, "timing"), "fuzz_cpu_sec"));
    if (total > 0)
        g_string_append_printf(text, "Coverage  %.1f%% of branches (%.0f of %.0f)\n",
                               100 * covered / total, covered, total);
}

/* A job succeeds without these fuzzers, and "no bug" says nothing about what they cover. */
static void describe_dropouts(GString *text, const Json *summary, const char *folder)
{
    g_autofree char *log = result_path(folder, "fuzz", "build_full.log");
    if (json_get_int(summary, "build_rc") != 0)
        g_string_append_printf(text, "Warning   not every fuzzer built; see %s\n", log);
    const Json *candidate = json_get(summary, "candidate");
    if (*json_get_text(candidate, "dropped"))
        g_string_append_printf(text, "Warning   %s was left out: %s\n",
                               json_get_text(candidate, "fuzzer"),
                               json_get_text(candidate, "dropped"));
    if (*json_get_text(summary, "low_coverage"))
        g_string_append_printf(text, "Warning   coverage is low: %s\n",
                               json_get_text(summary, "low_coverage"));
    json_each (detail, json_get(summary, "run_details")) {
        if (*json_get_text(detail, "run_error_kind"))
            g_string_append_printf(text, "Warning   %s\n", json_get_text(detail, "error"));
    }
}

char *result_findings(const Json *job)
{
    const Json *summary = summary_of(job);
    int bugs = count_bugs(job);
    if (json_length(json_get(summary, "run_details")) == 0 && bugs == 0)
        return g_strdup("");

    const char *folder = json_get_text(job, "folder");
    bool finished = status_class(status_of(job)) == STATUS_SUCCESS;
    g_autofree char *name = progress_name(job);
    GString *text = g_string_new("\n");
    int known = count_known_bugs(job);
    if (known > 0)
        g_string_append_printf(text, "Found %d new bug%s in %s, and %d that the baseline has.\n",
                               bugs - known, plural(bugs - known), name, known);
    else if (bugs > 0)
        g_string_append_printf(text, "Found %d bug%s in %s.\n", bugs, plural(bugs), name);
    else
        g_string_append_printf(text, "No bug found in %s%s.\n", name, finished ? "" : " so far");
    describe_bugs(text, job);
    if (!summary)
        return g_string_free(text, false);

    describe_effort(text, summary);
    if (finished)
        describe_dropouts(text, summary, folder);
    g_autofree char *report = result_path(folder, "run_summary.md", NULL);
    g_autofree char *reproducer = result_path(folder, NULL, NULL);
    g_autofree char *plan = result_path(folder, "fuzz", "PLAN.md");
    g_autofree char *page = result_path(folder, "report.html", NULL);
    g_string_append_printf(text, "Report    %s\n          %s\n", report, page);
    if (bugs > 0)
        g_string_append_printf(text, "Next      see it crash: sherpa reproduce %s\n", reproducer);
    else if (finished)
        g_string_append_printf(
            text, "Next      try a longer --time, or see what was left out in %s\n", plan);
    return g_string_free(text, false);
}

char *result_failure(const Json *job)
{
    JobStatus status = status_of(job);
    if (status_class(status) == STATUS_SUCCESS)
        return NULL;
    const char *error = json_get_text(job, "error");
    g_autofree char *name = progress_name(job);
    const char *operand = json_get_text(job, "resume_with");
    if (status_is_active(status) || g_str_equal(error, ROUTER_CANCELLED))
        return g_strdup_printf("%s: stopped. To go on: sherpa resume %s", name, operand);
    if (status == STATUS_RECOVERABLE)
        return g_strdup_printf("%s: %s\nTo go on: sherpa resume %s", name, error, operand);
    return g_strdup_printf("%s: %s", name, error);
}

static void print_safely(FILE *stream, const char *before, const char *text, const char *after)
{
    g_autofree char *printable = text_printable(text, -1, G_MAXINT);
    (void)fprintf(stream, "%s%s%s", before, printable, after);
    (void)fflush(stream);
}

ExitStatus result_print(const Json *jobs, bool as_json)
{
    ExitStatus worst = EXIT_NO_BUG;
    g_autoptr(Json) summaries = json_array();
    json_each (job, jobs) {
        g_autofree char *findings = result_findings(job);
        g_autofree char *failure = result_failure(job);
        print_safely(as_json ? stderr : stdout, "", findings, "");
        if (failure)
            print_safely(stderr, "sherpa: ", failure, "\n");
        if (summary_of(job))
            json_append(summaries, json_copy(summary_of(job)));
        if (worst != EXIT_BUG && result_status(job) != EXIT_NO_BUG)
            worst = result_status(job);
    }
    const Json *shown = json_length(jobs) == 1 ? json_first(summaries) : summaries;
    if (as_json && shown) {
        g_autofree char *text = json_print_pretty(shown);
        (void)fputs(text, stdout);
    }
    return worst;
}
