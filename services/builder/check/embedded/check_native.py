"""The checks' bench for C and C++."""

from __future__ import annotations

import contextlib
import io
import os
import re
from pathlib import Path
from typing import Any

import check_tests
from check_blocks import TRACING, symbolize
from check_site import CHECK, WORK, Bench, Crash, Failed, Tracer, surviving_lines
from sherpa_build import fuzzers, layout, runtime
from sherpa_build.library import Library, describe_failures
from sherpa_build.recipe import BuildError, Recipe
from sherpa_build.site import Site, parallel
from sherpa_build.toolchain import Toolchain
from sherpa_build.units import Unit

REPORT_START = re.compile(r"^.*(ERROR: \w+|: runtime error: |Assertion)", re.MULTILINE)
KIND = re.compile(r"^SUMMARY: \w+: (?:\d+ byte\(s\) )?([\w-]+)", re.MULTILINE)
FRAME = re.compile(rf"^\s*#\d+ \w+ in (.+) {WORK}/(src|fuzz)/\S+$", re.MULTILINE)


class NativeBench(Bench):
    site: Site

    def __init__(self, request: dict[str, Any], site: Site) -> None:
        super().__init__(request, site)
        library = Library.load(site)
        if not library:
            raise BuildError("the built library is missing")
        self.library = library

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

    def refuse_outsiders(self) -> None:
        """A source that the library neither compiles nor includes may be a test under any name."""
        site, units = self.site, [unit.path for unit in self.library.units]
        for path, _ in set(self.edited("after")) - set(self.edited("before")):
            is_source = path.is_relative_to(site.source) and path.suffix.startswith(".c")
            if not is_source or site.locate(path) in units:
                continue
            texts = map(layout.read, [*units, *layout.own_headers(site)])
            included = (name for text in texts for name in layout.INCLUDED_SOURCE.findall(text))
            if path.name not in (Path(name).name for name in included):
                raise Failed(f"Failed: {path} is no part of the library, so it may not be changed.")

    def build(self) -> None:
        """Compiles by the commands that were recorded, so nothing is configured again."""
        self.refuse_outsiders()
        self.put("after", keep_numbers=True)
        affected = [unit for unit in self.library.units if self.is_affected(unit)]
        kept = [unit.object for unit in self.library.units if unit not in affected]
        if affected:
            self.archive(self.site.archive, [*self.compile(affected, [], "fuzzer"), *kept])
        said = io.BytesIO()
        with contextlib.redirect_stdout(io.TextIOWrapper(said)):
            if not fuzzers.build_all(self.site, self.library):
                raise Failed(said.getvalue().decode(errors="replace"))

    def tracers(self) -> list[Tracer]:
        """What the patch cannot affect is compiled once."""
        site, library = self.site, self.library
        driver = self.scratch / "driver.o"
        source = CHECK / "trace_driver.c"
        site.must_run([*site.toolchain.compilers["c"], "-c", str(source), "-o", str(driver)])
        linked = [str(driver), *runtime.link_arguments(site, self.scratch, [])]
        affected = [unit for unit in library.units if self.is_affected(unit)]
        common = self.compile([it for it in library.units if it not in affected], TRACING, "common")

        programs = [self.scratch / "before", self.scratch / "after"]
        for program in programs:
            self.put(program.name)
            units = [fuzzers.harness_unit(site, library, self.fuzzer), *affected]
            harness, *objects = self.compile(units, TRACING + fuzzers.LENIENCE, program.name)
            archive = program.with_suffix(".a")
            self.archive(archive, [*objects, *common])
            command = [*site.toolchain.linker(), "-fsanitize=address,undefined", "-no-pie"]
            command += ["-o", str(program), harness, *linked, str(archive)]
            site.must_run([*command, *fuzzers.dependencies(site, library)])
        return list(parallel(lambda program: symbolize(site, program), programs))

    def crash_in(self, output: str) -> Crash:
        start, kind, frame = REPORT_START.search(output), KIND.search(output), FRAME.search(output)
        report = output[start.start() if start else -2000 :]
        # Where these two strike is chance.
        if not kind or not frame or kind[1] in ("timeout", "stack-overflow"):
            return Crash(kind[1] if kind else "exit", "", frame[1] if frame else "", False, report)
        return Crash(kind[1], frame[1], frame[1], frame[2] == "fuzz", report)

    def compare_tests(self) -> None:
        check_tests.compare(self, self.site)


def open_bench(request: dict[str, Any], recipe: Recipe) -> Bench:
    toolchain = Toolchain.find(os.environ)
    return NativeBench(
        request, Site(recipe, toolchain, WORK / "fuzz", WORK / "build", WORK / "out")
    )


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
