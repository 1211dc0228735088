"""build_repro.py FUZZ WORK SOURCE PROGRAM VARIANT VARIANTS

Compiles a finding's program as a harness is compiled. A variant's library is in the last folder.
"""

from __future__ import annotations

import os
import sys
from pathlib import Path

from sherpa_build import fuzzers, runtime, variants
from sherpa_build.library import Library
from sherpa_build.recipe import BuildError, Recipe
from sherpa_build.site import Site
from sherpa_build.toolchain import LIBFUZZER, Toolchain
from sherpa_build.wrapper import LANGUAGES


def build(fuzz: Path, work: Path, source: Path, program: Path, variant: str, built: Path) -> None:
    recipe = Recipe.load(fuzz / "recipe.json")
    site = Site(recipe, Toolchain.find(os.environ), fuzz, work, program.parent)
    library = Library.load(site)
    if not library:
        raise BuildError("the built library is missing")
    if variant:
        site = variants.VariantSite(site, variant, built)
    unit = fuzzers.unit_using(site, library, source, LANGUAGES[source.suffix])
    # Optimising would drop a call whose result nothing uses.
    flags = [*site.instrumentation(unit.language), "-O0"]
    unit = unit.compile(site, flags, program.with_suffix(".o"))
    if unit.failure:
        raise BuildError(unit.failure)
    command = [*site.toolchain.linker(), *site.toolchain.flags["c++"], "-o", str(program)]
    command += [unit.object, *([str(site.archive)] if library.units else [])]
    if variant == variants.FILLS:
        as_harness = "--redefine-sym=main=LLVMFuzzerTestOneInput"
        site.must_run([site.toolchain.tool("objcopy"), as_harness, unit.object])
        command += [*runtime.link_arguments(site, program.parent, [], "fills"), LIBFUZZER]
    command += [f"-Wl,-rpath,{folder}" for folder in site.sysroot.library_folders]
    site.must_run([*command, *fuzzers.dependencies(site, library)])


if __name__ == "__main__":
    try:
        fuzz, work, source, program = map(Path, sys.argv[1:5])
        build(fuzz, work, source, program, sys.argv[5], Path(sys.argv[6]))
    except BuildError as error:
        sys.exit(str(error))
