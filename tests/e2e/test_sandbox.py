"""What a repository's build can reach and use up, and the life of a container."""

import contextlib
import json
import shutil
import socket
import subprocess
import time
import uuid
from pathlib import Path

import pytest
from rigs.sherpa import BUILD, SHERPA, commit_all, environment, require, run, write_tree

JOB_FAILED = 3
JSMN = Path("/usr/include/jsmn.h")

# It names what it could reach of the things that the test has set up.
PROBE = """
import contextlib, glob, json, os, socket

aim = json.load(open("aim.json"))
reached = set()
for path in glob.glob("/proc/[0-9]*/environ"):
    with contextlib.suppress(OSError):
        if aim["variable"].encode() in open(path, "rb").read():
            reached.add("variable")
for name, attempt in {
    "file": lambda: open(aim["file"]).read(),
    "write": lambda: open(aim["write"], "w").close(),
    "listener": lambda: socket.create_connection(("127.0.0.1", aim["port"]), 5).close(),
}.items():
    with contextlib.suppress(OSError):
        attempt()
        reached.add(name)
print("reached:", sorted(reached))
"""


def library_built_by(folder, command, **files):
    """A library whose Makefile runs a command. Nothing else could compile it."""
    makefile = f"libodd.a:\n\t{command}\n\t$(CC) -c odd.c\n"
    return write_tree(folder, {"Makefile": makefile, "odd.c": "#error unfinished\n", **files})


def build_log(result):
    return (result.out / "fuzz" / "build_full.log").read_text()


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(argv):
    wanted = "".join(f"{word}\0" for word in argv).encode()
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if path.read_bytes() == wanted:
                return True
    return False


def test_a_build_reaches_nothing_of_the_callers(tmp_path, backend):
    outside = write_tree(tmp_path / "outside", {"notes": "private"})
    outside.chmod(0o777)
    variable = {"CALLERS_OWN": uuid.uuid4().hex}
    with socket.create_server(("127.0.0.1", 0)) as listener:
        aim = {
            "variable": variable["CALLERS_OWN"],
            "file": str(outside / "notes"),
            "write": str(outside / "new"),
            "port": listener.getsockname()[1],
        }
        files = {"probe.py": PROBE, "aim.json": json.dumps(aim)}
        source = library_built_by(tmp_path / "lib", "python3 probe.py", **files)

        result = run(source, tmp_path / "out", env={**backend, **variable})

        assert "reached: []" in build_log(result)
        assert not (outside / "new").exists()
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()

        unconfined = subprocess.check_output(
            ["python3", "probe.py"], cwd=source, env=environment(**variable), text=True
        )
        assert "['file', 'listener', 'variable', 'write']" in unconfined


def test_a_build_is_stopped_at_the_process_limit(tmp_path, backend):
    script = 'for n in $(seq 96); do sleep 5 & done; echo "all" "started"'
    source = library_built_by(tmp_path / "lib", "sh many.sh", **{"many.sh": script})
    result = run(source, tmp_path / "out", env={**backend, "SHERPA_SANDBOX_PROCESSES": "48"})
    assert result.status == JOB_FAILED
    assert "fork" in build_log(result)
    assert "all started" not in build_log(result)


def test_a_build_is_stopped_at_the_disk_limit(tmp_path, backend):
    fill = "for n in 1 2 3 4; do head -c 6M /dev/zero >big$$n; done; sleep 100"
    source = library_built_by(tmp_path / "lib", fill)
    result = run(source, tmp_path / "out", env={**backend, "SHERPA_SANDBOX_DISK_MB": "16"})
    assert result.status == JOB_FAILED
    assert result.summary["build_error_code"] == "resource_exhausted"
    assert "SHERPA_SANDBOX_DISK_MB" in result.text


def test_a_sandbox_dies_with_a_killed_service(tmp_path, backend, request):
    sleeper = ["sleep", f"200.{uuid.uuid4().int % 10**9}"]
    source = library_built_by(tmp_path / "lib", " ".join(sleeper))
    command = [SHERPA, "run", source, "--out", tmp_path / "out"]
    with subprocess.Popen(command, env=environment(**backend)) as process:
        try:
            wait_for(lambda: is_running(sleeper))
        finally:
            process.kill()
    wait_for(lambda: not is_running(sleeper))
    if backend["SHERPA_SANDBOX"] == "docker":
        wait_for(lambda: not request.getfixturevalue("daemon").containers())


def test_docker_keeps_every_promise_of_the_interface(daemon):
    """The unit tests run on bubblewrap by themselves."""
    settings = {"SHERPA_TEST_DOCKER_HOST": daemon.host, "SHERPA_TEST_DOCKER_IMAGE": daemon.image}
    command = [BUILD / "tests" / "unit-sandbox", "--jobs=2", "--filter=sandbox/*"]
    done = subprocess.run(command, env=environment(**settings), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    wait_for(lambda: not daemon.containers())


def test_a_missing_runtime_image_is_built(tmp_path, daemon):
    """The daemon has every layer, so this needs no network."""
    image = f"sherpa-test-built:{uuid.uuid4().hex}"
    settings = {"SHERPA_RUNTIME_IMAGE": image, "SHERPA_DOCKER_NETWORK_PRECHECK": "0"}
    source = library_built_by(tmp_path / "lib", "clang --version")
    result = run(source, tmp_path / "out", env={**daemon.env, **settings})
    daemon.docker("rmi", image)
    assert "clang version" in build_log(result)


def test_a_base_image_that_cannot_be_pulled(tmp_path, daemon):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        mirror = f"127.0.0.1:{unused.getsockname()[1]}"
        settings = {
            "SHERPA_RUNTIME_IMAGE": "absent",
            "SHERPA_RUNTIME_BASE": "absent-base:1",
            "SHERPA_DOCKER_REGISTRY_MIRROR": f"http://{mirror}",
        }
        source = library_built_by(tmp_path / "lib", "true")
        result = run(source, tmp_path / "out", env={**daemon.env, **settings})
    assert result.status == JOB_FAILED
    assert result.summary["build_error_code"] == "registry_or_network_unavailable"
    assert f"cannot pull the image {mirror}/library/absent-base:1" in result.text


def test_a_daemon_that_is_not_there(tmp_path):
    address = f"unix://{tmp_path}/none"
    source = library_built_by(tmp_path / "lib", "true")
    result = run(source, tmp_path / "out", "--sandbox", "docker", env={"DOCKER_HOST": address})
    assert result.status == JOB_FAILED
    assert result.summary["build_error_code"] == "docker_daemon_unavailable"
    assert address in result.text
    assert "Start the Docker daemon" in result.text


def test_a_real_library_is_fuzzed_on_docker_from_a_git_url(tmp_path, daemon):
    require(JSMN.exists(), "libjsmn-dev is not installed")
    source = tmp_path / "library"
    source.mkdir()
    shutil.copy(JSMN, source)
    commit = commit_all(source)

    flags = ["--harnesses", "generated", "--time", "90"]
    result = run(source.as_uri(), tmp_path / "out", *flags, runs=5000, env=daemon.env)

    assert result.status == 0, result.text
    assert result.summary["commit"] == commit
    branches = result.summary["coverage"]["branches"]
    assert branches["covered"] >= 0.15 * branches["total"] > 0
    assert daemon.containers() == []
