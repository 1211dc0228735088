#include "checkout/fetch.h"

#include "checkout/alternatives.h"
#include "workspace/tree.h"

/* Over all levels, so that a repository cannot multiply itself. */
#define MAX_REPOSITORIES 200
#define MAX_ATTRIBUTES_BYTES (1 << 20)

typedef struct {
    const Step *step;
    int repositories;
} Fetch;

static bool fetch_tree(Fetch *fetch, const Origin *origin, Revision revision, const Folder *into,
                       char **commit, GError **error);

/* If no address answers, the error is about the one that was asked for. */
static Checkout *check_out_anywhere(const Step *step, const Origin *origin, Revision revision,
                                    const Folder *into, GError **error)
{
    g_autoptr(GError) first = NULL;
    Checkout *checkout = checkout_make(step, origin, revision, into, &first);
    if (checkout)
        return checkout;

    const char *mirrors =
        step->spec.git_mirrors ? step->spec.git_mirrors : step->config->git_mirrors;
    g_auto(GStrv) urls = alternatives_for(origin, mirrors);
    for (char **url = urls; *url && fault_is(first, FAULT_SOURCE); url++) {
        g_autoptr(Origin) other = origin_parse(*url, NULL);
        if (!other || other->is_local) {
            step_log(step, LEVEL_WARN, CATEGORY_JOB, "a Git mirror is not a server's URL; skipped");
            continue;
        }
        /* On another host it is a mirror, which the user's settings name. */
        if (g_str_equal(other->host, origin->host))
            origin_inherit_named(other, origin);
        else if (step->config->allow_named_hosts)
            origin_mark_named(other, step->stop);
        step_log(step, LEVEL_INFO, CATEGORY_JOB, "trying %s instead", other->location);
        g_autoptr(GError) cause = NULL;
        checkout =
            tree_empty(into, &cause) ? checkout_make(step, other, revision, into, &cause) : NULL;
        if (checkout)
            return checkout;
        if (!fault_is(cause, FAULT_SOURCE)) {
            fail_with(error, &cause);
            return NULL;
        }
    }
    fail_with(error, &first);
    return NULL;
}

static bool fetch_submodule(Fetch *fetch, const Origin *parent, const Submodule *submodule,
                            const Folder *checkout, GError **error)
{
    g_autoptr(Origin) origin = origin_parse_relative(parent, submodule->url, error);
    if (!origin)
        return false;
    origin_inherit_named(origin, parent);
    if (origin->is_local && !parent->is_local)
        return fail(error, FAULT_SOURCE, "a repository on a server may not name a local path");
    if (fetch->repositories >= MAX_REPOSITORIES)
        return fail(error, FAULT_SOURCE, "a job fetches at most %d repositories", MAX_REPOSITORIES);

    g_autoptr(Folder) into = folder_enter(checkout, submodule->path, NULL);
    g_auto(GStrv) contents = into ? folder_list(into, ".", NULL) : NULL;
    if (!contents || *contents)
        return fail(error, FAULT_SOURCE, "its path is not an empty folder of the checkout");
    g_autofree char *commit = NULL;
    if (fetch_tree(fetch, origin, (Revision){submodule->commit}, into, &commit, error))
        return true;
    bool emptied G_GNUC_UNUSED = tree_empty(into, NULL);
    return false;
}

static void warn_of_large_files(const Step *step, const Origin *origin, const Folder *checkout)
{
    g_autoptr(GString) rules = folder_read(checkout, ".gitattributes", MAX_ATTRIBUTES_BYTES, NULL);
    if (rules && g_regex_match_simple("^[^#\\n]*\\sfilter=lfs\\b", rules->str,
                                      G_REGEX_MULTILINE | G_REGEX_RAW, 0))
        step_log(step, LEVEL_WARN, CATEGORY_JOB,
                 "%s keeps files in Git LFS, and they arrive as pointers. If the build or the "
                 "samples need them, clone it yourself and give the folder",
                 origin->location);
}

static bool fetch_tree(Fetch *fetch, const Origin *origin, Revision revision, const Folder *into,
                       char **commit, GError **error)
{
    fetch->repositories++;
    step_log(fetch->step, LEVEL_INFO, CATEGORY_JOB, "fetching %s", origin->location);
    g_autoptr(Checkout) checkout = check_out_anywhere(fetch->step, origin, revision, into, error);
    if (!checkout)
        return false;
    if (!revision.tip)
        warn_of_large_files(fetch->step, origin, into);

    for (guint i = 0; i < checkout->submodules->len; i++) {
        const Submodule *submodule = checkout->submodules->pdata[i];
        g_autoptr(GError) cause = NULL;
        if (fetch_submodule(fetch, origin, submodule, into, &cause))
            continue;
        if (!fault_is(cause, FAULT_SOURCE) && !fault_is(cause, FAULT_INVALID))
            return fail_with(error, &cause);
        if (revision.tip &&
            tree_copy(revision.tip_files, submodule->path, into, submodule->path, NULL))
            continue;
        step_log(fetch->step, LEVEL_WARN, CATEGORY_JOB, "the submodule %s is left out: %s",
                 submodule->path, cause->message);
    }
    *commit = g_steal_pointer(&checkout->commit);
    return true;
}

bool fetch_repository(const Step *step, Origin *origin, Revision revision, const Folder *into,
                      char **commit, GError **error)
{
    if (step->config->allow_named_hosts)
        origin_mark_named(origin, step->stop);
    return fetch_tree(&(Fetch){step}, origin, revision, into, commit, error);
}
