/*
 * The rules that might avoid a crash, and whose fault it is. Nothing here runs anything.
 *
 * That a crash goes under a rule is evidence and no proof, so a rule is offered only for the
 * crashes that a harness could cause by breaking it. None enlarges a buffer or adds a terminator:
 * going past a size that was given is always the library's fault.
 */
#pragma once

#include "trace.h"

typedef struct {
    const char *operation;
    const char *argument; /* "-" for none */
    const char *rule;
    const char *meaning; /* a clause that says what the crash then shows */
    bool skips;          /* it works by leaving a call out */
    bool clears_library; /* false if the library checks the very thing that the rule avoids */
} Remedy;

/* An array of Remedy, the narrowest first. The trace has a culprit, which may be known to work. */
GArray *remedies_for(const Report *report, const Trace *trace, bool is_known_to_work);

/* What is known of a crash that no remedy avoids. */
typedef struct {
    guint steps;        /* in the smallest input that still crashes */
    bool has_completed; /* the culprit has returned for some other input */
} Circumstances;

typedef struct {
    bool blames_library;
    const char *rule; /* "off" or "paused" */
    const char *reason;
    const char *operation; /* that the rule is for; NULL if the crash has to stay */
} Judgement;

Judgement remedies_judge(const Report *report, const Trace *trace, Circumstances circumstances);
