"""Builds an exported project as OSS-Fuzz would, without its images.

The Dockerfile's own lines lay out $SRC. The variables are those that the base images set, less
-stdlib=libc++, since a distribution's libFuzzer is built for libstdc++.
"""

import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

from rigs.docker import llvm_version
from rigs.sherpa import sherpa

COMMON = "-O1 -fno-omit-frame-pointer -gline-tables-only -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION"
CHECKS = "array-bounds,bool,builtin,enum,integer-divide-by-zero,null,object-size,return,shift"
FLAGS = {
    "address": "-fsanitize=address -fsanitize-address-use-after-scope -fsanitize=fuzzer-no-link",
    "undefined": f"-fsanitize={CHECKS},signed-integer-overflow,vla-bound,vptr,function "
    "-fno-sanitize-recover=all -fsanitize=fuzzer-no-link",
}

# In the place of Jazzer's native launcher: it takes the same flags, and sets the same collector.
DRIVER = r"""#!/usr/bin/env python3
import os, re, sys
given = (it for it in sys.argv[1:] if re.match("--(agent_path|cp|jvm_args)=", it))
own = dict(it[2:].split("=", 1) for it in given)
rest = [it for it in sys.argv[1:] if it[2:].partition("=")[0] not in own]
flags = [it.replace("\\:", ":") for it in re.split(r"(?<!\\):", own["jvm_args"])]
path = own["cp"] + ":" + own["agent_path"]
main = "com.code_intelligence.jazzer.Jazzer"
print("through the driver", file=sys.stderr, flush=True)
os.execvp("java", ["java", "-XX:+UseParallelGC", *flags, "-cp", path, main, *rest])
"""


def lay_out(dockerfile, context, src, remotes):
    """Returns the working folder. `remotes` has a local repository for each URL."""
    workdir = None
    for line in dockerfile.read_text().replace("$SRC", str(src)).splitlines():
        if not line or line.startswith("#"):
            continue
        verb, *words = line.split()
        if verb == "COPY" and (context / words[0]).is_dir():
            shutil.copytree(context / words[0], words[1])
        elif verb == "COPY":
            shutil.copy(context / words[0], words[1])
        elif verb == "RUN" and words[0] == "git":
            subprocess.run([remotes.get(it, it) for it in words], check=True)
        elif verb == "WORKDIR":
            workdir = Path(words[0])
        else:
            assert verb == "FROM" or line.startswith("RUN apt-get update && "), line
    return workdir


def build(dockerfile, context, folder, sanitizer="address", remotes=None, **more):
    """Returns $OUT, which is moved afterwards. Nothing else of the build is left."""
    src, work, out = (folder / name for name in ("src", "work", "out"))
    for it in (src, work, out):
        it.mkdir(parents=True, exist_ok=True)
    flags = f"{COMMON} {FLAGS[sanitizer]}"
    env = {
        **{"PATH": os.environ["PATH"], "SRC": src, "WORK": work, "OUT": out},
        **{"CC": f"clang-{llvm_version()}", "CXX": f"clang++-{llvm_version()}"},
        **{"CFLAGS": flags, "CXXFLAGS": flags, "LIB_FUZZING_ENGINE": "-fsanitize=fuzzer"},
        **{"SANITIZER": sanitizer, "FUZZING_ENGINE": "libfuzzer", **more},
    }
    workdir = lay_out(dockerfile, context, src, remotes or {})
    subprocess.run(["bash", "-eux", src / "build.sh"], cwd=workdir, env=env, check=True)
    shutil.rmtree(src)
    shutil.rmtree(work)
    return out.rename(folder / "elsewhere")


def fuzzers(out):
    """By the signs that OSS-Fuzz goes by."""
    return sorted(
        path
        for path in out.iterdir()
        if path.is_file()
        and os.access(path, os.X_OK)
        and not path.suffix
        and b"LLVMFuzzerTestOneInput" in path.read_bytes()
    )


def fuzz(fuzzer, *flags):
    """Starts from its seeds and its dictionary."""
    seeds = fuzzer.with_name(f"{fuzzer.name}.seeds")
    seeds.mkdir(exist_ok=True)
    for archive in fuzzer.parent.glob(f"{fuzzer.name}_seed_corpus.zip"):
        shutil.unpack_archive(archive, seeds)
    dictionary = [f"-dict={it}" for it in [fuzzer.with_suffix(".dict")] if it.exists()]
    command = [fuzzer, "-seed=1", *dictionary, *flags, seeds]
    return subprocess.run(command, cwd=seeds.parent, capture_output=True, errors="replace")


def export(out, form, to, *flags):
    return sherpa("export", out, f"--format={form}", "--to", to, "--fuzz-time=1", *flags)


def contents(project):
    """Each file's bytes by its path. Those in an archive count as in a folder of that name."""
    found = {}
    for path in filter(Path.is_file, project.rglob("*")):
        name = str(path.relative_to(project))
        found[name] = path.read_bytes()
        if path.suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                found |= {f"{name}/{it}": archive.read(it) for it in archive.namelist()}
    return found


def assert_all_fuzz(out):
    found = fuzzers(out)
    assert found
    for fuzzer in found:
        done = fuzz(fuzzer, "-runs=500")
        assert done.returncode == 0 and "seed corpus: files:" in done.stderr, done.stderr
        assert int(re.findall(r"DONE +cov: (\d+)", done.stderr)[0]) > 10
    return done.stderr
