#!/usr/bin/env python3
"""Replays the finding {{id}}.

It runs the fuzzer on the crashing input, outside any sandbox. If src/ or a harness has changed
since the crash was found, it first builds the fuzzer again in a temporary folder.

exit status:
  0  the input no longer crashes
  1  it still does; the last line says so if that is now a different crash
  2  the replay could not be run
"""

from __future__ import annotations

import argparse
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

FINDING = "{{id}}"
FUZZER = "{{fuzzer}}"
FLAGS = "{{flags}}"
SANITIZER_OPTIONS = "{{options}}"
FOUND_AT = float("{{found_at}}")

HERE = Path(__file__).resolve().parent
# This script is in the output folder, in a bundle or in findings/<id>/.
NEARBY = [HERE, *list(HERE.parents)[:2]]
BUILD_INPUTS = {".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".java", ".json"}
# libFuzzer's own timeout ends a hang long before this, unless the code blocks its signal.
LAST_RESORT_SEC = 100 + 2 * int("{{timeout}}")
# libFuzzer prints this once the sanitizers have started.
STARTED = "Running: "
# An input that begins so is a list of inputs, and a fuzzer says when it has run them all.
LIST_MARK, RAN_LIST = b"#fuzzer-inputs 1\n", "harness: ran a list of "

OPENING = (
    r"ERROR: (?:\w+Sanitizer|libFuzzer): |WARNING: MemorySanitizer: |: runtime error: "
    r"|rss limit exh|== Java Exception: "
)
# Crashes that strike wherever the process happens to be, by the words of their first line.
WANDERING = {
    "timeout": r"libFuzzer: timeout|Watchdog\$Hang",
    "out-of-memory": r"out.of.memory|rss limit|OutOfMemoryError|Out of memory",
    "stack-overflow": r"stack-overflow|StackOverflowError|Stack overflow",
}
# The first that a report has names any other.
NAMES = [
    r"== Java Exception: ([\w.$]+)",
    r"LeakSanitizer: detected (memory leak)",
    r"(Assertion [`'].*' failed)",
    r"called after (throwing an instance of '.*')",
    r"^SUMMARY: libFuzzer: ([a-z -]+)",
    r"^SUMMARY: \w+: ([\w-]+)",
]
FRAME = re.compile(r" *#\d+ 0x\w+ |\tat ")
PLACE = re.compile(r"(?: in |\tat )(.+?)[ (](/.+?):(\d+)(?::\d+|\))?$")
SYSTEM_SOURCE = re.compile(r"/usr/(bin|lib|include)/|.*/(compiler-rt|glibc-[^/]*)/")
TELLING_FRAMES = 3
HARNESS_NAMES = ("harness.", "harness_")
PREAMBLE_LINES = 7


class Frame(NamedTuple):
    function: str
    path: str
    line: int


class Crash(NamedTuple):
    name: str
    frames: list[Frame]  # of the library and the harness, innermost first

    def __str__(self) -> str:
        if not self.frames:
            return self.name
        top = self.frames[0]
        functions = " < ".join(frame.function for frame in self.frames[:TELLING_FRAMES])
        return f"{self.name} in {functions} ({Path(top.path).name}:{top.line})"


class ReplayError(Exception):
    """Neither a crash nor a pass. The message gives the cause and the remedy."""


def printable(output: bytes | None) -> str:
    """A library, its file names and its input may all hold terminal escapes."""
    text = (output or b"").decode(errors="replace")
    text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)
    encoding = sys.stdout.encoding or "ascii"
    return text.encode(encoding, errors="replace").decode(encoding)


def find_nearby(*paths: str) -> Path | None:
    candidates = (folder / path for folder in NEARBY for path in paths)
    return next((candidate for candidate in candidates if candidate.is_file()), None)


def find_output_folder() -> Path | None:
    """The folder with both the checkout and the build script. A bundle has only the latter."""
    for folder in NEARBY:
        if (folder / "src").is_dir() and (folder / "fuzz" / "build.py").is_file():
            return folder
    return None


