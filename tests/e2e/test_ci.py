"""The GitHub Action's own steps and the GitLab example's script, over a repository's history."""

import json
import shutil
import subprocess
from pathlib import Path

import yaml
from rigs.actions import Runner
from rigs.libraries import FAULTY_SOURCE, HARNESS, PLAIN, SOUND_HARNESS
from rigs.sherpa import BUILD, ROOT, commit_all, counted, environment, git, write_tree

MAIN, PULL = "refs/heads/main", "refs/pull/1/merge"
BRIEFLY = "  --jobs=2\r\n\n--report-only\n--harnesses=existing\n"
LIBRARY = {**PLAIN, "fuzz/fuzz_tally.c": HARNESS, "fuzz/fuzz_sound.c": SOUND_HARNESS}


def commit(checkout, files):
    commit_all(write_tree(checkout, files))


def corpus(outcome):
    return {path.name for path in Path(outcome.outputs["results"]).glob("fuzz/corpus/*/*")}


def test_the_action_passes_a_clean_commit_fails_a_new_bug_and_passes_a_known_one(tmp_path):
    runner, checkout = Runner(tmp_path / "runner"), tmp_path / "tally"

    commit(checkout, LIBRARY)
    clean = runner.run(checkout, MAIN, arguments=BRIEFLY)
    assert clean.passed and clean.uploads == [[]], clean.log
    first_inputs = corpus(clean)

    commit(checkout, {"tally.c": FAULTY_SOURCE})
    for ref in (PULL, MAIN):  # a pull request's run leaves the baseline as it is
        faulty = runner.run(checkout, ref, arguments=BRIEFLY)
        assert not faulty.passed and faulty.outputs["status"] == "1", faulty.log
        assert "heap-buffer-overflow" in faulty.summary and len(faulty.uploads[0]) == 1
        assert first_inputs and first_inputs <= corpus(faulty)

    commit(checkout, {"tally.c": "/* Moves every line. */\n" + FAULTY_SOURCE})
    known = runner.run(checkout, MAIN, arguments=BRIEFLY)
    assert known.passed and len(known.uploads[0]) == 1, known.log
    assert git(checkout, "status", "--porcelain") == ""


def test_the_action_takes_a_base_and_uploads_what_code_scanning_can_use(tmp_path):
    runner, checkout = Runner(tmp_path / "runner"), tmp_path / "tally"
    commit(checkout, {**LIBRARY, "tally.c": FAULTY_SOURCE})
    commit(checkout, {"README": "Counts commas.\n"})
    harmless = runner.run(checkout, PULL, arguments=BRIEFLY, base="HEAD~1")
    assert harmless.passed and len(harmless.uploads[0]) == 1, harmless.log

    sarif = Path(harmless.outputs["results"], "findings.sarif")
    log = json.loads(sarif.read_text())
    results = log["runs"][0]["results"]
    results.append({**results[0], "suppressions": [{"kind": "external"}]})
    sarif.write_text(json.dumps(log))
    printed = subprocess.check_output([ROOT / "scripts/ci_sarif.py", sarif, "my libs/"])
    (result,) = json.loads(printed)["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]["artifactLocation"]
    assert place["uri"] == "my%20libs/tally.c"


def test_the_action_fails_and_keeps_nothing_if_nothing_was_fuzzed(tmp_path):
    runner, checkout = Runner(tmp_path / "runner"), write_tree(tmp_path / "prose", {"README": ""})
    empty = runner.run(checkout, MAIN)
    assert not empty.passed and empty.outputs["status"] == "3"
    assert empty.uploads == runner.caches == []

    wrong = runner.run(checkout, MAIN, time="1; touch ran")
    assert wrong.outputs["status"] == "2" and not (checkout / "ran").exists()
    assert '--fail-on is "likely"' in runner.run(checkout, MAIN, **{"fail-on": "likely"}).log


def test_the_gitlab_example_fails_a_bug_once(tmp_path):
    prefix, checkout = tmp_path / "prefix", tmp_path / "tally"
    subprocess.run(["cmake", "--install", BUILD, "--prefix", prefix], check=True)
    job = yaml.safe_load((ROOT / "examples/ci/gitlab.yml").read_text())["fuzz"]
    env = environment(CI_COMMIT_BRANCH="main", CI_DEFAULT_BRANCH="main", TMPDIR=tmp_path)
    env |= counted(2000) | {"PATH": f"{prefix}/bin:{env['PATH']}", **job["variables"]}
    briefly = "60 --report-only --harnesses existing"
    script = "\n".join(job["script"]).replace('"$FUZZ_TIME"', briefly)
    commit(checkout, {**LIBRARY, "tally.c": FAULTY_SOURCE})

    for expected in (1, 0):
        done = subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=checkout, env=env)
        assert done.returncode == expected
        log = json.loads((checkout / job["artifacts"]["reports"]["sarif"]).read_text())
        assert len(log["runs"][0]["results"]) == 1
        assert (checkout / job["cache"]["paths"][0] / "corpus").is_dir()
        shutil.rmtree(checkout / job["artifacts"]["paths"][0])
