/* The legs of a library in C or C++, as sequences of its operations. They go by types and roles. */
#include "planner/trips/trips.h"

#include "calls/output.h"
#include "planner/plain/harness.h"

#include <string.h>

#define MAX_READERS 2 /* of one type */
#define MAX_TYPES 6
#define MAX_WRITERS 6 /* of one reader's object */
#define MAX_CONVERTERS 100
#define MAX_MAKERS 2 /* in a row */
#define NO_POSITION (-1)

G_STATIC_ASSERT(OUTPUT_RESULT == POSITION_RESULT);

typedef struct {
    const Repertoire *repertoire;
    Sequence *sequence;
    GPtrArray *copies; /* of the operations in it */
} Draft;

/* The arguments of a call that matter to the leg. */
typedef struct {
    int input, output;
    int position, object; /* where it gets an earlier call's object */
} Duty;

static const Duty no_duty = {NO_POSITION, NO_POSITION, NO_POSITION};

static Draft draft_of(const Repertoire *repertoire, const Operation *reader)
{
    Draft draft = {repertoire, sequence_new(reader), g_ptr_array_new_with_free_func(g_free)};
    draft.sequence->is_leg = true;
    return draft;
}

static void draft_clear(Draft *draft)
{
    sequence_free(draft->sequence);
    g_ptr_array_unref(draft->copies);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draft, draft_clear)

/* ---- One call ---- */

static bool is_needed(const ApiFunction *function, int position, Duty duty)
{
    const ApiParameter *parameter = api_parameter(function, position);
    return !parameter->has_default || position == duty.input || position == duty.output ||
           position == duty.position || parameter->role == ROLE_LENGTH;
}

/* Says whether there is an ordinary value, and makes it null if that is the one. */
static bool give_ordinary(const ApiFunction *function, int position, Duty duty, Slot *slot)
{
    const ApiParameter *parameter = api_parameter(function, position);
    if (position == duty.input || position == duty.output)
        return true;
    switch (parameter->role) {
    case ROLE_LENGTH:
        return parameter->type.size >= (int)sizeof(int);
    case ROLE_RESULT:
        return parameter->ownership != OWNERSHIP_UNKNOWN;
    case ROLE_OUTPUT:
        return api_is_memory(&parameter->type);
    case ROLE_END:
    case ROLE_COUNT:
    case ROLE_FLAGS:
    case ROLE_CHOICE:
    case ROLE_NUMBER:
    case ROLE_CONTEXT:
    case ROLE_CONSTANT:
        return true;
    default:
        slot->give = GIVE_NULL;
        return api_may_be_null(parameter);
    }
}

static const Link *add_call(const Draft *draft, const Operation *operation, Duty duty, int depth);

/* Gives the id of a new object that holds no input, or 0. */
static int make(const Draft *draft, const ObjectType *type, int depth)
{
    /* A function that sets an object up knows better than zeroes. */
    for (int attempt = 0; attempt < 2 * REPERTOIRE_MAX_MAKERS && !type->is_source; attempt++) {
        const Operation *maker = type->makers[attempt % REPERTOIRE_MAX_MAKERS];
        if (!maker || maker->deed != (attempt < REPERTOIRE_MAX_MAKERS ? DEED_CALL : DEED_BUILD))
            continue;
        guint length = draft->sequence->links->len;
        const Link *link = add_call(draft, maker, no_duty, depth + 1);
        for (int i = 0; link && i <= POSITION_RESULT; i++) {
            const Slot *slot = &link->operation->slots[i];
            if (slot->give != GIVE_OBJECT && object_type_is(slot->type, type))
                return link->objects[i];
        }
        g_array_set_size(draft->sequence->links, length);
    }
    return 0;
}

static bool is_callable(const Operation *operation)
{
    const ApiFunction *function = operation->function;
    return !function || (!function->is_variadic && !operation->needs_sandbox &&
                         !operation_is_fed(operation) && function->ownership != OWNERSHIP_UNKNOWN &&
                         !strpbrk(name_unqualified(function->name), "<>[(="));
}

