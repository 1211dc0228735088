"""Measures what the corpora cover of the library's own sources.

It compiles the library again from the commands that build.py recorded, so nothing is configured
twice. When time runs short it reports what it has replayed, and lists the rest under "gaps".
What an earlier measurement has built in the output folder is used as it is.
"""

from __future__ import annotations

import argparse
import bisect
import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from sherpa_build import fuzzers, layout, line_marks, runtime
from sherpa_build.library import Library
from sherpa_build.names import spell, unspell
from sherpa_build.recipe import BuildError, Fuzzer, Recipe
from sherpa_build.site import Site, parallel
from sherpa_build.toolchain import FUZZING_MACROS, Toolchain
from sherpa_build.units import Unit

PROFILE = "-fprofile-instr-generate"
# Relocation lets the runtime map the counters onto the profile, which %c in its name asks for.
COVERAGE = ["-O0", PROFILE, "-fcoverage-mapping", "-mllvm", "-runtime-counter-relocation"]
# In the name of a profile of inputs that make an allocation fail.
FAILED = "+failed"
COUNTS = ("branches", "lines", "functions")
# Of the time, replaying leaves this share for the report, within these bounds.
REPORT_SHARE, MIN_REPORT_SEC, MAX_REPORT_SEC = 0.2, 0.7, 30


