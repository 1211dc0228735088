"""A `sherpa` command that is still running, and the processes beneath it."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

from rigs.sherpa import SHERPA, environment


def wait_for(condition, what, timeout=120, pause=0.05):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
    return value


def status_of(pid):
    """The fields of /proc/PID/status; empty once the process is gone."""
    try:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    except OSError:
        return {}
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


def is_alive(pid):
    return not status_of(pid).get("State", "Z").startswith("Z")


def descendants(pid):
    """{pid: name} of every process beneath this one."""
    everyone = {int(path.name): status_of(path.name) for path in Path("/proc").glob("[0-9]*")}
    found, parents = {}, [pid]
    for parent in parents:
        for child, status in everyone.items():
            if status.get("PPid") == str(parent):
                found[child] = status["Name"]
                parents.append(child)
    return found


def json_lines(path):
    """The whole JSON lines of a log that may still be growing."""
    text = path.read_text() if path.exists() else ""
    return [json.loads(line) for line in text.split("\n")[:-1] if line.startswith("{")]


class Live:
    def __init__(self, *arguments, env=None, program=SHERPA):
        self.output = tempfile.TemporaryFile("a+")  # noqa: SIM115 - closed by __exit__
        self.process = subprocess.Popen(
            # As in a terminal, even when the tests run in the background or under nohup.
            ["env", "--default-signal=INT,HUP", program, *map(str, arguments)],
            env=environment(**(env or {})),
            stdin=subprocess.DEVNULL,
            stdout=self.output,
            stderr=self.output,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.output.close()

    @property
    def text(self):
        return Path(f"/proc/self/fd/{self.output.fileno()}").read_text()

    def children(self):
        return descendants(self.process.pid)

    def child(self, name):
        """The first process of that name beneath the command, once there is one."""
        return wait_for(
            lambda: next((pid for pid, its in self.children().items() if its == name), None), name
        )

    def end(self, signal):
        """Sends the signal, checks that no process is left, and returns the exit status."""
        children = self.children()
        self.process.send_signal(signal)
        status = self.process.wait(timeout=60)
        wait_for(lambda: not any(map(is_alive, children)), f"the end of {children}", timeout=20)
        return status
