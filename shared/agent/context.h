/*
 * What a model reads before it chooses. Pure, so the same history gives the same messages.
 *
 * A history is an array of turns {step, action, summary, code}, of which the latest also have
 * `said` and `heard`: the model's reply and the answer to it.
 */
#pragma once

#include "base/json.h"

/* Untrusted text, redacted and then cut, in a wrapper that nothing in it can close. */
char *context_data(const char *text, const char *key, size_t max_bytes);

/* Takes a turn over, and drops the words of those that are too old to be shown in full. */
void context_add_turn(Json *history, Json *turn);

/*
 * The task, then a line for each older turn, then as many of the latest in full as there is room
 * for. Their contents together have at most `max_bytes`.
 */
Json *context_messages(const char *task, const Json *history, size_t max_bytes);
