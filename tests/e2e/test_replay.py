"""What a library's own programs do opens code that no guess reaches."""

import json
import re

import pytest
from rigs.sherpa import run, write_tree

# Neither its key nor its header can be read from the source, or found by comparisons.
LEDGER = {
    "include/ledger.h": """#include <stddef.h>
typedef struct ledger ledger;
typedef enum { LEDGER_OK, LEDGER_END, LEDGER_ERROR } ledger_status;
ledger *ledger_new(void);
ledger_status ledger_select(ledger *book, unsigned key);
ledger_status ledger_load(ledger *book, const char *data, size_t size);
ledger_status ledger_next(ledger *book);
void ledger_free(ledger *book);
""",
    "src/ledger.c": """#include "ledger.h"
#include <stdlib.h>
#include <string.h>
struct ledger { int is_selected; char *data; size_t size, at; char *name; };
static unsigned mix(unsigned number) {
    for (int i = 0; i < 4; i++) number = (number ^ number >> 15) * 2246822519u;
    return number;
}
ledger *ledger_new(void) {
    ledger *book = calloc(1, sizeof *book);
    book->name = malloc(8);
    return book;
}
ledger_status ledger_select(ledger *book, unsigned key) {
    if (mix(key) != @KEY@u) return LEDGER_ERROR;
    book->is_selected = 1;
    return LEDGER_OK;
}
ledger_status ledger_load(ledger *book, const char *data, size_t size) {
    unsigned header;
    if (!book->is_selected || book->data || size < 4) return LEDGER_ERROR;
    memcpy(&header, data, 4);
    if (mix(header) != @HEADER@u) return LEDGER_ERROR;
    book->data = memcpy(malloc(size), data, size);
    book->size = size;
    book->at = 4;
    return LEDGER_OK;
}
ledger_status ledger_next(ledger *book) {
    if (book->at >= book->size) return LEDGER_END;
    for (size_t i = 0; book->at < book->size && book->data[book->at++] != ';'; i++)
        book->name[i] = 'x';
    return LEDGER_OK;
}
void ledger_free(ledger *book) {
    free(book->data);
    free(book->name);
    free(book);
}
""",
    "tests/test_ledger.c": """#include "ledger.h"
#include <string.h>
int main(int argc, char **argv) {
    (void)argv;
    char data[] = "....rent;food;tax;fuel;toys;";
    unsigned header = 0x41424344 + 77 * (argc > 0);
    memcpy(data, &header, 4);
    ledger *book = ledger_new();
    ledger_select(book, 900000 + 4321 * (argc > 0));
    ledger_load(book, data, sizeof data - 1);
    while (ledger_next(book) == LEDGER_OK) {}
    ledger_free(book);
}
""",
}


def mix(number):
    for _ in range(4):
        number = (number ^ number >> 15) * 2246822519 % 2**32
    return number


def ledger(folder, with_test):
    files = {name: text for name, text in LEDGER.items() if with_test or "test" not in name}
    source = files["src/ledger.c"].replace("@KEY@", str(mix(904321)))
    files["src/ledger.c"] = source.replace("@HEADER@", str(mix(0x41424344 + 77)))
    return write_tree(folder, files)


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    top = tmp_path_factory.mktemp("replay")
    return run(ledger(top / "ledger", True), top / "out", "--report-only", runs=10_000)


def test_a_recorded_sequence_leads_to_a_bug_whose_program_makes_the_same_calls(job):
    (finding,) = job.summary["findings"]
    assert (finding["verdict"], finding["function"]) == ("bug", "ledger_next"), finding
    program = (job.out / "findings" / finding["id"] / "repro.c").read_text()
    assert "ledger_select(ledger2, 904321)" in program


def test_the_main_way_gets_a_short_harness(job):
    rows = json.loads((job.out / "fuzz" / "targets.json").read_text())
    (row,) = (row for row in rows if "recorded" in row)
    assert row["recorded"] == "tests/test_ledger.c"
    source = (job.out / "fuzz" / f"{row['build_target']}.c").read_text()
    calls = re.findall(r"\bledger_(\w+)\(", source.partition("As in tests/test_ledger.c")[2])
    assert calls == ["new", "select", "load", "next", "free"]
    assert "for (int rounds" in source
    assert "tests/test_ledger.c" in (job.out / "fuzz" / "PLAN.md").read_text()


def test_without_the_program_that_code_stays_closed(tmp_path):
    job = run(ledger(tmp_path / "ledger", False), tmp_path / "out", "--report-only", runs=10_000)
    assert (job.status, job.summary["findings"]) == (0, []), job.text


# Its reader answers 1, its index is at the end, and what fills `track` is behind a pointer.
REEL = {
    "include/reel.h": """#include <stddef.h>
typedef struct {
    void *user;
    int (*read)(void *buffer, size_t length, void *user);
    int (*seek)(long offset, int whence, void *user);
} reel_io;
typedef struct reel reel;
typedef struct reel_track reel_track;
reel *reel_open(reel_io io);
int reel_next(reel *film, reel_track **track);
int reel_track_sum(const reel_track *track);
void reel_close(reel *film);
""",
    "src/reel.c": """#include "reel.h"
#include <stdlib.h>
#include <string.h>
struct reel_track { unsigned char *bytes, count; };
struct reel { reel_track track; int (*next)(reel *, reel_track **); };
static int give(reel *film, reel_track **track) { *track = &film->track; return 0; }
reel *reel_open(reel_io io) {
    unsigned char head[4], index[2];
    if (io.read(head, 4, io.user) != 1 || memcmp(head, "REEL", 4)) return NULL;
    if (io.seek(-2, 2, io.user) || io.read(index, 2, io.user) != 1) return NULL;
    if (io.read(head, 1, io.user) != 0 || io.seek(4, 0, io.user)) return NULL;
    reel *film = calloc(1, sizeof *film);
    film->track = (reel_track){calloc(1, 4), index[1]};
    film->next = give;
    if (io.read(film->track.bytes, 4, io.user) == 1) return film;
    reel_close(film);
    return NULL;
}
int reel_next(reel *film, reel_track **track) { return film->next(film, track); }
int reel_track_sum(const reel_track *track) {
    int sum = 0;
    for (int i = 0; i < track->count / 32; i++) sum += track->bytes[i];
    return sum;
}
void reel_close(reel *film) {
    free(film->track.bytes);
    free(film);
}
""",
    "tests/test_reel.c": """#include "reel.h"
#include <stdio.h>
static int take(void *buffer, size_t length, void *file) { return fread(buffer, length, 1, file); }
static int go(long offset, int whence, void *file) { return fseek(file, offset, whence); }
int main(void) {
    reel *film = reel_open((reel_io){fmemopen("REELabcd!!", 10, "r"), take, go});
    reel_track *track = NULL;
    reel_next(film, &track);
    reel_track_sum(track);
    reel_close(film);
}
""",
}


def test_a_table_of_callbacks_answers_as_the_librarys_own_does(tmp_path):
    source = write_tree(tmp_path / "reel", REEL)
    job = run(source, tmp_path / "out", "--report-only", runs=20_000)
    (finding,) = job.summary["findings"]
    assert (finding["verdict"], finding["function"]) == ("bug", "reel_track_sum"), finding
    program = (job.out / "findings" / finding["id"] / "repro.c").read_text()
    assert "? 1 : delivered ? -1 : 0" in program and "harness_seek(" in program
