"""Replays and fuzzes a build in which each piece of a pool is a block of its own."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Callable

from detect_site import WORK, Bench, Program, Skipped
from sherpa_build import pools, variants

PAST_BLOCK = re.compile(r"heap-buffer-overflow.* bytes (after|inside)", re.DOTALL)
FUZZING_SEC = 600


def prepare(bench: Bench) -> Callable[[], str]:
    bench.pools += sorted({pool.name for pool in pools.of_library(bench.site)})
    if not bench.pools:
        raise Skipped("no function hands out pieces of one block")
    programs = bench.build(variants.POOLS, "detect_leaks=0")
    return lambda: examine(bench, programs)


def replay(bench: Bench, program: Program) -> list[Path]:
    """One input for each overflow. Any other new crash shows that a piece may not be moved."""
    usual = Program(program.harness, WORK / "out" / program.harness.fuzzer.name, program.options)
    crashes: dict[tuple[str, ...], Path] = {}
    known = set()
    for ending in bench.sweep(program, program.harness.corpus()):
        if not ending.has_crashed or ending.print() in known:
            continue
        known.add(ending.print())
        if PAST_BLOCK.search(ending.report):
            crashes[ending.print()] = ending.input
            continue
        is_excused = "libFuzzer: " in ending.report or bench.is_forced
        if not is_excused and not bench.confirm(usual, ending.input).has_crashed:
            raise Skipped(f"the library relies on where the pieces of {bench.pools[0]} lie")
    return list(crashes.values())


def examine(bench: Bench, programs: list[Program]) -> str:
    crashed = [replay(bench, program) for program in programs]
    for left, program, inputs in zip(range(len(programs), 0, -1), programs, crashed):
        found = bench.fuzz(program, min(bench.seconds_left() / left, FUZZING_SEC))
        bench.keep(program, [*inputs, *found])
    return f"each piece of {', '.join(bench.pools)} had a block of its own"
