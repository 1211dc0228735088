/*
 * What every fuzzer has between its engine and its harness.
 *
 * The engine shares a process with the library, which may take over its signals, close its stderr,
 * use up its descriptors or fork it. The linker's --wrap sends such calls here, so an input that
 * makes none costs no system call. Shared libraries are not linked here, and so go unseen.
 *
 *   entry.c        runs each input, and sees the process and its children end
 *   signals.c      shares signals between the engine and the library
 *   descriptors.c  keeps the engine's descriptors open, and closes leaked ones
 *   inputs.c       remembers the inputs of a process, and replays such a list
 *   server.c       replays inputs for a trial, in forks of one started fuzzer
 *   survival.c     goes on fuzzing after a crash
 *   faults.c       sees a crash before it is reported
 *   places.c       tells whether two crashes are at the same place
 *   allocations.c  makes the allocation fail that an input names
 *   blocks.c       writes off the memory of inputs that were left, and of known leaks
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Defines wrap_NAME, which gets every call of NAME, and declares the original as real_NAME. */
#define WRAPPER(result, name, ...)                            \
    result real_##name(__VA_ARGS__) __asm__("__real_" #name); \
    result wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name); \
    result wrap_##name(__VA_ARGS__)

/*
 * The same for a function of up to eight words, `a` to `h`, which need not exist. It does `action`
 * and then becomes the original, so that no stack shows it.
 */
#define WORDS size_t a, size_t b, size_t c, size_t d, size_t e, size_t f, size_t g, size_t h
#define TAIL_WRAPPER(result, name, action)                                    \
    __attribute__((weak)) WRAPPER(result, name, WORDS)                        \
    {                                                                         \
        action;                                                               \
        __attribute__((musttail)) return real_##name(a, b, c, d, e, f, g, h); \
    }

/* Whose code runs. A thread of the library's may run in any phase. */
typedef enum {
    PHASE_SANITIZER, /* before the first constructor */
    PHASE_SETUP,     /* the library's constructors, and LLVMFuzzerInitialize */
    PHASE_ENGINE,    /* from there to the first input */
    PHASE_INPUT,
    PHASE_BETWEEN,
} Phase;

/* A place is a number other than 0, whose remainder by CRASH_KINDS is its kind. */
typedef uint64_t Place;
typedef enum {
    CRASH_READ,
    CRASH_WRITE,
    CRASH_MISUSE, /* any other failed check */
    CRASH_ALLOCATION,
    CRASH_SIGNAL,
    CRASH_RECURSION,
    CRASH_EXIT,
    CRASH_HANG,
    CRASH_LEAK,
    CRASH_KINDS
} CrashKind;

#define MISUSE(which) sherpa_survive(CRASH_MISUSE, which)
/* Of CPU time, while a fuzzer survives its crashes. */
#define TICKS_A_SEC 250

extern volatile Phase sherpa_phase;
/* The original stderr. */
extern int sherpa_report_descriptor;

/* False in a child of the process that runs the inputs, even in one of vfork. */
bool sherpa_is_fuzzer(void);
/* Runs the harness on one input. */
int sherpa_run(const uint8_t *data, size_t size);
/* Gives the library's threads and children some seconds to end. */
void sherpa_await_library(void);
/* What follows each input, whether it has returned or was left. */
void sherpa_end_input(void);
/* Whether this is the process that runs the inputs, and the library has no thread in it. */
bool sherpa_is_alone(void);
/* As fork, but the library sees nothing of it, and the copy takes itself for the fuzzer. */
pid_t sherpa_copy_process(void);
/* With no report and no check for leaks. */
_Noreturn void sherpa_end_process(int status);
double sherpa_seconds_now(void);

void sherpa_signals_start(void);
void sherpa_signals_after_input(void);
void sherpa_signals_in_child(void);
/* If the library's handler has been given a fault, has the sanitizer report it. */
void sherpa_signals_report_fault(void);
/* Tells the engine's clock that a list of inputs is getting on. */
void sherpa_signals_note_progress(void);
/* From here on survival.c sees faults and ticks. Gives the signals that are blocked. */
void sherpa_signals_watch(sigset_t *mask);
void sherpa_signals_after_jump(const sigset_t *mask);

/* A copy of the original stderr. */
int sherpa_descriptors_copy_stderr(void);
void sherpa_descriptors_end_setup(void);
void sherpa_descriptors_start(void);
void sherpa_descriptors_after_input(void);

/* Whether HARNESS_SERVER is set. The harness is then initialised in each fork, and not before. */
bool sherpa_server_opens(int *argc, char ***argv);
/* Never returns in a server. */
void sherpa_server_serve(void);

/* These do nothing unless HARNESS_HISTORY names a file. */
void sherpa_history_start(void);
void sherpa_history_add(const uint8_t *data, size_t size);
void sherpa_history_drop_last(void);
void sherpa_history_save(void);
/* To a file whose name ends in the place, and the history goes on. */
void sherpa_history_save_for(Place place);
void sherpa_history_forget(void);
/* Lifts the engine's -max_len if an argument names a list, which it would cut as one input. */
void sherpa_keep_lists_whole(int argc, char **argv);
/* Runs the harness on a copy of the data. */
void sherpa_replay_entry(const uint8_t *data, size_t size);
/* False if the data is no list of inputs. */
bool sherpa_replay_list(const uint8_t *data, size_t size);

void sherpa_survival_read_flags(int argc, char **argv);
void sherpa_survival_start(void);
/* As sherpa_run, but -1 for an input that was left. */
int sherpa_survival_run(const uint8_t *data, size_t size);
/* Says whether this thread's input may be left, and returns whether it might. */
bool sherpa_survival_arm(bool may_leave);
bool sherpa_may_survive(void);
/* Leaves the input. It returns only where the crash is to take its course. */
void sherpa_survive(CrashKind kind, uint64_t detail);
/* Leaves the input if it hangs, or returns true for the engine to report it. */
bool sherpa_survival_on_tick(void);
/* Does not return from a fault in the search for a place. */
void sherpa_survival_on_fault(void);
/* Before a crash ends the process. */
void sherpa_survival_on_end(void);
/* Whether time that passes is no input's. */
bool sherpa_survival_is_busy(void);
/* Prints how often each known place was met. */
void sherpa_survival_tally(void);
bool sherpa_knows_kind(CrashKind kind);
/* Counts a hit if the place is known. */
bool sherpa_count_known(Place place);
/* Has the engine save the input. False where the process is to end with that. */
bool sherpa_report_leak(Place place);

/* A limit of 0 is none. */
void sherpa_faults_start(size_t allocation_limit);
void sherpa_faults_on_signal(int number, const void *address);

/* The library's sources lie beneath the same top folder as the harness's. */
bool sherpa_places_start(const char *harness);
/* These two give 0 where a place cannot be told. `detail` tells crashes of one kind apart. */
Place sherpa_place_here(CrashKind kind, uint64_t detail);
Place sherpa_place_of_block(const void *block);
/* 0 unless a function of the library is on the stack. */
Place sherpa_place_in_library(void);

/* False unless the data names an allocation that is to fail, or HARNESS_SURVEY is set. */
bool sherpa_replay_failure(const uint8_t *data, size_t size);

bool sherpa_blocks_start(void);
void sherpa_blocks_begin_input(void);
/* Writes off the blocks of known leaks, or all of an input that was left. */
void sherpa_blocks_end_input(void);
void sherpa_blocks_abandon(void);
/* In bytes, with the sanitizer's own. */
size_t sherpa_blocks_written_off(void);
