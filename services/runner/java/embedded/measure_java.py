"""Measures with JaCoCo what the corpora cover of a Java library's own sources.

Each fuzzer replays its corpus with Jazzer's instrumentation off and JaCoCo's agent on. The files
that it leaves are those of measure.py.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from sherpa_build.java.archive import Archive, library_jar
from sherpa_build.java.supplies import Supplies
from sherpa_build.java.yard import Yard
from sherpa_build.recipe import BuildError, Fuzzer, Recipe
from sherpa_build.site import parallel

COUNTERS = {"branches": "BRANCH", "lines": "LINE", "functions": "METHOD"}
REPORT_SHARE, MIN_REPORT_SEC, MAX_REPORT_SEC = 0.2, 1.5, 30
INPUTS_AT_ONCE = 10000
DOUBT = re.compile(
    r"^Running: (.*)$|^harness: doubts (\S+) at (\S+)\((.*)\) in (\S+)$", re.MULTILINE
)
MAX_DOUBTS = 200


class Measurement:
    def __init__(self, yard: Yard, archive: Archive, options: argparse.Namespace) -> None:
        self.yard = yard
        self.options = options
        self.supplies = Supplies.load(yard)
        self.own = {
            str(yard.original(Path(it))) for it in set(archive.units) - set(archive.support)
        }
        self.gaps: list[str] = []
        self.flags = json.loads(Path(__file__).with_name("java_flags.json").read_text())
        self.doubts: dict[tuple[str, str], dict[str, str]] = {}

    def replay(self, fuzzer: Fuzzer) -> None:
        program, corpus = self.options.programs / fuzzer.name, self.options.corpora / fuzzer.name
        inputs = sorted(str(it) for it in corpus.glob("[!.]*")) if program.is_file() else []
        for first in range(0, len(inputs), INPUTS_AT_ONCE):
            batch = inputs[first : first + INPUTS_AT_ONCE]
            # Jazzer's hooks are slow, but keep a library that uses Unsafe from wrecking the JVM.
            if not self.run(program, [self.flags["no_hooks"], *batch]) and not self.run(
                program, batch
            ):
                is_late = self.yard.seconds_left() == 0
                reason = "ran out of time" if is_late else "does not work"
                self.gaps.append(f"the replay of {fuzzer.name} {reason}")
                return

    def run(self, program: Path, arguments: list[str]) -> bool:
        """Returns whether it got to the end."""
        if self.yard.seconds_left() == 0:
            return False
        agent = self.supplies["coverage-agent"][0]
        counts = f"destfile={self.yard.out / program.name}.exec,excludes=com.code_intelligence.*"
        options = f"-Xss1m -Dharness.seconds=1 -javaagent:{agent}={counts}"
        process = subprocess.Popen(
            [program, *self.flags["of"][program.name], *arguments],
            env={**os.environ, "JAVA_OPTS": options, "HARNESS_TRACE": "doubts"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        try:
            output = process.communicate(timeout=self.yard.seconds_left())[1]
        except subprocess.TimeoutExpired:
            process.terminate()
            output = process.communicate()[1]
        self.note_doubts(output.decode(errors="replace"))
        return os.fsencode(f"\nExecuted {arguments[-1]}") in output

    def note_doubts(self, output: str) -> None:
        running = ""
        for path, exception, function, place, call in DOUBT.findall(output):
            running = path.replace(f"{self.options.corpora}/", "fuzz/corpus/") or running
            row = {"exception": exception, "function": function, "call": call, "input": running}
            if exception and len(self.doubts) < MAX_DOUBTS:
                row["place"] = place.removeprefix(f"{self.yard.source}/")
                self.doubts.setdefault((exception, function), row)

    def analyse(self) -> Element:
        yard, xml = self.yard, self.yard.out / "jacoco.xml"
        arguments = [*yard.out.glob("*.exec"), "--classfiles", library_jar(yard), "--xml", xml]
        main = "org.jacoco.cli.internal.Main"
        yard.java(self.supplies["coverage-report"], main, "report", *arguments)
        return ElementTree.parse(xml).getroot()

    def report(self) -> None:
        document, out = self.analyse(), self.yard.out
        # A class names its source by the whole path.
        sources = [it for it in document.iter("sourcefile") if it.get("name") in self.own]
        names = {path: os.path.relpath(path, self.yard.source) for path in self.own}
        files: list[dict[str, Any]] = [
            {"file": names[it.attrib["name"]], **_counts(it)} for it in sources
        ]
        totals = {
            count: {key: sum(row[count][key] for row in files) for key in ("covered", "total")}
            for count in COUNTERS
        }
        records = (_record(names[it.attrib["name"]], it) for it in sources)
        (out / "lcov.info").write_text("".join(records), errors="replace")
        functions = [
            _function(names[owner.attrib["sourcefilename"]], owner, method)
            for owner in document.iter("class")
            if owner.get("sourcefilename") in names
            for method in owner.iter("method")
        ]
        (out / "functions.json").write_text(json.dumps(functions))
        report = {"totals": totals, "gaps": sorted(self.gaps), "files": files}
        doubts = [row for _, row in sorted(self.doubts.items())]
        (out / "coverage.draft").write_text(json.dumps({**report, "doubts": doubts}))
        (out / "coverage.draft").rename(out / "coverage.json")


def _counts(element: Element) -> dict[str, dict[str, int]]:
    counts = {name: {"covered": 0, "total": 0} for name in COUNTERS}
    for name, kind in COUNTERS.items():
        for counter in element.iterfind(f"counter[@type='{kind}']"):
            covered = int(counter.attrib["covered"])
            counts[name] = {"covered": covered, "total": covered + int(counter.attrib["missed"])}
    return counts


def _record(name: str, source: Element) -> str:
    """JaCoCo knows whether a line ran, and not how often."""
    rows = [f"SF:{name}"]
    for line in source.iter("line"):
        number, taken, missed = (int(line.attrib[key]) for key in ("nr", "cb", "mb"))
        rows.append(f"DA:{number},{int(line.attrib['ci'] != '0')}")
        rows += [f"BRDA:{number},0,{it},{int(it < taken)}" for it in range(taken + missed)]
    return "\n".join([*rows, "end_of_record\n"])


def _function(file: str, owner: Element, method: Element) -> dict[str, Any]:
    scope = re.sub(r"[/$]", ".", owner.attrib["name"])
    name = method.attrib["name"].replace("<init>", scope.rpartition(".")[2])
    counts = _counts(method)
    return {
        "name": f"{scope}.{name}",
        "file": file,
        "line": int(method.get("line", 0)),
        "calls": counts["functions"]["covered"],
        "branches": counts["branches"]["total"],
        "covered": counts["branches"]["covered"],
    }


def measure(options: argparse.Namespace) -> None:
    held_back = min(max(options.seconds * REPORT_SHARE, MIN_REPORT_SEC), MAX_REPORT_SEC)
    yard = Yard(Recipe.load(options.fuzz / "recipe.json"), options.fuzz, options.work, options.out)
    archive = Archive.load(yard)
    if not archive:
        raise BuildError("the built library is missing")
    measurement = Measurement(yard, archive, options)
    yard.deadline = time.monotonic() + options.seconds - held_back
    parallel(measurement.replay, yard.recipe.fuzzers)
    yard.deadline = None
    measurement.report()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, required=True)
    for folder in ("--fuzz", "--work", "--corpora", "--out", "--programs"):
        parser.add_argument(folder, type=Path, required=True)
    try:
        measure(parser.parse_known_args()[0])
    except BuildError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
