"""The CMake rung. It asks CMake which targets are libraries, and builds only those."""

from __future__ import annotations

import json
import os
import re
import shutil
from pathlib import Path
from typing import Any

from . import direct, layout, obstacles, switches
from .recipe import NotConfigured
from .site import JOBS, Site
from .units import Harvest, Recorder

LIBRARY_TYPES = ("STATIC_LIBRARY", "OBJECT_LIBRARY", "SHARED_LIBRARY", "MODULE_LIBRARY")
SETTINGS = [
    "-DCMAKE_BUILD_TYPE=Release",
    "-DBUILD_SHARED_LIBS=OFF",
    "-DBUILD_TESTING=OFF",
    "-DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON",
    "-DCMAKE_CXX_SCAN_FOR_MODULES=OFF",
    "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
    # What a project would download is taken from the system, or else left out.
    "-DFETCHCONTENT_FULLY_DISCONNECTED=ON",
    "-DFETCHCONTENT_TRY_FIND_PACKAGE_MODE=ALWAYS",
]
# These change nothing in a project that configures without them.
LENIENCE = ["-DCMAKE_POLICY_VERSION_MINIMUM=3.5", "--no-warn-unused-cli", "-Wno-dev"]

# pkg-config says this before CMake's own error, which does not name the package.
MISSING_PACKAGE = re.compile(r"No package '.+' found|Package '.+', required by .* not found")
ANSWER = re.compile(
    r"^//(?:Have |Test |CHECK_TYPE_SIZE|Result of TRY_COMPILE(?=\nHAVE_)).*\n(?://.*\n)*"
    r"(\w+):INTERNAL=.*\n",
    re.MULTILINE,
)
FOUND_FILE = re.compile(r"^\w+:FILEPATH=(/.*)$", re.MULTILINE)


def build(site: Site) -> Harvest:
    recorder = Recorder(site)
    generator, keep_going = ("Ninja", "-k0") if shutil.which("ninja") else ("Unix Makefiles", "-k")
    api = site.generated / ".cmake" / "api" / "v1"
    (api / "query").mkdir(parents=True, exist_ok=True)
    (api / "query" / "codemodel-v2").touch()

    folder = os.path.relpath(site.generated, site.project)
    options = switches.arguments(site, [*SETTINGS, *switches.unwanted(switches.of_cmake(site))])
    configure = ["cmake", "-S", ".", "-B", folder, "-G", generator, *LENIENCE, *options]
    environment = recorder.environment(configuring=True)
    cache = site.generated / "CMakeCache.txt"
    # Probing can take longer than compiling, so another try asks nothing a second time.
    if site.answers:
        cache.write_text("".join(site.answers.values()), encoding="utf-8")
    done = obstacles.run_past(site, configure, environment, obstacles.of_cmake)
    site.answers |= {found[1]: found[0] for found in ANSWER.finditer(layout.read(cache))}
    if not done.ok:
        cause = [done.from_line_with("CMake Error"), *MISSING_PACKAGE.findall(done.output)]
        raise NotConfigured(
            "\n".join(["cmake could not configure the project", *cause]), done.command
        )

    installed = _installed_headers(site, _replies(api, "directory-*.json"))
    targets = _replies(api, "target-*.json")
    chosen = _library_targets(site, targets)
    if not chosen:
        return direct.from_installed_headers(site, installed)
    command = ["cmake", "--build", folder, f"-j{JOBS}", "--target", *chosen.values()]
    done = site.run_script([*command, "--", keep_going], recorder.environment())
    harvest = recorder.harvest_planned("cmake", done, set().union(*chosen))
    harvest.libraries += _linked_libraries(site, targets)
    harvest.installed_headers = installed
    return harvest


def _replies(api: Path, pattern: str) -> list[Any]:
    return [json.loads(path.read_bytes()) for path in sorted((api / "reply").glob(pattern))]


def _library_targets(site: Site, targets: list[Any]) -> dict[frozenset[Path], str]:
    """By their sources: what is installed and what that needs, or else every library.

    Of two targets with the same sources, a static and a shared one, it takes only the first.
    """

    def sources(target: Any) -> frozenset[Path]:
        compiled = (row for row in target["sources"] if "compileGroupIndex" in row)
        return frozenset(Path(os.path.normpath(site.project / row["path"])) for row in compiled)

    libraries = [target for kind in LIBRARY_TYPES for target in targets if target["type"] == kind]
    installed = [target for target in libraries if "install" in target]
    needed = {row["id"] for target in installed for row in target.get("dependencies", [])}
    wanted = [target for target in libraries if "install" in target or target["id"] in needed]
    # A bundled dependency may install itself although the project does not.
    if not any(layout.role(site, s) == layout.Role.OWN for t in wanted for s in sources(t)):
        wanted = libraries
    # Or the project compiles its library's sources straight into its programs.
    if not wanted and not layout.is_mostly_headers(site):
        own = {path for path in layout.own_sources(site) if not layout.is_program(path)}
        wanted = [t for t in targets if t["type"] == "EXECUTABLE" and own & sources(t)]

    chosen: dict[frozenset[Path], str] = {}
    for target in wanted:
        if layout.has_library_code(site, sources(target)):
            chosen.setdefault(sources(target), target["name"])
    return chosen


def _linked_libraries(site: Site, targets: list[Any]) -> list[str]:
    """A static library is never linked, so what it needs shows only in its users and the cache."""
    links = (target.get("link", {}).get("commandFragments", []) for target in targets)
    found: list[str] = FOUND_FILE.findall(layout.read(site.generated / "CMakeCache.txt"))
    return found + [row["fragment"] for link in links for row in link]


def _installed_headers(site: Site, directories: list[Any]) -> list[Path]:
    installers = (row for directory in directories for row in directory["installers"])
    copied = (row for row in installers if row["type"] in ("file", "directory", "fileSet"))
    entries = (entry for row in copied for entry in row.get("paths", []))
    names = (entry["from"] if isinstance(entry, dict) else entry for entry in entries)
    return layout.headers_among(site.project / name for name in names)
