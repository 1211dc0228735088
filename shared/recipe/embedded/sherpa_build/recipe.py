"""recipe.json, with the default of every key."""

from __future__ import annotations

import json
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from typing import Any

from .names import unspell

# Starts the account of each failure: of one rung, or of one fuzzer.
ERROR_MARK = "build.py: error: "
PATH_KEYS = ("source", "dictionary", "include_dirs", "include", "exclude", "support", "archives")


class BuildError(Exception):
    """The build cannot go on. The text gives the cause, then any output that shows it."""

    def __init__(self, text: str, command: str = "") -> None:
        super().__init__(text)
        self.command = command  # the one that failed


class NotConfigured(BuildError):
    """The build system stopped before it had compiled anything."""


class NotBuilt(BuildError):
    """The build system ran, and did not get to the code of the public API."""


class ToolStopped(Exception):
    """Instrumentation has failed a program that the build compiled for its own use."""


class NoLibraryCode(Exception):
    """A rung ran, and compiled nothing but programs and tests."""


@dataclass(frozen=True)
class LibraryRecipe:
    system: str = "auto"
    subdir: str = ""
    options: list[str] = field(default_factory=list)
    drop_options: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    drop_flags: list[str] = field(default_factory=list)
    include_dirs: list[str] = field(default_factory=list)
    include: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)
    support: list[str] = field(default_factory=list)
    dependencies: list[str] = field(default_factory=list)
    time_limit_sec: float = field(default=900, repr=False)


@dataclass(frozen=True)
class HarnessRecipe:
    flags: list[str] = field(default_factory=list)
    drop_flags: list[str] = field(default_factory=list)
    include_dirs: list[str] = field(default_factory=list)
    cxx_prelude: list[str] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)
    archives: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Fuzzer:
    name: str
    source: str
    dictionary: str = ""
    method: str = ""


@dataclass
class Recipe:
    language: str
    library: LibraryRecipe
    harness: HarnessRecipe
    fuzzers: list[Fuzzer]
    round_trips: Fuzzer | None = None  # built only on request

    @staticmethod
    def load(path: Path) -> Recipe:
        try:
            keys = json.loads(path.read_text(encoding="utf-8-sig"), object_hook=_without_nulls)
            trips = keys.get("round_trips")
            return Recipe(
                keys["language"].lower(),
                _record(LibraryRecipe, "library", keys.get("library", {})),
                _record(HarnessRecipe, "harness", keys.get("harness", {})),
                [_record(Fuzzer, "a fuzzer", row) for row in keys.get("fuzzers", [])],
                _record(Fuzzer, "round_trips", trips) if trips else None,
            )
        except (ValueError, TypeError, AttributeError) as error:
            raise BuildError(f"{path.name} is not a valid recipe: {error}") from error
        except KeyError as error:
            raise BuildError(f"{path.name} is not a valid recipe: it lacks {error}") from error


def _record(kind: Any, where: str, members: dict[str, Any]) -> Any:
    known = {it.name: it for it in fields(kind)}
    if unknown := members.keys() - known.keys():
        raise ValueError(f"{where} has no key {min(unknown)!r}, only {', '.join(known)}")
    for name, it in known.items():
        if it.default is MISSING and it.default_factory is MISSING and not members.get(name):
            raise ValueError(f"{where} lacks its {name}")
    paths = {key: _unspelled(members[key]) for key in PATH_KEYS if key in members}
    return kind(**{**members, **paths})


def _unspelled(value: str | list[str]) -> str | list[str]:
    return unspell(value) if isinstance(value, str) else [unspell(path) for path in value]


def _without_nulls(members: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in members.items() if value is not None}
