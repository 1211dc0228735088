#include "runner/triage/preconditions.h"

#include "base/text.h"

#define MAX_WRAPPER_COMPLEXITY 3
/* From a definition's name to a call in an assertion, with at most other assertions before it. */
#define ASSERTED_CALL                                           \
    "(?i)\\A[^{;]*\\{\\s*(?:\\w*assert\\w*\\s*\\([^;]*;\\s*)*?" \
    "\\w*assert\\w*\\s*\\([\\s(!]*(\\w+)\\s*\\("

static const ApiRoutine *callee(const Api *api, const ApiRoutine *routine, guint position)
{
    return api->routines->pdata[g_array_index(routine->calls, int, position)];
}

static bool calls(const Api *api, const ApiRoutine *routine, const char *name)
{
    for (guint i = 0; i < routine->calls->len; i++) {
        if (g_str_equal(callee(api, routine, i)->name, name))
            return true;
    }
    return false;
}

/* The public function that the routine's text asks and its compiled code does not, or NULL. */
static char *dormant_question(const Usage *usage, const ApiRoutine *routine)
{
    g_autofree char *text = usage->text_from(routine->file, routine->line, usage->context);
    g_autofree char *name = text ? text_capture(text, ASSERTED_CALL) : NULL;
    bool is_dormant = name && api_function(usage->api, name) && !calls(usage->api, routine, name);
    return is_dormant ? g_steal_pointer(&name) : NULL;
}

char *preconditions_objection(const Usage *usage, const ApiFunction *function)
{
    const Api *api = usage->api;
    if (function->routine < 0 || !api_find_role(function, ROLE_OBJECT))
        return NULL;
    const ApiRoutine *routine = api->routines->pdata[function->routine];
    g_autofree char *question = dormant_question(usage, routine);
    guint wrapped = routine->complexity <= MAX_WRAPPER_COMPLEXITY ? routine->calls->len : 0;
    for (guint i = 0; i < wrapped && !question; i++) {
        question = dormant_question(usage, callee(api, routine, i));
        if (question && calls(api, routine, question))
            g_clear_pointer(&question, g_free);
    }
    return question ? g_strdup_printf("The crash takes a call of %s, which requires what %s tells. "
                                      "The build has that assertion off, and the harness may not "
                                      "meet it.",
                                      function->name, question)
                    : NULL;
}
