/* One of the job's fuzzers, as the latest build step left it. */
#pragma once

#include "recipe/recipe.h"

/* Where a sandbox has the folder of the built fuzzers. */
#define FUZZER_OUT_MOUNT RECIPE_FUZZ_MOUNT "/out"
/* Beside a crashing input in a run's folder, this file has what the fuzzer printed. */
#define FUZZER_LOG_SUFFIX ".log"
#define FUZZER_MAX_ARTIFACT_BYTES (64 << 20)

typedef struct {
    const char *name;
    Folder *out;
    char *program;    /* in a sandbox */
    char *dictionary; /* in a sandbox, or NULL if it has none */
    char *harness;    /* its source, relative to fuzz/ */
} Fuzzer;

/* The one that the step's input names. */
MUST_CHECK Fuzzer *fuzzer_open(const Step *step, GError **error);

void fuzzer_close(Fuzzer *fuzzer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fuzzer, fuzzer_close)
