"""fuzz/build.py on its own, as someone without Sherpa runs it."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from rigs.libraries import (
    BODY,
    CONFIGURED_SOURCE,
    FAULTY_SOURCE,
    HARNESS,
    HEADER,
    PLAIN,
    PROGRAM,
    SOURCE,
)
from rigs.project import Project
from rigs.sherpa import ROOT, require, write_tree

OVERFLOW = "AddressSanitizer: heap-buffer-overflow"


# A library with a private header, and a program with a source of its own.
WITH_TOOL = {
    "tally.h": HEADER,
    "inner.h": "",
    "tally.c": CONFIGURED_SOURCE,
    "options.c": "int read_options(void) { return 0; }\n",
    "main.c": PROGRAM,
}
MAKEFILE = """\
all: libtally.a tool
libtally.a: tally.o
\tar rcs $@ tally.o
tool: main.o options.o
\t$(CC) -o $@ main.o options.o
install:
\tinstall -m 644 tally.h $(DESTDIR)/nonexistent/include
"""
BUILD_SYSTEMS = {
    "cmake in src/build/cmake": {
        "Makefile": "all:\n\tfalse\n",
        "bindings/CMakeLists.txt": "project(other)\n",
        "build/cmake/CMakeLists.txt": """\
project(tally C)
file(WRITE ${CMAKE_BINARY_DIR}/config.h "")
include_directories(${CMAKE_BINARY_DIR})
add_library(tally ../../tally.c)
add_library(options ../../options.c)
install(TARGETS tally DESTINATION lib)
install(FILES ../../tally.h DESTINATION include)
""",
    },
    "meson": {
        "meson_options.txt": "option('unitTests', type: 'feature', value: 'enabled')\n",
        "meson.build": """\
project('tally', 'c')
dependency('a-test-framework', required: get_option('unitTests'))
configure_file(output: 'config.h', configuration: {})
library('tally', 'tally.c', install: true)
static_library('options', 'options.c')
install_headers('tally.h')
""",
    },
    "autotools": {
        "configure.ac": """\
AC_INIT([tally], [1])
AM_INIT_AUTOMAKE([foreign])
AC_ARG_ENABLE([docs], AS_HELP_STRING([--disable-docs], [no manual]), [], [AC_MSG_ERROR([no TeX])])
AC_PROG_CC
AC_PROG_RANLIB
AC_CONFIG_HEADERS([config.h])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
""",
        "Makefile.am": """\
