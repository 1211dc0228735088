"""A Maven mirror of the tests' own, so that no job needs the network.

Its stock is kept in ~/.cache/sherpa-tests, so only the first run pays for the downloads.
"""

import fcntl
import hashlib
import shutil
import sys
import urllib.parse
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from rigs.docker import CACHE
from rigs.server import BackgroundServer
from rigs.sherpa import ROOT

sys.path.insert(0, str(ROOT / "shared" / "recipe" / "embedded"))

from sherpa_build.java import supplies
from sherpa_build.java.maven import Resolver, Wish
from sherpa_build.java.module import Dependency
from sherpa_build.java.yard import Yard
from sherpa_build.recipe import HarnessRecipe, LibraryRecipe, Recipe

REAL_LIBRARY = "com.eclipsesource.minimal-json:minimal-json:0.9.5:sources"
PLUGIN = "org.codehaus.mojo:templating-maven-plugin:3.0.0"
ANTLR = "org.antlr:antlr4:4.13.2"
BILL = Dependency(*PLUGIN.split(":"), "import", "", "pom")
WISHES = {
    **supplies.TOOLKIT,
    "plugin base": supplies.PLUGIN_BASE,
    "plugin": Wish([Dependency.parse(PLUGIN)], [BILL]),
    "library": Wish([Dependency.parse(REAL_LIBRARY)]),
    "antlr": Wish([Dependency.parse(ANTLR)]),
}


def obstacle():
    return next((f"{it} is not installed" for it in ("javac", "mvn") if not shutil.which(it)), None)


def yard_in(folder):
    """For a checkout in src/ there."""
    recipe = Recipe("java", LibraryRecipe(), HarnessRecipe(), [])
    return Yard(recipe, folder / "fuzz", folder / "work", folder / "out")


def stock():
    """A folder with what Sherpa and the tests' projects ask for."""
    folder = CACHE / "maven"
    folder.mkdir(parents=True, exist_ok=True)
    mark = folder / hashlib.sha256(repr(WISHES).encode()).hexdigest()
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not mark.exists():
            own = Path.home() / ".m2" / "settings.xml"
            resolver = Resolver(yard_in(folder), folder, own.read_bytes() if own.exists() else b"")
            assert not resolver.resolve(WISHES).failures
            mark.touch()
    return folder


def path_of(coordinates, extension="jar"):
    group, artifact, version, *classifier = coordinates.split(":")
    name = "-".join([artifact, version, *classifier])
    return f"{group.replace('.', '/')}/{artifact}/{version}/{name}.{extension}"


class Mirror(BackgroundServer):
    """Serves while it is used as a context manager. It answers as a proxy too."""

    def __init__(self, folder, address="127.0.0.1"):
        super().__init__((address, 0), Handler)
        self.folder = folder
        self.url = f"http://{address}:{self.server_port}"
        self.files = {}  # more than the stock has, by path
        self.requests = []
        mirror = f"<id>tests</id><mirrorOf>central</mirrorOf><url>{self.url}</url>"
        self.settings = f"<settings><mirrors><mirror>{mirror}</mirror></mirrors></settings>"

    def offer(self, coordinates, content="", jar=None):
        """`content` is the rest of its POM."""
        names = zip(("groupId", "artifactId", "version"), coordinates.split(":"))
        identity = "".join(f"<{tag}>{value}</{tag}>" for tag, value in names)
        packaging = "" if jar else "<packaging>pom</packaging>"
        text = (
            f"<project><modelVersion>4.0.0</modelVersion>{identity}{packaging}{content}</project>"
        )
        self.files[path_of(coordinates, "pom")] = text.encode()
        self.files[path_of(coordinates)] = jar


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.requests.append(self.path)
        path = urllib.parse.urlsplit(self.path).path.lstrip("/")
        name = path.removesuffix(".sha1")
        stocked = self.server.folder / name
        body = stocked.read_bytes() if stocked.is_file() else self.server.files.get(name)
        if body and name != path:
            body = hashlib.sha1(body).hexdigest().encode()
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", len(body or b""))
        self.end_headers()
        self.wfile.write(body or b"")
