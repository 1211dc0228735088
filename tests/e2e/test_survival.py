"""Fuzzing goes on past a crash, and what a crash has spoiled gives no finding."""

import re
import subprocess

import pytest
from rigs.findings import bugs
from rigs.libraries import HARNESS, HEADER
from rigs.sherpa import run, write_tree

# The first byte of most inputs leads to a fault. `FAULTS` says to which of them.
SOURCE = """\
#include "tally.h"
#include <assert.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
char copy[1 << 16];
static char *volatile kept;
static volatile int sink, is_busy, is_unfinished;

static void overrun(const unsigned char *data, size_t size)
{
    if (*data & 1)
        sink = data[size];
    else
        memcpy(copy, data, size + 2);
}
static int descend(int depth)
{
    return sink + 1 ? descend(depth + 1) + sink : 0;
}
static void lose(int which)
{
    char **volatile holder;
    if (which == 0)
        kept = malloc(1);
    if (which == 1)
        kept = calloc(2, 1);
    if (which == 2)
        kept = strdup("lost");
    if (which == 3)
        *(holder = malloc(sizeof *holder)) = malloc(100);
    if (which == 4)
        kept = realloc(NULL, 5);
    kept = NULL;
    holder = NULL;
}
static void fail_in_every_way(int which)
{
    if (which == 0)
        sink = *kept;
    if (which == 1)
        sink = *(volatile char *)(size_t)(8 + sink);
    assert(which != 2);
    if (which == 3)
        sink = INT_MAX - sink + which;
    if (which == 4)
        exit(1);
    if (which == 5)
        kept = malloc((size_t)3 << 30);
    if (which == 6)
        abort();
    if (which == 7) {
        char *volatile twice = malloc(1);
        free(twice);
        free(twice);
    }
    if (which > 7 && which < 13)
        lose(which - 8);
    char *volatile small = which > 12 ? malloc(1) : NULL;
    char *volatile next = which > 12 ? calloc(1, 1) : NULL;
    if (which == 13)
        small[1] = 0;
    if (which == 14)
        snprintf(small, 100 + sink, "%99d", which);
    if (which == 15)
        sprintf(small, "%99d", which);
    if (which == 16)
        sscanf("longer than any red zone is, and then the next block", "%[^.]", small);
    free(next);
    free(small);
}
static void use_freed(void)
{
    char *volatile freed = malloc(4);
    free(freed);
    sink = *freed;
}
/* After a jump out of one of these, the library turns every input away, or fails an assertion. */
static void fail_while_busy(void)
{
    is_busy = 1;
    sink = *kept;
    is_busy = 0;
}
static void fail_unfinished(void)
{
    is_unfinished = 1;
    sink = *kept;
    is_unfinished = 0;
}
/* No comparison gives the words away, so only a seed has them. */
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
    const char *faults = getenv("FAULTS");
    if (size == 0 || is_busy)
        return 0;
    if (faults && size > 1 && data[0] == 'r' && data[1] == 'r')
        return descend(0);
    while (faults && size > 1 && data[0] == 'h' && data[1] == 'h')
        sink = 0;
    if (*data >= 128)
        overrun(data, size);
    if (faults && *data < 17)
        fail_in_every_way(*data);
    if (is(data, size, "busy for ever"))
        fail_while_busy();
    if (is(data, size, "left unfinished"))
        fail_unfinished();
    assert(!is_unfinished || *data != 'v');
    if (size > 8 && !memcmp(data, "deep", 4) && !memcmp(data + 4, "down", 4))
        use_freed();
    return 0;
}
"""
RUNS = 200_000
SURVIVES = {"HARNESS_SURVIVES": "/work/src/fuzz/fuzz_tally.c"}


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("survival")
    files = {"tally.h": HEADER, "tally.c": SOURCE, "fuzz/fuzz_tally.c": HARNESS}
    files |= {"fuzz/corpus/busy": "busy for ever", "fuzz/corpus/left": "left unfinished"}
    source = write_tree(folder / "tally", files)
    return run(source, folder / "out", "--harnesses", "existing", "--report-only", runs=RUNS)


def test_a_deep_fault_is_found_behind_shallow_ones_and_none_that_a_jump_has_made(job):
    findings = job.summary["findings"]
    assert sorted((it["kind"], it["function"]) for it in findings) == [
        ("heap-buffer-overflow", "overrun"),
        ("heap-buffer-overflow", "overrun"),
        ("heap-use-after-free", "use_freed"),
        ("null-dereference", "fail_unfinished"),
        ("null-dereference", "fail_while_busy"),
    ], job.text
    assert len(bugs(job)) == len(findings)
    assert all(it["hits"] > 300 for it in findings if it["function"] == "overrun")


def fuzz(job, folder, *arguments, **variables):
    program = job.out / "fuzz/out/fuzz_tally"
    options = {"ASAN_OPTIONS": "handle_abort=1", "PATH": "/usr/bin:/bin", "FAULTS": "1"}
    command = [program, "-seed=1", "-timeout=1", *arguments]
    done = subprocess.run(
        command, cwd=folder, env=options | variables, capture_output=True, timeout=120, check=False
    )
    return done.returncode, done.stderr.decode(errors="replace")


def test_each_kind_of_crash_is_reported_once_and_from_then_on_only_counted(job, tmp_path):
    words = [*(bytes([first]) for first in [*range(16), 128, 129]), b"rr", b"hh"]
    seeds = {f"seeds/{word.hex()}-{n}": word + b"." * n for word in words for n in range(3)}
    write_tree(tmp_path, seeds)
    status, output = fuzz(job, tmp_path, "-runs=0", "seeds", **SURVIVES)
    places = re.findall(r"^==harness== reported (\w+)", output, re.MULTILINE)
    assert (status, len(set(places))) == (0, len(words)), output
    assert output.count("Test unit written to") == len(words)
    assert output.count("ERROR: LeakSanitizer") == 5

    def hits_in(text):
        lines = re.findall(r"^==harness== met (\w+) (\d+)", text, re.MULTILINE)
        return {place: sum(int(n) for met, n in lines if met == place) for place in places}

    assert set(hits_in(output).values()) == {2}
    known = ",".join(places)
    status, output = fuzz(job, tmp_path, "-runs=0", "seeds", **SURVIVES, HARNESS_PLACES=known)
    assert (status, set(hits_in(output).values())) == (0, {3})
    assert "ERROR" not in output


def test_no_jump_follows_a_write_that_is_seen_only_when_it_is_done(job, tmp_path):
    write_tree(tmp_path, {"seeds/scanf": b"\x10"})
    status, output = fuzz(job, tmp_path, "-runs=0", "seeds", **SURVIVES)
    assert status != 0
    assert "heap-buffer-overflow" in output
    assert "==harness== jumped" not in output


def test_by_hand_and_in_a_replay_the_fuzzer_stops_at_a_crash(job, tmp_path):
    write_tree(tmp_path, {"first": b"\x81", "second": b"\x02"})
    assert fuzz(job, tmp_path, "-runs=10000")[0] != 0
    status, output = fuzz(job, tmp_path, "first", "second", **SURVIVES)
    assert status != 0
    assert "Running: second" not in output
