"""The compiled library: which modules are in it, and what is known of it."""

from __future__ import annotations

import dataclasses
import json
import re
import shutil
import tempfile
import time
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .. import layout
from ..recipe import BuildError
from ..site import Done
from . import generating, project
from .maven import Resolver
from .module import Module
from .supplies import Supplies, key
from .yard import Yard, class_path

OLDEST_LEVEL = 8
MAX_FAILURE_LINES = 60
FAULTY_FILE = re.compile(r"^(/.*\.java):\d+: error: ", re.MULTILINE)
HIDDEN_PACKAGE = re.compile(r"\(package (\S+) is declared in module (\S+), which does not export")
EXPORT = re.compile(r"^\s*exports\s+([\w.]+)\s*;", re.MULTILINE)
INTERNAL = re.compile(r"\.(internal|impl|examples|shaded?)(\.|$)")


@dataclass
class Archive:
    """Saved as library.json. Paths are absolute, and those of sources are in the copy."""

    stamp: str
    system: str
    units: list[str]  # the sources
    support: list[str]  # those among them that are neither indexed nor measured
    failed: list[dict[str, str]]  # a `file` for each module that is left out
    resources: list[str]
    jars: list[str]
    flags: list[str]  # for javac
    openings: list[str]
    packages: list[str]  # those that users are meant to import
    compile_sec: float = 0
    language: str = "java"

    @staticmethod
    def load(yard: Yard) -> Archive | None:
        try:
            return Archive(**json.loads((yard.build / "library.json").read_text()))
        except (OSError, ValueError, TypeError):
            return None

    @property
    def dependencies(self) -> list[Path]:
        return list(map(Path, self.jars))

    def compile(self, yard: Yard, classes: Path) -> Done:
        """javac names what it lacks of these two, so the flags are completed from its errors."""
        while True:
            flags = [*self.flags, *yard.recipe.library.flags]
            done = yard.javac(map(Path, self.units), classes, self.dependencies, flags)
            hidden = {f"{owner}/{name}" for name, owner in HIDDEN_PACKAGE.findall(done.output)}
            lacking = [f"--add-exports={it}=ALL-UNNAMED" for it in sorted(hidden)]
            if "error: unmappable character" in done.output and "ISO-8859-1" not in self.flags:
                self.flags += ["-encoding", "ISO-8859-1"]
            elif set(lacking) - set(self.flags):
                self.flags += lacking
                self.openings += sorted(hidden)
            else:
                return done


def library_jar(yard: Yard) -> Path:
    return yard.build / "lib-library.jar"


def helpers_jar(yard: Yard) -> Path:
    """Those of the tools that run within a fuzzer."""
    return yard.build / "lib-sherpa.jar"


def tools_path(yard: Yard) -> list[Path]:
    return [yard.build / "tools", *Supplies.load(yard)["tools"]]


def pack(
    yard: Yard,
    jar: Path,
    classes: Path,
    sources: Iterable[Path],
    resources: Sequence[str] = (),
    renumbered: Mapping[Path, Sequence[int]] | None = None,
    traced_entry: str | None = None,
) -> None:
    """Makes a jar whose stack traces have whole paths. tools/Pack.java explains the request."""
    files = {
        "/".join([*filter(None, project.package_of(path).split(".")), path.name]): {
            "path": str(yard.original(path)),
            "lines": list((renumbered or {}).get(path, ())),
        }
        for path in sources
    }
    request = {"jar": str(jar), "classes": str(classes), "files": files, "resources": resources}
    is_library = jar.name == library_jar(yard).name
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump({**request, "traced_entry": traced_entry, "has_brakes": is_library}, file)
        file.flush()
        yard.java(tools_path(yard), "sherpa.Pack", file.name)


def build(yard: Yard) -> Archive:
    yard.copy_checkout(shutil.ignore_patterns(".git", "generated-sources"))
    supplies = Supplies.load(yard)
    described = project.describe(yard, yard.copy, Resolver(yard).fetch_pom)
    yard.say(f"== Building the library: {described.system}")
    with ThreadPoolExecutor(1) as beside:
        tools = beside.submit(_compile_tools, yard, supplies)
        archive = _compile_what_can_be(yard, supplies, described)
        tools.result()
    units = map(Path, archive.units)
    pack(yard, library_jar(yard), yard.build / "classes", units, archive.resources)
    (yard.build / "library.json").write_text(json.dumps(dataclasses.asdict(archive), indent=1))
    return archive


def index(yard: Yard, archive: Archive) -> None:
    """Writes api.json."""
    description = {
        "root": str(yard.source),
        "copy": str(yard.copy),
        "jar": str(library_jar(yard)),
        "sources": [it for it in archive.units if it not in archive.support],
        "packages": archive.packages,
    }
    (yard.build / "index.json").write_text(json.dumps(description))
    yard.java(tools_path(yard), "sherpa.Index", yard.build / "index.json", yard.work / "api.json")
    shutil.rmtree(yard.jars / "repository", ignore_errors=True)


