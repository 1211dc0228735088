"""The harness that drives a library's objects calls them soundly, and its trials hide no bug."""

import json
import re
import shutil
import signal
import subprocess
import sys

import pytest
from rigs.live import Live, wait_for
from rigs.sherpa import ROOT, environment, run, sherpa

LIBRARIES = ROOT / "tests" / "libraries"
FUZZER = "fuzz_operations"
MAX_ROUNDS = 20


def job_on(factory, library, runs):
    out = factory.mktemp(library) / "out"
    job = run(LIBRARIES / library, out, "--time=280", runs=runs)
    assert job.status in (0, 1), job.text
    assert job.summary["candidate"] == {"fuzzer": FUZZER, "accepted": True, "dropped": ""}
    return job


@pytest.fixture(scope="module")
def mill(tmp_path_factory):
    return job_on(tmp_path_factory, "mill", 5000)


@pytest.fixture(scope="module")
def depot(tmp_path_factory):
    return job_on(tmp_path_factory, "depot", 10_000)


@pytest.fixture(scope="module")
def atlas(tmp_path_factory):
    return job_on(tmp_path_factory, "atlas", 5000)


@pytest.fixture(scope="module")
def flawed(tmp_path_factory):
    return job_on(tmp_path_factory, "flawed", 20_000)


def rules(job):
    rows = json.loads((job.out / "fuzz" / "constraints.json").read_text(encoding="utf-8-sig"))
    return {(row["operation"], row.get("argument"), row["rule"].lower()) for row in rows}


def plan_table(job, heading):
    """{function: its other cells} of a section of PLAN.md."""
    section = (job.out / "fuzz" / "PLAN.md").read_text().split(f"\n## {heading}\n")[1]
    rows = re.findall(r"^\| `(.+?)` \|(.*)\|$", section.split("\n## ")[0], re.MULTILINE)
    return {name: [cell.strip() for cell in rest.split("|")] for name, rest in rows}


def execute(*command, cwd, **variables):
    env = environment(**variables)
    return subprocess.run(command, capture_output=True, errors="replace", cwd=cwd, env=env)


def unreached(job, names, folder):
    """Fuzzes on until the library has said each name. Executions are counted, and not seconds."""
    corpus = shutil.copytree(job.out / "fuzz" / "corpus" / FUZZER, folder / "corpus")
    missing = set(names)
    for seed in range(1, MAX_ROUNDS + 1):
        program = job.out / "fuzz" / "out" / FUZZER
        done = execute(program, "-runs=15000", f"-seed={seed}", corpus, cwd=folder)
        assert done.returncode == 0, done.stderr[-4000:]
        missing -= set(re.findall(r"^reached (\w+)", done.stderr, re.MULTILINE))
        if not missing:
            break
    return missing


def test_every_use_of_a_parameter_and_every_stream_gets_sound_arguments(mill, tmp_path):
    source = "".join(path.read_text() for path in (LIBRARIES / "mill" / "src").glob("*.c"))
    names = re.findall(r"(\w+)\(.*\)\n{\n(?:    .*\n)*?    REACHED_IF", source)
    assert len(names) == source.count("REACHED_IF")

    assert mill.summary["findings"] == []
    assert rules(mill) == set()
    assert unreached(mill, names, tmp_path) == set()


def test_no_trap_ends_as_a_bug_or_costs_an_operation(depot, tmp_path):
    assert depot.status == 0, depot.text
    assert not depot.summary["harness_error"]
    for finding in depot.summary["findings"]:
        assert (finding["verdict"], finding["repaired"]) == ("harness_error", True)

    reached = {name for name, cells in plan_table(depot, "Reached").items() if cells[1] == "yes"}
    assert reached >= {
        *["depot_store", "depot_offer", "depot_consume", "depot_top", "depot_title"],
        *["depot_set_seal", "depot_ship", "scale_update", "depot_file_docket"],
    }
    corpus = shutil.copytree(depot.out / "fuzz" / "corpus" / FUZZER, tmp_path / "corpus")
    program = depot.out / "fuzz" / "out" / FUZZER
    further = execute(program, "-runs=20000", "-seed=1", corpus, cwd=tmp_path)
    assert further.returncode == 0, further.stderr[-4000:]


def test_trials_learn_just_what_the_source_does_not_show(depot):
    # The call always succeeds, so the two rules say the same.
    assert rules(depot) in [
        {("depot_consume", "crate", taken), ("depot_ship", "depot_prepare", "after")}
        for taken in ("taken", "taken-on-success")
    ]


def test_a_later_job_starts_with_what_trials_learned_but_meets_bugs_again(depot, flawed, tmp_path):
    later = run(LIBRARIES / "depot", tmp_path / "out", f"--corpus={depot.out}", runs=1000)
    assert rules(later) == rules(depot) and later.summary["findings"] == [], later.text
    learned = flawed.out / "fuzz/out/learned.json"
    reported = [it["function"] for it in flawed.summary["findings"] if it["verdict"] == "bug"]
    assert reported and not any(
        it in (learned.exists() and learned.read_text() or "") for it in reported
    )


