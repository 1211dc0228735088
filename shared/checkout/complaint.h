/* What Git's output means when it fails. These functions do no I/O. */
#pragma once

#include "base/fault.h"

typedef enum {
    COMPLAINT_NO_GIT,
    COMPLAINT_DISK_FULL,
    COMPLAINT_REDIRECT,
    COMPLAINT_NOT_SHALLOW, /* the server can only send a whole history */
    COMPLAINT_UNKNOWN_REF,
    COMPLAINT_CREDENTIALS,
    COMPLAINT_SSH,
    COMPLAINT_NO_REPOSITORY,
    COMPLAINT_CERTIFICATE,
    COMPLAINT_UNREACHABLE,
    COMPLAINT_OTHER,
} Complaint;

Complaint complaint_classify(const char *output);

/* The line that best says what went wrong. */
char *complaint_line(const char *output);

/* Fails with the cause and the remedy. `line` is quoted, so it must be fit to show. */
bool complaint_explain(Complaint complaint, const char *location, const char *line, GError **error);

/* The repository's URL that a trace of a request to `location` redirects to, or NULL. */
char *complaint_redirect(const char *trace, const char *location);
