"""The checks' bench for Java."""

from __future__ import annotations

import contextlib
import copy
import io
import os
import re
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from check_site import WORK, Bench, Failed, Line, NotAvailable, Tracer, old_numbers
from check_tests import ALL, MAX_SECONDS, SHARE_OF_TIME, Suite
from sherpa_build.java import project
from sherpa_build.java.archive import FAULTY_FILE, Archive, library_jar, pack
from sherpa_build.java.launchers import Bindery
from sherpa_build.java.maven import Resolver
from sherpa_build.java.module import Module
from sherpa_build.java.supplies import Supplies, key
from sherpa_build.java.yard import Yard, class_path
from sherpa_build.recipe import BuildError, Recipe

MAX_COMPILATIONS = 4


@dataclass
class LineTracer:
    """Every line reports for itself, so each is a block."""

    program: Path
    flags: list[str]
    lines: list[Line | None]
    starts: dict[Line, str]

    def lines_within(self, starts: set[Line]) -> set[Line]:
        return starts

    def trace(self, inputs: list[Path]) -> dict[Path, set[Line]]:
        traces = {}
        while inputs:
            done = subprocess.run(
                [self.program, *self.flags, *inputs],
                env={**os.environ, "HARNESS_TRACE": "doubts"},
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
            )
            runs = done.stderr.decode(errors="replace").split("\nRunning: ")[1:]
            for path, output in zip(inputs, runs):
                row = re.search(r"^lines:\t(.*)$", output, re.MULTILINE)
                if row and not re.search(r"^(harness: doubts|== Java Exception)", output, re.M):
                    traces[path] = set(map(_line, filter(None, row[1].split("\t"))))
            # A hang ends the process.
            inputs = inputs[max(len(runs), 1) :]
        return traces


def _line(place: str) -> Line:
    number, _, file = place.partition(":")
    return file, int(number)


class JavaBench(Bench):
    site: Yard

    def __init__(self, request: dict[str, Any], yard: Yard) -> None:
        super().__init__(request, yard)
        archive = Archive.load(yard)
        if not archive:
            raise BuildError("the built library is missing")
        self.archive = archive
        self.units = list(map(Path, archive.units))
        self.compiled: set[str] = set()

    def classes(self, version: str) -> Path:
        """Makes the copy that version, and compiles it unless that is done."""
        for path, text in self.edited(version):
            self.site.locate(path).write_bytes(text)
        folder = self.scratch / f"classes-{version}"
        if version not in self.compiled:
            done = self.archive.compile(self.site, folder)
            if not done.ok:
                raise Failed(done.output)
            self.compiled.add(version)
        return folder

    def build(self) -> None:
        yard = self.site
        numbers = {}
        for path, text in self.edited("after"):
            if path.is_relative_to(yard.source):
                if yard.locate(path) not in self.units:
                    raise Failed(f"Failed: {path} is no part of the library, so it may not change.")
                numbers[yard.locate(path)] = old_numbers(path.read_bytes(), text)
        classes = self.classes("after")
        pack(yard, library_jar(yard), classes, self.units, self.archive.resources, numbers)
        said = io.BytesIO()
        with contextlib.redirect_stdout(io.TextIOWrapper(said)):
            if not Bindery(yard, self.archive).build_all():
                raise Failed(said.getvalue().decode(errors="replace"))

    def tracers(self) -> list[Tracer]:
        return [self._tracer("before"), self._tracer("after")]

    def _tracer(self, version: str) -> Tracer:
        yard, folder = self.site, self.scratch / f"traced-{version}"
        bindery = Bindery(yard, self.archive)
        folder.mkdir()
        classes = self.classes(version)
        bindery.write_script(self.fuzzer, folder)
        jars = [folder / library_jar(yard).name, folder / f"{self.fuzzer.name}.jar"]
        pack(yard, jars[0], classes, self.units, self.archive.resources, traced_entry="")
        bindery.compile(self.fuzzer, jars[1], is_traced=True)
        tracer = LineTracer(folder / self.fuzzer.name, self.request["java_trace_flags"], [], {})
        for jar in jars:
            for row in Path(f"{jar}.lines").read_text().splitlines():
                name, first, place = row.split(" ", 2)
                tracer.lines.append(_line(place))
                tracer.starts[_line(place)[0], int(first)] = name
        return tracer

    def compare_tests(self) -> None:
        described = project.describe(self.site, self.site.copy, Resolver(self.site).fetch_pom)
        after = self._run_tests("after", described)
        before = after if ALL in after.passed else self._run_tests("before", described)
        after.require_all_of(before)
        if not before.passed:
            raise NotAvailable

    def _run_tests(self, version: str, described: project.Project) -> Suite:
        """With JUnit's own launcher, since the project's build would need its plugins."""
        yard = copy.copy(self.site)
        library = self.classes(version)
        yard.deadline = time.monotonic() + min(self.seconds_left() * SHARE_OF_TIME, MAX_SECONDS)
        suite, is_whole = Suite(set(), ""), True
        try:
            for module in described.own:
                if project.files_in(module.tests):
                    is_whole &= self._run_module(yard, module, described, library, suite)
        except BuildError as error:
            if version == "before":
                raise BuildError(f"the project's tests did not finish: {error}") from error
            return Suite(set(), f"The tests failed to finish: {error}")
        suite.passed |= {ALL} if is_whole and suite.passed else set()
        return suite

    def _run_module(
        self, yard: Yard, module: Module, described: project.Project, library: Path, suite: Suite
    ) -> bool:
        """Returns whether all its tests have compiled and passed."""
        supplies = Supplies.load(yard)
        classes, reports = self.scratch / "test-classes", self.scratch / "reports"
        helpers = [
            it for it in described.others if it.name in {d.name for d in module.dependencies}
        ]
        jars = [*supplies["junit"], library, *map(Path, self.archive.resources)]
        jars += [*self.archive.dependencies, *supplies[key("tests", module)], *supplies["jazzer"]]
        jars += [*module.test_resources, *(folder for it in helpers for folder in it.resources)]
        sources = project.files_in([*module.tests, *(f for it in helpers for f in it.sources)])
        wanted = len(sources)
        for _ in range(MAX_COMPILATIONS):
            done = yard.javac(sources, classes, jars, ["-encoding", module.encoding or "UTF-8"])
            if done.ok:
                break
            suite.output += done.output[:2000]
            faulty = set(map(Path, FAULTY_FILE.findall(done.output)))
            sources = [path for path in sources if path not in faulty]
        else:
            return False

        shutil.rmtree(reports, ignore_errors=True)
        openings = (f"--add-opens={it}=ALL-UNNAMED" for it in self.archive.openings)
        command = ["java", "-ea", *openings, "-cp", class_path([classes, *jars])]
        command += ["org.junit.platform.console.ConsoleLauncher", "execute", "--disable-banner"]
        command += ["--details=none", f"--scan-class-path={classes}", f"--reports-dir={reports}"]
        done = yard.run(command, module.folder)
        suite.output += done.output[-4000:]
        for report in reports.glob("*.xml"):
            for case in ElementTree.parse(report).iter("testcase"):
                if not any(it.tag in ("failure", "error", "skipped") for it in case):
                    suite.passed.add(f"{case.get('classname')}.{case.get('name')}")
        return done.ok and len(sources) == wanted


def open_bench(request: dict[str, Any], recipe: Recipe) -> Bench:
    return JavaBench(request, Yard(recipe, WORK / "fuzz", WORK / "build", WORK / "out"))
