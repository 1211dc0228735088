/* Turns one function into an operation: what to give for each parameter, and what it gives back. */
#include "planner/operations/drafting.h"

#include "apimodel/name.h"
#include "contract/contract.h"
#include "contract/sizer.h"
#include "planner/operations/hazard.h"

#include <string.h>

/* A parser this large may well tidy up a file of its own, or wait on a stream, in some corner. */
#define MIN_PARSER_REACH 100
#define MAX_NESTING 4

typedef struct {
    Repertoire *repertoire;
    Operation *operation;
    const ApiFunction *function;
} Draft;

static bool refuse(const Draft *draft, int position, const char *clause, GError **error)
{
    return hazard_refuse(error, draft->function, position, clause, "");
}

static unsigned absence_of(const ApiParameter *parameter)
{
    return source_supports(contract_null(parameter)) ? TRAIT_OPTIONAL : 0;
}

/* A function that takes only the subject, and is named for the number of its elements. */
static const ApiFunction *find_counter(const Draft *draft)
{
    const ObjectType *subject = operation_subject(draft->operation);
    const GPtrArray *functions = draft->repertoire->api->functions;
    const ApiFunction *best = NULL;
    for (guint i = 0; subject && i < functions->len; i++) {
        const ApiFunction *other = functions->pdata[i];
        bool is_method = other->form == FORM_METHOD;
        if (other->result.kind != KIND_INTEGER || other->result.pointers ||
            api_arity(other) != !is_method || other->form != draft->function->form ||
            (is_method && draft->function->is_const && !other->is_const))
            continue;
        const char *record = is_method ? other->receiver : api_parameter(other, 0)->type.base;
        if (g_str_equal(record, subject->record->name) &&
            api_is_named(other, WORDS_LENGTH_GETTER) &&
            (!best || name_affinity(other->name, draft->function->name) >
                          name_affinity(best->name, draft->function->name)))
            best = other;
    }
    return best;
}

static void give_number(const Draft *draft, const ApiParameter *parameter, Slot *slot)
{
    bool is_checked = source_supports(contract_range(parameter));
    if (is_checked)
        slot->traits |= TRAIT_CHECKED;
    if (parameter->role == ROLE_INDEX && !is_checked) {
        slot->counter = find_counter(draft);
        slot->traits |= TRAIT_ZERO;
    } else if (parameter->uses & (USE_ASSERTED | USE_DIVISOR) && !parameter->values->len) {
        slot->traits |= TRAIT_SMALL;
    } else if (parameter->role == ROLE_NUMBER && !(parameter->uses & (USE_SIZES | USE_ASSERTED)) &&
               name_has(parameter->name, WORDS_VALUE)) {
        slot->traits |= TRAIT_WIDE;
    }
}

/* Of the input before an output that has no size, which most functions only convert. */
static const ApiParameter *length_to_convert(const ApiFunction *function, int position)
{
    const ApiParameter *room = api_parameter(function, position);
    if (room->role != ROLE_OUTPUT || room->partner != API_NO_PARTNER || room->type.extent ||
        room->type.kind == KIND_RECORD)
        return NULL;
    for (int i = 0; i < position; i++) {
        const ApiParameter *input = api_parameter(function, i);
        const ApiParameter *length =
            input->partner == API_NO_PARTNER ? NULL : api_parameter(function, input->partner);
        if (length && input->type.is_const && length->role == ROLE_LENGTH &&
            !length->type.pointers && !length->type.is_reference)
            return length;
    }
    return NULL;
}

static bool give_buffer(const Draft *draft, int position, Slot *slot, GError **error)
{
    const ApiParameter *buffer = api_parameter(draft->function, position);
    const ApiType *type = &buffer->type;
    if (buffer->role == ROLE_OUTPUT && buffer->partner == API_NO_PARTNER && !type->extent &&
        api_is_memory(type))
        slot->sizer = sizer_find(draft->repertoire->api, draft->function);
    if (!slot->sizer)
        slot->converts = length_to_convert(draft->function, position);
    if (!slot->sizer && !slot->converts && hazard_lacks_size(draft->function, position))
        return refuse(draft, position, "is not told the size of", error);
    const ApiRecord *record = api_record(draft->repertoire->api, type->base);
    slot->has_spans = buffer->role == ROLE_ARRAY && !type->extent &&
                      (api_span(record).bytes || api_is_word_list(type));
    if (record && record->holds_pointers && buffer->role == ROLE_ARRAY && !slot->has_spans)
        return refuse(draft, position, "may use pointers in the elements of", error);

    bool is_writable = type->pointers && !type->is_const;
    if (is_writable && buffer->uses & USE_FREED && buffer->role == ROLE_OUTPUT)
        return refuse(draft, position, "may take over the memory of", error);
    if (is_writable && api_is_input(buffer) && buffer->uses & (USE_FREED | USE_ADOPTED))
        slot->traits |= TRAIT_TAKEN;
    if (buffer->role == ROLE_STRING)
        slot->traits |= TRAIT_TERMINATED;
    slot->traits |= absence_of(buffer);
    return true;
}

