"""Builds the repository's programs with the recorder, and runs them until the time is up.

The program that has cost the least so far goes next, so whatever the limit cuts off is the dearest.
programs.json always says how far each has got. The status is 0 unless time ran out.
"""

from __future__ import annotations

import argparse
import heapq
import json
import os
import shutil
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from observe_build import Builder, NotBuilt
from observe_lines import Scripts
from observe_run import Runner
from observe_uses import Samples, Share, Uses
from sherpa_build.library import Library
from sherpa_build.names import spell, unspell
from sherpa_build.programs import FUZZING_NAME, Tree
from sherpa_build.recipe import BuildError, Recipe
from sherpa_build.site import CODE_SUFFIX, JOBS, Site, parallel
from sherpa_build.toolchain import Toolchain

TOOLS = Path(__file__).parent
# The steps that lead to the first execution go first.
NICENESS = 5
# What a program is expected to cost: by its size, and for each one before it in its folder.
SECONDS_PER_BYTE = {".c": 2e-6}
SECONDS_PER_OTHER_BYTE, SECONDS_PER_NEIGHBOUR = 2e-5, 0.01
# What others have contributed builds less often than the maintainers' own programs.
SECONDS_FOR_CONTRIBUTION = 0.2
LATE = "the time ran out"


def copy_checkout(site: Site, copy: Path, request: dict[str, Any]) -> None:
    """The folder that programs run in. It has no file whose bytes must not become a seed."""
    withheld = {site.source / unspell(name) for name in request["withheld"]}

    def is_left_out(path: Path) -> bool:
        if path.name == ".git" or path in withheld:
            return True
        if request["with_fuzzing"] or CODE_SUFFIX.fullmatch(path.suffix):
            return False
        return bool(FUZZING_NAME.search(path.name))

    def ignored(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if is_left_out(Path(folder, name))]

    shutil.copytree(site.source, copy, symlinks=True, ignore=ignored)


class Observation:
    def __init__(self, site: Site, library: Library, logs: Path) -> None:
        self.site = site
        self.copy = site.out / "src"
        copy_checkout(site, self.copy, json.loads((TOOLS / "request.json").read_text()))
        self.tree = Tree(site, {unit.path for unit in library.units})
        self.tree.sources = [path for path in self.tree.sources if self.copied(path).is_file()]
        self.sources = [path for path in map(Path, library.programs) if self.copied(path).is_file()]
        self.scripts = Scripts(self.copy)
        self.samples = Samples(self.copy)
        self.builder = Builder(self.tree, library, self.scripts, TOOLS / "sherpa-record")
        self.runner = Runner(site, logs)
        self.share = Share.among([self.tree.text(path) for path in self.sources])
        self._lock = threading.Lock()
        self._rows = {
            source: {"program": spell(self.name(source)), "built": False, "reason": LATE}
            for source in self.sources
        }
        self._queue: list[tuple[float, Path, Iterator[float]]] = []
        self.save()

    def name(self, source: Path) -> str:
        return str(source.relative_to(self.site.copy))

    def copied(self, source: Path) -> Path:
        return self.copy / self.name(source)

    def save(self) -> None:
        with self._lock:
            draft = self.site.out / "programs.draft"
            draft.write_text(json.dumps(list(self._rows.values())))
            draft.rename(self.site.out / "programs.json")

    def record_all(self) -> None:
        try:
            self.builder.build_library()
        except NotBuilt as failure:
            for source in self.sources:
                self._note(source, built=False, reason=f"the library {failure}")
            return
        neighbours: Counter[Path] = Counter()
        for source in sorted(self.sources, key=self._estimate):
            cost = self._estimate(source) + neighbours[source.parent] * SECONDS_PER_NEIGHBOUR
            neighbours[source.parent] += 1
            heapq.heappush(self._queue, (cost, source, self._record(source)))
        parallel(self._work, range(JOBS))

    def _estimate(self, source: Path) -> float:
        cost = source.stat().st_size * SECONDS_PER_BYTE.get(source.suffix, SECONDS_PER_OTHER_BYTE)
        return cost + SECONDS_FOR_CONTRIBUTION * ("contrib" in source.parts)

    def _work(self, _: int) -> None:
        while True:
            with self._lock:
                if not self._queue:
                    return
                cost, source, turns = heapq.heappop(self._queue)
            try:
                seconds = next(turns, None)
            except OSError as error:
                # Another program may have used up the processes, or removed this one's files.
                self._note(source, reason=str(error))
                continue
            if seconds is not None:
                with self._lock:
                    heapq.heappush(self._queue, (cost + seconds, source, turns))

    def _record(self, source: Path) -> Iterator[float]:
        """Yields the CPU time of each run."""
        try:
            program = self.builder.build_program(source)
            self._note(source, built=True, reason="")
        except NotBuilt as failure:
            program = failure.part
            rest = "; the parts of it that build were run" if program else ""
            self._note(source, reason=f"it {failure}{rest}")
        if program:
            texts = [self.tree.text(part) for part in self.tree.parts(source)]
            uses = Uses(
                self.runner, self.samples, self.scripts, self.share, program, self.copied(source)
            )
            yield from uses.try_all(texts)
            self.site.say(f"{self.name(source)}: {uses.account()}")
            program.unlink()

    def _note(self, source: Path, **row: Any) -> None:
        if row["reason"]:
            self.site.say(f"{self.name(source)}: {row['reason']}")
        self._rows[source].update(row)
        self.save()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, required=True)
    for folder in ("--fuzz", "--work", "--scratch", "--logs"):
        parser.add_argument(folder, type=Path, required=True)
    options = parser.parse_args()
    os.nice(NICENESS)
    recipe = Recipe.load(options.fuzz / "recipe.json")
    site = Site(recipe, Toolchain.find(os.environ), options.fuzz, options.work, options.scratch)
    site.deadline = time.monotonic() + options.seconds
    library = Library.load(site)
    if not library:
        sys.exit("the built library is missing")
    try:
        Observation(site, library, options.logs).record_all()
    except BuildError as error:
        sys.exit(LATE if site.seconds_left() == 0 else str(error))
    finally:
        site.say(f"CPU time: {sum(os.times()[:4]):.1f} s")


if __name__ == "__main__":
    main()
