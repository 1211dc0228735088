/* From what a client asks for to the jobs that are stored. Every way to submit comes through here.
 */
#pragma once

#include "store/jobs.h"

#define REQUEST_MAX_JOBS 1000

typedef struct {
    Json *request;   /* its known fields, without credentials */
    GPtrArray *jobs; /* of NewJob, each with a new id and the folder <slug>-<8 hex> */
} Submission;

/*
 * Checks a request, puts its sources to the address policy, and fills in defaults from `settings`
 * (see settings.h). Fails with FAULT_INVALID or FAULT_TOO_LARGE, and a sentence that names the
 * field.
 */
MUST_CHECK Submission *request_read(const Json *body, const Json *settings, const Config *config,
                                    GError **error);

void submission_free(Submission *submission);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Submission, submission_free)

/* Checks the body of a resume, and returns the members that it replaces in a job's spec. */
MUST_CHECK Json *request_read_resume(const Json *body, GError **error);

/* Whether a request or a setting may name this image. */
MUST_CHECK bool request_check_image(const char *field, const char *image, const Config *config,
                                    GError **error);
