"""What more runners bring. docs/performance-service.md has the method."""

import re
import statistics
import subprocess
import time

from rigs.api import quick_job
from rigs.cluster import QUICK, WORKERS
from rigs.libraries import HARNESS, PLAIN
from rigs.live import wait_for
from rigs.sherpa import write_tree
from stage import attempts, cpu_sec, drain, installation, start_ready

PAIRS = 5
BUDGET_SEC = 15
BY_HAND_SEC = 5
ROUND_SEC = 4
WINDOW_SEC = 20
SLOTS = 256
OTHER_NODES = "--nodes=init,prepare,plan,synthesize,build,measure,summary"


def executions_per_second(cluster, api, source):
    """Of one job with two fuzzers, from its first turn's start to its last turn's end."""
    job = {"code_url": str(source), "harnesses": "existing", "time_budget": BUDGET_SEC}
    task = api.submit(job)
    drain(cluster, pause=2)
    [job] = api.task(task)["children"]
    turns = [it for it in attempts(cluster.members) if (it.job, it.node) == (job["job_id"], "run")]
    executions = sum(map(int, re.findall(r"<- run ok \S+: (\d+) executions", job["log"])))
    return executions / (max(turn.ended for turn in turns) - turns[0].began)


def by_hand(fuzzer, copies):
    command = [fuzzer, f"-max_total_time={BY_HAND_SEC}", "-print_final_stats=1"]
    running = [subprocess.Popen(command, stderr=subprocess.PIPE) for _ in range(copies)]
    logs = [process.communicate()[1] for process in running]
    return sum(int(re.search(rb"number_of_executed_units: (\d+)", log)[1]) for log in logs)


def two_runners(scratch):
    # Inputs of a few bytes cost the same whatever the fuzzer's luck.
    harness = HARNESS.replace("data, size);", "data, size < 8 ? size : 8);")
    files = {**PLAIN, "fuzz/first_fuzzer.c": harness, "fuzz/second_fuzzer.c": harness}
    source = write_tree(scratch / "tally", files)
    with installation(scratch) as cluster:
        api = cluster.api()
        start_ready(cluster, [name for name in WORKERS if name != "sherpa-runner"])
        start_ready(cluster, ["sherpa-runner"], SHERPA_WORKER_SLOTS="1")
        # A shared machine's speed drifts, so the sides take turns.
        ours, theirs = [], []
        for _ in range(PAIRS):
            one = executions_per_second(cluster, api, source)
            [second] = start_ready(cluster, ["sherpa-runner"], SHERPA_WORKER_SLOTS="1")
            ours.append(executions_per_second(cluster, api, source) / one)
            second.stop()
            fuzzer = next(cluster.output.glob("*/fuzz/out/*first_fuzzer"))
            theirs.append(by_hand(fuzzer, 2) / by_hand(fuzzer, 1))
    measured = f"{spread(ours)}; by hand {spread(theirs)}"
    met = statistics.median(ours) >= 1.8
    yield "Executions of two runners against one", measured, "at least 1.8", met


def spread(ratios):
    return f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def sleeper(round_sec, **fields):
    return quick_job(f"sleep.run={round_sec}", run_time_budget=1, total_time_budget=0, **fields)


def crowd(scratch, replicas):
    """A task of 500 repositories fills the slots; meanwhile others, of one each, take turns."""
    with installation(scratch, max_connections=800) as cluster:
        api = cluster.api()
        cluster.start(QUICK, OTHER_NODES, SHERPA_WORKER_SLOTS="8").ready()
        slots = {"SHERPA_WORKER_SLOTS": str(SLOTS // replicas)}
        runners = start_ready(cluster, [QUICK] * replicas, "--nodes=run", **slots)
        api.submit(*[sleeper(ROUND_SEC, fuzz_time=1000)] * 500)
        fuzzing = "SELECT count(DISTINCT job_id) FROM steps WHERE node = 'run'"
        wait_for(lambda: cluster.sql(fuzzing) == [["500"]], "500 jobs to fuzz", pause=0.5)
        time.sleep(ROUND_SEC)

        began, cpu_before = time.time(), cpu_sec(cluster.postgres.process)
        for _ in range(WINDOW_SEC):
            api.submit(sleeper(0.1, fuzz_time=2))
            time.sleep(1)
        ended, cpu = time.time(), cpu_sec(cluster.postgres.process) - cpu_before
        small = "task_id IN (SELECT id FROM tasks WHERE position > 1)"
        unfinished = f"SELECT 1 FROM jobs WHERE finished_at IS NULL AND {small}"
        wait_for(lambda: not cluster.sql(unfinished), "the small tasks", pause=0.5)
        waits = cluster.sql(f"SELECT started_at - created_at FROM steps WHERE {small}")
        run_waits = cluster.sql(
            f"SELECT started_at - created_at FROM steps WHERE node = 'run' AND {small}"
        )
        [[sessions]] = cluster.sql("SELECT sum(numbackends) FROM pg_stat_database")
        turns = attempts(runners)

    busy = sum(max(0, min(it.ended, ended) - max(it.began, began)) for it in turns)
    share = busy / (SLOTS * (ended - began))
    load = f"PostgreSQL: {cpu / (ended - began):.0%} of a core, {sessions} connections"
    figure = f"{SLOTS} slots busy, in {replicas} replicas"
    yield figure, f"{share:.1%}; {load}", "at least 95%", share >= 0.95
    longest = max(float(wait) for [wait] in waits)
    median = statistics.median(float(wait) for [wait] in run_waits)
    measured = f"longest {longest:.2f} s of {len(waits)}; median for a turn {median:.2f} s"
    target = f"a round, {ROUND_SEC} s"
    yield "A step's wait behind 500 repositories", measured, target, longest <= ROUND_SEC


BENCHMARKS = {
    "two-runners": (two_runners, False),
    "slots": (lambda scratch: crowd(scratch, 8), False),
    "replicas": (lambda scratch: crowd(scratch, 64), False),
}
