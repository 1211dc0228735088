"""The HTTP API's replies, with workers whose nodes only pretend."""

import json
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from http.client import IncompleteRead

import pytest
from rigs.api import quick_job
from rigs.cluster import QUICK
from rigs.live import wait_for

UNKNOWN = "0" * 32
TIMES = {"created_at": float, "updated_at": float, "started_at?": float, "finished_at?": float}
COUNTS = dict.fromkeys(["total", "queued", "running", "success", "error"], int)
JOB = {
    **dict.fromkeys(["job_id", "kind", "status", "repo", "error?", "log", "log_file?"], str),
    **TIMES,
    **{"request": dict, "recoverable": bool, "resume_attempts": int},
    **{"resume_error_code?": str, "cancel_requested": bool},
}
TASK = {**JOB, "result?": str, "children": list, "children_status": COUNTS}
RESULT = {
    **dict.fromkeys(["message", "build_error_kind", "build_error_code", "run_error_kind"], str),
    **dict.fromkeys(["run_terminal_reason", "fix_build_terminal_reason"], str),
    **{"fix_build_noop_streak": int, "fix_build_rule_hits": list},
}
CHILD = {
    **JOB,
    **dict.fromkeys(["parent_id", "workflow_active_step", "workflow_last_step"], str),
    **dict.fromkeys(["workflow_last_completed_step", "workflow_repo_root"], str),
    **dict.fromkeys(["resume_from_step", "resume_repo_root", "last_resume_reason"], str),
    **{"result?": RESULT, "run_details": list, "run_batch_plan": list},
}
ITEM = {
    **dict.fromkeys(["job_id", "status", "repo", "error?", "result?"], str),
    **dict.fromkeys(["active_child_id?", "active_child_status?"], str),
    **dict.fromkeys(
        ["created_at_iso", "updated_at_iso", "started_at_iso?", "finished_at_iso?"], str
    ),
    **{**TIMES, "children_status": COUNTS, "child_count": int},
}
SYSTEM = {
    **{"ok": bool, "server_time": float, "server_time_iso": str, "uptime_sec": float},
    **{"jobs": COUNTS, "jobs_by_kind": dict, "workers": {"max": int}, "active_jobs": list},
    "logs": {"dir": str, "exists": bool, "size_bytes": int},
    "config": {
        **dict.fromkeys(["oss_fuzz_dir", "openai_base_url", "openrouter_model"], str),
        "openai_api_key_set": bool,
    },
}


def check_shape(value, shape):
    for key, kind in shape.items():
        member = value[key.rstrip("?")]
        if member is None:
            assert key.endswith("?"), f"{key} is null"
        elif isinstance(kind, dict):
            check_shape(member, kind)
        else:
            assert type(member) is kind, (key, member)


@pytest.fixture
def api(cluster):
    cluster.start(QUICK, SHERPA_WORKER_SLOTS="4")
    return cluster.api()


def running(api, id, node):
    """The task's first job, once it is in that node."""
    task = api.until(id, lambda it: it["children"][0]["workflow_active_step"] == node)
    return task["children"][0]


