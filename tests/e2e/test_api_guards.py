"""What the API refuses, and how it says so."""

import json
import os
import socket
import subprocess
from pathlib import Path

import pytest
from rigs.api import Api, quick_job
from rigs.cluster import QUICK, Cluster
from rigs.live import wait_for
from rigs.postgres import Postgres
from rigs.sherpa import ROOT, require

TOKEN = "token-0123456789"
OPENAPI = json.loads((ROOT / "services/api/embedded/openapi.json").read_text())


def body_of(*jobs):
    return json.dumps({"jobs": jobs}).encode()


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b"", 400, "syntax"),
        (b'{"jobs": [\n\n}', 400, "line 3"),
        (b"[]", 400, "object"),
        (b"{}", 400, "jobs"),
        (b'{"jobs": [], "jobs": []}', 400, "twice"),
        ('{"jobs": []}'.encode("utf-16"), 400, "UTF-8"),
        (b"[" * 100_000, 400, "nested"),
        (body_of({}), 400, "jobs[0].code_url"),
        (body_of(quick_job(), quick_job(docker=False)), 400, "jobs[1].docker"),
        (body_of(*[quick_job()] * 1001), 413, "1000 jobs"),
        (b" " * 20_000_000, 413, "bytes"),
        (iter([b" " * 100_000] * 20), 413, "bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_body_is_refused_with_its_cause(cluster, body, status, words):
    api = cluster.api()
    reply = api.call("POST", "/api/task", body)
    assert reply.status == status and words in reply.json["detail"], reply.body
    assert api.get("/api/tasks")["items"] == []


def test_a_body_as_windows_saves_it_works_in_chunks_too(cluster):
    api = cluster.api()
    text = json.dumps({"jobs": [quick_job()]}, indent=2).replace("\n", "\r\n") + "\r\n\r\n"
    saved = text.encode("utf-8-sig")
    key = {"Idempotency-Key": "same"}
    clean = api.ok("POST", "/api/task", {"jobs": [quick_job()]}, key)
    assert api.ok("POST", "/api/task", iter([saved[:2], saved[2:]]), key) == clean


def test_a_full_queue_answers_429_until_jobs_end(cluster):
    api = cluster.api(SHERPA_MAX_UNFINISHED_JOBS="2")
    id = api.submit(quick_job(), quick_job())
    reply = api.call("POST", "/api/task", body_of(quick_job()))
    assert (reply.status, reply.json["error"]) == (429, "queue_full")
    assert reply.headers["Retry-After"]
    cluster.start(QUICK)
    api.finished(id)
    api.submit(quick_job())


def test_no_route_answers_without_the_token(cluster):
    port = cluster.api(SHERPA_API_TOKEN=TOKEN).port
    for path, operations in OPENAPI["paths"].items():
        for method in operations:
            expected = 401 if path.startswith("/api/") else 200
            for client in (Api(port), Api(port, TOKEN + "0"), Api(port, TOKEN[:-1])):
                assert client.call(method.upper(), path).status == expected, (method, path)
    assert Api(port, TOKEN).ok("GET", "/api/system", headers={"Host": "sherpa.invalid"})["ok"]


def test_without_a_token_a_web_page_cannot_drive_it(cluster):
    api = cluster.api()
    for headers in (
        {"Host": "rebound.invalid"},
        {"Host": "127.0.0.1.rebound.invalid"},
        {"Origin": "https://page.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ):
        assert api.call("POST", "/api/task", body_of(quick_job()), headers).status == 403
    asking = {"Origin": "https://page.invalid", "Access-Control-Request-Method": "PUT"}
    assert (
        "Access-Control-Allow-Origin"
        not in api.call("OPTIONS", "/api/config", None, asking).headers
    )
    assert api.ok("GET", "/api/tasks", headers={"Origin": api.url})["items"] == []

    exposed = cluster.start("sherpa-api", SHERPA_LISTEN="0.0.0.0:0")
    assert exposed.process.wait(timeout=30) == 2
    assert "SHERPA_API_TOKEN" in exposed.records[-1]["message"]


def test_no_source_reaches_a_local_file_or_a_private_address(cluster):
    api = cluster.api(SHERPA_ALLOW_LOCAL="0")
    cluster.start("sherpa-builder", SHERPA_ALLOW_LOCAL="0")
    cluster.start("sherpa-planner")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        hosts = ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"]
        urls = [f"http://{host}:{port}/lib.git" for host in hosts]
        for url in [
            *urls,
            f"git://127.0.0.1:{port}/x",
            str(cluster.folder),
            f"file://{cluster.folder}",
        ]:
            reply = api.call("POST", "/api/task", body_of({"code_url": url}))
            assert reply.status == 400 and "code_url" in reply.json["detail"], url

        # The builder judges again, since a name can change its address after it was admitted.
        lenient = cluster.api(SHERPA_ALLOWED_PRIVATE_HOSTS="127.0.0.0/8,::1")
        task = api.finished(lenient.submit({"code_url": urls[1]}))
        assert "SHERPA_ALLOWED_PRIVATE_HOSTS" in task["error"]
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_password_is_in_no_reply_and_is_deleted_once_used(cluster):
    api = cluster.api(SHERPA_ALLOWED_PRIVATE_HOSTS="127.0.0.1")
    id = api.submit(quick_job(code_url="http://me:hunter2@127.0.0.1:1/lib.git"))
    assert cluster.sql("SELECT secret FROM credentials") == [["me:hunter2"]]
    cluster.start(QUICK)
    api.finished(id)
    paths = [f"/api/task/{id}{suffix}" for suffix in ("", "/logs", "/events", "/progress")]
    for path in [*paths, "/api/tasks", "/api/system"]:
        assert b"hunter2" not in api.call("GET", path).body
    assert cluster.sql("SELECT secret FROM credentials") == []


def test_files_are_served_only_from_within_the_jobs_folder(cluster):
    api = cluster.api()
    cluster.start(QUICK)
    job = api.finished(api.submit(quick_job()))["children"][0]
    folder = Path(job["workflow_repo_root"])
    (cluster.output / "secret").write_text("outside")
    (folder / "link").symlink_to("../secret")
    (folder / "up").symlink_to("..")
    os.mkfifo(folder / "pipe")
    (folder / "a b+é.html").write_text("<script>1</script>")
    files = f"/api/task/{job['job_id']}/files"

    assert [item["name"] for item in api.get(files)["items"]] == ["a b+é.html", "marks"]
    assert {"path": "link", "target": "../secret"} in api.get(files)["links"]
    assert api.get(f"{files}/marks")["items"][0]["path"] == "marks/1"
    assert api.call("GET", f"{files}/marks%2F1").body == (folder / "marks/1").read_bytes()
    page = api.call("GET", f"{files}/a%20b+%C3%A9.html")
    assert (page.body, page.headers["Content-Security-Policy"]) == (
        b"<script>1</script>",
        "sandbox",
    )
    for path in (
        *("link", "up/secret", "up", "pipe", "../secret", "%2e%2e%2fsecret", "marks/1%00"),
        *(f"{cluster.output}/secret", ".sherpa/steps", "marks/../.sherpa", "./.sherpa"),
    ):
        reply = api.call("GET", f"{files}/{path}")
        assert reply.status in (400, 404) and reply.json["error"], path


def test_a_database_that_is_away_is_a_503_with_its_cause(tmp_path):
    with Postgres(fsync="off") as server, Cluster(tmp_path, server.new_database()) as cluster:
        api = cluster.api()
        server.stop()
        reply = api.call("GET", "/api/tasks")
        assert reply.status == 503 and "PostgreSQL" in reply.json["detail"]
        assert [api.call("GET", probe).status for probe in ("/healthz", "/readyz")] == [200, 503]
        server.start()
        wait_for(lambda: api.call("GET", "/api/tasks").status == 200, "the database")


def test_schemathesis_finds_no_departure_from_the_document(cluster):
    installed = subprocess.run([ROOT / "scripts/python-tools"], capture_output=True, text=True)
    require(installed.returncode == 0, f"Schemathesis cannot be installed: {installed.stderr}")
    # No name is resolved and nothing is fetched: these workers only pretend.
    api = cluster.api(SHERPA_API_TOKEN=TOKEN, SHERPA_ALLOWED_PRIVATE_HOSTS="*")
    cluster.start(QUICK)
    task = api.finished(api.submit(quick_job("crash=1"), quick_job("fail=build")))
    assert api.get("/api/openapi.json") == OPENAPI

    # A well-typed request can still be wrong, say by its URL, so acceptance is not checked.
    command = [ROOT / "build/tools/bin/schemathesis", "run", f"{api.url}/api/openapi.json"]
    command += ["--header", f"Authorization: Bearer {TOKEN}", "--checks=all", "--seed=1"]
    command += ["--exclude-checks=positive_data_acceptance", "--max-examples=10", "--no-color"]
    real_ids = (task["job_id"], task["children"][0]["job_id"])
    for id in (None, *real_ids):
        (cluster.folder / "schemathesis.toml").write_text(
            f'[parameters]\nid = "{id}"\n' if id else ""
        )
        scope = ["--include-path-regex=/api/task/.", "--phases=fuzzing"] if id else []
        phases = [] if id else ["--phases=examples,coverage,fuzzing"]
        done = subprocess.run(
            [*command, *scope, *phases], cwd=cluster.folder, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-2000:]
