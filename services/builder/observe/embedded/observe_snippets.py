"""Makes a program of source that is none: a README's examples, or a test that does not compile.

Each test, example or main becomes a function that runs in a process of its own. One with an error
is cut short there and never patched up, so all that runs is as its author wrote it. Pure.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

NO_CODE = re.compile(r"//.*|/\*(?s:.*?)\*/|\"(?:\\(?s:.)|[^\"\\\n])*\"|'(?:\\.|[^'\\\n])+'")
DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\n)*.*", re.MULTILINE)
GOES_ON = re.compile(r"\s*(?:[;,)]|(?:else|catch)\b|while\s*\([^{;]*\)\s*;)")
FUNCTION = re.compile(r"\s*([^=(){};]*?)([\w:]+)\s*\(([^{};]*)\)\s*(?:const\s*)?\{")
CONTROL = ("if", "for", "while", "switch")
RECORD = re.compile(r"\s*(?:typedef|struct|union|enum|class)\b[^=(]*\{")
NAMESPACE = re.compile(r'^(?:namespace\s*([\w:]*)|extern "C")\s*\{', re.MULTILINE)
UNDECLARED = re.compile(r"undeclared (?:function|identifier) '(\w+)'")
ASSERTION = re.compile(r"assert|expect|check|require|verify|qcompare", re.IGNORECASE)

STANDARD_HEADERS = (
    "assert.h stdbool.h stdint.h stdio.h stdlib.h string.h sys/time.h sys/wait.h unistd.h"
)
MAIN = """
int main(int argc, char **argv) {{
    int (*snippets[])(int, char **) = {{{names}}};
    int status = 0;
    for (unsigned i = 0; i < sizeof snippets / sizeof *snippets; i++) {{
        struct itimerval limit = {{{{0, 0}}, {{0, 300000}}}};
        if (fork() == 0) {{
            setitimer(ITIMER_VIRTUAL, &limit, 0);
            exit(snippets[i](argc, argv));
        }}
        wait(&status);
    }}
    return status != 0;
}}
"""


@dataclass
class Piece:
    """A directive or a declaration, or else the statements of a snippet."""

    parts: list[str]
    is_snippet: bool = False


def _blank(found: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", found[0])


def _masked(text: str) -> str:
    return NO_CODE.sub(_blank, text)


def statements(text: str) -> Iterator[str]:
    """Of the outermost level. A directive between two counts as one."""
    masked = _masked(text)
    directives = {found.start(): found.end() for found in DIRECTIVE.finditer(masked)}
    masked = DIRECTIVE.sub(lambda found: "#" + _blank(found)[1:], masked)
    start = depth = 0
    for found in re.finditer(r"[(){};#]", masked):
        end = found.end()
        depth += (found[0] in "({") - (found[0] in ")}")
        if found[0] == "#":
            end = directives.get(found.start(), end)
            is_over = not masked[start : found.start()].strip()
        else:
            is_over = found[0] in ";}" and not GOES_ON.match(masked, end)
        if depth < 0:
            start, depth = end, 0  # the end of a namespace
        elif is_over and depth == 0:
            yield text[start:end]
            start = end


def _piece(statement: str, whole: str) -> Piece:
    """`whole` is the masked source that it stands in."""
    masked = _masked(statement)
    if found := FUNCTION.match(masked):
        result, name, parameters = found.groups()
        is_uncalled = len(re.findall(rf"\b{name}\s*\([^{{}}]*?\)\s*[^{{\s]", whole)) == 0
        takes_nothing = parameters.strip() in ("", "void")
        if name == "main" or not result.strip() or (takes_nothing and is_uncalled):
            body = statement[found.end() : masked.rindex("}")]
            return Piece(list(statements(body)), is_snippet=True)
    return Piece([statement])


def _is_declaration(statement: str) -> bool:
    masked = _masked(statement)
    found = FUNCTION.match(masked)
    is_function = found and found[2] not in CONTROL and not re.search(r"\belse\b", found[1])
    return bool(is_function or RECORD.match(masked) or masked.lstrip().startswith("#"))


class Snippets:
    def __init__(self, blocks: list[str], headers: list[str], *, is_prose: bool) -> None:
        """A block of prose may have bare statements."""
        names = [f"<{name}>" for name in STANDARD_HEADERS.split()] + headers
        self._pieces = [Piece([f"#include {name}"]) for name in names]
        self._assertions: set[str] = set()
        self._places: list[tuple[int, Piece, int]] = []  # where in the text each part starts
        for block in blocks:
            flat = NAMESPACE.sub(lambda it: f"using namespace {it[1]};" if it[1] else "", block)
            parts, whole = list(statements(flat)), _masked(flat)
            is_whole = not is_prose or re.search(r"\bmain\s*\(", whole)
            bare = [] if is_whole else [part for part in parts if not _is_declaration(part)]
            self._pieces += [_piece(part, whole) for part in parts if part not in bare]
            self._pieces.append(Piece(bare, is_snippet=True))

    def text(self) -> str:
        """Empty if no snippet is left."""
        lines = [f"#define {name}(...) ((void)(__VA_ARGS__))" for name in sorted(self._assertions)]
        names: list[str] = []
        self._places = []
        for piece in (piece for piece in self._pieces if piece.parts):
            is_void = re.search(r"\breturn\s*;", _masked("".join(piece.parts)))
            name = f"snippet_{len(names)}"
            if piece.is_snippet:
                lines.append(
                    f"static {'void' if is_void else 'int'} {name}(int argc, char **argv) {{"
                )
                names.append(f"(int (*)(int, char **)){name}")
            for number, part in enumerate(piece.parts):
                self._places.append((len(lines) + 1, piece, number))
                lines += part.split("\n")
            if piece.is_snippet:
                lines.append("exit(0); }")
        self._places.append((len(lines) + 1, Piece([]), 0))
        return "\n".join(lines) + MAIN.format(names=", ".join(names)) if names else ""

    def cut(self, file: str, messages: str) -> bool:
        """Leaves out what the compiler refused in the latest text. False if that is nothing."""
        place = rf"(?m)^(?:In file included from {re.escape(file)}:(\d+):"
        place += rf"|{re.escape(file)}:(\d+):\d+: (?:fatal )?error: (.*))"
        errors = re.findall(place, messages)
        undeclared = UNDECLARED.findall("\n".join(message for _, _, message in errors))
        if new := set(filter(ASSERTION.search, undeclared)) - self._assertions:
            self._assertions |= new
            return True
        has_cut = False
        for included, line, _ in errors:
            before = [row for row in self._places if row[0] <= int(included or line)]
            for _, piece, number in before[-1:]:
                has_cut |= number < len(piece.parts)
                del piece.parts[number:]
        return has_cut
