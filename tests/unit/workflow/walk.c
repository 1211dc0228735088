#include "walk.h"

#include <criterion/criterion.h>

Json *quoted(const char *text)
{
    g_autofree char *plain = g_strdelimit(g_strdup(text), "'", '"');
    Json *value = json_parse(plain, -1, NULL);
    cr_assert_not_null(value, "%s", text);
    return value;
}

JobState *quoted_state(const char *text)
{
    g_autoptr(Json) stored = quoted(text);
    return state_read(stored);
}

static Situation situation(Walk *walk)
{
    g_autoptr(Json) stored = state_write(walk->state);
    state_free(walk->state);
    walk->state = state_read(stored);
    return (Situation){spec_view(walk->spec), walk->state, walk->open, walk->spent_sec};
}

static const char *apply(Walk *walk, const Decision *decision)
{
    GString *started = g_string_new(NULL);
    json_each (next, decision->next) {
        json_append(walk->open, json_copy(next));
        g_string_append_printf(started, "%s%s", started->len ? " " : "",
                               json_get_text(next, "node"));
    }
    walk->halted = decision->halt;
    walk->ended = decision->ends_job;
    cr_assert_not_null(decision->reason);
    cr_assert_eq(walk->ended, json_length(walk->open) == 0, "a job hangs or ends too soon");
    g_free(walk->started);
    return walk->started = g_string_free(started, false);
}

const char *walk_resume(Walk *walk)
{
    while (json_first(walk->open)) {
        g_autoptr(Json) step = json_detach(walk->open, json_first(walk->open));
        Node node = NODE_INIT;
        cr_assert(node_parse(json_get_text(step, "node"), &node, NULL));
        checkpoint_interrupt(walk->state, node, json_get(step, "input"));
    }
    walk->spent_sec = 0;
    g_auto(Decision) decision = {0};
    Situation job = situation(walk);
    router_begin(&job, &decision);
    return apply(walk, &decision);
}

Walk *walk_begin(const char *spec)
{
    Walk *walk = g_new0(Walk, 1);
    *walk = (Walk){quoted(spec), state_new(), json_array()};
    cr_assert_str_eq(walk_resume(walk), "init");
    return walk;
}

Walk *walk_to_fuzzing(const char *spec, const char *fuzzers)
{
    Walk *walk = walk_begin(spec);
    for (Node node = NODE_INIT; node < NODE_BUILD; node++)
        cr_assert_str_eq(walk_end(walk, node, OUTCOME_OK, "{}"), node_name(node + 1));
    g_autofree char *facts = g_strdup_printf("{'fuzzers': %s}", fuzzers);
    walk_end(walk, NODE_BUILD, OUTCOME_OK, facts);
    return walk;
}

void walk_free(Walk *walk)
{
    json_free(walk->spec);
    state_free(walk->state);
    json_free(walk->open);
    g_free(walk->started);
    g_free(walk);
}

static Json *oldest(const Walk *walk, Node node)
{
    json_each (step, walk->open) {
        if (g_str_equal(json_get_text(step, "node"), node_name(node)))
            return step;
    }
    cr_assert_fail("no %s step is open", node_name(node));
    return NULL;
}

const Json *walk_input(const Walk *walk, Node node)
{
    return json_get(oldest(walk, node), "input");
}

static const char *finish(Walk *walk, Node node, const Outcome *outcome)
{
    g_autoptr(Json) step = json_detach(walk->open, oldest(walk, node));
    const Json *input = json_get(step, "input");
    g_auto(Decision) decision = {0};
    Situation job = situation(walk);
    FinishedStep finished = {node,     input, outcome,
                             "folder", NULL,  json_get_number(input, "seconds")};
    router_route(&job, &finished, &decision);
    return apply(walk, &decision);
}

const char *walk_end(Walk *walk, Node node, OutcomeKind kind, const char *facts)
{
    g_auto(Outcome) outcome = {kind, quoted(facts), g_strdup(node_name(node))};
    return finish(walk, node, &outcome);
}

const char *walk_fail(Walk *walk, Node node, Fault fault)
{
    g_auto(Outcome) outcome = {OUTCOME_ERROR, json_object(), g_strdup(fault_name(fault)), fault};
    return finish(walk, node, &outcome);
}

const char *walk_cancel(Walk *walk)
{
    g_auto(Decision) decision = {0};
    Situation job = situation(walk);
    router_cancel(&job, &decision);
    return apply(walk, &decision);
}

static void check_started(const Walk *walk, const char *expected, size_t move)
{
    g_auto(GStrv) nodes = g_strsplit(walk->started, " ", -1);
    g_auto(GStrv) words = g_strsplit(expected, " ", -1);
    cr_assert_eq(g_strv_length(nodes), g_strv_length(words), "move %zu started: %s", move,
                 walk->started);
    int index = (int)g_strv_length(nodes) - json_length(walk->open);
    json_each (step, walk->open) {
        if (index++ < 0)
            continue;
        const Json *input = json_get(step, "input");
        g_autofree char *word = g_str_equal(nodes[index - 1], "run")
                                    ? g_strdup_printf("%s:%g", json_get_text(input, "fuzzer"),
                                                      json_get_number(input, "seconds"))
                                    : g_strdup(nodes[index - 1]);
        const char *wanted = words[index - 1];
        cr_assert(g_str_has_suffix(wanted, ":") ? g_str_has_prefix(word, wanted)
                                                : g_str_equal(word, wanted),
                  "move %zu started %s, not %s", move, word, wanted);
    }
}

void walk_play(Walk *walk, const Move *moves)
{
    for (size_t i = 0; moves[i].facts; i++) {
        walk->spent_sec = MAX(walk->spent_sec, moves[i].spent_sec);
        walk_end(walk, moves[i].node, moves[i].kind, moves[i].facts);
        check_started(walk, moves[i].started, i + 1);
    }
}
