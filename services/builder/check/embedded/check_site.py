"""The sandbox of a patch's checks: its folders, and the library as it is before and after."""

from __future__ import annotations

import difflib
import itertools
import json
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from sherpa_build.recipe import Recipe

if TYPE_CHECKING:
    from sherpa_build.site import Grounds

CHECK = Path(__file__).parent
WORK = CHECK.parent
REQUEST: dict[str, Any] = json.loads((CHECK / "request.json").read_text())
TOLD = itertools.count()


class Failed(Exception):
    """The patch does not pass. The arguments are why, and perhaps the output of a crash."""


class NotAvailable(Exception):
    """The project has nothing to run this check on."""


Line = tuple[str, int]


class Tracer(Protocol):
    """A build of the library and the harness that tells which lines an input runs."""

    lines: list[Line | None]  # where each block starts; None outside the library and the harness
    starts: dict[Line, str]  # of functions, with their names

    def lines_within(self, starts: set[Line]) -> set[Line]:
        """All the lines that have code in the blocks that start on these."""

    def trace(self, inputs: list[Path]) -> dict[Path, set[Line]]:
        """Of those that run clean."""


def tell(**row: object) -> None:
    """Gives check.c a row, which it reads while the checks go on."""
    draft = WORK / "build" / "told.json"
    draft.write_text(json.dumps(row).replace("\\u0000", "\\u003f"))
    draft.rename(draft.with_stem(f"told-{next(TOLD)}"))


def load_recipe(request: dict[str, Any]) -> Recipe:
    """With only the fuzzers that have built, and that of round trips for a finding of its own."""
    recipe = Recipe.load(WORK / "fuzz" / "recipe.json")
    recipe.fuzzers = [row for row in recipe.fuzzers if row.name in request["fuzzers"]]
    if recipe.round_trips and recipe.round_trips.name == request["fuzzer"]:
        recipe.fuzzers.append(recipe.round_trips)
    return recipe


class Bench(ABC):
    """A `version` is "before" or "after" the patch. Both have the job's earlier patches."""

    def __init__(self, request: dict[str, Any], site: Grounds) -> None:
        self.request = request
        self.site = site
        self.deadline = time.monotonic() + float(request["seconds"])
        self.fuzzer = next(row for row in site.recipe.fuzzers if row.name == self.request["fuzzer"])
        self.scratch = self.site.work / "checks"
        self.scratch.mkdir()
        self.inputs = sorted(
            path
            for top in (CHECK / "finding").glob("input*")
            for path in ([top] if top.is_file() else top.iterdir())
        )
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


def surviving_lines(before: bytes, after: bytes) -> dict[int, int]:
    """For each line that a change has left alone, from its new number to its old one."""
    matcher = difflib.SequenceMatcher(None, before.splitlines(), after.splitlines(), autojunk=False)
    blocks = matcher.get_matching_blocks()
    return {new + i + 1: old + i + 1 for old, new, size in blocks for i in range(size)}


def old_numbers(original: bytes, patched: bytes) -> list[int]:
    """For each line, that of the user's own source which a crash should name.

    A new line has that of the first which it replaces, or else of the one that it precedes.
    """
    kept, numbers, last = surviving_lines(original, patched), [], 0
    for number in range(1, len(patched.splitlines()) + 1):
        last = kept.get(number, last)
        numbers.append(kept.get(number, last + 1))
    return numbers
