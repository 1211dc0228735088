"""Reads Gradle scripts as data, and never runs them.

It finds literal coordinates, variables that are set to a literal, and the version catalogue.
"""

from __future__ import annotations

import dataclasses
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..recipe import BuildError
from .module import Dependency, Generator, Module, level_of, openings_in, read_text

SCRIPTS = ("build.gradle", "build.gradle.kts")
SETTINGS = ("settings.gradle", "settings.gradle.kts")
SCOPES = {
    **dict.fromkeys(("api", "implementation", "compile", "runtime", "runtimeOnly"), "compile"),
    **dict.fromkeys(("compileOnly", "compileOnlyApi", "optional", "provided"), "compile"),
    **dict.fromkeys(("testImplementation", "testCompile", "testCompileOnly"), "test"),
    "testRuntimeOnly": "test",
    "annotationProcessor": "processor",
    "antlr": "antlr",
}
QUOTED = r"""["']([^"'\n]+)["']"""
COMMENT = re.compile(r"""("[^"\n]*"|'[^'\n]*')|//[^\n]*|/\*.*?\*/""", re.DOTALL)
# A declaration goes on to the next line after a comma or an opening bracket.
DECLARATION = re.compile(rf"(?:^|[{{;])\s*({'|'.join(SCOPES)})\b((?:[,(]\s*|[^\n;])+)", re.M)
ASSIGNMENT = re.compile(rf"""(\w+)["'\]]*\s*(?:=|:|,|by\s+extra\s*\()\s*{QUOTED}""")
VARIABLE = re.compile(r"\$\{(?:\w+\.)*(\w+)\}|\$(?:(?:versions|ext|project)\.)?(\w+)")
# A version outside the quotes: as a named argument, or added to the rest.
NAMED_VARIABLE = re.compile(r"(\bversion\s*[:=]\s*)(?:\w+\.)*([A-Za-z]\w*)")
ADDED_VARIABLE = re.compile(r""":(["'])\s*\+\s*(?:\w+\.)*([A-Za-z]\w*)""")
MOVED = re.compile(rf"project\W*?{QUOTED}\W*projectDir\s*=[^\"'\n]*{QUOTED}")
ANDROID = r"com\.android\.(application|library|test|dynamic-feature)|plugins\.android"
LEVEL = re.compile(
    r"(?:sourceCompatibility|options\.release|JavaLanguageVersion\.of)\W*(?:set\W*)?"
    r"(?:JavaVersion\.VERSION_)?(\d[\d._]*)"
)


def is_project(folder: Path) -> bool:
    return any((folder / name).is_file() for name in (*SCRIPTS, *SETTINGS))


def _alias(name: str) -> str:
    return re.sub("[-_]", ".", name)


def _catalogue(text: str) -> dict[str, list[str]]:
    """From each accessor after "libs." to its coordinates."""
    if not text.strip():
        return {}
    if sys.version_info < (3, 11):
        raise BuildError("reading gradle/libs.versions.toml needs Python 3.11 or later")
    import tomllib

    def version(value: Any) -> str:
        if not isinstance(value, dict):
            return str(value)
        if "ref" in value:
            return version(tables["versions"][value["ref"]])
        return str(value.get("prefer") or value.get("require") or value.get("strictly", ""))

    def coordinates(row: Any) -> str:
        if isinstance(row, str):
            return row
        name = row.get("module") or f"{row['group']}:{row['name']}"
        return f"{name}:{version(row.get('version', ''))}"

    try:
        tables = tomllib.loads(text)
        found = {_alias(key): [coordinates(it)] for key, it in tables.get("libraries", {}).items()}
        for key, members in tables.get("bundles", {}).items():
            found[f"bundles.{_alias(key)}"] = [found[_alias(it)][0] for it in members]
    except (ValueError, KeyError, AttributeError, TypeError, RecursionError) as error:
        raise BuildError(f"libs.versions.toml is no valid build file: {error}") from error
    return found


