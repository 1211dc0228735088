"""Faults exposed: how many of a library's weakened guards each side's corpus makes crash.

It starts from the jobs of field.py, and runs those that are missing. Guards that an unchanged
sample exposes are left out. For a sample of the rest that the generated side exposes, a job runs on
a copy from which that one guard is gone, to see what Sherpa calls the crash and how it patches it.

Each job has one core, and each core a job. The same command carries on after an interruption.
"""

from __future__ import annotations

import random
import re
import shutil
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import jobs
import records
import trial
from coverage import table
from records import Row
from trial import Trial
from weakening import enclosure
from weakening.guards import Guard, take_out

SIDES = ("generated", "existing")
# From the verdict that is most credit to Sherpa.
VERDICTS = ("bug", "possible", "unreproducible", "harness_error")
ENDLESS = ("timeout", "out-of-memory")
MISSED = "not met"
JUDGING_FUZZ_SEC = 6
JUDGING_SPARE_SEC = 400
JUDGING_CORPUS = 300


def folder_of(run: Trial) -> Path:
    return run.folder / f"faults-{run.options.seed}-{run.options.guards}"


def guards_of(run: Trial) -> list[Row]:
    """As weakening/exposure.py gives them. A library that did not build has none."""
    ours, theirs = run.generated(), run.existing()
    if not ours.result.covered:
        return []
    outs = [side.out for side in (ours, theirs) if side and side.result.covered]

    def measure() -> list[Row]:
        print("weakening", run.name, file=sys.stderr, flush=True)
        choice = {"seed": run.options.seed, "count": run.options.guards}
        scratch = folder_of(run) / "scratch"
        return enclosure.run(
            "exposure", scratch, [run.home], source=run.source, jobs=outs, **choice
        )

    return records.once(folder_of(run) / "guards.json", measure)


def exposure_row(run: Trial, guards: list[Row]) -> Row:
    left = [row for row in guards if not row["by_sample"]]
    generated, existing = (sum(bool(row.get(side)) for row in left) for side in SIDES)
    return run.identity | {
        "sherpa": run.options.sherpa,
        "guards": len(guards),
        "by_samples": len(guards) - len(left),
        "generated": generated,
        "hand_written": existing if guards and "existing" in guards[0] else "",
    }


