#include "planner/summary/lessons.h"

#include "constraints/constraints.h"
#include "workflow/findings.h"

static bool may_hide_bug(const JobState *state, const Json *row)
{
    for (const CrashRecord *crash = state->crashes; crash; crash = crash->next) {
        if (constraint_stems_from(row, crash->name) &&
            !finding_has_verdict(crashes_finding(state, crash->finding), VERDICT_HARNESS))
            return true;
    }
    return false;
}

Json *lessons_of(const JobState *state, const Json *constraints)
{
    Json *lessons = json_array();
    json_each (row, constraints) {
        bool stops_calls = constraint_has_rule(row, "off") || constraint_has_rule(row, "paused");
        if (constraint_is_from(row, CONSTRAINT_TRIAL) && constraint_names_crash(row) &&
            !stops_calls && !may_hide_bug(state, row))
            json_append(lessons, json_copy(row));
    }
    return lessons;
}
