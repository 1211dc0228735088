"""`--base` fails a change for what it has brought, and `sherpa verify` confirms a fix."""

import json

import pytest
from rigs.gitserver import GitServer
from rigs.libraries import FAULTY_SOURCE, HARNESS, PLAIN, SOUND_HARNESS, SOURCE
from rigs.sherpa import commit_all, git, run, sherpa, write_tree

HEADER = """\
#include <stddef.h>
int code_parse(const unsigned char *data, size_t size);
int code_sum(const char *text);
int code_version(void);
int code_limit(void);
"""
OLD_BUG = """\
#include "code.h"
#include <stdlib.h>
int code_parse(const unsigned char *data, size_t size)
{
    return size && *data == '!' && data[size];
}
int code_version(void) { return 1; }
int code_limit(void) { return 2; }
"""
SUM = """\
#include "code.h"
#include <stdlib.h>
#include <string.h>
int code_sum(const char *text)
{
    size_t length = strlen(text);
    char *copy = malloc(4);
    if (length > 4)
        length = 4;
    memcpy(copy, text, length);
    int sum = length ? copy[0] : 0;
    free(copy);
    return sum;
}
"""
NEW_BUG = SUM.replace("    if (length > 4)\n        length = 4;\n", "")
LIBRARY = {"code.h": HEADER, "parse.c": OLD_BUG, "sum.c": SUM, "samples/a.txt": "! and more"}
FLAGS = ("--report-only", "--harnesses=generated")


def commit(checkout, files, message):
    git(write_tree(checkout, files), "add", "--all")
    git(checkout, "commit", "--quiet", f"--message={message}")
    return git(checkout, "rev-parse", "HEAD")


def by_function(job):
    return {it["function"]: it for it in job.summary["findings"] if it["verdict"] == "bug"}


@pytest.fixture(scope="module")
def branch(tmp_path_factory):
    """Its second commit brings a bug, its third a function, and main has moved on meanwhile."""
    checkout = write_tree(tmp_path_factory.mktemp("served") / "code", LIBRARY)
    base = commit_all(checkout)
    git(checkout, "checkout", "--quiet", "-b", "feature")
    commit(checkout, {"parse.c": f"/* Moves every line. */\n{OLD_BUG}"}, "Add a comment")
    culprit = commit(checkout, {"sum.c": NEW_BUG}, "Trust the caller")
    added = {
        "code.h": f"{HEADER}int code_is_empty(const char *text);\n",
        "empty.c": '#include "code.h"\nint code_is_empty(const char *text) { return !*text; }\n',
    }
    commit(checkout, added, "Add a function")
    git(checkout, "checkout", "--quiet", "main")
    commit(checkout, {"parse.c": OLD_BUG.replace("data[size]", "1")}, "Mend the parser")
    git(checkout, "checkout", "--quiet", "feature")
    return checkout, base, culprit


@pytest.fixture(scope="module")
def gated(branch, tmp_path_factory):
    checkout = branch[0]
    with GitServer(checkout.parent) as server:
        out = tmp_path_factory.mktemp("gated") / "out"
        flags = ("--ref=feature", "--base=origin/main", *FLAGS)
        return run(server.url("code"), out, *flags, runs=3000)


def test_a_change_fails_for_its_own_bug_and_the_commit_is_named(branch, gated):
    _, base, culprit = branch
    assert gated.status == 1 and gated.summary["base"] == base, gated.text
    found = by_function(gated)
    standing = {k: (it["introduced"], it["known"], it["introduced_by"]) for k, it in found.items()}
    assert standing == {"code_sum": (True, False, culprit), "code_parse": (False, True, "")}
    assert "Found 1 new bug in code, and 1 that the base has." in gated.stdout
    assert f"The commit {culprit[:12]} (Trust the caller) brought it." in gated.stdout
    results = json.loads((gated.out / "findings.sarif").read_text())["runs"][0]["results"]
    assert [it["baselineState"] for it in results] == ["new", "unchanged"]

    rows = json.loads((gated.out / "fuzz/constraints.json").read_text())
    assert {it["operation"] for it in rows if "change" in it["because"]} == {
        "code_sum",
        "code_is_empty",
    }


