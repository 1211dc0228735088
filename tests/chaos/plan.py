"""What a chaos run does and when. It follows from the size and the seed alone."""

import random
import signal
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Callable

from chaos import faults, scenes
from chaos.world import LEASE_SEC, REPLICAS, names_of
from rigs.api import quick_job
from rigs.libraries import FAULTY, PLAIN
from rigs.sherpa import write_tree

DOOMED, HAUNTED = "doomed", "haunted"
JOBS_PER_TASK = 5
AMBUSH_SEC = 6

LIBRARIES = {"plain": PLAIN, "faulty": FAULTY}
SCRIPTS = ([], ["repair=1"], ["crash=1"], ["fuzzers=3"], ["fuzzers=2", "fail=triage", "crash=1"])


@dataclass(frozen=True)
class Size:
    jobs: int
    real_jobs: int
    service_faults: int
    server_faults: int
    seconds: int  # over which the submissions and faults are spread


FULL = Size(jobs=200, real_jobs=10, service_faults=96, server_faults=12, seconds=200)
SHORT = Size(jobs=20, real_jobs=1, service_faults=9, server_faults=2, seconds=20)


@dataclass
class Act:
    """It starts at `at` seconds, or as soon after as no other act has any of what it `needs`."""

    at: float
    name: str
    needs: set
    play: Callable  # returns a generator
    is_fault: bool = False


def submissions(world, size, dice):
    def real_job(name):
        source = write_tree(world.folder / name, LIBRARIES[name])
        return {"code_url": str(source), "fuzz_time": 3, "total_time_budget": 0}

    def scripted_job():
        script = [f"sleep={dice.uniform(0, 3):.2f}", *dice.choice(SCRIPTS)]
        return quick_job(*script, fuzz_time=3, run_time_budget=1)

    def submission(at, key, jobs, door):
        send = scenes.submit_by_kafka if door == "kafka" else scenes.submit_by_http
        through = world.broker if door == "kafka" else world.members[door]
        return Act(at, f"submit {key}", {door}, lambda: send(through, key, jobs))

    doors = names_of("sherpa-api")
    yield submission(0, DOOMED, [quick_job("hold=plan")], doors[0])
    yield submission(0, HAUNTED, [quick_job("hold=fix_build", "repair=1")], doors[1])

    jobs = [real_job(name) for name in islice(cycle(LIBRARIES), size.real_jobs)]
    jobs += [scripted_job() for _ in range(size.jobs - size.real_jobs - 2)]
    dice.shuffle(jobs)
    for first in range(0, len(jobs), JOBS_PER_TASK):
        at = 0.9 * size.seconds * first / len(jobs)
        door = dice.choice([*doors, "kafka"])
        yield submission(at, f"task-{first}", jobs[first : first + JOBS_PER_TASK], door)


def set_pieces(world, tally):
    """Chance alone might miss these. While PostgreSQL is down the zombie's successor would quit."""
    planners, fixers = set(names_of("mixed-planner")), set(names_of("mixed-fixer"))
    yield Act(0, DOOMED, planners, lambda: scenes.exhaust_retries(world, DOOMED, "plan", tally))
    needs = fixers | {"postgres"}
    yield Act(0, HAUNTED, needs, lambda: scenes.raise_zombie(world, HAUNTED, "fix_build", tally))


def random_faults(world, size, dice):
    def fault(at, name, target, play, *arguments):
        return Act(at, name, {target}, lambda: play(*arguments), is_fault=True)

    # The builders and runners have the long steps and the sandboxes, so they get twice their share.
    programs = [*REPLICAS, "mixed-builder", "mixed-runner"]
    for play in islice(cycle([faults.kill, faults.freeze, faults.terminate]), size.service_faults):
        name = dice.choice(names_of(dice.choice(programs)))
        seconds = dice.uniform(0, 3) + (LEASE_SEC + 1.5 if play is faults.freeze else 0)
        at = dice.uniform(0, size.seconds)
        member, patience = world.members[name], 0 if "api" in name else AMBUSH_SEC
        yield fault(
            at, play.__name__, name, faults.at_work, member, patience, play(member, seconds)
        )

    outages = [
        ("crash Kafka", "kafka", faults.bounce_kafka, world.broker, signal.SIGKILL),
        ("crash PostgreSQL", "postgres", faults.bounce_postgres, world.postgres, signal.SIGQUIT),
        ("restart Kafka", "kafka", faults.bounce_kafka, world.broker, signal.SIGTERM),
        ("restart PostgreSQL", "postgres", faults.bounce_postgres, world.postgres, signal.SIGINT),
    ]
    for number, outage in enumerate(islice(cycle(outages), size.server_faults)):
        name, target, play, server, how = outage
        at = size.seconds * (number + dice.random()) / size.server_faults
        yield fault(at, name, target, play, server, dice.uniform(0, 1.5 * LEASE_SEC), how)


def acts(world, size, seed, tally):
    dice = random.Random(seed)
    planned = [
        *submissions(world, size, dice),
        *set_pieces(world, tally),
        *random_faults(world, size, dice),
    ]
    return sorted(planned, key=lambda act: act.at)
