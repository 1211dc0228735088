"""actionlint, which also reads the Action that the workflow uses."""

import shutil
import subprocess

from rigs import images
from rigs.sherpa import ROOT, require


def test_the_workflows_pass_actionlint():
    require(shutil.which("micromamba"), "micromamba is not installed")
    files = [*ROOT.glob(".github/workflows/*.yml"), ROOT / "examples/ci/github.yml"]
    done = subprocess.run(
        [images.tools() / "actionlint", *files], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
