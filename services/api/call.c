#include "api/call.h"

#include "base/text.h"
#include "store/status.h"
#include "store/tasks.h"

bool call_read_number(const char *text, const char *name, double minimum, double maximum,
                      double *number, GError **error)
{
    if (!text)
        return true;
    if (!g_regex_match_simple("^-?\\d+\\z", text, G_REGEX_RAW, 0))
        return fail(error, FAULT_INVALID, "%s must be a whole number", name);
    double given = g_ascii_strtod(text, NULL);
    *number = CLAMP(given, minimum, maximum);
    return true;
}

bool call_number(const Call *call, const char *name, double minimum, double maximum, double *number,
                 GError **error)
{
    return call_read_number(g_hash_table_lookup(call->query, name), name, minimum, maximum, number,
                            error);
}

bool call_word(const Call *call, const char *name, const char *const *words, const char **word,
               GError **error)
{
    const char *text = g_hash_table_lookup(call->query, name);
    int index = text ? text_index(words, text) : -1;
    *word = index < 0 ? NULL : words[index];
    if (!text || *word)
        return true;
    g_autofree char *list = g_strjoinv(", ", (char **)words);
    return fail(error, FAULT_INVALID, "%s must be one of %s", name, list);
}

Json *call_job(const Call *call, GError **error)
{
    g_autoptr(Json) subject = tasks_identify(call->store, call->id, error);
    const Json *jobs = json_get(subject, "jobs");
    if (json_length(jobs) > 1)
        fail(error, FAULT_CONFLICT, "this task has several jobs; give the id of one of them");
    return json_length(jobs) == 1 ? json_copy(json_first(jobs)) : NULL;
}

Json *call_items(Json *items)
{
    Json *page = items ? json_object() : NULL;
    if (page)
        json_set(page, "items", items);
    return page;
}

Json *call_queued(const char *task_id)
{
    Json *reply = json_object();
    json_set_text(reply, "job_id", task_id);
    json_set_text(reply, "status", status_name(STATUS_QUEUED));
    return reply;
}
