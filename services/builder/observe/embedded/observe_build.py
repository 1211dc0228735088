"""Compiles the library and its programs through the recorder, and links them.

No build system is asked. A program is compiled as a harness is, and the linker's complaints lead to
the other sources that it needs.
"""

from __future__ import annotations

import dataclasses
import itertools
import json
import re
import threading
from collections import defaultdict
from pathlib import Path

from observe_lines import Scripts
from observe_mends import Mender
from observe_snippets import Snippets
from sherpa_build import fuzzers, leads
from sherpa_build.library import Library
from sherpa_build.programs import CALL, SUBFOLDERS, Tree, distance
from sherpa_build.site import parallel
from sherpa_build.sysroot import Sysroot
from sherpa_build.toolchain import FUZZING_MACROS
from sherpa_build.units import QUIET, Unit
from sherpa_build.wrapper import LANGUAGES

BITCODE = [*FUZZING_MACROS, "-O0", "-g", "-emit-llvm"]
# An example may leave a variable for its reader to fill.
CHECKS = ["-fsyntax-only", "-ferror-limit=0", "-Werror=uninitialized"]
CHECKS += ["-Werror=implicit-function-declaration", "-Werror=implicit-int", *FUZZING_MACROS]
MAX_TRIES = 8
MAX_CUTS = 12
MAX_NEIGHBOURS = 12
FIRST_ERROR = re.compile(r"\berror: (.*)")


class NotBuilt(Exception):
    """The text completes "it ...". `part` is a program that runs as much of it as can be built."""

    def __init__(self, text: str, part: Path | None = None) -> None:
        super().__init__(text)
        self.part = part


def _complaint(output: str) -> str:
    found = FIRST_ERROR.search(output)
    return found[1] if found else output.strip().partition("\n")[0]


