"""Of the replicas with a free slot one listens, and no step waits because of that."""

import signal

import pytest
from rigs.api import quick_job
from rigs.cluster import QUICK
from rigs.live import wait_for
from rigs.sherpa import ROOT

POSTS = (
    "SELECT application_name FROM pg_locks JOIN pg_stat_activity USING (pid) "
    "WHERE locktype = 'advisory' AND classid = 2 AND datname = current_database() AND "
)


def replicas(cluster, count, slots):
    """By name, once one has the post and the others wait for it."""
    started = {
        name: cluster.start(QUICK, PGAPPNAME=name, SHERPA_WORKER_SLOTS=str(slots))
        for name in "abc"[:count]
    }
    wait_for(lambda: len(cluster.sql(POSTS + "true")) == count, "the queue for the post")
    return started


def lookouts(cluster):
    return [name for [name] in cluster.sql(POSTS + "granted")]


def held_by(cluster, count):
    """The workers of the steps that hold, once there are so many."""
    held = "SELECT worker FROM steps WHERE node = 'plan' AND status = 'running'"
    wait_for(lambda: len(cluster.sql(held)) == count, f"{count} steps that hold")
    return {worker for [worker] in cluster.sql(held)}


def test_busy_replicas_do_not_listen_and_still_hear_of_a_stop(cluster):
    cluster.settings["SHERPA_LEASE_SEC"] = "3600"  # so no renewal brings the news
    api = cluster.api()
    replicas(cluster, 3, slots=1)
    assert len(lookouts(cluster)) == 1
    task = api.submit(*[quick_job("hold=plan")] * 3)
    assert len(held_by(cluster, 3)) == 3
    wait_for(lambda: not cluster.sql(POSTS + "true"), "an empty post")

    api.call("POST", f"/api/task/{task}/stop")
    assert api.finished(task)["status"] == "error"
    wait_for(lambda: len(lookouts(cluster)) == 1, "a lookout")


def test_steps_spread_over_replicas_that_have_room(cluster):
    api = cluster.api()
    replicas(cluster, 3, slots=8)
    api.finished(api.submit(quick_job()))
    assert cluster.sql("SELECT count(DISTINCT worker) FROM steps") == [["3"]]


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_another_replica_takes_the_post_of_a_dead_or_frozen_one(cluster, fault):
    api = cluster.api()
    members = replicas(cluster, 2, slots=1)
    [first] = lookouts(cluster)
    members.pop(first).process.send_signal(fault)
    assert api.finished(api.submit(quick_job()))["status"] == "success"
    wait_for(lambda: lookouts(cluster) == [*members], "the other's turn")


def test_a_database_of_the_released_version_gains_the_post(cluster):
    for path in sorted((ROOT / "shared/store/embedded").glob("00[1-3]_*.sql")):
        cluster.sql(path.read_text())
    cluster.sql("CREATE TABLE migrations AS SELECT generate_series(1, 3) AS version")
    replicas(cluster, 1, slots=1)
    assert lookouts(cluster) == ["a"]
