"""For the largest code that never ran, the reports give the first cause and an edit that works."""

import re

from rigs.sherpa import run, write_tree

HEADER = """
#include <stddef.h>
typedef struct Mill Mill;
int mill_probe(const char *text);
Mill *mill_new(unsigned char *arena, int mode, int span);
int mill_grind(Mill *mill, const char *text);
int mill_sift(Mill *mill, const char *text);
void mill_free(Mill *mill);
"""


def branching(count):
    """Twice as many branches."""
    return "".join(
        f"    sum += text[0] == {65 + i} ? {i} : (int)strlen(text);\n" for i in range(count)
    )


SOURCE = f"""
#include "mill.h"
#include <stdlib.h>
#include <string.h>

struct Mill {{ int first; }};

static int read_secret(const char *text)
{{
    int sum = 0;
{branching(6)}    return sum;
}}

int mill_forgotten(const char *text)
{{
    int sum = 0;
{branching(3)}    return sum;
}}

int mill_probe(const char *text)
{{
    return strlen(text) > 1000000 ? read_secret(text) : 0;
}}

Mill *mill_new(unsigned char *arena, int mode, int span)
{{
    Mill *mill = calloc(1, sizeof *mill);
    mill->first = arena[0] + arena[mill->first + 1];
    return mill;
}}

int mill_grind(Mill *mill, const char *text)
{{
    int sum = mill->first;
{branching(10)}    return sum;
}}

int mill_sift(Mill *mill, const char *text)
{{
    int sum = mill->first;
{branching(5)}    return sum;
}}

void mill_free(Mill *mill) {{ free(mill); }}
"""


def test_each_part_has_its_first_cause_and_the_edit_opens_it(tmp_path):
    source = write_tree(tmp_path / "mill", {"mill.h": HEADER, "mill.c": SOURCE})
    job = run(source, tmp_path / "out", "--report-only", runs=300)

    grind, secret, forgotten = job.summary["unreached"]
    assert (grind["function"], grind["file"], grind["branches"]) == ("mill_grind", "mill.c", 30)
    assert grind["cause"] == (
        "it needs a struct Mill from mill_new, which is left out because "
        "it is not told the size of 'arena'"
    )
    assert (secret["function"], secret["branches"]) == ("read_secret", 12)
    assert secret["cause"] == "mill_probe runs, but no input makes it call this"
    assert forgotten["cause"] == "no public function is seen to lead to it"
    assert ["sample" in part["edit"] for part in (grind, secret, forgotten)] == [False, True, False]
    assert grind["cause"] in job.summary["low_coverage"]
    for page in ("fuzz/PLAN.md", "run_summary.md"):
        section = (job.out / page).read_text().partition("## Not reached")[2]
        assert "| `mill_grind` | 30 | it needs a struct Mill from mill" in section

    constraint = re.search(r"\{.*\}", grind["edit"])[0]
    write_tree(source, {".sherpa.yaml": f"constraints:\n  - {constraint}\n"})
    again = run(source, tmp_path / "again", "--report-only", "--target=mill_grind", runs=300)
    assert "mill_grind" not in [part["function"] for part in again.summary["unreached"]], again.text
    assert again.summary["coverage"]["branches"]["covered"] >= 10
