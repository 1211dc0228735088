"""The flags that a program's source lacks, read from the compiler's complaints."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from pathlib import Path

from observe_lines import Scripts
from sherpa_build import layout, leads
from sherpa_build.programs import Tree
from sherpa_build.units import Unit

TEMPLATE_ENDINGS = (".in", ".cmake", ".cmakein", ".cmake.in", ".meson")
UNFILLED_LINE = re.compile(r"^[ \t]*#[ \t]*(cmakedefine|mesondefine|undef).*", re.MULTILINE)
BLANK = re.compile(r"@(\w+)@|\$\{(\w+)\}")
CONFIGURATION = re.compile(r"(.*[-_/])?(config|conf|version|export)\w*\.h(pp)?", re.IGNORECASE)
MACRO = re.compile(r"\b[A-Z_][A-Z0-9_]{2,}\b")
UNDECLARED = re.compile(r"undeclared identifier '([A-Z_][A-Z0-9_]+)'")
NAMES_FOLDER = re.compile(r"DIR|PATH|FOLDER|ROOT", re.IGNORECASE)
CONDITION = re.compile(r"^[ \t]*#[ \t]*(?:if|elif).*", re.MULTILINE)
NAMES_TESTS = re.compile(r"(?:^|_)(?:UNIT_?)?TEST(?:S|ING)?(?:_|$)")
OLD_C = ("implicit-function-declaration", "implicit-int", "int-conversion")
LENIENCE = {
    "c": [
        "-std=gnu17",
        "-D_GNU_SOURCE",
        "-Wno-incompatible-function-pointer-types",
        *(f"-Wno-{name}" for name in OLD_C),
    ],
    "c++": ["-std=gnu++20", "-Wno-c++11-narrowing", "-Wno-register"],
}


class Mender:
    def __init__(self, tree: Tree, scripts: Scripts, folder: Path) -> None:
        self.tree = tree
        self.scripts = scripts
        self.folder = folder
        self._known: dict[tuple[Path, str], list[str]] = defaultdict(list)

    def known_flags(self, source: Path, language: str) -> list[str]:
        """The folders of headers that its neighbours have needed."""
        return list(self._known[source.parent, language])

    def test_macros(self, sources: list[Path]) -> list[str]:
        """Those for which the library shows its tests more, and which the build gives them."""
        headers = (path for path in self.tree.files if path.suffix in layout.HEADER_SUFFIXES)
        texts = map(self.tree.text, [*sources, *headers])
        asked = {n for text in texts for it in CONDITION.findall(text) for n in MACRO.findall(it)}
        names = sorted(filter(NAMES_TESTS.search, asked))
        return [f"-D{name}" for name in names if self.scripts.macro(name, self.scripts.top) == "1"]

    def flags_against(self, unit: Unit, source: Path) -> list[str]:
        """Those to try next; none if there is no hope."""
        if missing := leads.MISSING_HEADER.search(unit.failure):
            flag = self._supply(missing[1], source)
            flags = [flag] if flag and flag not in unit.flags else []
            self._known[source.parent, unit.language] += flags
            return flags
        macros = [flag for flag in self._macros(unit.failure, source) if flag not in unit.flags]
        return macros or [flag for flag in LENIENCE[unit.language] if flag not in unit.flags]

    def _copied(self, path: Path) -> Path:
        return self.scripts.top / path.relative_to(self.tree.site.copy)

    def _supply(self, name: str, source: Path) -> str:
        tree = self.tree
        if os.path.isabs(name) or ".." in Path(name).parts:
            return ""
        if found := tree.find(name, source):
            return f"-idirafter{found.parents[len(Path(name).parts) - 1]}"
        templates = (tree.find(Path(name).name + ending, source) for ending in TEMPLATE_ENDINGS)
        installed = tree.find(name.partition("/")[2] or name, source)
        if installed and layout.role(tree.site, installed) == layout.Role.OWN:
            text = f'#include "{installed}"\n'
        elif template := next(filter(None, templates), None):
            text = self._filled(template)
        elif CONFIGURATION.fullmatch(name):
            text = ""
        else:
            return ""
        folder = self.folder / f"headers-{os.urandom(4).hex()}"
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_bytes(os.fsencode(text))
        return f"-idirafter{folder}"

    def _filled(self, template: Path) -> str:
        """As on a system that has no optional feature."""

        def value(blank: re.Match[str]) -> str:
            name = blank[1] or blank[2]
            is_folder = NAMES_FOLDER.search(name)
            return str(self.scripts.folder_of(name, self._copied(template))) if is_folder else "0"

        return BLANK.sub(value, UNFILLED_LINE.sub("", self.tree.text(template)))

    def _macros(self, failure: str, source: Path) -> list[str]:
        """The values that the project's build gives to those that the errors show."""
        copied = self._copied(source)
        text = "\n".join(map(self.tree.text, self.tree.parts(source)))
        undeclared = UNDECLARED.findall(failure)
        flags = []
        for name in dict.fromkeys(MACRO.findall(failure)):
            if re.search(rf"#\s*define\s+{name}\b", text) or name not in text:
                continue
            value = self.scripts.macro(name, copied)
            if value is None and name in undeclared and NAMES_FOLDER.search(name):
                value = f'"{copied.parent}/"'
            flags += [] if value is None else [f"-D{name}={value}"]
        return flags
