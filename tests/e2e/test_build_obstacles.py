"""Libraries whose own build stops, is absent, or leaves a part out."""

import json
import re

from rigs.libraries import BODY, CONFIGURED_SOURCE, FAULTY_SOURCE, HEADER, PLAIN, SOURCE
from rigs.project import Project
from rigs.sherpa import run, write_tree

LIBRARY = ("--only", "library")
CONFIGURED = {"tally.h": HEADER, "tally.c": CONFIGURED_SOURCE}


def record(project):
    return json.loads((project.fuzz / "out/.work/library/library.json").read_text())


def test_a_sanitizer_stops_no_generator(tmp_path):
    """The generator shares an object with the library, and the Makefile ignores its status."""
    files = {
        "Makefile": "tally.o: table.h\ntable.h: generate\n\t./generate | cat > $@\n"
        "generate: generate.o mix.o\n",
        "mix.c": "int mix(int seed) { return seed * 1000003; }\n",
        "generate.c": "#include <stdio.h>\nint mix(int);\n"
        'int main(void) { return mix(mix(7777)) == printf("#define TABLE 1\\n"); }\n',
        "tally.h": HEADER,
        "tally.c": '#include "table.h"\nint table = TABLE;\n' + FAULTY_SOURCE,
    }
    project = Project(tmp_path, files)
    assert "== Instrumentation stopped a tool of the build" in project.build()
    assert record(project)["system"] == "make"
    assert "AddressSanitizer: heap-buffer-overflow" in project.run(b"!")


def test_a_build_that_made_none_of_the_api_has_failed_and_says_why(tmp_path):
    files = {
        **CONFIGURED,
        "Makefile": "all: mix.o tally.o\ntally.o: config.h\nconfig.h:\n"
        "\t@echo half > $@; echo the table is corrupt >&2; false\n",
        "mix.c": "int mix(int seed) { return seed; }\n",
    }
    output = Project(tmp_path, files, library={"system": "make"}).build(*LIBRARY, status=1)
    verdict = output.partition("build.py: error: ")[2]
    assert verdict.startswith("make could not build the project: the table is corrupt [Makefile:4")
    assert "build.py: note: the command was: make -k CC=clang" in verdict


def test_what_the_build_left_out_or_assembled_itself_is_linked(tmp_path):
    source = "int left(void), bare(void), aid(void);\n" + SOURCE.replace(
        "return count", "return count + left() + bare() + aid()"
    )
    files = {
        "Makefile": "all: tally.o tools/aid.o left.o bare.o\nleft.o: absent.txt\n"
        "bare.o:\n\tas -o $@ bare.asm\n",
        "tally.h": HEADER,
        "tally.c": source,
        "left.c": "int left(void) { return 0; }\n",
        "unused.c": "int unused(void) { return 0; }\nint memcmp(void) { return 0; }\n",
        "tools/aid.c": "#define OF(x) int a##x(void) { return 0; }\nOF(id)\n",
        "bare.asm": ".globl bare\nbare: ret\n",
    }
    project = Project(tmp_path, files)
    project.build()
    units = {unit["file"].partition("/src/")[2]: unit["own"] for unit in record(project)["units"]}
    assert units == {"tally.c": True, "left.c": True, "tools/aid.c": False, "bare.o": False}


def test_cmake_is_taken_past_what_the_library_can_do_without(tmp_path):
    script = """\
cmake_minimum_required(VERSION 99.0)
project(tally VERSION v-unknown LANGUAGES C ISPC)
find_package(AnAbsentPackage
    REQUIRED) # (for packaging
include(FetchContent)
FetchContent_Declare(aids GIT_REPOSITORY ${CMAKE_SOURCE_DIR}/absent)
FetchContent_MakeAvailable(aids)
add_subdirectory(deps/absent)
if(${NOTHING} STREQUAL "x")
endif()
file(WRITE ${CMAKE_BINARY_DIR}/config.h "")
add_library(tally tally.c deps/absent/part.c)
target_include_directories(tally PRIVATE ${CMAKE_BINARY_DIR})
target_include_directories(tally SYSTEM PUBLIC .)
target_link_libraries(tally PRIVATE aids::aids)
add_custom_target(manual COMMAND an-absent-tool)
add_dependencies(tally manual)
"""
    project = Project(tmp_path, {**CONFIGURED, "CMakeLists.txt": script})
    project.build(*LIBRARY)
    assert (record(project)["system"], record(project)["exported"]) == ("cmake", ["tally_parse"])
    assert "-isystem" not in json.dumps([project.described("flags"), project.described("units")])
    assert any("AnAbsentPackage" in error for error in record(project)["passed_over"])
    assert (project.source / "CMakeLists.txt").read_text() == script


