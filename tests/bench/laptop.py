"""What `sherpa run` costs on top of building and fuzzing by hand. docs/performance.md has more."""

import json
import os
import re
import shutil
import signal
import statistics
import subprocess
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from rigs.libraries import PLAIN
from rigs.live import Live, json_lines, status_of, wait_for
from rigs.sherpa import run, write_tree
from weakening import enclosure

BUDGET_SEC = 90
BUILD_SEC = 1800
SPEED_SEC = 10
SPEED_PAIRS = 3
# The flags that choose which inputs run. Without them the cost of Sherpa would hide in their gain.
SCHEDULE = ["-entropic_scale_per_exec_time=1", "-use_counters=0"]
INSTRUMENTED = "-O1 -g -fsanitize=address,undefined,fuzzer-no-link"


def clang(name):
    return shutil.which(f"{name}-19") or name


def plain_build_sec(checkout, scratch):
    """Configures with the project's defaults, and compiles its libraries and nothing else."""
    source, build = shutil.copytree(checkout, scratch / "plain"), scratch / "plain-build"
    write_tree(build, {".cmake/api/v1/query/codemodel-v2": ""})
    compilers = {"CC": clang("clang"), "CXX": clang("clang++")}
    env = {**os.environ, **compilers, "CFLAGS": INSTRUMENTED, "CXXFLAGS": INSTRUMENTED}
    cmake = [*enclosure.around(scratch, []), "cmake"]
    began = time.monotonic()
    subprocess.run([*cmake, "-S", source, "-B", build], env=env, check=True, capture_output=True)
    targets = [json.loads(path.read_text()) for path in build.glob(".cmake/api/v1/reply/target-*")]
    names = [it["name"] for it in targets if it["type"] in ("STATIC_LIBRARY", "SHARED_LIBRARY")]
    make = [*cmake, "--build", build, f"-j{os.cpu_count()}", "--target", *names]
    subprocess.run(make, check=True, capture_output=True)
    return time.monotonic() - began


def hand_offs(records):
    """(node, seconds) from the end of a step's work to the start of each step that follows it."""
    ended = None
    for record in sorted(records, key=lambda record: record["time"]):
        at = datetime.fromisoformat(record["time"]).timestamp()
        if record["message"] == "step ended":
            ended = at
        elif record["message"] == "step started" and ended:
            yield record["node"], at - ended


def first_execution_sec(done):
    """The job's own clock starts with the command, and stands still between steps."""
    gaps = list(hand_offs(json_lines(done.out / ".sherpa" / "services.log")))
    before_fuzzing = gaps[: [node for node, _ in gaps].index("run") + 1]
    return done.summary["timing"]["first_execution_sec"] + sum(gap for _, gap in before_fuzzing)


def is_fuzzer(pid):
    with suppress(OSError):
        return b"-artifact_prefix=" in Path(f"/proc/{pid}/cmdline").read_bytes()
    return False


def first_execution(scratch, checkout):
    baseline = plain_build_sec(checkout, scratch)
    out, began = scratch / "out", time.monotonic()
    with Live("run", checkout, "--out", out, "--harnesses=generated", "--time=0") as live:

        def may_fuzz():
            assert live.process.poll() is None, live.text
            nodes = {it.get("node") for it in json_lines(out / ".sherpa" / "services.log")}
            return nodes & {"run", "trial"}

        wait_for(may_fuzz, "the build", BUILD_SEC, pause=0.1)
        wait_for(lambda: any(map(is_fuzzer, live.children())), "a fuzzer")
        first = time.monotonic() - began
        live.end(signal.SIGINT)
    limit = 1.2 * baseline + 5
    measured = f"{first:.1f} s; plain build {baseline:.1f} s"
    yield "Command to first execution", measured, f"at most {limit:.1f} s", first <= limit


def starts(scratch, checkout):
    """The job is stopped once a turn has run inputs."""
    out, began = scratch / "out", time.monotonic()
    flags = ("--out", out, "--harnesses=generated", f"--time={BUILD_SEC}")
    with Live("run", checkout, *flags, env={"SHERPA_FETCH_PACKAGES": "1"}) as live:

        def has_fuzzed():
            return re.search(r"<- run ok \S+: [1-9]\d* executions", live.text)

        wait_for(
            lambda: has_fuzzed() or live.process.poll() is not None, "a turn", 2 * BUILD_SEC, 1
        )
        met, seconds = bool(has_fuzzed()), time.monotonic() - began
        measured = f"after {seconds:.0f} s" if met else live.text.rpartition("sherpa: ")[2].strip()
        live.end(signal.SIGINT)
    yield "Builds and fuzzes with no help", measured, "9 of 10", met


