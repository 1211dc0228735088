"""The detectors' builds of the library and of a harness, from the commands of the usual one.

msan    with MemorySanitizer
fills   with no sanitizer, to run each input under two fills of new memory; see fills/fills.c
pools   as usual, but each piece of a pool is a block of its own; see pools.py
"""

from __future__ import annotations

import dataclasses
import tempfile
from pathlib import Path

from . import fuzzers, pools
from .library import Library, describe_failures
from .recipe import BuildError, Fuzzer
from .site import Site, parallel
from .toolchain import FUZZING_MACROS, READABLE_STACKS
from .units import Unit

MSAN, FILLS, POOLS = NAMES = "msan", "fills", "pools"
# Optimised, a condition may become arithmetic, which neither of the two takes for a use.
UNOPTIMISED = [*READABLE_STACKS, *FUZZING_MACROS, "-O0", "-U_FORTIFY_SOURCE"]
FLAGS = {
    # To pass an uninitialised value on is no use of it.
    MSAN: ["-fsanitize=memory", "-fsanitize-memory-track-origins=1"]
    + ["-fno-sanitize-memory-param-retval"],
    # The check only brings in the runtime that prints stacks.
    FILLS: ["-fsanitize=unreachable", "-fsanitize-coverage=trace-pc,no-prune"],
}


class VariantSite(Site):
    """`built` is the folder that has the variant's library."""

    def __init__(self, site: Site, name: str, built: Path) -> None:
        flags = dict.fromkeys(("c", "c++"), [*UNOPTIMISED, *FLAGS.get(name, [])])
        toolchain = dataclasses.replace(site.toolchain, flags=flags)
        toolchain = site.toolchain if name == POOLS else toolchain
        super().__init__(site.recipe, toolchain, site.fuzz, site.work, site.out)
        self.deadline = site.deadline
        self.name = name
        self.built = built

    @property
    def archive(self) -> Path:
        return self.built / f"library.with-{self.name}.a"

    @property
    def overlay(self) -> Path:
        return self.built / "pools.json"

    def instrumentation(self, language: str) -> list[str]:
        edits = [f"-ivfsoverlay{self.overlay}"] if self.name == POOLS else []
        return [*super().instrumentation(language), *edits]

    def parts_of(self, fuzzer: Fuzzer) -> list[str]:
        """MemorySanitizer would call the runtime's wrappers before it can check them."""
        parts: dict[str, list[str]] = {MSAN: [], FILLS: ["fills"]}
        return parts.get(self.name, super().parts_of(fuzzer))


def program_of(fuzzer: Fuzzer, name: str) -> str:
    return f"{fuzzer.name}.with-{name}"


def build(site: Site, library: Library, name: str, only: list[Fuzzer], anew: bool = False) -> bool:
    """Unless it is to be `anew`, a unit that the variant leaves as it is keeps its object."""
    variant = VariantSite(site, name, site.out)
    site.out.mkdir(parents=True, exist_ok=True)
    units = library.units
    if name == POOLS:
        edited = pools.write_overlay(site, variant.overlay, site.out / "pools.patch")
        if not edited:
            raise BuildError("no function that hands out pieces of a pool was found in the source")
        units = [unit for unit in units if anew or library.reaches(edited, unit)]
    _archive(variant, units, [unit.object for unit in library.units if unit not in units])
    named = [dataclasses.replace(it, name=program_of(it, name), dictionary="") for it in only]
    return fuzzers.build_all(variant, library, named)


def _archive(site: VariantSite, units: list[Unit], kept: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:

        def compile_one(row: tuple[int, Unit]) -> Unit:
            flags = site.instrumentation(row[1].language)
            return row[1].compile(site, flags, Path(scratch, f"{row[0]}.o"))

        compiled = parallel(compile_one, enumerate(units))
        if failed := [unit for unit in compiled if unit.failure]:
            raise BuildError(describe_failures(failed))
        site.archive.unlink(missing_ok=True)
        objects = [*(unit.object for unit in compiled), *kept]
        site.must_run([site.toolchain.tool("ar"), "qcs", str(site.archive), *objects])
