"""Draws the guards to weaken, by a seed.

Every `if`, `while` and `for` of the library has the same chance, and gives at most one guard: one
of the tests that its condition joins with && and ||. A test counts if it has no side effect, and is

    null      a pointer against null; it is dropped, as if the pointer were never null
    length    an unsigned size against 0, before a way out; it is dropped
    bound     two integers or pointers in order; it is dropped, or
    shift     moved by one, so that it lets one more value through

The text is searched for the keywords, and libclang looks only at the statements that are drawn.
"""

from __future__ import annotations

import functools
import os
import random
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from clang import cindex
from clang.cindex import Cursor, CursorKind, TranslationUnit, TypeKind
from sherpa_build.site import Site
from sherpa_build.units import Unit

from .guards import Guard

KEYWORD = re.compile(r"\b(if|while|for)\s*\(")
NULL = re.compile(r"NULL|nullptr|0|\(\s*void\s*\*\s*\)\s*0")
SIDE_EFFECT = re.compile(r"\+\+|--|(?<![=!<>])=(?!=)|<<=|>>=|/[*/]|#")
PURE_CALLS = {"strlen", "wcslen", "__builtin_expect"}
STATEMENTS = {CursorKind.IF_STMT, CursorKind.WHILE_STMT, CursorKind.FOR_STMT}
WAYS_OUT = {
    CursorKind.RETURN_STMT,
    CursorKind.GOTO_STMT,
    CursorKind.BREAK_STMT,
    CursorKind.CONTINUE_STMT,
    CursorKind.CXX_THROW_EXPR,
}
# An error macro or a function that does not return has no such statement in it.
GIVES_UP = re.compile(r"(err|fail|fatal|abort|exit|throw|longjmp)\w*\s*\(", re.IGNORECASE)
SIZES = {TypeKind.UINT, TypeKind.ULONG, TypeKind.ULONGLONG}
FLOATS = {TypeKind.FLOAT, TypeKind.DOUBLE, TypeKind.LONGDOUBLE}
# For a test that refuses, and for one that admits: the same test with one more value let through.
SHIFTS = {
    "<": ("({}) + 1 < ({})", "{} <= {}"),
    "<=": ("{} < {}", "({}) <= ({}) + 1"),
    ">": ("({}) > ({}) + 1", "{} >= {}"),
    ">=": ("{} > {}", "({}) + 1 >= ({})"),
}


@dataclass(frozen=True)
class Source:
    name: str
    text: str  # one character for each byte

    def of(self, cursor: Cursor) -> str:
        return self.text[cursor.extent.start.offset : cursor.extent.end.offset]

    def operands(self, cursor: Cursor) -> tuple[Cursor, str, Cursor] | None:
        """Of a binary operation whose operator is written here, and not in a macro."""
        if cursor.kind != CursorKind.BINARY_OPERATOR:
            return None
        left, right = cursor.get_children()
        operator = self.text[left.extent.end.offset : right.extent.start.offset].strip()
        return (left, operator, right) if operator else None

    def bare(self, cursor: Cursor) -> Cursor:
        """Without implicit casts, and the parentheses that are written here."""
        while len(children := list(cursor.get_children())) == 1 and (
            cursor.kind == CursorKind.UNEXPOSED_EXPR
            or (cursor.kind == CursorKind.PAREN_EXPR and self.of(cursor).startswith("("))
        ):
            cursor = children[0]
        return cursor

    def tests(self, condition: Cursor) -> list[Cursor]:
        condition = self.bare(condition)
        parts = self.operands(condition)
        if parts and parts[1] in ("&&", "||"):
            return self.tests(parts[0]) + self.tests(parts[2])
        return [condition]

    def type_of(self, cursor: Cursor) -> TypeKind:
        return self.bare(cursor).type.get_canonical().kind


def _is_pure(source: Source, test: Cursor) -> bool:
    def is_harmless(call: Cursor) -> bool:
        return call.spelling in PURE_CALLS or bool(
            call.referenced is not None and call.referenced.is_const_method()
        )

    text = source.of(test)
    calls = (it for it in test.walk_preorder() if it.kind == CursorKind.CALL_EXPR)
    balanced = text.count("(") == text.count(")")
    return bool(text) and balanced and not SIDE_EFFECT.search(text) and all(map(is_harmless, calls))


