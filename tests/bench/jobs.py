"""Runs one job for a benchmark, and reads its figures off the output folder."""

from __future__ import annotations

import os
import queue
import shutil
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from laptop import first_execution_sec
from rigs.live import json_lines
from rigs.sherpa import run

GRACE_SEC = 120

Item = TypeVar("Item")
Row = TypeVar("Row")


@dataclass(frozen=True)
class Result:
    covered: int = 0
    total: int = 0
    cpu_sec: float = 0
    fuzzers: int = 0  # those that ran
    verdicts: dict[str, int] = field(default_factory=dict)
    harnesses_sec: float | None = None
    first_execution_sec: float | None = None
    error: str = ""


def measure(checkout: Path, out: Path, time: int, flags: list[str], env: dict[str, str]) -> Result:
    """Replaces the folder `out`. A job that fails gives a result with an `error`."""
    shutil.rmtree(out, ignore_errors=True)
    env = {"SHERPA_FETCH_PACKAGES": "1", **env}
    done = run(checkout, out, f"--time={time}", *flags, env=env, timeout=time + GRACE_SEC)
    if not (out / "run_summary.json").is_file():
        return Result(error=done.text.strip() or f"exit status {done.status}")
    summary = done.summary
    records = list(json_lines(out / ".sherpa" / "services.log"))
    return Result(
        covered=summary["coverage"]["branches"]["covered"],
        total=summary["coverage"]["branches"]["total"],
        cpu_sec=summary["timing"]["fuzz_cpu_sec"],
        fuzzers=len(summary["run_details"]),
        verdicts=dict(Counter(finding["verdict"] for finding in summary["findings"])),
        harnesses_sec=harnesses_sec(records),
        first_execution_sec=first_execution_sec(done) if summary["run_details"] else None,
        error=summary["last_error"],
    )


def on_each_core(work: Callable[[Item], Row], items: list[Item]) -> list[Row]:
    """Works on as many items at once as there are cores. What one starts stays on its core."""
    cores: queue.SimpleQueue[int] = queue.SimpleQueue()
    for core in os.sched_getaffinity(0):
        cores.put(core)

    def pin_thread() -> None:
        os.sched_setaffinity(0, {cores.get()})

    with ThreadPoolExecutor(cores.qsize(), initializer=pin_thread) as pool:
        return list(pool.map(work, items))


def harnesses_sec(records: list[Any]) -> float | None:
    """From the end of `prepare` to the end of the first `trial`, or else of the last `build`."""

    def endings(node: str) -> list[float]:
        rows = (it for it in records if it["message"] == "step ended" and it["node"] == node)
        return sorted(datetime.fromisoformat(it["time"]).timestamp() for it in rows)

    accepted = endings("trial")[:1] or endings("build")[-1:]
    prepared = [at for at in endings("prepare") if accepted and at < accepted[0]]
    return accepted[0] - prepared[-1] if prepared else None