/* Settles how to treat what the call leaves at a position: an object, memory, or neither. */
static bool take_product(const Draft *draft, int position, GError **error)
{
    const ApiFunction *function = draft->function;
    const ApiParameter *out =
        position == POSITION_RESULT ? NULL : api_parameter(function, position);
    const ApiType *type = out ? &out->type : &function->result;
    int pointers = type->pointers - (out && !type->is_reference);
    Slot *slot = &draft->operation->slots[position];
    if (type->kind == KIND_FUNCTION || pointers > 1 || (!pointers && type->kind != KIND_RECORD))
        return true;
    if (type->kind == KIND_RECORD)
        slot->type = draft_type(draft->repertoire, type->base);
    if (slot->type)
        slot->type = draft_variant_for(slot->type, function);
    if (type->is_const && (pointers || type->is_reference))
        slot->traits |= TRAIT_READ_ONLY;
    if (type->is_reference && !out && !pointers)
        return true;

    slot->release = catalog_release(draft->repertoire->catalog, function, position);
    ApiOwnership ownership = out ? out->ownership : function->ownership;
    bool is_ours = ownership == OWNERSHIP_CALLER ||
                   (ownership == OWNERSHIP_UNKNOWN && api_is_named(function, WORDS_COPYING) &&
                    slot->release.kind == RELEASE_BY_FUNCTION);
    /* What a caller may not destroy belongs to the object that made it. */
    if (slot->type && slot->type->record->is_class && !slot->type->record->is_deletable &&
        slot->release.kind == RELEASE_NOTHING)
        return true;
    if (is_ours && slot->release.kind == RELEASE_NOTHING)
        return fail(error, FAULT_INVALID, "it gives something that no public function releases");
    /* A value that nothing was allocated for only points to what it was made of. */
    if (!is_ours && !pointers && function->routine >= 0 && !(function->effects & EFFECT_ALLOCATES))
        slot->release = (Release){RELEASE_NOTHING};
    bool is_new_value = slot->release.function && api_is_named(function, WORDS_MAKING_ANEW);
    if (is_ours || (!pointers && (draft->operation->subject < 0 || is_new_value)))
        slot->traits |= TRAIT_OWNED;
    return true;
}

static bool is_end_of_previous(const Draft *draft, int position)
{
    const ApiParameter *parameter = api_parameter(draft->function, position);
    const ApiParameter *previous = position ? api_parameter(draft->function, position - 1) : NULL;
    return previous && draft->operation->slots[position - 1].give == GIVE_OBJECT &&
           parameter->type.pointers == 1 && parameter->type.size &&
           g_str_equal(parameter->type.spelling, previous->type.spelling) &&
           name_ends(parameter->name, WORDS_END) && name_ends(previous->name, WORDS_START);
}

static bool has_pointer_field(const Api *api, const ApiRecord *record, int depth)
{
    for (guint i = 0; record && depth < MAX_NESTING && i < record->fields->len; i++) {
        const ApiType *type = &((const ApiField *)record->fields->pdata[i])->type;
        if (type->pointers > (type->extent > 0) ||
            has_pointer_field(api, api_record(api, type->base), depth + 1))
            return true;
    }
    return record && record->holds_pointers;
}

static bool give_object(const Draft *draft, int position, Slot *slot, GError **error)
{
    const ApiFunction *function = draft->function;
    const ApiParameter *parameter = api_parameter(function, position);
    const ApiRecord *record = api_record(draft->repertoire->api, parameter->type.base);
    if (parameter->type.extent > 1)
        return refuse(draft, position, "needs an array of objects for", error);
    ObjectType *type = draft_type(draft->repertoire, parameter->type.base);
    if (!type) {
        slot->give = GIVE_BLANK;
        return (record && record->is_constructible && g_str_has_prefix(record->name, "std::")) ||
               refuse(draft, position, "needs an iterator, or a type that is not indexed, for",
                      error);
    }
    if (is_end_of_previous(draft, position)) {
        slot->give = GIVE_PAST;
        return true;
    }
    slot->type = draft_variant_for(type, function);
    if (draft_fills(draft->repertoire, function, position)) {
        const ApiFunction *cleanup = slot->type->cleanup;
        cleanup =
            cleanup ? cleanup : catalog_cleanup(draft->repertoire->catalog, function, record->name);
        slot->give = GIVE_BLANK;
        slot->traits = TRAIT_OWNED;
        slot->release = (Release){cleanup ? RELEASE_BY_FUNCTION : RELEASE_NOTHING, cleanup};
        slot->points_elsewhere = cleanup ? position > 0 && parameter->uses & USE_KEPT
                                         : has_pointer_field(draft->repertoire->api, record, 0);
        return true;
    }
    slot->give = GIVE_OBJECT;
    slot->traits |= absence_of(parameter);
    if (function->routine >= 0 &&
        !(parameter->uses & (USE_FREED | USE_KEPT | USE_ADOPTED | USE_UNSEEN)) &&
        (position == 0 || !(parameter->uses & USE_PARTS_KEPT)))
        slot->traits |= TRAIT_DECLARED;
    if (draft->operation->subject < 0)
        draft->operation->subject = position;
    return true;
}

