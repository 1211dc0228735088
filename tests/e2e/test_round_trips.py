"""Round trips from end to end: planted bugs, beside a lossy pair and drifting floating point."""

import json

from rigs import planted
from rigs.findings import bugs, move, reproduce
from rigs.model import FINISH, ScriptedModel, check, patch
from rigs.sherpa import run

DETECT = {"SHERPA_DETECT": "round-trip"}


def account_of(job):
    return next(it for it in job.summary["detectors"] if it["name"] == "round-trip")["account"]


def record_of(job, finding):
    return json.loads((job.out / finding["dir"] / "finding.json").read_text())


def test_a_printer_and_an_encoder_are_caught_reproduced_and_patched(tmp_path):
    source = planted.write("tags", tmp_path / "tags")
    faulty = "if (*text == '\\\\' || *text == '\\n')"
    mended = faulty[:-1] + " || *text == '\"')"
    script = [patch("src/tags.c", faulty, mended), check("refuzz"), FINISH]

    def answer(request):
        is_asked = "by tags_print" in request.texts[0]
        return script.pop(0) if is_asked and script else {**FINISH, "success": False}

    with ScriptedModel(answer) as model:
        env = {**DETECT, **model.env, "SHERPA_REFUZZ_SEC": "1"}
        targets = [f"--target={it}" for it in ("tags_parse", "tags_pack", "prose_parse")]
        job = run(source, tmp_path / "out", *targets, runs=3_000, env=env)
    assert job.status == 1, job.text
    assert account_of(job) == "it checked tags_parse with tags_print; tags_pack with tags_unpack"
    once, others = planted.score("tags", job.summary["findings"], ("bug", "possible"))
    assert (once, others) == (["bare_quote", "long_run"], [])

    packing, printing = sorted(bugs(job), key=lambda it: it["function"])
    assert (printing["file"], printing["detector"]) == ("tags.c", "round-trip")
    assert "char *tags_print(" in (source / "tags.c").read_text().split("\n")[printing["line"] - 1]
    assert record_of(job, printing)["assertion"] == "tags_parse refuses what tags_print has written"
    assert (job.out / printing["dir"] / "document").read_text()[1:] == '="\\""'
    run_of_17 = (job.out / packing["dir"] / "document").read_bytes()
    assert run_of_17 == run_of_17[:1] * 17
    program = (job.out / packing["program"]).read_text()
    assert "tags_unpack(" in program and len(program.splitlines()) < 90
    assert len(json.loads((job.out / "findings.sarif").read_text())["runs"][0]["results"]) == 2
    results = {it["name"]: it["result"] for it in printing["patch"]["checks"]}
    assert [results[it] for it in ("replay", "behaviour", "refuzz")] == ["passed"] * 3

    moved = move(job.out, tmp_path / "moved")
    replayed = reproduce(moved / packing["dir"] / "reproduce.py", "--no-build")
    assert (replayed.returncode, replayed.stdout) == (1, f"{packing['id']} still reproduces.\n")
    planted.write_twin("tags", moved / "src")
    replayed = reproduce(moved / packing["dir"] / "reproduce.py")
    assert replayed.returncode == 0, replayed.stderr
