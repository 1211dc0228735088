"""Inputs that are lists of inputs, in the format of sherpa_build/runtime/inputs.c."""

from __future__ import annotations

import re
from typing import NamedTuple

MARK = b"#fuzzer-inputs 1\n"
HEAD = re.compile(rb"(\d+) (\d+)\n")
# What a fuzzer prints once it has run a whole list.
RAN_LIST = "harness: ran a list of "


class Entry(NamedTuple):
    times: int
    data: bytes


def parse(text: bytes) -> list[Entry]:
    """An ordinary input has no entries."""
    entries = []
    position = len(MARK)
    while text.startswith(MARK) and (head := HEAD.match(text, position)):
        position = head.end() + int(head[2]) + 1
        entries.append(Entry(int(head[1]), text[head.end() : position - 1]))
    return entries


def join(entries: list[Entry]) -> bytes:
    return MARK + b"".join(b"%d %d\n%s\n" % (it.times, len(it.data), it.data) for it in entries)
