#include "planner/plan/choice.h"

#include "planner/plan/existing.h"
#include "planner/plan/ranking.h"

static bool wants_generated(const JobSpec *spec)
{
    return !g_str_equal(spec->harnesses, "existing");
}

typedef struct {
    Caller *caller;
    const JobSpec *spec;
    const GPtrArray *existing;
    GPtrArray *calls;   /* chosen */
    GPtrArray *sources; /* chosen among `existing` */
} Choice;

static void choose_all(Choice *choice)
{
    const Api *api = caller_api(choice->caller);
    for (guint i = 0; wants_generated(choice->spec) && i < api->functions->len; i++) {
        const Call *call = caller_plan(choice->caller, api->functions->pdata[i], NULL);
        if (call)
            g_ptr_array_add(choice->calls, (void *)call);
    }
    g_ptr_array_extend(choice->sources, (GPtrArray *)choice->existing, NULL, NULL);
}

static bool is_chosen(const Choice *choice, const ApiFunction *function)
{
    for (guint i = 0; i < choice->calls->len; i++) {
        if (((const Call *)choice->calls->pdata[i])->function == function)
            return true;
    }
    return false;
}

/* Chooses each overload that can be called. */
static bool choose_functions(Choice *choice, const GPtrArray *functions, GError **error)
{
    const ApiFunction *closest = functions->pdata[0];
    bool any = false;
    for (guint i = 0; i < functions->len; i++) {
        const ApiFunction *function = functions->pdata[i];
        const Call *call = caller_plan(choice->caller, function, NULL);
        if (call && !is_chosen(choice, function))
            g_ptr_array_add(choice->calls, (void *)call);
        any |= call != NULL;
        closest = api_takes_input(function) ? function : closest;
    }
    if (any)
        return true;
    g_autofree char *reason = choice_explain(choice->caller, closest, choice->spec, false);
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
    const Api *api = caller_api(choice->caller);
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
    const Api *api = caller_api(choice->caller);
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
        g_autofree char *reason = choice_explain(choice->caller, miss, choice->spec, false);
        fail(error, FAULT_SOURCE,
             "nothing to fuzz: no public function can be given bytes or a string (%s is left out "
             "because %s); write a libFuzzer harness%s",
             miss->name, reason, remedy);
    }
}

GPtrArray *choice_make(Caller *caller, const GPtrArray *existing, const JobSpec *spec,
                       GError **error)
{
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    Choice choice = {caller, spec, existing, calls, sources};
    bool were_named = json_first(spec->targets);
    if (!were_named)
        choose_all(&choice);
    json_each (name, spec->targets) {
        if (!choose_named(&choice, json_text(name), error))
            return NULL;
    }
    if (!calls->len && !sources->len) {
        explain_nothing(&choice, error);
        return NULL;
    }

    GPtrArray *targets = targets_new();
    ranking_add_targets(targets, caller_api(caller), calls, were_named, TARGETS_MAX - sources->len);
    for (guint i = 0; i < sources->len; i++) {
        g_autofree char *stem = existing_stem(sources->pdata[i]);
        g_autofree char *name = targets_free_name(targets, stem);
        targets_add(targets, name, NULL, sources->pdata[i]);
    }
    return targets;
}

char *choice_explain(Caller *caller, const ApiFunction *function, const JobSpec *spec,
                     bool is_edited)
{
    g_autoptr(GError) refusal = NULL;
    if (!caller_plan(caller, function, &refusal))
        return g_strdup(refusal->message);
    if (is_edited)
        return g_strdup("it is not in the edited " TARGETS_FILE);
    if (!wants_generated(spec))
        return g_strdup("it needs a generated harness, and only existing ones were asked for");
    if (json_first(spec->targets))
        return g_strdup("it is not among the targets that were asked for");
    return g_strdup_printf("it ranks below the first %d targets", TARGETS_MAX);
}
