/* The operations that call no function of the library's. */
#include "planner/operations/drafting.h"

#include "apimodel/name.h"
#include "calls/subclass.h"

/* What the functions show of one type. */
typedef struct {
    bool is_taken;
    bool is_passed; /* as an argument, and not only as a method's object */
    bool is_made;
    bool is_pointed_to; /* a function returns a pointer to one */
    bool is_state;      /* some function both reads and writes it */
    bool has_default_constructor;
    bool has_begin, has_end;
} Survey;

static void survey_operation(const Operation *operation, const ObjectType *type, Survey *survey)
{
    const ApiFunction *function = operation->function;
    for (int i = 0; function && i <= POSITION_RESULT; i++) {
        const Slot *slot = &operation->slots[i];
        if (!slot->type || slot->type->record != type->record)
            continue;
        survey->is_taken |= slot->give == GIVE_OBJECT;
        survey->is_passed |= slot->give == GIVE_OBJECT && i != POSITION_RECEIVER;
        survey->is_made |= slot->give != GIVE_OBJECT;
        survey->is_pointed_to |= i == POSITION_RESULT && function->result.pointers;
        unsigned uses = i < api_arity(function) ? api_parameter(function, i)->uses : 0;
        survey->is_state |= slot->give == GIVE_OBJECT && slot->traits & TRAIT_CHANGED &&
                            (i == operation->subject || !(uses & USE_KEPT));
        if (i == POSITION_RESULT && function->form == FORM_CONSTRUCTOR)
            survey->has_default_constructor |= !api_arity(function);
        if (i == POSITION_RECEIVER && !api_arity(function)) {
            survey->has_begin |= g_str_equal(name_unqualified(function->name), "begin");
            survey->has_end |= g_str_equal(name_unqualified(function->name), "end");
        }
    }
}

static Operation *add(Repertoire *repertoire, Deed deed, ObjectType *subject)
{
    Operation *operation = draft_operation(repertoire, deed);
    if (subject) {
        operation->slots[POSITION_RECEIVER] = (Slot){GIVE_OBJECT, .type = subject};
        operation->subject = POSITION_RECEIVER;
    }
    g_ptr_array_add(repertoire->operations, operation);
    return operation;
}

static bool holds_allocator(const ApiRecord *record)
{
    for (guint i = 0; i < record->fields->len; i++) {
        const ApiField *field = record->fields->pdata[i];
        if (field->type.kind == KIND_FUNCTION && name_has(field->name, WORDS_ALLOC))
            return true;
    }
    return false;
}

static bool has_reader(const GPtrArray *members)
{
    for (guint i = 0; i < members->len; i++) {
        const ApiType *type = &((const ApiField *)members->pdata[i])->type;
        if (type->kind == KIND_FUNCTION && callback_is_possible(type) && callback_reads(type))
            return true;
    }
    return false;
}

/* An abstract class that the library hands out itself is not for callers to implement. */
static void add_subclass(Repertoire *repertoire, ObjectType *type, Survey survey)
{
    bool reads = has_reader(type->record->methods);
    if (!survey.is_passed || (survey.is_made && !reads) || !subclass_is_possible(type->record))
        return;
    Operation *build = add(repertoire, DEED_BUILD, NULL);
    build->slots[POSITION_RESULT] =
        (Slot){.traits = TRAIT_OWNED, .type = type, .release = {RELEASE_BY_DELETE}};
    build->traits = reads ? TRAIT_DOCUMENT : 0;
    type->is_source = reads;
}

