"""A look-up of a name that never returns."""

import os
import shlex
import subprocess

import pytest
from rigs.cluster import Member
from rigs.live import wait_for
from rigs.sherpa import BUILD, environment

URL = "https://hangs.invalid/lib.git"


@pytest.fixture
def hanging(tmp_path):
    """The start of a command that finds names only in a hosts file, a pipe that nobody opens."""
    os.mkfifo(tmp_path / "hosts")
    (tmp_path / "nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files\n")
    mounts = [
        shlex.join(["mount", "--bind", str(tmp_path / name), f"/etc/{name}"])
        for name in ("hosts", "nsswitch.conf")
    ]
    private = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    return [*private, "sh", "-c", " && ".join([*mounts, 'exec "$@"']), "sh"]


def start(cluster, hanging, program, **settings):
    env = environment(**{**cluster.settings, **settings})
    log = cluster.folder / f"{program}.log"
    cluster.members.append(Member([*hanging, BUILD / "bin" / program], env, log))
    return cluster.members[-1]


def test_a_submission_is_answered_and_its_job_can_be_stopped(cluster, hanging):
    service = start(cluster, hanging, "sherpa-api")
    api = service.ready()
    jobs = [{"code_url": URL.replace("hangs", f"hangs{number}")} for number in range(100)]
    refused = api.call("POST", "/api/task", {"jobs": [*jobs, {"code_url": "http://127.1:1/x"}]})
    assert refused.status == 400 and "jobs[100].code_url" in refused.json["detail"]

    task = api.submit({"code_url": URL})
    builder = start(cluster, hanging, "sherpa-builder", SHERPA_SANDBOX="bwrap")
    init = "SELECT status, outcome FROM steps WHERE node = 'init'"
    wait_for(lambda: cluster.sql(init)[0][0] == "running", "the fetch")
    api.ok("POST", f"/api/task/{task}/stop")
    wait_for(lambda: cluster.sql(init) == [["done", "cancelled"]], "the fetch to end", timeout=12)
    assert builder.stop() == service.stop() == 0


def test_a_service_gives_up_on_its_database_and_the_command_on_its_server(cluster, hanging):
    url = "postgresql://hangs.invalid/sherpa"
    service = start(cluster, hanging, "sherpa-api", SHERPA_DATABASE_URL=url, SHERPA_LEASE_SEC="3")
    command = [*hanging, BUILD / "bin/sherpa", "list", "--server", "http://hangs.invalid"]
    env = environment(no_proxy="*")
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=40)
    assert done.returncode == 2 and "does not answer" in done.stderr
    wait_for(lambda: "name resolves" in service.log.read_text(), "the complaint", timeout=40)
    assert service.http.get("/healthz") == {"ok": True}
