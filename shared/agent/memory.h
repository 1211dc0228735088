/*
 * What failed and what worked, for later runs: an array of notes {topic, worked, text}, oldest
 * first. One that comes from a file may have any shape. Pure.
 */
#pragma once

#include "base/json.h"

#define MEMORY_MAX_NOTES 100

void memory_note(Json *notes, const char *topic, bool worked, const char *text);

/* Whether it is a list of notes and nothing else, so that merging drops no part of it. */
bool memory_is_well_formed(const Json *notes);

/* The notes of both, each once and well formed, without the oldest if they are too many. */
Json *memory_merge(const Json *older, const Json *newer);

/* The latest notes on a topic as lines of untrusted text, or "". */
char *memory_recall(const Json *notes, const char *topic);
