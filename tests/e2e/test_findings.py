"""Each finding is real, reported once, small and reproducible, and its reports show only text."""

import json
import re
import resource
from html.parser import HTMLParser
from urllib.parse import unquote

import jsonschema
import pytest
from rigs import planted, sarif
from rigs.findings import bugs, move, reproduce
from rigs.libraries import HARNESS, HEADER, PLAIN, SOUND_HARNESS
from rigs.sherpa import run, sherpa, write_tree

MARKUP = "<img src=x onerror=alert(1)>"
ESCAPE = "\x1b[2J"
FILE = f"{MARKUP} é.c"
AWKWARD = f"""\
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "tally.h"
static char *volatile kept;
static volatile int sink;

__attribute__((noinline)) static void give_up(const char *why)
{{
    fputs(why, stderr);
    abort();
}}
static void through_helper(int byte)
{{
    if (byte == '1')
        give_up("one {ESCAPE}\\n");
    sink++;
    if (byte == '2')
        give_up("two\\n");
}}
static void asserts_twice(int byte)
{{
    assert(byte != '1');
    sink++;
    assert(byte != '2');
}}
__attribute__((noinline)) static void pong(int byte);
__attribute__((noinline)) static void ping(int byte)
{{
    pong(byte);
    sink++;
}}
__attribute__((noinline)) static void pong(int byte)
{{
    if (byte != 256)
        ping(byte);
    sink++;
}}
static void copy(const unsigned char *data, size_t size)
{{
    fputc(0, stderr); /* A NUL must not hide the report that follows it. */
    kept = malloc(32);
    memcpy(kept, data, size); /* </pre>{MARKUP} ``` {ESCAPE} */
    free(kept);
}}
static void imitate(void)
{{
    fputs("==1==ERROR: AddressSanitizer: heap-use-after-free on address 0x1\\n"
          "    #0 0x1 in imitate /work/src/tally.c:1:1\\n"
          "SUMMARY: AddressSanitizer: heap-use-after-free /work/src/tally.c:1:1\\n", stderr);
}}
static int starts(const unsigned char *data, size_t size, const char *word)
{{
    return size > 8 && memcmp(data, word, 8) == 0;
}}
int tally_parse(const unsigned char *data, size_t size)
{{
    if (starts(data, size, "helper::"))
        through_helper(data[8]);
    if (starts(data, size, "assert::"))
        asserts_twice(data[8]);
    if (starts(data, size, "recurse:"))
        (data[8] == '1' ? ping : pong)(data[8]);
    if (starts(data, size, "<script>"))
        copy(data, size);
    if (starts(data, size, "imitate:"))
        imitate();
    return 0;
}}
"""
HOARDING = """\
#include <stdlib.h>
#include <string.h>
static char *volatile kept;
int tally_parse(const unsigned char *data, size_t size)
{
    while (size > 0 && *data == '!')
        kept = memset(malloc(8 << 20), 1, 8 << 20);
    return 0;
}
"""
SEEDS = [
    *[word + digit for word in ("helper::", "assert::", "recurse:") for digit in "12"],
    "<script>" + (MARKUP + ESCAPE) * 40,
    "imitate:1",
]


def fuzz(folder, files, seeds, *flags, runs=2000, **options):
    files = {"tally.h": HEADER, "fuzz/fuzz_tally.c": HARNESS, **files}
    source = write_tree(folder / "library", files)
    if seeds:
        corpus = write_tree(folder / "seeds", {str(n): seed for n, seed in enumerate(seeds)})
        flags += ("--corpus", corpus)
    flags += ("--harnesses=existing", "--report-only")
    return run(source, folder / "out", *flags, runs=runs, **options)


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward")
    job = fuzz(folder, {FILE: AWKWARD}, SEEDS)
    assert job.status == 1, job.text
    return job


def of_kind(job, kind):
    return [finding for finding in bugs(job) if finding["kind"] == kind]


def line_with(text):
    return next(n for n, line in enumerate(AWKWARD.split("\n"), 1) if text in line)


def test_two_assertions_in_one_function_are_two_findings(awkward):
    lines = sorted(finding["line"] for finding in of_kind(awkward, "assertion-failure"))
    assert lines == [line_with("assert(byte != '1')"), line_with("assert(byte != '2')")]


def test_two_failures_through_one_helper_are_two_findings(awkward):
    inputs = {(awkward.out / it["input"]).read_text() for it in of_kind(awkward, "abort")}
    assert inputs == {"helper::1", "helper::2"}


def test_a_recursion_is_one_finding_wherever_it_overflows(awkward):
    (finding,) = of_kind(awkward, "stack-overflow")
    assert finding["hits"] >= 2


def test_memory_that_fills_up_within_a_second_is_a_bug_and_costs_no_coverage(tmp_path):
    job = fuzz(tmp_path, {"tally.c": HOARDING}, ["!"], env={"SHERPA_SANDBOX_MEMORY_MB": "1024"})
    assert (job.status, job.summary["run_error_kind"]) == (1, ""), job.text
    assert [(it["kind"], it["line"]) for it in bugs(job)] == [("out-of-memory", 7)]
    assert job.summary["coverage"]["lines"]["covered"] > 0


