"""The real sherpa-record, on a C and a C++ library with a program each."""

import json
import os
import signal
import subprocess

from rigs.indexer import describe
from rigs.sherpa import BUILD, write_tree

RECORDER = BUILD / "bin" / "sherpa-record"

SPOOL_H = """
#include <stddef.h>
#include <stdio.h>
typedef struct spool spool;
typedef struct { int version, width; } spool_options;
typedef struct { long first, last; } spool_range;
typedef enum { SPOOL_PLAIN, SPOOL_WIDE } spool_mode;
typedef size_t spool_reader(void *context, unsigned char *buffer, size_t size);
typedef void spool_failure(void *context, const char *message);

spool *spool_new_(spool_mode mode, int version);
#define spool_new(mode) spool_new_((mode), sizeof(spool_range))
void spool_configure(spool *s, const spool_options *options);
void spool_on_failure(spool *s, spool_failure *failure, void *context);
int spool_pull(spool *s, spool_reader *reader, void *context);
int spool_feed(spool *s, const char *data, size_t size);
int spool_load(spool *s, const char *path);
int spool_read(spool *s, FILE *file);
size_t spool_size(const spool *s);
void spool_copy(const spool *s, unsigned char *out);
char *spool_text(const spool *s);
spool_range spool_whole(const spool *s);
long spool_measure(spool_range range, double scale);
void spool_tick(spool *s);
void spool_tag(spool *s, const char *tag);
void spool_close(spool **s);
static inline int spool_is_empty(const spool *s) { return spool_size(s) == 0; }
"""

SPOOL_C = """
#include "spool.h"
#include <stdlib.h>
#include <string.h>
struct spool { char text[64]; size_t size; long ticks; const char *tag;
               spool_failure *failure; void *context; };
spool *spool_new_(spool_mode mode, int version) { return calloc(1, sizeof(spool)); }
void spool_configure(spool *s, const spool_options *options) { s->ticks = options->width; }
void spool_on_failure(spool *s, spool_failure *failure, void *context)
{ s->failure = failure; s->context = context; }
int spool_feed(spool *s, const char *data, size_t size)
{
    if (size && data[0] == '!') s->failure(s->context, "bad");
    memcpy(s->text + s->size, data, size);
    s->size += size;
    return 0;
}
int spool_pull(spool *s, spool_reader *reader, void *context)
{
    unsigned char piece[3];
    for (size_t got; (got = reader(context, piece, sizeof piece));)
        spool_feed(s, (char *)piece, got);
    return 0;
}
int spool_read(spool *s, FILE *file) { s->size = fread(s->text, 1, 63, file); return 0; }
int spool_load(spool *s, const char *path)
{ FILE *file = fopen(path, "r"); spool_read(s, file); return fclose(file); }
size_t spool_size(const spool *s) { return s->size; }
void spool_copy(const spool *s, unsigned char *out)
{ for (size_t i = 0; i < s->size; i++) out[i] = out[i] * 0 + s->text[i]; }
char *spool_text(const spool *s) { return strdup(s->text); }
spool_range spool_whole(const spool *s) { return (spool_range){1, s->size}; }
long spool_measure(spool_range range, double scale) { return range.last * scale; }
void spool_tick(spool *s) { s->ticks++; }
void spool_tag(spool *s, const char *tag) { s->tag = tag; }
void spool_close(spool **s) { if (*s) free(*s); *s = NULL; }
"""

