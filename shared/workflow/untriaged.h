/* The crashes of a job that have no verdict yet. Nothing here does I/O. */
#pragma once

#include "base/json.h"

/* Where the output folder has the input of each distinct crash. */
#define UNTRIAGED_INPUTS "fuzz/out/artifacts"

/*
 * One row for each signature, whether it is in triage, queued for it or waiting for a trial:
 * `signature`, `fuzzer`, `artifact` (the input in its step's folder), `input` (where the summary
 * copies that) and `error` (why its triage failed). `open` has the unfinished steps, or is NULL.
 */
Json *untriaged_list(const Json *state, const Json *open);
