"""Reads pom.xml files as data, with their parents, profiles, properties and modules."""

from __future__ import annotations

import copy
import dataclasses
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Callable
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ..recipe import BuildError
from .module import Dependency, Generator, Module, level_of, openings_in, read, read_text

MAX_MODULES = 1000
MAX_ANCESTORS = 20
MAX_EXPANDED_CHARACTERS = 10000
VARIABLE = re.compile(r"\$\{([^${}]+)\}")
# The lists whose members add up from a parent to its child, with what identifies a member.
LISTS = {
    "dependencies": ("groupId", "artifactId", "classifier", "type"),
    "plugins": ("artifactId",),
    "executions": ("id",),
}
INHERITED = ("groupId", "version", "properties", "dependencyManagement", "dependencies", "build")
GENERATING_PHASES = ("generate-sources", "process-sources")
GENERATING_GOAL = re.compile(
    r"generate(-sources)?|filter-sources|antlr4?|javacc|jjtree.*|xjc|wsdl2java|wsimport|schema"
)
# These are bound to those phases too, but only check or rewrite what is there.
CHECKING_PLUGIN = re.compile(r"format|fmt|spotless|license|checkstyle|enforcer|impsort|helper")
# These ride on the processor path, but are javac's plugins and write nothing.
CHECKING_GROUPS = ("com.google.errorprone", "com.uber.nullaway")

# Gives the text of a POM that is not in the repository.
Fetcher = Callable[[Dependency], bytes]


def text(element: Element | None, path: str, default: str = "") -> str:
    return ((element.findtext(path) if element is not None else "") or "").strip() or default


