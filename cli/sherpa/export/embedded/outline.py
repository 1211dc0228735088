"""Builds the library, and says how a plain script would build it and its harnesses.

The answer has `ways`, best first, each with the `script` and the `tools` that it needs, and the
`packages` whose headers and libraries the build has used.
"""

from __future__ import annotations

import itertools
import os
import re
import shlex
import shutil
from pathlib import Path
from typing import Any

import errand
from sherpa_build import fuzzers, layout, members
from sherpa_build.library import Library
from sherpa_build.site import parallel, walk
from sherpa_build.units import Unit
from sherpa_build.usage import USUAL_LIBRARIES

WIDTH = 96
JOBS = '-j"$(nproc)"'
COMPILERS = {"c": "$CC $CFLAGS", "c++": "$CXX $CXXFLAGS"}
# Options that serve Sherpa alone, and what a script has in their place.
REPLACED = {
    r"-G|Ninja|Unix Makefiles|-Wno-dev|--no-warn-unused-cli|--|-k0?|-Db_pch=false": "",
    r"-DCMAKE_(POLICY_VERSION_MIN|DISABLE_PRECOMPILE|CXX_SCAN_FOR|EXPORT_COMPILE)\w+=.*": "",
    r"--disable-(option-checking|dependency-tracking)": "",
    r"-DCMAKE_BUILD_TYPE=Release": "-DCMAKE_BUILD_TYPE=None",
    r"--default-library=shared": "--default-library=static",
    r"-j\d+": JOBS,
    # A Makefile may set CFLAGS whatever the environment says.
    r"CC=clang": f'CC="{COMPILERS["c"]}"',
    r"CXX=clang\+\+": f'CXX="{COMPILERS["c++"]}"',
}
BUILDERS = ("make", "bmake", "ninja")
TOOLS = {
    "cmake": ["cmake", "make", "pkg-config"],
    "meson": ["meson", "ninja-build", "pkg-config"],
    "autotools": [
        "autoconf",
        "autoconf-archive",
        "automake",
        "autopoint",
        "libtool",
        "make",
        "pkg-config",
    ],
    "configure": ["make", "pkg-config"],
    "make": ["make", "pkg-config"],
}
GENERATORS = {".y": "bison", ".yy": "bison", ".l": "flex", ".ll": "flex"}
WITH_COMPILER = re.compile(r"libc6|linux-libc|lib(gcc|stdc\+\+|clang|crypt)\b|llvm-")
SHARED_LIBRARY = re.compile(r"\.so(\.\d+)*$")
# So that a fuzzer finds the shared libraries that are put beside it.
LOOK_BESIDE = "-Wl,--as-needed,-rpath,$ORIGIN,--disable-new-dtags"


def wrapped(words: list[str], end: str = " \\") -> str:
    lines = [words[0]]
    for word in words[1:]:
        if len(lines[-1]) + len(word) < WIDTH:
            lines[-1] += f" {word}"
        else:
            lines.append(f"    {word}")
    return f"{end}\n".join(lines)


def array(name: str, words: list[str]) -> str:
    return f"{name}=({wrapped([*map(shlex.quote, words)], '') if words else ''})"


def is_compiling(command: list[str]) -> bool:
    return command[0] in BUILDERS or "--build" in command


def plain_command(site: errand.Witness, command: list[str], succeeded: bool) -> str:
    def plain(word: str) -> str:
        if word.startswith("-DFETCHCONTENT_") and "FETCHCONTENT_BASE_DIR" not in cache:
            return ""
        if command[0] == "ninja":
            word = SHARED_LIBRARY.sub(".a", word)
        found = (new for old, new in REPLACED.items() if re.fullmatch(old, word))
        return next(found, shlex.quote(word))

    cache = layout.read(site.generated / "CMakeCache.txt")
    words = [it for it in map(plain, site.relative(command)) if it]
    if succeeded or command[0] not in ("make", "bmake"):
        return wrapped(words)
    return "# The library is made even where a program is not.\n" + wrapped([*words, "-k || true"])


def own_build(site: errand.Witness, with_compiling: bool) -> list[str]:
    lines = [
        plain_command(site, command, succeeded)
        for command, succeeded in site.commands
        if (with_compiling if is_compiling(command) else succeeded)
    ]
    more = shlex.join(site.relative(site.library_flags))
    setting = [f'export {it}="${it} "{shlex.quote(more)}' for it in ("CFLAGS", "CXXFLAGS") if more]
    if any("autogen" in line or "bootstrap" in line for line in lines):
        setting.append("export NOCONFIGURE=1")
    if lines and site.project != site.copy:
        folder = os.path.relpath(site.project, site.copy)
        lines = [f"pushd {shlex.quote(folder)}", *lines, "popd"]
    return [*setting, *lines] if lines else []


def archives(site: errand.Witness, library: Library) -> list[str]:
    """The fewest of those that the build makes which have all the library's symbols."""
    symbols = members.read_symbols(site, library.units)
    wanted = {name for unit in library.units for name in symbols[unit.object].unique}
    pattern = "*.so*" if library.system == "meson" else "*.a"
    paths = sorted({*site.copy.rglob("*.a"), *site.copy.rglob(pattern)})
    offered = {}
    for path in (it for it in paths if it.is_file() and site.is_generated(it)):
        listing = site.run(
            [site.toolchain.tool("nm"), "--defined-only", "--portability", str(path)]
        )
        offered[SHARED_LIBRARY.sub(".a", str(path))] = set(re.findall(r"(?m)^\S+", listing.output))
    chosen = []
    while best := max(offered, key=lambda it: len(offered[it] & wanted), default=""):
        if not offered[best] & wanted:
            break
        chosen.append(best)
        wanted -= offered.pop(best)
    return site.relative(chosen)


