"""The files of docker/ and deploy/ keep up with the programs. `make test-deploy` runs them."""

import re
import subprocess

from rigs.cluster import WORKERS
from rigs.sherpa import BUILD, ROOT, environment, sherpa

K8S = ROOT / "deploy" / "k8s"
DEPLOYING = [
    ROOT / "docker" / "compose.yaml",
    ROOT / "docker" / "daemon" / "Dockerfile",
    ROOT / "docker" / ".env.example",
    ROOT / "docs" / "operations.md",
    *K8S.rglob("*.yaml"),
]


def nodes_of(program):
    command = [BUILD / "bin" / program, "--nodes=?"]
    refusal = subprocess.run(command, env=environment(), capture_output=True, text=True).stderr
    return re.search(r"has only ([\w, ]+)", refusal)[1].split(", ")


def test_every_node_has_a_deployment_of_the_service_that_runs_it():
    names = (ROOT / "shared" / "workflow" / "node.c").read_text()
    routed = re.findall(r'\[NODE_\w+\] = "(\w+)"', names)
    program_of = {node: program for program in WORKERS for node in nodes_of(program)}
    assert sorted(program_of) == sorted(routed)

    deployed = []
    for text in (K8S / "base" / "workers.yaml").read_text().split("---\n"):
        program, node = re.search(r"image: ([\w-]+), args: \[--nodes=(\w+)\]", text).groups()
        assert f"kind: Deployment\nmetadata:\n  name: {node.replace('_', '-')}\n" in text
        # The patches and policies choose their pods by these.
        assert f"sherpa/service: {program.removeprefix('sherpa-')}, sherpa/node: {node} " in text
        deployed.append((node, program))
    assert sorted(deployed) == sorted(program_of.items())


def test_every_node_that_starts_sandboxes_is_scaled_by_its_own_steps():
    text = (K8S / "overlays" / "keda" / "scalers.yaml").read_text()
    scalers = text.split("---\n")[1:]
    query = "SELECT count(*) FROM steps WHERE node = '{}' "
    query += "AND status IN ('pending', 'ready', 'running')"
    queries = {
        re.search(r"scaleTargetRef: { name: ([\w-]+) }", it)[1]: it.split("query: >-")[1].split()
        for it in scalers
    }
    nodes = nodes_of("sherpa-builder") + nodes_of("sherpa-runner")
    assert queries == {node.replace("_", "-"): query.format(node).split() for node in nodes}


def test_every_image_has_this_version():
    text = "".join(path.read_text() for path in DEPLOYING)
    tags = re.findall(r"(?:sherpa-[\w$-]+:|newTag: )(\d[\d.]*\d)", text)
    assert set(tags) == {sherpa("--version").stdout.split()[-1]}
