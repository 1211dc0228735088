"""Measures the coverage of generated harnesses, and prints a Markdown table.

  coverage  compares them with each library's existing harnesses, for the same fuzzing time
  census    gives each library one job of 180 s, and tells its share of branches or why it failed
  autofuzz  compares them, for a Java library, with Jazzer's Autofuzz on the same entry points
  repeat    times the first execution of a second job, which has the first one's cache, and
            the first job's harnesses

Each job's figures and output folder stay in the results folder, so --side can measure one side
again and take the other from there.
"""

from __future__ import annotations

import argparse
import dataclasses
import json
import statistics
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import autofuzz
import jobs
from jobs import Result
from rigs.sherpa import BUILD

SIDES = ("generated", "existing")
CENSUS_SEC = 180
CENSUS_SHARE = 0.25
REPEAT_TARGET_SEC = 3
# With less CPU time the first trial would not fuzz, and end sooner than it usually does.
WHOLE_TRIAL_SEC = 9
GENERATED = "--harnesses=generated"
# For building and measuring. It is ample, so that only --fuzz-time ends the fuzzing.
SPARE_SEC = 900
CACHE_MB = "4096"


@dataclass(frozen=True)
class Library:
    checkout: Path
    harness_dir: Path | None

    @staticmethod
    def parse(argument: str) -> Library:
        folders = [Path(part).resolve() for part in argument.split("=", 1)]
        for folder in folders:
            if not folder.is_dir():
                raise argparse.ArgumentTypeError(f"{folder} is not a folder")
        return Library(folders[0], folders[1] if folders[1:] else None)

    @property
    def name(self) -> str:
        return self.checkout.name


def table(heads: list[str], rows: Iterable[Iterable[object]]) -> str:
    def line(cells: Iterable[object]) -> str:
        texts = (" ".join(str(cell).split()).replace("|", "\\|") for cell in cells)
        return f"| {' | '.join(texts)} |"

    return "\n".join(map(line, [heads, ["---"] * len(heads), *rows]))


def median(results: list[Result], figure: str) -> float | None:
    values = [value for it in results if (value := getattr(it, figure)) is not None]
    return statistics.median(values) if values else None


def shown(value: float | None, digits: int = 0) -> str:
    return "-" if value is None else f"{value:.{digits}f}"


def findings(results: list[Result]) -> str:
    """For each verdict, the most that one job had."""
    most: Counter[str] = Counter()
    for result in results:
        most |= Counter(result.verdicts)
    return ", ".join(f"{n} {verdict}" for verdict, n in sorted(most.items())) or "none"


def for_each(
    options: argparse.Namespace, work: Callable[[Library], jobs.Row]
) -> list[tuple[Library, jobs.Row]]:
    libraries = options.libraries
    rows = jobs.on_each_core(work, libraries) if options.one_core else map(work, libraries)
    return list(zip(libraries, rows))


def measure(
    options: argparse.Namespace, library: Library, label: str, time: int, flags: list[str]
) -> Result:
    name = f"{library.name}.{label}"
    print("measuring", name, file=sys.stderr, flush=True)
    env = {"SHERPA_CACHE_MB": CACHE_MB} if options.cache else {}
    if options.one_core:
        env["SHERPA_PARALLEL_FUZZERS"] = "1"
    result = jobs.measure(library.checkout, options.results / name, time, flags, env)
    (options.results / f"{name}.json").write_text(json.dumps(dataclasses.asdict(result)))
    return result


def results_of(options: argparse.Namespace, library: Library, side: str) -> list[Result]:
    label = f"{side}.{options.fuzz_time}s"
    stored = sorted(options.results.glob(f"{library.name}.{label}.*.json"))
    if options.side not in (side, "both"):
        return [Result(**json.loads(path.read_text())) for path in stored]
    for path in stored:
        path.unlink()
    flags = [f"--fuzz-time={options.fuzz_time}", "--report-only"]
    flags.append(GENERATED if side == "generated" else "--harnesses=existing")
    if side == "existing" and library.harness_dir:
        flags.append(f"--harness-dir={library.harness_dir}")
    if side == "autofuzz":
        planned = options.results / f"{library.name}.generated.{options.fuzz_time}s.0"
        folder = autofuzz.write(planned, options.results / f"{library.name}.autofuzz")
        flags += [f"--harness-dir={folder}", f"--target={autofuzz.NAME}"]
    time = options.fuzz_time + SPARE_SEC
    return [measure(options, library, f"{label}.{n}", time, flags) for n in range(options.repeats)]


