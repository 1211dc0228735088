"""Which of the units that a build compiled make up the library, judged by their symbols."""

from __future__ import annotations

import dataclasses
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from . import layout
from .site import Site
from .units import Unit

RENAME_MAIN = "-Dmain=sherpa_unused_main"
SANITIZER_SYMBOL = re.compile(r"__+(odr_)?(asan|ubsan|sancov|sanitizer)_")
WEAK_KINDS = "VWu"
DECLARED = re.compile(r"(\w+)\)?\s*\(|^#\s*define\s+\w+\s+([A-Za-z_]\w*)\s*$", re.MULTILINE)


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
    kept = _without_repeats(kept, symbols)
    return kept + _indispensable_programs(site, programs, kept, symbols)


def has_any(symbols: set[str], names: set[str]) -> bool:
    return any(not names.isdisjoint(_names_in(symbol)) for symbol in symbols)


def declared_names(site: Site, installed: list[Path]) -> set[str]:
    """In the public headers, those before a parenthesis, and those that a macro stands for."""
    headers = layout.own_headers(site)
    public = installed or [path for path in headers if path.is_relative_to(site.root / "include")]
    found = (row for path in public or headers for row in DECLARED.findall(layout.read(path)))
    return {called or meant for called, meant in found}


def _names_in(symbol: str) -> list[str]:
    """A mangled symbol spells each name after its length. A macro may add a number to a name."""
    if not symbol.startswith("_Z"):
        return [symbol, re.sub(r"_?\d+$", "", symbol)]
    return [symbol[it.end() : it.end() + int(it[0])] for it in re.finditer(r"\d+", symbol)]


def size(units: list[Unit]) -> int:
    return sum(unit.path.stat().st_size for unit in units)


def lacking_in(units: list[Unit], symbols: Table) -> set[str]:
    needed = {name for unit in units for name in symbols[unit.object].needed}
    return needed - {name for unit in units for name in symbols[unit.object].defined}


def _without_repeats(units: list[Unit], symbols: Table) -> list[Unit]:
    """An amalgamation, or a second variant of a source, defines only what others do too."""
    counts = Counter(name for unit in units for name in symbols[unit.object].unique)
    repeats = set()
    for unit in sorted(units[::-1], key=lambda it: (it.own, -len(symbols[it.object].unique))):
        names = symbols[unit.object].unique
        if names and all(counts[name] > 1 for name in names):
            counts.subtract(names)
            repeats.add(unit.object)
    return [unit for unit in units if unit.object not in repeats]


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
        lacking = lacking_in(kept, symbols)
        needed = [unit for unit in rest if symbols[unit.object].unique & lacking]
        if not needed:
            return kept
        kept += needed


def _indispensable_programs(
    site: Site, programs: list[Unit], kept: list[Unit], symbols: Table
) -> list[Unit]:
    """The units with a main that the library cannot do without, compiled again without it."""
    lacking = lacking_in(kept, symbols)
    has_own = any(unit.own for unit in kept)
    added = []
    for unit in programs:
        offered = symbols[unit.object].defined - {"main"}
        is_library = not has_own and _header_declares_any(unit, offered)
        if is_library or offered & lacking:
            renamed = dataclasses.replace(unit.with_flags(RENAME_MAIN), own=is_library)
            renamed = renamed.compile(site, site.instrumentation(unit.language), Path(unit.object))
            added += [renamed] if renamed.object else []
    return added


def _header_declares_any(unit: Unit, names: frozenset[str]) -> bool:
    """Whether the unit is a library with a demonstration at its end."""
    text = "".join(layout.read(unit.path.with_suffix(end)) for end in layout.HEADER_SUFFIXES)
    declared = set(re.findall(r"(\w+)\s*\(", text))
    return not layout.IMPLEMENTATION_MACRO.search(text) and not declared.isdisjoint(names)
