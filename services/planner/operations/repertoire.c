/* Draws up a repertoire: drafts every operation, then keeps those whose objects can be had. */
#include "planner/operations/drafting.h"

#include "apimodel/name.h"
#include "base/text.h"
#include "planner/operations/groups.h"

#define MAX_DEPTH 5
/* Version 0.1 named more operations than this in the order of their rank. */
#define FORMER_MAX_OPERATIONS 900

int operation_reach(const Operation *operation)
{
    return operation->function ? operation->function->reach : 0;
}

const char *operation_label(const Operation *operation, int position)
{
    return position == POSITION_RESULT     ? LABEL_RESULT
           : position == POSITION_RECEIVER ? LABEL_RECEIVER
                                           : call_label(operation->function, position);
}

char *operation_identity(const Operation *operation)
{
    static const char shapes[] = {
        [GIVE_NOTHING] = SHAPE_DEFAULT, [GIVE_NULL] = SHAPE_NULL,   [GIVE_BY_ROLE] = SHAPE_BY_ROLE,
        [GIVE_OBJECT] = SHAPE_BY_ROLE,  [GIVE_BLANK] = SHAPE_BLANK, [GIVE_PAST] = SHAPE_PAST};
    if (operation->deed == DEED_BUILD)
        return g_strconcat("make - ", operation->slots[POSITION_RESULT].type->record->name, NULL);
    if (operation->deed != DEED_CALL)
        return operation->field ? g_strconcat("field - ", operation->field->name, NULL)
                                : g_strdup("walk - -");
    char shape[API_MAX_PARAMETERS + 1] = {SHAPE_DEFAULT};
    for (int i = 0; i < api_arity(operation->function); i++)
        shape[i] = shapes[operation->slots[i].give];
    return g_strdelimit(g_strdup_printf("call %s %s", shape, operation->function->prototype),
                        "\r\n", ' ');
}

bool operation_is_built_in(const Operation *operation)
{
    return operation->deed == DEED_RELEASE || operation->deed == DEED_WIDEN;
}

ObjectType *operation_subject(const Operation *operation)
{
    return operation->subject < 0 ? NULL : operation->slots[operation->subject].type;
}

bool operation_is_fed(const Operation *operation)
{
    return operation->subject >= 0 && operation->slots[operation->subject].traits & TRAIT_FED;
}

bool operation_gives(const Operation *operation, const ObjectType *type)
{
    for (int i = 0; i <= POSITION_RESULT; i++) {
        if (operation->slots[i].give != GIVE_OBJECT &&
            object_type_is(operation->slots[i].type, type))
            return true;
    }
    return false;
}

static void free_operation(void *operation)
{
    g_free(((Operation *)operation)->name);
    g_free(((Operation *)operation)->former_name);
    g_free(operation);
}

Operation *draft_operation(Repertoire *repertoire, Deed deed)
{
    Operation *operation = g_new(Operation, 1);
    *operation = (Operation){.deed = deed, .subject = -1, .context = -1};
    g_ptr_array_add(repertoire->store->operations, operation);
    return operation;
}

static void excuse(Repertoire *repertoire, const ApiFunction *function, const char *reason)
{
    if (!function)
        return;
    g_hash_table_remove(repertoire->store->by_function, function);
    g_hash_table_insert(repertoire->store->excuses, (void *)function, g_strdup(reason));
}

static void survey_functions(Repertoire *repertoire)
{
    for (guint i = 0; i < repertoire->api->functions->len; i++) {
        const ApiFunction *function = repertoire->api->functions->pdata[i];
        if (function->is_const)
            g_hash_table_add(repertoire->store->const_methods, (char *)function->name);
    }
    repertoire->convention = api_convention(repertoire->api);
}

