"""Translation units: recording those that a build system compiles, and compiling the others."""

from __future__ import annotations

import dataclasses
import json
import os
import re
import shlex
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path

from . import layout, wrapper
from .recipe import NotBuilt, ToolStopped
from .site import Done, Site, parallel

QUIET = ["-w", "-Qunused-arguments", "-fno-color-diagnostics"]
COMPILER_NAMES = {"c": ("cc", "gcc", "clang"), "c++": ("c++", "g++", "clang++")}
# Unoptimised, an inline function of C needs a second definition, which many projects lack.
QUICK = {"c": ["-O1", "-g0", *QUIET], "c++": ["-O0", "-g0", *QUIET]}
# The compiler's own is C++17.
OTHER_STANDARDS = ("-std=gnu++20", "-std=gnu++2b", "-std=gnu++17", "-std=gnu++14")
LACKS_SANITIZER = re.compile(r"undefined (symbol|reference).{1,6}__(asan|ubsan|sanitizer|sancov)_")
# What was to be made, the command, and what that printed.
NINJA_FAILURE = re.compile(
    r"^FAILED: (?:\[code=\d+\] )?(.*)\n(.*)\n((?:(?!\[\d+/|ninja: |FAILED: ).*\n)*)", re.MULTILINE
)
MAKE_FAILURE = re.compile(r"^(?:(.*)\n)?\S*make\S*: \*\*\* (.*)", re.MULTILINE)


@dataclass
class Unit:
    file: str
    language: str
    directory: str
    flags: list[str]
    object: str = ""  # empty until it is compiled
    failure: str = ""  # the compiler's messages, if it does not compile
    own: bool = True
    draft: str = ""  # an object without instrumentation, which tells its symbols

    @property
    def path(self) -> Path:
        return Path(self.file)

    @property
    def is_assembly(self) -> bool:
        """Or an object that another assembler has made."""
        return self.file.endswith((*wrapper.ASSEMBLY, ".o"))

    @property
    def command(self) -> str:
        """As a person would type it, without the instrumentation."""
        flags = (flag for flag in self.flags if not flag.startswith("-W"))
        return shlex.join([COMPILER_NAMES[self.language][-1], "-c", self.file, *flags])

    def with_flags(self, *flags: str) -> Unit:
        return dataclasses.replace(self, flags=[*self.flags, *flags], object="", failure="")

    def check(self, site: Site) -> Done:
        """Parses it, which is several times quicker than compiling."""
        return self._run(site, ["-fsyntax-only"])

    def compile(self, site: Site, instrumentation: list[str], output: Path) -> Unit:
        """The same unit with its `object` or its `failure`."""
        if self.path.suffix == ".o":
            return dataclasses.replace(self, object=str(shutil.copyfile(self.file, output)))
        done = self._run(site, [*instrumentation, "-c", "-o", str(output)])
        if done.ok:
            return dataclasses.replace(self, object=str(output), failure="")
        return dataclasses.replace(
            self, object="", failure=done.output or "the compiler was killed"
        )

    def instrumented(self, site: Site) -> Unit:
        """Compiled for the library, unless that has been tried."""
        if self.object or self.failure:
            return self
        site.say(f"Compiling {self.file}")
        output = site.build / f"{os.urandom(8).hex()}.o"
        return self.compile(site, site.instrumentation(self.language), output)

    def _run(self, site: Site, flags: list[str]) -> Done:
        language = [] if self.is_assembly else ["-x", self.language]
        command = [*site.toolchain.compilers[self.language], *self.flags, *flags, *QUIET]
        directory = Path(self.directory) if os.path.isdir(self.directory) else site.copy
        return site.run([*command, *language, self.file], directory)


@dataclass
class Harvest:
    """What one rung of the ladder found."""

    units: list[Unit] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)  # words of its links, -l flags among them
    installed_headers: list[Path] = field(default_factory=list)
    header_language: str = ""  # set for a library that is all headers
    header_flags: list[str] = field(default_factory=list)  # and what those need
    compile_sec: float = 0
    failure: NotBuilt | None = None  # of the build system, which may have made enough all the same


