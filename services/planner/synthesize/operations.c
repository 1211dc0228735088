#include "planner/synthesize/operations.h"

#include "calls/input.h"
#include "constraints/constraints.h"
#include "planner/operations/faults.h"
#include "planner/operations/goals.h"
#include "planner/synthesize/change.h"
#include "planner/synthesize/migration.h"

#define MAX_SOURCE_BYTES (16 << 20)
#define MAX_FUNCTIONS_BYTES (64 << 20)

/* Their names keep their order, in which the trial runs them. */
static bool write_proposals(const Step *step, const GPtrArray *programs, const char *prefix,
                            GError **error)
{
    g_autoptr(Folder) folder = folder_make(step->own, "proposals", error);
    for (guint i = 0; folder && i < programs->len; i++) {
        g_autofree char *name = g_strdup_printf("%s%05u", prefix, i);
        size_t size = 0;
        const void *bytes = g_bytes_get_data(programs->pdata[i], &size);
        if (!folder_write(folder, name, bytes, size, 0644, error))
            return false;
    }
    return folder != NULL;
}

static bool turn_off_faults(const Step *step, const char *source, Json *constraints, GError **error)
{
    const Json *errors = json_get(step->input, "errors");
    g_autofree char *path = errors ? step_source_path(step, source) : NULL;
    if (!path)
        return true;
    g_autoptr(GString) earlier = folder_read(step->job, path, MAX_SOURCE_BYTES, error);
    if (!earlier)
        return false;
    int count = faults_turn_off(earlier->str, errors, constraints);
    step_log(step, LEVEL_INFO, CATEGORY_BUILD, "operations left out since they do not build: %d",
             count);
    return true;
}

static void favour(Json *constraints, const GPtrArray *goals, const char *because)
{
    for (guint i = 0; i < goals->len; i++) {
        g_autoptr(Json) row = json_object();
        json_set_text(row, "operation", ((const Operation *)goals->pdata[i])->name);
        json_set_text(row, "rule", "favoured");
        json_set_text(row, "because", because);
        constraints_add(constraints, row);
    }
}

bool operations_publish(const Step *step, const Repertoire *repertoire, const char *source,
                        Material material, Json *facts, GError **error)
{
    g_autoptr(Json) constraints = constraints_load(step, error);
    if (!constraints || !migration_run(step, source, repertoire, constraints, facts, error) ||
        !turn_off_faults(step, source, constraints, error))
        return false;
    g_autoptr(GPtrArray) goals = change_goals(step, repertoire);
    favour(constraints, goals, "it leads to code that the change touches");
    g_autofree char *text = operations_write(repertoire, constraints, error);
    g_autofree char *path = g_build_filename("fuzz", source, NULL);
    g_autoptr(GPtrArray) programs = proposals_make(repertoire, material);
    if (goals->len) {
        step_log(step, LEVEL_INFO, CATEGORY_JOB, "operations that lead to the change: %u",
                 goals->len);
        g_ptr_array_extend_and_steal(programs, proposals_for_goals(repertoire, material, goals, 1));
    }
    /* A harness that cannot read their steps still takes plain samples. */
    bool reads_steps = !migration_is_ruled_out(step, source, repertoire);
    return text && folder_write_text(step->public, path, text, error) &&
           folder_write_json(step->public, "fuzz/" CONSTRAINTS_FILE, constraints, error) &&
           write_proposals(step, reads_steps ? programs : material.documents, "", error) &&
           (!reads_steps || write_proposals(step, material.replays, INPUT_REPLAY_PREFIX, error));
}

bool operations_reseed(const Step *step, const Repertoire *repertoire, const char *source,
                       Material material, Outcome *outcome, GError **error)
{
    g_autoptr(Folder) measured = step_recorded(step, NODE_MEASURE, ".", error);
    g_autoptr(GString) text =
        measured ? folder_read(measured, "functions.json", MAX_FUNCTIONS_BYTES, error) : NULL;
    g_autoptr(Json) functions = text ? json_parse(text->str, (gssize)text->len, error) : NULL;
    g_autoptr(Json) constraints = functions ? constraints_load(step, error) : NULL;
    if (!constraints)
        return false;

    g_autoptr(GPtrArray) goals = goals_choose(repertoire, functions);
    favour(constraints, goals, "it leads to much code that no input had reached");
    g_autoptr(GPtrArray) programs =
        migration_is_ruled_out(step, source, repertoire)
            ? g_ptr_array_new()
            : proposals_for_goals(repertoire, material, goals, (guint32)step->number);
    return folder_write_json(step->public, "fuzz/" CONSTRAINTS_FILE, constraints, error) &&
           write_proposals(step, programs, "", error) &&
           outcome_set(outcome, OUTCOME_OK,
                       "%u new programs for %u operations that lead to unreached code",
                       programs->len, goals->len);
}
