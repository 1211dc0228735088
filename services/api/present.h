/* Rows of store/tasks.h in the shapes that clients rely on. No I/O. */
#pragma once

#include "base/json.h"
#include "config/config.h"
#include "store/status.h"

/* {total, queued, running, success, error}, from an object of statuses and their numbers. */
Json *present_counts(const Json *statuses);

/* A task's status, from those counts of its children. */
JobStatus present_task_status(const Json *counts);

Json *present_child(const Json *row, const Config *config);

Json *present_list_item(const Json *overview);

/* Takes `children`, an array from present_child, over. */
Json *present_task(const Json *overview, Json *children);
