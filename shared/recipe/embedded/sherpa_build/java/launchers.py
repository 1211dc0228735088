"""Compiles each harness, and writes the script that runs it under Jazzer.

A fuzzer is that script, with <name>.jar and the lib-*.jar files beside it. Where OSS-Fuzz has put
its own Jazzer into the folder, the script runs that, so that its coverage builds work too.
"""

from __future__ import annotations

import os
import re
import shlex
import shutil
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from .. import layout
from ..recipe import ERROR_MARK, BuildError, Fuzzer
from ..site import parallel, walk
from . import project
from .archive import MAX_FAILURE_LINES, Archive, helpers_jar, library_jar, pack
from .supplies import Supplies
from .yard import BRIEF, Yard

JVM_FLAGS = [
    "-ea",
    # An allocation of more than this is a finding.
    "-Xmx512m",
    # Sherpa fuzzes with twice this, so that an overflow does not depend on what the JIT has done.
    "-Xss512k",
    # By default, an exception that is thrown often loses its stack and its message.
    "-XX:-OmitStackTraceInFastThrow",
    # With Jazzer's hooks in every comparison, the quick compiler gives twice the executions.
    *BRIEF,
    # Nearly all that an input allocates dies with it.
    "-Xmn32m",
    "-XX:+EnableDynamicAgentLoading",
    "-Djdk.attach.allowAttachSelf=true",
    "-Djava.awt.headless=true",
]
SCRIPT = """\
#!/bin/sh
# Runs {entry} under Jazzer. It takes the flags of libFuzzer and of Jazzer,
# and those of the JVM in JAVA_OPTS. Tools know a fuzzer by the word LLVMFuzzerTestOneInput.
here=$(dirname "$0")
target={target}
[ -z "$HARNESS_SHRINK" ] || target=--target_class=sherpa.Shrink
{launch} $target \\
    --instrumentation_includes={includes} \\
    --custom_hook_excludes='harness.*:sherpa.*' \\
    --reproducer_path="${{TMPDIR:-/tmp}}" "$@"
"""
OWN_JAZZER = """\
exec java {flags} $JAVA_OPTS \\
    -cp {jars} \\
    com.code_intelligence.jazzer.Jazzer"""
DRIVER = "jazzer_driver"
OSS_FUZZ_JAZZER = """\
export LD_LIBRARY_PATH={libraries}:"$here"
exec "$here"/jazzer_driver --agent_path="$here"/jazzer_agent_deploy.jar \\
    --jvm_args={flags} \\
    --cp={jars}"""
GENERATED_MARK = "// Written by Sherpa."


def _launch(folder: Path, flags: list[str], names: list[str]) -> str:
    """The start of the command that runs Jazzer with these flags of the JVM and these jars."""

    def jars(names: list[str]) -> str:
        return ":".join(f'"$here"/{shlex.quote(it)}' for it in names)

    if not (folder / DRIVER).is_file():
        return OWN_JAZZER.format(flags=shlex.join(flags), jars=jars(names))
    # The driver chooses a collector, and a JVM that is given two does not start.
    kept = (flag.replace(":", "\\:") for flag in flags if not flag.endswith("GC"))
    return OSS_FUZZ_JAZZER.format(
        libraries=shlex.quote(os.environ.get("JVM_LD_LIBRARY_PATH", "/usr/lib")),
        flags=shlex.quote(":".join(kept)),
        jars=jars([*(it for it in names if not it.startswith("lib-jazzer")), "jazzer_junit.jar"]),
    )


