"""The checks that compare which lines each corpus input runs before and after a patch.

The library and the harness are compiled without optimisation and with a flag for every basic block,
so a patch changes no other function's blocks. trace_driver.c reports the flags input by input.
"""

from __future__ import annotations

import bisect
import itertools
import json
import os
import subprocess
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from check_crashes import SANITIZER_OPTIONS
from check_site import CHECK, WORK, Bench, Failed, NotAvailable, surviving_lines
from sherpa_build import fuzzers
from sherpa_build.recipe import BuildError
from sherpa_build.site import parallel

TRACING = [
    "-O0",
    "-fno-sanitize=fuzzer-no-link",
    "-fsanitize-coverage=bb,no-prune,inline-bool-flag,pc-table",
]
# Corpus files are named by their hash, so the first ones are a fair sample.
MAX_INPUTS = 1000
MIN_REACH = 0.8
# Neighbours may hang as the crashing input does, so the clock is read after every few.
NEIGHBOUR_POSITIONS, NEIGHBOUR_SECONDS, NEIGHBOURS_AT_ONCE = 16, 2, 4
# The code of any statement is longer than this many bytes.
ADDRESS_STEP = 3

Line = tuple[str, int]


@dataclass
class Tracer:
    program: Path
    symbolizer: str
    addresses: list[int]  # of the blocks
    lines: list[Line | None]  # where each block starts; None outside the library and the harness
    starts: dict[Line, str]  # of functions, with their names

    def locate(self, addresses: Iterable[int]) -> Iterator[tuple[Line, int, str] | None]:
        """For each, its line, and the first line and the name of its function."""
        command = [self.symbolizer, f"--obj={self.program}", "--output-style=JSON"]
        for row in _output(command, "".join(f"{it:#x}\n" for it in addresses), {}).splitlines():
            symbol = (json.loads(row).get("Symbol") or [{}])[-1]
            file = os.path.normpath(symbol.get("FileName", ""))
            if file.startswith(f"{WORK}/") and symbol["Line"] > 0:
                yield (file, symbol["Line"]), symbol["StartLine"], symbol["FunctionName"]
            else:
                yield None

    def lines_within(self, starts: set[Line]) -> set[Line]:
        """All the lines that have code in the blocks that start on these."""
        blocks = sorted(zip(self.addresses, self.lines), key=lambda block: block[0])
        spans = (
            range(start, end, ADDRESS_STEP)
            for (start, line), (end, _) in zip(blocks, blocks[1:])
            if line in starts
        )
        return starts | {it[0] for it in self.locate(itertools.chain(*spans)) if it}

    def trace(self, inputs: list[Path]) -> dict[Path, set[Line]]:
        """Of those that run clean."""
        # Nobody reads these reports, and naming their frames takes longer than all the rest.
        options = {name: f"{value}:symbolize=0" for name, value in SANITIZER_OPTIONS.items()}
        rows = _output([str(self.program), *map(str, inputs)], "", options).splitlines()
        traces = {}
        for number, *blocks in (map(int, row.split()) for row in rows):
            traces[inputs[number]] = {line for block in blocks if (line := self.lines[block])}
        return traces


def _output(command: list[str], given: str, variables: dict[str, str]) -> str:
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    environment = {**os.environ, **variables}
    done = subprocess.run(
        command, input=given.encode(), stdout=pipe, stderr=nowhere, env=environment
    )
    if done.returncode != 0:
        raise BuildError(f"{Path(command[0]).name} ended with status {done.returncode}")
    return done.stdout.decode(errors="replace")


def _symbolize(bench: Bench, program: Path) -> Tracer:
    addresses = [int(row, 16) for row in _output([str(program)], "", {}).split()]
    tracer = Tracer(program, bench.site.toolchain.tool("symbolizer"), addresses, [], {})
    for place in tracer.locate(addresses):
        tracer.lines.append(place[0] if place else None)
        if place:
            (file, _), first_line, name = place
            tracer.starts[file, first_line] = name
    return tracer


