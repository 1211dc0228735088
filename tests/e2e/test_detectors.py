"""Faults that crash nothing: failed allocations, unset values and overflows inside a pool."""

import subprocess

import pytest
from rigs import planted
from rigs.findings import bugs, move, reproduce
from rigs.model import FINISH, GIVE_UP, ScriptedModel, check, patch
from rigs.sherpa import run, write_tree

HEADER = "#include <stddef.h>\nint words_count(const char *text, size_t size);\n"
GIVES_UP = """
#include "words.h"
#include <stdlib.h>
#include <string.h>
typedef struct { char *bytes; size_t used; } buffer;
static char *extend(buffer *b, size_t size)
{
    if (!(b->bytes = realloc(b->bytes, b->used + size)))
        abort();
    b->used += size;
    return b->bytes + b->used - size;
}
int words_count(const char *text, size_t size)
{
    buffer b = {0};
    int count = 0;
    for (size_t i = 0; i < size; i++)
        *extend(&b, 1) = text[i];
    for (size_t i = 0; i < b.used; i++)
        count += b.bytes[i] == ' ';
    free(b.bytes);
    return count;
}
"""


def accounts(job):
    return {row["name"]: (row["ran"], row["account"]) for row in job.summary["detectors"]}


def find_all(tmp_path, library, detect, *flags):
    source = planted.write(library, tmp_path / library)
    job = run(source, tmp_path / "out", f"--detect={detect}", *flags, runs=8000)
    assert job.status == 1, job.text
    found = {(it["function"], it["kind"], it["detector"]) for it in bugs(job)}
    assert found == {(it.function, it.kind, it.behind) for it in planted.SILENT[library]}, job.text
    assert len(job.summary["findings"]) == len(found)
    assert all(finding["program"] for finding in bugs(job))
    return job


def compile_and_run(program, *sources):
    binary = program.with_name("program")
    folder = f"-I{sources[0].parent}"
    subprocess.run(["clang-19", "-fsanitize=address", folder, program, *sources, "-o", binary])
    return subprocess.run([binary], capture_output=True, text=True)


def assert_gone_in_twin(job, library, folder):
    moved = move(job.out, folder / "moved")
    script = moved / bugs(job)[0]["dir"] / "reproduce.py"
    assert "still reproduces" in reproduce(script, "--no-build").stdout
    planted.write_twin(library, moved / "src")
    done = reproduce(script)
    assert (done.returncode, "does not reproduce" in done.stdout) == (0, True), done.stderr


def test_a_program_makes_its_allocation_fail_by_itself(tmp_path):
    job = find_all(tmp_path, "roster", "allocation", "--report-only")
    assert job.summary["coverage"]["branches"]["by_failed_allocations"] >= 5
    assert accounts(job)["pools"] == (False, "it is turned off")
    (finding,) = (it for it in bugs(job) if it["kind"] == "double-free")
    assert "It follows a failed allocation in grow (roster.c:" in finding["reason"]
    program = job.out / finding["program"]
    assert "double-free" in compile_and_run(program, tmp_path / "roster/roster.c").stderr
    twin = planted.write_twin("roster", tmp_path / "twin")
    assert compile_and_run(program, twin / "roster.c").returncode == 0


def test_memory_sanitizer_sees_the_heap_and_the_stack(tmp_path):
    job = find_all(tmp_path, "tiles", "uninitialized", "--report-only")
    assert accounts(job)["uninitialized"][1].endswith("with MemorySanitizer")
    assert_gone_in_twin(job, "tiles", tmp_path)


def test_a_cpp_library_is_compared_under_fills_and_its_new_throws(tmp_path):
    job = find_all(tmp_path, "ribbon", "auto", "--report-only")
    assert "since the C++ library is not instrumented" in accounts(job)["uninitialized"][1]


def test_a_patch_lets_the_sanitizer_see_into_a_pool(tmp_path):
    job = find_all(tmp_path, "slabs", "pools", "--report-only")
    finding, source = bugs(job)[0], tmp_path / "slabs"
    program = job.out / finding["program"]
    assert compile_and_run(program, source / "slabs.c").returncode == 0
    subprocess.run(["git", "apply", program.with_name("pools.patch")], cwd=source, check=True)
    assert "heap-buffer-overflow" in compile_and_run(program, source / "slabs.c").stderr


def test_patches_are_checked_on_the_program_that_shows_the_fault(tmp_path):
    source = planted.write("tiles", tmp_path / "tiles", ["no_default"])
    text = (source / "tiles.c").read_text()
    (source / "tiles.c").write_text(text.replace("    if (!map)\n        return NULL;\n", ""))
    wrong = patch("src/tiles.c", "if (size > 2)", "if (size > 3)")
    right = patch("src/tiles.c", "    if (size > 3)\n    ", "")
    replies = iter([wrong, check("replay"), right, check("refuzz"), FINISH])

    def answer(request):
        return next(replies, GIVE_UP) if "uninitialized" in request.texts[0] else GIVE_UP

    with ScriptedModel(answer) as model:
        job = run(source, tmp_path / "out", "--detect=auto", runs=3000, env=model.env)
    authors = {it["detector"]: it["patch"] and it["patch"]["source"] for it in bugs(job)}
    assert authors == {"allocation": "rule", "uninitialized": "model"}, job.text
    assert "input still fails" in "".join(model.heard)
    assert "still reproduces" in reproduce(job.out / "challenge_bundle/reproduce.py").stdout


def test_to_abort_on_purpose_is_no_bug_and_a_buffer_is_no_pool(tmp_path):
    source = write_tree(tmp_path / "words", {"words.h": HEADER, "words.c": GIVES_UP})
    job = run(source, tmp_path / "out", "--detect=auto", runs=2000)
    assert (job.status, job.summary["findings"]) == (0, []), job.text
    told = accounts(job)
    assert told["allocation"] == (
        False,
        "the library ends the process at 1 of 1 places that allocate",
    )
    assert told["pools"] == (False, "no function hands out pieces of one block")
    assert "- `pools` did not run: no function" in (job.out / "run_summary.md").read_text()


@pytest.mark.parametrize("choice", ["leaks", "none,pools"])
def test_a_bad_choice_is_refused(tmp_path, choice):
    job = run(tmp_path, tmp_path / "out", f"--detect={choice}")
    assert job.status == 2 and "--detect must be auto, all, none, or some of" in job.text
