/*
 * When two crashes are the same.
 *
 * A signature decides which crashes are triaged, so it errs towards telling them apart. An id
 * decides what the user reads, so it leaves out the callers by which a fault was reached. It holds
 * no address or line number, and so survives a rebuild and an edit elsewhere in the file.
 */
#pragma once

#include "runner/crash/report.h"

/* The kind and the top three library frames, such as "double-free in drop < clear < parse". */
char *identity_signature(const Report *report);

/* These two need the excerpts of the report's frames. */

/* The kind and a hash, such as "double-free-5c1e09ab". It is safe as a file's name. */
char *identity_finding(const Report *report);

/*
 * The id, and hashes of what the fault would have in common with its other symptoms: the line of a
 * bad access, the line that freed too early, the functions of a recursion or a hang. Two bugs that
 * share one are the same.
 */
GStrv identity_fingerprints(const Report *report);