def test_what_exits_deletes_or_blocks_is_left_out_with_its_reason(depot):
    assert {name: cells[-1] for name, cells in plan_table(depot, "Left out").items()} == {
        "depot_give_up": "it is meant to end the process",
        "depot_purge": "it deletes files or starts programs",
        "depot_await": "it may wait for the clock, the terminal or the network",
        "seal_ref": "it only counts references",
    }


def test_classes_overloads_containers_and_exceptions_are_driven(atlas, tmp_path):
    source = (LIBRARIES / "atlas" / "src" / "atlas.cpp").read_text()
    names = re.findall(r'REACHED_IF\(.*, "(\w+)"\);', source)
    assert "header_like_c" in names

    assert atlas.summary["findings"] == []
    assert unreached(atlas, names, tmp_path) == set()


def test_an_operation_that_does_not_compile_or_link_is_turned_off(atlas):
    assert rules(atlas) == {("Map_mark", None, "off"), ("Map_pack", None, "off")}
    _, reached, _, note = plan_table(atlas, "Reached")["atlas::Map::pack"]
    assert reached != "yes" and note.startswith("Off. it does not build: undefined symbol")


def test_trials_hide_no_bug(flawed):
    findings = flawed.summary["findings"]
    assert flawed.status == 1
    assert {(it["function"], it["verdict"], it["kind"]) for it in findings} == {
        (function, "bug", "heap-buffer-overflow")
        for function in ("roll_parse", "roll_print", "roll_get", "roll_append")
    }
    for finding in findings:
        script = flawed.out / finding["dir"] / "reproduce.py"
        replay = execute(sys.executable, "-I", script, cwd="/")
        assert replay.returncode == 1 and finding["function"] in replay.stderr, replay


def compile_alone(job, source, *arguments, cwd):
    compiler = "clang-19" if source.endswith(".c") else "clang++-19"
    flags = ["-fsanitize=fuzzer,address", "-Wall", "-I", job.out / "src" / "include"]
    done = execute(compiler, *flags, job.out / "fuzz" / source, *arguments, cwd=cwd)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_sources_compile_without_warnings(mill, atlas, tmp_path):
    compile_alone(mill, f"{FUZZER}.c", "-fsyntax-only", cwd=tmp_path)
    compile_alone(atlas, f"{FUZZER}.cc", "-fsyntax-only", cwd=tmp_path)


def test_the_source_stands_alone_with_its_rules_built_in(depot, tmp_path):
    library = depot.out / "src" / "src" / "depot.c"
    compile_alone(depot, f"{FUZZER}.c", library, "-o", "alone", cwd=tmp_path)

    assert depot.summary["findings"]
    for finding in depot.summary["findings"]:
        command = [tmp_path / "alone", depot.out / finding["input"]]
        assert execute(*command, cwd=tmp_path).returncode == 0
        assert execute(*command, cwd=tmp_path, HARNESS_RULES="").returncode != 0


def resume_with(out, rows):
    """Saves the rows as an editor on Windows would."""
    text = "\ufeff" + json.dumps(rows, indent=2).replace("\n", "\r\n")
    (out / "fuzz" / "constraints.json").write_bytes(text.encode())
    return sherpa("resume", out, out=out)


def test_a_resume_checks_and_obeys_edited_constraints(tmp_path):
    out = tmp_path / "out"
    with Live("run", LIBRARIES / "depot", "--out", out, "--fuzz-time", "3") as live:
        wait_for((out / "fuzz" / "constraints.json").exists, "the constraints")
        assert live.end(signal.SIGINT) == 130, live.text
    rows = [
        {"operation": "depot_title", "rule": "OFF", "because": "I say so"},
        {"operation": "depot_consume", "argument": "crate", "rule": "Taken"},
        {"operation": "depot_ship", "argument": "depot_prepare", "rule": "AFTER"},
    ]

    refused = resume_with(out, [*rows, {"operation": "depot_top", "rule": "gone"}])
    assert refused.status == 3
    assert 'fuzz/constraints.json, row 4: "rule" must be one of' in refused.stderr

    rows.append({"operation": "depot_tpo", "rule": "off"})
    job = resume_with(out, rows)
    assert job.status == 0, job.text
    assert set(re.findall(r'"(\w+)" matches no operation', job.stderr)) == {"depot_tpo"}
    assert job.summary["findings"] == []
    assert len(rules(job)) == len(rows)
    reached = plan_table(job, "Reached")
    assert (reached["depot_title"][1], reached["depot_title"][-1]) == ("no", "Off. I say so")
    assert reached["depot_ship"][1] == reached["depot_consume"][1] == "yes"
