"""Builds the exported project as OSS-Fuzz would, and fuzzes with what that has made.

The question has the project's `name`, the `folder` of $SRC that holds its files, its `fuzzers` and
the `seconds` for each. The answer has a row for each, with `inputs`, and `crash`, `function` and
`file` if it crashed.
"""

from __future__ import annotations

import re
import shutil
from pathlib import Path
from typing import Any

import errand
from sherpa_build.recipe import BuildError
from sherpa_build.site import parallel

STAGE = errand.WORK / "rehearsal"
SRC, OUT = STAGE / "src", STAGE / "out"
SHOWN_LINES = 12
TIMEOUT_SEC = 25
FRAME = re.compile(r"^ +#\d+ \S+ in (.+) (/\S+?):\d+", re.MULTILINE)
CRASH = re.compile(r"^SUMMARY: (?:libFuzzer: (.+)|\w+: (?:\d+ byte\(s\) )?(\S+))", re.MULTILINE)


def build(site: errand.Witness, question: dict[str, Any]) -> None:
    shutil.rmtree(STAGE, ignore_errors=True)
    site.project = SRC / question["name"]
    shutil.copytree(site.source, site.project, symlinks=True)
    shutil.copytree(errand.GIVEN, SRC / question["folder"], symlinks=True, dirs_exist_ok=True)
    folders = {"SRC": SRC, "OUT": OUT, "WORK": STAGE / "work"}
    for folder in folders.values():
        folder.mkdir(exist_ok=True)
    environment = site.toolchain_environment(
        f"{errand.ADDRESS_SANITIZER} -fsanitize=fuzzer-no-link"
    )
    environment |= {name: str(folder) for name, folder in folders.items()}
    environment["LIB_FUZZING_ENGINE"] = "-fsanitize=fuzzer"
    done = site.run_script(["bash", "-eu", str(SRC / question["folder"] / "build.sh")], environment)
    if not done.ok:
        raise BuildError("\n".join(done.from_line_with("rror").splitlines()[:SHOWN_LINES]))
    # A build that sets its own flags would be fuzzed blind.
    made = [path.read_bytes() for path in site.project.rglob("*.a") if path.is_file()]
    if made and not any(b"__sanitizer_cov" in archive for archive in made):
        raise BuildError("the library's build does not use CFLAGS")


def fuzz(site: errand.Witness, name: str, library: Path, seconds: int) -> dict[str, object]:
    corpus = STAGE / "corpus" / name
    corpus.mkdir(parents=True)
    for archive in OUT.glob(f"{name}_seed_corpus.zip"):
        shutil.unpack_archive(archive, corpus)
    options = re.findall(
        r"(?m)^(\w+) = (\d+)$", "".join(map(Path.read_text, OUT.glob(f"{name}.options")))
    )
    flags = [f"-timeout={TIMEOUT_SEC}", *(f"-{key}={value}" for key, value in options)]
    flags += [f"-dict={path}" for path in OUT.glob(f"{name}.dict")]
    flags += [f"-max_total_time={seconds}", "-print_final_stats=1", "-close_fd_mask=3"]
    done = site.run([str(OUT / name), *flags, str(corpus)], STAGE)
    inputs = re.findall(r"number_of_executed_units: (\d+)", done.output)
    row: dict[str, object] = {"name": name, "inputs": int(inputs[-1]) if inputs else 0}
    if done.ok:
        return row
    crash = CRASH.search(done.output)
    frames = [(function, Path(file)) for function, file in FRAME.findall(done.output)]
    function, file = next((it for it in frames if it[1].is_relative_to(SRC)), ("", SRC))
    return row | {
        "crash": (crash[1] or crash[2]) if crash else done.output.strip().rpartition("\n")[2],
        "function": function,
        "file": str(file.relative_to(library if file.is_relative_to(library) else SRC)),
    }


def answer(site: errand.Witness, question: dict[str, Any]) -> object:
    build(site, question)
    seconds = question["seconds"]
    return parallel(lambda it: fuzz(site, it, site.project, seconds), question["fuzzers"].split())


errand.run(answer)