def test_a_request_with_every_field_gets_replies_of_the_promised_shape(cluster):
    nullable = "total_time_budget time_budget run_time_budget max_tokens model email docker ref"
    nulls = dict.fromkeys([*nullable.split(), "subdir", "targets", "harnesses", "report_only"])
    api = cluster.api()
    job = {"code_url": "file:///quick/a.git", "docker_image": "auto", "fuzz_time": 1, **nulls}
    options = {"auto_init": True, "build_images": True, "force_build": False, "force_clone": False}
    request = {"jobs": [job, quick_job("fail=plan", email="a@b.invalid")], "colour": "any"}
    reply = api.ok(
        "POST", "/api/task", {**request, **options, "images": None, "oss_fuzz_repo_url": None}
    )
    id = reply["job_id"]
    assert re.fullmatch("[0-9a-f]{32}", id) and reply["status"] == "queued"

    def check_all():
        task = api.task(id)
        check_shape(task, TASK)
        for child in task["children"]:
            check_shape(child, CHILD)
            assert api.task(child["job_id"]) == child
        check_shape(api.get("/api/tasks")["items"][0], ITEM)
        check_shape(api.get("/api/system"), SYSTEM)
        return task

    waiting = check_all()
    assert (waiting["status"], waiting["children_status"]["queued"]) == ("running", 2)
    assert len(api.get("/api/system")["active_jobs"]) == 2

    cluster.start(QUICK, SHERPA_WORKER_SLOTS="3")
    api.finished(id)
    task = check_all()
    good, bad = task["children"]
    assert (task["status"], good["status"], bad["status"]) == ("error", "success", "error")
    assert task["error"] == bad["error"] == bad["result"]["message"] == "plan fails as scripted"
    assert bad["request"]["email"] == "a@b.invalid"
    assert task["finished_at_iso"].endswith("+00:00")
    assert re.search(r"^\[wf step=2 last=init next=-\] -> prepare$", good["log"], re.M)
    assert re.search(
        r"^\[error\] \[wf .*\] <- plan err=plan fails as scripted dt=\d+ms$", bad["log"], re.M
    )
    assert good["log"].endswith("workflow end status=ok\n")
    system = api.get("/api/system")
    assert system["jobs"] == {"total": 2, "queued": 0, "running": 0, "success": 1, "error": 1}
    assert (system["jobs_by_kind"], system["workers"]["max"]) == ({"task": 1, "fuzz": 2}, 3)


def test_an_unknown_id(api):
    for suffix in ("", "/logs", "/events", "/findings", "/files", "/progress"):
        reply = api.call("GET", f"/api/task/{UNKNOWN}{suffix}")
        assert (reply.status, reply.json["error"]) == (404, "job_not_found")
    for action in ("stop", "resume"):
        reply = api.ok("POST", f"/api/task/{UNKNOWN}/{action}")
        assert (reply["accepted"], reply["reason"]) == (False, "job_not_found")


def test_a_repeat_with_the_same_key_is_the_same_task_even_in_a_race(api):
    def submit(job):
        return api.call("POST", "/api/task", {"jobs": [job]}, {"Idempotency-Key": "k"})

    with ThreadPoolExecutor(8) as pool:
        ids = {reply.json["job_id"] for reply in pool.map(submit, [quick_job()] * 8)}
    assert len(ids) == len(api.get("/api/tasks")["items"]) == 1
    assert submit(quick_job(ref="other")).status == 409


def test_the_list_is_clamped_and_pages_newest_first(cluster):
    api = cluster.api()
    ids = [api.submit(quick_job()) for _ in range(5)]
    listed, query = [], "limit=2"
    while query:
        page = api.get(f"/api/tasks?{query}")
        listed += [item["job_id"] for item in page["items"]]
        query = page["next_cursor"] and f"limit=2&cursor={page['next_cursor']}"
    assert listed == ids[::-1]
    assert len(api.get("/api/tasks?limit=-3")["items"]) == 1
    assert len(api.get(f"/api/tasks?limit={10**30}")["items"]) == 5
    assert "limit" in api.call("GET", "/api/tasks?limit=many").json["detail"]


def test_stop_and_resume(api):
    id = api.submit(quick_job("sleep.run=600"))
    job = running(api, id, "run")["job_id"]
    assert api.ok("POST", f"/api/task/{id}/resume")["reason"] == "already_in_progress"

    stopped = api.ok("POST", f"/api/task/{id}/stop")
    assert (stopped["kind"], stopped["accepted"], stopped["reason"]) == ("task", True, "stopped")
    ended = api.finished(job)
    assert (ended["status"], ended["error"]) == ("error", "cancelled by user")
    assert ended["cancel_requested"]
    assert api.ok("POST", f"/api/task/{job}/stop")["accepted"] is False

    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: api.ok("POST", f"/api/task/{job}/resume"), range(4)))
    assert sorted(reply["reason"] for reply in replies) == ["already_in_progress"] * 3 + [
        "resuming"
    ]
    again = running(api, id, "run")
    assert (again["status"], again["resume_attempts"], again["error"]) == ("resuming", 1, None)
    assert again["resume_from_step"] == "run" and again["log"].count("-> prepare") == 1


