"""Runs a patch's checks in order, up to the one that was asked for or the first that fails."""

from __future__ import annotations

import importlib
import json
import sys
from typing import Callable

import check_crashes
import check_traces
from check_site import CHECK, Bench, Failed, NotAvailable, load_recipe, tell
from sherpa_build.recipe import BuildError

BENCHES = {"c": "check_native", "c++": "check_native", "java": "check_java"}
Check = Callable[[Bench], None]
CHECKS: dict[str, dict[str, Check]] = {
    "library": {
        "build": lambda bench: bench.build(),
        "replay": check_crashes.replay,
        "tests": lambda bench: bench.compare_tests(),
        "behaviour": check_traces.compare,
        "refuzz": check_crashes.refuzz,
    },
    "harness": {
        "build": lambda bench: bench.build(),
        "replay": check_crashes.replay,
        "reach": check_traces.compare_reach,
        "refuzz": check_crashes.refuzz,
    },
}


def open_bench() -> Bench:
    """Imports only the job's own language, since its fuzz folder has no other's modules."""
    request = json.loads((CHECK / "request.json").read_text())
    recipe = load_recipe(request)
    module = importlib.import_module(BENCHES[recipe.language])
    bench: Bench = module.open_bench(request, recipe)
    return bench


def run_checks(bench: Bench) -> None:
    for name, check in CHECKS[bench.request["of"]].items():
        result, output, crash = "passed", "", ""
        try:
            check(bench)
        except Failed as failure:
            result, output, crash = "failed", failure.args[0], "".join(failure.args[1:])
        except NotAvailable:
            result = "not_available"
        is_last = result == "failed" or name in (bench.request["through"], "refuzz")
        output = bench.site.shorten(output)
        tell(name=name, result=result, output=output, after=crash, is_last=is_last)
        if is_last:
            break


if __name__ == "__main__":
    try:
        run_checks(open_bench())
    except BuildError as error:
        sys.exit(str(error))
