"""Compiles each harness and links it with the library. One that fails stops no other."""

from __future__ import annotations

import fnmatch
import os
import shutil
import tempfile
from pathlib import Path

from .library import Library, describe_failures
from .recipe import BuildError, Fuzzer
from .site import Site, parallel
from .units import Unit
from .usage import USUAL_LIBRARIES
from .wrapper import LANGUAGES


def harness_unit(site: Site, library: Library, fuzzer: Fuzzer) -> Unit:
    source = Path(os.path.normpath(site.fuzz / fuzzer.source))
    if source.is_relative_to(site.source):
        # In the copy it sees the same headers as the library, generated ones included.
        source = site.copy / source.relative_to(site.source)
    if not source.is_file():
        raise BuildError(f"no such source file: {source}")
    return unit_using(site, library, source, LANGUAGES.get(source.suffix, library.language))


def unit_using(site: Site, library: Library, source: Path, language: str) -> Unit:
    """A source file from outside the library that includes its headers."""
    inherited = [
        flag
        for flag in library.flags
        if language == library.language or not flag.startswith("-std=")
    ]
    folders = [f"-I{folder}" for folder in library.include_dirs]
    flags = _kept(site, [*inherited, *folders, *site.recipe.harness.flags])
    return Unit(str(source), language, str(site.fuzz), flags)


def dependencies(site: Site, library: Library) -> list[str]:
    """What follows the library's archive in a link command."""
    recipe = site.recipe.harness
    archives = [str(site.copy / path) for path in recipe.archives]
    flags = _kept(site, [*library.libraries, *recipe.libraries, *USUAL_LIBRARIES])
    return [*archives, "-Wl,--as-needed", *flags]


def remove(site: Site, fuzzer: Fuzzer) -> None:
    for name in (fuzzer.name, f"{fuzzer.name}.dict"):
        (site.out / name).unlink(missing_ok=True)


def build_all(site: Site, library: Library) -> bool:
    if not site.recipe.fuzzers:
        raise BuildError("the recipe lists no fuzzers")
    site.out.mkdir(parents=True, exist_ok=True)

    def attempt(fuzzer: Fuzzer) -> str:
        try:
            _build(site, library, fuzzer)
        except BuildError as error:
            return f"build.py: error: the fuzzer {fuzzer.name} did not build\n{error}"
        site.say(f"Built {site.out / fuzzer.name}")
        return ""

    failures = list(filter(None, parallel(attempt, site.recipe.fuzzers)))
    for failure in failures:
        site.say(failure)
    return not failures


def _build(site: Site, library: Library, fuzzer: Fuzzer) -> None:
    remove(site, fuzzer)
    dictionary = site.fuzz / fuzzer.dictionary
    if fuzzer.dictionary and not dictionary.is_file():
        raise BuildError(f"no such source file: {dictionary}")

    with tempfile.TemporaryDirectory() as scratch:
        unit = harness_unit(site, library, fuzzer)
        output = Path(scratch, f"{fuzzer.name}.o")
        unit = unit.compile(site, site.instrumentation(unit.language), output)
        if unit.failure:
            raise BuildError(describe_failures([unit]))
        _link(site, library, unit, site.out / fuzzer.name)
    if fuzzer.dictionary:
        shutil.copyfile(dictionary, site.out / f"{fuzzer.name}.dict")


def _link(site: Site, library: Library, harness: Unit, program: Path) -> None:
    toolchain = site.toolchain
    command = [*toolchain.linker(), *toolchain.flags["c++"], "-o", str(program), harness.object]
    command += [str(site.archive)] if library.units else []
    done = site.run([*command, *toolchain.engine, *dependencies(site, library)], site.fuzz)
    if done.ok:
        return
    # A missing symbol is then only the echo of an earlier error.
    has_cause = library.failed and "undefined" in done.output
    cause = describe_failures(library.failed) + "\n" if has_cause else ""
    raise BuildError(cause + done.output)


def _kept(site: Site, flags: list[str]) -> list[str]:
    dropped = site.recipe.harness.drop_flags
    return [flag for flag in flags if not any(fnmatch.fnmatchcase(flag, glob) for glob in dropped)]
