/* sherpa verify: builds a source once, and replays a job's findings on it. */
#include "base/text.h"
#include "checkout/obtain.h"
#include "recipe/recipe.h"
#include "sandbox/for_step.h"
#include "sherpa/local.h"
#include "sherpa/result.h"
#include "sherpa/signals.h"
#include "workflow/findings.h"
#include "workspace/attempts.h"
#include "workspace/tree.h"

#include <glib/gstdio.h>
#include <stdio.h>
#include <string.h>

#define FINDINGS_MOUNT "/work/findings"
#define MAX_QUOTED_BYTES 3000
#define DIFFERENT " is now a different crash: "

typedef struct {
    const Folder *job;
    Json *findings; /* those that are replayed */
    char *scratch_path;
    Folder *scratch;
    Folder *source, *fuzz, *work, *copies;
    Stop stop;
    Step step;
    Sandbox *sandbox;
} Verification;

static void verification_clear(Verification *run)
{
    sandbox_close(run->sandbox);
    if (run->scratch && tree_empty(run->scratch, NULL))
        (void)g_rmdir(run->scratch_path);
    Folder *all[] = {run->source, run->fuzz, run->work, run->copies, run->scratch};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        folder_close(all[i]);
    g_free(run->scratch_path);
    json_free(run->findings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Verification, verification_clear)

static void G_GNUC_PRINTF(1, 2) say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = text_printable(text, -1, G_MAXINT);
    (void)puts(printable);
    (void)fflush(stdout);
}

static void log_warning(void *context G_GNUC_UNUSED, LogLevel level,
                        LogCategory category G_GNUC_UNUSED, const char *line)
{
    if (level != LEVEL_INFO)
        g_printerr("Warning   %s\n", line);
}

static bool is_still_wanted(void *stop)
{
    if (signals_wait(0))
        stop_request(stop);
    return true;
}

static bool run_command(Verification *run, const char *const *argv, SandboxResult *result,
                        GError **error)
{
    SandboxCommand command = {argv, .on_tick = is_still_wanted, .context = &run->stop};
    return sandbox_run(run->sandbox, &command, result, error);
}

static bool obtain(Verification *run, GError **error)
{
    g_autoptr(Origin) origin = origin_parse(run->step.spec.source, error);
    g_autoptr(Sharing) sharing = sharing_new(SHARING_RECORDED);
    g_autofree char *commit = NULL;
    return origin && (run->source = folder_make(run->scratch, "src", error)) &&
           obtain_source(&run->step, origin, run->source, sharing, &commit, error);
}

/* The Debian packages that the job has unpacked lie beside its built library. */
static bool copy_packages(const Verification *run, GError **error)
{
    g_auto(GStrv) steps = folder_list(run->job, ATTEMPTS_STEPS, NULL);
    for (char **name = steps; steps && *name; name++) {
        g_autofree char *path =
            g_build_filename(ATTEMPTS_STEPS, *name, RECIPE_STEP_WORK, "sysroot", NULL);
        if (strstr(*name, node_name(NODE_PREPARE)) && folder_has_folder(run->job, path) &&
            !tree_copy(run->job, path, run->work, "sysroot", error))
            return false;
    }
    return true;
}

static bool copy_harnesses(const Verification *run, Language language, GError **error)
{
    g_autoptr(Folder) fuzz = folder_enter(run->job, "fuzz", error);
    g_auto(GStrv) names = fuzz ? folder_list(fuzz, ".", error) : NULL;
    for (char **name = names; names && *name; name++) {
        if (!g_strv_contains(STRINGS("out", "corpus"), *name) &&
            !tree_copy(fuzz, *name, run->fuzz, *name, error))
            return false;
    }
    return names && recipe_write_script(run->fuzz, language, error) &&
           (!folder_has_folder(fuzz, "out/jars") ||
            tree_copy(fuzz, "out/jars", run->fuzz, "out/jars", error));
}

