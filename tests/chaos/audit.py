"""What must hold after a chaos run. Each check yields a line for everything that is wrong."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass

from chaos.plan import DOOMED
from rigs.api import QUICK_SOURCE

EXECUTIONS_PER_TURN = 1000  # of tests/programs/quick.c


@dataclass
class Evidence:
    world: object
    submitted: int
    jobs: list  # rows, each with its `key`, `steps`, `decisions` and `log`
    stored_events: dict  # by task
    published_events: dict

    @classmethod
    def gather(cls, world, submitted):
        def documents(query):
            return [
                json.loads(row[0]) for row in world.rows(f"SELECT to_jsonb(q) FROM ({query}) q")
            ]

        jobs = documents("""
            SELECT j.*, t.key,
                ARRAY(SELECT s FROM steps s WHERE job_id = j.id ORDER BY finished_at) AS steps,
                ARRAY(SELECT step FROM decisions WHERE job_id = j.id AND step > 0) AS decisions,
                ARRAY(SELECT line FROM logs WHERE job_id = j.id) AS log
            FROM jobs j JOIN tasks t ON t.id = task_id""")
        stored = [row["event"] for row in documents("SELECT event FROM events ORDER BY sequence")]
        return cls(world, submitted, jobs, by_task(stored), by_task(world.broker.events()))


def by_task(events):
    tasks = defaultdict(list)
    for event in events:
        tasks[event["subject"]].append(event)
    return tasks


def is_quick(job):
    return job["spec"]["source"] == QUICK_SOURCE


def done_steps(job):
    return [step for step in job["steps"] if step["status"] == "done"]


def every_job_finishes(evidence):
    if len(evidence.jobs) != evidence.submitted:
        yield f"{evidence.submitted} jobs were submitted, and {len(evidence.jobs)} are stored"
    for job in evidence.jobs:
        must_fail = any(word.startswith("fail=") for word in job["spec"].get("targets") or [])
        expected = ("error", "resume_failed") if must_fail else ("success", "resumed")
        if job["status"] not in expected or (job["key"] == DOOMED and job["status"] != "resumed"):
            yield f"job {job['id']} is {job['status']}: {job['error']}"
        if any(step["status"] not in ("done", "dropped") for step in job["steps"]):
            yield f"job {job['id']} still has an open step"


def real_jobs_fuzz(evidence):
    for job in evidence.jobs:
        if is_quick(job):
            continue
        path = evidence.world.cluster.output / job["folder"] / "run_summary.json"
        if not json.loads(path.read_text()).get("coverage"):
            yield f"job {job['id']} has no coverage"
        if "faulty" in job["spec"]["source"] and not job["state"].get("findings"):
            yield f"job {job['id']} missed its library's bug"


def each_result_is_recorded_once(evidence):
    for job in evidence.jobs:
        steps = done_steps(job)
        routed = [
            event["data"]["step"]
            for event in evidence.stored_events[job["task_id"]]
            if event["type"] == "sherpa.step.routed" and event["data"]["job_id"] == job["id"]
        ]
        logged = [int(line.split()[1][5:]) for line in job["log"] if " next=-] <- " in line]
        records = {"decisions": job["decisions"], "events": filter(None, routed), "log": logged}
        for name, numbers in records.items():
            if Counter(numbers) != Counter(step["number"] for step in steps):
                yield f"job {job['id']}: its {name} do not have each finished step once"

        turns = sum(step["node"] == "run" and step["outcome"] == "ok" for step in steps)
        counted = sum(it.get("executions", 0) for it in job["state"].get("fuzzers", {}).values())
        if is_quick(job) and counted != turns * EXECUTIONS_PER_TURN:
            yield f"job {job['id']} counts {counted} executions in {turns} turns"


def only_the_last_attempt_is_recorded(evidence):
    for job in evidence.jobs:
        for step in done_steps(job):
            if step["folder"] and not step["folder"].endswith(f"-{step['attempt']}"):
                yield f"job {job['id']} recorded {step['folder']}, not attempt {step['attempt']}"


def published_files_are_the_recorded_ones(evidence):
    for job in evidence.jobs:
        output = evidence.world.cluster.output / job["folder"]
        kept = output / ".sherpa/steps/000-kept/public"  # of the steps whose folders are gone
        latest = {it.relative_to(kept): it for it in kept.glob("marks/*")}
        for step in done_steps(job):
            public = output / step["folder"] / "public"
            if step["outcome"] != "cancelled":
                latest |= {it.relative_to(public): it for it in public.rglob("*") if it.is_file()}
        if not latest:
            yield f"job {job['id']} recorded no file"
        for name, recorded in latest.items():
            originals = [it.read_bytes() for it in (recorded, kept / name) if it.is_file()]
            if not (output / name).is_file() or (output / name).read_bytes() not in originals:
                yield f"{output / name} is not {recorded}"
        if any("taking your edits" in line for line in job["log"]):
            yield f"job {job['id']} took a stale file for the user's edit"


def every_event_is_published_in_order(evidence):
    """Delivery is at least once, so a reader skips an id that it has seen."""
    for task, stored in evidence.stored_events.items():
        firsts = list({event["id"]: event for event in evidence.published_events[task]}.values())
        if [event["sequence"] for event in firsts] != list(range(1, len(stored) + 1)):
            yield f"task {task} has the events {[it['sequence'] for it in firsts]} on the topic"
        if any(it != stored[it["sequence"] - 1] for it in evidence.published_events[task]):
            yield f"task {task} has an event on the topic that is not the stored one"
        types = [event["type"].removeprefix("sherpa.") for event in stored]
        jobs = sum(job["task_id"] == task for job in evidence.jobs)
        if (types[0], types.count("job.finished"), types[-1]) != (
            "task.accepted",
            jobs,
            "task.finished",
        ):
            yield f"task {task} lacks an event of its beginning or of an end"


def no_sandbox_is_left(evidence):
    if left := evidence.world.sandboxes():
        yield f"the sandboxed processes {sorted(left)} are still running"
    if not evidence.world.sandboxes_seen:
        yield "no sandbox was ever seen, so one that is left would not be either"


CHECKS = (
    every_job_finishes,
    real_jobs_fuzz,
    each_result_is_recorded_once,
    only_the_last_attempt_is_recorded,
    published_files_are_the_recorded_ones,
    every_event_is_published_in_order,
    no_sandbox_is_left,
)


def violations(evidence):
    return [f"{check.__name__}: {line}" for check in CHECKS for line in check(evidence)]
