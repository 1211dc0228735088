"""What the scripts share that the command `sherpa` runs in a sandbox, beside build.py.

A script reads question.json in the work folder, and writes answer.json there if it succeeds.
"""

from __future__ import annotations

import dataclasses
import json
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from sherpa_build import ladder, layout
from sherpa_build.library import Library
from sherpa_build.recipe import ERROR_MARK, BuildError, Recipe
from sherpa_build.site import Done, Site
from sherpa_build.toolchain import Toolchain
from sherpa_build.units import Unit

FUZZ = Path(__file__).resolve().parent
WORK = FUZZ.with_name("build")
GIVEN = FUZZ.with_name("given")
# As OSS-Fuzz has them.
ADDRESS_SANITIZER = (
    "-O1 -fno-omit-frame-pointer -gline-tables-only -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION "
    "-fsanitize=address"
)


class Witness(Site):
    """A build that remembers the commands of the project's own build in its latest try."""

    def __init__(self) -> None:
        recipe = Recipe.load(FUZZ / "recipe.json")
        super().__init__(recipe, Toolchain.find(os.environ), FUZZ, WORK, WORK / "out")
        self.commands: list[tuple[list[str], bool]] = []  # and whether each succeeded

    def copy_checkout(self, stale: Callable[[str, list[str]], set[str]]) -> None:
        super().copy_checkout(stale)
        self.commands = []

    def run_script(self, command: list[str], environment: Mapping[str, str]) -> Done:
        done = super().run_script(command, environment)
        self.commands.append((list(command), done.ok))
        return done

    def build_library(self) -> Library:
        self.out.mkdir(exist_ok=True)
        return ladder.climb(self)

    def relative(self, flags: Iterable[str]) -> list[str]:
        """With paths from the repository's root, and none into unpacked packages."""
        packages = str(self.sysroot.path)
        kept = (it for it in flags if it not in self.sysroot.compile_flags)
        moved = (it.replace(packages, "").replace(f"{self.copy}/", "") for it in kept)
        return [it.replace(str(self.copy), ".") for it in moved]

    def as_in_repository(self, unit: Unit) -> Unit:
        """A source that only unlocks and includes a header becomes that header."""
        text = layout.read(unit.path) if self.is_generated(unit.path) else ""
        found = re.fullmatch(r'(?:#include <.*\n)+#define (\w+)\n#include "(.*)"\n', text)
        flags = [flag for flag in unit.flags if not flag.startswith(("-W", "-O", "-g"))]
        if not found:
            return dataclasses.replace(unit, flags=flags)
        return dataclasses.replace(
            unit, file=found[2], flags=[*flags, f"-D{found[1]}", f"-x{unit.language}"]
        )

    def toolchain_environment(self, flags: str) -> dict[str, str]:
        """For a build that Sherpa does not take part in."""
        compilers = self.toolchain.compilers
        return {
            **self.environment,
            "CC": shlex.join(compilers["c"]),
            "CXX": shlex.join(compilers["c++"]),
            "CFLAGS": flags,
            "CXXFLAGS": flags,
            "ASAN_OPTIONS": "detect_leaks=0",
        }


def run(answer: Callable[[Witness, dict[str, Any]], object]) -> None:
    try:
        found = answer(Witness(), json.loads((WORK / "question.json").read_bytes()))
    except (BuildError, OSError) as error:
        sys.exit(f"{ERROR_MARK}{error}")
    (WORK / "answer.json").write_text(json.dumps(found))
