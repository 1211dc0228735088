#include "planner/plan/means.h"

#include "apimodel/name.h"
#include "constraints/constraints.h"
#include "contract/contract.h"
#include "planner/language.h"

Means means_of(Api *api, const char *recording)
{
    Means means = {api, traits_of(language_named(api->language)), recording_read(recording, api)};
    contract_learn(api, means.recording);
    means.traits->equip(&means);
    return means;
}

bool means_pattern_fits(const char *pattern, const char *name)
{
    return name_is(name, pattern) || g_pattern_match_simple(pattern, name) ||
           g_pattern_match_simple(pattern, name_unqualified(name));
}

static bool matches_any(const Json *patterns, const char *name)
{
    json_each (pattern, patterns) {
        if (means_pattern_fits(json_text(pattern), name))
            return true;
    }
    return false;
}

/* What the model does not have, no harness can call: not even to make or release an object. */
static Json *take_out_excluded(const Step *step, Json *functions)
{
    const Json *patterns = json_get(json_get(step_preferences(step), "exclude"), "functions");
    Json *names = json_array();
    for (Json *function = json_first(functions), *next = NULL; function; function = next) {
        next = function->next;
        const char *name = json_get_text(function, "name");
        if (matches_any(patterns, name) && !matches_any(step->spec.targets, name)) {
            json_append(names, json_string(name));
            json_free(json_detach(functions, function));
        }
    }
    return names;
}

bool means_load(const Step *step, Means *means, GError **error)
{
    g_autoptr(Json) document = step_source_json(step, API_FILE, error);
    g_autoptr(Json) excluded = take_out_excluded(step, json_get(document, "functions"));
    g_autoptr(Api) api = document ? api_from_json(document, error) : NULL;
    g_autoptr(Json) constraints = api ? constraints_load(step, error) : NULL;
    if (!constraints || !contract_amend(api, constraints, error))
        return false;
    g_autofree char *path = step_source_path(step, RECORDING_FILE);
    g_autoptr(GString) recording =
        path ? folder_read(step->job, path, RECORDING_MAX_BYTES, NULL) : NULL;
    *means = means_of(g_steal_pointer(&api), recording ? recording->str : NULL);
    means->excluded = g_steal_pointer(&excluded);
    return true;
}

void means_clear(Means *means)
{
    g_clear_pointer(&means->members, members_free);
    g_clear_pointer(&means->usages, g_ptr_array_unref);
    g_clear_pointer(&means->sequences, g_hash_table_unref);
    g_clear_pointer(&means->repertoire, repertoire_free);
    g_clear_pointer(&means->catalog, catalog_free);
    g_clear_pointer(&means->recording, recording_free);
    g_clear_pointer(&means->api, api_free);
    g_clear_pointer(&means->excluded, json_free);
}

char *means_excuse(const Means *means, const ApiFunction *function)
{
    return means->traits->excuse(means, function);
}
