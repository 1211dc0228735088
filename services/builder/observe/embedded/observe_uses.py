"""The ways to run one program: its folder, its arguments, and the samples that it takes."""

from __future__ import annotations

import binascii
import contextlib
import itertools
import os
import random
import re
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

from observe_lines import OUTPUT, SAMPLE, Line, Scripts
from observe_run import Ran, Run, Runner, Sample
from sherpa_build import layout, leads
from sherpa_build.site import CODE_SUFFIX, walk
from sherpa_build.wrapper import LANGUAGES

Item = TypeVar("Item")

NO_SAMPLE = re.compile(
    r"\..*|(licen[cs]e|copying|authors|change(s|log)|news|install|todo|configure).*"
    r"|.*\.(in|am|ac|m4|py|pl|rb|sh|bat|test|cmakein|pc|spec|map|sym|\d|vcx?proj.*|sln|o|a|so)",
    re.IGNORECASE,
)
MANUAL_FOLDER = re.compile(r"docs?|documentation|man", re.IGNORECASE)
MAX_SAMPLE_BYTES = 1 << 20
MAX_KINDS, MAX_LINES, MAX_OPTIONS, MAX_SAMPLES, MAX_REFUSED = 8, 12, 40, 400, 3
# Runs with options in combination, if there are fewer samples than this.
MIN_COMBINATIONS = 24
# The CPU time for all programs' runs. Each has an equal share, within these bounds.
ALL_SECONDS, MIN_SECONDS, MAX_SECONDS = 12, 0.8, 6
SAMPLE_SECONDS = 0.4
# What a run costs besides the program's own time.
SECONDS_PER_RUN = 0.004

# Whether a source reads its input, or does more with its arguments than declare them.
TAKES_INPUT = re.compile(r"\b(stdin|STDIN_FILENO|cin|getchar)\b|(?s:\bargv\b.*\bargv\b)")
LITERAL = re.compile(r'"([\w.][\w./+-]*)[%"]')
LISTED_OPTION = re.compile(
    r"^[ \t]+(?:-\w,[ \t]+)?(--?[A-Za-z][\w-]*)(?:([ =])([<\[]?[A-Za-z_]+[>\]]?)(?=\s\s|$))?(.*)",
    re.M,
)
CHOICES = re.compile(r"\b\w+(?:[/|]\w+)+")
NUMBER = re.compile(r"n|num(ber)?|int|count|level|depth|width", re.IGNORECASE)
NO_WORK = re.compile(r"-+(h|help|version|usage)")
USUAL_LINES: tuple[Line, ...] = ((SAMPLE,), (), ("-",), (SAMPLE, OUTPUT))

Runs = Generator[float, None, Item]


def _in_turn(groups: Iterable[list[Item]]) -> list[Item]:
    rows = itertools.zip_longest(*groups)
    return [item for row in rows for item in row if item is not None]


def _kind(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".uu")).suffix


def _weight(folders: tuple[str, ...]) -> float:
    """How likely a file there is to be a sample. A manual may have hundreds of pages."""
    if any(map(MANUAL_FOLDER.fullmatch, folders)):
        return 0.001
    return 1 if any(map(layout.ASIDE_FOLDER.fullmatch, folders)) else 0.2


def load(path: Path) -> Sample:
    """A file that is kept uuencoded is decoded."""
    data = path.read_bytes()[: 2 * MAX_SAMPLE_BYTES] if path.is_file() else b""
    if path.suffix == ".uu" and (found := re.search(rb"(?ms)^begin \d+ .*?\n(.*?)^end", data)):
        with contextlib.suppress(binascii.Error):
            return Sample(path.stem, b"".join(map(binascii.a2b_uu, found[1].splitlines())))
    return Sample(path.name, data)


def options_in(usage: str) -> list[Line]:
    """Those that a text of help lists, with each value that it shows or a small number."""
    options: list[Line] = []
    for name, joint, value, rest in LISTED_OPTION.findall(usage):
        choices = CHOICES.search(rest)
        if not value and not NO_WORK.fullmatch(name):
            options.append((name,))
        elif value:
            numbers = ["2"] if NUMBER.fullmatch(value.strip("<>[]")) else []
            for choice in re.split("[/|]", choices[0]) if choices else numbers:
                options.append((f"{name}={choice}",) if joint == "=" else (name, choice))
    return list(dict.fromkeys(options))[:MAX_OPTIONS]


