#include "planner/summary/shortfall.h"

#include "constraints/constraints.h"
#include "planner/summary/tally.h"
#include "workflow/conclusion.h"

#define LOW_SHARE 0.25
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

char *shortfall_explain(const Json *summary, const Json *constraints)
{
    const Json *branches = json_get(json_get(summary, "coverage"), "branches");
    if (json_get_number(branches, "covered") >= LOW_SHARE * json_get_number(branches, "total"))
        return g_strdup("");

    g_autoptr(GPtrArray) causes = g_ptr_array_new_null_terminated(0, g_free, true);
    const Json *part = json_first(json_get(summary, "unreached"));
    if (part)
        g_ptr_array_add(
            causes, g_strdup_printf(
                        "%d branches lie behind %s, which did not run because %s (to open it, %s)",
                        json_get_int(part, "branches"), json_get_text(part, "function"),
                        json_get_text(part, "cause"), json_get_text(part, "edit")));
    add_switched_off(causes, constraints);
    const Json *finding = most_met(json_get(summary, "findings"));
    if (json_get_int(finding, "hits") >= SHORTFALL_MANY_HITS)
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
    if (!causes->len)
        g_ptr_array_add(causes,
                        g_strdup("every large function ran; coverage/annotated has the branches "
                                 "that were not taken"));
    return g_strjoinv("; ", (char **)causes->pdata);
}
