"""What the field benchmarks keep: results that survive an interruption, and committed tables."""

from __future__ import annotations

import csv
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

BASELINE = Path(__file__).with_name("baseline")

Row = dict[str, Any]


def once(path: Path, work: Callable[[], Any]) -> Any:
    """Does the work unless its result is stored at the path."""
    if not path.exists():
        result = json.dumps(work())
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".draft")
        draft.write_text(result)
        draft.replace(path)
    return json.loads(path.read_text())


def read_table(path: Path) -> list[Row]:
    if not path.exists():
        return []
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, dialect="excel-tab"))


def merge_table(path: Path, rows: Iterable[Row], key: tuple[str, ...]) -> None:
    """Adds rows to a table, in place of those that have the same values under `key`."""
    merged = {tuple(str(row[name]) for name in key): row for row in [*read_table(path), *rows]}
    if not merged:
        return
    ordered = [merged[name] for name in sorted(merged)]
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".draft")
    with draft.open("w", encoding="utf-8", newline="") as file:
        heads = dict.fromkeys(name for row in ordered for name in row)
        writer = csv.DictWriter(file, heads, dialect="excel-tab", lineterminator="\n")
        writer.writeheader()
        writer.writerows(ordered)
    draft.replace(path)
