"""A fault that looks like a caller's mistake is still reported, and comes as a short program."""

import subprocess

import pytest
from rigs.docker import llvm_version
from rigs.sherpa import ROOT, run

LIBRARY = ROOT / "tests" / "libraries" / "keyring"


@pytest.fixture(scope="module")
def keyring(tmp_path_factory):
    job = run(LIBRARY, tmp_path_factory.mktemp("keyring") / "out", "--report-only", runs=20_000)
    assert job.status == 1, job.text
    return job


def test_no_fault_of_the_library_is_blamed_on_the_harness(keyring):
    verdicts = {it["function"]: it["verdict"] for it in keyring.summary["findings"]}
    # It leaves a dangling pointer, and only its comment says that it may be called twice.
    assert verdicts.pop("ring_reset") in ("bug", "possible")
    assert verdicts == {
        "ring_bits": "bug",  # a table that is one entry short of its enum
        "ring_key": "bug",  # no test for a negative index
        "ring_strength": "bug",  # its comment begins with "Private key"
        "ring_parse": "bug",  # an assertion that data alone trips, beside a precondition
    }


def test_each_program_is_short_and_crashes_with_only_the_library(keyring, tmp_path):
    for finding in keyring.summary["findings"]:
        program = keyring.out / finding["program"]
        assert len(program.read_text().splitlines()) <= 25, program.read_text()
        command = [f"clang-{llvm_version()}", "-g", "-fsanitize=address,undefined", "-Wall"]
        command += ["-Werror", "-fno-sanitize-recover=all", "-I", LIBRARY, LIBRARY / "keyring.c"]
        subprocess.run([*command, program, "-o", tmp_path / "repro"], check=True)
        done = subprocess.run([tmp_path / "repro"], capture_output=True, text=True)
        assert done.returncode != 0 and f"keyring.c:{finding['line']}" in done.stderr, done.stderr


def test_a_program_has_names_for_its_values_and_the_document_stands_beside_it(keyring):
    folders = {it["function"]: keyring.out / it["dir"] for it in keyring.summary["findings"]}
    assert "ring_bits(ring, CIPHER_WHEEL);" in (folders["ring_bits"] / "repro.c").read_text()
    assert (folders["ring_reset"] / "repro.c").read_text().count("ring_reset(ring);") == 2
    assert (folders["ring_parse"] / "document").read_bytes() == b")"
