/* The JUnit test of a finding. */
#include "runner/java/java.h"

#include "base/text.h"
#include "crash/excerpt.h"

#include <string.h>

#define LINE_DIGITS 80

extern const char embedded_direct_test_java_in[], embedded_forked_test_java_in[];

/* In pieces, since a constant has room for only 64 KiB. */
static char *literals_of(const GString *input)
{
    g_autofree char *digits = g_base64_encode((const guchar *)input->str, input->len);
    GString *text = g_string_new(NULL);
    for (size_t at = 0, length = strlen(digits); at == 0 || at < length; at += LINE_DIGITS)
        g_string_append_printf(text, ",\n          \"%.*s\"", LINE_DIGITS, digits + at);
    return g_string_free(text, false);
}

/* A detector needs Jazzer, and a huge allocation fails only in a heap of a known size. */
static bool needs_own_jvm(const Report *report, const char *harness)
{
    return java_is_detected(report) || report->info->family == FAMILY_ALLOCATION ||
           strstr(harness, "fuzzerInitialize(String") ||
           !g_regex_match_simple("fuzzerTestOneInput\\s*\\(\\s*(final\\s+)?byte", harness,
                                 G_REGEX_RAW, 0);
}

/* For a finding that has no program, in the form of a report's `source`. */
static char *calls_of_harness(const char *name, const char *harness, const char *input)
{
    bool has_start =
        g_regex_match_simple("\\bvoid\\s+fuzzerInitialize\\b", harness, G_REGEX_RAW, 0);
    return g_strdup_printf("%s%s%s.fuzzerTestOneInput(java.util.Base64.getDecoder().decode(\n"
                           "    String.join(\"\"%s)));",
                           has_start ? name : "", has_start ? ".fuzzerInitialize();\n" : "", name,
                           input);
}

/* A harness lets only faults escape, but a mended library may refuse a program's input. */
static char *class_that_fails(const Finding *finding)
{
    const char *exception = finding->crash->report->exception;
    char *own = exception ? text_capture(exception, "^(java\\.[\\w.]+)") : NULL;
    if (finding->program && own)
        return own;
    g_free(own);
    return g_strdup(finding->program ? "Error" : "Throwable");
}

bool java_write_test(const Finding *finding, const Step *step, const Fuzzer *fuzzer,
                     const Folder *folder, GError **error)
{
    bool is_of_repository = g_str_has_prefix(fuzzer->harness, "../src/");
    g_autofree char *path = is_of_repository ? g_strdup(fuzzer->harness + strlen("../src/"))
                                             : g_strconcat("../fuzz/", fuzzer->harness, NULL);
    g_autofree char *harness = excerpt_read_job_source(path, step);
    g_autofree char *name = text_capture(path, "(?:^|/)(\\w+)\\.java$");
    if (!harness || !name)
        return true;
    g_autofree char *package = text_capture(harness, "^\\s*package\\s+([\\w.]+)\\s*;");
    g_autofree char *clause = package ? g_strdup_printf("package %s;\n\n", package) : g_strdup("");
    g_autofree char *method = text_capture(fuzzer->method, "^(\\w+)$");
    g_autofree char *input = literals_of(finding->crash->input);
    g_autofree char *test = g_strdup_printf("Finding%sTest", strrchr(finding->id, '-') + 1);
    g_autofree char *source = finding->program ? g_strdup(finding->crash->report->source)
                                               : calls_of_harness(name, harness, input);
    g_autofree char *imports = java_imports(source);
    g_autofree char *statements = java_statements(source, "      ");
    g_autofree char *fault = class_that_fails(finding);
    g_autofree char *text = text_expand(
        needs_own_jvm(finding->crash->report, harness) || method ? embedded_forked_test_java_in
                                                                 : embedded_direct_test_java_in,
        STRINGS("package", clause, "id", finding->id, "test", test, "harness", name, "method",
                method ? method : "", "input", input, "imports", imports, "statements", statements,
                "fault", fault),
        error);
    g_autofree char *file = g_strconcat(test, ".java", NULL);
    return text && folder_write_text(folder, file, text, error);
}
