/*
 * Names in a user's exclusions, constraints and suppressions that match nothing.
 *
 * A list of them is an array of rows {message, suppression?}. They fail no job, since a file may
 * outlive a function that it names. The step that can tell sets the fact UNMATCHED_FACT.
 */
#pragma once

#include "step/step.h"

#define UNMATCHED_FACT "unmatched"

/* Looking for the nearest name is slow, so a list takes no more than this and a row that says so.
 */
#define UNMATCHED_MAX_ROWS 50

bool unmatched_is_full(const Json *rows);

/* Adds `where: "name" matches no thing; the nearest is ...`. Returns the new row, or NULL. */
Json *unmatched_add(Json *rows, const char *where, const char *name, const char *thing,
                    const char *nearest);

/* The same for a message of another form. */
Json *unmatched_say(Json *rows, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Sets the step's fact, and logs each row that the node's last step did not have. */
void unmatched_report(const Step *step, const Json *rows, Json *facts);
