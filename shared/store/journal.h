/*
 * What a transaction tells the world: log lines, events and step announcements. The last two go
 * through the outbox, so they reach the bus if, and only if, the transaction commits.
 */
#pragma once

#include "store/db.h"

#define TOPIC_SUBMIT "sherpa.tasks.submit"
#define TOPIC_REJECTED "sherpa.tasks.rejected"
#define TOPIC_EVENTS "sherpa.events"
#define TOPIC_STEP_PREFIX "sherpa.step."
#define ANNOUNCEMENT_VERSION 1

MUST_CHECK bool journal_log(Db *db, const char *job_id, const char *level, const char *category,
                            const char *line, GError **error);

/* A line of the workflow's own, such as "[wf step=3 last=prepare next=-] -> plan". */
MUST_CHECK bool journal_workflow(Db *db, const char *job_id, int step, const char *last_node,
                                 const char *level, const char *text, GError **error);

/* Appends a CloudEvent to the task's stream. `type` follows "sherpa.", and `data` is an object. */
MUST_CHECK bool journal_event(Db *db, const char *task_id, const char *type, const Json *data,
                              GError **error);

MUST_CHECK bool journal_announce(Db *db, const char *job_id, int step, const char *node,
                                 GError **error);

/* Answers a submission from the bus, under its key, with why it was refused. */
MUST_CHECK bool journal_refusal(Db *db, GBytes *key, const Json *refusal, GError **error);
