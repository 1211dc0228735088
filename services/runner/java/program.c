/* Repro.java: the statements that a generated harness has printed, in a class of their own. */
#include "runner/java/java.h"

#include "base/text.h"
#include "runner/triage/workbench.h"
#include "sandbox/for_step.h"

#include <string.h>

#define IMPORT "import "
#define CLASS_PATH WORKBENCH_MOUNT ":" FUZZER_OUT_MOUNT "/*"
#define UNCAUGHT "Exception in thread \"main\" "
#define MAX_COMPILE_SEC 60.0
/* In which a JVM may start and load the library, so that only more of it shows a hang. */
#define START_SEC 3.0
/* A detector works only under Jazzer, which needs a harness. */
#define DETECTED                                                                         \
    "public class Detected { public static void fuzzerTestOneInput(byte[] none) throws " \
    "Throwable { Repro.main(null); } }\n"

extern const char embedded_repro_java_in[];

char *java_imports(const char *source)
{
    GString *imports = g_string_new(NULL);
    g_auto(GStrv) lines = text_lines(source);
    for (char **line = lines; *line && g_str_has_prefix(*line, IMPORT); line++)
        g_string_append_printf(imports, "%s\n", *line);
    return g_string_free(imports, false);
}

char *java_statements(const char *source, const char *indent)
{
    GString *statements = g_string_new(NULL);
    g_auto(GStrv) lines = text_lines(source);
    for (char **line = lines; *line; line++) {
        if (**line && !g_str_has_prefix(*line, IMPORT))
            g_string_append_printf(statements, "%s%s\n", indent, *line);
    }
    return g_string_free(statements, false);
}

/* The fuzzer's own limit or setting that the crash needs, if any. */
static const char *flag_for(const Report *report)
{
    return report->info->family == FAMILY_RECURSION    ? "-Xss512k"
           : report->info->family == FAMILY_ALLOCATION ? "-Xmx512m"
                                                       : "-ea";
}

char *java_print_program(const Crash *crash)
{
    const Report *report = crash->report;
    if (!crash->is_generated || !report->source)
        return NULL;
    g_autofree char *listed = java_imports(report->source);
    g_autofree char *imports = g_strconcat(listed, *listed ? "\n" : "", NULL);
    g_autofree char *statements = java_statements(report->source, "        ");
    g_autofree char *advice =
        java_is_detected(report)
            ? g_strdup_printf("Jazzer's detectors report these calls as %s.", report->kind)
            : g_strdup_printf("Run `java %s -cp LIBRARY.jar " JAVA_PROGRAM "` to see the %s.",
                              flag_for(report), report->kind);
    return text_expand(embedded_repro_java_in,
                       STRINGS("imports", imports, "advice", advice, "statements", statements),
                       NULL);
}

bool java_run_program(const Step *step, const Crash *crash, const char *text, double seconds,
                      SandboxResult *result, GError **error)
{
    g_auto(Workbench) bench = {step, .own = folder_make(step->own, "tmp/repro", error)};
    SandboxSpec spec = sandbox_spec_for(step);
    spec.mounts[0] = (SandboxMount){crash->fuzzer->out, FUZZER_OUT_MOUNT};
    spec.mounts[1] = (SandboxMount){bench.own, WORKBENCH_MOUNT, .writable = true};
    SandboxCommand compile = {
        STRINGS("javac", "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-proc:none", "-cp",
                (CLASS_PATH), JAVA_PROGRAM, "Detected.java"),
        .directory = WORKBENCH_MOUNT,
    };
    if (!bench.own || !folder_write_text(bench.own, JAVA_PROGRAM, text, error) ||
        !folder_write_text(bench.own, "Detected.java", DETECTED, error) ||
        !(bench.sandbox = sandbox_open(&spec, error)) ||
        !workbench_run(&bench, compile, MAX_COMPILE_SEC, result, error))
        return false;
    if (result->status != 0)
        return true;

    const char *const *alone =
        STRINGS("java", flag_for(crash->report), "-cp", (CLASS_PATH), "Repro");
    const char *const *detected =
        STRINGS("java", "-XX:+EnableDynamicAgentLoading", "-cp", (CLASS_PATH),
                "com.code_intelligence.jazzer.Jazzer", "--target_class=Detected", flags_one_run);
    SandboxCommand run = {java_is_detected(crash->report) ? detected : alone};
    sandbox_result_clear(result);
    if (!workbench_run(&bench, run, seconds + START_SEC, result, error))
        return false;
    g_string_replace(result->output, UNCAUGHT, "\n" JAVA_REPORT_OPENING, 1);
    return true;
}
