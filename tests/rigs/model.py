"""A scripted model behind real HTTP, in OpenAI's or Anthropic's protocol."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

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
    """A reply that is "cut" off or "refused"."""

    how: str
    text: str = ""


@dataclass
class Request:
    path: str
    headers: object
    body: dict

    @property
    def texts(self):
        """Of the user's and the model's messages."""
        return [it["content"] for it in self.body["messages"] if it["role"] != "system"]


class ScriptedModel:
    """`script` is a list of replies, or a function from a request to one.

    A reply is an action, a text, a Status, an Ending, SILENCE, or a function that gives one.
    """

    def __init__(self, script, api="openai"):
        self.script = script if callable(script) else self._in_turn(iter(script))
        self.api = api
        self.requests = []
        self.closing = threading.Event()
        model = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                status, headers, reply = model._answer(Request(self.path, self.headers, body))
                data = json.dumps(reply).encode()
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
        roles = [message["role"] for message in request.body["messages"]]
        turns = ["user", "assistant"] * (len(request.texts) // 2) + ["user"]
        if not all(request.texts) or not request.body["model"] or request.body["max_tokens"] < 1:
            return False
        if self.api == "openai":
            return request.path == "/v1/chat/completions" and roles == ["system", *turns]
        is_versioned = request.headers["anthropic-version"] == "2023-06-01"
        return request.path == "/v1/messages" and is_versioned and roles == turns

    def _answer(self, request):
        self.requests.append(request)
        reply = self.script(request) if self._is_well_formed(request) else Status(400, "malformed")
        reply = reply(request) if callable(reply) else reply
        if reply is SILENCE:
            self.closing.wait()
            reply = Status(504)
        if isinstance(reply, Status):
            return reply.code, reply.headers, {"error": {"message": reply.message}}
        if not isinstance(reply, Ending):
            reply = Ending("whole", reply if isinstance(reply, str) else json.dumps(reply))
        return 200, {}, self._openai(reply) if self.api == "openai" else self._anthropic(reply)

    @staticmethod
    def _openai(reply):
        message = {"content": f"<think>Let me see.</think>\n{reply.text}"}
        if reply.how == "refused":
            message = {"content": None, "refusal": "I will not."}
        reason = "length" if reply.how == "cut" else "stop"
        usage = {"prompt_tokens": 100, "completion_tokens": 10}
        return {"choices": [{"message": message, "finish_reason": reason}], "usage": usage}

    @staticmethod
    def _anthropic(reply):
        halves = reply.text[:5], reply.text[5:]
        content = [{"type": "thinking", "thinking": "Let me see."}]
        content += [{"type": "text", "text": half} for half in halves]
        reason = {"whole": "end_turn", "cut": "max_tokens", "refused": "refusal"}[reply.how]
        usage = {"input_tokens": 100, "output_tokens": 10}
        return {"content": content, "stop_reason": reason, "usage": usage}
