/*
 * Which paths a model may read and write. Pure: it judges the spelling of a path, and desk.h sees
 * to it that no link gives a path another meaning.
 *
 * Globs are read as in .gitignore, in any letter case: `*` and `?` stay within a name, `**` does
 * not, one with no slash inside matches at any depth, and a folder stands for all that is in it.
 */
#pragma once

#include "workspace/sharing.h"

#define GUARD_MAX_PATH_BYTES 1024

typedef struct {
    /* Each is a NULL-terminated list of globs, or NULL. */
    const char *const *writable;  /* NULL is every path that is not protected */
    const char *const *protected; /* besides tests, CI, configuration and lock files */
    const char *const *approval;

    /* If it is set, what it does not share is denied. It must outlive the guard. */
    const Sharing *sharing;
    const char *source;  /* the source's path in the workspace, with a final slash; or "" */
    bool edits_withheld; /* for edits that no model makes */
} GuardRules;

typedef struct Guard Guard;

Guard *guard_new(const GuardRules *rules);
void guard_free(Guard *guard);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Guard, guard_free)

typedef enum {
    VERDICT_ALLOW,
    VERDICT_DENY,
    VERDICT_REQUIRE_APPROVAL,
} GuardVerdict;

typedef struct {
    GuardVerdict verdict;
    const char *reason; /* a constant */
} Ruling;

Ruling guard_judge(const Guard *guard, const char *path, bool writes);

/* That of its rules. */
const Sharing *guard_sharing(const Guard *guard);

/* The path without empty and "." parts; the workspace itself is "". */
char *guard_tidy(const char *path);
