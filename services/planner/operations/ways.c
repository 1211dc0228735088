/* How the document gets into the library, and how a harness best comes by each type of object. */
#include "planner/operations/drafting.h"

#include "apimodel/name.h"

/* An operation does its type's main work if it reaches this share of what the best one does. */
#define MAIN_WORK_PERCENT 25
#define MAX_SETTING_REACH 30

static bool is_named(const Operation *operation, Words words)
{
    return operation->function && api_is_named(operation->function, words);
}

/* The name of a parser's type is in many a name that does no parsing. */
static bool has_verb(const Operation *operation, Words verbs)
{
    g_autoptr(GRegex) agent =
        g_regex_new("(pars|load|read|decod|scann)er", G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    const char *name = operation->function ? name_unqualified(operation->function->name) : "";
    g_autofree char *rest = g_regex_replace_literal(agent, name, -1, 0, "_", 0, NULL);
    return name_has(rest, verbs);
}

static bool is_given(const Operation *operation, int position, ApiRole role)
{
    return operation->slots[position].give == GIVE_BY_ROLE &&
           api_parameter(operation->function, position)->role == role;
}

static bool is_file(const Operation *operation, int position)
{
    return is_given(operation, position, ROLE_PATH) || is_given(operation, position, ROLE_STREAM) ||
           is_given(operation, position, ROLE_DESCRIPTOR);
}

static bool is_text(const Operation *operation, int position)
{
    return is_given(operation, position, ROLE_BYTES) ||
           is_given(operation, position, ROLE_STRING) || operation->slots[position].has_spans;
}

static bool is_reader(const Operation *operation, int position)
{
    return is_given(operation, position, ROLE_CALLBACK) &&
           callback_reads(&api_parameter(operation->function, position)->type);
}

static int arity(const Operation *operation)
{
    return operation->function ? api_arity(operation->function) : 0;
}

static bool takes_source(const Operation *operation)
{
    for (int i = 0; i < arity(operation); i++) {
        if (operation->slots[i].give == GIVE_OBJECT && operation->slots[i].type->is_source)
            return true;
    }
    return false;
}

bool operation_takes_input(const Operation *operation)
{
    for (int i = 0; i < arity(operation); i++) {
        if (is_text(operation, i) || is_file(operation, i) || is_reader(operation, i))
            return true;
    }
    return operation->traits & TRAIT_DOCUMENT || takes_source(operation);
}

/* It is given nothing but its object, and leaves code there for later calls to run. */
static bool is_enabler(const Operation *operation)
{
    const ApiFunction *function = operation->function;
    return function && function->effects & EFFECT_INSTALLS && operation->subject >= 0 &&
           arity(operation) == (operation->subject != POSITION_RECEIVER) &&
           (operation->slots[operation->subject].traits & (TRAIT_CHANGED | TRAIT_TAKEN)) ==
               TRAIT_CHANGED &&
           !function->result.pointers && function->result.kind != KIND_RECORD &&
           function->reach > MAX_SETTING_REACH && !is_named(operation, WORDS_ENDING_OBJECT);
}

/* It leaves a callback with its object, through which all that is read or written will go. */
static bool sets_channel(const Operation *operation)
{
    for (int i = 0; i < arity(operation); i++) {
        const ApiParameter *callback = api_parameter(operation->function, i);
        bool is_writer = is_given(operation, i, ROLE_CALLBACK) &&
                         callback_writes(&callback->type) && name_has(callback->name, WORDS_WRITE);
        if (callback->uses & USE_KEPT && (is_reader(operation, i) || is_writer))
            return true;
    }
    return false;
}

/* 0 if the operation names no place for data to come from or go to. The plainest is best. */
static int endpoint_of(const Operation *operation)
{
    int best = 0;
    for (int i = 0; i < arity(operation); i++) {
        bool is_memory = is_given(operation, i, ROLE_BYTES) ||
                         is_given(operation, i, ROLE_STRING) || is_given(operation, i, ROLE_OUTPUT);
        int fit = is_memory ? 3 : is_given(operation, i, ROLE_CALLBACK) ? 2 : is_file(operation, i);
        best = MAX(best, fit);
    }
    return best;
}

/* By ObjectType, the reach of its best operation; by NULL, that of the best that takes input. */
static GHashTable *best_reaches(const Repertoire *repertoire)
{
    GHashTable *best = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < repertoire->operations->len; i++) {
        const Operation *operation = repertoire->operations->pdata[i];
        void *keys[] = {operation_subject(operation), NULL};
        bool counts[] = {keys[0] && !is_enabler(operation), operation_takes_input(operation)};
        for (size_t k = 0; k < G_N_ELEMENTS(keys); k++) {
            int known = GPOINTER_TO_INT(g_hash_table_lookup(best, keys[k]));
            if (counts[k] && operation_reach(operation) > known)
                g_hash_table_insert(best, keys[k], GINT_TO_POINTER(operation_reach(operation)));
        }
    }
    return best;
}

