/*
 * The rules that might avoid a crash, so that fuzzing goes on. Nothing here runs anything.
 *
 * That a crash goes under a rule says nothing of whose fault it is. Still, a rule is offered only
 * for the crashes that a harness could cause by breaking it. None enlarges a buffer or adds a
 * terminator: going past a size that was given is always the library's fault.
 */
#pragma once

#include "calls/calls.h"
#include "crash/report.h"

/* The calls in a run's output, with only the first of each operation, since rules are for those. */
Calls *remedies_read_calls(const char *output);

/* The operation that was under way at the crash, or else called last. NULL if none was called. */
const Call *remedies_suspect(const Report *report, const Calls *calls);

/* Whether the operation was called, with an argument of this kind that has these marks. */
bool remedies_has_argument(const Calls *calls, const char *operation, const char *kind,
                           unsigned marks);

/* Its texts outlast the calls. */
typedef struct {
    const char *operation;
    const char *argument; /* "-" for none */
    const char *rule;
    const char *meaning; /* a clause that says what the rule assumes */
    bool skips;          /* it works by leaving a call out */
    bool is_lasting;     /* false if the library checks the very thing that the rule avoids */
    bool must_go_on; /* its operation is the main one, or makes the objects of the one that crashed
                      */
} Remedy;

/* An array of Remedy, the narrowest first. There is a suspect, which may be known to work. */
GArray *remedies_for(const Report *report, const Calls *calls, bool is_known_to_work);

/*
 * For a crash that no remedy avoids: an operation to pause if it may work, or else to turn off. It
 * is NULL if the crash has to stay. `steps` are those of the smallest input.
 */
Remedy remedies_last_resort(const Report *report, const Calls *calls, guint steps,
                            bool is_known_to_work);
