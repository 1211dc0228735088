#include "fixer/dependencies.h"

#include <criterion/criterion.h>

Test(dependencies, each_way_to_miss_something_names_its_package)
{
    static const char *const cases[][2] = {
        {"a.c:1:10: fatal error: 'libfoo/a.h' file not found\n 1 | #include <libfoo/a.h>",
         "libfoo-dev"},
        {"a.c:1:10: fatal error: 'zlib.h' file not found\n 1 | #include \"zlib.h\"", "zlib1g-dev"},
        {"  Could NOT find OpenSSL, try to set the path", "libssl-dev"},
        {"Could not find a package configuration file provided by\n  \"Big_Num\" with",
         "libbig-num-dev"},
        {"meson.build:3:0: ERROR: Dependency \"glib-2.0\" not found, tried pkgconfig",
         "libglib2.0-dev"},
        {"meson.build:3:0: ERROR: C shared or static library 'foo' not found", "libfoo-dev"},
        {"Package 'libxml-2.0', required by 'virtual:world', not found", "libxml2-dev"},
        {"checking for a.h... no\nchecking for crc in -lbz2... no\nconfigure: error: x",
         "libbz2-dev"},
        {"checking for foo/bar.h... no\nconfigure: error: x", "libfoo-dev"},
        {"/bin/sh: 1: gperf: not found", "gperf"},
        {"make: nasm: No such file or directory", "nasm"},
        {"  No CMAKE_ASM_NASM_COMPILER could be found.", "nasm"},
        {"configure: error: this needs the library libbz2 to go on", "libbz2-dev"},
        {"CMake Error at a.txt:2 (message):\n  could not find libtinycrc\n", "libtinycrc-dev"},
        {"CMake Error at a.txt:2 (message):\n  Unable to find zlib.\n", "zlib1g-dev"},
        {"configure: error: libtinycrc is required", "libtinycrc-dev"},
        {"  None of the required 'tinycrc' found", "libtinycrc-dev"},
        {"ModuleNotFoundError: No module named 'jinja2'", "python3-jinja2"},

        {"a.c:1:10: fatal error: 'mine.h' file not found\n 1 | #include \"mine.h\"", ""},
        {"a.c:1:10: fatal error: 'config.h' file not found\n 1 | #include <config.h>", ""},
        {"a.c:1:10: fatal error: 'windows.h' file not found\n 1 | #include <windows.h>", ""},
        {"could not find library; cannot find libmine.a; libtoolize not found", ""},
        {"/bin/sh: 1: deploy: not found", ""},
        {"configure: error: the byte order is unknown\nzlib", ""},
        {"build.py: note: cmake leaves parts out with -DREQUIRE_NASM=OFF", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) stems = dependencies_missing(cases[i][0]);
        g_autofree char *package = *stems ? dependencies_package(*stems) : NULL;
        cr_expect_leq(g_strv_length(stems), 1, "%s", cases[i][0]);
        cr_expect_str_eq(package ? package : "", cases[i][1], "%s", cases[i][0]);
    }
}