class Samples:
    """The repository's data files by extension. A list starts with each folder's smallest."""

    def __init__(self, top: Path) -> None:
        self.top = top
        folders: dict[str, dict[Path, list[Path]]] = defaultdict(lambda: defaultdict(list))
        self._weights: dict[str, float] = defaultdict(float)
        for path in sorted(filter(self._is_sample, walk(top)), key=os.path.getsize):
            folders[_kind(path)][path.parent].append(path)
            self._weights[_kind(path)] += _weight(path.relative_to(top).parent.parts)
        self.kinds = {
            kind: _in_turn(map(self._spread, lists.values())) for kind, lists in folders.items()
        }

    def likely_kinds(self, text: str) -> list[str]:
        """For a program with this source."""

        def weight(kind: str) -> float:
            return self._weights[kind] * (10 if kind and kind[1:] in text else 1)

        return sorted(self.kinds, key=weight, reverse=True)[:MAX_KINDS]

    @staticmethod
    def _is_sample(path: Path) -> bool:
        if path.is_symlink() or not path.is_file() or CODE_SUFFIX.fullmatch(path.suffix):
            return False
        is_other = NO_SAMPLE.fullmatch(path.name) or leads.BUILD_FILE.fullmatch(path.name)
        return not is_other and 0 < path.stat().st_size <= MAX_SAMPLE_BYTES

    @staticmethod
    def _spread(by_size: list[Path]) -> list[Path]:
        """Files of about one size tend to be alike, so all but the first are shuffled."""
        rest = by_size[1:]
        random.Random(0).shuffle(rest)
        return by_size[:1] + rest


class Share(NamedTuple):
    """The CPU time of one program."""

    bare: float  # for a run with no sample
    total: float

    @staticmethod
    def among(texts: list[str]) -> Share:
        """The programs with these sources."""

        def part(count: int) -> float:
            return min(max(ALL_SECONDS / max(count, 1), MIN_SECONDS), MAX_SECONDS)

        return Share(part(len(texts)), part(sum(bool(TAKES_INPUT.search(it)) for it in texts)))


