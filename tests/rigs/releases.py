"""The programs of each release, built from this repository's history."""

import fcntl
import functools
import subprocess
from dataclasses import dataclass
from pathlib import Path

from rigs.sherpa import BUILD, ROOT, require

# Each released format, and a commit that writes it. Rows are added, and never changed or removed.
# What a commit needs to build and to run a C job stays in scripts/packages.txt, under `test` if
# today's code does without it.
FORMATS = {
    1: "7aadd7351a00eb1280fc4aebff3b829e7965802f",
}


@dataclass(frozen=True)
class Release:
    source: Path
    build: Path

    @property
    def sherpa(self):
        return self.build / "bin" / "sherpa"


def _call(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@functools.cache
def release(commit):
    """Builds the commit's programs, unless build/released/ has them."""
    folder = BUILD / "released" / commit
    built = Release(folder / "source", folder / "build")
    built.source.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if (folder / "done").exists():
            return built
        archive = ["git", "-C", ROOT, "archive", "--output", folder / "source.tar", commit]
        found = subprocess.run(archive, capture_output=True).returncode == 0
        require(found, f"the history lacks {commit}; run `git fetch --unshallow`")
        _call("tar", "-xf", folder / "source.tar", "-C", built.source)
        # A compiler that is newer than the commit may warn of more.
        options = ["-DSHERPA_TESTS=OFF", "-DSHERPA_INSTALL=OFF", "-DCMAKE_C_FLAGS=-O0 -w"]
        _call("cmake", "-S", built.source, "-B", built.build, "-G", "Ninja", *options)
        _call("cmake", "--build", built.build)
        (folder / "done").touch()
    return built
