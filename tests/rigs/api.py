"""A client of the HTTP API that hides nothing of a reply."""

import http.client
import json
from dataclasses import dataclass

from rigs.live import wait_for

FINAL = ("success", "resumed", "error", "resume_failed")
QUICK_SOURCE = "file:///quick/lib.git"


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


def quick_job(*script, **fields):
    """A job for tests/programs/quick.h. Its address is never contacted."""
    return {"code_url": QUICK_SOURCE, "fuzz_time": 1, "targets": list(script), **fields}


class Api:
    def __init__(self, port, token=None):
        self.port = port
        self.url = f"http://127.0.0.1:{port}"
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    def open(self, method, path, body=None, headers=None):
        """Sends a request, and returns the response unread."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        data = json.dumps(body).encode() if isinstance(body, (dict, list)) else body
        headers = {"Connection": "close", **self.headers, **(headers or {})}
        connection.request(method, path, data, headers)
        return connection.getresponse()

    def call(self, method, path, body=None, headers=None):
        with self.open(method, path, body, headers) as response:
            return Reply(response.status, response.headers, response.read())

    def ok(self, method, path, body=None, headers=None):
        reply = self.call(method, path, body, headers)
        assert reply.status == 200, reply.body
        return reply.json

    def get(self, path):
        return self.ok("GET", path)

    def submit(self, *jobs, **fields):
        return self.ok("POST", "/api/task", {"jobs": list(jobs), **fields})["job_id"]

    def task(self, id):
        return self.get(f"/api/task/{id}")

    def until(self, id, condition, timeout=120):
        """Returns the task or job once the condition holds for it."""
        return wait_for(lambda: condition(it := self.task(id)) and it, f"task {id}", timeout)

    def finished(self, id, timeout=120):
        return self.until(id, lambda it: it["status"] in FINAL, timeout)

    def events(self, id, headers=None):
        """The CloudEvents of the stream, once it has closed."""
        lines = self.call("GET", f"/api/task/{id}/events", headers=headers).body.splitlines()
        return [json.loads(line[5:]) for line in lines if line.startswith(b"data:")]