static void draft_calls(Repertoire *repertoire)
{
    struct RepertoireStore *store = repertoire->store;
    for (guint i = 0; i < repertoire->api->functions->len; i++) {
        const ApiFunction *function = repertoire->api->functions->pdata[i];
        g_autoptr(GError) refusal = NULL;
        Operation *operation = draft_call(repertoire, function, &refusal);
        if (!operation) {
            excuse(repertoire, function, refusal->message);
            continue;
        }
        g_hash_table_insert(store->by_function, (void *)function, operation);
        for (int position = 0; position <= POSITION_RESULT; position++) {
            const Slot *slot = &operation->slots[position];
            if (slot->traits & TRAIT_OWNED && slot->release.function)
                g_hash_table_add(store->releasers, (void *)slot->release.function);
            if (slot->traits & TRAIT_OWNED && slot->type && slot->give != GIVE_BLANK)
                slot->type->release = slot->release;
        }
    }
    for (guint i = 0; i < store->operations->len; i++) {
        Operation *operation = store->operations->pdata[i];
        draft_parts(repertoire, operation);
        if (g_hash_table_contains(store->releasers, operation->function))
            excuse(repertoire, operation->function, "it only releases its argument");
        else if (repertoire_find(repertoire, operation->function))
            g_ptr_array_add(repertoire->operations, operation);
    }
}

static bool can_do_without(const Operation *operation, int position)
{
    if (position == operation->subject && position == POSITION_RECEIVER)
        return false;
    const ApiParameter *parameter = api_parameter(operation->function, position);
    return parameter->has_default || position == operation->context ||
           (position > 0 && api_may_be_null(parameter));
}

/* The position of an object that cannot be had within this many calls, or -1. */
static int lacking(const Operation *operation, int depth, bool even_optional)
{
    for (int i = 0; i <= POSITION_RECEIVER; i++) {
        const Slot *slot = &operation->slots[i];
        if (slot->give == GIVE_OBJECT && (!slot->type->depth || slot->type->depth > depth) &&
            (even_optional || !can_do_without(operation, i)))
            return i;
    }
    return -1;
}

static void find_depths(const Repertoire *repertoire)
{
    for (int depth = 1; depth <= MAX_DEPTH; depth++) {
        for (guint i = 0; i < repertoire->operations->len; i++) {
            Operation *operation = repertoire->operations->pdata[i];
            if (operation->depth || lacking(operation, depth - 1, false) >= 0)
                continue;
            operation->depth = depth;
            for (int position = 0; position <= POSITION_RESULT; position++) {
                const Slot *slot = &operation->slots[position];
                for (ObjectType *type = slot->give == GIVE_OBJECT ? NULL : slot->type;
                     type && !type->depth; type = type->parent)
                    type->depth = depth;
            }
        }
    }
}

static void do_without(Operation *operation, int position)
{
    bool has_default = api_parameter(operation->function, position)->has_default;
    for (int i = position; i < (has_default ? api_arity(operation->function) : position + 1); i++)
        operation->slots[i] = (Slot){has_default ? GIVE_NOTHING : GIVE_NULL};
    if (operation->slots[position + 1].give == GIVE_PAST)
        operation->slots[position + 1].give = GIVE_NULL;
    if (operation->subject != position)
        return;
    operation->subject = -1;
    for (int i = POSITION_RECEIVER; i-- > 0;)
        operation->subject = operation->slots[i].give == GIVE_OBJECT ? i : operation->subject;
}

static void drop_impossible(Repertoire *repertoire)
{
    g_autoptr(GPtrArray) all = g_steal_pointer(&repertoire->operations);
    repertoire->operations = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        Operation *operation = all->pdata[i];
        if (!operation->depth) {
            int position = lacking(operation, MAX_DEPTH - 1, false);
            g_autofree char *reason =
                g_strdup_printf("it needs a %s, which no harness can make and release",
                                operation->slots[position].type->record->name);
            excuse(repertoire, operation->function, reason);
            continue;
        }
        for (int position; (position = lacking(operation, MAX_DEPTH, true)) >= 0;)
            do_without(operation, position);
        g_ptr_array_add(repertoire->operations, operation);
    }
}

