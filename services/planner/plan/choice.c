#include "planner/plan/choice.h"

#include "planner/language.h"

static bool wants_generated(const JobSpec *spec)
{
    return !g_str_equal(spec->harnesses, "existing");
}

typedef struct {
    const Means *means;
    const JobSpec *spec;
    const GPtrArray *existing;
    /* What is chosen. */
    GPtrArray *functions;
    GPtrArray *sources; /* among `existing` */
} Choice;

/* Chooses each overload that can be called. */
static bool choose_functions(Choice *choice, const GPtrArray *functions, GError **error)
{
    const ApiFunction *closest = functions->pdata[0];
    bool any = false;
    for (guint i = 0; i < functions->len; i++) {
        const ApiFunction *function = functions->pdata[i];
        g_autofree char *excuse = means_excuse(choice->means, function);
        if (!excuse && !g_ptr_array_find(choice->functions, function, NULL))
            g_ptr_array_add(choice->functions, (void *)function);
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
    const LanguageTraits *traits = choice->means->traits;
    const ApiFunction *miss = nearest_miss(api);
    const char *remedy = g_str_equal(choice->spec->harnesses, "generated")
                             ? ", add it to the repository and use --harnesses both"
                             : " and add it to the repository";
    if (!wants_generated(choice->spec)) {
        fail(error, FAULT_SOURCE,
             "nothing to fuzz: no file of the repository defines %s; use "
             "--harnesses generated to have harnesses written",
             traits->entry_point);
    } else if (!miss && api->problems->len) {
        fail(error, FAULT_SOURCE,
             "nothing to fuzz: no public function was found, and %s; mend that, or use --subdir if "
             "the library is in another folder",
             (const char *)api->problems->pdata[0]);
    } else if (!miss) {
        fail(error, FAULT_SOURCE,
             "nothing to fuzz: %s, or use --subdir if the library is in another folder",
             traits->no_api);
    } else {
        g_autofree char *reason = choice_explain(choice->means, miss, choice->spec, false);
        fail(error, FAULT_SOURCE,
             "nothing to fuzz: no public function can be given bytes, a string or a file (%s is "
             "left out "
             "because %s); write a harness that defines %s%s",
             miss->name, reason, traits->entry_point, remedy);
    }
}

GPtrArray *choice_make(const Means *means, const GPtrArray *existing, const JobSpec *spec,
                       GError **error)
{
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    Choice choice = {means, spec, existing, functions, sources};
    bool were_named = json_first(spec->targets);
    for (guint i = 0; !were_named && i < MIN(existing->len, EXISTING_MAX); i++)
        g_ptr_array_add(sources, existing->pdata[i]);
    json_each (name, spec->targets) {
        if (!choose_named(&choice, json_text(name), error))
            return NULL;
    }

    g_autoptr(GPtrArray) targets = targets_new();
    if (wants_generated(spec))
        means->traits->choose(means, were_named ? functions : NULL, TARGETS_MAX - sources->len,
                              targets);
    for (guint i = 0; i < sources->len; i++) {
        g_autofree char *stem = existing_stem(sources->pdata[i]);
        g_autofree char *name = targets_free_name(targets, stem);
        targets_add(targets, name, NULL, sources->pdata[i]);
    }
    if (targets->len)
        return g_steal_pointer(&targets);
    explain_nothing(&choice, error);
    return NULL;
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
    const char *reason = means->traits->why_not_best(means, function);
    if (reason)
        return g_strconcat(reason, ", so it is fuzzed only if it is named as a target", NULL);
    return g_strdup_printf("it ranks below the first %d targets", TARGETS_MAX);
}
