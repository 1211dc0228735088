"""How well a job uses the machine's cores. docs/performance-service.md has the method."""

import os
import re
import resource
import shutil
import statistics
import subprocess
import time
from datetime import datetime

from laptop import clang
from rigs.cluster import WORKERS
from rigs.libraries import HARNESS, HEADER, JAR_HEADER, JAR_SOURCE, PLAIN, SOURCE
from rigs.live import json_lines
from rigs.sherpa import run, write_tree
from stage import attempts, drain, installation, start_ready

JOB_SEC = 600
FORKING_SEC = 60
PAIRS = 5
PAIR_SEC = 15
BY_HAND_SEC = 5

# Half of all inputs meet it.
SHALLOW_BUG = SOURCE.replace("int count = 0;", "int count = size && *data > 127 && data[size];")
# Inputs of a few bytes cost the same whatever the fuzzer's luck.
STEADY = {**PLAIN, "fuzz/steady.c": HARNESS.replace("data, size);", "data, size < 8 ? size : 8);")}


def step_times(out, message, node):
    records = json_lines(out / ".sherpa/services.log")
    rows = (it for it in records if it["message"] == message and it["node"] == node)
    return sorted(datetime.fromisoformat(it["time"]).timestamp() for it in rows)


def job(source, out, seconds, *flags, **settings):
    shutil.rmtree(out, ignore_errors=True)
    flags = f"--time={seconds}", "--report-only", *flags
    done = run(source, out, *flags, env=settings, timeout=2 * seconds + 60)
    assert done.status in (0, 1), done.text
    return done.summary


def forking(source, scratch, cores):
    """The share of the cores that libFuzzer keeps busy by itself, and its executions a second."""
    fuzzer = write_tree(scratch, {"harness.c": HARNESS}) / "fuzzer"
    sources = [scratch / "harness.c", source / "tally.c"]
    compiler = [clang("clang"), "-O1", "-g", "-fsanitize=fuzzer,address", f"-I{source}"]
    subprocess.run([*compiler, *sources, "-o", fuzzer], check=True)
    flags = [f"-fork={cores}", "-ignore_crashes=1", f"-max_total_time={FORKING_SEC}"]
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    log = subprocess.run([fuzzer, *flags], cwd=scratch, capture_output=True).stderr
    after, wall = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic() - began
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return cpu / (cores * wall), int(re.findall(rb"^#(\d+): cov", log, re.MULTILINE)[-1]) / wall


def fuzzing_share(scratch):
    cores = len(os.sched_getaffinity(0))
    for name, parser in (("no crash", SOURCE), ("frequent crashes", SHALLOW_BUG)):
        files = {"tally.h": HEADER, "tally.c": parser, "jar.h": JAR_HEADER, "jar.c": JAR_SOURCE}
        source, out = write_tree(scratch / name / "library", files), scratch / name / "out"
        summary = job(source, out, JOB_SEC, SHERPA_PARALLEL_FUZZERS="0")
        built = step_times(out, "step ended", "build")[0]
        wall = step_times(out, "step ended", "summary")[-1] - built
        share = summary["timing"]["fuzz_cpu_sec"] / (cores * wall)
        crashes = sum(finding["hits"] for finding in summary["findings"])
        their_share, their_pace = forking(source, scratch / name.replace(" ", "-"), cores)
        measured = (
            f"{share:.1%}, {summary['executions'] / wall:,.0f} inputs a second, {crashes:,} crashes"
            f"; libFuzzer's -fork {their_share:.1%}, {their_pace:,.0f} inputs a second"
        )
        yield f"Share of {cores} cores that fuzz, with {name}", measured, "85%", share >= 0.85


def by_hand(fuzzer, copies):
    command = [fuzzer, f"-max_total_time={BY_HAND_SEC}", "-print_final_stats=1"]
    running = [subprocess.Popen(command, stderr=subprocess.PIPE) for _ in range(copies)]
    logs = [process.communicate()[1] for process in running]
    return sum(int(re.search(rb"number_of_executed_units: (\d+)", log)[1]) for log in logs)


def spread(ratios):
    return f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def two_against_one(what, pace_on, outputs):
    """A shared machine's speed drifts, so the sides take turns."""
    ours, theirs = [], []
    for _ in range(PAIRS):
        ours.append(pace_on(2) / pace_on(1))
        fuzzer = next(outputs.glob("*/fuzz/out/*steady"))
        theirs.append(by_hand(fuzzer, 2) / by_hand(fuzzer, 1))
    figure = f"Executions of one fuzzer on two {what} against one"
    measured = f"{spread(ours)}; by hand {spread(theirs)}"
    return figure, measured, "at least 1.8", statistics.median(ours) >= 1.8


def two_slots(scratch):
    source, out = write_tree(scratch / "tally", STEADY), scratch / "out"

    def pace_on(slots):
        summary = job(source, out, PAIR_SEC, "--harnesses=existing", f"--jobs={slots}")
        began = step_times(out, "step started", "run")[0]
        return summary["executions"] / (step_times(out, "step ended", "run")[-1] - began)

    yield two_against_one("slots", pace_on, scratch)


def two_runners(scratch):
    source = write_tree(scratch / "tally", STEADY)
    with installation(scratch) as cluster:
        api = cluster.api()
        start_ready(cluster, [name for name in WORKERS if name != "sherpa-runner"])
        start_ready(cluster, ["sherpa-runner"], SHERPA_WORKER_SLOTS="1")

        def pace_on(runners):
            more = start_ready(cluster, ["sherpa-runner"] * (runners - 1), SHERPA_WORKER_SLOTS="1")
            fields = {"code_url": str(source), "harnesses": "existing", "time_budget": PAIR_SEC}
            task = api.submit(fields)
            drain(cluster, pause=2)
            [child] = api.task(task)["children"]
            ours = (child["job_id"], "run")
            turns = [it for it in attempts(cluster.members) if (it.job, it.node) == ours]
            for runner in more:
                runner.stop()
            executions = sum(map(int, re.findall(r"<- run ok \S+: (\d+) executions", child["log"])))
            return executions / (max(turn.ended for turn in turns) - turns[0].began)

        yield two_against_one("runners", pace_on, cluster.output)


BENCHMARKS = {
    "fuzzing-share": (fuzzing_share, False),
    "two-slots": (two_slots, False),
    "two-runners": (two_runners, False),
}
