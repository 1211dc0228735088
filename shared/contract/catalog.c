#include "contract/catalog.h"

#include "apimodel/name.h"

/* What releasers of plain memory are filed under. No record has this name. */
#define MEMORY ""

struct Catalog {
    const Api *api;
    /* Each is an array of Maker by record. */
    GHashTable *makers;
    GHashTable *writers;
    GHashTable *finishers;
    GHashTable *releasers;
    GHashTable *part_releasers; /* those that need the object which it was made from too */
};

static GHashTable *new_index(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
}

static void file_under(GHashTable *index, const char *record, const ApiFunction *function,
                       int position)
{
    GArray *entries = g_hash_table_lookup(index, record);
    if (!entries) {
        entries = g_array_new(false, false, sizeof(Maker));
        g_hash_table_insert(index, (char *)record, entries);
    }
    g_array_append_val(entries, ((Maker){function, position}));
}

bool catalog_initialises(const ApiFunction *function, int position)
{
    if (position != 0 || function->form != FORM_FUNCTION ||
        !api_is_named(function, WORDS_INITIALISING))
        return false;
    const ApiParameter *first = api_parameter(function, 0);
    return first->role == ROLE_OBJECT && first->type.size && !first->type.is_const &&
           (first->type.pointers || first->type.is_reference);
}

static void file_maker(Catalog *catalog, const ApiFunction *function)
{
    const ApiType *result = &function->result;
    if (result->kind == KIND_RECORD && result->pointers <= 1 && !result->is_const &&
        function->ownership == OWNERSHIP_CALLER)
        file_under(catalog->makers, result->base, function, POSITION_RESULT);

    bool parses = api_takes_input(function) && api_is_named(function, WORDS_PARSING);
    if (function->form == FORM_METHOD && parses)
        file_under(catalog->makers, function->receiver, function, POSITION_RECEIVER);
    for (int i = 0; i < api_arity(function); i++) {
        const ApiParameter *parameter = api_parameter(function, i);
        const ApiRecord *record = api_record(catalog->api, parameter->type.base);
        if (!record || parameter->type.is_const)
            continue;
        bool fills =
            parses && parameter->role == ROLE_OBJECT && record->is_constructible &&
            (record->is_class || (record->holds_pointers && !(parameter->uses & USE_READ) &&
                                  parameter->uses & USE_WRITTEN)) &&
            (parameter->type.pointers || parameter->type.is_reference);
        if (fills || catalog_initialises(function, i) || parameter->ownership == OWNERSHIP_CALLER)
            file_under(catalog->makers, record->name, function, i);
    }
}

static bool writes_text(const ApiFunction *function)
{
    const ApiParameter *output = api_find_role(function, ROLE_OUTPUT);
    if (output)
        return api_is_memory(&output->type);
    if (function->result.kind == KIND_CONTAINER)
        return api_is_named(function, WORDS_SERIALISING) &&
               !api_is_named(function, WORDS_GETTING_AS);
    return api_is_memory(&function->result) && function->origins & ORIGIN_FRESH &&
           function->ownership == OWNERSHIP_CALLER;
}

static void file_user(Catalog *catalog, const ApiFunction *function)
{
    const ApiParameter *first = api_arity(function) ? api_parameter(function, 0) : NULL;
    bool is_method = function->form == FORM_METHOD;
    if (api_takes_input(function) || function->form == FORM_CONSTRUCTOR ||
        (!is_method && (!first || first->role != ROLE_OBJECT)))
        return;
    const char *record = is_method ? function->receiver : first->type.base;
    int position = is_method ? POSITION_RECEIVER : 0;
    if (api_is_named(function, WORDS_FINISHING))
        file_under(catalog->finishers, record, function, position);
    else if (writes_text(function))
        file_under(catalog->writers, record, function, position);
}

/* As in destroy(&reader, &first_part, &second_part), where the parts may be left out. */
static bool takes_optional_addresses(const ApiFunction *function)
{
    for (int i = 0; i < api_arity(function); i++) {
        const ApiParameter *parameter = api_parameter(function, i);
        if (parameter->type.kind != KIND_RECORD || parameter->type.pointers != 2 ||
            !(parameter->uses & USE_READ) || (i > 0 && !api_may_be_null(parameter)))
            return false;
    }
    return api_arity(function) > 1 && function->effects & EFFECT_FREES;
}