static void add_build(Repertoire *repertoire, ObjectType *type, Survey survey)
{
    const ApiRecord *record = type->record;
    bool is_options = name_has(name_unqualified(record->name), WORDS_OPTIONS);
    const ApiFunction any = {.name = record->name};
    const ApiFunction *cleanup = NULL;
    if (!record->is_constructible || g_str_has_prefix(record->name, "std::") ||
        (holds_allocator(record) && !is_options && !survey.is_state))
        return;
    if (record->is_class) {
        if (survey.has_default_constructor && !(is_options && record->fields->len))
            return;
    } else {
        /* Zeroes are no substitute for the call that sets such a struct up. */
        if (g_hash_table_contains(repertoire->store->initialised, record) ||
            catalog_destructor(repertoire->catalog, &any, record->name) ||
            (survey.is_made && survey.is_state &&
             (record->holds_pointers || survey.is_pointed_to)) ||
            (survey.is_pointed_to && record->holds_pointers && !is_options))
            return;
        cleanup = catalog_cleanup(repertoire->catalog, &any, record->name);
        if (cleanup && survey.is_made)
            return;
    }
    Operation *build = add(repertoire, DEED_BUILD, NULL);
    type->is_source = !cleanup && !survey.is_made && !is_options && has_reader(record->fields);
    build->traits = type->is_source ? TRAIT_DOCUMENT : 0;
    build->sets_fields =
        type->is_source || (!cleanup && (is_options || (!record->is_class && !survey.is_state)));
    ReleaseKind kind = record->is_class ? RELEASE_BY_DELETE
                       : cleanup        ? RELEASE_BY_FUNCTION
                                        : RELEASE_NOTHING;
    build->slots[POSITION_RESULT] =
        (Slot){.traits = TRAIT_OWNED, .type = type, .release = {kind, cleanup}};
}

static void add_fields(Repertoire *repertoire, ObjectType *type, GHashTable *taken)
{
    for (guint i = 0; i < type->record->fields->len; i++) {
        const ApiField *field = type->record->fields->pdata[i];
        if (field->type.kind != KIND_RECORD || field->type.pointers != 1 + (field->type.extent > 0))
            continue;
        ObjectType *target = draft_type(repertoire, field->type.base);
        /* A link to its own kind or back to its owner may as well be a list's private business. */
        if (!target || target == type || !g_hash_table_contains(taken, target) ||
            g_hash_table_contains(repertoire->store->initialised, target->record) ||
            name_has(field->name, WORDS_PRIVATE_FIELD))
            continue;
        Operation *follow = add(repertoire, DEED_FIELD, type);
        follow->field = field;
        follow->slots[POSITION_RESULT] =
            (Slot){.traits = field->type.is_const ? TRAIT_READ_ONLY : 0, .type = target};
    }
}

/* Only a library that reads or writes it has to name its byte orders. */
static bool knows_utf16(const Api *api)
{
    g_autoptr(GRegex) mention =
        g_regex_new("utf.?16.?(le|be)", G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    for (guint i = 0; i < api->literals->len; i++) {
        if (g_regex_match(mention, api->literals->pdata[i], 0, NULL))
            return true;
    }
    for (guint i = 0; i < api->enums->len; i++) {
        const GPtrArray *constants = ((const ApiEnum *)api->enums->pdata[i])->constants;
        for (guint j = 0; j < constants->len; j++) {
            if (g_regex_match(mention, ((const ApiConstant *)constants->pdata[j])->name, 0, NULL))
                return true;
        }
    }
    return false;
}

void draft_extras(Repertoire *repertoire)
{
    GPtrArray *types = repertoire->store->types;
    guint count = types->len;
    g_autofree Survey *surveys = g_new0(Survey, count + 1);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < count; i++) {
        for (guint j = 0; j < repertoire->operations->len; j++)
            survey_operation(repertoire->operations->pdata[j], types->pdata[i], &surveys[i]);
        if (surveys[i].is_taken)
            g_hash_table_add(taken, types->pdata[i]);
    }
    for (guint i = 0; i < count; i++) {
        ObjectType *type = types->pdata[i];
        if (!surveys[i].is_taken || type->cleanup)
            continue;
        (type->record->methods->len ? add_subclass : add_build)(repertoire, type, surveys[i]);
        if (surveys[i].is_made)
            add_fields(repertoire, type, taken);
        if (surveys[i].has_begin && surveys[i].has_end)
            add(repertoire, DEED_WALK, type);
    }
    add(repertoire, DEED_RELEASE, NULL);
    if (knows_utf16(repertoire->api))
        add(repertoire, DEED_WIDEN, NULL)->traits = TRAIT_SETTING;
}
