/*
 * The check node: tries what a fixer's step has proposed on a copy, and leaves results.json.
 *
 * The checks of a patch share one build, so the named one runs after those that come before it.
 * embedded/check_patch.py does that work, and leaves it to this side to read its crashes. A check
 * that fails is a result, not an error.
 */
#include "builder/nodes.h"

#include "base/clock.h"
#include "base/text.h"
#include "builder/build/packages.h"
#include "builder/check/regression.h"
#include "builder/language.h"
#include "constraints/constraints.h"
#include "crash/excerpt.h"
#include "libfuzzer/sanitizers.h"
#include "sandbox/for_step.h"
#include "workflow/crashes.h"
#include "workspace/corpus.h"
#include "workspace/tree.h"

#include <math.h>
#include <string.h>

#define CHECK_MOUNT "/work/check"
#define OUT_MOUNT "/work/out"
#define RESULTS_FILE "results.json"
#define MAX_OUTPUT_BYTES (32 << 10)
#define MAX_RULES_BYTES (1 << 20)
#define MAX_REPORT_BYTES 6000
#define MAX_QUOTED_BYTES 600
/* For a job with no time limit. */
#define MAX_SECONDS 3600.0

#define EACH_TOOL(X)     \
    X(check_patch, py)   \
    X(check_blocks, py)  \
    X(check_crashes, py) \
    X(check_java, py)    \
    X(check_lists, py)   \
    X(check_native, py) X(check_site, py) X(check_tests, py) X(check_traces, py) X(trace_driver, c)
#define DECLARE(name, extension) extern const char embedded_##name##_##extension[];
#define ROW(name, extension) {#name "." #extension, embedded_##name##_##extension},

EACH_TOOL(DECLARE)

static const char *const tools[][2] = {EACH_TOOL(ROW)};

/* Copies a folder of the step that asked. */
static bool copy_proposal(const Step *step, const char *path, const Folder *to, const char *to_path,
                          GError **error)
{
    const char *work = json_get_text(json_get(step->input, "resume"), "work");
    g_autofree char *from = g_build_filename(work, path, NULL);
    return !folder_has_folder(step->job, from) || tree_copy(step->job, from, to, to_path, error);
}

static void add_result(Json *results, const char *name, const char *result, const char *output)
{
    g_autofree char *tail = text_tail(output, strlen(output), MAX_OUTPUT_BYTES);
    bool passed = g_strv_contains(STRINGS("passed", "not_available"), result);
    Json *row = json_append(results, json_object());
    json_set_text(row, "name", name);
    json_set_text(row, "result", passed ? result : "failed");
    json_set_bool(row, "passed", passed);
    json_set_text(row, "output", tail);
}

static bool check_build(const Step *step, Json *results, GError **error)
{
    g_autoptr(Folder) work = folder_make(step->own, "tmp/work", error);
    g_autoptr(Folder) out = work ? folder_make(step->own, "tmp/out", error) : NULL;
    WorkshopSpec spec = {{{work, RECIPE_WORK_MOUNT, true}, {out, OUT_MOUNT, true}}};
    g_autoptr(Workshop) workshop = out ? workshop_open(step, &spec, error) : NULL;
    if (!workshop || !copy_proposal(step, "after/fuzz", workshop_fuzz(workshop), ".", error))
        return false;
    g_autoptr(Json) recipe = folder_read_json(workshop_fuzz(workshop), RECIPE_FILE, error);
    g_autoptr(Json) packages =
        recipe && recipe_check(recipe, error) ? packages_wanted(step, recipe, error) : NULL;

    g_auto(Outcome) built = {OUTCOME_OK, json_object()};
    bool is_complete = false;
    bool with_fuzzers = g_str_equal(json_get_text(step->input, "of"), node_name(NODE_BUILD));
    Needs needs = {recipe, packages, work};
    if (!packages || !traits_of(step)->fetch(step, workshop, &needs, &is_complete, &built, error) ||
        (built.kind == OUTCOME_OK &&
         !workshop_build(workshop, recipe, "library", NULL, &built, error)) ||
        (with_fuzzers && built.kind == OUTCOME_OK &&
         !workshop_build(workshop, recipe, "fuzzers", STRINGS("OUT=" OUT_MOUNT), &built, error)))
        return false;
    g_autoptr(GString) log = folder_read_tail(step->own, RECIPE_STEP_LOG, MAX_OUTPUT_BYTES, error);
    if (log)
        add_result(results, "build", built.kind == OUTCOME_OK ? "passed" : "failed", log->str);
    return log != NULL;
}