class Recorder:
    """Puts the wrapper on PATH under the compilers' usual names, and collects its records."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._programs = site.build / "bin"
        self._records = site.build / "records"
        self._path = site.environment.get("PATH", os.defpath)
        self._reports = site.build / "reports"
        self._makefile = site.build / "first.mk"
        for folder in (self._programs, self._records, self._reports):
            folder.mkdir()
        # What a generator wrote before it failed must not pass for its whole output.
        self._makefile.write_text(".DELETE_ON_ERROR:\n")

        recipe = site.recipe.library
        settings = {
            "path": self._path,
            "records": str(self._records),
            "compilers": site.toolchain.compilers,
            "flags": site.library_flags,
            "drop_flags": recipe.drop_flags,
            "instrumentation": {key: site.instrumentation(key) + QUIET for key in COMPILER_NAMES},
            "quick": QUICK,
            "plain": site.plain,
            "aside": list(map(str, layout.files(site, wrapper.LANGUAGES, layout.Role.ASIDE))),
        }
        settings_path = site.build / "wrapper.json"
        settings_path.write_text(json.dumps(settings))
        for language, names in COMPILER_NAMES.items():
            for name in names:
                self._provide(name, self._script(site, language, settings_path))
        # Many a generator still asks for Python by this name.
        if not shutil.which("python", path=self._path):
            self._provide("python", f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')

    def _provide(self, name: str, script: str) -> None:
        (self._programs / name).write_text(script)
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
        reports = f'log_path="{self._reports}/report"'
        inherited = self._site.environment
        return {
            **{name: value for name, value in inherited.items() if name not in withheld},
            "PATH": f"{self._programs}{os.pathsep}{self._path}",
            "CC": "clang",
            "CXX": "clang++",
            "SHERPA_CONFIGURING": "1" if configuring else "",
            # A compiler cache that the project finds would answer in the wrapper's place.
            "CCACHE_DISABLE": "1",
            # The build may run a generator that it has just compiled, and those seldom free.
            "ASAN_OPTIONS": f"detect_leaks=0:{reports}",
            "UBSAN_OPTIONS": reports,
            "MAKEFILES": "" if configuring else str(self._makefile),
        }

    def harvest(self, system: str, build: Done) -> Harvest:
        # A Makefile may ignore the status of a tool, so the reports are looked at in any case.
        is_stopped = any(self._reports.iterdir()) or LACKS_SANITIZER.search(build.output)
        if is_stopped and not self._site.plain:
            raise ToolStopped
        harvest = Harvest(compile_sec=build.seconds)
        for path in self._records.glob("*.json"):
            record = json.loads(path.read_text())
            harvest.units += [Unit(**unit) for unit in record["units"]]
            harvest.libraries += record["libraries"]
        harvest.units.sort(key=lambda unit: (unit.file, unit.flags))
        if not build.ok:
            harvest.failure = _first_failure(system, build)
        return harvest

    def harvest_planned(self, system: str, build: Done, sources: set[Path]) -> Harvest:
        """For a build system that writes compile_commands.json, and was to compile the sources.

        Those that it did not get to, or gave to a compiler of its own choice, are compiled here.
        """
        site = self._site
        harvest = self.harvest(system, build)
        for name in " ".join(row[0] for row in NINJA_FAILURE.findall(build.output)).split():
            path = Path(os.path.normpath(site.generated / name))
            if path.is_relative_to(site.copy) and site.is_generated(path) and path.is_file():
                path.unlink()
        left = sources - {unit.path for unit in harvest.units}
        plan = site.generated / "compile_commands.json"
        rows = json.loads(plan.read_bytes()) if left and plan.is_file() else []
        planned = {Path(os.path.normpath(Path(row["directory"], row["file"]))): row for row in rows}

        def compile_one(source: Path) -> None:
            row = planned[source]
            compiler = self._programs / COMPILER_NAMES[wrapper.LANGUAGES[source.suffix]][0]
            arguments = shlex.split(row["command"])[1:]
            output = wrapper.last_value([word for word, *_ in wrapper.group(arguments)], "-o")
            Path(row["directory"], output).parent.mkdir(parents=True, exist_ok=True)
            site.say(f"Compiling {source}")
            site.run([str(compiler), *arguments], Path(row["directory"]), self.environment())

        found = (path for path in sorted(left & planned.keys()) if path.is_file())
        compiled = parallel(compile_one, (p for p in found if p.suffix in wrapper.LANGUAGES))
        return self.harvest(system, build) if compiled else harvest


def _first_failure(system: str, build: Done) -> NotBuilt:
    """Its first line has the last words of the first command that failed."""
    cause, command = "", build.command
    if found := NINJA_FAILURE.search(build.output):
        lines = found[3].strip().splitlines() or [f"{found[1].strip()} was not made"]
        cause, command = next((it for it in lines if "error: " in it), lines[-1]), found[2]
    elif found := MAKE_FAILURE.search(build.output):
        is_of_command = found[1] and found[2].startswith("[")
        cause = f"{found[1]} {found[2]}" if is_of_command else found[2]
    headline = f"{system} could not build the project" + (f": {cause}" if cause else "")
    return NotBuilt(f"{headline}\n{build.output}", command)
