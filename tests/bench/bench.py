"""Measures Sherpa beside its baselines, and prints a Markdown table.

Results are saved after each measurement, so the same command carries on after an interruption.
The modes of coverage.py, which has more options, follow with tables of their own and start afresh.
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import console
import cores
import coverage
import laptop
import length
import repair
import scale
import service
from rigs.sherpa import BUILD

# name: (function, whether it takes a checkout). Each yields (figure, measured, target, met).
BENCHMARKS = {
    **laptop.BENCHMARKS,
    **service.BENCHMARKS,
    **cores.BENCHMARKS,
    **scale.BENCHMARKS,
    **length.BENCHMARKS,
    **repair.BENCHMARKS,
    **console.BENCHMARKS,
}
SAVED = BUILD / "bench-unfinished.json"


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", nargs="*", metavar="CHECKOUT[=HARNESSDIR]")
    names = [*BENCHMARKS, *coverage.MODES]
    parser.add_argument("--only", action="append", choices=names, help="may be repeated")
    parser.add_argument("--fresh", action="store_true", help="forget an interrupted run")
    arguments = parser.parse_args()
    chosen = arguments.only or names
    arguments.only = [name for name in chosen if name in BENCHMARKS]
    arguments.modes = [name for name in chosen if name in coverage.MODES]
    arguments.checkouts = [Path(library.partition("=")[0]) for library in arguments.libraries]
    needing = [name for name in arguments.only if BENCHMARKS[name][1]] + arguments.modes
    if needing and not arguments.checkouts:
        parser.error(f'{", ".join(needing)} need checkouts: make bench LIBS="folder..."')
    for checkout in arguments.checkouts if "first-execution" in chosen else []:
        if not (checkout / "CMakeLists.txt").is_file():
            parser.error(f"{checkout} has no CMakeLists.txt, which the baseline build needs")
    return arguments


def measure(function, *subject):
    scratch = Path(tempfile.mkdtemp(prefix="sherpa-bench-"))
    try:
        return list(function(scratch, *subject))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def main():
    arguments = parse_arguments()
    saved = json.loads(SAVED.read_text()) if SAVED.exists() and not arguments.fresh else {}
    table = ["| Figure | Of | Measured | Target | Met |", "| --- | --- | --- | --- | --- |"]
    keys = []
    for name in arguments.only:
        function, takes_checkout = BENCHMARKS[name]
        checkouts = [path.resolve() for path in arguments.checkouts]
        for checkout in checkouts if takes_checkout else [None]:
            keys.append(key := f"{name} {checkout or ''}")
            if key not in saved:
                print("measuring", key, file=sys.stderr, flush=True)
                saved[key] = measure(function, *filter(None, [checkout]))
                save(saved)
            of = checkout.name if checkout else ""
            table += [
                f"| {figure} | {of} | {measured} | {target} | {'yes' if met else '**no**'} |"
                for figure, measured, target, met in saved[key]
            ]
    if arguments.only:
        print("\n".join(table))
    for mode in arguments.modes:
        print()
        coverage.main([f"--mode={mode}", *arguments.libraries])
    save({key: rows for key, rows in saved.items() if key not in keys})


def save(results):
    draft = SAVED.with_suffix(".new")
    draft.write_text(json.dumps(results))
    draft.replace(SAVED)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("Interrupted. The same command carries on from here.")
