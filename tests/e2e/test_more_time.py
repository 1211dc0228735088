"""A job that has finished goes on when it is given more time."""

import os
import shutil

from rigs.api import quick_job
from rigs.cluster import QUICK
from rigs.libraries import FAULTY, HARNESS
from rigs.sherpa import run, sherpa, write_tree

BY_MACHINE = {"SHERPA_PARALLEL_FUZZERS": ""}


def on_one_core():
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def test_a_folder_fuzzes_on_past_its_bug_for_all_the_time_that_it_is_given(tmp_path):
    source = write_tree(tmp_path / "tally", {**FAULTY, "fuzz/fuzz_tally.c": HARNESS})
    out = tmp_path / "out"
    flags = ["--harnesses=existing", "--report-only", "--fuzz-time=1"]
    first = run(source, out, *flags, env=BY_MACHINE).summary
    corpus = set(out.glob("fuzz/corpus/*/*"))

    limits = ["--time=8", "--fuzz-time=0"]
    job = sherpa("resume", out, *limits, out=out, env=BY_MACHINE, preexec_fn=on_one_core)
    assert job.status == 1 and job.summary["warnings"] == [], job.text
    assert [it["id"] for it in job.summary["findings"]] == [it["id"] for it in first["findings"]]
    assert job.summary["executions"] > first["executions"]
    assert job.summary["timing"]["total_sec"] > first["timing"]["total_sec"] + 4
    assert {it["batch_size"] for it in job.summary["run_batch_plan"]} == {1}
    assert corpus <= set(out.glob("fuzz/corpus/*/*"))
    log = (out / "job.log").read_text()
    assert log.count("<- build ok") == log.count("<- triage ok") == 1

    shutil.rmtree(out / ".sherpa" / "steps")
    refused = sherpa("resume", out, "--time=1m")
    assert refused.status == 2 and "--corpus" in refused.stderr
    assert "has finished" in sherpa("resume", out).stderr


def test_a_server_gives_more_time_to_a_job_or_a_task(cluster):
    api = cluster.api()
    cluster.start(QUICK)
    task = api.submit(*[quick_job("crash=1", time_budget=50)] * 2)
    job = api.finished(task)["children"][0]["job_id"]
    route = f"/api/task/{job}/resume"

    def budgets():
        figures = "spec ->> 'total_sec', spec ->> 'round_sec', state #>> '{timing,fuzz_cpu_sec}'"
        return cluster.sql(f"SELECT {figures} FROM jobs ORDER BY position")

    for body, words in [({"time_budget": -1}, "time_budget"), ([], "object"), (b"{", "JSON")]:
        reply = api.call("POST", route, body)
        assert reply.status == 400 and words in reply.json["detail"], reply.body
    assert api.ok("POST", route, {"time_budget": None})["reason"] == "already_completed"

    assert api.ok("POST", route, {"time_budget": 600, "fuzz_time": 4})["reason"] == "resuming"
    assert api.finished(job)["status"] == "resumed"
    assert budgets() == [["600", "600", "5"], ["50", "50", "1"]]

    done = sherpa("resume", task, "--server", api.url, "--fuzz-time=2")
    assert done.status == 1, done.text
    assert budgets() == [["600", "600", "7"], ["50", "50", "3"]]
    assert len(api.get(f"/api/task/{job}/findings")["items"]) == 1

    cluster.output.rename(cluster.folder / "away")
    reply = api.ok("POST", route, {"time_budget": 600})
    assert (reply["reason"], reply["status"]) == ("missing_resume_workspace", "resumed")
