"""`sherpa up`, with real jobs, as curl and kcat see it."""

import json
import os
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack

import pytest
from rigs import kafka
from rigs.api import Api, quick_job
from rigs.cluster import QUICK
from rigs.libraries import PLAIN
from rigs.live import Live, is_alive, wait_for
from rigs.sherpa import require, sherpa, write_tree

SERVICES = {"sherpa-api", "sherpa-builder", "sherpa-planner", "sherpa-runner", "sherpa-fixer"}


@pytest.fixture(autouse=True)
def has_kafka():
    require(not kafka.obstacle(), kafka.obstacle())


class Up(Live):
    def __init__(self, folder, **env):
        self.port, kafka_port = kafka.free_ports(2)
        self.api = Api(self.port)
        self.kafka = kafka.Kcat(env.get("SHERPA_KAFKA_BROKERS", f"127.0.0.1:{kafka_port}"))
        flags = ["--state", folder / "state", "--port", self.port, "--kafka-port", kafka_port]
        env["SHERPA_OUTPUT_DIR"] = str(folder / "output")
        super().__init__("up", *flags, "--allow-local", env=env)

    def ready(self):
        def answers():
            assert self.process.poll() is None, self.text
            try:
                return self.api.call("GET", "/readyz").status == 200
            except OSError:
                return False

        wait_for(answers, "sherpa up", timeout=300)
        return self.api

    def curl(self, body):
        command = ["curl", "--silent", "--fail", "--noproxy", "*", "--json", json.dumps(body)]
        return json.loads(subprocess.check_output([*command, f"{self.api.url}/api/task"]))["job_id"]


def job(folder, files, **fields):
    return {"code_url": str(write_tree(folder, files)), "fuzz_time": 1, **fields}


def statuses(task):
    return [task["status"], *(child["status"] for child in task["children"])]


def read_events(up, task):
    def ended():
        events = list({event["id"]: event for event in up.kafka.events(task)}.values())
        return events and events[-1]["type"] == "sherpa.task.finished" and events

    return wait_for(ended, "the task's last event")


def test_curl_and_kcat_submit_tasks_and_kcat_reads_their_events(tmp_path):
    good = job(tmp_path / "tally", PLAIN)
    empty = job(tmp_path / "prose", {"README": "No code."})
    with Up(tmp_path) as up:
        api = up.ready()
        assert {"sherpa.tasks.submit", "sherpa.tasks.rejected", "sherpa.events"} < up.kafka.topics()
        wait_for(lambda: api.url in up.text and up.kafka.address in up.text, "the addresses")
        assert SERVICES | {"java", "postgres"} <= set(up.children().values())

        up.kafka.produce("sherpa.tasks.submit", ("nightly", {"jobs": [good, good]}))
        by_kcat = wait_for(up.kafka.events, "the first event")[0]["data"]["task_id"]
        # While its broker is away, a task is stored and waits.
        broker = up.child("java")
        os.kill(broker, signal.SIGSTOP)
        by_curl = up.curl({"jobs": [empty, good]})
        os.kill(up.child("sherpa-fixer"), signal.SIGKILL)
        wait_for(lambda: "sherpa-fixer ended" in up.text, "the death of a service")
        assert statuses(api.task(by_curl))[1:] == ["queued", "queued"]
        os.kill(broker, signal.SIGKILL)

        assert statuses(api.finished(by_kcat, timeout=300)) == ["success"] * 3
        assert statuses(api.finished(by_curl, timeout=300)) == ["error", "error", "success"]
        for task, key in [(by_kcat, "nightly"), (by_curl, "")]:
            events = read_events(up, task)
            assert [event["sequence"] for event in events] == list(range(1, len(events) + 1))
            assert {(it["specversion"], it["source"]) for it in events} == {("1.0", "/sherpa")}
            assert {(it["data"]["task_id"], it["data"]["key"]) for it in events} == {(task, key)}
            types = [event["type"] for event in events]
            assert types[0] == "sherpa.task.accepted" and types.count("sherpa.job.finished") == 2
            assert events[-1]["data"]["status"] == api.task(task)["status"]
        endless = api.submit({**good, "fuzz_time": 3600})
        assert up.end(signal.SIGINT) == 0

    with Up(tmp_path) as up:
        assert statuses(up.ready().task(endless)) == ["running", "recoverable"]
        assert read_events(up, by_kcat)
        up.end(signal.SIGKILL)


