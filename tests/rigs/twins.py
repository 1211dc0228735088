"""Compares two versions of a small library by what they answer to a job's corpus.

The answers are the result of every call into the library (a number, a text, or whether a pointer is
null), the type of every exception, and whether the input runs clean. What a call writes through its
arguments shows only in later results. No code is shared with the checks that this is to judge.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from rigs import planted
from rigs.docker import llvm_version

SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
LENIENCE = "-fno-sanitize=alignment,function,nonnull-attribute,pointer-overflow,vla-bound,vptr"
TO_MODULE = ["-g", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", *SANITIZERS, LENIENCE]
TO_PROGRAM = ["-fsanitize=fuzzer", "-Wl,--wrap=__cxa_throw", *SANITIZERS]
OBSERVER = r"""
#include <cstdio>
#include <typeinfo>
#define IS_OUTSIDE (caller < __start_library || caller >= __stop_library)
#define SAY(...) (IS_OUTSIDE && fprintf(stderr, __VA_ARGS__))
extern "C" {
extern const char __start_library[], __stop_library[];
void see_number(const char *caller, long long value) { SAY("= %lld\n", value); }
void see_pointer(const char *caller, const void *value) { SAY("= %s\n", value ? "set" : "null"); }
void see_text(const char *caller, const char *value)
{
    unsigned long hash = 1;
    while (value && *value)
        hash = hash * 257 + (unsigned char)*value++;
    SAY("= text %lx\n", value ? hash : 0);
}
void __real___cxa_throw(void *, std::type_info *, void *);
void __wrap___cxa_throw(void *object, std::type_info *type, void *destructor)
{
    fprintf(stderr, "= throws %s\n", type->name());
    __real___cxa_throw(object, type, destructor);
}
}
"""
DECLARATIONS = """
declare void @see_number(ptr, i64)
declare void @see_pointer(ptr, ptr)
declare void @see_text(ptr, ptr)
"""
DEFINITION = re.compile(r"^(define .*? #\d+)( .*?!dbg (!\d+).*?\{\n)((?s:.*?))^\}", re.M)
RETURN = re.compile(r"^  ret (ptr|i1|i8|i16|i32|i64) ([^,\n]+)", re.M)


def observed(module: str, library: Path) -> str:
    """LLVM's text of a module, with the library's functions telling their callers' results."""
    notes = dict(re.findall(r"^(!\d+) = (.*)", module, re.M))

    def follow(note: str, key: str) -> str:
        found = re.search(rf"{key}(!\d+)", note)
        return notes[found[1]] if found else ""

    def gives_text(function: str) -> bool:
        kind = follow(follow(follow(function, " type: "), "types: "), r"^!\{")
        pointers = 0
        while "DIDerivedType" in kind:
            pointers += "DW_TAG_pointer_type" in kind
            kind = follow(kind, "baseType: ")
        return pointers == 1 and 'name: "char"' in kind

    def rewrite(definition: re.Match[str]) -> str:
        head, rest, function, body = definition.groups()
        if f'"{library}/' not in follow(notes[function], " file: "):
            return definition[0]

        def tell(leaving: re.Match[str]) -> str:
            (kind, value), at = leaving.groups(), leaving.start()
            lines = [f"%caller{at} = call ptr @llvm.returnaddress(i32 0)"]
            if kind not in ("ptr", "i64"):
                lines.append(f"%wide{at} = sext {kind} {value} to i64")
                kind, value = "i64", f"%wide{at}"
            what = (
                "number" if kind == "i64" else "text" if gives_text(notes[function]) else "pointer"
            )
            lines.append(f"call void @see_{what}(ptr %caller{at}, {kind} {value})")
            return "\n".join([*lines, leaving[0]])

        return f'{head} section "library"{rest}{RETURN.sub(tell, body)}}}'

    return DEFINITION.sub(rewrite, module) + DECLARATIONS