def compare(options: argparse.Namespace) -> str:
    names = (SIDES[0], "autofuzz") if options.mode == "autofuzz" else SIDES

    def both_sides(library: Library) -> list[list[Result]]:
        return [results_of(options, library, side) for side in names]

    rows, ratios, errors = [], [], []
    for library, sides in for_each(options, both_sides):
        ours, theirs = (median(results, "covered") for results in sides)
        ratio = ours / theirs if ours is not None and theirs else None
        ratios += [] if ratio is None else [ratio]
        for side, results in zip(names, sides):
            errors += [f"- {library.name}, {side}: {it.error}" for it in results if it.error]
        total = max((it.total for results in sides for it in results), default=None)
        rows.append(
            [library.name, shown(ours), shown(theirs), shown(total), shown(ratio, 2)]
            + [" / ".join(shown(median(it, key)) for it in sides) for key in ("cpu_sec", "fuzzers")]
            + [" / ".join(findings(it) if it else "-" for it in sides)]
        )
    heads = ["Library", *map(str.title, names), "Branches", "Ratio", "CPU, s", "Fuzzers"]
    lines = [table([*heads, "Findings"], rows), ""]
    lines.append(f"A pair of figures is {' / '.join(names)}.")
    if ratios:
        mean = statistics.geometric_mean(ratios) if all(ratios) else 0
        lines.append(f"Geometric mean of {len(ratios)} ratios: {mean:.2f}.")
        lines.append(f"Lowest ratio: {min(ratios):.2f}.")
    return "\n".join(lines + ["", *dict.fromkeys(errors)] if errors else lines)


def census(options: argparse.Namespace) -> str:
    def one_job(library: Library) -> Result:
        return measure(options, library, "census", CENSUS_SEC, [GENERATED])

    rows, passed = [], 0
    for library, result in for_each(options, one_job):
        share = result.covered / result.total if result.total else 0
        passed += share >= CENSUS_SHARE
        branches = f"{share:.0%} ({result.covered} of {result.total})" if result.total else "-"
        rows.append([library.name, branches, findings([result]), result.error])
    verdict = f"{passed} of {len(rows)} reach {CENSUS_SHARE:.0%} of their branches."
    return f"{table(['Library', 'Branches', 'Findings', 'Failure'], rows)}\n\n{verdict}"


def repeat(options: argparse.Namespace) -> str:
    rows, waits = [], []
    for library in options.libraries:
        print("measuring", library.name, file=sys.stderr, flush=True)
        with tempfile.TemporaryDirectory(prefix="sherpa-bench-") as cache:
            env = {"SHERPA_CACHE_MB": CACHE_MB, "SHERPA_CACHE_DIR": cache}
            out = options.results / f"{library.name}.repeat"
            first, *later = (
                jobs.measure(
                    library.checkout, out, SPARE_SEC, [GENERATED, f"--fuzz-time={it}"], env
                )
                for it in [WHOLE_TRIAL_SEC] + [1] * options.repeats
            )
        again = median(later, "first_execution_sec")
        met = "yes" if again is not None and again < REPEAT_TARGET_SEC else "**no**"
        times = (first.first_execution_sec, first.harnesses_sec, again)
        rows.append([library.name, *(shown(it, 1) for it in times), met])
        waits += [] if first.harnesses_sec is None else [first.harnesses_sec]
    heads = ["Library", "First execution, s", "To the last harness, s", "Repeat, s"]
    middle = shown(statistics.median(waits) if waits else None, 1)
    lines = [table([*heads, f"Under {REPEAT_TARGET_SEC} s"], rows), ""]
    return "\n".join([*lines, f"Median time to the last harness: {middle} s."])


MODES = {"coverage": compare, "autofuzz": compare, "census": census, "repeat": repeat}


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("libraries", nargs="+", type=Library.parse, metavar="CHECKOUT[=HARNESSDIR]")
    add("--mode", choices=MODES, default="coverage")
    add("--fuzz-time", type=int, default=60, metavar="SECONDS", help="for each side (60)")
    add("--repeats", type=int, default=1, metavar="N", help="take the median of so many jobs (1)")
    add(
        "--side",
        choices=[*SIDES, "autofuzz", "both", "none"],
        default="both",
        help="which to measure (both)",
    )
    add("--results", type=Path, default=BUILD / "bench-coverage", metavar="DIR")
    add("--cache", action="store_true", help="use your build cache, which flatters the times")
    add("--one-core", action="store_true", help="give each job one core, and each core a job")
    options = parser.parse_args(arguments)
    if len({library.name for library in options.libraries}) < len(options.libraries):
        parser.error("results are stored by a checkout's name, so the names must differ")
    if min(options.fuzz_time, options.repeats) < 1:
        parser.error("--fuzz-time and --repeats must be at least 1")
    options.results.mkdir(parents=True, exist_ok=True)
    print(MODES[options.mode](options))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit("Interrupted. --side none shows what was measured.")
