"""Libraries that keep state, start threads, fork, or treat the process as their own."""

import json
import os
import subprocess

import pytest
from rigs.findings import bugs, move, reproduce
from rigs.libraries import HARNESS, HEADER
from rigs.model import FINISH, ScriptedModel, check, patch
from rigs.sherpa import counted, run, sherpa, write_tree

PRELUDE = """\
#define _GNU_SOURCE
#include "tally.h"
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
static volatile int sink;
#define IS(word) (size == sizeof word - 1 && memcmp(data, word, size) == 0)
"""
REMEMBERING = """\
static char *volatile session;
static const unsigned char *volatile name;
static void use_session(void)
{
    sink = session ? *session : 0;
}
static void *flush_later(void *buffer)
{
    usleep(30000);
    return memset(buffer, 0, 4 + sink);
}
static void in_child(void)
{
    char *volatile block = malloc(2);
    close(2);
    block[2] = 0;
}
static void read_name(void)
{
    sink = name ? *name : 0;
}
static void give_up(void)
{
    _exit(0);
}
int tally_parse(const unsigned char *data, size_t size)
{
    pthread_t thread;
    if (IS("quit!"))
        give_up();
    if (IS("close-the-session"))
        free(session = malloc(1));
    if (IS("use-the-session-now"))
        use_session();
    if (IS("keep-this-as-the-name"))
        name = data;
    if (IS("read-the-name-that-was-kept"))
        read_name();
    if (IS("fork")) {
        if (fork() == 0)
            in_child();
        wait(NULL);
    }
    if (IS("flush-in-a-thread-of-its-own-later")) {
        char *buffer = malloc(8);
        pthread_create(&thread, NULL, flush_later, buffer);
        pthread_detach(thread);
        free(buffer);
    }
    return 0;
}
"""
WORDS = [
    *["fork", "quit!", "close-the-session", "use-the-session-now", "keep-this-as-the-name"],
    *["read-the-name-that-was-kept", "flush-in-a-thread-of-its-own-later"],
]
# Every input does all of this, and none of it is a fault.
UNRULY = """\
static sigjmp_buf probe;
static char *page;
static volatile int heard;
static void hear(int number) { heard++; }
static void leave(int number) { _exit(1); }
static void end_probe(int number) { siglongjmp(probe, 1); }
static void unguard(int number) { mprotect(page, 1, PROT_READ | PROT_WRITE); }
__attribute__((constructor)) static void set_up(void) { signal(SIGALRM, leave); }

static void take_signals(void)
{
    int ends[2], requests[] = {SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_UNBLOCK, &all, NULL);
    signal(SIGPIPE, SIG_DFL);
    if (pipe(ends) == 0 && close(ends[0]) == 0 && write(ends[1], "x", 1) < 0)
        close(ends[1]);
    heard = 0;
    for (int i = 0; i < 5; i++) {
        signal(requests[i], hear);
        raise(requests[i]);
        signal(requests[i], leave);
    }
    alarm(0);
    signal(SIGILL, end_probe);
    if (!sigsetjmp(probe, 1))
        __builtin_trap();
    page = page ? page : mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(page, 1, PROT_NONE);
    signal(SIGSEGV, unguard);
    *(volatile char *)page = 1;
    signal(SIGSEGV, leave);
    signal(SIGFPE, leave);
    if (heard != 5)
        abort();
    sigprocmask(SIG_BLOCK, &all, NULL);
}
static void become_daemon(void)
{
    for (int descriptor = 0; descriptor < 100; descriptor++)
        close(descriptor);
    sink = chdir("/") + umask(0777) + !freopen("/dev/null", "w", stderr) + fclose(stderr);
    dup2(open("/dev/null", O_RDWR), 2);
    pid_t child = fork();
    if (child == 0 && sink++ % 2)
        exit(3);
    if (child > 0)
        waitpid(child, NULL, 0);
}
int tally_parse(const unsigned char *data, size_t size)
{
    static int calls;
    take_signals();
    if (calls++ < 2)
        become_daemon();
    for (int i = 0; i < 8; i++) {
        int leaked = open("/dev/null", O_RDONLY);
        if (leaked < 0 || leaked >= 1024)
            abort();
    }
    const char *fault = getenv("TALLY_FAULT") ? getenv("TALLY_FAULT") : "";
    if (*fault == 'w')
        *(volatile char *)0x12345678 = 0;
    if (*fault == 'c')
        *(volatile char *)"constant" = 0;
    if (*fault == 'e')
        _Exit(3);
    if (*fault == 'q')
        quick_exit(0);
    while (*fault == 's')
        sink++;
    if (size != 6 || memcmp(data, "share", 5) != 0)
        return -1;
    int value = 100 / data[5];
    return value;
}
"""


def fuzz(folder, source, seeds, *flags, **options):
    files = {"tally.h": HEADER, "tally.c": PRELUDE + source, "fuzz/fuzz_tally.c": HARNESS}
    # A list of inputs is replayed whole, although it is longer than this.
    files["fuzz/fuzz_tally.options"] = "[libfuzzer]\nmax_len = 40\n"
    corpus = write_tree(folder / "seeds", {str(n): seed for n, seed in enumerate(seeds)})
    library = write_tree(folder / "library", files)
    flags += ("--corpus", corpus, "--harnesses=existing")
    return run(library, folder / "out", *flags, **options)


def listed(*entries):
    return "#fuzzer-inputs 1\n" + "".join(f"{n} {len(it)}\n{it}\n" for n, it in entries)