def job(scratch, checkout):
    began = time.monotonic()
    done = run(checkout, scratch / "out", "--harnesses=generated", f"--time={BUDGET_SEC}")
    overrun = time.monotonic() - began - BUDGET_SEC
    assert done.status in (0, 1), done.text

    gaps = list(hand_offs(json_lines(done.out / ".sherpa" / "services.log")))
    median = 1000 * statistics.median(gap for _, gap in gaps)
    yield "Step to step", f"median {median:.1f} ms of {len(gaps)}", "under 20 ms", median < 20
    yield f"Overrun of `--time {BUDGET_SEC}`", f"{overrun:+.1f} s", "under 5 s", overrun < 5

    branches = done.summary["coverage"]["branches"]
    share = branches["covered"] / branches["total"]
    measured = f"{share:.0%} ({branches['covered']} of {branches['total']})"
    yield "Branches covered", measured, "at least 15%", share >= 0.15


def one_fuzzer(checkout, out, target, corpus=None):
    """Fuzzes one target alone, from a given corpus. Returns its name and executions a second."""
    flags = ["--harnesses=generated", "--jobs=1", f"--target={target}", f"--fuzz-time={SPEED_SEC}"]
    with Live("run", checkout, "--out", out, *flags) as live:
        if corpus:
            wait_for((out / "src").exists, "the checkout")
            shutil.copytree(corpus, out / "fuzz" / "corpus" / corpus.name)
        assert live.process.wait() in (0, 1), live.text
    turns = re.findall(r"<- run ok (\S+): (\d+) executions", (out / "job.log").read_text())
    seconds = json.loads((out / "run_summary.json").read_text())["timing"]["steps"]["run"]
    return turns[0][0], sum(int(count) for _, count in turns) / seconds


def by_hand(fuzzer, corpus, scratch):
    copy = shutil.copytree(corpus, scratch)
    dictionaries = [f"-dict={path}" for path in fuzzer.parent.glob(f"{fuzzer.name}.dict")]
    flags = [*SCHEDULE, *dictionaries, f"-max_total_time={SPEED_SEC}", "-print_final_stats=1"]
    command = [fuzzer, *flags, copy]
    began = time.monotonic()
    log = subprocess.run(command, cwd=scratch, check=True, capture_output=True).stderr
    executions = int(re.search(rb"number_of_executed_units: (\d+)", log)[1])
    return executions / (time.monotonic() - began)


def speed(scratch, checkout):
    """Both sides start from one grown corpus, since a growing one makes speed a matter of luck."""
    survey = run(checkout, scratch / "survey", "--harnesses=generated", "--fuzz-time=1")
    target = json.loads((survey.out / "fuzz" / "targets.json").read_text())[0]["api"]
    name, _ = one_fuzzer(checkout, scratch / "grown", target)
    fuzz = scratch / "grown" / "fuzz"
    corpus = fuzz / "corpus" / name

    ours, theirs = [], []
    for pair in range(SPEED_PAIRS):
        ours.append(one_fuzzer(checkout, scratch / f"ours-{pair}", target, corpus)[1])
        theirs.append(by_hand(fuzz / "out" / name, corpus, scratch / f"theirs-{pair}"))
    sherpas, hands = statistics.median(ours), statistics.median(theirs)
    measured = f"{sherpas:.0f}; by hand {hands:.0f} ({sherpas / hands:.0%})"
    yield "Executions per second", measured, "at least 95%", sherpas >= 0.95 * hands


def builder_and_peak_memory(scratch, printed_bytes):
    """In MB: the builder after a build that prints so much, its peak, and the largest service."""
    makefile = f"all:\n\tyes 'a line of a noisy build' | head -c {printed_bytes}\n\tcc -c tally.c\n"
    source = write_tree(scratch / f"noisy-{printed_bytes}", {**PLAIN, "Makefile": makefile})
    out = scratch / f"out-{printed_bytes}"
    with Live("run", source, "--out", out) as live:
        log = out / ".sherpa" / "services.log"
        wait_for(lambda: any(it.get("node") == "run" for it in json_lines(log)), "fuzzing", 600)
        services = {
            name: status_of(pid) for pid, name in live.children().items() if "sherpa-" in name
        }
    assert "noisy build" in (out / "fuzz" / "build_full.log").read_text()

    def megabytes(name, field):
        return int(services[name][field].split()[0]) * 1024 / 1e6

    largest = max(megabytes(name, "VmRSS") for name in services)
    return megabytes("sherpa-builder", "VmRSS"), megabytes("sherpa-builder", "VmHWM"), largest


def memory(scratch):
    quiet, _, largest = builder_and_peak_memory(scratch, 1000)
    yield "Memory of the largest idle service", f"{largest:.1f} MB", "under 30 MB", largest < 30
    after, peak, _ = builder_and_peak_memory(scratch, 10**9)
    measured = f"{after:.1f} MB, peak {peak:.1f} MB; after 1 kB {quiet:.1f} MB"
    yield "Memory of the builder after 1 GB of output", measured, "under 30 MB", peak < 30


BENCHMARKS = {
    "first-execution": (first_execution, True),
    "starts": (starts, True),
    "job": (job, True),
    "speed": (speed, True),
    "memory": (memory, False),
}
