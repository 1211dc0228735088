"""Names that match nothing, in `sherpa check` and in a job; and suppressions that were pasted."""

import json

import pytest
from rigs import maven
from rigs.libraries import FAULTY_SOURCE, HEADER
from rigs.sherpa import require, run, sherpa, write_tree
from sherpa_build.java import project

LIBRARY = {
    "lib/tally.h": HEADER
    + """
typedef struct { size_t total; } Sum;
size_t sum_add(Sum *sum, int step);
int tally_dump(const char *text);
""",
    "lib/tally.c": FAULTY_SOURCE
    + """
/* Not tally_prase, whatever this comment says. */
static size_t bounded(int amount) { return amount > 9 ? 9 : 1; }
size_t sum_add(Sum *sum, int step) { return sum->total += bounded(step); }
int tally_dump(const char *text) { return *text; }
""",
    "legacy/old.c": "int old_count(void) { return 0; }\n",
}
OTHER_LANGUAGES = {
    "box.hpp": """\
#define WIDE(name) name##_16
namespace box { class BOX_API Lid { public: bool open(int angle); Lid &operator+=(int); }; }
int WIDE(box_read)(const char *text);
""",
    "grammar.y": "%%\nline: WORD { take_word(); };\n",
    "java/org/pack/Crate.java": "package org.pack; class Crate { class Slat { void nail() {} } }\n",
    "fuzz/tally_fuzzer.c": "int LLVMFuzzerTestOneInput(const char *data, long size);\n",
}
SOUND = """\
targets: [tally_parse, "box::Lid::open", tally_fuzzer, box_read_16]
exclude:
  functions: ["*_dump", "Lid::*", org.pack.Crate.*]
  files: [legacy, ./lib/tally.c, "lib/[st]*.h", grammar.c]
build: {subdir: lib/}
constraints:
  - {operation: sum_add, argument: step, rule: small}
  - {operation: sum_add, argument: build_Sum, rule: after}
  - {operation: Lid_open, argument: angle, rule: zero}
  - {operation: Lid_new_2, argument: result, rule: owned}
  - {operation: Sum_field_total, rule: "off"}
suppressions:
  - Memory-Leak in bounded
  - "* in legacy/*"
  - heap-* in box::Lid::operator+=
  - timeout in org.pack.Crate$Slat.lambda$nail$0
  - pointer-overflow in (anonymous namespace)::take_word
  - access-77d01c3e
  - timeout-5c1e*
"""


def check(folder, files, *flags):
    return sherpa("check", write_tree(folder, {**LIBRARY, **OTHER_LANGUAGES, **files}), *flags)


def test_sound_files_pass_with_no_tool_and_change_nothing(tmp_path):
    files = {**LIBRARY, **OTHER_LANGUAGES, ".sherpa.yaml": SOUND}
    before = set(write_tree(tmp_path, files).rglob("*"))
    done = sherpa("check", cwd=tmp_path, env={"PATH": "/nonexistent"})
    assert (done.status, done.stderr) == (0, ""), done.text
    assert "5 constraints" in done.stdout and "suppresses memory-leak in bounded" in done.stdout
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    "text, wrong, thing, nearest",
    [
        ("targets: [tally_prase]", "tally_prase", "function", "tally_parse"),
        ("targets: [box::Lid::opne]", "box::Lid::opne", "function", "box::Lid::open"),
        ("exclude: {functions: ['*_dupm']}", "*_dupm", "function", "tally_dump"),
        ("exclude: {functions: [Tally_Dump]}", "Tally_Dump", "function", "tally_dump"),
        ("exclude: {files: [legacy/odl.c]}", "legacy/odl.c", "file", "legacy/old.c"),
        ("exclude: {files: [old.c]}", "old.c", "file", "legacy/old.c"),
        ("build: {include: [legasy]}", "legasy", "file", "legacy"),
        ("build: {subdir: libs}", "libs", "folder", "lib"),
        ("constraints: [{operation: sum_ad, rule: 'off'}]", "sum_ad", "operation", "sum_add"),
        ("constraints: [{operation: Lid_opn, rule: 'off'}]", "Lid_opn", "operation", "Lid_open"),
        (
            "constraints: [{operation: sum_add, argument: steps, rule: zero}]",
            *("steps", "argument of sum_add", "step"),
        ),
        (
            "constraints: [{operation: sum_add, argument: tally_dum, rule: after}]",
            *("tally_dum", "operation", "tally_dump"),
        ),
        ("suppressions: [memory-leek in bounded]", "memory-leek", "kind of finding", "memory-leak"),
        ("suppressions: [SEGV in bounded]", "SEGV", "kind of finding", "invalid-address"),
        ("suppressions: [timout-5c1e09ab]", "timout", "kind of finding", "timeout"),
        ("suppressions: [timeout in bonded]", "bonded", "function or file", "bounded"),
        ("suppressions: [timeout in legacy]", "legacy", "function or file", "legacy/*"),
        ("suppressions: [timeout in tally.c]", "tally.c", "file", "lib/tally.c"),
    ],
)
def test_the_nearest_name_is_offered(tmp_path, text, wrong, thing, nearest):
    done = check(tmp_path, {".sherpa.yaml": text})
    (message,) = done.stderr.splitlines()
    assert done.status == 2 and message.startswith(".sherpa.yaml: ")
    assert message.endswith(f': "{wrong}" matches no {thing}; the nearest is {nearest}')


