"""The sandbox of a patch's checks: its folders, and the library as it is before and after."""

from __future__ import annotations

import difflib
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path

from sherpa_build import layout
from sherpa_build.library import Library, describe_failures
from sherpa_build.recipe import BuildError, Recipe
from sherpa_build.site import Site, parallel
from sherpa_build.toolchain import Toolchain
from sherpa_build.units import Unit

CHECK = Path(__file__).parent
WORK = CHECK.parent


class Failed(Exception):
    """The patch does not pass. The text says why."""


class NotAvailable(Exception):
    """The project has nothing to run this check on."""


class Bench:
    """A `version` is "before" or "after" the patch. Both have the job's earlier patches."""

    def __init__(self) -> None:
        self.request = json.loads((CHECK / "request.json").read_text())
        self.deadline = time.monotonic() + float(self.request["seconds"])
        recipe = Recipe.load(WORK / "fuzz" / "recipe.json")
        recipe.fuzzers = [row for row in recipe.fuzzers if row.name in self.request["fuzzers"]]
        toolchain = Toolchain.find(os.environ)
        self.site = Site(recipe, toolchain, WORK / "fuzz", WORK / "build", WORK / "out")
        library = Library.load(self.site)
        if not library:
            raise BuildError("the built library is missing")
        self.library = library
        self.fuzzer = next(row for row in recipe.fuzzers if row.name == self.request["fuzzer"])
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

    def edited(self, version: str) -> Iterator[tuple[Path, bytes]]:
        """Each file that a patch has changed, by its path in the sandbox, with its contents."""
        top = CHECK / version
        for path in sorted(top.rglob("*")):
            if path.is_file():
                yield WORK / path.relative_to(top), path.read_bytes()

    def put(self, version: str, keep_numbers: bool = False) -> None:
        """Makes the copy that is compiled that version."""
        for path, text in self.edited(version):
            is_library = path.is_relative_to(self.site.source)
            numbered = keep_numbers and is_library
            self.site.locate(path).write_bytes(
                renumber(path.read_bytes(), text) if numbered else text
            )

    def is_affected(self, unit: Unit) -> bool:
        """A header may reach any unit, and a source any that names it."""
        sources = {it.file for it in self.library.units}
        edited = [self.site.locate(path) for path, _ in self.edited("after")]
        return any(
            str(path) not in sources or path == unit.path or path.name in layout.read(unit.path)
            for path in edited
            if path.is_relative_to(self.site.copy)
        )

    def compile(self, units: list[Unit], flags: list[str], label: str) -> list[str]:
        """Returns the objects."""

        def compile_one(row: tuple[int, Unit]) -> Unit:
            instrumentation = [*self.site.instrumentation(row[1].language), *flags]
            return row[1].compile(self.site, instrumentation, self.scratch / f"{label}-{row[0]}.o")

        compiled = parallel(compile_one, enumerate(units))
        if failed := [unit for unit in compiled if unit.failure]:
            raise Failed(describe_failures(failed))
        return [unit.object for unit in compiled]

    def archive(self, path: Path, objects: list[str]) -> None:
        path.unlink(missing_ok=True)
        self.site.must_run([self.site.toolchain.tool("ar"), "qcs", str(path), *objects])


def surviving_lines(before: bytes, after: bytes) -> dict[int, int]:
    """For each line that a change has left alone, from its new number to its old one."""
    matcher = difflib.SequenceMatcher(None, before.splitlines(), after.splitlines(), autojunk=False)
    blocks = matcher.get_matching_blocks()
    return {new + i + 1: old + i + 1 for old, new, size in blocks for i in range(size)}


def renumber(original: bytes, patched: bytes) -> bytes:
    """Adds #line directives, so that later findings name the lines of the user's own source."""
    old_number = surviving_lines(original, patched)
    lines: list[bytes] = []
    shift = 0
    for number, line in enumerate(patched.splitlines(keepends=True), 1):
        wanted = old_number.get(number, number + shift) - number
        may_interrupt = lines and not lines[-1].rstrip().endswith(b"\\")
        if may_interrupt and wanted != shift:
            lines.append(b"#line %d\n" % (number + wanted))
            shift = wanted
        lines.append(line)
    return b"".join(lines)
