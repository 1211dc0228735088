#include "consult/consult.h"

#include "agent/context.h"
#include "agent/memory.h"
#include "agent/withhold.h"
#include "base/filename.h"
#include "base/log.h"
#include "consult/symbols.h"
#include "llm/prompts.h"
#include "workspace/attempts.h"
#include "workspace/derived.h"
#include "workspace/tree.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#define MAX_EDITS 20
/* How long the nodes before fuzzing do without a model that could not be reached. */
#define REST_SEC 300.0
/* No single variable of a template may crowd out the others. */
#define VARIABLE_SHARE 8

struct ConsultParts {
    ConsultSpec spec;
    Folder *source;
    Folder *fuzz;
    Sharing *sharing;
    Guard *guard; /* a rule's patch may change a withheld file */
    Guard *model_guard;
    Json *checks;
    Api *api; /* read when it is first asked for */
    Model *model;
};

bool consult_is_set_up(void)
{
    /* Other mistakes in the settings are the worker's to report. */
    g_autoptr(Config) config = config_load(environ, NULL);
    g_autoptr(GError) error = NULL;
    if (!config || model_check_setup(config, &error))
        return true;
    log_error("%s", error->message);
    return false;
}

static double tokens_of(const Json *usage)
{
    return json_get_number(usage, "input_tokens") + json_get_number(usage, "output_tokens");
}

static double tokens_left(const Step *step)
{
    int cap = step->config->job_tokens;
    return cap ? cap - tokens_of(step->state->model_usage) : INFINITY;
}

bool consult_has_model(const Step *step)
{
    return *model_settings_from(step->config).url && tokens_left(step) > 0 &&
           (step->node == NODE_FIX_CRASH || step->spent_sec >= step->state->model_rests_until);
}

Json *consult_loop(const Consult *consult)
{
    return json_get(consult->saved, "loop");
}

char *consult_symbol(Consult *consult, const char *name)
{
    struct ConsultParts *parts = consult->parts;
    g_autoptr(Json) index = parts->api ? NULL : step_source_json(consult->step, API_FILE, NULL);
    if (index)
        parts->api = api_from_json(index, NULL);
    return parts->api ? symbols_describe(parts->api, guard_sharing(parts->guard), name) : NULL;
}

static char *find_symbol(const char *name, void *consult)
{
    return consult_symbol(consult, name);
}

static char *vet(const char *path, const GString *before, const GString *after, void *context)
{
    const ConsultSpec *spec = &((Consult *)context)->parts->spec;
    return spec->vet(path, before, after, spec->context);
}

static void audit(const Json *entry, void *context)
{
    const char *code = json_get_text(entry, "code");
    const char *feedback = json_get_text(entry, "feedback");
    step_log(((Consult *)context)->step, g_str_equal(code, "OK") ? LEVEL_INFO : LEVEL_WARN,
             CATEGORY_AGENT, "action %d: %s %s: %s%s%s", json_get_int(entry, "step"),
             json_get_text(entry, "action"), json_get_text(entry, "summary"), code,
             *feedback ? " " : "", feedback);
}

static void make_host(Consult *consult)
{
    const Config *config = consult->step->config;
    struct ConsultParts *parts = consult->parts;
    const ConsultSpec *spec = &parts->spec;
    /* A planner's step cannot wait, and what it writes is tried before it is used. */
    const char *globs = spec->checks ? config->approval_globs : "";
    g_auto(GStrv) approval = g_regex_split_simple("\\s*,\\s*", globs, 0, 0);
    GuardRules rules = {spec->writable, spec->protected, (const char *const *)approval,
                        parts->sharing->withheld->len ? parts->sharing : NULL, "src/"};
    parts->model_guard = guard_new(&rules);
    rules.edits_withheld = true;
    parts->guard = guard_new(&rules);
    parts->checks = json_array();
    for (const char *const *pair = spec->checks; pair && *pair; pair += 2) {
        Json *check = json_append(parts->checks, json_object());
        json_set_text(check, "name", pair[0]);
        json_set_text(check, "about", pair[1]);
        json_set_bool(check, "required", true);
    }

    unsigned actions = ACTION_BIT(ACTION_COUNT) - 1;
    if (!spec->checks)
        actions &= ~ACTION_BIT(ACTION_RUN_CHECK);
    if (!g_str_has_prefix(*spec->writable, "fuzz/"))
        actions &= ~ACTION_BIT(ACTION_WRITE_FILE);
    consult->host = (LoopHost){
        .desk = {{{"src", parts->source}, {"fuzz", parts->fuzz}}, .earlier = spec->earlier},
        .guard = parts->guard,
        .actions = actions,
        .checks = parts->checks,
        .budget = {config->agent_steps, MAX_EDITS, config->agent_tokens, config->agent_sec,
                   (size_t)config->agent_context_bytes},
        .key = model_settings_from(config).key,
        .stop = consult->step->stop,
        .vet = vet,
        .find_symbol = find_symbol,
        .audit = audit,
        .context = consult,
    };
}

