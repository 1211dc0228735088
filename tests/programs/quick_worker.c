/*
 * The real worker around nodes that only pretend, for tests that need many jobs and no compiler.
 *
 * A job's `targets` are its script, as words of the form name=value:
 *
 *   sleep=S      each step takes S seconds      sleep.NODE=S   only that node's steps do
 *   fail=NODE    that node fails in a job's first budget       fuzzers=N      so many are built (1)
 *   crash=1      every run meets the same crash
 *
 * A run reports that it used all its CPU time, so `fuzz_time` and `run_time_budget` set the number
 * of turns. Each attempt publishes marks/<step>, which holds its own name.
 */
#include "worker/worker.h"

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

static void report(const Step *step, Node node, Json *facts)
{
    if (node == NODE_BUILD) {
        Json *fuzzers = json_set(facts, "fuzzers", json_array());
        for (gint64 i = g_ascii_strtoll(scripted(step, "fuzzers", "1"), NULL, 10); i > 0; i--) {
            g_autofree char *name = g_strdup_printf("fuzzer_%d", (int)i);
            json_append(fuzzers, json_string(name));
        }
    } else if (node == NODE_RUN) {
        json_set_number(facts, "executions", 1);
        json_set_number(facts, "new_edges", 1);
        json_set_number(facts, "cpu_sec", json_get_number(step->input, "seconds"));
        if (scripted(step, "crash", NULL))
            json_set_text(json_append(json_set(facts, "crashes", json_array()), json_object()),
                          "signature", "scripted");
    } else if (node == NODE_TRIAGE) {
        Json *finding = json_set(facts, "finding", json_object());
        json_set_text(finding, "id", "scripted");
        json_set_text(finding, "verdict", "bug");
    }
}

static bool pretend(const Step *step, Node node, Outcome *outcome, GError **error)
{
    g_autofree char *own_sleep = g_strconcat("sleep.", node_name(node), NULL);
    double seconds = g_ascii_strtod(scripted(step, own_sleep, scripted(step, "sleep", "0")), NULL);
    if (!stop_sleep(step->stop, seconds))
        return stop_check(step->stop, error);

    bool has_ended_before = step_facts(step, NODE_SUMMARY) != NULL;
    if (g_str_equal(scripted(step, "fail", ""), node_name(node)) && !has_ended_before)
        return fail(error, FAULT_SOURCE, "%s fails as scripted", node_name(node));
    report(step, node, outcome->facts);
    outcome_set(outcome, OUTCOME_OK, "%s", step->name);
    g_autofree char *mark = g_strdup_printf("marks/%d", step->number);
    return folder_write_text(step->public, mark, step->name, error);
}

#define PRETEND(node)                                                              \
    static bool pretend_##node(const Step *step, Outcome *outcome, GError **error) \
    {                                                                              \
        return pretend(step, NODE_##node, outcome, error);                         \
    }
#define ROW(node) [NODE_##node] = pretend_##node,
#define EACH_NODE(X) \
    X(INIT)          \
    X(PREPARE) X(PLAN) X(SYNTHESIZE) X(BUILD) X(FIX_BUILD) X(RUN) X(TRIAGE) X(MEASURE) X(SUMMARY)

EACH_NODE(PRETEND)

int main(int argc, char **argv)
{
    static const NodeTable nodes = {EACH_NODE(ROW)};
    return worker_main("tests", nodes, NULL, argc, argv);
}
