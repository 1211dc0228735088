"""`sherpa up` while its state folder cannot be written."""

import errno
import os
import shlex
import signal
from pathlib import Path
from subprocess import TimeoutExpired

import pytest
from rigs import kafka
from rigs.api import Api
from rigs.libraries import PLAIN
from rigs.live import Live, is_alive, wait_for
from rigs.postgres import sql
from rigs.sherpa import SHERPA, require, write_tree


def on_a_small_disk(disk, *command):
    """The arguments with which unshare runs a command that alone sees that disk."""
    private, command = ["--mount"], list(map(str, command))
    if os.geteuid() != 0:  # root for the mount only
        private.append("--map-root-user")
        command = ["unshare", f"--map-user={os.getuid()}", f"--map-group={os.getgid()}", *command]
    mount = ["mount", "-t", "tmpfs", "-o", "size=96m,mode=755", "none", str(disk)]
    return [*private, "sh", "-c", f"{shlex.join(mount)} && exec {shlex.join(command)}"]


def test_it_waits_out_a_full_disk_and_a_moved_folder(tmp_path):
    require(not kafka.obstacle(), kafka.obstacle())
    (disk := tmp_path / "disk").mkdir()
    port, kafka_port = kafka.free_ports(2)
    flags = ["--state", disk / "state", "--port", port, "--kafka-port", kafka_port, "--allow-local"]
    output = tmp_path / "output"
    env = {"SHERPA_OUTPUT_DIR": str(output), "SHERPA_RETENTION_DAYS": "1"}
    api = Api(port)
    with Live(*on_a_small_disk(disk, SHERPA, "up", *flags), program="unshare", env=env) as up:

        def says(words):
            assert up.process.poll() is None, up.text
            return words in up.text

        wait_for(lambda: says("Sherpa is ready"), "sherpa up", timeout=300)
        inside = Path(f"/proc/{up.process.pid}/root{disk}")
        with open(inside / "filler", "wb", buffering=0) as filler, pytest.raises(OSError) as full:
            for _ in range(100):
                filler.write(bytes(1 << 20))
        assert full.value.errno == errno.ENOSPC
        wait_for(lambda: says("is on a full disk"), "the notice")
        # Each server has to write now, for longer than `sherpa run` would bear with that.
        job = {"code_url": str(write_tree(tmp_path / "tally", PLAIN)), "fuzz_time": 1}
        assert api.call("POST", "/api/task", {"jobs": [job]}).status in (200, 503, 507)
        with pytest.raises(TimeoutExpired):
            up.process.wait(timeout=4)

        (inside / "state").rename(inside / "away")
        (inside / "filler").unlink()
        wait_for(lambda: says("has been moved"), "the notice")
        os.kill(fixer := up.child("sherpa-fixer"), signal.SIGKILL)
        wait_for(lambda: not is_alive(fixer), "the fixer's end")
        (inside / "away").rename(inside / "state")
        wait_for(lambda: says("sherpa-fixer ended"), "the restart")
        wait_for(lambda: api.call("GET", "/readyz").status == 200, "the database")
        assert api.finished(api.submit(job), timeout=300)["status"] == "success"

        # Retention can show that Sherpa wrote every file of a real job.
        data = os.open(inside / "state/db", os.O_RDONLY)
        url = f"host=/proc/{os.getpid()}/fd/{data} user=sherpa dbname=postgres"
        wait_for(lambda: not api.get("/api/tasks?status=running")["items"], "the other job")
        sql(url, "UPDATE tasks SET finished_at = finished_at - 2 * 86400")
        os.close(data)
        wait_for(lambda: not list(output.iterdir()), "retention", timeout=30)
        assert up.end(signal.SIGTERM) == 0