def is_the_crash(finding: Row, stack: list[str]) -> bool:
    """By its function, or that function's caller. A hang has no stack, and a recursion no top."""
    if not stack:
        return finding["kind"] in ENDLESS
    frames = " ".join(stack if finding["kind"] == "stack-overflow" else stack[:2])
    frames = frames.replace("(anonymous namespace)::", "")
    name = finding["function"]
    return bool(name and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", frames))


def finding_for(row: Row, findings: list[Row], earlier: list[Row]) -> Row | None:
    """The best that is the guard's crash, of those that the unchanged library lacks."""
    known = {finding["id"] for finding in earlier}
    new = (it for it in findings if it["id"] not in known and it["verdict"] in VERDICTS)
    own = [it for it in new if any(is_the_crash(it, crash["stack"]) for crash in row["generated"])]
    return min(own, key=lambda it: (VERDICTS.index(it["verdict"]), not it["patch"]), default=None)


def judging_corpus(run: Trial, row: Row, folder: Path) -> None:
    """The inputs that expose the guard, and enough others for a patch's checks."""
    for crash in row["generated"]:
        corpus = run.generated().out / "fuzz" / "corpus" / crash["fuzzer"]
        others = sorted(path.name for path in corpus.glob("[!.]*"))
        random.Random(run.options.seed).shuffle(others)
        (folder / crash["fuzzer"]).mkdir(parents=True)
        for name in {crash["input"], *others[:JUDGING_CORPUS]}:
            shutil.copyfile(corpus / name, folder / crash["fuzzer"] / name)


def judge(run: Trial, number: int, row: Row) -> Row:
    folder, guard = folder_of(run) / str(number), Guard(**row["guard"])

    def measure() -> Row:
        shutil.rmtree(copy := folder / "copy", ignore_errors=True)
        shutil.copytree(run.source, copy / run.name, symlinks=True)
        take_out(copy / run.name, guard)
        judging_corpus(run, row, copy / "corpus")
        flags = ["--harnesses=generated", f"--fuzz-time={JUDGING_FUZZ_SEC}"]
        # The library's own bugs would only cost the time of their patches.
        earlier = run.generated().findings
        (copy / "known").write_text(
            "".join(f"{it['id']}\n" for it in earlier if it["verdict"] == "bug")
        )
        flags += [f"--corpus={copy / 'corpus'}", f"--suppressions={copy / 'known'}"]
        job = run.job(copy / run.name, folder / "job", flags, JUDGING_SPARE_SEC)
        shutil.rmtree(copy)
        finding = finding_for(row, job.findings, earlier)
        patch = "none"
        if finding and finding["patch"]:
            case = {"source": run.source, "job": job.out, "guard": row["guard"], "finding": finding}
            compared = enclosure.run("behaviour", folder / "scratch", [run.home], **case)
            patch = "right" if compared["inputs"] and not compared["differing"] else "wrong"
        return {"verdict": finding["verdict"] if finding else MISSED, "patch": patch}

    place = {"guard": f"{guard.file}:{guard.line}", "weakening": guard.kind}
    outcome = records.once(folder / "judged.json", measure)
    return run.identity | {"sherpa": run.options.sherpa} | place | outcome


def conclusions(rows: list[Row], judged: list[Row]) -> list[str]:
    paired = [row for row in rows if row["hand_written"] != ""]
    ours, theirs = (sum(row[side] for row in paired) for side in ("generated", "hand_written"))
    ratio = f"{ours / theirs:.2f}" if theirs else "no"
    lines = [
        f"Exposed, over the {len(paired)} with both sides: {ours} against {theirs}, {ratio} times."
    ]
    if judged:
        verdicts, patches = (Counter(row[key] for row in judged) for key in ("verdict", "patch"))
        listed = ", ".join(f"{verdicts[it]} {it}" for it in (*VERDICTS, MISSED) if verdicts[it])
        bugs, either = (sum(verdicts[it] for it in VERDICTS[:n]) / len(judged) for n in (1, 2))
        lines.append(f"Of {len(judged)} judged: {listed}.")
        lines.append(f"Recall: {bugs:.0%} as `bug`, and {either:.0%} as `bug` or `possible`.")
        lines.append(f"Patches: {patches['right']} right and {patches['wrong']} wrong.")
    return lines


def main(arguments: list[str]) -> None:
    parser = trial.parser_for(__doc__)
    add = parser.add_argument
    add("--guards", type=int, default=200, metavar="N", help="to weaken in each library (200)")
    add("--judge", type=int, default=60, metavar="N", help="exposed guards, in all (60)")
    add("--seed", type=int, default=1)
    options = parser.parse_args(arguments)
    if not 1 <= options.guards <= 4096 or options.judge < 0:
        parser.error("--guards takes 1 to 4096, and --judge 0 or more")
    runs = trial.trials_of(parser, options)
    drawn = list(zip(runs, jobs.on_each_core(guards_of, runs)))
    exposed = [
        (run, number, row)
        for run, guards in sorted(drawn, key=lambda it: it[0].name)
        for number, row in enumerate(guards)
        if row["generated"] and not row["by_sample"]
    ]
    random.Random(options.seed).shuffle(exposed)
    judged = jobs.on_each_core(lambda it: judge(*it), exposed[: options.judge])

    rows = [exposure_row(run, guards) for run, guards in drawn]
    heads = ["Library", "Guards", "Exposed by a sample", "Generated", "Hand-written"]
    keys = ("library", "guards", "by_samples", "generated", "hand_written")
    print(table(heads, ([row[key] for key in keys] for row in rows)), end="\n\n")
    print("\n".join(conclusions(rows, judged)))
    if options.record:
        records.merge_table(options.tables / "exposure.tsv", rows, ("library",))
    if options.record and judged:
        (options.tables / "recall.tsv").unlink(missing_ok=True)
        records.merge_table(
            options.tables / "recall.tsv", judged, ("library", "guard", "weakening")
        )


if __name__ == "__main__":
    trial.until_interrupted(main)
