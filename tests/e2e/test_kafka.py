"""The services around a real Kafka. The tests share one broker, and each has its own database."""

import json
import signal
import subprocess
import time
import uuid

import pytest
from rigs import kafka
from rigs.api import quick_job
from rigs.cluster import QUICK, Cluster
from rigs.live import wait_for
from rigs.postgres import Postgres
from rigs.sherpa import require

SUBMIT, REJECTED = "sherpa.tasks.submit", "sherpa.tasks.rejected"
PASSWORD = "correct horse=battery"
SECURE_LISTENER = """
listeners=PLAINTEXT://127.0.0.1:{{port}},CONTROLLER://127.0.0.1:{{controller_port}},\
SASL_SSL://127.0.0.1:%(port)d
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL
ssl.keystore.type=PEM
ssl.keystore.location=keystore.pem
sasl.enabled.mechanisms=PLAIN
listener.name.sasl_ssl.plain.sasl.jaas.config=\
org.apache.kafka.common.security.plain.PlainLoginModule required user_sherpa="%(password)s";
"""


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    """It also takes SASL/PLAIN over TLS at `secure_address`, and shows `certificate` there."""
    require(not kafka.obstacle(), kafka.obstacle())
    folder = tmp_path_factory.mktemp("kafka")
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1"]
    command += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    (folder / "keystore.pem").write_text(key.read_text() + certificate.read_text())

    broker = kafka.Broker(folder)
    port = next(p for p in kafka.free_ports(3) if p not in (broker.port, broker.controller_port))
    broker.properties = SECURE_LISTENER % {"port": port, "password": PASSWORD}
    broker.secure_address, broker.certificate = f"127.0.0.1:{port}", certificate
    with broker:
        yield broker


@pytest.fixture(scope="module")
def postgres():
    with Postgres(fsync="off") as server:
        yield server


@pytest.fixture
def cluster(tmp_path, postgres, broker):
    if not broker.process:
        broker.start()
    with Cluster(tmp_path, postgres.new_database(), **broker.env) as cluster:
        yield cluster
        # A member that was killed would hold its partitions into the next test.
        living = [member for member in cluster.members if member.process.poll() is None]
        for member in living:
            member.process.terminate()
        assert [member.stop() for member in living] == [0] * len(living)
        for member in cluster.members:
            assert all(map(json.loads, member.log.read_text().splitlines()))


def start_api(cluster, broker):
    api = cluster.api()
    wait_for(lambda: {SUBMIT, "sherpa.step.summary"} <= (broker.topics() or set()), "the topics")
    return api


def request(*script):
    return {"jobs": [quick_job(*script)]}


def new_key():
    return uuid.uuid4().hex


def tasks_under(cluster, key):
    rows = cluster.sql(f"SELECT id FROM tasks WHERE key = '{key}' ORDER BY position")
    return [id for (id,) in rows]


def await_task(cluster, key):
    return wait_for(lambda: tasks_under(cluster, key), f"the task {key}")[0]


def await_events(broker, task):
    """The task's events as Kafka has them, checked for order and with repeats left out."""
    ended = lambda all: any(it["type"] == "sherpa.task.finished" for it in all)  # noqa: E731
    events = wait_for(lambda: ended(all := broker.events(task)) and all, "the last event")
    firsts = list({event["id"]: event for event in events}.values())
    assert [event["sequence"] for event in firsts] == list(range(1, len(firsts) + 1))
    assert all(event == firsts[event["sequence"] - 1] for event in events)
    return firsts


def messages(member):
    return [record["message"] for record in member.records]


def test_replicas_start_together_on_an_empty_database(cluster, broker):
    apis = [cluster.start("sherpa-api") for _ in range(4)]
    workers = [cluster.start(QUICK) for _ in range(3)]
    api, *_ = [member.ready() for member in apis + workers]
    task = api.submit(*[quick_job("fuzzers=2", "crash=1")] * 10)

    assert api.finished(task)["status"] == "success"
    assert await_events(broker, task) == api.events(task)
    assert broker.headers("sherpa.events") == {"content-type=application/cloudevents+json"}
    assert cluster.sql("SELECT count(*) = max(version) FROM migrations") == [["t"]]
    assert cluster.sql("SELECT max(attempt) FROM steps") == [["1"]]


def test_a_repeated_submission_is_the_same_task(cluster, broker):
    start_api(cluster, broker)
    key, last = new_key(), new_key()
    saved_on_windows = "\ufeff" + json.dumps(request(), indent=1).replace("\n", "\r\n")
    records = [(key, request()), (key, request()), (key, saved_on_windows)]
    records += [(key, request("sleep=0")), request(), request(), (last, request())]
    broker.produce(SUBMIT, *records, partition=0)
    await_task(cluster, last)

    assert len(tasks_under(cluster, key)) == 2
    assert cluster.sql("SELECT count(*) FROM tasks WHERE key IS NULL") == [["2"]]


