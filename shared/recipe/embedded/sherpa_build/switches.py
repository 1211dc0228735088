"""A project's own options. Those for all but its library only cost time and dependencies."""

from __future__ import annotations

import fnmatch
import re
from dataclasses import dataclass

from . import layout
from .site import Site, walk

UNWANTED = re.compile(
    r"\b((unit)?tests?|testing|examples?|demos?|samples|docs?|documentation|doxygen|man ?pages"
    r"|bench(marks?)?|fuzz(ers?|ing)?|tools|programs|apps|cli|python|bindings|download|fetch"
    # Assembly cannot be instrumented, so the portable code is the better one to fuzz.
    r"|asm|assembly|[ny]asm|x86asm"
    # Each warning flag is probed for with a run of the compiler, and the wrapper silences them all.
    r"|werror|pedantic|(compiler|strict|warning) flags|(compiler|extra) warnings)\b"
)
NEGATED = re.compile(r"\b(no|without|disable|skip) ")
WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")

CMAKE_OPTION = re.compile(r"^\s*(?:cmake_dependent_)?option\s*\(\s*(\w+)", re.I | re.MULTILINE)
MESON_OPTION = re.compile(r"\boption\s*\(\s*'([\w-]+)'[^)]*?\btype\s*:\s*'(boolean|feature)'")
CONFIGURE_OPTION = re.compile(r"^  --(enable|disable|with|without)-([a-z][\w-]*)", re.MULTILINE)
SENSE = re.compile(r"--(enable|disable|with|without)-")
AROUND_NAME = re.compile(rf"^({SENSE.pattern}|-D|-+)|=.*")


@dataclass(frozen=True)
class Switch:
    words: str  # of its name, in lower case and with spaces between them
    off: str  # the argument that leaves out what it names


def of_cmake(site: Site) -> list[Switch]:
    scripts = [p for p in walk(site.root) if p.name == "CMakeLists.txt" or p.suffix == ".cmake"]
    names = {name for script in scripts for name in CMAKE_OPTION.findall(layout.read(script))}
    return [_switch(name, f"-D{name}=", "ON", "OFF") for name in sorted(names)]


def of_meson(site: Site) -> list[Switch]:
    text = layout.read(site.project / "meson_options.txt")
    values = {"boolean": ("true", "false"), "feature": ("enabled", "disabled")}
    # Meson refuses an option that it does not know, such as one in a comment.
    declared = MESON_OPTION.findall(re.sub(r"(?m)^\s*#.*", "", text))
    return [_switch(name, f"-D{name}=", *values[kind]) for name, kind in declared]


def of_configure(site: Site) -> list[Switch]:
    listed = CONFIGURE_OPTION.findall(layout.read(site.project / "configure"))
    return [
        Switch(_words(name), f"--{'without' if verb.startswith('with') else 'disable'}-{name}")
        for verb, name in dict.fromkeys(listed)
    ]


def unwanted(switches: list[Switch]) -> list[str]:
    return [switch.off for switch in switches if UNWANTED.search(switch.words)]


def arguments(site: Site, added: list[str]) -> list[str]:
    """For the build system: what is left of the options that Sherpa adds, then the recipe's."""
    recipe = site.recipe.library
    site.added_options = [
        option
        for option in added
        if option not in site.withheld_options
        and not any(fnmatch.fnmatchcase(option, glob) for glob in recipe.drop_options)
    ]
    return [*site.added_options, *recipe.options]


def named_in(failure: str, options: list[str]) -> list[str]:
    """Those that it speaks of, in either sense: --enable-x names --disable-x."""

    def is_named(option: str) -> bool:
        name = re.escape(AROUND_NAME.sub("", option))
        before = "(enable|disable|with|without)-" if SENSE.match(option) else r"(-D|(?<![\w-]))"
        return bool(re.search(rf"{before}{name}(?![\w-])", failure))

    return list(filter(is_named, options))


def _switch(name: str, prefix: str, true: str, false: str) -> Switch:
    words = _words(name)
    return Switch(words, prefix + (true if NEGATED.search(words) else false))


def _words(name: str) -> str:
    return " ".join(WORD.findall(name)).lower()