def test_every_file_is_checked_although_one_cannot_be_read(tmp_path):
    given = write_tree(tmp_path, {"given": "timeout in bonded\nleak\n"}) / "given"
    files = {".sherpa.yaml": "\ntragets: []", ".sherpa-suppressions": "oops\ntimeout in bounded\n"}
    done = check(tmp_path / "tally", files, "--suppressions", given)
    assert done.status == 2 and "suppresses timeout in bounded" in done.stdout
    starts = [".sherpa.yaml:2: tragets", ".sherpa-suppressions: line 1 ", f"{given}: line 2 "]
    starts.append(f'{given}: "bonded"')
    assert [it[: len(start)] for it, start in zip(done.stderr.splitlines(), starts)] == starts


def test_a_misnamed_file_and_a_source_that_is_no_folder_are_mistakes(tmp_path):
    assert check(tmp_path, {}).status == 0
    done = check(tmp_path, {"sherpa.yaml": "", ".sherpa-suppressions.txt": ""})
    assert done.stderr.splitlines() == [
        "sherpa.yaml is not read; the nearest name is .sherpa.yaml",
        ".sherpa-suppressions.txt is not read; the nearest name is .sherpa-suppressions",
    ]
    absent = sherpa("check", tmp_path / "absent")
    assert (done.status, absent.status) == (2, 2) and "is no folder" in absent.stderr


MISSPELT = """\
exclude: {functions: [tally_dumb], files: [legacy/odl.c]}
constraints:
  - {operation: sum_ad, rule: "off"}
  - {operation: sum_add, argument: steps, rule: small}
  - {operation: sum_add, argument: step, rule: small}
suppressions: [heap-buffer-overflow in tally_prase]
"""
ONE_FUZZER = "--target=tally_parse"


def fuzz(folder, files, *flags):
    source = write_tree(folder / "tally", {**LIBRARY, **files})
    seeds = write_tree(folder / "seeds", {"overflow": "!", "harmless": "a,b"})
    return run(source, folder / "out", "--fuzz-time=2", "--report-only", "--corpus", seeds, *flags)


@pytest.fixture(scope="module")
def misspelt(tmp_path_factory):
    return fuzz(tmp_path_factory.mktemp("misspelt"), {".sherpa.yaml": MISSPELT})


def bug_of(job):
    (bug,) = (it for it in job.summary["findings"] if it["verdict"] == "bug")
    return bug


def test_a_job_goes_on_and_offers_the_nearest_names(misspelt):
    assert misspelt.status == 1 and misspelt.summary["last_error"] == "", misspelt.text
    messages = misspelt.summary["unmatched"]
    nearest = ["legacy/old.c", "tally_parse", "tally_dump", "sum_add", "step"]
    assert [it.partition("; the nearest is ")[2] for it in messages] == nearest
    log, page = ((misspelt.out / it).read_text() for it in ("job.log", "run_summary.md"))
    for message in messages:
        assert f"Warning   {message}" in misspelt.stdout and message in page
        assert log.count(message) == 1


def test_each_line_that_names_the_bug_can_be_pasted(misspelt, tmp_path):
    bug = bug_of(misspelt)
    pages = ["job.log", "run_summary.md", f"{bug['dir']}/crash_info.md"]
    text = misspelt.text + "".join((misspelt.out / it).read_text() for it in pages)
    title = f"{bug['kind']} in tally_parse"
    lines = [
        line
        for line in text.splitlines()
        if bug["id"] in line or title in line.replace("`", "") or line.startswith("SUMMARY")
    ]
    assert len(lines) >= 8
    done = check(tmp_path, {".sherpa-suppressions": "\n".join(lines)})
    assert done.status == 0, done.text
    read = [it[len("  suppresses ") :] for it in done.stdout.splitlines() if "suppresses" in it]
    assert len(read) == len(lines)
    assert set(read) == {bug["id"], title, f"{title} (lib/tally.c)"}


def test_a_pasted_line_suppresses_its_bug_beside_a_bad_line(misspelt, tmp_path):
    pasted = next(line for line in misspelt.stdout.splitlines() if "severity" in line)
    job = fuzz(tmp_path, {".sherpa-suppressions": f"what is this\n{pasted}\n"}, ONE_FUZZER)
    verdicts = {it["id"]: it["verdict"] for it in job.summary["findings"]}
    assert verdicts[bug_of(misspelt)["id"]] == "suppressed" and job.status != 1, job.text
    (message,) = job.summary["unmatched"]
    assert message.startswith(".sherpa-suppressions: line 1 must be") and message in job.stdout


def test_an_id_with_a_wrong_digit_gets_the_right_one(misspelt, tmp_path):
    id = bug_of(misspelt)["id"]
    wrong = id[:-1] + ("1" if id[-1] == "0" else "0")
    files = {".sherpa.yaml": json.dumps({"suppressions": [wrong, "timeout-0123abcd"]})}
    job = fuzz(tmp_path, files, ONE_FUZZER)
    assert job.status == 1, job.text
    assert job.summary["unmatched"] == [
        f'suppressions: "{wrong}" matches no finding; the nearest is {id}'
    ]


def test_a_job_that_fails_to_build_names_the_exclusion_that_missed(tmp_path):
    files = {"lib/tally.c": "#error no\n", "legacy/old.c": "#error no\n"}
    job = fuzz(tmp_path, {**files, ".sherpa.yaml": "exclude: {files: [legacy/odl.c]}"})
    assert job.status == 3 and "the nearest is legacy/old.c" in job.stdout, job.text


def test_a_java_library_reads_an_excluded_folder_as_a_c_library_does(tmp_path):
    require(not maven.obstacle(), maven.obstacle())
    top = write_tree(tmp_path / "src", {"core/A.java": "class A {}", "old/B.java": "class B {}"})
    yard = maven.yard_in(tmp_path)
    yard.recipe.library.exclude.append("./old")
    module = project.describe(yard, top, None).own[0]
    assert [it.name for it in project.sources_of(yard, module, top)] == ["A.java"]