def _tracers(bench: Bench) -> list[Tracer]:
    """Before and after. What the patch cannot affect is compiled once."""
    site, library = bench.site, bench.library
    driver = bench.scratch / "driver.o"
    source = CHECK / "trace_driver.c"
    site.must_run([*site.toolchain.compilers["c"], "-c", str(source), "-o", str(driver)])
    affected = [unit for unit in library.units if bench.is_affected(unit)]
    common = bench.compile([it for it in library.units if it not in affected], TRACING, "common")

    programs = [bench.scratch / "before", bench.scratch / "after"]
    for program in programs:
        bench.put(program.name)
        units = [fuzzers.harness_unit(site, library, bench.fuzzer), *affected]
        harness, *objects = bench.compile(units, TRACING + fuzzers.LENIENCE, program.name)
        archive = program.with_suffix(".a")
        bench.archive(archive, [*objects, *common])
        command = [*site.toolchain.linker(), "-fsanitize=address,undefined", "-no-pie"]
        command += ["-o", str(program), harness, str(driver), str(archive)]
        site.must_run([*command, *fuzzers.dependencies(site, library)])
    return parallel(lambda program: _symbolize(bench, program), programs)


def _corpus() -> list[Path]:
    return sorted(path for path in (WORK / "corpus").iterdir() if path.name[0] != ".")[:MAX_INPUTS]


