#include "consult/symbols.h"

#include "apimodel/name.h"

#define MAX_LISTED 20

static void add_routine(GString *text, const char *lead, const ApiRoutine *routine)
{
    g_string_append_printf(text, "%s%s at src/%s:%d\n", lead, routine->name, routine->file,
                           routine->line);
}

static void add_relatives(GString *text, const Api *api, guint position)
{
    const GPtrArray *routines = api->routines;
    int callers = 0, callees = 0;
    for (guint i = 0; i < routines->len; i++) {
        if (api_calls(routines->pdata[i], (int)position) && callers++ < MAX_LISTED)
            add_routine(text, "  is called by ", routines->pdata[i]);
        if (api_calls(routines->pdata[position], (int)i) && callees++ < MAX_LISTED)
            add_routine(text, "  calls ", routines->pdata[i]);
    }
}

char *symbols_describe(const Api *api, const char *name)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < api->functions->len; i++) {
        const ApiFunction *function = api->functions->pdata[i];
        if (name_is(function->name, name))
            g_string_append_printf(text, "%s is public, at src/%s:%d. %s\n", function->prototype,
                                   function->file, function->line, function->comment);
    }
    for (guint i = 0; i < api->routines->len; i++) {
        const ApiRoutine *routine = api->routines->pdata[i];
        if (!name_is(routine->name, name))
            continue;
        add_routine(text, "", routine);
        add_relatives(text, api, i);
    }
    return text->len ? g_strdup(text->str) : NULL;
}