def test_meson_is_taken_past_them_too(tmp_path):
    script = """\
project('tally', 'c', meson_version: '>=99')
aids = dependency('an-absent-package', method: 'pkg-config')
configure_file(output: 'config.h', configuration: {})
library('tally', 'tally.c', dependencies: aids)
"""
    project = Project(tmp_path, {**CONFIGURED, "meson.build": script})
    project.build(*LIBRARY)
    assert (record(project)["system"], record(project)["exported"]) == ("meson", ["tally_parse"])


def test_and_so_are_autoconf_and_its_script(tmp_path):
    script = """\
AC_PREREQ([99])
AC_INIT([tally], [1])
AC_CONFIG_HEADERS([config.h])
ABSENT_DOC_CHECK([1.0], [--flavour (plain)])
AC_MSG_ERROR([the manual needs TeX])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
"""
    files = {**CONFIGURED, "configure.ac": script, "Makefile.in": "tally.o: tally.c\n"}
    project = Project(tmp_path, files)
    project.build(*LIBRARY)
    assert record(project)["system"] == "autotools"
    assert record(project)["passed_over"][-2:] == [
        "the macro ABSENT_DOC_CHECK is not defined",
        "configure: error: the manual needs TeX",
    ]


def test_a_part_is_taken_only_once_the_missing_package_has_been_asked_for(tmp_path):
    files = {
        **PLAIN,
        "configure": "echo 'error: tinycrc is required'; exit 1\n",
        "crc.c": "#include <tinycrc.h>\n",
    }
    output = Project(tmp_path / "whole", files).build(*LIBRARY, status=1)
    assert output.endswith("build.py: note: the rest builds without crc.c\n")
    Project(tmp_path / "part", files, library={"exclude": ["crc.c"]}).build(*LIBRARY)


def test_sources_alone_get_their_configuration_and_ignore_other_platforms(tmp_path):
    template = """\
#cmakedefine HAVE_SYS_TYPES_H 1
#cmakedefine HAVE_WINDOWS_H 1
#cmakedefine01 HAVE_STRNLEN
#cmakedefine01 HAVE_NO_SUCH_CALL
#define SIZEOF_SHORT @SIZEOF_SHORT@
#define VERSION "@PROJECT_VERSION@"
"""
    checks = """\
#if !HAVE_CONFIG_H || !HAVE_SYS_TYPES_H || HAVE_WINDOWS_H || !HAVE_STRNLEN || HAVE_NO_SUCH_CALL
#error
#endif
_Static_assert(SIZEOF_SHORT == 2 && sizeof VERSION == 2, "");
"""
    files = {
        **CONFIGURED,
        "tally.c": CONFIGURED_SOURCE + checks,
        "cmake/config.h.cmake.in": template,
        "console.c": "#include <windows.h>\n" * 100,
        "extra.h": "#ifdef EXTRA_IMPLEMENTATION\nint extra(void) { return 0; }\n#endif\n",
    }
    project = Project(tmp_path, files)
    project.build(*LIBRARY)
    assert record(project)["exported"] == ["extra", "tally_parse"]


def test_an_amalgamation_gives_way_to_its_parts_and_old_c_is_allowed(tmp_path):
    old = "old() { return later(); }\n"
    project = Project(tmp_path, {**PLAIN, "all.c": f"{SOURCE}int old;\n", "old.c": old})
    project.build(*LIBRARY)
    assert project.names("units") == ["old.c", "tally.c"]


def test_the_commonest_error_is_told_first(tmp_path):
    files = {"tally.h": HEADER, "a.c": "not C", "b_win.c": "neither"}
    files |= {"c.c": "#include <tinycrc.h>\n", "d.c": "#include <tinycrc.h>\n" + SOURCE}
    verdict = Project(tmp_path, files).build(*LIBRARY, status=1).partition("build.py: error: ")[2]
    assert re.findall(r"(\S+) does not compile", verdict) == ["src/d.c", "src/c.c", "src/a.c"]
    assert "build.py: note: the command was: clang -c src/d.c -I" in verdict


