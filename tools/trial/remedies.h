/*
 * The rules that might avoid a crash, so that fuzzing goes on. Nothing here runs anything.
 *
 * That a crash goes under a rule says nothing of whose fault it is. Still, a rule is offered only
 * for the crashes that a harness could cause by breaking it. None enlarges a buffer or adds a
 * terminator: going past a size that was given is always the library's fault.
 */
#pragma once

#include "trace.h"

typedef struct {
    const char *operation;
    const char *argument; /* "-" for none */
    const char *rule;
    const char *meaning; /* a clause that says what the crash then shows */
    bool skips;          /* it works by leaving a call out */
    bool is_lasting;     /* false if the library checks the very thing that the rule avoids */
} Remedy;

/* An array of Remedy, the narrowest first. The trace has a culprit, which may be known to work. */
GArray *remedies_for(const Report *report, const Trace *trace, bool is_known_to_work);

/* What keeps the harness from a crash that no remedy avoids. */
typedef struct {
    const char *operation; /* NULL if the crash has to stay */
    bool may_work;         /* so it is only paused, and not turned off */
} Evasion;

/* `steps` are those of the smallest input. The culprit may have completed for some other input. */
Evasion remedies_evade(const Report *report, const Trace *trace, guint steps, bool has_completed);
