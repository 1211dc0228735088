/*
 * The folders that a fuzzer works in for one turn.
 *
 * The job's corpus is mounted read-only, and the seeds are links into it: that starts a turn
 * without copying, and lets it leave out a seed that crashes. What the fuzzer finds goes to a
 * folder of its own, from which scratch_sync adds it to the job's corpus. scratch_take_in goes the
 * other way, so turns of one fuzzer share their finds, on whichever runner they are.
 */
#pragma once

#include "runner/fuzzer.h"
#include "sandbox/sandbox.h"
#include "step/step.h"

#define SCRATCH_FOUND_MOUNT "/work/found"
#define SCRATCH_SEEDS_MOUNT "/work/seeds"
#define SCRATCH_ARTIFACTS_MOUNT "/work/artifacts"
#define SCRATCH_SEED_LIST ".list"
#define SCRATCH_MOUNTS 4

typedef struct Scratch Scratch;

/* `left_out` is an array with the SHA-1 of each seed that is not to be run. */
MUST_CHECK Scratch *scratch_open(const Step *step, const Fuzzer *fuzzer, const Json *left_out,
                                 GError **error);

/* Records the finds that were synced, and removes the folders with whatever was not. */
void scratch_close(Scratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_close)

void scratch_mounts(const Scratch *scratch, SandboxMount mounts[static SCRATCH_MOUNTS]);

/* The job's corpus for this fuzzer. */
const Folder *scratch_corpus(const Scratch *scratch);

const Folder *scratch_artifacts(const Scratch *scratch);

/* It is safe while the fuzzer runs. */
MUST_CHECK bool scratch_sync(Scratch *scratch, GError **error);

/* Puts what other steps have added to the job's corpus where the running fuzzer reads it. */
MUST_CHECK bool scratch_take_in(Scratch *scratch, GError **error);

/* Adds all that was found, whatever its name. Nothing may be writing to the folder. */
MUST_CHECK bool scratch_take_found(const Scratch *scratch, GError **error);

/*
 * Makes seeds of what was found, and lists all seeds in SCRATCH_SEED_LIST among them, as
 * -seed_inputs reads it. A fuzzer then takes them in one order on every file system.
 */
MUST_CHECK bool scratch_list_seeds(const Scratch *scratch, int *count, GError **error);

/* The seeds that the job's corpus still has, smallest first. */
GStrv scratch_seeds_by_size(const Scratch *scratch);

/* Keeps the input with this SHA-1 from the next launch. False if that would not have run it. */
bool scratch_leave_out(const Scratch *scratch, const char *hash);

/* Removes and returns the input that the fuzzer has saved under this name; NULL if there is none.
 */
GString *scratch_take_named(const Scratch *scratch, const char *name);

/* The input that the fuzzer saved as it died, or NULL. Empties the folder of artifacts. */
GString *scratch_take_artifact(const Scratch *scratch, char **name);
