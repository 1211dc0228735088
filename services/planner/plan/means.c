#include "planner/plan/means.h"

Means means_of(Api *api)
{
    Caller *caller = caller_new(api);
    return (Means){api, caller, repertoire_new(api, caller_catalog(caller))};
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
    g_clear_pointer(&means->repertoire, repertoire_free);
    g_clear_pointer(&means->caller, caller_free);
    g_clear_pointer(&means->api, api_free);
}

char *means_excuse(const Means *means, const ApiFunction *function)
{
    const Operation *operation = repertoire_find(means->repertoire, function);
    if (caller_plan(means->caller, function, NULL) ||
        (operation && (operation->subject >= 0 || operation_takes_input(operation))))
        return NULL;
    return g_strdup(operation ? "it takes neither bytes, a string nor a file"
                              : repertoire_excuse(means->repertoire, function));
}
