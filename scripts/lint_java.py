"""Checks the Java sources with google-java-format and javac's own lint; --format formats them."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "shared" / "recipe" / "embedded"))

from sherpa_build.java import supplies  # noqa: E402
from sherpa_build.java.maven import Resolver, Wish  # noqa: E402
from sherpa_build.java.module import Dependency  # noqa: E402
from sherpa_build.java.yard import Yard, class_path  # noqa: E402
from sherpa_build.recipe import HarnessRecipe, LibraryRecipe, Recipe  # noqa: E402

FORMATTER = "com.google.googlejavaformat:google-java-format:1.22.0:all-deps"
# Generated harnesses may join a project that is still on Java 11.
RELEASES = {
    "17": ["shared/recipe/embedded", "tools/analyser/java"],
    "11": ["services/planner/java/embedded"],
}


def main() -> None:
    work = ROOT / "build" / "java-tools"
    yard = Yard(Recipe("java", LibraryRecipe(), HarnessRecipe(), []), work, work, work)
    jars = supplies.Supplies.load(yard)
    jars.obtain(Resolver(yard), {**supplies.TOOLKIT, "format": Wish([Dependency.parse(FORMATTER)])})
    formats = "--format" in sys.argv
    for release, folders in RELEASES.items():
        sources = sorted(str(path) for it in folders for path in (ROOT / it).rglob("*.java"))
        mode = ["--replace"] if formats else ["--dry-run", "--set-exit-if-changed"]
        commands = [["java", "-jar", str(jars["format"][0]), *mode, *sources]]
        with tempfile.TemporaryDirectory() as classes:
            lint = ["javac", "-Xlint:all,-path,-classfile", "-Werror", "--release", release]
            lint += ["-proc:none", "-cp", class_path([*jars["tools"], *jars["jazzer"]])]
            commands += [] if formats else [[*lint, "-d", classes, *sources]]
            if any(subprocess.run(command).returncode for command in commands):
                sys.exit(f"The Java sources in {', '.join(folders)} are not clean.")


if __name__ == "__main__":
    main()