def parse(content: bytes, name: str) -> Element:
    try:
        root = ElementTree.fromstring(content.lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise BuildError(f"{name} is no valid build file: {error}") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def merge(dominant: Element, recessive: Element) -> Element:
    """Adds to `dominant` what only the other has."""
    keys = LISTS.get(dominant.tag)

    def identity(child: Element) -> object:
        return [text(child, key) for key in keys] if keys else child.tag

    own = list(dominant)
    for child in recessive:
        twin = next((it for it in own if identity(it) == identity(child)), None)
        if twin is not None:
            merge(twin, child)
        elif text(child, "inherited") != "false":
            dominant.append(copy.deepcopy(child))
    return dominant


def expand(value: str, properties: dict[str, str]) -> str:
    for _ in range(MAX_ANCESTORS):
        expanded = VARIABLE.sub(lambda match: properties.get(match[1], match[0]), value)
        if expanded == value or len(expanded) > MAX_EXPANDED_CHARACTERS:
            break
        value = expanded
    return value


def suits_jdk(condition: str, jdk: int) -> bool:
    """A profile's <jdk>: "11", "!1.8" or a range such as "[9,17)"."""
    bounds = re.fullmatch(r"([\[(])([^,]*),([^\])]*)([\])]?)", condition)
    if not bounds:
        return bool(condition) and (level_of(condition) == jdk) != condition.startswith("!")
    highest = level_of(bounds[3]) - (bounds[4] == ")") if bounds[3].strip() else jdk
    return level_of(bounds[2]) <= jdk <= highest


def dependency_of(element: Element, default_group: str = "") -> Dependency:
    fields = (
        text(element, tag) for tag in ("artifactId", "version", "scope", "classifier", "type")
    )
    artifact, version, scope, classifier, kind = fields
    excluded = element.iterfind("exclusions/exclusion")
    exclusions = tuple((text(it, "groupId"), text(it, "artifactId")) for it in excluded)
    group = text(element, "groupId", default_group)
    return Dependency(group, artifact, version, scope, classifier, kind, exclusions)


@dataclass
class Reader:
    checkout: Path
    jdk: int
    fetch: Fetcher

    def modules(self, top: Path) -> list[Module]:
        found = list(self._walk(top / "pom.xml", set()))
        by_name = {module.name: module for module in found}
        for module in found:
            own = [it for it in module.managed if it.scope == "import" and it.name in by_name]
            module.managed += [it for bill in own for it in by_name[bill.name].managed]
            module.managed = [it for it in module.managed if it.name not in by_name]
            module.siblings = [
                it.name for it in module.dependencies if it.name in by_name and it.scope != "test"
            ]
        return found

    def _walk(self, path: Path, seen: set[Path]) -> Iterator[Module]:
        if path.resolve() in seen or not read(path, self.checkout):
            return
        seen.add(path.resolve())
        if len(seen) > MAX_MODULES:
            raise BuildError(f"the project has more than {MAX_MODULES} modules; use --subdir")
        project = self._inherit(parse(read(path, self.checkout), str(path)), path, 0)
        module = _describe(project, path.parent)
        module.openings = openings_in(read_text(path, self.checkout))
        yield module
        for child in project.iterfind("modules/module"):
            place = Path(os.path.normpath(path.parent / text(child, ".")))
            yield from self._walk(place if place.is_file() else place / "pom.xml", seen)

    def _inherit(self, project: Element, path: Path | None, depth: int) -> Element:
        self._activate_profiles(project)
        reference = project.find("parent")
        if reference is None:
            return project
        if depth == MAX_ANCESTORS:
            raise BuildError(f"{path} is no valid build file: its parents have no end")
        parent = self._inherit(*self._find_parent(reference, path), depth + 1)
        heritage = Element("project")
        heritage.extend(child for child in parent if child.tag in INHERITED)
        return merge(project, heritage)

    def _find_parent(self, reference: Element, path: Path | None) -> tuple[Element, Path | None]:
        wanted = dependency_of(reference)
        if path:
            near = Path(os.path.normpath(path.parent / text(reference, "relativePath", "..")))
            near = near / "pom.xml" if near.is_dir() else near
            content = read(near, self.checkout) if near != path else b""
            parent = parse(content, str(near)) if content else None
            if parent is not None and text(parent, "artifactId") == wanted.artifact:
                return parent, near
        return parse(self.fetch(wanted), wanted.name), None

    def _activate_profiles(self, project: Element) -> None:
        for profile in project.findall("profiles/profile"):
            conditions = {it.tag: text(it, ".") for it in profile.iterfind("activation/*")}
            by_jdk = conditions.keys() == {"jdk"} and suits_jdk(conditions["jdk"], self.jdk)
            if by_jdk or conditions.get("activeByDefault") == "true":
                for modules in project.findall("modules"):
                    modules.extend(profile.findall("modules/module"))
                for properties in project.findall("properties"):
                    properties.extend(profile.findall("properties/*"))
                merge(project, profile)


def _properties(project: Element, folder: Path) -> dict[str, str]:
    properties = {it.tag: text(it, ".") for it in project.iterfind("properties/*")}
    for key in ("groupId", "artifactId", "version", "name", "parent.groupId", "parent.version"):
        value = text(project, key.replace(".", "/"))
        properties[f"project.{key}"] = properties[f"pom.{key}"] = value
    return {
        **properties,
        "basedir": str(folder),
        "project.basedir": str(folder),
        "project.build.directory": str(folder / "target"),
        "project.build.sourceDirectory": text(project, "build/sourceDirectory", "src/main/java"),
    }


def _plugins(project: Element) -> dict[str, Element]:
    managed = project.iterfind("build/pluginManagement/plugins/plugin")
    defaults = {text(it, "artifactId"): it for it in managed}
    plugins = {text(it, "artifactId"): it for it in project.iterfind("build/plugins/plugin")}
    # Every build has these two, whether it lists them or not.
    for name in ("maven-compiler-plugin", "maven-deploy-plugin"):
        plugins.setdefault(name, Element("plugin"))
    return {name: merge(it, defaults.get(name, Element("plugin"))) for name, it in plugins.items()}


def _generates(execution: Element) -> bool:
    phase = text(execution, "phase")
    goals = (text(goal, ".") for goal in execution.iterfind("goals/goal"))
    return phase in GENERATING_PHASES if phase else any(map(GENERATING_GOAL.fullmatch, goals))


def _generators(plugins: dict[str, Element]) -> Iterator[Generator]:
    for name, plugin in plugins.items():
        wanted = list(filter(_generates, plugin.iterfind("executions/execution")))
        if not wanted or CHECKING_PLUGIN.search(name):
            continue
        plugin = copy.deepcopy(plugin)
        plugin[:] = [it for it in plugin if it.tag not in ("executions", "extensions")]
        ElementTree.SubElement(plugin, "executions").extend(wanted)
        extras = list(map(dependency_of, plugin.iterfind("dependencies/dependency")))
        yield Generator(dependency_of(plugin, "org.apache.maven.plugins"), extras, plugin)


def _describe(project: Element, folder: Path) -> Module:
    properties = _properties(project, folder)
    for element in project.iter():
        element.text = expand(element.text or "", properties)
    properties = _properties(project, folder)
    plugins = _plugins(project)
    compiler = plugins["maven-compiler-plugin"].find("configuration")

    def setting(name: str, fallback: str) -> str:
        value = text(compiler, name) or properties.get(fallback, "")
        return "" if VARIABLE.search(value) else value

    def folders(path: str, default: list[Path]) -> list[Path]:
        named = [text(it, ".") for it in project.iterfind(path)]
        return [Path(os.path.normpath(folder / it)) for it in named] or default

    module = Module.conventional(dependency_of(project).name, folder)
    managed = list(map(dependency_of, project.iterfind("dependencyManagement/*/dependency")))
    scopes = {it.name: it.scope for it in managed}
    declared = map(dependency_of, project.iterfind("dependencies/dependency"))
    paths = compiler.iterfind("annotationProcessorPaths/*") if compiler is not None else ()
    added = "build/plugins/plugin[artifactId='build-helper-maven-plugin']//execution"
    level = setting("release", "maven.compiler.release") or setting(
        "source", "maven.compiler.source"
    )
    packaging = text(project, "packaging")
    skips = (
        text(plugins["maven-deploy-plugin"], "configuration/skip"),
        setting("-", "maven.deploy.skip"),
    )
    return dataclasses.replace(
        module,
        sources=[]
        if packaging == "pom"
        else folders("build/sourceDirectory", module.sources)
        + folders(f"{added}/goals[goal='add-source']/../configuration/sources/source", []),
        resources=folders("build/resources/resource/directory", module.resources),
        tests=folders("build/testSourceDirectory", module.tests),
        dependencies=[
            dataclasses.replace(it, scope=it.scope or scopes.get(it.name, "")) for it in declared
        ],
        managed=managed,
        processors=[it for it in map(dependency_of, paths) if it.group not in CHECKING_GROUPS],
        generators=list(_generators(plugins)),
        properties=properties,
        level=level_of(level),
        encoding=setting("encoding", "project.build.sourceEncoding"),
        is_published="true" not in skips,
        is_android=packaging in ("apk", "aar", "apklib"),
    )
