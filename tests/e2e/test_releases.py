"""What a release documented still works, and what users stored with it opens whole."""

import json
import re
import shutil
import signal
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml
from rigs import ossfuzz
from rigs.cluster import WORKERS, Cluster
from rigs.libraries import FAULTY, HEADER, JAR_HEADER, JAR_SOURCE, PLAIN, SOURCE
from rigs.live import Live, json_lines, wait_for
from rigs.model import ScriptedModel, check, patch, write
from rigs.releases import FORMATS, release
from rigs.replays import OPERATIONS, calls_made, corpus_of
from rigs.sherpa import (
    BUILD,
    ROOT,
    SHERPA,
    Run,
    commit_all,
    counted,
    environment,
    run,
    sherpa,
    write_tree,
)

# Each bug is met by one of SEEDS, so no fuzzer needs luck, and by hardly any other input, so no
# fuzzer spends its time on restarts. The object gives the job a trial.
LIBRARY = {
    "lib/tally.h": HEADER
    + """
typedef struct { size_t total; } Sum;
size_t sum_add(Sum *sum, int step);
int tally_ratio(const unsigned char *data, size_t size);
int tally_last(const unsigned char *data, size_t size);
int tally_dump(const char *text);
""",
    "lib/tally.c": "#ifndef WIDE\n#error no width\n#endif\n"
    + SOURCE.replace("int tally_parse", "static int count_commas")
    + """
static int is(const unsigned char *data, size_t size, const char *word)
{
    unsigned long long given = 0, wanted = 0;
    for (size_t i = 0; i < size; i++)
        given = (given + data[i] + 1) * 0x9E3779B97F4A7C15;
    for (; *word; word++)
        wanted = (wanted + *word + 1) * 0x9E3779B97F4A7C15;
    return given == wanted;
}
int tally_parse(const unsigned char *data, size_t size)
{
    /* The plain harness gives every seed to this function, so each bug is met from here. */
    int others = tally_ratio(data, size) + tally_last(data, size);
    return is(data, size, "overflow") ? data[size] : others + count_commas(data, size);
}
size_t sum_add(Sum *sum, int step) { return sum->total += step > 9 ? 9 : 1; }
int tally_ratio(const unsigned char *data, size_t size) { return 99 / !is(data, size, "division"); }
int tally_last(const unsigned char *data, size_t n) { return is(data, n, "last one") && data[n]; }
int tally_dump(const char *text) { return *text; }
""",
    "lib/old.c": "int tally_parse(void) { return 0; }\n",
    ".sherpa.yaml": """\
exclude: {functions: ["*_dump", tally_gone], files: [lib/old.c]}
build: {subdir: lib, system: sources, flags: [-DWIDE=1], libraries: [-lm]}
constraints:
  - {operation: sum_add, argument: step, rule: small, because: sums grow slowly}
suppressions: [integer-divide-by-zero in tally_r*]
""",
    ".sherpa-suppressions": "# accepted\nheap-* in tally_last  # by design\ntimeout-0123abcd\n",
}
SEEDS = {"1": "overflow", "2": "division", "3": "last one", "4": "a,b,,c"}
VERDICTS = {"tally_parse": "bug", "tally_ratio": "suppressed", "tally_last": "suppressed"}
# A rule patches the division that its seed meets.
PATCHABLE = {
    "tally.h": HEADER,
    "tally.c": """\
#include "tally.h"
int tally_parse(const unsigned char *data, size_t size)
{
    if (size < 2 || data[0] != 'H')
        return -1;
    return 100 / data[1];
}
""",
    "fuzz/corpus/zero": "H\0",
}
BRIEFLY = ("--fuzz-time=7", "--report-only")
OLD_MARKER, MARKER = b"\xf5OP\xf5", b"\xf5FN\xf5"


@pytest.fixture(scope="module", params=FORMATS, ids="format-{}".format)
def old(request):
    return release(FORMATS[request.param])