/* reproduce.py looks for its fuzzer in fuzz/out beside findings/. */
static bool open_sandbox(Verification *run, Language language, GError **error)
{
    if (!(run->fuzz = folder_make(run->scratch, "fuzz", error)) ||
        !(run->work = folder_make(run->scratch, "work", error)) ||
        !(run->copies = folder_make(run->scratch, "findings", error)) ||
        !copy_harnesses(run, language, error) || !copy_packages(run, error) ||
        !tree_copy(run->job, "findings", run->copies, ".", error))
        return false;
    SandboxSpec spec = sandbox_spec_for(&run->step);
    spec.image = image_for(run->step.config, language);
    spec.mounts[0] = (SandboxMount){run->source, RECIPE_SOURCE_MOUNT};
    spec.mounts[1] = (SandboxMount){run->fuzz, RECIPE_FUZZ_MOUNT, .writable = true};
    spec.mounts[2] = (SandboxMount){run->work, RECIPE_WORK_MOUNT, .writable = true};
    spec.mounts[3] = (SandboxMount){run->copies, FINDINGS_MOUNT};
    return (run->sandbox = sandbox_open(&spec, error));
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
        if (!folder_write_json(run->fuzz, RECIPE_FILE, narrowed, error) ||
            !run_command(run, argv, &result, error))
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
    g_autofree char *script = g_build_filename(FINDINGS_MOUNT, id, "reproduce.py", NULL);
    g_auto(SandboxResult) result = {0};
    if (!run_command(run, STRINGS("python3", "-I", script, "--no-build"), &result, error))
        return false;
    const char *text = g_strchomp(result.output->str);
    const char *last_line = strrchr(text, '\n') ? strrchr(text, '\n') + 1 : text;
    const char *other = strstr(last_line, DIFFERENT);
    *status = g_str_has_prefix(last_line, id) ? result.status : EXIT_USAGE;
    say("%-14s %s in %s (%s), %s",
        *status == EXIT_NO_BUG ? "fixed"
        : *status != EXIT_BUG  ? "not replayed"
        : other                ? "another crash"
                               : "still there",
        json_get_text(finding, "kind"), json_get_text(finding, "function"), id,
        json_get_text(finding, "verdict"));
    if (*status == EXIT_BUG && other)
        say("%-14s Now %s", "", other + strlen(DIFFERENT));
    else if (*status > EXIT_BUG)
        say("%-14s %s", "",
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
        counts[MIN(status, EXIT_USAGE)] += counts_as_bug;
    }
    int total = counts[EXIT_NO_BUG] + counts[EXIT_BUG] + counts[EXIT_USAGE];
    if (total > 0)
        say("%d of %d bug%s fixed.", counts[EXIT_NO_BUG], total, total == 1 ? " is" : "s are");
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

static ExitStatus verify(const Folder *job, const Json *summary, const Json *spec,
                         const Config *config, FailOn fail_on, GError **error)
{
    g_autoptr(JobState) state = state_new();
    g_autofree char *name = text_random_id();
    g_auto(Verification) run = {job, choose_findings(summary)};
    if (!json_first(run.findings)) {
        say("The job has no finding to replay.");
        return EXIT_NO_BUG;
    }
    g_autoptr(Json) recipe = folder_read_json(job, "fuzz/" RECIPE_FILE, error);
    if (!recipe || !recipe_check(recipe, error) ||
        !(run.scratch_path = g_dir_make_tmp("sherpa-verify-XXXXXX", error)) ||
        !(run.scratch = folder_open(run.scratch_path, error)))
        return EXIT_USAGE;
    run.step = (Step){name,
                      .node = NODE_INIT,
                      .spec = spec_view(spec),
                      .credentials = "",
                      .state = state,
                      .config = config,
                      .stop = &run.stop,
                      .job = run.scratch,
                      .own = run.scratch,
                      .sink = {log_warning}};
    g_autofree char *shown = text_mask_credentials(run.step.spec.source);
    say("Building %s", shown);
    bool is_built = obtain(&run, error) &&
                    open_sandbox(&run, language_named(recipe_language(recipe)), error) &&
                    build(&run, recipe, error);
    ExitStatus status = is_built ? replay_all(&run, fail_on, error) : EXIT_USAGE;
    return stop_requested(&run.stop) ? EXIT_INTERRUPTED : status;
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
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionEntry options[] = {
        {"ref", 0, 0, text, &ref, "Check out this branch, tag or commit", "REF"},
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
    signals_hold();
    return verify(job, summary, spec, config, fail_on, error);
}
