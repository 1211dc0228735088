"""The checks that run the fuzzer itself: replay and refuzz."""

from __future__ import annotations

import itertools
import math
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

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


def run(bench: Bench, program: Path, *arguments: str) -> tuple[int, str]:
    done = subprocess.run(
        [program, *arguments],
        cwd=bench.scratch,
        env={**os.environ, **SANITIZER_OPTIONS, **REPEATABLE},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    return done.returncode, done.stderr[-(1 << 18) :].decode(errors="replace")


def outcome(bench: Bench, version: str, path: Path) -> Crash | None:
    """A program that leaves with status 0 before the input is done has not run it clean."""
    folder = bench.site.out if version == "after" else WORK / "earlier"
    status, output = run(bench, folder / bench.fuzzer.name, *REQUEST["replay_flags"], str(path))
    return None if status == 0 and f"\nExecuted {path}" in output else bench.crash_in(output)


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


def blame(bench: Bench, known: set[Crash], path: Path) -> str | None:
    """Why a crash that fuzzing met counts against the patch, if it does."""
    crash = outcome(bench, "after", path)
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
    shown = path.read_bytes()[:200]
    return f"Failed: {why}.\n{crash.report}\nThe input is {shown!r}." if why else None


def refuzz(bench: Bench) -> None:
    known = known_crashes(bench)
    corpus, artifact = bench.scratch / "refuzz", bench.scratch / "artifact"
    corpus.mkdir()
    for number, path in enumerate(bench.inputs):
        shutil.copyfile(path, corpus / str(number))
    dictionary = bench.site.out / f"{bench.fuzzer.name}.dict"
    # The value profile leads through a comparison that singles the stored input out.
    flags = [*REQUEST["fuzzing_flags"], "-use_value_profile=1", f"-exact_artifact_path={artifact}"]
    flags += [f"-dict={dictionary}"] if dictionary.is_file() else []

    is_counted = REQUEST["runs"] > 0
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
        status, output = run(bench, bench.site.out / bench.fuzzer.name, *arguments)
        if not artifact.is_file():
            if status == 0 and "\nDone " in output:
                return
            raise Failed(f"Failed: the fuzzer ended without a crash.\n{output[-2000:]}")
        executions = int(max(EXECUTIONS.findall(output), default=0))
        left -= max(executions, LEAST_RUNS) if is_counted else time.monotonic() - began
        if reason := blame(bench, known, artifact):
            raise Failed(reason)
        if left <= 0:
            return
        shutil.copytree(found, corpus, dirs_exist_ok=True)