def has_changed(output: Path) -> bool:
    # Unlike the time of modification, this one cannot be carried over from an older copy.
    for folder, subfolders, files in os.walk(output / "src"):
        subfolders[:] = [name for name in subfolders if name != ".git"]
        paths = [folder, *(os.path.join(folder, name) for name in files)]
        if any(os.lstat(path).st_ctime > FOUND_AT for path in paths):
            return True
    inputs = (path for path in (output / "fuzz").iterdir() if path.suffix in BUILD_INPUTS)
    return any(path.lstat().st_mtime > FOUND_AT for path in inputs)


def build(output: Path, scratch: Path) -> Path:
    print(f"Building {FUZZER} from {printable(os.fsencode(output / 'src'))}", flush=True)
    script = output / "fuzz" / "build.py"
    variant = re.findall(r"\.with-(msan|fills|pools)$", FUZZER)
    variant = [f"--variant={name}" for name in variant]
    variant += ["--round-trips"] if FINDING.startswith("round-trip-") else []
    done = subprocess.run(
        [sys.executable, str(script), "--work", str(scratch / "work"), *variant],
        env={**os.environ, "OUT": str(scratch / "out"), "LIB_FUZZING_ENGINE": ""},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,  # another fuzzer that no longer builds does not matter
    )
    fuzzer = scratch / "out" / FUZZER
    if not fuzzer.is_file():
        print(printable(done.stdout), end="", file=sys.stderr)
        raise ReplayError(
            f"{FUZZER} did not build. Correct the error above, or pass --no-build to run the "
            "fuzzer that found the crash."
        )
    return fuzzer


def choose_fuzzer(may_build: bool, scratch: Path) -> Path:
    built = find_nearby(f"fuzz/out/{FUZZER}")
    output = find_output_folder() if may_build else None
    if output and (not built or has_changed(output)):
        return build(output, scratch)
    if not built:
        raise ReplayError(f"fuzz/out/{FUZZER} is missing. Keep this script in its output folder.")
    return built


def read_frames(report: str) -> list[Frame]:
    """Those of its first stack."""
    lines = itertools.dropwhile(lambda line: not FRAME.match(line), report.splitlines())
    frames = []
    for line in itertools.takewhile(FRAME.match, lines):
        place = PLACE.search(line.replace("(anonymous namespace)::", ""))
        if place and not SYSTEM_SOURCE.match(place[2]):
            frames.append(Frame(place[1].split("(")[0], place[2], int(place[3])))
    return frames


def read_crash(output: str) -> Crash:
    """The last report in a fuzzer's output. An earlier one is text that the library printed."""
    openings = list(re.finditer(f"(?:{OPENING}).*", output))
    if not openings:
        return Crash("a failure with no report", [])
    # The C and C++ libraries say why they abort just before the report.
    lines_before = output[: openings[-1].start()].splitlines()[-PREAMBLE_LINES:]
    report = output[openings[-1].start() :]
    text = "\n".join([*lines_before, report])
    names = [name for name, words in WANDERING.items() if re.search(words, openings[-1][0])]
    names += [found[1] for it in NAMES if (found := re.search(it, text, re.MULTILINE))]
    return Crash(names[0].strip() if names else "a crash", read_frames(report))


def is_another_line(was: Frame, now: Frame, finding: dict[str, Any]) -> bool:
    """Lines shift, so they are known by their text. One that has been edited may be any."""
    texts = (
        line["text"].strip()
        for frame in finding["stack"]
        for line in frame["source"]
        if line["line"] == frame["line"] == was.line
    )
    text = next(texts, "")
    if not text or not os.path.isfile(now.path):
        return False
    lines = [printable(line.strip()) for line in Path(now.path).read_bytes().split(b"\n")]
    return text in lines and lines[now.line - 1 : now.line] != [text]


