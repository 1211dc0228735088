/*
 * All that a node sees of the world.
 *
 * A node is a function from a step to an outcome. It knows nothing of the bus, the database or the
 * node that follows it. It may be run again after any interruption, so it writes only its attempt's
 * own folder and adds to corpora. What it puts in `public` is copied to the same path in the job's
 * output folder when the step is recorded. Later steps read the recorded folder, never that copy.
 */
#pragma once

#include "base/language.h"
#include "base/stop.h"
#include "config/config.h"
#include "workflow/spec.h"
#include "workflow/state.h"
#include "workspace/sharing.h"

typedef enum {
    LEVEL_INFO,
    LEVEL_WARN,
    LEVEL_ERROR,
} LogLevel;

typedef enum {
    CATEGORY_WORKFLOW,
    CATEGORY_BUILD,
    CATEGORY_DOCKER,
    CATEGORY_TASK,
    CATEGORY_JOB,
    CATEGORY_GENERAL,
    CATEGORY_AGENT,
} LogCategory;

const char *log_level_name(LogLevel level);
const char *log_category_name(LogCategory category);

/* Where a step's log lines and progress go. */
typedef struct {
    void (*log)(void *context, LogLevel level, LogCategory category, const char *line);
    void (*progress)(void *context, const Json *progress);
    void *context;
} StepSink;

typedef struct {
    const char *name; /* unique to the job, step and attempt */
    const char *job_id;
    int number;  /* the job's steps count from 1 */
    int attempt; /* and so do a step's attempts */
    Node node;
    JobSpec spec;
    const char *credentials; /* "user:password" from the source's URL, percent-encoded, or "" */
    const Json *input;       /* from the router */
    const JobState *state;   /* as it was when this attempt began */
    const Json *memory;      /* of the repository's earlier repairs, or NULL */
    double spent_sec;        /* of the job's wall time so far, over all its resumes */
    const Config *config;
    const Stop *stop; /* its deadline is the time that the budget leaves this step */

    const Folder *job;    /* the output folder */
    const Folder *own;    /* this attempt's; its subfolder tmp/ is removed when the step ends */
    const char *own_path; /* the same, relative to `job` */
    const Folder *public; /* own/public */
    StepSink sink;
} Step;

/*
 * `outcome` arrives as OUTCOME_OK with empty facts. Returning false makes it OUTCOME_ERROR or
 * OUTCOME_CANCELLED, by the error's fault; facts and public files are recorded even then.
 */
typedef bool NodeFunction(const Step *step, Outcome *outcome, GError **error);

/* Adds to the job's log. The text may be untrusted: it is made printable and cut. */
void step_log(const Step *step, LogLevel level, LogCategory category, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Replaces what onlookers see of this step. Each call is a database write. */
void step_progress(const Step *step, const Json *progress);

/* The facts of the node's latest recorded step, or NULL if it has none. */
const Json *step_facts(const Step *step, Node node);

#define STEP_PREFERENCES_FILE ".sherpa.yaml"

/* That file of the repository's, checked and with all its keys. NULL if there is none. */
const Json *step_preferences(const Step *step);

/* That of the job's library. The init step, which finds it out, works as for a native one. */
Language step_language(const Step *step);

/* A subfolder of the node's latest recorded step, such as "public/src" of NODE_INIT. */
MUST_CHECK Folder *step_recorded(const Step *step, Node node, const char *path, GError **error);

/* Which files of the checkout may leave the machine. */
MUST_CHECK Sharing *step_sharing(const Step *step, GError **error);

/* In a check's folder, the fuzzers that it built with a patch. */
#define STEP_PATCHED_OUT "out"

/* In the folder of the detectors' turn, what their sandbox writes. Within that are the programs
 * that it has built, and by harness the inputs that make an allocation fail. */
#define STEP_DETECTORS "detectors"
#define STEP_DETECTORS_OUT "out"
#define STEP_DETECTORS_FAILURES "failures"

/* Such a subfolder of their latest turn, or NULL. */
Folder *step_detection(const Step *step, const char *path);

/* The folder to run a fuzzer from: the patched copy's, the detectors' or the build's. */
MUST_CHECK Folder *step_fuzzer_folder(const Step *step, const char *fuzzer, GError **error);

/*
 * Gives each row the key `copy`. A step with that in its input runs the same fuzzer as this one,
 * although a patch may have been adopted meanwhile that would make the crash look unreproducible.
 */
void step_name_copy(const Step *step, Json *crashes);

/*
 * The files and folders directly under fuzz/, other than out/ and corpus/, are the job's "sources":
 * the plan, the recipe, the harnesses. Each has one latest version, from whichever step wrote it
 * last or from the user's edit before a resume.
 */

/* The path of a source's latest version, relative to `step->job`; NULL if there is none. */
char *step_source_path(const Step *step, const char *name);

/* Reads it as JSON. Fails with FAULT_NOT_FOUND if there is none. */
MUST_CHECK Json *step_source_json(const Step *step, const char *name, GError **error);

/* Copies the latest version of every source into a folder. */
MUST_CHECK bool step_gather_sources(const Step *step, const Folder *into, GError **error);