static bool may_edit_input(const ApiFunction *function)
{
    const ApiParameter *bytes = api_find_role(function, ROLE_BYTES);
    return bytes && bytes->type.pointers && !bytes->type.is_const;
}

/* Without it the library may end the process, or take the context for something of its own. */
static bool is_needed(const ApiFunction *function, const ApiParameter *callback)
{
    const ApiParameter *context = api_find_role(function, ROLE_CONTEXT);
    return callback->is_fatal || (context && context->uses & (USE_READ | USE_WRITTEN));
}

static bool give_by_role(const Draft *draft, int position, GError **error)
{
    const ApiParameter *parameter = api_parameter(draft->function, position);
    Slot *slot = &draft->operation->slots[position];
    slot->give = GIVE_BY_ROLE;
    switch (parameter->role) {
    case ROLE_BYTES:
    case ROLE_STRING:
    case ROLE_OUTPUT:
    case ROLE_ARRAY:
        return give_buffer(draft, position, slot, error);
    case ROLE_FLAGS:
        /* Where a function may write to its input, a flag may ask it to, on terms of its own. */
        if (parameter->type.kind != KIND_ENUM && !may_edit_input(draft->function))
            slot->traits |= TRAIT_CHECKED;
        return true;
    case ROLE_CHOICE:
    case ROLE_INDEX:
    case ROLE_NUMBER:
        give_number(draft, parameter, slot);
        return true;
    case ROLE_RESULT:
        return take_product(draft, position, error);
    case ROLE_OBJECT:
        return give_object(draft, position, slot, error);
    case ROLE_CALLBACK:
        slot->traits |= is_needed(draft->function, parameter) ? 0 : absence_of(parameter);
        if (name_has(parameter->name, WORDS_MEMORY_HOOK) ||
            api_is_named(draft->function, WORDS_ALLOC_OR_FREE))
            return refuse(draft, position, "needs an allocator for", error);
        return callback_is_possible(&parameter->type) ||
               refuse(draft, position, "needs more than a stub for", error);
    case ROLE_STREAM:
        if (parameter->uses & (USE_FREED | USE_ADOPTED) && parameter->type.pointers)
            slot->traits |= TRAIT_TAKEN;
        return (parameter->type.pointers + parameter->type.is_reference == 1 &&
                !strstr(parameter->type.base, "wchar_t")) ||
               refuse(draft, position, "does not show what to pass for", error);
    case ROLE_FORMAT:
        return (draft->function->is_variadic && parameter->uses & USE_FORMAT &&
                parameter->type.kind == KIND_CHAR) ||
               refuse(draft, position, "takes a format of its own kind as", error);
    case ROLE_UNKNOWN:
        return refuse(draft, position, "does not show what to pass for", error);
    default:
        return true;
    }
}

static bool give_all(const Draft *draft, GError **error)
{
    for (int i = 0; i < api_arity(draft->function); i++) {
        const ApiParameter *parameter = api_parameter(draft->function, i);
        g_autoptr(GError) refusal = NULL;
        if (hazard_stays_in_global(draft->function, parameter))
            return refuse(draft, i, "leaves a global pointing to", error);
        if (give_by_role(draft, i, &refusal))
            continue;
        draft->operation->slots[i] = (Slot){GIVE_NOTHING};
        if (parameter->partner != API_NO_PARTNER)
            return fail_with(error, &refusal);
        if (parameter->has_default)
            return true;
        if (!api_may_be_null(parameter) || (i == 0 && draft->function->form != FORM_METHOD))
            return fail_with(error, &refusal);
        draft->operation->slots[i].give = GIVE_NULL;
    }
    return true;
}

static bool has_pointer(const ApiFunction *function)
{
    for (int i = 0; i < api_arity(function); i++) {
        const ApiType *type = &api_parameter(function, i)->type;
        if ((type->pointers && type->kind != KIND_FUNCTION) || type->kind >= KIND_STREAM ||
            type->kind == KIND_RECORD || api_parameter(function, i)->role == ROLE_DESCRIPTOR)
            return true;
    }
    return function->form != FORM_FUNCTION;
}

static bool is_parser(const ApiFunction *function)
{
    return api_takes_input(function) && function->reach >= MIN_PARSER_REACH;
}

