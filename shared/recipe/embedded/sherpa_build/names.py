r"""File names as text: a byte that is not UTF-8, or a control character, is spelled as in \xE9."""

from __future__ import annotations

import os
import re

# Python reads a stray byte of a name as a lone surrogate, whose low byte it is.
UNPRINTABLE = re.compile("[\x01-\x1f\udc80-\udcff]")
SPELLED_BYTE = re.compile(rb"\\x(0[1-9A-F]|[189A-F][0-9A-F]|5C)")


def spell(name: str) -> str:
    return UNPRINTABLE.sub(lambda found: f"\\x{ord(found[0]) & 0xFF:02X}", name)


def unspell(text: str) -> str:
    name = SPELLED_BYTE.sub(lambda found: bytes([int(found[1], 16)]), os.fsencode(text))
    return os.fsdecode(name)
