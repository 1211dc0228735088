#include "checkout/checkout.h"

#include "base/text.h"
#include "checkout/complaint.h"
#include "checkout/history.h"

#include <string.h>

#define MAX_REDIRECTS 5
#define MAX_BRANCHES_NAMED 5
#define MAX_SUBMODULES 200
#define HEX_DIGITS "0123456789abcdef"

/* Nothing that Git would read as an option, a refspec or an expression. */
#define REF_PATTERN "^(?![-+/])(?!.*(\\.\\.|@\\{))[^\\x01-\\x20\\x7f~^:?*\\[\\\\]{1,255}\\z"

static Complaint last_complaint(const Git *git)
{
    return complaint_classify(git_output(git)->str);
}

/* Fetches as little history as the server allows. Returns Git's name for the revision. */
static const char *download(Git *git, const char *ref, GError **error)
{
    const char *url = git_url(git);
    const char *wanted = *ref ? ref : "HEAD";
    g_autoptr(GError) cause = NULL;
    if (git_run(git, STRINGS("fetch", "--quiet", "--no-tags", "--depth=1", "--", url, wanted),
                &cause))
        return "FETCH_HEAD";

    Complaint complaint = fault_is(cause, FAULT_SOURCE) ? last_complaint(git) : COMPLAINT_OTHER;
    bool may_be_commit = g_regex_match_simple("^[[:xdigit:]]{4,64}$", ref, G_REGEX_RAW, 0);
    if (may_be_commit && (complaint == COMPLAINT_UNKNOWN_REF || complaint == COMPLAINT_NOT_SHALLOW))
        return git_run(git,
                       STRINGS("fetch", "--quiet", "--tags", "--", url,
                               "+refs/heads/*:refs/remotes/origin/*"),
                       error)
                   ? ref
                   : NULL;
    if (complaint == COMPLAINT_NOT_SHALLOW)
        return git_run(git, STRINGS("fetch", "--quiet", "--no-tags", "--", url, wanted), error)
                   ? "FETCH_HEAD"
                   : NULL;
    fail_with(error, &cause);
    return NULL;
}

static char *find_commit(Git *git, const char *ref, GError **error)
{
    const char *name = download(git, ref, error);
    g_autofree char *peeled = name ? g_strconcat(name, "^{commit}", NULL) : NULL;
    return name && git_run(git, STRINGS("rev-parse", "--verify", peeled), error) ? git_commit(git)
                                                                                 : NULL;
}

/* The commit's id, once its files are in place. */
static char *check_out(Git *git, const Origin *origin, Revision revision, GError **error)
{
    g_autofree char *commit =
        revision.tip ? history_find_fork(git, origin, revision.ref, revision.tip, error)
                     : find_commit(git, revision.ref, error);
    return commit &&
                   git_run(git, STRINGS("checkout", "--quiet", "--force", "--detach", commit, "--"),
                           error)
               ? g_steal_pointer(&commit)
               : NULL;
}

static char *name_branches(const char *listing)
{
    g_auto(GStrv) parts = g_strsplit(listing, "\trefs/heads/", MAX_BRANCHES_NAMED + 2);
    GString *names = g_string_new(NULL);
    for (int i = 1; parts[0] && parts[i]; i++) {
        g_string_append(names, i > 1 ? ", " : "");
        g_string_append(names, i > MAX_BRANCHES_NAMED ? "..." : g_strdelimit(parts[i], "\n", '\0'));
    }
    return g_string_free(names, false);
}

static bool fail_unknown_ref(Git *git, const Origin *origin, const char *ref, GError **error)
{
    if (!git_run(git, STRINGS("ls-remote", "--heads", "--", git_url(git)), error))
        return false;
    g_autofree char *names = name_branches(git_output(git)->str);
    g_autofree char *branches = git_redact(git, names);
    if (*branches && *ref)
        return fail(error, FAULT_INVALID,
                    "%s has no branch, tag or commit \"%s\"; give --ref one that it has, such as "
                    "the branch %s",
                    origin->location, ref, branches);
    if (*branches)
        return fail(error, FAULT_INVALID, "%s has no default branch; give --ref one of %s",
                    origin->location, branches);
    return fail(error, FAULT_INVALID,
                "%s is an empty repository; commit the library to it, or give another",
                origin->location);
}

static void submodule_free(void *pointer)
{
    Submodule *submodule = pointer;
    g_free(submodule->path);
    g_free(submodule->url);
    g_free(submodule->commit);
    g_free(submodule);
}

