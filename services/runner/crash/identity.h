/*
 * When two crashes are the same.
 *
 * A signature decides which crashes are triaged, so it errs towards telling them apart. An id
 * decides what the user reads, so it leaves out the callers by which a fault was reached. Neither
 * holds an address or a line number: both survive a rebuild and an edit elsewhere in the file.
 */
#pragma once

#include "runner/crash/report.h"

/* The kind and the top three library frames, such as "double-free in drop < clear < parse". */
char *identity_signature(const Report *report);

/* The kind and a hash, such as "double-free-5c1e09ab". It is safe as a file's name. */
char *identity_finding(const Report *report);
