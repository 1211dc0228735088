"""A field trial: one first run on each library, beside its hand-written harnesses.

It prints the coverage of both sides, and how many of the reports are true. A report that
verdicts.tsv lacks is listed, to be read against the library's documentation; --record adds a row
for it, whose `reading` is then to be set to true, false or doubtful. Doubtful counts as false.

Each job has one core, and each core a job. The same command carries on after an interruption.
"""

from __future__ import annotations

import statistics
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import jobs
import records
import trial
from coverage import shown, table
from records import Row
from trial import Side, Trial

REPORTED = ("bug", "possible")
READINGS = ("true", "false", "doubtful")
REPORT_KEY = ("library", "commit", "id")


def coverage_row(run: Trial, ours: Side, theirs: Side | None) -> Row:
    return run.identity | {
        "sherpa": run.options.sherpa,
        "branches": ours.result.total or (theirs.result.total if theirs else 0),
        "generated": ours.result.covered,
        "hand_written": theirs.result.covered if theirs else "",
        "generated_cpu_sec": round(ours.result.cpu_sec),
        "hand_written_cpu_sec": round(theirs.result.cpu_sec) if theirs else "",
        "patches": sum(bool(finding["patch"]) for finding in ours.findings),
    }


def reports_of(run: Trial, ours: Side, known: list[Row]) -> list[Row]:
    """Each with the reading that the table has for it, or an empty one."""
    read = {row["id"]: row for row in known if run.identity.items() <= row.items()}
    reports = []
    for finding in (it for it in ours.findings if it["verdict"] in REPORTED):
        earlier = read.get(finding["id"], {})
        reading = (earlier.get("reading") or "").strip().lower()
        if reading not in ("", *READINGS):
            sys.exit(f"The reading of {finding['id']} must be one of {', '.join(READINGS)}.")
        facts = {key: finding[key] for key in ("id", "function", "verdict")}
        reports.append(run.identity | facts | {"reading": reading, "why": earlier.get("why", "")})
    return reports


def ratio(row: Row) -> float | None:
    """A library that did not build, on either side, is counted apart."""
    theirs = row["hand_written"]
    return row["generated"] / theirs if row["generated"] and theirs else None


def share(covered: int | str, row: Row) -> str:
    return f"{int(covered) / row['branches']:.0%}" if covered else "-"


def library_cells(row: Row, reports: list[Row]) -> list[object]:
    own = [it for it in reports if it["library"] == row["library"]]
    counts = Counter((it["verdict"], it["reading"] == "true") for it in own)
    cells = [row["library"], row["commit"], row["branches"], share(row["generated"], row)]
    cells += [share(row["hand_written"], row), shown(ratio(row), 2)]
    return cells + [
        f"{counts[it, True]} of {counts[it, True] + counts[it, False]}" for it in REPORTED
    ]


def conclusions(rows: list[Row], reports: list[Row]) -> list[str]:
    fuzzed = [row for row in rows if row["generated"]]
    lines = [f"Built and fuzzed: {len(fuzzed)} of {len(rows)}."]
    if ratios := [it for it in map(ratio, rows) if it]:
        mean = statistics.geometric_mean(ratios)
        lines.append(
            f"Branches against hand-written harnesses: a geometric mean of {mean:.2f} over "
            f"{len(ratios)}, and at least {min(ratios):.2f}."
        )
    if alone := [it["generated"] / it["branches"] for it in fuzzed if it["hand_written"] == ""]:
        lines.append(f"Branches where there is none: a median of {statistics.median(alone):.0%}.")
    for verdict in REPORTED:
        counts = Counter(it["reading"] or "unread" for it in reports if it["verdict"] == verdict)
        parts = ", ".join(f"{counts[it]} {it}" for it in (*READINGS, "unread"))
        lines.append(f"Reported as `{verdict}`: {sum(counts.values())} ({parts}).")
    return lines


def main(arguments: list[str]) -> None:
    parser = trial.parser_for(__doc__)
    options = parser.parse_args(arguments)
    runs = trial.trials_of(parser, options)
    known = records.read_table(options.tables / "verdicts.tsv")
    sides = jobs.on_each_core(lambda run: (run.generated(), run.existing()), runs)

    rows, reports, notes = [], [], []
    for run, (ours, theirs) in zip(runs, sides):
        rows.append(coverage_row(run, ours, theirs))
        reports += (own := reports_of(run, ours, known))
        failed = (it for it in (ours, theirs) if it and it.result.error)
        notes += [f"- {run.name}, {it.out.name}: {it.result.error}" for it in failed]
        notes += [f"- To read: {ours.out}/findings/{it['id']}" for it in own if not it["reading"]]
    heads = ["Library", "Commit", "Branches", "Generated", "Hand-written", "Ratio"]
    heads += [f"True, of `{verdict}`" for verdict in REPORTED]
    print(table(heads, (library_cells(row, reports) for row in rows)), end="\n\n")
    print("\n".join([*conclusions(rows, reports), *notes]))
    if options.record:
        records.merge_table(options.tables / "coverage.tsv", rows, ("library",))
        records.merge_table(options.tables / "verdicts.tsv", reports, REPORT_KEY)


if __name__ == "__main__":
    trial.until_interrupted(main)
