"""The instrumented library: which units are in it and what is known of it."""

from __future__ import annotations

import dataclasses
import json
import os
import re
import time
from dataclasses import dataclass
from pathlib import Path

from . import layout, usage
from .layout import Role
from .recipe import BuildError
from .site import Site, parallel, walk
from .toolchain import FUZZING_MACROS
from .units import Harvest, Unit

RENAME_MAIN = "-Dmain=sherpa_unused_main"
SANITIZER_SYMBOL = re.compile(r"__+(odr_)?(asan|ubsan|sancov|sanitizer)_")
MAX_FAILURES_SHOWN = 3
MAX_FAILURE_LINES = 40


class NoLibraryCode(Exception):
    """A rung ran, and compiled nothing but programs and tests."""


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
    compile_sec: float

    @staticmethod
    def assemble(site: Site, system: str, harvest: Harvest) -> Library:
        started = time.monotonic()
        units = _compile_missing(site, _candidates(site, harvest.units))
        compiled = [unit for unit in units if unit.object]
        symbols = dict(zip((unit.object for unit in compiled), _read_symbols(site, compiled)))
        kept = _without_programs(site, _distinct(compiled, symbols), symbols)
        failed = _real_failures(units)
        own = [unit for unit in kept if unit.own]
        _require_most(own, failed, harvest.header_only)
        if failed:
            site.say(f"== Going on without these:\n{describe_failures(failed)}")

        if kept:
            objects = [unit.object for unit in kept]
            site.must_run([site.toolchain.tool("ar"), "qcs", str(site.archive), *objects])
        cxx_units = sum(unit.language == "c++" for unit in own)
        language = ("c++" if 2 * cxx_units >= len(own) else "c") if own else site.recipe.language
        installed = usage.originals(site, harvest.installed_headers)
        include_dirs, quote_flags = usage.search_path(site, own, installed)
        made = [os.path.relpath(path, site.copy) for path in walk(site.copy) if path.suffix == ".a"]
        library = Library(
            stamp=site.stamp(),
            system=system,
            language=language,
            header_only=harvest.header_only,
            units=kept,
            failed=failed,
            flags=usage.shared_flags(site, own, language) + quote_flags,
            include_dirs=include_dirs,
            libraries=usage.needed_libraries(site, harvest.libraries) if kept else [],
            made_archives=made,
            compile_sec=harvest.compile_sec + time.monotonic() - started,
        )
        exported = {name for unit in own for name in symbols[unit.object].defined} - {"main"}
        library.describe_for_indexer(site, installed, exported)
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

    def describe_for_indexer(self, site: Site, installed: list[Path], exported: set[str]) -> None:
        description = {
            "root": str(site.copy),
            "language": self.language,
            "header_only": self.header_only,
            "flags": self.flags + FUZZING_MACROS,
            "include_dirs": self.include_dirs,
            "installed_headers": [str(path) for path in installed],
            "headers": [str(path) for path in layout.own_headers(site)],
            "units": [
                {"file": unit.file, "flags": unit.flags + FUZZING_MACROS}
                for unit in self.units
                if unit.own and not unit.is_assembly
            ],
            "exported": sorted(exported),
        }
        (site.build / "index.json").write_text(json.dumps(description, indent=1))


def describe_failures(failed: list[Unit]) -> str:
    lines = []
    for unit in failed[:MAX_FAILURES_SHOWN]:
        flags = " ".join(flag for flag in unit.flags if not flag.startswith(("-I", "-i")))
        lines.append(f"{unit.file} does not compile" + (f" with {flags}" if flags else ""))
        lines += unit.failure.splitlines()[:MAX_FAILURE_LINES]
    return "\n".join(lines)


@dataclass(frozen=True)
class Symbols:
    defined: frozenset[str]
    needed: frozenset[str]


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
        output = site.build / f"{number}-{unit.path.stem}.o"
        return unit.compile(site, site.instrumentation(unit.language), output)

    return tried + parallel(compile_one, enumerate(missing.values()))


def _read_symbols(site: Site, units: list[Unit]) -> list[Symbols]:
    command = [site.toolchain.tool("nm"), "--extern-only", "--portability", "--print-file-name"]
    listing = site.must_run([*command, *(unit.object for unit in units)]) if units else ""
    found: dict[str, tuple[set[str], set[str]]] = {unit.object: (set(), set()) for unit in units}
    for file, name, kind in re.findall(r"^(.+\.o): (\S+) (\w)\b", listing, re.MULTILINE):
        defined, needed = found[file]
        if not SANITIZER_SYMBOL.match(name):
            (needed if kind in "Uvw" else defined).add(name)
    return [Symbols(frozenset(defined), frozenset(needed)) for defined, needed in found.values()]


def _distinct(units: list[Unit], symbols: dict[str, Symbols]) -> list[Unit]:
    """A source that was compiled for a static and for a shared library counts once."""
    return list({(unit.file, symbols[unit.object].defined): unit for unit in units}.values())


def _without_programs(site: Site, units: list[Unit], symbols: dict[str, Symbols]) -> list[Unit]:
    """Leaves out the units that define main, unless the library cannot do without them."""
    programs = [unit for unit in units if "main" in symbols[unit.object].defined]
    kept = [unit for unit in units if unit not in programs]
    lacking = {name for unit in kept for name in symbols[unit.object].needed}
    lacking -= {name for unit in kept for name in symbols[unit.object].defined}
    has_own = any(unit.own for unit in kept)

    for unit in programs:
        offered = symbols[unit.object].defined - {"main"}
        is_library = not has_own and _header_declares_any(unit, offered)
        if is_library or offered & lacking:
            renamed = dataclasses.replace(unit, flags=[*unit.flags, RENAME_MAIN], own=is_library)
            renamed = renamed.compile(site, site.instrumentation(unit.language), Path(unit.object))
            kept += [renamed] if renamed.object else []
    return kept


def _header_declares_any(unit: Unit, names: frozenset[str]) -> bool:
    """Whether the unit is a library with a demonstration at its end."""
    text = "".join(layout.read(unit.path.with_suffix(end)) for end in layout.HEADER_SUFFIXES)
    declared = set(re.findall(r"(\w+)\s*\(", text))
    return not layout.IMPLEMENTATION_MACRO.search(text) and not declared.isdisjoint(names)


def _real_failures(units: list[Unit]) -> list[Unit]:
    """The library's own sources that no command could compile. A program's failure is no loss."""
    compiled = {unit.file for unit in units if unit.object}
    failed = {unit.file: unit for unit in units if unit.own and unit.file not in compiled}
    return [unit for unit in failed.values() if not _is_program(unit.path)]


def _is_program(source: Path) -> bool:
    has_header = any(source.with_suffix(end).is_file() for end in layout.HEADER_SUFFIXES)
    return not has_header and bool(layout.MAIN.search(layout.read(source)))


def _require_most(own: list[Unit], failed: list[Unit], header_only: bool) -> None:
    """A library may lack a source for another platform, but not the bulk of its code."""

    def size(units: list[Unit]) -> int:
        return sum(unit.path.stat().st_size for unit in units)

    if failed and size(failed) >= size(own):
        raise BuildError(describe_failures(failed))
    if not own and not header_only:
        raise NoLibraryCode
