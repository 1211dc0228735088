"""Which of the units that a build compiled make up the library, judged by their symbols."""

from __future__ import annotations

import dataclasses
import re
from dataclasses import dataclass
from pathlib import Path

from . import layout
from .site import Site
from .units import Unit

RENAME_MAIN = "-Dmain=sherpa_unused_main"
SANITIZER_SYMBOL = re.compile(r"__+(odr_)?(asan|ubsan|sancov|sanitizer)_")
WEAK_KINDS = "VWu"


@dataclass(frozen=True)
class Symbols:
    defined: frozenset[str]
    unique: frozenset[str]  # of those, the ones that no inline function or template brings along
    needed: frozenset[str]


Table = dict[str, Symbols]  # by the path of the object


def read_symbols(site: Site, units: list[Unit]) -> Table:
    command = [site.toolchain.tool("nm"), "--extern-only", "--portability", "--print-file-name"]
    listing = site.must_run([*command, *(unit.object for unit in units)]) if units else ""
    kinds: dict[str, dict[str, str]] = {unit.object: {} for unit in units}
    for file, name, kind in re.findall(r"^(.+\.o): (\S+) (\w)\b", listing, re.MULTILINE):
        if not SANITIZER_SYMBOL.match(name):
            kinds[file][name] = kind

    def classify(found: dict[str, str]) -> Symbols:
        defined = frozenset(name for name, kind in found.items() if kind not in "Uvw")
        unique = frozenset(name for name in defined if found[name] not in WEAK_KINDS)
        return Symbols(defined, unique, frozenset(found) - defined)

    return {file: classify(found) for file, found in kinds.items()}


def choose(site: Site, units: list[Unit], symbols: Table, made: list[Path]) -> list[Unit]:
    """`made` are the archives and shared libraries that the project's own build left."""
    # A source that was compiled for a static and for a shared library counts once.
    distinct = list({(unit.file, symbols[unit.object].defined): unit for unit in units}.values())
    programs = [unit for unit in distinct if "main" in symbols[unit.object].defined]
    others = [unit for unit in distinct if "main" not in symbols[unit.object].defined]
    kept = _without_parts_of_programs(site, others, symbols, made) if programs else others
    return kept + _indispensable_programs(site, programs, kept, symbols)


def size(units: list[Unit]) -> int:
    return sum(unit.path.stat().st_size for unit in units)


def _lacking(units: list[Unit], symbols: Table) -> set[str]:
    needed = {name for unit in units for name in symbols[unit.object].needed}
    return needed - {name for unit in units for name in symbols[unit.object].defined}


def _without_parts_of_programs(
    site: Site, units: list[Unit], symbols: Table, made: list[Path]
) -> list[Unit]:
    """What the project put in none of its libraries serves only its programs."""
    command = [site.toolchain.tool("nm"), "--defined-only", "--portability", *map(str, made)]
    packed = set(re.findall(r"(?m)^(\S+) \w\b", site.run(command).output)) if made else set()
    kept = [unit for unit in units if not unit.own or symbols[unit.object].unique <= packed]
    rest = [unit for unit in units if unit not in kept]
    # Then the build more likely failed before it made its main library.
    if size(rest) >= size([unit for unit in kept if unit.own]):
        return units

    while True:
        lacking = _lacking(kept, symbols)
        needed = [unit for unit in rest if symbols[unit.object].unique & lacking]
        if not needed:
            return kept
        kept += needed


def _indispensable_programs(
    site: Site, programs: list[Unit], kept: list[Unit], symbols: Table
) -> list[Unit]:
    """The units with a main that the library cannot do without, compiled again without it."""
    lacking = _lacking(kept, symbols)
    has_own = any(unit.own for unit in kept)
    added = []
    for unit in programs:
        offered = symbols[unit.object].defined - {"main"}
        is_library = not has_own and _header_declares_any(unit, offered)
        if is_library or offered & lacking:
            renamed = dataclasses.replace(unit, flags=[*unit.flags, RENAME_MAIN], own=is_library)
            renamed = renamed.compile(site, site.instrumentation(unit.language), Path(unit.object))
            added += [renamed] if renamed.object else []
    return added


def _header_declares_any(unit: Unit, names: frozenset[str]) -> bool:
    """Whether the unit is a library with a demonstration at its end."""
    text = "".join(layout.read(unit.path.with_suffix(end)) for end in layout.HEADER_SUFFIXES)
    declared = set(re.findall(r"(\w+)\s*\(", text))
    return not layout.IMPLEMENTATION_MACRO.search(text) and not declared.isdisjoint(names)
