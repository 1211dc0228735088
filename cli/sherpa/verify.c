/* sherpa verify: builds a source once, and replays a job's findings on it. */
#include "base/text.h"
#include "checkout/obtain.h"
#include "recipe/recipe.h"
#include "sherpa/local.h"
#include "sherpa/regressions.h"
#include "sherpa/result.h"
#include "sherpa/signals.h"
#include "sherpa/workbench.h"
#include "workflow/findings.h"
#include "workspace/tree.h"

#include <stdio.h>
#include <string.h>

#define MAX_QUOTED_BYTES 3000
#define DIFFERENT " is now a different crash: "

typedef struct {
    const Folder *job;
    const Json *findings; /* those that are replayed */
    Workbench *bench;
    Json *fixed;
} Verification;

static bool obtain(Workbench *bench, GError **error)
{
    g_autoptr(Origin) origin = origin_parse(bench->step.spec.source, error);
    g_autoptr(Sharing) sharing = sharing_new(SHARING_RECORDED);
    g_autofree char *commit = NULL;
    return origin && obtain_source(&bench->step, origin, bench->source, sharing, &commit, error);
}

static bool copy_harnesses(const Verification *run, Language language, GError **error)
{
    g_autoptr(Folder) fuzz = folder_enter(run->job, "fuzz", error);
    g_auto(GStrv) names = fuzz ? folder_list(fuzz, ".", error) : NULL;
    for (char **name = names; names && *name; name++) {
        if (!g_strv_contains(STRINGS("out", "corpus"), *name) &&
            !tree_copy(fuzz, *name, run->bench->fuzz, *name, error))
            return false;
    }
    return names && recipe_write_script(run->bench->fuzz, language, error) &&
           (!folder_has_folder(fuzz, "out/jars") ||
            tree_copy(fuzz, "out/jars", run->bench->fuzz, "out/jars", error));
}

/* By the name of a variant, the recipe's rows of the harnesses that the findings need. */
static Json *needed_fuzzers(const Json *findings, const Json *recipe)
{
    Json *needed = json_object();
    json_each (finding, findings) {
        const char *name = json_get_text(finding, "fuzzer");
        const Json *row = recipe_fuzzer(recipe, name);
        if (row)
            json_set(json_ensure_object(needed, json_get_text(finding, "variant")), name,
                     json_copy(row));
    }
    return needed;
}

/* A harness that does not build only leaves its own findings without an answer. */
static bool build(Verification *run, const Json *recipe, GError **error)
{
    g_autoptr(Json) needed = needed_fuzzers(run->findings, recipe);
    g_autoptr(Json) narrowed = json_copy(recipe);
    json_each (group, needed) {
        Json *rows = json_set(narrowed, "fuzzers", json_array());
        json_each (row, group)
            json_append(rows, json_copy(row));
        const char *variant = json_key(group);
        const char *const *argv =
            STRINGS("python3", (RECIPE_FUZZ_MOUNT "/build.py"), "--work", RECIPE_WORK_MOUNT,
                    *variant ? "--variant" : NULL, variant);
        g_auto(SandboxResult) result = {0};
        if (!folder_write_json(run->bench->fuzz, RECIPE_FILE, narrowed, error) ||
            !workbench_run(run->bench, argv, &result, error))
            return false;
        const char *cause = strstr(result.output->str, RECIPE_ERROR_MARK);
        g_autofree char *shown = text_printable(cause ? cause : "", -1, MAX_QUOTED_BYTES);
        g_printerr("%s", result.status ? shown : "");
    }
    return true;
}

/* Gives the status of reproduce.py. */
static bool replay(Verification *run, const Json *finding, int *status, GError **error)
{
    const char *id = json_get_text(finding, "id");
    g_autofree char *script = g_build_filename(WORKBENCH_GIVEN, id, "reproduce.py", NULL);
    g_auto(SandboxResult) result = {0};
    if (!workbench_run(run->bench, STRINGS("python3", "-I", script, "--no-build"), &result, error))
        return false;
    const char *text = g_strchomp(result.output->str);
    const char *last_line = strrchr(text, '\n') ? strrchr(text, '\n') + 1 : text;
    const char *other = strstr(last_line, DIFFERENT);
    *status = g_str_has_prefix(last_line, id) ? result.status : EXIT_USAGE;
    command_say("%-14s %s in %s (%s), %s\n",
                *status == EXIT_NO_BUG ? "fixed"
                : *status != EXIT_BUG  ? "not replayed"
                : other                ? "another crash"
                                       : "still there",
                json_get_text(finding, "kind"), json_get_text(finding, "function"), id,
                json_get_text(finding, "verdict"));
    if (*status == EXIT_BUG && other)
        command_say("%-14s Now %s\n", "", other + strlen(DIFFERENT));
    else if (*status > EXIT_BUG)
        command_say("%-14s %s\n", "",
                    strstr(last_line, " is missing") ? "Its harness did not build." : last_line);
    return true;
}