lib_LIBRARIES = libtally.a
libtally_a_SOURCES = tally.c inner.h
include_HEADERS = tally.h
bin_PROGRAMS = tool
tool_SOURCES = main.c options.c
""",
    },
    "configure": {
        "configure": "[ $# = 0 ] && touch config.h && cp Makefile.in Makefile\n",
        "Makefile.in": MAKEFILE,
    },
    "make": {
        "Makefile": ".if 1\n" + MAKEFILE + ".endif\ntally.o: config.h\nconfig.h:\n\ttouch $@\n"
    },
}


@pytest.mark.parametrize(
    ("rung", "tool"),
    zip(BUILD_SYSTEMS, ("cmake", "meson", "automake", "make", "bmake")),
)
def test_each_build_system_tells_the_sources_and_the_public_headers(tmp_path, rung, tool):
    require(shutil.which(tool), f"{tool} is not installed")
    project = Project(tmp_path, {**WITH_TOOL, **BUILD_SYSTEMS[rung]})
    output = project.build("--only", "library")
    assert re.findall("== Building the library: (.*)", output) == [rung]
    assert project.names("units") == ["tally.c"]
    assert project.names("installed_headers") == ["tally.h"]


def test_a_glob_of_installed_headers_takes_none_from_the_folders_below(tmp_path):
    makefile = "all:\n\t$(CC) -c lib/tally.c\ninstall:\n\tinstall lib/*.h /nonexistent\n"
    files = {"lib/tally.h": HEADER, "lib/tally.c": SOURCE, "lib/cli/common.h": ""}
    project = Project(tmp_path, {**files, "Makefile": makefile})
    project.build("--only", "library")
    assert project.names("installed_headers") == ["lib/tally.h"]


def test_the_subfolder_with_the_code_is_built_even_past_the_wrapper(tmp_path):
    makefile = f"all:\n\ttouch config.h\n\t{shutil.which('cc')} -c tally.c\n"
    files = {
        "Makefile": makefile,
        "tally.h": HEADER,
        "tally.c": '#include "config.h"\n' + FAULTY_SOURCE,
    }
    project = Project(tmp_path, {f"tally/{name}": text for name, text in files.items()})
    assert "Building the library: make in src/tally" in project.build()
    assert OVERFLOW in project.run(b"!")


def test_a_header_is_compiled_in_the_language_that_it_is_written_in(tmp_path):
    project = Project(tmp_path, {"tally.h": "#include <cstddef>\ninline " + BODY})
    project.build("--only", "library")
    assert project.described("language") == "c++"


def test_the_flags_of_repairs_reach_only_the_language_that_they_are_for(tmp_path):
    files = {
        "Makefile": "all:\n\t$(CXX) -std=c++11 -c old.c\n\t$(CXX) -std=c++11 -c new.cc\n",
        "old.c": "#include <stdlib.h>\nold(void) { int *new = malloc(4); return *new; }\n",
        "new.cc": "std::optional<int> fresh() { return 1; }\n",
    }
    flags = ["-xc", "-Wno-implicit-int", "-std=gnu++17", "-includeoptional"]
    project = Project(tmp_path, files, library={"system": "make", "flags": flags})
    project.build("--only", "library")
    assert project.described("exported") == ["_Z5freshv", "old"]
    assert all("-Wno-implicit-int" in unit["flags"] for unit in project.described("units"))


def test_a_failure_says_where_to_find_what_is_missing(tmp_path):
    files = {
        ".gitmodules": '[submodule "crc"]\n\tpath = deps/crc\n',
        "CMakeLists.txt": 'project(a NONE)\noption(WITH_CRC "" ON)\nadd_subdirectory(deps/crc)\n',
        "tally.c": '#include "aids.h"\n',
        "tests/aids.h": "",
        "win32/aids.h": "",
    }
    lines = Project(tmp_path, files).build(status=1).splitlines()
    assert "build.py: error: the submodule deps/crc is empty" in lines
    assert "build.py: note: cmake leaves parts out with -DWITH_CRC=OFF" in lines
    assert "build.py: note: the header aids.h is in tests" in lines


def test_a_macro_that_a_harness_insists_on_is_found_in_the_build_files(tmp_path):
    script = "set(modes fast slow)\nforeach(mode ${modes})\nadd_definitions(-DFUZZ_MODE=${mode})\n"
    project = Project(tmp_path, {**PLAIN, "fuzz/CMakeLists.txt": script})
    write_tree(project.fuzz, {"tally.c": '#error "FUZZ_MODE is not set"\n'})
    assert "note: the project compiles with -DFUZZ_MODE=fast\n" in project.build(status=1)


def test_a_makefile_cannot_keep_the_instrumentation_out(tmp_path):
    makefile = """\
