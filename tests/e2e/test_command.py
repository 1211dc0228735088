"""The command line: its messages, its exit statuses and what it shows."""

import json
import os
import pty
import re
import shlex
import subprocess

import pytest
from rigs.libraries import FAULTY_SOURCE, HEADER, PLAIN
from rigs.sherpa import BUILD, ROOT, SHERPA, counted, environment, run, sherpa, write_tree


def test_help_and_version():
    assert re.fullmatch(r"sherpa \d+\.\d+\.\d+\n", sherpa("--version").stdout)
    assert all(word in sherpa("--help").stdout for word in ("run", "resume", "doctor"))
    assert "--fuzz-time" in sherpa("run", "--help").stdout
    assert sherpa().status == 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["rnu"], ["rnu", "--help"]),
        (["run"], ["SOURCE", "--help"]),
        (["run", ".", "--colour"], ["--colour", "--help"]),
        (["run", ".", "--time"], ["--time"]),
        (["run", ".", "--time", "soon"], ["--time", "10m"]),
        (["run", ".", "--jobs", "0"], ["--jobs", "from 1"]),
        (["run", ".", "--harnesses", "all"], ["--harnesses", "generated"]),
        (["run", ".", "--subdir", "../x"], ["--subdir", "within"]),
        (["run", ".", "--sandbox", "none"], ["--sandbox", "bwrap"]),
        (["run", ".", "--out", "."], ["--out", "source itself"]),
        (["run", "gopher://me:hunter2@git.invalid/x"], ["scheme", "https"]),
        (["https://me:hunter2@git.invalid/x"], ["not a command"]),
        (["resume", "."], ["not the output folder"]),
    ],
)
def test_bad_usage_gets_one_message_and_writes_nothing(tmp_path, arguments, words):
    done = sherpa(*arguments, cwd=tmp_path)
    assert (done.status, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.text
    assert all(word in done.stderr for word in words), done.stderr
    assert "hunter2" not in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_bad_setting_is_named():
    done = sherpa("doctor", env={"SHERPA_PARALLEL_FUZZERS": "many"})
    assert done.status == 2 and "SHERPA_PARALLEL_FUZZERS" in done.stderr


def test_doctor_tries_the_sandbox_and_the_toolchain():
    healthy = sherpa("doctor")
    assert healthy.status == 0 and "clang version" in healthy.stdout, healthy.text
    broken = sherpa("doctor", env={"SHERPA_SANDBOX": "docker"})
    assert broken.status == 2 and re.search(r"FAIL +sandbox .*DOCKER_HOST", broken.stdout)


def test_a_users_files_are_never_overwritten(tmp_path):
    source = write_tree(tmp_path / "tally", PLAIN)
    out = write_tree(tmp_path / "out", {"src/mine.c": "mine"})
    done = run(source, out)
    assert done.status == 2 and "would overwrite" in done.stderr
    assert [path.name for path in out.rglob("*")] == ["src", "mine.c"]


def test_json_and_a_second_try_in_the_same_folder(tmp_path):
    source = write_tree(tmp_path / "tally", PLAIN)
    out = tmp_path / "out"
    assert run(source, out, "--subdir", "typo").status == 3

    done = run(source, out, "--json", "--fuzz-time", "1", "--report-only")
    assert done.status == 0, done.text
    assert json.loads(done.stdout) == done.summary
    assert done.summary["plan_policy"]["fix_on_crash"] is False
    assert "\x1b" not in done.stderr and "<- prepare ok" in done.stderr
    lines = [line for line in (out / "job.log").read_text().splitlines() if "[wf " in line]
    assert lines[0] == "[wf step=1 last=- next=-] -> init"
    assert re.search(r"<- init ok .*repo_root=.* dt=[\d.]+m?s$", lines[1])
    assert lines[-1].endswith("workflow end status=ok")

    third = run(source, out)
    assert third.status == 2 and "sherpa resume" in third.stderr


def test_several_sources_get_a_folder_each(tmp_path):
    clean = write_tree(tmp_path / "clean", PLAIN)
    faulty = write_tree(tmp_path / "faulty", {"tally.h": HEADER, "tally.c": FAULTY_SOURCE})
    done = sherpa("run", clean, faulty, env=counted(2000), cwd=tmp_path)
    assert done.status == 1, done.text
    assert "No bug found in clean" in done.stdout and "Found 1 bug in faulty" in done.stdout
    folders = sorted(tmp_path.glob("output/[a-z]*"))
    assert [re.sub("[0-9a-f]{8}$", "", path.name) for path in folders] == ["clean-", "faulty-"]
    assert sherpa("resume", folders[0]).status == 0


def test_a_terminal_shows_the_job_live(tmp_path):
    source = write_tree(tmp_path / "tally", PLAIN)
    ours, theirs = pty.openpty()
    command = [SHERPA, "run", source, "--out", tmp_path / "out", "--fuzz-time", "3"]
    with subprocess.Popen(command, env=environment(TERM="xterm"), stdout=theirs, stderr=theirs):
        os.close(theirs)
        shown = subprocess.run(["cat"], stdin=ours, capture_output=True).stdout.decode()
    os.close(ours)
    assert re.search(r"tally +prepare +[█░]{24} 0:\d\d / 15:00", shown)
    assert re.search(r"coverage +\d+% \(\d+ edges\) +\d+ exec/s", shown)
    assert "✓ measure" in shown and "Next " in shown


@pytest.mark.parametrize("megabytes", [4, 32], ids=["at-the-start", "in-a-step"])
def test_a_full_disk(tmp_path, megabytes):
    source = write_tree(tmp_path / "tally", {**PLAIN, "manual.pdf": os.urandom(20 << 20)})
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "none", str(disk)]
    job = [str(SHERPA), "run", str(source), "--out", str(disk / "out")]
    if os.geteuid() == 0:
        private = ["unshare", "--mount"]
    else:  # root for the mount only
        private = ["unshare", "--mount", "--map-root-user"]
        job = ["unshare", f"--map-user={os.getuid()}", f"--map-group={os.getgid()}", *job]
    script = f"{shlex.join(mount)} && exec {shlex.join(job)}"
    done = subprocess.run(
        [*private, "sh", "-c", script], env=environment(), capture_output=True, text=True
    )
    messages = [line for line in done.stderr.splitlines() if line.startswith("sherpa:")]
    assert done.returncode == 3 and len(messages) == 1, done.stderr
    assert re.search("is full|No space left", messages[0]) and "Free some disk" in messages[0]


