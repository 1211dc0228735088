#!/usr/bin/env python3
"""ci_sarif.py SARIF PREFIX: prints a job's findings as GitHub's code scanning needs them.

That ignores `suppressions`, and takes paths from the repository's root. PREFIX leads from there to
the folder that was fuzzed.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any
from urllib.parse import quote


def main(path: str, prefix: str) -> None:
    def from_root(members: dict[str, Any]) -> dict[str, Any]:
        is_source = members.get("uriBaseId") == "SRCROOT"
        return members | {"uri": quote(prefix) + members["uri"]} if is_source else members

    log = json.loads(Path(path).read_bytes(), object_hook=from_root)
    for run in log["runs"]:
        run["results"] = [it for it in run["results"] if not it.get("suppressions")]
    json.dump(log, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
