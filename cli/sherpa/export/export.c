/* sherpa export: turns an output folder into a project of OSS-Fuzz or of ClusterFuzzLite. */
#include "base/text.h"
#include "origin/origin.h"
#include "recipe/recipe.h"
#include "sherpa/command.h"
#include "sherpa/export/harnesses.h"
#include "sherpa/export/integration.h"
#include "workflow/crashes.h"
#include "workspace/tree.h"

#include <stdio.h>
#include <string.h>

static const char *const format_names[] = {
    [FORMAT_OSS_FUZZ] = "oss-fuzz", [FORMAT_LITE] = "clusterfuzzlite", NULL};

typedef struct {
    char *format, *to, *repository, *contact;
} Flags;

static void flags_clear(Flags *flags)
{
    g_free(flags->format);
    g_free(flags->to);
    g_free(flags->repository);
    g_free(flags->contact);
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

static bool write_files(const Integration *integration, const Folder *into, GError **error)
{
    g_autoptr(Json) files = integration_files(integration, error);
    json_each (file, files) {
        const char *text = json_text(file);
        mode_t mode = g_str_has_prefix(text, "#!") ? 0755 : 0644;
        if (!folder_write(into, json_key(file), text, strlen(text), mode, error))
            return false;
    }
    return files != NULL;
}

static bool write_project(const Folder *job, const Json *summary, const Selection *selection,
                          Json *recipe, const Integration *integration, const Folder *into,
                          GError **error)
{
    g_autoptr(Folder) harnesses = folder_make(into, INTEGRATION_HARNESSES, error);
    return harnesses && harnesses_write(job, summary, selection, recipe, harnesses, error) &&
           write_files(integration, into, error) &&
           (!copies_source(integration) ||
            selection_copy_source(selection, job, into, integration->name, error));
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

static bool export_job(const Folder *job, const Json *summary, const Flags *flags, GError **error)
{
    g_autoptr(Json) recipe = harnesses_choose(job, summary, error);
    const char *url = flags->repository ? flags->repository : json_get_text(summary, "repo_url");
    g_autoptr(Selection) selection = recipe ? selection_make(job, summary, recipe, error) : NULL;
    g_autoptr(Origin) origin = selection ? origin_parse(url, error) : NULL;
    Format format = (Format)text_index(format_names, flags->format);
    g_autofree char *place = origin ? choose_place(flags->to, format, error) : NULL;
    g_autoptr(Folder) into =
        place && check_apart(job, place, error) ? folder_create(place, error) : NULL;
    if (!into)
        return false;

    g_autofree char *name = integration_name(origin->slug);
    Integration integration = {format, name, integration_is_repository(url) ? url : "",
                               flags->contact ? flags->contact : "", recipe};
    if (!write_project(job, summary, selection, recipe, &integration, into, error)) {
        empty(into);
        return false;
    }
    report(&integration, summary, selection, place);
    selection_report(selection, into);
    return true;
}

ExitStatus command_export(int argc, char **argv, Config *config G_GNUC_UNUSED, GError **error)
{
    static const Syntax syntax = {
        "DIR",
        "Writes the harnesses of the job in DIR, with their build, dictionaries and seeds, as an\n"
        "OSS-Fuzz project or a " INTEGRATION_LITE_FOLDER " folder that needs no Sherpa.",
        1, 1};
    g_auto(Flags) flags = {0};
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionEntry options[] = {
        {"format", 0, 0, text, &flags.format, "Write for oss-fuzz or clusterfuzzlite", "NAME"},
        {"to", 0, 0, text, &flags.to,
         "The new project's folder; for clusterfuzzlite, the repository's", "DIR"},
        {"repo", 0, 0, text, &flags.repository, "The URL that OSS-Fuzz clones (the job's)", "URL"},
        {"contact", 0, 0, text, &flags.contact, "Whom OSS-Fuzz tells of bugs", "EMAIL"},
        {0},
    };
    g_auto(GStrv) operands = command_parse(&syntax, options, argc, argv, error);
    if (!operands || !check_flags(&flags, error))
        return EXIT_USAGE;
    g_autoptr(Json) summary = NULL;
    g_autoptr(Folder) job = command_open_job(operands[0], &summary, error);
    return job && export_job(job, summary, &flags, error) ? EXIT_NO_BUG : EXIT_USAGE;
}
