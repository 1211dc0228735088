"""Fuzzing, triage and the output folder, on tiny libraries with faults of each kind."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest
from rigs import sherpa
from rigs.findings import move, reproduce

NUMBER = (int, float)
SHARE = {"covered": int, "total": int}
INVENTORY = {
    **dict.fromkeys(["fuzz_dir", "fuzz_out_dir", "fuzz_corpus_dir", "corpus_total_human"], str),
    **dict.fromkeys(["fuzzer_binaries", "options_files", "artifact_files"], [str]),
    **dict.fromkeys(["fuzzer_count", "artifact_count"], int),
    **dict.fromkeys(["corpus_total_files", "corpus_total_bytes"], int),
    "corpus_stats": {...: {"files": int, "bytes": int, "human": str}},
}
RUN_DETAIL = {
    **dict.fromkeys(["fuzzer", "crash_evidence", "run_error_kind", "exception_kind"], str),
    **dict.fromkeys(["error", "log_tail", "first_artifact"], str),
    **dict.fromkeys(["rc", "effective_rc", "final_cov", "final_ft", "final_iteration"], int),
    **dict.fromkeys(["final_execs_per_sec", "final_rss_mb", "final_corpus_files"], int),
    **dict.fromkeys(["final_corpus_size_bytes", "corpus_files", "corpus_size_bytes"], int),
    "crash_found": bool,
    "new_artifacts": [str],
}
ROUND = {
    **dict.fromkeys(["round", "batch_size", "pending_before", "rounds_left"], int),
    **dict.fromkeys(["remaining_total_budget_sec", "round_budget_sec", "hard_timeout_sec"], NUMBER),
}
FINDING = {
    **dict.fromkeys(["id", "verdict", "kind", "severity", "cwe", "function", "file"], str),
    **dict.fromkeys(["fuzzer", "dir", "input", "program"], str),
    **dict.fromkeys(["assumption", "if_true", "if_false", "introduced_by", "provenance"], str),
    "introduced": bool,
    **dict.fromkeys(["line", "hits"], int),
    "repaired": bool,
    "patch": type(None),
}
SUMMARY = {
    **dict.fromkeys(["repo_url", "repo_root", "status", "message", "last_step", "last_error"], str),
    **dict.fromkeys(["build_error_kind", "build_error_code", "run_error_kind", "commit"], str),
    **dict.fromkeys(["crash_evidence", "last_fuzzer", "last_crash_artifact"], str),
    **dict.fromkeys(["crash_info_path", "crash_analysis_path", "reproducer_path"], str),
    "program_path": str,
    "base": str,
    **dict.fromkeys(["step_count", "build_attempts", "build_rc", "run_rc", "schema_version"], int),
    **dict.fromkeys(["crash_found", "harness_error"], bool),
    "timestamp": NUMBER,
    "candidate": {"fuzzer": str, "accepted": bool, "dropped": str},
    "low_coverage": str,
    "unreached": [{**dict.fromkeys(["function", "file", "cause", "edit"], str), "branches": int}],
    "recording": {"account": str, "left_out": [{"program": str, "reason": str}]},
    "unmatched": [str],
    "bundles": [str],
    "fix_patch_path": str,
    "fix_patch_files": [str],
    "fix_patch_bytes": int,
    "plan_policy": {"fix_on_crash": bool, "max_fix_rounds": int},
    "key_artifact_hashes": {...: str},
    "fuzz_inventory": INVENTORY,
    "run_details": [RUN_DETAIL],
    "run_batch_plan": [ROUND],
    "coverage": {"branches": SHARE, "lines": SHARE, "functions": SHARE},
    "timing": {
        **dict.fromkeys(["first_execution_sec", "fuzz_cpu_sec", "total_sec"], NUMBER),
        "steps": {...: NUMBER},
    },
    "model_usage": dict.fromkeys(["calls", "input_tokens", "output_tokens"], int),
    "findings": [FINDING],
}
EFFECTIVENESS = [
    *["status", "repo_url", "run_rc", "crash_found", "crash_evidence"],
    *["run_details", "fuzz_inventory", "timestamp", "coverage"],
]
FINDING_FILES = ["crash_info.md", "crash_analysis.md", "reproduce.py"]


def check_shape(value, shape, where="summary"):
    """A list gives the shape of every item, and the key `...` that of every member."""
    if isinstance(shape, list):
        assert isinstance(value, list), where
        for index, item in enumerate(value):
            check_shape(item, shape[0], f"{where}[{index}]")
    elif isinstance(shape, dict):
        assert isinstance(value, dict), where
        for key in value if ... in shape else shape:
            assert key in value, f"{where} lacks {key}"
            check_shape(value[key], shape.get(key) or shape[...], f"{where}.{key}")
    else:
        assert type(value) in (shape if isinstance(shape, tuple) else (shape,)), where


HEADER = """\
#include <stddef.h>
int tag_count(const unsigned char *data, size_t size);
"""
COUNT = """\
#include "tag.h"
int tag_count(const unsigned char *data, size_t size)
{
    int count = 0;
    for (size_t i = 0; i < size; i++)
        if (data[i] == '<' && i + 1 < size && data[i + 1] != '/')
            count++;
    return count;
}
"""
FAULTS = """\
#include <stdlib.h>
#include <string.h>
#include "tag.h"
static void *volatile kept;

