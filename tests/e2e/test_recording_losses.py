"""A recording that goes wrong costs a job nothing else."""

import signal
from pathlib import Path

from rigs.api import quick_job
from rigs.cluster import QUICK
from rigs.libraries import JAR_HEADER, JAR_SOURCE
from rigs.ossfuzz import export
from rigs.sherpa import write_tree

OTHER_NODES = "--nodes=init,prepare,plan,synthesize,build,run,triage,measure,summary"
JAR_TEST = """\
#include "jar.h"
int main(void)
{
    Jar *jar = jar_parse("a=1");
    jar_add(jar, 7341);
    jar_shake(jar);
    jar_free(jar);
    return 0;
}
"""


def test_a_job_goes_on_if_observe_is_not_served_or_keeps_losing_its_worker(cluster):
    cluster.settings.update(SHERPA_LEASE_SEC="2", SHERPA_STEP_RETRIES="1")
    api = cluster.api(SHERPA_OBSERVE_SEC="1")
    cluster.start(QUICK, OTHER_NODES)
    observer = cluster.start(QUICK, "--nodes=observe")
    observer.ready()
    job = quick_job("programs=1", "hold=observe", "crash=1", fuzz_time=8)
    lost = api.task(api.submit(job))["children"][0]["job_id"]
    api.until(lost, lambda it: "-> observe" in (it["log"] or ""))
    observer.stop(signal.SIGKILL)
    unserved = api.task(api.submit(job))["children"][0]["job_id"]

    for id, cause in [(lost, "lost its worker"), (unserved, "no builder serves")]:
        ended = api.finished(id, timeout=30)
        assert ended["status"] == "success" and cause in ended["log"], ended["log"]
        assert "<- triage ok" in ended["log"]
    assert cluster.sql("SELECT state #>> '{timing,fuzz_cpu_sec}' FROM jobs") == [["8"], ["8"]]


def test_a_job_that_stops_before_its_new_harness_is_tried_exports_the_last_one(cluster, tmp_path):
    files = {"jar.h": JAR_HEADER, "jar.c": JAR_SOURCE, "tests/test_jar.c": JAR_TEST}
    source = write_tree(tmp_path / "jar", files)
    api = cluster.api()
    builder = cluster.start("sherpa-builder", "--nodes=init,prepare,build")
    for program in ("sherpa-planner", "sherpa-runner"):
        cluster.start(program)
    task = api.submit({"code_url": str(source), "fuzz_time": 8, "report_only": True})
    id = api.task(task)["children"][0]["job_id"]

    def has_had(text, times):
        return api.until(id, lambda it: (it["log"] or "").count(text) >= times)

    out = Path(has_had("<- trial ok", 1)["workflow_repo_root"])
    builder.stop()
    cluster.start("sherpa-builder", "--nodes=observe")
    has_had("<- synthesize ok", 2)
    api.ok("POST", f"/api/task/{id}/stop")
    api.finished(id)

    (out / "fuzz/fuzz_operations.c").write_text("This one has never been compiled.")
    done = export(out, "oss-fuzz", tmp_path / "project", "--operations", "--fuzz-time=0")
    assert done.status == 0, done.text
    assert "jar_shake(" in next((tmp_path / "project").rglob("fuzz_operations.c")).read_text()
    assert '"fuzz_operations"' in next((tmp_path / "project").rglob("recipe.json")).read_text()
