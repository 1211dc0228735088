"""What can go wrong. Each fault is a generator that yields while it waits, and mends what it broke.

They run in turns on one thread, since a process dies with the thread that started it.
"""

import signal
import time

from rigs.live import descendants, is_alive


def pause(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        yield


def until(condition, what, timeout=120):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        yield
    return value


def at_work(member, patience, fault):
    """Lies in wait until a worker has a step, since a fault at an idle one shows little."""
    end = time.monotonic() + patience
    while time.monotonic() < end:
        messages = [record["message"] for record in member.records]
        if messages.count("step started") > messages.count("step ended"):
            break
        yield
    yield from fault


def revive(member):
    member.start()
    yield from until(
        lambda: any("port" in record for record in member.records), f"the start of {member.log}"
    )


def kill(member, seconds):
    assert member.process.poll() is None, f"a service died by itself: see {member.log}"
    sandboxes = descendants(member.process.pid)
    member.stop(signal.SIGKILL)
    yield from pause(seconds)
    yield from until(lambda: not any(map(is_alive, sandboxes)), f"the end of {sandboxes}", 10)
    yield from revive(member)


def terminate(member, seconds):
    assert member.process.poll() is None, f"a service died by itself: see {member.log}"
    member.process.send_signal(signal.SIGTERM)
    yield from until(lambda: member.process.poll() is not None, f"the end of {member.log}", 30)
    assert member.process.returncode == 0, f"SIGTERM was not graceful: see {member.log}"
    yield from pause(seconds)
    yield from revive(member)


def freeze(member, seconds):
    member.process.send_signal(signal.SIGSTOP)
    yield from pause(seconds)
    member.process.send_signal(signal.SIGCONT)


def bounce_kafka(broker, seconds, how):
    broker.process.send_signal(how)
    yield from until(lambda: broker.process.poll() is not None, "the end of Kafka")
    broker.stop()
    yield from pause(seconds)
    broker.start(wait=False)
    yield from until(broker.listens, "Kafka")


def bounce_postgres(postgres, seconds, how):
    postgres.stop(how)
    yield from pause(seconds)
    postgres.start()
