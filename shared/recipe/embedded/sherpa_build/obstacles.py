"""Edits to the copy's build files that take a build system past what has stopped it.

Most of what stops one serves only tests, packaging or an optional part. Each function reads a
failure, edits, and returns the errors that it has put out of the way. The compiler then shows
whether the library could do without.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from . import layout
from .site import Done, Site

MAX_ROUNDS = 25

CMAKE_ERROR = re.compile(r"^CMake Error.*\n(?:(?: .*|Call Stack.*)?\n)*", re.MULTILINE)
CMAKE_FRAME = re.compile(r"^(?:CMake Error at |  )(.+):(\d+) \((\w+)\):?$", re.MULTILINE)
CMAKE_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|#?\[(=*)\[.*?\]\1\]|#[^\n]*|\\.|[()]', re.DOTALL)
ABSENT_TARGET = re.compile(r'(?:links to|contains):\s+([\w:.+-]+)\s+but|links to target\s+"(.+?)"')
ABSENT_SOURCE = re.compile(r"Cannot find source file:\s+(\S+)")
EMPTY_TARGET = re.compile(r"No SOURCES given to target: (\S+)")
UNSET_VARIABLE = re.compile(r"^(\w+)(?: \(ADVANCED\))?\n +(?:linked by|used as)", re.MULTILINE)
OTHER_LANGUAGE = re.compile(r"\s(ASM[-_]\w+|Fortran|CUDA|HIP|ISPC|OBJC(XX)?|CSharp|Swift|RC)\b")
# What stands in for a command that cannot simply go.
CMAKE_STAND_INS = {
    "if": "if(FALSE)",
    "elseif": "elseif(FALSE)",
    "while": "while(FALSE)",
    "foreach": "foreach(nothing)",
    "cmake_minimum_required": "cmake_minimum_required(VERSION ${CMAKE_VERSION})",
}

MESON_ERROR = re.compile(r"^(.*meson\.build):(\d+):(\d+): ERROR: .*", re.MULTILINE)
MESON_TOKEN = re.compile(r"'''.*?'''|'(?:\\.|[^'\\])*'|#[^\n]*|[()]", re.DOTALL)
MESON_CALL = re.compile(r"(?:\w+\.)*(\w+)\s*\(")
MESON_VERSION = re.compile(r"(meson_version\s*:\s*)'[^']*'")
NO_DEPENDENCY = "dependency('', required: false)"
MESON_STAND_INS = {"dependency": NO_DEPENDENCY, "find_library": NO_DEPENDENCY}

ABSENT_FILE = re.compile(r"required file '(.+)' not found|cannot open < (\S+?):")
ABSENT_CONDITION = re.compile(r"error: (\w+) does not appear in AM_CONDITIONAL")
ABSENT_MACRO = re.compile(r"error: (?:possibly )?undefined (?:or overquoted )?macro: (\w+)")
AUTOTOOLS_VERSION = re.compile(r"\bAC_PREREQ\(.*?\)|\bAM_GNU_GETTEXT_VERSION\(.*?\)")
AUTOMAKE_START = re.compile(r"\bAM_INIT_AUTOMAKE\(.*?\)", re.DOTALL)
# A call that no macro has expanded is a syntax error to the shell.
UNEXPANDED = re.compile(r"^[ \t]*((?:[A-Z][A-Z0-9]*|gl)_\w+)\((?!\s*\))", re.MULTILINE)
SHELL_TOKEN = re.compile(r"[()]")

Remover = Callable[[Site, str], list[str]]


def run_past(
    site: Site, command: list[str], environment: Mapping[str, str], remove: Remover
) -> Done:
    """Runs the command, and on a lenient try again for as long as an edit may help it."""
    done = site.run_script(command, environment)
    for _ in range(MAX_ROUNDS if site.lenient else 0):
        errors = [] if done.ok else remove(site, done.output)
        if not errors:
            break
        for error in errors:
            site.pass_over(error)
        done = site.run_script(command, environment)
    return done


def of_cmake(site: Site, output: str) -> list[str]:
    errors, additions, commands = [], [], set()
    for error in CMAKE_ERROR.findall(output):
        frames = _own_frames(site, error)
        frame = next(frames, None)
        if target := ABSENT_TARGET.search(error):
            additions.append(f"add_library({target[1] or target[2]} INTERFACE IMPORTED GLOBAL)")
        elif target := EMPTY_TARGET.search(error):
            if not ABSENT_SOURCE.search(output):
                _create(site, site.generated / "empty.c")
                additions.append(f'target_sources({target[1]} PRIVATE "{site.generated}/empty.c")')
        elif (source := ABSENT_SOURCE.search(error)) and frame:
            callers = (path for path, _, _ in (frame, *frames) if path.name == "CMakeLists.txt")
            if not _create(site, next(callers, frame[0]).parent / source[1]):
                commands.add(frame)
        elif frame:
            commands.add(frame)
        else:
            continue
        errors.append(error)
    for name in UNSET_VARIABLE.findall(output):
        errors.append(f"{name} was not found")
        _edit(site.project / "CMakeLists.txt", f'set({name} "" CACHE PATH "" FORCE)\n'.__add__)

    changed = bool(additions or UNSET_VARIABLE.search(output) or ABSENT_SOURCE.search(output))
    for path, line, name in sorted(commands, reverse=True):
        changed |= _edit(path, lambda text, at=line, it=name: _without_command(text, at, it))
    lines = "".join(f"\n{command}\n" for command in dict.fromkeys(additions))
    _edit(site.project / "CMakeLists.txt", lambda text: text + lines)
    return errors if changed else []


def of_meson(site: Site, output: str) -> list[str]:
    found = MESON_ERROR.search(output)
    if not found:
        return []
    path = Path(os.path.normpath(site.project / found[1]))

    def mend(text: str) -> str:
        if "Meson version is" in found[0]:
            return MESON_VERSION.sub(r"\1'>=0'", text)
        call = MESON_CALL.search(text, _offset(text, int(found[2])) + int(found[3]))
        if not call or call[1] in ("project", "disabler"):
            return text
        stand_in = MESON_STAND_INS.get(call[1], "disabler()")
        return _replace_call(text, call, MESON_TOKEN, stand_in)

    return [found[0]] if path.is_relative_to(site.copy) and _edit(path, mend) else []


def of_autoreconf(site: Site, output: str) -> list[str]:
    names = ("configure.ac", "configure.in")
    script = next(path for name in names if (path := site.project / name).is_file())
    macros = "".join(f"m4_pattern_allow([^{name}$])\n" for name in ABSENT_MACRO.findall(output))
    conditions = dict.fromkeys(ABSENT_CONDITION.findall(output))
    last = "".join(f"AM_CONDITIONAL([{name}], [false])\n" for name in conditions)

    def mend(text: str) -> str:
        text = AUTOTOOLS_VERSION.sub("", text)
        text = AUTOMAKE_START.sub(_without_demands, text)
        return macros + re.sub(r"(?m)^(?=[ \t]*AC_OUTPUT\b)", last, text, count=1)

    made = [
        _create(site, site.project / (one or other)) for one, other in ABSENT_FILE.findall(output)
    ]
    errors = re.findall(r"(?m)^.*\berror: .*", output)[:1] or ["autoreconf failed"]
    return errors if _edit(script, mend) or any(made) else []


def disarm_configure(site: Site) -> None:
    """Makes the script that Autoconf wrote go on after an error, and past unexpanded macros."""

    def mend(text: str) -> str:
        while (call := UNEXPANDED.search(text)) and (
            shorter := _replace_call(text, call, SHELL_TOKEN, ":")
        ) != text:
            site.pass_over(f"the macro {call[1]} is not defined")
            text = shorter
        return text.replace("  as_fn_exit $as_status\n} # as_fn_error", "} # as_fn_error")

    _edit(site.project / "configure", mend)


def _without_demands(call: re.Match[str]) -> str:
    """Of a call with a list of options. The old form has a name and a version instead."""
    return call[0] if "," in call[0] else re.sub(r"-Werror|check-news|\b\d+\.[\d.]+", "", call[0])


def _own_frames(site: Site, error: str) -> Iterator[tuple[Path, int, str]]:
    """Of the commands that led to an error, those of the project, from the innermost on."""
    for name, line, command in CMAKE_FRAME.findall(error):
        path = Path(os.path.normpath(site.project / name))
        if path.is_relative_to(site.copy) and not site.is_generated(path):
            yield path, int(line), command.lower()


def _without_command(text: str, line: int, name: str) -> str:
    call = re.compile(rf"\b{name}\s*\(", re.IGNORECASE).search(text, _offset(text, line))
    if not call:
        return text
    if name == "project":
        # Its version came from Git, which the copy lacks, or a language has no compiler.
        arguments, end, rest = text[call.end() :].partition(")")
        arguments = re.sub(r"\bVERSION\s+\S+", "VERSION 0.0.0", OTHER_LANGUAGE.sub("", arguments))
        return text[: call.end()] + arguments + end + rest
    return _replace_call(text, call, CMAKE_TOKEN, CMAKE_STAND_INS.get(name, ""))


def _replace_call(text: str, call: re.Match[str], tokens: re.Pattern[str], stand_in: str) -> str:
    """`call` ends with its opening parenthesis."""
    depth = 1
    for token in tokens.finditer(text, call.end()):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if depth == 0:
            return text[: call.start()] + stand_in + text[token.end() :]
    return text


def _offset(text: str, line: int) -> int:
    return sum(len(row) + 1 for row in text.split("\n")[: line - 1])


def _edit(path: Path, change: Callable[..., str]) -> bool:
    before = layout.read(path)
    after = change(before)
    if after != before:
        status = path.stat()
        path.unlink()  # it may be a link to a file outside the copy
        path.write_text(after, encoding="utf-8")
        path.chmod(status.st_mode)
        # Or make would generate again what comes of it.
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    return after != before


def _create(site: Site, path: Path) -> bool:
    is_new = path.resolve().is_relative_to(site.copy) and not os.path.lexists(path)
    if is_new:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return is_new
