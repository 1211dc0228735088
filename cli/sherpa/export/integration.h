/* The three files through which OSS-Fuzz or ClusterFuzzLite builds a project. No I/O. */
#pragma once

#include "base/json.h"

/* Beside those files: the harnesses, their recipe, its scripts and the seeds. */
#define INTEGRATION_HARNESSES "fuzz"
#define INTEGRATION_LITE_FOLDER ".clusterfuzzlite"

typedef enum {
    FORMAT_OSS_FUZZ,
    FORMAT_LITE,
} Format;

/* Each text goes into a script as it is, so it must have passed its test below. */
typedef struct {
    Format format;
    const char *name;
    const char *repository; /* "" if the source is copied to a folder called `name` instead */
    const char *contact;    /* or "" */
    const Json *recipe;     /* checked */
} Integration;

/* A project's name as OSS-Fuzz allows it, made from any text. */
char *integration_name(const char *wish);
/* Whether a machine with no credentials could clone it. */
bool integration_is_repository(const char *url);
bool integration_is_contact(const char *address);

/* An object of the files' texts by their names. */
MUST_CHECK Json *integration_files(const Integration *integration, GError **error);
