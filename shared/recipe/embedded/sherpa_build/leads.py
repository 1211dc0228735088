"""Where to find what a failed build lacks.

Only the build can look at objects, generated files and the system. It changes nothing itself: each
find is a note below the error, for whoever edits the recipe, be that a person or a repair rule.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from . import layout
from .site import Site, walk
from .switches import Switch
from .wrapper import LANGUAGES

NOTE = "build.py: note: "
MAX_LEADS = 20
MAX_SWITCHES = 200
MAX_LIBRARY_BYTES = 32 << 20

KEYWORDS = {"if", "for", "while", "switch", "main"}

MISSING_HEADER = re.compile(r"error: '([^'\n]+)' file not found")
MISSING_SYMBOL = re.compile(r"undefined (?:hidden )?(?:symbol: (.+)|reference to [`'](.+)')")
MISSING_TOOL = re.compile(
    r"^(?:\S*sh|make\S*): .*: (?:(?:command )?not found|No such file.*)$", re.M
)
DEMANDED_MACRO = re.compile(r"#\s*error\b.*?\b([A-Z][A-Z0-9]*_[A-Z0-9_]+)\b")
SUBMODULE = re.compile(r"^\s*path\s*=\s*(.*\S)", re.MULTILINE)
BUILD_FILE = re.compile(r"CMakeLists\.txt|meson\.build|(GNU)?[Mm]akefile.*|.*\.(cmake|mk|sh)")


def missing_tools(failure: str) -> list[str]:
    """The lines in which a shell or make says that a program is not there."""
    return _distinct([found[0] for found in MISSING_TOOL.finditer(failure)])


def empty_submodules(site: Site, failure: str) -> list[str]:
    """Those that the failure speaks of. They are its cause, so these lines go before it."""
    paths = SUBMODULE.findall(layout.read(site.source / ".gitmodules"))
    named = [path for path in paths if os.path.basename(path).lower() in failure.lower()]
    return [f"the submodule {path} is empty" for path in named if not any(walk(site.source / path))]


def to_switches(system: str, switches: list[Switch]) -> list[str]:
    arguments = " ".join(switch.off for switch in switches[:MAX_SWITCHES])
    return [f"{NOTE}{system} leaves parts out with {arguments}"] if switches else []


def to_command(command: str) -> list[str]:
    return [f"{NOTE}the command was: {command}"] if command else []


def to_exclusions(site: Site, sources: list[Path]) -> list[str]:
    names = (path.relative_to(site.copy) for path in sources)
    return [f"{NOTE}the rest builds without {name}" for name in names]


def to_headers(site: Site, failure: str, for_harness: bool = False) -> list[str]:
    """The library is built from the checkout alone, so only a harness gets imported headers."""
    tops = {site.copy: "."} | ({site.fuzz / "imported": "../fuzz/imported"} if for_harness else {})
    names = _distinct(MISSING_HEADER.findall(failure))
    found = ((name, next(_folders_with(site, tops, name), None)) for name in names)
    return [f"{NOTE}the header {name} is in {folder}" for name, folder in found if folder]


def to_macros(site: Site, failure: str) -> list[str]:
    """A harness may insist on a macro that the project's own build of it defines."""
    macros = _distinct(DEMANDED_MACRO.findall(failure))
    scripts = [p for p in walk(site.source) if BUILD_FILE.fullmatch(p.name)] if macros else []
    text = "\n".join(map(layout.read, scripts))
    notes = []
    for macro in macros:
        given = re.search(rf"(?:-D|\b){macro}=([\w.${{}}-]+)", text)
        if given and (value := _expanded(given[1], text)):
            notes.append(f"{NOTE}the project compiles with -D{macro}={value}")
    return notes


def missing_symbols(failure: str) -> list[str]:
    return _distinct([lld or gnu for lld, gnu in MISSING_SYMBOL.findall(failure)])


def defines(text: str, symbol: str) -> bool:
    """Whether source text seems to hold the function's body, or the variable's value."""
    name = re.escape(_plain_name(symbol))
    start = rf"^(?!static\b|extern\s+[^\"])(?:\w[^;(){{}}=\n]*?[\s*&:])?{name}\s*"
    pattern = start + r"(?:\([^;{}]*\)[^;{}]*\{|(?:\[[^;\n]*\])?\s*=)"
    return _plain_name(symbol) in text and bool(re.search(pattern, text, re.MULTILINE))


def defines_any(text: str, symbols: Iterable[str]) -> bool:
    words = set(re.findall(r"\w+", text)) - KEYWORDS
    return any(defines(text, symbol) for symbol in symbols if _plain_name(symbol) in words)


