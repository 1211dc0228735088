"""Which round trips are on, what to try them on, and what to report. Nothing here does I/O."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

# An encoder takes anything, so it must give these back too. What refuses them is a parser.
PLAIN_TEXTS = [b"Plain words, and 12 more.", b"one two\nthree", b"aaaaaaaabbbbbbbb 50/50"]
# Samples that must come back and are not trivial.
LEAST_SAMPLES = 3
LEAST_BYTES = 4
# Of the prints, the most that may look like another language.
FOREIGN_SHARE = 1 / 3
# Not the letters of an escape or a numeral.
WORD = re.compile(rb"(?<![\\&%#\w])[A-Za-z]+")
SIGN = re.compile(rb"[!-/:-@\[-`{-~]")
# A missing escape is a missing branch, to which no coverage leads.
AWKWARD = [
    *(
        form % sign
        for sign in b"\"'\\<>&%,;=#: \n"
        for form in (b"%c", b"\\%c", b"&#%d;", b"%%%02X")
    ),
    *rb'"" \n \r \0 \u0000 \u0022 \u001f \ud83d\ude00 &lt; &amp; &quot; ]]> --'.split(),
    *"\u00e9 \u2028 \U0001f600".encode().split(b" "),
]
NUMBERS = b"0 -1 128 256 65536 2147483648 -2147483648 4294967296".split()
NUMBER = re.compile(rb"\b\d+\b")
AWKWARD_SAMPLES, AWKWARD_PLACES = 4, 4
# The same goes for a count that has too few bits.
REPETITIVE = [bytes(range(256)), *(it * 600 for it in (b"a", b"\0", b"\xff", b"abc"))]
DOUBTS = ["sure", "large", "binary", "lenient"]


@dataclass(frozen=True)
class Trip:
    way: str  # skipped, holds, refused, differs or respaced
    doubt: str
    document: bytes
    written: bytes


@dataclass(eq=False)
class Pair:
    seal: str
    writer: str
    reader: str
    prints: bool
    distance: int
    trips: list[Trip] = field(default_factory=list)
    crashes: bool = False

    def __str__(self) -> str:
        first, second = (self.reader, self.writer) if self.prints else (self.writer, self.reader)
        return f"{first} with {second}"

    def holding(self) -> list[Trip]:
        """Those that prove something."""
        trips = (it for it in self.trips if it.way == "holds" and len(it.document) >= LEAST_BYTES)
        return [it for it in trips if self.prints or it.written != it.document]


def _is_foreign(document: bytes, written: bytes) -> bool:
    """A print in another language has words of its own, or lacks most of the document's signs."""
    signs = set(SIGN.findall(document))
    has_new_word = any(word not in document.lower() for word in WORD.findall(written.lower()))
    return has_new_word or 2 * len(signs - set(SIGN.findall(written))) > len(signs)


def _translates(trips: list[Trip]) -> bool:
    # A printer may begin with a declaration, unless the document has its own.
    prints = sorted(it.written for it in trips)
    early, late = (prints[len(prints) * it // 4].splitlines(keepends=True) for it in (1, 3))
    shared = itertools.takewhile(lambda lines: lines[0] == lines[1], zip(early, late))
    opening = b"".join(line for line, _ in shared)
    foreign = sum(_is_foreign(it.document, it.written.removeprefix(opening)) for it in trips)
    return foreign > FOREIGN_SHARE * len(trips)


def objection(pair: Pair, is_forced: bool) -> str:
    """Why the pair is off, or ""."""
    holding = pair.holding()
    failing = [
        it for it in pair.trips if it.way not in ("holds", "skipped") and it.doubt != "limit"
    ]
    plain = {it.document for it in pair.trips if it.way == "holds"}.issuperset(PLAIN_TEXTS)
    if pair.crashes:
        return "it crashes on a sample"
    if pair.prints and holding and _translates(holding):
        return "its print is in another language"
    if failing and (not is_forced or len(failing) >= len(holding)):
        return f"it fails for {len(failing)} of the samples"
    if not pair.prints and not plain:
        return "it does not give plain text back"
    if len(holding) < (1 if is_forced else LEAST_SAMPLES):
        return "too few samples go through it"
    return ""


def choose(pairs: list[Pair], is_forced: bool) -> list[Pair]:
    """A printer has one parser, and a function is in one pair of encoder and decoder.

    Formats overlap, so the decoder of a related one may read the samples too: the nearest name
    wins. If two functions undo each other both ways round, the one that adds bytes encodes.
    """

    def rank(pair: Pair) -> tuple[int, int, bool]:
        holding = [] if pair.prints else pair.holding()
        growth = sum(len(it.written) - len(it.document) for it in holding)
        return pair.distance, -len(holding), growth < 0

    chosen, taken = [], set[str]()
    for pair in sorted((it for it in pairs if not objection(it, is_forced)), key=rank):
        functions = {pair.writer} if pair.prints else {pair.writer, pair.reader}
        if not functions & taken:
            chosen.append(pair)
            taken |= functions
    return chosen


def awkward_documents(pair: Pair) -> Iterator[bytes]:
    """Short samples with a sign after one of their words, or with a number at a boundary."""
    yield from [] if pair.prints else REPETITIVE
    documents = sorted({it.document for it in pair.holding()}, key=lambda it: (len(it), it))
    worded = [(it, words) for it in documents if len(words := list(WORD.finditer(it))) > 1]
    for document, words in worded[:AWKWARD_SAMPLES]:
        for word in words[:AWKWARD_PLACES]:
            yield from (document[: word.end()] + it + document[word.end() :] for it in AWKWARD)
    for document in list(filter(NUMBER.search, documents))[:AWKWARD_SAMPLES]:
        yield from (NUMBER.sub(it, document, count=1) for it in NUMBERS)


def to_report(failures: list[tuple[str, Trip]]) -> list[bytes]:
    """For each seal and way of failing, the input with the least doubt and the fewest bytes."""
    best: dict[tuple[str, str], Trip] = {}
    ranked = ((seal, it) for seal, it in failures if it.doubt in DOUBTS)
    for seal, trip in sorted(
        ranked, key=lambda it: (DOUBTS.index(it[1].doubt), len(it[1].document))
    ):
        best.setdefault((seal, trip.way), trip)
    # What changes other bytes is likely to change white space too.
    return [
        trip.document + seal.encode()
        for (seal, way), trip in best.items()
        if way != "respaced" or (seal, "differs") not in best
    ]
