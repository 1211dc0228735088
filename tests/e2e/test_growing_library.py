"""A corpus outlives a change of its library's API."""

from rigs.libraries import JAR_HEADER, JAR_SOURCE
from rigs.replays import OPERATIONS, library_edges
from rigs.sherpa import run, write_tree

ADDED = "int jar_weigh(const Jar *jar)"


def test_a_new_function_leaves_the_old_corpus_its_edges(tmp_path):
    first = write_tree(tmp_path / "first", {"jar.h": JAR_HEADER, "jar.c": JAR_SOURCE})
    # It comes early, so that most operations move down in the harness's table.
    header = JAR_HEADER.replace("void jar_free", f"{ADDED};\nvoid jar_free")
    source = JAR_SOURCE + ADDED + " { return jar->beans % 100; }\n"
    second = write_tree(tmp_path / "second", {"jar.h": header, "jar.c": source})
    before = run(first, tmp_path / "before", "--report-only", runs=3000)
    after = run(second, tmp_path / "after", "--report-only", runs=1000)
    assert before.status == after.status == 0, before.text + after.text
    assert "jar_weigh(" in (after.out / f"fuzz/{OPERATIONS}.c").read_text()

    corpus = before.out / "fuzz/corpus" / OPERATIONS
    old, new = (library_edges(job.out, corpus, "jar.c") for job in (before, after))
    assert {"jar_add", "jar_shake", "jar_find"} <= set(old)
    assert (old & new).total() >= 0.99 * old.total()