int operation_most_needed_first(const void *one, const void *other)
{
    const Operation *a = *(Operation *const *)one;
    const Operation *b = *(Operation *const *)other;
    if ((a->subject < 0) != (b->subject < 0))
        return a->subject < 0 ? -1 : 1;
    return operation_reach(b) - operation_reach(a);
}

static void want(Repertoire *repertoire, ObjectType *type)
{
    if (!type || type->is_wanted)
        return;
    want(repertoire, type->parent);
    type->is_wanted = true;
    g_ptr_array_add(repertoire->types, type);
}

static bool has_wanted_ancestor(const ObjectType *type)
{
    while (type && !type->is_wanted)
        type = type->parent;
    return type != NULL;
}

/* Lists the types that operations take, and those that can be passed as one of them. */
static void list_types(Repertoire *repertoire)
{
    for (guint i = 0; i < repertoire->types->len; i++)
        ((ObjectType *)repertoire->types->pdata[i])->is_wanted = false;
    g_ptr_array_set_size(repertoire->types, 0);
    for (int is_product = 0; is_product <= 1; is_product++) {
        for (guint i = 0; i < repertoire->operations->len; i++) {
            const Operation *operation = repertoire->operations->pdata[i];
            for (int position = 0; position <= POSITION_RESULT; position++) {
                const Slot *slot = &operation->slots[position];
                if (is_product ? has_wanted_ancestor(slot->type) : slot->give == GIVE_OBJECT)
                    want(repertoire, slot->type);
            }
        }
    }
}

static char *wish_for(const Operation *operation)
{
    const ObjectType *type = operation->deed == DEED_BUILD ? operation->slots[POSITION_RESULT].type
                                                           : operation_subject(operation);
    const char *record = type ? name_untagged(type->record->name) : "";
    const ApiFunction *function = operation->function;
    switch (operation->deed) {
    case DEED_BUILD:
        return g_strconcat("build_", name_unqualified(record), NULL);
    case DEED_FIELD:
        return g_strconcat(name_unqualified(record), "_field_", operation->field->name, NULL);
    case DEED_WALK:
        return g_strconcat("walk_", name_unqualified(record), NULL);
    case DEED_RELEASE:
        return g_strdup("release");
    case DEED_WIDEN:
        return g_strdup("widen");
    default:
        return call_operation_of(function);
    }
}

/* Namesakes get _2, _3 and so on, in the order in which they ask. */
static char *take_name(const Operation *operation, GHashTable *taken)
{
    g_autofree char *wish = wish_for(operation);
    g_autoptr(GString) plain = g_string_new(NULL);
    name_append_plain(plain, wish, MAX_OPERATION_BYTES);
    char *name = g_strdup(plain->str);
    for (int number = 2;
         !operation_is_built_in(operation) &&
         (g_hash_table_contains(taken, name) || g_strv_contains(STRINGS("release", "widen"), name));
         number++) {
        g_free(name);
        name = g_strdup_printf("%s_%d", plain->str, number);
    }
    g_hash_table_add(taken, name);
    return name;
}

/* Corpora and constraints hold these names, so they follow the order of declaration and no ranking.
 */
static void name_operations(const Repertoire *repertoire, bool were_ranked)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < repertoire->store->operations->len; i++) {
        Operation *operation = repertoire->store->operations->pdata[i];
        if (operation->depth)
            operation->name = take_name(operation, taken);
    }
    g_hash_table_remove_all(taken);
    g_autoptr(GPtrArray) former = g_ptr_array_copy(repertoire->operations, NULL, NULL);
    if (were_ranked || former->len > FORMER_MAX_OPERATIONS)
        g_ptr_array_sort(former, operation_most_needed_first);
    for (guint i = 0; i < former->len; i++) {
        Operation *operation = former->pdata[i];
        operation->former_name = take_name(operation, taken);
    }
}