@dataclass
class Uses:
    """Each method that runs the program yields the CPU time of each run."""

    runner: Runner
    samples: Samples
    scripts: Scripts
    share: Share
    program: Path
    source: Path
    _runs: int = 0
    _seconds: float = 0
    _taken: list[str] = field(default_factory=list)

    def account(self) -> str:
        taken = f", samples {' '.join(self._taken)}" if self._taken else ""
        return f"{self._runs} runs in {self._seconds:.1f} s{taken}"

    def try_all(self, texts: list[str]) -> Iterator[float]:
        """`texts` are its source and what that includes."""
        for seconds in self._all(texts):
            self._runs += 1
            self._seconds += seconds
            yield seconds
            if self._seconds >= self.share.total:
                return

    def _make(self, run: Run) -> Runs[Ran]:
        ran = self.runner.run(self.program, str(self.source.relative_to(self.samples.top)), run)
        yield ran.seconds + SECONDS_PER_RUN
        return ran

    def _run(self, line: Line, folder: Path | None = None, path: Path | None = None) -> Runs[Ran]:
        if path:
            return self._make(Run(line, SAMPLE_SECONDS, sample=load(path)))
        return self._make(Run(line, self.share.bare, folder))

    def _probe(self, line: Line, path: Path) -> Runs[Ran]:
        """With a file that may be of the wrong kind, and so must not become a seed."""
        return self._make(Run(line, SAMPLE_SECONDS, sample=load(path), is_recorded=False))

    def _furnish(self, text: str) -> Runs[Path]:
        """A folder with the files that a README's examples read: samples, and what others write."""
        folder = self.program.with_suffix(".files")
        folder.mkdir()
        for name in LITERAL.findall(text):
            kind = _kind(Path(name))
            if kind and "/" not in name and kind in self.samples.kinds:
                (folder / name).write_bytes(load(self.samples.kinds[kind][0]).data)
        yield from self._make(Run((), self.share.bare, folder, is_recorded=False))
        return folder

    def _all(self, texts: list[str]) -> Iterator[float]:
        if self.source.suffix in LANGUAGES:
            folders = self._folders("\n".join(texts))
        else:
            folders = [(yield from self._furnish(texts[0]))]
        bare = yield from self._run((), folders[0])
        if not TAKES_INPUT.search(texts[0]):
            if bare.has_failed and folders[1:]:
                yield from self._run((), folders[1])
            return
        if bare.has_failed:
            # A test may want to be told where its data is.
            yield from self._run((str(self.source.parent),), folders[0])

        given = self.scripts.lines(self.source)[:MAX_LINES]
        for line, named in given:
            if named or SAMPLE not in line:
                yield from self._run(line, None if named else folders[0], next(iter(named), None))
        lines = [*USUAL_LINES, *(line for line, _ in given if SAMPLE in line)]
        lines, paths = yield from self._find_input(list(dict.fromkeys(lines)), texts[0].lower())
        if paths:
            yield from self._feed(lines, paths, bare.output)

    def _folders(self, text: str) -> list[Path]:
        """To run in. First is the one from which most of the names in the source lead to a file."""
        top = self.samples.top
        above = [folder for folder in self.source.parents if folder.is_relative_to(top)]
        beside = sorted(path for path in self.source.parent.iterdir() if path.is_dir())
        names = {name for name in LITERAL.findall(text) if name.strip("./")}
        names = {name for name in names if not CODE_SUFFIX.fullmatch(Path(name).suffix)}

        def found(folder: Path) -> int:
            return sum(os.path.exists(folder / name) for name in names)

        folders = dict.fromkeys([above[0], top, *above, *beside[:MAX_KINDS]])
        return sorted(folders, key=found, reverse=True)

    def _find_input(self, lines: list[Line], text: str) -> Runs[tuple[list[Line], list[Path]]]:
        """The lines by which it reads a sample, and the samples of the kinds that it accepts."""
        kinds = [self.samples.kinds[kind] for kind in self.samples.likely_kinds(text)]
        reading: list[Line] = []
        for line in lines if kinds else []:
            is_spare = line in USUAL_LINES and any(other in USUAL_LINES for other in reading)
            if not is_spare and (yield from self._probe(line, kinds[0][0])).has_read:
                reading.append(line)
        accepted = []
        for paths in kinds if reading else []:
            for path in paths[:3]:
                if (yield from self._probe(reading[0], path)).ok:
                    accepted.append(paths)
                    break
        # One that accepts anything is most likely meant for the likeliest kind.
        chosen = accepted if 0 < len(accepted) < max(len(kinds), 3) else kinds[:1]
        # What it refuses shows its calls, but is no good as a seed.
        most = MAX_SAMPLES if accepted else MAX_REFUSED
        self._taken = [_kind(paths[0]) or "(no extension)" for paths in chosen if reading]
        return reading, _in_turn(chosen)[:most] if reading else []

    def _feed(self, lines: list[Line], paths: list[Path], said: str) -> Iterator[float]:
        """Every sample, with varying options, or with none if those stop the program."""
        options = options_in(said)
        for word in ("--help", "-h"):
            options = options or options_in((yield from self._run((word,))).output)
        chance = random.Random(0)
        harmless: list[Line] = []
        count = max(len(paths), len(options) + MIN_COMBINATIONS if options else len(lines))
        for number, path in zip(range(count), itertools.cycle(paths)):
            line = lines[number % len(lines)]
            if number < len(options):
                chosen = [options[number]]
            else:
                chosen = chance.sample(harmless, chance.randint(0, min(len(harmless), 6)))
            ran = yield from self._run((*itertools.chain(*chosen), *line), path=path)
            if chosen and not ran.has_read:
                yield from self._run(line, path=path)
            elif number < len(options):
                harmless += chosen
