"""The folders of one Java build, and the JDK's commands."""

from __future__ import annotations

import functools
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..recipe import BuildError
from ..site import Done, Grounds
from .module import level_of

OLDEST_JDK = 17
# These programs end within seconds, so the optimising compiler would never earn its keep.
BRIEF = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"]


def class_path(entries: Iterable[Path]) -> str:
    return os.pathsep.join(map(str, entries))


@dataclass
class Yard(Grounds):
    @property
    def jars(self) -> Path:
        """For all that was downloaded."""
        return self.work / "jars"

    @functools.cached_property
    def jdk(self) -> int:
        if not shutil.which("javac") or not shutil.which("java"):
            raise BuildError("no JDK was found")
        banner = subprocess.run(["java", "-fullversion"], capture_output=True, text=True).stderr
        version = level_of(banner.partition('"')[2])
        if version < OLDEST_JDK:
            raise BuildError(f"no JDK was found of version {OLDEST_JDK} or later")
        return version

    @property
    def level(self) -> int:
        """The newest level that a module may ask for. A recipe that names one has the last word."""
        return sys.maxsize if "-source" in self.recipe.library.flags else self.jdk

    def java(self, jars: Iterable[Path], main: str, *arguments: object) -> str:
        return self.must_run(["java", *BRIEF, "-cp", class_path(jars), main, *map(str, arguments)])

    def javac(
        self, sources: Iterable[Path], classes: Path, jars: Iterable[Path], flags: Sequence[str]
    ) -> Done:
        """Empties `classes` first."""
        shutil.rmtree(classes, ignore_errors=True)
        classes.mkdir(parents=True)
        words = ["-g", "-parameters", "-nowarn", "-Xmaxerrs", "10000", "-d", str(classes)]
        words += ["-cp", class_path([classes, *jars]), *flags, *map(str, sources)]
        quoted = (word.replace("\\", "\\\\").replace('"', '\\"') for word in words)
        quoted = (word.replace("\n", "\\n").replace("\r", "\\r") for word in quoted)
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", errors="replace") as listing:
            listing.writelines(f'"{word}"\n' for word in quoted)
            listing.flush()
            return self.run(["javac", *(f"-J{flag}" for flag in BRIEF), f"@{listing.name}"])