def test_without_apt_the_packages_are_named(tmp_path):
    for tool in ("dirname", "tr"):
        (tmp_path / tool).symlink_to(f"/usr/bin/{tool}")
    done = subprocess.run(
        [ROOT / "scripts" / "setup", "run"], env={"PATH": tmp_path}, capture_output=True, text=True
    )
    assert done.returncode == 2
    assert all(name in done.stderr for name in ("no apt", "cmake", "bubblewrap", "libpq-dev"))


def test_the_settings_page_is_current():
    assert sherpa("settings").stdout == (ROOT / "docs" / "settings.md").read_text(), "make docs"


def test_the_commands_page_is_current():
    page = subprocess.check_output([ROOT / "scripts/commands-page", SHERPA], text=True)
    assert page == (ROOT / "docs" / "commands.md").read_text(), "make docs"


def test_a_whole_job_is_clean_under_the_sanitizers(tmp_path):
    source = write_tree(tmp_path / "tally", {"tally.h": HEADER, "tally.c": FAULTY_SOURCE})
    reports = f"log_path={tmp_path}/report"
    done = subprocess.run(
        [BUILD / "sanitize/bin/sherpa", "run", source, "--out", tmp_path / "out"],
        env=environment(ASAN_OPTIONS=reports, UBSAN_OPTIONS=reports, **counted(2000)),
        capture_output=True,
        text=True,
    )
    assert [path.read_text() for path in tmp_path.glob("report*")] == []
    assert done.returncode == 1 and "Found 1 bug" in done.stdout, done.stderr
