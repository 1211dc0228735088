"""The ways to build a library, from the one that knows most about it to the one that knows least.

A rung only gathers translation units. Whether they make a library is judged in one place, by
Library.assemble, so another build system is one function and one row of RUNGS.
"""

from __future__ import annotations

import re
import shutil
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from . import cmake, direct, layout, leads, make, meson, roots, switches
from .library import Library
from .recipe import ERROR_MARK, BuildError, NoLibraryCode, NotConfigured
from .site import Site
from .switches import Switch
from .units import Harvest

# What an earlier build left in the checkout would pass for up to date, and is not instrumented.
STALE = shutil.ignore_patterns(".git", "*.o", "*.lo", "CMakeCache.txt", "config.status")
PROJECT = re.compile(r"^\s*project\s*\(", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Rung:
    name: str
    gather: Callable[[Site], Harvest]
    markers: tuple[str, ...] = ()  # it applies to a folder with one of these files; to any if empty
    unless: tuple[str, ...] = ()  # and with none of these
    # In a subfolder, a file without this is only a part of a build that starts further up.
    top_level: re.Pattern[str] = re.compile("")
    switches: Callable[[Site], list[Switch]] | None = None
    # Headers with a few inline functions must not pass for a library whose sources are broken.
    only_without_sources: bool = False

    def find_project(self, folders: list[Path]) -> Path | None:
        """The first folder that it applies to. `folders` starts with the library's own."""
        for folder in folders:
            found = [folder / name for name in self.markers if (folder / name).is_file()]
            if self.markers and (not found or any((folder / n).is_file() for n in self.unless)):
                continue
            if folder == folders[0] or self.top_level.search(layout.read(found[0])):
                return folder
        return None


RUNGS = (
    Rung("cmake", cmake.build, ("CMakeLists.txt",), top_level=PROJECT, switches=switches.of_cmake),
    Rung("meson", meson.build, ("meson.build",), top_level=PROJECT, switches=switches.of_meson),
    Rung("autotools", make.with_autotools, make.AUTOCONF_INPUTS, switches=switches.of_configure),
    Rung("configure", make.with_configure_script, make.CONFIGURE_SCRIPTS, make.AUTOCONF_INPUTS),
    Rung("make", make.with_makefile, make.MAKEFILES),
    Rung("sources", direct.from_sources),
    Rung("headers", direct.from_headers, only_without_sources=True),
)


def climb(site: Site) -> Library:
    """Builds the library by the first rung that works. A failure tells of each that did not."""
    failures: list[str] = []
    has_sources = False
    site.copy_checkout(STALE)
    for tried, (rung, project) in enumerate(_plan(site)):
        if rung.only_without_sources and has_sources:
            continue
        if tried:
            site.copy_checkout(STALE)
        site.project = project
        where = f" in {project}" if project != site.root else ""
        site.say(f"== Building the library: {rung.name}{where}")
        try:
            return _attempt(site, rung)
        except NoLibraryCode:
            has_sources = False
            site.say(f"== {rung.name} gave no library code")
        except BuildError as error:
            has_sources = True
            failures.append(site.shorten(_explain(site, rung, str(error).rstrip())))
            site.say(f"== {rung.name} failed: {failures[-1].splitlines()[0]}")
    nothing = "found no library code, only programs, tests and examples"
    raise BuildError(f"\n{ERROR_MARK}".join(dict.fromkeys(failures)) or nothing)


def _plan(site: Site) -> list[tuple[Rung, Path]]:
    """The rungs to try, each with the folder that it runs in."""
    folders = roots.candidates(site)
    system = site.recipe.library.system.lower()
    if system == "auto":
        # For a library that is all headers, these two would only compile its programs and tests.
        pointless = () if layout.may_have_sources(site) else ("make", "sources")
        rungs = (rung for rung in RUNGS if rung.name not in pointless)
        return [(rung, project) for rung in rungs if (project := rung.find_project(folders))]
    for rung in RUNGS:
        if rung.name == system:
            return [(rung, rung.find_project(folders) or site.root)]
    names = ", ".join(rung.name for rung in RUNGS)
    raise BuildError(f"recipe.json is not a valid recipe: library.system takes auto, {names}")


def _attempt(site: Site, rung: Rung) -> Library:
    site.deadline = time.monotonic() + site.recipe.library.time_limit_sec
    site.withheld_options = []
    try:
        library = _with_ever_fewer_options(site, rung)
    finally:
        site.deadline = None
    library.save(site)
    return library


def _with_ever_fewer_options(site: Site, rung: Rung) -> Library:
    """After a failure, tries without the added options that it names, or else without them all."""
    verdict: BuildError | NoLibraryCode | None = None
    was_named = False
    while True:
        site.added_options = []
        try:
            return _assemble(site, rung)
        except (BuildError, NoLibraryCode) as failure:
            # With no options at all, a project may well stop at what only its tests need.
            got_further = isinstance(verdict, NotConfigured) and type(failure) is BuildError
            if verdict is None or was_named or got_further:
                verdict = failure
            if not site.added_options or site.seconds_left() == 0:
                raise verdict from None
            # Only a build system's own complaint: a failed compilation quotes whole commands.
            complaint = str(failure) if isinstance(failure, NotConfigured) else ""
            named = switches.named_in(complaint, site.added_options)
        was_named = bool(named)
        site.withheld_options += named or site.added_options
        site.say(f"== Trying {rung.name} again without {' '.join(named or site.added_options)}")
        site.copy_checkout(STALE)


def _assemble(site: Site, rung: Rung) -> Library:
    try:
        return Library.assemble(site, rung.name, rung.gather(site))
    except FileNotFoundError as error:
        raise BuildError(f"{error.filename}: not found") from error


def _explain(site: Site, rung: Rung, failure: str) -> str:
    lines = [*leads.empty_submodules(site, failure), failure, *leads.to_headers(site, failure)]
    if rung.switches:
        lines += leads.to_switches(rung.name, rung.switches(site))
    return "\n".join(lines)
