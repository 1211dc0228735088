/* The plan node: chooses what to fuzz, and settles what to do about a crash. */
#include "planner/nodes.h"

#include "planner/advice.h"
#include "planner/language.h"
#include "planner/plan.h"
#include "planner/plan/choice.h"
#include "planner/plan/existing.h"
#include "planner/plan/omission.h"
#include "planner/plan/page.h"

#include <string.h>

#define MAX_PAGE_BYTES (16 << 20)

static bool settle_policy(const Step *step, Policy *policy, GError **error)
{
    *policy = POLICY_DEFAULT;
    g_autofree char *path = step_source_path(step, PAGE_FILE);
    g_autoptr(GString) earlier = path ? folder_read(step->job, path, MAX_PAGE_BYTES, error) : NULL;
    if (earlier && strlen(earlier->str) != earlier->len)
        return fail(error, FAULT_INVALID, "fuzz/" PAGE_FILE " has a NUL byte; save it as UTF-8");
    if (path && !(earlier && policy_read(earlier->str, policy, error)))
        return false;
    policy->fix_on_crash &= !step->spec.report_only;
    return true;
}

static bool publish_targets(const Step *step, const Means *means, const GPtrArray *targets,
                            GError **error)
{
    g_autoptr(Json) rows = targets_to_json(targets, means->api);
    return folder_write_json(step->public, "fuzz/" TARGETS_FILE, rows, error);
}

static GPtrArray *choose_targets(const Step *step, const Means *means, const Shelves *shelves,
                                 Outcome *outcome, GError **error)
{
    g_autoptr(GPtrArray) existing =
        g_str_equal(step->spec.harnesses, "generated")
            ? g_ptr_array_new()
            : existing_find(means->traits, shelves, step->spec.subdir, error);
    g_autoptr(GPtrArray) targets =
        existing ? choice_make(means, existing, &step->spec, error) : NULL;
    return targets && advice_rank(step, targets, outcome, error) &&
                   publish_targets(step, means, targets, error)
               ? g_steal_pointer(&targets)
               : NULL;
}

static bool has_most_existing(const GPtrArray *targets)
{
    guint count = 0;
    for (guint i = 0; i < targets->len; i++)
        count += ((const Target *)targets->pdata[i])->source != NULL;
    return count == EXISTING_MAX;
}

static bool publish_page(const Step *step, const Means *means, const GPtrArray *targets,
                         Policy policy, Json **omissions, GError **error)
{
    bool is_edited = state_keeps(step->state, TARGETS_FILE);
    g_autofree char *text = page_write(means, targets, policy, &step->spec, is_edited, omissions);
    g_autoptr(GString) page = g_string_new(text);
    if (!is_edited && !json_first(step->spec.targets) && has_most_existing(targets)) {
        g_auto(Shelves) shelves = {0};
        g_autoptr(GPtrArray) existing =
            shelves_open(step, &shelves, error)
                ? existing_find(means->traits, &shelves, step->spec.subdir, error)
                : NULL;
        if (!existing)
            return false;
        page_add_surplus(page, existing);
    }
    return folder_write_text(step->public, "fuzz/" PAGE_FILE, page->str, error);
}

bool plan_extend(const Step *step, const Means *means, GPtrArray *targets, GError **error)
{
    if (!recording_slices(means->recording)->len || !means->traits->extend ||
        json_first(step->spec.targets) || state_keeps(step->state, TARGETS_FILE) ||
        !means->traits->extend(means, targets))
        return true;
    Policy policy;
    return settle_policy(step, &policy, error) && publish_targets(step, means, targets, error) &&
           publish_page(step, means, targets, policy, NULL, error);
}

bool plan_node(const Step *step, Outcome *outcome, GError **error)
{
    Policy policy;
    if (!settle_policy(step, &policy, error))
        return false;
    json_set_bool(outcome->facts, "fix_on_crash", policy.fix_on_crash);
    json_set_number(outcome->facts, "max_fix_rounds", policy.max_fix_rounds);

    g_auto(Means) means = {0};
    g_auto(Shelves) shelves = {0};
    if (!means_load(step, &means, error) || !shelves_open(step, &shelves, error))
        return false;
    const Api *api = means.api;
    for (guint i = 0; i < api->problems->len; i++)
        step_log(step, LEVEL_WARN, CATEGORY_BUILD, "%s", (const char *)api->problems->pdata[i]);

    bool is_edited = state_keeps(step->state, TARGETS_FILE);
    g_autoptr(GPtrArray) targets = is_edited
                                       ? targets_load(step, &means, &shelves, error)
                                       : choose_targets(step, &means, &shelves, outcome, error);
    if (!targets)
        return false;
    g_autoptr(Json) omissions = NULL;
    return publish_page(step, &means, targets, policy, &omissions, error) &&
           folder_write_json(step->own, OMISSIONS_FILE, omissions, error) &&
           outcome_set(outcome, OUTCOME_OK, "%u target%s", targets->len,
                       targets->len == 1 ? "" : "s");
}
