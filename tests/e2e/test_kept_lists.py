"""A finding's list of inputs, given to a later job as `ci-job` keeps it."""

from rigs.ledger import FILES
from rigs.sherpa import run, write_tree

# No search of a few hundred inputs gets so far.
COUNTING = """\
#include "ledger.h"
static volatile char table[50000];
static int calls;
int ledger_value(const unsigned char *data, size_t size)
{
    table[calls++] = 1;
    return size > 0 && *data == ',';
}
"""
LIST = "#fuzzer-inputs 1\n50001 1\n,\n"


def test_a_list_among_the_seeds_shows_its_bug_again(tmp_path):
    source = write_tree(tmp_path / "ledger", {**FILES, "ledger.c": COUNTING})
    kept = write_tree(tmp_path / "kept", {"global-buffer-overflow-0123abcd": LIST})
    flags = "--harnesses=existing", "--report-only", "--time=0", "--corpus", kept
    done = run(source, tmp_path / "out", *flags, runs=300)
    assert done.status == 1, done.text
    (finding,) = done.summary["findings"]
    assert (finding["verdict"], finding["function"]) == ("bug", "ledger_value")
    assert (done.out / finding["input"]).read_text() == LIST
