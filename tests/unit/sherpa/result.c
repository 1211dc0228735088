#include "sherpa/result.h"

#include <criterion/criterion.h>
#include <string.h>

#define POSSIBLE(id, more)                                                                    \
    "{'verdict': 'possible', 'assumption': 'It holds.', 'if_true': 'yes', 'if_false': 'no', " \
    "'kind': 'abort', 'function': '" id "', 'file': 'a.c', 'line': 7, 'severity': 'low', "    \
    "'dir': 'findings/" id "'" more "}"
#define NEW POSSIBLE("f", ", 'program': 'findings/f/repro.c'")
#define KNOWN POSSIBLE("g", ", 'known': true")

static Json *job_of(const char *status, const char *findings)
{
    g_autofree char *text = g_strdup_printf(
        "{'status': '%s', 'repo': 'lib', 'folder': '/out', 'findings': [%s]}", status, findings);
    Json *job = json_parse(g_strdelimit(text, "'", '"'), -1, NULL);
    cr_assert_not_null(job, "%s", text);
    return job;
}

Test(result, only_fail_on_possible_makes_a_new_possible_finding_exit_with_one)
{
    static const struct {
        const char *status, *findings;
        ExitStatus by_default, on_possible;
    } cases[] = {
        {"success", NEW, EXIT_NO_BUG, EXIT_BUG},
        {"success", KNOWN, EXIT_NO_BUG, EXIT_NO_BUG},
        {"error", NEW, EXIT_JOB_FAILED, EXIT_BUG},
        {"success", "{'verdict': 'bug'}", EXIT_BUG, EXIT_BUG},
        {"success", "{'verdict': 'suppressed'}", EXIT_NO_BUG, EXIT_NO_BUG},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Json) job = job_of(cases[i].status, cases[i].findings);
        cr_expect_eq(result_status(job, FAIL_ON_BUG), cases[i].by_default, "case %zu", i);
        cr_expect_eq(result_status(job, FAIL_ON_POSSIBLE), cases[i].on_possible, "case %zu", i);
    }
}

Test(result, possible_findings_stand_under_their_assumption)
{
    g_autoptr(Json) job = job_of("success", KNOWN ", " NEW);
    g_autofree char *text = result_findings(job);
    cr_expect_str_eq(text, "\nNo bug found in lib.\n"
                           "Found 1 new possible bug, and 1 that the baseline has.\n"
                           "  Assumed: It holds.\n"
                           "    abort in f (a.c:7), severity low\n"
                           "      /out/findings/f/repro.c\n"
                           "      /out/findings/f/crash_info.md\n"
                           "    abort in g (a.c:7), severity low, in the baseline\n"
                           "      /out/findings/g/crash_info.md\n"
                           "    If it holds, add to constraints in .sherpa.yaml:\n"
                           "      - yes\n"
                           "    If it does not hold, add to constraints in .sherpa.yaml:\n"
                           "      - no\n");
}

Test(result, a_job_that_failed_counts_them_all_and_lists_ten)
{
    g_autoptr(GString) findings = g_string_new(NEW);
    for (int i = 1; i < 12; i++)
        g_string_append(findings, ", " NEW);
    g_autoptr(Json) job = job_of("error", findings->str);
    g_autofree char *text = result_findings(job);
    cr_expect_not_null(strstr(text, "Found 12 possible bugs.\n"), "%s", text);
    cr_expect(g_str_has_suffix(text, "      - no\n  and 2 more\n"), "%s", text);
}
