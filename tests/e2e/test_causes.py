"""One finding for each cause, with its line, and what a baseline or a suppression makes of it."""

import json

import pytest
from rigs.findings import bugs
from rigs.libraries import HARNESS, HEADER
from rigs.sherpa import run, write_tree

# Left alone, the optimiser makes one instruction of the faults of `read_either`, and of `pick`.
SOURCE = """\
#include <stdlib.h>
#include <string.h>
#include "tally.h"
static char *volatile kept;

static void move(void *to, const void *from, size_t count)
{
    memcpy(to, from, count);
}
static void read_name(const unsigned char *data, size_t size)
{
    move(kept = malloc(4), data, size);
}
static void read_value(const unsigned char *data, size_t size)
{
    move(kept = malloc(6), data, size);
}
static int read_either(const unsigned char *data, size_t size, int is_near)
{
    if (is_near)
        return data[size];
    return data[size + 1];
}
static int read_pair(const unsigned char *data, size_t size)
{
    if (size < 12)
        return 0;
    int sum = data[12];
    sum += data[13] << 8;
    return sum;
}
static void pick(char *to, const unsigned char *data, size_t size)
{
    if (*data == 'p')
        memcpy(to, data, size);
    else
        memcpy(to, data + 1, size - 1);
}
/* No comparison gives the words away, so only a seed meets a fault. */
static int is(const unsigned char *data, size_t size, const char *word)
{
    unsigned long long given = 0, wanted = 0;
    for (size_t i = 0; i < size; i++)
        given = (given + data[i] + 1) * 0x9E3779B97F4A7C15;
    for (; *word; word++)
        wanted = (wanted + *word + 1) * 0x9E3779B97F4A7C15;
    return given == wanted;
}
int tally_parse(const unsigned char *data, size_t size)
{
    if (is(data, size, "a long name"))
        read_name(data, size);
    if (is(data, size, "a long value"))
        read_value(data, size);
    if (is(data, size, "near") || is(data, size, "far"))
        kept = (char *)(size_t)read_either(data, size, size == 4);
    if (is(data, size, "pair of none") || is(data, size, "a pair of one"))
        kept = (char *)(size_t)read_pair(data, size);
    if (is(data, size, "picked") || is(data, size, "left over"))
        pick(kept = malloc(2), data, size);
    return 0;
}
"""
SEEDS = ["a long name", "a long value", "near", "far", "pair of none", "a pair of one"]
SEEDS += ["picked", "left over"]
# As the release names any overflow in `move`.
STORED_ID = "heap-buffer-overflow-59b1af99"


def fuzz(folder, text, seeds, *flags):
    files = {"tally.h": HEADER, "tally.c": text, "fuzz/fuzz_tally.c": HARNESS}
    corpus = write_tree(folder / "seeds", {str(n): seed for n, seed in enumerate(seeds)})
    flags += ("--corpus", corpus, "--harnesses=existing", "--report-only")
    return run(write_tree(folder / "library", files), folder / "out", *flags, runs=2000)


def by_input(job):
    return {(job.out / it["input"]).read_text(): it for it in job.summary["findings"]}


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    job = fuzz(tmp_path_factory.mktemp("first"), SOURCE, SEEDS)
    assert job.status == 1, job.text
    return job


def test_each_cause_is_one_finding_with_its_line(first):
    lines = SOURCE.split("\n")
    found = sorted((it["function"], lines[it["line"] - 1].strip()) for it in bugs(first))
    assert [it for it in found if it[0] != "read_pair"] == [
        ("move", "memcpy(to, from, count);"),
        ("move", "memcpy(to, from, count);"),
        ("pick", "memcpy(to, data + 1, size - 1);"),
        ("pick", "memcpy(to, data, size);"),
        ("read_either", "return data[size + 1];"),
        ("read_either", "return data[size];"),
    ]
    (pair,) = (it for it in bugs(first) if it["function"] == "read_pair")
    assert pair["hits"] >= 2
    assert "the call in read_value (tally.c:16)" in by_input(first)["a long value"]["reason"]


def test_a_baseline_hides_no_other_cause_and_a_stored_id_covers_all_of_its_own(first, tmp_path):
    earlier = by_input(first)
    baseline = {"findings": [earlier["a long name"], earlier["near"]]}
    files = write_tree(tmp_path, {"baseline": json.dumps(baseline), "accepted": STORED_ID})
    flags = ("--baseline", files / "baseline", "--suppressions", files / "accepted")
    job = fuzz(tmp_path, "\n" * 7 + SOURCE, SEEDS[:4], *flags)

    assert job.status == 1, job.text
    # The dictionary has the other words, so the fuzzer may meet their faults too.
    found = {seed: it for seed, it in by_input(job).items() if seed in SEEDS[:4]}
    assert {seed: (it["id"], it["verdict"], it["known"]) for seed, it in found.items()} == {
        "a long name": (earlier["a long name"]["id"], "suppressed", True),
        "a long value": (earlier["a long value"]["id"], "suppressed", False),
        "near": (earlier["near"]["id"], "bug", True),
        "far": (earlier["far"]["id"], "bug", False),
    }
    assert f'"{STORED_ID}" covers 2 findings' in job.text