def differences(before, after, place=""):
    """Where `after` lacks or has changed something of `before`. Keys may have been added."""
    if isinstance(before, dict) and isinstance(after, dict):
        pairs = [(key, value, after.get(key, "(missing)")) for key, value in before.items()]
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        pairs = zip(range(len(before)), before, after)
    else:
        return [] if before == after else [f"{place}: {before!r} became {after!r}"]
    return [it for key, one, other in pairs for it in differences(one, other, f"{place}/{key}")]


def shape(value, place=""):
    """Each key at any depth with its JSON type. A null says only that the key is there."""
    if isinstance(value, dict):
        return {place}.union(*(shape(it, f"{place}.{key}") for key, it in value.items()))
    if isinstance(value, list):
        return {place, f"{place}[]"}.union(*(shape(it, f"{place}[]") for it in value))
    kind = {bool: "flag", str: "text", int: "number", float: "number"}.get(type(value))
    return {place, f"{place}: {kind}"} if kind else {place}


def contents(folder, pattern):
    paths = (path for path in folder.glob(pattern) if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def inputs(out):
    return set(contents(out, "fuzz/corpus/*/[0-9a-f]*").values())


def with_steps(out, marker):
    """{bytes: path} of the inputs of the operations harness that have a step in one format."""
    return {it.read_bytes(): it for it in corpus_of(out) if marker in it.read_bytes()}


def migrated(data, out):
    """An input of the release's in today's format, by the table in that job's harness."""
    table = (out / f"fuzz/{OPERATIONS}.c").read_text().split("harness_operation_table[]")[1]
    names = re.findall(r'\{"(\w+)"', table.split("};")[0])

    def step(match):
        place, repeats, span = struct.unpack("=HBB", match[1])
        hashed = 2166136261
        for byte in names[place % len(names)].encode():
            hashed = (hashed ^ byte) * 16777619 % 2**32
        return MARKER + struct.pack("=IBBH", hashed, repeats, span, 0) + match[2]

    return re.sub(OLD_MARKER + rb"(?s:(.{4})(.{44}))", step, data).split(OLD_MARKER)[0]


def assert_same_calls(before, after):
    """Each input with steps that the first job has is in the second, and none in the old format."""
    old, new = with_steps(before, OLD_MARKER), with_steps(after, MARKER)
    assert old and not with_steps(after, OLD_MARKER)
    pairs = [(path, new[migrated(data, before)]) for data, path in old.items()][:15]
    calls = [calls_made(before, path) for path, _ in pairs]
    assert len(set(calls)) > 1 and calls == [calls_made(after, path) for _, path in pairs]


def verdicts(summary, by="id"):
    return {it[by]: it["verdict"] for it in summary["findings"] if not it["repaired"]}


def words_of(program, pattern, *arguments):
    return set(re.findall(pattern, sherpa(*arguments, program=program).stdout, re.MULTILINE))


def test_every_command_flag_and_setting_is_still_there(old):
    commands = words_of(old.sherpa, r"^  ([a-z]+) ", "--help")
    assert {"run", "resume", "up"} <= commands <= words_of(SHERPA, r"^  ([a-z]+) ", "--help")
    flag = r"(?<![\w-])--?[a-z][a-z-]*=?"
    calls = [("sherpa", it) for it in commands] + [("safe-fix", "run"), ("safe-fix", "key")]
    for name, command in calls:
        before = words_of(old.build / "bin" / name, f"^  (?:-\\w, )?({flag})", command, "--help")
        assert before and before <= words_of(BUILD / "bin" / name, flag, command, "--help"), command

    settings = words_of(old.sherpa, r"`([A-Z][A-Z0-9]*_\w+)`", "settings")
    assert "SHERPA_DATABASE_URL" in settings
    assert settings <= words_of(SHERPA, r"`(\w+)`", "settings")
    assert set(contents(old.build, "bin/*")) <= set(contents(BUILD, "bin/*"))

    actions = [yaml.safe_load((it / "action.yml").read_text()) for it in (old.source, ROOT)]
    for part in ("inputs", "outputs"):
        assert set(actions[0][part]) <= set(actions[1][part])


@dataclass
class Stored:
    source: Path
    job: Run
    kept: Path


def ci_job(tree, program, kept, out, source, **settings):
    env = environment(UPDATE_BASELINE="true", **settings)
    env["PATH"] = f"{program.parent}:{env['PATH']}"
    command = [tree / "scripts/ci-job", kept, out, source, *BRIEFLY]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)
    return Run(done.returncode, done.stdout, done.stderr, out)