SPOOL_TEST = """
#include "spool.h"
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
static jmp_buf escape;
static spool *current;
static void fail(void *context, const char *message) { longjmp(escape, 1); }
static size_t give(void *context, unsigned char *buffer, size_t size)
{
    const char **rest = context;
    spool_size(current);
    size = strnlen(*rest, size);
    memcpy(buffer, *rest, size);
    *rest += size;
    return size;
}
static void far_down(spool *s) { char room[4096]; memset(room, 0, 4096); spool_is_empty(s); }

static void pulls(void)
{
    const char *rest = "pulled in";
    spool *s = current = spool_new(SPOOL_WIDE);
    spool_options options = {2, 80};
    spool_configure(s, &options);
    spool_pull(s, give, &rest);
    unsigned char *out = malloc(spool_size(s));
    spool_copy(s, out);
    free(spool_text(s));
    spool_range range = spool_whole(s), copy = range;
    spool_measure(copy, 0.5);
    spool_close(&s);
}
static void jumps(void)
{
    spool *s = spool_new(SPOOL_PLAIN);
    spool_on_failure(s, fail, NULL);
    if (!setjmp(escape)) spool_feed(s, "!oops", 5);
    far_down(s);
    spool_close(&s);
}
static void forks(void)
{
    spool *s = spool_new(SPOOL_PLAIN);
    if (!fork()) { spool_load(s, "sample.txt"); _exit(0); }
    wait(NULL);
    FILE *file = fopen("sample.txt", "r");
    fgetc(file);
    spool_read(s, file);
    spool_close(&s);
}
static void loops(void)
{
    spool *s = spool_new(SPOOL_PLAIN);
    errno = EDOM;
    spool_tag(s, (const char *)16);
    if (errno != EDOM) abort();
    for (long i = 0; i < 20000000; i++) spool_tick(s);
    for (const char *at = "in pieces"; *at; at += 3) spool_feed(s, at, 3);
    spool_close(&s);
}
int main(void) { pulls(); jumps(); forks(); loops(); raise(SIGKILL); }
"""

LEDGER_HPP = """
#include <stdexcept>
#include <string>
#include <string_view>
namespace ledger {
class Book {
public:
    explicit Book(int pages) : pages_(pages) {}
    virtual ~Book() {}
    int add(std::string line)
    {
        if (line.empty()) throw std::invalid_argument("empty");
        return lines_ += count(line);
    }
    int add(int blank) { return lines_ += blank; }
    virtual int count(std::string_view text) const { return text.size(); }
    Book *next() const;
private:
    int add(char) { return 0; }
    int pages_, lines_ = 0;
};
struct Diary : Book {
    Diary() : Book(365) {}
    int count(std::string_view) const override { return 1; }
};
inline Book *Book::next() const { return new Diary; }
}
"""

LEDGER_TEST = """
#include "ledger.h"
#include <thread>
int main()
{
    ledger::Book book(7);
    book.add("first");
    try { book.add(""); } catch (const std::exception &) {}
    std::thread([&] { book.add(2); }).join();
    ledger::Book *other = book.next();
    other->count("four");
    delete other;
}
"""


def run(*command, **options):
    return subprocess.run(command, check=True, timeout=120, capture_output=True, **options).stdout


def record(folder, files, language, program):
    """Builds, runs and slices. Returns how the program ended, and each slice as a list of lines."""
    run(*describe(folder, files, language))
    root, api = write_tree(folder / "src", program), folder / "api.json"
    compiler = "clang-19" if language == "c" else "clang++-19"
    (folder / "recorder.c").write_bytes(run(RECORDER, "runtime"))
    run("clang-19", "-O1", "-Wall", "-Wextra", "-Werror", "-c", "recorder.c", cwd=folder)
    modules = []
    for source in [name for name in files if name.endswith(".c")] + list(program):
        modules.append(folder / f"{len(modules)}.bc")
        side = "client" if source in program else "library"
        run(compiler, "-O0", "-g", "-I.", "-c", "-emit-llvm", source, "-o", "../in.bc", cwd=root)
        run(RECORDER, "instrument", api, root, side, folder / "in.bc", modules[-1])
    run(compiler, *modules, "recorder.o", "-o", "program", cwd=folder)

    write_tree(folder, {"sample.txt": "from a file", "logs/junk.log": b"\xff" * 100})
    os.mkfifo(folder / "logs" / "pipe.log")
    settings = {"SHERPA_RECORD_DIR": "logs", "SHERPA_RECORD_NAME": next(iter(program))}
    ended = subprocess.run([folder / "program"], cwd=folder, env=settings, timeout=120)
    run(RECORDER, "slice", api, folder / "logs", folder / "out")
    text = (folder / "out" / "recorded.calls").read_text()
    parts = text.replace("harness: ", "").split("records ")[1:]
    return ended.returncode, [part.splitlines() for part in parts]


def slice_with(slices, operation):
    (found,) = [lines for lines in slices if f"calls {operation} 1 step" in lines]
    return found


def operations(lines):
    return [line.split()[1] for line in lines if line.startswith("calls ")]


def value(lines, operation, label):
    """The words of the first such value, without the name of its document."""
    start = f"value {operation} {label} "
    line = next(line for line in lines if line.startswith(start))
    return line.removeprefix(start).split(" stored=")[0]


