/* A sandbox in which a script compiles against the built library, and its program runs. */
#pragma once

#include "sandbox/sandbox.h"
#include "step/step.h"

#define WORKBENCH_MOUNT "/work/repro"
#define WORKBENCH_VARIANTS "/work/variants"
#define WORKBENCH_MADE "/work/made"

/* Declare it as: g_auto(Workbench) bench = {0}; */
typedef struct {
    const Step *step;
    Folder *source, *library, *fuzz;
    Folder *variants; /* at WORKBENCH_VARIANTS, what the detectors have built; or NULL */
    Folder *own;      /* at WORKBENCH_MOUNT, and writable */
    Folder *made;     /* if it is set before the bench opens: at WORKBENCH_MADE, and writable */
    Sandbox *sandbox;
} Workbench;

MUST_CHECK bool workbench_open(Workbench *bench, const Step *step, GError **error);

void workbench_clear(Workbench *bench);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Workbench, workbench_clear)

/* False with no error if the step's time ran out before `seconds` had. */
MUST_CHECK bool workbench_run(const Workbench *bench, SandboxCommand command, double seconds,
                              SandboxResult *result, GError **error);

/*
 * Runs a Python script with the fuzz and the work folder and then the arguments. Its output goes
 * to the step's file `log`. False with no error if it fails or finds no time.
 */
MUST_CHECK bool workbench_build(const Workbench *bench, const char *script,
                                const char *const *arguments, const char *log, GError **error);
