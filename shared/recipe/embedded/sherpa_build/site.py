"""The folders of one build, and the running of commands in them."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Callable, TypeVar

from .names import spell
from .recipe import BuildError, Fuzzer, Recipe
from .sysroot import Sysroot
from .toolchain import KEPT_LINES, Toolchain

Item = TypeVar("Item")
Result = TypeVar("Result")

JOBS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
KEPT_OUTPUT_BYTES = 16384
MAX_ERROR_CHARACTERS = 200
CODE_SUFFIX = re.compile(r"\.([chit](pp|xx|\+\+)?|cc|hh|in[cl]|def|s)", re.IGNORECASE)


@dataclass(frozen=True)
class Done:
    ok: bool
    output: str
    seconds: float
    command: str = ""

    def from_line_with(self, word: str) -> str:
        """The output from the first line that has the word, or else all of it."""
        return self.output[self.output.rfind("\n", 0, max(self.output.find(word), 0)) + 1 :]


@dataclass
class Grounds:
    """What a build has in any language."""

    recipe: Recipe
    fuzz: Path
    work: Path
    out: Path
    deadline: float | None = None  # on time.monotonic
    project: Path = field(init=False)  # the folder of the copy that the build system runs in
    environment: dict[str, str] = field(init=False)

    def __post_init__(self) -> None:
        self.project = self.root
        self.environment = dict(os.environ)

    @property
    def source(self) -> Path:
        """The checkout, which is only read."""
        return self.fuzz.parent / "src"

    @property
    def copy(self) -> Path:
        """The copy of the checkout that is built."""
        return self.work / "src"

    @property
    def root(self) -> Path:
        """The folder of the copy that holds the library."""
        return Path(os.path.normpath(self.copy / self.recipe.library.subdir))

    @property
    def build(self) -> Path:
        """For objects, the archive and the records of how they were made."""
        return self.work / "library"

    def locate(self, path: Path) -> Path:
        """A file of the checkout is read in the copy, where the generated ones lie beside it."""
        path = Path(os.path.normpath(path))
        inside = path.is_relative_to(self.source)
        return self.copy / path.relative_to(self.source) if inside else path

    def original(self, path: Path) -> Path:
        """The other way round: the name that a stack trace should give a file."""
        inside = path.is_relative_to(self.copy)
        return self.source / path.relative_to(self.copy) if inside else path

    def copy_checkout(self, stale: Callable[[str, list[str]], set[str]]) -> None:
        folder = (self.source / self.recipe.library.subdir).resolve()
        if not folder.is_dir() or not folder.is_relative_to(self.source.resolve()):
            name = os.path.join("src", self.recipe.library.subdir)
            raise BuildError(f"no such source folder: {name}")
        for folder in (self.build, self.copy):
            shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(self.source, self.copy, symlinks=True, ignore=stale)
        self.build.mkdir()

    def settings(self) -> object:
        """All that shapes the library, other than its files."""
        return self.recipe.library, self.work

    def stamp(self) -> str:
        """Changes whenever the library has to be built again."""
        digest = hashlib.sha256(repr(self.settings()).encode())
        for path in walk(self.source):
            status = path.lstat()
            digest.update(os.fsencode(f"{path} {status.st_size} {status.st_mtime_ns}\n"))
        return digest.hexdigest()

    def shorten(self, text: str) -> str:
        """Names files as the reader finds them in the output folder."""
        return text.replace(f"{self.copy}/", "src/").replace(f"{self.fuzz}/", "fuzz/")

    def say(self, text: str) -> None:
        _write(self.shorten(text.rstrip("\n")) + "\n")

    def run(
        self,
        command: list[str],
        directory: Path | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> Done:
        """Runs a tool, and keeps what it prints."""
        started = time.monotonic()
        try:
            done = subprocess.run(
                command,
                cwd=directory,
                env=environment or self.environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=self.seconds_left(),
            )
        except subprocess.TimeoutExpired:
            raise self._timed_out(command) from None
        output = done.stdout.decode(errors="replace")
        return Done(done.returncode == 0, output, time.monotonic() - started)

    def must_run(self, command: list[str]) -> str:
        done = self.run(command)
        if not done.ok:
            raise BuildError(f"{Path(command[0]).name} failed\n{done.output}")
        return done.output

    def run_script(self, command: list[str], environment: Mapping[str, str]) -> Done:
        """Runs a build system, shows what it prints, and keeps the end of that."""
        self.say(f"$ {shlex.join(command)}")
        started = time.monotonic()
        tail = bytearray()
        process = subprocess.Popen(
            command,
            cwd=self.project,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        relay = threading.Thread(target=self._relay, args=(process.stdout, tail), daemon=True)
        relay.start()
        try:
            status = process.wait(self.seconds_left())
        except subprocess.TimeoutExpired:
            raise self._timed_out(command) from None
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            # A daemon that the script left behind may hold the pipe open for ever.
            relay.join(2)
        seconds = time.monotonic() - started
        return Done(status == 0, tail.decode(errors="replace"), seconds, shlex.join(command))

    def _relay(self, pipe: IO[bytes], tail: bytearray) -> None:
        while chunk := os.read(pipe.fileno(), 1 << 16):
            _write(self.shorten(chunk.decode(errors="surrogateescape")))
            tail += chunk
            del tail[:-KEPT_OUTPUT_BYTES]

    def seconds_left(self) -> float | None:
        return None if self.deadline is None else max(self.deadline - time.monotonic(), 0)

    def _timed_out(self, command: list[str]) -> BuildError:
        limit = self.recipe.library.time_limit_sec
        name = Path(command[0]).name
        return BuildError(f"{name} passed the time limit of {limit:.0f} s", shlex.join(command))


class Site(Grounds):
    """The grounds of a build in C or C++."""

    def __init__(self, recipe: Recipe, toolchain: Toolchain, fuzz: Path, work: Path, out: Path):
        super().__init__(recipe, fuzz, work, out)
        self.toolchain = toolchain
        self.added_options: list[str] = []  # what the latest try gave the build system unasked
        self.withheld_options: list[str] = []  # and what the next must do without
        self.refused_options: list[str] = []  # those of them that a failure has named
        self.answers: dict[str, str] = {}  # that CMake's probes got in the tries so far
        self.plain = False  # whether the build system's own compiling is not instrumented
        self.lenient = False  # whether it is taken past its errors
        self.passed_over: list[str] = []  # and those errors
        self.sysroot = Sysroot(work / "sysroot")
        self.environment = self.sysroot.environment(os.environ)

    @property
    def generated(self) -> Path:
        """For generated sources. It lies within the copy, because they are the library's too."""
        return self.root / "_build"

    @property
    def archive(self) -> Path:
        return self.build / "library.a"

    @property
    def library_flags(self) -> list[str]:
        """What the recipe adds to each of the library's compile commands."""
        recipe = self.recipe.library
        return [*self.include_flags(recipe.include_dirs), *recipe.flags]

    def is_generated(self, path: Path) -> bool:
        """Whether the build wrote this file of the copy."""
        return not os.path.lexists(self.original(path))

    def pass_over(self, error: str) -> None:
        self.passed_over.append(self.shorten(" ".join(error.split()))[:MAX_ERROR_CHARACTERS])
        self.say(f"== Going on past this: {self.passed_over[-1]}")

    def include_flags(self, folders: list[str]) -> list[str]:
        """For folders that a recipe names. They are searched last, so they hide no header."""
        return [f"-idirafter{self.locate(self.source / folder)}" for folder in folders]

    def instrumentation(self, language: str) -> list[str]:
        """The flags that end every compile command. Stack traces name the checkout's files."""
        names = f"-ffile-prefix-map={self.copy}={self.source.resolve()}"
        flags = [*self.toolchain.flags[language], *KEPT_LINES]
        return [*flags, names, *self.spellings(self.source.resolve())]

    def parts_of(self, fuzzer: Fuzzer) -> list[str]:
        """Generated harnesses lie in fuzz/ itself. Any other is mutated as its author has it."""
        return ["runtime"] if "/" in fuzzer.source else ["runtime", "mutator"]

    def spellings(self, top: Path) -> list[str]:
        """The flags that make tools print odd names on one line of UTF-8, as if under `top`."""
        return [
            f"-ffile-prefix-map={self.copy / name}={top / spell(name)}" for name in self._odd_names
        ]

    @functools.cached_property
    def _odd_names(self) -> list[str]:
        """Those of the checkout's code. The last flag that matches wins, so longer ones follow."""
        code = (path for path in walk(self.source) if CODE_SUFFIX.fullmatch(path.suffix))
        names = (os.path.relpath(path, self.source) for path in code)
        # A flag's first "=" ends the name.
        return sorted(name for name in names if spell(name) != name and "=" not in name)

    def settings(self) -> object:
        return super().settings(), self.toolchain


def _write(text: str) -> None:
    sys.stdout.buffer.write(text.encode(errors="surrogateescape"))
    sys.stdout.buffer.flush()


def walk(folder: Path) -> Iterator[Path]:
    """The files beneath a folder in order of name, without those of hidden folders."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names))


def parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    with ThreadPoolExecutor(JOBS) as pool:
        return list(pool.map(work, items))
