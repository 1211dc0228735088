"""A Docker daemon of the tests' own, with the runtime image and no need for an image registry.

The daemon's data is kept in ~/.cache/sherpa-tests, so only the first run pays for the images.
To use the daemon by hand, run `python3 -m rigs.docker` in tests/ and export what it prints.
"""

import contextlib
import fcntl
import hashlib
import os
import platform
import re
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from rigs.sherpa import BUILD, ROOT

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sherpa-tests"
DOCKERFILE = ROOT / "docker" / "runtime-cpp.Dockerfile"
BASE_IMAGE = "sherpa-test-base"
AS_ROOT = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
START_TIMEOUT_SEC = 60


def program(name):
    return shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin:/sbin")


def obstacle():
    """Why this machine cannot run the daemon, or None."""
    for name in ("docker", "dockerd", "debootstrap"):
        if not program(name):
            return f"{name} is not installed"
    if AS_ROOT and (not program("sudo") or subprocess.run([*AS_ROOT, "true"]).returncode != 0):
        return "a Docker daemon needs root, or sudo without a prompt"
    return None


def llvm_version():
    """That of the build under test, whose indexer runs in the image."""
    cache = BUILD / "CMakeCache.txt"
    found = cache.exists() and re.search(r"^LLVM_ROOT:.*?(\d+)$", cache.read_text(), re.MULTILINE)
    return found[1] if found else "19"


def runtime_image():
    recipe = hashlib.sha256(DOCKERFILE.read_bytes() + llvm_version().encode())
    return f"sherpa-test-runtime:{recipe.hexdigest()[:12]}"


class Daemon:
    """`folder` has its socket, and `home` its data and its log."""

    def __init__(self, folder, home):
        self.folder, self.home = folder, home
        self.host = f"unix://{folder}/docker.sock"
        self.image = runtime_image()
        self.process = None

    @property
    def env(self):
        """The settings that make Sherpa use this daemon."""
        return {
            "SHERPA_SANDBOX": "docker",
            "DOCKER_HOST": self.host,
            "SHERPA_RUNTIME_IMAGE": self.image,
            "SHERPA_RUNTIME_BASE": BASE_IMAGE,
        }

    def docker(self, *arguments, check=True, **options):
        done = subprocess.run(
            [program("docker"), "--host", self.host, *map(str, arguments)],
            env={"DOCKER_BUILDKIT": "0", "DOCKER_CONFIG": str(self.folder / "client")},
            capture_output=True,
            text=True,
            **options,
        )
        assert done.returncode == 0 or not check, done.stdout[-4000:] + done.stderr
        return done

    def containers(self):
        return self.docker("ps", "--all", "--quiet").stdout.split()

    def has_image(self, name):
        return self.docker("image", "inspect", name, check=False).returncode == 0

    def command(self):
        (self.folder / "daemon.json").write_text("{}")
        # With --bridge=none a daemon deletes docker0, even if that is another daemon's.
        bridge = "docker0" if Path("/sys/class/net/docker0").exists() else "none"
        return [
            *AS_ROOT,
            *("setpriv", "--pdeathsig=TERM", program("dockerd")),
            f"--config-file={self.folder}/daemon.json",
            f"--data-root={self.home}/docker",
            f"--exec-root={self.folder}/exec",
            f"--pidfile={self.folder}/pid",
            f"--host={self.host}",
            f"--group={os.getegid()}",
            "--containerd-namespace=sherpa-tests",
            f"--bridge={bridge}",
            *("--iptables=false", "--ip-forward=false", "--ip-masq=false"),
        ]

    def start(self):
        with open(self.home / "dockerd.log", "w") as log:
            self.process = subprocess.Popen(self.command(), stdout=log, stderr=log)
        deadline = time.monotonic() + START_TIMEOUT_SEC
        while self.docker("version", check=False).returncode != 0:
            alive = self.process.poll() is None and time.monotonic() < deadline
            assert alive, (self.home / "dockerd.log").read_text()[-4000:]
            time.sleep(0.1)

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait()
        # The daemon leaves the host's network namespace mounted here.
        namespace = self.folder / "exec" / "netns" / "default"
        subprocess.run([*AS_ROOT, "umount", namespace], capture_output=True)

    def import_base(self):
        """Makes a minimal image of this machine's own distribution."""
        tree = self.home / "base"
        suite = platform.freedesktop_os_release()["VERSION_CODENAME"]
        ubuntu = platform.freedesktop_os_release()["ID"] == "ubuntu"
        options = ["--variant=minbase", *(["--components=main,universe"] if ubuntu else [])]
        remove = [*AS_ROOT, "rm", "-rf", "--one-file-system", tree]
        subprocess.run(remove, check=True)
        # Its own mount namespace leaves nothing mounted if it is interrupted.
        bootstrap = [*AS_ROOT, "unshare", "--mount", program("debootstrap"), *options, suite, tree]
        subprocess.run(bootstrap, check=True)
        pack = [*AS_ROOT, "tar", "--create", "--directory", tree, "."]
        with subprocess.Popen(pack, stdout=subprocess.PIPE) as archive:
            self.docker("import", "-", BASE_IMAGE, stdin=archive.stdout)
        subprocess.run(remove, check=True)

    def make_images(self):
        if not self.has_image(BASE_IMAGE):
            self.import_base()
        if not self.has_image(self.image):
            self.docker(
                *("build", "--network=host", f"--tag={self.image}"),
                *(f"--build-arg=BASE={BASE_IMAGE}", f"--build-arg=LLVM={llvm_version()}", "-"),
                input=DOCKERFILE.read_text(),
            )


@contextlib.contextmanager
def bare_daemon(home):
    """Runs a daemon. A second caller with the same home waits for the first."""
    home.mkdir(parents=True, exist_ok=True)
    with open(home / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        daemon = Daemon(Path(tempfile.mkdtemp(prefix="dockerd-", dir="/tmp")), home)
        try:
            daemon.start()
            yield daemon
        finally:
            daemon.stop()
            subprocess.run([*AS_ROOT, "rm", "-rf", "--one-file-system", daemon.folder])


@contextlib.contextmanager
def private_daemon():
    """Runs the daemon that has the runtime image."""
    with bare_daemon(CACHE) as daemon:
        daemon.make_images()
        yield daemon


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), private_daemon() as running:
        print("export", *(f"{name}={value}" for name, value in running.env.items()), flush=True)
        signal.pause()
