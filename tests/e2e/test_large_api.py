"""A library of many functions loses none of them, and its trials start the fuzzer only once."""

import json
import re
import shutil
import subprocess

import pytest
from rigs.sherpa import BUILD, environment, run

FUZZER = "fuzz_operations"
COLUMNS = 1100

HEADER = """\
#include <stddef.h>
typedef struct ledger ledger;
ledger *ledger_parse(const char *text, size_t size);
void ledger_free(ledger *book);
int ledger_audit(const ledger *book);
int ledger_balance(const ledger *book);
int ledger_copy_out(const ledger *book);
int ledger_note(const ledger *book);
int ledger_recount(const ledger *book);
int ledger_merge(const ledger *book, void (*load)(ledger **out));
"""

# It has its faults only where LEDGER_LOG is set, and notes each start of the program there.
SOURCE = """\
#include "ledger.h"
#include <stdio.h>
#include <stdlib.h>

struct ledger { int sum; };
static volatile int is_faulty;
static char *volatile memory;

__attribute__((constructor)) static void start(void)
{
    FILE *log = getenv("LEDGER_LOG") ? fopen(getenv("LEDGER_LOG"), "a") : NULL;
    is_faulty = log && fputs("started\\n", log) >= 0 && fclose(log) == 0;
}

ledger *ledger_parse(const char *text, size_t size)
{
    ledger *book = calloc(1, sizeof *book);
    for (size_t i = 0; i < size; i++)
        book->sum += text[i] == '+';
    return book;
}

void ledger_free(ledger *book) { free(book); }
int ledger_audit(const ledger *book) { if (is_faulty) exit(3); return book->sum; }
int ledger_balance(const ledger *book) { while (is_faulty) continue; return book->sum; }
int ledger_recount(const ledger *book) { return is_faulty ? book[1].sum : book->sum; }

int ledger_copy_out(const ledger *book)
{
    char *volatile copy = is_faulty ? malloc(40) : NULL;
    copy = NULL;
    return book->sum;
}

int ledger_merge(const ledger *book, void (*load)(ledger **out))
{
    ledger *other = (ledger *)8;
    load(&other);
    return book->sum + (other ? other->sum : 0);
}

/* It holds more memory after its first call, and that is no leak. */
int ledger_note(const ledger *book)
{
    free(memory);
    memory = malloc(24);
    return book->sum;
}
"""


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    library = folder / "ledger"
    library.mkdir()
    columns = [f"int ledger_column{number}(const ledger *book)" for number in range(COLUMNS)]
    (library / "ledger.h").write_text(HEADER + "".join(f"{it};\n" for it in columns))
    bodies = "".join(f"{it} {{ return book->sum; }}\n" for it in columns)
    (library / "ledger.c").write_text(SOURCE + bodies)
    job = run(library, folder / "out", "--time=200", runs=1000)
    assert job.status == 0, job.text
    return job


def test_every_function_is_called(job):
    plan = (job.out / "fuzz" / "PLAN.md").read_text()
    reached = re.findall(r"^\| `ledger_column(\d+)` \|[^|]*\| yes \|", plan, re.MULTILINE)
    assert sorted(map(int, reached)) == list(range(COLUMNS))


def test_a_stub_sets_the_object_that_it_is_to_give(job):
    assert job.summary["findings"] == []
    assert re.search(r"`ledger_merge` \|[^|]*\| yes", (job.out / "fuzz" / "PLAN.md").read_text())


def test_one_start_of_the_fuzzer_serves_all_experiments_on_every_kind_of_crash(job, tmp_path):
    for name in ("found", "out"):
        (tmp_path / name).mkdir()
    # So many that the trial first sets those aside that fail.
    proposals = shutil.copytree(job.out / "fuzz" / "corpus" / FUZZER, tmp_path / "proposals")
    assert len(list(proposals.iterdir())) > COLUMNS
    request = {
        "program": str(job.out / "fuzz" / "out" / FUZZER),
        "harness": f"{FUZZER}.c",
        "proposals": "/tmp/proposals",
        "found": "/tmp/found",
        "out": "/tmp/out",
        "seconds": 120,
        "rss_limit_mb": 2048,
    }
    (tmp_path / "request.json").write_text(json.dumps(request))
    trial = BUILD / "bin" / "sherpa-trial"
    # The trial takes /tmp for its own.
    command = ["bwrap", "--dev-bind", "/", "/", "--bind", tmp_path, "/tmp"]
    command += ["--ro-bind", job.out, job.out, "--ro-bind", trial, "/tmp/trial"]
    command += ["/tmp/trial", "/tmp/request.json", "/tmp/result.json"]
    subprocess.run(command, env=environment(LEDGER_LOG="/tmp/starts"), check=True, timeout=200)

    result = json.loads((tmp_path / "result.json").read_text())
    assert {crash["signature"].split(":")[0] for crash in result["crashes"]} == {
        "unexpected-exit in ledger_audit",
        "timeout in ledger_balance",
        "memory-leak in ledger_copy_out",
        "heap-buffer-overflow in ledger_recount",
    }
    assert not any(crash.get("stays") for crash in result["crashes"])
    faulty = {"ledger_audit", "ledger_balance", "ledger_copy_out", "ledger_recount"}
    assert {row["operation"] for row in result["constraints"]} == faulty
    assert {"ledger_note", "ledger_column0"} <= set(result["completed"])
    assert (tmp_path / "starts").read_text() == "started\n"
