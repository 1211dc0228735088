/* The fix_build node: edits the recipe if a rule knows the failure, else asks the model, else
 * explains. */
#include "fixer/nodes.h"

#include "base/text.h"
#include "consult/consult.h"
#include "fixer/agent_repair.h"
#include "fixer/language.h"
#include "fixer/rules.h"
#include "recipe/recipe.h"

#define MAX_LOG_BYTES (2 << 20)

/* The router's message stands in for a log that is missing. */
static char *read_log(const Step *step, Node failed)
{
    g_autoptr(Folder) folder = step_recorded(step, failed, ".", NULL);
    g_autoptr(GString) log =
        folder ? folder_read_tail(folder, RECIPE_STEP_LOG, MAX_LOG_BYTES, NULL) : NULL;
    return text_printable(log ? log->str : json_get_text(step->input, "message"), -1,
                          MAX_LOG_BYTES);
}

/* Where packages were asked for and something is missing still, they are the likelier remedy. */
static char *remedy_for(const Diagnosis *diagnosis, const Json *recipe)
{
    g_auto(GStrv) packages = json_to_strv(recipe_packages(recipe));
    if (!*packages || !diagnosis->lacks_package)
        return g_strdup(diagnosis->remedy);
    g_autofree char *names = g_strjoinv(", ", packages);
    return g_strdup_printf("Asking for %s did not help. Name the right package in "
                           "fuzz/" RECIPE_PACKAGES_FILE " and resume, or install what is missing "
                           "and run the job again.",
                           names);
}

static bool give_up(const Step *step, Node failed, const Diagnosis *diagnosis, const Json *recipe,
                    Outcome *outcome)
{
    g_autofree char *remedy = remedy_for(diagnosis, recipe);
    const char *full_stop = g_str_has_suffix(diagnosis->cause, ".") ? "" : ".";
    g_autofree char *command =
        diagnosis->command ? g_strdup_printf(" The command was `%s`.", diagnosis->command) : NULL;
    return outcome_set(outcome, OUTCOME_UNREPAIRED,
                       "%s does not build: %s%s%s %s The log is %s/fuzz/build_full.log",
                       failed == NODE_PREPARE ? "The library" : "A fuzzer", diagnosis->cause,
                       full_stop, command ? command : "", remedy, folder_path(step->job));
}

bool fix_build_node(const Step *step, Outcome *outcome, GError **error)
{
    Node failed = NODE_BUILD;
    g_autoptr(Json) recipe = recipe_load(step, error);
    if (!recipe || !node_parse(json_get_text(step->input, "failed"), &failed, error))
        return false;
    /* No rule mends a run, and its message has its own cause and remedy. */
    if (failed == NODE_RUN)
        return outcome_set(outcome, OUTCOME_UNREPAIRED, "No fuzzer runs: %s",
                           json_get_text(step->input, "message"));

    g_autofree char *log = read_log(step, failed);
    g_auto(Diagnosis) diagnosis = diagnose(log);
    json_set_text(outcome->facts, "kind", diagnosis.kind);
    json_set_text(outcome->facts, "code", diagnosis.code);
    json_set_text(outcome->facts, "fingerprint", diagnosis.fingerprint);
    json_set_text(outcome->facts, "cause", diagnosis.cause);

    Evidence evidence = {
        .log = diagnosis_evidence(log),
        .made_archives = json_get(step_facts(step, NODE_PREPARE), "made_archives"),
    };
    if (diagnosis_is_infrastructure(&diagnosis))
        return give_up(step, failed, &diagnosis, recipe, outcome);
    bool is_begun = json_get(step->input, "work") != NULL;
    Repair repair =
        is_begun || !traits_of(step)->has_rules ? (Repair){0} : rules_repair(recipe, &evidence);
    if (!repair.rule) {
        bool repaired = false;
        if ((is_begun || consult_has_model(step)) &&
            !agent_repair(step, failed, &diagnosis, log, outcome, &repaired, error))
            return false;
        return repaired || give_up(step, failed, &diagnosis, recipe, outcome);
    }

    /* A rule makes no edit twice, so the same failure after another edit is no circle. */
    g_autofree char *edited = json_print(recipe);
    g_autofree char *tried = g_strdup_printf("%s %08x", diagnosis.fingerprint, g_str_hash(edited));
    json_set_text(outcome->facts, "fingerprint", tried);
    json_set_text(outcome->facts, "rule", repair.rule);
    json_set_text(outcome->facts, "rebuild",
                  node_name(failed == NODE_PREPARE ? NODE_PREPARE : repair.rebuild));
    return recipe_publish(step, recipe, error) &&
           outcome_set(outcome, OUTCOME_OK, "%s", repair.effect);
}
