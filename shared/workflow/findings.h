/* Rows of `findings`, as all who show them count and group them. Nothing here does I/O. */
#pragma once

#include "workflow/crashes.h"

/* False for NULL. */
bool finding_has_verdict(const Json *finding, const char *verdict);

/* Whether it is a `bug` or `possible`. */
bool finding_is_reported(const Json *finding);

/* Gives a row what a stored job may lack: its assumption, its program and its provenance. */
void finding_complete(Json *finding);

int findings_count(const Json *findings, const char *verdict);

/* The same for those that the baseline lacks. */
int findings_count_new(const Json *findings, const char *verdict);

/* Those that fail a job: the new bugs, and whatever else a change has brought. */
int findings_count_failing(const Json *findings);

/* Words to follow its name, such as ", in the baseline", or "". */
const char *finding_standing(const Json *finding);

/*
 * The `possible` ones as rows {assumption, if_true[], if_false[], findings[]}, with the new before
 * the known. Findings may reach one function by several operations, and each needs its own item.
 */
Json *findings_by_assumption(const Json *findings);

typedef struct {
    const char *key;       /* of a finding, or of such a row; NULL ends the list */
    const char *condition; /* "If it holds" */
} Settlement;

/* The two ways to settle an assumption. */
const Settlement *findings_settlements(void);