@pytest.fixture(scope="module")
def stored(old, tmp_path_factory):
    """A finished output folder of the release's, and the CI folder that its job left."""
    folder = tmp_path_factory.mktemp("stored")
    source = write_tree(folder / "tally", LIBRARY)
    commit_all(source)
    write_tree(folder / "kept/corpus", SEEDS)
    job = ci_job(old.source, old.sherpa, folder / "kept", folder / "out", source)
    assert job.status == 1 and verdicts(job.summary, "function") == VERDICTS, job.text
    return Stored(source, job, folder / "kept")


def test_a_finished_folder_reproduces_and_exports_and_stays_as_it_is(stored, tmp_path):
    out = shutil.copytree(stored.job.out, tmp_path / "out", symlinks=True)
    patterns = ("*", "findings/*/*", "fuzz/*", "fuzz/corpus/*/*")
    before = [contents(out, pattern) for pattern in patterns]
    (bug,) = (it for it in stored.job.summary["findings"] if it["verdict"] == "bug")

    for place in (out / bug["dir"], out / "challenge_bundle"):
        replay = sherpa("reproduce", place)
        assert replay.status == 1 and "heap-buffer-overflow" in replay.text, replay.text

    to = tmp_path / "project"
    where = ["--to", to, "--repo=https://example.org/tally.git", "--contact=me@example.org"]
    exported = sherpa("export", out, "--format=oss-fuzz", "--operations", "--fuzz-time=1", *where)
    assert exported.status == 0, exported.text
    harnesses = {path.name for path in out.glob("fuzz/fuzz_*.c")}
    assert "fuzz_operations.c" in harnesses
    assert harnesses | {"build.sh", "project.yaml"} <= {path.name for path in to.rglob("*")}
    assert "sum_add step small" in next(to.rglob("fuzz_operations.c")).read_text()
    assert [contents(out, pattern) for pattern in patterns] == before

    mended = LIBRARY["lib/tally.c"].replace("? data[size] :", "? 0 :")
    (out / "src/lib/tally.c").write_text(mended)
    gone = sherpa("reproduce", out / bug["dir"])
    assert gone.status == 0, gone.text


def test_a_finished_folder_is_given_more_time(stored, tmp_path):
    earlier, out = stored.job, tmp_path / "out"
    subprocess.run(["cp", "-a", earlier.out, out], check=True)
    rules = json.loads((out / "fuzz/constraints.json").read_text())
    job = sherpa("resume", out, "--fuzz-time=2", out=out)

    assert job.status == 1 and job.summary["last_error"] == "", job.text
    assert verdicts(earlier.summary).items() <= verdicts(job.summary).items()
    assert job.summary["executions"] > sum(
        row["final_iteration"] for row in earlier.summary["run_details"]
    )
    assert inputs(earlier.out) <= inputs(out) and not with_steps(out, OLD_MARKER)
    assert json.loads((out / "fuzz/constraints.json").read_text())[: len(rules)] == rules


def test_a_finished_folder_is_a_corpus_and_a_baseline(stored, tmp_path):
    earlier = stored.job
    flags = ["--corpus", earlier.out, "--baseline", earlier.out / "run_summary.json"]
    job = run(stored.source, tmp_path / "out", *BRIEFLY, *flags, runs=600)

    assert job.status == 0, job.text
    known = {it["id"] for it in job.summary["findings"] if it["known"]}
    assert known == {id for id, verdict in verdicts(earlier.summary).items() if verdict == "bug"}
    unchanged = inputs(earlier.out) - set(with_steps(earlier.out, OLD_MARKER))
    assert unchanged and unchanged <= inputs(job.out)
    assert_same_calls(earlier.out, job.out)


