"""The rungs that need no build system: the sources as they are, and libraries that are headers."""

from __future__ import annotations

import os
from pathlib import Path

from . import layout, stand_ins
from .layout import Role
from .leads import MISSING_HEADER
from .recipe import BuildError, NoLibraryCode
from .site import Site
from .units import OTHER_STANDARDS, Harvest, Unit
from .wrapper import LANGUAGES, language_of, suitable

# Many headers take these for granted.
PRELUDE = ("stddef.h", "stdint.h", "stdio.h", "stdlib.h", "string.h")
MAX_HEADERS_TRIED = 8


def from_sources(site: Site) -> Harvest:
    stand_ins.write(site)
    found = layout.files(site, LANGUAGES, Role.OWN, Role.SUPPORT)
    texts = {path: layout.read(path) for path in found if "CMakeFiles" not in path.parts}
    included = {
        Path(os.path.normpath(source.parent / name))
        for source, text in texts.items()
        for name in layout.INCLUDED_SOURCE.findall(text)
    }
    # Of two definitions in an archive, the linker takes the first.
    sources = sorted(texts, key=lambda path: layout.is_for_another_platform(site, path))
    flags = guessed_flags(site)
    units = [unit_of(site, source, flags) for source in sources if source not in included]

    library = "".join(text for path, text in texts.items() if not layout.is_program(path))
    for header in layout.own_headers(site) if library else []:
        macros = layout.IMPLEMENTATION_MACRO.findall(layout.read(header))
        if macros and macros[0] not in library and layout.FUNCTION_BODY.search(layout.read(header)):
            units.append(_including(site, header, macros[0], site.recipe.language, flags))
    return Harvest(units)


def from_headers(site: Site) -> Harvest:
    stand_ins.write(site)
    return _header_library(site, layout.own_headers(site))


def from_installed_headers(site: Site, installed: list[Path]) -> Harvest:
    """For a project with no library to compile. Configuring may have written some of these."""
    if not all(map(layout.is_program, layout.own_sources(site))):
        raise NoLibraryCode
    own = [path for path in installed if layout.role(site, path) == Role.OWN]
    harvest = _header_library(site, own or layout.own_headers(site))
    harvest.installed_headers = own
    return harvest


def guessed_flags(site: Site) -> list[str]:
    folders = layout.guess_include_folders(site)
    configs = (folder / "config.h" for folder in folders)
    is_configured = any(path.is_file() and site.is_generated(path) for path in configs)
    macros = ["-DHAVE_CONFIG_H"] if is_configured else []
    return [*map(layout.include_flag, folders), *macros, *site.library_flags]


def unit_of(site: Site, source: Path, flags: list[str]) -> Unit:
    language = language_of(str(source), "c", flags)
    return Unit(str(source), language, str(site.root), suitable(flags, language))


def _header_library(site: Site, headers: list[Path]) -> Harvest:
    """Compiles what headers hold behind a *_IMPLEMENTATION macro. Harnesses compile the rest."""
    texts = {header: layout.read(header) for header in headers}
    with_code = [header for header in headers if layout.FUNCTION_BODY.search(texts[header])]
    if not with_code:
        raise NoLibraryCode
    flags = guessed_flags(site)
    macros = {
        header: found[0]
        for header in with_code
        if (found := layout.IMPLEMENTATION_MACRO.findall(texts[header]))
    }
    # A main header tends to lie nearest to the root, and the others may need it first.
    tried = sorted(macros or with_code, key=lambda header: len(header.parts))[:MAX_HEADERS_TRIED]
    language, standard = _way_to_compile(site, {h: macros.get(h, "") for h in tried}, flags)
    flags += standard
    units = [_including(site, header, macro, language, flags) for header, macro in macros.items()]
    return Harvest(units, header_language=language, header_flags=standard)


def _including(site: Site, header: Path, macro: str, language: str, flags: list[str]) -> Unit:
    """Writes a source file that includes the header."""
    is_c = language == "c" and header.suffix == ".h"
    source = site.generated / f"{header.relative_to(site.root)}{'.c' if is_c else '.cc'}"
    source.parent.mkdir(parents=True, exist_ok=True)
    lines = [f"#include <{standard}>" for standard in PRELUDE]
    lines += [f"#define {macro}"] if macro else []
    source.write_bytes(os.fsencode("\n".join([*lines, f'#include "{header}"', ""])))
    return unit_of(site, source, flags)


def _way_to_compile(site: Site, macros: dict[Path, str], flags: list[str]) -> tuple[str, list[str]]:
    """The language, and the flag of its standard if it needs one.

    Either language may be in a .h file, whatever the repository's tests are written in.
    """
    failures = []
    for header, macro in macros.items():
        languages = [site.recipe.language, "c", "c++"] if header.suffix == ".h" else ["c++"]
        ways: list[tuple[str, list[str]]] = [(name, []) for name in dict.fromkeys(languages)]
        for language, standard in ways + [("c++", [flag]) for flag in OTHER_STANDARDS]:
            unit = _including(site, header, macro, language, flags + standard)
            done = unit.check(site)
            if done.ok:
                return unit.language, standard
            failures.append(BuildError(f"{header} does not compile\n{done.output}", unit.command))
            if unit.language == "c++" and MISSING_HEADER.search(done.output):
                break
    raise failures[0]