def _neighbours(bench: Bench) -> list[Path]:
    """The finding's first input with one byte changed."""
    data = bench.inputs[0].read_bytes()
    positions = range(0, len(data), len(data) // NEIGHBOUR_POSITIONS + 1)
    paths = []
    for value, position in itertools.product((1, 0, ord("1"), 0xFF), positions):
        paths.append(bench.scratch / f"neighbour-{position}-{value}")
        paths[-1].write_bytes(data[:position] + bytes([value]) + data[position + 1 :])
    return paths


def _trace_neighbours(bench: Bench, tracer: Tracer) -> dict[Path, set[Line]]:
    paths, deadline = _neighbours(bench), time.monotonic() + NEIGHBOUR_SECONDS
    traces: dict[Path, set[Line]] = {}
    while paths and time.monotonic() < deadline:
        traces.update(tracer.trace(paths[:NEIGHBOURS_AT_ONCE]))
        del paths[:NEIGHBOURS_AT_ONCE]
    return traces


class Change:
    """How the lines after a patch stand to those before it."""

    def __init__(self, bench: Bench, before: Tracer, after: Tracer) -> None:
        old_texts = dict(bench.edited("before"))
        self.old_number: dict[str, dict[int, int]] = {}
        self.starts = sorted(before.starts)
        self.patched: set[Line] = set()  # the starts of functions
        for path, text in bench.edited("after"):
            kept = self.old_number[str(path)] = surviving_lines(old_texts[path], text)
            removed = set(range(1, len(old_texts[path].splitlines()) + 1)) - set(kept.values())
            followed_by_new = {old for new, old in kept.items() if new + 1 not in kept}
            changed = removed | followed_by_new - {len(old_texts[path].splitlines())}
            self.patched |= {self.function_at((str(path), line)) for line in changed}
        bench.patched_functions = {before.starts.get(start, "") for start in self.patched} - {""}
        bench.patched_functions |= set(after.starts.values()) - set(before.starts.values())
        # A line can be compared if a block starts on it in both programs, or its code is gone.
        new_starts = self.as_before(set(filter(None, after.lines)))
        self.comparable = set(before.lines) & new_starts | self.made_dead(before, after, new_starts)
        self.rests = self.split_blocks(before, new_starts)

    def made_dead(self, before: Tracer, after: Tracer, new_starts: set[Line]) -> set[Line]:
        """The lines that the patch keeps, but that the compiler sees can never run any more."""
        kept = {(file, old) for file, olds in self.old_number.items() for old in olds.values()}
        doubtful = set(filter(None, before.lines)) & kept - new_starts
        functions = set(map(self.function_at, doubtful))
        blocks = {
            line
            for line in filter(None, after.lines)
            if line[0] in self.old_number
            and any(not it[1] or self.function_at(it) in functions for it in self.as_before({line}))
        }
        return doubtful - self.as_before(after.lines_within(blocks)) if doubtful else set()

    def split_blocks(self, before: Tracer, new_starts: set[Line]) -> dict[Line, Line]:
        """From the start of each block that the patch cuts in two, to the start of its rest."""
        counts = Counter(filter(None, before.lines))
        starts = sorted(counts)
        rests = {}
        for line in sorted(new_starts - set(starts)):
            start = starts[bisect.bisect(starts, line) - 1]
            function = self.function_at(line)
            if function in self.patched and function <= start < line and counts[start] == 1:
                rests[start] = line
        return rests

    def lost(self, old: set[Line], new: set[Line]) -> set[Line]:
        rests = {rest for start, rest in self.rests.items() if start in old}
        return (old & self.comparable | rests) - self.as_before(new)

    def function_at(self, line: Line) -> Line:
        start = self.starts[bisect.bisect(self.starts, line) - 1] if self.starts else line
        return start if start[0] == line[0] and start <= line else line

    def as_before(self, lines: set[Line]) -> set[Line]:
        return {
            (file, self.old_number[file].get(number, 0) if file in self.old_number else number)
            for file, number in lines
        }

    def difference(self, old: set[Line], new: set[Line] | None) -> str:
        """A patched function may run more lines than before, but no fewer."""
        if new is None:
            return "no longer runs clean"
        lost = self.lost(old, new)
        gained = (self.as_before(new) - old) & self.comparable
        gained = {line for line in gained if self.function_at(line) not in self.patched}
        for verb, lines in (("no longer runs", lost), ("now runs", gained)):
            if lines:
                file, number = max(lines, key=lambda line: (line[0], -line[1]))
                return f"{verb} {file}:{number}"
        return ""


def compare(bench: Bench) -> None:
    before, after = _tracers(bench)
    change = Change(bench, before, after)
    corpus = _corpus()
    old, new = parallel(lambda tracer: tracer.trace(corpus), (before, after))
    differing = [path for path in old if change.difference(old[path], new.get(path))]
    # An input that takes another way each time, say by an address or the clock, proves nothing.
    for _ in range(3):
        again = before.trace(differing) if differing else {}
        differing = [path for path in differing if again.get(path) == old[path]]
    if differing:
        path = min(differing, key=lambda it: it.stat().st_size)
        raise Failed(
            f"Failed: an input that ran clean {change.difference(old[path], new.get(path))}\n"
            f"It is {path.read_bytes()[:200]!r}, one of {len(differing)} among {len(old)}."
        )

    # A shallow bug keeps the corpus away from the patched code, so that it would let a patch refuse
    # everything. Neighbours may be faulty in ways that no sanitizer sees, so only their sum counts.
    near = _trace_neighbours(bench, before)
    if not old and not near:
        raise NotAvailable
    still = [*new.values(), *(after.trace(list(near)) if near else {}).values()]
    if lost := change.lost(set().union(*near.values()), set().union(*still)):
        file, number = min(lost)
        raise Failed(f"Failed: inputs ran {file}:{number} clean, and none runs it any more.")


def compare_reach(bench: Bench) -> None:
    inputs = [*_corpus(), *bench.inputs]
    old, new = (
        {line for trace in traces.values() for line in trace if line[0].startswith(f"{WORK}/src/")}
        for traces in parallel(lambda tracer: tracer.trace(inputs), _tracers(bench))
    )
    if not new or len(new) < MIN_REACH * len(old):
        raise Failed(
            f"Failed: the corpus runs {len(new)} lines of the library, and ran {len(old)}."
        )
