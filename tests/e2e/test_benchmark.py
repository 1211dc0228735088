"""The benchmarks' own measures, on small libraries."""

import difflib
import json
import subprocess
import sys

from rigs import planted
from rigs.libraries import HARNESS, PLAIN
from rigs.sherpa import ROOT, write_tree
from rigs.twins import Twin

CALC_HARNESS = """\
#include "calc.h"
#include <string.h>
int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    char text[16] = "";
    int value;
    calc_evaluate(memcpy(text, data, size), &value);
    return 0;
}
"""


def test_each_side_is_measured_alone_and_the_table_joins_them(tmp_path):
    library = write_tree(tmp_path / "tally", PLAIN)
    harnesses = write_tree(tmp_path / "harnesses", {"entry.c": HARNESS})

    def row_after(side, *flags):
        command = [sys.executable, "-B", ROOT / "tests/bench/coverage.py", f"{library}={harnesses}"]
        command += ["--fuzz-time=1", f"--results={tmp_path / 'results'}", f"--side={side}", *flags]
        table = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return table.splitlines()[2].strip("| ").split(" | ")

    name, generated, existing, total, ratio, *_ = row_after("existing", "--one-core")
    assert (name, generated, existing, ratio) == ("tally", "-", total, "-")
    _, generated, existing, _, ratio, *_ = row_after("generated")
    assert (generated, existing, ratio) == (total, total, "1.00")


def test_a_patch_that_stops_the_crash_with_another_result_disagrees_with_the_twin(tmp_path):
    files = {
        "run_summary.json": json.dumps({"findings": []}),
        "fuzz/recipe.json": json.dumps({"fuzzers": [{"name": "sum", "source": "sum.c"}]}),
        "fuzz/sum.c": CALC_HARNESS,
        "fuzz/corpus/sum/by-zero": "4/0",
        "fuzz/corpus/sum/by-two": "4/2",
    }
    twin = Twin("calc", write_tree(tmp_path / "out", files), tmp_path)
    faulty = planted.source((planted.FOLDER / "calc" / "calc.c").read_text(), ["zero_divisor"])

    def differing(guard):
        patched = faulty.replace("*value /=", f"{guard} *value /=")
        texts = (text.splitlines(keepends=True) for text in (faulty, patched))
        (patch := tmp_path / "fix.patch").write_text(
            "".join(difflib.unified_diff(*texts, "a/calc.c", "b/calc.c"))
        )
        return [path.name for path in twin.compare(["zero_divisor"], patch).differing]

    assert differing("if (!divisor) return -1;") == []
    assert differing("if (!divisor) return 0;") == ["by-zero"]
    assert differing("if (divisor) return -1;") == ["by-two", "by-zero"]