/* Of the calls that examples always make first, one that works on the same object. */
static void find_predecessors(const Repertoire *repertoire)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < repertoire->operations->len; i++) {
        Operation *operation = repertoire->operations->pdata[i];
        if (operation->function && !g_hash_table_contains(by_name, operation->function->name))
            g_hash_table_insert(by_name, (char *)operation->function->name, operation);
    }
    for (guint i = 0; i < repertoire->operations->len; i++) {
        Operation *operation = repertoire->operations->pdata[i];
        const GPtrArray *names = operation->function ? operation->function->after : NULL;
        const Slot *subject = operation->subject < 0 ? NULL : &operation->slots[operation->subject];
        if (!subject || subject->traits & (TRAIT_FED | TRAIT_FEEDS) ||
            operation->traits & (TRAIT_SETTING | TRAIT_DOCUMENT) ||
            !name_has(name_unqualified(operation->name), WORDS_GIVING_RESULT))
            continue;
        for (guint j = 0; names && j < names->len; j++) {
            const Operation *first = g_hash_table_lookup(by_name, names->pdata[j]);
            if (first && first != operation && operation_subject(first) == subject->type)
                operation->after = first;
        }
    }
}

static bool sets_fatal_callback(const Operation *operation)
{
    for (int i = 0; operation->function && i < api_arity(operation->function); i++) {
        const ApiParameter *parameter = api_parameter(operation->function, i);
        if (operation->slots[i].give == GIVE_BY_ROLE && callback_duty(parameter) == DUTY_LEAVE &&
            parameter->uses & USE_KEPT)
            return operation->subject >= 0;
    }
    return false;
}

/* Where errors end the process unless a callback leaves, that callback is set first. */
static void find_handlers(const Repertoire *repertoire)
{
    const GPtrArray *operations = repertoire->operations;
    for (guint i = 0; i < operations->len; i++) {
        const Operation *setter = operations->pdata[i];
        if (!sets_fatal_callback(setter) || *operation_subject(setter)->record->jump)
            continue;
        for (guint j = 0; j < operations->len; j++) {
            Operation *operation = operations->pdata[j];
            if (!operation->after && operation->function && !sets_fatal_callback(operation) &&
                operation->function->effects & EFFECT_EXITS &&
                object_type_is(operation_subject(operation), operation_subject(setter)))
                operation->after = setter;
        }
    }
}

static void put_best_first(GPtrArray *operations)
{
    guint best = 0;
    for (guint i = 0; i < operations->len; i++) {
        if (draft_merit(operations->pdata[i]) > draft_merit(operations->pdata[best]))
            best = i;
    }
    if (best)
        g_ptr_array_insert(operations, 0, g_ptr_array_steal_index(operations, best));
}

static bool any_takes_input(const GPtrArray *operations)
{
    for (guint i = 0; i < operations->len; i++) {
        if (operation_takes_input(operations->pdata[i]))
            return true;
    }
    return false;
}

static struct RepertoireStore *new_store(void)
{
    struct RepertoireStore *store = g_new(struct RepertoireStore, 1);
    *store = (struct RepertoireStore){
        .operations = g_ptr_array_new_with_free_func(free_operation),
        .types = g_ptr_array_new_with_free_func((GDestroyNotify)draft_type_free),
        .by_record = g_hash_table_new(NULL, NULL),
        .by_function = g_hash_table_new(NULL, NULL),
        .excuses = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .releasers = g_hash_table_new(NULL, NULL),
        .initialised = g_hash_table_new(NULL, NULL),
        .const_methods = g_hash_table_new(g_str_hash, g_str_equal),
    };
    return store;
}

