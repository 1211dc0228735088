"""The observe node: the repository's own programs are built, run and recorded."""

import pytest
from rigs.sherpa import commit_all, run, write_tree

HEADER = """#include <stddef.h>
#ifdef __cplusplus
extern "C" {
#endif
typedef struct tally tally;
tally *tally_new(int base);
int tally_feed(tally *counter, const char *text, size_t size);
void tally_free(tally *counter);
#ifdef __cplusplus
}
#endif
"""
LIBRARY = """#include "tally.h"
#include <stdlib.h>
struct tally { int count; };
tally *tally_new(int base) {
    tally *counter = malloc(sizeof *counter);
    counter->count = base;
    return counter;
}
int tally_feed(tally *counter, const char *text, size_t size) {
    for (size_t i = 0; i < size; i++) counter->count += text[i] == ',';
    return size > 0 && text[0] == '[';
}
void tally_free(tally *counter) { free(counter); }
#ifdef TALLY_TESTING
int tally_probe;
#endif
"""
PRELUDE = """#include "tally.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
static int feed(int base, const char *text) {
    tally *counter = tally_new(base);
    int ok = tally_feed(counter, text, strlen(text));
    tally_free(counter);
    return ok;
}
"""
READER = """#include <stdio.h>
#include <stdlib.h>
const char *read_text(const char *path) {
    static char text[256];
    FILE *file = fopen(path, "r");
    if (!file) exit(2);
    text[fread(text, 1, sizeof text - 1, file)] = 0;
    fclose(file);
    return text;
}
"""
TOOL = """int main(int argc, char **argv) {
    if (argc != 3 || strcmp(argv[1], "--input")) return puts("usage: count --input FILE");
    int ok = feed(0, read_text(argv[2]));
    remove(argv[2]);
    return !ok;
}"""
README = """# Tally

```sh
make install;
```

```c
tally *counter = tally_new(13);
tally_feed(counter, "from the README", 15);
tally_free(counter);
...
```
"""


def program(body, before=""):
    return f'{PRELUDE}#include "reader.h"\n{before}\nint main(void) {{ {body}; }}\n'


FILES = {
    "include/tally.h": HEADER,
    "src/tally.c": LIBRARY,
    "tests/support/reader.h": "const char *read_text(const char *path);\n",
    "tests/support/reader.c": READER,
    "tests/test_macro.c": program(
        'feed(1 + tally_probe, read_text(FIXTURES "/first.txt"))', "extern int tally_probe;"
    ),
    "tests/test_folder.c": program('feed(2, read_text("second.txt"))', '#include "settings.h"'),
    "tests/settings.h.in": "#cmakedefine HAVE_COLOUR\n",
    "tests/rules.mk": 'CPPFLAGS += -DTALLY_TESTING -DFIXTURES=\\"$(srcdir)/fixtures\\"\n',
    "tests/fixtures/first.txt": "named by a macro",
    "tests/fixtures/second.txt": "found from its folder",
    "tests/test_hangs.c": program('feed(3, "before the hang"); pause()'),
    "tests/test_fails.c": program('feed(4, "before the abort"); abort()'),
    "tests/test_forks.c": program('if (!fork()) { setsid(); pause(); } feed(5, "the parent")'),
    "tests/test_loops.c": program('for (;;) feed(6, "over and over")'),
    "tests/test_broken.c": program(
        'ASSERT_THAT(!feed(7, "before the error")); absent_t x; feed(7, "after the error")',
        "#include <absent/absent.h>",
    ),
    "README.md": README,
    "tests/cases.c": PRELUDE
    + "#define TEST(name) __attribute__((constructor)) static void name(void)\n"
    + 'TEST(registered) { feed(8, "a case with no main"); }\n',
    "tests/main.c": "int main(void) { return 0; }\n",
    "examples/hello.c": program('feed(9, "from the example")'),
    "tools/count.c": f'{PRELUDE}#include "reader.h"\n{TOOL}\n',
    "tests/check.sh": './count --input "$file" > /dev/null\n',
    "tests/lists/one.list": "[the, first, sample]",
    "tests/lists/two.list": "[the, second, sample]",
    "tests/corpus/kept.list": "[of, a, fuzzer]",
    "tools/shell.c": '#include "engine.h"\nint main(void) { return start(); }\n',
    "tools/engine.h": "int start(void);\n",
    "tools/engine.c": PRELUDE + 'int start(void) { return feed(14, "through a helper"); }\n',
    "bench/timing.c": program('feed(10, "from a benchmark")'),
    "third_party/other/demo.c": program('feed(11, "from vendored code")'),
}
UNTRACKED = {
    "tests/lists/private.list": "[an, untracked, sample]",
    "tests/test_private.c": program('feed(12, "an untracked test")'),
}
RECORDED = [
    "named by a macro",
    "found from its folder",
    "before the hang",
    "before the abort",
    "before the error",
    "from the README",
    "the parent",
    "over and over",
    "a case with no main",
    "from the example",
    "through a helper",
    "[the, first, sample]",
    "[the, second, sample]",
]


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    """Two on one checkout, with one cache."""
    top = tmp_path_factory.mktemp("observe")
    source = write_tree(top / "tally", FILES)
    commit_all(source)
    write_tree(source, UNTRACKED)
    cache = {"SHERPA_CACHE_MB": "500", "SHERPA_CACHE_DIR": str(top / "cache")}
    flags = ["--harnesses", "generated", "--report-only"]
    return [run(source, top / name, *flags, runs=1000, env=cache) for name in ("first", "second")]