/* Adds the call after those that make its objects. NULL if it takes more than ordinary values. */
static const Link *add_call(const Draft *draft, const Operation *operation, Duty duty, int depth)
{
    if (depth > MAX_MAKERS || !is_callable(operation))
        return NULL;
    const ApiFunction *function = operation->function;
    Operation *copy = g_memdup2(operation, sizeof *operation);
    g_ptr_array_add(draft->copies, copy);
    for (int i = function ? api_arity(function) - 1 : -1; i >= 0 && !is_needed(function, i, duty);
         i--)
        copy->slots[i] = (Slot){GIVE_NOTHING};
    Link link = {copy};
    for (int i = 0; function && i <= POSITION_RECEIVER; i++) {
        Slot *slot = &copy->slots[i];
        bool is_optional = slot->traits & (TRAIT_OPTIONAL | TRAIT_EXTRA) && i != copy->subject &&
                           i != duty.output && i != duty.position;
        if (slot->traits & (TRAIT_TAKEN | TRAIT_TAKEN_ON_SUCCESS) ||
            (slot->give == GIVE_BY_ROLE && !give_ordinary(function, i, duty, slot)))
            return NULL;
        slot->traits &= ~(unsigned)TRAIT_EXTRA;
        if (slot->give != GIVE_OBJECT || is_optional)
            continue;
        link.objects[i] =
            i == duty.position && duty.object ? duty.object : make(draft, slot->type, depth);
        if (!link.objects[i])
            return NULL;
    }
    return sequence_add(draft->sequence, link);
}

/* The position of its first bytes or string, or NO_POSITION. */
static int input_of(const Operation *operation)
{
    for (int i = 0; operation->function && i < api_arity(operation->function); i++) {
        const ApiParameter *parameter = api_parameter(operation->function, i);
        const ApiType *type = &parameter->type;
        if (api_is_input(parameter) && !parameter->has_default &&
            operation->slots[i].give == GIVE_BY_ROLE)
            return !type->extent && (api_is_memory(type) || api_is_text_class(type)) ? i
                                                                                     : NO_POSITION;
    }
    return NO_POSITION;
}

/* ---- The output ---- */

/* The result is the last resort, since it may be an error's text. `object` is never the output. */
static int output_of(const Api *api, const Operation *operation, int object)
{
    const ApiFunction *function = operation->function;
    for (int i = 0; i < api_arity(function); i++) {
        const Slot *slot = &operation->slots[i];
        const ApiParameter *parameter = api_parameter(function, i);
        if (i != object && slot->give != GIVE_NOTHING && slot->give != GIVE_NULL &&
            !name_has(parameter->name, WORDS_ERROR) &&
            !name_has(parameter->name, WORDS_END_POINTER) && output_at(api, function, i).form)
            return i;
    }
    return output_at(api, function, POSITION_RESULT).form ? POSITION_RESULT : NO_POSITION;
}

/* The function that gives the text which an object of this type has gathered, or NULL. */
static const Operation *getter_of(const Repertoire *repertoire, const ObjectType *type)
{
    for (guint i = 0; type && i < repertoire->operations->len; i++) {
        const Operation *operation = repertoire->operations->pdata[i];
        const ApiFunction *function = operation->function;
        if (function && operation_subject(operation) == type &&
            api_arity(function) == (function->form == FORM_FUNCTION) &&
            api_is_named(function, WORDS_SERIALISING) &&
            output_at(repertoire->api, function, POSITION_RESULT).form)
            return operation;
    }
    return NULL;
}

/* Ends the leg with this call, and if that writes to an object, with one that asks it. */
static bool add_last(const Draft *draft, const Operation *operation, Duty duty)
{
    duty.output = output_of(draft->repertoire->api, operation, duty.position);
    draft->sequence->output = duty.output;
    if (duty.output != NO_POSITION)
        return add_call(draft, operation, duty, 0) != NULL;
    for (int i = 0; duty.object && i <= POSITION_RECEIVER; i++) {
        const Slot *slot = &operation->slots[i];
        const Operation *getter = slot->give == GIVE_OBJECT && i != duty.position
                                      ? getter_of(draft->repertoire, slot->type)
                                      : NULL;
        if (!getter)
            continue;
        duty.output = i;
        const Link *link = add_call(draft, operation, duty, 0);
        draft->sequence->output = POSITION_RESULT;
        return link &&
               add_call(draft, getter,
                        (Duty){NO_POSITION, POSITION_RESULT, getter->subject, link->objects[i]}, 0);
    }
    return false;
}

