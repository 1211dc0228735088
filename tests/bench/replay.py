"""Turns the statements that Sherpa sent for one job into scripts, and has pgbench replay them.

The relay's statements are left out, because how many there are depends on its batches. That, and
claims that find their step gone, can only make pgbench faster.
"""

import re
import subprocess
import time
from collections import defaultdict

from rigs.postgres import program, sql

# With log_line_prefix='%p ' and log_statement=all.
STATEMENT = re.compile(
    r"^(\d+) LOG:  (?:statement|execute \w+): (.*)\n(?:\1 DETAIL:  parameters: (.*)\n)?", re.M
)
PARAMETER = re.compile(r"\$(\d+) = (?:NULL|'((?:[^']|'')*)')")
NEXT_JOB = ["\\set count :count + 1", "\\set id :base + :client_id * 100000 + :count"]


def transactions(log, job_id):
    """Those that name the job, in order of commit. Each is a list of (text, {number: value})."""
    unfinished = defaultdict(list)
    for session, text, listed in STATEMENT.findall(log):
        values = {it[1]: it[2] and it[2].replace("''", "'") for it in PARAMETER.finditer(listed)}
        unfinished[session].append((text, values))
        if unfinished[session][0][0] != "BEGIN" or text in ("COMMIT", "ROLLBACK"):
            statements = unfinished.pop(session)
            if any(job_id in values.values() for _, values in statements):
                yield statements


class Replay:
    def __init__(self, folder, log, task_id, job_id):
        self.folder, self.ids = folder, (task_id, job_id)
        self.variables = {}
        submission, *steps = transactions(log, job_id)
        self.submission = self.script("submission", [submission])
        self.steps = self.script("steps", steps)
        self.base = 0

    def variable(self, value):
        if not value:  # which pgbench cannot define
            return "NULL" if value is None else "''"
        if value in self.ids:
            return ":id"
        return ":" + self.variables.setdefault(value, f"v{len(self.variables)}")

    def command(self, text, values):
        return re.sub(r"\$(\d+)", lambda it: self.variable(values[it[1]]), text) + ";"

    def script(self, name, recorded):
        commands = [self.command(*statement) for each in recorded for statement in each]
        (path := self.folder / f"{name}.sql").write_text("\n".join([*NEXT_JOB, *commands]) + "\n")
        return path

    def pgbench(self, url, script, clients, jobs):
        defined = {name: value for value, name in self.variables.items()}
        defined |= {"count": 0, "base": self.base}
        command = [program("pgbench"), "--no-vacuum", "--protocol=prepared", f"--file={script}"]
        command += [f"--client={clients}", "--jobs=2", f"--transactions={jobs // clients}"]
        command += [f"--define={name}={value}" for name, value in defined.items()]
        done = subprocess.run([*command, url], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def steps_per_second(self, url, clients, jobs):
        self.base += 10**8
        self.pgbench(url, self.submission, clients, jobs)
        done = "SELECT count(*) FROM steps WHERE status = 'done'"
        before, began = int(sql(url, done)[0][0]), time.monotonic()
        self.pgbench(url, self.steps, clients, jobs)
        seconds = time.monotonic() - began
        return (int(sql(url, done)[0][0]) - before) / seconds
