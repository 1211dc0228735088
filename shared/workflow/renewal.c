#include "workflow/renewal.h"

bool renewal_is_needed(const JobState *state)
{
    const Json *facts = state_facts(state, NODE_SYNTHESIZE);
    return (json_get(facts, FACT_OPERATIONS) || json_get(facts, FACT_PLAIN)) &&
           !json_get(facts, "format") && !state->due[NODE_SYNTHESIZE];
}

bool renewal_interrupts(const Situation *job)
{
    const Json *measure = situation_open(job, NODE_MEASURE, NULL);
    bool is_closing = situation_open(job, NODE_SUMMARY, NULL) ||
                      (measure && node_side(NODE_MEASURE, measure) == SIDE_NONE);
    return renewal_is_needed(job->state) && !is_closing;
}

void renewal_begin(JobState *state)
{
    state->due[NODE_SYNTHESIZE] = state->due[NODE_BUILD] = true;
    /* The new harnesses may need no repair, or the same one again. */
    state_replace(&state->next_repair, NULL);
    state_replace(&state->repairs.fingerprints, json_array());
}

double renewal_sec(const JobState *state)
{
    const double *steps = state->timing.steps;
    return steps[NODE_SYNTHESIZE] + steps[NODE_BUILD] + steps[NODE_TRIAL];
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

void renewal_record(JobState *state, const Json *facts)
{
    const Json *migrated = json_get(facts, "migrated");
    renew_crashes(state->untriaged, migrated);
    renew_crashes(state->operations.crashes, migrated);

    Json *detail = state_fuzzer(state, state->operations.name)->detail;
    if (!migrated || !json_get(detail, "crashing_seeds"))
        return;
    Json *seeds = json_array();
    json_each (seed, json_get(detail, "crashing_seeds")) {
        const Json *name = json_get(migrated, json_text(seed));
        json_append(seeds, json_copy(name ? name : seed));
    }
    json_set(detail, "crashing_seeds", seeds);
}
