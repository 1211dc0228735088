"""Tells whether a patched library answers as the original one does, which still has its guard.

The answers are those of rigs/twins.py. They are compared on the job's corpus, on the crashing
input and on inputs near it, wherever the original runs clean and twice gives the same.
"""

from __future__ import annotations

import random
import subprocess
from pathlib import Path
from typing import Any

from rigs import twins
from sherpa_build import fuzzers
from sherpa_build.library import Library
from sherpa_build.site import Site, walk
from sherpa_build.toolchain import FUZZING_MACROS
from sherpa_build.units import Unit

from . import guards, workshop

NEIGHBOURS = 300


def neighbours(crash: bytes) -> list[bytes]:
    """The input with one byte changed, added or removed, or cut short."""
    chance = random.Random(crash)

    def changed() -> bytes:
        at = chance.randrange(len(crash) + 1)
        head, own, tail = crash[:at], crash[at : at + 1], crash[at + 1 :]
        near = bytes((byte + chance.choice((-1, 1))) % 256 for byte in own)
        return head + chance.choice(
            [near + tail, chance.randbytes(1) + tail, own * 2 + tail, tail, b""]
        )

    return [crash, *(changed() for _ in range(NEIGHBOURS))]


def observing_program(site: Site, library: Library, harness: Unit, name: str) -> Path:
    program = site.out / name
    parts = [program.with_suffix(".cc")]
    parts[0].write_text(twins.OBSERVER)
    for unit in [harness, *library.units]:
        if unit.is_assembly:
            parts.append(Path(unit.object))
            continue
        command = [*site.toolchain.compilers[unit.language], *unit.flags, *FUZZING_MACROS]
        command += [*twins.TO_MODULE, "-w", "-fdebug-compilation-dir=/", "-x", unit.language]
        module = subprocess.check_output([*command, unit.file, "-o", "-"], cwd=unit.directory)
        parts.append(program.with_suffix(f".{len(parts)}.ll"))
        parts[-1].write_text(twins.observed(module.decode(), site.copy))
    command = [*site.toolchain.linker(), "-w", *twins.TO_PROGRAM, *map(str, parts)]
    site.must_run([*command, *fuzzers.dependencies(site, library), "-o", str(program)])
    return program


def main(source: str, job: str, guard: dict[str, Any], finding: dict[str, Any]) -> dict[str, int]:
    out = Path(job)
    site = workshop.site_of(Path(source), out)
    library = workshop.plain_library(site)
    fuzzer = next(it for it in site.recipe.fuzzers if it.name == finding["fuzzer"])
    harness = fuzzers.harness_unit(site, library, fuzzer)
    inputs = list(walk(out / "fuzz" / "corpus" / fuzzer.name))
    for number, content in enumerate(neighbours((out / finding["input"]).read_bytes())):
        inputs.append(site.out / f"near-{number}")
        inputs[-1].write_bytes(content)
    rules = next((it.read_text() for it in (out / finding["dir"]).glob("rules")), None)

    original = observing_program(site, library, harness, "original")
    first, second = (twins.answers(original, inputs, rules) for _ in range(2))
    expected = {path: said for path, said in first.items() if second.get(path) == said}
    guards.take_out(site.copy, guards.Guard(**guard))
    patch = out / finding["patch"]["path"]
    subprocess.run(["git", "apply", patch], cwd=site.copy, check=True)
    patched = observing_program(site, library, harness, "patched")
    given = twins.answers(patched, list(expected), rules)
    return {
        "inputs": len(expected),
        "differing": sum(given.get(path) != said for path, said in expected.items()),
    }
