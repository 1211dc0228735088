/* What prepare and build have in common: a sandbox in which fuzz/build.py runs, and its log. */
#pragma once

#include "recipe/recipe.h"
#include "sandbox/sandbox.h"

typedef struct {
    SandboxMount mounts[2]; /* RECIPE_WORK_MOUNT, and one of the node's own */
} WorkshopSpec;

typedef struct Workshop Workshop;

/*
 * The sandbox sees the checkout, and a fuzz folder of the job's latest sources. It opens with the
 * first command, since a step that finds all in the cache needs none.
 */
MUST_CHECK Workshop *workshop_open(const Step *step, const WorkshopSpec *spec, GError **error);

/*
 * A folder with a program that lies beside this one, or an empty one for NULL. It is a copy,
 * because a Docker daemon sees the job's folder but not where Sherpa is installed.
 */
MUST_CHECK Folder *workshop_copy_tool(const Step *step, const char *name, GError **error);

const Folder *workshop_source(const Workshop *workshop);
const Folder *workshop_fuzz(const Workshop *workshop);

/* A text that changes with the sandbox's compilers, tools and libraries. Ask before they run. */
MUST_CHECK char *workshop_describe_toolchain(Workshop *workshop, GError **error);

/* Adds to the step's log and to fuzz/build_full.log. */
MUST_CHECK bool workshop_log(Workshop *workshop, const char *text, GError **error);

/* Runs a command as sandbox_run does. Even if that fails, its output joins the logs. */
MUST_CHECK bool workshop_run(Workshop *workshop, const SandboxCommand *command,
                             SandboxResult *result, GError **error);

/* Runs build.py on the "library" or the "fuzzers". Sets `rc`, and the outcome if it fails. */
MUST_CHECK bool workshop_build(Workshop *workshop, const Json *recipe, const char *only,
                               const char *const *environment, Outcome *outcome, GError **error);

typedef struct {
    const Json *recipe;
    SandboxMount mount; /* besides the work folder */
    const char *const *environment;
    const char *const *options; /* must choose a stage that runs none of the repository's code */
} WorkshopFetch;

/* Runs build.py in a sandbox of its own that has a network, and reports as workshop_build does. */
MUST_CHECK bool workshop_fetch(Workshop *workshop, const WorkshopFetch *fetch, Outcome *outcome,
                               GError **error);

void workshop_close(Workshop *workshop);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workshop, workshop_close)
