"""A job's result: every report gives the same one, and none is silent about what it lacks."""

import json
import re
import signal
from pathlib import Path

from rigs import browser, sarif
from rigs.api import QUICK_SOURCE, quick_job
from rigs.cluster import QUICK
from rigs.live import Live, wait_for
from rigs.sherpa import require, run, sherpa, write_tree

HEADER = "#include <stddef.h>\nint note_read(const unsigned char *data, size_t size);\n"
SOURCE = """\
#include <stdlib.h>
#include <unistd.h>
#include "note.h"
int note_read(const unsigned char *data, size_t size)
{
    %s
    return size > 0 && data[0] == '#';
}
"""
OVERFLOW = "volatile char *cell = malloc(1); cell[size + 1] = 0; free((void *)cell);"
HARNESS = """\
#include "note.h"
int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size)
{
    note_read(data, size);
    return 0;
}
"""
FLAGS = ("--harnesses", "existing", "--report-only")


def library(folder, body, fuzzers=("one",)):
    harnesses = {f"fuzz/fuzz_{name}.c": HARNESS for name in fuzzers}
    return write_tree(folder / "note", {"note.h": HEADER, "note.c": SOURCE % body, **harnesses})


def invocation(out):
    log = json.loads((out / "findings.sarif").read_text())
    sarif.validate(log)
    return log["runs"][0]["invocations"][0]


def assert_told_everywhere(out, terminal, *texts):
    reports = {
        "terminal": terminal,
        "run_summary.md": (out / "run_summary.md").read_text().replace("\\", ""),
        "report.html": (out / "report.html").read_text(),
        "findings.sarif": json.dumps(invocation(out)),
    }
    for name, report in reports.items():
        for text in texts:
            assert text in report, f"{name}: {report}"


def test_a_crash_on_every_input_is_a_bug_or_else_a_failure(tmp_path):
    source = library(tmp_path, OVERFLOW)
    new = run(source, tmp_path / "new", *FLAGS, "--fuzz-time", 1)
    assert (new.status, new.summary["status"]) == (1, "crash_found"), new.text
    assert new.summary["last_error"] == "" and invocation(new.out)["executionSuccessful"]

    baseline = ("--baseline", new.out / "run_summary.json")
    known = run(source, tmp_path / "known", *FLAGS, "--fuzz-time", 1, *baseline)
    assert known.status == 3, known.text
    assert "crashes kept stopping the fuzzers" in known.summary["last_error"]
    assert not invocation(known.out)["executionSuccessful"]
    assert_told_everywhere(known.out, known.text, known.summary["last_error"])


def test_a_few_slow_calls_are_no_result(tmp_path):
    source = library(tmp_path, "usleep(250000);")
    job = run(source, tmp_path / "out", *FLAGS, "--time", 0, "--run-time", 1)
    assert (job.status, job.summary["status"]) == (3, "error"), job.text
    assert "No bug found" not in job.text
    (row,) = job.summary["run_details"]
    assert 0 < row["final_iteration"] == job.summary["executions"] < 1000
    assert row["final_execs_per_sec"] <= 5
    assert all(int(pace) <= 5 for pace in re.findall(r"(\d+) inputs a second", job.text))
    assert_told_everywhere(job.out, job.text, f"only {row['final_iteration']} inputs ran")


def test_fuzzers_that_never_ran_are_named(tmp_path):
    source = library(tmp_path, "", "abcde")
    write_tree(source, {"fuzz/fuzz_a.c": HARNESS.replace("return 0;", "return 0")})
    job = run(source, tmp_path / "out", *FLAGS, "--fuzz-time", 2, "--jobs", 1)
    assert (job.status, job.summary["status"]) == (0, "ok"), job.text
    ran = {row["fuzzer"] for row in job.summary["run_details"]}
    reasons = {row["fuzzer"]: row["reason"] for row in job.summary["never_ran"]}
    assert sorted([*ran, *reasons]) == [f"fuzz_{name}" for name in "abcde"]
    assert reasons.pop("fuzz_a") == "the build failed"
    assert set(reasons.values()) == {"the job ended first"}
    late = f"{len(reasons)} of 5 fuzzers never ran ({', '.join(reasons)})"
    assert_told_everywhere(job.out, job.stdout, late, "never ran (fuzz_a)")


