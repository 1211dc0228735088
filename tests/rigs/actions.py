"""Runs the steps of action.yml as a runner of GitHub's would.

Its shell steps run as they are. The cache is a folder here, and an upload is checked and recorded.
"""

import json
import re
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from rigs import sarif
from rigs.sherpa import ROOT, SHERPA, counted, environment

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


def evaluate(expression, context):
    """Knows &&, ==, format, strings and names."""
    text = expression.strip()
    if "&&" in text:
        return all(evaluate(part, context) for part in text.split("&&"))
    if "==" in text:
        left, right = text.split("==")
        return evaluate(left, context) == evaluate(right, context)
    if call := re.fullmatch(r"format\('(.*)', (.*)\)", text):
        return call[1].format(evaluate(call[2], context))
    if text.startswith("'"):
        return text.strip("'")
    return context.get(text, "") if text.startswith("steps.") else context[text]


def expand(text, context):
    def value(match):
        result = evaluate(match[1], context)
        return json.dumps(result) if isinstance(result, bool) else str(result)

    return re.sub(r"\$\{\{(.*?)\}\}", value, text)


@dataclass
class Outcome:
    passed: bool = True
    log: str = ""
    summary: str = ""
    outputs: dict = field(default_factory=dict)
    uploads: list = field(default_factory=list)  # the results of each SARIF file


class Runner:
    def __init__(self, folder):
        self.folder = folder
        self.caches = []  # (ref, key, folder), the oldest first
        self.runs = 0

    def use(self, action, given, ref, outcome):
        if action.startswith("actions/cache/restore@"):
            for scope in (ref, "refs/heads/main"):
                prefix = given.get("restore-keys", given["key"])
                kept = [it for at, key, it in self.caches if at == scope and key.startswith(prefix)]
                if kept:
                    shutil.copytree(kept[-1], given["path"])
                    break
        elif action.startswith("actions/cache/save@"):
            copy = shutil.copytree(given["path"], self.folder / "caches" / given["key"])
            self.caches.append((ref, given["key"], copy))
        else:
            assert action.startswith("github/codeql-action/upload-sarif@")
            log = json.loads(Path(given["sarif_file"]).read_text())
            sarif.validate(log)
            outcome.uploads.append(log["runs"][0]["results"])

    def run(self, checkout, ref, **inputs):
        self.runs += 1
        temp = self.folder / "temp"
        shutil.rmtree(temp, ignore_errors=True)
        temp.mkdir(parents=True)
        context = {
            **{f"inputs.{k}": inputs.get(k, it["default"]) for k, it in ACTION["inputs"].items()},
            **{"runner.temp": temp, "runner.environment": "self-hosted"},
            **{"github.run_id": self.runs, "github.run_attempt": 1, "github.ref": ref},
            "github.event.repository.default_branch": "main",
        }
        files = {f"GITHUB_{it}": temp / it for it in ("OUTPUT", "STEP_SUMMARY", "PATH")}
        env = environment(RUNNER_TEMP=temp, GITHUB_ACTION_PATH=ROOT, **files, **counted(2000))
        env["PATH"] = f"{SHERPA.parent}:{env['PATH']}"
        files["GITHUB_STEP_SUMMARY"].touch()

        outcome = Outcome()
        for step in ACTION["runs"]["steps"]:
            if not outcome.passed or not evaluate(step.get("if", "'always'"), context):
                continue
            given = step.get("with", step.get("env", {}))
            given = {name: expand(text, context) for name, text in given.items()}
            if "uses" in step:
                self.use(step["uses"], given, ref, outcome)
                continue
            assert "${{" not in step["run"], "an input must reach a script as a variable"
            files["GITHUB_OUTPUT"].write_text("")
            shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
            done = subprocess.run(
                shell, cwd=checkout, env=env | given, capture_output=True, text=True
            )
            outcome.passed = done.returncode == 0
            outcome.log += done.stdout + done.stderr
            for line in files["GITHUB_OUTPUT"].read_text().splitlines():
                name, value = line.split("=", 1)
                context[f"steps.{step['id']}.outputs.{name}"] = value
        outcome.summary = files["GITHUB_STEP_SUMMARY"].read_text()
        outcome.outputs = {k: expand(it["value"], context) for k, it in ACTION["outputs"].items()}
        return outcome
