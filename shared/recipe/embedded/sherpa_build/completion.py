"""Adds to a library what defines the symbols that it lacks.

That is a source which a failed build did not get to or whose name made it pass for a tool, or an
object from another assembler, which the wrapper does not see.
"""

from __future__ import annotations

import dataclasses
import os
from pathlib import Path

from . import direct, layout, leads, members, usage
from .layout import Role
from .site import Site, parallel, walk
from .units import Harvest, Unit
from .wrapper import LANGUAGES, suitable

COMPILER_MARKS = (b"clang version", b"GCC: (")


def of(
    site: Site, harvest: Harvest, kept: list[Unit], failed: list[Unit], symbols: members.Table
) -> list[Unit]:
    """The units to add, whose symbols it enters in the table."""
    taken = {unit.path for unit in kept + failed}
    spare = _spare(site, harvest, kept, taken) if members.lacking_in(kept, symbols) else []
    libraries = usage.installed_among(site, usage.link_flags(site, harvest.libraries))
    added: list[Unit] = []
    while spare and (unresolved := usage.unresolved(site, kept + added, libraries)):
        lacking = members.lacking_in(kept + added, symbols)
        drafts = [dataclasses.replace(unit, object=unit.draft) for unit in spare if unit.draft]
        drafted = members.read_symbols(site, drafts)
        likely = [
            unit
            for unit in spare
            if (
                drafted[unit.draft].unique & lacking
                if unit.draft
                else unit.is_assembly or leads.defines_any(layout.read(unit.path), unresolved)
            )
        ]
        compiled = [
            it for it in parallel(lambda unit: unit.instrumented(site), likely) if it.object
        ]
        symbols.update(members.read_symbols(site, compiled))
        before = len(added)
        for unit in compiled:
            if symbols[unit.object].unique & members.lacking_in(kept + added, symbols):
                added.append(unit)
                taken.add(unit.path)
        if len(added) == before:
            break
        spare = [unit for unit in spare if unit.path not in taken]
    return added


def _spare(site: Site, harvest: Harvest, kept: list[Unit], taken: set[Path]) -> list[Unit]:
    """The likeliest first."""
    recorded = {unit.path: unit for unit in harvest.units}
    sources, objects = [], []
    for path in (path for path in walk(site.copy) if path not in taken):
        if layout.matches(os.path.relpath(path, site.copy), site.recipe.library.exclude):
            continue
        if path.suffix == ".o" and path.is_file():
            content = path.read_bytes()
            if content.startswith(b"\x7fELF") and not any(it in content for it in COMPILER_MARKS):
                objects.append(Unit(str(path), "c", str(path.parent), [], own=False))
        elif path.suffix in LANGUAGES and _may_serve(site, path, path in recorded):
            sources.append(path)

    guessed = direct.guessed_flags(site) if not recorded.keys() >= set(sources) else []

    def unit_of(path: Path) -> Unit:
        """Compiled like its nearest neighbour, unless the build has told how."""
        near = max(kept, key=lambda unit: len(os.path.commonprefix([unit.file, str(path)])))
        flags = suitable([*near.flags, *guessed], LANGUAGES[path.suffix])
        unit = recorded.get(path) or direct.unit_of(site, path, flags)
        return dataclasses.replace(unit, own=layout.role(site, path) == Role.OWN)

    sources.sort(key=lambda path: (path not in recorded, layout.role(site, path) != Role.OWN))
    return [*map(unit_of, sources), *objects]


def _may_serve(site: Site, source: Path, is_recorded: bool) -> bool:
    if not is_recorded and layout.role(site, source) == Role.ASIDE:
        return False
    text = layout.read(source)
    is_program = layout.MAIN.search(text) or layout.HARNESS.search(text)
    is_foreign = not is_recorded and layout.is_for_another_platform(site, source)
    return not is_program and not is_foreign and "CMakeFiles" not in source.parts