/* The finding's own, which are those that it crashes under; else the operations harness's latest.
 */
static char *rules_for(const Step *step, const Json *finding)
{
    g_autofree char *path = g_build_filename(json_get_text(finding, "dir"), "rules", NULL);
    g_autoptr(GString) own = folder_read(step->job, path, MAX_RULES_BYTES, NULL);
    g_autoptr(Json) constraints = own ? NULL : constraints_load(step, NULL);
    return own ? g_strdup(own->str) : constraints_text(constraints);
}

static void set_words(Json *request, const char *key, GStrvBuilder *words)
{
    g_auto(GStrv) list = g_strv_builder_end(words);
    json_set(request, key, json_from_strv(list));
}

/* How the finding's fuzzer is run. */
static bool add_flags(const Step *step, const char *fuzzer, Json *request, GError **error)
{
    g_autoptr(Json) options = harness_options_load(step, fuzzer, NULL, error);
    if (!options)
        return false;
    FuzzerLimits limits = flags_limits(options, step->spec.max_len, step->config->sandbox_memory_mb,
                                       step_language(step) == LANGUAGE_JAVA ? 2 : 1);
    /* An input that a turn takes for a hang must fail here too. */
    limits.replay_timeout_sec = limits.timeout_sec;
    Fuzzing fuzzing = {.runs = step->spec.fuzz_runs,
                       .counts_hits = true,
                       .detects_leaks = true,
                       .keeps_stderr = true};
    g_autoptr(GStrvBuilder) replaying = g_strv_builder_new();
    g_autoptr(GStrvBuilder) searching = g_strv_builder_new();
    flags_add_replay(replaying, &limits);
    flags_add_fuzzing(searching, &limits, &fuzzing);
    flags_add_search(searching, fuzzing.runs > 0);
    g_autoptr(GStrvBuilder) tracing = g_strv_builder_new();
    g_strv_builder_add(tracing, flags_java_no_hooks);
    flags_add_java_batch(tracing, limits.timeout_sec, 0);
    set_words(request, "java_trace_flags", tracing);
    set_words(request, "replay_flags", replaying);
    set_words(request, "fuzzing_flags", searching);
    json_set_number(request, "runs", step->spec.fuzz_runs);
    json_set_number(request, "seed", MAX(step->spec.fuzz_seed, 1));
    json_set_number(request, "max_len", harness_options_get(options, "max_len", 0));
    g_auto(GStrv) for_replay = sanitizers_environment(&limits, PURPOSE_REPLAY);
    g_auto(GStrv) for_fuzzing = sanitizers_environment(&limits, PURPOSE_FUZZING);
    json_set(request, "replay_environment", json_from_strv(for_replay));
    json_set(request, "fuzzing_environment", json_from_strv(for_fuzzing));
    return true;
}

