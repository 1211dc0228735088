"""What the benchmarks of the service share: real servers, and the workers' own account of steps."""

import os
import statistics
from collections import namedtuple
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from rigs.cluster import Cluster
from rigs.kafka import Broker
from rigs.live import descendants, wait_for
from rigs.postgres import Postgres

Attempt = namedtuple("Attempt", "job step attempt node began ended")


@contextmanager
def installation(scratch, **server_settings):
    """Kafka, and PostgreSQL with durable commits. Yields a cluster with no service yet."""
    with (
        Broker(scratch / "kafka") as broker,
        Postgres(**server_settings) as postgres,
        Cluster(scratch, postgres.new_database(), **broker.env) as cluster,
    ):
        cluster.broker, cluster.postgres = broker, postgres
        yield cluster


def start_ready(cluster, programs, *arguments, **settings):
    members = [cluster.start(program, *arguments, **settings) for program in programs]
    for member in members:
        member.ready()
    return members


def drain(cluster, pause=0.5):
    unfinished = "SELECT 1 FROM jobs WHERE finished_at IS NULL LIMIT 1"
    wait_for(lambda: not cluster.sql(unfinished), "the end of all jobs", 300, pause)
    assert cluster.sql("SELECT error FROM jobs WHERE status <> 'success' LIMIT 1") == []


def attempts(members):
    """In order of their start, in Unix seconds. One that is still running ends at infinity."""
    times = {}
    for record in (record for member in members for record in member.records):
        if record["message"] in ("step started", "step ended"):
            key = (record["job_id"], record["step"], record["attempt"], record["node"])
            times.setdefault(key, []).append(datetime.fromisoformat(record["time"]).timestamp())
    found = [Attempt(*key, *[*at, float("inf")][:2]) for key, at in times.items()]
    return sorted(found, key=lambda attempt: attempt.began)


def percentile(values, rank):
    return statistics.quantiles(values, n=100, method="inclusive")[rank - 1]


def cpu_sec(*processes):
    """The processor time so far of the processes and all beneath them, living or not."""
    pids = [pid for it in processes for pid in (it.pid, *descendants(it.pid))]
    ticks = 0
    for pid in pids:
        try:
            fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        except OSError:
            continue
        ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")