def test_a_ci_folder_carries_on_with_the_same_ids_and_reports(stored, tmp_path):
    earlier, kept = stored.job, shutil.copytree(stored.kept, tmp_path / "kept")
    before = set(contents(kept, "corpus/**/*").values())
    job = ci_job(ROOT, SHERPA, kept, tmp_path / "out", stored.source, **counted(600))

    assert job.status == 0, job.text
    assert verdicts(job.summary) == verdicts(earlier.summary)
    assert before <= set(contents(kept, "corpus/**/*").values())
    documents = {it.split(OLD_MARKER)[0] for it in with_steps(earlier.out, OLD_MARKER)}
    assert documents and documents <= {it.read_bytes() for it in corpus_of(job.out)}
    assert not with_steps(job.out, OLD_MARKER)
    assert json.loads((kept / "baseline/run_summary.json").read_text()) == job.summary

    assert "sum_add step small" in (job.out / "fuzz/out/fuzz_operations.rules").read_text()
    assert not any(b"tally_dump" in it for it in contents(job.out, "fuzz/*.c").values())
    for name in ("run_summary.json", "fuzz/out/fuzz_effectiveness.json"):
        shapes = [shape(json.loads((it.out / name).read_text())) for it in (earlier, job)]
        # Whether a list has items, and what the fuzzers are called, is not a matter of format.
        lost = {it for it in shapes[0] - shapes[1] if not re.search(r"\[\]:|corpus_stats\.", it)}
        assert not lost, name
    for pattern in ("[!.]*", "fuzz/*.md", "fuzz/*.json", "fuzz/*.py", "findings/*/*"):
        ours = {name for name in contents(earlier.out, pattern) if is_lasting(name, earlier)}
        assert ours <= set(contents(job.out, pattern))


def is_lasting(name, job):
    """Luck decides whether a trial meets a harness's fault, and which fuzzer has a bug first."""
    is_of_a_verdict = Path(name).parent.name in verdicts(job.summary) and Path(name).name != "rules"
    return not name.startswith("findings/") or is_of_a_verdict


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_an_interrupted_job_is_finished_with_its_corpus(old, stored, tmp_path, how):
    out, seeds = tmp_path / "out", write_tree(tmp_path / "seeds", SEEDS)
    command = ["run", stored.source, "--out", out, "--corpus", seeds, *BRIEFLY]
    with Live(*command, program=old.sherpa) as live:
        wait_for(lambda: any(out.glob("findings/*/input")) and inputs(out), "a finding", pause=0.01)
        assert live.end(how) == (130 if how == signal.SIGINT else -how), live.text
    corpus, log = inputs(out), (out / "job.log").read_text()
    before = shutil.copytree(out / "fuzz", tmp_path / "before/fuzz").parent
    findings = {
        name: migrated(it, before) for name, it in contents(out, "findings/*/input").items()
    }
    rules = json.loads((out / "fuzz/constraints.json").read_text())

    job = sherpa("resume", out, out=out)
    assert job.status == 1 and job.summary["last_error"] == "", job.text
    assert verdicts(job.summary) == verdicts(stored.job.summary)
    assert job.summary["coverage"]["branches"]["covered"] > 0
    assert corpus <= inputs(out) and not with_steps(out, OLD_MARKER)
    assert list(out.glob("fuzz/fuzz_tally*.calls"))
    assert findings.items() <= contents(out, "findings/*/input").items()
    assert json.loads((out / "fuzz/constraints.json").read_text())[: len(rules)] == rules
    whole_log = (out / "job.log").read_text()
    assert whole_log.startswith(log) and whole_log.count("<- prepare ok") == 1


@pytest.fixture(scope="module")
def in_triage(old, tmp_path_factory):
    """A job of the release, killed as it began to judge a crash of its operations harness."""
    folder = tmp_path_factory.mktemp("in-triage")
    header = JAR_HEADER + "int jar_top(const Jar *jar);\n"
    top = "int jar_top(const Jar *jar) { return jar->beans > 3 ? ((const int *)jar)[2] : 0; }\n"
    source = write_tree(folder / "jar", {"jar.h": header, "jar.c": JAR_SOURCE + top})
    out = folder / "out"

    def has_begun():
        return any(it.get("node") == "triage" for it in json_lines(out / ".sherpa/services.log"))

    with Live(
        "run", source, "--out", out, "--fuzz-time=4", "--report-only", program=old.sherpa
    ) as live:
        wait_for(has_begun, "triage", pause=0.001)
        live.end(signal.SIGKILL)
    return out


