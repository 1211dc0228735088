"""The detector's choice among the pairs, which is a pure decision."""

import sys

import pytest
from rigs.sherpa import ROOT

sys.path.insert(0, str(ROOT / "services/runner/detect/embedded"))
from detect_pairs import PLAIN_TEXTS, Pair, Trip, choose, objection, to_report  # noqa: E402

WORDS = [b"garden", b"shelf", b"window", b"river"]


def printer(document, written, ways=("holds",) * 4):
    trips = [Trip(way, "sure", document % it, written % it) for way, it in zip(ways, WORDS)]
    return Pair("seal", "print", "parse", True, 0, trips)


def codec(writer, reader, distance, encode=lambda text: text.hex().encode(), texts=PLAIN_TEXTS):
    trips = [Trip("holds", "sure", it, encode(it)) for it in texts]
    return Pair("seal", writer, reader, False, distance, trips)


@pytest.mark.parametrize(
    ("pair", "why"),
    [
        (printer(b'{"%s": 1e3}', b'{\n\t"%s":\t1000.0\n}'), ""),
        (printer(b'["%s\xc3\xa9"]', b'["%s\\u00e9"]'), ""),
        (printer(b"<%s/>", b'<?xml version="1.0"?>\n<%s />\n'), ""),
        (printer(b"%s", b"<p>%s</p>\n"), "its print is in another language"),
        (printer(b"# *%s*", b"%s\n"), "its print is in another language"),
        (printer(b"[%s]", b"[%s]", ["holds"] * 3 + ["differs"]), "it fails for 1 of the samples"),
        (printer(b"[%s]", b"[%s]", ["holds", "skipped"] * 2), "too few samples go through it"),
        (codec("hex", "unhex", 2), ""),
        (codec("copy", "move", 3, lambda text: text), "too few samples go through it"),
        (codec("from_text", "to_text", 3, texts=WORDS), "it does not give plain text back"),
    ],
)
def test_a_pair_is_on_only_with_evidence(pair, why):
    assert objection(pair, is_forced=False) == why


def test_forcing_overrules_a_failing_sample_but_no_translation():
    assert not objection(printer(b"[%s]", b"[%s]", ["holds"] * 3 + ["refused"]), is_forced=True)
    assert objection(printer(b"%s", b"<p>%s</p>\n"), is_forced=True)


def test_an_encoder_gets_the_nearest_decoder_and_the_direction_that_adds_bytes():
    pairs = [
        codec("url_escape", "form_unescape", 6),
        codec("url_unescape", "url_escape", 2, lambda text: text[1:]),
        codec("url_escape", "url_unescape", 2),
    ]
    assert choose(pairs, is_forced=False) == [pairs[2]]


def test_each_way_of_failing_is_reported_once_by_its_surest_document():
    rows = ["differs binary a", "differs sure abc", "differs sure ab", "respaced sure c"]
    rows += ["refused limit d"]
    trips = [Trip(way, doubt, text.encode(), b"") for way, doubt, text in map(str.split, rows)]
    assert to_report([("SEAL", it) for it in trips]) == [b"abSEAL"]
    assert to_report([("SEAL", trips[3])]) == [b"cSEAL"]
