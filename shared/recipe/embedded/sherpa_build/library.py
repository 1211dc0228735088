"""The instrumented library: which units are in it and what is known of it."""

from __future__ import annotations

import dataclasses
import json
import os
import re
import time
from dataclasses import dataclass, field
from pathlib import Path

from . import direct, layout, members, usage
from .layout import Role
from .names import spell
from .programs import Tree
from .recipe import BuildError, NoLibraryCode
from .site import Site, parallel, walk
from .toolchain import FUZZING_MACROS
from .units import Harvest, Unit

MADE_LIBRARY = re.compile(r".*\.(a|so(\.\d+)*)")
MAX_FAILURES_SHOWN = 3
MAX_FAILURE_LINES = 40


@dataclass
class Library:
    """Saved as library.json. Paths are absolute unless they say otherwise."""

    stamp: str
    system: str
    language: str
    header_only: bool
    units: list[Unit]
    failed: list[Unit]  # left out because they do not compile
    flags: list[str]  # for a harness in the library's language
    include_dirs: list[str]
    libraries: list[str]
    made_archives: list[str]  # by the project's own build, relative to the repository
    exported: list[str]  # the symbols that its own units define
    compile_sec: float
    programs: list[str] = field(default_factory=list)  # sources of tests, examples and tools
    program_packages: list[str] = field(default_factory=list)  # which those need

    @staticmethod
    def assemble(site: Site, system: str, harvest: Harvest) -> Library:
        started = time.monotonic()
        units = _compile_missing(site, _candidates(site, _with_support(site, harvest.units)))
        compiled = [unit for unit in units if unit.object]
        symbols = members.read_symbols(site, compiled)
        made = [path for path in walk(site.copy) if MADE_LIBRARY.fullmatch(path.name)]
        kept = members.choose(site, compiled, symbols, made)
        failed = _real_failures(units)
        own = [unit for unit in kept if unit.own]
        _require_most(own, failed, bool(harvest.header_language))
        if failed:
            site.say(f"== Going on without these:\n{describe_failures(failed)}")

        if kept:
            objects = [unit.object for unit in kept]
            site.must_run([site.toolchain.tool("ar"), "qcs", str(site.archive), *objects])
        cxx_units = sum(unit.language == "c++" for unit in own)
        language = harvest.header_language or ("c++" if 2 * cxx_units >= len(own) else "c")
        installed = usage.originals(site, harvest.installed_headers)
        include_dirs, quote_flags = usage.search_path(site, own, installed)
        exported = {name for unit in own for name in symbols[unit.object].defined} - {"main"}
        tree = Tree(site, {unit.path for unit in kept})
        programs = tree.programs()
        library = Library(
            stamp=site.stamp(),
            system=system,
            language=language,
            header_only=bool(harvest.header_language),
            units=kept,
            failed=failed,
            flags=usage.shared_flags(site, own, language)
            + quote_flags
            + site.sysroot.compile_flags,
            include_dirs=include_dirs,
            libraries=usage.needed_libraries(site, harvest.libraries) if kept else [],
            made_archives=[os.path.relpath(p, site.copy) for p in made if p.suffix == ".a"],
            exported=sorted(exported),
            compile_sec=harvest.compile_sec + time.monotonic() - started,
            programs=[str(path) for path in programs],
            program_packages=tree.packages(programs),
        )
        library.describe_for_indexer(site, installed)
        return library

    @staticmethod
    def load(site: Site) -> Library | None:
        try:
            keys = json.loads((site.build / "library.json").read_text())
            for key in ("units", "failed"):
                keys[key] = [Unit(**unit) for unit in keys[key]]
            return Library(**keys)
        except (OSError, ValueError, TypeError, KeyError):
            return None

    def save(self, site: Site) -> None:
        (site.build / "library.json").write_text(json.dumps(dataclasses.asdict(self), indent=1))

    def describe_for_indexer(self, site: Site, installed: list[Path]) -> None:
        extra = FUZZING_MACROS + site.sysroot.compile_flags
        description = {
            "root": str(site.copy),
            "language": self.language,
            "header_only": self.header_only,
            "flags": self.flags + FUZZING_MACROS,
            "include_dirs": self.include_dirs,
            "installed_headers": [str(path) for path in installed],
            "headers": [str(path) for path in layout.own_headers(site)],
            "units": [
                {"file": unit.file, "flags": unit.flags + extra}
                for unit in self.units
                if unit.own and not unit.is_assembly
            ],
            "exported": self.exported,
        }
        (site.build / "index.json").write_text(json.dumps(description, indent=1))


def describe_failures(failed: list[Unit]) -> str:
    lines = []
    for unit in failed[:MAX_FAILURES_SHOWN]:
        flags = " ".join(flag for flag in unit.flags if not flag.startswith(("-I", "-i", "-W")))
        lines.append(f"{unit.file} does not compile" + (f" with {flags}" if flags else ""))
        lines += unit.failure.splitlines()[:MAX_FAILURE_LINES]
    return "\n".join(lines)


def _with_support(site: Site, units: list[Unit]) -> list[Unit]:
    """Adds the sources that the recipe wants linked, whether or not the build knows them."""
    if not site.recipe.library.support:
        return units
    known = {unit.file for unit in units}
    # They are likely to need what the library's own sources were compiled with.
    shared = [flag for unit in units[:1] for flag in unit.flags if flag.startswith(("-I", "-D"))]
    flags = [*shared, *direct.guessed_flags(site), members.RENAME_MAIN]
    wanted = (path for path in layout.support_sources(site) if str(path) not in known)
    return units + [direct.unit_of(site, path, flags) for path in wanted]


def _candidates(site: Site, units: list[Unit]) -> list[Unit]:
    roles = {file: layout.role(site, Path(file)) for file in {unit.file for unit in units}}
    return [
        dataclasses.replace(unit, own=roles[unit.file] == Role.OWN)
        for unit in units
        # A source that the build wrote and removed again was a probe.
        if roles[unit.file] != Role.ASIDE and unit.path.is_file()
    ]


def _compile_missing(site: Site, units: list[Unit]) -> list[Unit]:
    tried = [unit for unit in units if unit.object or unit.failure]
    files = {unit.file for unit in tried}
    missing = {unit.file: unit for unit in units if unit.file not in files}

    def compile_one(numbered: tuple[int, Unit]) -> Unit:
        number, unit = numbered
        site.say(f"Compiling {unit.file}")
        output = site.build / f"{number}-{spell(unit.path.stem)}.o"
        return unit.compile(site, site.instrumentation(unit.language), output)

    return tried + parallel(compile_one, enumerate(missing.values()))


def _real_failures(units: list[Unit]) -> list[Unit]:
    """The library's own sources that no command could compile. A program's failure is no loss."""
    compiled = {unit.file for unit in units if unit.object}
    failed = {unit.file: unit for unit in units if unit.own and unit.file not in compiled}
    return [unit for unit in failed.values() if not layout.is_program(unit.path)]


def _require_most(own: list[Unit], failed: list[Unit], header_only: bool) -> None:
    """A library may lack a source for another platform, but not the bulk of its code."""
    if failed and members.size(failed) >= members.size(own):
        raise BuildError(describe_failures(failed))
    if not own and not header_only:
        raise NoLibraryCode
