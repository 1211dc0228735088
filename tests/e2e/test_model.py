"""A scripted model at every node that can use one, and jobs whose model fails."""

import json
import re

import pytest
from rigs.ledger import GUARD, HEADER, OVERFLOW, SOURCE
from rigs.libraries import FAULTY, PLAIN
from rigs.model import FINISH, GIVE_UP, SILENCE, Ending, ScriptedModel, Status, check, patch, write
from rigs.sherpa import run, write_tree

# The last function takes a callback that takes a callback, which no generated harness supplies.
FILES = {
    "ledger.h": HEADER
    + """\
int ledger_lines(const unsigned char *data, size_t size);
int ledger_audit(int (*(*supply)(void))(int));
""",
    "ledger.c": SOURCE
    + """\
_Static_assert(sizeof(wchar_t) == 2, "the ledger's records have short characters");
int ledger_lines(const unsigned char *data, size_t size) { return size && *data == 10; }
int ledger_audit(int (*(*supply)(void))(int))
{
    int faults = 0;
    for (int entry = 0; supply && entry < 4; entry++)
        faults += supply()(entry) > 9 ? 2 : 1;
    return faults;
}
""",
}
CARELESS = "data[size]"
AUDIT_HARNESS = f"""\
#include "ledger.h"
static int last;
static int amount(int entry) {{ return last + entry; }}
static int (*supply(void))(int) {{ return amount; }}
int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size)
{{
    last = size > 2 ? {CARELESS} : 0;
    return ledger_audit(supply) < 0;
}}
"""


def shorten_characters(request):
    recipe = json.loads(re.findall(r"(?s)<data>(.*?)</data>", request.texts[0])[1])
    recipe["library"]["flags"] = ["-fshort-wchar"]
    return write("fuzz/recipe.json", recipe)


# By the words that each task opens with.
SCRIPTS = {
    "cannot build": [shorten_characters, check("build"), FINISH],
    "Analysis ranked": [
        write("fuzz/targets.json", [{"api": "ledger_imagined"}]),
        write("fuzz/targets.json", [{"api": "ledger_lines"}]),
        FINISH,
    ],
    "lead to the most": [write("fuzz/model_1.c", AUDIT_HARNESS), FINISH],
    "because its harness": [
        patch("fuzz/model_1.c", CARELESS, "data[size - 1]"),
        check("refuzz"),
        FINISH,
    ],
    "found a bug": [
        {"action": "find_symbol", "name": "rounded"},
        patch("src/ledger.c", OVERFLOW, GUARD + OVERFLOW),
        check("refuzz"),
        FINISH,
    ],
}


def play(request):
    (script,) = (it for words, it in SCRIPTS.items() if words in request.texts[0][:150])
    return [*script, GIVE_UP][len(request.texts) // 2]


@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_a_model_takes_a_job_from_a_broken_build_to_a_checked_patch(tmp_path, api):
    source = write_tree(tmp_path / "ledger", {**FILES, "tests/data/sample.txt": "A sample."})
    with ScriptedModel(play, api) as model:
        done = run(source, tmp_path / "out", runs=3000, env=model.env)
    assert done.status == 1, done.text
    fuzz = done.out / "fuzz"

    assert "-fshort-wchar" in (fuzz / "recipe.json").read_text()
    assert json.loads((fuzz / "targets.json").read_text())[0]["api"] == "ledger_lines"
    assert any("row 1 is not in the list" in text for text in model.heard)
    assert any("is called by ledger_value" in text for text in model.heard[1:])

    assert b"A sample." in [it.read_bytes() for it in (fuzz / "corpus/model_1").iterdir()]
    findings = {it["verdict"]: it for it in done.summary["findings"]}
    assert findings["harness_error"]["fuzzer"] == "model_1"
    assert "data[size - 1]" in (fuzz / "model_1.c").read_text()
    results = [it["result"] for it in findings["bug"]["patch"]["checks"]]
    assert results == ["passed", "passed", "not_available", "passed", "passed"]
    assert "+    if (count > INT_MAX / UNIT)" in (done.out / "fix.patch").read_text()
    assert done.summary["model_usage"]["calls"] == sum(map(len, SCRIPTS.values()))
    assert f"at {model.url} will be sent" in done.stderr
    assert f"Model     {len(model.requests)} calls" in done.stdout


def test_a_job_asks_no_more_once_its_tokens_are_spent(tmp_path):
    source = write_tree(tmp_path / "ledger", FILES)
    with ScriptedModel(play) as model:
        env = {**model.env, "SHERPA_JOB_TOKENS": "400"}
        done = run(source, tmp_path / "out", runs=3000, env=env)
    assert done.status == 1 and len(model.requests) == 4, done.text


# A job's `model` is a name at the endpoint, so each job chooses how it is failed.
FAILURES = {
    "nonsense": ("I like trains.", "replies in a row were no action"),
    "cut": (Ending("cut", '{"action": "fin'), "cut off"),
    "refusal": (Ending("refused"), "refused"),
    "401": (Status(401), "401"),
    "429": (Status(429), "429"),
    "500": (Status(500), "500"),
    "silence": (SILENCE, "silent"),
}


def test_a_job_delivers_the_same_however_its_model_fails(cluster):
    source = write_tree(cluster.folder / "tally", FAULTY)
    api = cluster.api()
    job = {"code_url": str(source), "fuzz_time": 1}

    def delivered(child):
        summary = api.get(f"/api/task/{child['job_id']}/files/run_summary.json")
        rows = [(it["id"], it["verdict"], it["patch"]) for it in summary["findings"]]
        return child["status"], summary["fuzz_inventory"]["fuzzer_count"], rows

    cluster.start(
        "sherpa-builder", SHERPA_CACHE_MB="100", SHERPA_CACHE_DIR=str(cluster.folder / "cache")
    )
    cluster.start("sherpa-runner")
    thinkers = [cluster.start(name) for name in ("sherpa-planner", "sherpa-fixer")]
    expected = delivered(api.finished(api.submit(job))["children"][0])
    assert expected[0] == "success" and expected[2]
    for member in thinkers:
        member.stop()

    with ScriptedModel(lambda request: FAILURES[request.body["model"]][0]) as model:
        for name in ("sherpa-planner", "sherpa-fixer"):
            cluster.start(name, **model.env, SHERPA_OPENCODE_IDLE_TIMEOUT_SEC="1")
        task = api.finished(api.submit(*({**job, "model": name} for name in FAILURES)))

    for child, (_, words) in zip(task["children"], FAILURES.values()):
        assert re.search(rf"\[warn\] going on without the model: .*{words}", child["log"])
        assert delivered(child) == expected


def test_a_prompt_file_that_lacks_a_template_stops_the_job_at_its_start(tmp_path):
    source = write_tree(tmp_path / "tally", PLAIN)
    prompts = write_tree(tmp_path, {"prompts.md": "# Mine\n"}) / "prompts.md"
    done = run(source, tmp_path / "out", "--fuzz-time=1", env={"SHERPA_PROMPTS_FILE": str(prompts)})
    assert done.status == 2 and "plan_with_hint is missing" in done.stderr, done.text
