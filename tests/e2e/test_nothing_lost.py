"""Sherpa deletes only what it can show that it wrote, and a damaged cache costs only time."""

import os
import re
import shutil
import subprocess

import pytest
from rigs.libraries import FAULTY_SOURCE, HARNESS, HEADER, PLAIN
from rigs.sherpa import BUILD, ROOT, environment, git, run, sherpa, write_tree

LIBRARY = {
    "tally.h": HEADER,
    "tally.c": FAULTY_SOURCE,
    "fuzz/tally_fuzzer.c": HARNESS,
    "NEWS": "one\r\ntwo\r\n",
    "old.txt": "old\n",
}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def fuzz(folder, out):
    flags = ["--harnesses", "existing", "--corpus", folder / "seeds", "--report-only"]
    cache = {"SHERPA_CACHE_MB": "500", "SHERPA_CACHE_DIR": str(folder / "cache")}
    return run(folder / "tally", out, *flags, "--fuzz-time", "1", env=cache)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A folder with a library, a cache, and the `results` of a job that found its bug."""
    folder = tmp_path_factory.mktemp("finished")
    write_tree(folder / "tally", LIBRARY)
    write_tree(folder / "seeds", {"bang": "!"})
    done = fuzz(folder, folder / "results")
    assert done.status == 1, done.text
    return folder


@pytest.fixture
def results(finished, tmp_path):
    skip = shutil.ignore_patterns("db")
    return shutil.copytree(finished / "results", tmp_path / "results", symlinks=True, ignore=skip)


@pytest.mark.parametrize("name", ["unreproducible", "false_positive", "challenge_bundle"])
def test_a_folder_with_a_bundles_name_is_the_users(tmp_path, name):
    source = write_tree(tmp_path / name / "tally", PLAIN)
    before = contents(tmp_path)
    done = run(source, tmp_path)
    assert done.status == 2 and f'"{name}"' in done.stderr
    assert contents(tmp_path) == before


def test_a_result_without_its_fuzz_folder_is_kept(finished, results):
    shutil.rmtree(results / "fuzz")
    before = contents(results)
    done = run(finished / "tally", results)
    assert done.status == 2 and "already holds a job" in done.stderr
    assert contents(results) == before


def test_a_failed_job_is_replaced_only_while_it_holds_nothing_of_the_users(tmp_path):
    source, out = write_tree(tmp_path / "tally", PLAIN), tmp_path / "out"
    assert run(source, out, "--subdir", "typo").status == 3
    for path, named in [("src/tally.c",) * 2, ("src/notes",) * 2, ("findings/notes", "findings")]:
        copy = shutil.copytree(out, tmp_path / path.replace("/", "-"))
        before = contents(write_tree(copy, {path: "mine"}))
        done = run(source, copy)
        assert done.status == 2 and f'"{named}"' in done.stderr
        assert contents(copy) == before
    assert run(out / "src", out).status == 2 and (out / "src" / "tally.c").is_file()

    write_tree(out, {"run_summary.md": "mine", "fix.patch": "mine", "unreproducible/a": "mine"})
    assert sherpa("resume", out).status == 3
    for path in ["set-aside/1/run_summary.md", "fix.patch", "unreproducible/a"]:
        assert (out / path).read_text() == "mine"
    assert (out / "run_summary.md").read_text() != "mine"
    assert "kept as set-aside/1/run_summary.md" in (out / "job.log").read_text()


def test_the_build_script_empties_no_folder_that_it_did_not_make(results):
    before = contents(results)
    command = ["python3", "fuzz/build.py", "--clean", "--work", "."]
    done = subprocess.run(command, cwd=results, capture_output=True, text=True)
    assert done.returncode == 1 and "already has src" in done.stdout
    assert contents(results) == before


def test_step_4_of_the_guide_keeps_the_edits_made_since_the_run(results, tmp_path):
    git(tmp_path, "init", "--quiet")
    since = {"tally.h": HEADER + "/* since */\n", "tally.c": "/* since */\n" + FAULTY_SOURCE}
    checkout = write_tree(tmp_path / "tinyconf", {**LIBRARY, **since, "new.c": "since\n"})
    patch = "--- a/NEWS\n+++ b/NEWS\n@@ -1,2 +1,2 @@\n one\r\n-two\r\n+three\r\n"
    write_tree(results, {"fix.patch": patch})
    added = os.fsdecode(b"caf\xe9\n.txt")
    mended = FAULTY_SOURCE.replace("data[size]", "data[size - 1]")
    write_tree(results / "src", {"tally.c": mended, added: "added\n"})
    (results / "src" / "old.txt").unlink()

    step = (ROOT / "docs" / "guide.md").read_text().split("\n## Trying a fix")[1]
    script = "".join(re.findall(r"```sh\n(.*?)```", step, re.DOTALL))
    env = environment(PATH=f"{BUILD / 'bin'}:{os.environ['PATH']}")
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=env, check=True)

    assert (checkout / "tally.c").read_text() == "/* since */\n" + mended
    assert (checkout / "tally.h").read_text() == since["tally.h"]
    assert (checkout / "new.c").read_text() == "since\n"
    assert (checkout / "NEWS").read_bytes() == b"one\r\nthree\r\n"
    assert (checkout / added).read_text() == "added\n" and not (checkout / "old.txt").exists()


def blank(path):
    """Damages a file and keeps its size. The copies that are linked to it stay whole."""
    status = path.stat()
    path.unlink()
    path.write_bytes(bytes(status.st_size))
    path.chmod(status.st_mode)


def test_a_build_cache_that_is_corrupt_heals(finished, tmp_path):
    files = [path for path in finished.glob("cache/builds/*/files/**/*") if path.is_file()]
    archives = [path for path in files if path.name == "library.a"]
    for path in files:
        blank(path)
    done = fuzz(finished, tmp_path / "again")
    assert done.status == 1, done.text
    assert archives and all(path.read_bytes().startswith(b"!<arch>") for path in archives)
