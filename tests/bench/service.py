"""What the queue and the API cost. docs/performance-service.md has the method."""

import signal
import statistics
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from replay import Replay
from rigs.api import quick_job
from rigs.cluster import MIXED, QUICK, WORKERS, Cluster
from rigs.libraries import HEADER
from rigs.live import wait_for
from rigs.postgres import Postgres
from rigs.sherpa import write_tree
from stage import attempts, cpu_sec, drain, installation, percentile, start_ready

STEPS_PER_JOB = 8
THROUGHPUT_JOBS = 800


def run_one_by_one(api, count):
    for _ in range(count):
        api.events(api.submit(quick_job()))


def hand_off_gaps(cluster, jobs):
    api = cluster.api()
    workers = start_ready(cluster, MIXED)
    run_one_by_one(api, 20)
    warm_at = time.time()
    run_one_by_one(api, jobs)
    steps = [it for it in attempts(workers) if it.began > warm_at]
    return [1000 * (b.began - a.ended) for a, b in zip(steps, steps[1:]) if a.job == b.job]


def hand_off(scratch):
    with installation(scratch) as cluster:
        gaps = hand_off_gaps(cluster, 150)
    median, worst = statistics.median(gaps), percentile(gaps, 99)
    measured = f"median {median:.1f} ms, 99th percentile {worst:.1f} ms, of {len(gaps)}"
    yield "Step to step through Kafka", measured, "25 ms, 250 ms", median < 25 and worst < 250


def record_one_job(cluster):
    """Runs a job with every statement logged, and stops the services again."""
    logged = {"PGOPTIONS": "-c log_statement=all"}
    api = cluster.api(**logged)
    start_ready(cluster, MIXED, **logged)
    task = api.submit(quick_job())
    drain(cluster)
    while cluster.members:
        cluster.members.pop().stop()
    [[job]] = cluster.sql("SELECT id FROM jobs")
    return Replay(cluster.folder, (cluster.postgres.folder / "log").read_text(), task, job)


def commits(cluster):
    """Of transactions that wrote, and of all, reads included."""
    [counts] = cluster.sql(
        "SELECT pg_snapshot_xmax(pg_current_snapshot()), xact_commit "
        "FROM pg_stat_database WHERE datname = current_database()"
    )
    return list(map(int, counts))


def work_off_backlog(cluster, api, jobs):
    """Steps a second, and what each one cost: {name: amount}."""
    for _ in range(jobs):
        api.submit(quick_job())

    def meters():
        writes, everything = commits(cluster)
        return {
            "writes": writes,
            "commits": everything,
            "PostgreSQL": 1000 * cpu_sec(cluster.postgres.process),
            "Kafka": 1000 * cpu_sec(cluster.broker.process),
            "Sherpa": 1000 * cpu_sec(*(member.process for member in cluster.members)),
        }

    before = meters()
    workers = start_ready(cluster, MIXED, SHERPA_WORKER_SLOTS="4")
    drain(cluster)
    after = meters()
    for worker in workers:
        worker.stop()
        cluster.members.remove(worker)
    after["commits"] = commits(cluster)[1]  # a session reports its own when it ends
    steps = attempts(workers)
    for worker in workers:
        worker.log.unlink()
    assert len(steps) == jobs * STEPS_PER_JOB
    rate = len(steps) / (steps[-1].ended - steps[0].began)
    return rate, {name: (after[name] - before[name]) / len(steps) for name in before}


def throughput(scratch):
    with installation(scratch, log_line_prefix="%p ") as cluster:
        replay = record_one_job(cluster)
        api = cluster.api()
        work_off_backlog(cluster, api, 200)
        ours, cost = work_off_backlog(cluster, api, THROUGHPUT_JOBS)
        cluster.members.pop().stop()
        cluster.broker.kill()
        url = cluster.database_url
        theirs = max(replay.steps_per_second(url, it, THROUGHPUT_JOBS) for it in (2, 4, 8))

    measured = f"{ours:.0f}; pgbench {theirs:.0f} ({ours / theirs:.0%})"
    yield "Steps per second", measured, "at least 60%", ours >= 0.6 * theirs
    measured = f"{cost['writes']:.1f} that write; {cost['commits']:.1f} with those that only read"
    yield "Commits per step", measured, "at most 5", cost["writes"] <= 5
    measured = ", ".join(f"{it} {cost[it]:.2f} ms" for it in ("PostgreSQL", "Sherpa", "Kafka"))
    yield "Processor time per step", measured, "", True


def copy_task(cluster, task, count):
    """Stores numbered copies of a finished task, with its jobs, steps, log lines and events."""
    owners = {
        "tasks": f"id = '{task}'",
        "jobs": f"task_id = '{task}'",
        "steps": f"task_id = '{task}'",
        "events": f"task_id = '{task}'",
        "logs": f"job_id IN (SELECT id FROM jobs WHERE task_id = '{task}')",
    }
    for table, condition in owners.items():
        rows = cluster.sql(
            "SELECT column_name FROM information_schema.columns "
            f"WHERE table_name = '{table}' AND is_identity = 'NO'"
        )
        names = [name for [name] in rows]
        values = [f"md5({it} || n)" if it in ("id", "task_id", "job_id") else it for it in names]
        cluster.sql(
            "SET session_replication_role = replica; "  # the copies need no check of foreign keys
            f"INSERT INTO {table} ({', '.join(names)}) SELECT {', '.join(values)} "
            f"FROM generate_series(1, {count}) n, {table} WHERE {condition} ORDER BY n"
        )
    cluster.sql("VACUUM ANALYZE; CHECKPOINT")


