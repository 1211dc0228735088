#include "planner/plan/omission.h"

#include "apimodel/name.h"
#include "calls/calls.h"
#include "planner/plan/choice.h"

#include <string.h>

#define MAX_LINKS 4
#define IN_PREFERENCES "add to constraints in " STEP_PREFERENCES_FILE ": "

typedef struct {
    const Means *means;
    GHashTable *called;
    const JobSpec *spec;
    bool is_edited;
} Plan;

static bool is_of(const ApiType *type, const char *record)
{
    return type->kind == KIND_RECORD && g_str_equal(type->base, record);
}

static bool sets_up(const ApiFunction *function, const char *record)
{
    for (int i = 0; i < api_arity(function); i++) {
        const ApiParameter *parameter = api_parameter(function, i);
        if (is_of(&parameter->type, record) && !parameter->type.is_const &&
            (parameter->role == ROLE_RESULT || parameter->uses & USE_CLEARED ||
             api_is_named(function, WORDS_INITIALISING)))
            return true;
    }
    return false;
}

static bool makes(const ApiFunction *function, const char *record)
{
    return sets_up(function, record) || is_of(&function->result, record) ||
           (function->form == FORM_CONSTRUCTOR && g_str_equal(function->receiver, record));
}

/* The type of one of its objects, if that is what the reason is about; else NULL. */
static const char *lacked_record(const ApiFunction *function, const char *reason)
{
    const char *record = function->form == FORM_METHOD ? function->receiver : "";
    record = strstr(reason, record) ? record : "";
    for (int i = 0; i < api_arity(function); i++) {
        const ApiType *type = &api_parameter(function, i)->type;
        if (type->kind == KIND_RECORD && strlen(type->base) > strlen(record) &&
            strstr(reason, type->base))
            record = type->base;
    }
    return *record ? record : NULL;
}

/* One that needs no such object itself comes first, and then the one that examples use most. */
static const ApiFunction *missing_maker(const Plan *plan, const char *record)
{
    const ApiFunction *best = NULL;
    gint64 best_rank = -1;
    for (guint i = 0; i < plan->means->api->functions->len; i++) {
        const ApiFunction *function = plan->means->api->functions->pdata[i];
        if (!makes(function, record) || g_hash_table_contains(plan->called, function))
            continue;
        g_autofree char *reason =
            choice_explain(plan->means, function, plan->spec, plan->is_edited);
        bool needs_one = g_strcmp0(lacked_record(function, reason), record) == 0;
        gint64 rank = (gint64)!needs_one << 32 | (guint)function->examples;
        if (rank > best_rank && (!needs_one || sets_up(function, record))) {
            best = function;
            best_rank = rank;
        }
    }
    return best;
}

static bool is_about(const char *reason, const ApiFunction *function, int position)
{
    g_autofree char *quoted = g_strdup_printf("'%s'", call_label(function, position));
    return strstr(reason, quoted);
}

/* The last whole number that is the size of nothing yet, or -1. */
static int free_number(const ApiFunction *function)
{
    int position = api_arity(function);
    while (position-- > 0) {
        const ApiParameter *parameter = api_parameter(function, position);
        if (parameter->type.kind == KIND_INTEGER && !parameter->type.pointers &&
            parameter->partner == API_NO_PARTNER)
            break;
    }
    return position;
}

/* NULL if no constraint can say what is missing. */
static char *constraint_for(const ApiFunction *function, const char *reason)
{
    g_autofree char *operation = call_operation_of(function);
    for (int i = 0; i < api_arity(function); i++) {
        const ApiParameter *parameter = api_parameter(function, i);
        bool is_buffer = parameter->role == ROLE_BYTES || parameter->role == ROLE_OUTPUT ||
                         parameter->role == ROLE_ARRAY;
        if (!is_about(reason, function, i))
            continue;
        if (is_buffer && parameter->partner == API_NO_PARTNER && free_number(function) >= 0)
            return g_strdup_printf(
                "if '%1$s' is that size, " IN_PREFERENCES
                "{operation: %2$s, argument: %1$s, rule: length-of, value: %3$s}",
                call_label(function, free_number(function)), operation, call_label(function, i));
        if (parameter->role == ROLE_UNKNOWN)
            return g_strdup_printf(IN_PREFERENCES
                                   "{operation: %s, argument: %s, rule: role, value: WHAT IT IS}",
                                   operation, call_label(function, i));
    }
    return NULL;
}

static char *edit_for(const Plan *plan, const ApiFunction *function, const char *reason)
{
    g_autofree char *excuse = means_excuse(plan->means, function);
    if (excuse) {
        char *constraint = constraint_for(function, reason);
        return constraint ? constraint
                          : g_strdup_printf("write a harness that calls %s, and add it to the "
                                            "repository",
                                            function->name);
    }
    if (plan->is_edited)
        return g_strdup_printf("add %s to fuzz/" TARGETS_FILE, function->name);
    if (g_str_equal(plan->spec->harnesses, "existing"))
        return g_strdup("use --harnesses both");
    return g_strdup_printf("add --target %s", function->name);
}

static void add_row(Json *rows, const char *function, const char *cause, const char *first,
                    const char *edit)
{
    Json *row = json_append(rows, json_object());
    json_set_text(row, "function", function);
    json_set_text(row, "cause", cause);
    json_set_text(row, "first", first);
    json_set_text(row, "edit", edit);
}

static void add_traced(const Plan *plan, const ApiFunction *function, GHashTable *makers,
                       Json *rows)
{
    g_autoptr(GPtrArray) chain = g_ptr_array_new();
    g_autoptr(GString) cause = g_string_new(NULL);
    for (const ApiFunction *link = function, *maker = NULL; link; link = maker) {
        g_ptr_array_add(chain, (void *)link);
        g_autofree char *reason = choice_explain(plan->means, link, plan->spec, plan->is_edited);
        const char *record = chain->len < MAX_LINKS ? lacked_record(link, reason) : NULL;
        if (record && !g_hash_table_contains(makers, record))
            g_hash_table_insert(makers, (void *)record, (void *)missing_maker(plan, record));
        maker = record ? g_hash_table_lookup(makers, record) : NULL;
        maker = maker && !g_ptr_array_find(chain, maker, NULL) ? maker : NULL;
        if (maker) {
            g_string_append_printf(cause, "it needs a %s from %s, which is left out because ",
                                   record, maker->name);
            continue;
        }
        if (record && sets_up(link, record))
            g_string_append_printf(cause, "it is not seen to fill in all of the %s that it sets up",
                                   record);
        else
            g_string_append(cause, reason);
        g_autofree char *edit = edit_for(plan, link, reason);
        add_row(rows, function->name, cause->str, link->name, edit);
    }
}

Json *omissions_list(const Means *means, GHashTable *called, const JobSpec *spec, bool is_edited)
{
    Json *rows = json_array();
    g_autoptr(GHashTable) makers = g_hash_table_new(g_str_hash, g_str_equal); /* by record */
    for (guint i = 0; i < means->api->functions->len; i++) {
        const ApiFunction *function = means->api->functions->pdata[i];
        if (!g_hash_table_contains(called, function))
            add_traced(&(Plan){means, called, spec, is_edited}, function, makers, rows);
    }
    json_each (name, means->excluded)
        add_row(rows, json_text(name), "it is excluded", json_text(name),
                "take it out of exclude.functions in " STEP_PREFERENCES_FILE);
    return rows;
}
