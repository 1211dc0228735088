#include "planner/plan/means.h"

#include "planner/language.h"

Means means_of(Api *api)
{
    Means means = {api, dialect_of(language_named(api->language))};
    means.dialect->equip(&means);
    return means;
}

bool means_load(const Step *step, Means *means, GError **error)
{
    g_autoptr(Json) document = step_source_json(step, API_FILE, error);
    Api *api = document ? api_from_json(document, error) : NULL;
    if (api)
        *means = means_of(api);
    return api != NULL;
}

void means_clear(Means *means)
{
    g_clear_pointer(&means->members, members_free);
    g_clear_pointer(&means->repertoire, repertoire_free);
    g_clear_pointer(&means->caller, caller_free);
    g_clear_pointer(&means->api, api_free);
}

char *means_excuse(const Means *means, const ApiFunction *function)
{
    return means->dialect->excuse(means, function);
}
