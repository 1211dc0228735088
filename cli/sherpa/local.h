/* Seeing jobs through on this machine: the part that `run` and `resume` share. */
#pragma once

#include "sherpa/result.h"
#include "store/jobs.h"

typedef struct LocalRun {
    Config *config;
    const char *root;  /* the folder that job folders are relative to */
    const char *state; /* the folder with the database */
    const char *id;    /* of the task or the job to follow */
    const char *credentials;
    double began_at; /* the command, on clock_monotonic; the budget is charged from then */
    bool json;
    FailOn fail_on;
    /* Stores or resumes the jobs, before any service has started. */
    bool (*queue)(const struct LocalRun *run, Store *store, GError **error);
    void *context;
} LocalRun;

/* In a job's stored spec: its slots are the machine's, and a resume counts them again. */
#define LOCAL_FITS_MACHINE "fits_machine"
#define LOCAL_JOBS_HELP "Fuzz on this many cores (all that the memory allows)"

/* Applies --jobs. Without that and the setting, it goes by the machine. */
MUST_CHECK bool local_choose_slots(Config *config, const char *flag, GError **error);

/* Applies --sandbox, and checks that it works. */
MUST_CHECK bool local_choose_sandbox(Config *config, const char *flag, GError **error);

/* That, and all else that a job needs, before anything is written. */
MUST_CHECK bool local_check_setup(Config *config, const char *sandbox, GError **error);

/* Stores jobs as one task. */
MUST_CHECK bool local_submit(const LocalRun *run, Store *store, const NewTask *task,
                             GError **error);

/* Starts the services, shows progress until the jobs end, and prints their results. */
ExitStatus local_run(const LocalRun *run, GError **error);
