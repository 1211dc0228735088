"""Sherpa chooses what to fuzz, and writes harnesses that fail only through the library's fault."""

import hashlib
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from rigs.sherpa import ROOT, require, run, sherpa, write_tree

EXAMPLE = ROOT / "examples" / "tinyconf"
LIBRARIES = ROOT / "tests" / "libraries"

WORDS = {
    "words.h": "int words_count(const char *text);\nint words_version(void);\n",
    "words.c": """
        #include "words.h"
        int words_version(void) { return 1; }
        int words_count(const char *text) {
            int count = 0;
            for (; *text; text++)
                count += *text == ' ';
            return count;
        }
    """,
}
OWN_FUZZING = {
    "samples/plain.txt": "a sample",
    "fuzz/own.c": """
        #include <stddef.h>
        #include <stdint.h>
        #include "words.h"
        int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
            words_count(size && data[0] ? "a b" : "");
            return 0;
        }
    """,
    "fuzz/driver.c": """
        int LLVMFuzzerTestOneInput(const char *data, unsigned long size);
        int main(void) {
            if (LLVMFuzzerTestOneInput("", 0)) { return 1; }
        }
    """,
    "fuzz/own.dict": '"kept-word"\n',
    "fuzz/corpus/first": "kept-seed",
}


def targets(out):
    return json.loads((out / "fuzz" / "targets.json").read_text())


def fuzzers(out):
    recipe = json.loads((out / "fuzz" / "recipe.json").read_text())
    return {fuzzer["name"]: fuzzer for fuzzer in recipe["fuzzers"]}


def left_out(out):
    section = (out / "fuzz" / "PLAN.md").read_text().partition("## Left out")[2]
    section = section.partition("## Reached")[0]
    return dict(re.findall(r"^\| `(.+?)` \| .+? \| (.+) \|$", section, re.MULTILINE))


def reached(out, but=()):
    """Fuzzes a fixed number of inputs with each fuzzer; the library names what was called."""
    names = set()
    for name in fuzzers(out).keys() - set(but):
        corpus = shutil.copytree(out / "fuzz" / "corpus" / name, out / "replay" / name)
        command = [out / "fuzz" / "out" / name, "-runs=20000", "-seed=1", corpus]
        done = subprocess.run(command, capture_output=True, errors="replace", cwd=corpus)
        assert done.returncode == 0, done.stderr[-4000:]
        names |= set(re.findall(r"^reached (\w+)", done.stderr, re.MULTILINE))
    return names


def branch_share(job):
    branches = job.summary["coverage"]["branches"]
    return branches["covered"] / branches["total"]


def test_the_bug_of_the_example_is_found(tmp_path):
    job = run(EXAMPLE, tmp_path / "out", "--time=200", runs=20_000)

    assert job.status == 1, job.text
    found = {(f["verdict"], f["kind"], f["function"]) for f in job.summary["findings"]}
    assert found == {("bug", "heap-buffer-overflow", "read_escape")}
    best = targets(job.out)[0]
    assert (best["api"], best["lang"]) == ("tinyconf_parse", "c")
    assert re.fullmatch(r"include/tinyconf\.h:\d+", best["evidence"][0])


def test_a_single_header_library_from_debian_is_covered(tmp_path):
    header = Path("/usr/include/qoi.h")
    require(header.is_file(), "libqoi-dev is not installed")
    source = write_tree(tmp_path / "qoi", {"qoi.h": header.read_bytes()})

    job = run(source, tmp_path / "out", "--harnesses=generated", "--time=200", runs=2000)

    assert job.status in (0, 1), job.text  # a huge image may count as a timeout
    assert branch_share(job) >= 0.15
    assert not job.summary["harness_error"]


def test_every_shape_of_parameters_is_called_soundly_or_left_out(tmp_path):
    job = run(LIBRARIES / "shapes", tmp_path / "out", "--time=200", runs=20_000)

    assert job.status == 0, job.text
    # What its source does not show, a trial guesses. The plain harnesses meet nothing.
    for finding in job.summary["findings"]:
        assert finding["fuzzer"] == "fuzz_operations", finding
        assert finding["repaired"] or finding["verdict"] == "possible", finding
    source = (LIBRARIES / "shapes" / "src" / "shapes.c").read_text()
    # The operations are sound only as far as trials have gone, so the job's coverage tells of them.
    (measured,) = job.out.glob(".sherpa/steps/*-measure-*/functions.json")
    covered = {row["name"] for row in json.loads(measured.read_text()) if row["calls"]}
    assert "tree_parse" in reached(job.out, but=["fuzz_operations"])
    assert covered >= set(re.findall(r"(\w+)\(.*\)\n{\n    REACHED", source))
    assert len(fuzzers(job.out)) <= 6
    assert left_out(job.out) == {
        "runs_command": "it deletes files or starts programs",
        "formats_through_helper": "it takes a format of its own kind as 'message'",
        "unsized_pixels": "it is not told the size of 'pixels'",
        "unsized_output": "it is not told the size of 'out'",
        "unsized_digest": "it is not told the size of 'digest'",
        "unsized_state": "it is not told the size of 'state'",
        "shapes_die": "it is meant to end the process",
        "set_default_name": "it leaves a global pointing to 'name'",
        "cursor_move": "it needs a Cursor, which no harness can make and release",
        "cursor_init": "it is not told the size of 'arena'",
        "report_release": "it only releases its argument",
        "tree_destroy": "it only releases its argument",
    }
    words = (job.out / "fuzz" / "literals.dict").read_text().splitlines()
    assert words[1] == r'"MAGIC\x01\x22word\x22"'


