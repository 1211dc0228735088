#include "fixer/agent_repair.h"

#include "base/text.h"
#include "consult/consult.h"
#include "consult/screen.h"
#include "fixer/language.h"
#include "llm/prompts.h"
#include "recipe/recipe.h"

#define RECIPE_PATH ("fuzz/" RECIPE_FILE)
/* Without a build there is no job, but the check, the build proper and fuzzing need time too. */
#define MODEL_TIME_SHARE 0.4

static char *vet(const char *path, const GString *before, const GString *after, void *unused)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) recipe =
        g_str_equal(path, RECIPE_PATH) ? json_parse(after->str, (gssize)after->len, &error) : NULL;
    if (error || (recipe && !recipe_check(recipe, &error)))
        return g_strconcat("it would be no valid recipe: ", error->message, NULL);
    return screen_edit(path, before, after, unused);
}

static void begin(Consult *consult, const Diagnosis *diagnosis, const char *log)
{
    g_autofree char *classified =
        g_strdup_printf("%s: %s\n\n%s", diagnosis->code, diagnosis->cause, diagnosis_evidence(log));
    g_autoptr(GString) text = desk_read(&consult->host.desk, RECIPE_PATH, NULL);
    g_auto(GStrv) rules = json_to_strv(consult->step->state->repairs.rule_hits);
    g_autofree char *failure = consult_data(consult, classified);
    g_autofree char *recipe = consult_data(consult, text ? text->str : "");
    g_autofree char *tried = g_strjoinv(", ", rules);
    g_autofree char *task = prompts_fill(
        consult->prompts, traits_of(consult->step)->build_prompt,
        STRINGS("failure", failure, "recipe", recipe, "tried", *tried ? tried : "none"));
    consult_begin(consult, task, "build");
}

static bool adopt(const Consult *consult, Node failed, Outcome *outcome, GError **error)
{
    const Step *step = consult->step;
    Desk desk = loop_desk(&consult->host, consult_loop(consult));
    g_autoptr(Json) paths = desk_touched(desk.edits);
    g_autoptr(Json) earlier = recipe_load(step, error);
    g_autoptr(GString) text = earlier ? desk_read(&desk, RECIPE_PATH, error) : NULL;
    g_autoptr(Json) recipe = text ? json_parse(text->str, (gssize)text->len, error) : NULL;
    if (!recipe || !desk_export(&desk, paths, step->public, error) ||
        !recipe_publish(step, recipe, error))
        return false;

    g_autoptr(Json) library = recipe_of_library(recipe);
    g_autoptr(Json) earlier_library = recipe_of_library(earlier);
    json_set_text(outcome->facts, "rule", "model");
    json_set_text(outcome->facts, "rebuild",
                  node_name(json_equal(library, earlier_library) ? failed : NODE_PREPARE));
    return outcome_set(outcome, OUTCOME_OK, "by the model: %s",
                       json_get_text(consult_loop(consult), "summary"));
}

bool agent_repair(const Step *step, Node failed, const Diagnosis *diagnosis, const char *log,
                  Outcome *outcome, bool *repaired, GError **error)
{
    ConsultSpec spec = {
        .writable = traits_of(step)->build_files,
        .checks = STRINGS("build", failed == NODE_PREPARE ? "the library builds"
                                                          : "the library and the fuzzers build"),
        .time_share = MODEL_TIME_SHARE,
        .vet = vet,
    };
    g_autoptr(Consult) consult = consult_open(step, &spec, error);
    if (!consult)
        return false;
    if (!consult_loop(consult))
        begin(consult, diagnosis, log);
    bool ran = consult_run(consult, error);
    consult_report(consult, outcome);

    const Json *loop = consult_loop(consult);
    *repaired = ran && (loop_phase(loop) != LOOP_OVER || loop_succeeded(loop));
    if (!*repaired)
        return ran;
    g_autoptr(Json) check = json_object();
    json_set_text(check, "of", node_name(failed));
    return loop_succeeded(loop) ? adopt(consult, failed, outcome, error)
                                : consult_await(consult, check, outcome, error);
}
