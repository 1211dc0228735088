"""The HTTP server of every service: slow clients, and the forms that a request may take."""

import gzip
import http.client
import json
import select
import socket
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from rigs.api import quick_job
from rigs.cluster import QUICK

TOKEN = "token-0123456789"
POST = b"POST /api/task HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 100\r\n"
PROBE = b"GET /healthz HTTP/1.1\r\nHost: 127.0.0.1\r\n"
STALLED = {
    "silent": b"",
    "half a head": PROBE,
    "half a body": POST + b"\r\n{",
    "half a body, with the token": POST + f"Authorization: Bearer {TOKEN}\r\n\r\n{{".encode(),
    "kept alive": PROBE + b"\r\n",
}


def connect(stack, port, sent):
    client = stack.enter_context(socket.create_connection(("127.0.0.1", port), timeout=8))
    client.sendall(sent)
    return client


def is_dropped(client):
    poller = select.poll()
    poller.register(client, select.POLLRDHUP)
    return bool(poller.poll(0))


@pytest.mark.parametrize("program", ["sherpa-api", QUICK])
def test_stalled_clients_hold_nobody_up(cluster, program):
    service = cluster.start(program, SHERPA_API_TOKEN=TOKEN)
    api = service.ready()
    for kind, sent in STALLED.items():
        with ExitStack() as stack:
            clients = [connect(stack, api.port, sent) for _ in range(200)]
            assert api.get("/healthz") == api.get("/readyz") == {"ok": True}
            assert program == QUICK or api.submit(quick_job())
            assert not any(map(is_dropped, clients)), f"the answers waited for the {kind} to go"

    with ExitStack() as stack:
        clients = [connect(stack, api.port, PROBE) for _ in range(800)]
        assert api.get("/healthz") == {"ok": True}
        assert is_dropped(clients[0]) and not any(map(is_dropped, clients[-500:]))
        clients[-1].sendall(b"\r\n")
        assert clients[-1].recv(100).startswith(b"HTTP/1.1 200")
        assert service.stop() == 0


def test_stalled_downloads_hold_nobody_up(cluster):
    api = cluster.api(SHERPA_MAX_EVENT_STREAMS="1")
    cluster.start(QUICK)
    job = api.finished(api.submit(quick_job()))["children"][0]
    with open(Path(job["workflow_repo_root"], "large"), "wb") as large:
        large.truncate(16 << 20)
    path = f"/api/task/{job['job_id']}/files/large"
    with ExitStack() as stack:
        request = f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n".encode()
        for _ in range(70):
            assert connect(stack, api.port, request).recv(12) == b"HTTP/1.1 200"
        assert api.call("GET", path).body == bytes(16 << 20)


def test_head_an_upper_case_id_and_a_last_slash_work(cluster):
    api = cluster.api()
    task = api.ok("POST", "/api/task/", {"jobs": [quick_job()]})["job_id"]
    # One connection serves them all, which a stray body after HEAD would break.
    connection = http.client.HTTPConnection("127.0.0.1", api.port, timeout=30)
    for path in ("/healthz", "/api/tasks", f"/api/task/{task}", f"/api/task/{task}/files"):
        expected = api.call("GET", path).body
        for form in (path + "/", path.replace(task, task.upper()) + "/?limit=5"):
            connection.request("HEAD", form)
            head = connection.getresponse()
            assert (head.status, head.read()) == (200, b"")
            assert int(head.headers["Content-Length"]) == len(expected)
            connection.request("GET", form)
            assert connection.getresponse().read() == expected
    connection.close()

    with ExitStack() as stack:
        request = f"HEAD /api/task/{task}/events HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n".encode()
        reply = connect(stack, api.port, request).makefile("rb").read()
        assert b"text/event-stream" in reply and reply.index(b"\r\n\r\n") == len(reply) - 4
    assert api.call("HEAD", f"/api/task/{task}/stop").headers["Allow"] == "POST"
    assert api.call("DELETE", "/api/config").headers["Allow"] == "GET, HEAD, PUT"
    cluster.start(QUICK)
    assert api.events(task.upper())[-1]["type"] == "sherpa.task.finished"


def test_a_gzip_body_works_within_the_limit(cluster):
    api = cluster.api()
    body = json.dumps({"jobs": [quick_job()]}).encode()
    key, packed = {"Idempotency-Key": "same"}, {"Content-Encoding": "GZip"}
    plain = api.ok("POST", "/api/task", body, key)
    assert api.ok("POST", "/api/task", gzip.compress(body), key | packed) == plain
    api.ok("PUT", "/api/config", gzip.compress(b'{"fuzz_time_budget": 7}'), packed)
    assert api.get("/api/config")["fuzz_time_budget"] == 7

    for sent, headers, status, words in (
        (gzip.compress(body + b" " * 20_000_000, 1), packed, 413, "unpacks to more than 524288"),
        (gzip.compress(body)[:-4], packed, 400, "not whole gzip"),
        (body, packed, 400, "not whole gzip"),
        (b"", packed, 400, "not whole gzip"),
        (gzip.compress(body), {}, 400, "Content-Encoding: gzip"),
        (body, {"Content-Encoding": "br"}, 400, "Content-Encoding is br"),
    ):
        reply = api.call("POST", "/api/task", sent, headers)
        assert reply.status == status and words in reply.json["detail"], reply.body


def test_a_client_that_asks_first_is_told_whether_to_send(cluster):
    api = cluster.api()
    for length, answer in ((b"100", b"HTTP/1.1 100"), (b"9999999", b"HTTP/1.1 413")):
        with ExitStack() as stack:
            head = POST.replace(b"100", length) + b"Expect: 100-continue\r\n\r\n"
            assert connect(stack, api.port, head).recv(12) == answer


def test_what_is_not_http_is_refused_and_harms_nothing(cluster):
    api = cluster.api()
    for sent in (b"\x16\x03\x01\r\n\r\n", b"GET\r\n\r\n", b"GET  HTTP/1.1\r\n\r\n", b"G" * 50_000):
        with ExitStack() as stack, suppress(ConnectionError):
            assert b" 200 " not in connect(stack, api.port, sent).recv(20)
    assert api.get("/healthz") == {"ok": True}
