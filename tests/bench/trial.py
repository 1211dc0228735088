"""The jobs of a field trial, which field.py reports on and faults.py starts from.

RESULTS/<library>-<commit>/
    <library>/                   the checkout, without what earlier fuzzing has left in it
    existing-120s/               the hand-written side, which is kept for every later Sherpa
    <Sherpa's commit>-120s/      all that was measured of one Sherpa
"""

from __future__ import annotations

import argparse
import dataclasses
import json
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import checkouts
import jobs
import records
from coverage import CACHE_MB, SPARE_SEC, Library
from rigs.sherpa import BUILD, ROOT

ENTRY_POINT = b"LLVMFuzzerTestOneInput", b"fuzzerTestOneInput"
SOURCES = {".c", ".cc", ".cpp", ".cxx", ".java"}


@dataclass(frozen=True)
class Side:
    """One finished job."""

    out: Path
    result: jobs.Result

    @property
    def findings(self) -> list[dict[str, Any]]:
        summary = self.out / "run_summary.json"
        return json.loads(summary.read_text())["findings"] if summary.exists() else []


@dataclass(frozen=True)
class Trial:
    """One library at one commit, for one Sherpa and one budget."""

    library: Library
    commit: str
    options: argparse.Namespace

    @property
    def name(self) -> str:
        return self.library.name

    @property
    def home(self) -> Path:
        return self.options.results / f"{self.name}-{self.commit}"

    @property
    def source(self) -> Path:
        checkouts.copy_without_fuzzing(self.library.checkout, self.home / self.name)
        return self.home / self.name

    @property
    def folder(self) -> Path:
        return self.home / f"{self.options.sherpa}-{self.options.fuzz_time}s"

    @property
    def identity(self) -> records.Row:
        return {"library": self.name, "commit": self.commit}

    def job(self, source: Path, out: Path, flags: list[str], spare_sec: int = SPARE_SEC) -> Side:
        """Runs a job in `out`, unless one has finished there."""

        def measure() -> dict[str, Any]:
            print("measuring", out.relative_to(self.options.results), file=sys.stderr, flush=True)
            env = {"SHERPA_CACHE_MB": CACHE_MB, "SHERPA_PARALLEL_FUZZERS": "1"}
            env["SHERPA_CACHE_DIR"] = str(self.options.results / "cache")
            out.parent.mkdir(parents=True, exist_ok=True)
            time = self.options.fuzz_time + spare_sec
            return dataclasses.asdict(jobs.measure(source, out, time, flags, env))

        return Side(out, jobs.Result(**records.once(out.with_suffix(".json"), measure)))

    def generated(self) -> Side:
        flags = [f"--fuzz-time={self.options.fuzz_time}", "--harnesses=generated", "--detect=auto"]
        return self.job(self.source, self.folder / "generated", flags)

    def existing(self) -> Side | None:
        """None for a library that has no hand-written harness."""
        seconds, given = self.options.fuzz_time, self.library.harness_dir
        flags = [f"--fuzz-time={seconds}", "--harnesses=existing", "--report-only"]
        if given:
            flags.append(f"--harness-dir={given}")
        elif not _has_harness(self.source):
            return None
        return self.job(self.source, self.home / f"existing-{seconds}s" / "existing", flags)


def _has_harness(source: Path) -> bool:
    texts = (it.read_bytes() for it in source.rglob("*") if it.suffix in SOURCES and it.is_file())
    return any(name in text for text in texts for name in ENTRY_POINT)


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("libraries", nargs="+", type=Library.parse, metavar="CHECKOUT[=HARNESSDIR]")
    add("--fuzz-time", type=int, default=120, metavar="SECONDS", help="for each side (120)")
    add("--results", type=Path, default=BUILD / "bench-field", metavar="DIR")
    add("--sherpa", metavar="COMMIT", help="under which results are kept (this checkout's)")
    add("--tables", type=Path, default=records.BASELINE, metavar="DIR", help="(baseline/)")
    add("--record", action="store_true", help="write the figures into the tables")
    add("--reserved", action="store_true", help="allow reserved libraries, to judge a release")
    return parser


def trials_of(parser: argparse.ArgumentParser, options: argparse.Namespace) -> list[Trial]:
    names = [library.name for library in options.libraries]
    if len(set(names)) < len(names):
        parser.error("results are stored by a checkout's name, so the names must differ")
    if options.fuzz_time < 1:
        parser.error("--fuzz-time must be at least 1")
    seen = {row["library"] for row in records.read_table(options.tables / "coverage.tsv")}
    reserved = [name for name in names if checkouts.is_reserved(name) and name not in seen]
    if reserved and not options.reserved:
        parser.error(f"reserved for judging releases: {', '.join(reserved)}. Draw others")
    options.results = Path(os.path.abspath(options.results))
    options.sherpa = options.sherpa or checkouts.commit_of(ROOT)
    return [Trial(it, checkouts.commit_of(it.checkout), options) for it in options.libraries]


def until_interrupted(main: Callable[[list[str]], None]) -> None:
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit("Interrupted. The same command carries on from here.")
