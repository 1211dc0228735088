"""The compilers, their tools, and the flags that instrument code for fuzzing."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from .recipe import BuildError

LIBFUZZER = "-fsanitize=fuzzer"
FUZZING_MACROS = ["-UNDEBUG", "-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION"]
READABLE_STACKS = ["-O1", "-g", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls"]
# One instruction that stands for the statements of two branches has the line of neither.
UNMERGED = ["simplifycfg-hoist-common", "simplifycfg-sink-common", "enable-tail-merge"]
KEPT_LINES = [word for name in UNMERGED for word in ("-mllvm", f"-{name}=false")]
SANITIZERS = [
    "-fsanitize=address,undefined",
    "-fno-sanitize-recover=all",
    # Working libraries do these on purpose, and the first report would end every run.
    "-fno-sanitize=alignment,float-cast-overflow,function,nonnull-attribute,pointer-overflow,vptr",
]


@dataclass(frozen=True)
class Toolchain:
    """`compilers` and `flags` have the keys "c" and "c++"."""

    compilers: dict[str, list[str]]
    flags: dict[str, list[str]]
    engine: list[str]

    @staticmethod
    def find(environment: Mapping[str, str]) -> Toolchain:
        def words(name: str) -> list[str]:
            return shlex.split(environment.get(name, ""))

        c = words("CC") or [_newest_clang()]
        cxx = words("CXX") or [*c[:-1], _cxx_beside(c[-1])]
        engine = words("LIB_FUZZING_ENGINE") or [LIBFUZZER]
        return Toolchain(
            {"c": _resolved(c), "c++": _resolved(cxx)},
            {
                "c": _instrumenting(words("CFLAGS"), engine),
                "c++": _instrumenting(words("CXXFLAGS") or _sanitizers_in(words("CFLAGS")), engine),
            },
            engine,
        )

    def tool(self, name: str) -> str:
        """An LLVM tool of the compiler's own version if there is one, else any of that name."""
        found = self._beside_compiler(f"llvm-{name}") or shutil.which(f"llvm-{name}")
        found = found or shutil.which(name)
        if not found:
            raise BuildError(f"llvm-{name} was not found; install the llvm package")
        return found

    def linker(self) -> list[str]:
        """The command that links. lld is several times faster on the sanitizers' runtimes."""
        lld = ["-fuse-ld=lld"] if self._beside_compiler("ld.lld") else []
        return [*self.compilers["c++"], *lld]

    def _beside_compiler(self, name: str) -> str | None:
        return shutil.which(name, path=Path(self.compilers["c"][0]).resolve().parent)


def _newest_clang() -> str:
    versions = [
        int(match[1])
        for folder in os.get_exec_path()
        for program in Path(folder).glob("clang-[0-9]*")
        if (match := re.fullmatch(r"clang-(\d+)", program.name))
    ]
    return f"clang-{max(versions)}" if versions else "clang"


def _cxx_beside(compiler: str) -> str:
    folder, name = os.path.split(compiler)
    if "clang" not in name:
        return _newest_clang().replace("clang", "clang++")
    return os.path.join(folder, name.replace("clang", "clang++"))


def _resolved(command: list[str]) -> list[str]:
    program = shutil.which(command[0])
    if not program:
        raise BuildError(f"the compiler {command[0]} was not found; install clang, or set CC")
    return [os.path.abspath(program), *command[1:]]


def _sanitizers_in(flags: list[str]) -> list[str]:
    return [flag for flag in flags if flag.startswith(("-fsanitize", "-fno-sanitize"))]


def _instrumenting(given: list[str], engine: list[str]) -> list[str]:
    own_choice = any(flag.startswith(("-fsanitize=", "-fprofile-instr-generate")) for flag in given)
    return [
        *READABLE_STACKS,
        *FUZZING_MACROS,
        *([] if own_choice else SANITIZERS),
        *(["-fsanitize=fuzzer-no-link"] if LIBFUZZER in engine else []),
        *given,
    ]
