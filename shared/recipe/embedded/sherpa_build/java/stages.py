"""What build.py does for a Java library.

module      what build files say; pom and gradle read them, and project picks the library
maven       downloads, through POMs of Sherpa's own; supplies says what, and keeps it
generating  runs the project's source generators
archive     compiles the library, and has it indexed
launchers   compiles the harnesses, and writes the scripts that run them
yard        the folders of one build, and the JDK's commands
tools/      Java programs that pack, index, trace and shrink
"""

from __future__ import annotations

import argparse
import os
import shutil
from pathlib import Path

from ..recipe import Recipe
from . import archive, supplies
from .archive import Archive
from .launchers import Bindery
from .maven import Resolver
from .yard import Yard


def build(options: argparse.Namespace, recipe: Recipe, fuzz: Path, work: Path, out: Path) -> bool:
    yard = Yard(recipe, fuzz, work, out)
    settings = os.environb.get(b"MAVEN_SETTINGS_XML", b"")
    resolver = Resolver(yard, options.maven_repository, settings)
    if options.only == "toolkit":
        supplies.fetch_toolkit(resolver)
        return True
    if options.only == "dependencies":
        supplies.fetch(resolver, options.test_dependencies)
        return True

    if options.clean:
        for folder in (yard.build, yard.copy, yard.jars):
            shutil.rmtree(folder, ignore_errors=True)
    library = Archive.load(yard)
    if not library or (options.only != "fuzzers" and library.stamp != yard.stamp()):
        if not options.only or not yard.jars.is_dir():
            if (fuzz / "out" / "jars").is_dir() and not options.clean:
                shutil.copytree(fuzz / "out" / "jars", yard.jars, dirs_exist_ok=True)
            supplies.fetch(resolver, options.test_dependencies)
        library = archive.build(yard)
    if options.only == "index":
        archive.index(yard, library)
    return options.only in ("library", "index") or Bindery(yard, library).build_all()
