#include "consult/symbols.h"

#include "apimodel/name.h"

#define MAX_LISTED 20

static void add_routine(GString *text, const Sharing *sharing, const char *lead,
                        const ApiRoutine *routine)
{
    if (sharing_has_spelled(sharing, routine->file))
        g_string_append_printf(text, "%s%s at src/%s:%d\n", lead, routine->name, routine->file,
                               routine->line);
}

static void add_relatives(GString *text, const Sharing *sharing, const Api *api, guint position)
{
    const GPtrArray *routines = api->routines;
    int callers = 0, callees = 0;
    for (guint i = 0; i < routines->len; i++) {
        if (api_calls(routines->pdata[i], (int)position) && callers++ < MAX_LISTED)
            add_routine(text, sharing, "  is called by ", routines->pdata[i]);
        if (api_calls(routines->pdata[position], (int)i) && callees++ < MAX_LISTED)
            add_routine(text, sharing, "  calls ", routines->pdata[i]);
    }
}

char *symbols_describe(const Api *api, const Sharing *sharing, const char *name)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < api->functions->len; i++) {
        const ApiFunction *function = api->functions->pdata[i];
        if (name_is(function->name, name) && sharing_has_spelled(sharing, function->file))
            g_string_append_printf(text, "%s is public, at src/%s:%d. %s\n", function->prototype,
                                   function->file, function->line, function->comment);
    }
    for (guint i = 0; i < api->routines->len; i++) {
        const ApiRoutine *routine = api->routines->pdata[i];
        if (!name_is(routine->name, name) || !sharing_has_spelled(sharing, routine->file))
            continue;
        add_routine(text, sharing, "", routine);
        add_relatives(text, sharing, api, i);
    }
    return text->len ? g_strdup(text->str) : NULL;
}
