#include "planner/synthesize/idle.h"

#include "apimodel/name.h"
#include "base/text.h"
#include "calls/calls.h"
#include "constraints/constraints.h"
#include "planner/operations/write.h"
#include "preferences/preferences.h"
#include "preferences/unmatched.h"

static const char *const *ended(GPtrArray *names)
{
    g_ptr_array_add(names, NULL);
    return (const char *const *)names->pdata;
}

static void check_exclusions(const Means *means, const Json *patterns, Json *rows)
{
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    json_each (name, means->excluded)
        g_ptr_array_add(list, (char *)json_text(name));
    for (guint i = 0; i < means->api->functions->len; i++)
        g_ptr_array_add(list, (char *)((ApiFunction *)means->api->functions->pdata[i])->name);
    for (guint i = 0, count = list->len; i < count; i++)
        g_ptr_array_add(list, (char *)name_unqualified(list->pdata[i]));
    const char *const *names = ended(list);

    json_each (pattern, patterns) {
        const char *const *name = names;
        while (*name && !means_pattern_fits(json_text(pattern), *name))
            name++;
        if (!*name && !unmatched_is_full(rows))
            unmatched_add(rows, PREFERENCES_EXCLUSIONS, json_text(pattern), "public function",
                          text_nearest(json_text(pattern), names));
    }
}

/* NULL for a name that no operation has, which is then added to the rows. */
static const Operation *find_operation(const Repertoire *repertoire, const char *name,
                                       const char *where, Json *rows)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; repertoire && i < repertoire->operations->len; i++) {
        const Operation *operation = repertoire->operations->pdata[i];
        if (g_str_equal(operation->name, name))
            return operation;
        g_ptr_array_add(names, operation->name);
    }
    unmatched_add(rows, where, name, "operation", text_nearest(name, ended(names)));
    return NULL;
}

static void check_constraint(const Repertoire *repertoire, const Json *row, const char *where,
                             Json *rows)
{
    const char *argument = json_get_text(row, "argument");
    const Operation *operation =
        find_operation(repertoire, json_get_text(row, "operation"), where, rows);
    if (constraint_is_order(row)) {
        find_operation(repertoire, argument, where, rows);
        return;
    }
    if (!operation || !*argument || operation_is_built_in(operation))
        return;
    g_auto(GStrv) labels = operations_labels(operation);
    g_autofree char *thing = g_strconcat("argument of ", operation->name, NULL);
    if (!g_strv_contains((const char *const *)labels, argument))
        unmatched_add(rows, where, argument, thing,
                      text_nearest(argument, (const char *const *)labels));
}

/* Java's operations are its methods, and overloads share a name. */
static void check_method(const Api *api, const Json *row, const char *where, Json *rows)
{
    const char *name = json_get_text(row, "operation"), *argument = json_get_text(row, "argument");
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    for (guint i = 0; i < api->functions->len; i++) {
        const ApiFunction *function = api->functions->pdata[i];
        g_ptr_array_add(names, call_operation_of(function));
        for (int j = 0; g_str_equal(names->pdata[i], name) && j < api_arity(function); j++)
            g_ptr_array_add(labels, (char *)call_label(function, j));
    }
    const char *const *operations = ended(names);
    const char *const *arguments = constraint_is_order(row) ? operations : ended(labels);
    g_autofree char *thing = g_strconcat("argument of ", name, NULL);
    if (!g_strv_contains(operations, name))
        unmatched_add(rows, where, name, "operation", text_nearest(name, operations));
    else if (*argument && !g_strv_contains(arguments, argument))
        unmatched_add(rows, where, argument, thing, text_nearest(argument, arguments));
}

static bool is_among(const Json *rows, const Json *row)
{
    json_each (other, rows) {
        if (json_equal(other, row))
            return true;
    }
    return false;
}

void idle_report(const Step *step, const Means *means, Json *facts)
{
    const Json *preferences = step_preferences(step);
    g_autoptr(Json) rows = json_array();
    check_exclusions(means, json_get(json_get(preferences, "exclude"), "functions"), rows);
    g_autoptr(Json) constraints = constraints_load(step, NULL);
    json_each (row, constraints) {
        bool is_preferred = is_among(json_get(preferences, "constraints"), row);
        const char *where = is_preferred ? PREFERENCES_CONSTRAINTS : "fuzz/" CONSTRAINTS_FILE;
        if (unmatched_is_full(rows))
            break;
        /* One that an earlier job has learned may be of a function that is gone. */
        if (constraint_is_from(row, CONSTRAINT_TRIAL) && !is_preferred)
            continue;
        if (means->members)
            check_method(means->api, row, where, rows);
        else
            check_constraint(means->repertoire, row, where, rows);
    }
    unmatched_report(step, rows, facts);
}
