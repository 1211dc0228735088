/* The runner's part for Jazzer and the JVM. language.h has the contracts. */
#pragma once

#include "runner/language.h"

#define JAVA_REPORT_OPENING "== Java Exception: "
#define JAVA_KIND_CLASS "missing-class"
#define JAVA_KIND_OTHER "uncaught-exception"

Report *java_parse_report(const char *output, const char *harness);

Remarks java_remark(const Report *report, const Api *api);

Calls *java_traced_calls(const Api *api, const char *output, const Report *report);

/* Whether one of Jazzer's detectors has raised it. */
bool java_is_detected(const Report *report);

const char *java_replay_flag(const Report *report);

GStrv java_environment(const FuzzerLimits *limits, Purpose purpose);

MUST_CHECK GString *java_shrink(const Step *step, const Fuzzer *fuzzer, const GString *input,
                                double seconds, GError **error);

MUST_CHECK bool java_write_test(const Finding *finding, const Step *step, const Fuzzer *fuzzer,
                                const Folder *folder, GError **error);
