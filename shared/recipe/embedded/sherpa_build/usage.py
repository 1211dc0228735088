"""What it takes to compile and link with the library, read off the commands that built it."""

from __future__ import annotations

import filecmp
import os
import re
from pathlib import Path

from . import layout
from .layout import Role
from .leads import MISSING_SYMBOL
from .site import Site
from .units import Unit
from .wrapper import suitable

USUAL_LIBRARIES = ["-lm", "-lpthread", "-ldl"]
LINKED_LIBRARY = re.compile(r"-l([\w+.-]+)|/.*/lib([\w+.-]+)\.(?:so|a)")
# The flags that change what a header means, so that a harness needs them too.
SHARED_FLAG = re.compile(
    r"-D(?!main=|\w+_IMPLEMENTATION\b).*|-U.*|-include.*|-m(?!llvm).*|-pthread|-Wno-.*"
    r"|-f(un)?signed-char|-fshort-\w+|-fpack-struct.*|-fms-extensions"
    r"|-std=(c|gnu)(2.|\+\+[12].)"
)


def originals(site: Site, installed: list[Path]) -> list[Path]:
    """Where a build installs its copy of a header, the header that it copied."""
    headers = layout.own_headers(site)

    def original(path: Path) -> Path:
        alike = (h for h in headers if h.name == path.name and filecmp.cmp(h, path, shallow=False))
        return path if path in headers else next(alike, path)

    kept = (path for path in installed if layout.role(site, path) == Role.OWN)
    return list(dict.fromkeys(map(original, kept)))


def unsystemed(site: Site, flags: list[str]) -> list[str]:
    """A project may call its own headers the system's, which are neither indexed nor measured."""
    folders = {flag: Path(flag[8:]) for flag in flags if flag.startswith("-isystem/")}
    own = {flag for flag, path in folders.items() if layout.role(site, path / "a.h") == Role.OWN}
    moved = [f"-I{folders[flag]}" for flag in flags if flag in own]
    return [flag for flag in flags if flag not in own] + moved


def search_path(site: Site, own: list[Unit], installed: list[Path]) -> tuple[list[str], list[str]]:
    """The folders for -I, and the flags for the folders that must be searched in other ways."""
    flags = list(dict.fromkeys(flag for unit in own for flag in unit.flags))
    given = [Path(flag[2:]) for flag in flags if flag.startswith("-I")]
    guessed = [] if own else layout.guess_include_folders(site)
    guessed += [path.parent for path in installed] + [unit.path.parent for unit in own]
    guessed += [site.root, site.copy]
    quoted = [path for path in guessed if path not in given and layout.hides_standard_header(path)]

    folders = [path for path in dict.fromkeys(given + guessed) if path not in quoted]
    # The repository's own header goes before a copy, so that reports name a file that people edit.
    folders.sort(key=lambda folder: folder.is_relative_to(site.generated))
    others = [flag for flag in flags if flag.startswith(("-isystem", "-iquote", "-idirafter"))]
    # A folder that is on both lists counts as the system's, whose headers are no API.
    others = [it for it in others if Path(it.removeprefix("-idirafter")) not in folders]
    others += [f"-iquote{folder}" for folder in quoted]
    return [str(folder) for folder in folders if folder.is_dir()], list(dict.fromkeys(others))


def shared_flags(site: Site, own: list[Unit], language: str) -> list[str]:
    lists = [unit.flags for unit in own if unit.language == language and not unit.is_assembly]
    if not lists:
        return suitable(site.library_flags, language)
    common = set(lists[0]).intersection(*lists)
    return [flag for flag in lists[0] if flag in common and SHARED_FLAG.fullmatch(flag)]


def needed_libraries(site: Site, units: list[Unit], asked: list[str]) -> list[str]:
    """Of the libraries that the project links, those that are installed, if they are enough.

    The others are usually the library itself, or serve only its tools. If a symbol is missing
    without them they stay, so that the linker names what to install.
    """
    flags = link_flags(site, asked)
    installed = installed_among(site, flags)
    return flags if installed == flags or unresolved(site, units, installed) else installed


def link_flags(site: Site, asked: list[str]) -> list[str]:
    # A static library names nothing that it needs, but a package was unpacked only to serve it.
    unpacked = (path for top in site.sysroot.library_folders for path in top.glob("lib*.so"))
    asked = [*asked, *(str(path) for path in unpacked if path.is_file())]
    outside = (word for word in asked if not word.startswith(f"{site.copy}/"))
    names = {match[1] or match[2] for match in map(LINKED_LIBRARY.fullmatch, outside) if match}
    return sorted({f"-l{name}" for name in names} - set(USUAL_LIBRARIES))


def installed_among(site: Site, flags: list[str]) -> list[str]:
    return [flag for flag in flags if _is_installed(site, flag[2:])]


def unresolved(site: Site, units: list[Unit], libraries: list[str]) -> set[str]:
    """The symbols that a program with all the units would lack, as source code spells them."""
    command = [*site.toolchain.linker(), *site.toolchain.flags["c++"], "-o", os.devnull]
    command += ["-Wl,-S,--defsym=main=0,--allow-multiple-definition,--warn-unresolved-symbols"]
    command += [*(unit.object for unit in units), *libraries, *USUAL_LIBRARIES]
    return {lld or gnu for lld, gnu in MISSING_SYMBOL.findall(site.run(command).output)}


def _is_installed(site: Site, name: str) -> bool:
    ask = site.toolchain.compilers["c"]
    files = (f"lib{name}.so", f"lib{name}.a")
    if any(map(site.sysroot.find_library, files)):
        return True
    return any(site.run([*ask, f"-print-file-name={f}"]).output.startswith("/") for f in files)
