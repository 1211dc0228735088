"""The detectors' turn. request.json beside this file says which have it, and for how long."""

from __future__ import annotations

import json
import time
from typing import Any, Callable

import detect_allocations
import detect_pools
import detect_trips
import detect_unset
from detect_site import OWN, REQUEST, Bench, Broken, Skipped, cpu_sec

# Each builds what it needs, or raises Skipped. It gives the work, which gives its account.
Work = Callable[[], str]
DETECTORS: dict[str, Callable[[Bench], Work]] = {
    "allocation": detect_allocations.prepare,
    "uninitialized": detect_unset.prepare,
    "pools": detect_pools.prepare,
    "round-trip": detect_trips.prepare,
}
# However long the builds have taken.
LEAST_RUNNING_SHARE = 0.5


def main() -> None:
    bench = Bench()
    accounts: dict[str, Any] = {}
    result: dict[str, Any] = {"accounts": accounts, "crashes": bench.crashes, "pools": bench.pools}

    def save() -> None:
        result["cpu_sec"] = cpu_sec() - result.get("build_sec", cpu_sec())
        (OWN / "result.draft").write_text(json.dumps(result))
        (OWN / "result.draft").rename(OWN / "result.json")

    def skip(name: str, why: Skipped) -> None:
        accounts[name] = {"account": str(why), "is_broken": isinstance(why, Broken)}

    began, ready = time.monotonic(), {}
    for name in (it for it in REQUEST["detectors"] if it in DETECTORS):
        bench.is_forced = name in REQUEST["forced"]
        try:
            ready[name] = DETECTORS[name](bench)
        except Skipped as why:
            skip(name, why)
        save()
    result["build_sec"] = cpu_sec()

    allowed, now = REQUEST["seconds"], time.monotonic()
    end = min(now + max(allowed - (now - began), allowed * LEAST_RUNNING_SHARE), bench.last_moment)
    for left, (name, work) in zip(range(len(ready), 0, -1), ready.items()):
        bench.is_forced = name in REQUEST["forced"]
        bench.deadline = time.monotonic() + (end - time.monotonic()) / left
        try:
            accounts[name] = {"account": work(), "ran": True}
        except Skipped as why:
            skip(name, why)
        save()
    save()


if __name__ == "__main__":
    main()
