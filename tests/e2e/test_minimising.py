"""A job removes the inputs that it has no use for, beside the turns that read and add others."""

import hashlib
import re
import signal
import subprocess
from contextlib import suppress

from rigs.libraries import HARNESS, HEADER
from rigs.live import Live, wait_for
from rigs.sherpa import write_tree

# An input reaches one edge of each row, so later finds make earlier ones redundant.
ROWS = (
    '#include "tally.h"\nstatic volatile int first, second, seen;\n'
    "int tally_parse(const unsigned char *data, size_t size)\n{\n"
    "    if (size < 3) return 0;\n    first = (data[0] * 256 + data[1]) % 500;\n"
    "    second = data[2];\n"
    + "".join(f"    if (first == {n}) seen++;\n" for n in range(500))
    + "".join(f"    if (second == {n}) seen++;\n" for n in range(256))
    + "    return 0;\n}\n"
)
# All but the first are redundant.
SEEDS = {"a": b"abc", "b": b"abc and more"}
DROPPED_IN = b"abc from the user, named as a fuzzer would"


def edges(fuzzer, inputs, folder):
    command = [fuzzer, "-runs=0", write_tree(folder, inputs)]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return int(re.search(r"INITED cov: (\d+)", log)[1])


def test_redundant_finds_go_and_every_edge_and_seed_stays(tmp_path):
    files = {"tally.h": HEADER, "tally.c": ROWS, "fuzz/fuzz_tally.c": HARNESS}
    out = tmp_path / "out"
    corpus, lists = out / "fuzz/corpus/fuzz_tally", out / ".sherpa/steps/000-kept/finds/fuzz_tally"
    flags = ["--harnesses=existing", "--jobs=2", "--time=1h", "--run-time=3"]
    flags += ["--corpus", write_tree(tmp_path / "seeds", SEEDS)]
    ever = {}

    def look():
        for path in corpus.glob("[0-9a-f]*"):
            with suppress(FileNotFoundError):
                ever[path.name] = ever.get(path.name) or path.read_bytes()
        return (lists / "kept").exists() and not (lists / "doomed").exists()

    with Live("run", write_tree(tmp_path / "tally", files), "--out", out, *flags) as live:
        wait_for(corpus.exists, "the corpus")
        write_tree(corpus, {hashlib.sha1(DROPPED_IN).hexdigest(): DROPPED_IN})
        wait_for(look, "a review")
        assert live.end(signal.SIGINT) == 130
    look()

    left = {path.name: path.read_bytes() for path in corpus.glob("[0-9a-f]*")}
    assert len(left) < len(ever) and {*SEEDS.values(), DROPPED_IN} <= set(left.values())
    fuzzer = out / "fuzz/out/fuzz_tally"
    assert edges(fuzzer, left, tmp_path / "left") == edges(fuzzer, ever, tmp_path / "ever") > 300