class Measurement:
    def __init__(self, site: Site, library: Library, corpora: Path) -> None:
        self.site = site
        self.library = library
        self.corpora = corpora
        self.gaps: list[str] = []
        self.limits = json.loads(Path(__file__).with_name("limits.json").read_text())
        self.archive = site.out / "library.a"
        self.driver = site.out / "driver.o"
        self.runtime: list[str] = []  # what links it in
        self.mapped: list[str] = []  # the objects and programs that say which code exists

    def compile(self, unit: Unit, name: str) -> Unit:
        flags = [*FUZZING_MACROS, *COVERAGE, *self.site.spellings(self.site.copy)]
        return unit.compile(self.site, flags, self.site.out / f"{name}.o")

    def obtain_library(self) -> None:
        record = self.site.out / "library.json"
        for profile in self.site.out.glob("*.profraw"):
            profile.unlink()
        if record.is_file():
            self.mapped, self.gaps, *self.runtime = json.loads(record.read_text())
            return
        self.build_library()
        record.write_text(json.dumps([self.mapped, self.gaps, *self.runtime]))

    def build_library(self) -> None:
        site, toolchain = self.site, self.site.toolchain
        source = Path(__file__).with_name("coverage_driver.c")
        site.must_run([*toolchain.compilers["c"], "-c", str(source), "-o", str(self.driver)])
        self.runtime = runtime.link_arguments(site, site.out, [])

        units = parallel(
            lambda row: self.compile(row[1], str(row[0])), enumerate(self.library.units)
        )
        self.gaps += [
            f"{site.shorten(unit.file)} did not compile" for unit in units if unit.failure
        ]
        objects = [unit.object for unit in units if unit.object]
        site.must_run([toolchain.tool("ar"), "qcs", str(self.archive), *objects])
        self.mapped += [unit.object for unit in units if unit.object and not unit.is_assembly]
        if not units:
            self.map_headers()

    def map_headers(self) -> None:
        """Counts the headers that no harness includes, if they can all be compiled together."""
        source = self.site.out / "headers.txt"
        lines = [f'#include "{header}"\n' for header in layout.own_headers(self.site)]
        source.write_bytes(os.fsencode("".join(lines)))
        unit = fuzzers.unit_using(self.site, self.library, source, self.library.language)
        self.mapped += filter(None, [self.compile(unit, "headers").object])

    def replay(self, fuzzer: Fuzzer, failures: Path | None = None) -> None:
        """Its corpus, or its inputs among those that make an allocation fail."""
        corpus = (failures or self.corpora) / fuzzer.name
        if not corpus.is_dir() or not any(corpus.iterdir()):
            return
        limits = self.limits.get(fuzzer.name, {})
        variables = {f"COVERAGE_{key.upper()}": str(value) for key, value in limits.items()}
        try:
            program = self.link(fuzzer)
            self.mapped += {str(program)} - set(self.mapped)
            profile = f"{program}{FAILED if failures else ''}%c.profraw"
            subprocess.run(
                [program, corpus],
                env={**os.environ, **variables, "LLVM_PROFILE_FILE": profile},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=self.site.seconds_left(),
                check=True,
            )
        except (BuildError, subprocess.SubprocessError):
            late = self.site.seconds_left() == 0
            reason = "ran out of time" if late else "does not work without the sanitizers"
            self.gaps.append(f"the replay of {fuzzer.name} {reason}")

    def link(self, fuzzer: Fuzzer) -> Path:
        site = self.site
        name = f"fuzzer-{fuzzer.name}"
        if (site.out / name).is_file():
            return site.out / name
        harness = self.compile(fuzzers.harness_unit(site, self.library, fuzzer), name)
        if harness.failure:
            raise BuildError(harness.failure)
        command = [*site.toolchain.linker(), PROFILE, "-o", str(site.out / name), harness.object]
        command += [str(self.driver), *self.runtime, str(self.archive)]
        command += fuzzers.dependencies(site, self.library)
        if site.recipe.harness.archives:
            # The project's own build made them, so they call the sanitizers.
            command.append("-fsanitize=address,undefined")
        site.must_run(command)
        return site.out / name

    def export(self, profiles: list[Path], *forms: str) -> list[str]:
        """What llvm-cov prints for each of these options."""
        site, tool = self.site, self.site.toolchain.tool
        profile, empty = site.out / "merged.profdata", site.out / "empty.proftext"
        empty.touch()
        raw = [str(path) for path in [empty, *profiles]]
        site.must_run([tool("profdata"), "merge", "--failure-mode=all", "-o", str(profile), *raw])

        command = [tool("cov"), "export", f"-instr-profile={profile}"]
        command += [f"-object={path}" for path in self.mapped]
        return parallel(_output, ([*command, form] for form in forms))

    def own_branches(self, summary: str) -> int:
        rows = json.loads(summary)["data"][0]["files"]
        own = (row for row in rows if self.own_name(row["filename"]))
        return sum(row["summary"]["branches"]["covered"] for row in own)

    def own_name(self, filename: str) -> str | None:
        """The path in the repository of a file that counts."""
        path = os.path.normpath(filename)
        is_own = layout.role(self.site, Path(unspell(path))) == layout.Role.OWN
        return os.path.relpath(path, self.site.copy) if is_own else None

    def by_origin(self, name: str, record: str) -> dict[str, str]:
        """Splits the lcov record of a generated source by #line directives, which clang ignores."""
        source = self.site.copy / unspell(name)
        folders = (unit.directory for unit in self.library.units if unit.path == source)
        places = line_marks.origins(source, Path(next(folders, source.parent)))
        owners = {path: self.own_name(spell(str(path))) for path, _ in set(places.values())}
        if not any(owners.values()):
            return {name: record}
        parts: dict[str, str] = defaultdict(str)
        homes: dict[str, str] = {}  # of each function
        for kind, number, rest in re.findall(r"^(FN|FNDA|DA|BRDA):(\d+),(.*)$", record, re.M):
            path, line = places.get(int(number), (source, 0))
            home = owners.get(path)
            if kind == "FNDA":
                parts[homes.get(rest, name)] += f"{kind}:{number},{rest}\n"
                continue
            parts[home or name] += f"{kind}:{line if home else number},{rest}\n"
            homes[rest] = home or name
        return parts

    def demangle(self, functions: list[dict[str, Any]]) -> None:
        """Gives C++ functions their qualified names, if the toolchain has the tool for it."""
        mangled = [row for row in functions if row["name"].startswith("_Z")]
        if not mangled:
            return
        with contextlib.suppress(BuildError, OSError):
            # LLVM's has this flag only from version 18 on.
            command = [
                shutil.which("c++filt") or self.site.toolchain.tool("cxxfilt"),
                "--no-params",
            ]
            names = _output(command, "".join(f"{row['name']}\n" for row in mangled))
            for row, name in zip(mangled, names.splitlines()):
                row["name"] = _without_arguments(name)

    def report(self) -> None:
        profiles = list(self.site.out.glob("*.profraw"))
        summary, lcov = self.export(profiles, "-summary-only", "-format=lcov")
        usual = [path for path in profiles if FAILED not in path.name]
        (without,) = [summary] if usual == profiles else self.export(usual, "-summary-only")
        by_failures = self.own_branches(summary) - self.own_branches(without)
        summaries = json.loads(summary)["data"][0]["files"]
        summaries = [row for row in summaries if row["summary"]["lines"]["count"] > 0]
        names = {row["filename"]: self.own_name(row["filename"]) for row in summaries}
        counts = {names[row["filename"]] or "": _counts(row["summary"]) for row in summaries}
        records: dict[str, str] = defaultdict(str)
        for record in lcov.split("end_of_record\n"):
            first, _, rest = record.partition("\n")
            if name := names.get(first.removeprefix("SF:")):
                for origin, part in self.by_origin(name, rest).items():
                    records[origin] += part
                    if origin != name:
                        _move_counts(part, counts[name], counts.setdefault(origin, _no_counts()))
        files: list[dict[str, Any]] = [
            {"file": name, **row} for name, row in sorted(counts.items()) if name
        ]
        totals = {
            count: {key: sum(row[count][key] for row in files) for key in ("covered", "total")}
            for count in COUNTS
        }

        functions: list[dict[str, Any]] = []
        with (self.site.out / "lcov.info").open("w", errors="replace") as file:
            for name, record in records.items():
                file.write(f"SF:{name}\n{record}end_of_record\n")
                functions += _functions(name, record)
        self.demangle(functions)
        (self.site.out / "functions.json").write_text(json.dumps(functions))
        draft = self.site.out / "coverage.draft"
        report = {"totals": totals, "gaps": sorted(self.gaps), "files": files}
        draft.write_text(json.dumps(report | {"by_failed_allocations": by_failures}))
        draft.rename(self.site.out / "coverage.json")