def documents(job):
    paths = job.out.glob(".sherpa/steps/*-observe-*/documents/*")
    return sorted(path.read_bytes().rstrip(b"\0").decode() for path in paths)


def test_what_the_programs_pass_is_recorded_however_they_end(jobs):
    job = jobs[0]
    assert job.status == 0, job.text
    assert documents(job) == sorted(RECORDED)
    assert "harness: records " in (job.out / "fuzz" / "recorded.calls").read_text()
    assert (job.out / "src" / "tests" / "lists" / "one.list").exists()


def test_the_reports_say_what_was_built_and_why_a_program_was_not(jobs):
    recording = jobs[0].summary["recording"]
    assert recording["account"].startswith("built 11 of 12 programs, and recorded ")
    reason = "it does not compile: 'absent/absent.h' file not found"
    reason += "; the parts of it that build were run"
    assert recording["left_out"] == [{"program": "tests/test_broken.c", "reason": reason}]
    page = (jobs[0].out / "run_summary.md").read_text()
    assert "built 11 of 12 programs" in page
    assert "test_broken.c" in page


def test_a_second_job_records_nothing_again(jobs):
    first, second = jobs
    assert [len(list(job.out.glob(".sherpa/steps/*/observe.log"))) for job in jobs] == [1, 0]
    assert second.summary["recording"] == first.summary["recording"]
    assert documents(second) == documents(first)
    calls = [(job.out / "fuzz" / "recorded.calls").read_bytes() for job in jobs]
    assert calls[0] == calls[1]


def test_a_program_that_exhausts_the_sandbox_leaves_what_was_recorded(tmp_path, backend):
    fills = """feed(1, "before the flood");
        for (int i = 0; i < 100; i++) if (!fork()) pause();
        static char block[1 << 20], name[32];
        for (int i = 0; i < 400; i++) {
            sprintf(name, "%d.tmp", i);
            FILE *file = fopen(name, "w");
            fwrite(block, 1, sizeof block, file);
            fclose(file);
        }
        for (;;) {}"""
    files = {name: FILES[name] for name in ("include/tally.h", "src/tally.c")}
    files["tests/test_fills.c"] = f"{PRELUDE}int main(void) {{ {fills}; }}\n"
    limits = {"SHERPA_SANDBOX_DISK_MB": "100", "SHERPA_SANDBOX_PROCESSES": "64"}
    source = write_tree(tmp_path / "tally", files)
    job = run(source, tmp_path / "out", "--report-only", runs=1000, env=backend | limits)

    assert job.status == 0, job.text
    assert "the repository's programs were stopped" in job.text
    assert documents(job) == ["before the flood"]
    assert not list(job.out.rglob("*.tmp"))
