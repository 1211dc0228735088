"""The checks that compare which lines each corpus input runs before and after a patch."""

from __future__ import annotations

import base64
import bisect
import itertools
import json
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import check_lists
from check_crashes import crash_of
from check_site import WORK, Bench, Failed, Line, NotAvailable, Tracer, surviving_lines
from sherpa_build.site import parallel

# Corpus files are named by their hash, so the first ones are a fair sample.
MAX_INPUTS = 1000
MIN_REACH = 0.8
SEAL_BYTES = 8
# Neighbours may hang as the crashing input does, so the clock is read after every few.
NEIGHBOUR_POSITIONS, NEIGHBOUR_SECONDS, NEIGHBOURS_AT_ONCE = 16, 2, 4


def _sealed_samples(bench: Bench) -> list[Path]:
    """For a round trip, the samples as inputs of the finding's pair."""
    seal = bench.inputs[0].read_bytes()[-SEAL_BYTES:]
    samples = json.loads((WORK / "fuzz" / "round_trips.json").read_text())["samples"]
    paths = [bench.scratch / f"sample-{number}" for number in range(len(samples))]
    for path, sample in zip(paths, samples):
        path.write_bytes(base64.b64decode(sample) + seal)
    return paths


def _corpus(bench: Bench) -> list[Path]:
    if bench.fuzzer == bench.site.recipe.round_trips:
        return _sealed_samples(bench)
    corpus = WORK / "corpus"
    superseded = {path.name for path in corpus.glob(".superseded/*")}
    paths = sorted(path for path in corpus.glob("[!.]*") if path.name not in superseded)
    return [bench.within_max_len(path) for path in paths[:MAX_INPUTS]]


