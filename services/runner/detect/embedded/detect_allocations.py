"""Makes the library's allocations fail, one in each run. runtime/allocations.c does the failing."""

from __future__ import annotations

import itertools
import re
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable

from detect_site import BATCH, MAX_CRASHES, OWN, WORK, Bench, Program, Skipped
from sherpa_build import layout

ALLOCATION = re.compile(r"^==harness== allocates at (\w+): ((\w+) \d+ \d+)$", re.MULTILINE)
MARK = "\n#fail-allocation "
HAS_FAILED = "==harness== this allocation fails"
CATCHES = re.compile(r"\bcatch\s*\([^)]*\bbad_alloc\b")
GIVES_UP = re.compile(r"Sanitizer: (ABRT|ILL|TRAP)|libFuzzer: (fuzz target exited|deadly signal)")
IGNORES = re.compile(r"points to the zero page|null pointer")
SURVEY_SHARE = 0.4
MAX_INPUT_BYTES = 64 << 10
MAX_FAILURES = 4000
MAX_TRIES = 3
# After so many places it is clear whether the library means to cope.
ENOUGH_PLACES = 24


@dataclass
class Tally:
    """What became of the first failure at each place."""

    places: Counter[str] = field(default_factory=Counter)
    runs: int = 0

    @property
    def total(self) -> int:
        return sum(self.places.values())

    def objection(self) -> str:
        ended, ignored = self.places["ended"], self.places["ignored"]
        if 2 * (ended + ignored) <= self.total:
            return ""
        what = "ends the process" if ended >= ignored else "does not test the result"
        return f"the library {what} at {max(ended, ignored)} of {self.total} places that allocate"


def prepare(bench: Bench) -> Callable[[], str]:
    harnesses = [it for it in bench.harnesses if it.is_generated or bench.is_forced]
    if not harnesses:
        raise Skipped("a harness that a person wrote need not expect an allocation to fail")
    programs = [Program(it, WORK / "out" / it.fuzzer.name) for it in harnesses]
    return lambda: examine(bench, programs)


def expects_bad_alloc(bench: Bench) -> bool:
    sources = [*(unit.path for unit in bench.library.units), *layout.own_headers(bench.site)]
    return any(CATCHES.search(layout.read(path)) for path in sources)


def survey(bench: Bench, program: Program) -> tuple[list[Path], list[Path]]:
    """Writes inputs that make an allocation fail: one for each place, and then the others."""
    harness = program.harness
    may_throw = bench.is_forced or (bench.library.language == "c++" and expects_bad_alloc(bench))
    folder = OWN / "failures" / harness.fuzzer.name
    folder.mkdir(parents=True)
    corpus = [path for path in harness.corpus() if path.stat().st_size <= MAX_INPUT_BYTES]
    whole, bench.deadline = (
        bench.deadline,
        bench.deadline - bench.seconds_left() * (1 - SURVEY_SHARE),
    )
    firsts: dict[str, tuple[Path, str]] = {}
    # If the time runs out, inputs of every size have been seen.
    stride = len(corpus) // BATCH + 1
    corpus = [path for start in range(stride) for path in corpus[start::stride]]
    leaky = Program(harness, program.path, "detect_leaks=0")
    others = []
    source = str(WORK / "fuzz" / harness.fuzzer.source)
    for ending in bench.sweep(leaky, corpus, HARNESS_SURVEY=source):
        for place, failure, kind in [] if ending.has_crashed else ALLOCATION.findall(ending.output):
            row = ending.input, failure
            if (may_throw or kind != "new") and firsts.setdefault(place, row) != row:
                others.append(row)
    bench.deadline = whole

    paths = []
    for number, (path, failure) in enumerate([*firsts.values(), *others][:MAX_FAILURES]):
        paths.append(folder / f"{number:04}")
        paths[-1].write_bytes(path.read_bytes() + f"{MARK}{failure}\n".encode())
    return paths[: len(firsts)], paths[len(firsts) :]


def first_blamed(bench: Bench, program: Program, inputs: list[Path]) -> Path | None:
    """One of the smallest that neither crashes nor leaks while every allocation succeeds."""
    quick = Program(program.harness, program.path, "symbolize=0")
    with tempfile.NamedTemporaryFile() as plain:
        for path in sorted(inputs, key=lambda it: it.stat().st_size)[:MAX_TRIES]:
            Path(plain.name).write_bytes(path.read_bytes().rpartition(MARK.encode())[0])
            if not bench.confirm(quick, Path(plain.name)).has_crashed:
                return path
    return None


def fail_each(bench: Bench, program: Program, tally: Tally) -> list[Path]:
    """Gives one input for each crash that is no choice of the library's."""
    firsts, others = survey(bench, program)
    crashes: dict[tuple[str, ...], list[Path]] = {}
    unused = {*firsts, *others}
    for inputs in (firsts, others):
        for ending in bench.sweep(program, inputs):
            if HAS_FAILED not in ending.output:
                continue
            tally.runs += 1
            ended = ending.has_crashed and GIVES_UP.search(ending.report)
            ignored = ending.has_crashed and IGNORES.search(ending.report)
            if inputs is firsts:
                tally.places["ended" if ended else "ignored" if ignored else "handled"] += 1
            if ending.has_crashed and not ended:
                crashes.setdefault(ending.print(), []).append(ending.input)
            unused.discard(ending.input)
            if tally.total >= ENOUGH_PLACES and tally.objection() and not bench.is_forced:
                break
        if tally.objection() and not bench.is_forced:
            unused = {*firsts, *others}
            crashes.clear()
            break
    for path in unused:
        path.unlink()
    blamed = (first_blamed(bench, program, inputs) for inputs in crashes.values())
    return list(itertools.islice(filter(None, blamed), MAX_CRASHES))


def examine(bench: Bench, programs: list[Program]) -> str:
    tally, end = Tally(), bench.deadline
    for left, program in zip(range(len(programs), 0, -1), programs):
        bench.deadline = end
        bench.deadline -= bench.seconds_left() * (1 - 1 / left)
        crashed = fail_each(bench, program, tally)
        if tally.objection() and not bench.is_forced:
            raise Skipped(tally.objection())
        bench.keep(program, crashed)
    if not tally.runs:
        late = bench.seconds_left() <= 0
        raise Skipped(
            "its time ran out" if late else "the library makes no allocation that it tests"
        )
    return f"it made {tally.runs} allocations fail, at {tally.total} places"
