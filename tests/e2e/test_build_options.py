"""Projects that refuse an option which Sherpa gives their build system."""

import pytest
from rigs.libraries import CONFIGURED_SOURCE, HEADER
from rigs.project import Project

FILES = {"tally.h": HEADER, "tally.c": CONFIGURED_SOURCE}
CMAKE = """\
cmake_minimum_required(VERSION 3.16)
project(tally NONE)
option(TALLY_TOOLS "" ON)
option(TALLY_TESTS "" ON)
{}
enable_language(C)
file(WRITE ${{CMAKE_BINARY_DIR}}/config.h "")
add_library(tally tally.c)
target_include_directories(tally PUBLIC ${{CMAKE_BINARY_DIR}})
"""
NO_TESTS_HERE = 'if(TALLY_TESTS)\nmessage(FATAL_ERROR "no test framework")\nendif()\n'
NEEDS_TOOLS = 'if(NOT TALLY_TOOLS)\nmessage(FATAL_ERROR "{}")\nendif()\n'
# Its action runs for --disable-fuzzing too.
AUTOCONF = """\
AC_INIT([tally], [1])
AC_ARG_ENABLE([fuzzing], AS_HELP_STRING([--enable-fuzzing], [x]),
    [AC_MSG_FAILURE([no engine for --enable-fuzzing])])
{}
AC_CONFIG_FILES([Makefile config.h])
AC_OUTPUT
"""
AUTOTOOLS = {"Makefile.in": "tally.o: tally.c\n", "config.h.in": ""}
MESON = """\
project('tally', 'c')
assert(get_option('tools'), 'the tables come from a generator')
configure_file(output: 'config.h', configuration: {})
library('tally', 'tally.c')
"""
CASES = {
    "autotools": ({**AUTOTOOLS, "configure.ac": AUTOCONF.format("")}, "--disable-fuzzing\n"),
    "cmake": (
        {"CMakeLists.txt": CMAKE.format(NEEDS_TOOLS.format("set TALLY_TOOLS") + NO_TESTS_HERE)},
        "-DTALLY_TOOLS=OFF\n",
    ),
    "meson": (
        {"meson.build": MESON, "meson_options.txt": "option('tools', type: 'boolean')"},
        "--buildtype=plain ",
    ),
    "make": (
        {
            "Makefile": "CC = cc -Iconfig\ntally.o: tally.c\n",
            "config/config.h": "",
        },
        "CC=clang CXX=clang++\n",
    ),
}


@pytest.mark.parametrize("system", CASES)
def test_a_failure_is_tried_again_without_the_added_options(tmp_path, system):
    files, withheld = CASES[system]
    project = Project(tmp_path, {**FILES, **files}, library={"system": system})
    assert f"== Trying {system} again without {withheld}" in project.build()
    assert project.names("units") == ["tally.c"]


def test_another_try_repeats_no_probe(tmp_path):
    probes = "enable_language(C)\ninclude(CheckTypeSize)\ncheck_type_size(short SHORT)\n"
    script = CMAKE.format(probes + NEEDS_TOOLS.format("set TALLY_TOOLS") + 'message("is ${SHORT}")')
    output = Project(tmp_path, {**FILES, "CMakeLists.txt": script}).build("--only", "library")
    first, _, second = output.partition("== Trying cmake again")
    assert "Check size of short" in first and "Looking for stdint.h" in first
    assert "Check size" not in second and "Looking for" not in second and "is 2\n" in second


def test_a_recipe_drops_one_that_no_failure_names(tmp_path):
    files = {**FILES, "CMakeLists.txt": CMAKE.format(NEEDS_TOOLS.format("why") + NO_TESTS_HERE)}
    broken = {**files, "tally.c": "not C"}
    verdict = Project(tmp_path / "plain", broken, library={"system": "cmake"}).build(status=1)
    verdict = verdict.partition("build.py: error: ")[2]
    assert "why" in verdict and "no test framework" not in verdict

    project = Project(tmp_path / "told", files, library={"drop_options": ["-DTALLY_TOOLS=*"]})
    assert "again" not in project.build()
    assert project.names("units") == ["tally.c"]


def test_the_failure_states_the_cause_that_is_left(tmp_path):
    script = AUTOCONF.format("no_such_tool\nAC_MSG_FAILURE([the byte order is unknown])")
    files = {**FILES, **AUTOTOOLS, "configure.ac": script, "tally.c": "not C"}
    output = Project(tmp_path, files, library={"system": "autotools"}).build(status=1)
    assert "build.py: error: configure failed: the byte order is unknown\n" in output
