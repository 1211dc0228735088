/*
 * What a model may ask for. An action is a JSON object whose member "action" names its kind.
 * docs/safe-fix.md gives the syntax. Pure.
 */
#pragma once

#include "base/json.h"

#define ACTION_MAX_BYTES (64 << 10)

typedef enum {
    ACTION_LIST_FILES,
    ACTION_READ_FILE,
    ACTION_SEARCH_TEXT,
    ACTION_APPLY_PATCH,
    ACTION_RUN_CHECK,
    ACTION_FINISH,
    ACTION_FIND_SYMBOL,
    ACTION_WRITE_FILE,
    ACTION_COUNT
} ActionKind;

/* A set of kinds. */
#define ACTION_BIT(kind) (1U << (kind))
#define ACTIONS_BASIC (ACTION_BIT(ACTION_FIND_SYMBOL) - 1)

/*
 * The list of the JSON objects that a reply has among whatever else, if each names a kind among
 * `offered`. Their arguments are not checked yet. Fails with FAULT_INVALID.
 */
MUST_CHECK Json *action_read(const char *reply, unsigned offered, GError **error);

/* A call of one of action_tools, as a reply would have the action. */
char *action_of_call(const char *name, const char *arguments);

/* The canonical form: every argument checked and in a fixed order. Fails with FAULT_INVALID. */
MUST_CHECK Json *action_check(const Json *read, GError **error);

/* The following take an action, checked or not. */

ActionKind action_kind(const Json *action);
bool action_writes(const Json *action);

/* The SHA-256 of the whole action. */
char *action_digest(const Json *action);

/* Its path, check or outcome, and nothing of the source. */
char *action_summary(const Json *action);

/* A line and a valid example for each kind of the set. */
char *action_manual(unsigned offered);

/* The set as a Question's tools. */
Json *action_tools(unsigned offered);
