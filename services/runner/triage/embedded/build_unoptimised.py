"""build_unoptimised.py FUZZ WORK PROGRAM FUZZER FILE...

Links a fuzzer in which these files of the checkout keep the line of every instruction.
"""

from __future__ import annotations

import os
import sys
from pathlib import Path

from sherpa_build import fuzzers, runtime
from sherpa_build.library import Library, describe_failures
from sherpa_build.recipe import BuildError, Recipe
from sherpa_build.site import Site, parallel
from sherpa_build.toolchain import Toolchain
from sherpa_build.units import Unit


def build(fuzz: Path, work: Path, program: Path, name: str, files: list[str]) -> None:
    recipe = Recipe.load(fuzz / "recipe.json")
    site = Site(recipe, Toolchain.find(os.environ), fuzz, work, program.parent)
    library = Library.load(site)
    fuzzer = next((row for row in recipe.fuzzers if row.name == name), None)
    if not library or not fuzzer:
        raise BuildError("the built library or the fuzzer is missing")
    paths = {site.locate(site.source / file) for file in files}
    # Files that are only included may be in any unit.
    units = [unit for unit in library.units if unit.path in paths] or library.units

    def compile_one(row: tuple[int, Unit]) -> Unit:
        flags = [*site.instrumentation(row[1].language), *fuzzers.LENIENCE, "-O0"]
        return row[1].compile(site, flags, program.with_suffix(f".{row[0]}.o"))

    harness = fuzzers.harness_unit(site, library, fuzzer)
    compiled = list(parallel(compile_one, enumerate([harness, *units])))
    if failed := [unit for unit in compiled if unit.failure]:
        raise BuildError(describe_failures(failed))
    # They come before the archive, so its own copies of them are never taken.
    command = [*site.toolchain.linker(), *site.toolchain.flags["c++"], "-o", str(program)]
    command += [unit.object for unit in compiled] + ([str(site.archive)] if library.units else [])
    command += runtime.link_arguments(site, program.parent, site.toolchain.flags["c"])
    command += [f"-Wl,-rpath,{folder}" for folder in site.sysroot.library_folders]
    site.must_run([*command, *site.toolchain.engine, *fuzzers.dependencies(site, library)])


if __name__ == "__main__":
    try:
        build(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4], sys.argv[5:])
    except BuildError as error:
        sys.exit(str(error))
