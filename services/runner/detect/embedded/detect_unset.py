"""Replays the corpora for values that nothing has set, with MemorySanitizer or under two fills."""

from __future__ import annotations

import random
import re
from pathlib import Path
from typing import Callable

from detect_site import Bench, Broken, Program, Skipped
from sherpa_build import variants
from sherpa_build.usage import USUAL_LIBRARIES

KIND = "use-of-uninitialized-value"
ORIGIN = "value was created by"
# The C library's own, for which the sanitizer has stand-ins.
STANDARD = re.compile(r"-l(c|m|dl|rt|pthread)|-pthread|-L.*")


def doubt(bench: Bench) -> str:
    """Why MemorySanitizer would miss some writes, and so take their bytes for unset; or ""."""
    library, harness = bench.library, bench.recipe.harness
    libraries = [*library.libraries, *harness.libraries, *harness.archives]
    foreign = [it for it in libraries if it not in USUAL_LIBRARIES and not STANDARD.fullmatch(it)]
    languages = {library.language, *(unit.language for unit in library.units)}
    if foreign:
        return f"the library needs {foreign[0]}"
    if any(unit.is_assembly for unit in library.units):
        return "the library has assembly code"
    if "c++" in languages or any(not it.fuzzer.source.endswith(".c") for it in bench.harnesses):
        return "the C++ library is not instrumented"
    return ""


def prepare(bench: Bench) -> Callable[[], str]:
    why = doubt(bench)
    if not why:
        try:
            programs = bench.build(variants.MSAN)
            next(bench.sweep(programs[0], programs[0].harness.corpus()[:1]), None)
            return lambda: f"{examine(bench, programs)} with MemorySanitizer"
        except Broken as broken:
            why = f"MemorySanitizer is of no use here, as {broken}"
    compared = bench.build(variants.FILLS)
    return lambda: f"{examine(bench, compared)} under two fills of the heap, since {why}"


def examine(bench: Bench, programs: list[Program]) -> str:
    count, end = 0, bench.deadline
    for left, program in zip(range(len(programs), 0, -1), programs):
        bench.deadline = end
        bench.deadline -= bench.seconds_left() * (1 - 1 / left)
        inputs = program.harness.corpus()
        # If the time runs out, every kind of input has had its share.
        random.Random(len(inputs)).shuffle(inputs)
        origins: dict[tuple[str, ...], list[Path]] = {}
        for ending in bench.sweep(program, inputs):
            count += 1
            if ending.has_crashed and KIND in ending.report:
                place = ending.print(ORIGIN)[:3] + ending.print()[:1]
                origins.setdefault(place, []).append(ending.input)
        bench.keep(
            program, [min(it, key=lambda path: path.stat().st_size) for it in origins.values()]
        )
    if not count:
        raise Skipped("its time ran out")
    return f"it replayed {count} inputs"