def test_a_newer_standard_is_found_by_trying(tmp_path):
    newer = "#include <initializer_list>\nconsteval int one() { return 1; }\n"
    sources = Project(tmp_path / "sources", {"tally.h": HEADER, "tally.cc": SOURCE, "a.cc": newer})
    headers = Project(tmp_path / "headers", {"tally.h": f"#include <stddef.h>\n{newer}{BODY}"})
    for project in (sources, headers):
        project.build(*LIBRARY)
        assert (record(project)["flags"], record(project)["failed"]) == (["-std=gnu++20"], [])


def test_bazel_files_are_read_for_sources_prefixes_and_flags(tmp_path):
    rules = """\
load("//build:flags.bzl", FLAGS = "COMMON")
package(default_visibility = ["//visibility:public"])
filegroup(name = "code", srcs = glob(["lib/**/*.cc"], exclude = ["**/old.cc", "lib/os_*"]))
my_cc_library(
    name = "tally",
    srcs = [":code"] + select({
        "@platforms//os:windows": ["lib/os_a.cc"],
        "@platforms//os:linux": ["lib/os_b.cc"],
        "//conditions:default": ["lib/os_c.cc"],
    }),
    hdrs = ["api/tally.h"],
    strip_include_prefix = "api",
    include_prefix = "count",
    copts = FLAGS,
    local_defines = ["MINE=%s" % "2"],
    deps = ["//third_party/base", "@elsewhere//:unused"],
)
cc_library(name = "mocks", testonly = True, srcs = ["mocks.cc"])
"""
    checks = (
        '#include <base.h>\nstatic_assert(MINE + BASE + RC == 6 && __cplusplus == 202002, "");\n'
    )
    files = {
        "MODULE.bazel": "",
        ".bazelrc": "build --cxxopt=-DRC=1\nbuild:other --cxxopt=-DRC=9\n",
        "BUILD.bazel": rules,
        "build/flags.bzl": 'COMMON = ["-std=c++20", "-fgcc-only"]\n',
        "third_party/base/BUILD": 'cc_library(name="base", includes=["in"], defines=["BASE=3"])',
        "third_party/base/in/base.h": "",
        "api/tally.h": HEADER,
        "lib/deep/tally.cc": checks + FAULTY_SOURCE.replace("tally.h", "count/tally.h"),
        **dict.fromkeys(
            ["lib/old.cc", "lib/os_a.cc", "lib/os_b.cc", "lib/os_c.cc", "mocks.cc"], ""
        ),
    }
    project = Project(tmp_path, files)
    project.build()
    assert record(project)["system"] == "bazel"
    assert project.names("units") == ["lib/deep/tally.cc", "lib/os_b.cc"]
    assert project.names("installed_headers") == ["api/tally.h"]
    assert f"{project.source}/lib/deep/tally.cc:" in project.run(b"!")


def test_a_finding_and_coverage_name_the_grammar(tmp_path):
    grammar = """\
%{
#include "tally.h"
static const unsigned char *next, *end;
static int yylex(void) { return next < end ? *next++ : 0; }
static void yyerror(const char *why) {}
static int weights[2];
%}
%%
all: '!' { weights[end - next + 2] = 1; } | ',';
%%
int tally_parse(const unsigned char *data, size_t size)
{
    next = data, end = data + size;
    return yyparse();
}
"""
    files = {
        "Makefile": "all:\n\tmkdir out; bison -o out/rules.c lib/rules.y\n"
        "\tcd out && $(CC) -I.. -c rules.c\n",
        "tally.h": HEADER,
        "lib/rules.y": grammar,
        "fuzz/corpus/seed": "!",
    }
    done = run(write_tree(tmp_path / "repo", files), tmp_path / "out", "--report-only", runs=2000)
    (finding,) = done.summary["findings"]
    assert (finding["file"], finding["line"]) == ("lib/rules.y", 9)
    lcov = (done.out / "coverage/lcov.info").read_text()
    of_grammar = lcov.partition("SF:lib/rules.y\n")[2].partition("end_of_record")[0]
    assert "FN:12,tally_parse\n" in of_grammar and re.search(r"^DA:14,[1-9]", of_grammar, re.M)
    rows = json.loads((done.out / "coverage/coverage.json").read_text())["files"]
    assert {row["file"]: row["functions"]["total"] for row in rows}["lib/rules.y"] == 3
