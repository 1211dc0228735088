"""`sherpa export`: what it writes must build with neither Sherpa nor the output folder."""

import json
import re
import shutil
import subprocess

import pytest
import yaml
from rigs import ossfuzz, planted
from rigs.libraries import FAULTY_SOURCE, HARNESS, HEADER, SOURCE
from rigs.ossfuzz import assert_all_fuzz, export
from rigs.sherpa import commit_all, run, write_tree

URL = "https://example.org/group/Tally.Lib.git"
TALLY = {
    "tally.h": HEADER,
    "tally.c": "#include <yaml.h>\n"
    + FAULTY_SOURCE.replace("return count;", "return count + *yaml_get_version_string();"),
    "fuzz/tally.v2.c": HARNESS,
    "fuzz/tally.v2.dict": '"a,b"\n',
    "fuzz/corpus/crashes": "!crash",
    ".sherpa.yaml": "build: {libraries: [-lyaml]}\npackages: [libyaml-dev]\n",
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(T C)\nadd_library(t tally.c)",
}

BY_MAKE = {
    "tally.h": HEADER,
    "tally.c": f"#include <yaml.h>\n{SOURCE}",
    "Makefile": "CFLAGS = -O2\nlibtally.a: tally.o\n\tar rcs $@ $^\n",
}


