#!/usr/bin/env python3
"""Replays the finding {{id}}.

It runs the fuzzer on the crashing input, outside any sandbox. If src/ or a harness has changed
since the crash was found, it first builds the fuzzer again in a temporary folder.

exit status:
  0  the input no longer crashes
  1  it still does
  2  the replay could not be run
"""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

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
    done = subprocess.run(
        [sys.executable, str(script), "--work", str(scratch / "work")],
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


def crashes(fuzzer: Path, crash_input: Path, scratch: Path) -> bool:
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
        return True
    output = printable(done.stderr)
    print(output, end="", file=sys.stderr)
    has_report = re.search(r"^SUMMARY: ", output, re.MULTILINE)
    if (STARTED not in output and not has_report) or "has encountered a fatal error" in output:
        raise ReplayError(
            f"{FUZZER} or its sanitizer does not work here. See the message above, or run "
            "fuzz/build.py and try again."
        )
    if is_list and RAN_LIST not in output and not has_report:
        raise ReplayError(
            f"{FUZZER} did not run the whole list of inputs. See the message above, or build it "
            "with fuzz/build.py and libFuzzer."
        )
    return done.returncode != 0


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
            crashed = crashes(choose_fuzzer(may_build, scratch), crash_input, scratch)
    except (ReplayError, OSError) as error:
        print(f"reproduce.py: error: {printable(os.fsencode(str(error)))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    print(f"{FINDING} {'still reproduces' if crashed else 'does not reproduce'}.")
    return 1 if crashed else 0


if __name__ == "__main__":
    sys.exit(main())
