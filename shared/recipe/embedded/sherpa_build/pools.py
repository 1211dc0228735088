"""Edits each function that hands out pieces of a pool, so that a piece is a block of its own.

The function still does its own work, and so keeps its accounts and its limits. The caller gets a
copy of the piece that is never freed.
"""

from __future__ import annotations

import difflib
import json
import re
from dataclasses import dataclass
from pathlib import Path

from .names import unspell
from .site import Site

OPENING = """
    static __thread int is_carving;
    if (!is_carving && {size} > 0) {{
        void never_leaked(const void *) __asm__("__lsan_ignore_object");
        is_carving = 1;
        void *carved = {name}({arguments});
        is_carving = 0;
        void *own_block = carved ? __builtin_malloc({size}) : carved;
        if (own_block)
            never_leaked(__builtin_memcpy(own_block, carved, {size}));
        return (__typeof__({name}({arguments})))own_block;
    }}
#line {line}
"""


@dataclass(frozen=True)
class Pool:
    """As a routine of api.json has it."""

    name: str
    file: str
    line: int
    size: str
    arguments: str


def of_library(site: Site) -> list[Pool]:
    path = site.fuzz / "api.json"
    routines = json.loads(path.read_bytes()).get("routines", []) if path.is_file() else []
    return [
        Pool(row["name"], unspell(row["file"]), row["line"], row["piece_size"], row["arguments"])
        for row in routines
        if re.fullmatch(r"\w+ \w+(, \w+)*", f"{row.get('piece_size')} {row.get('arguments', '')}")
    ]


def edited(text: str, pool: Pool) -> str:
    """It takes the definition nearest to the pool's line, since a patch may have moved that."""
    name = pool.name.rpartition("::")[2]
    head = rf"\b{re.escape(name)}\s*\([^;{{}}]*\b{pool.size}\b[^;{{}}()]*\)[\w\s]*\{{"
    lines = {text.count("\n", 0, it.end()) + 1: it.end() for it in re.finditer(head, text)}
    if not lines:
        return text
    line = min(lines, key=lambda it: abs(it - pool.line))
    opening = OPENING.format(name=name, size=pool.size, arguments=pool.arguments, line=line)
    return text[: lines[line]] + opening + text[lines[line] :]


def write_overlay(site: Site, overlay: Path, patch: Path) -> list[Path]:
    """Writes the edited files beside a map of them for clang, and gives their paths in the copy."""
    texts: dict[Path, tuple[str, str]] = {}
    for pool in sorted(of_library(site), key=lambda it: -it.line):
        path = site.copy / pool.file
        if path.is_file():
            original = path.read_bytes().decode("latin-1")
            texts[path] = original, edited(texts.get(path, (original, original))[1], pool)
    roots = []
    lines: list[str] = []
    for number, (path, (original, text)) in enumerate(texts.items()):
        copy = overlay.with_suffix(f".{number}")
        copy.write_bytes(text.encode("latin-1"))
        roots.append({"type": "file", "name": str(path), "external-contents": copy.name})
        name = path.relative_to(site.copy)
        before, after = (re.findall(r".*\n|.+", it) for it in (original, text))
        lines += difflib.unified_diff(before, after, f"a/{name}", f"b/{name}")
    settings = {"version": 0, "use-external-names": False, "overlay-relative": True}
    overlay.write_text(json.dumps({**settings, "roots": roots}))
    patch.write_bytes("".join(lines).encode("latin-1", "replace"))
    return [path for path, (original, text) in texts.items() if text != original]
