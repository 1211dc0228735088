"""Runs the safe-fix command on a copy of the example's project."""

import json
import subprocess
from dataclasses import dataclass

from rigs.model import ScriptedModel, patch
from rigs.sherpa import BUILD, ROOT, environment

SAFE_FIX = BUILD / "bin" / "safe-fix"
EXAMPLE = ROOT / "examples" / "safe-fix"
REPAIR = patch("shop/basket.py", "subtotal > FREE", "subtotal >= FREE")
NO_KEYCHAIN = {"DBUS_SESSION_BUS_ADDRESS": "disabled:"}


@dataclass
class Done:
    status: int
    stdout: str
    stderr: str

    @property
    def result(self):
        return json.loads(self.stdout)

    @property
    def codes(self):
        return [json.loads(line)["code"] for line in self.stderr.splitlines()]


def safe_fix(*arguments, env=None, typed=""):
    variables = environment(**{**NO_KEYCHAIN, **(env or {})})
    options = dict(input=typed, capture_output=True, text=True, timeout=60, env=variables)
    done = subprocess.run([SAFE_FIX, *arguments], **options)
    return Done(done.returncode, done.stdout, done.stderr)


def configure(project, model, llm="", more=""):
    text = (EXAMPLE / "project" / "safe-fix.yaml").read_text()
    text = text.replace("http://127.0.0.1:8080/v1", model.url)
    text = text.replace("model: local", f"model: local\n  api: {model.api}\n  {llm}")
    (project / "safe-fix.yaml").write_text(text + more)


def run(project, **options):
    return safe_fix("run", "--config", project / "safe-fix.yaml", "--task", "Mend it.", **options)


def repair(project, script, api="openai", llm="", more="", **options):
    with ScriptedModel(script, api) as model:
        configure(project, model, llm, more)
        return run(project, **options), model
