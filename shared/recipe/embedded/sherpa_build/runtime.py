"""The C code between libFuzzer and a harness. See runtime/runtime.h and mutator/mutator.h."""

from __future__ import annotations

import re
from pathlib import Path

from .site import Site

WRAPPER = re.compile(r"WRAPPER\(\s*\w[\w *]*,\s+(\w+),")
# Its branches are not the library's, and a frame with no source is nobody's.
UNSEEN = ["-O1", "-g0", "-fno-sanitize=address,undefined,fuzzer-no-link", "-D_GNU_SOURCE", "-w"]
UNSEEN += ["-fno-sanitize-coverage=trace-pc"]


def link_arguments(site: Site, folder: Path, flags: list[str], part: str = "runtime") -> list[str]:
    """Compiles it into the folder. `flags` are those of the program, which may choose a target."""
    sources = sorted(Path(__file__).with_name(part).glob("*.c"))
    output = folder / f"{part}.o"
    # As one unit it compiles in the time of one.
    first, *others = sources
    command = [*site.toolchain.compilers["c"], *flags, *UNSEEN, "-std=gnu11", "-fPIC", "-c"]
    command += [f"-include{path}" for path in others]
    site.must_run([*command, str(first), "-o", str(output)])
    names = [name for path in sources for name in WRAPPER.findall(path.read_text("utf-8"))]
    return [str(output), "-Wl," + ",".join(f"--wrap={name}" for name in names)]