def build(library: Path, harness: Path) -> Path:
    """The program and its parts are left beside the library's folder."""

    def clang(*arguments: object) -> str:
        command = [f"clang-{llvm_version()}", "-w", *map(str, arguments)]
        return subprocess.run(
            command, stdout=subprocess.PIPE, text=True, check=True, cwd="/"
        ).stdout

    program = library.with_name(f"{library.name}-{harness.stem}")
    parts = [program.with_suffix(".cc")]
    parts[0].write_text(OBSERVER)
    for source in [harness, *library.glob("*.c"), *library.glob("*.cpp")]:
        parts.append(program.with_suffix(f".{len(parts)}.ll"))
        module = clang(*TO_MODULE, "-I", library, source, "-o", "-")
        parts[-1].write_text(observed(module, library))
    clang("--driver-mode=g++", *TO_PROGRAM, *parts, "-o", program)
    return program


def answers(program: Path, inputs: list[Path], rules: str | None) -> dict[Path, list[str]]:
    """Of the inputs that run clean."""
    env = {**os.environ, "ASAN_OPTIONS": "symbolize=0:handle_abort=1"}
    env |= {} if rules is None else {"HARNESS_RULES": rules}
    clean = {}
    while inputs:
        command = [program, "-timeout=2", *inputs]
        done = subprocess.run(command, capture_output=True, cwd=program.parent, env=env)
        runs = done.stderr.decode(errors="replace").split("Running: ")[1:]
        assert runs, done.stderr
        # libFuzzer may notice a leak only as it ends, and then each input must be tried alone.
        if done.returncode and "\nExecuted " in runs[-1]:
            alone = (answers(program, [path], rules) for path in inputs if len(inputs) > 1)
            return clean | {path: said for each in alone for path, said in each.items()}
        for path, said in zip(inputs, runs):
            if "\nExecuted " in said:
                clean[path] = re.findall(r"^= (.*)", said, re.M)
        inputs = inputs[len(runs) :]
    return clean


@dataclass(frozen=True)
class Comparison:
    inputs: int  # those that run clean in the twin
    differing: list[Path]


class Twin:
    """The corrected version of a planted library, beside the output folder of a job on it."""

    def __init__(self, library: str, out: Path, scratch: Path) -> None:
        self.library, self.scratch = library, scratch
        twin = planted.write_twin(library, scratch / "twin")
        findings = json.loads((out / "run_summary.json").read_text())["findings"]
        # Each fuzzer's corpus, and the inputs of its findings, with the rules that they need.
        self.cases: list[tuple[Path, str | None, dict[Path, list[str]]]] = []
        for fuzzer in json.loads((out / "fuzz" / "recipe.json").read_text())["fuzzers"]:
            groups: dict[str | None, list[Path]] = {
                None: sorted((out / "fuzz" / "corpus" / fuzzer["name"]).glob("[!.]*"))
            }
            for finding in (it for it in findings if it["fuzzer"] == fuzzer["name"]):
                file = out / finding["dir"] / "rules"
                rules = file.read_text() if file.is_file() else None
                groups.setdefault(rules, []).append(out / finding["input"])
            if any(groups.values()):
                harness = out / "fuzz" / fuzzer["source"]
                program = build(twin, harness)
                self.cases += [(harness, it, answers(program, groups[it], it)) for it in groups]

    def compare(self, bugs: list[str], patch: Path) -> Comparison:
        """The library with just these bugs and the patch, so that no other bug gets in the way."""
        shutil.rmtree(self.scratch / "patched", ignore_errors=True)
        patched = planted.write(self.library, self.scratch / "patched", bugs)
        subprocess.run(["patch", "-s", "-p1", "-i", patch], cwd=patched, check=True)
        programs = {it: build(patched, it) for it in {harness for harness, _, _ in self.cases}}
        differing = []
        for harness, rules, expected in self.cases:
            given = answers(programs[harness], list(expected), rules)
            differing += [path for path in expected if given.get(path) != expected[path]]
        return Comparison(sum(len(expected) for _, _, expected in self.cases), differing)
