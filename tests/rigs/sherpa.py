"""Runs the built programs as a user would."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SHERPA_TEST_BUILD", ROOT / "build")).resolve()
SHERPA = BUILD / "bin" / "sherpa"


def environment(**variables):
    """The caller's environment without Sherpa's settings, and with no Docker daemon in reach.

    No job shares a build, downloads a package or runs a detector, unless the test asks for it.
    A job has two slots on any machine.
    """
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("SHERPA_", "MINIMAX_", "DOCKER_"))
        and not name.lower().endswith("_proxy")
    }
    sandbox = {"SHERPA_SANDBOX": "bwrap", "DOCKER_HOST": "unix:///nonexistent"}
    pinned = {"SHERPA_CACHE_MB": "0", "SHERPA_FETCH_PACKAGES": "0", "SHERPA_PARALLEL_FUZZERS": "2"}
    return {**kept, **sandbox, **pinned, "SHERPA_DETECT": "none", **variables}


def counted(runs=20_000, seed=1):
    """The settings for a job that must find something: the same executions on every machine.

    They replace the job's --fuzz-time. Pass them as `env`, or give them to a server.
    """
    return {"SHERPA_FUZZ_RUNS": str(runs), "SHERPA_FUZZ_SEED": str(seed)}


def counted_job(runs=20_000, seed=1):
    """The same, as fields of a job in a request."""
    return {"fuzz_runs": runs, "fuzz_seed": seed}


@dataclass
class Run:
    """A finished `sherpa` command and the output folder that it was given."""

    status: int
    stdout: str
    stderr: str
    out: Path

    @property
    def summary(self):
        return json.loads((self.out / "run_summary.json").read_text())

    @property
    def text(self):
        return self.stdout + self.stderr


def sherpa(*arguments, out=None, env=None, timeout=300, program=SHERPA, **options):
    done = subprocess.run(
        [program, *map(str, arguments)],
        env=environment(**(env or {})),
        capture_output=True,
        text=True,
        timeout=timeout,
        **options,
    )
    return Run(done.returncode, done.stdout, done.stderr, out)


def run(source, out, *flags, runs=0, **options):
    """`sherpa run SOURCE --out OUT FLAGS...`. With `runs`, the job is `counted`."""
    if runs:
        options["env"] = {**counted(runs), **(options.get("env") or {})}
    return sherpa("run", source, "--out", out, *flags, out=Path(out), **options)


def write_tree(folder, files):
    """Writes {relative path: text or bytes} into a folder, and returns the folder."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    command = ["git", "-C", folder, *identity, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit_all(folder):
    """Makes the folder a Git repository with its files committed, and returns the commit."""
    git(folder, "init", "--quiet", "--initial-branch=main")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--allow-empty", "--message=Add the library")
    return git(folder, "rev-parse", "HEAD")


def require(condition, reason):
    """Skips the test on a user's machine that lacks something. In CI nothing may be lacking."""
    import pytest

    if not condition:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