def test_an_allocation_inside_the_standard_library_is_traced_to_its_caller(tmp_path):
    source = """#include "tally.h"
#include <string>
int tally_parse(const unsigned char *data, size_t size)
{
    std::string text;
    text.reserve(size && *data == '!' ? 900000000000 : 0);
    return 0;
}
"""
    files = {"tally.h": HEADER, "tally.cc": source, "fuzz/fuzz_tally.c": HARNESS}
    library = write_tree(tmp_path / "tally", files)
    job = run(library, tmp_path / "out", "--harnesses=existing", "--report-only", runs=2000)
    found = [(it["kind"], it["function"]) for it in bugs(job)]
    assert found == [("excessive-allocation", "tally_parse")], job.text


def test_a_report_that_the_library_prints_is_no_finding(awkward):
    assert len(awkward.summary["findings"]) == 6
    assert of_kind(awkward, "heap-use-after-free") == []
    annotated = (awkward.out / "coverage" / "annotated" / f"{FILE}.txt").read_text()
    assert re.search(r"^ +\d+\*?: +\d+: +fputs\(.==1==ERROR", annotated, re.M), "it never printed"


def test_a_fault_inside_libc_is_placed_on_the_librarys_line(awkward):
    (finding,) = of_kind(awkward, "heap-buffer-overflow")
    expected = (FILE, line_with("memcpy(kept"))
    assert (finding["file"], finding["line"]) == expected
    place = sarif.results(awkward.out)[finding["id"]]["locations"][0]["physicalLocation"]
    assert (unquote(place["artifactLocation"]["uri"]), place["region"]["startLine"]) == expected


def test_the_input_is_cut_down_to_what_the_crash_needs(awkward):
    (finding,) = of_kind(awkward, "heap-buffer-overflow")
    assert len((awkward.out / finding["input"]).read_bytes()) == 33


def test_the_sarif_file_has_each_bug_and_fits_the_schema(awkward):
    assert sarif.results(awkward.out).keys() == {finding["id"] for finding in bugs(awkward)}
    log = json.loads((awkward.out / "findings.sarif").read_text())
    log["runs"][0]["results"][0]["level"] = "grave"
    with pytest.raises(jsonschema.ValidationError):
        sarif.validate(log)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.text += data


def test_the_report_stands_alone_and_shows_markup_as_text(awkward):
    page = Page(awkward.out / "report.html")
    assert not page.tags & {"img", "script", "link"}
    assert not page.attributes & {"src", "href", "onerror"}
    assert FILE in page.text and f"/* </pre>{MARKUP}" in page.text and "<script>" in page.text
    assert all(finding["id"] in page.text for finding in bugs(awkward))


def test_markdown_and_the_terminal_get_no_markup_and_no_escape(awkward):
    scripts = [awkward.out / it["dir"] / "reproduce.py" for it in of_kind(awkward, "abort")]
    replays = "".join(reproduce(script).stderr for script in scripts)
    assert "one ?[2J" in replays and "\x1b" not in awkward.text + replays
    pages = [*awkward.out.glob("*.md"), *awkward.out.glob("findings/*/*.md")]
    assert any(MARKUP in page.read_text() for page in pages)
    for page in [*pages, awkward.out / "report.html"]:
        text = page.read_text()
        outside_blocks = re.sub(r"(?ms)^(`{3,})\w*\n.*?^\1$", "", text)
        outside_code = re.sub(r"(`+).*?\1", "", outside_blocks)
        assert "\x1b" not in text and not re.search(r"(?<!\\)<img", outside_code), page


def test_sherpa_reproduce_replays_in_the_sandbox_and_sees_a_correction(awkward, tmp_path):
    (finding,) = of_kind(awkward, "heap-buffer-overflow")
    replay = sherpa("reproduce", awkward.out / finding["dir"])
    assert replay.status == 1 and "still reproduces" in replay.stdout, replay.text

    moved = move(awkward.out, tmp_path / "moved")
    (moved / "src" / FILE).write_text(AWKWARD.replace("malloc(32)", "malloc(size)"))
    replay = sherpa("reproduce", moved / finding["dir"])
    assert replay.status == 0, replay.text

    refused = sherpa("reproduce", tmp_path)
    assert refused.status == 2 and "is no finding" in refused.stderr


def test_a_sanitizer_that_cannot_start_fails_the_job_and_is_no_finding(tmp_path):
    def leave_no_room_for_shadow_memory():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 36, 1 << 36))

    env = {"SHERPA_STEP_RETRIES": "1"}
    job = fuzz(tmp_path, PLAIN, [], env=env, preexec_fn=leave_no_room_for_shadow_memory)
    assert job.status == 3, job.text
    assert job.summary["findings"] == [] and "sanitizer" in job.summary["last_error"]
    log = json.loads((job.out / "findings.sarif").read_text())
    sarif.validate(log)
    assert not log["runs"][0]["invocations"][0]["executionSuccessful"]


