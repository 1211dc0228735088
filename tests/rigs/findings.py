"""Reads a job's findings as their users would."""

import shutil
import subprocess
import sys


def bugs(job):
    return [finding for finding in job.summary["findings"] if finding["verdict"] == "bug"]


def reproduce(script, *flags):
    """Runs a reproduce.py with no more of the environment than the system's own programs."""
    command = [sys.executable, "-I", script, *flags]
    env = {"PATH": "/usr/local/bin:/usr/bin:/bin"}
    return subprocess.run(command, capture_output=True, text=True, cwd="/", env=env, timeout=300)


def move(out, target):
    """Copies what a user sees of an output folder, and nothing of Sherpa's own state."""
    return shutil.copytree(out, target, ignore=shutil.ignore_patterns(".sherpa"))