CC = gcc
CFLAGS = -O3 -DNDEBUG -Wall -Werror -fno-sanitize=all -fconserve-stack -flto
libtally.so: tally.o
\tgcc -shared -Wl,--no-undefined -o $@ tally.o && rm tally.o
tally.o: config.h
config.h:
\ttouch $@
"""
    source = '#include "config.h"\n#ifdef NDEBUG\n#error\n#endif\nstatic int unused;\n'
    files = {"Makefile": makefile, "tally.h": HEADER, "tally.c": source + FAULTY_SOURCE}
    project = Project(tmp_path, {**files, "tally.o": "left by an earlier build"})
    project.build()

    report = project.run(b"!")
    assert OVERFLOW in report
    assert f"{project.source}/tally.c:" in report
    assert sorted(path.name for path in project.source.iterdir()) == sorted([*files, "tally.o"])


def test_programs_tests_and_harnesses_stay_out_of_the_library(tmp_path):
    makefile = "all: viewer.o tool\ntool:\n\t$(CC) -I. *.c tests/*.c third_party/*.c -o $@\n"
    files = {
        **PLAIN,
        "Makefile": makefile,
        "tool.c": "int usage(void) { return 1; }\n" + PROGRAM,
        "viewer.c": "#include <a_gui_library.h>\n" * 50 + PROGRAM,
        "entry.c": HARNESS,
        "tally_test.c": "int check_one(void) { return 0; }",
        "tests/helper.c": "int check_two(void) { return 0; }",
        "tests/helper.h": "int check_two(void);",
        "third_party/other.c": "int vendored(void) { return 0; }",
    }
    project = Project(tmp_path, files)
    assert "failed" not in project.build("--only", "library").replace("command failed", "")
    assert project.described("exported") == ["tally_parse"]
    assert [os.path.basename(path) for path in project.described("headers")] == ["tally.h"]


def test_a_library_keeps_its_only_source_although_that_has_a_main(tmp_path):
    project = Project(tmp_path, {"tally.h": HEADER, "tally.c": FAULTY_SOURCE + PROGRAM})
    project.build()
    assert OVERFLOW in project.run(b"!")


def test_a_source_for_another_platform_is_left_out(tmp_path):
    project = Project(tmp_path, {**PLAIN, "win.c": "#include <windows.h>\n"})
    assert "src/win.c does not compile" in project.build()


def test_a_header_named_like_a_standard_one_hides_nothing(tmp_path):
    files = {**PLAIN, "string.h": "#error\n", "tally.c": "#include <string.h>\n" + SOURCE}
    project = Project(tmp_path, files)
    project.build()
    assert "Executed" in project.run(b"a,b")


def test_a_build_system_that_hangs_gives_way_to_the_next(tmp_path):
    files = {**PLAIN, "Makefile": "all:\n\tsleep 600\n"}
    output = Project(tmp_path, files, library={"time_limit_sec": 4}).build()
    assert "make passed the time limit of 4 s" in output
    assert "Built fuzz/out/tally" in output


def test_inline_functions_do_not_pass_for_a_library_that_is_broken(tmp_path):
    header = HEADER + "static inline int tally_one(void) { return 1; }\n"
    output = Project(tmp_path, {"tally.h": header, "tally.c": CONFIGURED_SOURCE}).build(status=1)
    assert "src/tally.c:1:10: fatal error: 'config.h' file not found" in output


def test_one_fuzzer_that_fails_stops_no_other(tmp_path):
    names = ("absent", "broken", "tally")
    project = Project(tmp_path, PLAIN, fuzzers=[{"name": n, "source": f"{n}.c"} for n in names])
    write_tree(project.fuzz, {"broken.c": "not C", "out/broken": "from an earlier build"})
    output = project.build(status=1)
    assert "no such source file: fuzz/absent.c" in output
    assert "fuzz/broken.c:1:1: error" in output
    assert [name for name in names if (project.fuzz / "out" / name).exists()] == ["tally"]


def test_the_library_is_built_again_only_when_it_must_be(tmp_path):
    project = Project(tmp_path, PLAIN)
    assert "Building the library" in project.build()
    assert "Building the library" not in project.build()

    write_tree(project.source, {"tally.c": FAULTY_SOURCE})
    project.build()
    assert OVERFLOW in project.run(b"!")

    write_tree(project.fuzz, {"out/artifacts/crash-1": "!"})
    assert "Building the library" in project.build("--clean")
    assert (project.fuzz / "out/artifacts/crash-1").exists()


def test_the_environment_chooses_compiler_flags_engine_and_folder(tmp_path):
    compiler = next(
        filter(None, map(shutil.which, [f"clang-{n}" for n in range(30, 16, -1)])), None
    )
    logging = f'#!/bin/sh\necho "$0 $*" >> {tmp_path}/calls\nexec {compiler or "clang"} %s "$@"\n'
    engine = """\
