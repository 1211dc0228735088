"""Sends jobs through a cluster while it is killed, frozen and restarted, then audits the result."""

import argparse
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from chaos import audit, plan, scenes
from chaos.world import World, names_of
from rigs.live import wait_for

TICK_SEC = 0.2
UPKEEP_SEC = 1.0
SETTLING_SEC = 300


class Director:
    """Plays the acts, and is the operator who resumes a job that has used up its retries."""

    def __init__(self, world, size, seed):
        self.world, self.size = world, size
        self.faults = Counter()
        self.waiting = plan.acts(world, size, seed, self.faults)
        self.playing = []
        self.began = time.monotonic()
        self.upkeep_at = 0

    @property
    def now(self):
        return time.monotonic() - self.began

    @property
    def taken(self):
        return set().union(*(act.needs for act, _ in self.playing))

    def start_due_acts(self):
        for act in list(self.waiting):
            if act.at <= self.now and not act.needs & self.taken:
                self.waiting.remove(act)
                self.playing.append((act, act.play()))
                self.faults.update([act.name] if act.is_fault else [])
                with open(self.world.folder / "acts.log", "a") as log:
                    print(f"{time.time():.1f} {self.now:5.1f}", act.name, *act.needs, file=log)

    def resume_jobs(self):
        apis = [name for name in names_of("sherpa-api") if name not in self.taken]
        stuck = self.world.rows("SELECT id FROM jobs WHERE status = 'recoverable'")
        for [job_id] in stuck if apis else []:
            scenes.post(self.world.members[apis[0]], f"/api/task/{job_id}/resume")

    def tick(self):
        self.start_due_acts()
        self.playing = [each for each in self.playing if next(each[1], "over") != "over"]
        if self.now >= self.upkeep_at:
            self.upkeep_at = self.now + UPKEEP_SEC
            self.resume_jobs()
            self.world.sandboxes()
        time.sleep(TICK_SEC)

    def is_settled(self):
        [counts] = self.world.rows(
            "SELECT count(finished_at), (SELECT count(*) FROM outbox) FROM jobs"
        )
        return int(counts[0]) >= self.size.jobs and counts[1] == "0"

    def play(self):
        while self.waiting or self.playing:
            self.tick()
        deadline = self.now + SETTLING_SEC
        while not self.is_settled() and self.now < deadline:
            self.tick()


def describe(director, evidence):
    steps = [step for job in evidence.jobs for step in job["steps"]]
    stored = sum(map(len, evidence.stored_events.values()))
    published = sum(map(len, evidence.published_events.values()))

    def listed(counts):
        return ", ".join(f"{count} {name}" for name, count in sorted(counts.items()))

    return (
        f"{len(evidence.jobs)} jobs in {director.now:.0f} s: "
        f"{listed(Counter(job['status'] for job in evidence.jobs))}\n"
        f"{sum(director.faults.values())} faults: {listed(director.faults)}\n"
        f"{len(steps)} steps, {sum(max(step['attempt'] - 1, 0) for step in steps)} more attempts, "
        f"{sum(step['losses'] for step in steps)} of them after a lost lease\n"
        f"{stored} events, and {published - stored} repeats on the topic"
    )


def run(folder, size, seed):
    """Returns an account of the run, and the violations."""
    with World(folder) as world:
        world.open()
        director = Director(world, size, seed)
        director.play()
        # A superseded attempt may still be closing its sandbox.
        deadline = time.monotonic() + 10
        wait_for(lambda: not world.sandboxes() or time.monotonic() > deadline, "the sandboxes")
        evidence = audit.Evidence.gather(world, size.jobs)
        violations = audit.violations(evidence)
        world.shut_down()
        return describe(director, evidence), violations


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--short", action="store_true", help="the form that `make test` runs")
    arguments = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="sherpa-chaos-"))
    print(f"Seed {arguments.seed}. Logs and jobs are in {folder}, and stay there if the run fails.")
    sys.stdout.flush()
    account, violations = run(folder, plan.SHORT if arguments.short else plan.FULL, arguments.seed)
    print(account, *violations, "FAILED" if violations else "Passed.", sep="\n")
    if not violations:
        shutil.rmtree(folder)
    return bool(violations)


if __name__ == "__main__":
    sys.exit(main())
