/*
 * The summary node: writes the job's reports.
 *
 * It is the last step of every job, however that went, so it assumes no other step has run.
 */
#include "planner/nodes.h"

#include "base/clock.h"
#include "base/text.h"
#include "constraints/constraints.h"
#include "planner/plan/omission.h"
#include "planner/plan/page.h"
#include "planner/summary/annotation.h"
#include "planner/summary/bundle.h"
#include "planner/summary/document.h"
#include "planner/summary/findings.h"
#include "planner/summary/html.h"
#include "planner/summary/inventory.h"
#include "planner/summary/lessons.h"
#include "planner/summary/misses.h"
#include "planner/summary/pages.h"
#include "planner/summary/reached.h"
#include "planner/summary/sarif.h"
#include "planner/summary/shortfall.h"
#include "planner/summary/unreached.h"
#include "recipe/recipe.h"
#include "workflow/untriaged.h"
#include "workspace/tree.h"

#define MAX_INPUT_BYTES (64 << 20)
#define MAX_PLAN_BYTES (16 << 20)

/* These are copies of what findings/ has, so failing to make them must not cost the reports. */
static void feature_gravest(const Step *step, SummaryInput *input)
{
    g_autoptr(Json) findings = findings_ranked(step->state);
    const Json *gravest = findings_gravest(findings);
    g_autoptr(GError) error = NULL;
    if (bundle_remove_earlier(step, &error) && finding_bundle(gravest)) {
        input->has_root_files = bundle_copy_to_root(step, gravest, &error);
        input->has_bundle = input->has_root_files && bundle_write(step, gravest, &error);
    }
    if (error)
        step_log(step, LEVEL_WARN, CATEGORY_JOB, "the gravest finding has no bundle: %s",
                 error->message);
}

static Json *find_unreached(const Step *step, const Json *summary, const Json *functions,
                            const Json *constraints)
{
    g_autoptr(Json) document = functions ? step_source_json(step, API_FILE, NULL) : NULL;
    g_autoptr(Api) api = document ? api_from_json(document, NULL) : NULL;
    if (!api)
        return json_array();
    g_autoptr(Folder) planned = step_recorded(step, NODE_PLAN, ".", NULL);
    g_autoptr(Json) omissions = planned ? folder_read_json(planned, OMISSIONS_FILE, NULL) : NULL;
    g_autoptr(Json) targets = step_source_json(step, TARGETS_FILE, NULL);
    return unreached_list(
        &(UnreachedInput){api, functions, omissions, targets, constraints, summary});
}

/* An edit that the user has made while the job ran is left for a resume to take. */
static void tell_what_was_reached(const Step *step, const Json *functions, const Json *constraints,
                                  const Json *unreached)
{
    g_autofree char *path = step_source_path(step, PAGE_FILE);
    g_autoptr(GString) plan = path ? folder_read(step->job, path, MAX_PLAN_BYTES, NULL) : NULL;
    g_autoptr(GString) shown = folder_read(step->job, "fuzz/" PAGE_FILE, MAX_PLAN_BYTES, NULL);
    if (!plan || !shown || !g_string_equal(plan, shown) || !functions)
        return;

    g_autoptr(Json) targets = step_source_json(step, TARGETS_FILE, NULL);
    g_autofree char *page = reached_page(plan->str, targets, functions, constraints, unreached);
    g_autoptr(GError) error = NULL;
    if (!folder_write_text(step->public, "fuzz/" PAGE_FILE, page, &error))
        step_log(step, LEVEL_WARN, CATEGORY_JOB, "%s", error->message);
}

/* A turn that was stopped has published nothing, and neither has one whose crash awaits a trial. */
static void publish_untriaged(const Step *step)
{
    g_autoptr(Json) crashes = untriaged_list(step->state, NULL);
    json_each (crash, crashes) {
        const char *input = json_get_text(crash, "input");
        g_autoptr(GError) error = NULL;
        if (*input &&
            !tree_copy(step->job, json_get_text(crash, "artifact"), step->public, input, &error))
            step_log(step, LEVEL_WARN, CATEGORY_JOB, "%s is missing: %s", input, error->message);
    }
}

/* A job that ends while its operations harness is written anew still has the one that passed. */
static void publish_last_accepted(const Step *step, Json *summary)
{
    const OperationsHarness *harness = &step->state->operations;
    g_autoptr(Json) recipe = harness->accepted ? NULL : recipe_load(step, NULL);
    const char *source = json_get_text(recipe_fuzzer(recipe, harness->name), "source");
    g_autoptr(Folder) tried = step_recorded(step, NODE_TRIAL, "public/fuzz", NULL);
    g_autofree char *path = g_build_filename("fuzz/out/accepted", source, NULL);
    g_autoptr(GError) error = NULL;
    if (!*source || !tried || !folder_has_file(tried, source) || state_keeps(step->state, source))
        return;
    if (tree_copy(tried, source, step->public, path, &error))
        json_set_text(json_get(summary, "candidate"), "last_accepted", path);
    else
        step_log(step, LEVEL_WARN, CATEGORY_JOB, "%s is missing: %s", path, error->message);
}