static void copy_name(const unsigned char *data, size_t size)
{
    kept = malloc(4);
    memcpy(kept, data, size); /* HARNESS ERROR <script> ``` */
    free(kept);
}
void tag_name(const unsigned char *data, size_t size)
{
    if (size > 0 && data[0] == '<')
        copy_name(data, size);
}
void tag_attribute(const unsigned char *data, size_t size)
{
    if (size > 0 && data[0] == '=')
        copy_name(data, size);
}
void tag_comment(const unsigned char *data, size_t size)
{
    kept = malloc(size + 1);
    if (size == 0 || data[0] != '!')
        free(kept);
    kept = NULL;
}
int tag_entity(const unsigned char *data, size_t size)
{
    return size > 1 && data[0] == '&' ? 2147483600 + data[1] : 0;
}
void tag_skip(const unsigned char *data, size_t size)
{
    for (volatile size_t i = 0; i < size;)
        i += data[i] != '?';
}
"""
FAULTS_HEADER = """\
void tag_name(const unsigned char *data, size_t size);
void tag_attribute(const unsigned char *data, size_t size);
void tag_comment(const unsigned char *data, size_t size);
int tag_entity(const unsigned char *data, size_t size);
void tag_skip(const unsigned char *data, size_t size);
"""
HARNESS = """\
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include "tag.h"
int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size)
{
    %s
    return 0;
}
"""
READS_PAST_ITS_INPUT = "if (tag_count(data, size) > 0) return data[size] - data[size / 2];"


def fuzz(folder, bodies, *flags, seed=None, **options):
    """Runs the library's own harnesses, one for each {name: body}, with a seed input if given."""
    harnesses = {f"fuzz/fuzz_{name}.c": HARNESS % body for name, body in bodies.items()}
    files = {"tag.h": HEADER + FAULTS_HEADER, "tag.c": COUNT, "faults.c": FAULTS, **harnesses}
    files |= {"fuzz/corpus/seed": seed} if seed else {}
    source = sherpa.write_tree(folder / "library", files)
    run = sherpa.run(source, folder / "out é", "--harnesses", "existing", *flags, **options)
    check_shape(run.summary, SUMMARY)
    return run


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    source = sherpa.write_tree(folder / "library", {"tag.h": HEADER, "tag.c": COUNT})
    commit = sherpa.commit_all(source)
    scratch = folder / "scratch"
    run = sherpa.run(
        source, folder / "out", "--fuzz-time", 3, env={"SHERPA_SCRATCH_DIR": str(scratch)}
    )
    assert run.status == 0, run.text
    assert run.summary["commit"] == commit
    assert list(scratch.iterdir()) == []
    return run


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    calls = {
        name: f"tag_{name}(data, size);" for name in ["name", "attribute", "comment", "entity"]
    }
    bodies = {**calls, "careless": READS_PAST_ITS_INPUT}
    return fuzz(tmp_path_factory.mktemp("faulty"), bodies, runs=20_000)


