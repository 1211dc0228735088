"""The command as a client of a server."""

import json
import re
import signal
import socket
import subprocess

from rigs.api import quick_job
from rigs.cluster import QUICK, WORKERS
from rigs.libraries import FAULTY_SOURCE, HEADER
from rigs.live import Live, wait_for
from rigs.sherpa import counted, run, sherpa, write_tree

TOKEN = {"SHERPA_API_TOKEN": "token-0123456789"}


def test_a_real_job_runs_on_a_server_and_its_results_come_back(cluster, tmp_path):
    api = cluster.api(**TOKEN, **counted(2000))
    for worker in WORKERS:
        cluster.start(worker)
    source = write_tree(tmp_path / "tally", {"tally.h": HEADER, "tally.c": FAULTY_SOURCE})
    done = run(source, tmp_path / "copy", "--server", api.url, "--json", env=TOKEN)
    assert done.status == 1, done.text
    assert json.loads(done.stdout) == done.summary
    reproduced = subprocess.run(["python3", done.out / "reproduce.py"], capture_output=True)
    assert (
        reproduced.returncode == 1
        and b"heap-buffer-overflow" in reproduced.stdout + reproduced.stderr
    )

    id = re.search("task ([0-9a-f]{32})", done.stderr)[1]
    assert "Found 1 bug" in sherpa("status", id, "--server", api.url, env=TOKEN).stdout
    assert [row["crash_found"] for row in api.task(id)["children"][0]["run_details"]] == [True]


def test_list_logs_stop_and_resume(cluster):
    api = cluster.api()
    cluster.start(QUICK)
    env = {"SHERPA_SERVER": api.url + "/"}
    assert "No task yet" in sherpa("list", env=env).stdout
    id = api.submit(quick_job("sleep.run=600"))

    with Live("logs", "--follow", id.upper(), env=env) as logs:
        wait_for(lambda: "-> run" in logs.text, "the log")
        assert re.search(f"{id} +running", sherpa("list", env=env).stdout)
        assert re.search(r"running.*\n +lib +run ", sherpa("status", id, env=env).stdout)
        assert f"sherpa resume {id}" in sherpa("stop", id, env=env).stdout
        assert logs.process.wait(timeout=60) == 0
        assert logs.text == api.task(id)["children"][0]["log"] == sherpa("logs", id, env=env).stdout

    with Live("resume", id, env=env) as resumed:
        wait_for(lambda: "-> run" in resumed.text, "the resume")
        assert resumed.end(signal.SIGINT) == 130
        assert "-> init" not in resumed.text and "sherpa resume" in resumed.text
    assert (
        json.loads(sherpa("status", id, "--json", env=env).stdout)["error"] == "cancelled by user"
    )


def test_an_interrupt_that_cannot_reach_the_server_claims_no_stop(cluster):
    api = cluster.api()
    cluster.start(QUICK)
    id = api.submit(quick_job("sleep.run=600"))
    api.until(id, lambda task: "-> run" in task["children"][0]["log"])
    api.ok("POST", f"/api/task/{id}/stop")
    api.finished(id)
    with Live("resume", id, "--server", api.url) as resumed:
        wait_for(lambda: "-> run" in resumed.text, "the resume")
        cluster.members[0].stop(signal.SIGKILL)
        assert resumed.end(signal.SIGINT) == 130
        assert "may still be running" in resumed.text and ": stopped" not in resumed.text


def test_each_trouble_gets_one_message(cluster):
    api = cluster.api(**TOKEN, SHERPA_ALLOW_LOCAL="0")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = f"http://127.0.0.1:{closed.getsockname()[1]}"
        for arguments, env, words in [
            (["list", "--server", nowhere], {}, "sherpa up"),
            (["list", "--server", "localhost"], {}, "http://"),
            (["list", "--server", api.url], {}, "SHERPA_API_TOKEN"),
            (["status", "12", "--server", api.url], TOKEN, "sherpa list"),
            (["stop", "0" * 32, "--server", api.url], TOKEN, "no task or job"),
            (["run", ".", "--server", api.url], TOKEN, "local"),
            (["run", ".", "--server", api.url, "--jobs=3"], TOKEN, "--jobs"),
        ]:
            done = sherpa(*arguments, env=env)
            assert (done.status, done.stderr.count("\n")) == (2, 1) and words in done.stderr, (
                done.text
            )
