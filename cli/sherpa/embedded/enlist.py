"""Finds how the project's own test runner would run findings' programs, and tries that.

The question has the `programs`, by their findings' ids. The library is built, and the work folder
has the job's source in before/. A program is a test if it fails there and passes in the checkout.
The answer has the `tests`, the `files` to write, the text to `append` to others, and the `command`
that runs them.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import errand
from sherpa_build import fuzzers, ladder, layout, make, roots
from sherpa_build.library import Library
from sherpa_build.recipe import BuildError
from sherpa_build.site import walk

SANITIZERS = "-g -fsanitize=address,undefined -fno-sanitize-recover=all"
NOTE = "Each program here has crashed the library. Most faults show only under the sanitizers."
MESON_LIBRARY = re.compile(r"^\s*(\w+)\s*=\s*(?:both_libraries|\w*library)\s*\(", re.MULTILINE)
TEST_GOAL = re.compile(r"^(check|tests?)\s*:(?![:=])", re.MULTILINE)
SHOWN_LINES = 12


@dataclass(frozen=True)
class Subject:
    site: errand.Witness
    library: Library
    root: Path  # the folder that the build starts in, from the repository's root
    folder: str  # of the tests, from there
    programs: list[str]  # the names of its files, old and new

    def read(self, name: str) -> str:
        return layout.read(self.site.source / self.root / name)

    def own_paths(self, paths: list[str]) -> list[str]:
        """From `root`, those that the repository has."""
        own = (it for it in map(Path, paths) if it.is_relative_to(self.site.copy))
        kept = (it for it in own if not self.site.is_generated(it))
        return [os.path.relpath(it, self.site.copy / self.root) for it in kept]


@dataclass(frozen=True)
class Runner:
    files: dict[str, str]  # in the folder of the tests
    prepare: list[str]
    run_all: str
    run_one: str  # with NAME for a test's
    hooks: dict[str, str] = field(default_factory=dict)  # what build files gain at their end


def cmake_target(subject: Subject) -> str:
    """The library target with most sources."""
    replies = (subject.site.generated / ".cmake/api/v1/reply").glob("target-*.json")
    targets = [json.loads(path.read_bytes()) for path in sorted(replies)]
    own = {unit.path.name for unit in subject.library.units if unit.own}
    sizes = {
        (sum(Path(row["path"]).name in own for row in it["sources"]), it["type"]): it["name"]
        for it in targets
        if it["type"] in ("STATIC_LIBRARY", "SHARED_LIBRARY")
    }
    return str(sizes[max(sizes)]) if sizes else ""


def with_ctest(subject: Subject) -> Runner | None:
    target = cmake_target(subject)
    folders = " ".join(
        json.dumps(f"${{PROJECT_SOURCE_DIR}}/{it}", ensure_ascii=False)
        for it in subject.own_paths(subject.library.include_dirs)
    )
    text = f"""\
# {NOTE}
file(GLOB programs CONFIGURE_DEPENDS *.c *.cc)
add_custom_target(regressions)
foreach(program ${{programs}})
  get_filename_component(name ${{program}} NAME_WE)
  add_executable(${{name}} ${{program}})
  target_include_directories(${{name}} PRIVATE $<TARGET_PROPERTY:{target},INCLUDE_DIRECTORIES>
                             {folders})
  target_link_libraries(${{name}} PRIVATE {target})
  add_dependencies(regressions ${{name}})
  add_test(NAME regression.${{name}} COMMAND ${{name}})
endforeach()
"""
    hook = f"include(CTest)\nif(BUILD_TESTING)\n  add_subdirectory({subject.folder})\nendif()\n"
    options = shlex.join(subject.site.recipe.library.options)
    prepare = [
        f"cmake -S . -B sanitized -DBUILD_TESTING=ON {options}".strip(),
        "cmake --build sanitized --target regressions",
    ]
    run = "ctest --test-dir sanitized --no-tests=error --output-on-failure -R regression."
    runner = Runner({"CMakeLists.txt": text}, prepare, run, f"{run}NAME", {"CMakeLists.txt": hook})
    return runner if target else None


def with_meson(subject: Subject) -> Runner | None:
    builds = (it for it in walk(subject.site.source / subject.root) if it.name == "meson.build")
    own = (it for it in builds if "subprojects" not in it.parts)
    texts = map(layout.read, sorted(own, key=lambda it: len(it.parts)))
    variable = next((name for text in texts for name in MESON_LIBRARY.findall(text)), "")
    folders = [f"../../{it}" for it in subject.own_paths(subject.library.include_dirs)]
    text = f"""\
