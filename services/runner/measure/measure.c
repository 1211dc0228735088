/* The measure node: replays every corpus on a source-coverage build. measure.py does the work. */
#include "runner/nodes.h"

#include "base/text.h"
#include "constraints/constraints.h"
#include "recipe/recipe.h"
#include "runner/language.h"
#include "sandbox/for_step.h"
#include "workspace/tree.h"

#include <math.h>

#define TOOLS_MOUNT "/work/tools"
#define CORPUS_MOUNT "/work/corpus"
#define PROGRAMS_MOUNT "/work/out"
#define FAILURES_MOUNT "/work/failures"
#define SCRATCH_MOUNT "/work/coverage"
/* In the folder of a step on a plateau, the coverage build that later steps start from. */
#define KEPT_BUILD "build"
#define REPORT_FILE "coverage.json"
#define FUNCTIONS_FILE "functions.json"

/* For a job with no time limit. */
#define MAX_SECONDS 1800.0
/* For starting and ending the sandbox, which the script cannot see. */
#define SANDBOX_SECONDS 0.5
#define MAX_QUOTED_CHARACTERS 600

extern const char embedded_coverage_driver_c[];

typedef struct {
    Folder *source;
    Folder *library;
    Folder *corpora;
    Folder *fuzz;
    Folder *tools;
    Folder *scratch;
    Folder *programs; /* NULL if none was built */
    Folder *failures; /* NULL if no allocation was made to fail */
} Folders;

static void folders_clear(Folders *folders)
{
    folder_close(folders->source);
    folder_close(folders->library);
    folder_close(folders->corpora);
    folder_close(folders->fuzz);
    folder_close(folders->tools);
    folder_close(folders->scratch);
    folder_close(folders->programs);
    folder_close(folders->failures);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Folders, folders_clear)

static const char *latest_build(const Step *step)
{
    return step->state->latest[NODE_BUILD].folder;
}

static bool is_on_plateau(const Step *step)
{
    return json_get_bool(step->input, "plateau");
}

/* Whatever changes the library or a harness is followed by a build step. */
static bool reuse_build(const Step *step, const Folder *scratch, GError **error)
{
    const char *kept_for = json_get_text(step_facts(step, NODE_MEASURE), "kept_for");
    g_autoptr(Folder) earlier = step_recorded(step, NODE_MEASURE, ".", NULL);
    if (!g_str_equal(kept_for, latest_build(step)) || !earlier ||
        !folder_has_folder(earlier, KEPT_BUILD))
        return true;
    g_autoptr(Folder) copy = tree_copy(earlier, KEPT_BUILD, step->own, "tmp/kept", error)
                                 ? folder_enter(step->own, "tmp/kept", error)
                                 : NULL;
    return copy && tree_remove(copy, REPORT_FILE, error) && tree_merge(copy, scratch, error);
}

static bool open_folders(const Step *step, Folders *folders, GError **error)
{
    const char *scratch = is_on_plateau(step) ? KEPT_BUILD : "tmp/coverage";
    folders->programs = step_recorded(step, NODE_BUILD, "public/fuzz/out", NULL);
    folders->failures = is_on_plateau(step) ? NULL : step_detection(step, STEP_DETECTORS_FAILURES);
    return (folders->source = step_recorded(step, NODE_INIT, "public/src", error)) &&
           (folders->library = step_recorded(step, NODE_PREPARE, RECIPE_STEP_WORK, error)) &&
           (folders->corpora = folder_make(step->job, "fuzz/corpus", error)) &&
           (folders->fuzz = folder_make(step->own, "tmp/fuzz", error)) &&
           (folders->tools = folder_make(step->own, "tmp/tools", error)) &&
           (folders->scratch = folder_make(step->own, scratch, error)) &&
           reuse_build(step, folders->scratch, error);
}