static bool write_request(const Step *step, const Json *finding, const Folder *folder,
                          GError **error)
{
    g_autoptr(Json) request = json_object();
    json_set_text(request, "of", json_get_text(step->input, "of"));
    json_set_text(request, "through", json_get_text(step->input, "name"));
    json_set_text(request, "fuzzer", json_get_text(finding, "fuzzer"));
    json_set_text(request, "variant", json_get_text(finding, "variant"));
    json_set(request, "fuzzers", json_copy(json_get(step_facts(step, NODE_BUILD), "fuzzers")));
    json_set_number(request, "seconds", fmin(stop_seconds_left(step->stop), MAX_SECONDS));
    json_set_number(request, "refuzz_seconds", step->config->refuzz_sec);
    if (!add_flags(step, json_get_text(finding, "fuzzer"), request, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++) {
        if (!folder_write_text(folder, tools[i][0], tools[i][1], error))
            return false;
    }
    return folder_write_json(folder, "request.json", request, error) &&
           tree_copy(step->job, json_get_text(finding, "dir"), folder, "finding", error) &&
           copy_proposal(step, "before", folder, "before", error) &&
           copy_proposal(step, "after", folder, "after", error);
}

typedef struct {
    Folder *source, *fuzz, *work, *check, *corpus, *earlier, *out;
} Folders;

static void folders_clear(Folders *folders)
{
    Folder *all[] = {folders->source, folders->fuzz,    folders->work, folders->check,
                     folders->corpus, folders->earlier, folders->out};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        folder_close(all[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Folders, folders_clear)

static bool fill_folders(const Step *step, const Json *finding, Folders *folders, GError **error)
{
    const char *fuzzer = json_get_text(finding, "fuzzer");
    g_autoptr(Folder) prepared = step_recorded(step, NODE_PREPARE, ".", error);
    return prepared && (folders->source = step_recorded(step, NODE_INIT, "public/src", error)) &&
           (folders->fuzz = folder_make(step->own, "tmp/fuzz", error)) &&
           (folders->work = folder_make(step->own, "tmp/work", error)) &&
           (folders->check = folder_make(step->own, "tmp/check", error)) &&
           (folders->corpus = corpus_open(step->job, fuzzer, error)) &&
           (folders->earlier = step_fuzzer_folder(step, fuzzer, error)) &&
           (folders->out = folder_make(step->own, STEP_PATCHED_OUT, error)) &&
           step_gather_sources(step, folders->fuzz, error) &&
           tree_copy(prepared, RECIPE_STEP_WORK, folders->work, ".", error) &&
           write_request(step, finding, folders->check, error);
}

/* If that fails, the check of the tests says so. */
static bool fetch_for_tests(const Step *step, const Folder *work, GError **error)
{
    g_autoptr(Json) recipe = recipe_load(step, error);
    WorkshopSpec spec = {{{work, RECIPE_WORK_MOUNT, true}}};
    g_autoptr(Workshop) workshop = recipe ? workshop_open(step, &spec, error) : NULL;
    g_auto(Outcome) fetched = {OUTCOME_OK, json_object()};
    bool is_complete = false;
    Needs needs = {recipe, .work = work, .for_tests = true};
    return workshop &&
           traits_of(step)->fetch(step, workshop, &needs, &is_complete, &fetched, error);
}

/* What check_site.tell has said so far. */
typedef struct {
    const Step *step;
    const Json *finding;
    const Folder *work;
    Json *results;
    int count;
    bool is_whole;   /* the last check has its result */
    bool is_refused; /* by a crash, so that fuzzing need not go on */
} Progress;

static Report *report_in(const Progress *progress, const Json *row, const char *version)
{
    Report *report = traits_of(progress->step)
                         ->parse(json_get_text(row, version), json_get_text(row, "harness"));
    if (report)
        excerpt_attach(report, excerpt_read_job_source, progress->step);
    return report;
}

/* A row with no result is a crash that fuzzing has met. */
static void take_row(Progress *progress, const Json *row)
{
    const char *name = json_get_text(row, "name"), *result = json_get_text(row, "result");
    g_autoptr(Report) before = report_in(progress, row, "before");
    g_autoptr(Report) after = report_in(progress, row, "after");
    Patch patch = {progress->finding, json_get(row, "functions"),
                   g_str_equal(json_get_text(progress->step->input, "of"), "harness")};
    const char *why = *result || !after ? NULL : regression_in(&patch, before, after);
    g_autoptr(GString) text = g_string_new(NULL);
    if (why)
        g_string_printf(text, "Failed: %s.\n", why);
    g_string_append_printf(text, "%s%.*s", json_get_text(row, "output"), MAX_REPORT_BYTES,
                           after ? after->text : json_get_text(row, "after"));
    g_string_replace(text, RECIPE_SOURCE_MOUNT "/", "src/", 0);
    g_string_replace(text, RECIPE_FUZZ_MOUNT "/", "fuzz/", 0);
    if (why || *result)
        add_result(progress->results, name, result, text->str);
    progress->is_whole = json_get_bool(row, "is_last");
    progress->is_refused = why != NULL;
}

static bool take_rows(void *context)
{
    for (Progress *progress = context; !progress->is_refused; progress->count++) {
        g_autofree char *path = g_strdup_printf("told-%d.json", progress->count);
        g_autoptr(Json) row = folder_read_json(progress->work, path, NULL);
        if (!row)
            return true;
        take_row(progress, row);
    }
    return false;
}

static bool check_patch(const Step *step, Json *results, GError **error)
{
    const Json *finding = crashes_finding(step->state, json_get_text(step->input, "finding"));
    g_auto(Folders) folders = {0};
    /* The checks need today's modules, and the job may have those of an earlier release. */
    if (!fill_folders(step, finding, &folders, error) ||
        !fetch_for_tests(step, folders.work, error) ||
        !recipe_write_script(folders.fuzz, step_language(step), error))
        return false;
    SandboxSpec spec = sandbox_spec_for(step);
    const SandboxMount mounts[] = {
        {folders.source, RECIPE_SOURCE_MOUNT},   {folders.fuzz, RECIPE_FUZZ_MOUNT, true},
        {folders.work, RECIPE_WORK_MOUNT, true}, {folders.check, CHECK_MOUNT},
        {folders.corpus, "/work/corpus"},        {folders.earlier, "/work/earlier"},
        {folders.out, OUT_MOUNT, true},
    };
    memcpy(spec.mounts, mounts, sizeof mounts);
    g_autofree char *rules = rules_for(step, finding);
    g_autofree char *rules_setting = g_strconcat(CONSTRAINTS_VARIABLE "=", rules, NULL);
    Progress progress = {step, finding, folders.work, results};
    SandboxCommand command = {
        .argv = STRINGS("python3", "-B", (CHECK_MOUNT "/check_patch.py")),
        .environment = STRINGS(("PYTHONPATH=" RECIPE_FUZZ_MOUNT), rules_setting),
        .timeout_sec = MAX_SECONDS,
        .on_tick = take_rows,
        .context = &progress,
    };
    g_autoptr(Sandbox) sandbox = sandbox_open(&spec, error);
    g_auto(SandboxResult) result = {0};
    if (!sandbox || !sandbox_run(sandbox, &command, &result, error))
        return false;

    if (take_rows(&progress) && (result.status != 0 || !progress.is_whole)) {
        g_autofree char *said = text_tail(result.output->str, result.output->len, MAX_QUOTED_BYTES);
        return fail(error, FAULT_SOURCE, "cannot check the patch: %s", g_strstrip(said));
    }
    return true;
}

bool check_node(const Step *step, Outcome *outcome, GError **error)
{
    g_autoptr(Json) results = json_array();
    double began = clock_monotonic();
    if (!(json_get(step->input, "finding") ? check_patch : check_build)(step, results, error))
        return false;
    json_set_number(json_first(results), "seconds", clock_monotonic() - began);

    g_autoptr(GString) message = g_string_new(NULL);
    bool passed = true;
    json_each (row, results) {
        passed = passed && json_get_bool(row, "passed");
        g_string_append_printf(message, "%s%s %s", message->len ? ", " : "",
                               json_get_text(row, "name"), json_get_text(row, "result"));
    }
    return (passed || tree_remove(step->own, STEP_PATCHED_OUT, error)) &&
           folder_write_json(step->own, RESULTS_FILE, results, error) &&
           outcome_set(outcome, OUTCOME_OK, "%s", message->str);
}
