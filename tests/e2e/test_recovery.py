"""Folders that go and come back, tasks of many jobs, and retention that is interrupted."""

import hashlib
import json
import signal
from pathlib import Path

from rigs.api import quick_job
from rigs.cluster import QUICK
from rigs.live import wait_for
from rigs.sherpa import write_tree


def held_job(api, *script):
    """A job that waits in its plan step, until its folder has a file named go."""
    id = api.task(api.submit(quick_job("hold=plan", *script)))["children"][0]["job_id"]
    job = api.until(id, lambda it: "-> plan" in (it["log"] or ""))
    folder = Path(job["workflow_repo_root"])
    wait_for(lambda: list(folder.glob(".sherpa/steps/*-plan-1/public")), "the step's folder")
    return id, folder


def resume(api, id):
    return api.ok("POST", f"/api/task/{id}/resume")["reason"]


def test_a_job_whose_folder_was_away_goes_on_once_it_is_back(cluster):
    api = cluster.api()
    cluster.start(QUICK)
    id, folder = held_job(api)
    away = cluster.output.rename(cluster.folder / "away")
    (away / folder.name / "go").touch()
    failed = api.finished(id)
    assert failed["status"] == "error" and "Put them back and resume" in failed["error"]
    assert resume(api, id) == "missing_resume_workspace"
    assert not cluster.output.exists()

    away.rename(cluster.output)
    assert resume(api, id) == "resuming"
    done = api.finished(id)
    assert (done["status"], done["error"], done["resume_error_code"]) == ("resumed", None, None)
    assert done["log"].count("-> plan") == 1


def test_a_new_job_does_not_take_the_place_of_a_folder_that_is_away(cluster):
    api = cluster.api()
    cluster.start(QUICK)
    assert api.finished(api.submit(quick_job()))["status"] == "success"
    away = cluster.output.rename(cluster.folder / "away")
    job = api.finished(api.submit(quick_job()))["children"][0]
    assert not cluster.output.exists()
    assert job["status"] == "error" and f"{cluster.output} is gone. Put it back" in job["error"]

    away.rename(cluster.output)
    assert resume(api, job["job_id"]) == "resuming"
    assert api.finished(job["job_id"])["status"] == "resumed"


def test_a_resume_needs_no_folder_of_a_failed_step_or_a_summary(cluster):
    api = cluster.api()
    cluster.start(QUICK)
    job = api.finished(api.submit(quick_job("fail=build")))["children"][0]
    for node in ("build", "summary"):
        (attempt,) = Path(job["workflow_repo_root"]).glob(f".sherpa/steps/*-{node}-1")
        attempt.rename(cluster.folder / node)
    assert resume(api, job["job_id"]) == "resuming"
    assert api.finished(job["job_id"])["status"] == "resumed"


def test_a_large_task_is_stopped_and_resumed_in_a_few_transactions(cluster):
    api = cluster.api()
    task = api.submit(*[quick_job()] * 600)
    ids = [id for (id,) in cluster.sql("SELECT id FROM jobs ORDER BY position")]
    transactions = "SELECT count(DISTINCT xmin::text) FROM jobs"
    assert api.ok("POST", f"/api/task/{task}/stop")["details"]["job_ids"] == ids
    assert cluster.sql("SELECT DISTINCT node FROM steps WHERE finished_at IS NULL") == [["summary"]]
    assert int(cluster.sql(transactions)[0][0]) < 60

    # As their summaries would leave them.
    cluster.sql("UPDATE steps SET status = 'done' WHERE node = 'summary'")
    cluster.sql("UPDATE jobs SET status = 'error', finished_at = unix_now()")
    assert api.ok("POST", f"/api/task/{task}/resume")["details"]["job_ids"] == ids
    assert cluster.sql("SELECT DISTINCT status FROM jobs") == [["resuming"]]
    assert int(cluster.sql(transactions)[0][0]) < 60


def test_retention_outlasts_an_interruption_and_takes_only_sherpas_files(cluster):
    logs = cluster.folder / "logs"
    settings = {"SHERPA_RETENTION_DAYS": "7", "SHERPA_WEB_JOB_LOG_DIR": str(logs)}
    service = cluster.start("sherpa-api", **settings)
    api = service.ready()
    cluster.start(QUICK)
    task = api.finished(api.submit(quick_job(), quick_job()))
    plain, used = (Path(job["workflow_repo_root"]) for job in task["children"])
    for folder in (plain, used):
        write_tree(folder, {f"fuzz/corpus/f/{hashlib.sha1(b'found').hexdigest()}": "found"})
    mine = {"notes.txt": "mine", "marks/1": "edited", "fuzz/corpus/f/seed": "mine"}
    write_tree(used, mine)
    id = task["children"][0]["job_id"]
    wait_for((logs / f"{id}.log").exists, "the log file")
    (logs / f"{id}.mine.log").write_text("mine")

    # The task is forgotten while its files cannot be removed, and then the API dies.
    away = cluster.output.rename(cluster.folder / "away")
    cluster.sql("UPDATE tasks SET finished_at = finished_at - 8 * 86400")
    wait_for(lambda: "another try" in json.dumps(service.records), "the janitor", timeout=30)
    assert api.call("GET", f"/api/task/{id}").status == 404
    service.stop(signal.SIGKILL)
    away.rename(cluster.output)
    cluster.sql("UPDATE discarded SET due = due - 15")

    cluster.api(**settings)
    wait_for(lambda: not cluster.sql("SELECT job_id FROM discarded"), "the next janitor")
    assert list(cluster.output.iterdir()) == [used]
    left = {str(path.relative_to(used)) for path in used.rglob("*")}
    assert left == {*mine, "marks", "fuzz", "fuzz/corpus", "fuzz/corpus/f"}
    assert [path.name for path in logs.glob("*.log")] == [f"{id}.mine.log"]
