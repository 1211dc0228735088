"""The field trial and the benchmark of faults exposed, on a library whose answers are known."""

import difflib
import json
import subprocess
import sys
from pathlib import PurePath

import pytest
from rigs.sherpa import ROOT, write_tree

sys.path.insert(0, str(ROOT / "tests/bench"))

import checkouts  # noqa: E402
import faults  # noqa: E402
import records  # noqa: E402
from weakening import enclosure  # noqa: E402

SOURCE = """\
#include "meter.h"
int meter_read(const unsigned char *data, size_t size)
{
    static const int weights[4] = {2, 3, 5, 7};
    if (size < 2)
        return -1;
    unsigned unit = data[1] - 48u;
    if (unit >= 4)
        return -1;
    if (data[0] == 'x' || data[0] > 'x')
        return 0;
    return weights[unit];
}
"""
LIBRARY = {
    "meter.h": "#include <stddef.h>\nint meter_read(const unsigned char *data, size_t size);\n",
    "meter.c": SOURCE,
    "samples/one.dat": "a4 is a unit too many",
    "fuzz/corpus/found": "earlier fuzzing",
    "fuzz/careful.c": """\
#include "meter.h"
int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size)
{
    return size > 1 ? meter_read(data, size) & 0 : 0;
}
""",
}


@pytest.mark.parametrize(
    ("path", "is_taken_out"),
    [
        ("fuzz/corpus/0a1b", True),
        ("fuzz/data/box.bin", True),
        ("tests/crashers/bad.png", True),
        ("tests/CVE-2020-1.bin", True),
        ("oom-0123456789abcdef", True),
        ("fuzz/read_fuzzer.cc", False),
        ("fuzz/read_fuzzer.options", False),
        ("fuzz/Makefile.am", False),
        ("tests/epoch.dat", False),
    ],
)
def test_what_fuzzing_has_left_is_taken_out_of_a_checkout(path, is_taken_out):
    assert checkouts.is_from_fuzzing(PurePath(path)) == is_taken_out


def test_only_a_new_finding_at_the_crash_counts_for_a_guard():
    def finding(name, verdict, function):
        return {"id": name, "verdict": verdict, "function": function, "kind": "", "patch": None}

    row = {"generated": [{"stack": ["copy", "scan(char*)", "parse"]}]}
    old, far = finding("old", "bug", "copy"), finding("far", "bug", "parse")
    own = finding("own", "harness_error", "scan")
    assert faults.finding_for(row, [old, far, own], [old]) == own
    assert faults.finding_for(row, [old, far], [old]) is None


def bench(tool, *arguments):
    command = [sys.executable, "-B", ROOT / "tests/bench" / tool, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_reserved_library_is_refused(tmp_path):
    name = next(it for n in range(99) if checkouts.is_reserved(it := f"lib{n}"))
    done = bench("field.py", write_tree(tmp_path / name, LIBRARY), f"--results={tmp_path / 'r'}")
    assert done.returncode == 2 and f"reserved for judging releases: {name}" in done.stderr
    assert not (tmp_path / "r").exists()


def test_a_trial_measures_both_sides_once_and_then_the_faults_that_they_expose(tmp_path):
    library, results, tables = write_tree(tmp_path / "meter", LIBRARY), tmp_path / "r", tmp_path
    flags = [library, "--fuzz-time=1", f"--results={results}", f"--tables={tables}", "--record"]
    first = bench("field.py", *flags, "--sherpa=one")
    assert first.stderr.count("measuring") == 2, first.stderr
    home = results / "meter--"
    assert not (home / "meter/fuzz/corpus/found").exists()
    (row,) = records.read_table(tables / "coverage.tsv")
    assert row["branches"] == "8" and int(row["generated"]) > 0 and int(row["hand_written"]) > 0
    again = bench("field.py", *flags, "--sherpa=one")
    assert (again.stdout, again.stderr) == (first.stdout, "")

    # One byte passes the length's guard however it is weakened; the sample passes the other.
    for corpus in home.glob("*/*/fuzz/corpus/*"):
        write_tree(corpus, {"short": "a"})
    done = bench("faults.py", *flags, "--sherpa=one")
    assert done.returncode == 0, done.stderr
    (row,) = records.read_table(tables / "exposure.tsv")
    counts = [row[key] for key in ("guards", "by_samples", "generated", "hand_written")]
    assert counts == ["2", "1", "1", "0"]
    (judged,) = records.read_table(tables / "recall.tsv")
    assert (judged["guard"], judged["verdict"]) == ("meter.c:5", "bug")

    number, row = next(
        (number, row)
        for number, row in enumerate(json.loads(next(home.glob("*/*/guards.json")).read_text()))
        if row["guard"]["line"] == 5
    )
    job = next(home.glob(f"*/faults-*/{number}/job"))
    finding = json.loads((job / "run_summary.json").read_text())["findings"][0]
    finding["patch"] = {"path": "mine.patch"}
    weakened = (job / "src/meter.c").read_text()

    def differing(mend):
        patched = weakened.replace("    unsigned unit", f"    {mend}\n    unsigned unit")
        texts = (text.splitlines(keepends=True) for text in (weakened, patched))
        write_tree(
            job, {"mine.patch": "".join(difflib.unified_diff(*texts, "a/meter.c", "b/meter.c"))}
        )
        case = {"source": home / "meter", "job": job, "guard": row["guard"], "finding": finding}
        return enclosure.run("behaviour", tmp_path / "scratch", [home], **case)["differing"]

    assert differing("if (size <= 1) return -1;") == 0
    assert differing("if (size <= 1) return 0;") > 0
