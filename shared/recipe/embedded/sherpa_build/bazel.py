"""The Bazel rung. Bazel would download its rules, so the BUILD files are only read."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from . import direct, layout, stand_ins, starlark, wrapper
from .layout import Role
from .recipe import NoLibraryCode
from .site import Site, walk
from .starlark import BUILD_FILES, strings
from .units import Harvest, Unit

WORKSPACE_FILES = ("MODULE.bazel", "WORKSPACE", "WORKSPACE.bazel")
MARKERS = (*WORKSPACE_FILES, *BUILD_FILES)
TOP_LEVEL = re.compile(r"\b(module|workspace|cc_library)\s*\(")
# A project's macro is mostly named after the rule that it wraps.
LIBRARY_RULE = re.compile(r"(\w+_)?cc_(\w+_)?library(_\w+)?")
RC_LINE = re.compile(r"^(?:build|common)(?::linux)?[ \t]+([^#\n]*)", re.MULTILINE)
RC_OPTION = re.compile(r"--(copt|cxxopt|conlyopt)[= ]['\"]?([^\s'\"]+)")
# Those that shape the code. The others may be for GCC or MSVC, and clang would refuse them.
KEPT_FLAG = re.compile(r"-[DUI].+|-i.+|-std=.+|-m.+|-pthread|-Wno-.+|-f(no-)?(exceptions|rtti)")


@dataclass(eq=False)
class Target:
    package: Path
    is_library: bool
    attributes: dict[str, Any]

    def words(self, *keys: str) -> list[str]:
        return strings([self.attributes.get(key) for key in keys])


def build(site: Site) -> Harvest:
    stand_ins.write(site)
    workspace = Workspace(site)
    own = [target for target in workspace.targets.values() if workspace.is_own_library(target)]
    targets = list(dict.fromkeys(found for target in own for found in workspace.closure(target)))
    units = {unit.file: unit for target in targets for unit in workspace.units(target)}
    if not units:
        raise NoLibraryCode
    public = [target for target in own if "//visibility:public" in target.words("visibility")]
    headers = (path for target in public or own for path in workspace.files(target, "hdrs"))
    return Harvest(
        list(units.values()),
        libraries=[word for target in targets for word in target.words("linkopts")],
        installed_headers=layout.headers_among(headers),
    )


class Workspace:
    """`targets` are by the path that a file of their label would have."""

    def __init__(self, site: Site) -> None:
        self.site = site
        above = (site.project, *site.project.parents)
        tops = (it for it in above if any((it / name).is_file() for name in WORKSPACE_FILES))
        self.root = next((it for it in tops if it.is_relative_to(site.copy)), site.project)
        self.targets: dict[Path, Target] = {}
        for path in (path for path in walk(self.root) if path.name in BUILD_FILES):
            defaults = {}
            for rule, attributes in starlark.File(self.root, path).calls:
                if rule == "package":
                    defaults = {"visibility": attributes.get("default_visibility")}
                for name in strings(attributes.get("name")):
                    is_library = bool(LIBRARY_RULE.fullmatch(rule))
                    target = Target(path.parent, is_library, defaults | attributes)
                    self.targets[path.parent / name] = target
        settings = " ".join(RC_LINE.findall(layout.read(self.root / ".bazelrc")))
        self._options: list[tuple[str, str]] = RC_OPTION.findall(settings)
        self._exported: dict[Target, list[str]] = {}
        # For what a macro or a rule that is not read here would add.
        self._guessed = list(map(layout.include_flag, layout.guess_include_folders(site)))

    def is_own_library(self, target: Target) -> bool:
        files = self.files(target, "srcs", "hdrs")
        is_own = any(layout.role(self.site, path) == Role.OWN for path in files)
        return target.is_library and is_own and not target.attributes.get("testonly")

    def closure(self, target: Target) -> list[Target]:
        """The target and all that it depends on."""
        found = [target]
        for user in found:
            paths = self._paths(user, "deps", "implementation_deps", "actual")
            needed = (self.targets.get(path) for path in dict.fromkeys(paths))
            found += [it for it in needed if it and it not in found]
        return found

    def files(self, target: Target, *keys: str) -> list[Path]:
        """Those of a filegroup count too."""
        paths = list(self._paths(target, *keys))
        for path in paths:
            if group := self.targets.get(path):
                paths += [it for it in self._paths(group, "srcs") if it not in paths]
        return [path for path in paths if path.is_file()]

    def units(self, target: Target) -> Iterator[Unit]:
        sources = [path for path in self.files(target, "srcs") if wrapper.is_source(str(path))]
        shared = [f"-D{macro}" for macro in target.words("local_defines")]
        shared += [flag for it in self.closure(target) if sources for flag in self._exports(it)]
        for source in sources:
            kinds = ("copt", "conlyopt" if source.suffix == ".c" else "cxxopt")
            options = [value for kind, value in self._options if kind in kinds]
            options += target.words(*(f"{kind}s" for kind in kinds))
            flags = [*self._flags(options), *shared, f"-iquote{self.root}", *self._guessed]
            dropped = self.site.recipe.library.drop_flags
            flags = [flag for flag in flags if not any(fnmatchcase(flag, it) for it in dropped)]
            yield direct.unit_of(self.site, source, [*flags, *self.site.library_flags])

    def _flags(self, options: list[str]) -> Iterator[str]:
        """A path in an option starts at the workspace."""
        for word, *_ in wrapper.group([word for text in options for word in _split(text)]):
            option = next((it for it in wrapper.PATH_OPTIONS if word.startswith(it)), "")
            if KEPT_FLAG.fullmatch(word):
                yield option + str(self.root / word[len(option) :]) if option else word

    def _exports(self, target: Target) -> list[str]:
        """The flags that the target and its users get."""
        if target not in self._exported:
            flags = [f"-D{word}" for text in target.words("defines") for word in _split(text)]
            folders = [target.package / name for name in target.words("includes")]
            folders += self._renamed_headers(target)
            self._exported[target] = flags + [f"-I{os.path.normpath(it)}" for it in folders]
        return self._exported[target]

    def _renamed_headers(self, target: Target) -> list[Path]:
        """The folder in which its headers have the names that its prefixes give them."""
        strip = "".join(target.words("strip_include_prefix"))
        prefix = Path("".join(target.words("include_prefix")))
        base = (self.root if strip.startswith("/") else target.package) / strip.lstrip("/")
        if prefix == Path() or prefix.is_absolute() or ".." in prefix.parts:
            return [base] if strip else []
        folder = self.site.generated / "_includes" / str(len(self._exported))
        for header in self.files(target, "hdrs", "textual_hdrs"):
            if header.is_relative_to(base):
                alias = folder / prefix / header.relative_to(base)
                alias.parent.mkdir(parents=True, exist_ok=True)
                alias.write_bytes(os.fsencode(f'#include "{header}"\n'))
        return [folder]

    def _paths(self, target: Target, *keys: str) -> Iterator[Path]:
        labels = target.words(*keys)
        return filter(None, (starlark.path_of(self.root, target.package, it) for it in labels))


def _split(text: str) -> list[str]:
    """Bazel splits an option as a shell does."""
    try:
        return shlex.split(text)
    except ValueError:
        return []