/* Adds a submodule unless its entry is stale, so that the tree pins no commit at its path. */
static bool add_submodule(Git *git, const char *path, const char *url, GPtrArray *submodules,
                          GError **error)
{
    static const char gitlink[] = "160000 commit ";
    g_autoptr(GError) cause = NULL;
    if (!git_run(git, STRINGS("--literal-pathspecs", "ls-tree", "HEAD", "--", path), &cause))
        return fault_is(cause, FAULT_SOURCE) || fail_with(error, &cause);
    if (!g_str_has_prefix(git_output(git)->str, gitlink))
        return true;
    const char *commit = git_output(git)->str + strlen(gitlink);
    Submodule *submodule = g_new(Submodule, 1);
    *submodule =
        (Submodule){g_strdup(path), g_strdup(url), g_strndup(commit, strspn(commit, HEX_DIGITS))};
    g_ptr_array_add(submodules, submodule);
    return true;
}

/* Git prints each setting as its key, a newline, its value and a NUL. */
static GHashTable *parse_settings(const GString *list)
{
    GHashTable *settings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (const char *entry = list->str; entry < list->str + list->len; entry += strlen(entry) + 1) {
        const char *newline = strchr(entry, '\n');
        if (newline)
            g_hash_table_insert(settings, g_strndup(entry, (size_t)(newline - entry)),
                                g_strdup(newline + 1));
    }
    return settings;
}

static bool list_submodules(Git *git, GPtrArray *submodules, GError **error)
{
    if (!git_run(git, STRINGS("config", "--no-includes", "--file=.gitmodules", "--list", "--null"),
                 error))
        return false;
    g_autoptr(GHashTable) settings = parse_settings(git_output(git));
    g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(settings), (GCompareFunc)strcmp);
    int count = 0;
    for (const GList *each = keys; each; each = each->next) {
        const char *key = each->data;
        if (!g_str_has_suffix(key, ".path"))
            continue;
        if (++count > MAX_SUBMODULES)
            return fail(error, FAULT_INVALID,
                        "the repository has more than %d submodules; clone it yourself with those "
                        "that it needs, and give the folder",
                        MAX_SUBMODULES);
        g_autofree char *section = g_strndup(key, strlen(key) - strlen("path"));
        g_autofree char *url_key = g_strconcat(section, "url", NULL);
        const char *url = g_hash_table_lookup(settings, url_key);
        if (url && !add_submodule(git, g_hash_table_lookup(settings, key), url, submodules, error))
            return false;
    }
    return true;
}

/* Sets *moved instead of *error if the origin redirects. */
static Checkout *attempt(const Step *step, const Origin *origin, Revision revision,
                         const Folder *into, Origin **moved, GError **error)
{
    g_autoptr(Git) git = git_open(step, origin, into, error);
    if (!git || !git_run(git, STRINGS("init", "--quiet", "--template="), error))
        return NULL;

    g_autoptr(GError) cause = NULL;
    g_autoptr(Checkout) checkout = g_new(Checkout, 1);
    checkout->submodules = g_ptr_array_new_with_free_func(submodule_free);
    checkout->commit = check_out(git, origin, revision, &cause);
    if (checkout->commit && (!folder_has_file(into, ".gitmodules") ||
                             list_submodules(git, checkout->submodules, &cause)))
        return g_steal_pointer(&checkout);

    Complaint complaint = fault_is(cause, FAULT_SOURCE) ? last_complaint(git) : COMPLAINT_OTHER;
    if (complaint == COMPLAINT_REDIRECT && moved)
        *moved = git_find_redirect(git, error);
    else if (complaint == COMPLAINT_UNKNOWN_REF)
        fail_unknown_ref(git, origin, revision.ref, error);
    else
        fail_with(error, &cause);
    return NULL;
}

static Checkout *follow(const Step *step, const Origin *origin, Revision revision,
                        const Folder *into, int redirects_left, GError **error)
{
    g_autoptr(Origin) moved = NULL;
    Checkout *checkout =
        attempt(step, origin, revision, into, redirects_left ? &moved : NULL, error);
    if (!moved)
        return checkout;
    origin_inherit_named(moved, origin);
    step_log(step, LEVEL_INFO, CATEGORY_JOB, "%s redirects to %s", origin->location,
             moved->location);
    return follow(step, moved, revision, into, redirects_left - 1, error);
}

Checkout *checkout_make(const Step *step, const Origin *origin, Revision revision,
                        const Folder *into, GError **error)
{
    const char *ref = revision.ref;
    if (!*ref || revision.tip || g_regex_match_simple(REF_PATTERN, ref, G_REGEX_RAW, 0))
        return follow(step, origin, revision, into, MAX_REDIRECTS, error);
    g_autofree char *shown = text_printable(ref, -1, 80);
    fail(error, FAULT_INVALID, "\"%s\" is not a name; give --ref a branch, a tag or a commit's id",
         shown);
    return NULL;
}

void checkout_free(Checkout *checkout)
{
    g_free(checkout->commit);
    g_ptr_array_unref(checkout->submodules);
    g_free(checkout);
}
