"""The checks' bench for C and C++."""

from __future__ import annotations

import contextlib
import copy
import io
import os
from pathlib import Path
from typing import Any

import check_tests
from check_blocks import TRACING, symbolize
from check_site import CHECK, WORK, Bench, Failed, Tracer, old_numbers
from sherpa_build import fuzzers, layout, runtime, variants
from sherpa_build.library import Library, describe_failures
from sherpa_build.recipe import BuildError, Recipe
from sherpa_build.site import Site, parallel
from sherpa_build.toolchain import Toolchain
from sherpa_build.units import Unit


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
        edited = (self.site.locate(path) for path, _ in self.edited("after"))
        return self.library.reaches(
            [it for it in edited if it.is_relative_to(self.site.copy)], unit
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
        self.build_variant("before")
        self.put("after", keep_numbers=True)
        affected = [unit for unit in self.library.units if self.is_affected(unit)]
        kept = [unit.object for unit in self.library.units if unit not in affected]
        if affected:
            self.archive(self.site.archive, [*self.compile(affected, [], "fuzzer"), *kept])
        said = io.BytesIO()
        with contextlib.redirect_stdout(io.TextIOWrapper(said)):
            if not fuzzers.build_all(self.site, self.library):
                raise Failed(said.getvalue().decode(errors="replace"))
        self.build_variant("after")

    def build_variant(self, version: str) -> None:
        """For a detector's finding, the program that shows it."""
        if not self.request["variant"]:
            return
        self.put(version, keep_numbers=True)
        site = copy.copy(self.site)
        site.out = self.scratch / f"variant-{version}"
        said = io.BytesIO()
        with contextlib.redirect_stdout(io.TextIOWrapper(said)):
            if not variants.build(site, self.library, self.request["variant"], [self.fuzzer], True):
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

    def compare_tests(self) -> None:
        check_tests.compare(self, self.site)


def open_bench(request: dict[str, Any], recipe: Recipe) -> Bench:
    toolchain = Toolchain.find(os.environ)
    return NativeBench(
        request, Site(recipe, toolchain, WORK / "fuzz", WORK / "build", WORK / "out")
    )


def renumber(original: bytes, patched: bytes) -> bytes:
    """Adds #line directives, so that later findings name the lines of the user's own source."""
    lines: list[bytes] = []
    numbers = [0, 0, *old_numbers(original, patched)]
    is_due = False
    for at, line in enumerate(patched.splitlines(keepends=True), 2):
        # Among new lines a directive may be inside a comment, so one more follows them.
        is_due |= numbers[at] != numbers[at - 1] + 1 or 0 < numbers[at - 1] == numbers[at - 2]
        if is_due and lines and not lines[-1].rstrip().endswith(b"\\"):
            lines.append(b"#line %d\n" % numbers[at])
            is_due = False
        lines.append(line)
    return b"".join(lines)
