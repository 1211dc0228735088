"""Runs fuzz/build.py on its own, as someone without Sherpa does."""

import json
import os
import shutil
import subprocess
import sys

from rigs.libraries import HARNESS
from rigs.sherpa import ROOT, write_tree


class Project:
    """An output folder with a checkout, build.py and one harness."""

    def __init__(self, folder, files, **recipe):
        self.source = write_tree(folder / "src", files)
        self.fuzz = shutil.copytree(ROOT / "shared/recipe/embedded", folder / "fuzz")
        self.fuzzer = self.fuzz / "out/tally"
        recipe = {"language": "c", "fuzzers": [{"name": "tally", "source": "tally.c"}], **recipe}
        write_tree(self.fuzz, {"tally.c": HARNESS, "recipe.json": json.dumps(recipe)})

    def build(self, *flags, status=0, **variables):
        done = subprocess.run(
            [sys.executable, self.fuzz / "build.py", *flags],
            env={"PATH": os.environ["PATH"], **variables},
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert (done.returncode, done.stderr) == (status, ""), done.stdout
        return done.stdout

    def run(self, data, fuzzer=None):
        (self.fuzz / "input").write_bytes(data)
        command = [fuzzer or self.fuzzer, self.fuzz / "input"]
        return subprocess.run(command, capture_output=True, text=True, timeout=60).stderr

    def described(self, key):
        return json.loads((self.fuzz / "out/.work/library/index.json").read_text())[key]

    def names(self, key):
        """The files under a key of the description, from the repository's root."""
        paths = (row["file"] if key == "units" else row for row in self.described(key))
        return sorted(os.path.relpath(path, self.described("root")) for path in paths)