static Json *saved_in(const Step *step, const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, ATTEMPTS_LOOP, NULL);
    return folder_read_json(step->job, path, error);
}

static Json *saved_by_earlier_attempt(const Step *step)
{
    for (int attempt = step->attempt - 1; attempt > 0; attempt--) {
        g_autofree char *folder = attempt_path(step->number, node_name(step->node), attempt);
        Json *saved = saved_in(step, folder, NULL);
        if (saved)
            return saved;
    }
    return NULL;
}

static bool take_checks(Consult *consult, const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "results.json", NULL);
    g_autoptr(Json) results = folder_read_json(consult->step->job, path, error);
    if (!results)
        return false;
    json_set_text(consult->saved, "checked", folder);
    json_each (result, results)
        json_set_text(json_ensure_object(consult->saved, "results"), json_get_text(result, "name"),
                      json_get_text(result, "result"));
    loop_take_checks(&consult->host, consult_loop(consult), results);
    return true;
}

static bool take_up(Consult *consult, GError **error)
{
    const Json *input = consult->step->input;
    if ((consult->saved = saved_by_earlier_attempt(consult->step)))
        return true;
    consult->saved = json_get(input, "work")
                         ? saved_in(consult->step, json_get_text(input, "work"), error)
                         : json_object();
    if (!consult->saved)
        return false;
    json_remove(consult->saved, "unreported");

    const Json *decision = json_get(input, "decision");
    if (decision)
        loop_take_decision(&consult->host, consult_loop(consult), json_get_text(decision, "digest"),
                           json_get_bool(decision, "approved"));
    if (json_get(input, "check_error"))
        loop_end(consult_loop(consult), "INTERRUPTED", json_get_text(input, "check_error"));
    return !json_get(input, "checked") ||
           take_checks(consult, json_get_text(input, "checked"), error);
}

/* A harness's plans tell nothing that its source does not, and may name withheld code. */
static bool remove_derived(const struct ConsultParts *parts, GError **error)
{
    g_auto(GStrv) derived = derived_files(parts->sharing, parts->source, parts->fuzz);
    g_auto(GStrv) names = attempt_sources(parts->fuzz, ".");
    for (char **name = names; *name; name++) {
        bool is_withheld = g_strv_contains((const char *const *)derived, *name) ||
                           g_str_has_suffix(*name, PLAIN_SUFFIX);
        if (is_withheld && !tree_remove(parts->fuzz, *name, error))
            return false;
    }
    return true;
}

Consult *consult_open(const Step *step, const ConsultSpec *spec, GError **error)
{
    g_autoptr(Consult) consult = g_new0(Consult, 1);
    struct ConsultParts *parts = consult->parts = g_new0(struct ConsultParts, 1);
    consult->step = step;
    parts->spec = *spec;
    if (!(consult->prompts = prompts_load(step->config->prompts_file, error)) ||
        !(parts->source = step_recorded(step, NODE_INIT, "public/src", error)) ||
        !(parts->fuzz = folder_make(step->own, "tmp/workspace", error)) ||
        !(parts->sharing = step_sharing(step, error)) ||
        !step_gather_sources(step, parts->fuzz, error) || !remove_derived(parts, error))
        return NULL;
    make_host(consult);
    return take_up(consult, error) ? g_steal_pointer(&consult) : NULL;
}

void consult_close(Consult *consult)
{
    struct ConsultParts *parts = consult->parts;
    folder_close(parts->source);
    folder_close(parts->fuzz);
    g_clear_pointer(&parts->guard, guard_free);
    g_clear_pointer(&parts->model_guard, guard_free);
    g_clear_pointer(&parts->sharing, sharing_free);
    g_clear_pointer(&parts->api, api_free);
    g_clear_pointer(&parts->model, model_free);
    json_free(parts->checks);
    g_free(parts);
    json_free(consult->prompts);
    json_free(consult->saved);
    g_free(consult);
}

void consult_begin(Consult *consult, const char *task, const char *topic)
{
    json_set(consult->saved, "loop", loop_new(&consult->host, task, consult->step->memory, topic));
}

