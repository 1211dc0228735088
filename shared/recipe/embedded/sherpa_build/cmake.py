"""The CMake rung. It asks CMake which targets are libraries, and builds only those."""

from __future__ import annotations

import json
import os
import re
import shutil
from pathlib import Path
from typing import Any

from . import layout
from .recipe import BuildError
from .site import JOBS, Site, walk
from .units import Harvest, Recorder

LIBRARY_TYPES = ("STATIC_LIBRARY", "OBJECT_LIBRARY", "SHARED_LIBRARY")
SETTINGS = [
    "-DCMAKE_BUILD_TYPE=Release",
    "-DBUILD_SHARED_LIBS=OFF",
    "-DBUILD_TESTING=OFF",
    "-DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON",
    "-DCMAKE_CXX_SCAN_FOR_MODULES=OFF",
    "-DCMAKE_POLICY_VERSION_MINIMUM=3.5",
    "--no-warn-unused-cli",
    "-Wno-dev",
]

OPTION = re.compile(r"^\s*(?:cmake_dependent_)?option\s*\(\s*(\w+)", re.IGNORECASE | re.MULTILINE)
UNWANTED = re.compile(
    r"(^|_)(TESTS?|TESTING|EXAMPLES?|DEMOS?|SAMPLES|DOCS?|DOCUMENTATION|BENCH(MARKS?)?"
    r"|FUZZ(ERS?|ING)?|WERROR)(_|$)",
    re.IGNORECASE,
)
NEGATED = re.compile(r"(^|_)(NO|WITHOUT|DISABLE|SKIP)_", re.IGNORECASE)
FOUND_LIBRARY = re.compile(r"^\w+:FILEPATH=/.*/lib([\w+.-]+)\.(?:so|a)$", re.MULTILINE)
LINKED_LIBRARY = re.compile(r"-l([\w+.-]+)|/.*/lib([\w+.-]+)\.(?:so|a)")


def build(site: Site) -> Harvest:
    recorder = Recorder(site)
    generator, keep_going = ("Ninja", "-k0") if shutil.which("ninja") else ("Unix Makefiles", "-k")
    api = site.generated / ".cmake" / "api" / "v1"
    (api / "query").mkdir(parents=True, exist_ok=True)
    (api / "query" / "codemodel-v2").touch()

    configure = ["cmake", "-S", ".", "-B", site.generated.name, "-G", generator, *SETTINGS]
    configure += [*_switches(site), *site.recipe.library.options]
    done = site.run_script(configure, recorder.environment(configuring=True))
    if not done.ok:
        raise BuildError(f"cmake could not configure the project\n{_from_error(done.output)}")

    targets = _replies(api, "target-*.json")
    names = _library_targets(site, targets)
    if names:
        command = ["cmake", "--build", site.generated.name, f"-j{JOBS}", "--target", *names]
        done = site.run_script([*command, "--", keep_going], recorder.environment())
    harvest = recorder.harvest(done)
    if not done.ok and not any(unit.failure for unit in harvest.units):
        raise BuildError(f"cmake could not build the project\n{done.output}")
    harvest.libraries += _system_libraries(site, targets)
    harvest.installed_headers = _installed_headers(site, _replies(api, "directory-*.json"))
    return harvest


def _from_error(output: str) -> str:
    return output[max(output.find("CMake Error"), 0) :]


def _switches(site: Site) -> list[str]:
    """Turns off the project's own options for tests, examples and documentation."""
    scripts = [p for p in walk(site.root) if p.name == "CMakeLists.txt" or p.suffix == ".cmake"]
    names = {name for script in scripts for name in OPTION.findall(layout.read(script))}
    unwanted = sorted(filter(UNWANTED.search, names))
    return [f"-D{name}={'ON' if NEGATED.search(name) else 'OFF'}" for name in unwanted]


def _replies(api: Path, pattern: str) -> list[Any]:
    return [json.loads(path.read_bytes()) for path in sorted((api / "reply").glob(pattern))]


def _library_targets(site: Site, targets: list[Any]) -> list[str]:
    """Of two targets with the same sources, a static and a shared one, only the first."""
    chosen: dict[frozenset[Path], str] = {}
    for kind in LIBRARY_TYPES:
        for target in (target for target in targets if target["type"] == kind):
            compiled = (row for row in target["sources"] if "compileGroupIndex" in row)
            sources = frozenset(Path(os.path.normpath(site.root / row["path"])) for row in compiled)
            if any(layout.role(site, source) != layout.Role.ASIDE for source in sources):
                chosen.setdefault(sources, target["name"])
    return list(chosen.values())


def _system_libraries(site: Site, targets: list[Any]) -> list[str]:
    """A static library is never linked, so what it needs shows only in its users and the cache."""
    names = FOUND_LIBRARY.findall(layout.read(site.generated / "CMakeCache.txt"))
    for target in targets:
        for row in target.get("link", {}).get("commandFragments", []):
            if match := LINKED_LIBRARY.fullmatch(row["fragment"]):
                names.append(match[1] or match[2])
    return [f"-l{name}" for name in names]


def _installed_headers(site: Site, directories: list[Any]) -> list[Path]:
    paths: list[Path] = []
    for installer in (row for directory in directories for row in directory["installers"]):
        if installer["type"] in ("file", "directory", "fileSet"):
            for entry in installer.get("paths", []):
                name = entry["from"] if isinstance(entry, dict) else entry
                path = Path(os.path.normpath(site.root / name))
                paths += walk(path) if path.is_dir() else [path]
    return [path for path in paths if path.suffix in layout.HEADER_SUFFIXES and path.is_file()]
