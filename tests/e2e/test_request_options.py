"""What a request's options make the real services do."""

import socket
from pathlib import Path

import pytest
from rigs.cluster import WORKERS
from rigs.gitserver import GitServer
from rigs.libraries import HARNESS, PLAIN
from rigs.sherpa import commit_all, write_tree


@pytest.fixture
def api(cluster):
    for worker in WORKERS:
        cluster.start(worker)
    return cluster.api()


def finished_job(api, source, task=None, **fields):
    id = api.submit({"code_url": str(source), "fuzz_time": 1, **fields}, **(task or {}))
    return api.finished(id)["children"][0]


def test_oss_fuzz_is_cloned_once_and_supplies_harnesses(api, tmp_path):
    source = write_tree(tmp_path / "tally", PLAIN)
    upstream = write_tree(
        tmp_path / "upstream",
        {
            "projects/counting/project.yaml": f"language: c\r\nmain_repo: 'file://{source}.git'\r\n",
            "projects/counting/commas_fuzzer.c": HARNESS,
            "projects/counting/commas_fuzzer.dict": '",,"\n',
            "projects/tally/project.yaml": "main_repo: https://git.invalid/other/tally\n",
            "projects/tally/namesake_fuzzer.c": HARNESS,
        },
    )
    commit_all(upstream)
    checkout = tmp_path / "cache" / "oss-fuzz"
    api.ok("PUT", "/api/config", {"oss_fuzz_dir": str(checkout)})
    task = {"oss_fuzz_repo_url": f"file://{upstream}"}

    job = finished_job(api, source, task, harnesses="existing", max_tokens=7)
    assert job["status"] == "success", job["log"]
    assert [row["fuzzer"] for row in job["run_details"]] == ["commas_fuzzer"]
    fuzz = Path(job["workflow_repo_root"]) / "fuzz"
    assert (fuzz / "out" / "commas_fuzzer.dict").read_text() == '",,"\n'
    assert max(path.stat().st_size for path in fuzz.glob("corpus/*/*")) <= 7

    write_tree(upstream, {"projects/counting/later.c": ""})
    commit_all(upstream)
    later = checkout / "projects/counting/later.c"
    # A job with an unknown target ends at its plan.
    unknown = {"targets": ["none"]}
    generated = finished_job(api, source, task, harnesses="generated", **unknown)
    assert (
        not later.exists()
        and not (Path(generated["workflow_repo_root"]) / "fuzz/imported").exists()
    )
    finished_job(api, source, {**task, "force_clone": True}, **unknown)
    assert later.exists() and [path.name for path in checkout.parent.iterdir()] == ["oss-fuzz"]


def test_trouble_with_oss_fuzz_only_warns_and_replaces_nothing(api, tmp_path):
    source = write_tree(tmp_path / "tally", PLAIN)
    own = write_tree(tmp_path / "own", {"notes.txt": "the operator's"})
    missing = {"oss_fuzz_repo_url": f"file://{tmp_path}/missing", "force_clone": True}
    for folder, task, words in [
        (own, missing, "did not put there"),
        (tmp_path / "new", missing, "was not cloned"),
        (tmp_path / "new", {**missing, "auto_init": False}, "nothing was taken"),
    ]:
        api.ok("PUT", "/api/config", {"oss_fuzz_dir": str(folder)})
        log = finished_job(api, source, task, targets=["none"])["log"]
        assert "<- init ok" in log and words in log.split("[warn] ")[1]
    assert [path.name for path in own.iterdir()] == ["notes.txt"]
    assert not (tmp_path / "new").exists()


def test_without_local_paths_only_the_operators_oss_fuzz_folder_is_used(cluster, tmp_path):
    commit_all(write_tree(tmp_path / "tally", PLAIN))
    commit_all(write_tree(tmp_path / "upstream", {"projects/tally/commas_fuzzer.c": HARNESS}))
    with GitServer(tmp_path) as server:
        cluster.settings.update(
            SHERPA_ALLOW_LOCAL="0",
            SHERPA_ALLOWED_PRIVATE_HOSTS="127.0.0.1",
            SHERPA_DEFAULT_OSS_FUZZ_DIR=str(tmp_path / "operators"),
            SHERPA_OSS_FUZZ_REPO_URL=server.url("upstream"),
        )
        for worker in WORKERS:
            cluster.start(worker)
        api = cluster.api()
        assert "took 1 files" in finished_job(api, server.url("tally"), targets=["none"])["log"]

        api.ok("PUT", "/api/config", {"oss_fuzz_dir": str(tmp_path / "clients")})
        log = finished_job(api, server.url("tally"), targets=["none"])["log"]
    assert "must be its SHERPA_DEFAULT_OSS_FUZZ_DIR" in log and not (tmp_path / "clients").exists()


def test_saved_proxy_settings_beat_the_environment_even_when_empty(cluster, tmp_path):
    commit_all(write_tree(tmp_path / "tally", PLAIN))
    with GitServer(tmp_path) as server, GitServer(tmp_path) as proxy:
        cluster.settings.update(
            SHERPA_ALLOWED_PRIVATE_HOSTS="127.0.0.1",
            SHERPA_DOCKER_HTTP_PROXY=proxy.url(""),
            SHERPA_DOCKER_NO_PROXY="127.0.0.1",
        )
        for worker in WORKERS:
            cluster.start(worker)
        api = cluster.api()
        for changes, through_proxy in [
            ({}, False),
            ({"sherpa_docker_no_proxy": ""}, True),
            ({"sherpa_docker_http_proxy": ""}, False),
        ]:
            api.ok("PUT", "/api/config", changes)
            proxy.requests.clear()
            assert "<- init ok" in finished_job(api, server.url("tally"), targets=["none"])["log"]
            assert bool(proxy.requests) == through_proxy, changes


@pytest.fixture
def absent():
    """An image at a registry of the test's own, which refuses every connection."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{closed.getsockname()[1]}/absent:1"


def test_the_images_that_a_request_names(cluster, tmp_path, daemon, absent):
    settings = {**daemon.env, "SHERPA_RUNTIME_IMAGE": absent, "SHERPA_ALLOWED_IMAGES": daemon.image}
    for worker in ("sherpa-builder", "sherpa-planner"):
        cluster.start(worker, **settings)
    api = cluster.api(**settings)
    source = write_tree(tmp_path / "tally", PLAIN)

    for task in ({"build_images": False}, {"images": ["java"]}):
        refused = finished_job(api, source, task)
        assert refused["result"]["build_error_kind"] == "infra" and absent in refused["error"]
    assert not daemon.has_image(absent)
    chosen = finished_job(api, source, docker_image=daemon.image, targets=["none"])
    assert "<- prepare ok" in chosen["log"]
    api.ok("PUT", "/api/config", {"fuzz_docker_image": daemon.image})
    assert "<- prepare ok" in finished_job(api, source, targets=["none"])["log"]


def test_a_forced_build_starts_anew_and_keeps_the_image_if_it_fails(
    cluster, tmp_path, daemon, absent
):
    settings = {**daemon.env, "SHERPA_RUNTIME_BASE": absent}
    for worker in ("sherpa-builder", "sherpa-planner"):
        cluster.start(worker, **settings)
    api = cluster.api(**settings)
    source = write_tree(tmp_path / "tally", PLAIN)
    forced = finished_job(api, source, {"force_build": True})
    assert f"cannot pull the image {absent}" in forced["error"], forced["log"]
    assert "<- prepare ok" in finished_job(api, source, targets=["none"])["log"]
