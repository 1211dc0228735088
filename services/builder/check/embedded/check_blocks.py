"""Tells which lines of C or C++ an input runs.

The library and the harness are compiled without optimisation and with a flag for every basic block,
so a patch changes no other function's blocks. trace_driver.c reports the flags input by input.
"""

from __future__ import annotations

import itertools
import json
import os
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from check_crashes import environment
from check_site import WORK, Line
from sherpa_build.names import unspell
from sherpa_build.recipe import BuildError
from sherpa_build.site import Site

TRACING = [
    "-O0",
    "-fno-sanitize=fuzzer-no-link",
    "-fsanitize-coverage=bb,no-prune,inline-bool-flag,pc-table",
]
# The code of any statement is longer than this many bytes.
ADDRESS_STEP = 3


@dataclass
class BlockTracer:
    program: Path
    symbolizer: str
    addresses: list[int]  # of the blocks
    lines: list[Line | None]
    starts: dict[Line, str]

    def locate(self, addresses: Iterable[int]) -> Iterator[tuple[Line, int, str] | None]:
        """For each, its line, and the first line and the name of its function."""
        command = [self.symbolizer, f"--obj={self.program}", "--output-style=JSON"]
        for row in _output(command, "".join(f"{it:#x}\n" for it in addresses), {}).splitlines():
            symbol = (json.loads(row).get("Symbol") or [{}])[-1]
            file = os.path.normpath(unspell(symbol.get("FileName", "")))
            if file.startswith(f"{WORK}/") and symbol["Line"] > 0:
                yield (file, symbol["Line"]), symbol["StartLine"], symbol["FunctionName"]
            else:
                yield None

    def lines_within(self, starts: set[Line]) -> set[Line]:
        blocks = sorted(zip(self.addresses, self.lines), key=lambda block: block[0])
        spans = (
            range(start, end, ADDRESS_STEP)
            for (start, line), (end, _) in zip(blocks, blocks[1:])
            if line in starts
        )
        return starts | {it[0] for it in self.locate(itertools.chain(*spans)) if it}

    def trace(self, inputs: list[Path]) -> dict[Path, set[Line]]:
        # Nobody reads these reports, and naming their frames takes longer than all the rest.
        options = {name: f"{value}:symbolize=0" for name, value in environment("replay").items()}
        rows = _output([str(self.program), *map(str, inputs)], "", options).splitlines()
        traces = {}
        for number, *blocks in (map(int, row.split()) for row in rows):
            traces[inputs[number]] = {line for block in blocks if (line := self.lines[block])}
        return traces


def _output(command: list[str], given: str, variables: dict[str, str]) -> str:
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    done = subprocess.run(
        command, input=given.encode(), stdout=pipe, stderr=nowhere, env=os.environ | variables
    )
    if done.returncode != 0:
        raise BuildError(f"{Path(command[0]).name} ended with status {done.returncode}")
    return done.stdout.decode(errors="replace")


def symbolize(site: Site, program: Path) -> BlockTracer:
    addresses = [int(row, 16) for row in _output([str(program)], "", {}).split()]
    tracer = BlockTracer(program, site.toolchain.tool("symbolizer"), addresses, [], {})
    for place in tracer.locate(addresses):
        tracer.lines.append(place[0] if place else None)
        if place:
            (file, _), first_line, name = place
            tracer.starts[file, first_line] = name
    return tracer
