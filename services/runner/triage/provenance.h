/* In a job with a base: whether the change has brought a crash, and which of its commits did. */
#pragma once

#include "runner/triage/evidence.h"

/* Declare it as: g_auto(Provenance) provenance = {0}; */
typedef struct {
    bool is_introduced;
    char *commit;   /* that brought it; NULL if that is not known, or the work is uncommitted */
    char *sentence; /* which says all that is known */
} Provenance;

void provenance_clear(Provenance *provenance);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Provenance, provenance_clear)

/* `program` is the finding's, or NULL. */
MUST_CHECK bool provenance_find(const Step *step, const Crash *crash, const char *program,
                                Provenance *provenance, GError **error);