def compile_units(site: errand.Witness, library: Library) -> list[str]:
    units = [site.as_in_repository(unit) for unit in library.units]
    lines = []
    for (language, flags), group in itertools.groupby(units, lambda it: (it.language, it.flags)):
        files = site.relative(unit.file for unit in group)
        command = [COMPILERS[language], *map(shlex.quote, site.relative(flags))]
        body = wrapped([*command, '-c "$source" -o "$WORK/${source//\\//-}.o"'])
        lines += [wrapped(["for source in", *map(shlex.quote, files)]) + "; do"]
        lines += ["    " + body.replace("\n", "\n    "), "done"]
    return [*lines, 'ar qcs library.a "$WORK"/*.o'] if units else []


def harness_lines(site: errand.Witness, library: Library, made: list[str]) -> list[str]:
    def word(text: str) -> str:
        before, found, after = text.partition(str(site.fuzz))
        parts = (
            before and shlex.quote(before),
            found and '"$harnesses"',
            after and shlex.quote(after),
        )
        return "".join(parts)

    rows = site.recipe.fuzzers
    units = [fuzzers.harness_unit(site, library, row) for row in rows]
    common = [flag for flag in units[0].flags if all(flag in unit.flags for unit in units)]
    group = ["-Wl,--start-group", *made, "-Wl,--end-group"] if len(made) > 1 else made
    needed = [it for it in fuzzers.dependencies(site, library) if not it.startswith("-Wl,")]
    needed = site.relative(needed)
    beside = [LOOK_BESIDE] if set(needed) - set(USUAL_LIBRARIES) else []
    lines = [array("flags", site.relative(common)), array("libraries", [*group, *beside, *needed])]
    for row, unit in zip(rows, units, strict=True):
        own = site.relative([*(flag for flag in unit.flags if flag not in common), unit.file])
        command = [COMPILERS[unit.language], '"${flags[@]}"', "-c", *map(word, own)]
        lines.append(wrapped([*command, f'-o "$WORK/{row.name}.o"']))
        if row.dictionary:
            (dictionary,) = site.relative([str(site.locate(site.fuzz / row.dictionary))])
            lines.append(f'cp {word(dictionary)} "$OUT/{row.name}.dict"')
    link = (
        '$CXX $CXXFLAGS $LIB_FUZZING_ENGINE "$WORK/$fuzzer.o" "${libraries[@]}" -o "$OUT/$fuzzer"'
    )
    return [*lines, "for fuzzer in $fuzzers; do", f"    {link}", "done"]


def packages(site: errand.Witness, library: Library) -> list[str]:
    """Those that the job had to fetch are in its recipe. These were on the machine already."""

    def headers(unit: Unit) -> list[str]:
        command = [*site.toolchain.compilers[unit.language], *unit.flags, "-M", unit.file]
        return re.findall(r"(?<!\S)/usr/\S+", site.run(command, site.copy).output)

    def path_of(flag: str) -> str:
        ask = [*site.toolchain.compilers["c"], f"-print-file-name=lib{flag[2:]}.so"]
        return "/usr" + os.path.normpath(site.run(ask).output.strip()).removeprefix("/usr")

    sources = [unit for unit in library.units if not unit.is_assembly]
    sources += [fuzzers.harness_unit(site, library, row) for row in site.recipe.fuzzers]
    files = {os.path.normpath(it) for found in parallel(headers, sources) for it in found}
    files |= {path_of(it) for it in fuzzers.dependencies(site, library) if it.startswith("-l")}
    if not shutil.which("dpkg-query"):
        return []
    owners = site.run(["dpkg-query", "--search", *sorted(files)]).output
    names = set(re.findall(r"(?m)^([a-z0-9][a-z0-9+.-]+)(?::\w+)?: /", owners))
    return sorted(name for name in names if not WITH_COMPILER.match(name))


def answer(site: errand.Witness, _: dict[str, Any]) -> object:
    library = site.build_library()
    tools = [
        *TOOLS.get(library.system, []),
        *(it[0] for it, _ in site.commands if it[0] == "bmake"),
    ]
    suffixes = {path.suffix for path in walk(site.source)} if tools else set()
    tools += sorted({name for suffix, name in GENERATORS.items() if suffix in suffixes})
    is_generated = any(site.is_generated(Path(unit.file)) for unit in library.units)

    made = archives(site, library)
    ways = [[*own_build(site, True), "", *harness_lines(site, library, made)]] if made else []
    # A build that makes no archive may still write headers and sources.
    direct = [*own_build(site, is_generated), *compile_units(site, library)]
    ways.append(
        [*direct, "", *harness_lines(site, library, ["library.a"] if library.units else [])]
    )
    scripts = ("\n".join(lines).strip() for lines in ways)
    portable = [it for it in scripts if f"{errand.FUZZ.parent}/" not in it]
    return {
        "ways": [{"script": script, "tools": " ".join(tools)} for script in portable],
        "packages": packages(site, library),
    }


errand.run(answer)
