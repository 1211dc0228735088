"""What a Java project's build files say, whichever tool they are for."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element

from ..recipe import BuildError

MAX_FILE_BYTES = 4 << 20
# The exclusions of a dependency that brings none of its own along.
ALONE = (("*", "*"),)
NAME = re.compile(r"\w[\w.+-]*", re.ASCII)
VERSION = re.compile(r"[\w\[(][\w.+,\[\]()-]*", re.ASCII)
OPENING = re.compile(r"--add-(opens|exports)[\s=\"',]+([\w.]+/[\w.]+)=ALL-UNNAMED")


@dataclass(frozen=True)
class Dependency:
    group: str
    artifact: str
    version: str = ""  # empty if a managed dependency or a bill of materials gives it
    scope: str = ""
    classifier: str = ""
    type: str = ""
    exclusions: tuple[tuple[str, str], ...] = ()

    @staticmethod
    def parse(text: str) -> Dependency:
        """From "group:artifact:version:classifier", of which the last two may be left out."""
        group, artifact, version, classifier, *_ = [*text.split(":"), "", "", ""]
        return Dependency(group, artifact, version, classifier=classifier)

    @property
    def name(self) -> str:
        return f"{self.group}:{self.artifact}"

    @property
    def is_literal(self) -> bool:
        """Whether no variable is left in it, and nothing that Maven would take for a path."""
        extras = filter(None, (self.scope, self.classifier, self.type))
        names = all(NAME.fullmatch(it) for it in (self.group, self.artifact, *extras))
        return names and (not self.version or bool(VERSION.fullmatch(self.version)))


@dataclass
class Generator:
    """What writes some of a module's sources: a Maven plugin, or else ANTLR on its grammars."""

    tool: Dependency
    extras: list[Dependency] = field(default_factory=list)
    plugin: Element | None = None
    arguments: list[str] = field(default_factory=list)


@dataclass
class Module:
    name: str  # by which the project's other modules depend on it
    folder: Path
    sources: list[Path]
    resources: list[Path] = field(default_factory=list)
    tests: list[Path] = field(default_factory=list)
    test_resources: list[Path] = field(default_factory=list)
    dependencies: list[Dependency] = field(default_factory=list)
    managed: list[Dependency] = field(default_factory=list)
    processors: list[Dependency] = field(default_factory=list)
    siblings: list[str] = field(default_factory=list)
    generators: list[Generator] = field(default_factory=list)
    properties: dict[str, str] = field(default_factory=dict)
    level: int = 0  # of the language; 0 if the build does not say
    encoding: str = ""
    is_published: bool = True
    is_android: bool = False
    openings: list[str] = field(default_factory=list)  # of the JDK's own packages

    @staticmethod
    def conventional(name: str, folder: Path) -> Module:
        main, test = folder / "src" / "main", folder / "src" / "test"
        return Module(
            name,
            folder,
            [main / "java"],
            [main / "resources"],
            [test / "java"],
            [test / "resources"],
        )


def read(path: Path, checkout: Path) -> bytes:
    """A build file, or nothing. A link may lead to Maven's settings, so it must stay inside."""
    if not path.is_file() or not path.resolve().is_relative_to(checkout.resolve()):
        return b""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise BuildError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MiB")
    return path.read_bytes()


def read_text(path: Path, checkout: Path) -> str:
    return read(path, checkout).decode("utf-8-sig", errors="replace")


def level_of(text: str) -> int:
    """Java 8 and before are also written as 1.8."""
    match = re.search(r"(?:\b1[._])?(\d+)", text)
    return int(match[1]) if match else 0


def openings_in(text: str) -> list[str]:
    """What a build opens for its own tests. jdk.compiler is opened for the build's plugins."""
    packages = (package for _, package in OPENING.findall(text))
    return [
        package for package in dict.fromkeys(packages) if not package.startswith("jdk.compiler")
    ]
