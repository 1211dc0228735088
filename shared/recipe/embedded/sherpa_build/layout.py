"""Which files of a repository are its library, as far as names and a glance at the text tell."""

from __future__ import annotations

import enum
import fnmatch
import os
import re
from collections.abc import Iterable
from pathlib import Path

from .site import Site, walk
from .wrapper import LANGUAGES

HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".h++")
GENERATOR_SUFFIXES = (".y", ".yy", ".l", ".ll", ".rl", ".re", ".gperf", ".py", ".pl", ".m4")
MAX_READ_BYTES = 16 << 20
HEADER_MAJORITY = 4

ASIDE_FOLDER = re.compile(
    r"(.*[-_])?((unit)?tests?|testing|testsuite|examples?|demos?|bench(marks?)?)"
    r"|(tests?|fuzz)[-_].*|(oss-?)?fuzz(ers?|ing)?|samples?|tools?|cli|apps?|programs|docs?",
    re.IGNORECASE,
)
ASIDE_FILE = re.compile(
    r"(.*[-_.])?((unit)?tests?|examples?|demo|benchmarks?|fuzz(er)?)\d*|(tests?|fuzz(er)?)[-_].*",
    re.IGNORECASE,
)
VENDORED_FOLDER = re.compile(
    r"(third|3rd)[-_]?party|vendor(ed)?|_?deps|extern(als?)?|contrib|subprojects", re.IGNORECASE
)
FOREIGN_FOLDER = re.compile(
    r"win(32|64|dows|ce)?|msvc.*|vs\d+|visual.*|mingw.*|(ms)?dos|os2|os400|vms|amiga|mac(os)?x?"
    r"|darwin|ios|xcode|android|symbian|plan9",
    re.IGNORECASE,
)

# The end or the start of a file's name, or a whole folder's.
FOREIGN_PART = re.compile(
    rf"{FOREIGN_FOLDER.pattern}|w32|osx|apple|(free|open|net)bsd|solaris|aix|haiku|fuchsia|qnx"
    r"|emscripten|wasm(32)?|arm(64|v\d\w*)?|aarch(32|64)|neon|sve2?|mips\w*|msa|ppc(64)?|powerpc"
    r"|altivec|vsx|riscv\w*|rvv|s390x?|sparc\w*|loongarch\w*|la?sx",
    re.IGNORECASE,
)
FOREIGN_HEADER = re.compile(
    r"error: '((?i:win(dows|sock2?|base|def)|ws2tcpip|io|conio|direct|tchar|arm_\w+|altivec)\.h"
    r"|(mach|android|CoreFoundation|emscripten)\b.*)' file not found"
)

HARNESS = re.compile(r"\bLLVMFuzzerTestOneInput\s*\(")
MAIN = re.compile(r"^\s*(?:int|void)\s+main\s*\(", re.MULTILINE)
IMPLEMENTATION_MACRO = re.compile(
    r"^\s*#\s*if(?:def\s+|\s+defined\s*\(?\s*)(\w+_IMPL(?:EMENTATION)?)\b", re.MULTILINE
)
FUNCTION_BODY = re.compile(r"\)\s*(?:const\s*|noexcept\s*)*\{")
INCLUDED_SOURCE = re.compile(r'^\s*#\s*include\s*"([^"]+\.(?:c|cc|cpp|cxx))"', re.MULTILINE)

# On the path of <...> includes, a folder with one of these would hide the system's.
# fmt: off
STANDARD_HEADERS = (
    "assert.h", "ctype.h", "endian.h", "errno.h", "fcntl.h", "features.h", "float.h", "inttypes.h",
    "limits.h", "locale.h", "math.h", "signal.h", "stdarg.h", "stdbool.h", "stddef.h", "stdint.h",
    "stdio.h", "stdlib.h", "string.h", "strings.h", "time.h", "unistd.h", "wchar.h", "version",
)
# fmt: on


class Role(enum.Enum):
    OWN = enum.auto()  # linked, indexed and measured
    SUPPORT = enum.auto()  # only linked: vendored code, and code outside the chosen folder
    ASIDE = enum.auto()  # tests, examples, tools and harnesses


def read(path: Path) -> str:
    """The text of a source file; nothing for what is not one."""
    if not path.is_file():
        return ""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(MAX_READ_BYTES)


def role(site: Site, path: Path) -> Role:
    recipe = site.recipe.library
    name = os.path.relpath(path, site.copy)
    if matches(name, recipe.exclude) or not path.is_relative_to(site.copy):
        return Role.ASIDE
    if matches(name, recipe.include):
        return Role.OWN
    if matches(name, recipe.support):
        return Role.SUPPORT

    inside = path.is_relative_to(site.root)
    folders = path.relative_to(site.root if inside else site.copy).parent.parts
    if any(map(ASIDE_FOLDER.fullmatch, folders)) or ASIDE_FILE.fullmatch(path.stem):
        return Role.ASIDE
    if HARNESS.search(read(path)):
        return Role.ASIDE
    return Role.OWN if inside and not any(map(VENDORED_FOLDER.fullmatch, folders)) else Role.SUPPORT


