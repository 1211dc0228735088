"""A job's files and rows do not grow with its length."""

from pathlib import Path

from rigs.api import quick_job
from rigs.cluster import QUICK
from rigs.live import wait_for


def test_old_turns_lose_their_folders_and_rows_and_the_job_still_resumes(cluster):
    api = cluster.api()
    cluster.start(QUICK)
    job = quick_job("sleep.run=0.01", fuzz_time=10**6, run_time_budget=1, total_time_budget=0)
    task = api.submit(job)

    def count(rows):
        return int(cluster.sql(f"SELECT count(*) FROM {rows}")[0][0])

    wait_for(lambda: count("steps WHERE status = 'done'") > 60, "sixty steps")
    cluster.sql("INSERT INTO samples SELECT id, 8, generate_series(1, 9), '{}' FROM jobs")
    cluster.sql("UPDATE jobs SET last_step = 2040")  # as after hours
    wait_for(lambda: count("jobs WHERE thinned_turns > 0"), "the thinning")
    api.call("POST", f"/api/task/{task}/stop")
    [job] = api.finished(task)["children"]

    early = cluster.sql("SELECT number FROM steps WHERE number <= 24 ORDER BY number")
    assert [int(number) for [number] in early] == [1, 2, 3, 4, 5, 8, 12, 16, 20, 24]
    assert cluster.sql("SELECT at FROM samples WHERE step = 8") == [["9"]]
    for step, rows in ((12, 1), (13, 0)):
        assert count(f"decisions WHERE step = {step}") == rows
        assert count(f"events WHERE event #>> '{{data,step}}' = '{step}'") == rows
        assert job["log"].count(f"[wf step={step} ") == 2 * rows

    folder = Path(job["workflow_repo_root"])
    nodes = {it["node"]: it["done"] for it in api.get(f"/api/task/{task}/steps")["nodes"]}
    cancelled = count("steps WHERE outcome = 'cancelled'")
    assert sum(nodes.values()) == len(list(folder.glob("marks/*"))) + cancelled
    assert len(list(folder.glob(".sherpa/steps/*-run-*"))) <= 3
    assert api.ok("POST", f"/api/task/{task}/resume")["accepted"]
    steps = count("steps")
    wait_for(lambda: count("steps") > steps + 3, "more turns")
