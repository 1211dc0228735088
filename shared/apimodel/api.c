/* The model in memory. Its parts are never freed one by one: the store releases them together. */
#include "apimodel/schema.h"

#include "apimodel/name.h"

#include <string.h>

struct ApiStore {
    GStringChunk *texts;
    GPtrArray *structs;
    GPtrArray *lists;
    GPtrArray *arrays;
    GHashTable *records; /* by name */
    GHashTable *enums;
};

static void *kept(GPtrArray *owner, void *item)
{
    g_ptr_array_add(owner, item);
    return item;
}

static void initialise(struct ApiStore *store, void *item, const Shape *shape)
{
    for (const Slot *slot = shape->slots; slot->key; slot++) {
        void *field = (char *)item + slot->offset;
        switch (slot->kind) {
        case SLOT_TEXT:
        case SLOT_EXPRESSION:
        case SLOT_CODE:
            *(const char **)field = "";
            break;
        case SLOT_INT:
            *(int *)field = slot->initial;
            break;
        case SLOT_TEXTS:
        case SLOT_CODES:
        case SLOT_EXPRESSIONS:
        case SLOT_STRUCTS:
            *(GPtrArray **)field = kept(store->lists, g_ptr_array_new());
            break;
        case SLOT_INTS:
            *(GArray **)field = kept(store->arrays, g_array_new(false, false, sizeof(int)));
            break;
        case SLOT_STRUCT:
            initialise(store, field, slot->shape);
            break;
        default:
            break;
        }
    }
}

void *schema_append(Api *api, GPtrArray *list, const Shape *shape)
{
    void *item = kept(api->store->structs, g_malloc0(shape->size));
    initialise(api->store, item, shape);
    return kept(list, item);
}

void schema_index(Api *api)
{
    for (guint i = 0; i < api->records->len; i++) {
        ApiRecord *record = api->records->pdata[i];
        g_hash_table_insert(api->store->records, (char *)record->name, record);
    }
    for (guint i = 0; i < api->enums->len; i++) {
        ApiEnum *enumeration = api->enums->pdata[i];
        g_hash_table_insert(api->store->enums, (char *)enumeration->name, enumeration);
    }
}

Api *api_new(void)
{
    Api *api = g_new0(Api, 1);
    api->store = g_new(struct ApiStore, 1);
    *api->store = (struct ApiStore){
        .texts = g_string_chunk_new(1 << 16),
        .structs = g_ptr_array_new_with_free_func(g_free),
        .lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
        .arrays = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
        .records = g_hash_table_new(g_str_hash, g_str_equal),
        .enums = g_hash_table_new(g_str_hash, g_str_equal),
    };
    initialise(api->store, api, &api_shape);
    return api;
}

void api_free(Api *api)
{
    if (!api)
        return;
    g_hash_table_unref(api->store->enums);
    g_hash_table_unref(api->store->records);
    g_ptr_array_unref(api->store->arrays);
    g_ptr_array_unref(api->store->lists);
    g_ptr_array_unref(api->store->structs);
    g_string_chunk_free(api->store->texts);
    g_free(api->store);
    g_free(api);
}

const char *api_text(Api *api, const char *text)
{
    return g_string_chunk_insert_const(api->store->texts, text);
}

ApiFunction *api_add_function(Api *api)
{
    return schema_append(api, api->functions, &function_shape);
}

ApiParameter *api_add_parameter(Api *api, ApiFunction *function)
{
    return schema_append(api, function->parameters, &parameter_shape);
}

ApiParameter *api_add_part(Api *api, ApiType *type)
{
    return schema_append(api, type->parts, &parameter_shape);
}

ApiRoutine *api_add_routine(Api *api)
{
    return schema_append(api, api->routines, &routine_shape);
}

ApiRecord *api_add_record(Api *api, const char *name)
{
    ApiRecord *record = schema_append(api, api->records, &record_shape);
    record->name = api_text(api, name);
    g_hash_table_insert(api->store->records, (char *)record->name, record);
    return record;
}

ApiField *api_add_field(Api *api, ApiRecord *record)
{
    return schema_append(api, record->fields, &field_shape);
}

ApiField *api_add_method(Api *api, ApiRecord *record)
{
    return schema_append(api, record->methods, &field_shape);
}

ApiEnum *api_add_enum(Api *api, const char *name)
{
    ApiEnum *enumeration = schema_append(api, api->enums, &enum_shape);
    enumeration->name = api_text(api, name);
    g_hash_table_insert(api->store->enums, (char *)enumeration->name, enumeration);
    return enumeration;
}

ApiConstant *api_add_constant(Api *api, ApiEnum *enumeration)
{
    return schema_append(api, enumeration->constants, &constant_shape);
}

const ApiRecord *api_record(const Api *api, const char *name)
{
    return g_hash_table_lookup(api->store->records, name);
}

const ApiEnum *api_enum(const Api *api, const char *name)
{
    return g_hash_table_lookup(api->store->enums, name);
}

const ApiFunction *api_function(const Api *api, const char *name)
{
    for (guint i = 0; i < api->functions->len; i++) {
        const ApiFunction *function = api->functions->pdata[i];
        if (g_str_equal(function->name, name))
            return function;
    }
    return NULL;
}