def request_ms(api, path):
    began = time.perf_counter()
    assert api.call("GET", path).status == 200
    return 1000 * (time.perf_counter() - began)


def filled(stack, folder, tasks):
    """An installation with that many finished tasks of five jobs: its API, and 200 of their ids."""
    folder.mkdir()
    server = stack.enter_context(Postgres())
    cluster = stack.enter_context(Cluster(folder, server.new_database()))
    api = cluster.api()
    cluster.start(QUICK)
    task = api.submit(*[quick_job()] * 5)
    drain(cluster)
    copy_task(cluster, task, tasks - 1)
    return api, [id for [id] in cluster.sql("SELECT id FROM tasks ORDER BY random() LIMIT 200")]


def stored_jobs(scratch):
    with ExitStack() as stack:
        sides = [filled(stack, scratch / str(tasks), tasks) for tasks in (200, 20_000)]
        for name, path in (("Task list", "/api/tasks"), ("Task view", "/api/task/{}")):
            turns = [
                [request_ms(api, path.format(ids[n])) for api, ids in sides] for n in range(200)
            ]
            few, many = map(statistics.median, zip(*turns))
            measured = f"{many:.1f} ms; with 1,000 jobs {few:.1f} ms"
            yield f"{name} with 100,000 jobs", measured, "at most twice", many <= 2 * few


def status_among_streams(scratch, limit):
    with Postgres() as server, Cluster(scratch, server.new_database()) as cluster:
        api = cluster.api(**limit)
        cluster.start(QUICK)
        task = api.submit(*[quick_job("sleep=0.2", fuzz_time=3600, run_time_budget=1)] * 2)
        with ExitStack() as stack, ThreadPoolExecutor(8) as pool:
            path = f"/api/task/{task}"
            streams = [stack.enter_context(api.open("GET", f"{path}/events")) for _ in range(200)]

            def ask(path):
                began = time.perf_counter()
                return api.call("GET", path).status, 1000 * (time.perf_counter() - began)

            replies = list(pool.map(ask, [path, path, "/healthz", "/readyz"] * 1000))
            return Counter(stream.status for stream in streams), replies


def event_streams(scratch):
    for name, limit in (("default", {}), ("raised", {"SHERPA_MAX_EVENT_STREAMS": "200"})):
        (scratch / name).mkdir()
        streams, replies = status_among_streams(scratch / name, limit)
        failed = sum(status != 200 for status, _ in replies)
        worst = percentile([ms for _, ms in replies], 99)
        yield (
            f"Status and probes, {streams[200]} streams open and {streams[429]} refused",
            f"{failed} of {len(replies)} fail; 99th percentile {worst:.0f} ms",
            "none fails",
            failed == 0,
        )


# It reaches a new edge ten times a second, so there is always fresh corpus to lose.
TICKING = (
    '#include "tally.h"\n#include <time.h>\nstatic volatile int seen[1000];\n'
    "int tally_parse(const unsigned char *data, size_t size)\n{\n"
    "    struct timespec now;\n    clock_gettime(CLOCK_MONOTONIC, &now);\n"
    "    long tick = (now.tv_sec * 10 + now.tv_nsec / 100000000) % 1000;\n"
    + "".join(f"    if (tick == {n}) seen[{n}]++;\n" for n in range(1000))
    + "    return size && *data;\n}\n"
)


def takeover(scratch):
    source = write_tree(scratch / "ticking", {"tally.h": HEADER, "tally.c": TICKING})
    with installation(scratch) as cluster:
        api = cluster.api()
        start_ready(cluster, [*WORKERS, "sherpa-runner"])
        api.submit({"code_url": str(source), "fuzz_time": 600})
        victim = wait_for(
            lambda: next((m for m in cluster.members if "run" in nodes_of(m)), None), "fuzzing"
        )
        time.sleep(8)
        # Just after a renewal the lease has longest to run.
        lease = "SELECT lease_until FROM steps WHERE status = 'running'"
        before = cluster.sql(lease)
        wait_for(lambda: cluster.sql(lease) != before, "a renewal")
        killed_at = time.time()
        victim.stop(signal.SIGKILL)

        found = list(cluster.output.glob("*/.sherpa/steps/*-run-1/tmp/*/found/*"))
        kept = {path.name for path in cluster.output.glob("*/fuzz/corpus/*/*")}
        lost = [path.stat().st_mtime for path in found if path.name not in kept]
        assert len(found) > len(lost), "the fuzzer found nothing that was kept"
        [again] = wait_for(
            lambda: [it for it in attempts(cluster.members) if it.attempt == 2], "a successor"
        )
    delay, loss = again.began - killed_at, killed_at - min(lost, default=killed_at)
    yield "SIGKILL of a runner to its step elsewhere", f"{delay:.1f} s", "under 20 s", delay < 20
    measured = f"{loss:.1f} s ({len(lost)} of {len(found)} inputs)"
    yield "Corpus lost by that", measured, "at most 30 s", loss <= 30


def nodes_of(member):
    return {attempt.node for attempt in attempts([member])}


BENCHMARKS = {
    "hand-off": (hand_off, False),
    "throughput": (throughput, False),
    "stored-jobs": (stored_jobs, False),
    "event-streams": (event_streams, False),
    "takeover": (takeover, False),
}
