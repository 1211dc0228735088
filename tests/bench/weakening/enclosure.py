"""Runs a module of this package under bubblewrap, with no network and one folder to write."""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

TESTS = Path(__file__).resolve().parents[2]
SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
SETTINGS = {
    "PATH": "/usr/bin:/bin",
    "HOME": "/tmp",
    "LANG": "C.UTF-8",
    "PYTHONPATH": f"{TESTS}:{TESTS / 'bench'}:{TESTS.parent / 'shared/recipe/embedded'}",
}


def around(scratch: Path, readable: list[Path]) -> list[Any]:
    """The words before a command that may write only `scratch`."""
    command: list[Any] = [
        shutil.which("bwrap"),
        "--unshare-all",
        "--die-with-parent",
        "--new-session",
    ]
    command += ["--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    for path in (*SYSTEM, TESTS, TESTS.parent / "shared/recipe/embedded", *readable):
        command += ["--ro-bind-try", path, path]
    return [*command, "--bind", scratch, scratch, "--chdir", scratch]


def run(module: str, scratch: Path, readable: list[Path], **arguments: Any) -> Any:
    """Gives the result of the module's `main`. After a failure `scratch` stays, with its log."""
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    command = around(scratch, readable)
    command += [sys.executable, "-B", "-m", "weakening", module, json.dumps(arguments, default=str)]
    with (scratch / "log").open("wb") as log:
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        if subprocess.run(command, env=SETTINGS, **streams).returncode:
            sys.exit(f"{module} failed; see {scratch / 'log'}")
    result = json.loads((scratch / "result.json").read_text())
    shutil.rmtree(scratch)
    return result