def test_given_servers_are_used_and_only_deserted_jobs_are_suspended(tmp_path, broker, cluster):
    cluster.settings.update(broker.env)
    servers = {**broker.env, "SHERPA_DATABASE_URL": cluster.database_url}
    api = cluster.api()
    cluster.start(QUICK)
    theirs = api.submit(quick_job("sleep.init=3600"))
    api.until(theirs, lambda task: statuses(task) == ["running", "running"])
    with Up(tmp_path, **servers) as up:
        assert statuses(up.ready().task(theirs)) == ["running", "running"]
        assert set(up.children().values()) == SERVICES
        api.ok("POST", f"/api/task/{theirs}/stop")
        api.finished(theirs)
        for member in cluster.members:
            member.stop()

        ours = up.api.submit(job(tmp_path / "tally", PLAIN, fuzz_time=3600))
        up.api.until(ours, lambda task: statuses(task)[1] == "running")
        dead = up.child("sherpa-api")
        os.kill(dead, signal.SIGKILL)
        wait_for(lambda: not is_alive(dead), "the API to die")
        assert statuses(up.ready().task(ours))[1] == "running"
        up.end(signal.SIGKILL)

    with Up(tmp_path, **servers) as up:
        assert statuses(up.ready().task(ours))[1] == "recoverable"
        last = cluster.sql("SELECT to_nodes::text, step FROM decisions ORDER BY id DESC LIMIT 1")
        assert last == [["[]", ""]], "those who follow the events hear of it"
        assert up.api.ok("POST", f"/api/task/{ours}/resume")["accepted"]
        assert up.end(signal.SIGTERM) == 0

    with Up(tmp_path, **servers, SHERPA_WEB_AUTO_RESUME_ON_START="1") as up:
        child = up.ready().task(ours)["children"][0]
        assert (child["status"], child["resume_attempts"]) == ("resuming", 2)
        up.api.until(child["job_id"], lambda it: it["workflow_active_step"] == "run")
        assert up.end(signal.SIGHUP) == 0


def refusal(folder, *flags, **env):
    """The one line with which `sherpa up` refuses to start."""
    port, kafka_port = kafka.free_ports(2)
    usual = ["--state", folder / "state", "--port", port, "--kafka-port", kafka_port]
    done = sherpa("up", *usual, *flags, env=env, cwd=folder)
    assert done.status == 2 and not done.stdout, done.text
    (line,) = [line for line in done.stderr.splitlines() if not line.startswith("Fetching")]
    return line


@pytest.mark.parametrize("flag", ["--port", "--kafka-port"])
def test_a_port_in_use_gets_its_remedy(tmp_path, flag):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        line = refusal(tmp_path, flag, port)
    assert f"port {port} is in use" in line and line.endswith(f"{flag}.")
    assert "from 1 to 65535" in refusal(tmp_path, flag, 70000)
    assert not (tmp_path / "state").exists()


def test_missing_java_and_a_missing_database_get_their_remedies(tmp_path):
    assert "needs Java 17" in refusal(tmp_path, JAVA_HOME=str(tmp_path))
    servers = {"SHERPA_KAFKA_BROKERS": f"127.0.0.1:{kafka.free_ports(1)[0]}"}
    servers["SHERPA_DATABASE_URL"] = f"host={tmp_path} password=hunter2"
    line = refusal(tmp_path, **servers)
    assert "SHERPA_DATABASE_URL" in line and "hunter2" not in line


def test_kafka_is_fetched_once_even_if_interrupted_or_wanted_twice(tmp_path):
    """Maven's stand-in copies what the real one fetched, when the test lets it."""
    maven = f"""#!/bin/sh
        echo >>{tmp_path}/calls
        mkdir kafka.new
        [ ! -e {tmp_path}/offline ] || exit 1
        [ -e {tmp_path}/go ] || exec {shutil.which("sleep")} 600
        cp {kafka.jars()}/* kafka.new
    """
    write_tree(tmp_path, {"bin/mvn": maven, "offline": "", "calls": ""})
    (tmp_path / "bin" / "mvn").chmod(0o755)
    env = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "XDG_CACHE_HOME": f"{tmp_path}/cache"}
    assert "settings.xml" in refusal(tmp_path, **env)

    (tmp_path / "offline").unlink()
    for how, status in [(signal.SIGINT, 0), (signal.SIGKILL, -signal.SIGKILL)]:
        with Up(tmp_path, **env) as up:
            up.child("sleep")
            assert up.end(how) == status

    (tmp_path / "go").touch()
    with ExitStack() as stack:
        both = [stack.enter_context(Up(tmp_path / name, **env)) for name in "ab"]
        for name in "ab":
            wait_for((tmp_path / name / "state").exists, "the end of the fetch")
        assert [up.end(signal.SIGTERM) for up in both] == [0, 0]
    assert (tmp_path / "calls").read_text() == "\n" * 4
    fetched = tmp_path / "cache" / "sherpa" / kafka.jars().name
    assert sorted(os.listdir(fetched)) == sorted(os.listdir(kafka.jars()))

    # Damage that keeps the size is mended by one more fetch.
    jar = min(fetched.iterdir())
    jar.write_bytes(bytes(jar.stat().st_size))
    with Up(tmp_path / "c", **env) as up:
        wait_for((tmp_path / "c" / "state").exists, "the end of the fetch")
        assert up.end(signal.SIGTERM) == 0
    assert jar.read_bytes() == (kafka.jars() / jar.name).read_bytes()


@pytest.mark.parametrize("path", ["db.new/notes", "db/postmaster.pid", "kafka/server.properties"])
def test_a_folder_of_the_users_is_not_taken_for_the_state(tmp_path, path):
    write_tree(tmp_path / "state", {path: "mine"})
    assert "would overwrite" in refusal(tmp_path)
    assert (tmp_path / "state" / path).read_text() == "mine"
