"""Shows that the chaos run has teeth: it must fail on a copy of Sherpa with no attempt check."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from rigs.cluster import MIXED
from rigs.sherpa import ROOT, environment

SOURCES = ("CMakeLists.txt", "cli", "cmake", "docker", "services", "shared", "tests", "tools")
# file: (the check, what takes its place)
REMOVALS = {
    "shared/store/locked_job.c": ('json_get_int(step, "attempt") == attempt', "attempt > 0"),
    "shared/store/steps.c": ("AND attempt = %d AND", "AND %d > 0 AND"),
}
EXPECTED = "only_the_last_attempt_is_recorded: "


def build_without_check(source, build):
    source.mkdir()
    for name in SOURCES:
        if (ROOT / name).is_dir():
            shutil.copytree(
                ROOT / name, source / name, ignore=shutil.ignore_patterns("node_modules")
            )
        else:
            shutil.copy(ROOT / name, source / name)
    for name, (check, replacement) in REMOVALS.items():
        text = (source / name).read_text()
        assert text.count(check) == 1, f"the attempt check has moved from {name}"
        (source / name).write_text(text.replace(check, replacement))
    configure = ["cmake", "-S", source, "-B", build, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Debug"]
    subprocess.run(configure, check=True, stdout=subprocess.DEVNULL)
    subprocess.run(["ninja", "--quiet", "-C", build, "sherpa-api", *MIXED], check=True)


def main():
    with tempfile.TemporaryDirectory(prefix="sherpa-unfenced-") as scratch:
        build = Path(scratch, "build")
        print("Building a copy without the attempt check.", flush=True)
        build_without_check(Path(scratch, "source"), build)
        done = subprocess.run(
            [sys.executable, Path(__file__).with_name("run.py"), "--short", *sys.argv[1:]],
            env=environment(SHERPA_TEST_BUILD=str(build), TMPDIR=scratch),
            stdout=subprocess.PIPE,
            text=True,
        )
    print(done.stdout, end="")
    if done.returncode == 0 or EXPECTED not in done.stdout:
        sys.exit("The chaos run did not notice that the attempt check is missing.")
    print("Good: without the attempt check, the chaos run fails.")


if __name__ == "__main__":
    main()
