#include "planner/native/native.h"

#include "constraints/constraints.h"
#include "planner/plan/ranking.h"

/* Of the main operation's reach. A call that reaches less is no main entry point. */
#define MIN_PLAIN_PERCENT 15

typedef struct {
    const Means *means;
    GPtrArray *calls;
    GPtrArray *operations;
} Choice;

static bool is_called(const GPtrArray *calls, const ApiFunction *function)
{
    for (guint i = 0; i < calls->len; i++) {
        if (((const Sequence *)calls->pdata[i])->target->function == function)
            return true;
    }
    return false;
}

static bool go_beyond(const GPtrArray *operations, const GPtrArray *plain)
{
    for (guint i = 0; i < operations->len; i++) {
        const Operation *operation = operations->pdata[i];
        if (operation->function && !is_called(plain, operation->function) &&
            (operation->subject >= 0 || operation_takes_input(operation)))
            return true;
    }
    return false;
}

/* The main entry points get plain harnesses, which start first. The operations cover the rest. */
static void choose_best(const Choice *choice)
{
    const Api *api = choice->means->api;
    for (guint i = 0; i < api->functions->len; i++) {
        const Sequence *call =
            g_hash_table_lookup(choice->means->sequences, api->functions->pdata[i]);
        if (call)
            g_ptr_array_add(choice->calls, (void *)call);
    }
    const GPtrArray *operations = choice->means->repertoire->operations;
    g_autoptr(GPtrArray) plain = ranking_best_plain(api, choice->calls);
    if (!go_beyond(operations, plain))
        return;
    g_ptr_array_set_size(choice->calls, 0);
    for (guint i = 0; i < plain->len; i++) {
        const ApiFunction *function = ((const Sequence *)plain->pdata[i])->target->function;
        const Operation *same = repertoire_find(choice->means->repertoire, function);
        gint64 best_reach = operation_reach(operations->pdata[0]);
        if (same && same->traits & TRAIT_DOCUMENT &&
            100 * (gint64)function->reach >= MIN_PLAIN_PERCENT * best_reach)
            g_ptr_array_add(choice->calls, plain->pdata[i]);
    }
    for (guint i = 0; i < operations->len; i++) {
        if (((const Operation *)operations->pdata[i])->function)
            g_ptr_array_add(choice->operations, operations->pdata[i]);
    }
}

void native_choose(const Means *means, const GPtrArray *named, guint room, GPtrArray *targets)
{
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    g_autoptr(GPtrArray) operations = g_ptr_array_new();
    if (!named)
        choose_best(&(Choice){means, calls, operations});
    for (guint i = 0; named && i < named->len; i++) {
        const Sequence *call = g_hash_table_lookup(means->sequences, named->pdata[i]);
        if (call)
            g_ptr_array_add(calls, (void *)call);
        else
            g_ptr_array_add(operations,
                            (void *)repertoire_find(means->repertoire, named->pdata[i]));
    }
    guint most = room - MIN(calls->len, RANKING_MAX_FUZZERS);
    if (operations->len > most) {
        g_ptr_array_sort(operations, operation_most_needed_first);
        g_ptr_array_set_size(operations, (int)most);
    }
    ranking_add_targets(targets, means->api, calls, named || operations->len,
                        room - operations->len);
    for (guint i = 0; i < operations->len; i++)
        targets_add_operation(targets, operations->pdata[i]);
}

static bool has_target(const GPtrArray *targets, const Operation *operation)
{
    for (guint i = 0; i < targets->len; i++) {
        if (((const Target *)targets->pdata[i])->operation == operation)
            return true;
    }
    return false;
}

/* A way that makes no call beyond those of a plain harness would only repeat that. */
static bool is_news(const GPtrArray *targets, const Sequence *usage)
{
    for (guint i = 0; i < targets->len; i++) {
        const Sequence *known = ((const Target *)targets->pdata[i])->call;
        guint shared = 0;
        while (known && shared < usage->links->len &&
               sequence_has(known, sequence_at(usage, shared)->operation))
            shared++;
        if (shared == usage->links->len)
            return false;
    }
    return true;
}

bool native_extend(const Means *means, GPtrArray *targets)
{
    guint count = targets->len;
    for (guint i = 0; i < means->usages->len && targets->len < TARGETS_MAX; i++) {
        const Sequence *usage = means->usages->pdata[i];
        g_autofree char *wish = g_strconcat("fuzz_", usage->target->name, "_as_used", NULL);
        g_autofree char *name = targets_free_name(targets, wish);
        if (is_news(targets, usage))
            targets_add(targets, name, usage, NULL);
    }
    const GPtrArray *operations = means->repertoire->operations;
    bool has_operations = targets_find_fuzzer(targets, OPERATIONS_FUZZER);
    for (guint i = 0; has_operations && i < operations->len && targets->len < TARGETS_MAX; i++) {
        const Operation *operation = operations->pdata[i];
        if (operation->function && !has_target(targets, operation))
            targets_add_operation(targets, operation);
    }
    return targets->len > count;
}
