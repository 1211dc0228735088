#include "builder/init/oss_fuzz.h"

#include "base/text.h"
#include "builder/init/imports.h"
#include "checkout/fetch.h"
#include "workspace/digest.h"
#include "workspace/tree.h"

#include <errno.h>
#include <stdio.h>

/* Marks a checkout as ours. Any other folder is the operator's, and is never replaced. */
#define MARKER ".cloned-by-sherpa"
#define MAX_PROJECT_FILE_BYTES (64 << 10)

static bool may_replace(const Folder *checkout)
{
    g_auto(GStrv) names = folder_list(checkout, ".", NULL);
    return names && (!*names || folder_has_file(checkout, MARKER));
}

/* Someone may have worked in the checkout since it was cloned, or exported a project into it. */
static bool discard_if_unchanged(const Step *step, const Folder *parent, const char *name,
                                 GError **error)
{
    g_autoptr(Folder) checkout = folder_enter(parent, name, NULL);
    g_auto(GStrv) names = checkout ? folder_list(checkout, ".", NULL) : NULL;
    if (!names || !*names || digest_seal_holds(checkout, checkout, DIGEST_SEAL))
        return tree_remove(parent, name, error);
    step_log(step, LEVEL_WARN, CATEGORY_TASK,
             "the earlier checkout of OSS-Fuzz may have changes, and is kept as %s",
             folder_path(checkout));
    return true;
}

/* Other jobs may be reading or cloning too, so the new checkout arrives whole, by a rename. */
static bool install(const Step *step, const Folder *clone, GError **error)
{
    g_autofree char *path = g_canonicalize_filename(step->spec.oss_fuzz_dir, NULL);
    g_autofree char *parent_path = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *fresh = g_strdup_printf(".%s-%s", name, step->name);
    g_autofree char *stale = g_strconcat(fresh, "-old", NULL);
    g_autoptr(Folder) parent = folder_create(parent_path, error);
    if (!parent)
        return false;

    int at = folder_fd(parent);
    bool copied = tree_copy(clone, ".", parent, fresh, error);
    if (copied)
        (void)renameat(at, name, at, stale);
    bool installed = copied && (renameat(at, fresh, at, name) == 0 || errno == ENOTEMPTY ||
                                fail_errno(error, "cannot write %s", path));
    return tree_remove(parent, fresh, installed ? error : NULL) &&
           discard_if_unchanged(step, parent, stale, installed ? error : NULL) && installed;
}

static bool maintain(const Step *step, GError **error)
{
    const JobSpec *spec = &step->spec;
    g_autoptr(Folder) present = folder_open(spec->oss_fuzz_dir, NULL);
    bool is_usable = present && folder_has_folder(present, "projects");
    if (!*spec->oss_fuzz_url || (is_usable && !spec->force_clone))
        return true;
    if (present ? !may_replace(present) : g_file_test(spec->oss_fuzz_dir, G_FILE_TEST_EXISTS))
        return fail(error, FAULT_INVALID, "%s holds files that Sherpa did not put there",
                    spec->oss_fuzz_dir);

    g_autofree char *commit = NULL;
    g_autoptr(Origin) origin = origin_parse(spec->oss_fuzz_url, error);
    g_autoptr(Folder) clone = origin ? folder_make(step->own, "tmp/oss-fuzz", error) : NULL;
    if (!clone || !fetch_repository(step, origin, (Revision){""}, clone, &commit, error))
        return false;
    if (!folder_has_folder(clone, "projects"))
        return fail(error, FAULT_SOURCE, "%s has no projects/ folder", origin->location);
    return folder_write_text(clone, MARKER, commit, error) &&
           digest_seal(clone, clone, DIGEST_SEAL, error) && install(step, clone, error);
}

/* The same for every way to write a repository's address. */
static char *identity_of(const Origin *origin)
{
    g_autoptr(GRegex) trimmings = g_regex_new("^/+|(\\.git)?/*$", G_REGEX_RAW, 0, NULL);
    g_autofree char *path = g_regex_replace_literal(trimmings, origin->path, -1, 0, "", 0, NULL);
    g_autofree char *identity = g_strconcat(origin->host, "/", path, NULL);
    return g_ascii_strdown(identity, -1);
}

static bool is_project_of(const Folder *projects, const char *name, const char *identity)
{
    g_autofree char *path = g_build_filename(name, "project.yaml", NULL);
    g_autoptr(GString) text = folder_read(projects, path, MAX_PROJECT_FILE_BYTES, NULL);
    g_auto(GStrv) parts = g_regex_split_simple("\\bmain_repo:\\s*['\"]?([^'\"\\s]+)",
                                               text ? text->str : "", G_REGEX_RAW, 0);
    g_autoptr(Origin) main_repo = g_strv_length(parts) > 1 ? origin_parse(parts[1], NULL) : NULL;
    g_autofree char *its_identity = main_repo ? identity_of(main_repo) : NULL;
    return g_strcmp0(its_identity, identity) == 0;
}

/* By its address, or else by its name, which a fork or a local copy shares. */
static char *find_project(const Folder *projects, const Origin *origin)
{
    g_autofree char *identity = identity_of(origin);
    g_auto(GStrv) names = folder_list(projects, ".", NULL);
    for (char **name = names; names && *name; name++) {
        if (is_project_of(projects, *name, identity))
            return g_strdup(*name);
    }
    int index = names ? text_index((const char *const *)names, origin->slug) : -1;
    return index < 0 ? NULL : g_strdup(names[index]);
}

static bool import_project(const Step *step, const Origin *origin, GError **error)
{
    g_autoptr(Folder) checkout = folder_open(step->spec.oss_fuzz_dir, error);
    g_autoptr(Folder) projects = checkout ? folder_enter(checkout, "projects", error) : NULL;
    g_autofree char *name = projects ? find_project(projects, origin) : NULL;
    if (!name)
        return projects != NULL;
    g_autoptr(Folder) project = folder_enter(projects, name, error);
    int files = 0;
    if (!project || !imports_take_harnesses(step, project, &files, error))
        return false;
    step_log(step, LEVEL_INFO, CATEGORY_TASK, "took %d files from the OSS-Fuzz project %s", files,
             name);
    return true;
}

/* Any client can save the setting, but only the operator opens the server's folders to clients. */
static bool is_permitted(const char *folder, const Config *config)
{
    return config->allow_local || g_str_equal(folder, config->oss_fuzz_dir);
}

bool oss_fuzz_import(const Step *step, const Origin *origin, GError **error)
{
    if (!*step->spec.oss_fuzz_dir)
        return true;
    if (!is_permitted(step->spec.oss_fuzz_dir, step->config)) {
        step_log(step, LEVEL_WARN, CATEGORY_TASK,
                 "nothing was taken from OSS-Fuzz: this server admits no local paths, so "
                 "oss_fuzz_dir must be its SHERPA_DEFAULT_OSS_FUZZ_DIR");
        return true;
    }
    g_autoptr(GError) trouble = NULL;
    if (!maintain(step, &trouble))
        step_log(step, LEVEL_WARN, CATEGORY_TASK, "OSS-Fuzz was not cloned: %s", trouble->message);

    g_autoptr(GError) cause = NULL;
    if (!g_str_equal(step->spec.harnesses, "generated") && !import_project(step, origin, &cause) &&
        !trouble)
        step_log(step, LEVEL_WARN, CATEGORY_TASK, "nothing was taken from OSS-Fuzz: %s",
                 cause->message);
    return stop_check(step->stop, error);
}
