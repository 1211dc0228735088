/* The reports of Jazzer and the JVM. */
#pragma once

#include "crash/report.h"

#define JAVA_REPORT_OPENING "== Java Exception: "
#define JAVA_KIND_CLASS "missing-class"
#define JAVA_KIND_OTHER "uncaught-exception"

/* As report_parse. */
Report *java_parse_report(const char *output, const char *harness);

/* What a generated harness has traced of its last run, which it has shrunk if it could; or "". */
const char *java_last_script(const char *output);

/* Whether one of Jazzer's detectors has raised it. */
bool java_is_detected(const Report *report);