static bool does_main_work(const Operation *operation, GHashTable *best, const ObjectType *type)
{
    gint64 most = GPOINTER_TO_INT(g_hash_table_lookup(best, type));
    return 100 * (gint64)operation_reach(operation) >= MAIN_WORK_PERCENT * most;
}

static void mark_feeder(Operation *operation, GHashTable *best)
{
    ObjectType *type = operation_subject(operation);
    bool is_named_so = is_named(operation, WORDS_CONNECTING) && is_named(operation, WORDS_ENDPOINT);
    if (!type || !(is_named_so || sets_channel(operation)) || !endpoint_of(operation) ||
        does_main_work(operation, best, type))
        return;
    operation->slots[operation->subject].traits |= TRAIT_FEEDS;
    if (!type->feeder || endpoint_of(operation) > endpoint_of(type->feeder))
        type->feeder = operation;
}

/* Where a type can be fed through a callback, it is fed through a file in the same way. */
static void mark_file_feeder(Operation *operation, GHashTable *best)
{
    const ObjectType *type = operation_subject(operation);
    for (int i = 0; type && type->feeder && i < arity(operation); i++) {
        if (is_given(operation, i, ROLE_STREAM) && !does_main_work(operation, best, type) &&
            api_parameter(operation->function, i)->uses & USE_KEPT)
            operation->slots[operation->subject].traits |= TRAIT_FEEDS;
    }
}

static void mark_closer(Operation *operation)
{
    ObjectType *type = operation_subject(operation);
    if (!type || !type->feeder || type->closer || operation->subject != 0 ||
        arity(operation) != 1 || operation_reach(operation) > MAX_SETTING_REACH ||
        !is_named(operation, WORDS_COMPLETING) || operation->slots[0].traits & TRAIT_TAKEN ||
        !(api_parameter(operation->function, 0)->uses & USE_EMPTIED))
        return;
    type->closer = operation;
    operation->slots[0].traits |= TRAIT_FED | TRAIT_SPENT;
}

/* The type of the struct of the caller's that it leaves pointing into the bytes at this position.
 */
static ObjectType *cursor_into(const Operation *operation, int position)
{
    ObjectType *type = NULL;
    if (operation->subject >= 0 || !is_text(operation, position) ||
        !(api_parameter(operation->function, position)->uses & USE_KEPT))
        return NULL;
    for (int i = 0; i < arity(operation); i++) {
        if (operation->slots[i].points_elsewhere && !operation->slots[i].release.function)
            type = operation->slots[i].type;
    }
    return type;
}