def _counts(summary: Any) -> dict[str, Any]:
    return {n: {"covered": summary[n]["covered"], "total": summary[n]["count"]} for n in COUNTS}


def _no_counts() -> dict[str, Any]:
    return {name: {"covered": 0, "total": 0} for name in COUNTS}


def _move_counts(record: str, source: dict[str, Any], target: dict[str, Any]) -> None:
    """Those of an lcov record, from one file to another. Their sum stays what llvm-cov gave."""
    for name, row in zip(COUNTS, (r"BRDA:.*,([\d-]+)$", r"DA:\d+,(\d+)", r"FNDA:(\d+),")):
        hits = [count not in ("-", "0") for count in re.findall(f"(?m)^{row}", record)]
        covered = min(sum(hits), source[name]["covered"])
        missed = min(hits.count(False), source[name]["total"] - source[name]["covered"])
        for key, moved in (("covered", covered), ("total", covered + missed)):
            source[name][key] -= moved
            target[name][key] += moved


def _functions(file: str, record: str) -> list[dict[str, Any]]:
    """The functions in one file's lcov record. Those on one line, as a template's are, are one.

    The record does not say where a function ends, so it has the branches up to the next one.
    """
    calls = {name: int(count) for count, name in re.findall(r"^FNDA:(\d+),(.*)$", record, re.M)}
    rows: dict[int, dict[str, Any]] = {}
    for line, symbol in re.findall(r"^FN:(\d+),(.*)$", record, re.M):
        # A static function's symbol starts with its file.
        name = re.split("[:;]", symbol)[-1]
        blank = dict(name=name, file=file, line=int(line), calls=0, branches=0, covered=0)
        rows.setdefault(int(line), blank)["calls"] += calls.get(symbol, 0)
    starts = sorted(rows)
    for line, taken in re.findall(r"^BRDA:(\d+),.*,([\d-]+)$", record, re.M):
        if position := bisect.bisect(starts, int(line)):
            row = rows[starts[position - 1]]
            row["branches"] += 1
            row["covered"] += taken not in ("-", "0")
    return [rows[line] for line in starts]


def _without_arguments(name: str) -> str:
    """A C++ name without its template arguments and ABI tags."""
    scope, operator, symbol = name.partition("::operator")
    count = 1
    while count:
        scope, count = re.subn(r"<[^<>]*>|\[abi:\w+\]", "", scope)
    return scope + operator + symbol


def _output(command: list[str], given: str = "") -> str:
    done = subprocess.run(command, input=given, capture_output=True, errors="replace")
    if done.returncode != 0:
        raise BuildError(f"{Path(command[0]).name} failed: {done.stderr}")
    return done.stdout


def measure(options: argparse.Namespace) -> None:
    held_back = min(max(options.seconds * REPORT_SHARE, MIN_REPORT_SEC), MAX_REPORT_SEC)
    deadline = time.monotonic() + options.seconds - held_back
    recipe = Recipe.load(options.fuzz / "recipe.json")
    site = Site(recipe, Toolchain.find(os.environ), options.fuzz, options.work, options.out)
    library = Library.load(site)
    if not library:
        raise BuildError("the built library is missing")

    measurement = Measurement(site, library, options.corpora)
    # Without the whole library there is no total, so only the sandbox's deadline ends this part.
    measurement.obtain_library()
    site.deadline = deadline
    parallel(measurement.replay, [row for row in recipe.fuzzers if row.name != options.skip])
    for row in recipe.fuzzers if options.failures else []:
        measurement.replay(row, options.failures)
    site.deadline = None
    if not any(site.out.glob("*.profraw")) and measurement.gaps:
        raise BuildError(measurement.gaps[0])
    measurement.report()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, required=True)
    parser.add_argument("--skip", metavar="FUZZER", help="one that was never built")
    parser.add_argument("--failures", type=Path, help="inputs that make an allocation fail")
    for folder in ("--fuzz", "--work", "--corpora", "--out", "--programs"):
        parser.add_argument(folder, type=Path, required=True)
    try:
        measure(parser.parse_args())
    except BuildError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
