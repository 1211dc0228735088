"""Translation units: recording those that a build system compiles, and compiling the others."""

from __future__ import annotations

import dataclasses
import json
import os
import shlex
import sys
from dataclasses import dataclass, field
from pathlib import Path

from . import wrapper
from .recipe import BuildError
from .site import Done, Site

QUIET = ["-w", "-Qunused-arguments", "-fno-color-diagnostics"]
COMPILER_NAMES = {"c": ("cc", "gcc", "clang"), "c++": ("c++", "g++", "clang++")}


@dataclass
class Unit:
    file: str
    language: str
    directory: str
    flags: list[str]
    object: str = ""  # empty until it is compiled
    failure: str = ""  # the compiler's messages, if it does not compile
    own: bool = True

    @property
    def path(self) -> Path:
        return Path(self.file)

    @property
    def is_assembly(self) -> bool:
        return self.file.endswith(wrapper.ASSEMBLY)

    def compile(self, site: Site, instrumentation: list[str], output: Path) -> Unit:
        """The same unit with its `object` or its `failure`."""
        language = [] if self.is_assembly else ["-x", self.language]
        command = [*site.toolchain.compilers[self.language], *self.flags, *instrumentation, *QUIET]
        directory = Path(self.directory) if os.path.isdir(self.directory) else site.copy
        done = site.run([*command, "-c", *language, self.file, "-o", str(output)], directory)
        if done.ok:
            return dataclasses.replace(self, object=str(output), failure="")
        return dataclasses.replace(
            self, object="", failure=done.output or "the compiler was killed"
        )


@dataclass
class Harvest:
    """What one rung of the ladder found."""

    units: list[Unit] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)  # words of its links, -l flags among them
    installed_headers: list[Path] = field(default_factory=list)
    header_language: str = ""  # set for a library that is all headers
    compile_sec: float = 0


class Recorder:
    """Puts the wrapper on PATH under the compilers' usual names, and collects its records."""

    def __init__(self, site: Site) -> None:
        self._inherited = site.environment
        self._programs = site.build / "bin"
        self._records = site.build / "records"
        self._path = site.environment.get("PATH", os.defpath)
        self._programs.mkdir()
        self._records.mkdir()

        recipe = site.recipe.library
        settings = {
            "path": self._path,
            "records": str(self._records),
            "compilers": site.toolchain.compilers,
            "flags": site.library_flags,
            "drop_flags": recipe.drop_flags,
            "instrumentation": {key: site.instrumentation(key) + QUIET for key in COMPILER_NAMES},
        }
        settings_path = site.build / "wrapper.json"
        settings_path.write_text(json.dumps(settings))
        for language, names in COMPILER_NAMES.items():
            for name in names:
                (self._programs / name).write_text(self._script(site, language, settings_path))
                (self._programs / name).chmod(0o755)

    def _script(self, site: Site, language: str, settings: Path) -> str:
        wrap = shlex.join([sys.executable, "-IS", wrapper.__file__, str(settings), language])
        lines = ["#!/bin/sh", f'exec {wrap} "$@"', ""]
        if not site.recipe.library.drop_flags:
            # Configuring calls the compiler hundreds of times: too often to start Python for it.
            real = f"PATH={shlex.quote(self._path)} exec "
            real += shlex.join(site.toolchain.compilers[language])
            lines.insert(1, f'[ -n "$SHERPA_CONFIGURING" ] && {real} "$@"')
        return "\n".join(lines)

    def environment(self, configuring: bool = False) -> dict[str, str]:
        """For a build system. While it is `configuring`, nothing is instrumented or recorded."""
        withheld = ("CFLAGS", "CXXFLAGS", "LIB_FUZZING_ENGINE", "OUT", "MAKEFLAGS")
        return {
            **{name: value for name, value in self._inherited.items() if name not in withheld},
            "PATH": f"{self._programs}{os.pathsep}{self._path}",
            "CC": "clang",
            "CXX": "clang++",
            "SHERPA_CONFIGURING": "1" if configuring else "",
            # A compiler cache that the project finds would answer in the wrapper's place.
            "CCACHE_DISABLE": "1",
            # The build may run a generator that it has just compiled, and those seldom free.
            "ASAN_OPTIONS": "detect_leaks=0",
        }

    def harvest(self, system: str, build: Done, partial: bool = False) -> Harvest:
        """A build may fail for a source that does not compile; a `partial` one for any reason."""
        harvest = Harvest(compile_sec=build.seconds)
        for path in self._records.glob("*.json"):
            record = json.loads(path.read_text())
            harvest.units += [Unit(**unit) for unit in record["units"]]
            harvest.libraries += record["libraries"]
        harvest.units.sort(key=lambda unit: (unit.file, unit.flags))
        if not build.ok and not any(partial or unit.failure for unit in harvest.units):
            raise BuildError(f"{system} could not build the project\n{build.output}")
        return harvest
