"""What a run does besides its random faults. Like those, each is a generator."""

import signal
from http.client import HTTPException

from chaos import faults
from chaos.faults import until


def post(member, path, body=None, key=None):
    """The reply, or None if the API could not give one for now."""
    try:
        reply = member.http.call("POST", path, body, {"Idempotency-Key": key} if key else None)
    except (OSError, HTTPException):
        return None
    assert reply.status in (200, 503), reply.body
    return reply.json if reply.status == 200 else None


def submit_by_http(member, key, jobs):
    yield from until(lambda: post(member, "/api/task", {"jobs": jobs}, key), f"a reply to {key}")


def submit_by_kafka(broker, key, jobs):
    """Twice, as a producer does that missed the acknowledgement."""
    yield from until(lambda: "sherpa.tasks.submit" in (broker.topics() or ()), "the topics")
    broker.produce("sherpa.tasks.submit", *[(key, {"jobs": jobs})] * 2)


def only_job(world, key):
    statement = f"SELECT j.id FROM jobs j JOIN tasks t ON t.id = task_id WHERE key = '{key}'"
    return (yield from until(lambda: world.rows(statement), f"the task {key}"))[0][0]


def release(world, job_id, name="go"):
    yield from until(lambda: world.rows("SELECT 1"), "PostgreSQL")
    (world.job_folder(job_id) / name).touch()


def exhaust_retries(world, key, node, tally):
    """Kills whoever takes a job's held step, until the job has to be resumed."""
    job_id = yield from only_job(world, key)
    dropped = f"SELECT 1 FROM steps WHERE job_id = '{job_id}' AND status = 'dropped'"
    while True:
        found = yield from until(
            lambda: world.rows(dropped) or world.holder(job_id, node), f"a worker for {key}"
        )
        if isinstance(found, list):
            break
        tally["kill"] += 1
        yield from faults.kill(found[0], 0)
    yield from release(world, job_id)


def raise_zombie(world, key, node, tally):
    """Thaws a worker whose work is done, while its successor is still at the same step."""
    job_id = yield from only_job(world, key)
    zombie, stale = yield from until(lambda: world.holder(job_id, node), f"a worker for {key}")

    def said(message):
        return any(
            (it["message"], f"{it.get('job_id')}-{it.get('step')}-{it.get('attempt')}")
            == (message, stale)
            for it in zombie.records
        )

    def has_successor():
        return (world.holder(job_id, node) or [zombie])[0] is not zombie

    yield from until(lambda: said("step started"), "the start of the step")
    yield from faults.pause(0.2)
    tally["freeze"] += 1
    zombie.process.send_signal(signal.SIGSTOP)
    yield from until(has_successor, "a successor")
    yield from release(world, job_id, f"go-{stale}")
    zombie.process.send_signal(signal.SIGCONT)
    yield from until(lambda: said("step not closed cleanly") or not has_successor(), "its report")
    yield from release(world, job_id)
