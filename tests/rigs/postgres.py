"""A PostgreSQL server of a test's own, on a socket in its own folder."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from rigs.live import wait_for

ACCOUNT = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}


def program(name):
    packaged = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return packaged[-1] if packaged else shutil.which(name)


class Postgres:
    """Use it as a context manager. `settings` are the server's, such as max_connections=300."""

    def __init__(self, **settings):
        self.settings = {"max_connections": 300, "listen_addresses": "", **settings}
        self.folder = Path(tempfile.mkdtemp(prefix="postgres-", dir="/tmp"))
        self.numbers = itertools.count(1)
        self.process = None

    def __enter__(self):
        if ACCOUNT:
            shutil.chown(self.folder, ACCOUNT["user"])
        options = ["--username=sherpa", "--auth=trust", "--encoding=UTF8", "--locale=C"]
        command = [program("initdb"), "--no-sync", *options, self.folder / "data"]
        subprocess.run(command, cwd="/", check=True, capture_output=True, **ACCOUNT)
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(signal.SIGQUIT)
        shutil.rmtree(self.folder)

    def start(self):
        command = ["setpriv", "--pdeathsig=QUIT", program("postgres"), "-D", self.folder / "data"]
        command += ["-k", self.folder, *(f"--{k}={v}" for k, v in self.settings.items())]
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen(command, cwd="/", stderr=log, **ACCOUNT)
        probe = [program("pg_isready"), "--quiet", "--dbname", self.url("postgres")]
        wait_for(lambda: subprocess.run(probe).returncode == 0, "PostgreSQL")

    def stop(self, how=signal.SIGINT):
        """SIGINT is an orderly shutdown, and SIGQUIT is as good as a crash."""
        self.process.send_signal(how)
        self.process.wait()

    def url(self, database):
        return f"host={self.folder} port=5432 user=sherpa dbname={database}"

    def new_database(self):
        """The connection string of an empty database."""
        name = f"test_{next(self.numbers)}"
        sql(self.url("postgres"), f"CREATE DATABASE {name}")
        return self.url(name)


def sql(url, statement):
    """The rows, each a list of strings."""
    command = [program("psql"), "-XqAt", "-F", "\x1f", "-v", "ON_ERROR_STOP=1", "--dbname", url]
    done = subprocess.run(command, input=statement, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [line.split("\x1f") for line in done.stdout.splitlines()]
