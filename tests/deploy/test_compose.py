"""The committed Compose file, set up through .env alone."""

import json
import re
import shutil
import subprocess

import pytest
from rigs import images
from rigs.kafka import Kcat
from rigs.sherpa import ROOT
from rigs.site import PASSWORD, TOKEN, PatientApi

SERVICES = {"api", "planner", "builder", "runner", "fixer"}


class Stack:
    def __init__(self, site, archive):
        self.island = site.island
        self.folder = site.island.folder / "docker"
        self.api = PatientApi(site.island, 8000)
        self.env = images.compose_environment("unix:///run/docker.sock", self.folder / "client")
        shutil.copy(ROOT / "docker" / "compose.yaml", self.folder)
        shutil.copy(ROOT / "docker" / ".env.example", self.folder)
        self.settings = {
            **site.settings,
            "SHERPA_API_TOKEN": TOKEN,
            "POSTGRES_PASSWORD": PASSWORD,
            "SHERPA_MODEL_KEY": "a-model-key",
            "SHERPA_RUNTIME_BASE": images.STOCKED_BASE,
            "SHERPA_RUNTIME_JAVA_IMAGE": images.JAVA_RUNTIME,
            "SHERPA_MAVEN_SETTINGS": site.mirror.settings,
        }
        lines = "".join(f"{name}='{value}'\n" for name, value in self.settings.items())
        (self.folder / ".env").write_text((self.folder / ".env.example").read_text() + lines)

        (self.folder / "daemon.json").write_text("{}")
        options = ["--dns=127.0.0.1", "--cgroup-parent=/sherpa-island"]
        options += ["--exec-opt=native.cgroupdriver=cgroupfs"]
        self.island.start("dockerd", f"--config-file={self.folder}/daemon.json", *options)
        self.island.wait_for(lambda: self.sh("docker version", check=False).stderr == "", "Docker")
        self.sh(f"docker load --input {archive}")

    def sh(self, script, **options):
        return self.island.run("sh", "-ec", script, cwd=self.folder, env=self.env, **options)

    def up(self):
        self.sh("docker compose up -d --wait")

    def follow_manual(self, heading):
        """Runs the first commands under that heading of docs/operations.md."""
        section = (ROOT / "docs" / "operations.md").read_text().split(f"\n### {heading}\n")[1]
        self.sh(re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1])

    def containers(self):
        found = json.loads(self.sh("docker inspect $(docker compose ps --quiet)").stdout)
        return {it["Config"]["Labels"]["com.docker.compose.service"]: it for it in found}

    def sandboxes(self):
        return self.sh("docker compose exec -T docker docker ps --format '{{.Image}}'").stdout

    def results(self, id):
        """The findings of a task, and the files of its corpora."""
        folder = self.folder / "output" / self.api.summary(id)["repo_root"].removeprefix("/output/")
        corpus = {path: path.read_bytes() for path in folder.glob("fuzz/corpus/*/*")}
        return self.api.get(f"/api/task/{id}/findings")["items"], corpus

    def describe(self):
        return self.sh("docker compose ps --all; docker compose logs --tail 40", check=False).stdout


@pytest.fixture(scope="module")
def idle_stack(site, archive):
    return Stack(site, archive)


@pytest.fixture
def stack(idle_stack):
    idle_stack.up()
    return idle_stack


@pytest.fixture(scope="module")
def faulty_task(site, idle_stack):
    idle_stack.up()
    id = idle_stack.api.submit(site.faulty_job())
    idle_stack.api.succeeded(id)
    return id


@pytest.mark.parametrize("secret", ["SHERPA_API_TOKEN", "POSTGRES_PASSWORD"])
def test_no_secret_has_a_default(idle_stack, secret):
    other = ({"SHERPA_API_TOKEN", "POSTGRES_PASSWORD"} - {secret}).pop()
    done = idle_stack.sh(f"{other}=x docker compose --env-file .env.example config", check=False)
    assert done.returncode != 0
    assert secret in done.stderr


def test_env_means_the_same_as_windows_saves_it(tmp_path):
    env = {"HOME": str(tmp_path), "DOCKER_HOST": f"unix://{tmp_path}/not-needed.sock"}
    command = [images.tools() / "docker-compose", f"--env-file={tmp_path}/.env", "config"]
    text = "SHERPA_OUTPUT=/srv/résultats\n" + (ROOT / "docker" / ".env.example").read_text()
    text += f"SHERPA_API_TOKEN={TOKEN}\nPOSTGRES_PASSWORD='sésame ouvre-toi'\n"

    def config(saved):
        (tmp_path / ".env").write_bytes(saved)
        shown = subprocess.check_output([*command, "--format=json"], cwd=ROOT / "docker", env=env)
        return json.loads(shown)

    clean = config(text.encode())
    api = clean["services"]["api"]
    assert api["environment"]["SHERPA_API_TOKEN"] == TOKEN
    assert api["environment"]["PGPASSWORD"] == "sésame ouvre-toi"
    assert api["volumes"][0]["source"] == "/srv/résultats"
    assert config(text.replace("\n", "\r\n\r\n").encode("utf-8-sig")) == clean