def test_a_harmless_change_passes_although_the_library_has_bugs(branch, gated, tmp_path):
    flags = ("--base=HEAD~1", f"--corpus={gated.out}", *FLAGS)
    job = run(branch[0], tmp_path / "out", *flags, runs=3000)
    assert job.status == 0, job.text
    assert {k: it["introduced"] for k, it in by_function(job).items()} == {
        "code_sum": False,
        "code_parse": False,
    }
    assert ", at the base too" in job.stdout


def test_verify_tells_what_a_checkout_has_fixed(branch, gated, tmp_path):
    checkout = tmp_path / "mine"
    git(tmp_path, "clone", "--quiet", branch[0], checkout)
    twice = SUM.replace("free(copy);", "free(copy);\n    free(copy);")
    mended = OLD_BUG.replace("data[size]", "1")
    for files, status, of_sum, of_parse in (
        ({"sum.c": twice}, 1, "another crash", "still there"),
        ({"sum.c": SUM, "parse.c": mended}, 0, "fixed", "fixed"),
        ({"sum.c": "#error unfinished\n"}, 2, "not replayed", "not replayed"),
    ):
        done = sherpa("verify", gated.out, write_tree(checkout, files))
        assert done.status == status, done.text
        assert f"{of_sum:14} heap-buffer-overflow in code_sum" in done.stdout
        assert f"{of_parse:14} heap-buffer-overflow in code_parse" in done.stdout
    assert git(checkout, "status", "--porcelain").split() == ["M", "parse.c", "M", "sum.c"]
    assert "has no run_summary.json" in sherpa("verify", checkout).stderr


@pytest.fixture
def tally(tmp_path):
    harnesses = {"fuzz/tally.c": HARNESS, "fuzz/sound.c": SOUND_HARNESS, "fuzz/corpus/a": "!"}
    checkout = write_tree(tmp_path / "tally", {**PLAIN, **harnesses})
    commit_all(checkout)
    return checkout


def gate(source, out, base):
    return run(source, out, f"--base={base}", "--report-only", "--harnesses=existing", runs=2000)


def test_uncommitted_work_fails_through_the_repositorys_own_harness(tally, tmp_path):
    job = gate(write_tree(tally, {"tally.c": FAULTY_SOURCE}), tmp_path / "out", "HEAD")
    assert job.status == 1 and "Work that is not committed yet brought it." in job.stdout, job.text

    commit(tally, {}, "Bring the bug")
    renamed = FAULTY_SOURCE.replace("tally_parse", "count_commas", 1).replace(
        "int c", "static int c", 1
    )
    caller = "int tally_parse(const unsigned char *d, size_t n) { return count_commas(d, n); }\n"
    job = gate(write_tree(tally, {"tally.c": renamed + caller}), tmp_path / "again", "HEAD")
    assert job.status == 0 and "count_commas" in by_function(job), job.text


def test_a_base_that_cannot_be_had_or_built_is_never_a_pass(tally, tmp_path):
    commit(tally, {"tally.c": "#error unfinished\n"}, "Break the build")
    commit(tally, {"tally.c": SOURCE}, "Mend the build")
    git(tmp_path, "clone", "--quiet", "--depth=1", tally.as_uri(), "shallow")
    cases = [
        (
            tally,
            "HEAD~1",
            ("does not build", "tally.c does not compile", "Give a base that builds"),
        ),
        (tally, "trunk", ('lacks the base "trunk"', "such as origin/main")),
        (tmp_path / "shallow", "HEAD~2", ("the clone is shallow", "fetch-depth: 0")),
        (write_tree(tmp_path / "loose", PLAIN), "main", ("a base needs a history",)),
    ]
    for number, (source, base, phrases) in enumerate(cases):
        job = gate(source, tmp_path / f"out-{number}", base)
        assert job.status == 3 and all(it in job.stderr for it in phrases), job.text
    assert "#error" in (tmp_path / "out-0/fuzz/out/base_build.log").read_text()
