"""The routes from which the console draws a job's past, and the list's filters."""

from rigs.api import quick_job
from rigs.cluster import QUICK
from rigs.sherpa import ROOT


def test_steps_come_with_their_routing_and_executions_add_up(cluster):
    api = cluster.api()
    cluster.start(QUICK)
    task = api.finished(api.submit(quick_job(fuzz_time=3, run_time_budget=1)))["job_id"]
    history = api.get(f"/api/task/{task}/steps")
    first = history["steps"][0]
    assert (first["node"], first["outcome"], first["next"]) == ("init", "ok", ["prepare"])
    assert first["reason"]
    assert {it["node"]: it["done"] for it in history["nodes"]}["run"] == 3
    assert api.get(f"/api/task/{task}/steps?limit=1")["steps"] == history["steps"][-1:]
    assert api.get(f"/api/task/{task}/progress")["items"][0]["executions"] == 3000

    pair = api.submit(quick_job(), quick_job())
    assert api.call("GET", f"/api/task/{pair}/steps").status == 409


def test_tasks_are_filtered_by_status_and_by_literal_text(cluster):
    api = cluster.api()
    cluster.start(QUICK)
    sound = api.finished(api.submit(quick_job(code_url="file:///quick/Sound.git")))["job_id"]
    failed = api.finished(api.submit(quick_job(), quick_job("fail=init")))["job_id"]
    held = api.submit(quick_job("hold=init"))
    expected = {
        "status=success": [sound],
        "status=error": [failed],
        "status=running": [held],
        "repo=sOUND": [sound],
        "repo=lib&status=error": [failed],
        "repo=%25": [],
    }
    for query, ids in expected.items():
        assert [it["job_id"] for it in api.get(f"/api/tasks?{query}")["items"]] == ids, query
    assert api.call("GET", "/api/tasks?status=late").status == 400


def test_a_database_of_the_first_version_gains_samples(cluster):
    cluster.sql((ROOT / "shared/store/embedded/001_initial.sql").read_text())
    cluster.sql(
        "CREATE TABLE migrations (version int PRIMARY KEY); INSERT INTO migrations VALUES (1)"
    )
    api = cluster.api()
    assert api.get(f"/api/task/{api.submit(quick_job())}/samples") == {"items": []}
