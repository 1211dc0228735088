"""The sandbox of the detectors' turn: its programs, and the running of inputs on them."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import io
import json
import math
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sherpa_build import variants
from sherpa_build.library import Library
from sherpa_build.recipe import BuildError, Fuzzer, Recipe
from sherpa_build.site import Site
from sherpa_build.toolchain import Toolchain

TOOLS = Path(__file__).parent
WORK = TOOLS.parent
OWN = WORK / "detect"
REQUEST: dict[str, Any] = json.loads((TOOLS / "request.json").read_text())

BATCH = 250
# Of one detector's turn. Each costs triage some seconds.
MAX_CRASHES = 24
# A build that is expected to take no longer is made however short the job is.
SHORT_BUILD_SEC = 5
MAX_REPORT_SEC = 10
MAX_OUTPUT_BYTES = 1 << 18
RUNNING = "Running: "
FRAME = re.compile(r"^ +#\d+ 0x\w+ +\(.*?\+(0x\w+)\)", re.MULTILINE)
OPENING = re.compile(r"==\d+== ?(?:ERROR|WARNING): \w+: |: runtime error: ")
TELLING_FRAMES = 4


class Skipped(Exception):
    """The text says why a detector does not run."""


class Broken(Skipped):
    """And that is no property of the library."""


class NotStarted(Broken):
    def __init__(self, output: str, status: int) -> None:
        last_words = (output.strip().splitlines() or [f"status {status}"])[0]
        super().__init__(f"its program does not start here: {last_words}")


@dataclass(frozen=True)
class Harness:
    fuzzer: Fuzzer
    is_generated: bool
    replay_flags: list[str]
    fuzzing_flags: list[str]
    environment: dict[str, str]

    def corpus(self) -> list[Path]:
        """Smallest first. Only the empty input is left out, which would begin a search."""
        sizes = {path: _size(path) for path in (WORK / "corpus" / self.fuzzer.name).glob("[!.]*")}
        return sorted((path for path in sizes if sizes[path]), key=lambda it: (sizes[it], it))


@dataclass(frozen=True)
class Program:
    harness: Harness
    path: Path
    options: str = ""  # more of the sanitizers'


@dataclass(frozen=True)
class Ending:
    """Of one input."""

    input: Path
    output: str
    has_crashed: bool

    @property
    def report(self) -> str:
        openings = [it.start() for it in OPENING.finditer(self.output)]
        return self.output[openings[-1] :] if openings else ""

    def print(self, heading: str = "") -> tuple[str, ...]:
        """What crashes at one place have in common, by the stack that follows the heading."""
        return tuple(FRAME.findall(self.report[self.report.find(heading) :])[:TELLING_FRAMES])


def cpu_sec() -> float:
    return sum(os.times()[:4])


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0


def _harness(recipe: Recipe, row: dict[str, Any]) -> Harness:
    listed = [*recipe.fuzzers, recipe.round_trips]
    fuzzer = next(it for it in listed if it and it.name == row["name"])
    environment = dict(setting.split("=", 1) for setting in row["environment"])
    flags = row["replay_flags"], row["fuzzing_flags"]
    return Harness(fuzzer, row["is_generated"], *flags, environment)


class Bench:
    def __init__(self) -> None:
        self.recipe = Recipe.load(WORK / "fuzz" / "recipe.json")
        self.harnesses = [_harness(self.recipe, row) for row in REQUEST["harnesses"]]
        trips = REQUEST.get("round_trips")
        self.round_trips = _harness(self.recipe, trips) if trips else None
        self.last_moment = time.monotonic() + float(REQUEST["deadline_sec"])
        self.deadline = self.last_moment  # of the detector that runs
        self.is_forced = False  # that one
        self.crashes: list[dict[str, str]] = []
        self.pools: list[str] = []

    @functools.cached_property
    def site(self) -> Site:
        toolchain = Toolchain.find(os.environ)
        site = Site(self.recipe, toolchain, WORK / "fuzz", WORK / "build", OWN / "out")
        site.deadline = self.last_moment
        return site

    @functools.cached_property
    def library(self) -> Library:
        library = Library.load(self.site)
        if not library:
            raise Broken("the built library is missing")
        return library

    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def build(self, variant: str, options: str = "") -> list[Program]:
        """Those that an earlier turn has left are used as they are."""
        names = {it.fuzzer: variants.program_of(it.fuzzer, variant) for it in self.harnesses}
        if not names:
            raise Skipped("no harness has run")
        if not any((self.site.out / name).is_file() for name in names.values()):
            self._build(variant, list(names))
        programs = (Program(it, self.site.out / names[it.fuzzer], options) for it in self.harnesses)
        return [program for program in programs if program.path.is_file()]

    def _build(self, variant: str, fuzzers: list[Fuzzer]) -> None:
        needed = REQUEST["rebuild_sec"]
        if needed > max(REQUEST["seconds"], SHORT_BUILD_SEC) and not self.is_forced:
            raise Skipped(f"its build would take {needed:.0f} s, too much of so short a job")
        self.make(
            f"*.with-{variant}", lambda: variants.build(self.site, self.library, variant, fuzzers)
        )

    def make(self, pattern: str, build: Callable[[], object]) -> None:
        """Raises Skipped unless the build leaves a program with such a name."""
        said = io.TextIOWrapper(io.BytesIO())
        try:
            with contextlib.redirect_stdout(said):
                build()
        except BuildError as error:
            said.write(str(error))
        if not any((OWN / "out").glob(pattern)):
            said.seek(0)
            lines = said.buffer.read().decode(errors="replace").splitlines() or [""]
            cause = next((it for it in lines if re.search(r"(?<!py): error: ", it)), lines[-1])
            late = time.monotonic() >= self.last_moment
            raise Skipped("its time ran out") if late else Broken(f"it did not build: {cause}")

    def run(
        self, program: Program, arguments: list[str], seconds: float, **variables: str
    ) -> tuple[int | None, str]:
        """The status is None if the time ran out."""
        environment = {**os.environ, **program.harness.environment}
        options = variables.pop("options", "")
        for name in ("ASAN_OPTIONS", "MSAN_OPTIONS", "UBSAN_OPTIONS"):
            environment[name] = f"{environment.get(name, '')}:{program.options}:{options}"
        with tempfile.TemporaryFile() as output:
            try:
                status: int | None = subprocess.run(
                    [str(program.path), *arguments],
                    env={**environment, "HARNESS_REPEATABLE": "1", **variables},
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=output,
                    timeout=max(min(seconds, self.last_moment - time.monotonic()), 0.01),
                ).returncode
            except subprocess.TimeoutExpired:
                status = None
            output.seek(0)
            return status, output.read().decode(errors="replace")

    def sweep(self, program: Program, inputs: list[Path], **variables: str) -> Iterator[Ending]:
        """Runs them until the time is up. Stacks have no names, unless there are `variables`."""
        options = "" if variables else "symbolize=0"
        position = 0
        while position < len(inputs) and self.seconds_left() > 0:
            batch = inputs[position : position + BATCH]
            arguments = [*program.harness.replay_flags, *map(str, batch)]
            seconds = self.seconds_left()
            status, output = self.run(program, arguments, seconds, options=options, **variables)
            parts = re.split(rf"{RUNNING}(?={re.escape(str(batch[0].parent))}/)", output)[1:]
            if not parts and status is not None:
                raise NotStarted(output, status)
            parts = parts[: len(batch) if status is not None else len(parts) - 1]
            for number, (path, part) in enumerate(zip(batch, parts), 1):
                yield Ending(path, part, bool(status) and number == len(parts))
            position += len(parts)

    def confirm(self, program: Program, path: Path) -> Ending:
        """Runs it alone, and has the names of the stacks."""
        arguments = [*program.harness.replay_flags, str(path)]
        status, output = self.run(program, arguments, MAX_REPORT_SEC)
        return Ending(path, output[-MAX_OUTPUT_BYTES:], bool(status))

    def keep(self, program: Program, crashed: list[Path]) -> None:
        """Hands those that crash a fresh process on."""
        for path in crashed[:MAX_CRASHES]:
            ending = self.confirm(program, path)
            if ending.has_crashed:
                name = f"crash-{hashlib.sha1(path.read_bytes()).hexdigest()}"
                name = name if not (OWN / name).exists() else f"crash-{os.urandom(20).hex()}"
                (OWN / name).write_bytes(path.read_bytes())
                (OWN / f"{name}.log").write_text(ending.output)
                self.crashes.append({"program": program.path.name, "input": name})

    def fuzz(
        self, program: Program, seconds: float, *folders: Path, **variables: str
    ) -> list[Path]:
        """Gives the inputs that crash.

        It starts from the folders and adds to the first, or else from the harness's corpus, which
        it leaves as it is.
        """
        fuzzer = program.harness.fuzzer
        artifacts = Path(tempfile.mkdtemp())
        folders = folders or (Path(tempfile.mkdtemp()), WORK / "corpus" / fuzzer.name)
        dictionary = WORK / "out" / f"{fuzzer.name}.dict"
        dictionary = dictionary if dictionary.is_file() else OWN / "out" / dictionary.name
        left = REQUEST["runs"] or math.floor(seconds)
        flags = [
            flag.format(artifacts=artifacts, dictionary=dictionary, left=left)
            for flag in program.harness.fuzzing_flags
            if dictionary.is_file() or "{dictionary}" not in flag
        ]
        if left > 0:
            arguments = [*flags, *map(str, folders)]
            source = str(WORK / "fuzz" / fuzzer.source)
            self.run(program, arguments, seconds + 1, HARNESS_SURVIVES=source, **variables)
        return sorted(artifacts.glob("crash-*"))