def test_the_summary_of_a_clean_run_has_every_key(clean):
    summary = clean.summary
    check_shape(summary, SUMMARY)
    assert (summary["status"], summary["crash_evidence"]) == ("ok", "none")
    assert summary["repo_root"] == str(clean.out)
    for key in ["last_error", "build_error_kind", "build_error_code", "run_error_kind"]:
        assert summary[key] == ""
    for key in ["findings", "bundles", "crash_found", "harness_error", "build_rc", "run_rc"]:
        assert not summary[key], key
    assert (
        0 < summary["coverage"]["branches"]["covered"] <= summary["coverage"]["branches"]["total"]
    )
    assert 0 < summary["timing"]["first_execution_sec"] < summary["timing"]["total_sec"]
    assert summary["timing"]["fuzz_cpu_sec"] > 0
    assert summary["timing"]["steps"].keys() >= {"init", "prepare", "build", "run", "measure"}
    assert summary["run_batch_plan"]


def test_the_summary_agrees_with_the_folder(clean):
    summary, out = clean.summary, clean.out
    assert summary["key_artifact_hashes"] == {
        path: hashlib.sha256((out / path).read_bytes()).hexdigest()
        for path in ["fuzz/PLAN.md", "fuzz/targets.json", "fuzz/build.py"]
    }
    inventory = summary["fuzz_inventory"]
    assert inventory["fuzzer_count"] == len(inventory["fuzzer_binaries"]) > 0
    assert all(Path(path).is_file() for path in inventory["fuzzer_binaries"])
    for detail in summary["run_details"]:
        corpus = list((out / "fuzz/corpus" / detail["fuzzer"]).iterdir())
        assert len(corpus) == inventory["corpus_stats"][detail["fuzzer"]]["files"] > 1
        assert all(path.name == hashlib.sha1(path.read_bytes()).hexdigest() for path in corpus)
        assert detail["final_iteration"] > 0 and detail["final_cov"] > 0
        for page in ["run_summary.md", "fuzz/out/fuzz_effectiveness.md"]:
            assert detail["fuzzer"] in (out / page).read_text()

    effectiveness = json.loads((out / "fuzz/out/fuzz_effectiveness.json").read_text())
    assert effectiveness == {key: summary[key] for key in EFFECTIVENESS}
    assert not any((out / name).exists() for name in [*FINDING_FILES, "challenge_bundle"])


def test_each_fault_is_reported_once(faulty):
    assert faulty.status == 1, faulty.text
    summary = faulty.summary
    keys = ["verdict", "kind", "function", "file", "cwe"]
    assert [tuple(finding[key] for key in keys) for finding in summary["findings"]] == [
        ("bug", "heap-buffer-overflow", "copy_name", "faults.c", "CWE-787"),
        ("bug", "signed-integer-overflow", "tag_entity", "faults.c", "CWE-190"),
        ("bug", "memory-leak", "tag_comment", "faults.c", "CWE-401"),
        (
            *("harness_error", "heap-buffer-overflow", "LLVMFuzzerTestOneInput"),
            *("fuzz/fuzz_careless.c", "CWE-125"),
        ),
    ]
    assert len(list((faulty.out / "findings").iterdir())) == 4
    assert (summary["status"], summary["crash_evidence"]) == ("crash_found", "artifact")
    assert summary["crash_found"] and not summary["harness_error"]

    overflow = summary["findings"][0]
    assert overflow["hits"] > 2, "two fuzzers reach it, and each goes on after its first crash"
    assert "memcpy" in FAULTS.splitlines()[overflow["line"] - 1]
    assert "memcpy(kept, data, size);" in (faulty.out / "crash_info.md").read_text()
    for detail in summary["run_details"]:
        assert detail["crash_found"] and Path(detail["first_artifact"]).is_file()


def test_each_finding_reproduces_and_states_its_verdict(faulty):
    for finding in faulty.summary["findings"]:
        folder = faulty.out / finding["dir"]
        replay = reproduce(folder / "reproduce.py")
        assert replay.returncode == 1 and finding["function"] in replay.stderr, replay
        assert "Building" not in replay.stdout
        blames_harness = "HARNESS ERROR" in (folder / "crash_analysis.md").read_text()
        assert blames_harness == (finding["verdict"] == "harness_error")


