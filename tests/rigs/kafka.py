"""A real one-node Kafka of the test's own, made from the files that `sherpa up` embeds."""

import fcntl
import hashlib
import json
import os
import shutil
import signal
import socket
import subprocess
import uuid
from contextlib import ExitStack
from pathlib import Path

from rigs.live import wait_for
from rigs.sherpa import ROOT

EMBEDDED = ROOT / "cli" / "sherpa" / "embedded"


def obstacle():
    """Why no broker can run here, or None."""
    missing = [name for name in ("java", "mvn", "kcat") if not shutil.which(name)]
    return f"{' and '.join(missing)} not installed" if missing else None


def jars():
    """Kafka's class path, in the cache folder and under the lock that `sherpa up` uses."""
    pom = EMBEDDED / "kafka.pom"
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sherpa"
    folder = cache / f"kafka-{hashlib.sha256(pom.read_bytes()).hexdigest()[:12]}"
    cache.mkdir(parents=True, exist_ok=True)
    with open(cache / "kafka.lock", "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.is_dir():
            unfinished = cache / "kafka.new"
            shutil.rmtree(unfinished, ignore_errors=True)
            command = ["mvn", "--batch-mode", "--quiet", "--file", pom, f"-Djars={unfinished}"]
            subprocess.run(command, check=True, pass_fds=[lock.fileno()])
            unfinished.rename(folder)
    return folder


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for each in sockets:
            each.bind(("127.0.0.1", 0))
        return [each.getsockname()[1] for each in sockets]


class Kcat:
    """Another system's view of the broker at `address`."""

    def __init__(self, address):
        self.address = address

    def kcat(self, *arguments, stdin=b"", check=True):
        command = ["kcat", "-F", os.devnull, "-q", "-b", self.address, *arguments]
        done = subprocess.run(command, input=stdin, capture_output=True, timeout=60)
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout if done.returncode == 0 else None

    def topics(self):
        """The names of the topics; None while the broker does not answer."""
        listing = self.kcat("-L", "-J", "-m", "1", check=False)
        cluster = json.loads(listing) if listing else {}
        return {topic["topic"] for topic in cluster["topics"]} if cluster.get("brokers") else None

    def produce(self, topic, *records, partition=-1):
        """Each record is a value or a (key, value), given as bytes, text or JSON data."""
        between, within = b"<record>", b"<key>"

        def encode(part):
            if isinstance(part, tuple):
                return within.join(map(encode, part))
            if isinstance(part, bytes):
                return part
            return (part if isinstance(part, str) else json.dumps(part)).encode()

        stdin = b"".join(encode(record) + between for record in records)
        self.kcat("-P", "-t", topic, "-p", str(partition), "-D", between, "-K", within, stdin=stdin)

    def consume(self, topic):
        """Every (key, value) so far as bytes, each partition's in order. No key is None."""
        rest = self.kcat("-C", "-t", topic, "-e", "-X", "fetch.wait.max.ms=20", "-f", "%K %S %k%s")
        records = []
        while rest:
            key_size, value_size, rest = rest.split(b" ", 2)
            middle = max(int(key_size), 0)
            end = middle + max(int(value_size), 0)
            records.append((rest[:middle] if int(key_size) >= 0 else None, rest[middle:end]))
            rest = rest[end:]
        return records

    def headers(self, topic):
        """The distinct headers of a topic's records."""
        listing = self.kcat("-C", "-t", topic, "-e", "-X", "fetch.wait.max.ms=20", "-f", "%h\\n")
        return set(listing.decode().splitlines())

    def events(self, task_id=None):
        """The records of sherpa.events, or of one task, repeats included."""
        records = self.consume("sherpa.events")
        return [json.loads(value) for key, value in records if task_id in (None, key.decode())]


class Broker(Kcat):
    """`with Broker(folder) as broker:` runs it. It keeps its address and data across restarts."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.port, self.controller_port = free_ports(2)
        super().__init__(f"127.0.0.1:{self.port}")
        self.properties = ""  # lines that override the usual ones from the next start on
        self.process = None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.kill()

    @property
    def env(self):
        return {"SHERPA_KAFKA_BROKERS": self.address}

    @property
    def log(self):
        return (self.folder / "kafka.log").read_text()

    def _java(self, *arguments):
        # It dies with the test, even if that is killed.
        java = ["setpriv", "--pdeathsig", "KILL", "java", f"@{EMBEDDED / 'kafka.jvm.in'}"]
        with open(self.folder / "kafka.log", "a") as log:
            return subprocess.Popen(
                [*java, "-cp", jars() / "*", *arguments],
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def start(self, wait=True):
        """Call it from a thread that outlives the broker."""
        assert not self.process, "the broker is running"
        self.folder.mkdir(parents=True, exist_ok=True)
        text = (EMBEDDED / "kafka.properties.in").read_text() + self.properties
        text = text.replace("{{port}}", str(self.port))
        text = text.replace("{{controller_port}}", str(self.controller_port))
        (self.folder / "server.properties").write_text(text)
        if not (self.folder / "data" / "meta.properties").exists():
            options = [f"--cluster-id={uuid.uuid4().hex[:22]}", "--config=server.properties"]
            assert self._java("kafka.tools.StorageTool", "format", *options).wait() == 0, self.log
        self.process = self._java("kafka.Kafka", "server.properties")
        if wait:
            wait_for(self.answers, "Kafka", pause=0.2)

    def listens(self):
        """Whether it is about to answer. Unlike `answers`, this does not wait."""
        assert self.process.poll() is None, self.log
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def answers(self):
        assert self.process.poll() is None, self.log
        return self.topics() is not None

    def stop(self, how=signal.SIGTERM):
        if self.process:
            self.process.send_signal(how)
            self.process.send_signal(signal.SIGCONT)
            self.process.wait(timeout=60)
            self.process = None

    def kill(self):
        self.stop(signal.SIGKILL)

    def restart(self, how=signal.SIGTERM, wait=True):
        self.stop(how)
        self.start(wait)

    def wipe(self):
        """Kills the broker and deletes its data, so that it starts as a new, empty cluster."""
        self.kill()
        shutil.rmtree(self.folder / "data")
