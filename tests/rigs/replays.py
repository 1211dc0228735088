"""What a job's fuzzer does with given inputs."""

import re
import subprocess
from collections import Counter

from rigs.sherpa import environment

OPERATIONS = "fuzz_operations"


def corpus_of(out, fuzzer=OPERATIONS):
    """The inputs that the job's turns use."""
    folder = out / "fuzz/corpus" / fuzzer
    superseded = {path.name for path in folder.glob(".superseded/*")}
    return sorted(path for path in folder.glob("[!.]*") if path.name not in superseded)


def _output(out, *arguments, **variables):
    command = [out / "fuzz/out" / OPERATIONS, *arguments]
    env = environment(HARNESS_RULES="", **variables)
    return subprocess.run(
        command, env=env, cwd=out.parent, capture_output=True, errors="replace"
    ).stderr


def calls_made(out, path):
    """The operations that one input calls, in order."""
    # Looking for leaks, libFuzzer may run an input twice.
    said = _output(out, "-detect_leaks=0", path, HARNESS_TRACE="all", ASAN_OPTIONS="symbolize=0")
    return tuple(re.findall(r"^harness: calls (\w+)", said, re.MULTILINE))


def library_edges(out, corpus, source):
    """How many edges the inputs of a folder reach in each function of a source file."""
    said = _output(out, "-runs=0", "-print_coverage=1", corpus)
    rows = re.findall(rf"^COVERED_FUNC: .* edges: (\d+)/\d+ (\w+) \S*{source}:", said, re.MULTILINE)
    return Counter({name: int(edges) for edges, name in rows})
