/* The inputs that a native fuzzer had run when it died. runner/triage/sequence.h reads them. */
#pragma once

#include "workspace/attempts.h"

/* In a fuzzer's environment, the file to which it saves them. */
#define HISTORY_VARIABLE "HARNESS_HISTORY"
/* That file's name, in the folder of artifacts. */
#define HISTORY_FILE "history"
/* They are kept beside a crashing input, under its name and this. */
#define HISTORY_SUFFIX ATTEMPTS_HISTORY
#define HISTORY_MAX_BYTES (64 << 20)

/* Copies a history to beside the input at `input_path`. A fuzzer may have left none. */
MUST_CHECK bool history_keep(const Folder *from, const char *name, const Folder *to,
                             const char *input_path, GError **error);
