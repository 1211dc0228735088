"""Unpacks Debian packages into a folder: fetch_packages.py SYSROOT NAME...

apt checks the signatures and works out what else the system lacks. Nothing is installed, and no
script of a package runs. SOURCES, if it is not empty, takes the place of the system's sources.list.
"""

from __future__ import annotations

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

    def can_install(self, name: str) -> bool:
        try:
            self.get("install", "--simulate", "--no-remove", name)
        except FetchError as error:
            say(f"the package {name} is left out: {error}")
            return False
        return True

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


def fetch(sysroot: Path, names: list[str], state: Path) -> bool:
    """Returns whether another try would give the same."""
    if not shutil.which("apt-get") or not os.path.exists("/var/lib/dpkg/status"):
        raise FetchError("this system has no apt, so install its equivalents yourself")
    apt = Apt(state)
    all_answered = apt.update()
    available = list(filter(apt.can_install, names))
    sysroot.mkdir(exist_ok=True)
    for file in apt.download(available) if available else []:
        run(["dpkg-deb", "--extract", str(file), str(sysroot)])
    relocate(sysroot)
    return all_answered or available == names


def main(sysroot: str, *names: str) -> int:
    try:
        with tempfile.TemporaryDirectory() as state:
            return 0 if fetch(Path(sysroot), list(names), Path(state)) else 1
    except (FetchError, OSError) as error:
        say(f"the packages were not downloaded: {error}")
        return 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
