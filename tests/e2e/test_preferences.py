"""A repository's .sherpa.yaml, in whole jobs. The builder's unit tests have its mistakes."""

import json

from rigs.libraries import FAULTY_SOURCE, HEADER, PLAIN
from rigs.sherpa import run, write_tree

MORE = "int tally_dump(const char *text);\nint tally_width(const char *text, int pad);\n"
LIBRARY = {
    "lib/tally.h": HEADER + MORE,
    "lib/tally.c": "#ifndef WIDE\n#error no width\n#endif\n"
    + FAULTY_SOURCE
    + "int tally_dump(const char *text) { return *text; }\n"
    + "int tally_width(const char *text, int pad) { return *text == 'x' && pad; }\n",
    "lib/old.c": "int tally_parse(void) { return 0; }\n",
    "other/other.h": "int other_parse(const char *text);\n",
    "other/other.c": "int other_parse(const char *text) { return *text; }\n",
}
PREFERENCES = """\
# Préférences
exclude:
  functions: ["*_dump"]
  files: [lib/old.c]
build:
  subdir: lib
  flags: [-DWIDE=1]
packages: [zlib1g-dev]
constraints:
  - {operation: tally_width, argument: pad, rule: zero, because: très étroit}
suppressions:
  - heap-buffer-overflow in tally_parse
"""


def fuzzed(job):
    return {row["api"] for row in json.loads((job.out / "fuzz/targets.json").read_text())}


def test_a_job_follows_the_file_as_an_editor_on_windows_saves_it(tmp_path):
    saved = "\ufeff" + PREFERENCES.replace("\n", "\r\n\r\n")
    source = write_tree(tmp_path / "tally", {**LIBRARY, ".sherpa.yaml": saved})
    job = run(source, tmp_path / "out", runs=3000)

    assert job.status == 0, job.text
    assert {it["verdict"] for it in job.summary["findings"]} == {"suppressed"}
    assert fuzzed(job) == {"tally_parse", "tally_width"}
    fuzz = job.out / "fuzz"
    assert "- `tally_dump`" in (fuzz / "PLAN.md").read_text().partition("## Excluded")[2]
    assert not any("tally_dump" in path.read_text() for path in fuzz.glob("*.c"))
    assert "zlib1g-dev" in (fuzz / "system_packages.txt").read_text().splitlines()
    assert json.loads((fuzz / "constraints.json").read_text())[0]["because"] == "très étroit"
    assert "tally_width pad zero" in (fuzz / "out/fuzz_operations.rules").read_text()


def test_flags_beat_the_file(tmp_path):
    text = "targets: [tally_parse]\nexclude: {functions: [other_*]}\nbuild: {subdir: lib}\n"
    source = write_tree(tmp_path / "tally", {**LIBRARY, ".sherpa.yml": text})
    job = run(source, tmp_path / "out", "--fuzz-time=1", "--subdir=other", "--target=other_parse")
    assert job.status == 0, job.text
    assert fuzzed(job) == {"other_parse"}


def test_a_mistake_in_the_file_fails_the_job_before_anything_is_built(tmp_path):
    source = write_tree(tmp_path / "tally", {**PLAIN, ".sherpa.yaml": "\ntragets: [a]\n"})
    job = run(source, tmp_path / "out")
    assert (job.status, job.summary["last_step"]) == (3, "init")
    assert ".sherpa.yaml:2: tragets: there is no such key" in job.text
    assert "The nearest is targets." in job.text


def test_the_file_is_not_read_through_a_link(tmp_path):
    source = write_tree(tmp_path / "tally", PLAIN)
    (tmp_path / "private").write_text("password: 1\n")
    (source / ".sherpa.yaml").symlink_to(tmp_path / "private")
    job = run(source, tmp_path / "out")
    assert job.status == 3 and ".sherpa.yaml" in job.text and "password" not in job.text
