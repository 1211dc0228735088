/*
 * One suppression:
 *
 *     ID               # why
 *     KIND in PLACE    # why
 *
 * ID may also be a fingerprint or an alias. PLACE is a function or a file. "*" and "?" are
 * wildcards in all three, and only PLACE is sensitive to letter case. A line of Sherpa's own output
 * that names a finding is read as the id in it, or else as the kind, the function and the file.
 */
#pragma once

#include "base/json.h"

/* Either `id`, or `kind` and `place`. Declare it as: g_auto(Suppression) suppression = {0}; */
typedef struct {
    char *id;
    char *kind;
    char *place;
    char *file; /* where the function must be; or NULL */
} Suppression;

/* The line must be UTF-8. False if it has no such form. */
MUST_CHECK bool suppression_parse(const char *line, Suppression *suppression);

void suppression_clear(Suppression *suppression);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Suppression, suppression_clear)

/* Whether a line is a comment as a whole. The title of crash_info.md is none. */
bool suppression_is_comment(const char *line);

/* `finding` is a row of `findings`. */
bool suppression_covers(const Suppression *suppression, const Json *finding);

/* The shortest line that means the same. */
char *suppression_text(const Suppression *suppression);
