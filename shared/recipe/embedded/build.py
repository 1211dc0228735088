#!/usr/bin/env python3
"""Builds the library in ../src and the fuzzers that recipe.json lists, into out/.

To change the build, edit recipe.json. The library is built in a copy, so ../src stays as it is,
and is built again only when its files, its recipe or the flags have changed.

A Java library needs a JDK. Maven downloads those of its dependencies that out/jars lacks.

environment:
  CC, CXX             the compilers (default: the newest clang-N on PATH, else clang)
  CFLAGS, CXXFLAGS    more flags; if they choose a sanitizer, they replace the default ones
  LIB_FUZZING_ENGINE  what a fuzzer is linked with (default: -fsanitize=fuzzer)
  OUT                 where the fuzzers go (default: out/ beside this script)
"""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True

from sherpa_build import fuzzers, ladder, variants  # noqa: E402
from sherpa_build.library import Library  # noqa: E402
from sherpa_build.recipe import ERROR_MARK, BuildError, Recipe  # noqa: E402
from sherpa_build.site import Site  # noqa: E402
from sherpa_build.toolchain import Toolchain  # noqa: E402

FUZZ = Path(__file__).resolve().parent
STAGES = ("library", "fuzzers", "toolkit", "dependencies", "index")
WORK_MARK = ".made-by-build.py"
WORK_FOLDERS = ("src", "library", "jars")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--clean", action="store_true", help="remove what was built before, then build")
    add("--only", choices=STAGES, help="do one part of the work; C and C++ have the first two")
    add("--work", type=Path, metavar="DIR", help="where to build the library (default: out/.work)")
    add("--time-limit", type=float, metavar="SECONDS", help="the most for one build system")
    add("--variant", choices=variants.NAMES, help="build NAME.with-VARIANT for a detector")
    add("--round-trips", action="store_true", help="build the harness of round trips alone")
    add = parser.add_argument_group("Java").add_argument
    add("--maven-repository", type=Path, metavar="DIR", help="keep Maven away from ~/.m2")
    add("--test-dependencies", choices=("harnesses", "always", "never"), default="harnesses")
    return parser.parse_args()


def default_work(cleanup: contextlib.ExitStack) -> Path:
    work = FUZZ / "out" / ".work"
    # Few Makefiles survive a space or a shell character in the path of their own folder.
    if re.fullmatch(r"[\w/.+@-]+", str(work)):
        return work
    return Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="fuzz-build-")))


def claim(work: Path) -> None:
    """A build empties some folders of `work`, so they must be those of an earlier build."""
    mark, record = work / WORK_MARK, work / "library" / "library.json"
    if mark.exists():
        return
    has_built = record.is_file() and b'"stamp":' in record.read_bytes()
    taken = [name for name in WORK_FOLDERS if os.path.lexists(work / name)]
    if taken and not has_built and work != (FUZZ / "out" / ".work").resolve():
        raise BuildError(
            f"{work} already has {taken[0]}, which a build would delete; "
            "give a new or empty folder as --work"
        )
    work.mkdir(parents=True, exist_ok=True)
    if os.access(work, os.W_OK):
        mark.touch()


def clean(site: Site) -> None:
    """Removes the library and the fuzzers. What fuzzing has found stays."""
    shutil.rmtree(site.build, ignore_errors=True)
    shutil.rmtree(site.copy, ignore_errors=True)
    for fuzzer in site.recipe.fuzzers:
        fuzzers.remove(site, fuzzer)


def build_native(options: argparse.Namespace, recipe: Recipe, work: Path, out: Path) -> bool:
    site = Site(recipe, Toolchain.find(os.environ), FUZZ, work, out)
    if options.clean:
        clean(site)
    library = Library.load(site)
    if not library or (options.only != "fuzzers" and library.stamp != site.stamp()):
        library = ladder.climb(site)
    if options.variant:
        return variants.build(site, library, options.variant, recipe.fuzzers)
    return options.only == "library" or fuzzers.build_all(site, library)


def build_java(options: argparse.Namespace, recipe: Recipe, work: Path, out: Path) -> bool:
    # Only a Java job's folder has these modules.
    from sherpa_build.java import stages

    return stages.build(options, recipe, FUZZ, work, out)


BUILDERS = {"c": build_native, "c++": build_native, "java": build_java}


def build(options: argparse.Namespace, work: Path) -> bool:
    recipe = Recipe.load(FUZZ / "recipe.json")
    if recipe.language not in BUILDERS:
        raise BuildError(f"recipe.json is not a valid recipe: language takes {', '.join(BUILDERS)}")
    if options.round_trips:
        recipe.fuzzers = [recipe.round_trips] if recipe.round_trips else []
    if options.time_limit:
        limit = min(recipe.library.time_limit_sec, options.time_limit)
        recipe.library = dataclasses.replace(recipe.library, time_limit_sec=limit)
    out = Path(os.environ.get("OUT") or FUZZ / "out")
    claim(work.resolve())
    return BUILDERS[recipe.language](options, recipe, work.resolve(), out.resolve())


def main() -> int:
    options = parse_options()
    try:
        with contextlib.ExitStack() as cleanup:
            built = build(options, options.work or default_work(cleanup))
    except (BuildError, OSError) as error:
        print(f"{ERROR_MARK}{error}", flush=True)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0 if built else 1


if __name__ == "__main__":
    sys.exit(main())
