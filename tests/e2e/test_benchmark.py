"""The coverage benchmark, on a library of a few branches."""

import subprocess
import sys

from rigs.libraries import HARNESS, PLAIN
from rigs.sherpa import ROOT, write_tree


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
