/* What the runner does differently for each language. Every fuzzer takes libFuzzer's flags. */
#pragma once

#include "runner/triage/finding.h"

struct LanguageTraits {
    /* As report_parse. */
    Report *(*parse)(const char *output, const char *harness);
    GStrv (*environment)(const FuzzerLimits *limits, Purpose purpose);
    /* Multiplies the time that an input may take, for a runtime that loads code as it goes. */
    int patience;
    int start_sec;     /* passes before libFuzzer starts its clock */
    bool counts_edges; /* libFuzzer knows how many there are in all */

    /*
     * For a fuzzer that is slow to start, the flag that makes it go on after a crash, and how the
     * report of such a crash begins. Both are NULL for one that is simply launched again.
     */
    const char *keep_going;
    const char *report_opening;

    /* A flag that makes a fuzzer start faster and still show this crash, or NULL; or itself NULL.
     */
    const char *(*replay_flag)(const Report *report);
    /* As shrink_input, and the most time that it gets. */
    GString *(*shrink)(const Step *step, const Fuzzer *fuzzer, const GString *input, double seconds,
                       GError **error);
    double shrink_sec;
    /* The calls that a harness has traced in its output; NULL if it traces none. */
    Calls *(*traced_calls)(const Api *api, const char *output, const Report *report);
    /* What the language's reports tell the judge besides their stacks; or NULL. */
    Remarks (*remark)(const Report *report, const Api *api);
    /* As controls_run, for a harness that runs its controls itself; or NULL. */
    bool (*run_controls)(const Step *step, Crash *crash, double seconds, GError **error);
    /* As repro_print_native and repro_run_native. */
    char *(*print_program)(const Crash *crash);
    bool (*run_program)(const Step *step, const Crash *crash, const char *text, double seconds,
                        SandboxResult *result, GError **error);
    /* Adds a test in the language's usual framework to a finding's folder; or NULL. */
    bool (*write_test)(const Finding *finding, const Step *step, const Fuzzer *fuzzer,
                       const Folder *folder, GError **error);

    const char *measure_script;
};

const LanguageTraits *traits_of(const Step *step);
