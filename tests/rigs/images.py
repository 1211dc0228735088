"""The images of docker/, built as Compose builds them, and the programs that deploy them.

Everything is kept in ~/.cache/sherpa-tests/deploy, so only the first run pays for it.
"""

import contextlib
import hashlib
import os
import shutil
import subprocess
from pathlib import Path

from rigs import docker
from rigs.sherpa import ROOT

CACHE = docker.CACHE / "deploy"
TOOLS = [
    "actionlint",
    "coredns",
    "docker-compose=5",
    "etcd",
    "kubernetes-client=1.34",
    "kubernetes-node=1.34",
    "kubernetes-server=1.34",
    "traefik=3",
]
BASE = "sherpa-test-site-base"
PAUSE = "sherpa-test-pause:1"
# The names under which the tests' registry offers the runtime image, and a base that has all its
# packages already, on which a daemon with no network can build it.
RUNTIME = "tests/runtime:1"
JAVA_RUNTIME = "tests/runtime-java:1"
STOCKED_BASE = "tests/stocked-base:1"
SITE_CERTIFICATES = Path("/usr/local/share/ca-certificates")


@contextlib.contextmanager
def making(folder):
    """Yields a place that becomes `folder` only when it is whole, and drops earlier versions."""
    for earlier in CACHE.glob(f"{folder.name.split('-')[0]}-*"):
        shutil.rmtree(earlier)
    folder.mkdir(parents=True)
    yield folder
    (folder / "whole").touch()


def tools():
    """The folder of kubectl, docker-compose and the servers of a cluster."""
    prefix = CACHE / f"tools-{hashlib.sha256(' '.join(TOOLS).encode()).hexdigest()[:12]}"
    if not (prefix / "whole").exists():
        with making(prefix):
            create = ["micromamba", "create", "--quiet", "--yes", "--prefix", prefix / "env"]
            subprocess.run(
                [*create, "--override-channels", "-c", "conda-forge", *TOOLS], check=True
            )
    return prefix / "env" / "bin"


def foundations():
    """A folder with base.tar, and with the runtime images and STOCKED_BASE in runtime.tar."""
    java = (ROOT / "docker" / "runtime-java.Dockerfile").read_text()
    digest = hashlib.sha256((docker.runtime_image() + java).encode()).hexdigest()[:12]
    folder = CACHE / f"foundations-{digest}"
    if not (folder / "whole").exists():
        with making(folder), docker.private_daemon() as daemon:
            stocked = f"FROM {daemon.image}\nUSER root\nRUN rm -r /etc/apt/sources.list*\n"
            daemon.docker("build", "--network=none", f"--tag={STOCKED_BASE}", "-", input=stocked)
            daemon.docker("tag", daemon.image, RUNTIME)
            base = f"--build-arg=BASE={docker.BASE_IMAGE}"
            daemon.docker("build", "--network=host", f"--tag={JAVA_RUNTIME}", base, "-", input=java)
            names = [RUNTIME, JAVA_RUNTIME, STOCKED_BASE]
            daemon.docker("save", "--output", folder / "base.tar", docker.BASE_IMAGE)
            daemon.docker("save", "--output", folder / "runtime.tar", *names)
            daemon.docker("rmi", *names)
    return folder


def compose_environment(host, client_folder):
    """Lets `docker compose` work on that daemon, and keeps the caller's settings from it."""
    plugins = client_folder / "cli-plugins"
    plugins.mkdir(parents=True, exist_ok=True)
    if not (plugins / "docker-compose").exists():
        (plugins / "docker-compose").symlink_to(tools() / "docker-compose")
    return {
        "PATH": os.environ["PATH"],
        "DOCKER_HOST": host,
        "DOCKER_CONFIG": str(client_folder),
        "DOCKER_BUILDKIT": "0",
    }


def build_bases(daemon):
    """A site's own base image trusts the site's certificate authorities, as Maven may need."""
    if not daemon.has_image(docker.BASE_IMAGE):
        daemon.docker("load", "--input", foundations() / "base.tar")
    context = daemon.folder / "context"
    (context / "trusted").mkdir(parents=True)
    for certificate in SITE_CERTIFICATES.glob("*.crt"):
        shutil.copy(certificate, context / "trusted")
    recipe = f"FROM {docker.BASE_IMAGE}\nCOPY trusted {SITE_CERTIFICATES}\n"
    (context / "Dockerfile").write_text(recipe)
    daemon.docker("build", f"--tag={BASE}", context)
    sleeper = f'FROM {BASE}\nENTRYPOINT ["sleep", "infinity"]\n'
    daemon.docker("build", "--network=none", f"--tag={PAUSE}", "-", input=sleeper)


def build(archive):
    """Builds every image of the Compose file, and saves them with PAUSE in the archive."""
    with docker.bare_daemon(CACHE) as daemon:
        build_bases(daemon)
        env = {
            **compose_environment(daemon.host, daemon.folder / "client"),
            **{"SHERPA_BASE": BASE, "SHERPA_BUILD_NETWORK": "host"},
            **{"SHERPA_API_TOKEN": "unused", "POSTGRES_PASSWORD": "unused"},
        }
        compose = ["docker", "compose", "--env-file", os.devnull]
        # Without BuildKit, targets that are built together would each compile the sources.
        for services in (["api"], []):
            subprocess.run([*compose, "build", *services], cwd=ROOT / "docker", env=env, check=True)
        names = subprocess.check_output(
            [*compose, "config", "--images"], cwd=ROOT / "docker", env=env, text=True
        )
        daemon.docker("save", "--output", archive, PAUSE, *names.split())
        daemon.docker("image", "prune", "--force", "--filter=until=168h")
    return archive