static const char *objection_to(const ApiFunction *function)
{
    const ApiParameter *only = api_arity(function) == 1 ? api_parameter(function, 0) : NULL;
    bool gives_nothing = function->result.kind == KIND_VOID && !function->result.pointers;
    if (api_is_jump_buffer(&function->result))
        return "it gives the place that errors jump to, which the harness sets for each call";
    if (hazard_ends_process(function))
        return "it is meant to end the process";
    if (hazard_is_destructive(function))
        return "it deletes files or starts programs";
    /* One that starts a program waits for that. */
    if ((function->effects & (EFFECT_WAITS | EFFECT_RUNS)) == EFFECT_WAITS &&
        !is_parser(function) && !api_find_role(function, ROLE_PATH) &&
        !api_find_role(function, ROLE_STREAM))
        return "it may wait for the clock, the terminal or the network";
    /* One that keeps a header before each block seems to make a handle, but only by its size. */
    const ApiParameter *last =
        api_arity(function) ? api_parameter(function, api_arity(function) - 1) : NULL;
    if (g_str_equal(function->result.pointee, "void") && api_is_named(function, WORDS_ALLOC) &&
        (function->result.kind == KIND_VOID || (last && last->uses & USE_SIZES)))
        return "it only hands out raw memory";
    if (api_is_named(function, WORDS_UNCHECKED))
        return "its name says that it trusts its caller";
    if (function->is_deprecated && api_takes_input(function))
        return "it is deprecated, which often means that it is known to be unsafe";
    if (function->is_variadic && !api_find_role(function, ROLE_FORMAT))
        return "it takes a variable number of arguments";
    if (function->form != FORM_FUNCTION && !*function->receiver)
        return "it belongs to a class that a harness cannot name";
    if (!has_pointer(function) && function->result.kind != KIND_RECORD &&
        (gives_nothing || api_is_named(function, WORDS_PROCESS_SETTING)))
        return "it changes the state of the whole process";
    if (function->form == FORM_FUNCTION && only && only->type.kind == KIND_RECORD &&
        name_ends(function->name, WORDS_COUNTING_REFERENCES) &&
        !(function->effects & EFFECT_ALLOCATES))
        return "it only counts references";
    if (function->form == FORM_FUNCTION && only && only->uses & USE_FREED && only->type.pointers &&
        !function->result.pointers &&
        (only->type.kind != KIND_RECORD || gives_nothing ||
         api_is_named(function, WORDS_SURELY_RELEASING)))
        return "it only releases its argument";
    if (function->form == FORM_FUNCTION && only && gives_nothing &&
        (only->uses & (USE_EMPTIED | USE_WRITTEN)) == USE_EMPTIED)
        return "it only releases its argument";
    return NULL;
}

static bool give_receiver(const Draft *draft, GError **error)
{
    const ApiFunction *function = draft->function;
    ObjectType *type = draft_type(draft->repertoire, function->receiver);
    if (!type)
        return fail(error, FAULT_INVALID, "it belongs to an iterator, which loops use");
    if (function->form == FORM_METHOD) {
        draft->operation->slots[POSITION_RECEIVER] = (Slot){GIVE_OBJECT, .type = type};
        draft->operation->subject = POSITION_RECEIVER;
        return true;
    }
    draft->operation->slots[POSITION_RESULT] =
        (Slot){.traits = TRAIT_OWNED, .type = type, .release = {RELEASE_BY_DELETE}};
    return type->record->is_deletable ||
           fail(error, FAULT_INVALID, "it makes an object that a caller may not destroy");
}

Operation *draft_call(Repertoire *repertoire, const ApiFunction *function, GError **error)
{
    const char *objection = objection_to(function);
    if (objection)
        fail(error, FAULT_INVALID, "%s", objection);
    return objection ? NULL : draft_signature(repertoire, function, error);
}

Operation *draft_signature(Repertoire *repertoire, const ApiFunction *function, GError **error)
{
    Operation *operation = draft_operation(repertoire, DEED_CALL);
    operation->function = function;
    operation->needs_sandbox = function->effects & EFFECT_RUNS ||
                               (function->effects & EFFECT_DESTROYS && !is_parser(function));
    Draft draft = {repertoire, operation, function};
    if ((function->form != FORM_FUNCTION && !give_receiver(&draft, error)) ||
        !give_all(&draft, error) ||
        (function->form != FORM_CONSTRUCTOR && !take_product(&draft, POSITION_RESULT, error)))
        return NULL;
    draft_custody(repertoire, operation);
    draft_delegates(repertoire, operation);
    /* It may well point into the object that it was made from. */
    if (function->form == FORM_CONSTRUCTOR && operation->subject >= 0)
        operation->slots[POSITION_RESULT].traits &= ~(unsigned)TRAIT_OWNED;
    return operation;
}
