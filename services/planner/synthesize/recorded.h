/* The seeds that come of a recording: the bytes that the library's own programs really passed. */
#pragma once

#include "planner/synthesize/synthesis.h"

/* An array of GBytes, the smallest first. It is empty for a job with no recording. */
GPtrArray *recorded_documents(const Step *step);

/* Adds to an array of GBytes those of the recorded documents that differ most from one another. */
void recorded_add_varied(GPtrArray *documents, const GPtrArray *recorded, const Api *api);

/*
 * An array of GBytes: inputs of the operations harness. Each slice has one with its own document,
 * and each other document goes to a slice that reads one.
 */
GPtrArray *recorded_programs(const Synthesis *synthesis);