/* The position of the argument that should get the document, or -1. */
static int document_position(const Operation *operation, GHashTable *best)
{
    const ObjectType *subject = operation_subject(operation);
    bool is_feeder = subject && operation->slots[operation->subject].traits & TRAIT_FEEDS;
    bool is_reading = has_verb(operation, WORDS_READING);
    bool is_writing = is_named(operation, WORDS_WRITING) && !is_reading;
    int first_text = -1;
    for (int i = 0; i < arity(operation); i++) {
        const ApiParameter *parameter = api_parameter(operation->function, i);
        if (is_reader(operation, i) ||
            (is_file(operation, i) && !is_writing && !name_has(parameter->name, WORDS_OUTPUT)))
            return i;
        if (!is_text(operation, i))
            continue;
        first_text = first_text < 0 ? i : first_text;
        bool is_bulk = parameter->role == ROLE_BYTES && is_named(operation, WORDS_ENCODING);
        if (!name_has(parameter->name, WORDS_KEY) &&
            (is_feeder || is_reading || is_bulk || cursor_into(operation, i) ||
             (!subject && does_main_work(operation, best, NULL))))
            return i;
    }
    return !subject && name_ends(operation->function ? operation->function->name : "", WORDS_PARSE)
               ? first_text
               : -1;
}

/* Null is what callers pass for an allocator, a set of options or the name of an encoding. */
static void mark_extras(Operation *operation)
{
    for (int i = 0; i < arity(operation); i++) {
        const ApiParameter *parameter = api_parameter(operation->function, i);
        Slot *slot = &operation->slots[i];
        bool is_maker = operation->slots[POSITION_RESULT].traits & TRAIT_OWNED;
        bool is_aside = slot->give == GIVE_OBJECT
                            ? parameter->type.is_const && i > 0 && !slot->type->is_source &&
                                  (operation->traits & TRAIT_DOCUMENT || parameter->has_default)
                            : is_text(operation, i) && is_maker && operation->subject < 0 &&
                                  name_has(parameter->name, WORDS_CHARSET);
        if (api_may_be_null(parameter) && is_aside)
            slot->traits |= TRAIT_EXTRA;
    }
}

/* A cursor that has failed to move points nowhere in particular. */
static void mark_cursors(const Repertoire *repertoire, GHashTable *best)
{
    for (guint i = 0; i < repertoire->operations->len; i++) {
        Operation *operation = repertoire->operations->pdata[i];
        for (int j = 0; j < arity(operation); j++) {
            ObjectType *type =
                operation->slots[j].traits & TRAIT_DOCUMENT ? cursor_into(operation, j) : NULL;
            if (!type)
                continue;
            type->is_cursor = true;
            operation->reach_after = GPOINTER_TO_INT(g_hash_table_lookup(best, type));
        }
    }
    for (guint i = 0; i < repertoire->operations->len; i++) {
        Operation *operation = repertoire->operations->pdata[i];
        Slot *subject = operation->subject < 0 ? NULL : &operation->slots[operation->subject];
        if (subject && subject->type->is_cursor && subject->traits & TRAIT_CHANGED &&
            operation->function->success != SUCCESS_UNKNOWN)
            subject->traits |= TRAIT_SPENT_ON_FAILURE;
    }
}

/* The largest operation that does nothing but move such a cursor, where its guards hold; or NULL.
 */
static const ApiFunction *mover_of(const Repertoire *repertoire, const ObjectType *type)
{
    const ApiFunction *best = NULL;
    for (guint i = 0; i < repertoire->operations->len; i++) {
        const Operation *operation = repertoire->operations->pdata[i];
        if (operation_subject(operation) == type && arity(operation) == 1 &&
            operation->slots[0].traits & TRAIT_CHANGED && operation->function->guards->len &&
            (!best || operation_reach(operation) > best->reach))
            best = operation->function;
    }
    return best;
}

/* Where a cursor may not be moved it has no item, so neither may it be given to a larger function.
 */
static void guard_cursors(const Repertoire *repertoire)
{
    for (guint i = 0; i < repertoire->operations->len; i++) {
        Operation *operation = repertoire->operations->pdata[i];
        const ObjectType *type = operation_subject(operation);
        const ApiFunction *mover = type && type->is_cursor ? mover_of(repertoire, type) : NULL;
        if (mover && operation_reach(operation) > mover->reach &&
            !operation->function->guards->len &&
            api_parameter(operation->function, operation->subject)->type.pointers ==
                api_parameter(mover, 0)->type.pointers)
            operation->guarded_as = mover;
    }
}

