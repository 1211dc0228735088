"""A job's disk and memory at ten times its length. docs/performance-service.md has the method."""

import os
import time
from contextlib import suppress

from growth import SERVICES, own_cost
from rigs.live import Live
from rigs.sherpa import Run, sherpa

FUZZ_SEC = 30
FACTOR = 10
SAMPLE_SEC = 1


def disk_mb(folder):
    blocks = 0
    for parent, folders, files in os.walk(folder):
        for name in folders + files:
            with suppress(OSError):  # the job removes files meanwhile
                blocks += os.lstat(os.path.join(parent, name)).st_blocks
    return blocks * 512 / 1e6


def footprint(checkout, out, seconds):
    """{figure: megabytes} of one job."""
    flags = ("--harnesses=generated", "--report-only", f"--fuzz-time={seconds}", "--time=0")
    disk, peaks = [0.0], {}
    with Live("run", checkout, "--out", out, *flags) as live:
        while live.process.poll() is None:
            disk.append(disk_mb(out))
            for pid, name in live.children().items():
                if name in SERVICES and (cost := own_cost(pid)):
                    peaks[name] = max(peaks.get(name, 0), cost[1])
            time.sleep(SAMPLE_SEC)
        assert Run(0, "", "", out).summary["status"] != "error", live.text
    figures = {"Disk at the end": disk_mb(out), "Disk at its peak": max(disk)}
    figures["The services' peak memory"] = sum(peaks.values())
    assert sherpa("clean", out).status == 0
    return {**figures, "Disk after `sherpa clean`": disk_mb(out)}


def length(scratch, checkout):
    sizes = (FUZZ_SEC, FACTOR * FUZZ_SEC)
    short, long = (footprint(checkout, scratch / str(it), it) for it in sizes)
    for name, small in short.items():
        measured = f"{small:.0f} MB to {long[name]:.0f} MB ({long[name] / small:.1f}×)"
        figure = f"{name}, fuzzing {sizes[0]} and {sizes[1]} CPU-seconds"
        yield figure, measured, "at most twice", long[name] <= 2 * small


BENCHMARKS = {"length": (length, True)}
