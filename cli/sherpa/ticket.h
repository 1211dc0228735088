/*
 * What ties an output folder to its job: .sherpa/job.json. Its paths are relative, so the folder
 * can be moved, together with its siblings if one command started several jobs.
 */
#pragma once

#include "store/jobs.h"

typedef struct {
    char *root;  /* the folder that job folders are relative to */
    char *state; /* the folder with the database */
    NewJob *job;
} Ticket;

/*
 * Makes the job's folder ready, and writes its ticket. vacancy.h says which folders it refuses.
 * `state` is relative to `root`.
 */
MUST_CHECK bool ticket_issue(const char *root, const char *state, const NewJob *job,
                             GError **error);

MUST_CHECK Ticket *ticket_read(const char *job_folder, GError **error);

void ticket_free(Ticket *ticket);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ticket, ticket_free)
