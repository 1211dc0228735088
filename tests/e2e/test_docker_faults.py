"""Services whose Docker daemon stops, or lacks an image and cannot get it."""

import signal
import uuid

import pytest
from rigs.cluster import WORKERS
from rigs.libraries import HARNESS, PLAIN
from rigs.live import wait_for
from rigs.registry import Registry
from rigs.sherpa import commit_all, write_tree


@pytest.fixture
def job(tmp_path):
    source = write_tree(tmp_path / "lib", {**PLAIN, "fuzz/tally_fuzzer.c": HARNESS})
    commit_all(source)
    return {"code_url": source.as_uri(), "harnesses": "existing", "fuzz_time": 2}


@pytest.fixture
def stoppable(daemon):
    yield daemon
    if daemon.process.poll() is not None:
        daemon.start()


@pytest.fixture
def absent_image(daemon):
    name = f"absent-{uuid.uuid4().hex}:1"
    yield name
    daemon.docker("rmi", name, check=False)


def start_workers(cluster, **settings):
    return {name: cluster.start(name, **settings) for name in WORKERS}


def is_compiling(cluster, daemon):
    running = cluster.sql("SELECT node FROM steps WHERE status = 'running'")
    return running == [["prepare"]] and daemon.docker("ps", "--quiet").stdout


def check_failure(api, id, code, *words):
    (job,) = api.finished(id)["children"]
    assert job["status"] == "error"
    assert (job["result"]["build_error_kind"], job["result"]["build_error_code"]) == ("infra", code)
    assert all(word in job["error"] for word in words), job["error"]
    assert "fix_build" not in job["log"]


def check_resume(api, id):
    assert api.ok("POST", f"/api/task/{id}/resume")["accepted"]
    (job,) = api.finished(id)["children"]
    assert job["status"] == "resumed", job["log"]
    assert job["run_details"][0]["final_iteration"] > 0


def test_a_daemon_that_stops_during_a_build(cluster, stoppable, job):
    api = cluster.api()
    start_workers(cluster, **stoppable.env)
    id = api.submit(job)
    wait_for(lambda: is_compiling(cluster, stoppable), "the build")
    stoppable.stop()
    check_failure(api, id, "docker_daemon_unavailable", "Start the Docker daemon")
    stoppable.start()
    check_resume(api, id)


def test_an_image_that_the_registry_lacks(cluster, daemon, job, absent_image):
    api = cluster.api()
    with Registry() as registry:
        settings = {
            "SHERPA_RUNTIME_IMAGE": absent_image,
            "SHERPA_DOCKER_REGISTRY_MIRROR": f"http://{registry.address}",
        }
        start_workers(cluster, **{**daemon.env, **settings})
        id = api.submit(job, build_images=False)
        check_failure(api, id, "registry_or_network_unavailable", "cannot pull", "load the image")
    daemon.docker("tag", daemon.image, absent_image)
    check_resume(api, id)


def test_an_image_that_only_the_runners_daemon_lacks(cluster, daemon, job, absent_image):
    api = cluster.api()
    for name in WORKERS:
        image = absent_image if name == "sherpa-runner" else daemon.image
        cluster.start(name, **{**daemon.env, "SHERPA_RUNTIME_IMAGE": image})
    id = api.submit(job)
    check_failure(api, id, "registry_or_network_unavailable", absent_image, "load the image")
    daemon.docker("tag", daemon.image, absent_image)
    check_resume(api, id)


def test_workers_that_wait_for_their_daemon_fail_no_job(cluster, stoppable, job, absent_image):
    api = cluster.api()
    settings = {"SHERPA_DOCKER_WAIT": "1", "SHERPA_RUNTIME_IMAGE": absent_image}
    builder = start_workers(cluster, **{**stoppable.env, **settings})["sherpa-builder"]
    id = api.submit(job)
    wait_for(lambda: cluster.sql("SELECT status FROM steps") == [["ready"]], "the first step")
    wait_for(lambda: absent_image in builder.log.read_text(), "the builder's complaint")
    stoppable.docker("tag", stoppable.image, absent_image)

    wait_for(lambda: is_compiling(cluster, stoppable), "the build")
    stoppable.stop()
    wait_for(
        lambda: cluster.sql("SELECT 1 FROM steps WHERE status = 'ready' AND attempt = 1"), "it"
    )
    stoppable.start()

    assert api.finished(id)["status"] == "success"
    assert cluster.sql("SELECT max(attempt), max(losses) FROM steps") == [["2", "0"]]


def test_a_daemon_that_is_back_before_the_worker_misses_it_fails_no_job(cluster, stoppable, job):
    api = cluster.api()
    runner = start_workers(cluster, **stoppable.env, SHERPA_DOCKER_WAIT="1")["sherpa-runner"]
    id = api.submit({**job, "fuzz_time": 6})
    fuzzing = "SELECT 1 FROM steps WHERE node = 'run' AND progress IS NOT NULL"
    wait_for(lambda: cluster.sql(fuzzing), "the fuzzer")
    runner.process.send_signal(signal.SIGSTOP)
    stoppable.stop()
    stoppable.start()
    runner.process.send_signal(signal.SIGCONT)

    assert api.finished(id)["status"] == "success"
    assert cluster.sql("SELECT node, message FROM steps WHERE outcome <> 'ok'") == []
    assert cluster.sql("SELECT max(attempt) FROM steps WHERE node = 'run'") == [["2"]]
