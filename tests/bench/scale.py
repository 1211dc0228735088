"""What more runners bring. docs/performance-service.md has the method."""

import statistics
import time

from rigs.api import quick_job
from rigs.cluster import QUICK
from rigs.live import wait_for
from stage import attempts, cpu_sec, installation, start_ready

ROUND_SEC = 4
WINDOW_SEC = 20
SLOTS = 256
OTHER_NODES = "--nodes=init,prepare,plan,synthesize,build,measure,summary"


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
    "slots": (lambda scratch: crowd(scratch, 8), False),
    "replicas": (lambda scratch: crowd(scratch, 64), False),
}