def _compile_tools(yard: Yard, supplies: Supplies) -> None:
    sources = project.files_in([Path(__file__).with_name("tools")])
    jars = [*supplies["tools"], *supplies["jazzer"]]
    done = yard.javac(sources, yard.build / "tools", jars, ["-proc:none"])
    if not done.ok:
        raise BuildError(f"Sherpa's own tools do not compile\n{done.output}")
    with zipfile.ZipFile(helpers_jar(yard), "w") as jar:
        for name in ("sherpa/Lines.class", "sherpa/Shrink.class"):
            jar.write(yard.build / "tools" / name, name)


def _try_to_generate(supplies: Supplies, module: Module, described: project.Project) -> str:
    """Returns why that has failed. It matters only if javac then misses something."""
    try:
        generating.generate(supplies, module, described.built + described.others)
    except BuildError as error:
        supplies.yard.say(f"== Compiling {module.folder} without generated sources: {error}")
        return str(error)
    return ""


def _compile_what_can_be(yard: Yard, supplies: Supplies, described: project.Project) -> Archive:
    """One javac takes all the modules. Any but the largest is left out if it fails."""
    failed: list[dict[str, str]] = []

    def leave_out(module: Module, reason: str) -> None:
        if module is described.own[0]:
            raise BuildError(reason)
        yard.say(f"== Going on without {module.folder}: {reason}")
        failed.append({"file": str(module.folder)})
        sources.pop(module.folder, None)

    sources: dict[Path, list[Path]] = {}
    ungenerated: dict[Path, str] = {}
    for module in described.built:
        try:
            if reason := project.obstacle(module, yard.level):
                raise BuildError(reason)
            supplies[key("dependencies", module)]
            ungenerated[module.folder] = _try_to_generate(supplies, module, described)
            sources[module.folder] = project.sources_of(yard, module, yard.copy)
        except BuildError as error:
            leave_out(module, str(error))

    started = time.monotonic()
    while True:
        modules = [it for it in described.built if it.folder in sources]
        archive = _plan(yard, supplies, described, modules, sources)
        done = archive.compile(yard, yard.build / "classes")
        if done.ok:
            return dataclasses.replace(
                archive, failed=failed, compile_sec=time.monotonic() - started
            )
        faulty = set(map(Path, FAULTY_FILE.findall(done.output)))
        culprits = [it for it in modules if faulty & set(sources[it.folder])] or modules
        errors = "\n".join(done.output.splitlines()[:MAX_FAILURE_LINES])
        # The largest may fail only for a class that a smaller one declares again.
        for module in [it for it in culprits if it is not described.own[0]] or culprits:
            reason = ungenerated[module.folder] or f"{module.folder} does not compile"
            leave_out(module, f"{reason}\n{errors}")


def _plan(
    yard: Yard,
    supplies: Supplies,
    described: project.Project,
    modules: list[Module],
    sources: dict[Path, list[Path]],
) -> Archive:
    def jars(purpose: str) -> list[Path]:
        return list(dict.fromkeys(jar for it in modules for jar in supplies.get(key(purpose, it))))

    own = [it for it in modules if it in described.own]
    support = [str(path) for it in modules if it not in own for path in sources[it.folder]]
    flags = ["-encoding", own[0].encoding or "UTF-8", "-XDignore.symbol.file"]
    if all(it.level for it in modules):
        level = min(max(OLDEST_LEVEL, *(it.level for it in modules)), yard.jdk)
        flags += ["-source", str(level), "-target", str(max(level, OLDEST_LEVEL))]
    if jars("processors"):
        flags += ["-processorpath", class_path(jars("processors"))]
    # Later JDKs no longer look for processors unasked.
    flags += ["-proc:full"] if yard.jdk >= 21 else []
    bundled = project.files_in([it.folder / name for it in own for name in ("lib", "libs")], ".jar")
    return Archive(
        stamp=yard.stamp(),
        system=described.system,
        units=[str(path) for it in modules for path in sources[it.folder]],
        support=support,
        failed=[],
        resources=[str(folder) for it in modules for folder in it.resources if folder.is_dir()],
        jars=[str(it) for it in (*supplies["added"], *jars("dependencies"), *bundled)],
        flags=flags,
        openings=[package for it in modules for package in it.openings],
        packages=sorted({name for it in own for name in _public_packages(it, sources[it.folder])}),
    )


def _public_packages(module: Module, sources: list[Path]) -> list[str]:
    """Those that its module-info.java exports, or else all that are not named as internal."""
    declared = "\n".join(layout.read(folder / "module-info.java") for folder in module.sources)
    packages = set(map(project.package_of, sources))
    public = [name for name in packages if not INTERNAL.search(name)]
    return EXPORT.findall(declared) or public or list(packages)
