"""The console in Chromium, by keyboard alone, against the five services, Kafka and PostgreSQL."""

import gzip
import json
import re
import shlex
import subprocess
import zipfile
from urllib.request import urlopen

import pytest
import yaml
from rigs import browser, gate, kafka, ledger
from rigs.api import quick_job
from rigs.browser import Visitor, expect
from rigs.cluster import WORKERS, Cluster
from rigs.gitserver import GitServer
from rigs.libraries import FAULTY_SOURCE, HARNESS, HEADER, PLAIN, SOURCE
from rigs.model import FINISH, GIVE_UP, ScriptedModel, check, patch
from rigs.sherpa import commit_all, counted_job, git, require, sherpa, write_tree

TOKEN = "token-0123456789"
IMAGE = "<img src=x onerror=alert(1)>"
SCRIPT = "<script>alert(2)</script>"
UNKNOWN_ID = "0123456789abcdef" * 2

# Only an input that starts with the script reaches the division, and the bare script crashes it.
HOSTILE = {
    "fuzz/corpus/script": SCRIPT,
    "tally.h": HEADER + "struct clock;\nint tally_tick(struct clock *clock);\n",
    "tally.c": f"""\
#include "tally.h"
#include "linked.inc"
#include <string.h>

int tally_parse(const unsigned char *data, size_t size)
{{
    if (size < {len(SCRIPT)} || memcmp(data, "{SCRIPT}", {len(SCRIPT)}) != 0)
        return -1;
    int rest = (int)size - {len(SCRIPT)}; /* {IMAGE} \u202e */
    return 100 / rest;
}}

int tally_tick(struct clock *clock)
{{
    return clock ? 1 : 0;
}}
""",
}
MENDED = f"    /* {SCRIPT} */\n{ledger.GUARD}{ledger.OVERFLOW}"


