"""Writes the files that a project's own build would generate, for a build that goes without it.

A configuration header is filled in from its template by what this system has. Grammars go through
Bison and Flex.
"""

from __future__ import annotations

import functools
import re
import shutil
from pathlib import Path

from . import layout
from .layout import Role
from .site import Site, walk

# What a project ships for builds by hand goes before a template.
READY = "generic|prebuilt|dist|default|linux|unix|sample"
TEMPLATE = re.compile(rf"(.+\.h(?:pp|h|xx)?)(?:[._-]?(?:({READY})|in|cmake|meson|template))+")
SETTING = re.compile(r"^#[ \t]*(cmakedefine01|cmakedefine|mesondefine|undef)[ \t]+(\w+)(.*)", re.M)
VARIABLE = re.compile(r"@(\w+)@|\$\{(\w+)\}")
NUMBER = re.compile(r"(?i).*(major|minor|patch|micro|tweak|revision|num(ber)?|hex)(_\w+)?")
TEXT = re.compile(r"(?i)(.*_)?(version|package)(_(name|string|tarname|url|bugreport|version))?")
DECORATION = re.compile(r"(?i).*(export|api|visib|declspec|prefix|suffix|extra|comment).*")
ALWAYS = re.compile(r"STDC_HEADERS|_GNU_SOURCE|\w*HAVE_(U?INT\w+_T|S?SIZE_T|\w*LONG_LONG\w*)")
# The names in the compiler's macros that differ from Autoconf's.
SIZES = {"VOID_P": "POINTER", "VOIDP": "POINTER"}
SIZES |= dict.fromkeys(("OFF_T", "SSIZE_T", "TIME_T", "INTPTR_T", "UINTPTR_T"), "LONG")
GRAMMARS = {".y": "bison", ".yy": "bison", ".l": "flex", ".ll": "flex"}


def write(site: Site) -> None:
    files = [path for path in walk(site.root) if not layout.is_for_another_platform(site, path)]
    names = {path.name for path in files}
    templates = [(found, path) for path in files if (found := TEMPLATE.fullmatch(path.name))]
    system = System(site)
    for found, path in sorted(templates, key=lambda row: (not row[0][2], len(row[1].parts))):
        is_wanted = found[1] not in names and found[1] not in layout.STANDARD_HEADERS
        if is_wanted and layout.role(site, path) != Role.ASIDE:
            site.say(f"Writing {found[1]} from {path}")
            text = layout.read(path)
            path.with_name(found[1]).write_text(text if found[2] else system.fill(text), "utf-8")
            names.add(found[1])
    for grammar in layout.files(site, GRAMMARS, Role.OWN):
        _generate(site, grammar, names)


class System:
    """Answers the questions of a template."""

    def __init__(self, site: Site) -> None:
        self._site = site

    def fill(self, template: str) -> str:
        # Among code, #undef is no question but means what it says.
        is_autoconf = not re.search(r"[;{}]\s*$", re.sub(r"(?s)/\*.*?\*/", "", template), re.M)

        def setting(found: re.Match[str]) -> str:
            kind, name, rest = found.groups()
            value = self.answer(name)
            if kind == "undef" and not is_autoconf and "HAVE_" not in name:
                return found[0]
            if kind == "cmakedefine01":
                return f"#define {name} {int(bool(value))}"
            given = rest.strip() if kind == "cmakedefine" else ""
            return f"#define {name} {given or value}" if value else ""

        def variable(found: re.Match[str]) -> str:
            name, before = found[1] or found[2], found.string[: found.start()].rpartition("\n")[2]
            if not before.strip() or DECORATION.fullmatch(name):
                return ""
            return self.answer(name).strip('"') or "0"

        return VARIABLE.sub(variable, SETTING.sub(setting, template))

    def answer(self, name: str) -> str:
        """The value of a macro, or nothing if it stays undefined."""
        if name.startswith("SIZEOF_"):
            kind = name.removeprefix("SIZEOF_").removeprefix("UNSIGNED_")
            bits = re.fullmatch(r"U?INT(\d+)_T", kind)
            return str(int(bits[1]) // 8) if bits else self._sizes.get(SIZES.get(kind, kind), "")
        if ALWAYS.fullmatch(name):
            return "1"
        if name.upper().endswith("_INLINE") and "HAVE" not in name:
            return "inline"
        if "HAVE_" in name:
            subject = name.partition("HAVE_")[2].removeprefix("DECL_").lower()
            return "1" if subject in self._functions or self._has_header(subject) else ""
        if "VERSION" in name.upper() and NUMBER.fullmatch(name):
            return "0"
        return '"0"' if TEXT.fullmatch(name) else ""

    def _has_header(self, subject: str) -> bool:
        if not subject.endswith("_h"):
            return False
        names = (f"{subject[:-2]}.h", f"{subject[:-2].replace('_', '/', 1)}.h")
        return any((folder / name).is_file() for folder in self._folders for name in names)

    @functools.cached_property
    def _preprocessor(self) -> str:
        compiler = self._site.toolchain.compilers["c"]
        return self._site.run([*compiler, "-v", "-E", "-dM", "-xc", "-"]).output

    @functools.cached_property
    def _folders(self) -> list[Path]:
        return [Path(name) for name in re.findall(r"(?m)^ (/\S+)$", self._preprocessor)]

    @functools.cached_property
    def _sizes(self) -> dict[str, str]:
        return dict(re.findall(r"#define __SIZEOF_(\w+)__ (\d+)", self._preprocessor))

    @functools.cached_property
    def _functions(self) -> set[str]:
        site, compiler = self._site, self._site.toolchain.compilers["c"]
        asked = ([*compiler, f"-print-file-name={name}"] for name in ("libc.so.6", "libm.so.6"))
        libraries = [site.run(command).output.strip() for command in asked]
        listing = site.run([site.toolchain.tool("nm"), "-D", "--defined-only", *libraries]).output
        return set(re.findall(r"(?m)^\w+ [TWi] (\w+)@@", listing))


def _generate(site: Site, grammar: Path, names: set[str]) -> None:
    """Unless its output is there, under any of the usual names."""
    tool, stem = GRAMMARS[grammar.suffix], grammar.stem
    usual = (stem, f"{stem}.tab", "y.tab") if tool == "bison" else (stem, f"{stem}.yy", "lex.yy")
    is_done = any(f"{name}{end}" in names for name in usual for end in (".c", ".cc", ".cpp"))
    if is_done or not shutil.which(tool, path=site.environment.get("PATH")):
        return
    is_cxx = len(grammar.suffix) == 3 or site.recipe.language == "c++"
    source = grammar.with_name(f"{usual[1]}{'.cc' if is_cxx else '.c'}")
    header = source.with_suffix(".h")
    option = f"--defines={header}" if tool == "bison" else f"--header-file={header}"
    site.say(f"Writing {source.name} from {grammar}")
    if site.run([tool, option, "-o", str(source), str(grammar)], grammar.parent).ok:
        for alias in {f"{name}{end}" for name in usual for end in (".h", ".hh", ".hpp")} - names:
            if alias != header.name:
                grammar.with_name(alias).write_text(f'#include "{header.name}"\n', "utf-8")
