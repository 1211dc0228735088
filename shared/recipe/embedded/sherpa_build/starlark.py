"""The calls in a Bazel file, with the values that they have on this machine.

Starlark is a subset of Python, so Python parses it. Nothing is run: only literals, names, `+`,
`%`, comprehensions, `select` and `glob` have a value, and all else counts as None.
"""

from __future__ import annotations

import ast
import contextlib
import platform
import re
from pathlib import Path
from typing import Any

from . import layout
from .site import walk

BUILD_FILES = ("BUILD.bazel", "BUILD")
MACHINE = {"x86_64": "x86_64|x86|x64|k8|amd64", "aarch64": "aarch64|arm64"}
# A condition holds if its name has no other words than these.
HOLDS = re.compile(
    r"((linux|posix|unix|clang|gcc|gnu|is|os|cpu|compiler|platform|config|setting|"
    + MACHINE.get(platform.machine(), re.escape(platform.machine()))
    + r")([-_]|$))+"
)
DEFAULT = "//conditions:default"
MAX_ITEMS = 100_000


class File:
    """`calls` has the name and the keyword arguments of each call at the top of the file."""

    def __init__(self, root: Path, path: Path, loading: tuple[Path, ...] = ()) -> None:
        self.calls: list[tuple[str, dict[str, Any]]] = []
        self.names: dict[str, Any] = {}
        self._root, self._folder, self._loading = root, path.parent, (*loading, path)
        with contextlib.suppress(SyntaxError, ValueError, RecursionError):
            for statement in ast.parse(layout.read(path)).body:
                if isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name):
                    self.names[statement.targets[0].id] = self._value(statement.value)
                elif isinstance(statement, ast.Expr):
                    self._value(statement.value)

    def _value(self, node: ast.expr | None) -> Any:
        if isinstance(node, ast.Constant):
            return node.value
        if isinstance(node, ast.Name):
            return self.names.get(node.id)
        if isinstance(node, (ast.List, ast.Tuple)):
            return [self._value(item) for item in node.elts]
        if isinstance(node, ast.Dict):
            return {str(self._value(k)): self._value(v) for k, v in zip(node.keys, node.values)}
        if isinstance(node, ast.BinOp):
            return _combined(node.op, self._value(node.left), self._value(node.right))
        if isinstance(node, ast.ListComp) and isinstance(node.generators[0].target, ast.Name):
            values = []
            for item in strings(self._value(node.generators[0].iter)):
                self.names[node.generators[0].target.id] = item
                values.append(self._value(node.elt))
            return values
        return self._call(node) if isinstance(node, ast.Call) else None

    def _call(self, node: ast.Call) -> Any:
        name = getattr(node.func, "id", "") or getattr(node.func, "attr", "")
        given = [self._value(argument) for argument in node.args]
        keywords = {word.arg: self._value(word.value) for word in node.keywords if word.arg}
        first = given[0] if given else keywords.get("include")
        if name in ("select", "with_or") and isinstance(first, dict):
            held = (v for key, v in first.items() if any(map(HOLDS.fullmatch, _label_names(key))))
            return next(held, first.get(DEFAULT))
        if name == "glob":
            return self._glob(strings(first), strings(keywords.get("exclude") or given[1:]))
        if name == "load" and isinstance(first, str):
            self._load(first, {**{it: it for it in strings(given[1:])}, **keywords})
        self.calls.append((name, keywords))
        return None

    def _load(self, label: str, wanted: dict[str, Any]) -> None:
        path = path_of(self._root, self._folder, label)
        if path and path not in self._loading:
            names = File(self._root, path, self._loading).names
            self.names |= {here: names.get(str(there)) for here, there in wanted.items()}

    def _glob(self, included: list[str], excluded: list[str]) -> list[str]:
        """It does not look into another package."""
        files = [path.relative_to(self._folder) for path in walk(self._folder)]
        packages = {path.parent for path in files if path.name in BUILD_FILES} - {Path()}
        names = (str(path) for path in files if packages.isdisjoint(path.parents))
        wanted, unwanted = _pattern(included), _pattern(excluded)
        return [name for name in names if wanted.fullmatch(name) and not unwanted.fullmatch(name)]


def strings(value: Any) -> list[str]:
    """All those in a value."""
    if isinstance(value, list):
        return [text for item in value for text in strings(item)]
    return [value] if isinstance(value, str) else []


def path_of(root: Path, package: Path, label: str) -> Path | None:
    """Where the file of that label would be. None for a label of another repository."""
    repository, absolute, rest = label.rpartition("//")
    folder, colon, name = rest.partition(":")
    if repository.strip("@") or label.startswith("@") and not absolute or ".." in Path(rest).parts:
        return None
    if absolute:
        return root / folder / (name if colon else Path(folder).name)
    return package / rest.removeprefix(":")


def _label_names(key: str) -> list[str]:
    """Of a label, or of a list of them."""
    return re.findall(r"([\w-]+)(?:'|$)", key)


def _combined(operator: ast.operator, left: Any, right: Any) -> Any:
    if isinstance(operator, ast.Mod) and isinstance(left, str):
        for value in strings(right):
            left = left.replace("%s", value, 1)
        return left[:MAX_ITEMS]
    if isinstance(left, str) and isinstance(right, str):
        return (left + right)[:MAX_ITEMS]
    return [*strings(left), *strings(right)][:MAX_ITEMS]


def _pattern(globs: list[str]) -> re.Pattern[str]:
    wild = {"**/": "(.*/)?", "**": ".*", "*": "[^/]*"}
    parts = (re.split(r"(\*\*/?|\*)", glob) for glob in globs)
    return re.compile("|".join("".join(wild.get(p, re.escape(p)) for p in it) for it in parts))
