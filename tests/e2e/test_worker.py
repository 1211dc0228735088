"""A worker as an operator meets it: signals, probes, metrics and logs."""

import json
import signal
from datetime import datetime

from rigs.api import quick_job
from rigs.cluster import QUICK, WORKERS, Cluster
from rigs.live import wait_for
from rigs.postgres import Postgres


def metrics(http):
    lines = http.call("GET", "/metrics").body.decode().splitlines()
    samples = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
    return {name: float(value) for name, value in samples}


def await_plan(worker):
    wait_for(lambda: any(it.get("node") == "plan" for it in worker.records), "the plan step")


def job_folder(cluster):
    [[folder]] = cluster.sql("SELECT folder FROM jobs")
    return cluster.output / folder


def test_sigterm_hands_a_step_back_at_no_cost_in_retries(cluster):
    # One loss would suspend the job, and no lease runs out while the test lasts.
    cluster.settings |= {"SHERPA_STEP_RETRIES": "1", "SHERPA_LEASE_SEC": "3600"}
    api = cluster.api()
    task = api.submit(quick_job("hold=plan"))
    for _ in range(3):
        worker = cluster.start(QUICK)
        await_plan(worker)
        assert worker.stop(signal.SIGTERM) == 0
        assert "step handed back" in [record["message"] for record in worker.records]

    (job_folder(cluster) / "go").touch()
    cluster.start(QUICK)
    assert api.finished(task)["status"] == "success"
    assert cluster.sql("SELECT attempt, losses FROM steps WHERE node = 'plan'") == [["4", "0"]]


def test_a_new_attempt_takes_away_what_a_frozen_one_was_publishing(cluster):
    api = cluster.api()
    api.submit(quick_job("hold=plan"))
    await_plan(first := cluster.start(QUICK))
    first.stop()
    staged = job_folder(cluster) / ".sherpa" / "steps" / "003-plan-1" / "staged"
    (staged / "marks").mkdir(parents=True)

    cluster.start(QUICK)
    wait_for(staged.parent.with_name("003-plan-2").exists, "the second attempt")
    assert not staged.exists()


def test_a_backlog_at_one_node_does_not_starve_another(cluster):
    api = cluster.api()
    api.submit(*[quick_job()] * 20)
    early = cluster.start(QUICK, "--nodes=init")
    prepares = "SELECT count(*) FROM steps WHERE node = 'prepare' AND status = 'ready'"
    wait_for(lambda: cluster.sql(prepares) == [["20"]], "a backlog")
    early.stop()
    # As after a long day of work at this node alone.
    cluster.sql("UPDATE steps SET turn = turn + 1000 WHERE node = 'prepare'")
    api.submit(*[quick_job()] * 20)
    wait_for(lambda: cluster.sql("SELECT 1 FROM steps WHERE status = 'pending'") == [], "the relay")

    worker = cluster.start(QUICK, "--nodes=init,prepare", SHERPA_WORKER_SLOTS="1")

    def started():
        return [it["node"] for it in worker.records if it["message"] == "step started"]

    wait_for(lambda: len(started()) >= 6, "six steps")
    assert started()[:6] == ["init", "prepare"] * 3


def test_probes_follow_the_database(tmp_path):
    with Postgres(fsync="off") as server, Cluster(tmp_path, server.new_database()) as cluster:
        probes = [cluster.start(program).ready() for program in WORKERS]
        server.stop()
        probes.append(cluster.start(QUICK).http)
        for http in probes:
            assert http.get("/healthz") == {"ok": True}
            reply = http.call("GET", "/readyz")
            assert reply.status == 503
            assert b"PostgreSQL" in reply.body or b"starting" in reply.body
        server.start()
        for member in cluster.members:
            member.ready()


def test_metrics_and_logs_tell_of_each_step(cluster):
    api = cluster.api()
    worker = cluster.start(QUICK, SHERPA_WORKER_SLOTS="5")
    http = worker.ready()
    task = api.submit(quick_job("hold=plan", "fail=build"))
    await_plan(worker)
    wait_for(lambda: metrics(http)["sherpa_worker_steps_running"] == 1, "one running step")
    wait_for(lambda: metrics(api).get('sherpa_steps_open{node="plan",status="running"}'), "a sweep")

    (job_folder(cluster) / "go").touch()
    [job] = api.finished(task)["children"]
    wait_for(lambda: metrics(http)["sherpa_worker_steps_running"] == 0, "an idle worker")
    expected = {
        "sherpa_worker_slots": 5,
        'sherpa_steps_finished_total{node="plan",outcome="ok"}': 1,
        'sherpa_steps_finished_total{node="build",outcome="error"}': 1,
        'sherpa_step_seconds_count{node="plan"}': 1,
        'sherpa_step_seconds_bucket{node="plan",le="+Inf"}': 1,
    }
    assert expected.items() <= metrics(http).items()

    for member in cluster.members:
        assert member.stop() == 0
        for record in map(json.loads, member.log.read_text().splitlines()):
            assert datetime.fromisoformat(record["time"]).tzinfo
            assert record["level"] in ("info", "warn", "error")
            assert record["service"] == member.command[0].name and record["message"]
    ends = [it for it in worker.records if it["message"] == "step ended" and it["node"] == "build"]
    assert [(it["job_id"], it["step"], it["attempt"], it["detail"]) for it in ends] == [
        (job["job_id"], 5, 1, "error")
    ]
