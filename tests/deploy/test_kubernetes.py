"""The trial overlay on a real one-node cluster, and a dry run of the others."""

import json
import shutil

import pytest
from rigs import images
from rigs.kubernetes import INGRESS_PORT, NODE, Kubernetes
from rigs.sherpa import ROOT
from rigs.site import FUZZERS, PASSWORD, TOKEN, PatientApi

# More than any test waits for, so that a job is always still fuzzing when it is disturbed.
ENDLESS_SEC = 100_000


def stand_in(kind):
    """A definition that accepts any object of this kind of KEDA's."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.lower()}s.keda.sh"},
        "spec": {
            "group": "keda.sh",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": f"{kind.lower()}s"},
            "versions": [{"name": "v1alpha1", "served": True, "storage": True, "schema": schema}],
        },
    }


class Trial(Kubernetes):
    def __init__(self, site, archive):
        super().__init__(site.island, images.tools(), archive, images.PAUSE)
        self.api = PatientApi(site.island, INGRESS_PORT)
        shutil.copytree(ROOT / "deploy" / "k8s", self.folder / "k8s")
        for name, size in {"output": "20Gi", "one": "5Gi", "other": "5Gi"}.items():
            self.provide_volume(name, size)
        self.apply(stand_in("ScaledObject"), stand_in("TriggerAuthentication"))

        self.kubectl("label", "node", NODE, "sherpa/docker=true")
        self.kubectl("apply", "--filename=k8s/base/namespace.yaml")
        for name, value in {
            "sherpa-api": f"SHERPA_API_TOKEN={TOKEN}",
            "sherpa-database": f"PGPASSWORD={PASSWORD}",
            "sherpa-model": "SHERPA_MODEL_KEY=a-model-key",
        }.items():
            self.kubectl("create", "secret", "generic", name, f"--from-literal={value}")
        settings = {
            "settings": site.settings,
            "docker-settings": {**site.settings, "SHERPA_RUNTIME_IMAGE": images.RUNTIME},
        }
        maps = [
            {"name": name, "behavior": "merge", "literals": [f"{k}={v}" for k, v in pairs.items()]}
            for name, pairs in settings.items()
        ]
        overlay = {"resources": ["../k8s/overlays/trial"], "configMapGenerator": maps}
        self.write("mine/kustomization.yaml", overlay)
        self.kubectl("apply", "--kustomize=mine")

    def settle(self):
        self.kubectl("rollout", "status", "statefulset,daemonset,deployment", "--timeout=10m")
        self.api.get("/api/system")

    def scale_run(self, replicas):
        self.kubectl("scale", "deployment/run", f"--replicas={replicas}")

    def pods(self, selector):
        return {pod["metadata"]["name"] for pod in self.items("pods", f"--selector={selector}")}

    def sql(self, query):
        done = self.kubectl("exec", "postgres-0", "--", "psql", "-XAt", "--command", query)
        return [line.split("|") for line in done.stdout.splitlines()]

    def runs(self):
        """{(step, attempt): pod} of the runs that hold a lease."""
        rows = self.sql(
            "SELECT number, attempt, split_part(worker, '/', 1) FROM steps"
            " WHERE node = 'run' AND status = 'running' AND lease_until > unix_now()"
        )
        return {(step, attempt): pod for step, attempt, pod in rows}

    def fuzzing(self, count, since=()):
        """Waits until so many pods are fuzzing, all in attempts that `since` lacks."""

        def fresh():
            runs = {key: pod for key, pod in self.runs().items() if key not in since}
            listing = ["sh", "-c", "cat /proc/[0-9]*/comm"]
            seen = self.kubectl("exec", "daemonset/docker", "--", *listing, check=False)
            fuzzers = sum(name in FUZZERS for name in seen.stdout.split())
            return len(set(runs.values())) == fuzzers == count and runs

        return self.island.wait_for(fresh, f"{count} busy runners", timeout=300)

    def wanted_replicas(self, node):
        """What KEDA's query for this node answers."""
        flags = ["--kustomize=k8s/overlays/keda", "--dry-run=client", "--output=json"]
        (query,) = (
            it["spec"]["triggers"][0]["metadata"]["query"]
            for it in json.loads(self.kubectl("apply", *flags).stdout)["items"]
            if it["kind"] == "ScaledObject" and it["spec"]["scaleTargetRef"]["name"] == node
        )
        return int(self.sql(query)[0][0])

    def describe(self):
        """What tells most comes last, since a long report is cut in the middle."""
        logs = ["logs", "--prefix", "--ignore-errors"]
        psql = ["exec", "postgres-0", "--", "psql", "-X", "--command"]
        steps = "SELECT number, node, status, attempt, outcome, left(message, 200) FROM steps"
        commands = (
            ["get", "pods"],
            ["events", "--types=Warning"],
            [*logs, "--tail=25", "--selector=sherpa/node!=run"],
            [*logs, "--tail=10", "--selector=sherpa/node=run"],
            [*psql, f"{steps} ORDER BY created_at DESC LIMIT 12"],
        )
        return "\n".join(self.kubectl(*command, check=False).stdout for command in commands)