static void mark_enabler(Operation *operation)
{
    ObjectType *type = operation_subject(operation);
    operation->enables = true;
    operation->traits |= TRAIT_SETTING;
    if (!type->enabler || operation_reach(operation) > operation_reach(type->enabler))
        type->enabler = operation;
}

void draft_inputs(Repertoire *repertoire)
{
    g_autoptr(GHashTable) best = best_reaches(repertoire);
    for (guint i = 0; i < repertoire->operations->len; i++)
        mark_feeder(repertoire->operations->pdata[i], best);
    for (guint i = 0; i < repertoire->operations->len; i++) {
        mark_file_feeder(repertoire->operations->pdata[i], best);
        mark_closer(repertoire->operations->pdata[i]);
    }
    for (guint i = 0; i < repertoire->operations->len; i++) {
        Operation *operation = repertoire->operations->pdata[i];
        if (is_enabler(operation)) {
            mark_enabler(operation);
            continue;
        }
        const ObjectType *type = operation_subject(operation);
        Slot *subject = type ? &operation->slots[operation->subject] : NULL;
        bool is_main = type && operation->function && does_main_work(operation, best, type);
        int position = document_position(operation, best);
        if (position >= 0)
            operation->slots[position].traits |= TRAIT_DOCUMENT;
        if (position >= 0 || takes_source(operation) ||
            (is_main && type->input.pointer && subject->traits & TRAIT_CHANGED))
            operation->traits |= TRAIT_DOCUMENT;
        else if (subject && subject->traits & TRAIT_CHANGED && is_named(operation, WORDS_SETTING) &&
                 operation_reach(operation) <= MAX_SETTING_REACH && !is_main)
            operation->traits |= TRAIT_SETTING;
        /* A stream that has failed is seldom meant to go on. */
        bool brings_input =
            position >= 0 && type && type->feeder && document_position(type->feeder, best) >= 0;
        if (is_main && type->feeder && !brings_input) {
            subject->traits |= TRAIT_FED | TRAIT_SPENT_ON_FAILURE;
            operation->traits |= TRAIT_FED;
        }
        mark_extras(operation);
    }
    mark_cursors(repertoire, best);
    guard_cursors(repertoire);
}

static int objects_needed(const Operation *operation)
{
    int count = 0;
    for (int i = 0; i <= POSITION_RECEIVER; i++) {
        const Slot *slot = &operation->slots[i];
        count += slot->give == GIVE_OBJECT && !(slot->traits & TRAIT_EXTRA);
    }
    return count;
}

static bool is_fed_the_document(const Operation *operation)
{
    const ObjectType *type = operation_subject(operation);
    return type && operation_is_fed(operation) && type->feeder->traits & TRAIT_DOCUMENT;
}

/* Variants of one parser differ by a few branches, and then the plainest is best. */
double draft_merit(const Operation *operation)
{
    if (!(operation->traits & TRAIT_DOCUMENT) && !is_fed_the_document(operation))
        return 0;
    double merit = 1.0 + operation_reach(operation) + operation->reach_after;
    for (int i = 0; i < arity(operation); i++) {
        bool is_document = operation->slots[i].traits & TRAIT_DOCUMENT;
        merit *= !is_document                         ? 0.95
                 : is_given(operation, i, ROLE_BYTES) ? 1.2
                 : is_text(operation, i)              ? 1
                                                      : 0.6;
        if (operation->slots[i].traits & TRAIT_TAKEN)
            merit *= 0.5;
    }
    bool is_parser = has_verb(operation, WORDS_PARSING);
    return merit * (is_parser ? 1.5 : 1) / (1 + 0.2 * objects_needed(operation));
}

static bool needs(const Operation *operation, const ObjectType *type)
{
    for (int i = 0; i <= POSITION_RECEIVER; i++) {
        const Slot *slot = &operation->slots[i];
        if (slot->give == GIVE_OBJECT && !(slot->traits & TRAIT_EXTRA) && slot->type == type)
            return true;
    }
    return false;
}

static bool gives_own(const Operation *operation, const ObjectType *type)
{
    for (int i = 0; i <= POSITION_RESULT; i++) {
        const Slot *slot = &operation->slots[i];
        if (slot->give != GIVE_OBJECT && slot->traits & TRAIT_OWNED &&
            object_type_is(slot->type, type))
            return true;
    }
    return false;
}

