"""The project's own tests, built by its own build system with no instrumentation."""

from __future__ import annotations

import copy
import re
import shutil
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from check_site import Bench, Failed, NotAvailable
from sherpa_build import layout
from sherpa_build.ladder import STALE
from sherpa_build.recipe import BuildError
from sherpa_build.site import JOBS, Site

# Of the time that is left, one run may take this share, since there may be two and other checks.
SHARE_OF_TIME, MAX_SECONDS = 0.35, 900
PASSED = re.compile(
    r"^.*Test +#\d+: (\S+) .* Passed |^ *\d+/\d+ (.+?) +OK +[\d.]+s|^PASS: (\S+)", re.MULTILINE
)
TEST_OPTION = re.compile(r"option\s*\(\s*((?:\w*_)?(?:unit)?test(?:s|ing)?)\s", re.IGNORECASE)
OTHER_OPTION = re.compile(r"(^|_)(no|disable|skip|without|fuzz|valgrind)_", re.IGNORECASE)
ALL = "the whole suite"

Commands = list[list[str]]


def with_cmake(project: Path) -> Commands:
    text = "\n".join(map(layout.read, project.rglob("CMakeLists.txt")))
    if not (project / "CMakeLists.txt").is_file() or not re.search(r"(?i)test", text):
        return []
    switches = [name for name in TEST_OPTION.findall(text) if not OTHER_OPTION.search(name)]
    options = [f"-D{name}=ON" for name in dict.fromkeys(["BUILD_TESTING", *switches])]
    return [
        ["cmake", "-B", "_tests", "-GNinja", "-DCMAKE_POLICY_VERSION_MINIMUM=3.5", *options],
        ["cmake", "--build", "_tests", "--", "-k0"],
        ["ctest", "--test-dir", "_tests", "--output-on-failure", "--no-tests=error", f"-j{JOBS}"],
    ]


def with_meson(project: Path) -> Commands:
    text = "\n".join(map(layout.read, project.rglob("meson.build")))
    if not (project / "meson.build").is_file() or not re.search(r"\btest\s*\(", text):
        return []
    return [["meson", "setup", "_tests"], ["meson", "test", "-C", "_tests", "--print-errorlogs"]]


def with_make(project: Path) -> Commands:
    names = ("GNUmakefile", "Makefile", "makefile", "Makefile.in", "Makefile.am")
    text = "\n".join(layout.read(project / name) for name in names if (project / name).is_file())
    target = re.search(r"^(check|tests?)\s*:", text, re.MULTILINE)
    automake = any("TESTS" in layout.read(path) for path in project.rglob("Makefile.am"))
    if not target and not automake:
        return []
    has_script, has_input = (project / "configure").is_file(), (project / "configure.ac").is_file()
    return [
        *([["autoreconf", "-fi"]] if has_input and not has_script else []),
        *([["sh", "./configure"]] if has_input or has_script else []),
        ["make", "-k", target[1] if target else "check"],
    ]


SYSTEMS: tuple[Callable[[Path], Commands], ...] = (with_cmake, with_meson, with_make)


@dataclass
class Suite:
    passed: set[str]
    output: str

    def require_all_of(self, before: Suite) -> None:
        if lost := ", ".join(sorted(before.passed - self.passed)):
            raise Failed(f"{self.output}\nThese passed before and have failed now: {lost}")


def run_suite(bench: Bench, given: Site, version: str, project: Path, commands: Commands) -> Suite:
    tree = bench.scratch / "tests"
    shutil.rmtree(tree, ignore_errors=True)
    shutil.copytree(bench.site.source, tree, symlinks=True, ignore=STALE)
    for path, text in bench.edited(version):
        (tree / path.relative_to(bench.site.source)).write_bytes(text)

    limit = min(bench.seconds_left() * SHARE_OF_TIME, MAX_SECONDS)
    site = copy.copy(given)
    site.deadline = time.monotonic() + limit
    compilers = site.toolchain.compilers
    environment = {**site.environment, "CC": compilers["c"][0], "CXX": compilers["c++"][0]}
    directory = tree / project.relative_to(site.source)
    output, ok = "", False
    for command in commands:
        try:
            done = site.run(command, directory, environment)
        except (BuildError, OSError) as error:
            if version == "before":
                # Tests that cannot finish are not tests that the project lacks.
                raise BuildError(f"the project's tests did not finish: {error}") from error
            return Suite(set(), f"{output}The tests failed to finish: {error}")
        output, ok = output + done.output, done.ok
    names = {"".join(groups) for groups in PASSED.findall(output)}
    return Suite(names | ({ALL} if ok else set()), output.replace(f"{tree}/", "src/"))


def compare(bench: Bench, site: Site) -> None:
    """By the first build system under which some test passes."""
    folders = dict.fromkeys([site.source / site.recipe.library.subdir, site.source])
    found = ((folder, system(folder)) for folder in folders for system in SYSTEMS)
    for project, commands in (row for row in found if row[1]):
        after = run_suite(bench, site, "after", project, commands)
        before = (
            after if ALL in after.passed else run_suite(bench, site, "before", project, commands)
        )
        after.require_all_of(before)
        if before.passed:
            return
    raise NotAvailable