@pytest.fixture(scope="module")
def tally(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tally")
    source = write_tree(folder / "tally", TALLY)
    commit_all(source)
    job = run(source, folder / "out", "--report-only", runs=2000)
    assert job.status == 1, job.text
    return job


def test_a_c_library_becomes_a_project_of_oss_fuzz(tally, tmp_path):
    out = shutil.copytree(tally.out, tmp_path / "job", symlinks=True)
    project = tmp_path / "project"
    done = export(
        out,
        "OSS-Fuzz",
        project,
        f"--repo={URL}",
        "--contact=me@example.org",
        "--copyright=The Tally Authors",
    )
    assert done.status == 0 and "1 finding that anyone could find again" in done.text, done.text
    (finding,) = tally.summary["findings"]
    assert "build.sh has built it" in done.text and f"has there {finding['id']}" in done.text
    shutil.rmtree(out)

    assert yaml.safe_load((project / "project.yaml").read_text()) == {
        "base_os_version": "ubuntu-24-04",
        "homepage": URL.removesuffix(".git"),
        "main_repo": URL,
        "primary_contact": "me@example.org",
        "language": "c",
        "fuzzing_engines": ["libfuzzer"],
        "sanitizers": ["address", "undefined"],
    }
    assert " python3 cmake make pkg-config libyaml-dev\n" in (project / "Dockerfile").read_text()
    written = [path for path in project.rglob("*") if path.is_file()]
    texts = {path.name: path.read_text() for path in written if path.suffix != ".zip"}
    assert len(written) <= 10 and sum(it.count("\n") for it in texts.values()) <= 400
    assert "\ncmake --build _build" in texts["build.sh"] and texts["build.sh"].startswith("#!")
    for name in ("Dockerfile", "build.sh", *(it for it in texts if it.endswith(".c"))):
        assert "The Tally Authors" in texts[name] and "Apache License" in texts[name]
    files = ossfuzz.contents(project).values()
    assert not any(str(tally.out.parent).encode() in it or it == b"!crash" for it in files)

    remotes = {URL: tally.summary["repo_url"]}
    built = ossfuzz.build(project / "Dockerfile", project, tmp_path / "build", remotes=remotes)
    fuzzers = ossfuzz.fuzzers(built)
    assert len(fuzzers) == tally.summary["fuzz_inventory"]["fuzzer_count"] > 1
    for fuzzer in fuzzers:
        assert ossfuzz.fuzz(fuzzer, "-runs=0").returncode == 0
        assert f"=> {built}/libyaml" in subprocess.check_output(["ldd", fuzzer], text=True)
    (own,) = (it for it in fuzzers if "v2" in it.name)
    assert own.with_suffix(".dict").read_text() == '"a,b"\n'
    assert re.search(
        r"overflow.*/src/tally-lib/tally.c", ossfuzz.fuzz(own, "-seed=1", "-runs=999999").stderr
    )


def test_a_cpp_library_gets_a_folder_for_clusterfuzzlite(tmp_path):
    source = planted.write_twin("stencil", tmp_path / "stencil")
    job = run(source, tmp_path / "job", "--fuzz-time=2")
    assert job.status == 0, job.text
    rule = {"operation": "added_later", "rule": "off"}
    rules = job.out / "fuzz/constraints.json"
    rules.write_text(json.dumps([*json.loads(rules.read_text()), rule]))
    assert export(job.out, "clusterfuzzlite", source, "--operations").status == 0
    shutil.rmtree(job.out)

    lite = source / ".clusterfuzzlite"
    assert yaml.safe_load((lite / "project.yaml").read_text()) == {
        "base_os_version": "ubuntu-24-04",
        "language": "c++",
    }
    workflow = yaml.safe_load((source / ".github/workflows/clusterfuzzlite.yml").read_text())
    assert workflow["jobs"]["fuzz"]["steps"][0]["with"]["language"] == "c++"
    assert '"added_later - off\\n"' in (lite / "fuzz/fuzz_operations.cc").read_text()
    assert_all_fuzz(ossfuzz.build(lite / "Dockerfile", source, tmp_path / "build", "undefined"))


def test_a_package_that_the_machine_had_is_listed_and_a_makefiles_own_flags_do_not_blind(tmp_path):
    source = write_tree(tmp_path / "tally", {**BY_MAKE, "fuzz/own.c": HARNESS})
    commit_all(source)
    job = run(source, tmp_path / "out", "--harnesses=existing", runs=2000)
    done = export(job.out, "oss-fuzz", tmp_path / "to")
    assert re.search(r"build.sh has built it.*\n  own: no crash in [1-9]", done.text), done.text
    assert " make pkg-config libyaml-dev\n" in (tmp_path / "to/Dockerfile").read_text()
    assert 'make CC="$CC $CFLAGS"' in (tmp_path / "to/build.sh").read_text()

    write_tree(job.out / "src", {"Makefile": "tally.o: tally.c\n"})
    done = export(job.out, "oss-fuzz", tmp_path / "second")
    assert "own: no crash" in done.text, done.text
    assert "for source in tally.c" in (tmp_path / "second/build.sh").read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--copyright=a\nb"], "--copyright must be a name"),
        (["--format=afl"], "--format must be oss-fuzz or clusterfuzzlite"),
        (["--repo=https://example.org/a;reboot"], "--repo must be a URL"),
        (["--repo=https://me:secret@example.org/a"], "no user or password"),
        (['--contact=a"\nb@example.org'], "--contact must be one email address"),
    ],
)
def test_a_bad_flag_writes_nothing(tally, tmp_path, flags, message):
    done = export(tally.out, "oss-fuzz", tmp_path / "to", *flags)
    assert done.status == 2 and message in done.stderr and "secret" not in done.text
    assert not (tmp_path / "to").exists()


def test_nothing_is_overwritten_or_left_half_written(tally, tmp_path):
    mine = write_tree(tmp_path / "mine", {"build.sh": "mine"})
    assert "is not an empty folder" in export(tally.out, "oss-fuzz", mine).stderr
    assert [path.read_text() for path in mine.iterdir()] == ["mine"]
    assert "has no run_summary.json" in export(mine, "oss-fuzz", tmp_path / "to").stderr
    assert "job's own src/" in export(tally.out, "oss-fuzz", tally.out / "src/inner").stderr

    out = shutil.copytree(tally.out, tmp_path / "job", symlinks=True)
    shutil.rmtree(out / "src")
    assert export(out, "oss-fuzz", tmp_path / "to").status == 2
    assert list((tmp_path / "to").iterdir()) == []
