/* The types of object, their kinship, and the fields through which streams are driven. */
#include "planner/operations/drafting.h"

#include "apimodel/name.h"

#include <string.h>

#define MAX_ANCESTORS 16

bool object_type_is(const ObjectType *type, const ObjectType *wanted)
{
    while (type && type != wanted)
        type = type->parent;
    return type != NULL;
}

/* A pointer to bytes and the number after it, both of which are named for the direction. */
static Window find_window(const ApiRecord *record, Words direction)
{
    for (guint i = 0; i + 1 < record->fields->len; i++) {
        const ApiField *pointer = record->fields->pdata[i];
        const ApiField *length = record->fields->pdata[i + 1];
        bool is_bytes = api_is_memory(&pointer->type) && !pointer->type.extent;
        if (is_bytes && length->type.kind == KIND_INTEGER && !length->type.pointers &&
            name_has(pointer->name, direction) && name_has(length->name, direction) &&
            name_has(length->name, WORDS_LENGTH_LEFT))
            return (Window){pointer, length};
    }
    return (Window){0};
}

static ObjectType *add_type(Repertoire *repertoire, const ApiRecord *record)
{
    ObjectType *type = g_new(ObjectType, 1);
    *type = (ObjectType){record, .variants = g_ptr_array_new()};
    type->input = find_window(record, WORDS_INPUT_WINDOW);
    type->output = find_window(record, WORDS_OUTPUT_WINDOW);
    if (!type->input.pointer || !type->output.pointer)
        type->input = type->output = (Window){0};
    g_ptr_array_add(repertoire->store->types, type);
    return type;
}

void draft_type_free(ObjectType *type)
{
    g_ptr_array_unref(type->variants);
    g_free(type);
}

/* An iterator is valid only within bounds that its type does not show. */
static bool is_object(const ApiRecord *record)
{
    g_autofree char *outer = g_strndup(record->name, strcspn(record->name, "<"));
    if (g_str_has_prefix(outer, "std::") || g_str_has_prefix(outer, "__"))
        return g_str_has_suffix(outer, "_ptr");
    return !record->is_class || !(name_has(name_unqualified(outer), WORDS_ITERATOR) ||
                                  name_ends(record->name, WORDS_ITERATOR_CLASS));
}

static ObjectType *find_type(Repertoire *repertoire, const char *name, int generations)
{
    const ApiRecord *record = api_record(repertoire->api, name);
    if (!record || !is_object(record) || generations > MAX_ANCESTORS)
        return NULL;
    ObjectType *type = g_hash_table_lookup(repertoire->store->by_record, record);
    if (type)
        return type;
    /* The parent is settled first, so that no edit of the model can make a type its own ancestor.
     */
    ObjectType *parent = find_type(repertoire, record->parent, generations + 1);
    type = g_hash_table_lookup(repertoire->store->by_record, record);
    if (!type) {
        type = add_type(repertoire, record);
        type->parent = parent;
        g_hash_table_insert(repertoire->store->by_record, (void *)record, type);
    }
    return type;
}

ObjectType *draft_type(Repertoire *repertoire, const char *record)
{
    return find_type(repertoire, record, 0);
}

static void add_variant(Repertoire *repertoire, ObjectType *type, const ApiFunction *cleanup)
{
    for (guint i = 0; i < type->variants->len; i++) {
        if (((const ObjectType *)type->variants->pdata[i])->cleanup == cleanup)
            return;
    }
    ObjectType *variant = add_type(repertoire, type->record);
    variant->cleanup = cleanup;
    variant->parent = type;
    g_ptr_array_add(type->variants, variant);
}

/* Each has a word that the other lacks, as in destroy_reader and destroy_writer. */
static bool are_alternatives(const ApiFunction *one, const ApiFunction *other)
{
    return name_shared_words(one->name, other->name) < name_shared_words(one->name, one->name) &&
           name_shared_words(other->name, one->name) < name_shared_words(other->name, other->name);
}

/* An opaque type whose constructors have different destructors is several types. */
static void add_opaque_variants(Repertoire *repertoire, const ApiRecord *record)
{
    const GArray *makers = catalog_makers(repertoire->catalog, record->name);
    const ApiFunction *first = NULL;
    for (guint i = 0; makers && !record->is_complete && i < makers->len; i++) {
        const ApiFunction *destructor = catalog_destructor(
            repertoire->catalog, g_array_index(makers, Maker, i).function, record->name);
        first = first ? first : destructor;
        ObjectType *type = destructor && are_alternatives(first, destructor)
                               ? draft_type(repertoire, record->name)
                               : NULL;
        if (type) {
            add_variant(repertoire, type, first);
            add_variant(repertoire, type, destructor);
        }
    }
}

void draft_variants(Repertoire *repertoire)
{
    for (guint i = 0; i < repertoire->api->records->len; i++)
        add_opaque_variants(repertoire, repertoire->api->records->pdata[i]);
    const GPtrArray *functions = repertoire->api->functions;
    for (guint i = 0; i < functions->len; i++) {
        const ApiFunction *function = functions->pdata[i];
        if (!api_arity(function) || !catalog_initialises(function, 0))
            continue;
        ObjectType *type = draft_type(repertoire, api_parameter(function, 0)->type.base);
        if (!type || type->record->is_class)
            continue;
        g_hash_table_add(repertoire->store->initialised, (void *)type->record);
        const ApiFunction *cleanup =
            catalog_cleanup(repertoire->catalog, function, type->record->name);
        if (cleanup)
            add_variant(repertoire, type, cleanup);
    }
}

ObjectType *draft_variant_for(ObjectType *type, const ApiFunction *function)
{
    ObjectType *best = type;
    int best_affinity = 0;
    for (guint i = 0; type->variants->len > 1 && i < type->variants->len; i++) {
        ObjectType *variant = type->variants->pdata[i];
        int affinity = name_kinship(variant->cleanup->name, function->name);
        /* Of two that are as near, the one with less of a name to spare is the more general. */
        bool is_plainer = affinity == best_affinity && best != type &&
                          strlen(variant->cleanup->name) < strlen(best->cleanup->name);
        if (affinity > best_affinity || is_plainer)
            best = variant;
        best_affinity = MAX(best_affinity, affinity);
    }
    for (guint i = 0; best != type && i < type->variants->len; i++) {
        const ObjectType *other = type->variants->pdata[i];
        if (name_kinship(other->cleanup->name, function->name) < best_affinity)
            return best;
    }
    return type;
}