def test_the_gravest_finding_is_at_the_root_and_in_a_bundle_that_stands_alone(faulty, tmp_path):
    summary, out = faulty.summary, faulty.out
    for name in FINDING_FILES:
        assert (out / name).read_text() == (out / summary["findings"][0]["dir"] / name).read_text()
    assert reproduce(summary["reproducer_path"]).returncode == 1

    assert summary["bundles"] == [str(out / "challenge_bundle")]
    bundle = shutil.copytree(out / "challenge_bundle", tmp_path / "sent/on/its/own")
    replay = reproduce(bundle / "reproduce.py")
    assert replay.returncode == 1 and "copy_name" in replay.stderr, replay


def test_the_reproducer_passes_once_the_source_is_corrected(faulty, tmp_path):
    moved = move(faulty.out, tmp_path / "moved")
    (moved / "src/faults.c").write_text(FAULTS.replace("malloc(4)", "malloc(size)"))
    replay = reproduce(moved / "reproduce.py")
    assert replay.returncode == 0, replay
    assert reproduce(moved / "reproduce.py", "--no-build").returncode == 1


def test_a_harness_error_is_no_bug(tmp_path, backend):
    bodies = {"careless": READS_PAST_ITS_INPUT, "sound": "tag_count(data, size);"}
    run = fuzz(tmp_path, bodies, "--fuzz-time", 4, "--jobs", 2, seed="<a", env=backend)
    assert run.status == 0, run.text
    assert run.summary["harness_error"] and not run.summary["crash_found"]
    assert [finding["line"] for finding in run.summary["findings"]] == [8]
    assert any(any(row["crash_places"].values()) for row in run.summary["run_details"])
    assert run.summary["bundles"] == [str(run.out / "false_positive")]
    assert "HARNESS ERROR" in (run.out / "false_positive/crash_analysis.md").read_text()


def test_a_crash_that_does_not_happen_again_is_kept_as_unreproducible(tmp_path):
    # Only a turn of fuzzing has that folder.
    body = 'static int calls; if (++calls == 2000 && access("/work/found", F_OK) == 0) '
    body += 'tag_name((const unsigned char *)"<long", 5);'
    run = fuzz(tmp_path, {"stateful": body}, runs=3000)
    assert run.status == 0, run.text
    assert [finding["verdict"] for finding in run.summary["findings"]] == ["unreproducible"]
    assert "copy_name" in (run.out / "unreproducible/crash_info.md").read_text()


def test_a_hang_is_a_bug(tmp_path):
    run = fuzz(tmp_path, {"skip": "tag_skip(data, size);"}, "--fuzz-time", 2, seed="?")
    assert run.status == 1, run.text
    assert run.summary["crash_evidence"] == "timeout_artifact"
    assert [finding["function"] for finding in run.summary["findings"]] == ["tag_skip"]


@pytest.mark.parametrize(
    ("ending", "kind", "words"),
    [
        ('fputs("no licence\\n", stderr); _exit(3);', "nonzero_exit_without_crash", "no licence"),
        ("_exit(0);", "run_no_progress", "before its time"),
        ("raise(SIGSTOP);", "run_idle_timeout", "no sign of life"),
    ],
    ids=["fails", "leaves", "waits"],
)
def test_a_fuzzer_that_ends_without_a_crash_fails_the_job(tmp_path, ending, kind, words):
    body = f"if (tag_count(data, size) > 0) {{ {ending} }}"
    env = {"SHERPA_RUN_IDLE_TIMEOUT_SEC": "3"}
    run = fuzz(tmp_path, {"quits": body}, "--time", 60, seed="<a", env=env)
    assert run.status == 3, run.text
    summary = run.summary
    assert (summary["status"], summary["run_error_kind"]) == ("error", kind)
    assert summary["findings"] == [] and summary["run_rc"] != 0
    assert words in summary["run_details"][0]["error"]
    assert summary["last_error"] == "No fuzzer runs: " + summary["run_details"][0]["error"]
