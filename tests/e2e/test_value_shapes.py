"""Values whose types do not say what they are get the right treatment, with nothing recorded."""

import json
import re
import shutil
import subprocess

import pytest
from rigs.indexer import Model
from rigs.sherpa import ROOT, environment, run, write_tree

LOOM = ROOT / "tests" / "libraries" / "loom"
FUZZER = "fuzz_operations"


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    job = run(LOOM, tmp_path_factory.mktemp("loom") / "out", "--report-only", runs=3000)
    assert job.status == 0, job.text
    return job


@pytest.fixture(scope="module")
def api(job):
    return Model(json.loads((job.out / "fuzz" / "api.json").read_text()))


def reached_by(job, folder, *flags, **variables):
    corpus = shutil.copytree(job.out / "fuzz" / "corpus" / FUZZER, folder / "corpus")
    command = [job.out / "fuzz" / "out" / FUZZER, "-seed=1", *flags, corpus]
    env = environment(**variables)
    done = subprocess.run(command, capture_output=True, errors="replace", cwd=folder, env=env)
    assert done.returncode == 0, done.stderr[-4000:]
    return set(re.findall(r"^reached (\w+)", done.stderr, re.MULTILINE))


@pytest.mark.parametrize(
    ("function", "parameter", "role"),
    [
        ("loom_weave", "weave", "flags"),
        ("loom_weave", "ply", "choice"),
        ("loom_weave", "side", "choice"),
        ("loom_count", "yarn", "string"),
        ("loom_unwind", "yarn", "string"),
        ("loom_label", "label", "string"),
        ("loom_read_file", "where", "path"),
        ("loom_shade", "pixels", "bytes"),
        ("loom_double", "twice", "output"),
        ("loom_tie", "knots", "array"),
        ("loom_find", "yarn", "string"),
        ("loom_find", "knots", "output"),
        ("loom_spell", "letters", "output"),
        ("loom_join", "strands_count", "length"),
        ("spool_take", "data", "output"),
    ],
)
def test_a_role_follows_from_the_code(api, function, parameter, role):
    assert api.parameter(function, parameter)["role"] == role


def test_a_limit_that_need_only_be_positive_is_usually_generous(api):
    assert api.parameter("shuttle_new", "max_picks")["values"][0] == "16"


def test_the_header_of_a_tool_is_no_part_of_the_api(api):
    assert api.document["includes"] == ["src/loom.h"]


def test_void_pointers_are_told_apart_by_the_struct_behind_them(api):
    takers = {
        "warp_feed": "warp",
        "weft_feed": "weft",
        "reed_beat": "reed",
        "heddle_lift": "heddle",
    }
    kinds = [api.parameter(*taker)["type"]["base"] for taker in takers.items()]
    assert kinds == ["Warp_as_void", "Weft_as_void", "Warp_as_Part", "Weft_as_Part"]


def test_only_what_frees_its_argument_is_a_releaser(api):
    assert "freed" not in api.parameter("chain_drop_last", "chain")["uses"]
    assert "freed" in api.parameter("chain_unravel", "chain")["uses"]


def test_every_shape_is_reached_with_no_crash_and_no_rule(job, tmp_path):
    source = (LOOM / "src" / "loom.c").read_text()
    names = set(re.findall(r"(\w+)\(.*\)\n{\n(?:    .*\n)*?    REACHED_IF", source))
    assert len(names) == source.count("    REACHED_IF")

    assert job.summary["findings"] == []
    assert json.loads((job.out / "fuzz" / "constraints.json").read_text()) == []
    assert names - reached_by(job, tmp_path, "-runs=40000", HARNESS_CONTAINED="1") == set()


def test_what_has_no_size_or_only_deletes_or_runs_is_left_out(job):
    section = (job.out / "fuzz" / "PLAN.md").read_text().split("\n## Left out\n")[1]
    rows = re.findall(r"^\| `(.+?)` \|.*\| (.*) \|$", section.split("\n## ")[0], re.MULTILINE)
    assert dict(rows) == {
        "loom_shade": "it is not told the size of 'pixels'",
        "loom_join_all": "it is not told the size of 'strands'",
        "chain_strip": "it only releases its argument",
        "loom_discard": "it deletes files or starts programs",
        "loom_delegate": "it deletes files or starts programs",
    }


def test_what_may_delete_a_file_is_called_only_in_a_sandbox(job, tmp_path):
    plan = (job.out / "fuzz" / "PLAN.md").read_text()
    assert f"| `loom_overhaul` | `{FUZZER}` | yes |" in plan
    reached = reached_by(job, tmp_path, "-runs=0")
    assert "loom_count" in reached and "loom_overhaul" not in reached


HEADER = """
#include <stddef.h>
#include <sys/uio.h>
#include <wchar.h>
typedef enum { DYE_RED = 1, DYE_BLUE = 2, DYE_GOLD = 4 } Dye;
int dye_name(const wchar_t *name, Dye dye);
int dye_all(const struct iovec *parts, size_t parts_count);
int dye_options(int argc, char **argv);
"""

FAULTY = """
#include "dye.h"
#include <string.h>
int dye_name(const wchar_t *name, Dye dye) {
    return dye & DYE_RED && dye & DYE_GOLD ? name[wcslen(name) + 1] : 0;
}
int dye_all(const struct iovec *parts, size_t parts_count) {
    int sum = 0;
    for (size_t i = 1; i < parts_count; i++)
        sum += parts[i].iov_len ? ((char *)parts[i].iov_base)[parts[i].iov_len] : 0;
    return sum;
}
int dye_options(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        if (!strcmp(argv[i], "--shade")) return argv[i + 1][0];
    return 0;
}
"""


def test_programs_show_bits_by_name_wide_strings_spans_and_words(tmp_path):
    source = write_tree(tmp_path / "dye", {"dye.h": HEADER, "dye.c": FAULTY})
    job = run(source, tmp_path / "out", "--report-only", runs=20_000)
    programs = {
        finding["function"]: (job.out / finding["dir"] / "repro.c").read_text()
        for finding in job.summary["findings"]
    }
    assert re.search(r"DYE_RED \| (DYE_BLUE \| )?DYE_GOLD", programs["dye_name"])
    assert "wide_copy(" in programs["dye_name"]
    assert "parts[1].iov_base = (void *)exact_copy(" in programs["dye_all"]
    assert 'argv[1] = (char *)exact_copy("--shade", 8);' in programs["dye_options"]
