"""`sherpa verify --add-tests`: a fixed finding's program joins the project's own test runner."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from rigs.docker import llvm_version
from rigs.libraries import FAULTY_SOURCE, HEADER, SOURCE
from rigs.sherpa import ROOT, commit_all, git, run, sherpa, write_tree

BUILDS = {
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\r\n"
    "project(T C)\r\nadd_library(t tally.c)",
    "meson.build": "project('t', 'c')\ntally = library('t', 'tally.c')\n",
    "Makefile": "libtally.a: tally.o\n\tar rcs $@ $^\ntest:\n\ttrue\n",
}


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("regressions")
    source = write_tree(folder / "tally", {"tally.h": HEADER, "tally.c": FAULTY_SOURCE})
    done = run(source, folder / "out", "--report-only", runs=2000)
    assert done.status == 1, done.text
    return done


@pytest.mark.parametrize("build", BUILDS)
def test_the_runner_passes_with_the_fix_and_fails_without_it(job, tmp_path, build):
    files = {"tally.h": HEADER, "tally.c": SOURCE, build: BUILDS[build]}
    checkout = write_tree(tmp_path / "mine", files)
    commit_all(checkout)
    out = shutil.copytree(job.out, tmp_path / "out", symlinks=True)
    recipe = json.loads((out / "fuzz/recipe.json").read_text())
    recipe["library"]["system"] = "auto"
    write_tree(out, {"fuzz/recipe.json": json.dumps(recipe)})

    done = sherpa("verify", out, checkout, "--add-tests")
    assert done.status == 0 and f"added to       {build}" in done.stdout, done.text
    assert git(checkout, "status", "--porcelain").split() == ["M", build, "??", "tests/"]
    assert (checkout / build).read_bytes().startswith(BUILDS[build].encode())

    env = {**os.environ, "CC": f"clang-{llvm_version()}"}
    for text, passes in ((SOURCE, True), (FAULTY_SOURCE, False)):
        copy = shutil.copytree(write_tree(checkout, {"tally.c": text}), tmp_path / str(passes))
        command = ["sh", "-c", done.stdout.splitlines()[-1]]
        ran = subprocess.run(command, cwd=copy, env=env, capture_output=True, text=True)
        assert (ran.returncode == 0) == passes, ran.stdout + ran.stderr


def test_a_program_that_releases_nothing_is_a_test_too(tmp_path):
    source = shutil.copytree(ROOT / "examples/tinyconf", tmp_path / "tinyconf")
    seeds = write_tree(tmp_path / "seeds", {"cut": 'e="\\x'})
    job = run(source, tmp_path / "out", "--report-only", "--corpus", seeds, runs=1000)
    assert job.status == 1, job.text
    parser, case = source / "src/parse.c", "    case 'x': {\n"
    guard = "        if (p->at + 2 > p->length)\n            return -1;\n"
    parser.write_text(parser.read_text().replace(case, case + guard))
    done = sherpa("verify", job.out, "--add-tests")
    assert done.status == 0 and list(source.glob("tests/regressions/heap-*.c")), done.text


def test_nothing_is_added_for_a_bug_that_is_still_there_or_to_a_url(job):
    source = Path(job.summary["repo_url"])
    assert sherpa("verify", job.out, "--add-tests").status == 1
    assert not (source / "tests").exists()
    assert "give its folder" in sherpa("verify", job.out, source.as_uri(), "--add-tests").stderr
