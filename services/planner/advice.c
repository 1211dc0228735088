#include "planner/advice.h"

#include "base/text.h"
#include "consult/consult.h"
#include "consult/screen.h"
#include "llm/prompts.h"
#include "planner/language.h"

#include <string.h>

#define RANKING_PATH "fuzz/" TARGETS_FILE
#define MAX_RANKED 40
#define MAX_UNREACHED 8
#define MAX_HARNESSES 3
#define MAX_COMMENT_CHARACTERS 200
/* Fuzzing has not begun, and needs most of the time. */
#define MODEL_TIME_SHARE 0.15
#define UNSAFE_EFFECTS (EFFECT_ENDS | EFFECT_WAITS | EFFECT_DESTROYS)

typedef struct {
    const GPtrArray *targets;
    const Json *prompts;
} Ranking;

static bool is_shared(const Sharing *sharing, const ApiFunction *function)
{
    return !sharing->withheld->len || sharing_has_spelled(sharing, function->file);
}

static void describe(GString *hint, const ApiFunction *function, int complexity)
{
    g_autofree char *comment = text_printable(function->comment, -1, MAX_COMMENT_CHARACTERS);
    g_string_append_printf(hint, "%s: %s at src/%s:%d reaches code of complexity %d. %s\n",
                           function->name, function->prototype, function->file, function->line,
                           complexity, g_strdelimit(comment, "\n", ' '));
}

static bool is_for(const Target *target, const Json *row)
{
    const ApiFunction *function = target_function(target);
    return function && g_str_equal(function->name, json_get_text(row, "api"));
}

static bool check_ranking(const Json *rows, const GPtrArray *targets, GError **error)
{
    if (!json_is_array(rows) || !json_first(rows))
        return fail(error, FAULT_INVALID, "it is no array, or an empty one");
    int number = 0;
    json_each (row, rows) {
        bool is_known = false;
        for (guint i = 0; i < targets->len; i++)
            is_known = is_known || is_for(targets->pdata[i], row);
        number++;
        if (!is_known)
            return fail(error, FAULT_INVALID, "the \"api\" of row %d is not in the list", number);
    }
    return true;
}

static char *vet_ranking(const char *path G_GNUC_UNUSED, const GString *before G_GNUC_UNUSED,
                         const GString *after, void *context)
{
    const Ranking *ranking = context;
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) rows = json_parse(after->str, (gssize)after->len, &error);
    if (rows && check_ranking(rows, ranking->targets, &error))
        return NULL;
    return prompts_fill(ranking->prompts, "plan_fix_targets_schema",
                        STRINGS("error", error->message));
}

static void reorder(GPtrArray *targets, const Json *rows)
{
    guint placed = 0;
    json_each (row, rows) {
        for (guint i = placed; i < targets->len; i++) {
            if (is_for(targets->pdata[i], row))
                g_ptr_array_insert(targets, (int)placed++, g_ptr_array_steal_index(targets, i));
        }
    }
}

/* Returns the model's edits if it has finished with success, in *desk; else that has none. */
static bool ask(Consult *consult, const char *task, Desk *desk, Outcome *outcome, GError **error)
{
    if (!consult_loop(consult))
        consult_begin(consult, task, "");
    bool ran = consult_run(consult, error);
    consult_report(consult, outcome);
    *desk = loop_desk(&consult->host, consult_loop(consult));
    if (!loop_succeeded(consult_loop(consult)))
        desk->edits = NULL;
    return ran;
}

bool advice_rank(const Step *step, GPtrArray *targets, Outcome *outcome, GError **error)
{
    if (!consult_has_model(step))
        return true;
    g_autoptr(Sharing) sharing = step_sharing(step, error);
    if (!sharing)
        return false;
    g_autoptr(GString) hint = g_string_new(NULL);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < targets->len && g_hash_table_size(listed) < MAX_RANKED; i++) {
        const ApiFunction *function = target_function(targets->pdata[i]);
        if (function && is_shared(sharing, function) && g_hash_table_add(listed, (void *)function))
            describe(hint, function, function->reach);
    }
    if (g_hash_table_size(listed) < 2)
        return true;

    Ranking ranking = {targets};
    ConsultSpec spec = {STRINGS(RANKING_PATH), .time_share = MODEL_TIME_SHARE, .vet = vet_ranking,
                        .context = &ranking};
    g_autoptr(Consult) consult = consult_open(step, &spec, error);
    if (!consult)
        return false;
    ranking.prompts = consult->prompts;
    g_autofree char *data = consult_data(consult, hint->str);
    g_autofree char *task = prompts_fill(consult->prompts, "plan_with_hint", STRINGS("hint", data));
    Desk desk;
    if (!ask(consult, task, &desk, outcome, error))
        return false;
    g_autoptr(GString) text = desk.edits ? desk_read(&desk, RANKING_PATH, NULL) : NULL;
    g_autoptr(Json) rows = text ? json_parse(text->str, (gssize)text->len, NULL) : NULL;
    reorder(targets, rows);
    if (rows)
        step_log(step, LEVEL_INFO, CATEGORY_AGENT, "the model has ranked the targets");
    return true;
}

