"""The repository's tests, examples and tools, as far as a glance at the text tells."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from . import layout
from .site import Site, walk
from .wrapper import LANGUAGES

INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*[<"]([^>"\n]+)[>"]', re.MULTILINE)
MAIN = re.compile(r"^(?:[ \t]*(?:int|void)\b[^;(){}\n]*?[ \t])?main\s*\(", re.MULTILINE)
# A test that registers itself, so that its file needs only a framework's main.
TEST_CASE = re.compile(
    r"^[ \t]*(?:(?:TYPED_|TEMPLATE_|U|C)?TEST\w*|SCENARIO|Test|BOOST_\w+_TEST_CASE)"
    r"\s*\([^;{}]*\)\s*\{",
    re.MULTILINE,
)
CODE_BLOCK = re.compile(
    r"^[ \t]*```[ \t]*(\S*).*\n((?s:.*?))^[ \t]*```|^\n((?:(?: {4}|\t).*\n+)+)", re.MULTILINE
)
CALL = re.compile(r"(\w+)\s*\(")
NO_FUNCTIONS = {"if", "for", "while", "switch", "return", "sizeof"}
FUZZING_NAME = re.compile(
    r"fuzz|(?<![a-z])(afl|corpus|corpora|seeds?|dict|crash(es|ers)?)(?![a-z])", re.IGNORECASE
)
NO_PROGRAM_NAME = re.compile(r"fuzz|bench|(?<![a-z])(afl|perf|speed|timing)(?![a-z])", re.I)
FRAMEWORK_FOLDER = re.compile(r"(g|google)(test|mock).*|catch2?|doctest|unity|cmocka", re.I)


@dataclass(frozen=True)
class Framework:
    header: str  # a pattern for what its tests include
    package: str
    libraries: tuple[str, ...] = ()
    main: str = ""  # the source of a main that runs its tests; {} is the header


# Of /usr/include. A test may name these frameworks' headers with no folder.
SUBFOLDERS = (".", "catch2", "doctest")
GTEST_MAIN = """#include <gtest/gtest.h>
int main(int count, char **words) {
    testing::InitGoogleTest(&count, words);
    return RUN_ALL_TESTS();
}"""
FRAMEWORKS = (
    Framework(r"gmock/.*", "libgmock-dev", ("gmock", "gtest"), GTEST_MAIN),
    Framework(r"gtest/.*", "libgtest-dev", ("gtest",), GTEST_MAIN),
    Framework(r"catch2/catch_.*", "libcatch2-dev", ("Catch2Main", "Catch2")),
    Framework(r"(.*/)?catch\.hpp", "catch2", (), '#define CATCH_CONFIG_MAIN\n#include "{}"'),
    Framework(
        r"(.*/)?doctest\.h",
        "doctest-dev",
        main='#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN\n#include "{}"',
    ),
    Framework(
        r"boost/test/unit_test\.hpp",
        "libboost-test-dev",
        main="#define BOOST_TEST_MODULE all\n#include <boost/test/included/unit_test.hpp>",
    ),
    Framework(r"cmocka\.h", "libcmocka-dev", ("cmocka",)),
    Framework(r"check\.h", "check", ("check_pic", "subunit")),
    Framework(r"criterion/.*", "libcriterion-dev", ("criterion",)),
    Framework(r"CUnit/.*", "libcunit1-dev", ("cunit",)),
    Framework(r"cppunit/.*", "libcppunit-dev", ("cppunit",)),
    Framework(r"CppUTest/.*", "libcpputest-dev", ("CppUTestExt", "CppUTest")),
)


def distance(one: Path, other: Path) -> int:
    """How many folders lie on the way between two files."""
    shared = len(os.path.commonprefix([one.parent.parts, other.parent.parts]))
    return len(one.parts) + len(other.parts) - 2 - 2 * shared


class Tree:
    """The code in the built copy of the checkout. `units` are the library's source files."""

    def __init__(self, site: Site, units: set[Path]) -> None:
        self.site = site
        self.files = [path for path in walk(site.copy) if self._is_native(path)]
        self.sources = [
            path
            for path in self.files
            if path.suffix in LANGUAGES
            and path not in units
            and not path.is_relative_to(site.generated)
        ]
        self._units = units
        self._texts: dict[Path, str] = {}
        self._includes: dict[Path, list[str]] = {}
        self._own: dict[Path, bool] = {}
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for path in self.files:
            self._by_name[path.name].append(path)

    def text(self, path: Path) -> str:
        if path not in self._texts:
            self._texts[path] = layout.read(path)
        return self._texts[path]

    def find(self, name: str, user: Path) -> Path | None:
        """The file that `user` is likeliest to mean by a name that it includes."""
        end = "/" + re.sub(r"^(\.\.?/)+", "", name)
        alike = (path for path in self._by_name.get(Path(name).name, []) if str(path).endswith(end))
        return min(alike, key=lambda path: distance(path, user), default=None)

    def includes(self, path: Path) -> list[str]:
        if path not in self._includes:
            self._includes[path] = INCLUDE.findall(self.text(path))
        return self._includes[path]

    def parts(self, source: Path) -> list[Path]:
        """The source and all that it includes, short of the library."""
        parts = [source]
        for part in parts:
            found = dict.fromkeys(self.find(name, part) for name in self.includes(part))
            parts += [p for p in found if p and p not in parts and not self._is_library(p)]
        return parts

    def frameworks(self, source: Path) -> dict[Framework, str]:
        """Those that a source uses, each with the name that it is included by."""
        names = [name for part in self.parts(source) for name in self.includes(part)]
        return {row: n for row in FRAMEWORKS for n in names if re.fullmatch(row.header, n)}

    def has_main(self, source: Path) -> bool:
        own = (part for part in self.parts(source) if not self._is_framework(part))
        return any("main" in self.text(part) and MAIN.search(self.text(part)) for part in own)

    def has_cases(self, source: Path) -> bool:
        return bool(TEST_CASE.search(self.text(source)))

    def programs(self) -> list[Path]:
        """A README counts if its examples call the library."""
        readmes = sorted(self.site.root.glob("[Rr][Ee][Aa][Dd][Mm][Ee]*"))
        return [*filter(self._is_program, self.sources), *filter(self.examples, readmes)]

    def examples(self, readme: Path) -> list[str]:
        blocks = [
            fenced or indented
            for language, fenced, indented in CODE_BLOCK.findall(self.text(readme))
            if language.lower() in ("", "c", "cpp", "c++", "cc", "cxx") and ";" in fenced + indented
        ]
        headers = (path for path in self.files if blocks and path.suffix in layout.HEADER_SUFFIXES)
        texts = map(self.text, filter(self._is_library, headers))
        declared = {name for text in texts for name in CALL.findall(text)} - NO_FUNCTIONS
        return [block for block in blocks if not declared.isdisjoint(CALL.findall(block))]

    def packages(self, programs: list[Path]) -> list[str]:
        """Those of the frameworks that neither the repository nor the system has."""
        tops = [Path("/usr/include"), Path("/usr/local/include")]
        tops += self.site.sysroot.include_folders
        wanted = {
            framework.package
            for source in programs
            for framework, name in self.frameworks(source).items()
            if not self.find(name, source)
            and not any((top / folder / name).is_file() for top in tops for folder in SUBFOLDERS)
        }
        return sorted(wanted)

    def _folders(self, path: Path) -> tuple[str, ...]:
        inside = path.is_relative_to(self.site.root)
        return path.parent.parts[len((self.site.root if inside else self.site.copy).parts) :]

    def _is_native(self, path: Path) -> bool:
        return not any(map(layout.is_foreign, self._folders(path)))

    def _is_framework(self, path: Path) -> bool:
        names = (*self._folders(path), path.stem)
        return path.suffix in layout.HEADER_SUFFIXES and any(map(FRAMEWORK_FOLDER.fullmatch, names))

    def _is_library(self, path: Path) -> bool:
        if path not in self._own:
            is_header = path.suffix in layout.HEADER_SUFFIXES
            self._own[path] = path in self._units or (
                is_header and layout.role(self.site, path) == layout.Role.OWN
            )
        return self._own[path]

    def _is_program(self, source: Path) -> bool:
        folders = self._folders(source)
        if any(map(NO_PROGRAM_NAME.search, (*folders, source.stem))):
            return False
        # What others have contributed is mostly written against the library, not copied into it.
        borrowed = (name for name in folders if name.lower() != "contrib")
        if any(
            layout.VENDORED_FOLDER.fullmatch(n) or FRAMEWORK_FOLDER.fullmatch(n) for n in borrowed
        ):
            return False
        if layout.HARNESS.search(self.text(source)):
            return False
        # A tool may leave the library to the sources beside its own headers.
        parts = self.parts(source)
        stems = {part.with_suffix("") for part in parts[1:]}
        parts += [path for path in self.sources if path.with_suffix("") in stems]
        # A header may be included under the name of the folder that it is installed in.
        found = (
            self.find(name, part) or self.find(name.partition("/")[2] or name, part)
            for part in parts
            for name in self.includes(part)
        )
        uses_library = any(path and self._is_library(path) for path in found)
        return uses_library and (self.has_main(source) or self.has_cases(source))