char *consult_data(const Consult *consult, const char *text)
{
    const struct ConsultParts *parts = consult->parts;
    g_autofree char *shared = withhold_quotes(guard_sharing(parts->guard), parts->source, text);
    return context_data(shared, consult->host.key,
                        consult->host.budget.context_bytes / VARIABLE_SHARE);
}

static bool save(const Consult *consult, GError **error)
{
    g_autofree char *text = json_print(consult->saved);
    return folder_write_text(consult->step->own, ATTEMPTS_LOOP, text, error);
}

static void add_usage(Json *sum, const Json *loop, int sign)
{
    const Json *usage = json_get(loop, "usage");
    json_each (count, usage)
        json_add_number(sum, json_key(count), sign * json_get_number(usage, json_key(count)));
}

bool consult_run(Consult *consult, GError **error)
{
    const Step *step = consult->step;
    struct ConsultParts *parts = consult->parts;
    Json *loop = consult_loop(consult);
    ModelSettings settings = model_settings_from(step->config);
    settings.name = *step->spec.model ? step->spec.model : settings.name;
    if (loop_phase(loop) == LOOP_READY && !parts->model &&
        !(parts->model = model_new(&settings, NULL)))
        loop_end(loop, "MODEL_ERROR", "this worker has no model");

    LoopHost host = consult->host;
    host.guard = parts->model_guard;
    host.budget.seconds =
        fmin(host.budget.seconds, json_get_number(loop, "seconds") +
                                      stop_seconds_left(step->stop) * parts->spec.time_share);
    double reported =
        tokens_of(json_get(loop, "usage")) - tokens_of(json_get(consult->saved, "unreported"));
    host.budget.tokens = fmin(host.budget.tokens, reported + tokens_left(step));
    if (loop_phase(loop) == LOOP_READY && !json_get(loop, "usage"))
        step_log(step, LEVEL_INFO, CATEGORY_AGENT,
                 "sending parts of the source to the model %s at %s", settings.name, settings.url);
    while (loop_phase(loop) == LOOP_READY) {
        Json *unreported = json_ensure_object(consult->saved, "unreported");
        add_usage(unreported, loop, -1);
        bool asked = loop_ask(&host, loop, parts->model, consult->prompts, error);
        add_usage(unreported, loop, 1);
        if (!asked || !save(consult, error))
            return false;
    }
    if (loop_phase(loop) == LOOP_OVER && !loop_succeeded(loop))
        step_log(step, LEVEL_WARN, CATEGORY_AGENT, "going on without the model: %s",
                 json_get_text(loop, "reason"));
    return true;
}

static bool export_edits(const Consult *consult, GError **error)
{
    Desk after = loop_desk(&consult->host, consult_loop(consult));
    g_autoptr(Json) paths = desk_touched(after.earlier);
    g_autoptr(Json) own_paths = desk_touched(after.edits);
    json_each (path, own_paths)
        json_append(paths, json_copy(path));
    g_autoptr(Folder) without = folder_make(consult->step->own, CONSULT_BEFORE, error);
    g_autoptr(Folder) with = without ? folder_make(consult->step->own, CONSULT_AFTER, error) : NULL;
    return with && desk_export(&consult->host.desk, paths, without, error) &&
           desk_export(&after, paths, with, error);
}

bool consult_await(Consult *consult, const Json *check, Outcome *outcome, GError **error)
{
    const Json *loop = consult_loop(consult);
    const Json *approval = loop_awaited_approval(loop);
    if (!save(consult, error) || (!approval && !export_edits(consult, error)))
        return false;
    Json *awaits = json_ensure_object(outcome->facts, "awaits");
    if (approval) {
        json_set(awaits, "approval", json_copy(approval));
        return outcome_set(outcome, OUTCOME_OK, "waits for an approval");
    }
    Json *input = json_ensure_object(awaits, "check");
    json_update(input, check);
    json_set_text(input, "name", loop_awaited_check(loop));
    return outcome_set(outcome, OUTCOME_OK, "waits for the check %s", loop_awaited_check(loop));
}

void consult_report(const Consult *consult, Outcome *outcome)
{
    const Json *loop = consult_loop(consult);
    if (json_first(json_get(consult->saved, "unreported")))
        json_set(outcome->facts, "model_usage", json_copy(json_get(consult->saved, "unreported")));
    if (json_get_bool(loop, "unanswered"))
        json_set_number(outcome->facts, "model_rests_until",
                        consult->step->spent_sec + json_get_number(loop, "seconds") + REST_SEC);
    if (loop_notes(loop) && json_get(loop, "usage"))
        json_set(outcome->facts, "memory", memory_merge(consult->step->memory, loop_notes(loop)));
}
