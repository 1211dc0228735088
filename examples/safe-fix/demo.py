"""Shows safe-fix at work, offline: python3 demo.py PATH_OF_SAFE_FIX

The program is the real one. Only the model and the person who approves are scripted, and each
scenario works on a temporary copy of the project beside this file.
"""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

Action = dict[str, object]


def patch(path: str, old: str, new: str) -> Action:
    return {"action": "apply_patch", "path": path, "old": old, "new": new}


CHECK: Action = {"action": "run_check", "name": "tests"}
FINISH: Action = {"action": "finish", "success": True, "summary": "Shipping is free from 50.00."}
REPAIR = patch("shop/basket.py", "subtotal > FREE", "subtotal >= FREE")
RAISE_LIMIT = patch("shop/payment.py", "100_000", "200_000")


@dataclass
class Scenario:
    title: str
    actions: list[Action]
    codes: list[str]  # what must come of them
    status: str
    answers: list[str] = field(default_factory=list)


SCENARIOS = [
    Scenario(
        "The guardrail, and an approval that counts once",
        [
            {"action": "read_file", "path": "../outside.txt"},
            patch("tests/test_basket.py", ", 5000)", ", 5499)"),
            RAISE_LIMIT,
            patch("shop/payment.py", "200_000", "100_000"),
            RAISE_LIMIT,
            {"action": "finish", "success": False, "summary": "Nothing is repaired."},
        ],
        ["DENIED", "DENIED", "OK", "OK", "APPROVAL_DENIED", "OK"],
        "GAVE_UP",
        answers=["y", "y", "n"],
    ),
    Scenario(
        "A failed check, and the feedback that leads to a repair",
        [FINISH, CHECK, {"action": "read_file", "path": "shop/basket.py"}, REPAIR, CHECK, FINISH],
        ["FINISH_REJECTED", "CHECK_FAILED BRIEF", "OK", "OK", "OK", "OK"],
        "SUCCESS",
    ),
    Scenario(
        "The same failure again and again",
        [
            CHECK,
            patch("shop/basket.py", "sum(prices)", "sum(list(prices))"),
            CHECK,
            patch("shop/basket.py", "list(prices)", "sorted(prices)"),
            CHECK,
            patch("shop/basket.py", "sorted(prices)", "tuple(prices)"),
            CHECK,
        ],
        [
            code
            for level in ("BRIEF", "DETAILED", "REDIRECT", "STALLED")
            for code in ("OK", f"CHECK_FAILED {level}")
        ][1:],
        "STALLED",
    ),
]


@contextlib.contextmanager
def scripted_model(actions: list[Action], heard: list[str]) -> Iterator[int]:
    """An OpenAI-compatible server on a free port. It adds what it is told to `heard`."""
    script = iter(actions)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            heard.append(request["messages"][-1]["content"])
            message = {"content": json.dumps(next(script))}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def approve(terminal: int, answers: list[str]) -> None:
    for answer in answers:
        question = b""
        while not question.endswith(b"[y/N] "):
            question += os.read(terminal, 4096)
        os.write(terminal, f"{answer}\n".encode())


def play(program: str, scenario: Scenario, folder: Path) -> bool:
    project = shutil.copytree(Path(__file__).with_name("project"), folder / "project")
    config = project / "safe-fix.yaml"
    person, terminal = os.openpty()
    threading.Thread(target=approve, args=(person, scenario.answers), daemon=True).start()
    codes = []
    heard: list[str] = []
    with scripted_model(scenario.actions, heard) as port:
        config.write_text(config.read_text().replace(":8080", f":{port}"))
        command = [program, "run", "--config", str(config), "--task", "Make the tests pass."]
        # With no session bus, the demonstration cannot touch a keychain.
        environment = {"PATH": os.environ["PATH"], "DBUS_SESSION_BUS_ADDRESS": "disabled:"}
        pipe = subprocess.PIPE
        run = subprocess.Popen(command, stdin=terminal, stdout=pipe, stderr=pipe, env=environment)
        for line in run.stderr or ():
            if not line.startswith(b"{"):
                sys.exit(line.decode())
            step = json.loads(line)
            codes.append(f"{step['code']} {step.get('feedback', '')}".strip())
            asked = "" if step["approval"] == "none" else f" (asked: {step['approval']})"
            print(f"  {step['step']}. {step['action']:12} {step['summary']:22} {codes[-1]}{asked}")
        result = json.loads(run.communicate()[0])
    for feedback in (text for text in heard if "[BRIEF]" in text):
        print("  After the first failure, the model read:", *feedback.splitlines(), sep="\n    | ")
    print(f"  => {result['status']}, exit status {run.returncode}: {result['reason']}\n")
    return codes == scenario.codes and bool(result["status"] == scenario.status)


def main() -> None:
    for number, scenario in enumerate(SCENARIOS, 1):
        print(f"Scenario {number}: {scenario.title}")
        with tempfile.TemporaryDirectory() as folder:
            if not play(sys.argv[1], scenario, Path(folder)):
                sys.exit("That is not what should have happened.")


if __name__ == "__main__":
    main()
