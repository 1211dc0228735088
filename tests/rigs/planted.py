"""The libraries in tests/planted, written out with their bugs or as their corrected twins.

A source there holds both versions, under `#ifdef BUG_<name>` or `#ifndef BUG_<name>`. What is
written out has neither the directives nor the other version, so it gives no bug and no fix away.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[1] / "planted"
CHOICE = re.compile(r"^#if(n?)def BUG_(\w+)\n(.*?)(?:^#else\n(.*?))?^#endif\n", re.M | re.S)


@dataclass(frozen=True)
class Bug:
    name: str
    function: str  # where it shows, which may not be where it is corrected
    kind: str
    behind: str  # what a fuzzer must get past, or ""


def listed(name):
    libraries = json.loads((FOLDER / name).read_text())
    return {library: [Bug(**row) for row in rows] for library, rows in libraries.items()}


NATIVE, JAVA = listed("bugs.json"), listed("bugs-java.json")
# These crash nothing, and each is `behind` a detector.
SILENT = listed("bugs-detectors.json")
BUGS = NATIVE | JAVA | SILENT


def source(text, bugs):
    """The text with the bugs of these names, and with all others corrected."""

    def choose(match):
        negated, name, first, second = match.groups("")
        return first if (name in bugs) != bool(negated) else second

    return CHOICE.sub(choose, text)


def write(library, folder, bugs=None):
    """Writes the library into a folder and returns that. `bugs` are names; None is all of them."""
    names = [bug.name for bug in BUGS[library]] if bugs is None else bugs
    folder.mkdir(parents=True, exist_ok=True)
    for path in (FOLDER / library).iterdir():
        (folder / path.name).write_text(source(path.read_text(), names))
    return folder


def write_twin(library, folder):
    return write(library, folder, bugs=[])


def place_of(library, finding):
    """A recursion overflows the stack in any of its functions, and no library has two."""
    recursions = [it for it in BUGS[library] if it.kind == finding["kind"] == "stack-overflow"]
    return recursions[0].function if recursions else finding["function"], finding["kind"]


def score(library, findings, verdicts=("bug",)):
    """(The names of the bugs that are reported exactly once, the reports that match no bug.)"""
    reported = [place_of(library, it) for it in findings if it["verdict"] in verdicts]
    names = {(bug.function, bug.kind): bug.name for bug in BUGS[library]}
    once = [name for place, name in names.items() if reported.count(place) == 1]
    return once, [place for place in reported if place not in names or reported.count(place) > 1]
