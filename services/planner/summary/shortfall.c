#include "planner/summary/shortfall.h"

#include "constraints/constraints.h"
#include "planner/summary/tally.h"
#include "workflow/conclusion.h"

#define LOW_SHARE 0.25
/* A crash costs a restart, so this many take a noticeable part of a job. */
#define MANY_HITS 20
#define SLOW_PER_SEC 300

static const Json *most_met(const Json *findings)
{
    const Json *best = NULL;
    json_each (finding, findings) {
        if (json_get_int(finding, "hits") > json_get_int(best, "hits"))
            best = finding;
    }
    return best;
}

static const Json *largest_unreached(const Json *functions)
{
    const Json *best = NULL;
    json_each (function, functions) {
        if (json_get_number(function, "calls") <= 0 &&
            json_get_int(function, "branches") > json_get_int(best, "branches"))
            best = function;
    }
    return best;
}

/* The latest, since the first rules tend to be about objects that were never of use. */
static void add_switched_off(GPtrArray *causes, const Json *constraints)
{
    const Json *latest = NULL;
    int count = 0;
    json_each (constraint, constraints) {
        if (constraint_has_rule(constraint, "off") || constraint_has_rule(constraint, "paused")) {
            latest = constraint;
            count++;
        }
    }
    if (latest)
        g_ptr_array_add(causes, g_strdup_printf("fuzz/constraints.json stops %d of the harness's "
                                                "operations, such as %s because %s",
                                                count, json_get_text(latest, "operation"),
                                                json_get_text(latest, "because")));
}

char *shortfall_explain(const Json *summary, const char *gap, const Json *functions,
                        const Json *constraints)
{
    const Json *branches = json_get(json_get(summary, "coverage"), "branches");
    if (json_get_number(branches, "covered") >= LOW_SHARE * json_get_number(branches, "total"))
        return g_strdup("");

    g_autoptr(GPtrArray) causes = g_ptr_array_new_null_terminated(0, g_free, true);
    if (*gap)
        g_ptr_array_add(causes, g_strdup(gap));
    add_switched_off(causes, constraints);
    const Json *finding = most_met(json_get(summary, "findings"));
    if (json_get_int(finding, "hits") >= MANY_HITS)
        g_ptr_array_add(causes, g_strdup_printf("%d inputs got no further than the %s in %s",
                                                json_get_int(finding, "hits"),
                                                json_get_text(finding, "kind"),
                                                json_get_text(finding, "function")));
    double seconds = tally_sum(json_get(summary, "run_details"), "wall_sec");
    double executions = tally_executions(json_get(summary, "run_details"));
    if (executions > 0 && executions < SLOW_PER_SEC * seconds) {
        g_autofree char *pace = conclusion_pace(executions, seconds);
        g_ptr_array_add(causes,
                        g_strdup_printf("the pace was only %s, so more --time would help", pace));
    }
    const Json *unreached = largest_unreached(functions);
    if (unreached)
        g_ptr_array_add(causes, g_strdup_printf("no input led to %s in %s, so valid samples in "
                                                "--corpus may help",
                                                json_get_text(unreached, "name"),
                                                json_get_text(unreached, "file")));
    if (!causes->len)
        g_ptr_array_add(causes, g_strdup("every function ran; coverage/annotated has the branches "
                                         "that were not taken"));
    return g_strjoinv("; ", (char **)causes->pdata);
}
