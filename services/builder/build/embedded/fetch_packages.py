"""Unpacks Debian packages into a folder: fetch_packages.py SYSROOT NAME...

apt checks the signatures and works out what else the system lacks. Nothing is installed, and no
script of a package runs. SOURCES, if it is not empty, takes the place of the system's sources.list.

A name such as libfoo-dev may be a guess. If there is no such package, the one that has foo's files
is taken, and SYSROOT/renamed.json says so.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# A -dev package is half of a library. The other half is the package that it needs in this way.
SAME_VERSION = re.compile(r"([a-z0-9][a-z0-9+.-]+) \(= ([^)]+)\)")
# In pkg-config's files, which name the folders that a package was meant to be installed in.
INSTALLED_PATH = re.compile(rb"(?m)(^\w+\s*=\s*|-[IL])/usr\b")

GUESS = re.compile(r"lib(.+)-dev")
# The files that show a package to be a library's, the most telling first.
LIBRARY_FOLDER = r"usr/(lib(/[^/]+-linux-gnu[^/]*)?|share)"
SIGNS = [
    LIBRARY_FOLDER + r"/pkgconfig/(lib)?STEM(-[0-9.]+)?\.pc",
    LIBRARY_FOLDER + r"/(cmake/)?[^/]+/(cmake/)?(lib)?STEM-?config\.cmake",
    r"usr/include/([^/]+-linux-gnu[^/]*/)?STEM\.h(h|pp|xx)?",
    LIBRARY_FOLDER + r"/libSTEM\.(so|a)",
    r"usr/include/([^/]+-linux-gnu[^/]*/)?STEM/[^ ]+",
]
MAX_OWNERS = 3
CONTENTS = {
    "MetaKey": "$(COMPONENT)/Contents-$(ARCHITECTURE)",
    "flatMetaKey": "Contents-$(ARCHITECTURE)",
    "ShortDescription": "Contents",
    "Description": "Contents",
    "flatDescription": "Contents",
    "KeepCompressed": "true",
}


class FetchError(Exception):
    """The text completes "the packages were not downloaded: "."""


def say(text: str) -> None:
    print(f"packages: {text}", flush=True)


def run(command: list[str], directory: Path | None = None) -> str:
    done = subprocess.run(command, cwd=directory, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        errors = re.findall(r"(?m)^E: (.*)", done.stderr) or [done.stderr.strip()]
        raise FetchError(re.sub(r"//[^/\s]*@", "//***@", errors[0]))
    return done.stdout


class Apt:
    """apt with all its state in a folder of ours, so that it needs no privilege."""

    def __init__(self, state: Path) -> None:
        self.archives = state / "archives"
        for folder in (self.archives, state / "lists"):
            (folder / "partial").mkdir(parents=True)
        settings = {
            "Dir::Cache": state,
            "Dir::Cache::pkgcache": state / "packages.bin",
            "Dir::State::lists": state / "lists",
            "Dir::State::extended_states": state / "extended_states",
            "Debug::NoLocking": "true",
            "APT::Cmd::Pattern-Only": "true",
            "APT::Install-Recommends": "false",
            "Acquire::Languages": "none",
            "Acquire::GzipIndexes": "false",
            "Acquire::Retries": "1",
            "Acquire::http::Timeout": "20",
        }
        if sources := os.environ.get("SOURCES"):
            (state / "sources.list").write_text(sources.replace(";", "\n") + "\n")
            settings["Dir::Etc::sourcelist"] = state / "sources.list"
            settings["Dir::Etc::sourceparts"] = "-"
        # The system's hooks would tidy the system's folders, and wake its daemons.
        (state / "apt.conf").write_text(
            "#clear APT::Update::Pre-Invoke;\n#clear APT::Update::Post-Invoke;\n"
            "#clear APT::Update::Post-Invoke-Success;\n"
        )
        self._options = ["-q", "-c", str(state / "apt.conf")]
        self._options += [f"-o{name}={value}" for name, value in settings.items()]

    def get(self, *arguments: str) -> str:
        return run(["apt-get", *self._options, *arguments], self.archives)

    def update(self) -> bool:
        """Whether every source answered. It fails only if none did."""
        try:
            self.get("update", "--error-on=any")
        except FetchError:
            if not any((self.archives.parent / "lists").glob("*_Packages*")):
                raise
            return False
        return True

    def obstacle(self, name: str) -> str:
        try:
            self.get("install", "--simulate", "--no-remove", name)
        except FetchError as error:
            return str(error)
        return ""

    def files_like(self, pattern: str) -> list[str]:
        """Lines of a path and the packages that have it. The sources' lists of those are large."""
        target = "-oAcquire::IndexTargets::deb::Contents"
        with contextlib.suppress(FetchError):
            self.get("update", *(f"{target}::{key}={value}" for key, value in CONTENTS.items()))
        lists = [str(path) for path in (self.archives.parent / "lists").glob("*Contents-*")]
        search = 'pattern=$1; shift; /usr/lib/apt/apt-helper cat-file "$@" | grep -aiE "$pattern"'
        with contextlib.suppress(FetchError):
            return run(["env", "LC_ALL=C", "sh", "-c", search, "sh", pattern, *lists]).splitlines()
        return []

    def download(self, names: list[str]) -> list[Path]:
        self.get("install", "--download-only", "--yes", *names)
        files = list(self.archives.glob("*.deb"))
        needs = " ".join(run(["dpkg-deb", "--field", str(file), "Depends"]) for file in files)
        have = {file.name.partition("_")[0] for file in files}
        # Even if it is installed, the -dev package's links and CMake files expect it beside them.
        if halves := {
            f"{n}={version}" for n, version in SAME_VERSION.findall(needs) if n not in have
        }:
            self.get("download", *sorted(halves))
        return sorted(self.archives.glob("*.deb"))