def resumed(in_triage, tmp_path, edit=""):
    out = tmp_path / "out"
    subprocess.run(["cp", "-a", in_triage, out], check=True)
    with open(out / f"fuzz/{OPERATIONS}.c", "a") as harness:
        harness.write(edit)
    return sherpa("resume", out, out=out)


def test_a_resumed_job_gets_new_harnesses_and_migrates_its_inputs(in_triage, tmp_path):
    job = resumed(in_triage, tmp_path)
    assert job.summary["last_error"] == "", job.text
    (crash,) = (it for it in job.summary["findings"] if it["function"] == "jar_top")
    assert crash["verdict"] in ("bug", "possible")
    assert sherpa("reproduce", job.out / crash["dir"]).status == 1
    # Only today's harness shows the values that a program needs.
    was_judged = "<- triage ok" in (in_triage / "job.log").read_text()
    assert was_judged or (job.out / crash["dir"] / "repro.c").exists()
    assert_same_calls(in_triage, job.out)
    assert inputs(in_triage) <= inputs(job.out)
    counted = job.summary["fuzz_inventory"]["corpus_stats"][OPERATIONS]["files"]
    assert counted == len(corpus_of(job.out))

    to = tmp_path / "project"
    flags = ["--repo=https://example.org/jar.git", "--operations", "--fuzz-time=0"]
    assert ossfuzz.export(job.out, "oss-fuzz", to, *flags).status == 0
    seeds = [it for name, it in ossfuzz.contents(to).items() if f".zip/{OPERATIONS}/" in name]
    assert any(MARKER in it for it in seeds) and not any(OLD_MARKER in it for it in seeds)
    assert list(job.out.glob("fuzz/*.calls")) and not list(to.rglob("*.calls"))


def test_an_edited_harness_keeps_its_format(in_triage, tmp_path):
    job = resumed(in_triage, tmp_path, "/* Mine. */\n")
    assert "/* Mine. */" in (job.out / f"fuzz/{OPERATIONS}.c").read_text()
    assert set(with_steps(in_triage, OLD_MARKER)) <= set(with_steps(job.out, OLD_MARKER))
    assert not with_steps(job.out, MARKER) and list(job.out.glob("fuzz/*.calls"))
    (crash,) = (it for it in job.summary["findings"] if it["function"] == "jar_top")
    assert sherpa("reproduce", job.out / crash["dir"]).status == 1


def start_all(cluster, fixer_env):
    for name in WORKERS:
        cluster.start(name, **(fixer_env if name == "sherpa-fixer" else {}))
    return cluster.api()


def served(api, tasks):
    """What each route that reads a finished task gives."""
    replies = {"config": api.get("/api/config"), "approvals": api.get("/api/approvals")}
    listed = {it["job_id"]: it for it in api.get("/api/tasks")["items"]}
    for task in tasks:
        replies[f"{task} in the list"] = listed[task]
        for id in (task, api.task(task)["children"][0]["job_id"]):
            for route in ("", "/progress", "/steps", "/samples", "/logs", "/findings", "/files"):
                replies[id + route] = api.get(f"/api/task/{id}{route}")
            replies[f"{id}/events"] = api.events(id)
            replies[f"{id} summary"] = api.get(f"/api/task/{id}/files/run_summary.json")
    return replies


def routes_and_fields(api):
    document = api.get("/api/openapi.json")
    routes = {(path, method) for path, methods in document["paths"].items() for method in methods}
    schemas = document["components"]["schemas"].items()
    return routes | {
        (name, field)
        for name, schema in schemas
        for part in (schema, *schema.get("allOf", []))
        for field in part.get("properties", {})
    }


def wrong_flag(request):
    recipe = json.loads(re.findall(r"(?s)<data>(.*?)</data>", request.texts[0])[1])
    recipe["library"]["flags"] = ["-DIN_VAIN"]
    return write("fuzz/recipe.json", recipe)


