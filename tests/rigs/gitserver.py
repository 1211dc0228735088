"""A Git server over HTTP on a loopback port, which can demand a password and redirect."""

import base64
import os
import subprocess
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

from rigs.server import BackgroundServer


class GitServer(BackgroundServer):
    """Serves the repositories under `root` while it is used as a context manager."""

    def __init__(self, root, credentials=None, address="127.0.0.1"):
        super().__init__((address, 0), Handler)
        self.root = root
        self.credentials = credentials  # "user:password"
        self.redirects = {}  # from a repository's name to a URL
        self.plain_files = False  # as a web server would, with no Git behind it
        self.requests = []  # of (path, "user:password" or None)
        self.on_request = lambda: None

    def url(self, name, credentials=None, host="127.0.0.1"):
        login = f"{credentials}@" if credentials else ""
        return f"http://{login}{host}:{self.server_port}/{name}"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, headers=(), body=b""):
        self.send_response(status)
        for name, value in [*headers, ("Content-Length", len(body))]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def run_git(self, url):
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": url.path,
            "QUERY_STRING": "" if self.server.plain_files else url.query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        done = subprocess.run(
            ["git", "http-backend"], env=variables, input=request, capture_output=True
        )
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        headers.pop("Content-Length", None)
        self.answer(int(headers.pop("Status", "200")[:3]), headers.items(), body)

    def do_GET(self):
        url = urlsplit(self.path)
        token = self.headers.get("Authorization", "").removeprefix("Basic ")
        given = base64.b64decode(token).decode() or None
        self.server.requests.append((url.path, given))
        self.server.on_request()

        name, _, rest = self.path.lstrip("/").partition("/")
        if self.server.credentials not in (None, given):
            # Like some real servers, it repeats what it was sent.
            headers = [("WWW-Authenticate", 'Basic realm="git"'), ("Content-Type", "text/plain")]
            self.answer(401, headers, f"{given} is not welcome\n".encode())
        elif name in self.server.redirects:
            self.answer(301, [("Location", f"{self.server.redirects[name]}/{rest}")])
        else:
            self.run_git(url)

    do_POST = do_GET

    def do_CONNECT(self):
        """As a proxy it serves plain HTTP from its own repositories, and opens no tunnel."""
        self.server.requests.append((self.path, None))
        self.answer(502)
