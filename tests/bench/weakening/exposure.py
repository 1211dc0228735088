"""Builds one library with its guards behind the switch, and replays each side's corpora on it."""

from __future__ import annotations

import dataclasses
import json
import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from sherpa_build import fuzzers
from sherpa_build.site import Site, walk

from . import draw, guards, workshop

HERE = Path(__file__).parent
OPTIONS = "detect_leaks=0:handle_abort=1:handle_sigill=1:handle_sigtrap=1:detect_odr_violation=0"
SANITIZERS = {
    "ASAN_OPTIONS": f"{OPTIONS}:max_allocation_size_mb=2048:symbolize=0",
    "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1:symbolize=0",
}
FRAME = re.compile(r"^ *#(\d+) 0x\w+ +(?:\((.+?)\+(0x\w+)\))?", re.MULTILINE)
SHORTEST_SAMPLE = 8
FRAMES_KEPT = 12
# As docs/trials.md lays a step out.
STEP_MARKER, STEP_RECORDED, STEP_CHOICES = b"\xf5FN\xf5", slice(6, 8), slice(8, 52)


def samples_of(source: Path, inputs: list[Path]) -> list[Path]:
    """The checkout's files that stand unchanged at the start of some input."""
    by_start = defaultdict(list)
    for content in (path.read_bytes() for path in inputs):
        by_start[content[:SHORTEST_SAMPLE]].append(content)

    def is_seed(content: bytes) -> bool:
        alike = by_start[content[:SHORTEST_SAMPLE]] if len(content) >= SHORTEST_SAMPLE else []
        return any(it.startswith(content) for it in alike)

    return [path for path in walk(source) if path.is_file() and is_seed(path.read_bytes())]


def replays_of(job: Path, inputs: list[Path]) -> list[Path]:
    """Those that make recorded calls with no choice of the fuzzer's, on a recorded document."""
    recorded = job.glob(".sherpa/steps/*-observe-*/documents/*")
    documents = {b"", *(path.read_bytes() for path in recorded if path.is_file())}

    def is_unchanged(content: bytes) -> bool:
        document, *steps = content.split(STEP_MARKER)
        are_recorded = all(any(it[STEP_RECORDED]) and not any(it[STEP_CHOICES]) for it in steps)
        return document in documents and are_recorded

    return [path for path in inputs if is_unchanged(path.read_bytes())]


def replay(program: Path, inputs: list[Path], count: int) -> dict[int, Path]:
    """For each exposed guard, the shortest input that does it."""
    inputs = sorted(inputs, key=lambda path: (path.stat().st_size, path))
    listing, result = program.with_suffix(".list"), program.with_suffix(".result")
    listing.write_bytes(b"".join(os.fsencode(path) + b"\n" for path in inputs))
    (yard := program.with_suffix(".yard")).mkdir(exist_ok=True)
    command = [program, listing, str(count), result]
    subprocess.run(command, env=os.environ | SANITIZERS, cwd=yard, check=True)
    pairs = (map(int, line.split()) for line in result.read_text().splitlines())
    return {guard: inputs[index] for guard, index in pairs}


def stack_of(site: Site, program: Path, guard: int) -> list[str]:
    """The library's functions in the crash's first stack, or else all of them. A hang has none."""
    report = Path(f"{program.with_suffix('.result')}.{guard}").read_text(errors="replace")
    frames = FRAME.findall(report)
    first = [it for depth, it in enumerate(frames[:FRAMES_KEPT]) if int(it[0]) == depth]
    addresses = [address for _, module, address in first if module == str(program)]
    command = [site.toolchain.tool("symbolizer"), "--output-style=JSON", f"--obj={program}"]
    places = json.loads(subprocess.check_output([*command, *addresses])) if addresses else []
    symbols = [symbol for place in places for symbol in place.get("Symbol", [])]
    own = [it for it in symbols if it["FileName"].startswith(f"{site.source}/")]
    return [it["FunctionName"] for it in own or symbols]


def drawn_guards(site: Site, job: Path, seed: int, count: int) -> list[guards.Guard]:
    library = workshop.plain_library(site)
    measured = json.loads((job / "coverage" / "coverage.json").read_text())["files"]
    files = [row["file"] for row in measured if (site.source / row["file"]).is_file()]
    harnesses = [fuzzers.harness_unit(site, library, it) for it in site.recipe.fuzzers]
    units = [it for it in library.units if it.own and not it.is_assembly] or harnesses
    return draw.draw(site, files, units, seed, count)


def programs_of(site: Site, job: Path, driver: Path) -> dict[Path, list[Path]]:
    """Each fuzzer that the job built, with its corpus."""
    workshop.build(site, "", str(driver))
    for rules in (job / "fuzz" / "out").glob("*.rules"):
        shutil.copy(rules, site.out)
    names = [it.name for it in site.recipe.fuzzers if (job / "fuzz" / "out" / it.name).is_file()]
    if missing := [name for name in names if not (site.out / name).is_file()]:
        sys.exit(f"with the switch, these did not build: {', '.join(missing)}")
    return {site.out / name: list(walk(job / "fuzz" / "corpus" / name)) for name in names}


def main(source: str, jobs: list[str], seed: int, count: int) -> list[dict[str, Any]]:
    """A row for each guard. Under the name of a job's folder it has the fuzzers that expose it."""
    sides = [Path(job) for job in jobs]
    site = workshop.site_of(Path(source), sides[0])
    drawn = drawn_guards(site, sides[0], seed, count)
    guards.put_behind_switch(site.source, drawn)
    driver = Path.cwd() / "driver.o"
    site.must_run([*site.toolchain.compilers["c"], "-c", str(HERE / "driver.c"), "-o", str(driver)])

    corpora = [path for job in sides for path in walk(job / "fuzz" / "corpus")]
    samples = samples_of(Path(source), corpora)
    print(len(drawn), "guards and", len(samples), "samples", flush=True)
    rows = [
        {"guard": dataclasses.asdict(guard), "by_sample": False} | {job.name: [] for job in sides}
        for guard in drawn
    ]
    for job in sides:
        site = workshop.site_of(Path(source), job)
        for program, corpus in programs_of(site, job, driver).items():
            for number in replay(program, samples + replays_of(job, corpus), len(drawn)):
                rows[number]["by_sample"] = True
            for number, path in replay(program, corpus, len(drawn)).items():
                stack = stack_of(site, program, number)
                found = {"fuzzer": program.name, "input": path.name, "stack": stack}
                rows[number][job.name].append(found)
    return rows
