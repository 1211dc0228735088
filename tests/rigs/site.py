"""What surrounds an installation on an island: a Git server, an image registry, a Maven mirror
and a client."""

import contextlib
import http.client
import shutil

from rigs import images, maven, planted
from rigs.api import FINAL, Api
from rigs.gitserver import GitServer
from rigs.island import ADDRESS, island
from rigs.libraries import HARNESS, PLAIN
from rigs.registry import Registry
from rigs.sherpa import ROOT, commit_all, counted_job, write_tree

# With characters that a URL, a shell or a connection string would need quoted.
PASSWORD = "p@ss/w:rd %1"
TOKEN = "the-tests-token"
FUZZERS = ["first_fuzzer", "second_fuzzer", "third_fuzzer"]
PLAINLY = {"detect": "none"}


class Site:
    def __init__(self, place, git, registry, mirror):
        self.island, self.git, self.mirror = place, git, mirror
        self.settings = {
            "SHERPA_ALLOWED_PRIVATE_HOSTS": ADDRESS,
            "SHERPA_DOCKER_REGISTRY_MIRROR": f"http://{registry.address}",
        }
        commit_all(shutil.copytree(ROOT / "examples" / "tinyconf", git.root / "faulty"))
        harnesses = {f"fuzz/{name}.c": HARNESS for name in FUZZERS}
        commit_all(write_tree(git.root / "sound", {**PLAIN, **harnesses}))
        commit_all(planted.write("terms", git.root / "java"))
        commit_all(planted.write("tiles", git.root / "silent", ["no_default"]))

    def silent_job(self):
        """Its bug crashes nothing."""
        url = self.git.url("silent", host=ADDRESS)
        return {"code_url": url, "report_only": True, **counted_job(4000)}

    def java_job(self):
        return {"code_url": self.git.url("java", host=ADDRESS), **counted_job(), **PLAINLY}

    def faulty_job(self):
        """Sherpa must write its harnesses, and soon finds a bug."""
        return {"code_url": self.git.url("faulty", host=ADDRESS), **counted_job(), **PLAINLY}

    def sound_job(self, fuzz_time):
        """It has three fuzzers, which use all the time that they are given."""
        url = self.git.url("sound", host=ADDRESS)
        times = {"fuzz_time": fuzz_time, "time_budget": 0}
        return {"code_url": url, "harnesses": "existing", **times, **PLAINLY}


class PatientApi(Api):
    """A client that waits out a restart, and a machine that is slow."""

    def __init__(self, place, port):
        super().__init__(port, TOKEN)
        self.island = place

    def peek(self, path):
        """None while no replica answers."""
        with contextlib.suppress(OSError, http.client.HTTPException):
            reply = self.call("GET", path)
            if reply.status == 200:
                return reply.json
        return None

    def get(self, path):
        return self.island.wait_for(lambda: self.peek(path), path, timeout=120)

    def succeeded(self, id):
        """The task's only job, once it has ended well."""
        self.island.wait_for(lambda: self.task(id)["status"] in FINAL, f"task {id}")
        (job,) = self.task(id)["children"]
        assert job["status"] == "success", job["log"]
        return job

    def summary(self, id):
        return self.get(f"/api/task/{id}/files/run_summary.json")


@contextlib.contextmanager
def open_site():
    runtime = images.foundations() / "runtime.tar"
    stock = maven.stock()
    with (
        island() as place,
        GitServer(place.folder / "git", address=ADDRESS) as git,
        Registry(ADDRESS) as registry,
        maven.Mirror(stock, ADDRESS) as mirror,
    ):
        registry.offer(runtime)
        yield Site(place, git, registry, mirror)
