#include "planner/summary/misses.h"

#include "apimodel/name.h"
#include "base/text.h"
#include "preferences/unmatched.h"
#include "suppression/suppression.h"
#include "workflow/findings.h"

/* A suppression that is further than this from every bug is taken to be for one that was not met.
 */
#define MAX_SLIPS 2

static bool covers_any(const char *line, const Json *findings)
{
    g_auto(Suppression) suppression = {0};
    if (!suppression_parse(line, &suppression))
        return false;
    json_each (finding, findings) {
        if (suppression_covers(&suppression, finding))
            return true;
    }
    return false;
}

/* The line that would cover the bug, if this one nearly does. */
static char *correction(const Suppression *suppression, const Json *bug)
{
    if (suppression->id) {
        json_each (print, json_get(bug, "fingerprints")) {
            if (text_distance(suppression->id, json_text(print)) <= MAX_SLIPS)
                return g_strdup(json_text(print));
        }
        const char *id = json_get_text(bug, "id");
        return text_distance(suppression->id, id) <= MAX_SLIPS ? g_strdup(id) : NULL;
    }
    const char *kind = json_get_text(bug, "kind");
    const char *function = json_get_text(bug, "function");
    size_t apart = MIN(text_distance(suppression->place, function),
                       text_distance(suppression->place, name_unqualified(function)));
    return text_distance(suppression->kind, kind) + apart <= MAX_SLIPS
               ? g_strdup_printf("%s in %s", kind, function)
               : NULL;
}

static bool is_told(const Json *rows, const char *line)
{
    json_each (row, rows) {
        if (g_str_equal(json_get_text(row, "suppression"), line))
            return true;
    }
    return false;
}

static void add_near_misses(const Json *lines, const Json *findings, const Json *told, Json *rows)
{
    json_each (line, lines) {
        g_auto(Suppression) suppression = {0};
        if (is_told(told, json_text(line)) || covers_any(json_text(line), findings) ||
            !suppression_parse(json_text(line), &suppression))
            continue;
        json_each (finding, findings) {
            g_autofree char *nearest =
                finding_is_reported(finding) ? correction(&suppression, finding) : NULL;
            g_autofree char *text = suppression_text(&suppression);
            if (nearest)
                unmatched_add(rows, "suppressions", text, "finding", nearest);
        }
    }
}

static void add_overreaches(const Json *lines, const Json *findings, Json *rows)
{
    g_autoptr(Json) suppressed = json_array();
    json_each (finding, findings) {
        if (finding_has_verdict(finding, VERDICT_SUPPRESSED))
            json_append(suppressed, json_copy(finding));
    }
    json_each (line, lines) {
        g_autofree char *warning = suppression_overreach(json_text(line), suppressed);
        if (warning)
            unmatched_say(rows, "suppressions: %s", warning);
    }
}

Json *misses_gather(const Step *step, const Json *findings)
{
    const Json *of_sources = json_get(step_facts(step, NODE_INIT), UNMATCHED_FACT);
    const Json *of_api = json_get(step_facts(step, NODE_SYNTHESIZE), UNMATCHED_FACT);
    g_autoptr(Folder) checkout = step_recorded(step, NODE_INIT, "public/src", NULL);
    g_autoptr(Json) own = checkout ? suppressions_of_repository(checkout, NULL) : NULL;
    g_autoptr(Json) near = json_array();
    add_near_misses(step->spec.suppressions, findings, of_sources, near);
    add_near_misses(own, findings, of_sources, near);
    add_overreaches(step->spec.suppressions, findings, near);
    add_overreaches(own, findings, near);
    json_each (row, near)
        step_log(step, LEVEL_WARN, CATEGORY_JOB, "%s", json_get_text(row, "message"));

    Json *messages = json_array();
    const Json *lists[] = {of_sources, of_api, near};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        json_each (row, lists[i]) {
            if (!covers_any(json_get_text(row, "suppression"), findings))
                json_append(messages, json_string(json_get_text(row, "message")));
        }
    }
    return messages;
}
