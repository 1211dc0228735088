/* A service's own log: one JSON object a line on stderr. What concerns a job goes to its log. */
#pragma once

#include "base/json.h"

/* `fields`, an object or NULL, is added to `time`, `level`, `service` and `message`. */
void log_record(const char *level, const Json *fields, const char *format, ...) G_GNUC_PRINTF(3, 4);

#define log_info(...) log_record("info", NULL, __VA_ARGS__)
#define log_warn(...) log_record("warn", NULL, __VA_ARGS__)
#define log_error(...) log_record("error", NULL, __VA_ARGS__)

/* Lets a loop that keeps failing say so once. One thread at a time; start with a zeroed one. */
typedef struct {
    bool ongoing;
} Trouble;

/* Reports that `activity` has begun to fail, or works again if `error` is NULL. */
void log_trouble(Trouble *trouble, const char *activity, const GError *error);
