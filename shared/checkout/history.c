#include "checkout/history.h"

#include "base/text.h"

#define DEEPEN                                                                            \
    "the clone is shallow. Run `git fetch --unshallow`; in CI, set `fetch-depth: 0` for " \
    "actions/checkout, or `GIT_DEPTH: 0` on GitLab"

static bool fetch(Git *git, const char *const *refspecs, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "fetch", "--quiet", "--no-tags", "--update-head-ok",
                            "--update-shallow", "--", git_url(git), NULL);
    g_strv_builder_addv(words, (const char **)refspecs);
    g_auto(GStrv) arguments = g_strv_builder_end(words);
    return git_run(git, (const char *const *)arguments, error);
}

/* Whether the command succeeds. Only a fault of the machine sets the error. */
static bool ask(Git *git, const char *const *arguments, GError **error)
{
    g_autoptr(GError) cause = NULL;
    return git_run(git, arguments, &cause) ||
           (!fault_is(cause, FAULT_SOURCE) && fail_with(error, &cause));
}

static char *resolve(Git *git, const char *revision, GError **error)
{
    g_autofree char *peeled = g_strconcat(revision, "^{commit}", NULL);
    return ask(git, STRINGS("rev-parse", "--verify", "--quiet", peeled), error) ? git_commit(git)
                                                                                : NULL;
}

static bool fetch_history(Git *git, const Origin *origin, const char *tip, GError **error)
{
    /* A server's branches answer to the names that a clone would give them. */
    const char *remotes =
        origin->is_local ? "+refs/remotes/*:refs/remotes/*" : "+refs/heads/*:refs/remotes/origin/*";
    if (!fetch(git, STRINGS("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*", remotes),
               error))
        return false;
    g_autofree char *known = resolve(git, tip, NULL);
    return (known || fetch(git, STRINGS(tip), error)) &&
           git_run(git, STRINGS("update-ref", "--no-deref", "HEAD", tip), error);
}

static void explain(Git *git, const char *base, bool is_known, GError **error)
{
    bool is_shallow = ask(git, STRINGS("rev-parse", "--is-shallow-repository"), NULL) &&
                      g_str_has_prefix(git_output(git)->str, "true");
    g_autofree char *shown = text_printable(base, -1, 80);
    if (is_known)
        fail(error, FAULT_INVALID, "the base \"%s\" has no commit in common with the source: %s",
             shown, is_shallow ? DEEPEN : "give the branch that the change is meant for");
    else
        fail(error, FAULT_INVALID, "the repository lacks the base \"%s\": %s", shown,
             is_shallow ? DEEPEN
                        : "give a branch, tag or commit that it has, such as origin/main, and "
                          "fetch that first if need be");
}

char *history_find_fork(Git *git, const Origin *origin, const char *base, const char *tip,
                        GError **error)
{
    if (!fetch_history(git, origin, tip, error))
        return NULL;
    g_autoptr(GError) cause = NULL;
    g_autofree char *commit = resolve(git, base, &cause);
    if (commit && ask(git, STRINGS("merge-base", commit, tip), &cause))
        return git_commit(git);
    if (cause)
        fail_with(error, &cause);
    else
        explain(git, base, commit != NULL, error);
    return NULL;
}
