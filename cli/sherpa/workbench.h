/*
 * A scratch folder and a sandbox in which a command builds a job's library anew. The sandbox has
 * `source`, `fuzz` and `work` where build.py expects them, and `work` has the job's packages.
 */
#pragma once

#include "sandbox/sandbox.h"
#include "step/step.h"

/* Where the sandbox has `given`, which it only reads. */
#define WORKBENCH_GIVEN "/work/given"

/* Declare it as: g_auto(Workbench) bench = {0}; */
typedef struct {
    Folder *source, *fuzz, *work, *given;
    Step step;
    Stop stop;
    char *name, *scratch_path;
    Folder *scratch, *packages;
    JobState *state;
    Sandbox *sandbox;
} Workbench;

void workbench_clear(Workbench *bench);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Workbench, workbench_clear)

/* Makes the folders. `spec` says where `step` would fetch a source from, and must outlive it. */
MUST_CHECK bool workbench_make(Workbench *bench, const Config *config, const Json *spec,
                               GError **error);

MUST_CHECK bool workbench_open(Workbench *bench, const Folder *job, Language language,
                               GError **error);

/* Runs a command, which a signal ends. Call signals_hold first. */
MUST_CHECK bool workbench_run(Workbench *bench, const char *const *argv, SandboxResult *result,
                              GError **error);

/*
 * Runs a Python script beside build.py, which gets `question` and leaves an answer as
 * embedded/errand.py describes. If it leaves none, the error has the end of what it printed.
 */
MUST_CHECK Json *workbench_ask(Workbench *bench, const char *script, const Json *question,
                               GError **error);