/* As in destroy_part(owner, part), or with the part's address. */
static bool releases_part(const ApiFunction *function)
{
    if (api_arity(function) != 2 || !api_is_named(function, WORDS_RELEASING))
        return false;
    const ApiParameter *owner = api_parameter(function, 0);
    const ApiParameter *part = api_parameter(function, 1);
    return owner->role == ROLE_OBJECT && owner->type.pointers == 1 &&
           part->type.kind == KIND_RECORD && !g_str_equal(owner->type.base, part->type.base) &&
           (part->type.pointers == 2 ? function->effects & EFFECT_FREES && part->uses & USE_READ
                                     : part->type.pointers == 1 && part->uses & USE_FREED);
}

static void file_releaser(Catalog *catalog, const ApiFunction *function)
{
    if (function->form != FORM_FUNCTION || function->ownership != OWNERSHIP_NONE)
        return;
    if (releases_part(function))
        file_under(catalog->part_releasers, api_parameter(function, 1)->type.base, function, 1);
    if (api_arity(function) != 1 && !takes_optional_addresses(function))
        return;
    const ApiParameter *only = api_parameter(function, 0);
    if (only->type.kind == KIND_RECORD && only->type.pointers <= 2)
        file_under(catalog->releasers, only->type.base, function, 0);
    else if (api_is_memory(&only->type))
        file_under(catalog->releasers, MEMORY, function, 0);
}

Catalog *catalog_new(const Api *api)
{
    Catalog *catalog = g_new(Catalog, 1);
    *catalog = (Catalog){api, new_index(), new_index(), new_index(), new_index(), new_index()};
    for (guint i = 0; i < api->functions->len; i++) {
        file_maker(catalog, api->functions->pdata[i]);
        file_user(catalog, api->functions->pdata[i]);
        file_releaser(catalog, api->functions->pdata[i]);
    }
    return catalog;
}

void catalog_free(Catalog *catalog)
{
    g_hash_table_unref(catalog->makers);
    g_hash_table_unref(catalog->writers);
    g_hash_table_unref(catalog->finishers);
    g_hash_table_unref(catalog->releasers);
    g_hash_table_unref(catalog->part_releasers);
    g_free(catalog);
}

const GArray *catalog_makers(const Catalog *catalog, const char *record)
{
    return g_hash_table_lookup(catalog->makers, record);
}

const GArray *catalog_writers(const Catalog *catalog, const char *record)
{
    return g_hash_table_lookup(catalog->writers, record);
}

const GArray *catalog_finishers(const Catalog *catalog, const char *record)
{
    return g_hash_table_lookup(catalog->finishers, record);
}

/* How well a function suits a purpose; 0 is not at all. */
typedef int Fitness(const ApiFunction *releaser, const ApiType *type);

static bool frees_argument(const ApiFunction *function)
{
    if (function->routine < 0)
        return api_is_named(function, WORDS_RELEASING);
    return api_parameter(function, 0)->uses & USE_FREED;
}

static int as_destructor(const ApiFunction *function, const ApiType *type G_GNUC_UNUSED)
{
    const ApiParameter *only = api_parameter(function, 0);
    bool is_named_so = api_is_named(function, WORDS_RELEASING);
    bool is_plausible = is_named_so &&
                        (function->effects & EFFECT_FREES || only->uses & USE_UNSEEN) &&
                        !api_is_named(function, WORDS_ALL_CONTENTS);
    if (only->type.pointers == 0)
        return 0;
    /* Where references are counted, the function that frees outright is not for callers. */
    if (frees_argument(function))
        return api_is_named(function, WORDS_DROPPING_REFERENCE) ? 4 : is_named_so ? 3 : 2;
    /* A complete struct may have a function of such a name that frees only what it holds. */
    return is_plausible && (only->type.pointers == 2 || !only->type.size);
}

static int as_cleanup(const ApiFunction *function, const ApiType *type G_GNUC_UNUSED)
{
    const ApiParameter *only = api_parameter(function, 0);
    if (only->type.pointers > 1 || only->uses & USE_FREED)
        return 0;
    bool may_free = function->routine < 0 || function->effects & EFFECT_FREES;
    int fit = api_is_named(function, WORDS_CLEANING) ? 2 : api_is_named(function, WORDS_CLEAR);
    /* One that frees what the struct points to goes before one that frees only something. */
    return may_free && fit ? fit + 2 * !!(only->uses & USE_EMPTIED) : 0;
}

/* One that reads the memory takes it for some object, which only the same type can promise. */
static int as_deallocator(const ApiFunction *function, const ApiType *type)
{
    const ApiParameter *only = api_parameter(function, 0);
    if (!frees_argument(function))
        return 0;
    if (g_str_equal(only->type.spelling, type->spelling))
        return 2;
    /* What closes a stream frees it too, and is good for a handle but not for text or numbers. */
    bool is_handle = type->kind == KIND_VOID || type->kind == KIND_RECORD;
    return only->type.kind == KIND_VOID && !(only->uses & USE_READ) &&
           (is_handle || !api_is_named(function, WORDS_FINAL));
}

