/* The runner's part for Jazzer and the JVM. language.h has the contracts. */
#pragma once

#include "crash/java.h"
#include "runner/language.h"

#define JAVA_PROGRAM "Repro.java"

Remarks java_remark(const Report *report, const Api *api);

Calls *java_traced_calls(const Api *api, const char *output, const Report *report);

const char *java_replay_flag(const Report *report);

GStrv java_environment(const FuzzerLimits *limits, Purpose purpose);

MUST_CHECK GString *java_shrink(const Step *step, const Fuzzer *fuzzer, const GString *input,
                                double seconds, GError **error);

MUST_CHECK bool java_run_controls(const Step *step, Crash *crash, double seconds, GError **error);

/* The two parts of a report's `source`, as whole lines. */
char *java_imports(const char *source);
char *java_statements(const char *source, const char *indent);

char *java_print_program(const Crash *crash);

MUST_CHECK bool java_run_program(const Step *step, const Crash *crash, const char *text,
                                 double seconds, SandboxResult *result, GError **error);

MUST_CHECK bool java_write_test(const Finding *finding, const Step *step, const Fuzzer *fuzzer,
                                const Folder *folder, GError **error);
