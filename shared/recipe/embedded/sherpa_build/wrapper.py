"""Stands in for the compiler: wrapper.py SETTINGS LANGUAGE ARGUMENT...

It drops the flags that would defeat fuzzing, puts the instrumentation last so that it wins, and
leaves a record of each command with a copy of its object, which the build may later overwrite or
remove. What can only become a program is recorded but not instrumented, which is quicker, and
spares a generator the sanitizers. It runs once for every source file, so it imports nothing else
of this package.
"""

from __future__ import annotations

import fnmatch
import json
import os
import re
import subprocess
import sys

LANGUAGES = {".c": "c", ".cc": "c++", ".cpp": "c++", ".cxx": "c++", ".c++": "c++", ".C": "c++"}
ASSEMBLY = (".s", ".S")

ALWAYS_DROPPED = re.compile(
    r"-Werror(=.*|-.*)?|-pedantic-errors|-f(no-)?sanitize.*|-flto.*|-D_FORTIFY_SOURCE.*|-DNDEBUG"
    r"|--coverage|-fprofile-.*|-ftest-coverage|-static|-s|-fno-(?i:pi[ce])"
    # A shared library leaves the sanitizers' symbols to the program that loads it.
    r"|-Wl,(--no-undefined|-z,defs)"
)
# What only GCC knows is too much to list, but clang names it.
REFUSED = re.compile(r"error: (?:unknown argument:?|unsupported option) '([^']+)'")
# These shape the messages and the output files of a command, and nothing of its meaning.
INCIDENTAL = re.compile(r"-W(?!p,-[DU]|no-).*|-w|-pedantic|-[OgMlLox].*|-c|-shared|-pipe")
ONLY_FOR = {
    "c": re.compile(r"-std=(c|gnu|iso)\d.*"),
    "c++": re.compile(r"-std=(c|gnu)\+\+.*|-include\w+"),
}
PATH_OPTIONS = ("-I", "-isystem", "-iquote", "-idirafter")
# fmt: off
VALUE_OPTIONS = {
    *PATH_OPTIONS, "-D", "-U", "-L", "-l", "-o", "-x", "-MF", "-MT", "-MQ", "-include", "-imacros",
}
# fmt: on
PAIRED_OPTIONS = {"-Xlinker", "-Xclang", "-Xassembler", "-mllvm", "--param", "-target", "-z"}
QUERIES = {"-E", "-M", "-MM", "-S", "-fsyntax-only", "--version", "-", "/dev/null", "-o/dev/null"}
LARGE_SOURCE_BYTES = 200_000


def group(arguments: list[str]) -> list[list[str]]:
    """One list for each option or input. An option and its value become one word if they can."""
    groups, rest = [], iter(arguments)
    for argument in rest:
        if argument in VALUE_OPTIONS:
            groups.append([argument + next(rest, "")])
        else:
            groups.append([argument, next(rest, "")] if argument in PAIRED_OPTIONS else [argument])
    return groups


def is_source(word: str) -> bool:
    return not word.startswith("-") and word.endswith((*LANGUAGES, *ASSEMBLY))


def language_of(source: str, driver: str, flags: list[str]) -> str:
    """Among a recipe's flags, -xc and -xc++ speak only of .c files."""
    if source.endswith(".c") and (chosen := last_value(flags, "-x")) in ONLY_FOR:
        return chosen
    return "c++" if "c++" in (driver, LANGUAGES.get(os.path.splitext(source)[1])) else "c"


def suitable(flags: list[str], language: str) -> list[str]:
    """A recipe has one list of flags for both languages. These are the ones for this language."""
    other = ONLY_FOR["c" if language == "c++" else "c++"]
    return [flag for flag in flags if not other.fullmatch(flag) and flag not in ("-xc", "-xc++")]


def with_recipe_flags(groups: list[list[str]], driver: str, flags: list[str]) -> list[list[str]]:
    sources = [word for word, *_ in groups if is_source(word)]
    if not sources or sources[0].endswith(ASSEMBLY):
        return groups + group([flag for flag in flags if not flag.startswith(("-x", "-include"))])
    language = language_of(sources[0], driver, flags)
    if language != language_of(sources[0], driver, []) and ["-c"] in groups:
        groups = [[f"-x{language}"], *(words for words in groups if suitable(words, language))]
    return groups + group(suitable(flags, language))


def is_probe(words: list[str]) -> bool:
    """Whether the build is only asking what the compiler can do. It must get an honest answer."""
    inputs = [os.path.basename(word) for word in words if not word.startswith("-")]
    return not inputs or not QUERIES.isdisjoint(words) or inputs[0].startswith("conftest")


def lasting_flags(groups: list[list[str]]) -> list[str]:
    """The flags that it takes to compile the same source again, from any folder."""
    flags = []
    for word, *value in groups:
        if not word.startswith("-") or INCIDENTAL.fullmatch(word):
            continue
        for option in PATH_OPTIONS:
            if word.startswith(option):
                word = option + os.path.abspath(word[len(option) :])
        for option in ("-include", "-imacros"):
            if word.startswith(option) and os.path.isfile(word[len(option) :]):
                word = option + os.path.abspath(word[len(option) :])
        flags += [word, *value]
    return flags


