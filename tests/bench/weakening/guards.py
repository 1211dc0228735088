"""A guard, and a source's text with guards weakened. Offsets count bytes."""

from __future__ import annotations

import codecs
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

SWITCH = f'#include "{Path(__file__).with_name("switch.h")}"\n#line 1\n'.encode()


@dataclass(frozen=True)
class Guard:
    file: str  # from the checkout's root
    line: int
    start: int
    end: int
    kind: str  # "null", "bound", "length" or "shift"
    weak: str  # the expression that stands in for it


def _rewrite(root: Path, guards: list[Guard], stand_in: Callable[[int, str], str]) -> None:
    """Keeps every line's number."""
    numbers = defaultdict(list)
    for number, guard in enumerate(guards):
        numbers[guard.file].append(number)
    for file, own in numbers.items():
        text = (root / file).read_bytes().decode("latin-1")
        for number in sorted(own, key=lambda it: -guards[it].start):
            guard = guards[number]
            whole = text[guard.start : guard.end]
            new = stand_in(number, whole)
            new += "\n" * (whole.count("\n") - new.count("\n"))
            text = text[: guard.start] + new + text[guard.end :]
        (root / file).write_bytes(text.encode("latin-1"))


def put_behind_switch(root: Path, guards: list[Guard]) -> None:
    _rewrite(root, guards, lambda it, whole: f"WEAKENED({it}, ({whole}), ({guards[it].weak}))")
    for path in {root / guard.file for guard in guards}:
        path.write_bytes(SWITCH + path.read_bytes().removeprefix(codecs.BOM_UTF8))


def take_out(root: Path, guard: Guard) -> None:
    _rewrite(root, [guard], lambda *_: guard.weak)
