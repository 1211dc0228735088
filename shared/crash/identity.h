/*
 * When two crashes are the same.
 *
 * A signature decides which crashes are triaged, so it errs towards telling them apart. An id
 * decides what the user reads, so it goes by the cause and not by the way there. It holds no
 * address or line number, and so survives a rebuild and an edit elsewhere in the file.
 */
#pragma once

#include "base/json.h"
#include "crash/report.h"

/* The kind and the top three library frames: "double-free in drop:12 < clear:40 < parse". */
char *identity_signature(const Report *seen);

/*
 * The same, but where one instruction stands for several statements and so has no line, it also
 * tells which memory was missed, and by how much.
 */
char *identity_fine_signature(const Report *report);

/* The rest needs the source of the report's frames. */

/* The library's frame whose statement names the finding. NULL if it is named in another way. */
const Frame *identity_frame(const Report *report);

/* A sentence that names that frame if it is not the library's innermost; else NULL. */
char *identity_helper(const Report *report);

/* The kind and a hash, such as "double-free-5c1e09ab". It is safe as a file's name. */
char *identity_finding(const Report *seen);

/*
 * What the fault has in common with its other symptoms: the statement at fault and the one that
 * freed too early; or else its id, and the functions of a recursion or a hang. Two bugs that share
 * one are the same.
 */
GStrv identity_fingerprints(const Report *seen);

/*
 * Coarser ids and fingerprints, which go by the top function and its line and so may stand for
 * several causes. Baselines and suppressions hold them.
 */
GStrv identity_aliases(const Report *seen);

/* Sets `fingerprints` and `aliases` in a finding's row. */
void identity_describe(const Report *report, Json *row);

/*
 * Whether the same calls show one fault at two revisions, between which its function may have been
 * renamed, split or merged with its caller.
 */
bool identity_recurs(const Report *one, const Report *other);