def to_symbols(site: Site, symbols: list[str], linked: set[str]) -> list[str]:
    """`linked` are the source files that are in the library already."""
    unpacked = _libraries_with(site, symbols, site.sysroot.library_folders)
    sources = _sources_with(site, [s for s in symbols if s not in unpacked], linked)
    left = [symbol for symbol in symbols if symbol not in unpacked and symbol not in sources]
    installed = installed_libraries(site, left)
    return [
        *(f"{NOTE}the library {flag} has {s}" for s, flag in {**unpacked, **installed}.items()),
        *(f"{NOTE}the source {path} has {symbol}" for symbol, path in sources.items()),
    ]


def installed_libraries(site: Site, symbols: list[str]) -> dict[str, str]:
    return _libraries_with(site, symbols, _system_folders(site)) if symbols else {}


def to_c_headers(site: Site, symbols: list[str], exported: set[str]) -> list[str]:
    """C++ looks for a function of a C library under another name, unless its header says not to."""
    names = [name for symbol in symbols if (name := symbol.partition("(")[0]) != symbol]
    declared = "|".join(re.escape(name) for name in names if name in exported)
    headers = layout.own_headers(site) if declared else []
    return [
        f'{NOTE}the header {path.relative_to(site.copy)} lacks extern "C"'
        for path in headers
        if re.search(rf"\b({declared})\s*\(", layout.read(path))
    ]


def _distinct(words: list[str]) -> list[str]:
    return list(dict.fromkeys(words))[:MAX_LEADS]


def _plain_name(symbol: str) -> str:
    return symbol.partition("(")[0].rpartition("::")[2]


def _folders_with(site: Site, tops: dict[Path, str], header: str) -> Iterator[str]:
    """As the recipe names them, the likeliest first."""
    depth = len(Path(header).parts)
    for top, name in tops.items():
        paths = (path for path in walk(top) if str(path).endswith(f"/{header}"))
        inner = [path.relative_to(top) for path in paths]
        for path in sorted(inner, key=lambda path: len(path.parts)):
            if len(path.parts) >= depth and not any(map(layout.is_foreign, path.parent.parts)):
                yield os.path.normpath(name / path.parents[depth - 1])
    # Such as libname/name.h in include/libname2/. A bare name would match by accident.
    if depth > 1 and not os.path.isabs(header):
        for top in (*site.sysroot.include_folders, Path("/usr/include")):
            yield from (str(f) for f in sorted(top.glob("*")) if os.path.isfile(f / header))


def _expanded(value: str, script: str) -> str:
    """Gives each CMake variable the first value that set or foreach gives it, or else nothing."""

    def first_value(variable: re.Match[str]) -> str:
        setting = rf"(?i:set|foreach)\s*\(\s*{variable[1]}\s+(IN\s+LISTS\s+|IN\s+ITEMS\s+)?"
        found = re.search(setting + r'"?([\w.${}-]+)', script)
        if not found:
            return "$"
        return f"${{{found[2]}}}" if "LISTS" in (found[1] or "") else found[2]

    for _ in range(4):
        value = re.sub(r"\$\{(\w+)\}", first_value, value)
    return value if re.fullmatch(r"[\w.-]+", value) else ""


def _sources_with(site: Site, symbols: list[str], linked: set[str]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    paths = [p for p in walk(site.copy) if p.suffix in LANGUAGES] if symbols else []
    for path in (path for path in paths if str(path) not in linked):
        name = path.relative_to(site.copy)
        text = "" if any(map(layout.is_foreign, name.parent.parts)) else layout.read(path)
        if not layout.HARNESS.search(text):
            found.update({s: name for s in symbols if s not in found and defines(text, s)})
    return found


def _system_folders(site: Site) -> list[Path]:
    answer = site.run([*site.toolchain.compilers["c"], "-print-file-name=libc.so"]).output
    return [Path(answer.strip()).parent.resolve(), Path("/usr/local/lib")]


def _libraries_with(site: Site, symbols: list[str], folders: list[Path]) -> dict[str, str]:
    """The -l flag for each symbol that a shared library in those folders defines."""
    paths = [path for folder in folders for path in folder.glob("lib*.so") if path.is_file()]
    # The shortest name wins, since a library's variants and users have longer ones.
    paths.sort(key=lambda path: (-len(path.name), path))
    small = [str(path) for path in paths if path.stat().st_size <= MAX_LIBRARY_BYTES]
    command = [site.toolchain.tool("nm"), "-D", "--defined-only", "--demangle", "--print-file-name"]
    listing = site.run([*command, *small]).output if small else ""
    rows = re.findall(r"/lib([\w+.-]+)\.so: ?\w+ [TDBRi] ([^@\n]+)", listing)
    return {symbol: f"-l{library}" for library, symbol in rows if symbol in symbols}