def test_each_container_has_only_what_it_needs(stack):
    containers = stack.containers()

    def having(condition):
        return {name for name, container in containers.items() if condition(container)}

    def given(secret):
        return having(lambda it: f"{secret}={stack.settings[secret]}" in it["Config"]["Env"])

    assert set(containers) == SERVICES | {"kafka", "postgres", "docker"}
    assert having(lambda it: it["Config"]["User"] != "10001:10001") == {"docker"}
    assert having(lambda it: "sherpa_backend" not in it["NetworkSettings"]["Networks"]) == {
        "docker"
    }
    assert having(lambda it: "sherpa_socket" in str(it["Mounts"])) == {
        "builder",
        "runner",
        "docker",
    }
    assert given("SHERPA_MODEL_KEY") == {"planner", "fixer"}
    assert given("SHERPA_API_TOKEN") == {"api"}
    assert given("SHERPA_MAVEN_SETTINGS") == {"builder"}
    assert stack.api.call("GET", "/api/tasks", headers={"Authorization": ""}).status == 401


def test_a_task_over_http_finds_the_bug(stack, faulty_task):
    findings, corpus = stack.results(faulty_task)
    assert "bug" in [finding["verdict"] for finding in findings]
    assert corpus
    assert stack.api.summary(faulty_task)["coverage"]["branches"]["covered"] > 0


def test_a_java_job_finds_a_bug(site, stack):
    id = stack.api.submit(site.java_job())
    stack.api.succeeded(id)
    findings, _ = stack.results(id)
    assert "bug" in [finding["verdict"] for finding in findings]
    assert stack.api.summary(id)["coverage"]["branches"]["covered"] > 0


def test_the_detectors_run_in_containers(site, stack):
    id = stack.api.submit(site.silent_job())
    stack.api.succeeded(id)
    findings, _ = stack.results(id)
    assert [(it["verdict"], it["function"]) for it in findings] == [("bug", "tiles_painted")]
    ran = [it["name"] for it in stack.api.summary(id)["detectors"] if it["ran"]]
    assert ran == ["allocation", "uninitialized"]


def test_the_api_serves_the_console(stack):
    stack.api.get("/api/system")
    (script,) = re.findall(r'<script[^>]* src="([^"]+)"', stack.api.call("GET", "/").body.decode())
    assert stack.api.call("GET", script).status == 200


def test_a_task_over_kafka_is_fuzzed_in_containers(site, stack):
    kafka = Kcat("127.0.0.1:9092")
    site.island.wait_for(lambda: "sherpa.events" in (kafka.topics() or ()), "the topics")
    kafka.produce("sherpa.tasks.submit", ("from-kafka", {"jobs": [site.sound_job(12)]}))

    def accepted():
        return [it["data"] for it in kafka.events() if it["data"].get("key") == "from-kafka"]

    id = site.island.wait_for(accepted, "the task")[0]["task_id"]
    site.island.wait_for(lambda: "sherpa-runtime-cpp" in stack.sandboxes(), "a sandbox")
    assert stack.api.succeeded(id)["run_details"][0]["final_iteration"] > 0
    site.island.wait_for(lambda: kafka.events(id)[-1]["type"].endswith("task.finished"), "its end")


def test_tasks_outlive_the_containers(stack, faulty_task):
    before = stack.api.get("/api/tasks"), stack.results(faulty_task)
    stack.sh("docker compose down")
    stack.up()
    assert (stack.api.get("/api/tasks"), stack.results(faulty_task)) == before


def test_a_backup_restores_onto_an_empty_installation(site, stack, faulty_task):
    """The new Kafka is empty too, and the job that was fuzzing goes on."""
    results = stack.results(faulty_task)
    busy = stack.api.submit(site.sound_job(30))
    tasks = [task["job_id"] for task in stack.api.get("/api/tasks")["items"]]
    stack.api.until(busy, lambda it: it["children"][0]["workflow_active_step"] == "run", 600)
    stack.follow_manual("Back up")

    stack.sh("docker compose down --volumes; rm -r output")
    stack.follow_manual("Restore")
    stack.up()

    assert [task["job_id"] for task in stack.api.get("/api/tasks")["items"]] == tasks
    assert stack.results(faulty_task) == results
    stack.api.succeeded(busy)
