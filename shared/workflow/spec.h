/* What a job was asked to do, with every default filled in. Only a resume changes it. */
#pragma once

#include "base/json.h"

/*
 * A view of the stored JSON object, whose keys are these fields' names. No string is NULL: one that
 * was not given is empty. A time of 0 is unlimited.
 */
typedef struct {
    const char *source; /* a Git URL without credentials, or the absolute path of a folder */
    const char *ref;
    const char *base; /* the revision before a change that the job is about */
    const char *subdir;
    const Json *targets;   /* names of the functions to fuzz; none means all */
    const char *harnesses; /* "generated", "existing" or "both" */
    /* Absolute paths of the user's own folders. Only `sherpa run` sets them, never a request. */
    const char *harness_dir;
    const char *corpus_dir;
    const Json *baseline;     /* the ids and fingerprints of bugs that are known */
    const Json *suppressions; /* lines as in suppression.h */
    bool fresh;               /* it takes no corpus from its project's earlier jobs */
    /* From its project: the output folders to start from, as jobs store them, and the ids of the
     * findings that a user has decided on. */
    const Json *earlier;
    const Json *decided;
    bool report_only;
    const char *detect; /* as for detectors_parse */
    const char *model;  /* a name at the operator's endpoint, in place of the default one */
    int max_len;        /* of a fuzzer's input, in bytes; 0 lets Sherpa choose */

    double total_sec; /* wall time of the whole job */
    double round_sec; /* wall time of one round of fuzzing */
    double fuzz_sec;  /* CPU time of all fuzzers together */
    int fuzz_runs;    /* executions of each fuzzer, which make the job repeatable; or 0 */
    int fuzz_seed;    /* 0 is a random one */
    int parallel;     /* slots: turns at a time */

    const char *image;     /* a Docker image in place of the runtime image */
    bool build_images;     /* build the runtime image if the daemon lacks it */
    bool force_build;      /* and even if it has it */
    bool build_java_image; /* the same two for Java's */
    bool force_java_build;

    /* Saved settings that replace the worker's own, even when empty. NULL replaces nothing. */
    const char *git_mirrors;
    const char *http_proxy;
    const char *https_proxy;
    const char *no_proxy;
    const char *proxy_host;

    const char *oss_fuzz_dir; /* a checkout of OSS-Fuzz that may supply existing harnesses */
    const char *oss_fuzz_url; /* where to clone it from if it is missing; empty means not to */
    bool force_clone;         /* clone it even if it is there */
} JobSpec;

/* The result borrows from `stored`. */
JobSpec spec_view(const Json *stored);

/* Takes from a repository's preferences, which may be NULL, what the request has left open. */
void spec_complete(JobSpec *spec, const Json *preferences);

/* Whether members to replace in a stored spec, which may be NULL, name a time. */
bool spec_gives_time(const Json *changes);

/* Replaces them. `unlimited_round_sec` is the setting. */
void spec_change(Json *stored, const Json *changes, double unlimited_round_sec);

Json *spec_to_json(const JobSpec *spec);