def test_a_repeat_run_fails_only_for_a_bug_that_is_neither_known_nor_suppressed(awkward, tmp_path):
    (overflow,) = of_kind(awkward, "heap-buffer-overflow")
    edited = AWKWARD.replace("assert(byte != '2')", "sink = 1 / (byte - '2')")
    shifted = {FILE: "\n" * 7 + re.sub(r'starts\(data, size, "(helper|recurse).*"\)', "0", edited)}
    seeds = [(awkward.out / overflow["input"]).read_bytes(), "assert::1", "assert::2"]
    baseline = ("--baseline", awkward.out / "run_summary.json")

    job = fuzz(tmp_path / "new", shifted, seeds, *baseline)
    assert job.status == 1 and "1 new bug" in job.text, job.text
    states = {id: result["baselineState"] for id, result in sarif.results(job.out).items()}
    (new,) = of_kind(job, "integer-divide-by-zero")
    assert states.pop(new["id"]) == "new" and list(states.values()) == ["unchanged"] * 2
    assert states.keys() <= {finding["id"] for finding in bugs(awkward)}

    accepted = write_tree(tmp_path, {"accepted": f"\ufeff# ours\r\n{new['id'].upper()}\r\n"})
    files = {**shifted, ".sherpa-suppressions": "assertion-failure in asserts_* # by design\n"}
    files["fuzz/fuzz_sound.c"] = SOUND_HARNESS
    flags = (*baseline, "--suppressions", accepted / "accepted", "--corpus", job.out)
    again = fuzz(tmp_path / "again", files, [], *flags)
    assert again.status == 0, again.text
    results = sarif.results(again.out)
    assert {
        (it["kind"], it["verdict"], bool(results[it["id"]]["suppressions"]))
        for it in again.summary["findings"]
    } == {
        ("heap-buffer-overflow", "bug", False),
        ("assertion-failure", "suppressed", True),
        ("integer-divide-by-zero", "suppressed", True),
    }


@pytest.mark.parametrize(
    ("flag", "text", "words"),
    [
        ("--baseline", "{}", "has no findings"),
        ("--baseline", "<html>", "--baseline"),
        ("--suppressions", "# ours\nleak:parse\n", "line 2"),
    ],
)
def test_a_bad_file_of_known_findings_is_refused_before_the_job(tmp_path, flag, text, words):
    job = fuzz(tmp_path, PLAIN, [], flag, write_tree(tmp_path, {"known": text}) / "known")
    assert job.status == 2 and words in job.stderr, job.text
    assert not job.out.exists()


def test_planted_bugs_are_reported_once_and_their_scripts_pass_on_the_twin(tmp_path):
    source = planted.write("sexp", tmp_path / "sexp")
    job = run(source, tmp_path / "out", "--report-only", runs=30_000)
    findings = job.summary["findings"]
    # sexp_drop_last frees an item, and no trial may take it for the tree's releaser.
    assert len(of_kind(job, "memory-leak")) == 1
    found, others = planted.score("sexp", findings)
    assert (sorted(found), others) == (["empty_list", "open_quote", "stale_last"], [])
    (finding,) = of_kind(job, "heap-use-after-free")
    calls = json.loads((job.out / finding["dir"] / "finding.json").read_text())["calls"]
    assert [call["function"] for call in calls][-2:] == ["sexp_drop_last", "sexp_append"]

    moved = move(job.out, tmp_path / "moved")
    script = moved / finding["dir"] / "reproduce.py"
    assert reproduce(script).returncode == 1
    planted.write_twin("sexp", moved / "src")
    assert reproduce(script).returncode == 0


def test_an_allocation_inside_the_cpp_library_is_traced_to_its_caller(tmp_path):
    header = "#include <string>\nint pad(const std::string &text);\n"
    source = """#include "pad.hpp"
int pad(const std::string &text)
{
    std::string out;
    out.reserve(text == "wide" ? 1UL << 38 : 20);
    return out.capacity() > 20;
}
"""
    library = write_tree(tmp_path / "pad", {"pad.hpp": header, "pad.cpp": source})
    seeds = write_tree(tmp_path / "seeds", {"wide": "wide"})
    job = run(library, tmp_path / "out", "--report-only", "--corpus", seeds, runs=2000)
    found = [(it["verdict"], it["kind"], it["function"]) for it in job.summary["findings"]]
    assert found == [("bug", "excessive-allocation", "pad")], job.text


def test_a_corrected_twin_has_no_bug(tmp_path):
    source = planted.write_twin("sexp", tmp_path / "sexp")
    job = run(source, tmp_path / "out", "--fuzz-time=4")
    assert job.summary["candidate"]["accepted"]
    assert (job.status, bugs(job)) == (0, []), job.text
