"""A possible bug and its program: in each report, in CI, and once its assumption is settled."""

import html

import pytest
from rigs import gate, sarif
from rigs.findings import move, reproduce
from rigs.model import GIVE_UP, ScriptedModel
from rigs.sherpa import run, sherpa, write_tree

RUNS = 2000


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("possible")
    return run(write_tree(folder / "gate", gate.FILES), folder / "out", runs=RUNS)


def test_a_possible_bug_is_told_everywhere_and_fails_nothing(job):
    assert job.status == 0, job.text
    summary, out = job.summary, job.out
    (finding,) = summary["findings"]
    keys = ["verdict", "assumption", "if_true", "if_false", "patch"]
    settled = [gate.ASSUMPTION, gate.IF_TRUE, gate.IF_FALSE]
    assert [finding[key] for key in keys] == ["possible", *settled, None]
    assert (summary["status"], summary["crash_found"]) == ("ok", False)
    assert "fix_crash" not in summary["timing"]["steps"]
    assert "Found 1 possible bug." in job.stdout and finding["program"] in job.stdout

    program = (out / finding["program"]).read_text()
    assert summary["program_path"] == str(out / "repro.c")
    assert (out / "repro.c").read_text() == program
    assert (out / "challenge_bundle/repro.c").read_text() == program

    result = sarif.results(out)[finding["id"]]
    assert result["level"] == "note"
    pages = [
        (out / "run_summary.md").read_text(),
        html.unescape((out / "report.html").read_text()),
        result["message"]["markdown"].replace("{{", "{").replace("}}", "}"),
    ]
    for page in pages:
        assert page.index(program) < page.index("sherpa reproduce")
    assert all(text in page for text in settled for page in [*pages, job.stdout])


def test_fail_on_possible_fails_it(job, tmp_path):
    assert sherpa("resume", job.out, "--fail-on", "Possible").status == 1
    refused = run(tmp_path, tmp_path / "out", "--fail-on", "likely")
    assert refused.status == 2 and "give bug or possible" in refused.stderr
    assert not refused.out.exists()


def test_the_reproducer_tells_another_crash_from_its_own(job, tmp_path):
    replay = reproduce(job.out / "reproduce.py")
    assert replay.returncode == 1 and "still reproduces" in replay.stdout, replay

    moved = move(job.out, tmp_path / "moved")
    earlier = "    if (size > 0 && data[0] == '!')\n        hash = 0, abort();\n    if (hash"
    (moved / "src/gate.c").write_text(gate.SOURCE.replace("    if (hash", earlier))
    replay = reproduce(moved / "reproduce.py")
    assert replay.returncode == 1, replay
    assert "is now a different crash: ABRT in gate_feed" in replay.stdout


def test_its_line_makes_it_a_bug_that_is_news_to_the_baseline_and_a_model_is_shown(job, tmp_path):
    files = {**gate.FILES, ".sherpa.yaml": f"constraints:\n  - {gate.IF_TRUE}\n"}
    source = write_tree(tmp_path / "gate", files)
    assert sherpa("check", source).status == 0
    with ScriptedModel(lambda _: GIVE_UP) as model:
        flags = ["--baseline", job.out, "--fail-on=possible"]
        again = run(source, tmp_path / "out", *flags, runs=RUNS, env=model.env)
    assert again.status == 1, again.text
    (finding,) = again.summary["findings"]
    assert (finding["verdict"], finding["known"], finding["assumption"]) == ("bug", False, "")
    assert again.summary["unmatched"] == []
    program = (again.out / finding["program"]).read_text()
    assert any(program in text for text in model.heard)