def test_a_record_that_is_read_twice_is_one_task(cluster, broker):
    start_api(cluster, broker)
    first, last = new_key(), new_key()
    broker.produce(SUBMIT, request("sleep=0.001"), (first, request()), partition=0)
    await_task(cluster, first)
    cluster.members[0].stop()
    # As a member of the same group, kcat reads just one record and commits that position.
    rewind = ["-G", SUBMIT, "-o", "beginning", "-c", "1", "-f", "%p %o", SUBMIT]
    assert broker.kcat(*rewind) == b"0 0"

    cluster.api()
    broker.produce(SUBMIT, (last, request()), partition=0)
    await_task(cluster, last)
    assert cluster.sql("SELECT count(*) FROM jobs WHERE spec::text LIKE '%0.001%'") == [["1"]]


def test_a_bad_submission_is_rejected_under_its_key_and_blocks_nothing(cluster, broker):
    start_api(cluster, broker)
    cases = [
        (b"malformed", b'{"jobs": [', "JSON"),
        (b"binary", bytes(range(256)), "JSON"),
        (b"empty", b"", "JSON"),
        (b"nested", b"[" * 100_000, "nest"),
        (b"oversized", {**request(), "padding": "x" * 900_000}, "larger than"),
        (b"no-url", {"jobs": [{}]}, "code_url"),
        (b"future", {**request(), "schema_version": 99}, "schema_version"),
        (b"\xff\xfe not text", request(), "key"),
        (b"nul\0inside", request(), "key"),
        (b"k" * 900_000, request(), "key"),
    ]
    good = new_key()
    records = [(key, value) for key, value, _ in cases]
    broker.produce(SUBMIT, *records, "no key", (good, request()), partition=1)
    await_task(cluster, good)

    rejected = wait_for(
        lambda: len(it := dict(broker.consume(REJECTED))) > len(cases) and it, "all"
    )
    first = json.loads(rejected[b"malformed"])["offset"]
    for offset, (key, _, cause) in enumerate([*cases, (None, None, "JSON")], first):
        refusal = json.loads(rejected[key and key[:4096]])
        assert cause in refusal.pop("detail") and refusal.pop("error"), key[:20]
        assert refusal == {"topic": SUBMIT, "partition": 1, "offset": offset}
    assert cluster.sql("SELECT count(*) FROM tasks") == [["1"]]


def test_a_bad_announcement_is_skipped_with_its_cause(cluster, broker):
    api = start_api(cluster, broker)
    worker = cluster.start(QUICK)
    cases = {
        b"\xff\x00": "JSON",
        b"[" * 1000: "nest",
        b" " * 900_000: "900000 bytes",
        b'{"schema_version": 2, "job_id": "a", "step": 1}': "schema_version",
        b'{"schema_version": 1}': "job_id",
    }
    for partition in range(3):
        broker.produce("sherpa.step.init", *cases, partition=partition)
    assert api.finished(api.submit(*[quick_job()] * 5))["status"] == "success"

    def skipped():
        return [it for it in worker.records if it["message"].startswith("skipped")]

    wait_for(lambda: len(skipped()) == 3 * len(cases), "every bad record")
    causes = [it["message"] for it in skipped() if it["partition"] == 0]
    assert all(part in cause for part, cause in zip(cases.values(), causes)), causes


def test_a_worker_takes_only_the_announcements_of_its_nodes(cluster, broker):
    api = cluster.api()
    cluster.start(QUICK, "--nodes", "init,prepare")
    task = api.submit(quick_job())
    waiting = "SELECT node, status FROM steps WHERE status <> 'done'"
    wait_for(lambda: cluster.sql(waiting) == [["plan", "pending"]], "the first two steps")
    job = api.task(task)["children"][0]["job_id"].encode()
    wait_for(lambda: job in dict(broker.consume("sherpa.step.plan")), "the announcement")
    assert cluster.sql(waiting) == [["plan", "pending"]]

    cluster.start(QUICK, "--nodes", "plan,synthesize,build,run,measure,summary")
    assert api.finished(task)["status"] == "success"


def test_a_frozen_replica_loses_its_partitions(cluster):
    api = cluster.api()
    frozen = cluster.start(QUICK)
    api.finished(api.submit(quick_job()))
    frozen.process.send_signal(signal.SIGSTOP)
    cluster.start(QUICK)
    assert api.finished(api.submit(*[quick_job()] * 5), timeout=40)["status"] == "success"


