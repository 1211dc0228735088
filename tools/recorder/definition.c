#include "recorder/definition.h"

#include "apimodel/name.h"

#include <string.h>

struct Definitions {
    const Api *api;
    GHashTable *files;   /* the library's */
    GHashTable *by_stem; /* a GArray of positions in the Api's functions */
};

/* A name without a template's arguments. */
static char *stem_of(const char *name)
{
    return g_strndup(name, g_str_has_prefix(name, "operator") ? strlen(name) : strcspn(name, "<"));
}

static const ApiRoutine *routine_of(const Api *api, const ApiFunction *function)
{
    return function->routine < 0 ? NULL : api->routines->pdata[function->routine];
}

static const char *defined_name(const Api *api, const ApiFunction *function)
{
    const ApiRoutine *routine = routine_of(api, function);
    return name_unqualified(function->is_macro && routine ? routine->name : function->name);
}

Definitions *definitions_new(const Api *api)
{
    Definitions *definitions = g_new(Definitions, 1);
    *definitions = (Definitions){
        api, g_hash_table_new(g_str_hash, g_str_equal),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref)};
    for (guint i = 0; i < api->routines->len; i++)
        g_hash_table_add(definitions->files, (char *)((ApiRoutine *)api->routines->pdata[i])->file);
    for (guint i = 0; i < api->functions->len; i++) {
        const ApiFunction *function = api->functions->pdata[i];
        g_hash_table_add(definitions->files, (char *)function->file);
        g_autofree char *stem = stem_of(defined_name(api, function));
        GArray *positions = g_hash_table_lookup(definitions->by_stem, stem);
        if (!positions) {
            positions = g_array_new(false, false, sizeof(guint));
            g_hash_table_insert(definitions->by_stem, g_steal_pointer(&stem), positions);
        }
        g_array_append_val(positions, i);
    }
    return definitions;
}

void definitions_free(Definitions *definitions)
{
    g_hash_table_unref(definitions->files);
    g_hash_table_unref(definitions->by_stem);
    g_free(definitions);
}

Side definitions_side(const Definitions *definitions, const Definition *definition, Side of_module)
{
    if (g_str_equal(definition->name, "main") && !*definition->scope)
        return SIDE_CLIENT;
    if (g_hash_table_contains(definitions->files, definition->file))
        return SIDE_LIBRARY;
    return g_str_has_prefix(definition->file, "/usr/") ? SIDE_SYSTEM : of_module;
}

/* The API may leave out a template's last arguments, or all of them. */
static bool is_same_name(const char *declared, const char *compiled)
{
    for (;; declared++, compiled++) {
        declared += strspn(declared, " ");
        compiled += strspn(compiled, " ");
        if (!*declared)
            return !*compiled || *compiled == '<';
        if (*declared != *compiled)
            return *declared == '>' && *compiled == ',';
    }
}

static bool is_match(const Api *api, const ApiFunction *function, const Definition *definition)
{
    const ApiRoutine *routine = routine_of(api, function);
    bool is_in_file = g_str_equal(routine ? routine->file : function->file, definition->file);
    if (function->is_macro ? api_arity(function) > definition->arity
                           : api_arity(function) != definition->arity)
        return false;
    if (!api_is_cpp(api))
        return is_in_file || !definition->is_static;
    if (routine && (!is_in_file || routine->line != definition->line))
        return false;
    if (!is_same_name(defined_name(api, function), definition->name))
        return false;
    if (function->form == FORM_FUNCTION)
        return routine || !definition->is_static;
    /* The instances of a class template share their lines, and may go by an alias. */
    const char *receiver = name_unqualified(name_untagged(function->receiver));
    return (routine && !strchr(receiver, '<')) || is_same_name(receiver, definition->scope);
}

int definitions_find(const Definitions *definitions, const Definition *definition)
{
    g_autofree char *stem = stem_of(definition->name);
    const GArray *positions = g_hash_table_lookup(definitions->by_stem, stem);
    int best = -1, best_arity = -1;
    for (guint i = 0; positions && i < positions->len; i++) {
        int position = g_array_index(positions, int, i);
        const ApiFunction *function = definitions->api->functions->pdata[position];
        if (!is_match(definitions->api, function, definition))
            continue;
        if (!function->is_macro)
            return position;
        if (api_arity(function) > best_arity) {
            best = position;
            best_arity = api_arity(function);
        }
    }
    return best;
}