ApiSpan api_span(const ApiRecord *record)
{
    ApiSpan span = {0};
    for (guint i = 0; record && !record->is_class && record->fields->len == 2 && i < 2; i++) {
        const ApiField *field = record->fields->pdata[i];
        if (api_is_memory(&field->type) && !field->type.extent)
            span.bytes = field;
        else if (field->type.kind == KIND_INTEGER && !field->type.pointers &&
                 name_has(field->name, WORDS_LENGTH))
            span.length = field;
    }
    return span.bytes && span.length ? span : (ApiSpan){0};
}

bool api_calls(const ApiRoutine *caller, int callee)
{
    for (guint i = 0; i < caller->calls->len; i++) {
        if (g_array_index(caller->calls, int, i) == callee)
            return true;
    }
    return false;
}

typedef struct {
    Api *api;
    const char *spelling;
    const char *alias;
} Renaming;

static void rename_in_text(const Renaming *renaming, const char **text)
{
    const char *rest = *text;
    if (!strstr(rest, renaming->spelling))
        return;
    g_autoptr(GString) renamed = g_string_new(NULL);
    for (const char *at = NULL; (at = strstr(rest, renaming->spelling));) {
        bool is_whole = at == *text || !(g_ascii_isalnum(at[-1]) || strchr("_:", at[-1]));
        g_string_append_len(renamed, rest, at - rest);
        g_string_append(renamed, is_whole ? renaming->alias : renaming->spelling);
        rest = at + strlen(renaming->spelling);
    }
    *text = api_text(renaming->api, g_string_append(renamed, rest)->str);
}

static void rename_in_struct(const Renaming *renaming, void *item, const Shape *shape)
{
    for (const Slot *slot = shape->slots; slot->key; slot++) {
        void *field = (char *)item + slot->offset;
        if (slot->kind == SLOT_CODE || slot->kind == SLOT_TEXT)
            rename_in_text(renaming, field);
        if (slot->kind == SLOT_STRUCT)
            rename_in_struct(renaming, field, slot->shape);
        if (slot->kind != SLOT_CODES && slot->kind != SLOT_STRUCTS)
            continue;
        GPtrArray *list = *(GPtrArray **)field;
        for (guint i = 0; i < list->len; i++) {
            if (slot->shape)
                rename_in_struct(renaming, list->pdata[i], slot->shape);
            else
                rename_in_text(renaming, (const char **)&list->pdata[i]);
        }
    }
}

void api_rename_type(Api *api, const char *spelling, const char *alias)
{
    rename_in_struct(&(Renaming){api, spelling, alias}, api, &api_shape);
    g_hash_table_remove_all(api->store->records);
    g_hash_table_remove_all(api->store->enums);
    schema_index(api);
}

int api_reach(const Api *api, const ApiFunction *function, bool *reached)
{
    if (function->routine < 0 || reached[function->routine])
        return 0;
    g_autoptr(GArray) queue = g_array_new(false, false, sizeof(int));
    g_array_append_val(queue, function->routine);
    reached[function->routine] = true;

    gint64 complexity = 0;
    for (guint next = 0; next < queue->len; next++) {
        const ApiRoutine *routine = api->routines->pdata[g_array_index(queue, int, next)];
        complexity += routine->complexity;
        for (guint i = 0; i < routine->calls->len; i++) {
            int callee = g_array_index(routine->calls, int, i);
            if (!reached[callee])
                g_array_append_val(queue, callee);
            reached[callee] = true;
        }
    }
    return (int)CLAMP(complexity, 0, G_MAXINT);
}

const ApiParameter *api_find_role(const ApiFunction *function, ApiRole role)
{
    for (int i = 0; i < api_arity(function); i++) {
        if (api_parameter(function, i)->role == role)
            return api_parameter(function, i);
    }
    return NULL;
}

bool api_takes_input(const ApiFunction *function)
{
    return api_find_role(function, ROLE_BYTES) || api_find_role(function, ROLE_STRING);
}

bool api_is_named(const ApiFunction *function, Words words)
{
    return name_has(name_unqualified(function->name), words);
}

ApiSuccess api_convention(const Api *api)
{
    int zero = 0;
    for (guint i = 0; i < api->functions->len; i++) {
        const ApiFunction *function = api->functions->pdata[i];
        zero += (function->success == SUCCESS_ZERO) - (function->success == SUCCESS_NONZERO);
    }
    return zero < 0 ? SUCCESS_NONZERO : SUCCESS_ZERO;
}

int api_find_record(const ApiFunction *function, const char *record)
{
    for (int i = 0; i < api_arity(function); i++) {
        if (g_str_equal(api_parameter(function, i)->type.base, record))
            return i;
    }
    return -1;
}

const ApiType *api_delegate_context(const ApiType *callback, const ApiFunction *function)
{
    for (int i = 0; api_arity(function) + 1 == (int)callback->parts->len && i < api_arity(function);
         i++) {
        const ApiParameter *part = callback->parts->pdata[i + 1];
        if (part->role == ROLE_CONTEXT && api_parameter(function, i)->role == ROLE_OBJECT)
            return &api_parameter(function, i)->type;
    }
    return NULL;
}
