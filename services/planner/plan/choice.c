#include "planner/plan/choice.h"

#include "planner/plan/existing.h"
#include "planner/plan/ranking.h"

/* Of the main operation's reach. A call that reaches less is no main entry point. */
#define MIN_SCOUT_PERCENT 15

static bool wants_generated(const JobSpec *spec)
{
    return !g_str_equal(spec->harnesses, "existing");
}

typedef struct {
    const Means *means;
    const JobSpec *spec;
    const GPtrArray *existing;
    /* What is chosen. */
    GPtrArray *calls;
    GPtrArray *operations;
    GPtrArray *sources; /* among `existing` */
} Choice;

static bool is_called(const GPtrArray *calls, const ApiFunction *function)
{
    for (guint i = 0; i < calls->len; i++) {
        if (((const Call *)calls->pdata[i])->function == function)
            return true;
    }
    return false;
}

static bool go_beyond(const GPtrArray *operations, const GPtrArray *scouts)
{
    for (guint i = 0; i < operations->len; i++) {
        const Operation *operation = operations->pdata[i];
        if (operation->function && !is_called(scouts, operation->function) &&
            (operation->subject >= 0 || operation_takes_input(operation)))
            return true;
    }
    return false;
}

/* The main entry points get plain harnesses, which start first. The operations cover the rest. */
static void choose_generated(Choice *choice)
{
    const Api *api = choice->means->api;
    for (guint i = 0; i < api->functions->len; i++) {
        const Call *call = caller_plan(choice->means->caller, api->functions->pdata[i], NULL);
        if (call)
            g_ptr_array_add(choice->calls, (void *)call);
    }
    const GPtrArray *operations = choice->means->repertoire->operations;
    g_autoptr(GPtrArray) scouts = ranking_scouts(api, choice->calls);
    if (!go_beyond(operations, scouts))
        return;
    g_ptr_array_set_size(choice->calls, 0);
    for (guint i = 0; i < scouts->len; i++) {
        const ApiFunction *function = ((const Call *)scouts->pdata[i])->function;
        const Operation *same = repertoire_find(choice->means->repertoire, function);
        gint64 best_reach = operation_reach(operations->pdata[0]);
        if (same && same->traits & TRAIT_DOCUMENT &&
            100 * (gint64)function->reach >= MIN_SCOUT_PERCENT * best_reach)
            g_ptr_array_add(choice->calls, scouts->pdata[i]);
    }
    for (guint i = 0; i < operations->len; i++) {
        if (((const Operation *)operations->pdata[i])->function)
            g_ptr_array_add(choice->operations, operations->pdata[i]);
    }
}

/* Chooses each overload that can be called. */
static bool choose_functions(Choice *choice, const GPtrArray *functions, GError **error)
{
    const ApiFunction *closest = functions->pdata[0];
    bool any = false;
    for (guint i = 0; i < functions->len; i++) {
        const ApiFunction *function = functions->pdata[i];
        g_autofree char *excuse = means_excuse(choice->means, function);
        const Call *call = caller_plan(choice->means->caller, function, NULL);
        void *operation = (void *)repertoire_find(choice->means->repertoire, function);
        if (call && !is_called(choice->calls, function))
            g_ptr_array_add(choice->calls, (void *)call);
        else if (!call && !excuse && !g_ptr_array_find(choice->operations, operation, NULL))
            g_ptr_array_add(choice->operations, operation);
        any |= !excuse;
        closest = api_takes_input(function) ? function : closest;
    }
    if (any)
        return true;
    g_autofree char *reason = means_excuse(choice->means, closest);
    return fail(error, FAULT_INVALID,
                "the target %s cannot be fuzzed, because %s; name another, or write a harness for "
                "it and add that to the repository",
                closest->name, reason);
}

