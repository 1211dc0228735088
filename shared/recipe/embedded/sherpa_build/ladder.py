"""The ways to build a library, from the one that knows most about it to the one that knows least.

A rung only gathers translation units. Whether they make a library is judged in one place, by
Library.assemble, so another build system is one function and one row of RUNGS.
"""

from __future__ import annotations

import dataclasses
import re
import shutil
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from . import bazel, cmake, direct, layout, leads, make, meson, roots, switches
from .library import Library, describe_failures
from .recipe import ERROR_MARK, BuildError, NoLibraryCode, NotBuilt, NotConfigured, ToolStopped
from .site import Site
from .switches import Switch
from .units import Harvest

# What an earlier build left in the checkout would pass for up to date, and is not instrumented.
STALE = shutil.ignore_patterns(".git", "*.o", "*.lo", "CMakeCache.txt", "config.status")
PROJECT = re.compile(r"^\s*project\s*\(", re.IGNORECASE | re.MULTILINE)
LACKS_PACKAGE = re.compile(r"not (be )?found|(not|n't) (find|met)|missing|required", re.IGNORECASE)
DOWNLOAD = re.compile(r"resolve host|name resolution|network is unreachable", re.IGNORECASE)
PAST_CONFIGURING = (BuildError, NotBuilt)
# As many as one repair excludes.
MAX_EXCLUSIONS = 64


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
    # It is tried a second time, past the errors of the project's build, before the direct ones.
    forgives: bool = True
    lenient: bool = False  # this is that second time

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
    Rung("bazel", bazel.build, bazel.MARKERS, top_level=bazel.TOP_LEVEL, forgives=False),
    Rung("sources", direct.from_sources, forgives=False),
    Rung("headers", direct.from_headers, only_without_sources=True, forgives=False),
)


def climb(site: Site) -> Library:
    """Builds the library by the first rung that works. A failure tells of each that did not."""
    failures: list[str] = []
    stopped: dict[str, BuildError] = {}  # the rungs whose build system gave up
    has_sources = False
    site.copy_checkout(STALE)
    for tried, (rung, project) in enumerate(_with_second_tries(_plan(site))):
        if rung.lenient and rung.name not in stopped:
            continue
        if rung.only_without_sources and has_sources and not layout.is_mostly_headers(site):
            continue
        if tried:
            site.copy_checkout(STALE)
        site.project = project
        where = f" in {project}" if project != site.root else ""
        how = ", past its errors" if rung.lenient else ""
        site.say(f"== Building the library: {rung.name}{where}{how}")
        try:
            library = _attempt(site, rung)
        except NoLibraryCode:
            has_sources = has_sources and rung.lenient
            site.say(f"== {rung.name} gave no library code")
            continue
        except BuildError as error:
            has_sources = True
            if isinstance(error, (NotConfigured, NotBuilt)):
                stopped[rung.name] = error
            failures.append(_explain(site, rung, error))
            site.say(f"== {rung.name} failed: {failures[-1].splitlines()[0]}")
            continue
        if shortfall := _shortfall(site, library, list(stopped.values())):
            failures.append(shortfall)
            break
        library.save(site)
        return library
    nothing = "found no library code, only programs, tests and examples"
    raise BuildError(f"\n{ERROR_MARK}".join(dict.fromkeys(failures)) or nothing)


def _shortfall(site: Site, library: Library, stops: list[BuildError]) -> str:
    """A part is not taken for the whole while a package that the project asks for may give that."""
    asks = any(LACKS_PACKAGE.search(str(it)) for it in stops if isinstance(it, NotConfigured))
    lacking = [
        unit
        for unit in library.failed
        if leads.MISSING_HEADER.search(unit.failure)
        and not layout.is_for_another_platform(site, unit.path, unit.failure)
    ]
    if not asks or any(DOWNLOAD.search(str(it)) for it in stops):
        return ""
    if not 0 < len(lacking) <= MAX_EXCLUSIONS:
        return ""
    notes = leads.to_exclusions(site, [unit.path for unit in lacking])
    return site.shorten("\n".join([describe_failures(lacking), *library.passed_over, *notes]))


def _with_second_tries(plan: list[tuple[Rung, Path]]) -> list[tuple[Rung, Path]]:
    first = [(rung, project) for rung, project in plan if rung.forgives]
    again = [(dataclasses.replace(rung, lenient=True), project) for rung, project in first]
    return first + again + plan[len(first) :]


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
    site.withheld_options = list(site.refused_options) if rung.lenient else []
    site.passed_over = []
    site.lenient = rung.lenient
    try:
        return _assemble(site, rung) if rung.lenient else _with_ever_fewer_options(site, rung)
    finally:
        site.deadline = None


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
            got_further = isinstance(verdict, NotConfigured) and type(failure) in PAST_CONFIGURING
            if verdict is None or was_named or got_further:
                verdict = failure
            if not site.added_options or site.seconds_left() == 0:
                raise verdict from None
            # Only a build system's own complaint: a failed compilation quotes whole commands.
            complaint = str(failure) if isinstance(failure, NotConfigured) else ""
            named = switches.named_in(complaint, site.added_options)
        was_named = bool(named)
        site.refused_options += named
        site.withheld_options += named or site.added_options
        site.say(f"== Trying {rung.name} again without {' '.join(named or site.added_options)}")
        site.copy_checkout(STALE)


def _assemble(site: Site, rung: Rung) -> Library:
    try:
        harvest = rung.gather(site)
    except FileNotFoundError as error:
        raise BuildError(f"{error.filename}: not found") from error
    except ToolStopped:
        site.say("== Instrumentation stopped a tool of the build; building without it first")
        site.plain = True
        site.copy_checkout(STALE)
        return _assemble(site, rung)
    try:
        return Library.assemble(site, rung.name, harvest)
    except NotBuilt as error:
        # With nothing from the build system, this would be the rung of the sources.
        headers = layout.files(site, layout.HEADER_SUFFIXES, layout.Role.OWN)
        if not rung.lenient or not any(map(site.is_generated, headers)):
            raise
        site.pass_over(next(iter(leads.missing_tools(str(error))), str(error).splitlines()[0]))
    sources = direct.from_sources(site)
    sources.libraries, sources.failure = harvest.libraries, harvest.failure
    return Library.assemble(site, rung.name, sources)


def _explain(site: Site, rung: Rung, error: BuildError) -> str:
    failure = str(error).rstrip()
    lines = [*leads.empty_submodules(site, failure), failure, *leads.to_command(error.command)]
    lines += leads.to_headers(site, failure)
    if rung.switches:
        lines += leads.to_switches(rung.name, rung.switches(site))
    return site.shorten("\n".join(lines))