@pytest.fixture(scope="module")
def remembering(tmp_path_factory):
    env = counted(300)
    folder = tmp_path_factory.mktemp("remembering")
    job = fuzz(folder, REMEMBERING, WORDS, "--report-only", "--time=0", env=env)
    assert job.status == 1, job.text
    return job


def finding_in(job, function):
    (finding,) = [it for it in job.summary["findings"] if it["function"] == function]
    return finding, (job.out / finding["input"]).read_text("latin-1")


def test_a_fault_that_takes_two_inputs_is_a_bug_with_just_those(remembering):
    finding, text = finding_in(remembering, "use_session")
    assert (finding["verdict"], finding["kind"]) == ("bug", "heap-use-after-free")
    assert text == listed((1, "close-the-session"), (1, "use-the-session-now"))
    page = (remembering.out / finding["dir"] / "crash_info.md").read_text()
    assert "Entry 1, of 17 bytes" in page and "Entry 2, of 19 bytes" in page
    assert "It takes 2 inputs" in (remembering.out / "report.html").read_text()
    assert sherpa("reproduce", remembering.out / finding["dir"]).status == 1


def test_a_fault_in_a_late_thread_or_a_child_is_a_bug(remembering):
    finding, text = finding_in(remembering, "flush_later")
    assert finding["verdict"] == "bug"
    assert text == listed((1, "flush-in-a-thread-of-its-own-later"))
    finding, text = finding_in(remembering, "in_child")
    assert (finding["verdict"], text) == ("bug", "fork")


def test_a_call_of_underscore_exit_is_a_bug(remembering):
    finding, text = finding_in(remembering, "give_up")
    assert (finding["verdict"], finding["kind"], text) == ("bug", "unexpected-exit", "quit!")


def test_a_pointer_into_an_earlier_input_is_the_harness_error(remembering):
    assert finding_in(remembering, "read_name")[0]["verdict"] == "harness_error"


def test_the_script_of_a_list_sees_a_correction_and_refuses_a_damaged_list(remembering, tmp_path):
    moved = move(remembering.out, tmp_path / "moved")
    folder = moved / finding_in(remembering, "use_session")[0]["dir"]
    corrected = REMEMBERING.replace("free(session = malloc(1))", "session = NULL")
    (moved / "src/tally.c").write_text(PRELUDE + corrected)
    assert reproduce(folder / "reproduce.py").returncode == 0
    (folder / "input").write_bytes((folder / "input").read_bytes()[:-3])
    assert reproduce(folder / "reproduce.py", "--no-build").returncode == 2


def test_a_table_that_overflows_after_100000_calls_is_a_bug_and_a_larger_one_no_patch(tmp_path):
    source = """\
static volatile char table[100000];
static int calls;
int tally_parse(const unsigned char *data, size_t size)
{
    table[calls++] = 1;
    return size > 0 && *data == ',';
}
"""
    script = [
        *[patch("src/tally.c", "] = 1", "] = 2"), check("replay")],
        *[patch("src/tally.c", "100000", "110000"), check("refuzz")],
        *[patch("src/tally.c", "calls++", "calls++ % 110000"), check("refuzz"), FINISH],
    ]
    with ScriptedModel(script) as model:
        env = {**model.env, **counted(120_000)}
        job = fuzz(tmp_path, source, [","], "--time=0", env=env)
    (finding,) = bugs(job)
    assert (job.out / finding["input"]).read_bytes().startswith(b"#fuzzer-inputs 1\n100001 ")
    details = json.loads((job.out / finding["dir"] / "finding.json").read_text())
    assert details["listed_inputs"] == 100001
    heard = "\n".join(model.heard)
    assert "the finding's input still fails" in heard and "the crash comes back" in heard
    assert "% 110000" in (job.out / finding["patch"]["path"]).read_text()


@pytest.fixture(scope="module")
def unruly(tmp_path_factory):
    env = counted(1500)
    folder = tmp_path_factory.mktemp("unruly")
    return fuzz(folder, UNRULY, ["share5", "share\0", "other"], "--time=0", env=env)


def test_a_library_that_takes_over_the_process_is_fuzzed_measured_and_patched(unruly):
    assert (unruly.status, unruly.summary["run_error_kind"]) == (1, ""), unruly.text
    (finding,) = unruly.summary["findings"]
    assert (finding["verdict"], finding["kind"]) == ("bug", "integer-divide-by-zero")
    results = {it["name"]: it["result"] for it in finding["patch"]["checks"]}
    assert [results[name] for name in ("replay", "behaviour", "refuzz")] == ["passed"] * 3
    annotated = (unruly.out / "coverage/annotated/tally.c.txt").read_text()
    (last,) = [line for line in annotated.splitlines() if "int leaked" in line]
    assert int(last.split(":")[0].strip(" *")) >= 8 * 3


@pytest.mark.parametrize(
    ("data", "words"),
    [
        *[("wild", "SEGV on"), ("constant", "SEGV on"), ("spin", "timeout after")],
        *[("exit", "fuzz target exited"), ("quick", "fuzz target exited")],
    ],
)
def test_its_handlers_and_its_mask_hide_no_fault_hang_or_exit(unruly, tmp_path, data, words):
    path = write_tree(tmp_path, {"input": data}) / "input"
    command = [unruly.out / "fuzz/out" / unruly.summary["run_details"][0]["fuzzer"], "-timeout=1"]
    options = {"env": {**os.environ, "TALLY_FAULT": data}, "cwd": tmp_path, "timeout": 60}
    done = subprocess.run([*command, path], capture_output=True, text=True, **options)
    assert done.returncode != 0 and words in done.stderr and "in tally_parse" in done.stderr