def test_a_cpp_library_is_called_through_its_strings_classes_and_overloads(tmp_path):
    job = run(LIBRARIES / "markup", tmp_path / "out", "--time=200", runs=20_000)

    assert job.status == 0, job.text
    source = (LIBRARIES / "markup" / "src" / "markup.cpp").read_text()
    assert reached(job.out) == set(re.findall(r'REACHED\("(\w+)"\)', source))
    assert job.summary["findings"] == []
    assert "markup::load" in {row["api"] for row in targets(job.out)}


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("generated", ["fuzz_words_count"]),
        ("existing", ["own"]),
        ("both", ["fuzz_words_count", "own"]),
    ],
)
def test_the_repositorys_own_fuzzing_is_used_only_when_asked_for(tmp_path, mode, expected):
    source = write_tree(tmp_path / "words", {**WORDS, **OWN_FUZZING})

    job = run(source, tmp_path / "out", "--harnesses", mode, "--time=200", runs=2000)

    assert job.status == 0, job.text
    assert list(fuzzers(job.out)) == expected
    seeds = {path.name for path in job.out.glob("fuzz/corpus/*/*")}
    assert hashlib.sha1(b"a sample").hexdigest() in seeds
    assert (hashlib.sha1(b"kept-seed").hexdigest() in seeds) == (mode != "generated")
    dictionaries = [path.read_text() for path in job.out.glob("fuzz/out/*.dict")]
    assert dictionaries == ([] if mode == "generated" else ['"kept-word"\n'])


def test_a_named_target_is_the_only_one(tmp_path):
    flags = ("--target", "tinyconf_get", "--report-only")
    job = run(EXAMPLE, tmp_path / "out", *flags, "--time=200", runs=2000)

    assert [row["api"] for row in targets(job.out)] == ["tinyconf_get"]
    assert "not among the targets" in left_out(job.out)["tinyconf_get_int"]
    assert "Crash policy: report-only" in (job.out / "fuzz" / "PLAN.md").read_text()
    assert job.summary["plan_policy"] == {"fix_on_crash": False, "max_fix_rounds": 1}


def test_a_resume_checks_and_follows_an_edited_plan(tmp_path):
    source = write_tree(tmp_path / "words", WORDS)
    job = run(source, tmp_path / "out", "--target", "Words_cuont", "--time=200", runs=2000)
    assert job.status == 3
    assert "did you mean words_count?" in job.stderr

    plan = "\ufeffCRASH POLICY: Report-Only\r\n\r\nmax fix rounds: 4\r\n"
    rows = [{"name": "mine", "api": "wordscount", "lang": "C"}]
    write_tree(job.out / "fuzz", {"PLAN.md": plan, "targets.json": json.dumps(rows)})
    refused = sherpa("resume", job.out, out=job.out)
    assert refused.status == 3
    assert "target 1 of fuzz/targets.json" in refused.stderr
    assert "the nearest is words_count" in refused.stderr

    rows[0]["api"] = "words_count"
    write_tree(job.out / "fuzz", {"targets.json": json.dumps(rows)})
    resumed = sherpa("resume", job.out, out=job.out)
    assert resumed.status == 0, resumed.text
    assert list(fuzzers(job.out)) == ["fuzz_mine"]
    assert resumed.summary["plan_policy"] == {"fix_on_crash": False, "max_fix_rounds": 4}


@pytest.mark.parametrize(
    ("files", "flags", "message"),
    [
        (WORDS, ["--target", "words_version"], "it takes neither bytes, a string nor a file"),
        (WORDS, ["--harnesses", "existing"], "use --harnesses generated"),
        ({**WORDS, "words.h": "int words_version(void);\n"}, [], "write a harness that defines"),
    ],
    ids=["unfit-target", "no-harness", "no-input"],
)
def test_a_job_with_nothing_to_fuzz_says_why(tmp_path, files, flags, message):
    job = run(
        write_tree(tmp_path / "words", files), tmp_path / "out", *flags, "--time=200", runs=2000
    )

    assert job.status == 3
    assert message in job.stderr
    assert message in job.summary["last_error"]
