/*
 * fuzz/constraints.json: the rules that the operations harness obeys when it calls the library.
 *
 * It is an array of rows {operation, argument, rule, value, source, because}, which the planner and
 * the trials add to and users edit. docs/trials.md lists the rules. The operations harness reads
 * them when it starts, so a change needs no rebuild: from CONSTRAINTS_VARIABLE if that is set, else
 * from the file named as its program with CONSTRAINTS_SUFFIX, else from its own source.
 */
#pragma once

#include "step/step.h"

/* The harness that obeys them. */
#define OPERATIONS_FUZZER "fuzz_operations"
#define CONSTRAINTS_FILE "constraints.json"
#define CONSTRAINTS_VARIABLE "HARNESS_RULES"
#define CONSTRAINTS_SUFFIX ".rules"
/* The rows that a later job takes over: in an output folder, and in a folder of inputs. */
#define CONSTRAINTS_LEARNED "fuzz/out/learned.json"
#define CONSTRAINTS_LEARNED_IN_CORPUS ".learned.json"
#define CONSTRAINTS_MAX_ROWS 2000

/* The sources of a row. One with none is the user's, unless its reason names a crash. */
#define CONSTRAINT_TRIAL "trial"
#define CONSTRAINT_OBSERVED "observed"

/* Fails with FAULT_INVALID and a message that names the row at fault. */
MUST_CHECK bool constraints_check(const Json *rows, GError **error);
MUST_CHECK bool constraints_check_row(const Json *row, GError **error);

/* The job's latest constraints, checked. At first they are the repository's own, and those that
 * came with --corpus. */
MUST_CHECK Json *constraints_load(const Step *step, GError **error);

/* Appends a copy as a trial's. False if the same rule is there already, or no row fits. */
bool constraints_add(Json *rows, const Json *row);

/* Whether a row states this rule, in any letter case. */
bool constraint_has_rule(const Json *row, const char *rule);

bool constraint_is_from(const Json *row, const char *source);

/* Whether a trial added it on account of a crash. */
bool constraint_names_crash(const Json *row);

/* Reads a value such as "-1..9". False if it is none. */
bool constraint_range(const Json *row, gint64 *least, gint64 *most);

/* Whether the row's argument names another operation. */
bool constraint_is_order(const Json *row);

/* Whether a trial added the row on account of the crash with this signature. */
bool constraint_stems_from(const Json *row, const char *signature);

/*
 * The rows under which a crash with this signature came. Rows are only ever appended, so they are
 * those before its own. Of cured crashes only the first is triaged. One that no rule cured is the
 * latest, and may have got past the cure of another.
 */
Json *constraints_in_force_at(const Json *rows, const char *signature, bool was_cured);

/* A line "operation argument rule" for each checked row, with "-" for no argument. A value
 * follows its rule after "=". */
char *constraints_text(const Json *rows);

/*
 * The operations harness's source with these rows as its own. Its last function, built_in_rules, is
 * written anew; a source without it is copied as it is.
 */
char *constraints_bake(const char *source, const Json *rows);