static bool add_leg(const Draft *draft, const Operation *reader, const Operation *writer,
                    GPtrArray *legs)
{
    Sequence *sequence = draft->sequence;
    for (guint i = 0; i < sequence->links->len; i++) {
        if (sequence_at(sequence, i)->operation->function == reader->function)
            sequence->reader = sequence->target = sequence_at(sequence, i)->operation;
    }
    if (!harness_can_print(draft->repertoire, sequence))
        return false;
    const ApiParameter *input = api_parameter(reader->function, input_of(reader));
    const ApiFunction *last = sequence_at(sequence, sequence->links->len - 1)->operation->function;
    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    g_ptr_array_add(alone, sequence);
    legs_add(legs,
             (Leg){reader->function, writer->function, "", "",
                   input->role == ROLE_STRING && !api_is_text_class(&input->type),
                   output_is_terminated(output_at(draft->repertoire->api, last, sequence->output)),
                   harness_plan(draft->repertoire, alone)});
    return true;
}

/* ---- Parsers and printers ---- */

/* A call that makes an object of the input, or reads the input into one. */
typedef struct {
    const Operation *operation;
    int position;
    int simplicity;
} Parser;

static const ObjectType *type_of(const Parser *parser)
{
    return parser->operation->slots[parser->position].type;
}

/* Gives the id of the object, or 0. */
static int add_parser(const Draft *draft, const Parser *parser)
{
    Duty duty = {input_of(parser->operation), NO_POSITION, parser->position};
    if (!add_call(draft, parser->operation, duty, 0))
        return 0;
    Link *link = sequence_at(draft->sequence, draft->sequence->links->len - 1);
    /* A value that is returned beside the object is the call's status. */
    if (parser->position != POSITION_RESULT && !link->operation->function->result.pointers)
        link->objects[POSITION_RESULT] = 0;
    return link->objects[parser->position];
}

/* Where it takes such an object to write it, or NO_POSITION. A getter gives only a part. */
static int printed_by(const Operation *operation, const ObjectType *type)
{
    const ApiFunction *function = operation->function;
    if (!function || api_is_named(function, WORDS_GETTING_AS) ||
        api_is_named(function, WORDS_ERROR) ||
        !(api_is_named(function, WORDS_SERIALISING) || api_is_named(function, WORDS_WRITING) ||
          api_is_named(function, WORDS_ENCODING)))
        return NO_POSITION;
    for (int i = 0; i <= POSITION_RECEIVER; i++) {
        const Slot *slot = &operation->slots[i];
        if (slot->give == GIVE_OBJECT && object_type_is(type, slot->type))
            return i;
    }
    return NO_POSITION;
}

static int fewest_parameters_first(const void *one, const void *other)
{
    return api_arity((*(const Operation *const *)one)->function) -
           api_arity((*(const Operation *const *)other)->function);
}

static bool add_printers(const Repertoire *repertoire, const Parser *parser, GPtrArray *legs)
{
    g_autoptr(GPtrArray) writers = g_ptr_array_new();
    for (guint i = 0; i < repertoire->operations->len; i++) {
        const Operation *operation = repertoire->operations->pdata[i];
        if (operation != parser->operation && printed_by(operation, type_of(parser)) != NO_POSITION)
            g_ptr_array_add(writers, (void *)operation);
    }
    g_ptr_array_sort(writers, fewest_parameters_first);
    guint first = legs->len;
    for (guint i = 0; i < writers->len && legs->len - first < MAX_WRITERS; i++) {
        const Operation *writer = writers->pdata[i];
        g_auto(Draft) draft = draft_of(repertoire, parser->operation);
        Duty duty = {NO_POSITION, NO_POSITION, printed_by(writer, type_of(parser)),
                     add_parser(&draft, parser)};
        if (duty.object && add_last(&draft, writer, duty))
            add_leg(&draft, parser->operation, writer, legs);
    }
    return legs->len > first;
}

