/* The reports of Jazzer and the JVM. */
#pragma once

#include "crash/report.h"

#define JAVA_REPORT_OPENING "== Java Exception: "
#define JAVA_KIND_CLASS "missing-class"
#define JAVA_KIND_OTHER "uncaught-exception"

/* As report_parse. */
Report *java_parse_report(const char *output, const char *harness);

/* Whether one of Jazzer's detectors has raised it. */
bool java_is_detected(const Report *report);
