"""Compiles each harness and links it with the library. One that fails stops no other."""

from __future__ import annotations

import fnmatch
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import layout, leads, runtime
from .library import Library, describe_failures
from .names import unspell
from .recipe import ERROR_MARK, BuildError, Fuzzer
from .site import Site, parallel
from .toolchain import LIBFUZZER
from .units import Unit
from .usage import USUAL_LIBRARIES
from .wrapper import LANGUAGES, suitable

# A harness that copies its input to an array of that size would die of the first, empty input.
LENIENCE = ["-fno-sanitize=vla-bound"]
NEEDED_LIBRARY = re.compile(r"^\s*NEEDED\s+([\w+.-]+)$", re.MULTILINE)
RUNTIME = re.compile(r'"([^"]*/libclang_rt\.fuzzer(?:-\w+)?\.a)"')
# The mangled names of what is in the namespaces std and __gnu_cxx.
STANDARD_SYMBOLS = ("_ZSt*", "_ZNS*", "_ZNKS*", "_ZN9__gnu_cxx*", "_ZNK9__gnu_cxx*")
SPELLED_INCLUDE = re.compile(r'^#include "(?!/|.*\.\./)(.*\\x.*)"$', re.MULTILINE)
PREFIXED_INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]((?:\w[\w+.-]*/)+\w[\w+.-]*)', re.MULTILINE)


def harness_unit(site: Site, library: Library, fuzzer: Fuzzer) -> Unit:
    source = site.locate(site.fuzz / fuzzer.source)
    if not source.is_file():
        raise BuildError(f"no such source file: {source}")
    unit = unit_using(site, library, source, LANGUAGES.get(source.suffix, library.language))
    if unit.language == "c++" and site.recipe.harness.cxx_prelude:
        prelude = site.out / f".{fuzzer.name}.h"
        prelude.write_text("\n".join([*site.recipe.harness.cxx_prelude, ""]), encoding="utf-8")
        unit.flags.append(f"-include{prelude}")
    unit.flags += _forward_headers(site, library, source, site.out / f".{fuzzer.name}.d")
    return unit


def unit_using(site: Site, library: Library, source: Path, language: str) -> Unit:
    """A source file from outside the library that includes its headers."""
    recipe = site.recipe.harness
    folders = [f"-I{folder}" for folder in library.include_dirs]
    flags = [*library.flags, *folders, *site.include_flags(recipe.include_dirs), *recipe.flags]
    return Unit(str(source), language, str(site.fuzz), _kept(site, suitable(flags, language)))


def dependencies(site: Site, library: Library) -> list[str]:
    """What follows the library's archive in a link command."""
    recipe = site.recipe.harness
    archives = [str(site.copy / path) for path in recipe.archives]
    flags = _kept(site, [*library.libraries, *recipe.libraries, *USUAL_LIBRARIES])
    return [*archives, "-Wl,--as-needed", *site.sysroot.link_flags, *flags]


def remove(site: Site, fuzzer: Fuzzer) -> None:
    for name in (fuzzer.name, f"{fuzzer.name}.dict"):
        (site.out / name).unlink(missing_ok=True)


def build_all(site: Site, library: Library, only: list[Fuzzer] | None = None) -> bool:
    fuzzers = only or site.recipe.fuzzers
    if not fuzzers:
        raise BuildError("the recipe lists no fuzzers")
    site.out.mkdir(parents=True, exist_ok=True)

    def parts_for(fuzzer: Fuzzer) -> list[str]:
        wanted = [part for name, part in parts.items() if name in site.parts_of(fuzzer)]
        return [argument for part in wanted for argument in part.result()]

    def attempt(fuzzer: Fuzzer) -> str:
        try:
            _build(site, library, fuzzer, lambda: parts_for(fuzzer))
        except BuildError as error:
            return f"{ERROR_MARK}the fuzzer {fuzzer.name} did not build\n{error}"
        site.say(f"Built {site.out / fuzzer.name}")
        return ""

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as beside:
        # Another engine has its own ways with processes, signals and mutation.
        users = fuzzers if site.toolchain.engine == [LIBFUZZER] else []
        flags = site.toolchain.flags["c"]
        parts = {
            name: beside.submit(runtime.link_arguments, site, Path(scratch), flags, name)
            for name in dict.fromkeys(name for fuzzer in users for name in site.parts_of(fuzzer))
        }
        failures = list(filter(None, parallel(attempt, fuzzers)))
    programs = (site.out / fuzzer.name for fuzzer in fuzzers)
    _copy_shared_libraries(site, [program for program in programs if program.is_file()])
    for failure in failures:
        site.say(failure)
    return not failures


