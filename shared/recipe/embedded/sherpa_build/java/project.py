"""Which modules and files of a repository are its Java library."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .. import layout
from ..recipe import BuildError
from ..site import walk
from . import gradle, pom
from .module import Module, openings_in, read_text
from .yard import Yard

SYSTEMS = ("auto", "maven", "gradle", "sources")
ASIDE_MODULE = re.compile(
    r"(^|[-_.:])(tests?|testing|it|benchmarks?|bench|jmh|perf|examples?|samples?|demos?"
    r"|fuzz\w*|docs?|buildSrc)($|[-_.:])",
    re.IGNORECASE,
)
BENCHMARK_GROUPS = ("org.openjdk.jmh", "com.google.caliper")
HARNESS = re.compile(r"\bfuzzerTestOneInput\s*\(|^\s*@FuzzTest\b", re.MULTILINE)
TEST = re.compile(r"^import\s+(static\s+)?(org\.junit|junit|org\.testng)\.", re.MULTILINE)
STRAY_BYTE = re.compile("[\udc80-\udcff]")
PACKAGE = re.compile(r"^\s*package\s+([\w.]+)\s*;", re.MULTILINE)


@dataclass
class Project:
    system: str
    own: list[Module]  # the library's, the largest first
    support: list[Module]  # those that they need besides
    others: list[Module]

    @property
    def built(self) -> list[Module]:
        return self.own + self.support


def files_in(folders: Iterable[Path], suffix: str = ".java") -> list[Path]:
    found = (path for folder in folders for path in walk(folder) if path.suffix == suffix)
    # Java cannot open a file whose name is not UTF-8.
    found = (path for path in found if not STRAY_BYTE.search(str(path)))
    return list(dict.fromkeys(it for it in found if it.name != "module-info.java" and it.is_file()))


def package_of(path: Path) -> str:
    match = PACKAGE.search(layout.read(path))
    return match[1] if match else ""


def sources_of(yard: Yard, module: Module, top: Path) -> list[Path]:
    """Without harnesses, tests, and what the recipe excludes."""

    def is_kept(path: Path) -> bool:
        name, text = os.path.relpath(path, top), layout.read(path)
        if layout.matches(name, yard.recipe.library.include):
            return True
        # A package may well be called "example", so only the folders above it tell.
        depth = len(package_of(path).split(".")) if package_of(path) else 0
        above = path.relative_to(module.folder).parts[: -1 - depth] if is_plain else ()
        return not (
            layout.matches(name, yard.recipe.library.exclude)
            or any(map(layout.ASIDE_FOLDER.fullmatch, above))
            or HARNESS.search(text)
            or (is_plain and TEST.search(text))
        )

    is_plain = module.sources == [module.folder]
    return list(filter(is_kept, files_in(module.sources)))


def obstacle(module: Module, jdk: int) -> str:
    """Why javac cannot build it, or nothing."""
    main = module.folder / "src" / "main"
    if module.is_android or (main / "AndroidManifest.xml").is_file():
        return f"{module.folder} is an Android project, which needs the Android SDK"
    for language, suffix in (("Kotlin", ".kt"), ("Scala", ".scala"), ("Groovy", ".groovy")):
        if module.sources and _bytes([main], suffix) > _bytes(module.sources, ".java"):
            return f"{module.folder} is written in {language}, and only Java can be built"
    if module.level > jdk:
        return f"{module.folder} asks for Java {module.level}, and the JDK is only {jdk}"
    return ""


def describe(yard: Yard, top: Path, fetch: pom.Fetcher) -> Project:
    """`top` is the checkout or its copy."""
    root = Path(os.path.normpath(top / yard.recipe.library.subdir))
    if not root.is_dir() or not root.resolve().is_relative_to(top.resolve()):
        raise BuildError(f"no such source folder: {root}")
    system, modules = _read(yard, top, root, fetch)
    for module in modules:
        for folders in (module.sources, module.resources, module.tests):
            folders[:] = [it for it in folders if it.resolve().is_relative_to(top.resolve())]

    sizes = {id(it): _size(it) for it in modules}
    within = [it for it in modules if it.folder.is_relative_to(root) and sizes[id(it)]]
    wanted = [it for it in within if not _is_aside(it, root)]
    own = [it for it in wanted if it.is_published] or wanted or within
    if not own:
        raise BuildError("found no library code, only tests and examples")
    own.sort(key=lambda it: -sizes[id(it)])

    built = list(own)
    for module in built:
        built += [it for it in modules if it.name in module.siblings and it not in built]
    return Project(system, own, built[len(own) :], [it for it in modules if it not in built])


def _read(yard: Yard, top: Path, root: Path, fetch: pom.Fetcher) -> tuple[str, list[Module]]:
    """By the outermost build that has a module in `root`, since that knows the siblings."""
    system = yard.recipe.library.system.lower()
    if system not in SYSTEMS:
        names = ", ".join(SYSTEMS)
        raise BuildError(f"recipe.json is not a valid recipe: library.system takes {names}")
    above = [it for it in reversed(root.parents) if it.is_relative_to(top)]
    below = sorted(it for it in root.iterdir() if it.is_dir() and not ASIDE_MODULE.search(it.name))
    below.sort(key=lambda it: (it.name == "android", -_bytes([it], ".java")))
    for folder in [*above, root, *(below if len(below) < pom.MAX_MODULES else ())]:
        found: list[tuple[str, list[Module]]] = []
        if system in ("auto", "maven") and (folder / "pom.xml").is_file():
            found.append(("maven", pom.Reader(top, yard.jdk, fetch).modules(folder)))
        if system in ("auto", "gradle") and gradle.is_project(folder):
            found.append(("gradle", gradle.Reader(top).modules(folder)))
        for name, modules in found:
            if any(it.folder.is_relative_to(root) and _size(it) for it in modules):
                return name, modules
    return "sources", _plain_modules(top, root)


def _plain_modules(top: Path, root: Path) -> list[Module]:
    places = sorted(it.parents[2] for it in root.glob("**/src/main/java") if it.is_dir())
    modules = [Module.conventional(str(it.relative_to(root)), it) for it in places]
    modules = modules or [Module("", root, [root], [root], [root / "test", root / "tests"])]
    for module in modules:
        module.openings = openings_in(read_text(root / "build.sbt", top))
    return modules


def _is_aside(module: Module, root: Path) -> bool:
    times = any(it.group in BENCHMARK_GROUPS and it.scope != "test" for it in module.dependencies)
    return times or any(map(ASIDE_MODULE.search, module.folder.relative_to(root).parts))


def _bytes(folders: list[Path], suffix: str) -> int:
    return sum(path.stat().st_size for path in files_in(folders, suffix))


def _size(module: Module) -> int:
    main = [module.folder / "src" / "main"] if module.sources else []
    return _bytes(module.sources, ".java") + sum(_bytes(main, it) for it in (".kt", ".scala"))
