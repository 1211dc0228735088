"""A server remembers a project: its corpus, what became of each finding, and its schedule."""

import hashlib
import hmac
import json
from http.server import BaseHTTPRequestHandler

import pytest
from rigs.api import quick_job
from rigs.cluster import QUICK, WORKERS
from rigs.libraries import FAULTY_SOURCE, HARNESS, PLAIN, SOUND_HARNESS, SOURCE
from rigs.live import wait_for
from rigs.server import BackgroundServer
from rigs.sherpa import commit_all, git, write_tree

SECRET = "a key of the hook's"
LIBRARY = {**PLAIN, "fuzz/tally.c": HARNESS, "fuzz/sound.c": SOUND_HARNESS}


class Hook(BaseHTTPRequestHandler):
    """It is out of order the first time."""

    def log_message(self, *_):
        pass

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        digest = hmac.new(SECRET.encode(), body, hashlib.sha256).hexdigest()
        is_signed = self.headers["X-Sherpa-Signature"] == f"sha256={digest}"
        self.server.posts.append({**json.loads(body), "is_signed": is_signed})
        self.send_response(503 if len(self.server.posts) == 1 else 204)
        self.end_headers()


@pytest.fixture
def hook():
    with BackgroundServer(("127.0.0.1", 0), Hook) as server:
        server.posts = []
        yield server


def project_of(api, task):
    return f"/api/projects/{task['children'][0]['project_id']}"


def test_a_finding_is_new_known_fixed_back_again_and_accepted(cluster, hook, tmp_path):
    cluster.settings["SHERPA_LEASE_SEC"] = "5"
    url = f"http://127.0.0.1:{hook.server_port}/"
    api = cluster.api(SHERPA_WEBHOOK_URL=url, SHERPA_WEBHOOK_SECRET=SECRET)
    for program in WORKERS:
        cluster.start(program)
    source = write_tree(tmp_path / "tally", {**LIBRARY, "fuzz/corpus/first": "!"})
    job = {"code_url": source.as_uri(), "harnesses": "existing", "fuzz_time": 2}

    def state_after(text):
        commit_all(write_tree(source, {"tally.c": text}))
        task = api.finished(api.submit({**job, "report_only": True}))
        assert task["status"] == "success", task["children"][0]["log"]
        (finding,) = api.get(project_of(api, task))["findings"]
        return task, finding

    first, finding = state_after(FAULTY_SOURCE)
    assert (finding["state"], finding["function"]) == ("new", "tally_parse")
    git(source, "rm", "--quiet", "fuzz/corpus/first")
    second, finding = state_after(f"/* Moves every line. */\n{FAULTY_SOURCE}")
    assert (finding["state"], finding["first_job"]) == ("known", first["children"][0]["job_id"])
    earlier, later = (
        {
            path.name
            for path in cluster.output.glob(f"*{it['children'][0]['job_id'][:8]}/fuzz/corpus/*/*")
        }
        for it in (first, second)
    )
    assert earlier and earlier <= later

    mended, finding = state_after(SOURCE)
    assert finding["state"] == "fixed"
    fixed = [it["data"] for it in api.events(mended["job_id"]) if it["type"].endswith(".fixed")]
    assert [it["finding_id"] for it in fixed] == [finding["id"]]
    again, finding = state_after(FAULTY_SOURCE)
    created = [it["data"] for it in api.events(again["job_id"]) if it["type"].endswith(".created")]
    assert [it["state"] for it in created] == [finding["state"]] == ["back_again"]

    path = f"{project_of(api, again)}/findings/{finding['id']}"
    assert api.call("PUT", path, {"decision": "perhaps"}).status == 400
    assert api.ok("PUT", path, {"decision": "accepted"})["states"] == {"accepted": 1}
    quiet = api.finished(api.ok("POST", f"{project_of(api, again)}/run")["job_id"])
    (row,) = api.get(f"/api/task/{quiet['job_id']}/findings")["items"]
    assert row["verdict"] == "suppressed" and "accepted it for the project" in row["reason"]
    (finding,) = api.ok("PUT", path, {"decision": ""})["findings"]
    assert (finding["state"], finding["verdict"]) == ("known", "bug")

    wait_for(lambda: cluster.sql("SELECT count(*) FROM notices") == [["0"]], "the webhook")
    assert sorted(it["state"] for it in hook.posts) == ["back_again", "new", "new"]
    assert len({it["id"] for it in hook.posts}) == 2 and all(it["is_signed"] for it in hook.posts)
    assert "heap-buffer-overflow in tally_parse" in hook.posts[0]["text"]


def earlier_of(cluster, task):
    query = f"SELECT json_array_elements_text(spec -> 'earlier') FROM jobs WHERE task_id = '{task}'"
    where = " AND json_typeof(spec -> 'earlier') = 'array'"
    return {folder[-8:] for (folder,) in cluster.sql(query + where)}


def test_two_jobs_at_once_both_reach_the_next_and_a_subfolder_stands_apart(cluster):
    api = cluster.api()
    cluster.start(QUICK)
    both = api.finished(api.submit(quick_job(), quick_job(code_url="file:///quick/lib/")))
    assert len({it["project_id"] for it in both["children"]}) == 1
    third = api.finished(api.submit(quick_job()))
    assert earlier_of(cluster, third["job_id"]) == {it["job_id"][:8] for it in both["children"]}
    assert earlier_of(cluster, api.submit(quick_job())) == {third["children"][0]["job_id"][:8]}
    for apart in ({"subdir": "lib"}, {"fresh": True}, {"fuzz_runs": 10}):
        assert earlier_of(cluster, api.submit(quick_job(**apart))) == set()
    assert sorted(it["subdir"] for it in api.get("/api/projects")["items"]) == ["", "lib"]


def test_a_schedule_starts_one_job_on_two_replicas_and_tasks_can_be_deleted(cluster):
    api, _ = cluster.api(), cluster.api()
    first = api.submit(quick_job())
    assert api.call("DELETE", f"/api/task/{first}").status == 409
    cluster.start(QUICK)
    path = project_of(api, api.finished(first))
    assert "at least 60" in api.call("PUT", f"{path}/schedule", {"every_sec": 5}).json["detail"]
    due_at = api.ok("PUT", f"{path}/schedule", {"every_sec": 3600})["due_at"]

    cluster.sql("UPDATE projects SET due_at = due_at - 3 * 3600")
    wait_for(lambda: abs(api.get(path)["due_at"] - due_at) < 1, "the next time")
    scheduled, _ = api.get(path)["jobs"]
    assert api.finished(scheduled["task_id"])["children"][0]["request"] == quick_job()

    assert api.ok("PUT", f"{path}/schedule", {"every_sec": 0})["due_at"] is None
    for task in (first, scheduled["task_id"]):
        api.ok("DELETE", f"/api/task/{task}")
    wait_for(lambda: api.call("GET", path).status == 404, "the end of the project")
    wait_for(lambda: not list(cluster.output.iterdir()), "the removal of the files")