def _with_one_byte_changed(data: bytes) -> Iterator[bytes]:
    positions = range(0, len(data), len(data) // NEIGHBOUR_POSITIONS + 1)
    for value, position in itertools.product((1, 0, ord("1"), 0xFF), positions):
        yield data[:position] + bytes([value]) + data[position + 1 :]


def _neighbours(text: bytes) -> Iterator[bytes]:
    """Those of a list are lists, so that they reach code which needs earlier inputs."""
    entries = check_lists.parse(text)
    if not entries:
        yield from _with_one_byte_changed(text)
    for index, (times, data) in enumerate(entries):
        changed = (check_lists.Entry(times, it) for it in _with_one_byte_changed(data))
        for entry in itertools.chain([check_lists.Entry(times - 1, data)], changed):
            yield check_lists.join([*entries[:index], entry, *entries[index + 1 :]])


def _trace_neighbours(bench: Bench, tracer: Tracer) -> dict[Path, set[Line]]:
    neighbours = enumerate(_neighbours(bench.inputs[0].read_bytes()))
    # In a job with a count, only neighbours that hang should use the time up.
    deadline = time.monotonic() + NEIGHBOUR_SECONDS * (10 if bench.request["runs"] else 1)
    traces: dict[Path, set[Line]] = {}
    while time.monotonic() < deadline:
        some = itertools.islice(neighbours, NEIGHBOURS_AT_ONCE)
        files = {bench.scratch / f"neighbour-{number}": data for number, data in some}
        if not files:
            break
        for path, data in files.items():
            path.write_bytes(data)
        traces.update(tracer.trace(list(files)))
    return traces


class Change:
    """How the lines after a patch stand to those before it."""

    def __init__(self, bench: Bench, before: Tracer, after: Tracer) -> None:
        old_texts = dict(bench.edited("before"))
        self.old_number: dict[str, dict[int, int]] = {}
        self.starts = sorted(before.starts)
        self.patched: set[Line] = set()  # the starts of functions
        for path, text in bench.edited("after"):
            kept = self.old_number[str(path)] = surviving_lines(old_texts[path], text)
            removed = set(range(1, len(old_texts[path].splitlines()) + 1)) - set(kept.values())
            followed_by_new = {old for new, old in kept.items() if new + 1 not in kept}
            changed = removed | followed_by_new - {len(old_texts[path].splitlines())}
            self.patched |= {self.function_at((str(path), line)) for line in changed}
        bench.patched_functions = {before.starts.get(start, "") for start in self.patched} - {""}
        bench.patched_functions |= set(after.starts.values()) - set(before.starts.values())
        # A line can be compared if a block starts on it in both programs, or its code is gone.
        new_starts = self.as_before(set(filter(None, after.lines)))
        self.comparable = set(before.lines) & new_starts | self.made_dead(before, after, new_starts)
        self.rests = self.split_blocks(before, new_starts)

    def made_dead(self, before: Tracer, after: Tracer, new_starts: set[Line]) -> set[Line]:
        """The lines that the patch keeps, but that the compiler sees can never run any more."""
        kept = {(file, old) for file, olds in self.old_number.items() for old in olds.values()}
        doubtful = set(filter(None, before.lines)) & kept - new_starts
        functions = set(map(self.function_at, doubtful))
        blocks = {
            line
            for line in filter(None, after.lines)
            if line[0] in self.old_number
            and any(not it[1] or self.function_at(it) in functions for it in self.as_before({line}))
        }
        return doubtful - self.as_before(after.lines_within(blocks)) if doubtful else set()

    def split_blocks(self, before: Tracer, new_starts: set[Line]) -> dict[Line, Line]:
        """From the start of each block that the patch cuts in two, to the start of its rest."""
        counts = Counter(filter(None, before.lines))
        starts = sorted(counts)
        rests = {}
        for line in sorted(new_starts - set(starts)):
            start = starts[bisect.bisect(starts, line) - 1]
            function = self.function_at(line)
            if function in self.patched and function <= start < line and counts[start] == 1:
                rests[start] = line
        return rests

    def lost(self, old: set[Line], new: set[Line]) -> set[Line]:
        rests = {rest for start, rest in self.rests.items() if start in old}
        return (old & self.comparable | rests) - self.as_before(new)

    def function_at(self, line: Line) -> Line:
        start = self.starts[bisect.bisect(self.starts, line) - 1] if self.starts else line
        return start if start[0] == line[0] and start <= line else line

    def as_before(self, lines: set[Line]) -> set[Line]:
        return {
            (file, self.old_number[file].get(number, 0) if file in self.old_number else number)
            for file, number in lines
        }

    def difference(self, old: set[Line], new: set[Line] | None) -> str:
        """A patched function may run more lines than before, but no fewer."""
        if new is None:
            return "no longer runs clean"
        lost = self.lost(old, new)
        gained = (self.as_before(new) - old) & self.comparable
        gained = {line for line in gained if self.function_at(line) not in self.patched}
        for verb, lines in (("no longer runs", lost), ("now runs", gained)):
            if lines:
                file, number = max(lines, key=lambda line: (line[0], -line[1]))
                return f"{verb} {file}:{number}"
        return ""


def compare(bench: Bench) -> None:
    before, after = bench.tracers()
    change = Change(bench, before, after)
    corpus = _corpus(bench)
    old, new = parallel(lambda tracer: tracer.trace(corpus), (before, after))
    differing = [path for path in old if change.difference(old[path], new.get(path))]
    # An input that takes another way each time, say by an address or the clock, proves nothing.
    for _ in range(3):
        again = before.trace(differing) if differing else {}
        differing = [path for path in differing if again.get(path) == old[path]]
    # To the usual sanitizers, an input that meets a detector's fault runs clean.
    variant = bench.request["variant"]
    differing.sort(key=lambda it: it.stat().st_size)
    sound = (it for it in differing if not variant or not crash_of(bench, "before", it, variant))
    if path := next(sound, None):
        raise Failed(
            f"Failed: an input that ran clean {change.difference(old[path], new.get(path))}\n"
            f"It is {path.read_bytes()[:200]!r}, one of {len(differing)} among {len(old)}."
        )

    # A shallow bug keeps the corpus away from the patched code, so that it would let a patch refuse
    # everything. Neighbours may be faulty in ways that no sanitizer sees, so only their sum counts.
    near = _trace_neighbours(bench, before)
    if not old and not near:
        raise NotAvailable
    still = [*new.values(), *(after.trace(list(near)) if near else {}).values()]
    if lost := change.lost(set().union(*near.values()), set().union(*still)):
        file, number = min(lost)
        raise Failed(f"Failed: inputs ran {file}:{number} clean, and none runs it any more.")


def compare_reach(bench: Bench) -> None:
    inputs = [*_corpus(bench), *bench.inputs]
    old, new = (
        {line for trace in traces.values() for line in trace if line[0].startswith(f"{WORK}/src/")}
        for traces in parallel(lambda tracer: tracer.trace(inputs), bench.tracers())
    )
    if not new or len(new) < MIN_REACH * len(old):
        raise Failed(
            f"Failed: the corpus runs {len(new)} lines of the library, and ran {len(old)}."
        )
