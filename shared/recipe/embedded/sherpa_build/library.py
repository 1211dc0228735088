"""The instrumented library: which units are in it and what is known of it."""

from __future__ import annotations

import dataclasses
import json
import os
import re
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from . import completion, direct, layout, leads, line_marks, members, usage
from .layout import Role
from .programs import Tree
from .recipe import BuildError, NoLibraryCode, NotBuilt
from .site import Site, parallel, walk
from .toolchain import FUZZING_MACROS
from .units import OTHER_STANDARDS, Harvest, Unit

MADE_LIBRARY = re.compile(r".*\.(a|so(\.\d+)*)")
FIRST_ERROR = re.compile(r"error: (.*)|$")
OLD_C = (
    "implicit-function-declaration",
    "implicit-int",
    "incompatible-function-pointer-types",
    "int-conversion",
    "return-mismatch",
)
OLD_C_ERRORS = (*(f"[-W{name}]" for name in OLD_C), "[-ferror-limit=]")
MAX_FAILURES_SHOWN = 3
MAX_FAILURE_LINES = 40


@dataclass
class Library:
    """Saved as library.json. Paths are absolute unless they say otherwise."""

    stamp: str
    system: str
    language: str
    header_only: bool
    units: list[Unit]
    failed: list[Unit]  # left out because they do not compile
    flags: list[str]  # for a harness in the library's language
    include_dirs: list[str]
    libraries: list[str]
    made_archives: list[str]  # by the project's own build, relative to the repository
    exported: list[str]  # the symbols that its own units define
    compile_sec: float
    programs: list[str] = field(default_factory=list)  # sources of tests, examples and tools
    program_packages: list[str] = field(default_factory=list)  # which those need
    passed_over: list[str] = field(default_factory=list)  # errors of the project's build
    missing_tools: list[str] = field(default_factory=list)  # and its lines that name one

    @staticmethod
    def assemble(site: Site, system: str, harvest: Harvest) -> Library:
        started = time.monotonic()
        units = _candidates(site, _with_support(site, harvest.units))
        units = _compile_missing(site, line_marks.mend(site, units))
        units = _in_a_fitting_standard(site, _with_old_c_allowed(site, units))
        compiled = [unit for unit in units if unit.object]
        symbols = members.read_symbols(site, compiled)
        made = [path for path in walk(site.copy) if MADE_LIBRARY.fullmatch(path.name)]
        kept = members.choose(site, compiled, symbols, made)
        failed = _real_failures(site, units)
        installed = usage.originals(site, harvest.installed_headers)
        _require_most(site, harvest, kept, failed)
        if not harvest.header_language:
            _require_api(site, harvest, _exported(kept, symbols), failed, installed)
        kept += completion.of(site, harvest, kept, failed, symbols)
        own = [unit for unit in kept if unit.own]
        if failed:
            site.say(f"== Going on without these:\n{describe_failures(failed)}")

        if kept:
            objects = [unit.object for unit in kept]
            site.must_run([site.toolchain.tool("ar"), "qcs", str(site.archive), *objects])
        cxx_units = sum(unit.language == "c++" for unit in own)
        language = harvest.header_language or ("c++" if 2 * cxx_units >= len(own) else "c")
        include_dirs, quote_flags = usage.search_path(site, own, installed)
        tree = Tree(site, {unit.path for unit in kept})
        programs = tree.programs()
        library = Library(
            stamp=site.stamp(),
            system=system,
            language=language,
            header_only=bool(harvest.header_language),
            units=kept,
            failed=failed,
            flags=usage.shared_flags(site, own, language)
            + harvest.header_flags
            + quote_flags
            + site.sysroot.compile_flags,
            include_dirs=include_dirs,
            libraries=usage.needed_libraries(site, kept, harvest.libraries) if kept else [],
            made_archives=[os.path.relpath(p, site.copy) for p in made if p.suffix == ".a"],
            exported=sorted(_exported(kept, symbols)),
            compile_sec=harvest.compile_sec + time.monotonic() - started,
            programs=[str(path) for path in programs],
            program_packages=tree.packages(programs),
            passed_over=site.passed_over,
            missing_tools=leads.missing_tools(str(harvest.failure or "")),
        )
        library.describe_for_indexer(site, installed)
        return library

    @staticmethod
    def load(site: Site) -> Library | None:
        try:
            keys = json.loads((site.build / "library.json").read_text())
            for key in ("units", "failed"):
                keys[key] = [Unit(**unit) for unit in keys[key]]
            return Library(**keys)
        except (OSError, ValueError, TypeError, KeyError):
            return None

    def reaches(self, edited: list[Path], unit: Unit) -> bool:
        """An edited header may reach any unit, and an edited source any that names it."""
        sources = {it.path for it in self.units}
        return any(
            path not in sources or path == unit.path or path.name in layout.read(unit.path)
            for path in edited
        )

    def save(self, site: Site) -> None:
        (site.build / "library.json").write_text(json.dumps(dataclasses.asdict(self), indent=1))

    def describe_for_indexer(self, site: Site, installed: list[Path]) -> None:
        extra = FUZZING_MACROS + site.sysroot.compile_flags
        description = {
            "root": str(site.copy),
            "language": self.language,
            "header_only": self.header_only,
            "flags": self.flags + FUZZING_MACROS,
            "include_dirs": self.include_dirs,
            "installed_headers": [str(path) for path in installed],
            "headers": [str(path) for path in layout.own_headers(site)],
            "units": [
                {"file": unit.file, "flags": unit.flags + extra}
                for unit in self.units
                if unit.own and not unit.is_assembly
            ],
            "exported": self.exported,
        }
        (site.build / "index.json").write_text(json.dumps(description, indent=1))


