#include "demands.h"

#include "entry.h"
#include "follow.h"

Public public_of(const Headers *headers, const GPtrArray *macros)
{
    Public public = {g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    g_autoptr(GList) paths = g_hash_table_get_keys(headers->public);
    for (const GList *path = paths; path; path = path->next)
        g_hash_table_add(public.headers, (char *)g_intern_string(path->data));
    for (guint i = 0; i < macros->len; i++)
        g_hash_table_add(public.macros, (char *)((const Macro *)macros->pdata[i])->name);
    return public;
}

void public_clear(Public *public)
{
    g_hash_table_unref(public->headers);
    g_hash_table_unref(public->macros);
}

typedef struct {
    GHashTable *macros;
    const char *found;
} VersionSearch;

static bool compares_with_version(const Body *body, guint position, void *context)
{
    VersionSearch *search = context;
    for (guint i = 0; i < body->comparisons->len && !search->found; i++) {
        Comparison comparison = g_array_index(body->comparisons, Comparison, i);
        Constant constant = comparison.constant;
        if (comparison.value->aliases & 1U << position && constant.text &&
            g_hash_table_contains(search->macros, constant.name) &&
            g_regex_match_simple("\\Av?\\d+\\.\\d", constant.text, G_REGEX_RAW, 0))
            search->found = constant.name;
    }
    return search->found;
}

/* A document may well have a version in it, but more is done with a document. */
static void assign_version(ApiParameter *parameter, const Body *body, guint position,
                           GHashTable *macros)
{
    VersionSearch search = {macros};
    if (parameter->role != ROLE_STRING || parameter->partner != API_NO_PARTNER ||
        !parameter->type.is_const || parameter->uses & (USE_KEPT | USE_SCANNED | USE_PATH) ||
        !follow_argument(body, position, false, compares_with_version, &search))
        return;
    parameter->role = ROLE_CONSTANT;
    g_ptr_array_add(parameter->values, (char *)search.found);
}

static bool is_stored_in(const Body *body, guint position, void *fields)
{
    for (guint i = 0; i < body->accesses->len; i++) {
        FieldAccess access = g_array_index(body->accesses, FieldAccess, i);
        if (access.is_store && access.value->aliases & 1U << position &&
            g_hash_table_contains(fields, access.field))
            return true;
    }
    return false;
}

static bool is_filled(const Body *body, guint position, void *context G_GNUC_UNUSED)
{
    return body->filled & 1U << position;
}

/* Of the fields that hold callbacks: those that are tested, and those whose caller never returns.
 */
static void survey_fields(GHashTable *bodies, GHashTable *tested, GHashTable *fatal)
{
    g_autoptr(GList) all = g_hash_table_get_values(bodies);
    for (const GList *item = all; item; item = item->next) {
        const Body *body = item->data;
        for (guint j = 0; j < body->accesses->len; j++) {
            FieldAccess access = g_array_index(body->accesses, FieldAccess, j);
            if (!access.is_store && access.value->uses & USE_TESTED)
                g_hash_table_add(tested, (char *)access.field);
        }
        for (guint j = 0; body->effects & EFFECT_ENDS && j < body->hook_calls->len; j++)
            g_hash_table_add(fatal, (char *)((const Call *)body->hook_calls->pdata[j])->callee);
    }
}

void demands_assign(const GPtrArray *declared, GHashTable *bodies, Public public)
{
    g_autoptr(GHashTable) tested = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) fatal = g_hash_table_new(NULL, NULL);
    survey_fields(bodies, tested, fatal);
    for (guint i = 0; i < declared->len; i++) {
        const Declared *entry = declared->pdata[i];
        const Body *body = g_hash_table_lookup(bodies, entry->key);
        entry_assign(entry->function, entry->key, entry->positions, bodies, public.headers);
        for (int j = 0; body && j < api_arity(entry->function); j++) {
            ApiParameter *parameter = api_parameter(entry->function, j);
            guint position = entry->positions[j];
            assign_version(parameter, body, position, public.macros);
            if (parameter->role == ROLE_OBJECT)
                parameter->is_filled = follow_argument(body, position, true, is_filled, NULL);
            if (parameter->role != ROLE_CALLBACK)
                continue;
            parameter->is_optional = follow_argument(body, position, false, is_stored_in, tested);
            /* One that gives an answer is meant to return. */
            parameter->is_fatal =
                follow_argument(body, position, false, is_stored_in, fatal) &&
                parameter->type.parts->len &&
                ((ApiParameter *)parameter->type.parts->pdata[0])->type.kind == KIND_VOID;
        }
    }
}
