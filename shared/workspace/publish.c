#include "workspace/publish.h"

#include "workspace/attempts.h"
#include "workspace/originals.h"
#include "workspace/tree.h"

/* As that of most turns is. */
static bool is_empty(const Folder *own)
{
    g_auto(GStrv) names = folder_list(own, "public", NULL);
    return names && !*names;
}

bool publish_stage(const Folder *own, GError **error)
{
    return is_empty(own) || tree_copy(own, "public", own, ATTEMPTS_STAGED, error);
}

bool publish_staged(const Folder *own, const Folder *job, GPtrArray *set_aside, GError **error)
{
    if (is_empty(own))
        return true;
    g_autoptr(Originals) originals = originals_open(job);
    g_autoptr(Folder) staged = folder_enter(own, ATTEMPTS_STAGED, error);
    return staged && originals_make_way(originals, staged, set_aside, error) &&
           tree_merge(staged, job, error);
}
