"""Readies a library's checkout for a field trial."""

from __future__ import annotations

import hashlib
import re
import shutil
import subprocess
from pathlib import Path, PurePath

RESERVED_DIGITS = "0123"
EARLIER_FUZZING = re.compile(
    r"fuzz|corp(us|ora)|crash|(^|[^a-z])(poc|cve|afl)s?([^a-z]|$)|(^|/)(oom|leak|timeout)-[\da-f]{8}",
    re.IGNORECASE,
)
# What harnesses and builds are made of stays, wherever it lies.
CODE = re.compile(
    r".*\.(c|cc|cpp|cxx|h|hh|hpp|inc|java|dict|options|sh|py|am|ac|in|cmake|mk|build|gradle)"
    r"|CMakeLists\.txt|(GNUm|M)akefile|pom\.xml"
)


def is_reserved(name: str) -> bool:
    """A quarter of all libraries is kept unseen, for judging releases."""
    return hashlib.sha256(name.lower().encode()).hexdigest()[0] in RESERVED_DIGITS


def is_from_fuzzing(path: PurePath) -> bool:
    """Whether a file, named from the checkout's root, belongs to a corpus or shows a crash."""
    return bool(EARLIER_FUZZING.search(str(path))) and not CODE.fullmatch(path.name)


def commit_of(folder: Path) -> str:
    """The short id of a checkout's commit, or "-" for a folder that is none."""
    if not (folder / ".git").exists():
        return "-"
    command = ["git", "-C", folder, "rev-parse", "--short=9", "HEAD"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def copy_without_fuzzing(checkout: Path, copy: Path) -> None:
    """The copy appears whole or not at all, and one that is there stays as it is."""
    if copy.exists():
        return

    def left_out(folder: str, names: list[str]) -> list[str]:
        def is_unwanted(path: Path) -> bool:
            return not path.is_dir() and is_from_fuzzing(path.relative_to(checkout))

        return [name for name in names if name == ".git" or is_unwanted(Path(folder, name))]

    draft = copy.with_name(f"{copy.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    shutil.copytree(checkout, draft, symlinks=True, ignore=left_out)
    draft.rename(copy)
