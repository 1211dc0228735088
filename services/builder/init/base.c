#include "builder/init/base.h"

#include "checkout/fetch.h"
#include "step/revision.h"
#include "workspace/tree.h"

/* Left in the source, the whole history would be copied by every build. */
static bool set_history_aside(const Folder *source, const Folder *base, GError **error)
{
    g_autoptr(Folder) git = folder_enter(source, ".git", error);
    g_autoptr(Folder) history = git ? folder_make(base, REVISION_HISTORY, error) : NULL;
    return history && tree_merge(git, history, error) && tree_remove(source, ".git", error);
}

bool base_fetch(const Step *step, Origin *origin, const Folder *checkout, const char *tip,
                Json *facts, GError **error)
{
    if (!*step->spec.base)
        return true;
    if (!*tip)
        return fail(error, FAULT_SOURCE,
                    "a base needs a history, and %s is not the top of a Git repository with a "
                    "commit; give the top, and name the library's folder as the subdir",
                    origin->location);
    g_autoptr(Folder) base = folder_make(step->own, REVISION_BASE, error);
    g_autoptr(Folder) source = base ? folder_make(base, REVISION_SOURCE, error) : NULL;
    g_autofree char *commit = NULL;
    Revision revision = {step->spec.base, tip, checkout};
    if (!source || !fetch_repository(step, origin, revision, source, &commit, error))
        return false;
    json_set_text(facts, FACT_BASE, commit);
    step_log(step, LEVEL_INFO, CATEGORY_JOB, "the change begins after %.12s", commit);
    return set_history_aside(source, base, error);
}
