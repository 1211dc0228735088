#include "quick.h"

#include "workflow/conclusion.h"
#include "workflow/renewal.h"

#include <string.h>

static const char *scripted(const Step *step, const char *name, const char *fallback)
{
    g_autofree char *prefix = g_strconcat(name, "=", NULL);
    json_each (word, step->spec.targets) {
        if (g_str_has_prefix(json_text(word), prefix))
            return json_text(word) + strlen(prefix);
    }
    return fallback;
}

static void report(const Step *step, Json *facts)
{
    if (step->node == NODE_BUILD) {
        Json *fuzzers = json_set(facts, "fuzzers", json_array());
        for (gint64 i = g_ascii_strtoll(scripted(step, "fuzzers", "1"), NULL, 10); i > 0; i--) {
            g_autofree char *name = g_strdup_printf("fuzzer_%d", (int)i);
            json_append(fuzzers, json_string(name));
        }
        if (json_get(step->input, "candidate"))
            json_append(fuzzers, json_string("candidate"));
        else if (scripted(step, "candidate", NULL))
            json_set_bool(facts, "deferred", true);
    } else if (step->node == NODE_SYNTHESIZE && scripted(step, "candidate", NULL)) {
        json_set_text(facts, "candidate", "candidate");
        json_set_number(facts, "format", RENEWAL_FORMAT);
    } else if (step->node == NODE_PREPARE && scripted(step, "programs", NULL)) {
        json_set_number(facts, "programs", 1);
    } else if (step->node == NODE_RUN) {
        json_set_number(facts, "executions", CONCLUSION_MIN_EXECUTIONS);
        json_set_number(facts, "new_edges", 1);
        json_set_number(facts, "cpu_sec", json_get_number(step->input, "seconds"));
        if (scripted(step, "crash", NULL))
            json_set_text(json_append(json_set(facts, "crashes", json_array()), json_object()),
                          "signature", "scripted");
    } else if (step->node == NODE_TRIAGE) {
        Json *finding = json_set(facts, "finding", json_object());
        json_set_text(finding, "id", "scripted");
        json_set_text(finding, "verdict", "bug");
    }
}

static bool names_node(const Step *step, const char *name)
{
    return g_str_equal(scripted(step, name, ""), node_name(step->node));
}

/* A release outranks a stop, as work that is already done does. */
static bool await_release(const Step *step, GError **error)
{
    g_autofree char *own = g_strconcat("go-", step->name, NULL);
    for (bool goes_on = true;; goes_on = stop_sleep(step->stop, 0.02)) {
        if (folder_has_file(step->job, "go") || folder_has_file(step->job, own))
            return true;
        if (!goes_on)
            return stop_check(step->stop, error);
    }
}

static bool take_time(const Step *step, GError **error)
{
    if (names_node(step, "hold"))
        return await_release(step, error);
    g_autofree char *own_sleep = g_strconcat("sleep.", node_name(step->node), NULL);
    double seconds = g_ascii_strtod(scripted(step, own_sleep, scripted(step, "sleep", "0")), NULL);
    return stop_sleep(step->stop, seconds) || stop_check(step->stop, error);
}

bool quick_node(const Step *step, Outcome *outcome, GError **error)
{
    if (!take_time(step, error))
        return false;
    bool has_ended_before = step_facts(step, NODE_SUMMARY) != NULL;
    if (names_node(step, "fail") && !has_ended_before)
        return fail(error, FAULT_SOURCE, "%s fails as scripted", node_name(step->node));

    bool is_broken = step->node == NODE_BUILD && scripted(step, "repair", NULL) &&
                     !step_facts(step, NODE_FIX_BUILD);
    report(step, outcome->facts);
    outcome_set(outcome, is_broken ? OUTCOME_BUILD_FAILED : OUTCOME_OK, "%s", step->name);
    g_autofree char *mark = g_strdup_printf("marks/%d", step->number);
    return folder_write_text(step->public, mark, step->name, error);
}
