"""A model vouches for none of the calls in its harness."""

from rigs.model import FINISH, GIVE_UP, ScriptedModel, write
from rigs.sherpa import run, write_tree

# No generated harness supplies a callback that gives a callback.
FILES = {
    "audit.h": """\
#include <stddef.h>
int audit_lines(const unsigned char *data, size_t size);
int audit_share(int (*(*supply)(void))(int), const int *whole);
""",
    "audit.c": """\
#include "audit.h"
int audit_lines(const unsigned char *data, size_t size) { return size && *data == 10; }
int audit_share(int (*(*supply)(void))(int), const int *whole)
{
    int parts = supply ? supply()(0) : 1;
    if (!supply)
        return 0;
    for (int i = 0; i < parts; i++)
        supply();
    int all = *whole;
    return all / parts;
}
""",
}
HARNESS = """\
#include "audit.h"
static int last;
static int amount(int entry) { return last + entry; }
static int (*supply(void))(int) { return amount; }
int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size)
{
    if (!size)
        return 0;
    last = data[0];
    audit_share(supply, last == 'N' ? NULL : &last);
    return 0;
}
"""


def test_its_crash_is_a_bug_only_if_controls_work_and_the_stacks_leave_no_doubt(tmp_path):
    def play(request):
        is_asked = "lead to the most" in request.texts[0][:150]
        script = [write("fuzz/model_1.c", HARNESS), FINISH] if is_asked else []
        return [*script, GIVE_UP][len(request.texts) // 2]

    source = write_tree(tmp_path / "audit", FILES)
    seeds = write_tree(tmp_path / "seeds", dict(zip("abcdef", "\0N1234")))
    with ScriptedModel(play) as model:
        flags = "--report-only", "--corpus", seeds
        done = run(source, tmp_path / "out", *flags, runs=1000, env=model.env)
    found = {it["kind"]: it for it in done.summary["findings"] if it["fuzzer"] == "model_1"}
    assert found["integer-divide-by-zero"]["verdict"] == "bug", done.text
    assert found["null-dereference"]["verdict"] == "possible"
    assert found["null-dereference"]["if_true"] == "{operation: audit_share, rule: allowed}"