# {NOTE}
foreach program : {subject.programs!r}
  name = program.split('.')[0]
  test(name, executable(name, program, link_with: {variable},
                        include_directories: {folders!r}),
       suite: 'regressions')
endforeach
"""
    options = shlex.join(subject.site.recipe.library.options)
    prepare = [f"meson setup sanitized -Db_lundef=false {options}".strip()]
    run = "meson test -C sanitized --suite regressions"
    hooks = {"meson.build": f"subdir('{subject.folder}')\n"}
    return Runner({"meson.build": text}, prepare, run, f"{run} NAME", hooks) if variable else None


def make_hooks(subject: Subject) -> dict[str, str]:
    if subject.read("Makefile.am"):
        rule = f"check-regressions: all\n\tsh $(srcdir)/{subject.folder}/run.sh\n"
        return {"Makefile.am": f"check-local: check-regressions\n{rule}"}
    name = next(filter(subject.read, ("Makefile.in", *make.MAKEFILES)), "")
    goal = TEST_GOAL.search(subject.read(name)) if name else None
    rule = f".PHONY: check-regressions\ncheck-regressions:\n\tsh {subject.folder}/run.sh\n"
    return {name: f"{goal[1] if goal else 'check'}: check-regressions\n{rule}"} if name else {}


def with_script(subject: Subject) -> Runner:
    """It compiles the library's sources into each program, so it needs no build of the library."""
    site, library = subject.site, subject.library
    units = [site.as_in_repository(unit) for unit in library.units]
    macros = (flag for unit in units for flag in unit.flags if flag.startswith("-D"))
    flags = [*library.flags, *macros, *(f"-I{folder}" for folder in library.include_dirs)]
    sources = (word for unit in units for word in (f"-x{unit.language}", unit.file))
    needed = (it for it in fuzzers.dependencies(site, library) if it.startswith("-l"))
    compiler = "${CXX:-c++}" if library.language == "c++" else "${CC:-cc}"
    up = os.path.relpath(".", subject.root / subject.folder)
    text = f"""\
#!/bin/sh
# {NOTE}
# Runs all of them, or the one that is named.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
cd "$here/{up}"
test=$(mktemp)
trap 'rm -f "$test"' EXIT
for program in "$here"/${{1:-*}}.c*; do
    echo "$program"
    {compiler} {SANITIZERS} -w "$program" -o "$test" \\
        {shlex.join(site.relative(dict.fromkeys(flags)))} \\
        {shlex.join(site.relative(sources))} {shlex.join(needed)}
    "$test"
done
"""
    hooks = make_hooks(subject) if library.system in ("make", "configure", "autotools") else {}
    setup = {"autotools": ["autoreconf -i", "./configure"], "configure": ["./configure"]}
    script = f"sh {subject.folder}/run.sh"
    run_all = "make check-regressions" if hooks else script
    return Runner({"run.sh": text}, setup.get(library.system, []), run_all, f"{script} NAME", hooks)


NATIVE: dict[str, Callable[[Subject], Runner | None]] = {"cmake": with_ctest, "meson": with_meson}


def edits(subject: Subject, runner: Runner, programs: dict[str, str]) -> dict[str, dict[str, str]]:
    """Meson's list of the programs is written anew. Any other file that is there may be edited."""
    folder = subject.root / subject.folder
    files = {
        name: text
        for name, text in runner.files.items()
        if name == "meson.build" or not subject.read(f"{subject.folder}/{name}")
    }
    append = {}
    for name, hook in runner.hooks.items():
        text = (subject.site.source / subject.root / name).read_bytes()
        if subject.folder.encode() not in text:
            ending = "\r\n" if b"\r\n" in text else "\n"
            gap = "\n" if text.endswith(b"\n") else "\n\n"
            append[str(subject.root / name)] = (gap + hook).replace("\n", ending)
    return {
        "files": {str(folder / name): text for name, text in (files | programs).items()},
        "append": append,
    }


