/* The words for a job that is under way. Jobs and log lines are as store/views.h describes them. */
#pragma once

#include "base/json.h"

/* "1:05", or "2:01:05" from an hour on. */
char *progress_clock(double seconds);

/* The last part of the job's source. */
char *progress_name(const Json *job);

/* One line for each fuzzer that is running: its coverage and speed. */
GStrv progress_fuzzers(const Json *job);

/* The step, a bar for the budget, and the fuzzers. Empty for a job with no open step. */
GStrv progress_block(const Json *job);

/*
 * A log line as the user should see it, or NULL. The cause of a failure is left to the result, so
 * that it is told once. Beside a live block, only finished steps and warnings are worth a line.
 */
char *progress_log_line(const Json *line, bool beside_block);

/* How many findings the job has, other than the errors of a harness that trials have repaired. */
int progress_findings(const Json *job);
