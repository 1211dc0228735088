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
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Defines wrap_NAME, which gets every call of NAME, and declares the original as real_NAME. */
#define WRAPPER(result, name, ...)                            \
    result real_##name(__VA_ARGS__) __asm__("__real_" #name); \
    result wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name); \
    result wrap_##name(__VA_ARGS__)

/* Whose code runs. A thread of the library's may run in any phase. */
typedef enum {
    PHASE_SANITIZER, /* before the first constructor */
    PHASE_SETUP,     /* the library's constructors, and LLVMFuzzerInitialize */
    PHASE_ENGINE,    /* from there to the first input */
    PHASE_INPUT,
    PHASE_BETWEEN,
} Phase;

extern volatile Phase sherpa_phase;

/* False in a child of the process that runs the inputs, even in one of vfork. */
bool sherpa_is_fuzzer(void);
/* Runs the harness on one input. */
int sherpa_run(const uint8_t *data, size_t size);
/* Gives the library's threads and children some seconds to end. */
void sherpa_await_library(void);

void sherpa_signals_start(void);
void sherpa_signals_after_input(void);
void sherpa_signals_in_child(void);
/* If the library's handler has been given a fault, has the sanitizer report it. */
void sherpa_signals_report_fault(void);
/* Tells the engine's clock that a list of inputs is getting on. */
void sherpa_signals_note_progress(void);

/* A copy of the original stderr. */
int sherpa_descriptors_copy_stderr(void);
void sherpa_descriptors_end_setup(void);
void sherpa_descriptors_start(void);
void sherpa_descriptors_after_input(void);

/* Whether HARNESS_SERVER is set. The harness is then initialised in each fork, and not before. */
bool sherpa_server_opens(int *argc, char ***argv);
/* Never returns in a server. */
void sherpa_server_serve(void);

/* These three do nothing unless HARNESS_HISTORY names a file. */
void sherpa_history_start(void);
void sherpa_history_add(const uint8_t *data, size_t size);
void sherpa_history_save(void);
/* Lifts the engine's -max_len if an argument names a list, which it would cut as one input. */
void sherpa_keep_lists_whole(int argc, char **argv);
/* False if the data is no list of inputs. */
bool sherpa_replay_list(const uint8_t *data, size_t size);
