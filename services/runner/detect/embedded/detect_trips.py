"""Tries each round trip on the samples, and searches for documents that fail those which hold.

shared/calls/trips.h has the harness's contract.
"""

from __future__ import annotations

import base64
import contextlib
import dataclasses
import hashlib
import json
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Callable

from detect_pairs import PLAIN_TEXTS, Pair, Trip, awkward_documents, choose, objection, to_report
from detect_site import OWN, REQUEST, WORK, Bench, Broken, NotStarted, Program, Skipped
from sherpa_build import fuzzers
from sherpa_build.recipe import Fuzzer

LINE = re.compile(r"^(\w{8}) (?:begins|(\w+) (\w+) x(\w*) x(\w*) \.)$", re.MULTILINE)
STEPS = re.compile(rb"\xf5(?:FN|OP)\xf5")
CHOICES = re.compile(r"harness_cut_choices\(&input, (\d+)\)")
MAX_DOCUMENTS = 5000
MAX_DOCUMENT_BYTES = 16384
FUZZING_SEC = 600
# For javac, and for starting a JVM twice.
LEAST_JAVA_SEC = 8
# However short the turn is, the samples may take so long.
PROBE_SEC = 30


def build_java(bench: Bench, fuzzer: Fuzzer) -> None:
    # Only a Java job's folder has these modules.
    from sherpa_build.java.archive import Archive
    from sherpa_build.java.launchers import Bindery
    from sherpa_build.java.yard import Yard

    recipe = dataclasses.replace(bench.recipe, fuzzers=[fuzzer])
    yard = Yard(recipe, WORK / "fuzz", WORK / "build", OWN / "out")
    yard.deadline = bench.last_moment
    archive = Archive.load(yard)
    if not archive:
        raise Broken("the built library is missing")
    Bindery(yard, archive).build_all()


def build(bench: Bench, fuzzer: Fuzzer) -> None:
    if bench.recipe.language != "java":
        bench.make(fuzzer.name, lambda: fuzzers.build_all(bench.site, bench.library, [fuzzer]))
    elif REQUEST["seconds"] >= LEAST_JAVA_SEC or bench.is_forced:
        bench.make(fuzzer.name, lambda: build_java(bench, fuzzer))
    else:
        raise Skipped("the job was too short")


def prepare(bench: Bench) -> Callable[[], str]:
    if all("/" in it.source for it in bench.recipe.fuzzers):
        raise Skipped("it needs generated harnesses")
    if not bench.round_trips:
        raise Skipped("no encoder has a decoder, and no parser a printer")
    program = Program(
        bench.round_trips, OWN / "out" / bench.round_trips.fuzzer.name, "detect_leaks=0"
    )
    if not program.path.is_file():
        build(bench, bench.round_trips.fuzzer)
    listing = json.loads((WORK / "fuzz" / "round_trips.json").read_text())
    keys = "seal", "writer", "reader", "prints", "distance"
    pairs = [Pair(*(row[key] for key in keys)) for row in listing["pairs"]]
    samples = [base64.b64decode(it) for it in listing["samples"]]
    probe(bench, program, pairs, [*PLAIN_TEXTS, *samples])
    chosen = choose(pairs, bench.is_forced)
    with (OWN / "pairs.txt").open("w", encoding="utf-8") as table:
        for pair in pairs:
            why = objection(pair, bench.is_forced) or "another pair stands for it"
            print(f"{pair}: {'on' if pair in chosen else f'off, since {why}'}", file=table)
    if not chosen:
        best = max(pairs, key=lambda it: len(it.holding()))
        raise Skipped(f"no pair is on; of {best}, {objection(best, bench.is_forced)}")
    return lambda: examine(bench, program, chosen, samples)


def write_all(folder: Path, documents: Iterable[bytes]) -> list[Path]:
    folder.mkdir(exist_ok=True)
    paths = {folder / hashlib.sha1(it).hexdigest(): it for it in documents}
    for path, document in paths.items():
        path.write_bytes(document)
    return list(paths)


def read_log(log: Path) -> Iterator[tuple[str, Trip | None]]:
    for seal, way, doubt, *digits in LINE.findall(log.read_text(errors="replace")):
        yield seal, Trip(way, doubt, *map(bytes.fromhex, digits)) if way else None


def probe(bench: Bench, program: Program, pairs: list[Pair], samples: list[bytes]) -> None:
    """If a pair ends the process, the others go on from that sample in a new one."""
    scratch = Path(tempfile.mkdtemp())
    left, log = write_all(scratch / "samples", samples), scratch / "log"
    by_seal = {pair.seal: pair for pair in pairs}
    while left and (alive := [it.seal for it in pairs if not it.crashes]):
        log.write_text("")
        flags = [*program.harness.replay_flags, *map(str, left)]
        variables = {"HARNESS_TRIPS": " ".join(alive), "HARNESS_TRIPS_LOG": str(log)}
        status, output = bench.run(
            program, flags, PROBE_SEC, options="symbolize=0", HARNESS_TRIPS_PROBE="1", **variables
        )
        lines = [(by_seal[seal], trip) for seal, trip in read_log(log) if seal in by_seal]
        for pair, trip in lines:
            pair.trips += [trip] if trip and trip not in pair.trips else []
        if status is None:
            raise Skipped("its time ran out")
        if not lines:
            raise NotStarted(output, status)
        last, has_ended = lines[-1]
        last.crashes = not has_ended
        begun = sum(pair.seal == alive[0] and not trip for pair, trip in lines)
        left = left[max(begun, 1) if has_ended else max(begun - 1, 0) :]


def documents_of_corpora(bench: Bench) -> Iterator[bytes]:
    """Without what a generated harness reads after its document."""
    for fuzzer in bench.recipe.fuzzers:
        source = (
            "" if "/" in fuzzer.source else (WORK / "fuzz" / fuzzer.source).read_text("latin-1")
        )
        choices = int(max(CHOICES.findall(source), default=0))
        for path in sorted((WORK / "corpus" / fuzzer.name).glob("[!.]*"))[:MAX_DOCUMENTS]:
            with contextlib.suppress(OSError):
                data = path.read_bytes()
                data = STEPS.split(data[: len(data) - choices], 1)[0]
                data = data.partition(b"\0")[0] if "harness_cut_field" in source else data
                if 0 < len(data) <= MAX_DOCUMENT_BYTES:
                    yield data


def examine(bench: Bench, program: Program, pairs: list[Pair], samples: list[bytes]) -> str:
    scratch = Path(tempfile.mkdtemp())
    log, seals = scratch / "log", [pair.seal for pair in pairs]
    log.write_text("")
    awkward = (document for pair in pairs for document in awkward_documents(pair))
    write_all(scratch / "seeds", [*samples, *awkward, *documents_of_corpora(bench)])
    variables = {"HARNESS_TRIPS": " ".join(seals), "HARNESS_TRIPS_LOG": str(log)}
    # What libFuzzer finds stays beside the program, for the next turn. A crash is left to the
    # other fuzzers, whose calls the judge can read.
    own = OWN / "out" / f"{program.path.name}.corpus"
    own.mkdir(exist_ok=True)
    seconds = max(min(bench.seconds_left(), FUZZING_SEC), 1)
    bench.fuzz(program, seconds, own, scratch / "seeds", **variables)

    failures = to_report([(seal, trip) for seal, trip in read_log(log) if trip])
    bench.keep(program, write_all(scratch / "failures", failures))
    return f"it checked {'; '.join(map(str, pairs))}"