static int largest_first(const void *one, const void *other)
{
    return operation_reach(((const Parser *)other)->operation) -
           operation_reach(((const Parser *)one)->operation);
}

static int simplest_first(const void *one, const void *other)
{
    return ((const Parser *)other)->simplicity - ((const Parser *)one)->simplicity;
}

/* The largest first. One that needs no other object reads a whole document, and not a piece. */
static GArray *parsers_of(const Repertoire *repertoire)
{
    GArray *parsers = g_array_new(false, false, sizeof(Parser));
    for (guint i = 0; i < repertoire->operations->len; i++) {
        const Operation *operation = repertoire->operations->pdata[i];
        for (int j = 0; j <= POSITION_RESULT && input_of(operation) != NO_POSITION; j++) {
            const Slot *slot = &operation->slots[j];
            bool is_left = slot->give != GIVE_OBJECT && slot->traits & TRAIT_OWNED;
            bool is_loaded =
                j == operation->subject && api_is_named(operation->function, WORDS_PARSING);
            Parser parser = {operation, j,
                             -api_arity(operation->function) -
                                 API_MAX_PARAMETERS * (operation->subject >= 0 && !is_loaded)};
            if (slot->type && (is_left || is_loaded))
                g_array_append_val(parsers, parser);
        }
    }
    g_array_sort(parsers, largest_first);
    return parsers;
}

/* Of a type's parsers, those that reach little only wrap the text. */
static bool add_type(const Repertoire *repertoire, const GArray *parsers, const Parser *largest,
                     GPtrArray *legs)
{
    g_autoptr(GArray) rivals = g_array_new(false, false, sizeof(Parser));
    for (guint i = 0; i < parsers->len; i++) {
        const Parser *parser = &g_array_index(parsers, Parser, i);
        if (type_of(parser) == type_of(largest) &&
            2 * operation_reach(parser->operation) >= operation_reach(largest->operation))
            g_array_append_val(rivals, *parser);
    }
    g_array_sort(rivals, simplest_first);
    int readers = 0;
    for (guint i = 0; i < rivals->len && readers < MAX_READERS; i++)
        readers += add_printers(repertoire, &g_array_index(rivals, Parser, i), legs);
    return readers > 0;
}

/* A pointer that is not the caller's is into the input, or is what the input has looked up. */
static bool lends(const Operation *operation, int output)
{
    const ApiFunction *function = operation->function;
    const ApiParameter *parameter =
        output == POSITION_RESULT ? NULL : api_parameter(function, output);
    bool is_pointer = parameter ? parameter->type.pointers + parameter->type.is_reference == 2
                                : function->result.pointers;
    return is_pointer && !(operation->slots[output].traits & TRAIT_OWNED);
}

void trips_find_native(const Means *means, GPtrArray *legs)
{
    const Repertoire *repertoire = means->repertoire;
    g_autoptr(GArray) parsers = parsers_of(repertoire);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0, types = 0; i < parsers->len && types < MAX_TYPES; i++) {
        const Parser *parser = &g_array_index(parsers, Parser, i);
        if (g_hash_table_add(seen, (void *)type_of(parser)))
            types += add_type(repertoire, parsers, parser, legs);
    }
    for (guint i = 0, first = legs->len; i < repertoire->operations->len; i++) {
        const Operation *operation = repertoire->operations->pdata[i];
        g_auto(Draft) draft = draft_of(repertoire, operation);
        Duty duty = {input_of(operation), NO_POSITION, NO_POSITION};
        if (duty.input != NO_POSITION && legs->len - first < MAX_CONVERTERS &&
            add_last(&draft, operation, duty) && !lends(operation, draft.sequence->output))
            add_leg(&draft, operation, operation, legs);
    }
}
