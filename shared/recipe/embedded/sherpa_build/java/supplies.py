"""The jars that a build needs. Fetching them is its only use of the network."""

from __future__ import annotations

import dataclasses
import hashlib
import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from .. import layout
from ..recipe import BuildError
from . import project
from .maven import Answer, Resolver, Wish
from .module import ALONE, Dependency, Generator, Module
from .yard import Yard

JAZZER, JACOCO, ASM = "0.30.0", "0.8.14", "9.9"


def _wish(*coordinates: str, exclusions: tuple[tuple[str, str], ...] = ()) -> Wish:
    parsed = map(Dependency.parse, coordinates)
    return Wish([dataclasses.replace(it, exclusions=exclusions) for it in parsed])


TOOLKIT = {
    "jazzer": _wish(*(f"com.code-intelligence:{it}:{JAZZER}" for it in ("jazzer", "jazzer-api"))),
    "tools": _wish(f"org.ow2.asm:asm-analysis:{ASM}", "com.grack:nanojson:1.9"),
    "coverage-agent": _wish(f"org.jacoco:org.jacoco.agent:{JACOCO}:runtime"),
    "coverage-report": _wish(f"org.jacoco:org.jacoco.cli:{JACOCO}:nodeps", exclusions=ALONE),
    "junit": _wish(
        "org.junit.platform:junit-platform-console-standalone:1.13.4",
        f"com.code-intelligence:jazzer-junit:{JAZZER}",
        exclusions=ALONE,
    ),
}
# Maven 3.8 adds this to a plugin that does not depend on it.
PLUGIN_BASE = _wish("org.codehaus.plexus:plexus-utils:1.1")


@dataclass
class Supplies:
    """Class paths by name, as work/jars/index.json has them."""

    yard: Yard
    answer: Answer

    @staticmethod
    def load(yard: Yard) -> Supplies:
        index = yard.jars / "index.json"
        keys = json.loads(index.read_text()) if index.is_file() else {}
        answer = Answer(**keys)
        answer.jars = {name: [yard.jars / it for it in row] for name, row in answer.jars.items()}
        return Supplies(yard, answer)

    def __getitem__(self, name: str) -> list[Path]:
        if name not in self.answer.jars:
            raise BuildError(self.answer.failures.get(name, f"cannot resolve {name}"))
        return self.answer.jars[name]

    def get(self, name: str) -> list[Path]:
        return self.answer.jars.get(name, [])

    def obtain(self, resolver: Resolver, wishes: dict[str, Wish]) -> None:
        """Copies the jars in, so that nothing later needs Maven's repository."""

        lacking = {k: it for k, it in wishes.items() if self.answer.wishes.get(k) != it.digest}
        answer = resolver.resolve(lacking)
        self.yard.jars.mkdir(parents=True, exist_ok=True)
        self.answer.failures = answer.failures
        for name in answer.failures:
            self.answer.jars.pop(name, None)
            self.answer.wishes.pop(name, None)
        for name, paths in answer.jars.items():
            self.answer.wishes[name] = wishes[name].digest
            self.answer.jars[name] = [self._copy(it) for it in paths if it.suffix == ".jar"]
        names = {name: [it.name for it in paths] for name, paths in self.answer.jars.items()}
        keys = {**vars(self.answer), "jars": names}
        (self.yard.jars / "index.json").write_text(json.dumps(keys, indent=1))

    def _copy(self, path: Path) -> Path:
        # Two groups may have an artifact of one name.
        digest = hashlib.sha256(os.fsencode(Path(*path.parts[-4:]))).hexdigest()[:6]
        copy = self.yard.jars / f"lib-{path.stem}-{digest}.jar"
        return copy if copy.is_file() else shutil.copyfile(path, copy)


def key(purpose: str, module: Module, number: int = 0) -> str:
    return f"{purpose} {number} of {module.name}" if number else f"{purpose} of {module.name}"


def wish_of(module: Module, modules: list[Module], with_tests: bool = False) -> Wish:
    """A "system" dependency is a file on its author's machine."""
    names = {it.name for it in modules}
    left_out = ("system",) if with_tests else ("system", "test")
    wanted = (it for it in module.dependencies if it.scope not in left_out and it.name not in names)
    return Wish([dataclasses.replace(it, scope="compile") for it in wanted], module.managed)


def _wish_of_generator(module: Module, generator: Generator) -> Wish:
    """Maven resolves a plugin under the versions that the plugin's own POM manages."""
    extras = [dataclasses.replace(it, scope="") for it in generator.extras]
    if generator.plugin is None:
        return Wish([generator.tool], module.managed)
    bill = dataclasses.replace(generator.tool, scope="import", type="pom")
    return Wish([*extras, generator.tool], [bill])


def _has_harness(yard: Yard) -> bool:
    paths = project.files_in([yard.source, yard.fuzz / "imported"])
    return any(project.HARNESS.search(layout.read(path)) for path in paths)


def _remove_links(folder: Path) -> None:
    """The repository's code may have left some, to lead a download to where it would be run."""
    if folder.is_symlink():
        folder.unlink()
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in folders + files):
            if path.is_symlink():
                path.unlink()


def fetch_toolkit(resolver: Resolver) -> None:
    for failure in resolver.resolve(TOOLKIT).failures.values():
        raise BuildError(failure)


def fetch(resolver: Resolver, tests: str) -> None:
    """`tests` says when to get what the project's tests need: always, harnesses or never."""
    yard = resolver.yard
    _remove_links(yard.jars)
    described = project.describe(yard, yard.source, resolver.fetch_pom)
    if reason := project.obstacle(described.own[0], yard.level):
        raise BuildError(reason)
    everything = described.built + described.others
    with_tests = tests == "always" or (tests == "harnesses" and _has_harness(yard))
    wishes = {**TOOLKIT, "added": _wish(*yard.recipe.library.dependencies)}
    for module in described.built:
        if project.obstacle(module, yard.level):
            continue
        wishes[key("dependencies", module)] = wish_of(module, everything)
        wishes[key("processors", module)] = Wish(module.processors, module.managed)
        for number, generator in enumerate(module.generators, 1):
            wishes[key("generator", module, number)] = _wish_of_generator(module, generator)
            wishes["plugins"] = PLUGIN_BASE
    for module in everything if with_tests else ():
        wishes[key("tests", module)] = wish_of(module, everything, with_tests=True)

    supplies = Supplies.load(yard)
    supplies.obtain(resolver, wishes)
    for name in (*TOOLKIT, "added", key("dependencies", described.own[0])):
        supplies[name]
    runs_maven = any(it.plugin is not None for row in described.built for it in row.generators)
    if runs_maven and resolver.repository and not (yard.jars / "generated").is_dir():
        # These files tie each download to a mirror, of which the offline run knows nothing.
        origins = shutil.ignore_patterns("_remote.repositories", "*.lastUpdated", "*.sha1")
        shutil.copytree(resolver.repository, yard.jars / "repository", ignore=origins)
