"""Checks a SARIF file against the 2.1.0 schema, as Microsoft's own test package has it."""

import json
import subprocess
import tarfile
import tempfile
from pathlib import Path

import jsonschema

from rigs.sherpa import BUILD

PACKAGE = "@microsoft/jest-sarif@1.0.0-beta.0"
MEMBER = "package/lib/schemas/sarif-2.1.0-rtm.5.json"
SCHEMA = BUILD / "sarif-schema-2.1.0.json"


def fetch_schema():
    with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
        subprocess.run(["npm", "pack", "--silent", PACKAGE], cwd=scratch, check=True)
        with tarfile.open(next(Path(scratch).glob("*.tgz"))) as archive:
            draft = Path(scratch) / SCHEMA.name
            draft.write_bytes(archive.extractfile(MEMBER).read())
        draft.replace(SCHEMA)


def validate(log):
    if not SCHEMA.exists():
        fetch_schema()
    jsonschema.validate(log, json.loads(SCHEMA.read_text(encoding="utf-8-sig")))


def results(out):
    """{finding's id: its result} of an output folder's valid findings.sarif."""
    log = json.loads((out / "findings.sarif").read_text())
    validate(log)
    return {it["partialFingerprints"]["sherpaFinding/v1"]: it for it in log["runs"][0]["results"]}
