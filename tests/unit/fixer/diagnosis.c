#include "fixer/diagnosis.h"

#include <criterion/criterion.h>

Test(diagnosis, every_code_has_a_log_and_a_remedy)
{
    static const char *const cases[][3] = {
        {"infra", "docker_daemon_unavailable", "Cannot connect to the Docker daemon at unix:///x"},
        {"infra", "buildkit_unavailable", "BuildKit is enabled but the buildx component is gone"},
        {"infra", "registry_dns_resolution_failed", "dial tcp: lookup r.example: no such host"},
        {"infra", "registry_tls_handshake_timeout", "net/http: TLS handshake timeout"},
        {"infra", "registry_or_network_unavailable", "pull access denied for runtime"},
        {"infra", "registry_or_network_unavailable",
         "CMake Error at a.cmake:1 (file):\n  fatal: Could not resolve host: git.example"},
        {"infra", "resource_exhausted", "a.c:1:1: error: x\nar: a.a: No space left on device"},
        {"infra", "build_command_timeout", "build.py: error: make passed the time limit of 9 s"},
        {"source", "no_fuzzer_binaries", "build.py: error: the recipe lists no fuzzers"},
        {"source", "missing_build_script", "python3: can't open file '/work/fuzz/build.py'"},
        {"source", "missing_source_file", "build.py: error: no such source file: fuzz/a.c"},
        {"source", "missing_source_file", "a.c:1:10: fatal error: 'b.h' file not found"},
        {"source", "link_error", "ld.lld: error: undefined symbol: crc"},
        {"source", "link_error", "a.c:(.text+0x1): undefined reference to `crc'"},
        {"source", "compile_error", "src/a b.c:3:1: error: expected ';'"},
        {"source", "compile_error", "a.c:3:2: error: \"No space left on device\""},
        {"source", "compile_error", "a.c:3:1: error: x\n    3 | puts(\"cannot fork\")"},
        {"source", "script_error", "/bin/sh: 1: yacc: not found"},
        {"source", "script_error", "Traceback (most recent call last):\nKeyError: 'a'"},
        {"unknown", "unknown_build_failure", "something else"},
        {"unknown", "unknown_build_failure", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Diagnosis) diagnosis = diagnose(cases[i][2]);
        cr_expect_str_eq(diagnosis.kind, cases[i][0], "%s", cases[i][2]);
        cr_expect_str_eq(diagnosis.code, cases[i][1], "%s", cases[i][2]);
        cr_expect(diagnosis.remedy && *diagnosis.cause, "%s", cases[i][2]);
    }
}

Test(diagnosis, a_package_is_advised_only_for_what_configure_lacks)
{
    g_auto(Diagnosis) refused = diagnose("build.py: error: configure failed: bad value 'x'\n"
                                         "configure: error: in `/work/src':\n");
    g_auto(Diagnosis) lacking = diagnose("build.py: error: configure failed: zlib not found\n");
    cr_expect_str_eq(refused.cause, "configure failed: bad value 'x'");
    cr_expect(g_str_has_prefix(refused.remedy, "Change library.options"));
    cr_expect(g_str_has_prefix(lacking.remedy, "Name what the build asks for"));
}

Test(diagnosis, the_cause_is_the_first_error_that_mattered)
{
    g_auto(Diagnosis) diagnosis = diagnose("viewer.c:1:10: fatal error: 'gui.h' file not found\n"
                                           "build.py: error: src/a.c does not compile\r\n"
                                           "src/a.c:3:1: error: first\r\n"
                                           "src/a.c:9:1: error: second\r\n");
    cr_assert_str_eq(diagnosis.cause, "src/a.c:3:1: error: first");
}

Test(diagnosis, the_cause_includes_cmakes_reason)
{
    g_auto(Diagnosis) diagnosis = diagnose("CMake Error at CMakeLists.txt:4 (message):\n"
                                           "  Could NOT find\n  Foo\n\n"
                                           "Call Stack (most recent call first):\n");
    cr_assert_str_eq(diagnosis.cause,
                     "CMake Error at CMakeLists.txt:4 (message): Could NOT find Foo");
}

static bool same_fingerprint(const char *one, const char *other)
{
    g_auto(Diagnosis) first = diagnose(one);
    g_auto(Diagnosis) second = diagnose(other);
    return g_str_equal(first.fingerprint, second.fingerprint);
}

Test(diagnosis, a_fingerprint_ignores_noise)
{
    cr_expect(same_fingerprint("a.c:3:1: error: x", "[1/9] a.o\na.c:40:12: error: x\ntook 2s"));
    cr_expect(same_fingerprint("a.c:1:1: error: x\nb.c:1:1: error: y",
                               "b.c:1:1: error: y\na.c:1:1: error: x\na.c:2:1: error: x"));
    cr_expect(same_fingerprint("/tmp/tmpab_1/f.o:(.text+0x1f): undefined reference to `crc'",
                               "/tmp/tmpzz9x/f.o:(.text+0xa0): undefined reference to `crc'"));
    cr_expect(same_fingerprint("make passed the time limit of 61 s",
                               "make passed the time limit of 7 s"));
}

Test(diagnosis, a_fingerprint_tells_errors_apart)
{
    cr_expect_not(same_fingerprint("ld: undefined symbol: sha1", "ld: undefined symbol: sha256"));
    cr_expect_not(same_fingerprint("a.c:1:1: error: x", "b.c:1:1: error: x"));
    cr_expect_not(same_fingerprint("a.c:1:1: error: x", "a.c:1:1: error: x\na.c:2:1: error: y"));
    cr_expect_not(same_fingerprint("something", "something else"));
}