def test_a_database_is_served_unchanged_and_its_jobs_go_on(old, tmp_path, postgres):
    faulty = write_tree(tmp_path / "faulty", FAULTY)
    patchable = write_tree(tmp_path / "patchable", PATCHABLE)
    unbuildable = SOURCE + '_Static_assert(sizeof(int) == 3, "odd machines only");\n'
    broken = write_tree(tmp_path / "broken", {**PLAIN, "tally.c": unbuildable})
    sound = write_tree(tmp_path / "sound", PLAIN)
    first = {"jobs": [{"code_url": str(faulty), "fuzz_time": 2, "report_only": True}]}
    key, database = {"Idempotency-Key": "first"}, postgres.new_database()

    with (
        ScriptedModel([wrong_flag, check("build")]) as model,
        Cluster(tmp_path, database, build=old.build) as cluster,
    ):
        api = start_all(cluster, model.env)
        api.ok("PUT", "/api/config", {"fuzz_time_budget": 777})
        found = api.ok("POST", "/api/task", first, key)["job_id"]
        failed = api.submit({"code_url": str(broken)})
        assert [api.finished(it)["status"] for it in (found, failed)] == ["success", "error"]
        assert api.get(f"/api/task/{found}/findings")["items"][0]["verdict"] == "bug"

        stopped = api.submit({"code_url": str(patchable), "fuzz_time": 1})
        api.until(stopped, lambda it: "<- plan ok" in it["children"][0]["log"])
        api.ok("POST", f"/api/task/{stopped}/stop")
        assert api.finished(stopped)["status"] == "error"
        running = api.submit({"code_url": str(sound), "fuzz_time": 10})
        api.until(running, lambda it: "-> run" in it["children"][0]["log"])
        for worker in cluster.members[:-1]:
            worker.stop()
        assert api.task(running)["status"] == "running"
        before, documented = served(api, [found, failed, stopped]), routes_and_fields(api)

    with ScriptedModel([]) as model, Cluster(tmp_path, database, SHERPA_REFUZZ_SEC="1") as cluster:
        api = cluster.api()
        assert differences(before, served(api, [found, failed, stopped])) == []
        assert documented <= routes_and_fields(api)
        assert api.ok("POST", "/api/task", first, key)["job_id"] == found

        start_all(cluster, model.env)
        assert api.ok("POST", f"/api/task/{stopped}/resume")["accepted"]
        again = api.submit({"code_url": str(broken)})
        for task in (stopped, running):
            assert api.finished(task)["status"] == "success"
            assert api.task(task)["children"][0]["log"].count("<- prepare ok") == 1
        assert api.task(running)["children"][0]["log"].count("<- synthesize ok") == 2
        (bug,) = api.get(f"/api/task/{stopped}/findings")["items"]
        assert bug["patch"], api.task(stopped)["children"][0]["log"]
        api.finished(again)
        assert re.search(r"Failed: fuzz/recipe\.json", model.heard[0]), model.heard[0]


def test_the_memory_of_safe_fix_is_read(old, tmp_path):
    project = shutil.copytree(old.source / "examples/safe-fix/project", tmp_path / "project")
    config = project / "safe-fix.yaml"
    settings = config.read_text()

    def repair(build, script):
        with ScriptedModel(script) as model:
            config.write_text(settings.replace("http://127.0.0.1:8080/v1", model.url))
            arguments = ["run", "--config", config, "--task", "Mend it."]
            env = {"DBUS_SESSION_BUS_ADDRESS": "disabled:"}
            done = sherpa(*arguments, program=build / "bin/safe-fix", env=env)
        assert done.status == 1, done.text
        return model.heard[0], shape(json.loads(done.stdout))

    wrong = patch("shop/basket.py", "sum(prices)", "sum(sorted(prices))")
    _, result = repair(old.build, [wrong, check("tests")])
    notes = json.loads((project / ".safefix/memory.json").read_text())

    other = patch("shop/basket.py", "sorted(prices)", "list(prices)")
    told, todays_result = repair(BUILD, [other, check("tests")])
    assert notes and all(f"Failed: {note['text']}" in told for note in notes)
    assert result <= todays_result
    assert "sum(sorted(prices))" in repair(BUILD, [])[0]