def mend_the_ledger(request):
    """The model knows how to patch one bug, and nothing else."""
    if "count * UNIT" not in request.texts[0]:
        return GIVE_UP
    edit = patch("src/ledger.c", ledger.OVERFLOW, MENDED, reason=f"It overflows. {IMAGE}")
    return [edit, check("refuzz"), FINISH, GIVE_UP][len(request.texts) // 2]


@pytest.fixture(scope="module")
def chromium():
    require(not browser.obstacle(), browser.obstacle())
    with browser.chromium() as running:
        yield running


@pytest.fixture(scope="module")
def stack(tmp_path_factory, postgres):
    require(not kafka.obstacle(), kafka.obstacle())
    folder = tmp_path_factory.mktemp("stack")
    settings = {
        "SHERPA_ALLOWED_PRIVATE_HOSTS": "127.0.0.1",
        "SHERPA_APPROVAL_REQUIRED_GLOBS": "src/*.c",
        "SHERPA_REFUZZ_SEC": "1",
        "SHERPA_WORKER_SLOTS": "3",
    }
    with (
        ScriptedModel(mend_the_ledger) as model,
        kafka.Broker(folder / "kafka") as broker,
        Cluster(folder, postgres.new_database(), **broker.env, **settings) as services,
    ):
        services.client = services.api()
        for program in WORKERS:
            services.start(program, **(model.env if program == "sherpa-fixer" else {}))
        yield services


@pytest.fixture
def user(chromium, stack):
    with Visitor(chromium, stack.client.url) as visitor:
        yield visitor


def has_status(user, status):
    expect(user.role("status", "Status")).to_have_text(status)


def submit_two(user, first, second):
    user.page.goto("/")
    user.sees("Healthy")
    user.press("link", "New task")
    user.type("Repositories", f"{first}\n\n{second}\n")
    user.type("Total time", "10m")
    user.type("Longest input", "64")
    user.page.reload()
    expect(user.field("Total time")).to_have_value("10m")
    user.inspect("new")
    user.press("button", "Start fuzzing")
    user.reloads("Task of 2 jobs", IMAGE, second)


def approve_one_and_deny_another(user):
    user.sees("An edit to ledger.c waits for approval")
    user.press("link", "Review the edit")
    wanted, unwanted = (user.role("region", f"{name}.c") for name in ("ledger", "tally"))
    user.reloads("Approvals 2", f"It overflows. {IMAGE}", f"+    /* {SCRIPT} */", "(rest == 0)")
    user.sees("For signed-integer-overflow in", within=wanted)
    user.inspect("approvals")
    user.press("button", "Deny", within=unwanted)
    expect(unwanted.get_by_role("status")).to_have_text("Denied")
    user.press("button", "Approve once", within=wanted)
    expect(wanted.get_by_role("status")).to_have_text("Approved")
    expect(user.role("button", "Approve once")).to_have_count(0)
    user.reloads("No edit waits")
    user.sees("Approved ledger.c", "Denied tally.c")
    user.inspect("decided")
    user.page.go_back()


def take_patch(user):
    user.press("link", re.compile("^Findings"))
    user.reloads("signed-integer-overflow", f"+    /* {SCRIPT} */", "refuzz: passed")
    user.inspect("patch")
    return user.download("Download patch")


def watch_stop_and_resume(user):
    user.press("link", "Overview")
    user.sees(re.compile(r"Build fuzzers\s*Done"), re.compile(r"Fuzz\s*Running"))
    chart = user.role("region", "Edges covered").get_by_role("img")
    expect(chart).not_to_have_attribute("aria-label", chart.get_attribute("aria-label"))
    expect(chart).to_have_attribute("aria-label", re.compile(r": [1-9]"))
    with user.page.expect_response(re.compile("/events")) as stream:
        user.reloads("→ prepare", "of 10 min")
    assert stream.value.status == 200

    user.press("button", "Stop")
    has_status(user, "Stopped")
    expect(user.role("alert")).to_have_count(0)
    user.press("button", "Resume")
    has_status(user, "Running")
    user.press("button", "Stop")
    has_status(user, "Stopped")


def read_finding(user, folder):
    user.press("link", re.compile("^Findings"))
    user.reloads("divide-by-zero in tally_parse", "return 100 / rest;", "3c 73 63 72 69 70 74 3e")
    user.sees("There is none, because", "the change was denied", "‹U+202E›")
    assert "/findings/integer-divide-by-zero-" in user.page.url
    user.inspect("findings")
    user.press("radio", "Text", within=user.role("region", "Input"))
    user.sees(SCRIPT, within=user.role("group", "Input"))
    assert user.download("Download input").read_text() == SCRIPT
    subprocess.run(["unzip", "-q", user.download("Download bundle"), "-d", folder], check=True)
    user.press("button", "Copy the command to reproduce")
    user.sees("Copied")
    command = shlex.split(user.page.evaluate("navigator.clipboard.readText()"))
    assert command[:2] == ["sherpa", "reproduce"]
    assert shlex.join(command) in (folder / "README.md").read_text()
    replayed = sherpa("reproduce", folder / command[2])
    assert replayed.status == 1, replayed.text


def read_coverage(user):
    user.press("link", "Coverage")
    user.press("radio", "Functions")
    user.reloads("Never run", SCRIPT, "Left out")
    user.sees("tally_tick", within=user.role("region", "Left out"))
    user.inspect("coverage")
    with zipfile.ZipFile(user.download("Download harnesses")) as harnesses:
        assert "fuzz/build.py" in harnesses.namelist()


def read_log(user):
    user.press("link", "Log")
    log = user.role("group", "Log")
    follow = user.role("button", "Follow the end")
    user.reach(log)
    for key, follows in (("Home", "false"), ("End", "true")):
        user.page.keyboard.press(key)
        expect(follow).to_have_attribute("aria-pressed", follows)
    user.type("Filter by text", "<- INIT")
    user.reloads(re.compile(r"\d+ of \d+ lines"))
    user.sees("<- init ok", within=log)
    expect(log).not_to_contain_text("[wf step")
    user.type("Category", "Docker")
    user.sees("No line matches")
    user.page.keyboard.press("Home")
    user.type("Filter by text", " ")
    user.inspect("log")
    user.press("radio", "Errors")
    user.sees("No line matches")
    assert re.search(
        r"(?m)^[\d-]+T[\d:.]+Z info .*<- init ok", user.download("Download").read_text()
    )


def cut_short(stack, source):
    """The job has had its CPU time, and ends with the turns that are open. Returns its id."""
    spec = "jsonb_set(spec::jsonb, '{fuzz_sec}', '1')::json"
    where = f"spec ->> 'source' = '{source}'"
    stack.sql(f"UPDATE jobs SET spec = {spec} WHERE {where}")
    return stack.sql(f"SELECT id FROM jobs WHERE {where}")[0][0]


def test_a_maintainers_day(user, stack, tmp_path):
    hostile = write_tree(tmp_path / IMAGE, {**HOSTILE, "real.inc": "\n"})
    (hostile / "linked.inc").symlink_to("real.inc")
    commit_all(hostile)
    checkout = write_tree(tmp_path / "git/ledger", ledger.FILES)
    commit_all(checkout)
    with GitServer(tmp_path / "git") as server:
        submit_two(user, hostile, server.url("ledger"))
        user.press("link", re.compile("^ledger"))
        approve_one_and_deny_another(user)
        hostile_id = cut_short(stack, hostile)
        git(checkout, "apply", take_patch(user))
        assert (checkout / "ledger.c").read_text() == ledger.SOURCE.replace(ledger.OVERFLOW, MENDED)
        watch_stop_and_resume(user)

    stack.client.finished(hostile_id)
    user.press("link", "one of 2 jobs")
    user.inspect("task")
    user.press("link", re.compile("^<img"))
    expect(user.role("heading", IMAGE)).to_be_visible()
    read_finding(user, tmp_path / "bundle")
    read_coverage(user)
    read_log(user)
    user.press("link", "Overview")
    user.sees(re.compile(r"Found 1 bug, in the [\d.]+% of"), re.compile(r"Patch\s*No patch"))
    user.inspect("job")

    user.press("link", "Tasks")
    user.type("Filter by repository", "LEDGER")
    user.reloads("and 1 more", "1 of 2 stopped", "2 bugs", "1 task", f"Back to {IMAGE}")
    user.inspect("tasks")
    user.press("radio", "Finished")
    user.sees("No task matches")
    user.press("radio", "Failed or stopped")
    user.sees("1 task")
    user.type("Filter by repository", "no such library")
    user.sees("No task matches")


def test_a_possible_bug_shows_its_program_and_what_settles_it(user, stack, tmp_path):
    source = write_tree(tmp_path / "gate", gate.FILES)
    task = stack.client.submit({"code_url": str(source), **counted_job(2000)})
    stack.client.finished(task)
    user.page.goto("/?repo=/gate")
    user.sees("0 bugs 1 possible")
    user.press("link", re.compile("^gate"))
    user.sees("And 1 possible", within=user.role("group", "Bugs"))
    user.press("link", re.compile("^Findings"))
    user.sees(gate.ASSUMPTION, "Possible · low", within=user.role("navigation", "Findings"))
    user.sees("int main(", within=user.role("region", "Program"))
    user.sees(f"- {gate.IF_TRUE}", f"- {gate.IF_FALSE}", within=user.role("region", "Assumption"))
    user.sees("21 73 68 75", within=user.role("region", "Document"))
    user.inspect("possible")
    user.press("button", "Copy the program")
    user.sees("Copied")
    copied = user.page.evaluate("navigator.clipboard.readText()")
    assert copied == user.download("Download program").read_text()

    user.type("More time", "a while")
    user.press("button", "Fuzz longer")
    user.sees("such as 90s", within=user.role("alert"))
    user.type("More time", "20m")
    user.press("button", "Fuzz longer")
    stack.client.until(task, lambda it: it["children"][0]["status"] == "resumed")
    has_status(user, "Finished")
    user.press("link", "Overview")
    user.sees("of 20 min", "And 1 possible")


def own_harness(folder, **options):
    """The request of a job that finds the library's bug with its first input."""
    files = {"tally.c": FAULTY_SOURCE, "fuzz/tally.c": HARNESS, "fuzz/corpus/first": "!"}
    commit_all(write_tree(folder, {**PLAIN, **files}))
    return {"code_url": str(folder), "harnesses": "existing", "fuzz_time": 1, **options}


def test_a_project_is_decided_on_fuzzed_again_scheduled_and_deleted_from(user, stack, tmp_path):
    api = stack.client
    first = api.finished(api.submit(own_harness(tmp_path / "recalled", report_only=True)))
    project = f"/api/projects/{first['children'][0]['project_id']}"
    user.page.goto("/projects")
    user.sees("1 new")
    user.inspect("projects")
    user.press("link", "recalled")
    user.reloads("New heap-buffer-overflow in tally_parse")
    user.page.set_viewport_size({"width": 400, "height": 500})
    user.press("link", "heap-buffer-overflow in tally_parse")
    user.press("link", re.compile("^Bug"))
    expect(user.role("heading", "heap-buffer-overflow in tally_parse")).to_be_in_viewport()

    user.reach(user.page.get_by_text("A report for a bug tracker"))
    user.page.keyboard.press("Enter")
    user.press("button", "Copy the report")
    user.sees("Copied")
    assert user.page.evaluate("navigator.clipboard.readText()").startswith("# heap-buffer-overflow")
    user.press("button", "Not a bug")
    user.press("button", "Undo")
    user.press("button", "Accept")
    user.press("button", "Copy the line for .sherpa.yaml")
    user.sees("Copied", "suppressions", within=user.role("region", "In the project"))
    (finding,) = api.get(project)["findings"]
    assert yaml.safe_load(user.page.evaluate("navigator.clipboard.readText()")) == [finding["id"]]
    user.inspect("decision")

    user.press("link", "its project")
    user.press("button", "Fuzz again")
    has_status(user, "Finished")
    user.sees("Found no bug")
    user.press("link", "its project")
    user.reach(user.field("Schedule"))
    user.page.keyboard.press("End")
    user.reloads("next job", "Accepted heap-buffer-overflow")
    assert api.get(project)["every_sec"] == 7 * 86400
    user.inspect("project")

    jobs = user.role("region", "Jobs").get_by_role("listitem")
    user.press("button", "Delete task", within=jobs.last)
    user.press("button", "Delete all its jobs and files")
    expect(jobs).to_have_count(1)
    assert api.call("GET", f"/api/task/{first['job_id']}").status == 404


def test_an_edit_of_a_stopped_job_is_not_called_denied(user, stack, tmp_path):
    source = write_tree(tmp_path / "unanswered", ledger.FILES)
    task = stack.client.submit({"code_url": str(source), "time_budget": 600})
    user.page.goto(f"/tasks/{task}")
    user.press("link", re.compile("^Findings"))
    user.sees("An edit waits for your approval", within=user.role("region", "Patch"))
    user.press("button", "Stop")
    has_status(user, "Stopped")
    user.press("link", "Approvals")
    user.sees("Nobody decided ledger.c")


def test_a_task_says_which_jobs_failed_or_wait_and_follows_another_users_resume(
    user, stack, tmp_path
):
    api = stack.client
    sound = own_harness(tmp_path / "pair", report_only=True)
    task = api.finished(api.submit(sound, {**sound, "subdir": "nowhere"}))
    failed = task["children"][1]["job_id"]
    user.page.goto("/?repo=/pair")
    user.sees("1 of 2 failed")
    user.page.goto(f"/jobs/{failed}")
    user.sees("give “Subfolder” a path", within=user.role("alert"))

    slow = {
        "step": "prepare",
        "build_error_kind": "infra",
        "build_error_code": "build_command_timeout",
    }
    state = (
        f"jsonb_set(state::jsonb, '{{failure}}', state::jsonb -> 'failure' || '{json.dumps(slow)}')"
    )
    stack.sql(f"UPDATE jobs SET state = {state}::json WHERE id = '{failed}'")
    user.sees("more total time", within=user.role("alert"))
    expect(user.role("alert")).not_to_contain_text("machine is at fault")
    stack.sql(f"UPDATE jobs SET status = 'recoverable', finished_at = NULL WHERE id = '{failed}'")
    has_status(user, "Interrupted")
    user.press("link", "one of 2 jobs")
    expect(user.page.locator(".heading")).to_contain_text("Interrupted")
    api.ok("POST", f"/api/task/{failed}/resume")
    user.sees("1 of 2 failed")


def test_saved_defaults_keep_every_field_and_spare_another_users_time(chromium, cluster):
    api = cluster.api()
    with Visitor(chromium, api.url) as user:
        user.page.goto("/new")
        expect(user.field("Total time")).to_have_value("15m")
        api.ok("PUT", "/api/config", {"fuzz_time_budget": 1200})
        user.reach(user.page.get_by_text("More options"))
        user.page.keyboard.press("Enter")
        fields = {"Revision": "stable", "Subfolder": "lib", "Functions": "parse"}
        for label, text in fields.items():
            user.type(label, text)
        user.press("button", "Save as defaults")
        user.sees("Saved in this browser.")
        user.page.evaluate("sessionStorage.clear()")
        user.page.reload()
        for label, text in {**fields, "Total time": "20m"}.items():
            expect(user.field(label)).to_have_value(text)


def test_a_wrong_url_is_told_beside_its_field_and_can_be_edited(user, tmp_path):
    with GitServer(tmp_path) as server:
        user.page.goto("/new")
        typed = f"{server.url('missing')}\n\nftp://127.0.0.1/lib"
        user.type("Repositories", typed)
        user.type("Time per run", "soon")
        user.press("button", "Start fuzzing")
        expect(user.field("Time per run")).to_have_accessible_description(re.compile("such as 90s"))
        user.type("Time per run", "45 sec")
        expect(user.field("Time per run")).to_have_attribute("aria-invalid", "false")
        user.type("Total time", "0.4")
        user.press("button", "Start fuzzing")
        expect(user.field("Total time")).to_have_accessible_description(re.compile("at least 1s"))
        user.type("Total time", "1m30s")
        user.press("button", "Start fuzzing")
        expect(user.field("Repositories")).to_have_accessible_description(re.compile("^Line 3: "))
        expect(user.field("Repositories")).to_be_focused()
        expect(user.field("Repositories")).to_have_value(typed)

        user.type("Repositories", server.url("missing"))
        user.press("button", "Start fuzzing")
        user.sees("This job failed", "edit the task", within=user.role("alert"))
        user.press("link", "Edit as a new task")
        expect(user.field("Repositories")).to_have_value(server.url("missing"))
        expect(user.field("Time per run")).to_have_value("45s")
        expect(user.field("Total time")).to_have_value("90s")

        user.type("Repositories", "not yet submitted")
        user.page.go_back()
        user.press("link", "Edit as a new task")
        expect(user.field("Repositories")).to_have_value(
            f"not yet submitted\n{server.url('missing')}"
        )


def test_a_failed_build_comes_with_advice_and_its_log(user, stack, tmp_path):
    source = write_tree(tmp_path / "broken", {**PLAIN, "tally.c": f'#error "{SCRIPT}"\n{SOURCE}'})
    task = stack.client.submit({"code_url": str(source)})
    user.page.goto("/")
    user.type("Task or job id", task.upper())
    user.press("button", "Open")
    user.sees("This job failed", "Read the build log", within=user.role("alert"))
    user.sees("Nothing was fuzzed.", "Nothing fuzzed")
    user.inspect("failed")
    assert SCRIPT in user.download("Build log").read_text()
    user.press("link", "Read the log")
    log = user.role("group", "Log")
    user.press("radio", "Warnings")
    user.sees(SCRIPT, within=log)
    user.press("radio", "Errors")
    expect(log.get_by_role("listitem")).to_have_text([re.compile("workflow end status=error")])


def test_an_unknown_id_or_page_leads_back_to_the_list(user):
    for path in (f"/jobs/{UNKNOWN_ID}/log", f"/tasks/{UNKNOWN_ID}", "/jobs/%3Cb%3E"):
        user.page.goto(path)
        user.sees("No task or job has this id")
    user.page.goto("/nowhere")
    user.sees("There is no such page")
    user.press("link", "the list of tasks")
    user.type("Task or job id", "12345")
    user.press("button", "Open")
    user.sees("An id has 32 hexadecimal digits")
    expect(user.field("Task or job id")).to_have_value("12345")


def test_a_token_is_asked_for_and_typing_outlasts_an_outage(chromium, cluster):
    (port,) = kafka.free_ports(1)
    member = cluster.start("sherpa-api", SHERPA_API_TOKEN=TOKEN, SHERPA_LISTEN=f"127.0.0.1:{port}")
    api = member.ready()
    with Visitor(chromium, api.url) as user:
        user.page.goto("/")
        user.sees("This server needs its token")
        user.type("API token", "wrong")
        user.press("button", "Continue")
        user.sees("That is not the server's token")
        user.inspect("token")
        user.type("API token", TOKEN)
        user.press("button", "Continue")
        user.reloads("No tasks yet")
        user.press("link", "Submit a repository")
        user.type("Repositories", "file:///quick/lib.git")
        user.type("Total time", "2h")
        user.press("button", "Save as defaults")
        user.sees("Saved.")
        assert api.get("/api/config")["fuzz_time_budget"] == 7200

        member.stop()
        user.press("button", "Start fuzzing")
        user.sees("The console keeps trying", "What you typed is kept")
        user.inspect("offline")
        member.start()
        expect(user.page.get_by_text("is kept")).to_have_count(0)
        user.press("button", "Start fuzzing")
        has_status(user, "Queued")

        member.stop()
        user.sees("The console keeps trying", "file:///quick/lib.git")
        member.start()
        (task,) = member.ready().get("/api/tasks")["items"]
        cluster.start("quick-worker")
        user.sees(re.compile(r"Fuzz\s*(Running|Done)"))
        assert not any(TOKEN in url for url in user.requests)
        assert task["repo"] == "file:///quick/lib.git"


def test_an_unlimited_job_is_followed_by_polling_when_streams_are_refused(chromium, cluster):
    api = cluster.api(SHERPA_MAX_EVENT_STREAMS="1")
    with Visitor(chromium, api.url) as user:
        user.page.goto("/new")
        user.type("Repositories", "file:///quick/lib.git")
        user.reach(user.role("switch", "Unlimited total time"))
        user.page.keyboard.press("Space")
        user.type("Cap on an unlimited round", "3s")
        other = api.submit(quick_job())
        with urlopen(f"{api.url}/api/task/{other}/events"):
            with user.page.expect_response(re.compile("/events")) as stream:
                user.press("button", "Start fuzzing")
            assert stream.value.status == 429
            request = api.get(f"/api/task/{user.page.url.rpartition('/')[2]}")["request"]
            assert (request["total_time_budget"], request["run_time_budget"]) == (0, 3)
            has_status(user, "Queued")
            cluster.start("quick-worker")
            has_status(user, "Running")


def test_the_page_is_served_under_a_strict_policy_and_its_script_packed(cluster):
    api = cluster.api(SHERPA_API_TOKEN=TOKEN)
    api.headers = {}
    page = api.call("GET", "/jobs/any/log", headers={"Accept": "text/html"})
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'none'; script-src 'self';" in policy and "unsafe" not in policy
    assert page.headers["Cache-Control"] == "no-store"
    assert api.call("GET", "/").body == page.body

    (script,) = re.findall(r'<script[^>]*?(?: src="([^"]*)")?>', page.body.decode())
    packed = api.call("GET", script, headers={"Accept-Encoding": "br, gzip"})
    plain = api.call("GET", script, headers={"Accept-Encoding": "gzip;q=0"})
    assert gzip.decompress(packed.body) == plain.body
    assert len(packed.body) < 300_000 and "immutable" in packed.headers["Cache-Control"]
    for path in ("/assets/gone.js", "/api/nothing"):
        assert api.call("GET", path, headers={"Accept": "text/html"}).status in (401, 404)
    assert api.call("GET", "/jobs/any/log").status == 404
