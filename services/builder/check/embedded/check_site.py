"""The sandbox of a patch's checks: its folders, and the library as it is before and after."""

from __future__ import annotations

import difflib
import json
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from sherpa_build.recipe import Recipe

if TYPE_CHECKING:
    from sherpa_build.site import Grounds

CHECK = Path(__file__).parent
WORK = CHECK.parent
REQUEST: dict[str, Any] = json.loads((CHECK / "request.json").read_text())


class Failed(Exception):
    """The patch does not pass. The text says why."""


class NotAvailable(Exception):
    """The project has nothing to run this check on."""


@dataclass(frozen=True)
class Crash:
    """Two are equal if they are of one kind and in one function."""

    kind: str
    function: str
    top_function: str = field(compare=False)  # also where `function` is left empty
    is_in_harness: bool = field(compare=False)
    report: str = field(compare=False)


Line = tuple[str, int]


class Tracer(Protocol):
    """A build of the library and the harness that tells which lines an input runs."""

    lines: list[Line | None]  # where each block starts; None outside the library and the harness
    starts: dict[Line, str]  # of functions, with their names

    def lines_within(self, starts: set[Line]) -> set[Line]:
        """All the lines that have code in the blocks that start on these."""

    def trace(self, inputs: list[Path]) -> dict[Path, set[Line]]:
        """Of those that run clean."""


def load_recipe(request: dict[str, Any]) -> Recipe:
    """With only the fuzzers that have built."""
    recipe = Recipe.load(WORK / "fuzz" / "recipe.json")
    recipe.fuzzers = [row for row in recipe.fuzzers if row.name in request["fuzzers"]]
    return recipe


class Bench(ABC):
    """A `version` is "before" or "after" the patch. Both have the job's earlier patches."""

    def __init__(self, request: dict[str, Any], site: Grounds) -> None:
        self.request = request
        self.site = site
        self.input_timeout_sec: int = request["timeout_sec"]
        self.deadline = time.monotonic() + float(request["seconds"])
        self.fuzzer = next(row for row in site.recipe.fuzzers if row.name == self.request["fuzzer"])
        self.scratch = self.site.work / "checks"
        self.scratch.mkdir()
        self.inputs = sorted(
            path
            for top in (CHECK / "finding").glob("input*")
            for path in ([top] if top.is_file() else top.iterdir())
        )
        self.is_of_harness = self.request["of"] == "harness"
        self.patched_functions: set[str] = set()  # known once the behaviour is compared

    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def within_max_len(self, path: Path) -> Path:
        """The input, or a copy of as much of it as the harness takes."""
        max_len = self.request["max_len"]
        if not max_len or path.stat().st_size <= max_len:
            return path
        copy = self.scratch / f"cut-{path.name}"
        copy.write_bytes(path.read_bytes()[:max_len])
        return copy

    def edited(self, version: str) -> Iterator[tuple[Path, bytes]]:
        """Each file that a patch has changed, by its path in the sandbox, with its contents."""
        top = CHECK / version
        for path in sorted(top.rglob("*")):
            if path.is_file():
                yield WORK / path.relative_to(top), path.read_bytes()

    @abstractmethod
    def build(self) -> None:
        """Puts the patched fuzzers into the output folder, or raises Failed."""

    @abstractmethod
    def compare_tests(self) -> None:
        """Raises Failed if a test of the project's passes only before the patch."""

    @abstractmethod
    def tracers(self) -> list[Tracer]:
        """Before and after."""

    @abstractmethod
    def crash_in(self, output: str) -> Crash:
        """Reads the output of a fuzzer that has failed."""


def surviving_lines(before: bytes, after: bytes) -> dict[int, int]:
    """For each line that a change has left alone, from its new number to its old one."""
    matcher = difflib.SequenceMatcher(None, before.splitlines(), after.splitlines(), autojunk=False)
    blocks = matcher.get_matching_blocks()
    return {new + i + 1: old + i + 1 for old, new, size in blocks for i in range(size)}
