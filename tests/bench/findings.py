"""Measures how far findings can be trusted, and prints a Markdown table.

  planted    gives each library of tests/planted one job with its bugs, and one as its twin
  reproduce  runs each reproduce.py of those jobs in a moved folder, with the bugs and without
  patches    compares each patch of those jobs with the twin; give `planted` the flag --patch
  triage     times the triage of ten crashes of one bug and of a thousand, and the first report

Output folders stay in the results folder, where the later modes find those of `planted`.
"""

from __future__ import annotations

import argparse
import math
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import jobs
from rigs import planted
from rigs.findings import bugs, move, reproduce
from rigs.libraries import FAULTY_SOURCE, HARNESS, HEADER
from rigs.live import Live, json_lines, wait_for
from rigs.sherpa import BUILD, Run, run, write_tree
from rigs.twins import Twin

SIDES = ("faulty", "twin")
FEW_CRASHES = 10
# A fuzzer restarts after each crash, which takes up to two thirds of this.
SEC_PER_CRASH = 0.3
# The larger job has a fuzzer for each so many of its crashing seeds.
CRASHES_PER_FUZZER = 200


def row(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def heading(*titles: str) -> str:
    return row(*titles) + "\n" + row(*["---"] * len(titles))


def fuzz_planted(options: argparse.Namespace, library: str, side: str) -> Run:
    print("measuring", library, side, file=sys.stderr, flush=True)
    folder = options.results / library / side
    shutil.rmtree(folder, ignore_errors=True)
    source = planted.write(library, folder / library, None if side == "faulty" else [])
    flags = [f"--time={options.time}", *([] if options.patch else ["--report-only"])]
    # Without the cache, each Java job would download Jazzer.
    env = {"SHERPA_CACHE_MB": "4096"} if library in planted.JAVA else {}
    flags += ["--detect=auto"] + (["--jobs=1"] if options.one_core else [])
    job = run(source, folder / "out", *flags, env=env, timeout=options.time + jobs.GRACE_SEC)
    if job.status not in (0, 1):
        sys.exit(f"The job on {source} failed:\n{job.text}")
    return job


def measure_planted(options: argparse.Namespace) -> Iterator[str]:
    pairs = [(library, side) for library in options.only for side in options.side]

    def work(pair: tuple[str, str]) -> Run:
        return fuzz_planted(options, *pair)

    done = dict(
        zip(pairs, jobs.on_each_core(work, pairs) if options.one_core else map(work, pairs))
    )
    yield heading("Library", "Planted", "Once as a bug", "Missed", "Other bugs", "In the twin")
    totals = [0] * 5
    for library in options.only:
        faulty, twin = (done.get((library, side)) for side in SIDES)
        names = [bug.name for bug in planted.BUGS[library]] if faulty else []
        once, others = planted.score(library, faulty.summary["findings"] if faulty else [])
        lists = [
            [name for name in names if name not in once],
            [f"{kind} in {function}" for function, kind in others],
            [f"{it['kind']} in {it['function']}" for it in (bugs(twin) if twin else [])],
        ]
        totals = [total + len(more) for total, more in zip(totals, [names, once, *lists])]
        cells = [", ".join(items) or "none" for items in lists]
        yield row(library, len(names), len(once), *cells[:2], cells[2] if twin else "-")
    yield row("All", *totals[:4], totals[4] if "twin" in options.side else "-")


def planted_jobs(options: argparse.Namespace) -> dict[str, Run]:
    found = {it: Run(1, "", "", options.results / it / "faulty" / "out") for it in options.only}
    for library, job in found.items():
        if not (job.out / "run_summary.json").is_file():
            sys.exit(f"{options.results} has no job on {library}. Measure `planted` first.")
    return found


def measure_patches(options: argparse.Namespace) -> Iterator[str]:
    done = planted_jobs(options)

    def work(library: str) -> tuple[int, list[str], list[str]]:
        """How many inputs were compared, and the bugs whose patches agree and disagree."""
        job, known = done[library], planted.BUGS[library]
        patched = [finding for finding in bugs(job) if finding["patch"]]
        inputs, agreeing, disagreeing = 0, [], []
        with tempfile.TemporaryDirectory(prefix="sherpa-bench-") as scratch:
            twin = Twin(library, job.out, Path(scratch)) if patched else None
            for finding in patched:
                place = planted.place_of(library, finding)
                names = [bug.name for bug in known if (bug.function, bug.kind) == place]
                comparison = twin.compare(names, job.out / finding["patch"]["path"])
                inputs = comparison.inputs
                if comparison.differing or not inputs:
                    disagreeing += names or [finding["id"]]
                    print(finding["id"], "differs on", *comparison.differing[:3], file=sys.stderr)
                else:
                    agreeing += names
        return inputs, agreeing, disagreeing

    yield heading("Library", "Planted", "Inputs", "Patch agrees with the twin", "Patch disagrees")
    totals = [0] * 4
    for library, (inputs, *lists) in zip(done, jobs.on_each_core(work, list(done))):
        counts = [len(planted.BUGS[library]), inputs]
        totals = [total + more for total, more in zip(totals, [*counts, *map(len, lists)])]
        yield row(library, *counts, *(", ".join(names) or "none" for names in lists))
    yield row("All", *totals)


def measure_reproduce(options: argparse.Namespace) -> Iterator[str]:
    done = planted_jobs(options)

    def work(library: str) -> str:
        job = done[library]
        with tempfile.TemporaryDirectory(prefix="sherpa-bench-") as scratch:
            moved = move(job.out, Path(scratch) / "moved")
            scripts = [moved / finding["dir"] / "reproduce.py" for finding in bugs(job)]
            failing = sum(reproduce(script).returncode == 1 for script in scripts)
            planted.write_twin(library, moved / "src")
            passing = sum(reproduce(script).returncode == 0 for script in scripts)
        return row(library, len(scripts), failing, passing)

    yield heading("Library", "Scripts", "Fail with the bugs", "Pass on the twin")
    yield from jobs.on_each_core(work, options.only)


def crash_often(folder: Path, count: int, fuzzers: int) -> str:
    """Every seed crashes, so the first crash is at the start of the first turn."""
    shutil.rmtree(folder, ignore_errors=True)
    files = {f"fuzz/fuzz_tally_{n}.c": HARNESS for n in range(fuzzers)}
    source = write_tree(folder / "library", files | {"tally.h": HEADER, "tally.c": FAULTY_SOURCE})
    corpus = write_tree(folder / "corpus", {str(n): f"!{n:04}" for n in range(count)})
    job = Run(1, "", "", folder / "out")
    flags = ["--harnesses=existing", "--report-only", f"--corpus={corpus}"]
    seconds = round(count * SEC_PER_CRASH)
    with Live("run", source, "--out", job.out, *flags, f"--fuzz-time={seconds}") as live:
        wait_for(lambda: "bug: heap-buffer-overflow" in live.text, "the finding")
        shown = time.time()
        live.process.wait()
    records = json_lines(job.out / ".sherpa" / "services.log")
    began = min(it["time"] for it in records if it.get("node") == "run")
    delay = shown - datetime.fromisoformat(began).timestamp()
    triage = job.summary["timing"]["steps"]["triage"]
    hits = sum(finding["hits"] for finding in bugs(job))
    return row(count, hits, len(bugs(job)), f"{triage:.2f} s", f"{delay:.1f} s")


def measure_triage(options: argparse.Namespace) -> Iterator[str]:
    yield heading("Crashing seeds", "Crashes", "Findings", "Triage", "First crash to its report")
    # Triage shares the cores with the fuzzers, so both jobs get as many.
    fuzzers = math.ceil(options.crashes / CRASHES_PER_FUZZER)
    for count in (FEW_CRASHES, options.crashes):
        yield crash_often(options.results / f"triage-{count}", count, fuzzers)


MODES = {
    "planted": measure_planted,
    "reproduce": measure_reproduce,
    "patches": measure_patches,
    "triage": measure_triage,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("modes", nargs="+", choices=MODES)
    parser.add_argument("--only", nargs="+", choices=planted.BUGS, default=list(planted.NATIVE))
    parser.add_argument("--java", dest="only", action="store_const", const=list(planted.JAVA))
    parser.add_argument("--silent", dest="only", action="store_const", const=list(planted.SILENT))
    parser.add_argument("--side", nargs="+", choices=SIDES, default=SIDES)
    parser.add_argument("--time", type=int, default=60, help="seconds for each planted job (60)")
    parser.add_argument(
        "--patch", action="store_true", help="let the planted jobs patch their bugs"
    )
    parser.add_argument("--one-core", action="store_true", help="run one job on each core")
    parser.add_argument("--crashes", type=int, default=1000, help="the larger number (1000)")
    parser.add_argument("--results", type=Path, default=BUILD / "bench-findings")
    options = parser.parse_args()
    options.results = options.results.resolve()
    for mode in options.modes:
        print("\n".join(MODES[mode](options)), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
