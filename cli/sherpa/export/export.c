/* sherpa export: turns an output folder into a project of OSS-Fuzz or of ClusterFuzzLite. */
#include "base/text.h"
#include "origin/origin.h"
#include "recipe/recipe.h"
#include "sherpa/command.h"
#include "sherpa/export/harnesses.h"
#include "sherpa/export/licence.h"
#include "sherpa/export/project.h"
#include "sherpa/local.h"
#include "sherpa/signals.h"
#include "workflow/crashes.h"
#include "workspace/tree.h"

#include <stdio.h>
#include <string.h>

#define DEFAULT_FUZZ_SEC 10

static const char *const format_names[] = {
    [FORMAT_OSS_FUZZ] = "oss-fuzz", [FORMAT_LITE] = "clusterfuzzlite", NULL};

typedef struct {
    char *format, *to, *repository, *contact, *holder, *fuzz_time, *backend;
    gboolean operations;
} Flags;

static void flags_clear(Flags *flags)
{
    g_free(flags->format);
    g_free(flags->to);
    g_free(flags->repository);
    g_free(flags->contact);
    g_free(flags->holder);
    g_free(flags->fuzz_time);
    g_free(flags->backend);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

static bool check_flags(const Flags *flags, GError **error)
{
    if (!flags->format || text_index(format_names, flags->format) < 0)
        return fail(error, FAULT_INVALID, "--format must be oss-fuzz or clusterfuzzlite");
    if (!flags->to || !*flags->to)
        return fail(error, FAULT_INVALID, "--to is missing; give the folder to write");
    if (flags->repository && !integration_is_repository(flags->repository))
        return fail(error, FAULT_INVALID,
                    "--repo must be a URL that anyone can clone, with no user or password, such as "
                    "https://example.org/lib.git");
    if (flags->holder && !licence_is_holder(flags->holder))
        return fail(error, FAULT_INVALID,
                    "--copyright must be a name of up to 200 characters, with no backslash");
    return !flags->contact || integration_is_contact(flags->contact) ||
           fail(error, FAULT_INVALID, "--contact must be one email address");
}

/* ClusterFuzzLite looks in one place, so --to may be that or the repository's root. */
static char *choose_place(const char *to, Format format, GError **error)
{
    g_autofree char *given = g_canonicalize_filename(to, NULL);
    bool is_root = format == FORMAT_LITE && !g_str_has_suffix(given, "/" INTEGRATION_LITE_FOLDER);
    g_autofree char *path = g_build_filename(given, is_root ? INTEGRATION_LITE_FOLDER : NULL, NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    if (folder ? !g_dir_read_name(folder) : !g_file_test(path, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&path);
    fail(error, FAULT_INVALID, "%s is not an empty folder. Move it away, or choose another --to.",
         path);
    return NULL;
}

/* It would copy itself. */
static bool check_apart(const Folder *job, const char *place, GError **error)
{
    for (const char *const *part = STRINGS("src", "fuzz"); *part; part++) {
        g_autofree char *prefix = g_build_filename(folder_path(job), *part, "/", NULL);
        if (g_str_has_prefix(place, prefix))
            return fail(error, FAULT_INVALID, "--to lies in the job's own %s/; choose another",
                        *part);
    }
    return true;
}

static bool copies_source(const Integration *integration)
{
    return integration->format == FORMAT_OSS_FUZZ && !*integration->repository;
}

/* It lies outside the project's folder, where the repository may have one already. */
static bool write_workflow(const Integration *integration, const char *place, GError **error)
{
    g_autofree char *path = g_path_get_dirname(place);
    g_autoptr(Folder) root = folder_open(path, error);
    struct stat status;
    if (root && folder_stat(root, INTEGRATION_WORKFLOW, &status)) {
        puts("Kept your " INTEGRATION_WORKFLOW);
        return true;
    }
    g_autofree char *text = root ? integration_workflow(integration, error) : NULL;
    if (!text || !folder_write_text(root, INTEGRATION_WORKFLOW, text, error))
        return false;
    puts("Wrote " INTEGRATION_WORKFLOW ", which fuzzes each pull request");
    return true;
}

static bool deliver(const Project *project, const Folder *written, const Folder *into,
                    GError **error)
{
    const Integration *integration = &project->integration;
    return tree_copy(written, ".", into, ".", error) &&
           (integration->format != FORMAT_LITE ||
            write_workflow(integration, folder_path(into), error)) &&
           (!copies_source(integration) || selection_copy_source(project->selection, project->job,
                                                                 into, integration->name, error));
}

static void empty(const Folder *folder)
{
    g_auto(GStrv) names = folder_list(folder, ".", NULL);
    for (char **name = names; names && *name && tree_remove(folder, *name, NULL); name++)
        continue;
}

static int count_crashes(const Json *summary)
{
    int count = 0;
    json_each (finding, json_get(summary, "findings")) {
        count += !json_get_bool(finding, "repaired") &&
                 !g_str_equal(json_get_text(finding, "verdict"), VERDICT_UNREPRODUCIBLE);
    }
    return count;
}

static void report(const Integration *integration, const Json *summary, const Selection *selection,
                   const char *place)
{
    int fuzzers = json_length(recipe_fuzzers(integration->recipe));
    printf("Wrote %d fuzzer%s to %s\n", fuzzers, fuzzers == 1 ? "" : "s", place);
    if (copies_source(integration) && selection->sharing->basis == SHARING_UNKNOWN)
        printf("The job had no public URL. Put a clean checkout into %s/, or export it with --repo "
               "URL.\n",
               integration->name);
    else if (copies_source(integration))
        puts("The job had no public URL, so the project holds a copy of the source. To submit it, "
             "export it with --repo URL.");
    if (integration->format == FORMAT_OSS_FUZZ && !*integration->contact)
        puts("Before you submit it, fill in primary_contact in project.yaml.");
    int crashes = count_crashes(summary);
    if (crashes)
        printf("The job has %d finding%s that anyone could find again with these fuzzers. Mend "
               "what you can before you publish them.\n",
               crashes, crashes == 1 ? "" : "s");
}

static const char *finding_in(const Json *summary, const char *function)
{
    json_each (finding, json_get(summary, "findings")) {
        const char *name = json_get_text(finding, "function");
        if (*name && g_str_has_prefix(function, name) && strchr("(<", function[strlen(name)]))
            return json_get_text(finding, "id");
    }
    return NULL;
}

static void report_run(const Json *run, const Json *summary)
{
    const char *function = json_get_text(run, "function");
    const char *known = finding_in(summary, function);
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "  %s: ", json_get_text(run, "name"));
    if (!json_get(run, "crash"))
        g_string_append_printf(line, "no crash in %.0f inputs", json_get_number(run, "inputs"));
    else if (*function)
        g_string_append_printf(line, "%s in %s (%s). %s %s", json_get_text(run, "crash"), function,
                               json_get_text(run, "file"),
                               known ? "The job has there" : "The job has no finding there:",
                               known ? known : "it may be the harness's fault.");
    else
        g_string_append(line, json_get_text(run, "crash"));
    command_say("%s\n", line->str);
}

static bool report_trial(const Project *project, const Json *outcome, GError **error)
{
    if (*json_get_text(outcome, "failure"))
        return fail(error, FAULT_INVALID, "the files are written, but they did not build here:\n%s",
                    json_get_text(outcome, "failure"));
    if (!project->seconds)
        puts("It has not been built. build.sh runs fuzz/build.py.");
    else
        printf("%s, and each fuzzer has run for %d s:\n",
               json_get_bool(outcome, "is_plain") ? "build.sh has built it"
                                                  : "No plain script could build it, so build.sh "
                                                    "runs fuzz/build.py. That has built it",
               project->seconds);
    json_each (run, json_get(outcome, "runs"))
        report_run(run, project->summary);
    return true;
}

/* A Java build downloads what it needs, and a sandbox has no network. */
static bool choose_seconds(Project *project, const Flags *flags, Config *config, GError **error)
{
    g_autoptr(Json) times = json_object();
    json_set_number(times, "each", DEFAULT_FUZZ_SEC);
    if (!command_read_time("--fuzz-time", flags->fuzz_time, times, "each", error))
        return false;
    bool can_build = language_named(recipe_language(project->recipe)) == LANGUAGE_NATIVE &&
                     project->selection->sharing->basis != SHARING_UNKNOWN;
    project->seconds = can_build ? json_get_int(times, "each") : 0;
    return !project->seconds || local_choose_sandbox(config, flags->backend, error);
}

static bool write_project(Project *project, const Config *config, const Folder *into,
                          GError **error)
{
    g_autoptr(Json) spec = json_object();
    g_auto(Workbench) bench = {0};
    g_autoptr(Json) outcome =
        workbench_make(&bench, config, spec, error) ? project_write(project, &bench, error) : NULL;
    if (!outcome || !deliver(project, bench.given, into, error)) {
        empty(into);
        return false;
    }
    report(&project->integration, project->summary, project->selection, folder_path(into));
    selection_report(project->selection, into);
    return report_trial(project, outcome, error);
}

static bool export_job(const Folder *job, const Json *summary, const Flags *flags, Config *config,
                       GError **error)
{
    g_autoptr(Json) recipe = harnesses_choose(job, summary, error);
    const char *url = flags->repository ? flags->repository : json_get_text(summary, "repo_url");
    g_autoptr(Selection) selection = recipe ? selection_make(job, summary, recipe, error) : NULL;
    g_autoptr(Origin) origin = selection ? origin_parse(url, error) : NULL;
    Format format = (Format)text_index(format_names, flags->format);
    g_autofree char *place = origin ? choose_place(flags->to, format, error) : NULL;
    Project project = {job, summary, selection, recipe, flags->holder};
    g_autoptr(Folder) into =
        place && check_apart(job, place, error) && choose_seconds(&project, flags, config, error)
            ? folder_create(place, error)
            : NULL;
    if (!into)
        return false;

    g_autofree char *name = integration_name(origin->slug);
    project.integration = (Integration){format, name, integration_is_repository(url) ? url : "",
                                        flags->contact ? flags->contact : "", recipe};
    if (!flags->operations && harnesses_keep_short(summary, recipe))
        puts("Left out the large harness that chains calls. --operations adds it.");
    signals_hold();
    return write_project(&project, config, into, error);
}

ExitStatus command_export(int argc, char **argv, Config *config, GError **error)
{
    static const Syntax syntax = {
        "DIR",
        "Writes the harnesses of the job in DIR, with their build, dictionaries and seeds, as an\n"
        "OSS-Fuzz project or a " INTEGRATION_LITE_FOLDER " folder that needs no Sherpa.\n"
        "It builds and fuzzes what it has written, and says what crashed.",
        1, 1};
    g_auto(Flags) flags = {0};
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionEntry options[] = {
        {"format", 0, 0, text, &flags.format, "Write for oss-fuzz or clusterfuzzlite", "NAME"},
        {"to", 0, 0, text, &flags.to,
         "The new project's folder; for clusterfuzzlite, the repository's", "DIR"},
        {"repo", 0, 0, text, &flags.repository, "The URL that OSS-Fuzz clones (the job's)", "URL"},
        {"contact", 0, 0, text, &flags.contact, "Whom OSS-Fuzz tells of bugs", "EMAIL"},
        {"copyright", 0, 0, text, &flags.holder, "Add the Apache licence's header, in this name",
         "NAME"},
        {"operations", 0, 0, G_OPTION_ARG_NONE, &flags.operations,
         "Add the large harness that chains calls", NULL},
        {"fuzz-time", 0, 0, text, &flags.fuzz_time,
         "Try each fuzzer for this long; 0 builds nothing (10)", "T"},
        {"sandbox", 0, 0, text, &flags.backend, "Use docker or bwrap", "NAME"},
        {0},
    };
    g_auto(GStrv) operands = command_parse(&syntax, options, argc, argv, error);
    if (!operands || !check_flags(&flags, error))
        return EXIT_USAGE;
    g_autoptr(Json) summary = NULL;
    g_autoptr(Folder) job = command_open_job(operands[0], &summary, error);
    if (job && export_job(job, summary, &flags, config, error))
        return EXIT_NO_BUG;
    return fault_is(*error, FAULT_CANCELLED) ? EXIT_INTERRUPTED : EXIT_USAGE;
}
