#include "handles.h"

#include "apimodel/name.h"

#define MAX_NAME_BYTES 48

/* A result or parameter that is a void pointer, and that the body takes for a struct. */
typedef struct {
    ApiType *type;
    const char *record;
    const char *alias; /* the record of its typedef, or "" */
    bool is_made;
} Sighting;

static void add_sighting(const Api *api, GArray *sightings, ApiType *type, const Value *value,
                         bool is_made)
{
    const ApiRecord *named = type->kind == KIND_RECORD ? api_record(api, type->base) : NULL;
    bool is_alias = named && named->is_void;
    Sighting sighting = {type, value->record, is_alias ? type->base : "", is_made};
    if (value->record && (type->kind == KIND_VOID || is_alias) && !type->is_reference)
        g_array_append_val(sightings, sighting);
}

/* Bytes that start with a header are cast to a struct too, but come with their length. */
static bool is_blob(const ApiFunction *function, int position)
{
    const ApiParameter *next =
        position + 1 < api_arity(function) ? api_parameter(function, position + 1) : NULL;
    return next && api_parameter(function, position)->uses & USE_ADVANCED &&
           next->type.kind == KIND_INTEGER && name_has(next->name, WORDS_LENGTH);
}

static void survey(const Api *api, GArray *sightings, const Declared *entry, const Body *body)
{
    ApiFunction *function = entry->function;
    unsigned allocated = ORIGIN_FRESH | ORIGIN_SHARED;
    if (function->result.pointers == 1)
        add_sighting(api, sightings, &function->result, body->result,
                     function->origins & allocated);
    for (int i = 0; i < api_arity(function); i++) {
        ApiParameter *parameter = api_parameter(function, i);
        bool is_made = parameter->type.pointers == 2 && parameter->origins & allocated;
        if (entry->positions[i] < body->parameters->len &&
            (is_made || (parameter->type.pointers == 1 && !is_blob(function, i))))
            add_sighting(api, sightings, &parameter->type,
                         body->parameters->pdata[entry->positions[i]], is_made);
    }
}

/* Whether the library makes and takes such structs, and no typedef sets them apart already. */
static bool needs_kind(const GArray *sightings, const Sighting *one)
{
    bool is_made = false, is_taken = false, is_mixed = !*one->alias;
    for (guint i = 0; i < sightings->len; i++) {
        const Sighting *other = &g_array_index(sightings, Sighting, i);
        if (!g_str_equal(other->alias, one->alias))
            continue;
        is_made |= other->record == one->record && other->is_made;
        is_taken |= other->record == one->record && !other->is_made;
        is_mixed |= other->record != one->record && other->is_made;
    }
    return is_made && is_taken && is_mixed;
}

static void give_kind(Api *api, const Sighting *sighting)
{
    g_autoptr(GString) name = g_string_new(NULL);
    name_append_plain(name, name_untagged(sighting->record), MAX_NAME_BYTES);
    g_string_append_printf(name, "_as_%s",
                           *sighting->alias ? name_unqualified(sighting->alias) : "void");
    sighting->type->kind = KIND_RECORD;
    sighting->type->base = api_text(api, name->str);
    if (api_record(api, name->str))
        return;
    ApiRecord *kind = api_add_record(api, sighting->type->base);
    kind->is_void = true;
    kind->parent = sighting->alias;
}

void handles_assign(Api *api, const GPtrArray *declared, GHashTable *bodies)
{
    g_autoptr(GArray) sightings = g_array_new(false, false, sizeof(Sighting));
    for (guint i = 0; i < declared->len; i++) {
        const Declared *entry = declared->pdata[i];
        const Body *body = g_hash_table_lookup(bodies, entry->key);
        if (body)
            survey(api, sightings, entry, body);
    }
    for (guint i = 0; i < sightings->len; i++) {
        if (needs_kind(sightings, &g_array_index(sightings, Sighting, i)))
            give_kind(api, &g_array_index(sightings, Sighting, i));
    }
}