def describe_failures(failed: list[Unit]) -> str:
    lines = []
    for unit in failed[:MAX_FAILURES_SHOWN]:
        flags = " ".join(flag for flag in unit.flags if not flag.startswith(("-I", "-i", "-W")))
        lines.append(f"{unit.file} does not compile" + (f" with {flags}" if flags else ""))
        lines += unit.failure.splitlines()[:MAX_FAILURE_LINES]
    return "\n".join(lines)


def _with_support(site: Site, units: list[Unit]) -> list[Unit]:
    """Adds the sources that the recipe wants linked, whether or not the build knows them."""
    if not site.recipe.library.support:
        return units
    known = {unit.file for unit in units}
    # They are likely to need what the library's own sources were compiled with.
    shared = [flag for unit in units[:1] for flag in unit.flags if flag.startswith(("-I", "-D"))]
    flags = [*shared, *direct.guessed_flags(site), members.RENAME_MAIN]
    wanted = (path for path in layout.support_sources(site) if str(path) not in known)
    return units + [direct.unit_of(site, path, flags) for path in wanted]


def _candidates(site: Site, units: list[Unit]) -> list[Unit]:
    roles = {file: layout.role(site, Path(file)) for file in {unit.file for unit in units}}
    return [
        dataclasses.replace(
            unit, own=roles[unit.file] == Role.OWN, flags=usage.unsystemed(site, unit.flags)
        )
        for unit in units
        # A source that the build wrote and removed again was a probe.
        if roles[unit.file] != Role.ASIDE and unit.path.is_file()
    ]


def _compile_missing(site: Site, units: list[Unit]) -> list[Unit]:
    tried = [unit for unit in units if unit.object or unit.failure]
    files = {unit.file for unit in tried}
    # One source may be compiled several times, with macros that give it other names.
    missing = {
        (unit.file, *(f for f in unit.flags if f.startswith("-D") and f != "-DPIC")): unit
        for unit in units
        if unit.file not in files
    }
    return tried + parallel(lambda unit: unit.instrumented(site), missing.values())


