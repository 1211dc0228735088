"""A machine within the machine: network, mount and process namespaces that lead nowhere.

Whatever runs there ends with it, even if the test is killed, and changes nothing of the host's
network. While it is open, the thread that opened it is on its network too, so that thread's
clients and servers are the island's own.
"""

import contextlib
import ctypes
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from rigs.live import wait_for

ADDRESS = "10.77.0.1"
PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"
CGROUPS = Path("/sys/fs/cgroup")
# Where Docker and containerd put containers.
CGROUP_PARENTS = ("sherpa-island", "k8s.io")


def join_network(namespace):
    if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), 0) != 0:
        raise OSError(ctypes.get_errno(), "setns")


def container_cgroups():
    parents = [path for name in CGROUP_PARENTS for path in CGROUPS.glob(f"*/{name}")]
    parents += [CGROUPS / name for name in CGROUP_PARENTS]
    return {folder for parent in parents for folder, _, _ in os.walk(parent)}


def remove_cgroups(kept):
    for folder in sorted(container_cgroups() - kept, reverse=True):
        with contextlib.suppress(OSError):
            os.rmdir(folder)


class Island:
    def __init__(self, folder, keeper):
        self.folder = folder
        self.namespaces = Path(f"/proc/{keeper.pid}/ns")
        self.servers = {}

    def command(self, arguments, cwd=None):
        enter = ["nsenter", f"--mount={self.namespaces}/mnt", f"--net={self.namespaces}/net"]
        enter.append(f"--pid={self.namespaces}/pid_for_children")
        return [*enter, "env", f"--chdir={cwd or self.folder}", *map(str, arguments)]

    def run(self, *arguments, cwd=None, env=None, check=True, timeout=900, **options):
        done = subprocess.run(
            self.command(arguments, cwd),
            env=env or {"PATH": PATH},
            capture_output=True,
            text=True,
            timeout=timeout,
            **options,
        )
        assert done.returncode == 0 or not check, done.stdout[-4000:] + done.stderr[-4000:]
        return done

    def start(self, program, *arguments):
        """Starts a server, which logs to <its name>.log."""
        name = Path(program).name
        with open(self.folder / f"{name}.log", "w") as log:
            self.servers[name] = subprocess.Popen(
                self.command([program, *arguments]),
                env={"PATH": PATH},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def wait_for(self, condition, what, timeout=600):
        """As live.wait_for, but it gives up at once if a server has died."""

        def holds():
            for name, server in self.servers.items():
                assert server.poll() is None, (self.folder / f"{name}.log").read_text()[-4000:]
            return condition()

        return wait_for(holds, what, timeout, pause=1)


@contextlib.contextmanager
def island():
    with contextlib.ExitStack() as undo:
        folder = Path(tempfile.mkdtemp(prefix="island-", dir="/tmp"))
        undo.callback(shutil.rmtree, folder)
        undo.callback(remove_cgroups, container_cgroups())

        unshare = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
        keeper = subprocess.Popen(
            [*unshare, "sh", Path(__file__).with_suffix(".sh"), folder, ADDRESS],
            env={"PATH": PATH},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        place = Island(folder, keeper)
        undo.callback(lambda: [server.wait() for server in place.servers.values()])
        undo.enter_context(keeper)
        assert keeper.stdout.readline() == b"ready\n"

        undo.callback(join_network, undo.enter_context(open("/proc/thread-self/ns/net")))
        join_network(undo.enter_context(open(place.namespaces / "net")))
        yield place