def test_a_task_resumes_its_unsuccessful_jobs_only(api):
    id = api.submit(quick_job(), quick_job("fail=build"))
    good, bad = api.finished(id)["children"]
    assert api.ok("POST", f"/api/task/{id}/resume")["details"]["job_ids"] == [bad["job_id"]]
    task = api.finished(id)
    assert [it["status"] for it in (task, *task["children"])] == ["success", "success", "resumed"]
    assert task["children"][0] == good
    assert api.ok("POST", f"/api/task/{id}/resume")["reason"] == "already_completed"
    assert [event["type"] for event in api.events(id)].count("sherpa.task.finished") == 2


def test_a_tasks_error_is_a_failure_rather_than_a_stop(api):
    id = api.submit(quick_job(fuzz_time=10**6), quick_job("fail=build"))
    api.finished(api.get(f"/api/task/{id}")["children"][1]["job_id"])
    api.ok("POST", f"/api/task/{id}/stop")
    stopped, failed = api.finished(id)["children"]
    assert stopped["error"] == "cancelled by user"
    assert api.finished(id)["error"] == failed["error"] != stopped["error"]


@pytest.mark.parametrize("lost", ["workspace", "context"])
def test_a_job_that_cannot_be_resumed_says_why(api, cluster, lost):
    id = api.submit(quick_job("fail=build"))
    job = api.finished(id)["children"][0]["job_id"]
    if lost == "workspace":
        cluster.output.rename(cluster.folder / "elsewhere")
    else:
        cluster.sql("UPDATE jobs SET state = '{}'")
    reply = api.ok("POST", f"/api/task/{job}/resume")
    assert (reply["reason"], reply["status"]) == (f"missing_resume_{lost}", "resume_failed")
    assert api.task(job)["resume_error_code"] == reply["reason"]
    assert api.ok("POST", f"/api/task/{id}/resume")["reason"] == "no_resumable_children"


def test_settings_apply_on_every_replica_and_beat_the_environment(cluster):
    proxy = {"SHERPA_DOCKER_HTTP_PROXY": "http://me:hunter2@proxy.invalid:3128"}
    one, other = cluster.api(**proxy, SHERPA_GIT_MIRRORS="https://a.invalid"), cluster.api(**proxy)
    shown = one.get("/api/config")
    assert shown["sherpa_docker_http_proxy"] == "http://***@proxy.invalid:3128"
    assert (shown["fuzz_time_budget"], shown["openai_api_key"], shown["version"]) == (900, "", 1)

    changes = {"fuzz_time_budget": 77, "sherpa_git_mirrors": "https://b.invalid"}
    assert one.ok("PUT", "/api/config", {**shown, **changes, "openai_api_key": "k"}) == {"ok": True}
    assert other.get("/api/config") == {**shown, **changes}
    other.submit({"code_url": "file:///a"}, {"code_url": "file:///b", "time_budget": 5})
    specs = [json.loads(spec) for (spec,) in cluster.sql("SELECT spec FROM jobs ORDER BY position")]
    assert [spec["total_sec"] for spec in specs] == [77, 5]
    assert specs[0]["git_mirrors"] == "https://b.invalid"
    assert "http_proxy" not in specs[0], "the masked value was sent back, and must not be saved"

    one.ok("PUT", "/api/config", {"sherpa_git_mirrors": None})
    assert one.get("/api/config") == {**shown, "fuzz_time_budget": 77}
    for name, value in [
        ("fuzz_use_docker", False),
        ("fuzz_time_budget", -1),
        ("fuzz_docker_image", "strangers:latest"),
        ("oss_fuzz_dir", "relative"),
    ]:
        refusal = one.call("PUT", "/api/config", {name: value})
        assert refusal.status == 400 and name in refusal.json["detail"]