def _compared_with_nothing(source: Source, test: Cursor) -> tuple[Cursor, bool] | None:
    """The value that a test holds against null or 0, and whether it is true of that."""
    text = source.of(test)
    if parts := source.operands(test):
        left, operator, right = parts
        for value, other in ((left, right), (right, left)):
            if operator in ("==", "!=") and NULL.fullmatch(source.of(other)):
                return value, operator == "=="
        return None
    if test.kind == CursorKind.UNARY_OPERATOR and text.startswith("!"):
        return next(test.get_children()), True
    return (test, False) if "(" not in text else None


def _weakenings(source: Source, test: Cursor, refuses: bool, alone: bool) -> list[tuple[str, str]]:
    """Each is a kind and the stand-in. A loop's only test is never dropped."""
    if zero := _compared_with_nothing(source, test):
        value, is_true_of_nothing = zero
        if source.type_of(value) == TypeKind.POINTER and not alone:
            return [("null", "0" if is_true_of_nothing else "1")]
        is_length = source.type_of(value) in SIZES and "&" not in source.of(value)
        return [("length", "0")] if is_length and refuses and is_true_of_nothing else []
    parts = source.operands(test)
    if not parts or parts[1] not in SHIFTS or "'" in source.of(test):
        return []
    left, operator, right = parts
    if {source.type_of(left), source.type_of(right)} & FLOATS:
        return []
    sides = (" ".join(source.of(it).split()) for it in (left, right))
    shift = ("shift", SHIFTS[operator][not refuses].format(*sides))
    return [shift] if alone else [shift, ("bound", "0" if refuses else "1")]


def _condition(source: Source, statement: Cursor) -> tuple[Cursor, bool] | None:
    """The condition, and whether it refuses: whether it is true where the code gives up."""
    parts = list(statement.get_children())
    if statement.kind == CursorKind.FOR_STMT:
        between = (
            it for it in parts[:-1] if source.text[: it.extent.start.offset].rstrip()[-1] == ";"
        )
        found = next((it for it in between if source.text[it.extent.end.offset] == ";"), None)
        return None if found is None else (found, False)
    if len(parts) < 2 or not parts[0].kind.is_expression():
        return None
    if statement.kind == CursorKind.WHILE_STMT:
        return parts[0], False
    body = parts[1]
    last = [body, *body.get_children()][-1] if body.kind == CursorKind.COMPOUND_STMT else body
    leaves = source.bare(last).kind in WAYS_OUT or GIVES_UP.search(source.of(last).split("\n")[0])
    return parts[0], bool(leaves)


def _guards_of(source: Source, statement: Cursor) -> Iterator[Guard]:
    if not (found := _condition(source, statement)):
        return
    tests = source.tests(found[0])
    alone = statement.kind != CursorKind.IF_STMT and len(tests) == 1
    for test in (it for it in tests if _is_pure(source, it)):
        start, end = test.extent.start, test.extent.end
        for kind, weak in _weakenings(source, test, found[1], alone):
            yield Guard(source.name, start.line, start.offset, end.offset, kind, weak)


def draw(site: Site, files: list[str], units: list[Unit], seed: int, count: int) -> list[Guard]:
    """`files` are the library's own, from its root. Fewer come if it has no more."""
    root, compiler = site.copy, site.toolchain.compilers["c"][0]
    index = cindex.Index.create()
    resources = subprocess.check_output([compiler, "-print-resource-dir"], text=True).strip()

    @functools.cache
    def parsed(number: int) -> TranslationUnit:
        unit = units[number]
        flags = ["-x", unit.language, *unit.flags, f"-resource-dir={resources}", "-w"]
        return index.parse(unit.file, [*flags, f"-working-directory={unit.directory}"])

    @functools.cache
    def unit_with(path: Path) -> TranslationUnit | None:
        own = [number for number, unit in enumerate(units) if unit.path == path]
        for number in own or range(len(units)):
            included = (
                Path(os.path.normpath(it.include.name)) for it in parsed(number).get_includes()
            )
            if own or path in included:
                return parsed(number)
        return None

    sources = [Source(name, (root / name).read_bytes().decode("latin-1")) for name in sorted(files)]
    places = [(it, word.start()) for it in sources for word in KEYWORD.finditer(it.text)]
    chance = random.Random(seed)
    chance.shuffle(places)
    drawn: list[Guard] = []
    for source, offset in places:
        path = root / source.name
        if len(drawn) == count:
            break
        if not (unit := unit_with(path)):
            continue
        statement = Cursor.from_location(unit, unit.get_location(str(path), offset))
        is_there = statement.kind in STATEMENTS and statement.extent.start.offset == offset
        if is_there and (guards := list(_guards_of(source, statement))):
            drawn.append(chance.choice(guards))
    return drawn