def last_value(words: list[str], option: str) -> str:
    return next((word[len(option) :] for word in reversed(words) if word.startswith(option)), "")


def is_for_a_program(words: list[str], aside: list[str]) -> bool:
    """Whether it compiles only tests and tools, or links nothing but its own sources."""
    inputs = [word for word in words if not word.startswith("-")]
    if "-c" in words:
        return all(os.path.abspath(word) in aside for word in inputs)
    return all(map(is_source, inputs)) and not any(word.startswith(("-L", "-Wl")) for word in words)


def against_forced_inlining(compiler: list[str], groups: list[list[str]]) -> list[str]:
    """The flag that leaves inlining to the compiler, for a large C source that can do without it.

    Instrumenting every forced copy of a function can take five times as long as all the rest. Only
    a static function is sure to have a body when it is not inlined.
    """
    sources = [word for word, *_ in groups if is_source(word)]
    if len(sources) != 1 or not sources[0].endswith(".c") or not os.path.isfile(sources[0]):
        return []
    if os.path.getsize(sources[0]) < LARGE_SOURCE_BYTES:
        return []
    command = [*compiler, *lasting_flags(groups), "-E", "-P", sources[0]]
    text = subprocess.run(command, capture_output=True, errors="replace").stdout
    forced = [part for part in re.split("[;{}]", text) if re.search(r"\balways_inline\b", part)]
    is_safe = forced and all(re.search(r"\bstatic\b", part) for part in forced)
    return ["-Dalways_inline=__unused__"] if is_safe else []


def run_compiler(compiler: list[str], groups: list[list[str]], last: list[str]) -> str | None:
    """Runs it until it accepts its flags, and takes those it refuses out of `groups`.

    Returns None if it succeeds, and its messages if it fails.
    """
    while True:
        command = [*compiler, *(word for words in groups for word in words), *last]
        done = subprocess.run(command, stderr=subprocess.PIPE, errors="replace")
        refused = REFUSED.findall(done.stderr)
        accepted = [words for words in groups if words[0] not in refused]
        if len(accepted) == len(groups):
            sys.stderr.write(done.stderr)
            return None if done.returncode == 0 else done.stderr
        groups[:] = accepted


def record(
    folder: str, driver: str, groups: list[list[str]], failure: str | None, plain: bool
) -> None:
    stem = os.path.join(folder, os.urandom(8).hex())
    words = [word for word, *_ in groups]
    sources = [word for word in words if is_source(word)]
    units = []
    for source in sources:
        forced = last_value(words, "-x")
        units.append(
            {
                "file": os.path.abspath(source),
                "language": forced if forced in ONLY_FOR else language_of(source, driver, []),
                "directory": os.getcwd(),
                "flags": lasting_flags(groups),
            }
        )

    # A command that links leaves no object, and one that fails does not say for which source. Those
    # sources, and those that were not instrumented, are compiled again if they are needed.
    if "-c" in words and failure is None:
        for number, (source, unit) in enumerate(zip(sources, units)):
            made = last_value(words, "-o") or os.path.splitext(os.path.basename(source))[0] + ".o"
            if os.path.isfile(made):
                unit["draft" if plain else "object"] = f"{stem}-{number}.o"
                with open(made, "rb") as original, open(f"{stem}-{number}.o", "wb") as copy:
                    copy.write(original.read())
    elif "-c" in words and not plain and len(sources) == 1:
        units[0]["failure"] = failure or "the compiler was killed"

    libraries = [word for word in words if word.startswith("-l") or word.endswith((".so", ".a"))]
    with open(f"{stem}.draft", "w") as file:
        json.dump({"units": units, "libraries": libraries}, file)
    os.rename(f"{stem}.draft", f"{stem}.json")


def main(settings_path: str, driver: str, *arguments: str) -> int:
    with open(settings_path) as file:
        settings = json.load(file)
    # A compiler such as ccache looks for the real one on PATH, and must not find this script.
    os.environ["PATH"] = settings["path"]
    compiler = settings["compilers"][driver]
    groups = [
        words
        for words in group(list(arguments))
        if not any(fnmatch.fnmatchcase(words[0], glob) for glob in settings["drop_flags"])
    ]
    if os.environ.get("SHERPA_CONFIGURING") or is_probe([word for word, *_ in groups]):
        os.execv(compiler[0], [*compiler, *(word for words in groups for word in words)])

    groups = [words for words in groups if not ALWAYS_DROPPED.fullmatch(words[0])]
    groups = with_recipe_flags(groups, driver, settings["flags"])
    plain = settings["plain"] or is_for_a_program([word for word, *_ in groups], settings["aside"])
    last = settings["quick" if plain else "instrumentation"][driver]
    quicker = [] if plain else against_forced_inlining(compiler, groups)
    failure = run_compiler(compiler, groups, [*quicker, *last])
    # Some code compiles only once it is inlined, such as assembly with a constant operand.
    if quicker and failure is not None:
        failure = run_compiler(compiler, groups, last)
    record(settings["records"], driver, groups, failure, plain)
    return 0 if failure is None else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