def files(site: Site, suffixes: Iterable[str], *roles: Role) -> list[Path]:
    """The files of the library's folder that have one of the suffixes and one of the roles."""
    wanted = set(suffixes)
    found = (path for path in walk(site.root) if path.suffix in wanted and path.is_file())
    return [path for path in found if role(site, path) in roles]


def has_library_code(site: Site, sources: Iterable[Path]) -> bool:
    return any(role(site, path) != Role.ASIDE for path in sources)


def is_foreign(folder_name: str) -> bool:
    """Whether the folder is for another operating system."""
    return bool(FOREIGN_FOLDER.fullmatch(folder_name))


def is_for_another_platform(site: Site, source: Path, failure: str = "") -> bool:
    """By its name, or by what the compiler says of it."""
    words = re.split(r"[-_]", source.stem)
    folders = Path(os.path.relpath(source.parent, site.root)).parts
    is_named = any(map(FOREIGN_PART.fullmatch, (*folders, words[0], words[-1])))
    return is_named or bool(FOREIGN_HEADER.search(failure))


def is_program(source: Path) -> bool:
    has_header = any(source.with_suffix(end).is_file() for end in HEADER_SUFFIXES)
    return not has_header and bool(MAIN.search(read(source)))


def headers_among(paths: Iterable[Path]) -> list[Path]:
    """The headers that are one of these paths or lie beneath one."""
    normal = (Path(os.path.normpath(path)) for path in paths)
    found = (file for path in normal for file in (walk(path) if path.is_dir() else [path]))
    return [path for path in found if path.suffix in HEADER_SUFFIXES and path.is_file()]


def own_sources(site: Site) -> list[Path]:
    sources = files(site, LANGUAGES, Role.OWN)
    return [path for path in sources if not path.is_relative_to(site.generated)]


def may_have_sources(site: Site) -> bool:
    """Whether a build could have more to compile than programs."""
    generators = files(site, GENERATOR_SUFFIXES, Role.OWN)
    templates = (path for path in files(site, [".in"], Role.OWN) if not path.match("*.pc.in"))
    return bool(generators) or any(templates) or not all(map(is_program, own_sources(site)))


def is_mostly_headers(site: Site) -> bool:
    """Whether the sources are strays beside a library that is written in its headers."""

    def bodies(paths: Iterable[Path]) -> int:
        return sum(len(FUNCTION_BODY.findall(read(path))) for path in paths)

    sources = [path for path in own_sources(site) if not is_program(path)]
    return bodies(own_headers(site)) > HEADER_MAJORITY * max(bodies(sources), len(sources))


def support_sources(site: Site) -> list[Path]:
    """The sources that library.support names, anywhere in the repository."""
    patterns = site.recipe.library.support
    sources = (path for path in walk(site.copy) if path.suffix in LANGUAGES)
    return [path for path in sources if matches(os.path.relpath(path, site.copy), patterns)]


def own_headers(site: Site) -> list[Path]:
    """The headers that the repository has, as opposed to those that its build writes."""
    headers = files(site, HEADER_SUFFIXES, Role.OWN)
    return [path for path in headers if not path.is_relative_to(site.generated)]


def guess_include_folders(site: Site) -> list[Path]:
    """Where a build that says nothing of it would look for headers, the likeliest first."""
    folders = {path.parent for path in files(site, HEADER_SUFFIXES, Role.OWN, Role.SUPPORT)}
    # A header in include/name/ is included as <name/header.h>.
    folders |= {folder.parent for folder in folders if folder != site.root}
    usual = [site.root / "include", site.root, site.copy / "include"]
    native = (f for f in folders if not any(map(is_foreign, f.relative_to(site.root).parts)))
    by_depth = sorted(native, key=lambda folder: (len(folder.parts), folder))
    return [folder for folder in dict.fromkeys(usual + by_depth) if folder.is_dir()]


def hides_standard_header(folder: Path) -> bool:
    return any((folder / name).is_file() for name in STANDARD_HEADERS)


def include_flag(folder: Path) -> str:
    return f"-iquote{folder}" if hides_standard_header(folder) else f"-I{folder}"


def matches(name: str, patterns: list[str]) -> bool:
    """A pattern names files, or folders and so all that is in them."""
    globs = [os.path.normpath(pattern) for pattern in patterns]
    return any(fnmatch.fnmatchcase(name, glob + end) for glob in globs for end in ("", "/*"))
