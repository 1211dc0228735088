"""The #line directives by which a generated source names the lines of its grammar or template.

A generator writes the path that it was given, and the compiler reads it from another folder. So
the copy's directives are made to name the real file, or the generated one if there is no other.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict
from pathlib import Path

from . import layout
from .site import CODE_SUFFIX, Site, walk
from .units import Unit

MARK = re.compile(r'^#[ \t]*line[ \t]+(\d+)(?:[ \t]+"([^"\n]*)")?', re.MULTILINE)

Place = tuple[Path, int]


def mend(site: Site, units: list[Unit]) -> list[Unit]:
    """The same units. Those that a changed file is a part of are left to be compiled again."""
    by_name: dict[str, list[Path]] = defaultdict(list)
    for path in walk(site.copy):
        by_name[path.name].append(path)
    sources = {unit.path for unit in units}
    code = (p for paths in by_name.values() for p in paths if CODE_SUFFIX.fullmatch(p.suffix))
    stale = set()
    for path in (path for path in code if path in sources or site.is_generated(path)):
        text = os.fsdecode(path.read_bytes()) if path.is_file() and not path.is_symlink() else ""
        names = {name for _, name in MARK.findall(text) if name} if "line" in text else set()
        if not names:
            continue
        users = [it for it in units if it.path == path or path.name in layout.read(it.path)]
        if not all(os.path.isfile(Path(it.directory, name)) for it in users for name in names):
            real = {name: _meant(site, path, name, by_name[Path(name).name]) for name in names}
            path.write_bytes(os.fsencode(_with_paths(text, path, real)))
            stale |= {unit.file for unit in users}
    return [unit.with_flags() if unit.file in stale else unit for unit in units]


def origins(source: Path, directory: Path) -> dict[int, Place]:
    """For each line of a source that stands for a line of another file, that place."""
    text = layout.read(source)
    places: dict[int, Place] = {}
    file, shift = source, 0
    for number, line in enumerate(text.split("\n") if MARK.search(text) else [], 1):
        if mark := MARK.match(line):
            file = Path(os.path.normpath(directory / mark[2])) if mark[2] else file
            shift = int(mark[1]) - number - 1
        elif file != source:
            places[number] = file, number + shift
    return places


def _meant(site: Site, source: Path, name: str, alike: list[Path]) -> Path | None:
    """Of the files with that base name, the one whose path ends most like it, and lies nearest."""

    def likeness(path: Path) -> tuple[int, bool, int]:
        ending = os.path.commonprefix([path.parts[::-1], Path(name).parts[::-1]])
        start = os.path.commonprefix([path.parts, source.parts])
        return len(ending), not site.is_generated(path), len(start)

    return max(alike, key=likeness, default=None)


def _with_paths(text: str, source: Path, real: dict[str, Path | None]) -> str:
    lines = text.split("\n")
    file: Path | None = None
    for index, line in enumerate(lines):
        if mark := MARK.match(line):
            file = real[mark[2]] if mark[2] else file
            is_other = file and file != source
            number, path = (mark[1], file) if is_other else (str(index + 2), source)
            quoted = re.sub(r'(["\\])', r"\\\1", str(path))
            lines[index] = f'#line {number} "{quoted}"{line[mark.end() :]}'
    return "\n".join(lines)