def _forward_headers(site: Site, library: Library, source: Path, folder: Path) -> list[str]:
    """A harness may say "name/a.h", after the checkout's folder or an installed one, and a
    generated one spells a name that is not UTF-8.

    The flag that it returns puts the stand-ins last on the search path, so they hide nothing.
    """
    searched = [source.parent, *map(Path, library.include_dirs)]
    flags = []
    text = layout.read(source)
    meant = {name: name.partition("/")[2] for name in PREFIXED_INCLUDE.findall(text)}
    meant |= {name: unspell(name) for name in SPELLED_INCLUDE.findall(text)}
    for name, header in meant.items():
        found = [path for top in searched[1:] if (path := top / header).is_file()]
        if found and not any((top / name).is_file() for top in searched):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(os.fsencode(f'#include "{found[0]}"\n'))
            flags = [f"-idirafter{folder}"]
    return flags


def _build(site: Site, library: Library, fuzzer: Fuzzer, shared: Callable[[], list[str]]) -> None:
    remove(site, fuzzer)
    dictionary = site.fuzz / fuzzer.dictionary
    if fuzzer.dictionary and not dictionary.is_file():
        raise BuildError(f"no such source file: {dictionary}")

    with tempfile.TemporaryDirectory() as scratch:
        unit = harness_unit(site, library, fuzzer)
        output = Path(scratch, f"{fuzzer.name}.o")
        unit = unit.compile(site, site.instrumentation(unit.language) + LENIENCE, output)
        if unit.failure:
            notes = leads.to_headers(site, unit.failure, for_harness=True)
            notes += leads.to_macros(site, unit.failure)
            raise BuildError("\n".join([describe_failures([unit]), *notes]))
        _link(site, library, unit, shared(), site.out / fuzzer.name)
    if fuzzer.dictionary:
        shutil.copyfile(dictionary, site.out / f"{fuzzer.name}.dict")


def _engine(site: Site, library: Library, scratch: Path) -> list[str]:
    """For a library in C++, a libFuzzer that keeps its standard templates to itself.

    A distribution's has plain copies of some, such as the assignment of a vector of strings. They
    would displace the library's instrumented ones, and the sanitizers would miss faults in them.
    """
    toolchain = site.toolchain
    if library.language != "c++" or toolchain.engine != [LIBFUZZER]:
        return toolchain.engine
    compiler = toolchain.compilers["c++"]
    runtime = RUNTIME.search(site.run([*compiler, "-###", LIBFUZZER, os.devnull]).output)
    if not runtime or "-stdlib=libc++" in toolchain.flags["c++"]:
        return toolchain.engine
    private = str(scratch / "libfuzzer.o")
    merge = ["-r", "-nostdlib", "-Wl,--force-group-allocation,--whole-archive", runtime[1]]
    site.must_run([*compiler, *merge, "-o", private])
    hide = (f"--localize-symbol={pattern}" for pattern in STANDARD_SYMBOLS)
    site.must_run([toolchain.tool("objcopy"), "--wildcard", *hide, private])
    return [private]


def _link(site: Site, library: Library, harness: Unit, shared: list[str], program: Path) -> None:
    toolchain = site.toolchain
    engine = _engine(site, library, Path(harness.object).parent)
    command = [*toolchain.linker(), *toolchain.flags["c++"], "-o", str(program), harness.object]
    command += [str(site.archive)] if library.units else []
    done = site.run([*command, *shared, *engine, *dependencies(site, library)], site.fuzz)
    if done.ok:
        return

    symbols = leads.missing_symbols(done.output)
    # A symbol that a source left out of the library defines is only the echo of that error.
    causes = [
        unit
        for unit in library.failed
        if any(leads.defines(layout.read(unit.path), symbol) for symbol in symbols)
    ]
    if causes:
        cause = describe_failures(causes)
        raise BuildError("\n".join([ERROR_MARK + cause, *leads.to_headers(site, cause)]))
    notes = leads.to_c_headers(site, symbols, set(library.exported))
    if symbols and not notes:
        linked = {unit.file for unit in library.units}
        notes = leads.to_symbols(site, symbols, linked)
    tools = library.missing_tools if symbols and not notes else []
    raise BuildError("\n".join([*tools, done.output.rstrip(), *notes]))


def _copy_shared_libraries(site: Site, programs: list[Path]) -> None:
    """What the programs load from unpacked packages goes beside them, so that they run anywhere."""
    copied: set[str] = set()
    while programs and site.sysroot.library_folders:
        headers = site.must_run([site.toolchain.tool("objdump"), "-p", *map(str, programs)])
        names = set(NEEDED_LIBRARY.findall(headers)) - copied
        copied |= names
        programs = [path for path in map(site.sysroot.find_library, names) if path]
        for path in programs:
            shutil.copyfile(path, site.out / path.name)


def _kept(site: Site, flags: list[str]) -> list[str]:
    dropped = site.recipe.harness.drop_flags
    return [flag for flag in flags if not any(fnmatch.fnmatchcase(flag, glob) for glob in dropped)]
