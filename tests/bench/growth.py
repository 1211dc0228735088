"""How a job's time and memory grow at ten times the usual repository, corpus, findings and log.

Each size is one short `sherpa run` on a generated library. indexing.py does the same for the API.
"""

import argparse
import hashlib
import os
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from rigs.libraries import HARNESS, HEADER, PLAIN, SOURCE
from rigs.live import Live, json_lines, status_of
from rigs.sherpa import Run, write_tree
from stage import attempts

FACTOR = 10
FILES_PER_SOURCE = 25
TIMEOUT_SEC = 150
SAMPLE_SEC = 0.02
SEARCH_SEC = 0.5
# A step that takes less than this at the larger size says nothing about growth.
NOISE_SEC = 0.25
MULTIPLIER, MODULUS = 65599, 4294967291
SERVICES = [f"sherpa-{name}" for name in ("api", "builder", "planner", "runner", "fixer")]
OWN_HARNESS = {**PLAIN, "fuzz/fuzz_tally.c": HARNESS}
BRIEFLY = "--fuzz-time=1"

# Only its own seed reaches a bug, since the fuzzer cannot invert the hash.
BUG = """
__attribute__((noinline)) int bug{number}(const unsigned char *data, size_t size)
{{
    return size == {size} && hash(data, size) == {hash}u ? data[size] : 0;
}}
"""
HASH = f"""
static unsigned hash(const unsigned char *data, size_t size)
{{
    unsigned long long sum = 0;
    while (size--)
        sum = (sum * {MULTIPLIER} + *data++) % {MODULUS}u;
    return (unsigned)sum;
}}
"""
NOISY_START = """
#include <stdio.h>
int LLVMFuzzerInitialize(int *argc, char ***argv)
{{
    for (int i = 0; i < {count}; i++)
        fprintf(stderr, "INFO: line %d of a noisy library\\n", i);
    return 0;
}}
"""


