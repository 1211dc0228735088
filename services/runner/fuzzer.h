/* One of the job's fuzzers, as the latest build step left it. */
#pragma once

#include "calls/input.h"
#include "libfuzzer/sanitizers.h"
#include "recipe/recipe.h"

/* Where a sandbox has the folder of the built fuzzers. */
#define FUZZER_OUT_MOUNT RECIPE_FUZZ_MOUNT "/out"
/* Beside a crashing input in a run's folder, this file has what the fuzzer printed. */
#define FUZZER_LOG_SUFFIX ".log"
/* Where users find the crashing inputs. */
#define FUZZER_ARTIFACTS "fuzz/out/artifacts"
#define FUZZER_MAX_ARTIFACT_BYTES (64 << 20)

typedef struct LanguageTraits LanguageTraits;

typedef struct {
    const char *name;
    const LanguageTraits *traits;
    Json *options; /* of its harness */
    FuzzerLimits limits;
    Folder *out;
    char *program;           /* in a sandbox; NULL if the latest build lacks it */
    char *dictionary;        /* in a sandbox, or NULL if it has none */
    char *harness_name;      /* see workflow/variant.h */
    char *harness;           /* its source, relative to fuzz/ */
    char *method;            /* its entry point, if the source has several; else "" */
    const char *replay_flag; /* that speeds up the replays of the crash in hand; or NULL */
    bool is_slow;            /* each run of the crash in hand takes seconds */
    InputLayout layout;
    char *rules; /* the latest constraints as text; NULL unless it is of the operations harness */
} Fuzzer;

/* The one that the step's input names. */
MUST_CHECK Fuzzer *fuzzer_open(const Step *step, GError **error);

/* It borrows the name, and need not be built: a crash can outlast its program. */
MUST_CHECK Fuzzer *fuzzer_describe(const Step *step, const char *name, GError **error);

/* The runtime's options, and the operations harness's rules. */
GStrv fuzzer_environment(const Fuzzer *fuzzer, Purpose purpose);

void fuzzer_close(Fuzzer *fuzzer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fuzzer, fuzzer_close)
