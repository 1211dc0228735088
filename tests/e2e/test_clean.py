"""`sherpa clean`, and what can be done with a folder afterwards."""

import fcntl
import json
import re
import shutil

import pytest
from rigs.libraries import FAULTY, HARNESS, SOUND_HARNESS
from rigs.releases import FORMATS, release
from rigs.sherpa import run, sherpa, write_tree


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    files = {**FAULTY, "fuzz/fuzz_tally.c": HARNESS, "fuzz/fuzz_sound.c": SOUND_HARNESS}
    flags = ("--harnesses=existing", "--report-only")
    job = run(write_tree(folder / "tally", files), folder / "out", *flags, runs=2000)
    assert job.status == 1, job.text
    return job


@pytest.fixture
def out(finished, tmp_path):
    return shutil.copytree(finished.out, tmp_path / "out", symlinks=True)


def files_in(out):
    paths = (it for it in out.rglob("*") if it.is_file())
    return {str(it.relative_to(out)): it.read_bytes() for it in paths}


def test_a_job_keeps_no_history_and_only_its_own_database(finished):
    assert not list(finished.out.glob(".sherpa/steps/**/*.history"))
    assert len(list(finished.out.glob(".sherpa/db/base/[0-9]*"))) == 1


def test_the_results_stay_and_still_work(finished, out, tmp_path):
    write_tree(out, {"fuzz/out/notes.txt": "mine"})
    before = files_in(out)
    done = sherpa("clean", out)
    assert done.status == 0 and re.match(r"Freed \d+\.\d\sMB in ", done.stdout)

    after = files_in(out)
    [finding] = finished.summary["findings"]
    [gone] = [it for it in before if after.get(it) != before[it] and not it.startswith(".sherpa")]
    assert gone.startswith("fuzz/out/") and gone.endswith("fuzz_sound")
    assert {it.name for it in (out / ".sherpa").iterdir()} == {"job.json", "lock", "sharing"}
    assert sherpa("clean", out).stdout.split()[:3] == ["Freed", "0", "bytes"]

    assert sherpa("reproduce", "--no-build", out / finding["dir"]).status == 1
    export = sherpa("export", out, "--format=clusterfuzzlite", "--to", tmp_path / "lite")
    assert export.status == 0, export.text
    resumed = sherpa("resume", out, "--time=10")
    assert resumed.status == 2 and f"tally --corpus {out}" in resumed.stderr
    assert "`sherpa clean` removes the original" in sherpa("diff", out).stderr
    assert files_in(out) == after


def test_a_folder_of_the_released_version(tmp_path):
    flags = ("--harnesses=existing", "--report-only", "--fuzz-time=1")
    source = write_tree(tmp_path / "tally", {**FAULTY, "fuzz/fuzz_tally.c": HARNESS})
    out = tmp_path / "out"
    job = run(source, out, *flags, program=release(FORMATS[1]).sherpa)
    before = files_in(out)
    assert sherpa("clean", out).status == 0 and not (out / ".sherpa/db").exists()
    lost = before.items() - files_in(out).items()
    assert all(name.startswith((".sherpa/", "fuzz/out/")) for name, _ in lost)
    assert sherpa("reproduce", out / job.summary["findings"][0]["dir"]).status == 1


def test_edits_stay_and_can_be_printed(out):
    write_tree(out, {"src/new.c": "int added;\n"})
    [fuzzer] = out.glob("fuzz/out/*fuzz_sound")
    fuzzer.write_text("my own build")
    assert sherpa("clean", out).status == 0
    assert "+int added;" in sherpa("diff", out).stdout and fuzzer.exists()


def test_it_refuses_what_is_not_a_finished_job(out):
    before = files_in(out)

    def refusal(folder):
        done = sherpa("clean", folder)
        assert done.status == 2 and files_in(out) == before
        return done.stderr

    assert "is not the output folder of a job" in refusal(out / "src")
    with open(out / ".sherpa/lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "a job is running" in refusal(out)
    (out / ".sherpa/steps/1000-run-1").mkdir()
    assert "`sherpa resume` first" in refusal(out)


def test_a_shared_database_goes_with_the_last_of_its_jobs(out, tmp_path):
    state = tmp_path / ".sherpa-0123abcd"
    state.mkdir()
    (out / ".sherpa/db").rename(state / "db")
    stored = json.loads((out / ".sherpa/job.json").read_text())
    jobs = [out, shutil.copytree(out, tmp_path / "other", symlinks=True)]
    for job in jobs:
        shared = {**stored, "folder": job.name, "state": state.name}
        (job / ".sherpa/job.json").write_text(json.dumps(shared))
    assert [sherpa("clean", job).status == 0 and state.exists() for job in jobs] == [True, False]
    assert all(json.loads((job / ".sherpa/job.json").read_text())["cleaned"] for job in jobs)
