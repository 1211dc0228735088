"""Fixtures that several test files share."""

import pytest
from rigs import docker, kafka
from rigs.cluster import Cluster
from rigs.postgres import Postgres
from rigs.sherpa import require


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker runs all of a file, so that its servers start once, and one has the daemon."""
    for item in items:
        backend = item.callspec.params.get("backend") if hasattr(item, "callspec") else None
        needs_daemon = "daemon" in item.fixturenames or backend == "docker"
        item.add_marker(pytest.mark.xdist_group("docker" if needs_daemon else item.path.stem))


@pytest.fixture(scope="session")
def daemon():
    """A private Docker daemon with the runtime image."""
    obstacle = docker.obstacle()
    require(not obstacle, obstacle)
    with docker.private_daemon() as running:
        yield running


@pytest.fixture(params=["bwrap", "docker"])
def backend(request):
    """The settings that choose each sandbox in turn, to pass as `env`."""
    if request.param == "docker":
        return request.getfixturevalue("daemon").env
    return {"SHERPA_SANDBOX": "bwrap"}


@pytest.fixture
def broker(tmp_path):
    """A running Kafka with no topics."""
    obstacle = kafka.obstacle()
    require(not obstacle, obstacle)
    with kafka.Broker(tmp_path / "kafka") as running:
        yield running


@pytest.fixture(scope="session")
def postgres():
    """A server for tests that never stop it."""
    with Postgres(fsync="off") as server:
        yield server


@pytest.fixture
def cluster(tmp_path, postgres):
    """No service yet, and an empty database."""
    with Cluster(tmp_path, postgres.new_database()) as services:
        yield services