def test_consumers_wait_for_the_database(cluster, broker, postgres):
    api = start_api(cluster, broker)
    cluster.start(QUICK)
    key, bad = new_key(), new_key()
    postgres.stop()
    try:
        broker.produce(SUBMIT, (bad, "{"), (key, request()), partition=2)
        waits = lambda: any(f"{SUBMIT} fails" in it for it in messages(cluster.members[0]))  # noqa: E731
        wait_for(waits, "the intake to fail")
    finally:
        postgres.start()
    assert api.finished(await_task(cluster, key))["status"] == "success"
    wait_for(lambda: bad.encode() in dict(broker.consume(REJECTED)), "the refusal")


def test_a_service_stops_cleanly_with_records_fetched_and_loses_none(cluster, broker, postgres):
    start_api(cluster, broker)
    [first] = cluster.members
    keys = [new_key() for _ in range(20)]
    postgres.stop()
    try:
        broker.produce(SUBMIT, *[(key, request()) for key in keys], partition=2)
        wait_for(lambda: any(f"{SUBMIT} fails" in it for it in messages(first)), "the intake")
        assert first.stop() == 0, first.log.read_text()
    finally:
        postgres.start()
    start_api(cluster, broker)
    await_task(cluster, keys[-1])
    assert [len(tasks_under(cluster, key)) for key in keys] == [1] * len(keys)


def secure_settings(cluster, broker, password):
    lines = [
        "\ufeff# Saved on Windows",
        "Security.Protocol = SASL_SSL",
        "",
        f"ssl.ca.location={broker.certificate}",
        "sasl.mechanism=plain",
        "sasl.username=sherpa",
        f"sasl.password={password}",
    ]
    path = cluster.folder / "client.properties"
    path.write_bytes("\r\n".join(lines).encode())
    return {"SHERPA_KAFKA_BROKERS": broker.secure_address, "SHERPA_KAFKA_CONFIG": str(path)}


def test_tls_and_sasl(cluster, broker):
    cluster.settings.update(secure_settings(cluster, broker, PASSWORD))
    api = start_api(cluster, broker)
    cluster.start(QUICK)
    key = new_key()
    broker.produce(SUBMIT, (key, request()))
    assert api.finished(await_task(cluster, key))["status"] == "success"


def test_a_wrong_password_is_logged_but_not_shown(cluster, broker):
    member = cluster.start("sherpa-api", **secure_settings(cluster, broker, "hunter2"))
    member.ready()
    wait_for(lambda: "Authentication failed" in member.log.read_text(), "the broker's refusal")
    assert "hunter2" not in member.log.read_text()


@pytest.mark.parametrize(
    "line", ["sasl.pasword=hunter2", "security.protocol=hunter2", "ssl.key.location=/nonexistent"]
)
def test_a_wrong_property_stops_the_service_and_names_its_line(cluster, line):
    path = cluster.folder / "client.properties"
    path.write_text(f"security.protocol=ssl\nssl.key.password=hunter2\n\n{line}\n")
    member = cluster.start(QUICK, SHERPA_KAFKA_CONFIG=str(path))
    assert member.process.wait(timeout=60) == 2
    assert messages(member)[-1].startswith("SHERPA_KAFKA_CONFIG: line 4")
    assert "hunter2" not in member.log.read_text()


def test_without_a_broker_tasks_wait_and_go_on_even_if_its_data_is_lost(cluster, broker):
    cluster.settings["SHERPA_LEASE_SEC"] = "4"
    api = cluster.api()
    worker = cluster.start(QUICK)
    leaving = [cluster.start(QUICK), cluster.start("sherpa-api")]
    api.finished(api.submit(quick_job()))

    broker.wipe()
    long_after = time.monotonic() + 15
    task = api.submit(quick_job(), quick_job())
    latecomers = [cluster.start(QUICK), cluster.start("sherpa-api")]
    for member in latecomers:
        assert member.ready().call("GET", "/healthz").status == 200
    for member in leaving + latecomers:
        member.process.terminate()
    assert [member.process.wait(timeout=20) for member in leaving + latecomers] == [0] * 4
    assert api.call("GET", "/readyz").status == 200
    assert cluster.sql(f"SELECT DISTINCT status FROM steps WHERE task_id = '{task}'") == [
        ["pending"]
    ]

    # A worker that was still joining its group has no session to lose.
    ended = "session with its group has ended"
    wait_for(lambda: ended in worker.log.read_text() or time.monotonic() > long_after, "an outage")
    broker.start()
    assert api.finished(task)["status"] == "success"
    assert await_events(broker, task) == api.events(task)
    key = new_key()
    broker.produce(SUBMIT, (key, request()))
    assert api.finished(await_task(cluster, key))["status"] == "success"
    assert len([it for it in worker.records if "facility" in it]) < 20
