/* What differs between languages. */
#pragma once

#define PROFILE_NAMES "generic|python|c|javascript|java|go|rust"

typedef struct {
    const char *name;
    const char *const *protected; /* globs, besides those of guard.h; or NULL */
    const char *failure_pattern;  /* see failure_read */
} Profile;

/* `name` is one of PROFILE_NAMES. */
const Profile *profile_named(const char *name);