@dataclass
class Bindery:
    yard: Yard
    archive: Archive

    def remove(self, fuzzer: Fuzzer) -> None:
        for suffix in ("", ".jar", ".dict"):
            (self.yard.out / f"{fuzzer.name}{suffix}").unlink(missing_ok=True)

    def build_all(self) -> bool:
        yard = self.yard
        if not yard.recipe.fuzzers:
            raise BuildError("the recipe lists no fuzzers")
        yard.out.mkdir(parents=True, exist_ok=True)

        def attempt(fuzzer: Fuzzer) -> str:
            try:
                self._build(fuzzer)
            except BuildError as error:
                return f"{ERROR_MARK}the fuzzer {fuzzer.name} did not build\n{error}"
            yard.say(f"Built {yard.out / fuzzer.name}")
            return ""

        failures = list(filter(None, parallel(attempt, yard.recipe.fuzzers)))
        for failure in failures:
            yard.say(failure)
        return not failures

    def source_of(self, fuzzer: Fuzzer) -> Path:
        return self.yard.locate(self.yard.fuzz / fuzzer.source)

    def jars_of(self, fuzzer: Fuzzer) -> list[Path]:
        """A person's harness may use JUnit, and whatever else the project's tests use."""
        supplies = Supplies.load(self.yard)
        jars = [library_jar(self.yard), *self.archive.dependencies, *supplies["jazzer"]]
        jars.append(helpers_jar(self.yard))
        text = layout.read(self.source_of(fuzzer))
        if "/" in fuzzer.source:
            jars += supplies["junit"] if project.TEST.search(text) or fuzzer.method else []
            tests = (it for name, it in supplies.answer.jars.items() if name.startswith("tests "))
            own = re.compile(r"lib-(jazzer|junit-(jupiter|platform))")
            jars += [jar for paths in tests for jar in paths if not own.match(jar.name)]
        return list(dict.fromkeys(jars))

    def compile(self, fuzzer: Fuzzer, jar: Path, is_traced: bool = False) -> None:
        """A harness's helpers are found by their package, near it or among the tests."""
        yard, source = self.yard, self.source_of(fuzzer)
        if not source.is_file():
            raise BuildError(f"no such source file: {source}")
        package = project.package_of(source)
        top = source.parent
        if package and top.as_posix().endswith("/" + package.replace(".", "/")):
            top = source.parents[len(package.split("."))]
        roots = [top, *(yard.copy.glob("*/src/*/java") if top.is_relative_to(yard.copy) else ())]
        # The library's own classes must come from its jar.
        roots = [it for it in roots if it.parts[-3:] != ("src", "main", "java")]
        exports = [flag for flag in self.archive.flags if flag.startswith("--add-exports")]
        flags = ["-encoding", "UTF-8", "-proc:none", "-Xprefer:newer", *exports]
        flags += ["-sourcepath", os.pathsep.join(map(str, roots))]
        with tempfile.TemporaryDirectory() as scratch:
            classes = Path(scratch, "classes")
            done = yard.javac(
                [source], classes, self.jars_of(fuzzer), flags + yard.recipe.harness.flags
            )
            if not done.ok:
                raise BuildError("\n".join(done.output.splitlines()[:MAX_FAILURE_LINES]))
            names = {re.sub(r"[$.].*", ".java", it.name) for it in walk(classes)}
            helpers = [it for it in project.files_in(roots) if it.name in names]
            resources = [str(it) for it in [top.with_name("resources")] if it.is_dir()]
            entry = (fuzzer.method or "fuzzerTestOneInput") if is_traced else None
            pack(yard, jar, classes, [*helpers, source], resources, traced_entry=entry)

    def copy_jars(self, fuzzer: Fuzzer, folder: Path) -> list[str]:
        """Those that it runs with, unless they are there. Returns their names."""
        names = []
        for jar in self.jars_of(fuzzer):
            names.append(jar.name if jar.name.startswith("lib-") else f"lib-{jar.name}")
            copy = folder / names[-1]
            if not copy.is_file() or copy.stat().st_mtime < jar.stat().st_mtime:
                shutil.copyfile(jar, copy)
        return names

    def write_script(self, fuzzer: Fuzzer, folder: Path) -> None:
        """Also puts there the jars that it runs with, unless they are there."""
        source = self.source_of(fuzzer)
        name = ".".join(filter(None, [project.package_of(source), source.stem]))
        if not re.fullmatch(r"[\w.$]+", name + fuzzer.method):
            raise BuildError(f"{source} is not named as a Java class")
        names = [f"{fuzzer.name}.jar", *self.copy_jars(fuzzer, folder)]

        entry = f"{name}#{fuzzer.method or 'fuzzerTestOneInput'}"
        target = f"--target_class={name}" + (
            f" --target_method={fuzzer.method}" * bool(fuzzer.method)
        )
        openings = (f"--add-opens={it}=ALL-UNNAMED" for it in dict.fromkeys(self.archive.openings))
        script = SCRIPT.format(
            entry=entry,
            target=shlex.quote(target),
            launch=_launch(folder, [*JVM_FLAGS, *openings, f"-Dharness.entry={entry}"], names),
            includes=shlex.quote(":".join(self._instrumented(fuzzer, name))),
        )
        (folder / fuzzer.name).write_text(script, encoding="utf-8")
        (folder / fuzzer.name).chmod(0o755)

    def _instrumented(self, fuzzer: Fuzzer, harness: str) -> list[str]:
        """A generated harness's own branches are noise. A person's may guard the way in."""
        with zipfile.ZipFile(library_jar(self.yard)) as jar:
            classes = [Path(name) for name in jar.namelist() if name.endswith(".class")]
        globs = {".".join([*it.parts[:-1], "*"]) if it.parts[1:] else it.stem for it in classes}
        is_generated = layout.read(self.source_of(fuzzer)).startswith(GENERATED_MARK)
        return sorted(globs - {"sherpa.*"}) + ([] if is_generated else [harness])

    def _build(self, fuzzer: Fuzzer) -> None:
        yard = self.yard
        self.remove(fuzzer)
        dictionary = yard.fuzz / fuzzer.dictionary
        if fuzzer.dictionary and not dictionary.is_file():
            raise BuildError(f"no such source file: {dictionary}")
        try:
            self.compile(fuzzer, yard.out / f"{fuzzer.name}.jar")
        except BuildError:
            # A finding's program needs only these.
            if self.source_of(fuzzer).is_file():
                self.copy_jars(fuzzer, yard.out)
            raise
        self.write_script(fuzzer, yard.out)
        if fuzzer.dictionary:
            shutil.copyfile(dictionary, yard.out / f"{fuzzer.name}.dict")