/* run_summary.json comes last, so that it never says "ok" of a job that fails here. */
static bool write_reports(const Folder *public, const Json *summary, const Json *details,
                          const Json *sarif, GError **error)
{
    g_autoptr(Json) effectiveness = document_effectiveness(summary);
    g_autofree char *summary_page = pages_summary(summary, details);
    g_autofree char *effectiveness_page = pages_effectiveness(summary);
    return folder_write_json(public, "fuzz/out/fuzz_effectiveness.json", effectiveness, error) &&
           folder_write_text(public, "fuzz/out/fuzz_effectiveness.md", effectiveness_page, error) &&
           folder_write_json(public, "findings.sarif", sarif, error) &&
           folder_write_text(public, "run_summary.md", summary_page, error) &&
           folder_write_json(public, "run_summary.json", summary, error);
}

/* Each finding.json by its id. A job from before that file existed has none. */
static Json *read_details(const Step *step, const Json *summary)
{
    Json *details = json_object();
    json_each (finding, json_get(summary, "findings")) {
        g_autoptr(Folder) folder = folder_enter(step->job, json_get_text(finding, "dir"), NULL);
        g_autoptr(Json) detail = folder ? folder_read_json(folder, "finding.json", NULL) : NULL;
        g_autoptr(GString) input =
            folder ? folder_read(folder, "input", MAX_INPUT_BYTES, NULL) : NULL;
        if (!json_is_object(detail) || !input)
            continue;
        g_autofree char *dump = text_dump(input->str, input->len);
        json_set_text(detail, "dump", dump);
        json_set(details, json_get_text(finding, "id"), g_steal_pointer(&detail));
    }
    return details;
}

/* These say nothing new, and are large, so failing to write them must not cost the reports. */
static void write_views(const Step *step, const Json *summary, const Json *details)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) annotations = annotations_take(step);
    g_autofree char *page = html_report(summary, details, annotations, &error);
    if (!page || !folder_write_text(step->public, "report.html", page, &error) ||
        !annotations_publish(annotations, step, &error))
        step_log(step, LEVEL_WARN, CATEGORY_JOB, "%s", error->message);
}

bool summary_node(const Step *step, Outcome *outcome, GError **error)
{
    g_autoptr(Folder) measured = step_recorded(step, NODE_MEASURE, ".", NULL);
    g_autoptr(Json) functions =
        measured ? folder_read_json(measured, "functions.json", NULL) : NULL;
    g_autoptr(Json) constraints = constraints_load(step, NULL);
    g_autoptr(Json) inventory = inventory_take(step);
    SummaryInput input = {
        .spec = &step->spec,
        .state = step->state,
        .inventory = inventory,
        .root = folder_path(step->job),
        .step_count = step->number,
        .total_sec = step->spent_sec,
        .timestamp = clock_unix(),
    };
    feature_gravest(step, &input);
    publish_untriaged(step);
    g_autoptr(Json) summary = document_summary(&input);
    publish_last_accepted(step, summary);
    const Json *unreached =
        json_set(summary, "unreached", find_unreached(step, summary, functions, constraints));
    g_autofree char *shortfall = shortfall_explain(summary, constraints);
    json_set_text(summary, "low_coverage", shortfall);
    tell_what_was_reached(step, functions, constraints, unreached);
    json_set(summary, "key_artifact_hashes", inventory_hashes(step));
    json_set(summary, "unmatched", misses_gather(step, json_get(summary, "findings")));

    const char *message = json_get_text(summary, "message");
    json_set_text(outcome->facts, "status", json_get_text(summary, "status"));
    json_set_text(outcome->facts, "message", message);
    g_autoptr(Json) details = read_details(step, summary);
    g_autoptr(Json) sarif = sarif_log(summary, details, step->spec.baseline || *step->spec.base);
    g_autoptr(Json) lessons = lessons_of(step->state, constraints);
    if (!write_reports(step->public, summary, details, sarif, error) ||
        (json_first(lessons) &&
         !folder_write_json(step->public, CONSTRAINTS_LEARNED, lessons, error)))
        return false;
    write_views(step, summary, details);
    return outcome_set(outcome, OUTCOME_OK, "%s", message);
}
