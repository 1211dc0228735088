"""A job survives whatever happens to the command that runs it."""

import os
import re
import shutil
import signal
from collections import Counter

import pytest
from rigs.libraries import FAULTY, FAULTY_SOURCE, HEADER, PLAIN
from rigs.live import Live, json_lines, wait_for
from rigs.sherpa import run, sherpa, write_tree

OWNERS = {
    "init": "builder",
    "prepare": "builder",
    "plan": "planner",
    "synthesize": "planner",
    "build": "builder",
    "triage": "runner",
    "run": "runner",
    "trial": "runner",
    "measure": "runner",
    "summary": "planner",
}
# How often a node may finish, whatever interrupts it. The second build adds the candidate.
LIMITS = {
    "init": 1,
    "prepare": 1,
    "plan": 1,
    "synthesize": 1,
    "build": 2,
    "triage": 1,
    "measure": 1,
}

# An object is what gives the job a candidate, and so a trial.
SUM_HEADER = """
typedef struct { size_t total; } Sum;
size_t sum_double(Sum *sum);
"""
SUM_SOURCE = "size_t sum_double(Sum *sum) { return sum->total *= 2; }\n"


def started(out):
    records = json_lines(out / ".sherpa" / "services.log")
    return [record["node"] for record in records if record["message"] == "step started"]


def corpus(out):
    return {path.name for path in out.glob("fuzz/corpus/*/[0-9a-f]*")}


def finished(out):
    return Counter(re.findall(r"<- (\w+) ok", (out / "job.log").read_text()))


def interrupt_in(node, command, out, how):
    """Returns False if the job ended before the signal could reach it."""
    before = len(started(out))
    with Live(*command) as live:
        owner = live.child(f"sherpa-{OWNERS[node]}")
        wait_for(
            lambda: node in started(out)[before:] or live.process.poll() is not None,
            node,
            pause=0.001,
        )
        if live.process.poll() is not None:
            return False
        if how == signal.SIGKILL:
            os.kill(owner, signal.SIGSTOP)  # so that a quick step is still open
        assert live.end(how) == (130 if how == signal.SIGINT else -how), live.text
        return True


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_a_job_interrupted_in_every_step_is_finished(tmp_path, how):
    files = {**FAULTY, "tally.h": HEADER + SUM_HEADER, "tally.c": FAULTY_SOURCE + SUM_SOURCE}
    source = write_tree(tmp_path / "tally", files)
    out = tmp_path / "out"
    command = ["run", source, "--out", out, "--time", "5m", "--fuzz-time", "4"]
    kept, interrupted = set(), []
    for node in OWNERS:
        # A step of a few milliseconds can slip by while the one before it is interrupted.
        is_ahead = node == "run" or node not in started(out)
        if is_ahead and interrupt_in(node, command, out, how):
            interrupted.append(node)
        command = ["resume", out]
        assert kept <= corpus(out)
        kept = corpus(out)

    done = sherpa("resume", out, out=out)
    assert done.status == 1, done.text
    assert {"init", "run", "measure"} <= set(interrupted)
    assert "trial" in started(out) and done.summary["candidate"]["accepted"]
    assert kept and kept <= corpus(out)
    assert done.summary["status"] == "crash_found"
    assert len(done.summary["findings"]) == 1
    assert done.summary["coverage"]["branches"]["covered"] > 0
    assert all(finished(out)[node] <= most for node, most in LIMITS.items()), finished(out)
    assert started(out).count("prepare") <= 2


def test_a_job_killed_before_its_database_exists_is_finished_elsewhere(tmp_path):
    source = write_tree(tmp_path / "tally", PLAIN)
    with Live("run", source, "--out", tmp_path / "out", "--fuzz-time", "1") as live:
        live.child("initdb")
        live.end(signal.SIGKILL)
    moved = shutil.move(tmp_path / "out", tmp_path / "déplacé, ailleurs")

    done = sherpa("resume", moved, out=moved)
    assert (done.status, done.summary["status"]) == (0, "ok"), done.text

    steps = started(moved)
    again = sherpa("resume", moved)
    assert again.status == 0 and "No bug found" in again.stdout
    assert "has finished" in again.stderr
    assert started(moved) == steps


def test_a_service_and_the_database_are_restarted_when_they_die(tmp_path):
    source = write_tree(tmp_path / "tally", PLAIN)
    out = tmp_path / "out"
    arguments = ["run", source, "--out", out, "--fuzz-time", "4"]
    with Live(*arguments, env={"SHERPA_LEASE_SEC": "3"}) as live:
        wait_for(lambda: "run" in started(out), "fuzzing")
        second = sherpa("resume", out)
        os.kill(live.child("sherpa-runner"), signal.SIGKILL)
        os.kill(live.child("postgres"), signal.SIGQUIT)
        assert live.process.wait(timeout=120) == 0, live.text
    assert second.status == 2 and "another sherpa is working" in second.stderr
    assert finished(out)["measure"] == 1


def test_a_step_that_keeps_losing_its_worker_waits_for_a_resume(tmp_path):
    source = write_tree(tmp_path / "tally", PLAIN)
    out = tmp_path / "out"
    settings = {"SHERPA_LEASE_SEC": "3", "SHERPA_STEP_RETRIES": "1"}
    with Live("run", source, "--out", out, "--fuzz-time", "3", env=settings) as live:
        wait_for(lambda: "run" in started(out), "fuzzing")
        os.kill(live.child("sherpa-runner"), signal.SIGKILL)
        assert live.process.wait(timeout=120) == 3
        assert "lost its worker" in live.text and "sherpa resume" in live.text
    assert sherpa("resume", out).status == 0


def test_a_spent_budget_is_renewed_and_missing_files_are_named(tmp_path):
    source = write_tree(tmp_path / "tally", PLAIN)
    short = run(source, tmp_path / "out", "--time", "0.1", "--fuzz-time", "1")
    assert short.status == 3 and "more time" in short.stderr
    assert short.summary["run_error_kind"] == "workflow_time_budget_exceeded"

    with Live("resume", short.out, "--time", "5m") as live:
        wait_for(lambda: "plan" in started(short.out), "the plan")
        assert live.end(signal.SIGTERM) == 130
    shutil.rmtree(short.out / ".sherpa" / "steps")
    refused = sherpa("resume", short.out)
    assert refused.status == 3 and "working files are gone" in refused.stderr
