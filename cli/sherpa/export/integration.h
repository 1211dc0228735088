/* The files through which OSS-Fuzz or ClusterFuzzLite builds a project. No I/O. */
#pragma once

#include "base/json.h"

/* Beside those files: the harnesses and the seeds. */
#define INTEGRATION_HARNESSES "fuzz"
#define INTEGRATION_LITE_FOLDER ".clusterfuzzlite"
#define INTEGRATION_WORKFLOW ".github/workflows/clusterfuzzlite.yml"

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
    const Json *way;        /* as embedded/outline.py gives it, or NULL if build.py builds */
} Integration;

/* A project's name as OSS-Fuzz allows it, made from any text. */
char *integration_name(const char *wish);
/* Whether a machine with no credentials could clone it. */
bool integration_is_repository(const char *url);
bool integration_is_contact(const char *address);

/* An object of the files' texts by their names. */
MUST_CHECK Json *integration_files(const Integration *integration, GError **error);

/* The text of INTEGRATION_WORKFLOW. */
MUST_CHECK char *integration_workflow(const Integration *integration, GError **error);

/* {name, folder, fuzzers}: the folders of $SRC with the source and with those files. */
Json *integration_layout(const Integration *integration);
