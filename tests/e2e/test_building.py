"""`sherpa run` on repositories that need each rung of the ladder and each repair rule."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from rigs.libraries import BODY, CONFIGURED_SOURCE, HARNESS, HEADER, PLAIN, PROGRAM, SOURCE
from rigs.packages import serve_package
from rigs.sherpa import require, run, sherpa, write_tree

CMAKE = {
    "CMakeLists.txt": """\
cmake_minimum_required(VERSION 3.10)
project(tally C)
option(TALLY_BUILD_TESTS "" ON)
if(TALLY_BUILD_TESTS)
  find_package(ATestFramework REQUIRED)
endif()
file(WRITE ${CMAKE_BINARY_DIR}/config.h "")
add_library(tally SHARED lib/tally.c)
target_include_directories(tally PUBLIC include PRIVATE ${CMAKE_BINARY_DIR})
install(FILES include/tally.h DESTINATION include)
""",
    "include/tally.h": HEADER,
    "lib/tally.c": CONFIGURED_SOURCE,
}
MAKE = {
    "Makefile": "tool: tally.o tool.o\ntally.o: config.h\nconfig.h:\n\ttouch $(CURDIR)/$@\n",
    "tally.h": HEADER,
    "tally.c": CONFIGURED_SOURCE,
    "tool.c": PROGRAM,
}
SINGLE_HEADER = {
    "tally.h": f"{HEADER}#ifdef TALLY_IMPLEMENTATION\n{BODY}#endif\n",
    "convert.c": '#define TALLY_IMPLEMENTATION\n#include "tally.h"\n' + PROGRAM,
}
INLINE_HEADER = {"tally.h": "#include <stddef.h>\nstatic inline " + BODY}


def fuzz(tmp_path, files, *flags, status=0, out="résultat final", env=None):
    source = write_tree(tmp_path / "the répo", files)
    done = run(source, tmp_path / out, "--time", 120, "--fuzz-time", 1, *flags, env=env)
    assert done.status == status, done.text
    return done


def recipe_of(done):
    return json.loads((done.out / "fuzz/recipe.json").read_text())


def assert_fully_covered(done):
    assert done.summary["coverage"]["branches"] == {"covered": 4, "total": 4}


@pytest.mark.parametrize(
    ("system", "files"),
    [
        ("cmake", CMAKE),
        ("make", MAKE),
        ("sources", {**PLAIN, "Makefile": "help:\n\t@echo nothing\n"}),
        ("headers", SINGLE_HEADER),
        ("headers", INLINE_HEADER),
    ],
)
def test_each_rung_gives_a_fuzzer_that_builds_again_without_sherpa(tmp_path, system, files):
    done = fuzz(tmp_path, files)
    assert recipe_of(done)["library"]["system"] == system
    assert_fully_covered(done)

    out = done.out.rename(tmp_path / "déplacé ailleurs")
    fuzzer = (
        out / "fuzz/out" / json.loads((out / "fuzz/recipe.json").read_text())["fuzzers"][0]["name"]
    )
    fuzzer.unlink()
    command = [sys.executable, out / "fuzz/build.py"]
    subprocess.run(command, env={"PATH": os.environ["PATH"]}, check=True, timeout=120)
    subprocess.run([fuzzer, "-runs=10"], cwd=tmp_path, check=True, timeout=60)
    checkout = {str(p.relative_to(out / "src")) for p in (out / "src").rglob("*") if p.is_file()}
    assert checkout == set(files)


def test_subdir_chooses_the_library_and_own_harnesses_stay_out(tmp_path):
    files = {f"tally/{name}": text for name, text in MAKE.items()}
    files["tally/entry.c"] = "int from_harness(const char *text) { return *text; }\n" + HARNESS
    files["other/other.h"] = "int other_parse(const char *text);\n"
    files["other/other.c"] = "int other_parse(const char *text) { return *text ? 1 : 0; }\n"
    done = fuzz(tmp_path, files, "--subdir", "tally", "--harnesses", "generated")

    api = (done.out / "fuzz/api.json").read_text()
    assert "tally_parse" in api and "other_parse" not in api and "from_harness" not in api
    report = json.loads((done.out / "coverage/coverage.json").read_text())
    assert [row["file"] for row in report["files"]] == ["tally/tally.c"]


def test_libcxx_is_dropped(tmp_path):
    makefile = "CXXFLAGS = -stdlib=libc++\ntally.o: config.h\nconfig.h:\n\ttouch $@\n"
    source = CONFIGURED_SOURCE.replace("int count = 0;", "int count = std::to_string(size).size();")
    files = {"Makefile": makefile, "tally.h": HEADER, "tally.cc": "#include <string>\n" + source}
    done = fuzz(tmp_path, files)
    assert recipe_of(done)["library"]["drop_flags"] == ["-stdlib=libc++"]
    assert_fully_covered(done)
    assert (done.out / "fuzz/build_full.log").read_text().count("===== Step") >= 3


def test_a_second_main_is_renamed(tmp_path):
    done = fuzz(tmp_path, {**PLAIN, "fuzz/entry.c": HARNESS + PROGRAM}, "--harnesses", "existing")
    assert recipe_of(done)["harness"]["flags"] == ["-Dmain=sherpa_unused_main"]
    assert_fully_covered(done)


def test_the_result_names_fuzzers_that_dropped_out(tmp_path):
    quits = "#include <unistd.h>\n" + HARNESS.replace("return 0", "_exit(3)")
    own = {"fuzz/broken.c": '#include "gone.h"\n' + HARNESS, "fuzz/quits.c": quits}
    done = fuzz(tmp_path, {**PLAIN, **own}, "--fuzz-time", 4)
    assert "not every fuzzer built" in done.stdout
    assert "quits failed without a crash report" in done.stdout


LINKED_WITH_CRC = {
    "tally.h": HEADER,
    "tally.c": "int crc(int);\n" + SOURCE.replace("return count", "return crc(count)"),
    "Makefile": "libtally.so: tally.o\n\t$(CC) -shared -o $@ tally.o -Ltools -ltinycrc\n",
}


def test_a_source_that_passes_for_a_tool_is_linked_where_it_is_needed(tmp_path):
    files = {**LINKED_WITH_CRC, "tools/crc.c": "int crc(int value) { return value ^ 1; }\n"}
    files["Makefile"] += "libtally.so: tools/libtinycrc.a\n"
    files["Makefile"] += "tools/libtinycrc.a: tools/crc.o\n\tar rcs $@ $^\n"
    done = fuzz(tmp_path, files)
    assert "-> fix_build" not in (done.out / "job.log").read_text()
    assert_fully_covered(done)


def test_a_library_that_is_missing_is_asked_for(tmp_path):
    done = fuzz(tmp_path, LINKED_WITH_CRC, status=3)
    assert "libtinycrc-dev" in (done.out / "fuzz/system_packages.txt").read_text().splitlines()
    assert "libtinycrc-dev" in done.text
    assert done.summary["build_error_code"] == "link_error"

    mine = "\ufeff# Mine.\r\n\r\nlibcrc-dev\r\n".encode()
    write_tree(done.out, {"fuzz/system_packages.txt": mine})
    assert sherpa("resume", done.out).status == 3
    assert "not downloaded: libtinycrc-dev, libcrc-dev" in (done.out / "job.log").read_text()
    assert (done.out / "fuzz/system_packages.txt").read_bytes() == mine


def test_a_package_is_unpacked_for_the_build_and_the_next_job_has_all_from_the_cache(tmp_path):
    require(shutil.which("apt-get"), "this system has no apt")
    files = {
        "tally.h": HEADER,
        "tally.c": "#include <tinycrc.h>\n" + SOURCE.replace("return count", "return crc(count)"),
    }
    env = {"SHERPA_CACHE_MB": "100", "SHERPA_CACHE_DIR": str(tmp_path / "cache")}
    # Nothing but the mirror's list of contents tells which package has the header.
    library = ("tinycrc", "int crc(int value)", "value ^ 1", "checksums3-dev")
    with serve_package(tmp_path / "mirror", *library) as source:
        env |= {"SHERPA_FETCH_PACKAGES": "1", "SHERPA_PACKAGE_SOURCES": source}
        first = fuzz(tmp_path, files, env=env)
    assert recipe_of(first)["system"]["packages"] == ["checksums3-dev"]
    assert_fully_covered(first)
    assert not os.path.exists("/usr/include/tinycrc.h")

    # The mirror is gone by now, and so is the folder that the cache was filled from.
    shutil.rmtree(first.out)
    second = fuzz(tmp_path, files, out="again", env=env)
    assert "built 1 source file (sources, from the cache)" in (second.out / "job.log").read_text()
    assert_fully_covered(second)
    fuzzer = second.out / "fuzz/out" / recipe_of(second)["fuzzers"][0]["name"]
    subprocess.run([fuzzer, "-runs=10"], cwd=tmp_path, check=True, timeout=60)


def test_harnesses_and_inputs_come_from_outside_and_repairs_make_them_build(tmp_path):
    files = {
        "tally.h": "#pragma once\n" + HEADER.replace('extern "C"', ""),
        "tally.c": SOURCE,
        "entry.cc": "#error the imported harness replaces this one\n" + HARNESS,
        "tests/aids.h": "int first_byte(const unsigned char *data);\n",
        "tests/aids.cc": "int first_byte(const unsigned char *data) { return *data; }\n",
    }
    harness = '#include "aids.h"\n' + HARNESS.replace(
        "return 0", "return size && first_byte(data) < 0"
    )
    write_tree(tmp_path / "mine", {"entry.cc": harness, "notes.txt": ""})
    inputs = {"entry/a": "for entry", "other/b": "for another", "c": "for all"}
    write_tree(tmp_path / "earlier/fuzz/corpus", inputs)

    given = ("--harness-dir", tmp_path / "mine", "--corpus", tmp_path / "earlier")
    done = fuzz(tmp_path, files, "--harnesses", "existing", *given)
    assert_fully_covered(done)
    assert os.listdir(done.out / "fuzz/imported") == ["entry.cc"]
    recipe = recipe_of(done)
    assert [fuzzer["source"] for fuzzer in recipe["fuzzers"]] == ["imported/entry.cc"]
    assert recipe["harness"]["include_dirs"] == ["tests"]
    assert recipe["library"]["support"] == ["tests/aids.cc"]
    corpus = {path.read_bytes() for path in (done.out / "fuzz/corpus/entry").iterdir()}
    assert {b"for entry", b"for all"} <= corpus and b"for another" not in corpus


@pytest.mark.parametrize("flag", ["--harness-dir", "--corpus"])
def test_a_given_folder_must_exist_and_be_on_this_side(tmp_path, flag):
    absent = fuzz(tmp_path, PLAIN, flag, tmp_path / "absent", status=2)
    assert f"{flag} is" in absent.stderr and "not a folder" in absent.stderr
    remote = fuzz(tmp_path, PLAIN, flag, tmp_path, "--server", "http://server.invalid", status=2)
    assert f"cannot read the folder of {flag}" in remote.stderr


def test_code_that_does_not_compile_is_explained(tmp_path):
    broken = CONFIGURED_SOURCE.replace("count++", "cuont++").replace("return count", "return total")
    done = fuzz(tmp_path, {**CMAKE, "lib/tally.c": broken}, status=3)
    summary = done.summary
    assert (summary["build_error_kind"], summary["build_error_code"]) == ("source", "compile_error")
    for part in (
        "src/lib/tally.c:8:13: error: use of undeclared identifier 'cuont'",
        "Correct the code and start a new job",
        f"{done.out}/fuzz/build_full.log",
    ):
        assert part in summary["last_error"]
    assert "'cuont'" in done.text and "'total'" not in done.text
    assert "'total'" in (done.out / "fuzz/build_full.log").read_text()


def test_edits_before_a_resume_take_effect(tmp_path):
    source = "#ifndef WANTED\n#error define WANTED\n#endif\n" + SOURCE
    files = {**PLAIN, "tally.c": source}
    out = fuzz(tmp_path, files, status=3).out

    def resume(recipe, status, **edits):
        text = "\ufeff" + json.dumps(recipe, indent=1).replace("\n", "\r\n")
        write_tree(out / "fuzz", {"recipe.json": text, **edits})
        done = sherpa("resume", out, out=out)
        assert done.status == status, done.text
        return done

    assert (
        '"library.flgas" is not a key'
        in resume({"library": {"flgas": []}, "language": "c"}, 3).text
    )

    recipe = {"language": "c", "library": {"flags": ["-DWANTED"]}}
    done = resume({**recipe, "harness": {"flags": ["-Dtally_parse=misspelt"]}}, 3)
    assert done.summary["build_error_code"] == "link_error"

    recipe["fuzzers"] = recipe_of(done)["fuzzers"]
    name, harness = (recipe["fuzzers"][0][key] for key in ("name", "source"))
    assert_fully_covered(resume(recipe, 0, **{harness: HARNESS + 'char mark[] = "my own edit";'}))
    assert b"my own edit" in (out / "fuzz/out" / name).read_bytes()


def test_coverage_outlives_inputs_that_crash_or_hang_and_counts_what_none_reach(tmp_path):
    # Only the coverage build misbehaves, so that these inputs get into the corpus.
    source = """\
#include "tally.h"
#include <stdlib.h>
#include <unistd.h>
int tally_parse(const unsigned char *data, size_t size)
{
    int measured = !__has_feature(address_sanitizer);
    if (size % 4 == 1)
        return measured ? (abort(), 0) : data[0];
    if (size == 2)
        return measured ? pause() : data[1];
    if (size == 3)
        return measured ? (exit(0), 0) : data[2];
    return 0;
}
"""
    files = {**PLAIN, "tally.c": source, "unused.c": "int tally_unused(void) { return 1; }\n"}
    done = fuzz(tmp_path, files)
    assert done.summary["coverage"]["functions"] == {"covered": 1, "total": 2}
    lcov = (done.out / "coverage/lcov.info").read_text().split("end_of_record")[0].splitlines()
    assert lcov[0] == "SF:tally.c"
    hits = dict(line[3:].split(",") for line in lcov if line.startswith("DA:"))
    assert all(int(hits[line]) > 0 for line in ("8", "10", "12", "13"))