class Builder:
    def __init__(self, tree: Tree, library: Library, scripts: Scripts, tool: Path) -> None:
        self.tree = tree
        self.site = site = tree.site
        self.library = library
        self.tool = str(tool)
        self.folder = site.out / "objects"
        self.folder.mkdir()
        self.archive = self.folder / "library.a"
        self.runtime = self.folder / "recorder.o"
        self.packages = Sysroot(site.out / "sysroot")
        self.mender = Mender(tree, scripts, self.folder)
        self._api = json.loads((site.work / "api.json").read_bytes())
        self._functions = {
            row["name"].rpartition("::")[2] for row in self._api.get("functions", [])
        }
        self._numbers = itertools.count()
        self._clients: dict[Path, Unit] = {}
        self._locks: dict[Path, threading.Lock] = defaultdict(threading.Lock)
        self._helpers: dict[Path, list[Path]] = {}  # what the latest program of a folder needed
        self._system: dict[str, str] = {}  # the flag of the library that has a symbol, if any
        self._linked: set[Path] = set()
        self._macros = self.mender.test_macros([unit.path for unit in library.units])

    def build_library(self) -> None:
        site, source = self.site, self.runtime.with_suffix(".c")
        source.write_text(site.must_run([self.tool, "runtime"]))
        compile_runtime = [*site.toolchain.compilers["c"], "-O1", *QUIET, "-c", str(source)]
        site.must_run([*compile_runtime, "-o", str(self.runtime)])
        units = parallel(lambda unit: self._compile(unit, "library"), self.library.units)
        if self._macros and any(unit.failure for unit in units):
            self._macros = []
            units = parallel(lambda unit: self._compile(unit, "library"), self.library.units)
        if units and not any(unit.object for unit in units):
            raise NotBuilt(f"does not compile: {_complaint(units[0].failure)}")
        self._pack(self.archive, units)

    def build_program(self, source: Path) -> Path | None:
        """None for tests that another program runs."""
        if source.suffix not in LANGUAGES:
            if program := self._build_snippets(source):
                return program
            raise NotBuilt("has no example that compiles")
        if source in self._linked and not self.tree.has_main(source):
            return None
        unit = self._client(source)
        if unit.failure:
            raise NotBuilt(
                f"does not compile: {_complaint(unit.failure)}", self._build_snippets(source)
            )
        return self._link_mended(unit, source)

    def _build_snippets(self, source: Path) -> Path | None:
        """A program of those parts of a source or a README that build, if any calls the library."""
        is_prose = source.suffix not in LANGUAGES
        language = self.library.language if is_prose else LANGUAGES[source.suffix]
        headers = [f'"{name}"' for name in self._api.get("includes", []) if is_prose]
        headers += ["<iostream>", "<string>", "<vector>"] if language == "c++" else []
        blocks = self.tree.examples(source) if is_prose else [self.tree.text(source)]
        snippets = Snippets(blocks, headers, is_prose=is_prose)
        path = self._new_path(".cc" if language == "c++" else ".c")
        unit = self._unit(path, source)
        unit.flags += ["-D_GNU_SOURCE", "-Wno-everything"]
        check = [*self.site.toolchain.compilers[language], *unit.flags, *CHECKS, str(path)]
        for _ in range(MAX_CUTS):
            text = snippets.text()
            if self._functions.isdisjoint(CALL.findall(text)):
                return None
            path.write_text(text)
            if not snippets.cut(str(path), self.site.run(check).output):
                break
        unit = self._compile(unit, "client")
        try:
            return self._link_mended(unit, source) if unit.object else None
        except NotBuilt as failure:
            return failure.part

    def _link_mended(self, unit: Unit, source: Path) -> Path:
        program = self._new_path("")
        helpers = list(self._helpers.get(source.parent, []))
        flags: list[str] = []
        for _ in range(MAX_TRIES):
            failure = self._link(program, unit, source, helpers, flags)
            if not failure:
                self._helpers[source.parent] = [h for h in helpers if not self.tree.has_main(h)]
                self._linked.update(helpers)
                return program
            symbols = leads.missing_symbols(failure)
            more = self._sources_with(symbols, source, helpers)
            libraries = [] if more else self._libraries_with(symbols, flags)
            if not more and not libraries:
                break
            helpers += more
            flags += libraries
        # It then runs as far as the first function that nothing defines.
        flags.append("-Wl,--warn-unresolved-symbols")
        is_lost = "main" in symbols or self._link(program, unit, source, helpers, flags)
        causes = [self._client(path) for path in helpers if self._client(path).failure]
        cause = f"{causes[0].path.name}: {_complaint(causes[0].failure)}" if causes else ""
        raise NotBuilt(
            f"does not link: {cause or _complaint(failure)}", None if is_lost else program
        )

    def _new_path(self, suffix: str) -> Path:
        return self.folder / f"{next(self._numbers)}{suffix}"

    def _compile(self, unit: Unit, side: str) -> Unit:
        site, output = self.site, self._new_path(".o")
        if unit.is_assembly:
            return unit.compile(site, [], output)
        plain, recording = output.with_suffix(".bc"), output.with_suffix(".recording.bc")
        # A test may look for its data beside __FILE__.
        beside = f"-fmacro-prefix-map={site.copy}={site.out / 'src'}"
        unit = unit.compile(site, [*BITCODE, *self._macros, beside], plain)
        if unit.failure:
            return unit
        api = site.work / "api.json"
        done = site.run(
            [self.tool, "instrument", *map(str, (api, site.copy, side, plain, recording))]
        )
        if done.ok:
            compiler = site.toolchain.compilers[unit.language]
            done = site.run([*compiler, "-O0", *QUIET, "-c", str(recording), "-o", str(output)])
        plain.unlink()
        recording.unlink(missing_ok=True)
        if not done.ok:
            return dataclasses.replace(unit, object="", failure=done.output or "it was killed")
        return dataclasses.replace(unit, object=str(output))

    def _client(self, source: Path, like: Path | None = None) -> Unit:
        """Each source is compiled once. One that was written here takes the flags of `like`."""
        with self._locks[source]:
            if source not in self._clients:
                self._clients[source] = self._compile_mended(source, like or source)
            return self._clients[source]

    def _unit(self, source: Path, like: Path) -> Unit:
        unit = fuzzers.unit_using(self.site, self.library, source, LANGUAGES[source.suffix])
        unit.flags += [f"-iquote{like.parent}", *self.packages.compile_flags]
        if self.tree.frameworks(like):
            tops = (*self.packages.include_folders, Path("/usr/include"))
            unit.flags += [f"-idirafter{top / name}" for top in tops for name in SUBFOLDERS[1:]]
        unit.flags += self.mender.known_flags(like, unit.language)
        return unit

    def _compile_mended(self, source: Path, like: Path) -> Unit:
        unit = self._unit(source, like)
        for _ in range(MAX_TRIES):
            unit = self._compile(unit, "client")
            more = self.mender.flags_against(unit, like) if unit.failure else []
            if not more:
                break
            unit.flags += more
        return unit

    def _pack(self, archive: Path, units: list[Unit]) -> None:
        archive.unlink(missing_ok=True)
        objects = [unit.object for unit in units if unit.object]
        self.site.must_run([self.site.toolchain.tool("ar"), "qcs", str(archive), *objects])

    def _link(
        self, program: Path, unit: Unit, source: Path, helpers: list[Path], flags: list[str]
    ) -> str:
        """Returns the linker's messages if it fails."""
        site, archives = self.site, [str(self.archive)]
        if helpers:
            self._pack(program.with_suffix(".a"), [self._client(path) for path in helpers])
            archives.insert(0, str(program.with_suffix(".a")))
        command = [*site.toolchain.linker(), "-o", str(program), unit.object, str(self.runtime)]
        # A test may include one of the library's sources, or put its own function in place of one.
        command += ["-Wl,--allow-multiple-definition,--start-group", *archives, "-Wl,--end-group"]
        command += [f"-L{folder}" for folder in self.packages.library_folders]
        command += [*self.packages.link_flags, *fuzzers.dependencies(site, self.library)]
        done = site.run([*command, *self._framework_libraries(source), *flags])
        return "" if done.ok else done.output or "the linker was killed"

    def _framework_libraries(self, source: Path) -> list[str]:
        """Of the frameworks that are not in the repository."""
        used = self.tree.frameworks(source).items()
        outside = (row for row, header in used if not self.tree.find(header, source))
        return [f"-l{name}" for row in outside for name in row.libraries]

    def _sources_with(self, symbols: list[str], source: Path, tried: list[Path]) -> list[Path]:
        tree = self.tree
        others = (path for path in tree.sources if path != source and path not in tried)
        near = sorted(others, key=lambda path: distance(path, source))
        lacks_main = "main" in symbols and tree.has_cases(source)
        if lacks_main and (main := self._main_for(source, near)) and main not in tried:
            return [main]
        helpers = [path for path in near if not tree.has_main(path)]
        found = (
            next((path for path in helpers if leads.defines(tree.text(path), symbol)), None)
            for symbol in symbols
        )
        # What a macro or a constructor defines is not seen in the text, but has a header beside it.
        included = {Path(name).stem for part in tree.parts(source) for name in tree.includes(part)}
        beside = [path for path in helpers if path.stem in included][:MAX_NEIGHBOURS]
        return list(dict.fromkeys(filter(None, found))) or (beside if symbols else [])

    def _main_for(self, source: Path, near: list[Path]) -> Path | None:
        """The framework's, or else that of a neighbour which has no tests of its own."""
        for framework, header in self.tree.frameworks(source).items():
            if framework.main:
                path = self.folder / f"main-{framework.package}.cc"
                with self._locks[path]:
                    if not path.exists():
                        path.write_text(framework.main.replace("{}", header) + "\n")
                self._client(path, like=source)
                return path
        mains = (p for p in near if source.is_relative_to(p.parent) and self.tree.has_main(p))
        return next((path for path in mains if not self.tree.has_cases(path)), None)

    def _libraries_with(self, symbols: list[str], tried: list[str]) -> list[str]:
        if new := [symbol for symbol in symbols if symbol not in self._system]:
            self._system |= dict.fromkeys(new, "") | leads.installed_libraries(self.site, new)
        flags = dict.fromkeys(self._system[symbol] for symbol in symbols)
        return [flag for flag in flags if flag and flag not in tried]