def test_events_stream_live_in_order_and_resume_from_an_id(api):
    id = api.submit(quick_job("sleep=0.05", "crash=1"), quick_job())
    events = api.events(id)
    assert [event["sequence"] for event in events] == list(range(1, len(events) + 1))
    kinds = [event["type"].removeprefix("sherpa.") for event in events]
    assert (kinds[0], kinds[-1]) == ("task.accepted", "task.finished")
    assert (kinds.count("job.finished"), kinds.count("finding.created")) == (2, 1)
    assert api.events(id, {"Last-Event-ID": "3"}) == events[3:]

    job = api.task(id)["children"][0]["job_id"]
    assert api.events(job) == [event for event in events if event["data"].get("job_id") == job]
    assert [
        (it["job_id"], it["verdict"]) for it in api.get(f"/api/task/{id}/findings")["items"]
    ] == [(job, "bug")]


def test_streams_past_the_limit_are_refused_and_end_with_the_service(cluster):
    replica = cluster.start("sherpa-api", SHERPA_MAX_EVENT_STREAMS="2")
    api = replica.ready()
    path = f"/api/task/{api.submit(quick_job())}/events"
    first, second = api.open("GET", path), api.open("GET", path)
    refused = api.call("GET", path)
    assert (first.status, second.status, refused.status) == (200, 200, 429)
    first.close()
    wait_for(lambda: api.open("GET", path).status == 200, "a free seat")
    assert replica.stop(signal.SIGTERM) == 0
    with pytest.raises(IncompleteRead) as cut:
        second.read()
    assert b"task.accepted" in cut.value.partial


def test_logs_are_split_by_level_and_category_and_written_once_by_two_replicas(cluster):
    folder = cluster.folder / "logs"
    settings = {"SHERPA_WEB_JOB_LOG_DIR": str(folder), "SHERPA_WEB_RESTORE_LOG_MAX_CHARS": "100"}
    writer = cluster.start("sherpa-api", **settings)
    id = writer.ready().submit(quick_job("fail=build"))
    api = cluster.api(**settings)
    cluster.start(QUICK)
    job = api.finished(id)["children"][0]
    whole = folder / f"{job['job_id']}.log"
    assert job["log_file"] == str(whole) and len(job["log"]) == 100
    wait_for(lambda: whole.exists() and whole.read_text().endswith(job["log"]), "the file")

    writer.stop(signal.SIGKILL)
    api.ok("POST", f"/api/task/{id}/resume")
    tail = api.finished(job["job_id"])["log"]
    wait_for(lambda: whole.exists() and whole.read_text().endswith(tail), "the other replica")
    lines = api.get(f"/api/task/{id}/logs")["items"]
    assert len(whole.read_text().splitlines()) == len(lines)
    assert api.get(f"/api/task/{id}/logs?after={lines[1]['id']}&limit=2")["items"] == lines[2:4]
    errors = api.get(f"/api/task/{id}/logs?level=error&category=workflow")["items"]
    assert errors == [line for line in lines if line["level"] == "error"] != []
    expected = "".join(f"[error] {line['line']}\n" for line in errors)
    assert whole.with_suffix(".level.error.log").read_text() == expected
    assert "-> init" in whole.with_suffix(".cat.workflow.log").read_text()
    assert api.get("/api/system")["logs"]["size_bytes"] > 0


def test_retention_removes_old_tasks_with_their_folders(cluster):
    api = cluster.api(SHERPA_RETENTION_DAYS="7")
    cluster.start(QUICK)
    old, recent = (api.finished(api.submit(quick_job())) for _ in range(2))
    cluster.sql(
        f"UPDATE tasks SET finished_at = finished_at - 8 * 86400 WHERE id = '{old['job_id']}'"
    )
    wait_for(lambda: len(list(cluster.output.iterdir())) == 1, "the janitor")
    assert api.call("GET", f"/api/task/{old['job_id']}").status == 404
    assert api.task(recent["job_id"]) == recent
    assert str(next(cluster.output.iterdir())) == recent["children"][0]["workflow_repo_root"]


def test_the_metrics_count_the_queue(cluster):
    api = cluster.api()
    api.submit(quick_job(), quick_job())
    line = b'sherpa_steps_open{node="init",status="ready"} 2\n'
    wait_for(lambda: line in api.call("GET", "/metrics").body, "the gauge")