/* Of those that suit equally, the one named most like the maker: reader_end for reader_init. */
static const ApiFunction *fittest(const Catalog *catalog, const char *record, Fitness *fitness,
                                  const ApiFunction *maker, const ApiType *type)
{
    const GArray *candidates = g_hash_table_lookup(catalog->releasers, record);
    const ApiFunction *best = NULL;
    int best_fit = 0;
    for (guint i = 0; candidates && i < candidates->len; i++) {
        const ApiFunction *candidate = g_array_index(candidates, Maker, i).function;
        int fit = candidate == maker ? 0 : fitness(candidate, type);
        if (fit > best_fit ||
            (best && fit == best_fit &&
             name_kinship(candidate->name, maker->name) > name_kinship(best->name, maker->name))) {
            best = candidate;
            best_fit = fit;
        }
    }
    return best;
}

const ApiFunction *catalog_destructor(const Catalog *catalog, const ApiFunction *maker,
                                      const char *record)
{
    const ApiFunction *own = fittest(catalog, record, as_destructor, maker, NULL);
    const ApiRecord *kind = api_record(catalog->api, record);
    if (own || !kind || !kind->is_void)
        return own;
    /* A function that only frees a handle does not show of which kind that is. */
    const ApiType memory = {.spelling = "void *", .kind = KIND_VOID};
    return *kind->parent ? fittest(catalog, kind->parent, as_destructor, maker, NULL)
                         : fittest(catalog, MEMORY, as_deallocator, maker, &memory);
}

const ApiFunction *catalog_cleanup(const Catalog *catalog, const ApiFunction *maker,
                                   const char *record)
{
    return fittest(catalog, record, as_cleanup, maker, NULL);
}

static const ApiFunction *part_releaser(const Catalog *catalog, const ApiFunction *maker,
                                        const char *record)
{
    const GArray *candidates = g_hash_table_lookup(catalog->part_releasers, record);
    for (guint i = 0; candidates && i < candidates->len; i++) {
        const ApiFunction *candidate = g_array_index(candidates, Maker, i).function;
        if (maker->form == FORM_FUNCTION && candidate != maker &&
            api_find_record(maker, api_parameter(candidate, 0)->type.base) == 0 &&
            api_parameter(maker, 0)->role == ROLE_OBJECT)
            return candidate;
    }
    return NULL;
}

Release catalog_release(const Catalog *catalog, const ApiFunction *function, int position)
{
    const ApiParameter *out =
        position == POSITION_RESULT ? NULL : api_parameter(function, position);
    const ApiType *type = out ? &out->type : &function->result;
    const ApiRecord *record = api_record(catalog->api, type->base);
    int pointers = type->pointers - (out && !type->is_reference);
    ApiType memory = *type;
    memory.spelling = out && !type->is_reference ? type->pointee : type->spelling;
    const ApiFunction *releaser =
        api_function(catalog->api, out ? out->releaser : function->releaser);
    if (releaser)
        return (Release){RELEASE_BY_FUNCTION, releaser};
    if (g_str_equal(out ? out->releaser : function->releaser, "free"))
        return (Release){RELEASE_BY_FREE};
    if (pointers == 0)
        releaser = catalog_cleanup(catalog, function, type->base);
    else if (pointers == 1 && record)
        releaser = catalog_destructor(catalog, function, type->base);

    bool is_plain =
        pointers == 1 &&
        (!record || (record->is_complete && !record->holds_pointers && !record->is_class));
    if (!releaser && is_plain)
        releaser = fittest(catalog, MEMORY, as_deallocator, function, &memory);
    if (releaser)
        return (Release){RELEASE_BY_FUNCTION, releaser};
    if (pointers == 1 && record && (releaser = part_releaser(catalog, function, type->base)))
        return (Release){RELEASE_BY_FUNCTION, releaser, .needs_owner = true};
    bool is_new = (out ? out->origins : function->origins) & ORIGIN_NEW;
    if (is_new && pointers == 1 && record && record->is_deletable && api_is_cpp(catalog->api))
        return (Release){RELEASE_BY_DELETE};
    return (Release){is_plain && !is_new ? RELEASE_BY_FREE : RELEASE_NOTHING};
}

const ApiFunction *catalog_startup(const Catalog *catalog)
{
    for (guint i = 0; i < catalog->api->functions->len; i++) {
        const ApiFunction *function = catalog->api->functions->pdata[i];
        if (function->form == FORM_FUNCTION && !api_arity(function) && !function->result.pointers &&
            function->result.kind != KIND_RECORD &&
            name_ends(function->name, WORDS_STARTING_LIBRARY))
            return function;
    }
    return NULL;
}
