"""The installation that a chaos run disturbs: real servers, and replicas of every service."""

import signal
from contextlib import ExitStack, suppress
from pathlib import Path

from rigs.cluster import MIXED, Cluster
from rigs.kafka import Broker
from rigs.postgres import Postgres

REPLICAS = {"sherpa-api": 2, **dict.fromkeys(MIXED, 3)}
LEASE_SEC = 4


class World(ExitStack):
    """Use it as a context manager. `members` are named like "mixed-runner/2"."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.sandboxes_seen = set()

    def open(self):
        self.broker = self.enter_context(Broker(self.folder / "kafka"))
        self.postgres = self.enter_context(Postgres())
        settings = {
            **self.broker.env,
            "SHERPA_LEASE_SEC": str(LEASE_SEC),
            "SHERPA_WORKER_SLOTS": "8",
        }
        url = self.postgres.new_database()
        self.cluster = self.enter_context(Cluster(self.folder, url, **settings))
        self.members = {
            name: self.cluster.start(program) for program in REPLICAS for name in names_of(program)
        }
        for member in self.members.values():
            member.ready()

    def rows(self, statement):
        """No rows while PostgreSQL is down."""
        is_up = self.postgres.process.poll() is None
        return self.cluster.sql(statement) if is_up else []

    def holder(self, job_id, node):
        """(the member, the attempt's name) while a living member runs the job's step, or None."""
        running = self.rows(
            "SELECT worker, concat_ws('-', job_id, number, attempt) FROM steps "
            f"WHERE job_id = '{job_id}' AND node = '{node}' AND status = 'running'"
        )
        for worker, attempt in running:
            for member in self.members.values():
                if worker.endswith(f"/{member.process.pid}"):
                    return member, attempt
        return None

    def job_folder(self, job_id):
        [[folder]] = self.rows(f"SELECT folder FROM jobs WHERE id = '{job_id}'")
        return self.cluster.output / folder

    def sandboxes(self):
        """The processes that have one of this installation's folders mounted."""
        found = set()
        for mounts in Path("/proc").glob("[0-9]*/mountinfo"):
            with suppress(OSError):
                if f"/{self.folder.name}/output/" in mounts.read_text():
                    found.add(int(mounts.parent.name))
        self.sandboxes_seen |= found
        return found

    def shut_down(self):
        for member in self.members.values():
            member.process.send_signal(signal.SIGTERM)
        for member in self.members.values():
            assert member.process.wait(timeout=60) == 0, f"see {member.log}"


def names_of(program):
    return [f"{program}/{number}" for number in range(REPLICAS[program])]
