/* The sums and shares that several reports state. */
#pragma once

#include "base/json.h"

static inline double tally_sum(const Json *rows, const char *key)
{
    double sum = 0;
    json_each (row, rows)
        sum += json_get_number(row, key);
    return sum;
}

/* Of all the rows of a summary's `run_details`. */
static inline double tally_executions(const Json *details)
{
    return tally_sum(details, "final_iteration");
}

static inline double tally_percent(double part, double whole)
{
    return whole > 0 ? 100 * part / whole : 0;
}
