"""A scripted model behind real HTTP, in any of the three protocols, streamed or not."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from rigs.model_wire import WIRES

KEY = "key-of-the-scripted-model"
GIVE_UP = {"action": "finish", "success": False, "summary": "The script is over."}
FINISH = {"action": "finish", "success": True, "summary": "It is repaired."}
SILENCE = object()


def patch(path, old, new, **more):
    return {"action": "apply_patch", "path": path, "old": old, "new": new, **more}


def write(path, content):
    text = content if isinstance(content, str) else json.dumps(content)
    return {"action": "write_file", "path": path, "content": text}


def read(path, **lines):
    return {"action": "read_file", "path": path, **lines}


def check(name):
    return {"action": "run_check", "name": name}


@dataclass
class Status:
    """An HTTP failure."""

    code: int
    message: str = "no"
    headers: dict = field(default_factory=lambda: {"retry-after-ms": "1"})


@dataclass
class Ending:
    """A reply that is "whole", "cut" off or "refused", that "breaks" off, or that "fails" in a 200.

    `calls` are actions as tool calls.
    """

    how: str
    text: str = ""
    calls: tuple = ()


@dataclass
class Request:
    path: str
    headers: object
    body: dict

    @property
    def texts(self):
        """Of the user's and the model's messages."""
        contents = (it["content"] for it in self.messages if it["role"] != "system")
        return [it if isinstance(it, str) else it[0]["text"] for it in contents]

    @property
    def messages(self):
        return self.body.get("messages") or self.body["input"]

    @property
    def limit(self):
        return next(self.body[key] for key in self.body if key.startswith("max_"))


class ScriptedModel:
    """`script` is a list of replies, or a function from a request to one.

    A reply is an action, a text, a Status, an Ending, SILENCE, or a function that gives one.
    """

    def __init__(self, script, api="openai", streams=True):
        self.script = script if callable(script) else self._in_turn(iter(script))
        self.api = api
        self.streams = streams
        self.requests = []
        self.closing = threading.Event()
        model = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                status, headers, reply = model._answer(Request(self.path, self.headers, body))
                data = reply.encode()
                self.send_response(status)
                for name, value in {**headers, "Content-Length": len(data)}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.handle_error = lambda *_: None
        self.url = f"http://127.0.0.1:{self.server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()

    @property
    def env(self):
        """The settings that make Sherpa use it."""
        names = {"_URL": self.url, "": "scripted", "_KEY": KEY, "_API": self.api}
        return {f"SHERPA_MODEL{name}": value for name, value in names.items()}

    @property
    def heard(self):
        """The last message of each request."""
        return [request.texts[-1] for request in self.requests]

    @staticmethod
    def _in_turn(replies):
        return lambda _: next(replies, GIVE_UP)

    def _is_well_formed(self, request):
        roles = [message["role"] for message in request.messages]
        turns = ["user", "assistant"] * (len(request.texts) // 2) + ["user"]
        if not all(request.texts) or not request.body["model"] or request.limit < 1:
            return False
        return WIRES[self.api].accepts(request, roles, turns)

    def _answer(self, request):
        self.requests.append(request)
        if self.api == "responses" and "messages" in request.body:
            reply = Status(404, "This model is only supported in v1/responses.")
        elif self._is_well_formed(request):
            reply = self.script(request)
        else:
            reply = Status(400, "malformed")
        reply = reply(request) if callable(reply) else reply
        if reply is SILENCE:
            self.closing.wait()
            reply = Status(504)
        if isinstance(reply, Status):
            return reply.code, reply.headers, json.dumps({"error": {"message": reply.message}})
        if not isinstance(reply, Ending):
            reply = Ending("whole", reply if isinstance(reply, str) else json.dumps(reply))
        wire = WIRES[self.api]
        if not (self.streams and request.body.get("stream")):
            body = json.dumps(wire.failure if reply.how == "fails" else wire.body(reply))
            return 200, {"retry-after-ms": "1"}, body
        events = wire.events(reply)
        if reply.how in ("breaks", "fails"):
            events = events[:2] + ([wire.failure] if reply.how == "fails" else [])
        lines = (f"data: {json.dumps(event)}\r\n\r\n" for event in events)
        headers = {"Content-Type": "text/event-stream", "retry-after-ms": "1"}
        return 200, headers, ": thinking\n\n" + "".join(lines)