def test_a_c_program_is_recorded_until_it_is_killed(tmp_path):
    files = {"spool.h": SPOOL_H, "spool.c": SPOOL_C}
    status, slices = record(tmp_path, files, "c", {"tests/use.c": SPOOL_TEST})
    assert status == -signal.SIGKILL
    pulls = slice_with(slices, "spool_pull")
    assert pulls[0].startswith("tests/use.c ")
    assert operations(pulls) == [
        *["spool_new", "make", "spool_configure", "spool_pull", "spool_size", "spool_copy"],
        *["spool_text", "spool_whole", "spool_measure", "spool_close"],
    ]
    assert value(pulls, "spool_new", "mode") == "number=1"
    assert value(pulls, "make", "content") == "bytes hex=0200000050000000"
    assert value(pulls, "spool_pull", "reader") == f"callback=0 hex={b'pulled in'.hex()} document"
    assert value(pulls, "spool_pull", "context") == "foreign"
    assert value(pulls, "spool_copy", "out") == "room=9 from=4"
    assert value(pulls, "spool_measure", "range") == "object=4"
    assert value(pulls, "spool_measure", "scale") == "real=0.5"
    assert value(pulls, "spool_close", "s") == "object=1"
    assert {
        "gives spool_new result 1 0 owned struct spool",
        "callback spool_pull.reader",
        "gives spool_text result 3 0 owned",
        "releases 3 free",
        "frees spool_close s",
    } <= set(pulls)

    jumps = slice_with(slices, "spool_on_failure")
    assert operations(jumps)[2:] == ["spool_feed", "spool_is_empty", "spool_close"]
    assert "callback spool_on_failure.failure" in jumps
    assert "returns spool_feed 1 result=0 thrown" in jumps

    child, parent = slice_with(slices, "spool_load"), slice_with(slices, "spool_read")
    assert operations(child) == ["spool_new", "spool_load"]
    assert operations(parent) == ["spool_new", "spool_read", "spool_close"]
    assert value(child, "spool_load", "path") == f"file=1 hex={b'from a file'.hex()} document"
    assert value(parent, "spool_read", "file") == f"file=1 hex={b'rom a file'.hex()} document"

    loops = slice_with(slices, "spool_tick")
    assert operations(loops)[2:] == 2 * ["spool_tick"] + 2 * ["spool_feed"] + ["spool_close"]
    assert "returns spool_tick 1 result=0 repeats=1024 span=1" in loops
    assert sum(log.stat().st_size for log in (tmp_path / "logs").iterdir()) < 1 << 20

    documents = {path.name: path.read_bytes() for path in (tmp_path / "out/documents").iterdir()}
    assert {b"pulled in", b"from a file", b"!oops", b"in pieces"} <= set(documents.values())
    stored = [line.split("stored=")[1] for line in pulls if "stored=" in line]
    assert [documents[name] for name in stored] == [b"pulled in"]
    counts = json.loads((tmp_path / "out/recorded.json").read_text())
    assert (counts["programs"], counts["slices"]) == (1, len(slices))
    assert counts["documents"] == len(documents)

    refused = subprocess.run(
        [RECORDER, "instrument", "api.json", "src", "client", "sample.txt", "out.bc"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert refused.returncode == 1 and "sample.txt is not bitcode" in refused.stderr


def test_a_header_only_class_is_recorded_through_exceptions_and_threads(tmp_path):
    status, (lines,) = record(tmp_path, {"ledger.h": LEDGER_HPP}, "c++", {"use.cc": LEDGER_TEST})
    assert status == 0
    assert operations(lines) == ["Book_new", *3 * ["Book_add"], "Book_next", "Book_count"]
    assert value(lines, "Book_new", "pages") == "number=7"
    assert value(lines, "Book_add", "line") == f"bytes hex={b'first'.hex()} document"
    assert value(lines, "Book_add", "blank") == "number=2"
    assert value(lines, "Book_count", "this") == "object=2"
    assert value(lines, "Book_count", "text") == f"bytes hex={b'four'.hex()}"
    assert [line for line in lines if line.startswith("returns Book_add")] == [
        "returns Book_add 1 result=5",
        "returns Book_add 1 result=0 thrown",
        "returns Book_add 1 result=7",
    ]
    assert "returns Book_count 1 result=1" in lines
    assert "gives Book_next result 2 0 owned ledger::Book" in lines
    assert lines[-1] == "releases 2 delete"
