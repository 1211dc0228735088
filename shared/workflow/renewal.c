#include "workflow/renewal.h"

#include "workflow/candidate.h"

bool renewal_is_needed(const Json *state)
{
    const Json *facts = checkpoint_facts(state, NODE_SYNTHESIZE);
    return (json_get(facts, "candidate") || json_get(facts, "scouts")) &&
           !json_get(facts, "format") && !checkpoint_is_due(state, NODE_SYNTHESIZE);
}

bool renewal_interrupts(const Situation *job)
{
    const Json *measure = situation_open(job, NODE_MEASURE, NULL);
    bool is_closing = situation_open(job, NODE_SUMMARY, NULL) ||
                      (measure && !candidate_owns_step(NODE_MEASURE, measure));
    return renewal_is_needed(job->state) && !is_closing;
}

void renewal_begin(Json *state)
{
    checkpoint_set_due(state, NODE_SYNTHESIZE, true);
    checkpoint_set_due(state, NODE_BUILD, true);
    /* The new harnesses may need no repair, or the same one again. */
    json_remove(state, "unfinished_repair");
    json_remove(json_get(state, "repairs"), "fingerprints");
}

double renewal_sec(const Json *state)
{
    const Json *steps = json_get(json_get(state, "timing"), "steps");
    return json_get_number(steps, node_name(NODE_SYNTHESIZE)) +
           json_get_number(steps, node_name(NODE_BUILD)) +
           json_get_number(steps, node_name(NODE_TRIAL));
}

static void renew_crashes(const Json *crashes, const Json *migrated)
{
    json_each (crash, crashes) {
        if (json_get(crash, "blame"))
            json_set_bool(crash, "cured", g_str_equal(json_get_text(crash, "blame"), "harness"));
        json_remove(crash, "blame");
        const Json *path = json_get(migrated, json_get_text(crash, "artifact"));
        if (!path)
            continue;
        json_set(crash, "artifact", json_copy(path));
        /* A patched copy has the old harness. */
        json_set_text(crash, "copy", "");
    }
}

void renewal_record(Json *state, const Json *facts)
{
    const Json *migrated = json_get(facts, "migrated");
    renew_crashes(json_get(state, "untriaged"), migrated);
    renew_crashes(json_get(candidate_of(state), "crashes"), migrated);

    Json *detail = json_get(json_get(json_get(state, "fuzzers"), candidate_name(state)), "detail");
    if (!migrated || !json_get(detail, "crashing_seeds"))
        return;
    Json *seeds = json_array();
    json_each (seed, json_get(detail, "crashing_seeds")) {
        const Json *name = json_get(migrated, json_text(seed));
        json_append(seeds, json_copy(name ? name : seed));
    }
    json_set(detail, "crashing_seeds", seeds);
}