def repository(count):
    """Sources, and for each a header, pages and samples."""
    files = dict(PLAIN)
    for number in range(count // FILES_PER_SOURCE):
        name = f"part{number}"
        files[f"src/{name}.h"] = HEADER.replace("tally", name)
        files[f"src/{name}.c"] = SOURCE.replace("tally", name)
        for page in range(FILES_PER_SOURCE - 2):
            path = f"docs/{name}/{page}.md" if page % 2 else f"samples/{name}/{page}.txt"
            files[path] = f"Call `{name}_parse` with {page},{number}.\n" * 20
    return files, {}, ["--harnesses=generated", BRIEFLY]


def corpus(count):
    inputs = {str(number): f"{number}," * 20 for number in range(count)}
    return OWN_HARNESS, inputs, ["--harnesses=existing", BRIEFLY]


def findings(count):
    inputs, source = {}, f'#include "tally.h"\n{HASH}'
    for number in range(count):
        seed = inputs[str(number)] = hashlib.sha1(str(number).encode()).digest()[:8]
        total = 0
        for byte in seed:
            total = (total * MULTIPLIER + byte) % MODULUS
        source += BUG.format(number=number, size=len(seed), hash=total)
    calls = " + ".join(f"bug{number}(data, size)" for number in range(count))
    source += f"int tally_parse(const unsigned char *data, size_t size) {{ return {calls}; }}\n"
    return {**OWN_HARNESS, "tally.c": source}, inputs, ["--harnesses=existing"]


def log(count):
    """The build prints that many lines, and so does the fuzzer."""
    noise = f"seq -f 'tally.c:%.0f:1: warning: a line of a noisy build' {count}"
    files = {
        **PLAIN,
        "Makefile": f"all:\n\t{noise}\n\t$(CC) $(CFLAGS) -c tally.c\n",
        "fuzz/fuzz_tally.c": HARNESS + NOISY_START.format(count=count),
    }
    return files, {}, ["--harnesses=existing", BRIEFLY]


# name: (the usual size, its unit, what gives the files, the seeds and the flags for a size)
KINDS = {
    "repository": (400, "files", repository),
    "corpus": (2000, "inputs", corpus),
    "findings": (5, "bugs", findings),
    "log": (100_000, "lines", log),
}


def own_cost(pid):
    """CPU seconds without those of its children, and peak megabytes. None once it has ended."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        kilobytes = int(status_of(pid)["VmHWM"].split()[0])
    except (OSError, KeyError):
        return None
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"), kilobytes / 1024


def watch(live, is_done):
    """Waits for the job, and interrupts it once it is done. Returns {pid: (name, CPU, memory)}."""
    costs, names = {}, {live.process.pid: "sherpa"}
    search_at, deadline, interrupted = 0.0, time.monotonic() + TIMEOUT_SEC, False
    while live.process.poll() is None:
        assert time.monotonic() < deadline, live.text
        if time.monotonic() >= search_at:
            search_at = time.monotonic() + SEARCH_SEC
            names |= {
                pid: name
                for pid, name in live.children().items()
                if name == "postgres"
                or (name in SERVICES and status_of(pid).get("PPid") == str(live.process.pid))
            }
        for pid, name in names.items():
            if cost := own_cost(pid):
                costs[pid] = (name, *cost)
        if not interrupted and is_done():
            live.process.send_signal(signal.SIGINT)
            interrupted = True
        time.sleep(SAMPLE_SEC)
    return costs


def measure(kind, count):
    """Seconds by node, CPU seconds of the services and the database, and the peak of a service."""
    files, inputs, flags = KINDS[kind][2](count)
    bugs = count if kind == "findings" else 0
    with tempfile.TemporaryDirectory(prefix="sherpa-bench-") as scratch:
        source = write_tree(Path(scratch, "library"), files)
        if inputs:
            flags.append(f"--corpus={write_tree(Path(scratch, 'corpus'), inputs)}")
        job = Run(0, "", "", Path(scratch, "out"))
        with Live("run", source, "--out", job.out, "--report-only", "--jobs=1", *flags) as live:
            costs = watch(live, lambda: bugs and live.text.count("see findings/") >= bugs)
            summary = job.summary
            assert summary["status"] != "error", live.text
            assert sum(it["verdict"] == "bug" for it in summary["findings"]) == bugs, live.text
            assert bugs or summary["fuzz_inventory"]["corpus_total_files"] >= len(inputs)
        services = SimpleNamespace(records=json_lines(job.out / ".sherpa" / "services.log"))
    steps = Counter()
    for attempt in attempts([services]):
        steps[attempt.node] += attempt.ended - attempt.began
    cpu_sec = sum(seconds for _, seconds, _ in costs.values())
    megabytes = max(peak for name, _, peak in costs.values() if name != "postgres")
    return steps, cpu_sec, megabytes


def growth(small, large, digits):
    return f"{small:.{digits}f} to {large:.{digits}f} ({large / small:.1f}×)"


def row(kind):
    usual, unit, _ = KINDS[kind]
    steps, cpu_sec, megabytes = zip(measure(kind, usual), measure(kind, FACTOR * usual))
    small, large = steps
    for node in small:
        print(f"{kind}, {node}: {small[node]:.3f} s to {large[node]:.3f} s", file=sys.stderr)
    nodes = [node for node in small if small[node] and large[node] >= NOISE_SEC]
    worst = max(nodes, key=lambda node: large[node] / small[node])
    cells = [
        f"{kind.capitalize()}: {usual:,} to {FACTOR * usual:,} {unit}",
        growth(sum(small.values()), sum(large.values()), 1),
        f"`{worst}`: {growth(small[worst], large[worst], 2)}",
        growth(*cpu_sec, 2),
        growth(*megabytes, 0),
    ]
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=KINDS, default=list(KINDS))
    kinds = parser.parse_args().only
    print("| What grows | All steps, s | The step that grows most, s | CPU, s | Peak MB |")
    print("| --- | --- | --- | --- | --- |")
    for kind in kinds:
        print(row(kind), flush=True)


if __name__ == "__main__":
    main()
