"""The checks of a patch tell faults apart as triage does."""

from rigs.ledger import FILES
from rigs.sherpa import run, write_tree

TWO_DIVISIONS = """\
#include "ledger.h"

int ledger_value(const unsigned char *data, size_t size)
{
    if (size < 3)
        return -1;
    int value = 0;
    if (data[0] & 1) {
        value = 1000 / data[1];
    } else {
        value = 2000 / data[2];
    }
    return value;
}
"""


def test_each_of_two_like_faults_in_one_function_gets_its_patch(tmp_path):
    source = write_tree(tmp_path / "ledger", {**FILES, "ledger.c": TWO_DIVISIONS})
    done = run(source, tmp_path / "out", "--harnesses=existing", "--time=0", runs=4000)
    findings = sorted(done.summary["findings"], key=lambda it: it["line"])
    assert [(it["kind"], it["line"]) for it in findings] == [
        ("integer-divide-by-zero", 9),
        ("integer-divide-by-zero", 11),
    ]
    for finding, divisor in zip(findings, ("data[1]", "data[2]")):
        assert finding["patch"], done.text
        assert f"+        if ({divisor} == 0)" in (done.out / finding["patch"]["path"]).read_text()