def relocate(sysroot: Path) -> None:
    """Makes links and pkg-config's files point into the folder, or else at the system's file."""
    for path in list(sysroot.rglob("*")):
        if path.is_symlink():
            meant = os.path.normpath("/" / path.parent.relative_to(sysroot) / os.readlink(path))
            inside = sysroot / meant.lstrip("/")
            target = os.path.relpath(inside, path.parent) if os.path.lexists(inside) else meant
            path.unlink()
            path.symlink_to(target)
        elif path.suffix == ".pc" and path.is_file():
            moved = rb"\g<1>" + os.fsencode(sysroot / "usr")
            path.write_bytes(INSTALLED_PATH.sub(moved, path.read_bytes()))


def owner_of(stem: str, lines: list[str]) -> str:
    """The package that a sign points to, or "". A sign that points to many tells nothing."""
    for sign in SIGNS:
        pattern = re.compile(sign.replace("STEM", stem) + r"\s", re.IGNORECASE)
        places = (it for line in lines if pattern.match(line) for it in line.split()[-1].split(","))
        owners = sorted(
            {place.rpartition("/")[2] for place in places}, key=lambda it: (len(it), it)
        )
        if 0 < len(owners) <= MAX_OWNERS:
            return owners[0]
    return ""


def rename_guesses(apt: Apt, absent: list[str]) -> dict[str, str]:
    stems = {
        name: guess[1].replace(".", "[.]").replace("+", "[+]").replace("-", "[-_]")
        for name in absent
        if (guess := GUESS.fullmatch(name))
    }
    lines = (
        apt.files_like(f"^usr/(include|lib|share)/([^ ]*/)?(lib)?({'|'.join(stems.values())})")
        if stems
        else []
    )
    owners = {name: owner_of(stem, lines) for name, stem in stems.items()}
    return {name: owner for name, owner in owners.items() if owner and not apt.obstacle(owner)}


def fetch(sysroot: Path, names: list[str], state: Path) -> bool:
    """Returns whether another try would give the same."""
    if not shutil.which("apt-get") or not os.path.exists("/var/lib/dpkg/status"):
        raise FetchError("this system has no apt, so install its equivalents yourself")
    apt = Apt(state)
    all_answered = apt.update()
    absent = {name: why for name in names if (why := apt.obstacle(name))}
    renamed = rename_guesses(apt, list(absent))
    for name, why in absent.items():
        taken = f"is taken for {renamed[name]}" if name in renamed else f"is left out: {why}"
        say(f"the package {name} {taken}")
    available = [renamed.get(it, it) for it in names if it in renamed or it not in absent]
    sysroot.mkdir(exist_ok=True)
    (sysroot / "renamed.json").write_text(json.dumps(renamed))
    for file in apt.download(available) if available else []:
        run(["dpkg-deb", "--extract", str(file), str(sysroot)])
    relocate(sysroot)
    return all_answered or len(available) == len(names)


def main(sysroot: str, *names: str) -> int:
    try:
        with tempfile.TemporaryDirectory() as state:
            return 0 if fetch(Path(sysroot), list(names), Path(state)) else 1
    except (FetchError, OSError) as error:
        say(f"the packages were not downloaded: {error}")
        return 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