@pytest.fixture(scope="module")
def trial(site, archive):
    return Trial(site, archive)


def test_a_task_through_the_ingress_finds_the_bug(site, trial):
    trial.settle()
    id = trial.api.submit(site.faulty_job())
    trial.api.succeeded(id)
    assert trial.api.summary(id)["status"] == "crash_found"
    assert trial.api.summary(id)["coverage"]["branches"]["covered"] > 0


def test_each_pod_has_only_what_it_needs(trial):
    def services_with(text):
        pods = trial.items("pods")
        labels = [pod["metadata"]["labels"] for pod in pods if text in json.dumps(pod["spec"])]
        return {it.get("sherpa/service") or it["sherpa/server"] for it in labels}

    trial.settle()
    assert services_with('"sherpa-model"') == {"planner", "fixer"}
    assert services_with('"sherpa-api"') == {"api"}
    assert services_with('"hostPath"') == {"builder", "runner", "docker"}
    assert services_with('"privileged": true') == {"docker"}
    assert services_with("serviceAccountToken") == set()
    shown = trial.kubectl("exec", "deployment/fix-build", "--", "printenv", "SHERPA_MODEL_KEY")
    assert shown.stdout == "a-model-key\n"


def test_a_job_spreads_over_new_runners_and_survives_every_disturbance(site, trial):
    trial.settle()
    assert trial.wanted_replicas("run") == 0
    id = trial.api.submit(site.sound_job(ENDLESS_SEC))
    trial.fuzzing(1)

    trial.scale_run(3)
    runs = trial.fuzzing(3)
    assert set(runs.values()) == trial.pods("sherpa/node=run")
    assert trial.wanted_replicas("run") == 3

    trial.scale_run(0)
    site.island.wait_for(lambda: not trial.pods("sherpa/node=run"), "the runners to leave")
    assert (trial.wanted_replicas("run"), trial.wanted_replicas("build")) == (3, 0)
    trial.scale_run(1)
    runs = trial.fuzzing(1, since=runs)

    trial.kubectl("delete", "pod", *runs.values(), "--now")
    runs = trial.fuzzing(1, since=runs)

    trial.kubectl("delete", "pod", *trial.pods("sherpa/server=docker"))
    runs = trial.fuzzing(1, since=runs)

    trial.kubectl("rollout", "restart", "statefulset,daemonset,deployment")
    trial.settle()
    trial.fuzzing(1, since=runs)

    assert trial.api.task(id)["children"][0]["status"] == "running"
    assert trial.sql("SELECT node, message FROM steps WHERE outcome <> 'ok'") == []
    # A new budget is the quickest way to a proper end.
    trial.sql(
        "UPDATE jobs SET spec = jsonb_set(spec::jsonb, '{fuzz_sec}', '1')::json"
        f" WHERE task_id = '{id}'"
    )
    trial.scale_run(3)
    assert trial.api.succeeded(id)["resume_attempts"] == 0
    assert trial.wanted_replicas("run") == 0


@pytest.mark.parametrize("overlay", ["managed", "keda"])
def test_an_overlay_passes_a_server_side_dry_run(trial, overlay):
    """In a namespace of its own, since it could not replace the trial's volume."""
    trial.kubectl("create", "namespace", overlay)
    resources = [f"../k8s/overlays/{overlay}"]
    trial.write(f"{overlay}/kustomization.yaml", {"namespace": overlay, "resources": resources})
    flags = [f"--namespace={overlay}", "--dry-run=server", "--validate=strict"]
    done = trial.kubectl("apply", f"--kustomize={overlay}", *flags)
    assert "deployment.apps/run created (server dry run)" in done.stdout
