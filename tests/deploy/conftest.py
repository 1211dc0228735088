"""`make test-deploy` runs these tests. Those of one file share an installation."""

import os
import shutil

import pytest
from rigs import docker, images
from rigs.sherpa import require
from rigs.site import open_site


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    """Every image of docker/, freshly built."""
    require(os.geteuid() == 0, "a cluster needs root")
    require(shutil.which("micromamba"), "micromamba is not installed")
    obstacle = docker.obstacle()
    require(not obstacle, obstacle)
    path = images.build(tmp_path_factory.mktemp("images") / "images.tar")
    yield path
    path.unlink()


@pytest.fixture(scope="module")
def site(archive):
    with open_site() as surroundings:
        yield surroundings


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    """A failure comes with the installation's logs, which will be gone with it."""
    report = (yield).get_result()
    for fixture in item.funcargs.values() if report.failed else ():
        if hasattr(fixture, "describe"):
            report.sections.append(("the installation", fixture.describe()))
