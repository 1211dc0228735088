"""Objects that take more than a constructor to come by are reached, with no false report."""

import json
import re
import shutil
import subprocess

import pytest
from rigs.sherpa import ROOT, environment, run

LIBRARIES = ROOT / "tests" / "libraries"
FUZZER = "fuzz_operations"
MAX_ROUNDS = 10


def job_on(factory, library):
    job = run(LIBRARIES / library, factory.mktemp(library) / "out", "--time=280", runs=4000)
    assert job.status in (0, 1), job.text
    assert job.summary["candidate"] == {"fuzzer": FUZZER, "accepted": True, "dropped": ""}
    return job


@pytest.fixture(scope="module")
def courier(tmp_path_factory):
    return job_on(tmp_path_factory, "courier")


@pytest.fixture(scope="module")
def spool(tmp_path_factory):
    return job_on(tmp_path_factory, "spool")


def unreached(job, names, folder, **variables):
    """Fuzzes on until the library has said each name."""
    corpus = shutil.copytree(
        job.out / "fuzz" / "corpus" / FUZZER, folder / "corpus", dirs_exist_ok=True
    )
    missing = set(names)
    for seed in range(1, MAX_ROUNDS + 1):
        command = [job.out / "fuzz" / "out" / FUZZER, "-runs=5000", f"-seed={seed}", corpus]
        done = subprocess.run(
            command, capture_output=True, errors="replace", cwd=folder, env=environment(**variables)
        )
        missing -= set(re.findall(r"^reached (\w+)", done.stderr, re.MULTILINE))
        if not missing:
            break
    return missing


def test_each_shape_of_a_c_library_is_reached_with_no_finding_and_no_rule(courier, tmp_path):
    source = "".join(path.read_text() for path in (LIBRARIES / "courier" / "src").glob("*.c"))
    names = re.findall(r"REACHED\((\w+)\)", source)
    assert len(names) == 10

    assert courier.summary["findings"] == []
    assert json.loads((courier.out / "fuzz" / "constraints.json").read_text()) == []
    assert unreached(courier, names, tmp_path) == set()


def test_the_model_says_what_each_call_must_be_given(courier):
    api = json.loads((courier.out / "fuzz" / "api.json").read_text())
    functions = {function["name"]: function for function in api["functions"]}
    version, _, free_handle, word_sink = functions["lexer_new"]["parameters"]

    assert (version["role"], version["values"]) == ("constant", ["COURIER_VERSION"])
    assert free_handle["is_optional"]
    assert word_sink["functions"] == ["printer_write_word"]
    assert functions["machine_on_panic"]["parameters"][1]["is_fatal"]
    assert [record["jump"] for record in api["records"] if "jump" in record] == ["codec_jmpbuf($0)"]
    assert {name: one["guards"] for name, one in functions.items() if "guards" in one} == {
        "cursor_advance": ["$0->kind != ITEM_END"],
        "cursor_count": ["cursor_is_list($0)"],
        "cursor_enter": ["cursor_is_list($0)"],
        "cursor_number": ["$0->kind == ITEM_NUMBER"],
        "cursor_twice": ["($0->kind == ITEM_END) || ($0->kind == ITEM_NUMBER)"],
    }


def test_abstract_classes_are_implemented_in_the_harness_and_in_a_findings_program(spool, tmp_path):
    (finding,) = spool.summary["findings"]

    assert (finding["verdict"], finding["function"]) == ("bug", "spool::Tape::Load")
    assert "struct StubStream final : spool::Stream" in (spool.out / finding["program"]).read_text()
    assert unreached(spool, ["loaded_tape"], tmp_path) == set()
    assert unreached(spool, ["several_pieces"], tmp_path, HARNESS_RULES="Tape_Load - off") == set()
