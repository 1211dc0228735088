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
from check_site import REQUEST, WORK, Bench, Failed, tell
from sherpa_build.recipe import BuildError

REPEATABLE = {"HARNESS_REPEATABLE": "1"} if REQUEST["runs"] else {}
EXECUTIONS = re.compile(r"^stat::number_of_executed_units: (\d+)$", re.MULTILINE)
# A launch that crashes at once is charged this much, or a count would allow thousands of them.
LEAST_RUNS = 2000
ADDR_NO_RANDOMIZE = 0x40000
# Of a finding's list, so many of the last inputs are seeds.
MAX_LISTED_SEEDS = 100


def environment(purpose: str) -> dict[str, str]:
    return dict(setting.split("=", 1) for setting in REQUEST[f"{purpose}_environment"])


def run(bench: Bench, program: Path, *arguments: str, **variables: str) -> tuple[int, str]:
    done = subprocess.run(
        [program, *arguments],
        cwd=bench.scratch,
        env={**os.environ, **REPEATABLE, **variables},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    return done.returncode, done.stderr[-(1 << 18) :].decode(errors="replace")


def crash_of(bench: Bench, version: str, path: Path, variant: str = "") -> str:
    """Its output, or "". A program that leaves with status 0 before the input is done has one."""
    folder = bench.site.out if version == "after" else WORK / "earlier"
    program = folder / bench.fuzzer.name
    if variant:
        program = bench.scratch / f"variant-{version}" / f"{program.name}.with-{variant}"
    arguments = *REQUEST["replay_flags"], str(path)
    variables = {**environment("replay"), "HARNESS_AWAITS": "1"}
    status, output = run(bench, program, *arguments, **variables)
    if status != 0 or f"\nExecuted {path}" not in output:
        return output or f"It ended with status {status}."
    if path.read_bytes().startswith(check_lists.MARK) and check_lists.RAN_LIST not in output:
        raise BuildError(f"{bench.fuzzer.name} was built without sherpa_build/runtime")
    return ""


def replay(bench: Bench) -> None:
    variant = REQUEST["variant"]
    if not any(crash_of(bench, "before", path, variant) for path in bench.inputs):
        raise BuildError("the finding's input runs clean without it; an earlier patch may cover it")
    for path in bench.inputs:
        if crash := crash_of(bench, "after", path, variant):
            raise Failed("Failed: the finding's input still fails.\n", crash)


def tell_crash(bench: Bench, artifact: Path, history: Path) -> None:
    """regression.c decides whether it counts against the patch, and then ends this process."""
    path, crash = artifact, crash_of(bench, "after", artifact)
    if not crash and history.is_file():
        path, crash = history, crash_of(bench, "after", history)
    shown = f"{artifact.read_bytes()[:200]!r}{', after many others' if path == history else ''}"
    if not crash:
        return
    said, before = f"The input is {shown}.\n", crash_of(bench, "before", path)
    if not before and REQUEST["of"] == "library":
        raise Failed(f"Failed: what ran clean without the patch now crashes.\n{said}", crash)
    known = {"harness": bench.fuzzer.source, "functions": sorted(bench.patched_functions)}
    tell(name="refuzz", output=said, before=before, after=crash, **known)


def seeds_in(path: Path) -> list[bytes]:
    text = path.read_bytes()
    return [entry.data for entry in check_lists.parse(text)[-MAX_LISTED_SEEDS:]] or [text]


def refuzz(bench: Bench) -> None:
    corpus, artifact = bench.scratch / "refuzz", bench.scratch / "artifact"
    corpus.mkdir()
    history = bench.scratch / "history"
    for number, data in enumerate(data for path in bench.inputs for data in seeds_in(path)):
        (corpus / str(number)).write_bytes(data)
    dictionary = bench.site.out / f"{bench.fuzzer.name}.dict"
    flags = [
        it for it in REQUEST["fuzzing_flags"] if dictionary.is_file() or "{dictionary}" not in it
    ]

    variables = {**environment("fuzzing"), "HARNESS_HISTORY": str(history)}

    is_counted = REQUEST["runs"] > 0
    if is_counted:
        # Addresses reach libFuzzer through comparisons. Docker keeps them random.
        ctypes.CDLL(None).personality(ADDR_NO_RANDOMIZE)
    left = float(REQUEST["runs"] or REQUEST["refuzz_seconds"])
    for seed in itertools.count(REQUEST["seed"]):
        began = time.monotonic()
        # Listed seeds are taken in one order on every file system.
        seeds, found = bench.scratch / "seeds", bench.scratch / f"found-{seed}"
        seeds.write_text(",".join(map(str, sorted(corpus.iterdir()))))
        found.mkdir()
        artifact.unlink(missing_ok=True)
        paths = {"artifact": artifact, "dictionary": dictionary, "seed_list": seeds}
        filled = [it.format(seed=seed, left=math.ceil(left), **paths) for it in flags]
        program = bench.site.out / bench.fuzzer.name
        status, output = run(bench, program, *filled, str(found), **variables)
        if not artifact.is_file():
            if status == 0 and "\nDone " in output:
                return
            raise Failed(f"Failed: the fuzzer ended without a crash.\n{output[-2000:]}")
        executions = int(max(EXECUTIONS.findall(output), default=0))
        left -= max(executions, LEAST_RUNS) if is_counted else time.monotonic() - began
        tell_crash(bench, artifact, history)
        if left <= 0:
            return
        shutil.copytree(found, corpus, dirs_exist_ok=True)
