"""File names with a newline or in Latin-1, from a source tree to every report and copy."""

import hashlib
import json
import os
import re
import subprocess
from urllib.parse import quote

from rigs import maven
from rigs.cluster import WORKERS
from rigs.libraries import HARNESS, HEADER
from rigs.sherpa import require, run, sherpa, write_tree
from sherpa_build.java import project

E = os.fsdecode(b"\xe9")
SOURCE = f"d{E}p/tal\nl{E}.c"
SPELLED = r"d\xE9p/tal\x0Al\xE9.c"
INCLUDE = b'#include "tall\xe9.h"\n'
BODY = b"""\
int tally_parse(const unsigned char *data, size_t size)
{
    static const int weights[4] = {1, 2, 3, 4};
    if (size < 2 || data[0] != '!')
        return -1;
    unsigned index = data[1];
    return weights[index];
}
"""
OTHERS = {
    f"tall{E}.h": HEADER,
    f"tests/data/{E}\n.txt": "a sample,",
    rf"notes/caf{E}": "in Latin-1",
    r"notes/caf\xE9": "with a backslash",
}


def library(folder, files):
    return write_tree(folder / "tally", {SOURCE: INCLUDE + BODY, **OTHERS, **files})


def test_a_job_on_a_server_reports_lists_copies_and_exports_them(cluster, tmp_path):
    api = cluster.api()
    for worker in WORKERS:
        cluster.start(worker)
    source = library(tmp_path, {"fuzz/corpus/overflow": "!~"})
    done = run(source, tmp_path / "copy", "--server", api.url, "--fuzz-time=2")
    assert done.status == 1, done.text
    out, finding = done.out, done.summary["findings"][0]
    assert (finding["file"], finding["line"]) == (SPELLED, 8)
    assert "return weights[index];" in (out / "crash_info.md").read_text()
    assert done.summary["coverage"]["lines"]["covered"] > 0
    assert "weights" in (out / "coverage" / "annotated" / f"{SOURCE}.txt").read_text()
    result = json.loads((out / "findings.sarif").read_text())["runs"][0]["results"][0]
    place = result["locations"][0]["physicalLocation"]["artifactLocation"]
    assert place["uri"] == "d%E9p/tal%0Al%E9.c"
    subprocess.run(["git", "apply", out / "fix.patch"], cwd=source, check=True)
    assert (source / SOURCE).read_bytes() != INCLUDE + BODY

    files = f"/api/task/{re.search('task ([0-9a-f]{32})', done.stderr)[1]}/files/"
    items = api.get(files + "src/notes")["items"]
    assert {it["name"]: api.call("GET", files + quote(it["path"])).body for it in items} == {
        r"caf\xE9": b"in Latin-1",
        r"caf\x5CxE9": b"with a backslash",
    }
    exported = sherpa("export", out, "--format=oss-fuzz", "--to", tmp_path / "project")
    assert exported.status == 0, exported.text
    for copy in (out / "src", tmp_path / "project" / "tally"):
        assert {name: (copy / name).read_text() for name in OTHERS} == OTHERS


def test_a_harness_a_dictionary_and_a_seed_may_have_them(tmp_path):
    harness = HARNESS.encode().replace(b'#include "tally.h"\n', INCLUDE)
    source = library(tmp_path, {f"fuzz/caf{E}.c": harness, f"fuzz/caf{E}.dict": '"a word"\n'})
    seeds = write_tree(tmp_path / "seeds", {f"{E}\n": "a seed", f"{E}/\n": "!~"})
    flags = ["--harnesses=existing", "--corpus", seeds, "--fuzz-time=1", "--report-only"]
    done = run(source, tmp_path / "out", *flags)
    assert done.status == 1, done.text
    fuzzer = done.summary["findings"][0]["fuzzer"]
    assert "a word" in (done.out / "challenge_bundle/fuzz/out" / f"{fuzzer}.dict").read_text()
    assert (done.out / "fuzz/corpus" / fuzzer / hashlib.sha1(b"a seed").hexdigest()).is_file()
    assert sherpa("reproduce", done.out).status == 1
    exported = sherpa("export", done.out, "--format=oss-fuzz", "--to", tmp_path / "project")
    assert exported.status == 0, exported.text
    (kept,) = json.loads((tmp_path / "project/fuzz/recipe.json").read_text())["fuzzers"]
    assert kept["source"] == r"../src/fuzz/caf\xE9.c" and kept["dictionary"]


def test_they_do_not_stop_a_java_library_from_compiling(tmp_path):
    require(not maven.obstacle(), maven.obstacle())
    top = write_tree(tmp_path / "src", {"a\nb.java": "class A {}", f"{E}.java": "class B {}"})
    done = maven.yard_in(tmp_path).javac(project.files_in([top]), tmp_path / "classes", [], [])
    assert done.ok, done.output
    assert os.listdir(tmp_path / "classes") == ["A.class"]
