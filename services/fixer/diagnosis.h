/* Reading a failed build's log: what kind of failure it is, and which line tells. Pure. */
#pragma once

#include "base/fault.h"

/* Declare it as: g_auto(Diagnosis) diagnosis = diagnose(log); */
typedef struct {
    const char *kind; /* "infra", "source" or "unknown" */
    const char *code; /* a build_error_code */
    char *cause;      /* the first real error, on one line */
    char *command;    /* the one that gave it; NULL if the log does not say */
    const char *remedy;
    bool lacks_package; /* whether one could mend it */
    /* The same for the same errors, whatever their order, lines, addresses and temporary paths. */
    char *fingerprint;
} Diagnosis;

/* `log` is valid UTF-8. */
Diagnosis diagnose(const char *log);

/* Whether the machine is at fault, so that no edit of the recipe would help. */
bool diagnosis_is_infrastructure(const Diagnosis *diagnosis);

/* The part of a log in which build.py accounts for its failure, or else all of it. */
const char *diagnosis_evidence(const char *log);

void diagnosis_clear(Diagnosis *diagnosis);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Diagnosis, diagnosis_clear)