/* How well an operation makes a type for one purpose; 0 is not at all. */
typedef double Fitness(const Operation *operation, const ObjectType *type);

static double as_parser(const Operation *operation, const ObjectType *type)
{
    return gives_own(operation, type) && !needs(operation, type) ? draft_merit(operation) : 0;
}

static double plainness(const Operation *operation)
{
    int examples = operation->function ? MIN(operation->function->examples, 20) : 0;
    return (1 + examples / 40.0) / (4 * operation->depth + 2 * objects_needed(operation) +
                                    arity(operation) + 2 * operation_takes_input(operation));
}

/* A type of its own that can be loaded is worth more than an empty one of its base class. */
static double as_constructor(const Operation *operation, const ObjectType *type)
{
    if (!gives_own(operation, type) || needs(operation, type) || draft_merit(operation) > 0)
        return 0;
    const ObjectType *made = operation->slots[POSITION_RESULT].type;
    return plainness(operation) * (made && made->loader ? 4 : 1) *
           (operation->sets_fields ? 2 : 1) * (is_named(operation, WORDS_EMPTY_VALUE) ? 0.5 : 1);
}

static double as_lender(const Operation *operation, const ObjectType *type)
{
    if (!operation_gives(operation, type) || gives_own(operation, type))
        return 0;
    return plainness(operation) * (is_named(operation, WORDS_GOING_DOWN) ? 2 : 1) *
           (operation->slots[POSITION_RESULT].traits & TRAIT_READ_ONLY ? 0.7 : 1) *
           (is_named(operation, WORDS_GOING_BACK_OR_ON) ? 0.4 : 1);
}

static double as_any_maker(const Operation *operation, const ObjectType *type)
{
    return operation_gives(operation, type) && !needs(operation, type) ? plainness(operation) : 0;
}

static double as_loader(const Operation *operation, const ObjectType *type)
{
    const Slot *subject = operation->subject < 0 ? NULL : &operation->slots[operation->subject];
    bool loads = subject && subject->type == type && operation->traits & TRAIT_DOCUMENT &&
                 (subject->traits & (TRAIT_CHANGED | TRAIT_FEEDS)) == TRAIT_CHANGED &&
                 !gives_own(operation, operation->slots[POSITION_RESULT].type);
    return loads ? draft_merit(operation) : 0;
}

static bool is_maker_already(const Operation *operation, const ObjectType *type)
{
    for (int i = 0; i < REPERTOIRE_MAX_MAKERS; i++) {
        if (type->makers[i] == operation)
            return true;
    }
    return false;
}

/* False if none fits at all. */
static bool choose_fittest(const Repertoire *repertoire, const ObjectType *type, Fitness *fitness,
                           const Operation **chosen)
{
    double best_fit = 0;
    for (guint i = 0; i < repertoire->operations->len; i++) {
        const Operation *operation = repertoire->operations->pdata[i];
        double fit = is_maker_already(operation, type) ? 0 : fitness(operation, type);
        if (fit > best_fit) {
            *chosen = operation;
            best_fit = fit;
        }
    }
    return best_fit > 0;
}

void draft_ways(Repertoire *repertoire)
{
    static Fitness *const purposes[] = {as_parser, as_constructor, as_lender, as_any_maker};
    G_STATIC_ASSERT(G_N_ELEMENTS(purposes) == REPERTOIRE_MAX_MAKERS);
    for (guint i = 0; i < repertoire->types->len; i++) {
        ObjectType *type = repertoire->types->pdata[i];
        choose_fittest(repertoire, type, as_loader, &type->loader);
    }
    for (guint i = 0; i < repertoire->types->len; i++) {
        ObjectType *type = repertoire->types->pdata[i];
        for (size_t purpose = 0, count = 0; purpose < G_N_ELEMENTS(purposes); purpose++)
            count += choose_fittest(repertoire, type, purposes[purpose], &type->makers[count]);
    }
}
