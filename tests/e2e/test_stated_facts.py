"""What .sherpa.yaml states of a function shapes the harness, and counts with the judge."""

import json

from rigs.sherpa import run, write_tree

HEADER = """#include <stddef.h>
typedef struct Reel Reel;
Reel *reel_new(void);
Reel *reel_wind(void);
void reel_free(Reel *reel);
int reel_load(Reel *reel, int gauge, int turns, const unsigned char *film);
int reel_frame(Reel *reel, int speed);
int reel_tension(const Reel *reel);
char *reel_label(const Reel *reel);
void reel_shred(char *label);
"""
SOURCE = """#include "reel.h"
#include <stdlib.h>
struct Reel { int *spring; int frames[6]; };
static int spring = 3;
Reel *reel_new(void) { return calloc(1, sizeof(Reel)); }
Reel *reel_wind(void)
{
    Reel *reel = calloc(1, sizeof(Reel));
    reel->spring = &spring;
    return reel;
}
void reel_free(Reel *reel) { free(reel); }
int reel_load(Reel *reel, int gauge, int turns, const unsigned char *film)
{
    reel->frames[0] = gauge;
    return turns ? film[turns - 1] : 0;
}
int reel_frame(Reel *reel, int speed)
{
    return reel->frames[speed - 5000];
}
int reel_tension(const Reel *reel) { return *reel->spring; }
char *reel_label(const Reel *reel) { return (char *)calloc(1, 9) + 8; }
void reel_shred(char *label) { free(label - 8); }
"""
FACTS = """constraints:
  - {operation: reel_load, argument: turns, rule: length-of, value: film}
  - {operation: reel_frame, argument: speed, rule: range, value: 5000..5006}
  - {operation: reel_tension, argument: reel, rule: made-by, value: reel_wind}
  - {operation: reel_label, argument: result, rule: released-by, value: reel_shred}
  - {operation: reel_shred, rule: "off"}
"""


def library(folder, facts):
    return write_tree(folder, {"reel.h": HEADER, "reel.c": SOURCE, ".sherpa.yaml": facts})


def test_the_harness_keeps_to_the_facts_and_a_crash_within_them_is_a_bug(tmp_path):
    job = run(library(tmp_path / "reel", FACTS), tmp_path / "out", "--report-only", runs=4000)
    findings = job.summary["findings"]
    by_operations = [it for it in findings if it["fuzzer"] == "fuzz_operations"]
    assert [(it["function"], it["verdict"]) for it in by_operations] == [("reel_frame", "bug")]
    assert all(it["verdict"] == "harness_error" for it in findings if it not in by_operations)
    assert "5006" in (job.out / by_operations[0]["program"]).read_text()
    assert job.summary["coverage"]["lines"]["covered"] == job.summary["coverage"]["lines"]["total"]
    rows = json.loads((job.out / "fuzz/constraints.json").read_text())
    assert [row.get("source") for row in rows[:6]] == [None] * 5 + ["trial"]


def test_a_role_that_does_not_suit_the_type_is_refused(tmp_path):
    facts = "constraints: [{operation: reel_frame, argument: speed, rule: role, value: string}]\n"
    job = run(library(tmp_path / "reel", facts), tmp_path / "out", runs=100)
    assert job.status == 3 and "\"role: string\" does not suit 'speed'" in job.text, job.text