static bool choose_named(Choice *choice, const char *name, GError **error)
{
    g_autoptr(GPtrArray) stems = g_ptr_array_new_with_free_func(g_free);
    bool is_harness = false;
    for (guint i = 0; i < choice->existing->len; i++) {
        char *path = choice->existing->pdata[i];
        g_ptr_array_add(stems, existing_stem(path));
        if (!g_str_equal(stems->pdata[i], name) && !g_str_equal(path, name))
            continue;
        is_harness = true;
        if (!g_ptr_array_find(choice->sources, path, NULL))
            g_ptr_array_add(choice->sources, path);
    }
    const Api *api = choice->means->api;
    g_autoptr(GPtrArray) functions = targets_find(api, name);
    if (functions->len && wants_generated(choice->spec) && !is_harness)
        return choose_functions(choice, functions, error);
    if (is_harness)
        return true;
    if (functions->len)
        return fail(error, FAULT_INVALID,
                    "the target %s is a function, which needs a generated harness; use --harnesses "
                    "generated or both",
                    name);

    const char *nearest = targets_nearest(api, stems, name);
    if (!nearest)
        return true; /* there is nothing to fuzz at all, which is the better thing to be told */
    return fail(error, FAULT_INVALID,
                "the library has no public function \"%.200s\"; did you mean %s? fuzz/" API_FILE
                " lists them all",
                name, nearest);
}

/* The function that came nearest to being a target tells the most. */
static const ApiFunction *nearest_miss(const Api *api)
{
    const ApiFunction *best = NULL;
    gint64 best_rank = -1;
    for (guint i = 0; i < api->functions->len; i++) {
        const ApiFunction *function = api->functions->pdata[i];
        gint64 rank = (gint64)api_takes_input(function) << 32 | (guint)function->reach;
        if (rank > best_rank) {
            best = function;
            best_rank = rank;
        }
    }
    return best;
}

static void explain_nothing(const Choice *choice, GError **error)
{
    const Api *api = choice->means->api;
    const ApiFunction *miss = nearest_miss(api);
    const char *remedy = g_str_equal(choice->spec->harnesses, "generated")
                             ? ", add it to the repository and use --harnesses both"
                             : " and add it to the repository";
    if (!wants_generated(choice->spec)) {
        fail(error, FAULT_SOURCE,
             "nothing to fuzz: no file of the repository defines LLVMFuzzerTestOneInput; use "
             "--harnesses generated to have harnesses written");
    } else if (!miss && api->problems->len) {
        fail(error, FAULT_SOURCE,
             "nothing to fuzz: no public function was found, and %s; mend that, or use --subdir if "
             "the library is in another folder",
             (const char *)api->problems->pdata[0]);
    } else if (!miss) {
        fail(error, FAULT_SOURCE,
             "nothing to fuzz: no public header declares a function that the library defines; "
             "declare its API in a header, or use --subdir if the library is in another folder");
    } else {
        g_autofree char *reason = choice_explain(choice->means, miss, choice->spec, false);
        fail(error, FAULT_SOURCE,
             "nothing to fuzz: no public function can be given bytes, a string or a file (%s is "
             "left out "
             "because %s); write a libFuzzer harness%s",
             miss->name, reason, remedy);
    }
}

GPtrArray *choice_make(const Means *means, const GPtrArray *existing, const JobSpec *spec,
                       GError **error)
{
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    g_autoptr(GPtrArray) operations = g_ptr_array_new();
    Choice choice = {means, spec, existing, calls, operations, sources};
    bool were_named = json_first(spec->targets);
    if (!were_named && wants_generated(spec))
        choose_generated(&choice);
    if (!were_named)
        g_ptr_array_extend(sources, (GPtrArray *)existing, NULL, NULL);
    json_each (name, spec->targets) {
        if (!choose_named(&choice, json_text(name), error))
            return NULL;
    }
    if (!calls->len && !operations->len && !sources->len) {
        explain_nothing(&choice, error);
        return NULL;
    }

    GPtrArray *targets = targets_new();
    ranking_add_targets(targets, means->api, calls, were_named || operations->len,
                        TARGETS_MAX - operations->len - sources->len);
    for (guint i = 0; i < operations->len; i++)
        targets_add_operation(targets, operations->pdata[i]);
    for (guint i = 0; i < sources->len; i++) {
        g_autofree char *stem = existing_stem(sources->pdata[i]);
        g_autofree char *name = targets_free_name(targets, stem);
        targets_add(targets, name, NULL, sources->pdata[i]);
    }
    return targets;
}

char *choice_explain(const Means *means, const ApiFunction *function, const JobSpec *spec,
                     bool is_edited)
{
    char *excuse = means_excuse(means, function);
    if (excuse)
        return excuse;
    if (is_edited)
        return g_strdup("it is not in the edited " TARGETS_FILE);
    if (!wants_generated(spec))
        return g_strdup("it needs a generated harness, and only existing ones were asked for");
    if (json_first(spec->targets))
        return g_strdup("it is not among the targets that were asked for");
    return g_strdup_printf("it ranks below the first %d targets", TARGETS_MAX);
}
