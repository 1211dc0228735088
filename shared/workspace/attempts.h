/*
 * Where steps keep their files inside a job's output folder, and how those reach the user.
 *
 * A rename fences nothing, so an attempt writes only a folder of its own, and the transaction that
 * finishes the step records it. The paths that users read are a copy of what is recorded.
 */
#pragma once

#include "workspace/folder.h"

/* Sherpa's own part of an output folder. */
#define ATTEMPTS_ROOT ".sherpa"
#define ATTEMPTS_STEPS ATTEMPTS_ROOT "/steps"
/* Belongs to no step. Its public/ has the originals of steps whose folders are gone. */
#define ATTEMPTS_KEPT ATTEMPTS_STEPS "/000-kept"
/* In an attempt's folder, what it is about to publish. */
#define ATTEMPTS_STAGED "staged"
/* In a repair's folder, its loop. */
#define ATTEMPTS_LOOP "loop.json"
/* Beside a crashing input, the inputs before it lie under its name and this. */
#define ATTEMPTS_HISTORY ".history"
/* In place of a node's name, for a folder of the edits that a resume has taken. */
#define ATTEMPTS_EDITS "edits"

/* An attempt's folder, relative to the output folder. */
char *attempt_path(int step, const char *node, int attempt);

/* The number of the step, in a text that begins with such a path. */
int attempt_step(const char *path);

/* The paths of all attempts that have a folder, in the order of their steps. Edits are none. */
GPtrArray *attempt_list(const Folder *job);

/* The source as the init step fetched it, or NULL. */
Folder *attempt_open_fetched(const Folder *job);

/*
 * Takes from the attempt in `path` what it has staged. One that froze after the database let it
 * publish would otherwise go on when it thaws, over the files of its successor.
 */
void attempt_revoke(const Folder *job, const char *path);

/* Removes the attempt's working files. */
MUST_CHECK bool attempt_tidy(const Folder *own, GError **error);

/* The names under `fuzz_path` that are sources: plans, recipes, harnesses and the like. */
GStrv attempt_sources(const Folder *folder, const char *fuzz_path);

/*
 * Finds the sources that the user added or changed, and copies them to `into`, which then has the
 * shape of an attempt's folder. `recorded` maps names to the folders of their latest versions.
 * An attempt in `unrecorded`, an array of folders, may have died half way through publishing: it
 * is revoked, and a file that it wrote is no edit.
 */
MUST_CHECK GStrv attempt_capture_edits(const Folder *job, const Json *recorded,
                                       const Json *unrecorded, const char *into, GError **error);