def failing(subject: Subject, runner: Runner, source: Path, programs: dict[str, str]) -> set[str]:
    """The programs that fail in a copy of the source, once it has the tests."""
    site, stage = subject.site, errand.WORK / "stage"
    shutil.rmtree(stage, ignore_errors=True)
    shutil.copytree(source, stage, symlinks=True, ignore=ladder.STALE)
    # The job's source may be older than the tests that the checkout has.
    kept = site.source / subject.root / subject.folder
    if kept.is_dir():
        shutil.copytree(kept, stage / subject.root / subject.folder, dirs_exist_ok=True)
    for name in runner.hooks:
        shutil.copyfile(site.source / subject.root / name, stage / subject.root / name)
    change = edits(subject, runner, programs)
    for mode, texts in (("wb", change["files"]), ("ab", change["append"])):
        for name, text in texts.items():
            (stage / name).parent.mkdir(parents=True, exist_ok=True)
            with (stage / name).open(mode) as file:
                file.write(text.encode())
    site.project = stage / subject.root
    environment = site.toolchain_environment(SANITIZERS)
    for line in runner.prepare:
        done = site.run_script(["sh", "-c", line], environment)
        if not done.ok:
            cause = done.from_line_with("rror").splitlines()[:SHOWN_LINES]
            raise BuildError("\n".join([f"`{line}` fails", *cause]))
    del environment["ASAN_OPTIONS"]
    lines = {name: runner.run_one.replace("NAME", Path(name).stem) for name in programs}
    return {it for it in lines if not site.run_script(["sh", "-c", lines[it]], environment).ok}


def subject_of(site: errand.Witness, library: Library, new: list[str]) -> Subject:
    (rung,) = (it for it in ladder.RUNGS if it.name == library.system)
    root = (rung.find_project(roots.candidates(site)) or site.root).relative_to(site.copy)
    tests = next((it for it in ("tests", "test") if (site.source / root / it).is_dir()), "tests")
    folder = f"{tests}/regressions"
    old = (path.name for path in (site.source / root / folder).glob("*.c*"))
    return Subject(site, library, root, folder, sorted({*old, *new}))


def as_test(program: Path) -> str:
    """A program ends at its crash, so it releases nothing unless a leak is what it shows."""
    text = layout.read(program)
    linkage = "" if program.suffix == ".c" else 'extern "C" '
    leave = f"{linkage}int __lsan_is_turned_off(void) {{ return 1; }}"
    is_of_leak = program.parent.name.startswith("memory-leak")
    return text if is_of_leak else f"{text}\n/* This test is not about leaks. */\n{leave}\n"


def answer(site: errand.Witness, question: dict[str, Any]) -> object:
    library = Library.load(site) or site.build_library()
    programs = {
        f"{name}{Path(path).suffix}": as_test(errand.GIVEN / name / Path(path).name)
        for name, path in question["programs"].items()
    }
    causes = []
    for plan in filter(None, (NATIVE.get(library.system), with_script)):
        subject = subject_of(site, library, list(programs))
        try:
            if not (runner := plan(subject)):
                continue
            told = failing(subject, runner, errand.WORK / "before", programs)
            told -= failing(subject, runner, site.source, programs)
        except BuildError as error:
            causes.append(str(error))
            continue
        if told:
            subject = subject_of(site, library, list(told))
            runner = plan(subject) or runner
            where = [f"cd {shlex.quote(str(subject.root))}"] if subject.root.parts else []
            flags = f"export CFLAGS='{SANITIZERS}' CXXFLAGS='{SANITIZERS}'"
            setup = [flags] if plan is not with_script else []
            return edits(subject, runner, {name: programs[name] for name in told}) | {
                "tests": sorted(Path(name).stem for name in told),
                "command": " && ".join([*where, *setup, *runner.prepare, runner.run_all]),
            }
    raise BuildError(next(iter(causes), "no program fails on the job's source and passes on yours"))


errand.run(answer)