static ExitStatus replay_all(Verification *run, FailOn fail_on, GError **error)
{
    int counts[EXIT_USAGE + 1] = {0};
    json_each (finding, run->findings) {
        int status = EXIT_USAGE;
        if (!replay(run, finding, &status, error))
            return EXIT_USAGE;
        bool counts_as_bug = finding_has_verdict(finding, VERDICT_BUG) ||
                             json_get_bool(finding, "introduced") ||
                             (fail_on == FAIL_ON_POSSIBLE && finding_is_reported(finding));
        if (status == EXIT_NO_BUG && finding_is_reported(finding))
            json_append(run->fixed, json_copy(finding));
        counts[MIN(status, EXIT_USAGE)] += counts_as_bug;
    }
    int total = counts[EXIT_NO_BUG] + counts[EXIT_BUG] + counts[EXIT_USAGE];
    if (total > 0)
        command_say("%d of %d bug%s fixed.\n", counts[EXIT_NO_BUG], total,
                    total == 1 ? " is" : "s are");
    return counts[EXIT_BUG] ? EXIT_BUG : counts[EXIT_USAGE] ? EXIT_USAGE : EXIT_NO_BUG;
}

/* The others never replayed, or are mistakes of a harness that has been told to avoid them. */
static Json *choose_findings(const Json *summary)
{
    Json *chosen = json_array();
    json_each (finding, json_get(summary, "findings")) {
        if (!json_get_bool(finding, "repaired") &&
            !finding_has_verdict(finding, VERDICT_UNREPRODUCIBLE))
            json_append(chosen, json_copy(finding));
    }
    return chosen;
}

/* With a `checkout`, that gains a test for each fixed finding. */
static ExitStatus verify(const Folder *job, const Json *summary, const Json *spec,
                         const Config *config, FailOn fail_on, const Folder *checkout,
                         GError **error)
{
    g_autoptr(Json) findings = choose_findings(summary);
    g_auto(Workbench) bench = {0};
    g_autoptr(Json) fixed = json_array();
    Verification run = {job, findings, &bench, fixed};
    if (!json_first(findings)) {
        command_say("The job has no finding to replay.\n");
        return EXIT_NO_BUG;
    }
    g_autoptr(Json) recipe = folder_read_json(job, "fuzz/" RECIPE_FILE, error);
    if (!recipe || !recipe_check(recipe, error) || !workbench_make(&bench, config, spec, error))
        return EXIT_USAGE;
    Language language = language_named(recipe_language(recipe));
    if (checkout && language != LANGUAGE_NATIVE) {
        fail(error, FAULT_INVALID,
             "--add-tests is for C and C++; call each Repro.java from a test");
        return EXIT_USAGE;
    }
    g_autofree char *shown = text_mask_credentials(bench.step.spec.source);
    command_say("Building %s\n", shown);
    /* reproduce.py looks for its fuzzer in fuzz/out beside the folder of the findings. */
    bool is_built = obtain(&bench, error) && copy_harnesses(&run, language, error) &&
                    tree_copy(job, "findings", bench.given, ".", error) &&
                    workbench_open(&bench, job, language, error) && build(&run, recipe, error);
    ExitStatus status = is_built ? replay_all(&run, fail_on, error) : EXIT_USAGE;
    if (checkout && json_first(fixed) && !*error &&
        !regressions_add(&bench, job, fixed, checkout, error))
        status = status == EXIT_BUG ? EXIT_BUG : EXIT_USAGE;
    return stop_requested(&bench.stop) ? EXIT_INTERRUPTED : status;
}

ExitStatus command_verify(int argc, char **argv, Config *config, GError **error)
{
    static const Syntax syntax = {
        "DIR [SOURCE]",
        "Builds SOURCE, by default the job's own folder or URL, and replays the findings of the\n"
        "output folder DIR on it. Each is fixed, still there, or now another crash.\n"
        "Exits with 1 while a bug remains, and with 2 if one could not be replayed.",
        1, 2};
    g_autofree char *backend = NULL, *ref = NULL, *threshold = NULL;
    gboolean adds_tests = false;
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionEntry options[] = {
        {"ref", 0, 0, text, &ref, "Check out this branch, tag or commit", "REF"},
        {"add-tests", 0, 0, G_OPTION_ARG_NONE, &adds_tests,
         "Keep each fixed finding's program as a test in SOURCE", NULL},
        {"fail-on", 0, 0, text, &threshold,
         "Exit with 1 for a bug, or also for a possible one (bug)", "bug|possible"},
        {"sandbox", 0, 0, text, &backend, "Use docker or bwrap", "NAME"},
        {0},
    };
    g_auto(GStrv) operands = command_parse(&syntax, options, argc, argv, error);
    FailOn fail_on = FAIL_ON_BUG;
    if (!operands || !result_read_fail_on(threshold, &fail_on, error))
        return EXIT_USAGE;
    g_autoptr(Json) summary = NULL;
    g_autoptr(Folder) job = command_open_job(operands[0], &summary, error);
    if (!job || !local_choose_sandbox(config, backend, error))
        return EXIT_USAGE;

    config->allow_local = config->allow_named_hosts = true;
    g_autoptr(Json) spec = json_object();
    json_set_text(spec, "source", operands[1] ? operands[1] : json_get_text(summary, "repo_url"));
    json_set_text(spec, "ref", ref);
    g_autoptr(Folder) checkout =
        adds_tests && !ref ? folder_open(json_get_text(spec, "source"), NULL) : NULL;
    if (adds_tests && !checkout) {
        fail(error, FAULT_INVALID,
             "--add-tests writes into a checkout; give its folder as SOURCE, and no --ref");
        return EXIT_USAGE;
    }
    signals_hold();
    return verify(job, summary, spec, config, fail_on, checkout, error);
}