extern "C" int LLVMFuzzerTestOneInput(const char *, unsigned long);
int main() { LLVMFuzzerTestOneInput(",", 1); return ENGINE; }
"""
    tools = {"my-cc": logging % "", "my-cxx": logging % "--driver-mode=g++", "engine.cc": engine}
    write_tree(tmp_path, tools)
    (tmp_path / "my-cc").chmod(0o755)
    (tmp_path / "my-cxx").chmod(0o755)

    project = Project(tmp_path, {**PLAIN, "tally.c": "int given = GIVEN;\n" + SOURCE})
    project.build(
        CC=f"{tmp_path}/my-cc",
        CXX=f"{tmp_path}/my-cxx",
        CFLAGS="-DGIVEN=1 -fsanitize=undefined",
        CXXFLAGS="-DENGINE=42 -fsanitize=undefined",
        LIB_FUZZING_ENGINE=f"{tmp_path}/engine.cc",
        OUT=f"{tmp_path}/elsewhere",
    )
    calls = (tmp_path / "calls").read_text()
    assert "my-cc " in calls and "my-cxx " in calls
    assert "address" not in calls and "fuzzer-no-link" not in calls
    assert subprocess.run([tmp_path / "elsewhere/tally"]).returncode == 42
    assert not project.fuzzer.exists()


def test_a_recipe_reads_the_same_however_it_was_saved(tmp_path):
    project = Project(tmp_path, {"tally.h": "#include <stddef.h>\nstatic " + BODY})
    recipe = {"language": "C", "library": {"system": "Headers"}, "harness": None}
    recipe["fuzzers"] = [{"name": "tally", "source": "tally.c", "dictionary": None}]
    text = "\ufeff" + json.dumps(recipe, indent=1).replace("\n", "\r\n\r\n")
    write_tree(project.fuzz, {"recipe.json": text})
    assert "Built fuzz/out/tally" in project.build()


@pytest.mark.parametrize(
    ("recipe", "variables", "message"),
    [
        ({"library": {"flgas": []}}, {}, "library has no key 'flgas'"),
        ({"fuzzers": [{"name": "", "source": "a.c"}]}, {}, "a fuzzer lacks its name"),
        ({"library": {"system": "scons"}}, {}, "library.system takes auto, cmake"),
        ({"library": {"subdir": "../fuzz"}}, {}, "no such source folder"),
        ({"library": {"exclude": ["*.c"]}}, {}, "found no library code"),
        ({}, {"CC": "no-such-cc"}, "the compiler no-such-cc was not found"),
    ],
)
def test_a_mistake_gets_a_message(tmp_path, recipe, variables, message):
    last = Project(tmp_path, PLAIN, **recipe).build(status=1, **variables).splitlines()[-1]
    assert last.startswith("build.py: error: ") and message in last


def test_measuring_delivers_what_it_has_when_time_runs_out(tmp_path):
    source = "#include <unistd.h>\n" + SOURCE.replace("count++", "pause()")
    project = Project(tmp_path, {**PLAIN, "tally.c": source})
    project.build("--only", "library")
    write_tree(project.fuzz / "corpus/tally", {str(number): "," for number in range(600)})

    tools = shutil.copytree(ROOT / "services/runner/measure/embedded", tmp_path / "tools")
    write_tree(tools, {"limits.json": "{}"})
    command = [sys.executable, "-B", tools / "measure.py"]
    command += ["--seconds", "6", "--fuzz", project.fuzz, "--work", project.fuzz / "out/.work"]
    command += ["--corpora", project.fuzz / "corpus", "--out", project.fuzz / "out"]
    command += ["--programs", project.fuzz / "out"]
    environment = {"PATH": os.environ["PATH"], "PYTHONPATH": str(project.fuzz)}
    subprocess.run(command, env=environment, check=True, timeout=120)

    report = json.loads((project.fuzz / "out/coverage.json").read_text())
    assert report["gaps"] == ["the replay of tally ran out of time"]
    assert report["totals"]["functions"] == {"covered": 1, "total": 1}


def test_a_harness_may_name_a_header_after_the_folder_of_the_checkout(tmp_path):
    project = Project(tmp_path, PLAIN)
    assert '"tally.h"' in HARNESS
    write_tree(project.fuzz, {"tally.c": HARNESS.replace('"tally.h"', '"tally-1.0/tally.h"')})
    project.build()


@pytest.mark.parametrize("linkage", ["static", ""])
def test_forced_inlining_in_a_large_source_stays_only_where_it_is_needed(tmp_path, linkage):
    body = "".join(f"if (text[{i}]) puts(text + {i});" for i in range(30))
    source = f"""\
#include <stdio.h>
{linkage} inline __attribute__((always_inline)) void forced(char *text) {{ {body} }}
void both(char *one, char *other) {{ forced(one); forced(other); }}
/* {"padding " * 30000} */
"""
    project = Project(tmp_path, {"Makefile": "large.o:\n", "large.c": source})
    project.build("--only", "library")
    archive = project.fuzz / "out/.work/library/library.a"
    symbols = subprocess.run(["nm", archive], capture_output=True, text=True, check=True).stdout
    assert re.findall(r"(\w) forced$", symbols, re.MULTILINE) == (["t"] if linkage else [])


def test_the_libraries_of_unpacked_packages_are_linked(tmp_path):
    source = "int crc(int);\n" + SOURCE.replace("return count", "return crc(count)")
    project = Project(tmp_path, {**PLAIN, "tally.c": source})
    folder = project.fuzz / "out/.work/sysroot/usr/lib"
    write_tree(folder, {"crc.c": "int crc(int value) { return value; }\n"})
    subprocess.run(["cc", "-shared", "-o", "libtinycrc.so", "crc.c"], cwd=folder, check=True)
    project.build()


def test_a_harness_may_size_an_array_by_an_empty_input(tmp_path):
    project = Project(tmp_path, PLAIN)
    write_tree(project.fuzz, {"tally.c": HARNESS.replace("return 0", "char copy[size]; return 0")})
    project.build()
    assert "runtime error" not in project.run(b"")


def test_a_template_that_libfuzzer_also_uses_stays_instrumented(tmp_path):
    source = """#include "tally.h"
#include <string>
#include <vector>
int tally_parse(const unsigned char *data, size_t size)
{
    auto *gone = new std::vector<std::string>;
    delete gone;
    std::vector<std::string> copy;
    copy = *gone;
    return 0;
}
"""
    project = Project(tmp_path, {"tally.h": HEADER, "tally.cc": source}, language="c++")
    project.build()
    assert "heap-use-after-free" in project.run(b"")