@dataclass
class Reader:
    checkout: Path

    def modules(self, top: Path) -> list[Module]:
        settings = self._script(top, SETTINGS)
        lists = re.findall(r"\binclude\b((?:[,(]\s*|[^\n])+)", settings)
        names = ["", *(name.strip(":") for it in lists for name in re.findall(QUOTED, it))]
        helpers = (path.name for path in top.glob("*.gradle*") if path.name not in SCRIPTS)
        root = self._script(top, (*SCRIPTS, *sorted(helpers)))
        properties = read_text(top / "gradle.properties", self.checkout)
        variables = dict(re.findall(r"^\s*(\w+)\s*[=:]\s*(\S+)", properties, re.MULTILINE))
        catalogue = _catalogue(read_text(top / "gradle" / "libs.versions.toml", self.checkout))
        shared = root if re.search(r"\b(sub|all)projects\b", root) else ""

        moved = {
            name.strip(":"): re.sub(r"^\$\{?\w+Dir\}?/", "", place)
            for name, place in MOVED.findall(settings)
            if ".." not in place and not place.startswith("/")
        }

        found = []
        for name in dict.fromkeys(names):
            folder = top / moved.get(name, name.replace(":", "/"))
            own = self._script(folder, SCRIPTS)
            values = {**dict(ASSIGNMENT.findall(f"{root}\n{own}")), **variables}
            script = _expand(f"{own}\n{shared if name else ''}", values)
            module = _describe(Module.conventional(name, folder), script, catalogue)
            module.managed += _pinned(_expand(root, values))
            module.level = module.level or _level(root)
            module.is_android = bool(re.search(ANDROID, own))
            found.append(module)
        return found

    def _script(self, folder: Path, names: tuple[str, ...]) -> str:
        text = "\n".join(read_text(folder / name, self.checkout) for name in names)
        return COMMENT.sub(lambda match: match[1] or "", text)


def _expand(script: str, values: dict[str, str]) -> str:
    script = NAMED_VARIABLE.sub(r'\1"${\2}"', ADDED_VARIABLE.sub(r":${\2}\1", script))
    return VARIABLE.sub(lambda match: values.get(match[1] or match[2], match[0]), script)


def _level(script: str) -> int:
    """A toolchain may be newer than the level that it compiles for."""
    return min(map(level_of, LEVEL.findall(script)), default=0)


def _pinned(script: str) -> Iterator[Dependency]:
    """Versions that a script states apart from their use, as constraints or in sets."""
    for text in re.findall(rf"\bdependency\W*?{QUOTED}", script):
        yield Dependency.parse(text)
    sets = rf"dependencySet\W*group\s*:\s*{QUOTED}\W*version\s*:\s*{QUOTED}\W*?\{{([^}}]*)"
    for group, version, entries in re.findall(sets, script):
        yield from (Dependency(group, it, version) for it in re.findall(QUOTED, entries))


def _declared(arguments: str, catalogue: dict[str, list[str]]) -> list[Dependency]:
    named = dict(re.findall(rf"\b(group|name|version)\s*[:=]\s*{QUOTED}", arguments))
    if {"group", "name"} <= named.keys():
        return [Dependency(named["group"], named["name"], named.get("version", ""))]
    texts = [it for it in re.findall(QUOTED, arguments) if re.match(r"[\w.-]+:[\w.-]", it)]
    for accessor in re.findall(r"\blibs\.([\w.]*\w)", arguments):
        texts += catalogue.get(re.sub(r"\.(get|asProvider)$", "", accessor), [])
    # Maven writes Gradle's "1.+" as a range.
    ranges = (re.sub(r":(\d+)\.\+$", r":[\1,\1.9999)", it.partition("@")[0]) for it in texts)
    return [Dependency.parse(text) for text in ranges]


def _describe(module: Module, script: str, catalogue: dict[str, list[str]]) -> Module:
    for configuration, arguments in DECLARATION.findall(script):
        scope = SCOPES[configuration]
        sibling = re.search(rf"\bproject\W*(?:path\W*)?{QUOTED}|\bprojects\.([\w.]+)", arguments)
        if sibling and scope != "test":
            dashed = re.sub("(?=[A-Z])", "-", sibling[2] or "").lower().replace(".", ":")
            module.siblings.append((sibling[1] or dashed).strip(":"))
        for it in [] if sibling else _declared(arguments, catalogue):
            if re.search(r"[Pp]latform\s*\(", arguments):
                module.managed.append(dataclasses.replace(it, scope="import", type="pom"))
            elif scope == "processor":
                module.processors.append(it)
            elif scope == "antlr":
                options = re.findall(r"""["'](-visitor|-no-listener)["']""", script)
                options += [w for m in re.findall(rf"(-package)\W+?{QUOTED}", script) for w in m]
                module.generators.append(Generator(it, arguments=options))
                module.dependencies.append(dataclasses.replace(it, artifact="antlr4-runtime"))
            else:
                module.dependencies.append(dataclasses.replace(it, scope=scope))
    places = re.findall(r"\bmain\b[\s.{]*java\b[\s.{]*srcDirs?\b([^\n}]*)", script)
    module.sources += [module.folder / it for line in places for it in re.findall(QUOTED, line)]
    module.level = _level(script)
    module.encoding = "".join(re.findall(rf"options\.encoding\s*=\s*{QUOTED}", script)[:1])
    module.openings = openings_in(script)
    return module
