"""Runs one recorded program once, within bounds, and leaves nothing of it but its logs."""

from __future__ import annotations

import contextlib
import os
import resource
import select
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from observe_lines import OUTPUT, SAMPLE, Line
from sherpa_build.recipe import BuildError
from sherpa_build.site import Site

LIMITS = (
    ("core", resource.RLIMIT_CORE, 0),
    ("fsize", resource.RLIMIT_FSIZE, 128 << 20),
    ("data", resource.RLIMIT_DATA, 1 << 30),
)
MAX_OUTPUT_BYTES = 16 << 10
POLL_SECONDS = 0.1
MAX_IDLE_POLLS = 10
# On a busy machine, or if it mostly sleeps, a run may last this many times its CPU time.
WALL_FACTOR = 10


@dataclass(frozen=True)
class Ran:
    ok: bool
    has_failed: bool  # by itself, so that it may do better in another way
    has_read: bool  # its sample
    seconds: float
    output: str


@dataclass(frozen=True)
class Sample:
    name: str
    data: bytes


@dataclass(frozen=True)
class Run:
    line: Line
    seconds: float  # of CPU time, for all its processes
    folder: Path | None = None  # or else an empty one
    sample: Sample | None = None  # the standard input, if the line has no place for it
    is_recorded: bool = True


def _limits() -> Iterator[str]:
    """The options of prlimit, which cannot raise a limit that the sandbox has set."""
    for name, kind, most in LIMITS:
        if not 0 <= resource.getrlimit(kind)[1] <= most:
            yield f"--{name}={most}"


def _family(mark: bytes) -> dict[int, tuple[bool, int]]:
    """For each process with this in its environment, whether it is at work, and its CPU ticks."""
    members = {}
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if mark in (process / "environ").read_bytes():
                fields = (process / "stat").read_bytes().rpartition(b")")[2].split()
                members[int(process.name)] = (fields[0] in b"RD", int(fields[11]) + int(fields[12]))
    return members


class Runner:
    def __init__(self, site: Site, logs: Path) -> None:
        self.site = site
        self.logs = logs

    def run(self, program: Path, name: str, run: Run) -> Ran:
        """The program gets a copy of the sample, since it may change or remove it."""
        line, folder, sample = run.line, run.folder, run.sample
        if self.site.seconds_left() == 0:
            raise BuildError("out of time")
        # In /tmp, which is bounded and keeps the time of a file's first reading.
        scratch = Path(tempfile.mkdtemp())
        try:
            given, output = scratch / (sample.name if sample else "input"), scratch / ".output"
            given.write_bytes(sample.data if sample else b"")
            os.utime(given, (0, given.stat().st_mtime))
            places = {SAMPLE: str(given), OUTPUT: str(scratch / f"output-{given.name}")}
            logs = self.logs if run.is_recorded else scratch
            variables = {"SHERPA_RECORD_DIR": str(logs), "SHERPA_RECORD_NAME": name}
            variables |= {
                "TMPDIR": str(scratch),
                "HOME": str(scratch),
                "srcdir": str(folder or "."),
            }
            source = os.devnull if SAMPLE in line else given
            with open(source, "rb") as stdin, output.open("w+b") as stdout:
                process = subprocess.Popen(
                    ["prlimit", *_limits(), program, *(places.get(w, w) for w in line)],
                    cwd=folder or scratch,
                    env=self.site.environment | variables,
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stdout,
                    start_new_session=True,
                )
                used = self._await(process, os.fsencode(f"TMPDIR={scratch}\0"), run.seconds)
                said = os.pread(stdout.fileno(), MAX_OUTPUT_BYTES, 0).decode(errors="replace")
            has_read = not given.exists() or given.stat().st_atime > 0
            status = process.returncode
            return Ran(status == 0, status not in (0, -signal.SIGKILL), has_read, used, said)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def _await(self, process: subprocess.Popen[bytes], mark: bytes, seconds: float) -> float:
        """Until it ends, hangs or has had its time. Returns the CPU time that it took."""
        handle = os.pidfd_open(process.pid)
        idle = 0
        before: dict[int, tuple[bool, int]] = {}
        for _ in range(round(seconds * WALL_FACTOR / POLL_SECONDS)):
            if select.select([handle], [], [], POLL_SECONDS)[0] or self.site.seconds_left() == 0:
                break
            family = _family(mark)
            is_busy = family != before or any(busy for busy, _ in family.values())
            idle, before = 0 if is_busy else idle + 1, family
            ticks = sum(ticks for _, ticks in family.values())
            if idle == MAX_IDLE_POLLS or ticks >= seconds * os.sysconf("SC_CLK_TCK"):
                break
        os.close(handle)
        os.killpg(process.pid, signal.SIGKILL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        # Those that have left the group. A stopped one can start no other.
        stopped: set[int] = set()
        while new := _family(mark).keys() - stopped:
            _signal_all(new, signal.SIGSTOP)
            stopped |= new
        _signal_all(stopped, signal.SIGKILL)
        return usage.ru_utime + usage.ru_stime


def _signal_all(processes: set[int], number: int) -> None:
    for process in processes:
        with contextlib.suppress(ProcessLookupError):
            os.kill(process, number)
