"""What the repair loop costs beside its model and its tools."""

from __future__ import annotations

import json
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from rigs.model import ScriptedModel, patch, read
from rigs.sherpa import BUILD, environment, write_tree

FILES, FOLDERS, ACTIONS = 50_000, 100, 200
CONTEXT_BYTES = 96_000
TARGET_MS = 5


def script() -> list[object]:
    actions: list[object] = []
    for turn in range(ACTIONS // 5):
        actions += [
            {"action": "list_files"},
            {"action": "list_files", "path": f"part{turn}"},
            {"action": "search_text", "query": f"value_{FILES - 1 - turn} "},
            read("long.py", start_line=100 * turn + 1),
            patch(f"part{turn}/{turn}.py", "= 1", "= 2"),
        ]
    return actions


def loop(scratch: Path) -> Iterator[tuple[str, str, str, bool]]:
    """From each request to the next, so HTTP and the scripted model count against the loop."""
    files = {f"part{it % FOLDERS}/{it}.py": f"value_{it} = 1\n" for it in range(FILES)}
    write_tree(scratch / "work", {**files, "long.py": "value = 0  # a line of it\n" * 5000})
    replies, times = iter(script()), []

    def reply(_: object) -> object:
        times.append(time.perf_counter())
        return next(replies, {"action": "finish", "success": False, "summary": "Done."})

    with ScriptedModel(reply) as model:
        config = {
            "workspace": "work",
            "llm": {"base_url": model.url, "model": "scripted"},
            "checks": {"tests": {"argv": ["true"]}},
            "budgets": {"steps": ACTIONS + 1, "edits": ACTIONS, "context_bytes": CONTEXT_BYTES},
        }
        (file := scratch / "safe-fix.yaml").write_text(json.dumps(config))
        command = [BUILD / "bin" / "safe-fix", "run", "--config", file, "--task", "Look around."]
        env = environment(DBUS_SESSION_BUS_ADDRESS="disabled:")
        done = subprocess.run(command, capture_output=True, text=True, env=env)
    audit = [json.loads(line) for line in done.stderr.splitlines()][:ACTIONS]
    assert [it["code"] for it in audit] == ["OK"] * ACTIONS, done.stderr

    gaps = [1000 * (later - earlier) for earlier, later in zip(times, times[1:])]
    own = statistics.mean(gap - it["duration_ms"] for gap, it in zip(gaps, audit))
    yield "The loop, for each action", f"{own:.1f} ms", f"under {TARGET_MS} ms", own < TARGET_MS
    for action in dict.fromkeys(it["action"] for it in audit):
        spent = statistics.mean(it["duration_ms"] for it in audit if it["action"] == action)
        yield f"The work of `{action}`", f"{spent:.1f} ms", "", True
    bodies = (request.body["messages"] for request in model.requests)
    largest = max(sum(len(it["content"].encode()) for it in body) for body in bodies)
    yield "The largest context", f"{largest} bytes", str(CONTEXT_BYTES), largest <= CONTEXT_BYTES


BENCHMARKS = {"repair-loop": (loop, False)}