def test_a_crash_that_waits_at_ctrl_c_is_listed_and_a_resume_judges_it(tmp_path):
    # The pause keeps the triage open for long enough.
    source = library(tmp_path, "if (size == 1 && data[0] == '!') { sleep(1); " + OVERFLOW + " }")
    write_tree(source, {"fuzz/corpus/overflow": "!"})
    out = tmp_path / "out"
    with Live("run", source, "--out", out, *FLAGS, "--fuzz-time", 2) as live:
        wait_for(lambda: "-> triage" in live.text, "the triage")
        assert live.end(signal.SIGINT) == 130
        terminal = live.text
    assert "1 crash waits for triage" in terminal and "No bug found" not in terminal
    (crash,) = json.loads((out / "run_summary.json").read_text())["untriaged"]
    assert (out / crash["input"]).read_bytes().startswith(b"!")
    assert_told_everywhere(out, terminal, "heap-buffer-overflow", crash["input"])

    (out / "job.log").unlink()
    (out / "job.log").mkdir()
    # A fuzzer that sleeps would take minutes to spend its CPU time.
    done = sherpa("resume", out, "--time=15", out=out)
    assert "job.log is incomplete: Is a directory" in done.stdout
    assert done.status == 1 and done.summary["untriaged"] == [], done.text


def test_the_api_and_the_console_list_a_stopped_jobs_crash(cluster):
    require(not browser.obstacle(), browser.obstacle())
    api = cluster.api()
    cluster.start(QUICK)
    task = api.submit(quick_job("crash=1", "hold=triage", "fuzzers=3", fuzz_time=1))

    def progress():
        return api.get(f"/api/task/{task}/progress")["items"][0]

    wait_for(lambda: progress()["untriaged"], "the crash")
    api.ok("POST", f"/api/task/{task}/stop")
    assert not api.finished(task)["children"][0]["result"]["crash_found"]
    assert [crash["signature"] for crash in progress()["untriaged"]] == ["scripted"]
    assert len(progress()["never_ran"]) == 2
    assert "1 crash waits for triage" in sherpa("status", task, "--server", api.url).stdout

    with browser.chromium() as chromium, browser.Visitor(chromium, api.url) as user:
        user.page.goto(f"/tasks/{task}")
        user.sees("1 crash waits for triage", "No verdict yet", "2 of 3 fuzzers never ran")
        user.press("link", "Findings")
        user.sees("1 crash waits for triage", "scripted")
        browser.expect(user.page.get_by_text("No findings")).to_have_count(0)


def test_a_missing_summary_or_measurement_is_told(cluster):
    api = cluster.api()
    cluster.start(QUICK)
    task = api.submit(quick_job("fail=measure"), quick_job("fail=summary"))
    unmeasured, unreported = api.finished(task)["children"]
    assert (unmeasured["status"], unreported["status"]) == ("success", "error")
    told = sherpa("status", unmeasured["job_id"], "--server", api.url).stdout
    assert "Warning   measuring coverage failed: measure fails as scripted" in told

    # As if it were left from before a resume.
    stale = {"run_summary.json": json.dumps({"status": "ok", "run_details": [{}]})}
    write_tree(Path(unreported["workflow_repo_root"]), stale)
    told = sherpa("status", unreported["job_id"], "--server", api.url).stdout
    assert "summary fails as scripted" in told and "Report" not in told

    # The quick nodes write no summary.
    lacking = sherpa("run", QUICK_SOURCE, "--server", api.url, "--fuzz-time", 1, "--json")
    assert (lacking.status, lacking.stdout) == (3, ""), lacking.text
    assert "cannot read run_summary.json" in lacking.stderr
