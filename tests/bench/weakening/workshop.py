"""Builds a job's library and harnesses again, in the current folder, by the job's own build.py."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path

from sherpa_build.library import Library
from sherpa_build.recipe import Recipe
from sherpa_build.site import Site
from sherpa_build.toolchain import Toolchain

# Naming a sanitizer replaces the default ones.
UNINSTRUMENTED = "-O0 -g0 -fsanitize=null -fno-sanitize=all"


def site_of(source: Path, job: Path) -> Site:
    """The harnesses of a job, in place of any that were here, beside one copy of the source."""
    here = Path.cwd()
    if not (here / "src").exists():
        shutil.copytree(source, here / "src", symlinks=True)
    shutil.rmtree(here / "fuzz", ignore_errors=True)
    shutil.copytree(job / "fuzz", here / "fuzz", ignore=shutil.ignore_patterns("corpus", "out"))
    recipe = Recipe.load(here / "fuzz" / "recipe.json")
    out = here / f"out-{job.name}"
    out.mkdir(exist_ok=True)
    return Site(recipe, Toolchain.find({}), here / "fuzz", here / "work", out)


def build(site: Site, flags: str, engine: str, *options: str) -> bool:
    settings = {"CFLAGS": flags, "CXXFLAGS": flags, "LIB_FUZZING_ENGINE": engine, "OUT": site.out}
    command = [sys.executable, site.fuzz / "build.py", "--work", site.work, *options]
    return subprocess.run(command, env=os.environ | settings).returncode == 0


def plain_library(site: Site) -> Library:
    """The quickest build that tells the library's units and their flags."""
    build(site, UNINSTRUMENTED, "none", "--only=library")
    return Library.load(site) or sys.exit("the library did not build")