/* Greedily, so that each function stands for code that those before it leave out too. */
static char *unreached_code(const Api *api, const Sharing *sharing, const GPtrArray *targets)
{
    size_t size = (api->routines->len + 1) * sizeof(bool);
    g_autofree bool *reached = g_malloc0(size);
    for (guint i = 0; i < targets->len; i++) {
        if (target_function(targets->pdata[i]))
            api_reach(api, target_function(targets->pdata[i]), reached);
    }
    GString *hint = g_string_new(NULL);
    for (int count = 0; count < MAX_UNREACHED; count++) {
        const ApiFunction *best = NULL;
        int most = 0;
        for (guint i = 0; i < api->functions->len; i++) {
            const ApiFunction *function = api->functions->pdata[i];
            g_autofree bool *with_it = g_memdup2(reached, size);
            bool is_offered = !(function->effects & UNSAFE_EFFECTS) && is_shared(sharing, function);
            int gain = is_offered ? api_reach(api, function, with_it) : 0;
            best = gain > most ? function : best;
            most = MAX(gain, most);
        }
        if (!best)
            break;
        describe(hint, best, api_reach(api, best, reached));
    }
    return g_string_free(hint, false);
}

static char *vet_harness(const char *path, const GString *before, const GString *after,
                         void *context)
{
    const LanguageTraits *traits = context;
    if (!strstr(after->str, traits->entry_point))
        return g_strconcat("a harness defines ", traits->entry_point, NULL);
    return screen_edit(path, before, after, NULL);
}

static GStrv free_paths(const Api *api, const GPtrArray *targets)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    const char *extension = traits_of(language_named(api->language))->extensions[api_is_cpp(api)];
    for (int number = 1; number <= MAX_HARNESSES; number++) {
        g_autofree char *wish = g_strdup_printf("model_%d", number);
        g_autofree char *name = targets_free_name(targets, wish);
        g_autofree char *path = g_strconcat("fuzz/", name, extension, NULL);
        g_strv_builder_add(paths, path);
    }
    return g_strv_builder_end(paths);
}

static Json *write_harnesses(const Step *step, const Api *api, const GPtrArray *targets,
                             Outcome *outcome, GError **error)
{
    /* Who has named the targets, or wants no generated harness, wants no further one. */
    bool is_wanted = consult_has_model(step) && !json_first(step->spec.targets) &&
                     !g_str_equal(step->spec.harnesses, "existing") &&
                     !state_keeps(step->state, TARGETS_FILE);
    if (!is_wanted)
        return json_array();
    g_autoptr(Sharing) sharing = step_sharing(step, error);
    if (!sharing)
        return NULL;
    g_autofree char *hint = unreached_code(api, sharing, targets);
    if (!*hint)
        return json_array();

    g_auto(GStrv) paths = free_paths(api, targets);
    const LanguageTraits *traits = traits_of(language_named(api->language));
    ConsultSpec spec = {(const char *const *)paths, .time_share = MODEL_TIME_SHARE,
                        .vet = vet_harness, .context = (void *)traits};
    g_autoptr(Consult) consult = consult_open(step, &spec, error);
    if (!consult)
        return NULL;
    g_autofree char *data = consult_data(consult, hint);
    g_autofree char *files = g_strjoinv(", ", paths);
    g_autofree char *task = prompts_fill(consult->prompts, traits->harness_prompt,
                                         STRINGS("hint", data, "files", files));
    Desk desk;
    if (!ask(consult, task, &desk, outcome, error))
        return NULL;
    g_autoptr(Json) touched = desk_touched(desk.edits);
    g_autoptr(Json) written = json_array();
    for (char **path = paths; *path; path++) {
        if (json_has_text(touched, *path))
            json_append(written, json_string(*path));
    }
    return desk_export(&desk, written, step->public, error) ? g_steal_pointer(&written) : NULL;
}

bool advice_add_harnesses(Synthesis *synthesis, const GPtrArray *targets, Outcome *outcome,
                          GError **error)
{
    const Step *step = synthesis->step;
    const Json *earlier = json_get(step_facts(step, NODE_SYNTHESIZE), "written");
    Json *written = earlier ? json_copy(earlier)
                            : write_harnesses(step, synthesis->means->api, targets, outcome, error);
    if (!written)
        return false;
    json_set(outcome->facts, "written", written);
    json_each (path, written) {
        const char *source = json_text(path) + strlen("fuzz/");
        g_autofree char *name = g_strndup(source, strcspn(source, "."));
        if (!recipe_fuzzer(synthesis->recipe, name))
            recipe_add_fuzzer(synthesis->recipe, name, source, synthesis->dictionary);
        if (!synthesis_add_seeds(synthesis, name, synthesis->documents, error))
            return false;
    }
    return !json_first(written) || recipe_publish(step, synthesis->recipe, error);
}