def _with_old_c_allowed(site: Site, units: list[Unit]) -> list[Unit]:
    """For the sources that fail only at what older compilers warned of."""

    def retry(unit: Unit) -> Unit:
        errors = re.findall(r"error: .*", unit.failure)
        is_old = errors and all(error.endswith(OLD_C_ERRORS) for error in errors)
        if not is_old or unit.language != "c" or _is_foreign(site, unit):
            return unit
        # A call with no declaration cuts a returned pointer in half, so libc declares more.
        flags = ["-D_GNU_SOURCE", *(f"-Wno-{name}" for name in OLD_C)]
        again = unit.with_flags(*flags).instrumented(site)
        return again if again.object else unit

    return parallel(retry, units)


def _in_a_fitting_standard(site: Site, units: list[Unit]) -> list[Unit]:
    """If another standard of C++ mends a source, all get it, since it may change their types."""
    failed = [
        unit
        for unit in _real_failures(site, units)
        if unit.language == "c++" and not leads.MISSING_HEADER.search(unit.failure)
    ]
    tries = ((unit, flag) for unit in failed[:MAX_FAILURES_SHOWN] for flag in OTHER_STANDARDS)
    standard = next((flag for unit, flag in tries if unit.with_flags(flag).check(site).ok), None)
    if not standard:
        return units
    site.say(f"== Compiling again with {standard}")
    changed = (unit.with_flags(standard) if unit.language == "c++" else unit for unit in units)
    again = _compile_missing(site, list(changed))
    return min(units, again, key=lambda them: members.size(_real_failures(site, them)))


def _real_failures(site: Site, units: list[Unit]) -> list[Unit]:
    """The library's own sources that no command could compile. A program's failure is no loss.

    The one that tells most comes first: of this platform, with the commonest error, and large.
    """
    compiled = {unit.file for unit in units if unit.object}
    left = {unit.file: unit for unit in units if unit.own and unit.file not in compiled}
    failed = [unit for unit in left.values() if not layout.is_program(unit.path)]
    errors = {unit.file: FIRST_ERROR.findall(unit.failure)[0] for unit in failed}
    counts = Counter(errors.values())

    def rank(unit: Unit) -> tuple[bool, int, int]:
        return _is_foreign(site, unit), -counts[errors[unit.file]], -members.size([unit])

    return sorted(failed, key=rank)


def _is_foreign(site: Site, unit: Unit) -> bool:
    return layout.is_for_another_platform(site, unit.path, unit.failure)


def _exported(units: list[Unit], symbols: members.Table) -> set[str]:
    return {name for unit in units if unit.own for name in symbols[unit.object].defined} - {"main"}


def _refusal(site: Site, failed: list[Unit]) -> BuildError:
    native = [unit for unit in failed if not _is_foreign(site, unit)]
    return BuildError(describe_failures(native or failed), failed[0].command)


def _require_most(site: Site, harvest: Harvest, kept: list[Unit], failed: list[Unit]) -> None:
    """A library may lack its sources for other platforms, but not the bulk of the rest."""
    own = [unit for unit in kept if unit.own]
    native = [unit for unit in failed if not own or not _is_foreign(site, unit)]
    if native and members.size(native) >= members.size(own):
        raise _refusal(site, failed)
    if not own and not harvest.header_language:
        raise harvest.failure or NoLibraryCode


def _require_api(
    site: Site, harvest: Harvest, exported: set[str], failed: list[Unit], installed: list[Path]
) -> None:
    """Macros may rename every function, so a lack of their names needs a second sign."""
    declared = members.declared_names(site, installed)
    if not declared or members.has_any(exported, declared):
        return
    if not all(_is_foreign(site, unit) for unit in failed):
        raise _refusal(site, failed)
    if harvest.failure:
        raise harvest.failure
    built = {unit.path for unit in harvest.units}
    for path in (path for path in layout.own_sources(site) if path not in built):
        if not layout.is_program(path) and leads.defines_any(layout.read(path), declared):
            raise NotBuilt(f"the build made none of the public API, and left out {path}")
