/* Prints calls as straight-line C or C++: what a person would write to make them. */
#pragma once

#include "calls/calls.h"
#include "calls/emit.h"

typedef struct {
    const char *comment;
    bool copies_bytes;    /* every buffer is on the heap, with no byte to spare */
    bool callbacks_print; /* what they are given */
    bool is_lean;         /* with only the called functions' own headers, and no idle call */
    const char *support;  /* whole lines for above main, or NULL */
    const char *opening;  /* a statement for before the first call, or NULL */
} ProgramStyle;

/*
 * A whole program with a main function. The calls have an API and no open value. NULL if they lack
 * something that it takes to print them.
 */
char *calls_print_program(const Calls *all, ProgramStyle style);

/*
 * The statements of a plan. Open values come from the HarnessBytes `input` and `choices`, by the
 * helpers that this adds to the file. False as above.
 */
bool calls_print_open(const Calls *plan, Scope *scope);

/* Adds the helpers harness_cut_choices and harness_choice to the file, unless it has them. */
void print_need_choices(Emitter *file);