Repertoire *repertoire_new(const Api *api, const Catalog *catalog)
{
    Repertoire *repertoire = g_new(Repertoire, 1);
    *repertoire = (Repertoire){api, catalog, g_ptr_array_new(), g_ptr_array_new()};
    repertoire->store = new_store();
    survey_functions(repertoire);
    draft_variants(repertoire);
    draft_calls(repertoire);
    bool were_ranked = repertoire->operations->len > FORMER_MAX_OPERATIONS;
    draft_extras(repertoire);
    find_depths(repertoire);
    drop_impossible(repertoire);
    draft_inputs(repertoire);
    while (!any_takes_input(repertoire->operations) && repertoire->operations->len) {
        const Operation *idle = g_ptr_array_steal_index_fast(repertoire->operations, 0);
        excuse(repertoire, idle->function, "it takes neither bytes, a string nor a file");
    }
    list_types(repertoire);
    name_operations(repertoire, were_ranked);
    find_predecessors(repertoire);
    find_handlers(repertoire);
    draft_ways(repertoire);
    groups_find_leaders(repertoire);
    put_best_first(repertoire->operations);
    return repertoire;
}

void repertoire_free(Repertoire *repertoire)
{
    struct RepertoireStore *store = repertoire->store;
    g_hash_table_unref(store->const_methods);
    g_hash_table_unref(store->initialised);
    g_hash_table_unref(store->releasers);
    g_hash_table_unref(store->excuses);
    g_hash_table_unref(store->by_function);
    g_hash_table_unref(store->by_record);
    g_ptr_array_unref(store->types);
    g_ptr_array_unref(store->operations);
    g_free(store);
    g_ptr_array_unref(repertoire->types);
    g_ptr_array_unref(repertoire->operations);
    g_free(repertoire);
}

static void keep(const Operation *operation, GHashTable *kept)
{
    if (!operation || !g_hash_table_add(kept, (void *)operation))
        return;
    keep(operation->after, kept);
    for (int position = 0; position <= POSITION_RESULT; position++) {
        const ObjectType *type = operation->slots[position].type;
        if (!type)
            continue;
        keep(type->loader, kept);
        keep(type->feeder, kept);
        keep(type->enabler, kept);
        keep(type->closer, kept);
        for (int i = 0; operation->slots[position].give == GIVE_OBJECT && i < REPERTOIRE_MAX_MAKERS;
             i++)
            keep(type->makers[i], kept);
    }
}

void repertoire_narrow(Repertoire *repertoire, GHashTable *wanted)
{
    g_autoptr(GHashTable) kept = g_hash_table_new(NULL, NULL);
    GPtrArray *operations = repertoire->operations;
    bool wants_all = true;
    for (guint i = 0; i < operations->len; i++) {
        const Operation *operation = operations->pdata[i];
        if (g_hash_table_contains(wanted, operation) || operation_is_built_in(operation))
            keep(operation, kept);
        else if (operation->deed == DEED_CALL)
            wants_all = false;
    }
    for (guint i = operations->len; !wants_all && i-- > 0;) {
        if (!g_hash_table_contains(kept, operations->pdata[i]))
            g_ptr_array_remove_index(operations, i);
    }
    list_types(repertoire);
}

const Operation *repertoire_find(const Repertoire *repertoire, const ApiFunction *function)
{
    return g_hash_table_lookup(repertoire->store->by_function, function);
}

const Operation *repertoire_request(Repertoire *repertoire, const ApiFunction *function)
{
    const Operation *known = repertoire_find(repertoire, function);
    Operation *operation = known ? NULL : draft_signature(repertoire, function, NULL);
    if (operation)
        operation->name = call_operation_of(function);
    return known ? known : operation;
}

const char *repertoire_renamed(const Repertoire *repertoire, const char *former_name)
{
    for (guint i = 0; i < repertoire->store->operations->len; i++) {
        const Operation *operation = repertoire->store->operations->pdata[i];
        if (g_strcmp0(operation->former_name, former_name) == 0)
            return operation->name;
    }
    return former_name;
}

const char *repertoire_excuse(const Repertoire *repertoire, const ApiFunction *function)
{
    return g_hash_table_lookup(repertoire->store->excuses, function);
}
