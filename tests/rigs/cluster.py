"""Services started one by one, as an operator would, around a database that they share."""

import signal
import subprocess

from rigs.api import Api
from rigs.live import json_lines, wait_for
from rigs.postgres import sql
from rigs.sherpa import BUILD, environment

QUICK = "quick-worker"
WORKERS = ("sherpa-builder", "sherpa-planner", "sherpa-runner", "sherpa-fixer")
# The same four, which only pretend for a quick job.
MIXED = tuple(name.replace("sherpa", "mixed") for name in WORKERS)


class Member:
    """One replica. It keeps its log, and takes a new port, when it is started again."""

    def __init__(self, command, env, log):
        self.command, self.env, self.log = command, env, log
        self.start()

    def start(self):
        self.earlier_lines = len(json_lines(self.log))
        with open(self.log, "a") as log:
            command = ["setpriv", "--pdeathsig=KILL", *self.command]
            self.process = subprocess.Popen(command, env=self.env, stderr=log)

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.process.send_signal(signal.SIGCONT)
        return self.process.wait(timeout=60)

    @property
    def records(self):
        return json_lines(self.log)[self.earlier_lines :]

    @property
    def http(self):
        def port():
            assert self.process.poll() is None, self.log.read_text()
            return next((record["port"] for record in self.records if "port" in record), None)

        return Api(wait_for(port, "a port", pause=0.01), self.env.get("SHERPA_API_TOKEN"))

    def ready(self):
        """Waits for /readyz, and returns a client."""
        http = self.http
        wait_for(lambda: http.call("GET", "/readyz").status == 200, "readiness", pause=0.01)
        return http


class Cluster:
    """Use it as a context manager. `settings` go to every member."""

    def __init__(self, folder, database_url, build=BUILD, **settings):
        self.folder, self.database_url, self.build = folder, database_url, build
        self.output = folder / "output"
        self.members = []
        self.settings = {
            "SHERPA_DATABASE_URL": database_url,
            "SHERPA_OUTPUT_DIR": str(self.output),
            "SHERPA_LISTEN": "127.0.0.1:0",
            "SHERPA_ALLOW_LOCAL": "1",
            **settings,
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for member in self.members:
            member.stop(signal.SIGKILL)

    def start(self, program, *arguments, **settings):
        path = self.build / ("tests" if program in (QUICK, *MIXED) else "bin") / program
        log = self.folder / f"{program}-{len(self.members)}.log"
        env = environment(**{**self.settings, **settings})
        self.members.append(Member([path, *arguments], env, log))
        return self.members[-1]

    def api(self, **settings):
        """Starts a replica of the API, and returns its client."""
        return self.start("sherpa-api", **settings).ready()

    def sql(self, statement):
        return sql(self.database_url, statement)
