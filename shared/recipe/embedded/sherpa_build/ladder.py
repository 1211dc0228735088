"""The ways to build a library, from the one that knows most about it to the one that knows least.

A rung only gathers translation units. Whether they make a library is judged in one place, by
Library.assemble, so another build system is one function and one row of RUNGS.
"""

from __future__ import annotations

import os
import shutil
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from . import cmake, layout
from .layout import Role
from .library import Library, NoLibraryCode
from .recipe import BuildError
from .site import JOBS, Site
from .units import QUIET, Harvest, Recorder, Unit
from .wrapper import LANGUAGES

# What an earlier build left in the checkout would pass for up to date, and is not instrumented.
STALE = shutil.ignore_patterns(".git", "*.o", "*.lo", "CMakeCache.txt")
# Many headers take these for granted.
PRELUDE = ("stddef.h", "stdint.h", "stdio.h", "stdlib.h", "string.h")
MAX_HEADERS_TRIED = 8


def run_make(site: Site) -> Harvest:
    recorder = Recorder(site)
    command = ["make", "-k", f"-j{JOBS}", "CC=clang", "CXX=clang++", *site.recipe.library.options]
    done = site.run_script(command, recorder.environment())
    harvest = recorder.harvest(done)
    if not done.ok and not harvest.units:
        raise BuildError(f"make compiled nothing\n{done.output}")
    return harvest


def list_sources(site: Site) -> Harvest:
    sources = layout.files(site, LANGUAGES, Role.OWN, Role.SUPPORT)
    included = {
        Path(os.path.normpath(source.parent / name))
        for source in sources
        for name in layout.INCLUDED_SOURCE.findall(layout.read(source))
    }
    flags = _guessed_flags(site)
    return Harvest(
        [
            Unit(str(source), LANGUAGES[source.suffix], str(site.root), flags)
            for source in sources
            if source not in included
        ]
    )


def list_headers(site: Site) -> Harvest:
    """Compiles what headers hold behind a *_IMPLEMENTATION macro. Harnesses compile the rest."""
    texts = {header: layout.read(header) for header in layout.own_headers(site)}
    with_code = [header for header, text in texts.items() if layout.FUNCTION_BODY.search(text)]
    if not with_code:
        raise NoLibraryCode
    flags = _guessed_flags(site)
    units = [
        _including(site, header, macros[0], flags)
        for header in with_code
        if (macros := layout.IMPLEMENTATION_MACRO.findall(texts[header]))
    ]
    if not units:
        _require_one_to_compile(site, with_code[:MAX_HEADERS_TRIED], flags)
    return Harvest(units, header_only=True)


def _guessed_flags(site: Site) -> list[str]:
    folders = layout.guess_include_folders(site)
    return [*map(layout.include_flag, folders), *site.recipe.library.flags]


def _including(site: Site, header: Path, macro: str, flags: list[str]) -> Unit:
    """Writes a source file that includes the header."""
    language = site.recipe.language if header.suffix == ".h" else "c++"
    name = header.relative_to(site.root)
    source = site.generated / f"{name}{'.c' if language == 'c' else '.cc'}"
    source.parent.mkdir(parents=True, exist_ok=True)
    lines = [f"#include <{standard}>" for standard in PRELUDE]
    lines += [f"#define {macro}"] if macro else []
    source.write_bytes(os.fsencode("\n".join([*lines, f'#include "{header}"', ""])))
    return Unit(str(source), language, str(site.root), flags)


def _require_one_to_compile(site: Site, headers: list[Path], flags: list[str]) -> None:
    failures = []
    for header in headers:
        unit = _including(site, header, "", flags)
        compiler = site.toolchain.compilers[unit.language]
        done = site.run([*compiler, *flags, *QUIET, "-fsyntax-only", unit.file])
        if done.ok:
            return
        failures.append(done.output)
    raise BuildError(f"{headers[0]} does not compile\n{failures[0]}")


@dataclass(frozen=True)
class Rung:
    name: str
    markers: tuple[str, ...]  # it applies to a folder with one of these files; to any if empty
    gather: Callable[[Site], Harvest]
    # Headers with a few inline functions must not pass for a library whose sources are broken.
    only_without_sources: bool = False


RUNGS = (
    Rung("cmake", ("CMakeLists.txt",), cmake.build),
    Rung("make", ("GNUmakefile", "makefile", "Makefile"), run_make),
    Rung("sources", (), list_sources),
    Rung("headers", (), list_headers, only_without_sources=True),
)


def climb(site: Site) -> Library:
    """Builds the library by the first rung that works. A failure tells of each that did not."""
    failures: list[str] = []
    has_sources = False
    for rung in _rungs(site):
        if rung.only_without_sources and has_sources:
            continue
        site.say(f"== Building the library: {rung.name}")
        try:
            return _attempt(site, rung)
        except NoLibraryCode:
            has_sources = False
            site.say(f"== {rung.name} gave no library code")
        except BuildError as error:
            has_sources = True
            failures.append(site.shorten(str(error)).rstrip())
            site.say(f"== {rung.name} failed: {failures[-1].splitlines()[0]}")
    nothing = "found no library code, only programs, tests and examples"
    raise BuildError("\n".join(dict.fromkeys(failures)) or nothing)


def _rungs(site: Site) -> list[Rung]:
    recipe = site.recipe.library
    folder = (site.source / recipe.subdir).resolve()
    if not folder.is_dir() or not folder.is_relative_to(site.source.resolve()):
        raise BuildError(f"no such source folder: {os.path.join('src', recipe.subdir)}")
    system = recipe.system.lower()
    if system == "auto":
        return [rung for rung in RUNGS if not rung.markers or _has_any(folder, rung.markers)]
    if chosen := [rung for rung in RUNGS if rung.name == system]:
        return chosen
    names = ", ".join(rung.name for rung in RUNGS)
    raise BuildError(f"recipe.json is not a valid recipe: library.system takes auto, {names}")


def _has_any(folder: Path, names: tuple[str, ...]) -> bool:
    return any((folder / name).is_file() for name in names)


def _attempt(site: Site, rung: Rung) -> Library:
    for folder in (site.build, site.copy):
        shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(site.source, site.copy, symlinks=True, ignore=STALE)
    site.build.mkdir()
    site.deadline = time.monotonic() + site.recipe.library.time_limit_sec
    try:
        library = Library.assemble(site, rung.name, rung.gather(site))
    except FileNotFoundError as error:
        raise BuildError(f"{error.filename}: not found") from error
    finally:
        site.deadline = None
    library.save(site)
    return library
