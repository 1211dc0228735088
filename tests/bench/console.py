"""How quick the console is in Chromium. docs/console.md has the method."""

import statistics
from collections.abc import Iterator
from pathlib import Path

from rigs import browser
from rigs.api import Api, quick_job
from rigs.browser import Visitor
from rigs.cluster import QUICK, Cluster
from rigs.postgres import Postgres
from service import copy_task

Row = tuple[str, str, str, bool]

LOG_LINES = 200_000
TASKS = 10_000

SCRIPT_BYTES = """performance.getEntriesByType("resource")
    .filter(it => it.name.endsWith(".js")).reduce((sum, it) => sum + it.encodedBodySize, 0)"""

# When each of the job's finished steps was first painted, in Unix seconds, until there is a report.
PAINTED = """async () => {
    const times = [];
    for (;;) {
        await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
        const badges = [...document.querySelectorAll(".steps .badge.good")];
        while (times.length < badges.length) times.push(Date.now() / 1000);
        if (badges[0]?.closest("li").querySelector("code").textContent === "summary") return times;
    }
}"""

# The length of every frame: down from the top at a steady pace, then dragged up across all rows.
FRAMES = """async (list, {rows, pixels, frames}) => {
    const frame = () => new Promise(requestAnimationFrame);
    const lengths = [];
    let last = await frame();
    async function scrollTo(top) {
        list.scrollTop = top;
        const now = await frame();
        lengths.push(now - last);
        last = now;
    }
    await scrollTo(0);
    while (lengths.length < frames || Number(list.querySelector("li").ariaSetSize) < rows)
        await scrollTo(list.scrollTop + pixels);
    for (let left = frames; left >= 0; left--) await scrollTo(list.scrollHeight * left / frames);
    return lengths;
}"""


def first_page(user: Visitor) -> Row:
    user.page.goto("/")
    user.sees("No tasks yet")
    size = user.page.evaluate(SCRIPT_BYTES) / 1000
    return "Compressed script on the first page", f"{size:.0f} KB", "under 300 KB", 0 < size < 300


def events(user: Visitor, cluster: Cluster, api: Api) -> Row:
    task = api.submit(quick_job("sleep=0.7", fuzz_time=33, run_time_budget=1))
    user.page.goto(f"/tasks/{task}")
    user.sees("Queued", "Pending")
    cluster.start(QUICK)
    painted = user.page.evaluate(PAINTED)
    ended = cluster.sql("SELECT finished_at FROM steps WHERE outcome = 'ok' ORDER BY 1")
    assert len(painted) == len(ended)
    delays = [1000 * (shown - float(at)) for shown, [at] in zip(painted, ended)]
    median, worst = statistics.median(delays), max(delays)
    measured = f"median {median:.0f} ms, worst {worst:.0f} ms, of {len(delays)}"
    return "An event to the screen", measured, "under 1 s", worst < 1000


def scroll(user: Visitor, label: str, rows: int, figure: str) -> Row:
    pace = {"rows": rows, "pixels": 400, "frames": 300}
    lengths = user.role("group", label).evaluate(FRAMES, pace)
    median, worst = statistics.median(lengths), max(lengths)
    measured = f"median frame {median:.0f} ms, longest {worst:.0f} ms, of {len(lengths)}"
    return figure, measured, "none over 100 ms", worst <= 100


def long_list(user: Visitor, cluster: Cluster, api: Api) -> Row:
    task = api.finished(api.submit(quick_job()))["job_id"]
    copy_task(cluster, task, TASKS - len(api.get("/api/tasks")["items"]))
    user.page.goto("/")
    user.sees("scroll on")
    return scroll(user, "Tasks", TASKS, f"Scrolling {TASKS:,} tasks")


def long_log(user: Visitor, cluster: Cluster) -> Row:
    [[job]] = cluster.sql("SELECT id FROM jobs LIMIT 1")
    cluster.sql(
        f"DELETE FROM logs WHERE job_id = '{job}'; "
        f"INSERT INTO logs (job_id, level, category, line) SELECT '{job}', "
        "  CASE WHEN n % 50 = 0 THEN 'warn' ELSE 'info' END, 'build', "
        "  repeat(md5(n::text), 1 + n % 4) "
        f"FROM generate_series(1, {LOG_LINES}) n; ANALYZE logs"
    )
    user.page.goto(f"/jobs/{job}/log")
    browser.expect(user.page.get_by_text(f"{LOG_LINES:,} lines", exact=True)).to_be_visible()
    return scroll(user, "Log", LOG_LINES, f"Scrolling a log of {LOG_LINES:,} lines")


def console(scratch: Path) -> Iterator[Row]:
    assert not browser.obstacle(), browser.obstacle()
    with Postgres() as server, Cluster(scratch, server.new_database()) as cluster:
        api = cluster.api()
        with browser.chromium() as chromium, Visitor(chromium, api.url) as user:
            yield first_page(user)
            yield events(user, cluster, api)
            yield long_log(user, cluster)
            yield long_list(user, cluster, api)


BENCHMARKS = {"console": (console, False)}
