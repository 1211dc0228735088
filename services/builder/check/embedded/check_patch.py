"""Runs a patch's checks in order, up to the one that was asked for or the first that fails."""

from __future__ import annotations

import contextlib
import io
import json
import sys
from pathlib import Path
from typing import Callable

import check_crashes
import check_tests
import check_traces
from check_site import Bench, Failed, NotAvailable
from sherpa_build import fuzzers, layout
from sherpa_build.recipe import BuildError


def refuse_outsiders(bench: Bench) -> None:
    """A source that the library neither compiles nor includes may be a test under any name."""
    site, units = bench.site, [unit.path for unit in bench.library.units]
    for path, _ in set(bench.edited("after")) - set(bench.edited("before")):
        is_source = path.is_relative_to(site.source) and path.suffix.startswith(".c")
        if not is_source or site.locate(path) in units:
            continue
        texts = map(layout.read, [*units, *layout.own_headers(site)])
        included = (name for text in texts for name in layout.INCLUDED_SOURCE.findall(text))
        if path.name not in (Path(name).name for name in included):
            raise Failed(f"Failed: {path} is no part of the library, so it may not be changed.")


def build(bench: Bench) -> None:
    """Compiles by the commands that were recorded, so nothing is configured again."""
    refuse_outsiders(bench)
    bench.put("after", keep_numbers=True)
    affected = [unit for unit in bench.library.units if bench.is_affected(unit)]
    kept = [unit.object for unit in bench.library.units if unit not in affected]
    if affected:
        bench.archive(bench.site.archive, [*bench.compile(affected, [], "fuzzer"), *kept])
    said = io.BytesIO()
    with contextlib.redirect_stdout(io.TextIOWrapper(said)):
        if not fuzzers.build_all(bench.site, bench.library):
            raise Failed(said.getvalue().decode(errors="replace"))


Check = Callable[[Bench], None]
CHECKS: dict[str, dict[str, Check]] = {
    "library": {
        "build": build,
        "replay": check_crashes.replay,
        "tests": check_tests.compare,
        "behaviour": check_traces.compare,
        "refuzz": check_crashes.refuzz,
    },
    "harness": {
        "build": build,
        "replay": check_crashes.replay,
        "reach": check_traces.compare_reach,
        "refuzz": check_crashes.refuzz,
    },
}


def run_checks(bench: Bench) -> None:
    results = []
    for name, check in CHECKS[bench.request["of"]].items():
        result, output = "passed", ""
        try:
            check(bench)
        except Failed as failure:
            result, output = "failed", str(failure).replace(f"{bench.site.source}/", "src/")
        except NotAvailable:
            result = "not_available"
        results.append({"name": name, "result": result, "output": bench.site.shorten(output)})
        if result == "failed" or name == bench.request["through"]:
            break
    (bench.site.work / "results.json").write_text(json.dumps(results))


if __name__ == "__main__":
    try:
        run_checks(Bench())
    except BuildError as error:
        sys.exit(str(error))
