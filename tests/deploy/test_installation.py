"""The package and `make install`, each on a bare Debian that then has no checkout."""

import contextlib
import json
import shutil
import subprocess

import pytest
from rigs import docker, images, kafka
from rigs.api import Api
from rigs.live import wait_for
from rigs.sherpa import BUILD, ROOT, commit_all, counted, git, require

APT = "apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes"
ENVIRONMENT = [
    "--env=PATH=/home/user/prefix/bin:/usr/sbin:/usr/bin",
    "--env=NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt",
]
# What a real machine has: users may make namespaces, and mount /proc in them.
AS_A_MACHINE = [f"--security-opt={it}=unconfined" for it in ("seccomp", "apparmor", "systempaths")]
COUNTED = " ".join(f"{name}={value}" for name, value in counted().items())


class Machine:
    def __init__(self, daemon, container):
        self.daemon, self.container = daemon, container
        self.prefix = None

    def run(self, script, *flags, user="user", status=0):
        flags = [f"--user={user}", *([] if user == "root" else ["--workdir=/home/user"]), *flags]
        command = ["exec", *flags, self.container, "bash", "-ec", script]
        done = self.daemon.docker(*command, check=False, timeout=1800)
        assert done.returncode == status, (done.stdout + done.stderr)[-6000:]
        return done.stdout

    def receive(self, path, target):
        self.daemon.docker("cp", path, f"{self.container}:{target}")


@contextlib.contextmanager
def bare_machine():
    require(not docker.obstacle(), docker.obstacle())
    with docker.bare_daemon(images.CACHE) as daemon:
        images.build_bases(daemon)
        flags = ["--detach", "--init", "--network=host", *AS_A_MACHINE, *ENVIRONMENT]
        container = daemon.docker("run", *flags, images.BASE, "sleep", "infinity").stdout.strip()
        try:
            machine = Machine(daemon, container)
            machine.run("useradd --create-home user", user="root")
            yield machine
        finally:
            daemon.docker("rm", "--force", container)


def install_package(machine, _scratch):
    subprocess.run(["cpack"], cwd=BUILD, check=True)
    machine.receive(max(BUILD.glob("sherpa_*.deb"), key=lambda it: it.stat().st_mtime), "/s.deb")
    machine.run(f"{APT} --no-install-recommends /s.deb man-db", user="root")
    return "/usr"


def install_from_clone(machine, scratch):
    for name in git(ROOT, "ls-files", "--cached", "--others", "--exclude-standard").splitlines():
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, scratch / name)
    commit_all(scratch)
    machine.receive(scratch, "/origin")
    machine.run(f"{APT} --no-install-recommends git make man-db sudo", user="root")
    machine.run("echo 'user ALL=NOPASSWD: ALL' >/etc/sudoers.d/user", user="root")
    machine.run("chown -R user /origin", user="root")
    first = machine.run("git clone file:///origin sherpa && make -C sherpa run 2>&1")
    assert "heap-buffer-overflow" in first
    machine.run("make -C sherpa install PREFIX=/home/user/prefix")
    machine.run("rm -r /origin /home/user/sherpa /etc/sudoers.d/user", user="root")
    return "/home/user/prefix"


@pytest.fixture(scope="module", params=[install_package, install_from_clone])
def machine(request, tmp_path_factory):
    with bare_machine() as bare:
        bare.prefix = request.param(bare, tmp_path_factory.mktemp("origin"))
        bare.run(f"cp -R {bare.prefix}/share/doc/sherpa/examples .")
        yield bare


def test_the_main_job_finds_the_bug_and_exports_its_harnesses(machine):
    assert "This machine is ready." in machine.run("sherpa doctor")
    job = f"{COUNTED} sherpa run examples/tinyconf --report-only --out results --json"
    finding = json.loads(machine.run(job, status=1))["findings"][0]
    assert (finding["verdict"], finding["kind"]) == ("bug", "heap-buffer-overflow")
    machine.run(f"sherpa reproduce results/{finding['dir']}", status=1)
    machine.run("sherpa export results --format oss-fuzz --to project && test -x project/build.sh")


def test_the_service_runs_a_task_and_serves_its_console(machine):
    port, kafka_port = kafka.free_ports(2)
    up = f"exec sherpa up --port {port} --kafka-port {kafka_port} --allow-local >up.log 2>&1"
    machine.run(f"echo $$ >up.pid; {COUNTED} {up}", "--detach")
    api = Api(port)

    def is_ready():
        machine.run("test ! -s up.pid || kill -0 $(cat up.pid) || { cat up.log; false; }")
        with contextlib.suppress(OSError):
            return api.call("GET", "/readyz").status == 200

    wait_for(is_ready, "sherpa up", timeout=600)
    fetch = f"import urllib.request as web; print(web.urlopen('{api.url}/').read())"
    assert "/assets/" in machine.run(f'python3 -c "{fetch}"')
    job = f"sherpa run examples/tinyconf --server {api.url} --report-only --json"
    assert json.loads(machine.run(job, status=1))["status"] == "crash_found"
    machine.run("kill $(cat up.pid); tail --pid=$(cat up.pid) --follow /dev/null")


def test_safe_fix_repairs_its_example(machine):
    assert "exit status 0" in machine.run("python3 examples/safe-fix/demo.py safe-fix")


def test_there_are_manual_pages_and_completions(machine):
    assert "--fuzz-time" in machine.run("man sherpa run")
    assert "--config" in machine.run("man safe-fix")

    def completions(*words):
        script = f". {machine.prefix}/share/bash-completion/completions/sherpa; "
        script += f"COMP_WORDS=({' '.join(words)}) COMP_CWORD={len(words) - 1}; "
        script += f"_sherpa {words[0]} {words[-1]} {words[-2]}; echo ${{COMPREPLY[*]}}"
        return machine.run(script).split()

    assert completions("sherpa", "re") == ["resume", "reproduce"]
    assert completions("sherpa", "run", "--harn") == ["--harnesses", "--harness-dir"]
    assert completions("sherpa", "export", "--format", "c") == ["clusterfuzzlite"]
    assert completions("safe-fix", "key", "s") == ["set", "status"]