def differs(was: Crash, now: Crash, finding: dict[str, Any]) -> bool:
    if was.name != now.name:
        return True
    if not was.frames or not now.frames:
        return False
    earlier, later = ([frame.function for frame in crash.frames] for crash in (was, now))
    if was.name in WANDERING:
        return not set(earlier) & set(later)
    # A generated harness has several ways to one call.
    machinery = [i for i, name in enumerate(earlier) if i and name.startswith(HARNESS_NAMES)]
    depth = min(len(earlier), len(later), TELLING_FRAMES, *machinery)
    if earlier[:depth] != later[:depth]:
        return True
    return is_another_line(was.frames[0], now.frames[0], finding)


def describe(now: Crash, record: Path) -> str:
    """What has become of the finding, whose finding.json is `record`."""
    try:
        finding = json.loads(record.read_bytes())
        was = read_crash(printable(finding["report"].encode()))
        is_different = differs(was, now, finding)
    except (OSError, ValueError, KeyError):
        return f"still crashes: {now}. With no sound finding.json, it may be a different crash"
    return f"is now a different crash: {now}. It was {was}" if is_different else "still reproduces"


def replay(fuzzer: Path, crash_input: Path, scratch: Path) -> Crash | None:
    options = dict(option.split("=", 1) for option in SANITIZER_OPTIONS.split())
    for name in options.keys() & os.environ.keys():
        options[name] = f"{os.environ[name]}:{options[name]}"
    # Later trials may have told the harness to keep away from this crash.
    rules = crash_input.with_name("rules")
    if rules.is_file():
        options["HARNESS_RULES"] = rules.read_text()
    is_list = crash_input.read_bytes().startswith(LIST_MARK)
    try:
        done = subprocess.run(
            [str(fuzzer), *FLAGS.split(), str(crash_input)],
            env={**os.environ, **options, "HARNESS_AWAITS": "1"},
            cwd=scratch,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            timeout=None if is_list else LAST_RESORT_SEC,
            check=False,
        )
    except subprocess.TimeoutExpired as expired:
        print(printable(expired.stderr), end="", file=sys.stderr)
        return Crash("timeout", [])
    output = printable(done.stderr)
    print(output, end="", file=sys.stderr)
    has_report = re.search(r"^SUMMARY: ", output, re.MULTILINE)
    if (STARTED not in output and not has_report) or "has encountered a fatal error" in output:
        raise ReplayError(
            f"{FUZZER} or its sanitizer does not work here. See the message above, or run "
            "fuzz/build.py and try again."
        )
    if "Without HARNESS_CONTAINED" in output and not has_report:
        raise ReplayError(
            "the input makes a call that may delete files or start programs. Run this in a "
            "container, with HARNESS_CONTAINED=1."
        )
    if is_list and RAN_LIST not in output and not has_report:
        raise ReplayError(
            f"{FUZZER} did not run the whole list of inputs. See the message above, or build it "
            "with fuzz/build.py and libFuzzer."
        )
    return read_crash(output) if done.returncode != 0 else None


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--no-build", action="store_true", help="run fuzz/out's fuzzer as it is")
    may_build = not parser.parse_args().no_build
    try:
        crash_input = find_nearby("input", f"findings/{FINDING}/input")
        if not crash_input:
            raise ReplayError(f"findings/{FINDING}/input is missing. Put it beside this script.")
        with tempfile.TemporaryDirectory(prefix="reproduce-") as name:
            scratch = Path(name)
            crash = replay(choose_fuzzer(may_build, scratch), crash_input, scratch)
            record = crash_input.with_name("finding.json")
            result = describe(crash, record) if crash else "does not reproduce"
    except (ReplayError, OSError) as error:
        print(f"reproduce.py: error: {printable(os.fsencode(str(error)))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    print(f"{FINDING} {result}.")
    return 1 if crash else 0


if __name__ == "__main__":
    sys.exit(main())
