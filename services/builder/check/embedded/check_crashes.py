"""The checks that run the fuzzer itself: replay and refuzz."""

from __future__ import annotations

import ctypes
import itertools
import math
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import check_lists
from check_site import REQUEST, WORK, Bench, Crash, Failed
from sherpa_build.recipe import BuildError

SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "handle_abort=1:handle_sigill=1:detect_odr_violation=0:print_legend=0"
    + REQUEST["asan"],
    "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1:report_error_type=1" + REQUEST["ubsan"],
}
REPEATABLE = {"HARNESS_REPEATABLE": "1"} if REQUEST["runs"] else {}
EXECUTIONS = re.compile(r"^stat::number_of_executed_units: (\d+)$", re.MULTILINE)
# A launch that crashes at once is charged this much, or a count would allow thousands of them.
LEAST_RUNS = 2000
ADDR_NO_RANDOMIZE = 0x40000
# Of a finding's list, so many of the last inputs are seeds.
MAX_LISTED_SEEDS = 100


def run(bench: Bench, program: Path, *arguments: str, **variables: str) -> tuple[int, str]:
    done = subprocess.run(
        [program, *arguments],
        cwd=bench.scratch,
        env={**os.environ, **SANITIZER_OPTIONS, **REPEATABLE, **variables},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    return done.returncode, done.stderr[-(1 << 18) :].decode(errors="replace")


def outcome(bench: Bench, version: str, path: Path) -> Crash | None:
    """A program that leaves with status 0 before the input is done has not run it clean."""
    folder = bench.site.out if version == "after" else WORK / "earlier"
    arguments = *REQUEST["replay_flags"], str(path)
    status, output = run(bench, folder / bench.fuzzer.name, *arguments, HARNESS_AWAITS="1")
    if status != 0 or f"\nExecuted {path}" not in output:
        return bench.crash_in(output)
    if path.read_bytes().startswith(check_lists.MARK) and check_lists.RAN_LIST not in output:
        raise BuildError(f"{bench.fuzzer.name} was built without sherpa_build/runtime")
    return None


def known_crashes(bench: Bench) -> set[Crash]:
    found = {crash for path in bench.inputs if (crash := outcome(bench, "before", path))}
    if not found:
        raise BuildError("the finding's input runs clean without it; an earlier patch may cover it")
    return found


def replay(bench: Bench) -> None:
    known_crashes(bench)
    for path in bench.inputs:
        if crash := outcome(bench, "after", path):
            raise Failed(f"Failed: the finding's input still fails.\n{crash.report}")


def blame(bench: Bench, known: set[Crash], artifact: Path, history: Path) -> str | None:
    """Why a crash that fuzzing met counts against the patch, if it does."""
    path, crash = artifact, outcome(bench, "after", artifact)
    if not crash and history.is_file():
        path, crash = history, outcome(bench, "after", history)
    if not crash:
        return None
    before = outcome(bench, "before", path)
    if crash in known:
        why = "the crash comes back"
    elif bench.is_of_harness:
        why = "the harness crashes" if crash.is_in_harness else ""
    elif not before:
        why = "what ran clean without the patch now crashes"
    else:
        # Any other is a bug that was there before, or that this one was hiding.
        moved = crash != before and crash.top_function in bench.patched_functions
        why = "the patched code crashes in another way" if moved else ""
    shown = f"{artifact.read_bytes()[:200]!r}{', after many others' if path == history else ''}"
    return f"Failed: {why}.\n{crash.report}\nThe input is {shown}." if why else None


def seeds_in(path: Path) -> list[bytes]:
    text = path.read_bytes()
    return [entry.data for entry in check_lists.parse(text)[-MAX_LISTED_SEEDS:]] or [text]


def refuzz(bench: Bench) -> None:
    known = known_crashes(bench)
    corpus, artifact = bench.scratch / "refuzz", bench.scratch / "artifact"
    corpus.mkdir()
    history = bench.scratch / "history"
    for number, data in enumerate(data for path in bench.inputs for data in seeds_in(path)):
        (corpus / str(number)).write_bytes(data)
    dictionary = bench.site.out / f"{bench.fuzzer.name}.dict"
    # The value profile leads through a comparison that singles the stored input out.
    flags = [*REQUEST["fuzzing_flags"], "-use_value_profile=1", f"-exact_artifact_path={artifact}"]
    flags += [f"-dict={dictionary}"] if dictionary.is_file() else []

    is_counted = REQUEST["runs"] > 0
    if is_counted:
        # Addresses reach libFuzzer through comparisons. Docker keeps them random.
        ctypes.CDLL(None).personality(ADDR_NO_RANDOMIZE)
    left = float(REQUEST["runs"] or REQUEST["refuzz_seconds"])
    for seed in itertools.count(REQUEST["seed"]):
        began = time.monotonic()
        limits = f"-seed={seed}", f"-{'runs' if is_counted else 'max_total_time'}={math.ceil(left)}"
        # Listed seeds are taken in one order on every file system.
        seeds, found = bench.scratch / "seeds", bench.scratch / f"found-{seed}"
        seeds.write_text(",".join(map(str, sorted(corpus.iterdir()))))
        found.mkdir()
        artifact.unlink(missing_ok=True)
        arguments = *flags, *limits, f"-seed_inputs=@{seeds}", str(found)
        program = bench.site.out / bench.fuzzer.name
        status, output = run(bench, program, *arguments, HARNESS_HISTORY=str(history))
        if not artifact.is_file():
            if status == 0 and "\nDone " in output:
                return
            raise Failed(f"Failed: the fuzzer ended without a crash.\n{output[-2000:]}")
        executions = int(max(EXECUTIONS.findall(output), default=0))
        left -= max(executions, LEAST_RUNS) if is_counted else time.monotonic() - began
        if reason := blame(bench, known, artifact, history):
            raise Failed(reason)
        if left <= 0:
            return
        shutil.copytree(found, corpus, dirs_exist_ok=True)