/* For each fuzzer, the longest input that its harness takes, or 0, and its memory in MiB. */
static bool write_limits(const Step *step, const Folder *tools, GError **error)
{
    g_autoptr(Json) rows = json_object();
    g_autoptr(Json) java = json_object();
    json_set_text(java, "no_hooks", flags_java_no_hooks);
    json_each (name, json_get(step_facts(step, NODE_BUILD), "fuzzers")) {
        g_autoptr(Json) options = harness_options_load(step, json_text(name), NULL, error);
        if (!options)
            return false;
        FuzzerLimits limits = flags_limits(options, 0, step->config->sandbox_memory_mb, 1);
        Json *row = json_ensure_object(rows, json_text(name));
        json_set_number(row, "max_len", limits.max_len);
        json_set_number(row, "memory_mb", limits.memory_mb);
        g_autoptr(GStrvBuilder) words = g_strv_builder_new();
        flags_add_java_batch(words, 0, limits.max_len);
        g_auto(GStrv) flags = g_strv_builder_end(words);
        json_set(json_ensure_object(java, "of"), json_text(name), json_from_strv(flags));
    }
    return folder_write_json(tools, "limits.json", rows, error) &&
           folder_write_json(tools, "java_flags.json", java, error);
}

static bool run_script(const Step *step, const Folders *folders, SandboxResult *result,
                       GError **error)
{
    g_autoptr(Json) constraints =
        *step->state->operations.name ? constraints_load(step, error) : json_array();
    /* The script needs today's modules, and the job may have begun under an earlier release. */
    if (!constraints || !step_gather_sources(step, folders->fuzz, error) ||
        !recipe_write_script(folders->fuzz, step_language(step), error) ||
        !write_limits(step, folders->tools, error) ||
        !folder_write_text(folders->tools, "measure.py", traits_of(step)->measure_script, error) ||
        !folder_write_text(folders->tools, "coverage_driver.c", embedded_coverage_driver_c, error))
        return false;

    SandboxSpec spec = sandbox_spec_for(step);
    spec.mounts[0] = (SandboxMount){folders->source, RECIPE_SOURCE_MOUNT};
    spec.mounts[1] = (SandboxMount){folders->fuzz, RECIPE_FUZZ_MOUNT};
    spec.mounts[2] = (SandboxMount){folders->library, RECIPE_WORK_MOUNT};
    spec.mounts[3] = (SandboxMount){folders->corpora, CORPUS_MOUNT};
    spec.mounts[4] = (SandboxMount){folders->tools, TOOLS_MOUNT};
    spec.mounts[5] = (SandboxMount){folders->scratch, SCRATCH_MOUNT, .writable = true};
    spec.mounts[6] = (SandboxMount){folders->programs, PROGRAMS_MOUNT};
    spec.mounts[7] = (SandboxMount){folders->failures, FAILURES_MOUNT};
    g_autoptr(Sandbox) sandbox = sandbox_open(&spec, error);
    if (!sandbox)
        return false;

    double left = fmin(stop_seconds_left(step->stop) - SANDBOX_SECONDS, MAX_SECONDS);
    char seconds[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(seconds, sizeof seconds, "%.2f", fmax(left, 0));
    g_autofree char *rules = constraints_text(constraints);
    g_autofree char *rules_setting = g_strconcat(CONSTRAINTS_VARIABLE "=", rules, NULL);
    const char *operations = step->state->operations.name;
    bool is_built = json_has_text(json_get(step_facts(step, NODE_BUILD), "fuzzers"), operations);
    SandboxCommand command = {
        .argv = STRINGS("python3", "-B", (TOOLS_MOUNT "/measure.py"), "--seconds", seconds,
                        "--fuzz", RECIPE_FUZZ_MOUNT, "--work", RECIPE_WORK_MOUNT, "--corpora",
                        CORPUS_MOUNT, "--out", SCRATCH_MOUNT, "--programs", PROGRAMS_MOUNT,
                        "--failures", FAILURES_MOUNT, "--skip", is_built ? "" : operations),
        .environment = STRINGS(("PYTHONPATH=" RECIPE_FUZZ_MOUNT), rules_setting),
    };
    return sandbox_run(sandbox, &command, result, error);
}

/* Takes only the numbers, because the library's code could write where the report was. */
static Json *totals_of(const Json *report)
{
    Json *totals = json_object();
    for (const char *const *name = STRINGS("branches", "lines", "functions"); *name; name++) {
        const Json *count = json_get(json_get(report, "totals"), *name);
        Json *row = json_ensure_object(totals, *name);
        json_set_number(row, "covered", json_get_int(count, "covered"));
        json_set_number(row, "total", json_get_int(count, "total"));
    }
    int by_failures = json_get_int(report, "by_failed_allocations");
    if (by_failures > 0)
        json_set_number(json_get(totals, "branches"), "by_failed_allocations", by_failures);
    return totals;
}

static bool keep_functions(const Step *step, const Folder *scratch, GError **error)
{
    g_autoptr(Json) reported = folder_read_json(scratch, FUNCTIONS_FILE, NULL);
    g_autoptr(Json) rows = json_array();
    json_each (function, reported) {
        Json *row = json_append(rows, json_object());
        for (const char *const *key = STRINGS("name", "file"); *key; key++)
            json_set_text(row, *key, json_get_text(function, *key));
        for (const char *const *key = STRINGS("line", "calls", "branches", "covered"); *key; key++)
            json_set_number(row, *key, fmin(fmax(json_get_number(function, *key), 0), G_MAXINT));
    }
    return !reported || folder_write_json(step->own, FUNCTIONS_FILE, rows, error);
}

static bool deliver(const Step *step, const Folder *scratch, Outcome *outcome, GError **error)
{
    g_autoptr(Json) report = folder_read_json(scratch, REPORT_FILE, error);
    if (!report || !folder_write_json(step->public, "coverage/coverage.json", report, error))
        return false;
    if (folder_has_file(scratch, "lcov.info") &&
        !tree_copy(scratch, "lcov.info", step->public, "coverage/lcov.info", error))
        return false;

    if (!keep_functions(step, scratch, error))
        return false;
    if (is_on_plateau(step))
        json_set_text(outcome->facts, "kept_for", latest_build(step));

    int gaps = json_length(json_get(report, "gaps"));
    if (gaps > 0)
        step_log(step, LEVEL_WARN, CATEGORY_BUILD,
                 "coverage is incomplete: %s (coverage/coverage.json lists %d gap%s)",
                 json_text(json_first(json_get(report, "gaps"))), gaps, gaps == 1 ? "" : "s");
    const Json *totals = json_set(outcome->facts, "coverage", totals_of(report));
    const Json *branches = json_get(totals, "branches");
    return outcome_set(outcome, OUTCOME_OK, "%d of %d branches", json_get_int(branches, "covered"),
                       json_get_int(branches, "total"));
}

bool measure_node(const Step *step, Outcome *outcome, GError **error)
{
    g_auto(Folders) folders = {0};
    if (!open_folders(step, &folders, error))
        return false;

    g_auto(SandboxResult) result = {0};
    g_autoptr(GError) cause = NULL;
    bool ran = run_script(step, &folders, &result, &cause);
    /* The report appears whole or not at all, so one that the deadline just missed is sound. */
    if ((ran || fault_is(cause, FAULT_OUT_OF_TIME)) &&
        folder_has_file(folders.scratch, REPORT_FILE))
        return deliver(step, folders.scratch, outcome, error);
    if (!ran)
        return fail_with(error, &cause);
    g_autofree char *said = text_printable(result.output->str, -1, MAX_QUOTED_CHARACTERS);
    return fail(error, FAULT_SOURCE, "cannot measure coverage: %s", g_strstrip(said));
}
