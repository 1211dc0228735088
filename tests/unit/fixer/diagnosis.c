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

Test(diagnosis, a_package_is_advised_only_where_one_could_help)
{
    static const struct {
        const char *log, *advice;
        bool lacks_package;
    } cases[] = {
        {"build.py: error: configure failed: bad value 'x'\nconfigure: error: in `/work/src':",
         "Change library.options"},
        {"build.py: error: configure failed: zlib not found", "Name what the build asks", true},
        {"CMake Error at a.txt:4 (message):\n  Choose a backend", "Change library.options"},
        {"CMake Error at a.txt:4 (message):\n  Could NOT find A", "Name what the build asks", true},
        {"build.py: error: make could not build the project: bad table [Makefile:4: a] Error 1",
         "Correct that step"},
        {"build.py: error: make could not build the project: sh: 1: m5: not found",
         "Name what the build asks", true},
        {"build.py: error: the build made none of the public API", "Put the option or target"},
        {"a.c:1:1: fatal error: 'windows.h' file not found", "That header is of another platform"},
        {"a.c:1:1: fatal error: 'a_config.h' file not found", "The project's own build should"},
        {"a.c:1:1: fatal error: 'boost/config.hpp' file not found", "Name the package", true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Diagnosis) diagnosis = diagnose(cases[i].log);
        cr_expect(g_str_has_prefix(diagnosis.remedy, cases[i].advice), "%s", cases[i].log);
        cr_expect_eq(diagnosis.lacks_package, cases[i].lacks_package, "%s", cases[i].log);
    }
}

Test(diagnosis, the_command_is_that_of_the_cause)
{
    g_auto(Diagnosis) first = diagnose("build.py: error: configure failed: bad value 'x'\n"
                                       "build.py: note: the command was: ./configure --a\n"
                                       "build.py: error: a.c does not compile\n"
                                       "build.py: note: the command was: clang -c a.c\n");
    g_auto(Diagnosis) untold = diagnose("build.py: error: configure failed: bad value 'x'\n"
                                        "build.py: error: a.c does not compile\n"
                                        "build.py: note: the command was: clang -c a.c\n");
    cr_expect_str_eq(first.cause, "configure failed: bad value 'x'");
    cr_expect_str_eq(first.command, "./configure --a");
    cr_expect_null(untold.command);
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
